"""What is an error while Python plays a trial, though it would pass elsewhere."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from oddsmith.random.streams import needs_seed

# Floats that overflow become infinite, which is no wrong number, so np.exp and the like may.
_WRONG = re.compile(r"\w[\w ]* encountered in (scalar \w+|floor_divide|remainder|divmod)")


class _NumpyLog:
    def write(self, message: str) -> None:
        if wrong := _WRONG.search(message):
            advice = ". NumPy's numbers have a fixed size; int(x) gives one that grows."
            raise FloatingPointError(wrong[0] + advice * ("overflow" in message))


@contextmanager
def strictly() -> Iterator[None]:
    """NumPy's scalars may not wrap around or divide by zero, and nothing may pick its own seed."""
    token = needs_seed.set(True)
    try:
        with np.errstate(over="log", divide="log", call=_NumpyLog()):
            yield
    finally:
        needs_seed.reset(token)
