"""Games written as people write them, with no thought for what compiles."""
