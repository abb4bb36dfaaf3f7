"""Turns a model into machine code that gives the interpreter's outcomes.

Whenever a trial does something that compiled code cannot do exactly as Python would, the code
hands that trial over to the interpreter. docs/compiler.md is the guide; start with `program`.

    core          kinds of value, their inference, and writing LLVM code
    values        one module for each kind of value
    library       operators, builtins and the standard library
    language      collects what those two define
    translation   walks each function of `model.reading`, once for each set of argument kinds
    draws, trial  the generator's choices, and the loop over trials
    tapes         the scout's choices, which follow those of another trial
    machine_code  has `llvm_backend` optimise the result, and loads it
    program       a compiled model, and the cache of them
    player        a program with one run's seed and parameters
    obstacles     tells the user what keeps a model from compiling
"""
