"""Weighted sampling: drawing outcomes in proportion to their weights. Start with `discrete`.

discrete             `Discrete`, a fixed table of outcomes
dynamic              `DynamicDiscrete`, whose weights change between draws
weights              checks the weights that a user gives
masses               scales the weights to whole numbers, called masses
methods              the algorithms that draw an index from the masses
bulk                 fills an array with draws, on several threads
counting             multinomial counts
without_replacement  sampling without replacement
cdf                  the cumulative distribution in sorted order, for variance reduction
"""
