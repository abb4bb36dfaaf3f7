"""Variance reduction. Each method is a `Scheme`, so start with `model.drawing.scheme`.

antithetic     antithetic variates, the simplest scheme
draw_controls  the draws as control variates
strata         stratified sampling of one draw
importance     importance sampling with fixed rates
targets        how users name the draws for `strata` and `importance`
mixture        importance sampling from a fitted mixture
auto           chooses a method, and fits the mixture, for `reduce="auto"`
"""
