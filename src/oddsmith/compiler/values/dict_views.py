"""The keys, values and items of a dict, and iterating over them."""

import operator
from collections import OrderedDict
from functools import partial
from types import MappingProxyType
from typing import Any, ClassVar

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Unsupported
from oddsmith.compiler.core.kinds import Record, Value
from oddsmith.compiler.values.dicts import Dict, has_item, kind_of, next_entry
from oddsmith.compiler.values.iterators import Iterator, OnDone, OnItem, fork
from oddsmith.compiler.values.memory import field
from oddsmith.compiler.values.numbers import INT
from oddsmith.compiler.values.tuples import Tuple

_VIEWS = {name: type(getattr({}, name)()) for name in ("keys", "values", "items")}


class View(Record):
    """A view of a dict, which is its one part. Its form is "keys", "values" or "items"."""

    has_subject: ClassVar[bool] = True

    @property
    def python_type(self) -> type:
        return _VIEWS[self.form]

    def attribute(self, code: Emitter, value: Value, name: str) -> Value | None:
        return value.parts[0] if code.is_twin and name == "_table" else None


class Entries(Iterator):
    """An iterator over a dict or one of its views.

    Its parts are the dict, the next position, and the dict's count of changes at the start. Its
    form is the name of the view, and the step: 1 or -1.
    """

    has_subject: ClassVar[bool] = True
    is_short: ClassVar[bool] = True

    def step(self, code: Emitter, value: Value, on_item: OnItem, on_done: OnDone) -> None:
        (table, start, changes), (which, step) = value.parts, self.form
        is_unchanged = code.compare("eq", field(code, table, "_changes"), changes.word)
        code.guard(
            is_unchanged, "changes the keys of a dict in a loop over it; loop over a list of them"
        )
        position = code.call(next_entry, table, start, step)

        def part(name: str) -> Value:
            return code.call(
                operator.getitem, kind_of(table).get(code, table, f"_{name}"), position
            )

        def take() -> None:
            following = Value.of(INT, code.op("add nsw", position.word, step))
            item = Tuple.of(part("keys"), part("values")) if which == "items" else part(which)
            on_item(item, Entries.of(table, following, changes, form=self.form))

        fork(code, code.compare("ult", position.word, field(code, table, "_filled")), take, on_done)


def _iterate(step: int, code: Emitter, source: Value, /) -> Value:
    table, which = (
        (source.parts[0], source.form) if isinstance(source.kind, View) else (source, "keys")
    )
    if not isinstance(table.kind, Dict):
        raise Unsupported("loops over a dict's view made outside the model", "make it a list")
    start = 0 if step > 0 else code.op("sub", field(code, table, "_filled"), 1)
    changes = kind_of(table).get(code, table, "_changes")
    return Entries.of(table, Value.of(INT, start), changes, form=(which, step))


_ITERATING = {"__iter__": Rule(partial(_iterate, 1)), "__reversed__": Rule(partial(_iterate, -1))}
_OF_VIEWS = _ITERATING | {"__len__": lambda view: len(view._table)}


def _view(name: str, code: Emitter, table: Value, /) -> Value:
    return View.of(table, form=name)


_OF_DICTS = _ITERATING | {name: Rule(partial(_view, name)) for name in _VIEWS}
METHODS: dict[type, dict[str, Any]] = {
    **dict.fromkeys((dict, OrderedDict, MappingProxyType), _OF_DICTS),
    _VIEWS["keys"]: _OF_VIEWS | {"__contains__": lambda view, key: key in view._table},
    _VIEWS["values"]: _OF_VIEWS,
    _VIEWS["items"]: _OF_VIEWS | {"__contains__": lambda view, item: has_item(view._table, item)},
}
