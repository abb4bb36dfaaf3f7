"""`od.sweep`: how a model's odds move with one or two of its parameters. Start with `sweep`.

sweep         checks the arguments, and simulates or solves each point
results       `Sweep`, and the curves that it has for the model's outputs
presentation  prints, plots and stores a sweep
"""
