"""The kinds of the constants and parameters that a model reads."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Collection, Iterable
from enum import Enum, Flag
from types import FunctionType, MappingProxyType, SimpleNamespace
from typing import Any

import numpy as np

from oddsmith.compiler.core.facts import Facts
from oddsmith.compiler.core.kinds import (
    BOOL,
    FLOAT,
    INT,
    NO_TABLE,
    NONE,
    NOTHING,
    TEXT,
    WORD,
    Array,
    Fields,
    Items,
    Kind,
    Known,
    Maybe,
    Member,
    Record,
    Sampler,
    Seq,
    Unsupported,
    signature,
)
from oddsmith.model.inventory import attribute_names
from oddsmith.sampling.discrete import Discrete
from oddsmith.sampling.ladder import Ladder

_SCALARS = {bool: BOOL, int: INT, float: FLOAT, str: TEXT, np.str_: TEXT}
_DICTS = {dict, OrderedDict, defaultdict, MappingProxyType}
_HARMLESS = {"__init__", "__new__", "__repr__", "__str__", "__format__", "__getnewargs__"}
_HARMLESS |= {"__replace__", "__reduce_ex__", "__dir__", "__annotate_func__"}
_DEEPEST, _MOST_FIELDS = 10, 64


class Classifier:
    """Finds the kind of Python data. `owns` tells the user's classes from a library's."""

    def __init__(self, owns: Callable[[Any], bool], ladders: bool = False) -> None:
        self._owns, self._ladders = owns, ladders

    def kind(self, *values: Any) -> Kind:
        """One kind for all `values`. A lone value that has none is simply known."""
        return self._column(values, 0)

    def is_named_tuple(self, form: type) -> bool:
        """Whether this is a NamedTuple as such, not a subclass that may build itself otherwise."""
        return "_fields" in vars(form) and self._is_plain(form)

    def _column(self, values: Collection[Any], depth: int) -> Kind:
        values = list({id(value): value for value in values}.values())
        try:
            return self._shared(values, depth + 1)
        except Unsupported:
            if len(values) > 1:
                raise
            return Known(values[0])

    def _shared(self, values: list[Any], depth: int) -> Kind:
        types = set(map(type, values))
        if not values or types == {type(None)}:
            return NONE if values else NOTHING
        if depth > _DEEPEST:
            raise Unsupported
        if type(None) in types:
            return Maybe(self._column([each for each in values if each is not None], depth), NONE)
        if all(each in _SCALARS or issubclass(each, np.generic | Enum) for each in types):
            return self._scalars(values, types)
        if types <= _DICTS or types == {Counter}:
            return self._dicts(values, depth)
        if types <= {set, frozenset}:
            return self._table(set, values, NONE, depth)
        form, *others = types
        if others:
            raise Unsupported
        if form is list:
            return self._many(list, values, depth)
        if issubclass(form, tuple):
            return self._tuples(form, values, depth)
        if form is range:
            return Record((INT, INT, INT), range)
        if form is slice:  # a constant from Python 3.14 on
            ends = zip(*((each.start, each.stop, each.step) for each in values), strict=True)
            return Record(tuple(self._column(column, depth) for column in ends), slice)
        if form is np.ndarray:
            return self._arrays(values, depth)
        if form is Discrete and len({each.method for each in values}) == 1:
            labels = [each.labels for each in values]
            kind = self._many(tuple, labels, depth) if all(labels) else self._column(labels, depth)
            columns = (Seq(Items(each), list) for each in (INT, INT, INT, FLOAT, FLOAT))
            ladder = [Record(tuple(columns), Ladder)] if self._ladders else []
            return Record((Seq(Items(WORD), tuple), kind, *ladder), Sampler(values[0].method))
        return self._objects(form, values, depth)

    def _scalars(self, values: list[Any], types: set[type]) -> Kind:
        if int in types and any(type(v) is int and not -(2**63) <= v < 2**63 for v in values):
            raise Unsupported
        kind: Kind = NOTHING
        for each in types:
            if each in _SCALARS:
                kind = Facts().join(kind, _SCALARS[each])
            elif issubclass(each, np.generic):
                kind = Facts().join(kind, Array(np.dtype(each), 0).item)
            elif issubclass(each, Enum) and not issubclass(each, Flag) and self._is_plain(each):
                kind = Facts().join(kind, Member(each))
            else:
                raise Unsupported
        return kind

    def _many(self, form: type, values: Iterable[Any], depth: int) -> Seq:
        return Seq(Items(self._column([item for each in values for item in each], depth)), form)

    def _tuples(self, form: type, values: list[Any], depth: int) -> Kind:
        if form is not tuple and not self.is_named_tuple(form):
            raise Unsupported
        size = len(values[0])
        if size <= _MOST_FIELDS and all(len(each) == size for each in values):
            parts = tuple(self._column(column, depth) for column in zip(*values, strict=True))
            # Parts of different kinds stay apart, so that an int beside a float can be an index.
            if form is not tuple or size <= 3 or not _alike(parts):
                return Record(parts, form)
        return self._many(tuple, values, depth)

    def _dicts(self, values: list[Any], depth: int) -> Kind:
        names, form = tuple(values[0]), Counter if type(values[0]) is Counter else dict

        def table() -> Kind:
            held = self._many(list, (each.values() for each in values), depth)
            return self._table(form, values, held, depth)

        if len(names) > _MOST_FIELDS or any(each.keys() != set(names) for each in values):
            return table()
        parts = tuple(self._column([each[name] for each in values], depth) for name in names)
        if _alike(parts) or not all(type(name) is str for name in names):
            return table()
        try:
            return Record((*parts, table()), Fields(dict, names))
        except Unsupported:
            return Record((*parts, NO_TABLE), Fields(dict, names))

    def _table(self, form: type, values: list[Any], held: Kind, depth: int) -> Kind:
        return Record((self._many(list, values, depth), held, Seq(Items(INT), list)), form)

    def _arrays(self, values: list[Any], depth: int) -> Kind:
        form, *others = {Array(each.dtype, each.ndim) for each in values}
        if form.dtype.kind == "U" and all(each.ndim == 1 for each in values):
            return self._many(np.ndarray, values, depth)
        if others or not form.ndim or not form.item:
            raise Unsupported
        return form.kind

    def _objects(self, form: Any, values: list[Any], depth: int) -> Kind:
        plain = form is SimpleNamespace or (self._owns(form) and form.__new__ is object.__new__)
        if not plain or hasattr(form, "__getattr__") or _defines(form, "__getattribute__"):
            raise Unsupported
        names = attribute_names(values[0])
        if not all(hasattr(each, name) for each in values for name in names):
            raise Unsupported
        if any(len(attribute_names(each)) != len(names) for each in values):
            raise Unsupported
        columns = ([getattr(each, name) for each in values] for name in names)
        return Record(tuple(self._column(column, depth) for column in columns), Fields(form, names))

    def _is_plain(self, form: type) -> bool:
        """Whether an enum or NamedTuple is the user's, and leaves the operators as they are."""
        special = {
            name
            for base in filter(self._owns, form.__mro__)
            for name, member in vars(base).items()
            if name.startswith("__") and isinstance(member, FunctionType)
        }
        return self._owns(form) and special <= _HARMLESS


def _defines(form: type, name: str) -> bool:
    return isinstance(getattr(form, name, None), FunctionType)


def _alike(kinds: Iterable[Kind]) -> bool:
    return len(set(map(signature, kinds))) <= 1
