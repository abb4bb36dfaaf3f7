"""Turns each function of a model into an LLVM function, once for each set of argument kinds.

Start with `inference`, which decides what is emitted, and `frames`, which walks one function.
"""
