"""Reads bytecode into a small intermediate representation (IR), for the compiler and analyses.

Bytecode is read rather than source, since a function from a REPL, a dataclass or a pickle has no
source. Start with `ir`, and then `reader.read`.

    ir            the statements and blocks
    instructions  translates single instructions into version-independent steps
    decoding      makes a whole function's list of steps
    reader        splits the steps into blocks, and has `stack` turn them into statements
    graph         simplifies the control-flow graph and orders its blocks
    primitives    functions for syntax that no builtin covers, such as unpacking
    liveness      live-variable analysis
"""
