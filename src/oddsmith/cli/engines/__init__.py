"""The command lines of `match` and of an engine's `tune`. Start with `match`."""
