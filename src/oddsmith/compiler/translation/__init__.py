"""Turns each function of a model into an LLVM function, once for each set of argument kinds.

The input is the IR that `model.reading` makes from bytecode. No source is needed, so functions from
a REPL or a dataclass compile too.

Start with `inference`, which decides what is emitted, and `frames`, which walks one function.
`translator` emits calls, and `assembly` puts the module together.
"""
