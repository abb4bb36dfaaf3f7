"""Compiled versions of Python's operators, builtins and standard library, and of NumPy.

Most are twins: plain Python that does what CPython does in C, and is compiled like a helper of the
model. The others are rules, which take the emitter, `code`, and write instructions. A module lists
both in `FUNCTIONS` and `METHODS`, which `compiler.language` collects.

Start with `bisection` for twins and `operators` for rules. `core.intrinsics` has what twins can use
beyond Python, and docs/compiler.md says how to add a function.
"""
