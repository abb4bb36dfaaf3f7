"""Two designs on common random numbers."""
