"""`od.tune`, which finds the parameters at which a model's mean meets a target or is best.

Start with `tune`. `objective` estimates the mean at given parameters, `search` runs SPSA
(simultaneous perturbation stochastic approximation) on it, and `refinement` closes in on a target
by Newton's method. Engines are tuned by `engines.tune`.
"""
