"""Solves a game as an absorbing Markov chain. Start reading at `merging`.

The chain's nodes are the states that a trial may come back to, such as the start of a round of a
`while` loop, and its outcomes. A game without such a loop goes from its start to its outcomes in
one step.

merging      builds and solves the chain, and starts again if an assumption is refuted
chain        the nodes found so far, and the edges between them
waves        plays the waiting nodes together until each row reaches another node
exploration  decides which nodes to expand, and when to stop
convergence  estimates in floats what is unexplored, and whether the moments converge
absorbing    the probability of each outcome
counters     the exact moments of an endless game whose counters only add up
"""
