"""Chooses a way to reduce variance, for `reduce="auto"`. Start with `choice`.

    pilot           trials from the scout's search, weighted to stand for the whole game
    draw_positions  indexes those trials' draws by where they were made, and bins their values
    mixture_fit     fits a mixture for importance sampling to them
    splitting_fit   chooses the levels of splitting, and measures its tail
    choice          predicts each method's speed-up, and takes the best

The choice depends on the scout's seed and on counted work, never on the clock, on `compile` or on a
run's seed. So a run is unbiased whatever is chosen, and can be repeated exactly.
"""
