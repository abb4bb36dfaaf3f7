"""The version of oddsmith."""

__version__ = "0.1.0"
