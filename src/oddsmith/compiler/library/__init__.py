"""Operators, builtins and the standard library, for values of any kind.

Most are twins: plain Python that does what CPython does in C, and is compiled like a helper of the
model. Start with `operators`; `intrinsics` has what twins can use beyond Python.
"""
