"""Exact odds, in one of two ways: paths one by one in machine code, or states merged in Python.

solving    `exact`, which chooses between the two
script     a source of draws that follows a given path
rationals  the fraction that a float stands for
paths      every path of a finite game, compiled
states     pauses a trial between draws, so that equal states can be recognised
chains     the states as a Markov chain: exploring it, and solving it
results    what `exact` returns
"""
