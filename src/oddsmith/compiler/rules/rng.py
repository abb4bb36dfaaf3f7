"""The compiled twin of `model.rng`. An rng is the address of its stream's four words of state."""

import math
from collections.abc import Callable
from typing import Any

from llvmlite import ir

from oddsmith.compiler.core.emitter import Cause, Emitter, Rule
from oddsmith.compiler.core.kinds import (
    BOOL,
    F64,
    I64,
    INT,
    NONE,
    STREAM,
    WORD,
    Array,
    Kind,
    Pointer,
    Sampler,
    Seq,
    Unsupported,
    Value,
)
from oddsmith.compiler.core.merging import present
from oddsmith.compiler.rules.numbers import index, number, require, to_float
from oddsmith.compiler.rules.sequences import indexed, item, length
from oddsmith.random import variates
from oddsmith.random.native import emit_attempt, emit_below, emit_seeding, emit_word
from oddsmith.random.streams import MAIN
from oddsmith.sampling import methods

RAW_STREAM = Pointer("a stream")  # what a sampler sees, whose draws are not counted
SOURCE = Pointer("a source")  # what a scheme sees: the four plain choices, unchecked
# Up to this range, under one draw in 2**44 is rejected. The interpreter can have those trials,
# which leaves straight code that drops the words of state that a short trial never reads.
_SELDOM_REJECTS = 2**20


class Choices:
    """Emits the four primitive choices, as the generator makes them.

    `keys` is the address of four key words for each stream, in the order of `code.streams`.
    """

    needs_ladders = False

    def __init__(self, code: Emitter, keys: Any) -> None:
        self.code, self.keys = code, keys

    def prepare(self, first: Any) -> None:
        """What comes once, before the trials that follow on from `first`."""

    def begin(self, trial: Any) -> None:
        """What comes after `start`, and may call functions."""

    def extras(self) -> list[Value]:
        """Floats to store after a trial's outputs."""
        return []

    def draw(self, stream: Any, table: Value) -> Any:
        return self.pick(stream, table.form.method, table.parts[0])

    def start(self, trial: Any) -> None:
        code = self.code
        for place, state in enumerate(code.streams.values()):
            key = [code.builder.load(code.offset(self.keys, 4 * place + n)) for n in range(4)]
            emit_seeding(code.builder, state, key, trial)

    def below(self, stream: Any, n: Any) -> Any:
        builder = self.code.builder
        if not (isinstance(n, ir.Constant) and 0 < n.constant <= _SELDOM_REJECTS):
            return emit_below(builder, stream, n)
        drawn, is_rejected = emit_attempt(builder, stream, n)
        self.code.guard(builder.not_(is_rejected), "has to draw again to be fair")
        return drawn

    def chance(self, stream: Any, p: Any) -> Any:
        code, builder = self.code, self.code.builder
        threshold = code.native("llvm.fptoui.sat.i64.f64", I64, builder.fmul(p, F64(2.0**64)))
        hit = builder.icmp_unsigned("<", emit_word(builder, stream), threshold)
        return builder.or_(hit, builder.fcmp_ordered("==", p, F64(1.0)))

    def pick(self, stream: Any, method: str, cells: Value) -> Any:
        return self.code.call(
            methods.METHODS[method].pick, cells, Value.of(RAW_STREAM, stream)
        ).word

    def bits(self, stream: Any) -> Any:
        return self.code.builder.lshr(emit_word(self.code.builder, stream), I64(11))


def open_stream(code: Emitter, name: str) -> Value:
    """The stream of this name. Each one that was opened is seeded at the start of a trial."""
    if name not in code.streams:
        code.streams[name] = code.local(4)
    return Value.of(STREAM, code.streams[name])


def _spend(code: Emitter) -> None:
    builder = code.builder
    left = builder.load(code.draws_left)
    code.guard(builder.icmp_signed(">", left, I64(0)), "never stops drawing", Cause.ENDLESS)
    builder.store(builder.sub(left, I64(1), flags=["nsw"]), code.draws_left)


def _fair(code: Emitter, rng: Value, size: Any) -> Any:
    code.guard(code.builder.icmp_signed(">", size, I64(0)), "draws from an empty range")
    _spend(code)
    drawn = code.choices.below(rng.word, size)
    code.builder.assume(code.builder.icmp_unsigned("<", drawn, size))  # spares later checks
    return drawn


def _below(code: Emitter, rng: Value, /, n: Value) -> Value:
    return Value.of(INT, _fair(code, rng, index(code, n)))


def _die(code: Emitter, rng: Value, /, sides: Value) -> Value:
    return Value.of(INT, code.builder.add(_fair(code, rng, index(code, sides)), I64(1)))


def _chance(code: Emitter, rng: Value, /, p: Value) -> Value:
    builder, word = code.builder, to_float(code, number(code, p)[0]).word
    for symbol, limit in ((">=", 0.0), ("<=", 1.0)):
        code.guard(builder.fcmp_ordered(symbol, word, F64(limit)), "uses a chance outside 0 to 1")
    _spend(code)
    return Value.of(BOOL, code.choices.chance(rng.word, word))


def _draw(code: Emitter, rng: Value, /, table: Value) -> Value:
    table = present(code, table)
    if not isinstance(table.form, Sampler):
        raise Unsupported(f"draws from {table.kind}, not from a Discrete with labels of one type")
    _spend(code)
    position, labels = code.choices.draw(rng.word, table), table.parts[1]
    if labels.kind == NONE:
        return Value.of(INT, position)
    if not isinstance(labels.kind, Seq):
        raise Unsupported("draws from a Discrete whose labels differ in type")
    return item(code, labels, position)


def _choice(code: Emitter, rng: Value, /, sequence: Value) -> Value:
    values = indexed(code, sequence)
    return item(code, values, _fair(code, rng, length(code, values)))


def _shuffle(code: Emitter, rng: Value, /, items: Value) -> None:
    if items.form is not list and not (isinstance(items.form, Array) and items.form.ndim == 1):
        raise Unsupported(f"shuffles {items.kind}")
    code.call(_swap_down, rng, items)


def _swap_down(rng: Any, items: Any) -> None:
    for last in range(len(items) - 1, 0, -1):
        other = rng.below(last + 1)
        items[last], items[other] = items[other], items[last]


@Rule
def _bits(code: Emitter, rng: Value) -> Value:
    _spend(code)
    return Value.of(INT, code.choices.bits(rng.word))


def _uniform(rng: Any, /, low: float = 0.0, high: float = 1.0) -> float:
    low, high = float(low), float(high)
    require(low <= high, "draws from an empty range")
    return low + (high - low) * variates.uniform(_bits(rng))


def _normal(rng: Any, /, mean: float = 0.0, sd: float = 1.0) -> float:
    require(0 <= sd < math.inf, "uses an sd that is negative or infinite")
    return float(mean) + float(sd) * variates.normal(_bits(rng))


def _exponential(rng: Any, /, mean: float = 1.0) -> float:
    require(0 <= mean < math.inf, "uses a mean that is negative or infinite")
    return float(mean) * variates.exponential(_bits(rng))


def _stream(code: Emitter, rng: Value, /, name: Value) -> Value:
    if type(name.constant) is not str or name.constant == MAIN:
        raise Unsupported("names a stream with something other than a constant string")
    return open_stream(code, name.constant)


def _plainly(kind: Kind, choose: Callable[..., Any]) -> Rule:
    return Rule(
        lambda code, source, *given: Value.of(
            kind, choose(Choices(code, None), source.word, *given)
        )
    )


METHODS: dict[Kind, dict[str, Callable[..., Any]]] = {
    STREAM: {
        "below": Rule(_below),
        "chance": Rule(_chance),
        "choice": Rule(_choice),
        "die": Rule(_die),
        "draw": Rule(_draw),
        "exponential": _exponential,
        "normal": _normal,
        "shuffle": Rule(_shuffle),
        "stream": Rule(_stream),
        "uniform": _uniform,
    },
    SOURCE: {
        "below": _plainly(INT, lambda plain, stream, n: plain.below(stream, n.word)),
        "bits": _plainly(INT, Choices.bits),
        "chance": _plainly(BOOL, lambda plain, stream, p: plain.chance(stream, p.word)),
        "pick": _plainly(INT, Choices.draw),
    },
    RAW_STREAM: {
        "below": Rule(
            lambda code, raw, n: Value.of(WORD, emit_below(code.builder, raw.word, n.word))
        ),
        "word": Rule(lambda code, raw: Value.of(WORD, emit_word(code.builder, raw.word))),
    },
}
