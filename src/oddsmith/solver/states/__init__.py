"""Pauses a trial between draws, as bytes that are equal only if what follows is the same."""
