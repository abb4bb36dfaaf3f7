"""The reasons why a state cannot be merged.

Those that pass through the model's code derive from `BaseException`, so that the model's own
`except Exception` does not catch them.
"""


class Opaque(BaseException):
    """The code object `args[0]` cannot be paused, so it has to run without being rewritten."""


class UnsafeToMerge(BaseException):
    """The model could tell a restored state from the real one, for example by a set's order."""


class Unstorable(Exception):
    """The state holds an object that cannot be copied exactly."""


class TooDeep(Exception):
    """A single state is too large to store."""
