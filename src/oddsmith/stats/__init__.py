"""Statistics: summaries, intervals and tests. No input or output happens here.

Start with `summary`, which is what a run keeps of its trials, and then `intervals`.

moments, histogram, convergence  the mergeable parts of a summary
stored                           a summary as a JSON record
intervals, bounds, tails         confidence intervals, and their allowance for rare outcomes
frequencies, measured            chances and quantiles of a histogram, with their intervals
controls                         control variates
elo, ratings, sprt, spsa         rating, testing and tuning engines
rationals, waiting               floats as fractions; the draws needed to see an outcome
"""
