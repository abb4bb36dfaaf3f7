"""Reads a model's code for the prizes written in it, to tell which of them no trial reached.

This is an abstract interpretation. It follows each number from where it is written to the result,
scaled as the code scales it. It does not add up loops: the search finds what those come to.

    values    the abstract values
    flow      follows values through statements and calls; start with `read_prizes`
    library   arithmetic, draws, builtins and the methods of containers
    objects   items and attributes
    coverage  what the scout's trials reached
"""
