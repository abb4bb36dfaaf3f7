"""Mergeable summaries and the intervals drawn from them. No input or output happens here."""
