"""Turns a model into machine code that gives the same outcomes as the interpreter.

When a trial does something that compiled code cannot do exactly as Python would, the code *hands
the trial over*: it stops, and the interpreter plays that trial from its start. Numba's operations
are not used for models, because they wrap integers and skip bounds checks.

docs/compiler.md is the guide. In the code, start with `program`.

    core          kinds of value, type inference, and writing LLVM code
    values        one module for each kind of value
    library       operators, builtins and the standard library
    language      collects what `values` and `library` define
    translation   emits each function of the model, once for each set of argument kinds
    draws         the code for random draws
    tapes         the code for the scout's draws, which replay another trial's with one change
    trial         the code that calls the model, in a loop over trials
    outcomes      the code that stores what it returns
    llvm_backend  optimises the LLVM module, and makes an object file of it
    machine_code  loads the object file
    program       a compiled model, and the cache of compiled models
    player        a program together with one run's seed and parameters
    obstacles     tells the user what keeps a model from compiling

These terms recur:

    kind      the static type of a value in compiled code
    word      one LLVM register or literal; a value is a row of words
    cell      a type variable, such as the kind of a list's items, which widens during inference
    rule      a function that emits the instructions for an operation
    twin      a plain Python version of a builtin, compiled like a helper of the model
    context   the trial's own state, such as its streams, whose address every function receives
    arena     the memory that a trial allocates from; the next trial reuses it, so nothing is freed
    frozen    shared by all trials, as constants and parameters are; a trial that would change
              such data is handed over, and the interpreter reports state carried between trials
    obstacle  something in a model that does not compile
    leave     to end a trial without an outcome, usually to hand it over
"""
