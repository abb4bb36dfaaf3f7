"""Solves a game as an absorbing Markov chain of its states. Start reading at `merging`.

merging      builds and solves the chain, and starts again if a merge proves unsafe
chain        the states found so far, and the transitions between them
exploration  decides which states to expand, and when to stop
convergence  estimates in floats what is unexplored, and whether the moments converge
absorbing    the exact probability of each outcome
"""
