"""Chooses a way to reduce variance, for `reduce="auto"`. Start with `choosing`.

    pilot     trials from the scout's search, weighted to stand for the whole game
    slots     those trials' draws, by where they were made and the cell that they fell into
    learning  fits a mixture for importance sampling to them
    choosing  predicts each method's gain by the second, and takes the best

The choice rests on the scout's seed and on counted work, never on the clock or on a run's seed. So
a run is unbiased whatever is chosen, and repeats to the bit.
"""
