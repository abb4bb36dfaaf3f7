"""What is an error while Python plays a trial, though it would pass elsewhere."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import numpy as np

from oddsmith.model.model import Model
from oddsmith.model.numpy_use import may_use_numpy
from oddsmith.random.streams import needs_seed

# Floats that overflow become infinite, which is no wrong number, so np.exp and the like may.
_WRONG = re.compile(r"\w[\w ]* encountered in (scalar \w+|floor_divide|remainder|divmod)")


class _NumpyLog:
    def write(self, message: str) -> None:
        if wrong := _WRONG.search(message):
            advice = ". NumPy's numbers have a fixed size; int(x) gives one that grows."
            raise FloatingPointError(wrong[0] + advice * ("overflow" in message))


def _integer_checks(model: Model) -> AbstractContextManager[None]:
    if not may_use_numpy(model):
        return nullcontext()
    from oddsmith.model.wrapping import no_wrapping  # which other models need not load

    return no_wrapping(model)


@contextmanager
def strictly(model: Model) -> Iterator[None]:
    """NumPy's integers may not wrap around or divide by zero, and nothing may pick its own seed."""
    token = needs_seed.set(True)
    try:
        with np.errstate(over="log", divide="log", call=_NumpyLog()), _integer_checks(model):
            yield
    finally:
        needs_seed.reset(token)
