"""Reads tables as people save them.

formats  a file of any format as a grid of cells
numbers  a column of cells as exact numbers
layout   which row is the header, and which columns matter
weights  a grid as labels and weights
large    a table of any length, for DuckDB to stream
logs     such a table as the rounds of a game
theories a table of what a game should give
"""
