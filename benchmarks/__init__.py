"""Speed, as ratios to peers timed in the same run."""
