"""Turns a model into machine code that gives the interpreter's outcomes.

Numba reads the bytecode and generates the machine code. The operations in between are our own,
because Numba's wrap integers and skip bounds checks. Whenever a trial does something that they
cannot do exactly as Python would, the code hands that trial over to the interpreter.

    core         kinds of value, and emitting, merging and freezing them
    rules        what each operator, builtin and method means
    translation  walks a function's blocks, and inlines what it calls
    machine_code optimises LLVM code and loads it
    player       a program with one run's seed and parameters
    program      the loop over trials, as machine code that can be called
    seeding      each trial's state, worked out during the trial before
"""
