"""The `rng` that a model draws from, and how `random` and `numpy.random` are led to it.

    source       the four primitive choices that every draw comes down to
    basic        dice, chances, tables and shuffles
    like_random  the functions of `random`
    like_numpy   the methods of NumPy's generators, with `variates` for their distributions
    rng          all of those as one class; start here
    seeded       a trial whose draws come from the generator
    quick        the same for many trials in a row, with the commonest draws from `c_draws`
    recording    the rng of a replay
    lazy         the rng that turns `random() < p` into a chance
    routing      sends a script's own draws to the trial's rng

The compiler uses these same methods, and has rules only for the primitives in `basic`.
"""
