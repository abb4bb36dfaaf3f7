"""`zip`, `enumerate` and `reversed`."""

import collections.abc
from collections.abc import Iterable
from functools import partial
from types import GeneratorType
from typing import Any

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Unsupported
from oddsmith.compiler.core.intrinsics import require
from oddsmith.compiler.core.kinds import NONE, Union, Value
from oddsmith.compiler.core.llvm import Word
from oddsmith.compiler.core.members import special
from oddsmith.compiler.core.merging import each_case
from oddsmith.compiler.values.iterators import (
    Iterator,
    OnDone,
    OnItem,
    Shared,
    advance,
    iterate,
    stepped,
)
from oddsmith.compiler.values.numbers import INT, index
from oddsmith.compiler.values.tuples import Tuple
from oddsmith.model.reading import primitives


def _advance_once(code: Emitter, iterator: Value, on_item: OnItem, on_done: OnDone) -> None:
    """Like `advance`, but emits `on_item` only once, even for a union of iterator kinds."""
    if not isinstance(iterator.kind, Union):
        advance(code, iterator, on_item, on_done)
        return
    result = code.call(stepped, iterator)
    each_case(code, result, lambda it: on_done() if it.kind == NONE else on_item(*it.parts))


class Zip(Iterator):
    """A `zip` iterator. Its parts are the sources, and its form says whether it is strict."""

    @property
    def is_short(self) -> bool:  # type: ignore[override]
        return any(getattr(part, "is_short", False) for part in self.parts)

    @property
    def takes_after_end(self) -> bool:
        sources = (each for part in self.parts[:-1] for each in part.within())
        return any(isinstance(it, Shared) or it.python_type is GeneratorType for it in sources)

    def left(self, code: Emitter, value: Value) -> Word | None:
        sizes = [it.kind.left(code, it) for it in value.parts if isinstance(it.kind, Iterator)]
        known = [size for size in sizes if size and size.integer is not None]
        if known and len(known) == len(self.parts):
            return min(known, key=lambda size: size.integer or 0)
        return next(filter(None, sizes), None) if not known else None

    def step(self, code: Emitter, value: Value, on_item: OnItem, on_done: OnDone) -> None:
        sources, uneven = value.parts, "zips sequences of different lengths"

        def take(items: tuple[Value, ...], rests: tuple[Value, ...]) -> None:
            if len(items) == len(sources):
                on_item(Tuple.of(*items), Zip.of(*rests, form=self.form))
                return
            end = partial(refuse if items else finish, 1) if self.form else on_done
            _advance_once(
                code, sources[len(items)], lambda a, b: take((*items, a), (*rests, b)), end
            )

        def finish(at: int) -> None:
            if at == len(sources):
                on_done()
            else:
                advance(code, sources[at], refuse, partial(finish, at + 1))

        def refuse(*_: Any) -> None:
            code.fail(code.status(uneven, ValueError))

        take((), ()) if sources else on_done()


class Enumerate(Iterator):
    """An `enumerate` iterator. Its parts are the next count and the source."""

    @property
    def is_short(self) -> bool:  # type: ignore[override]
        return bool(getattr(self.parts[1], "is_short", False))

    def left(self, code: Emitter, value: Value) -> Word | None:
        source = value.parts[1]
        return source.kind.left(code, source) if isinstance(source.kind, Iterator) else None

    def step(self, code: Emitter, value: Value, on_item: OnItem, on_done: OnDone) -> None:
        count, source = value.parts

        def numbered(item: Value, rest: Value) -> None:
            following = Value.of(INT, code.op("add nsw", count.word, 1))
            on_item(Tuple.of(count, item), Enumerate.of(following, rest))

        advance(code, source, numbered, on_done)


def _zip(code: Emitter, *sources: Value, strict: Any = False, **others: Value) -> Value:
    is_strict = code.call(bool, strict)
    if others.keys() == {"*"}:
        return code.call(
            _transposed, code.call(primitives.joined, Tuple.of(*sources), others["*"]), is_strict
        )
    if others or not isinstance(is_strict.constant, bool):
        raise Unsupported("calls `zip` with a `strict` that varies", "write True or False there")
    return Zip.of(*(iterate(code, each) for each in sources), form=is_strict.constant)


def _transposed(rows: Iterable[Any], is_strict: bool) -> collections.abc.Iterator[Any]:
    return _columns([iter(row) for row in rows], is_strict)


def _columns(sources: list[Any], is_strict: bool) -> collections.abc.Iterator[Any]:
    while sources:
        column = []
        for source in sources:
            for item in source:
                column.append(item)
                break
            else:
                if is_strict:
                    require(
                        not column and not any(True for it in sources for _ in it),
                        "zips sequences of different lengths",
                    )
                return
        yield tuple(column)


def _enumerate(code: Emitter, iterable: Value, start: Any = 0) -> Value:
    count = index(code, code.constant(start))
    code.guard(code.compare("slt", count, 2**62), "works with integers beyond 64 bits")
    return Enumerate.of(Value.of(INT, count), iterate(code, iterable))


def _reversed(code: Emitter, values: Value, /) -> Value:
    def by_length(each: Value) -> Value:
        return code.call(_backwards, each, code.call(len, each))

    return special(code, values, "__reversed__", otherwise=by_length)


def _backwards(values: Any, size: int) -> collections.abc.Iterator[Any]:
    for position in range(size - 1, -1, -1):
        require(position < len(values), "shortens a sequence while going through it in reverse")
        yield values[position]


FUNCTIONS: dict[Any, Any] = {
    enumerate: Rule(_enumerate),
    reversed: Rule(_reversed),
    zip: Rule(_zip),
}
