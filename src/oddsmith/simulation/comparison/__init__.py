"""Compares two designs of a game on common random numbers.

Start with `compare`. `results` has what it returns.
"""
