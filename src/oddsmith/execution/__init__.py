"""Plays ranges of trials on threads or processes, with results that do not depend on which."""
