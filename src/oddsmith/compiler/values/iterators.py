"""Iterators. Each is a row of words that a step replaces, so a loop keeps it in registers.

That is correct only while there is one reference to the iterator. Wherever a program could make a
second, the iterator is first moved into memory, as a `Shared` iterator.
"""

import collections.abc
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import GeneratorType
from typing import Any, ClassVar

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Fault
from oddsmith.compiler.core.kinds import NONE, UNKNOWN, Cell, Kind, Record, Union, Value, members_of
from oddsmith.compiler.core.llvm import I64, POINTER, Word
from oddsmith.compiler.core.members import has_member, special
from oddsmith.compiler.core.merging import Junction, cases, each_case, splitting
from oddsmith.compiler.values.memory import stride
from oddsmith.compiler.values.tuples import Tuple
from oddsmith.model.reading import primitives

# Each ends the current block. `OnItem` takes the item, and the iterator as it is afterwards.
OnItem = Callable[[Value, Value], None]
OnDone = Callable[[], None]

_READY, _RUNNING, _FINISHED = range(3)


class _AnyIterator(collections.abc.Iterator[Any]):
    """Stands for the many classes of Python's own iterators."""


class Iterator(Record):
    """An iterator in registers. Its `step` emits the code that takes one item."""

    is_short: ClassVar[bool] = False  # whether it has no more items than fit in memory

    @property
    def python_type(self) -> type:
        return _AnyIterator

    @property
    def takes_after_end(self) -> bool:
        """Whether a step after its end would still consume an item of an underlying iterator."""
        return False

    def step(self, code: Emitter, value: Value, on_item: OnItem, on_done: OnDone) -> None:
        raise NotImplementedError

    def left(self, code: Emitter, value: Value) -> Word | None:
        """How many items are to come, if that is fixed."""
        return None

    def __str__(self) -> str:
        return "an iterator"


def fork(code: Emitter, has_item: Word, on_item: OnDone, on_done: OnDone) -> None:
    blocks = code.block(), code.block()
    code.branch(has_item, *blocks)
    for code.current, arm in zip(blocks, (on_item, on_done), strict=True):
        with code.path():
            arm()


def advance(code: Emitter, iterator: Value, on_item: OnItem, on_done: OnDone) -> None:
    def step(each: Value) -> None:
        if each.kind is UNKNOWN:
            fork(code, Word("i1", "undef"), lambda: on_item(each, each), on_done)
        else:
            assert isinstance(each.kind, Iterator | Shared)
            each.kind.step(code, each, lambda it, rest: on_item(shared(code, it), rest), on_done)

    each_case(code, iterator, step)


@Rule
def stepped(code: Emitter, iterator: Value) -> Value:
    """The next item with the rest of the iterator, or None."""
    junction = Junction(code, code.spot(stepped))
    advance(
        code,
        iterator,
        lambda item, rest: junction.arrive({"": Tuple.of(item, rest)}),
        lambda: junction.arrive({"": code.constant(None)}),
    )
    return junction.open()[""]


@dataclass(frozen=True)
class Shared(Kind):
    """An iterator in memory: the address of a word for its progress, followed by its state."""

    state: Cell

    layout: ClassVar[tuple[str, ...]] = (POINTER,)
    family: ClassVar[str] = "iterator"

    @property
    def python_type(self) -> type:
        return _AnyIterator

    @property
    def cells(self) -> dict[str, Cell]:
        return {"state": self.state}

    def step(self, code: Emitter, value: Value, on_item: OnItem, on_done: OnDone) -> None:
        result = code.call(_pull, value)
        each_case(
            code, result, lambda it: on_item(it.parts[0], value) if it.kind != NONE else on_done()
        )

    def hold(self, code: Emitter, value: Value, iterator: Value) -> None:
        code.store(
            code.admit(self.state, iterator, as_it_is=True), code.offset(value.word, 1), "iterator"
        )
        code.store_word(_READY, value.word, "iterator")

    def __str__(self) -> str:
        return "an iterator"


def _pull(iterator: Any) -> Any:
    """Step in a separate function, since a recursive generator's state contains its own kind."""
    return _step_in_memory(iterator)


@Rule
def _step_in_memory(code: Emitter, value: Value) -> Value:
    kind, junction = value.kind, Junction(code, code.spot(_step_in_memory))
    assert isinstance(kind, Shared)
    progress = code.load_word(I64, value.word, "iterator")
    code.guard(
        code.compare("ne", progress, _RUNNING), "resumes an iterator that is running or has failed"
    )

    def on_item(item: Value, rest: Value) -> None:
        kind.hold(code, value, rest)
        junction.arrive({"": Tuple.of(item)})

    def on_done() -> None:
        code.store_word(_FINISHED, value.word, "iterator")
        junction.arrive({"": code.constant(None)})

    def resume() -> None:
        code.store_word(_RUNNING, value.word, "iterator")
        state = code.load(kind.state.kind, code.offset(value.word, 1), "iterator")
        advance(code, state, on_item, on_done)

    def finished() -> None:
        if any(isinstance(it, Iterator) and it.takes_after_end for it in kind.state.kind.within()):
            raise Fault(
                "goes on with an iterator that has ended, which would ask its source for more"
            )
        on_done()

    fork(code, code.compare("eq", progress, _READY), resume, finished)
    return junction.open()[""]


def shared(code: Emitter, value: Value) -> Value:
    """A value with each iterator in it moved into memory."""
    kind = value.kind
    if not _has_iterator(kind):
        return value
    if isinstance(kind, Union):
        return cases(code, value, partial(shared, code))
    if isinstance(kind, Tuple):
        return Tuple.of(*(shared(code, part) for part in value.parts), form=kind.form)
    holder = Shared(code.cell())
    result = Value.of(holder, code.allocate(code.op("add", stride(code, holder.state), 1)))
    holder.hold(code, result, value)
    return result


def _has_iterator(kind: Kind) -> bool:
    if isinstance(kind, Union | Tuple):
        return any(map(_has_iterator, kind.members if isinstance(kind, Union) else kind.parts))
    return isinstance(kind, Iterator)


def is_iterator(kind: Kind) -> bool:
    return all(isinstance(each, Iterator | Shared) for each in members_of(kind))


def _iterator_of(code: Emitter, values: Value) -> Value:
    return special(code, values, "__iter__", otherwise=partial(_without_iter, code))


def _without_iter(code: Emitter, values: Value) -> Value:
    if not has_member(values, "__getitem__"):
        raise Fault(f"goes through {values.kind}", TypeError)
    return code.call(_by_index, values)


def _by_index(values: Any) -> collections.abc.Iterator[Any]:
    position = 0
    while True:
        try:
            item = values[position]
        except (IndexError, StopIteration):
            return
        yield item
        position += 1


def by_next(iterator: Any) -> collections.abc.Iterator[Any]:
    while True:
        try:
            item = iterator.__next__()
        except StopIteration:
            return
        yield item


def _until(function: Callable[[], Any], sentinel: Any) -> collections.abc.Iterator[Any]:
    while (item := function(),) != (sentinel,):
        yield item


def _iter(code: Emitter, source: Value, sentinel: Value | None = None, /) -> Value:
    return shared(
        code, code.call(_until, source, sentinel) if sentinel else _iterator_of(code, source)
    )


def iterate(code: Emitter, values: Value, /) -> Value:
    def wrapped(each: Value) -> Value:
        return each if is_iterator(each.kind) else code.call(by_next, each)

    if is_iterator(values.kind):
        return values
    return cases(code, _iterator_of(code, values), wrapped)


@splitting()
def _next(code: Emitter, iterator: Value, /, *default: Value) -> Value:
    if not is_iterator(iterator.kind):
        return (
            code.call(_next_or, iterator, *default)
            if default
            else special(code, iterator, "__next__")
        )

    def item_of(result: Value) -> Value:
        if result.kind != NONE:
            return result.parts[0]
        if not default:
            raise Fault("takes an item from an iterator that has ended", StopIteration)
        return default[0]

    return cases(code, code.call(stepped, iterator), item_of)


def _next_or(iterator: Any, default: Any) -> Any:
    try:
        return iterator.__next__()
    except StopIteration:
        return default


@splitting()
def unpack_iterable(code: Emitter, values: Value, count: Value) -> Value:
    iterator, items = iterate(code, values), []

    def expect(is_there: bool, result: Value) -> Value:
        if (result.kind != NONE) != is_there:
            raise Fault("unpacks the wrong number of values", ValueError)
        return result

    for _ in range(count.constant):
        item, iterator = cases(code, code.call(stepped, iterator), partial(expect, True)).parts
        items.append(item)
    cases(code, code.call(stepped, iterator), partial(expect, False))
    return Tuple.of(*items)


_PROTOCOL = {"__iter__": Rule(lambda code, iterator: iterator), "__next__": _next}
METHODS: dict[type, dict[str, Any]] = {_AnyIterator: _PROTOCOL, GeneratorType: _PROTOCOL}
FUNCTIONS: dict[Any, Any] = {
    iter: Rule(_iter),
    next: _next,
    primitives.iterate: Rule(iterate),
}
