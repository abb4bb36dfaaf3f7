"""SPSA's two users: an engine is tuned toward strength, and a model toward a target or its best."""
