"""Builtins and the standard library, as twins: plain Python that does what CPython does in C.

A twin is compiled like a helper of the model. Each module lists its own in `FUNCTIONS`.
"""
