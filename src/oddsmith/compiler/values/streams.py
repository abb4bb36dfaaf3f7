"""The rng's primitive draws, and the tables that it draws from. Its other methods are twins.

An rng needs no words: its stream's name is part of its kind, and its state is in the context.
"""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from oddsmith.compiler.core.compilation import Compilation, number
from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Cause, Fault, Unsupported
from oddsmith.compiler.core.intrinsics import require, unchecked
from oddsmith.compiler.core.kinds import NONE, Kind, Record, Value
from oddsmith.compiler.core.llvm import I64, POINTER, Word
from oddsmith.compiler.core.members import plain
from oddsmith.compiler.core.merging import cases, splitting
from oddsmith.compiler.values import sequences
from oddsmith.compiler.values.numbers import BOOL, INT, WORD, as_float, index
from oddsmith.compiler.values.sequences import Seq
from oddsmith.model.drawing.basic import usual
from oddsmith.model.drawing.rng import Rng
from oddsmith.random.streams import MAIN
from oddsmith.sampling.discrete import Discrete

DRAWS_LEFT = "draws left"  # a slot of the context
_STATE = 4  # words


@dataclass(frozen=True)
class Stream(Kind):
    """An rng that draws from the stream of this name."""

    name: str
    role: type = Rng  # the class whose methods it has; schemes and samplers see other classes
    is_copy: bool = False  # a copy has one word: the address of its state and its draws left

    @property
    def layout(self) -> tuple[str, ...]:
        return (POINTER,) * self.is_copy

    @property
    def python_type(self) -> type:
        return self.role

    def __str__(self) -> str:
        return "an rng"


def state_of(code: Emitter, stream: Value) -> Word:
    """The address of a stream's four words. Each one that is used is seeded as a trial starts."""
    assert isinstance(stream.kind, Stream)
    number(code.compilation.streams, stream.kind.name)
    return stream.word if stream.words else code.slot((Stream, stream.kind.name), _STATE)


def seen_as(stream: Value, role: type) -> Value:
    assert isinstance(stream.kind, Stream)
    return Value(replace(stream.kind, role=role), stream.words)


class Sampler(Record):
    """A `Discrete`, whose form is its sampling method.

    Its parts are its table, its labels or None, and its sorted CDF if the compilation needs that.
    """

    python_type: ClassVar[type] = Discrete

    def holds(self, thing: Any) -> bool:
        return type(thing) is Discrete and thing.method == self.form

    def parts_of(self, thing: Any) -> Sequence[Any]:
        return thing.table, thing.labels, *([thing.cdf] if self.parts[2:] else ())


def classify(compilation: Compilation, thing: Any) -> Kind | None:
    if type(thing) is not Discrete:
        return None
    (words := compilation.cell(Sampler)).widen(WORD)
    labels = (
        Seq(compilation.admit(compilation.cell(), thing.labels), tuple) if thing.labels else NONE
    )
    cdf = [compilation.kind_of(thing.cdf)] if compilation.needs_cdfs else []
    return Sampler((Seq(words, tuple), labels, *cdf), thing.method)


def _draws_left(code: Emitter, rng: Value) -> Word:
    return code.offset(rng.word, _STATE) if rng.words else code.slot(DRAWS_LEFT)


def _count_draw(code: Emitter, rng: Value) -> None:
    code.draws += 1
    left = code.load_word(I64, address := _draws_left(code, rng), "context")
    code.guard(code.compare("sgt", left, 0), "never stops drawing", cause=Cause.ENDLESS)
    code.store_word(code.op("sub nsw", left, 1), address, "context")


def copied(code: Emitter, rng: Value) -> Value:
    """A deep copy of an rng, which goes on to give the same draws as the original."""
    assert isinstance(rng.kind, Stream)
    if not code.choices.are_plain or rng.kind.role is not Rng:
        raise Unsupported("makes a deep copy of an rng", "keep it outside what you copy")
    copy = Value.of(Stream(rng.kind.name, is_copy=True), code.allocate(_STATE + 1))
    sources = [code.offset(state_of(code, rng), at) for at in range(_STATE)]
    for at, source in enumerate([*sources, _draws_left(code, rng)]):
        code.store_word(
            code.load_word(I64, source, "context"), code.offset(copy.word, at), "context"
        )
    return copy


def _draw_below(code: Emitter, rng: Value, size: Word) -> Word:
    if (size.integer or 0) <= 0:
        code.guard(code.compare("sgt", size, 0), "draws from an empty range", ValueError)
    _count_draw(code, rng)
    drawn: Word = code.choices.below(code, rng, size)
    code.assume(code.compare("ult", drawn, size))  # spares later checks
    return drawn


def _below(code: Emitter, rng: Value, /, n: Value) -> Value:
    return Value.of(INT, _draw_below(code, rng, index(code, n)))


def _die(code: Emitter, rng: Value, /, sides: Value) -> Value:
    return Value.of(INT, code.op("add nsw", _draw_below(code, rng, index(code, sides)), 1))


def _chance(code: Emitter, rng: Value, /, p: Value) -> Value:
    word = as_float(code, p)
    is_chance = code.op("and", code.compare("oge", word, 0.0), code.compare("ole", word, 1.0))
    code.guard(is_chance, "uses a chance outside 0 to 1")
    _count_draw(code, rng)
    return Value.of(BOOL, code.choices.chance(code, rng, word))


@splitting(2)
def _draw(code: Emitter, rng: Value, /, table: Value) -> Value:
    if not isinstance(table.kind, Sampler):
        raise (Unsupported if table.kind.python_type is not type(None) else Fault)(
            f"draws from {table.kind}"
        )
    _count_draw(code, rng)
    position = code.choices.draw(code, rng, table)

    def label(labels: Value) -> Value:
        return (
            Value.of(INT, position)
            if labels.kind == NONE
            else sequences.item(code, labels, position)
        )

    return cases(code, table.parts[1], label)


def _choice(code: Emitter, rng: Value, /, sequence: Value) -> Value:
    def pick(items: Value) -> Value:
        if hasattr(items.kind.python_type, "keys") or items.form in (set, frozenset):
            raise Fault(f"picks an item from {items.kind}")
        position = _draw_below(code, rng, code.call(len, items).word)
        return code.call(_item, items, Value.of(INT, position))

    return cases(code, sequence, pick)


@Rule
def _item(code: Emitter, items: Value, position: Value) -> Value:
    if isinstance(items.kind, Seq):
        return sequences.item(code, items, position.word)
    return code.call(code.call(getattr, items, "__getitem__"), position)


def _shuffle(code: Emitter, rng: Value, /, items: Value) -> None:
    def shuffle(each: Value) -> None:
        each = plain(code, each)
        if isinstance(each.kind, Seq) and each.form is not tuple:
            sequences.check_changeable(code, each)
            code.call(_swap_down, rng, sequences.buffer_of(code, each), code.call(len, each))
        elif getattr(each.form, "ndim", None) == 1 or hasattr(each.kind, "classes"):
            code.call(_swap_down, rng, each, code.call(len, each))
        elif each.kind.python_type is np.ndarray:
            code.call(_shuffle_rows, rng, each)
        else:
            raise Unsupported(f"shuffles {each.kind}", "shuffle a list")

    cases(code, items, shuffle)


def _shuffle_rows(rng: Any, table: Any) -> None:
    rng.shuffle(order := list(range(len(table))))
    table[:] = table[order]


@unchecked
def _swap_down(rng: Any, items: Any, size: int) -> None:
    while size > 1:
        other, size = rng.below(size), size - 1
        items[size], items[other] = items[other], items[size]


def _bits(code: Emitter, rng: Value) -> Value:
    _count_draw(code, rng)
    return Value.of(INT, code.choices.bits(code, rng))


def _stream(code: Emitter, rng: Value, /, name: Value) -> Value:
    if rng.words:
        raise Unsupported("opens a stream of a copied rng", "keep the rng outside what you copy")
    if type(name.constant) is not str or name.constant == MAIN:
        raise Unsupported("computes the name of a stream", "write the name as a constant")
    return Value(Stream(name.constant))


def _usual(code: Emitter, condition: Value) -> bool:
    code.call(
        require,
        condition,
        "gives a draw arguments that only its library handles, such as an array or 2**64",
    )
    return True


def _by_library(code: Emitter, *_: Value) -> None:
    raise Unsupported("draws from a distribution that does not compile", "use uniforms and `math`")


METHODS: dict[type, dict[str, Any]] = {
    Rng: {
        **dict(inspect.getmembers(Rng, inspect.isfunction)),
        "_bits": Rule(_bits),
        "_item_of": Rule(_choice),
        "_pythons": Rule(_by_library),
        "below": Rule(_below),
        "chance": Rule(_chance),
        "die": Rule(_die),
        "draw": _draw,
        "shuffle": Rule(_shuffle),
        "stream": Rule(_stream),
    }
}
FUNCTIONS: dict[Any, Any] = {usual: Rule(_usual)}
