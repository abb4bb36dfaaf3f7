"""A game's states as a Markov chain."""
