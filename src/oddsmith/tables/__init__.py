"""Reads tables as people save them, and refuses a column whose meaning is in doubt.

formats    reads a file as a `grid` of cells, through `delimited`, `records` or `workbooks`
           with `cell_details`; start here
numbers    reads a column of cells as exact numbers
layout     finds the header, and the columns of labels and weights
sections   picks one table out of several in a sheet
weights    turns a grid into labels and weights, with `chances` and `rolls`
large      opens a table of any length for DuckDB to stream; `columns` selects from it
logs       reads such a table as the rounds of a game; `log_columns` finds its columns
theories   reads a table of the outcomes that a game should give
edited_copy  writes a copy of a file with some cells changed
choices    lists the values of options such as `--read-as`
"""
