"""Gives each unchanging value a code, so that a column of values is an array of integers.

A code's last two bits say what it stands for: an int, which is the rest of the code, another value,
or a lottery over codes.
"""

import gc
import math
import operator
from collections.abc import Callable, Hashable, Iterable, Mapping
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any, NamedTuple

import numpy as np

from oddsmith.sampling.discrete import Discrete

OBJECT, LOTTERY, TAGS = 1, 2, 3
LARGEST_INT = 2**58  # so that two codes can be added without overflow

_BY_EQUALITY = {int, bool, str, bytes, Fraction, type(None)}
_BY_TEXT = {Decimal, range, operator.itemgetter, operator.attrgetter}
_TIMELESS = (ModuleType, CodeType, Enum, MethodDescriptorType, WrapperDescriptorType, np.ufunc)
_MUTABLE = {list, dict, set}


class Lottery(NamedTuple):
    """A draw that is still to be made: the codes that it may give, and their whole weights."""

    options: tuple[int, ...]
    weights: tuple[int, ...]


class Codebook:
    """The codes of one solution. Equal codes mean values that the model cannot tell apart.

    A value has a code if it is immutable, or if it is shared: it outlives the trial, as a global
    table does, so that the model may not change it.
    """

    def __init__(self, owns: Callable[[Any], bool]) -> None:
        self._owns = owns
        self._values, self._lotteries = list[Any](), list[Lottery]()
        self._by_key: dict[Hashable, int] = {}
        self._by_id: dict[int, int] = {}
        self._shared: dict[int, Any] = {}
        self.false, self.true = self._new(False, (bool, False)), self._new(True, (bool, True))

    def code(self, value: Any) -> int | None:
        kind = type(value)
        if kind is int and -LARGEST_INT < value < LARGEST_INT:
            return value << 2  # type: ignore[no-any-return]
        if (code := self._by_id.get(id(value))) is not None:
            return code
        if id(value) in self._shared:
            return self._new(value, id(value))
        if kind in _MUTABLE or (key := self._key(value, kind)) is None:
            return None
        return self._by_key.get(key) or self._new(value, key)

    def value(self, code: int) -> Any:
        return self._values[code >> 2] if code & OBJECT else code >> 2

    def values(self, codes: Iterable[int]) -> list[Any]:
        values = self._values
        return [values[code >> 2] if code & OBJECT else code >> 2 for code in codes]

    def cell(self, weights: Mapping[int, int]) -> int:
        """The code of a lottery, or of its only option."""
        if len(weights) == 1:
            return next(iter(weights))
        options, common = tuple(sorted(weights)), math.gcd(*weights.values())
        lottery = Lottery(options, tuple([weights[each] // common for each in options]))
        code = self._by_key.setdefault(lottery, len(self._lotteries) << 2 | LOTTERY)
        if code >> 2 == len(self._lotteries):
            self._lotteries.append(lottery)
        return code

    def lottery(self, cell: int) -> Lottery:
        return self._lotteries[cell >> 2] if cell & LOTTERY else Lottery((cell,), (1,))

    def is_shared(self, thing: Any) -> bool:
        return id(thing) in self._shared

    def share_only(self, *things: Any) -> None:
        self._shared.update(zip(map(id, things), things, strict=True))

    def share(self, things: Iterable[Any]) -> None:
        """Share these objects and all that they refer to."""
        pending = list(things)
        while pending:
            kind = type(thing := pending.pop())
            if kind in _BY_EQUALITY or kind is float or id(thing) in self._shared:
                continue
            self._shared[id(thing)] = thing
            # issubclass is used since isinstance fails on a dead weak proxy.
            if issubclass(kind, Discrete):
                pending += thing.labels or ()
            elif issubclass(kind, type | ModuleType):
                pending += vars(thing).values() if self._owns(thing) else ()
            elif issubclass(kind, FunctionType):
                pending += [*(thing.__closure__ or ()), thing.__defaults__, thing.__kwdefaults__]
            else:
                pending += gc.get_referents(thing)
                pending += thing if issubclass(kind, dict) else ()

    def _new(self, value: Any, key: Hashable) -> int:
        code = self._by_key[key] = self._by_id[id(value)] = len(self._values) << 2 | OBJECT
        self._values.append(value)
        return code

    def _key(self, value: Any, kind: Any) -> Any:
        if kind in _BY_EQUALITY:
            return kind, value
        if kind is float or issubclass(kind, np.number | np.bool_ | np.str_):
            return (kind, repr(value)) if value == value else None  # each NaN is unlike the others
        if is_plain_tuple(value) or kind is frozenset:  # the order of a set's items is kept
            return self._key_of_parts(kind, value)
        if kind in _BY_TEXT:
            return kind, repr(value)
        if kind is slice:
            return self._key_of_parts(kind, (value.start, value.stop, value.step))
        if kind is MethodType:
            return self._key_of_parts(kind, (value.__func__, value.__self__))
        if kind is BuiltinFunctionType:
            return self._key_of_parts(kind, (value.__name__, value.__self__))
        if kind is Discrete:
            return self._key_of_parts(kind, (value.labels, *value._weights.values.tolist()))
        if kind is FunctionType:  # only one at the top level is surely not made by a trial
            return id(value) if "<" not in value.__code__.co_qualname else None
        is_class = issubclass(kind, type) and "<locals>" not in value.__qualname__
        return id(value) if is_class or issubclass(kind, _TIMELESS) else None

    def _key_of_parts(self, kind: type, parts: Iterable[Any]) -> Hashable | None:
        codes = tuple(map(self.code, parts))
        return None if None in codes else (kind, codes)


def is_plain_tuple(value: Any) -> bool:
    """Whether this is a tuple or a named tuple, with no attributes of its own."""
    kind = type(value)
    return kind is tuple or (issubclass(kind, tuple) and not kind.__dictoffset__)
