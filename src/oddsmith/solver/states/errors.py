"""Why a state cannot be merged. A model may catch Exceptions, so those it could meet are not."""


class Opaque(BaseException):
    """The code object in `args` cannot be paused, so it has to run as it is."""


class Unfaithful(BaseException):
    """The model can tell a stored state from the real one, as by the order of a set."""


class Unstorable(Exception):
    """The state holds something of which no faithful copy can be made."""


class TooDeep(Exception):
    """A single state is too large to store."""
