"""A user's function as a model: what it draws, reads and returns, and how it runs in Python."""
