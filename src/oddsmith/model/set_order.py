"""Gives a set the same order in every process.

Python orders a set by its items' hashes, and the hashes of strings differ from process to process.
While a trial plays, such a set yields its items sorted instead. The same goes for a set that holds
enums, None, or tuples and objects with strings in them. Sets of numbers keep Python's order.

The compiler uses `varies` and `in_order` too. A command also runs a script's top level in this
order.
"""

import builtins
import dataclasses
import operator
import sys
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from enum import Enum
from itertools import chain
from numbers import Real
from types import FrameType
from typing import Any

import numpy as np

from oddsmith.model.inventory import slot_values
from oddsmith.model.patching import REBINDING, BuiltinPatches, Slot, StandIn
from oddsmith.model.places import is_called_for_model

Key = list[tuple[int, Any, str]]

_DEEPEST = 4  # levels of objects within objects that are looked at
_NUMBERS, _FLAT = {int, float, bool}, {int, float, bool, str}
_SETS, _REALS = (set, frozenset), (int, float, np.bool_, Real)
_playing = ContextVar[str | None]("playing", default=None)  # the package of this thread's model


def varies(item: Any, depth: int = 0) -> bool:
    """Whether an item's hash may differ between processes."""
    if isinstance(item, Enum):
        return not isinstance(item, int)
    if isinstance(item, _REALS):
        return False
    if isinstance(item, (tuple, frozenset)):
        return any(varies(each, depth) for each in item)
    if item is None or isinstance(item, (str, bytes)) or goes_by_address(item):
        return True
    return depth < _DEEPEST and any(varies(each, depth + 1) for each in parts_of(item))


def in_order(items: Iterable[Any]) -> list[Any]:
    return sorted(items, key=_key)


def goes_by_address(item: Any) -> bool:
    """Whether an item has the default hash, which is its address."""
    return getattr(type(item).__hash__, "__objclass__", None) is object


def parts_of(item: Any) -> tuple[Any, ...]:
    if dataclasses.is_dataclass(type(item)):
        return tuple(getattr(item, it.name) for it in dataclasses.fields(item) if it.compare)
    if callable(item) and hasattr(item, "__qualname__"):
        return (item.__qualname__,)
    own = vars(item) if type(item).__dictoffset__ else {}  # without calling a `__getattr__`
    held = {**own, **slot_values(item)}
    return tuple(held[it] for it in sorted(held) if it not in own or not hasattr(type(item), it))


def _key(item: Any) -> Key:
    _extend(key := [(0, 0, "")], item, 0)
    return key


def _extend(key: Key, item: Any, depth: int) -> None:
    """Add an item to a sort key. Numbers sort first, then strings, None, enums and the rest."""
    if isinstance(item, Enum):
        key.append((3, 0, item.name or ""))
    elif isinstance(item, _REALS):
        key.append((0, item, ""))
    elif isinstance(item, str):
        key.append((1, 0, item))
    elif item is None:
        key.append((2, 0, ""))
    elif isinstance(item, (tuple, list, bytes)):
        key.append((4, 0, ""))
        for each in item:
            _extend(key, each, depth)
        key.append((-1, 0, ""))
    elif isinstance(item, frozenset):
        _extend(key, in_order(item), depth)
    elif depth < _DEEPEST:
        key.append((5, 0, type(item).__name__))
        _extend(key, parts_of(item), depth + 1)


def is_for_trial(frame: FrameType) -> bool:
    """Whether a frame belongs to a model's trial, in this thread."""
    return (package := _playing.get()) is not None and is_called_for_model(frame, package)


def ordered(items: Any, caller: FrameType) -> list[Any] | None:
    """A set's items in order, or None unless its order varies and the model is iterating it."""
    if _playing.get() is None or not isinstance(items, _SETS) or len(items) < 2:
        return None
    listed = list(_ITERATORS[isinstance(items, frozenset)](items))
    if (kinds := set(map(type, listed))) == {tuple}:
        kinds = set(map(type, chain.from_iterable(listed)))
    if kinds <= _NUMBERS or not is_for_trial(caller):
        return None
    if kinds <= _FLAT:
        with suppress(TypeError):
            return sorted(listed)
    token = _playing.set(None)
    try:
        return in_order(listed) if any(map(varies, listed)) else None
    finally:
        _playing.reset(token)


def _iterate(items: Any) -> Iterator[Any]:
    listed = ordered(items, sys._getframe(1))
    own = _ITERATORS[isinstance(items, frozenset)](items)
    # Python's own iterator is advanced too, so that changing the set still raises.
    return map(_SECOND, zip(own, listed)) if listed else own  # noqa: B905


def _pop(items: set[Any]) -> Any:
    if not (listed := ordered(items, sys._getframe(1))):
        return _POP(items)
    items.remove(listed[0])
    return listed[0]


def _given_in_order(original: Any, position: int) -> Callable[..., Any]:
    """Wrap a function that reads a set's table directly, bypassing the patched `__iter__`."""

    def call(*args: Any, **options: Any) -> Any:
        if len(args) > position and type(args[position]) in _SETS:
            args = (
                *args[:position],
                ordered(args[position], sys._getframe(1)) or args[position],
                *args[position + 1 :],
            )
        return original(*args, **options)

    return call


_ITERATORS: Any = set.__iter__, frozenset.__iter__
_POP, _SECOND = set.pop, operator.itemgetter(1)
_SET_METHODS = BuiltinPatches(
    {(set, "__iter__"): _iterate, (frozenset, "__iter__"): _iterate, (set, "pop"): _pop}
)
_BY_NAME = {
    "fromkeys": BuiltinPatches(
        {(dict, "fromkeys"): classmethod(_given_in_order(vars(dict)["fromkeys"], 1))}
    )
}
_SORTED: list[tuple[Slot, Any]] = []
if sys.version_info >= (3, 13):
    _BY_NAME["list"] = BuiltinPatches({(list, "__init__"): _given_in_order(list.__init__, 1)})
    _BY_NAME["extend"] = BuiltinPatches({(list, "extend"): _given_in_order(list.extend, 1)})
    _SORTED += [(Slot(vars(builtins), "sorted"), StandIn(sorted, _given_in_order(sorted, 0)))]


@contextmanager
def one_order(package: str, names: Container[str] = (*_BY_NAME, "sorted")) -> Iterator[None]:
    """Give sets one order for the user's code in this thread.

    `names` are the names that the code mentions. Other builtins, such as `fromkeys`, are patched
    only if they are among them.
    """
    with ExitStack() as stack:
        stack.callback(_playing.reset, _playing.set(package))
        for patches in (_SET_METHODS, *(it for name, it in _BY_NAME.items() if name in names)):
            stack.enter_context(patches.applied())
        stack.enter_context(REBINDING.applied(_SORTED if "sorted" in names else ()))
        yield
