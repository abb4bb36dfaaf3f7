"""Kinds of value, and emitting, merging and freezing them."""
