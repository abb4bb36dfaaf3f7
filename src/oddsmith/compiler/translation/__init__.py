"""Walks a function's blocks, and inlines what it calls."""
