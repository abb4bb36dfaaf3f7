"""Reads tables as people save them. A column is read only where its meaning is sure.

formats    a file of any format as a `grid` of cells; start here
numbers    a column of cells as exact numbers
layout     which row is the header, and which columns matter
sections   one table out of several in a sheet
weights    a grid as labels and weights, perhaps from `chances` or `rolls`
large      a table of any length, for DuckDB to stream, with its `columns`
logs       such a table as the rounds of a game, by its `log_columns`
theories   a table of what a game should give
reels      a slot's strips, pays and lines
"""
