"""Reads a function's bytecode into a small IR, which the compiler and the solver share.

Bytecode is read rather than source, since a function from a REPL, a dataclass or a pickle has
none. Start with `ir`.
"""
