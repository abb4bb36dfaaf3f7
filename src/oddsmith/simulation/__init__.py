"""The verbs `simulate`, `play` and `replay`, and their results."""
