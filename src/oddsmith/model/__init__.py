"""A user's function as a model: what it draws, reads and returns, and how it runs in Python.

model, outputs   the function, and what it may return
interpreter      plays its trials, under the conditions of `strictness`; start here
drawing          its rng, and the way there from `random`
inventory        the code and data that it reaches, which `fingerprint` and `identity` digest
reading          its bytecode as a small IR
purity, state    what it may not do
"""
