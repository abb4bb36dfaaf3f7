"""Ways to draw that reduce variance. `model.scheme` says what they have in common."""
