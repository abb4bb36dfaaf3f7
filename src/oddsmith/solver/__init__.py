"""Solves a model exactly, giving the probability of every outcome as a fraction.

A path is the sequence of values that a trial's draws take. The solver either enumerates every path
in machine code, or merges paths that reach the same state and solves the resulting Markov chain.
Start reading at `solve`.

solve         `exact`, which chooses between the two methods
game          plays one path of a model in Python, and words the errors
script        the source of draws that follows a given path
paths         enumerates every path of a finite game in machine code
states        pauses a trial between draws, so that equal states can be recognised
chains        explores the states as a Markov chain, and solves it
results       `Exact` and `Distribution`, which `exact` returns
presentation  prints, plots and stores those results
"""
