"""The `rng` that a model draws from, and the redirection of `random` and `numpy.random` to it.

    rng          the class `Rng`, which combines the next three; start here
    basic        dice, chances, tables and shuffles
    like_random  the functions of `random`
    like_numpy   the methods of NumPy's generators, with `variates` for their distributions
    source       the four primitive choices that every draw is built from
    seeded       a trial whose draws come from the seeded generator
    quick        the same draws for many trials in a row, sped up by `c_draws`
    scheme       the interface by which variance reduction alters draws
    recording    the rng of a replay, which records each draw
    script       a trial whose draws follow a given path, for the solver and the scout
    lazy         the solver's rng, which turns `random() < p` into a discrete choice
    routing      redirects a script's own draws to the trial's rng

The compiler compiles these same methods, and has rules only for the primitives in `basic`.
"""
