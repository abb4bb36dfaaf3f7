"""Reads a function's bytecode into a small IR, for the compiler, the solver and the analyses.

Bytecode is read rather than source, since a function from a REPL, a dataclass or a pickle has
none. Start with `ir`.
"""
