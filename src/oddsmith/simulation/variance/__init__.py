"""Variance reduction. Each method is a `Scheme`, so start with `model.drawing.scheme`.

antithetic     antithetic variates, the simplest scheme
draw_controls  the draws as control variates
strata         stratified sampling of one draw
importance     importance sampling with fixed rates
targets        how users name the draws for `strata` and `importance`
mixture        importance sampling from a fitted mixture
splitting      many plays of the rare trials, in Markov chains
auto           chooses a method, and fits the last two, for `reduce="auto"`
"""
