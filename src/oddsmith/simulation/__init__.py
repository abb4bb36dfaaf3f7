"""Monte Carlo simulation: `simulate`, `compare`, `play` and `replay`. Start with `simulate`.

simulate         checks the arguments, with `options`, and starts a run
run_loop         plays trials until there are enough; `checkpoints` saves them
run_builder      makes a `Run` of the trials so far
results          `Run`; `estimates` and `ratios` have the estimates that it gives
units            combines dependent trials into independent units
selection        keeps the trials that meet a condition, and an example of each label
samples          confidence intervals from those units; `deviation` has the SD's
ranges           the outcomes that an interval must allow for
caveats          warnings about rare prizes that a run has not seen
stated_controls  control variates whose means the user states
single_trials    `play` and `replay`
comparison       `compare`
scouting         the search for rare outcomes
variance         variance reduction
presentation     text, plots, JSON and saved files
"""
