"""Makes it an error for NumPy's integers to wrap around in a model's code.

NumPy itself reports overflow only for + - * on scalars. Its other integer arithmetic, sums,
conversions and assignments go through a few methods and constructors. While a trial plays, those
are replaced by versions that check first. Calls from other threads and other libraries pass through
unchecked. A model that wraps on purpose can use `np.errstate(over="ignore")`.
"""

import functools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy as np

from oddsmith.model import overflow_checks
from oddsmith.model.numpy_use import NumpyUse
from oddsmith.model.overflow_checks import Call
from oddsmith.model.patching import REBINDING, Patches, Slot, StandIn
from oddsmith.model.places import is_called_for_model

# The package of the model that this thread is playing, which is the user's even when installed.
_playing = ContextVar[str | None]("playing", default=None)

# These need their own checks, as they call neither a ufunc nor a method of an array.
_FUNCTIONS: dict[Any, Call] = {
    **dict.fromkeys(
        (np.dot, np.vdot, np.inner, np.einsum, np.convolve, np.correlate, np.where),
        overflow_checks.in_function,
    ),
    **dict.fromkeys((np.copyto, np.putmask, np.place), overflow_checks.in_update),
}
_CONSTRUCTORS = ("array", "asarray", "asanyarray", "ascontiguousarray", "asfortranarray")


@contextmanager
def no_wrapping(inventory: NumpyUse) -> Iterator[None]:
    token = _playing.set(inventory.model.package)
    slots = [Slot(vars(np), name) for name in _CONSTRUCTORS] + inventory.imported_builtins
    stand_ins = [(slot, it) for slot in slots if (it := _STAND_INS.get(slot.get()))]
    try:
        with _PATCHES.applied(), REBINDING.applied(stand_ins):
            yield
    finally:
        _playing.reset(token)


def _checks() -> Iterator[tuple[type, str, Call]]:
    for name in overflow_checks.UFUNC_METHODS:
        yield np.ufunc, name, partial(overflow_checks.in_ufunc, name)
    yield np.ufunc, "at", overflow_checks.in_ufunc_at
    yield type(np.dot), "__call__", _in_listed_function
    yield np.ndarray, "sum", partial(overflow_checks.in_total, np.add)
    yield np.ndarray, "prod", partial(overflow_checks.in_total, np.multiply)
    yield np.ndarray, "dot", overflow_checks.in_function
    yield np.ndarray, "round", overflow_checks.in_function
    yield np.ndarray, "fill", overflow_checks.in_update
    yield np.ndarray, "put", overflow_checks.in_update
    yield np.ndarray, "astype", overflow_checks.in_astype
    yield np.ndarray, "__setitem__", overflow_checks.in_assignment
    yield np.flatiter, "__setitem__", overflow_checks.in_assignment
    for kind in {np.dtype(code).type for code in np.typecodes["AllInteger"]}:
        yield kind, "__init__", overflow_checks.in_conversion  # a patch of `__new__` is permanent
        for name, ufunc in ("pow", np.power), ("lshift", np.left_shift):
            yield kind, f"__{name}__", partial(overflow_checks.in_operator, ufunc, False)
            yield kind, f"__r{name}__", partial(overflow_checks.in_operator, ufunc, True)


def _in_listed_function(
    call: Call, function: Any, /, *args: Any, **options: Any
) -> overflow_checks.Overflow | None:
    check = _FUNCTIONS.get(function)
    return check(partial(call, function), *args, **options) if check else None


def _checked(kind: Any, name: str, check: Call) -> Call:
    # `object.__init__` refuses arguments once it is overridden, and has nothing to do.
    original: Call = (lambda *_, **__: None) if name == "__init__" else getattr(kind, name)

    @functools.wraps(getattr(kind, name))
    def method(*args: Any, **options: Any) -> Any:
        package = _playing.get()
        if package is not None and is_called_for_model(sys._getframe().f_back, package):
            token = _playing.set(None)
            try:
                overflow = check(original, *args, **options)
            except (ArithmeticError, LookupError, TypeError, ValueError):
                overflow = None  # if the arguments are bad, the call itself will say so
            finally:
                _playing.reset(token)
            if overflow and np.geterr()["over"] != "ignore":  # "ignore" asks for wrapping
                raise _error(overflow)
        return original(*args, **options)

    return method


def _error(overflow: overflow_checks.Overflow) -> FloatingPointError:
    """A FloatingPointError, which is what NumPy itself raises for overflow."""
    number = f"{overflow.number:.15g}" if abs(overflow.number) < 2**64 else "a result"
    return FloatingPointError(
        f"{number} does not fit in {overflow.dtype}, and would wrap around. NumPy's numbers have a "
        "fixed size; int(x) gives one that grows, and an array can have a wider dtype."
    )


_PATCHES = Patches({(kind, name): _checked(kind, name, check) for kind, name, check in _checks()})
_STAND_INS = {
    vars(np)[name]: StandIn(vars(np)[name], _checked(np, name, overflow_checks.in_constructor))
    for name in _CONSTRUCTORS
}
