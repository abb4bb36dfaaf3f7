"""Emits the four primitive choices that every draw reduces to: below, chance, draw and bits."""

import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

from llvmlite import ir

from oddsmith.compiler.core.emitter import CONTEXT, SPARE_BIT, Emitter, Rule, region_node
from oddsmith.compiler.core.kinds import Value
from oddsmith.compiler.core.llvm import I64, POINTER, UNLIKELY, Operand, Word, literal
from oddsmith.compiler.values.numbers import BOOL, FLOAT, INT, WORD, as_float, index
from oddsmith.compiler.values.streams import DRAWS_LEFT, Stream, seen_as, state_of
from oddsmith.model.drawing.scheme import NOWHERE, SCOUTING, Scheme
from oddsmith.model.places import Place
from oddsmith.model.reading.ir import Routine, Statement
from oddsmith.random import native
from oddsmith.random.streams import GOLDEN, MAIN
from oddsmith.sampling import methods

# For ranges up to this size, fewer than one draw in 2**44 is rejected, so such a trial is handed
# over. With no rejection loop, LLVM can drop the words of state that a short trial never reads.
_SELDOM_REJECTS = 2**20
SIGNED_GOLDEN = GOLDEN - 2**64


@cache
def generator() -> str:
    """The generator's steps as LLVM functions, from their one definition in `random.native`."""
    module, word = ir.Module(), native.WORD
    steps: dict[str, tuple[Callable[..., Any], list[Any]]] = {
        "word": (native.emit_word, [word.as_pointer()]),
        "below": (native.emit_below, [word.as_pointer(), word]),
        "mix": (native.emit_mix, [word]),
        "high": (lambda *given: native.emit_wide_product(*given)[0], [word, word]),
    }
    for name, (emit, types) in steps.items():
        function = ir.Function(module, ir.FunctionType(word, types), name)
        function.linkage = "internal"
        function.attributes.add("alwaysinline")
        builder = ir.IRBuilder(function.append_basic_block())
        builder.ret(emit(builder, *function.args))
    # Translate to our module's metadata. The generator's only node marks a branch as unlikely, and
    # its loads and stores touch only the context.
    text = "\n".join(map(str, module.functions)).replace(", !prof !0", UNLIKELY)
    return re.sub(r"(?m)(= load |^ *store ).*$", rf"\g<0>, !tbaa !{region_node(1)}", text)


def _states(code: Emitter) -> list[Word]:
    """The addresses of the four words of state of every stream."""
    states = [state_of(code, Value(Stream(name))) for name in code.compilation.streams]
    return [code.offset(state, at) for state in states for at in range(4)]


def _key(code: Emitter, at: int) -> Word:
    """One word of the keys. Each stream has four, in the order of `Compilation.streams`."""
    return code.load_word(I64, code.offset(code.get("keys", POINTER), at), "keys")


@dataclass(frozen=True)
class Choices:
    """Emits plain draws from the generator.

    Subclasses draw in other ways, and use the hooks here to add code at fixed points of a trial.
    """

    needs_cdfs: ClassVar[bool] = False  # whether each `Discrete` must come with its `SortedCdf`
    are_plain: ClassVar[bool] = True  # whether a draw depends only on its stream's state
    is_optimised: ClassVar[bool] = True  # whether enough trials are played to repay LLVM's time

    def prepare(self, code: Emitter, first: Word) -> None:
        """Emit the code that runs once, before the loop over trials that starts at `first`."""

    def start(self, code: Emitter, trial: Word) -> None:
        """Seed the streams before a trial. This is emitted last, when all streams are known."""
        offset = code.op("mul", trial, SIGNED_GOLDEN)
        for at, word in enumerate(_states(code)):
            code.store_word(
                code.invoke("mix", I64, [code.op("add", _key(code, at), offset)]), word, "context"
            )

    def begin(self, code: Emitter, trial: Word) -> None:
        """Emit the code that opens a trial. Unlike `start`, it may call compiled functions."""

    def end(self, code: Emitter) -> Operand:
        """Emit the code that follows a trial's outcome. Gives 1, or 0 to play the trial again."""
        return 1

    def enter(self, code: Emitter, routine: Routine, label: int) -> None:
        """Emit the code that opens each block of the user's code."""

    def observe(self, code: Emitter, statement: Statement, held: Mapping[str, Value]) -> None:
        """Emit the code before each of the user's statements. `held` has the variables."""

    def step(self, code: Emitter) -> None:
        """Emit the code for each iteration of a loop that may be long."""

    def definitions(self) -> str:
        """The LLVM functions that the draws call."""
        return generator()

    def before_first_fork(self, code: Emitter) -> None:
        """Emit the code that runs once in each trial, just before the model's first branch."""

    def look_ahead(self, code: Emitter) -> None:
        """Emit the body of the function `look_ahead`, which `before_first_fork` may call."""

    def extras(self, code: Emitter, outcome: Word | None) -> list[Value]:
        """Floats to store after a trial's outputs, of which `outcome` is the first number."""
        return []

    def site(self, place: Place) -> int:
        """The number by which the draws on a line are identified."""
        return 0

    def below(self, code: Emitter, stream: Value, n: Word) -> Word:
        state, size = state_of(code, stream), n.integer or 0
        if not 0 < size <= _SELDOM_REJECTS:
            return code.invoke("below", I64, [state, n])
        word = code.invoke("word", I64, [state])
        if rejected := 2**64 % size:
            # Hand over if the low word of word · n is below `rejected`, rounded up to a power of
            # 2. Leaving n's factors of 2 to the mask saves a shift.
            twos = (size & -size).bit_length() - 1
            mask = (2**64 - 2 ** (rejected - 1).bit_length()) >> twos
            masked = code.op("and", code.op("mul", word, size >> twos), mask - (mask >> 63 << 64))
            # Alternate a spare bit, or LLVM would merge the tests of two dice, at a cost of 5 %.
            status = code.status("has to draw again to be fair")
            status = code.op("or", status, code.draws % 2 * SPARE_BIT)
            code.fail_unless(code.compare("ne", masked, 0), status)
        return code.invoke("high", I64, [word, n])

    def chance(self, code: Emitter, stream: Value, p: Word) -> Word:
        return self.is_hit(code, code.invoke("word", I64, [state_of(code, stream)]), p)

    @staticmethod
    def is_hit(code: Emitter, word: Word, p: Word) -> Word:
        threshold = code.native("llvm.fptoui.sat.i64.f64", I64, code.op("fmul", p, 2.0**64))
        return code.op("or", code.compare("ult", word, threshold), code.compare("oeq", p, 1.0))

    def draw(self, code: Emitter, stream: Value, table: Value) -> Word:
        pick = methods.METHODS[table.form].pick
        return index(code, code.call(pick, table.parts[0], seen_as(stream, _Raw)))

    def bits(self, code: Emitter, stream: Value) -> Word:
        return code.op("lshr", code.invoke("word", I64, [state_of(code, stream)]), 11)


class LookAheadChoices(Choices):
    """Plain draws for consecutive trials, in which each trial seeds the streams of the next.

    The seeding goes just before a trial's first branch. The processor does it while it waits for
    the branch to resolve, and has the result at hand after a misprediction.
    """

    # `max_draws` must be at least this, so that a trial's first draws need no check against it.
    LEAST_DRAWS: ClassVar[int] = 1024

    def prepare(self, code: Emitter, first: Word) -> None:
        offset = code.op("mul", first, SIGNED_GOLDEN)
        for at in range(4 * len(code.compilation.streams)):
            code.put(f"sum {at}", total := code.op("add", _key(code, at), offset))
            code.put(f"ahead {at}", code.invoke("mix", I64, [total]))

    def start(self, code: Emitter, trial: Word) -> None:
        code.assume(code.compare("sge", code.get(DRAWS_LEFT), self.LEAST_DRAWS))
        for at, word in enumerate(_states(code)):
            code.store_word(code.get(f"ahead {at}"), word, "context")

    def before_first_fork(self, code: Emitter) -> None:
        code.invoke("look_ahead", "void", [CONTEXT])

    def look_ahead(self, code: Emitter) -> None:
        for at, word in enumerate(_states(code)):
            code.store_word(_pinned(code, code.load_word(I64, word, "context")), word, "context")
            code.put(f"sum {at}", total := code.op("add", code.get(f"sum {at}"), SIGNED_GOLDEN))
            code.put(f"ahead {at}", _pinned(code, code.invoke("mix", I64, [total])))


def _pinned(code: Emitter, word: Operand) -> Word:
    """Pass a word through an empty instruction, which LLVM may drop if unused but not delay."""
    return code.assign(
        I64, f'call i64 asm "", "=r,0"({word}) convergent nounwind memory(none) willreturn'
    )


@dataclass(frozen=True)
class SchemeChoices(Choices):
    """Emits draws that go through the methods of a `model.drawing.scheme.Scheme`."""

    scheme: Scheme

    needs_cdfs: ClassVar[bool] = True
    are_plain: ClassVar[bool] = False

    def prepare(self, code: Emitter, first: Word) -> None:
        code.put("again", 0)
        code.put("scheme end", 0)

    def start(self, code: Emitter, trial: Word) -> None:
        with self._on_first_play(code):
            super().start(code, code.op("udiv", trial, self.scheme.sharing))
        if self._plays_again:  # keep the scheme's state, which is first in the arena
            code.put("arena used", code.op("mul", code.get("again"), code.get("scheme end")))

    def begin(self, code: Emitter, trial: Word) -> None:
        with self._on_first_play(code):
            cell = code.compilation.cell(SchemeChoices)
            state = code.admit(cell, code.call(list, self.scheme.initial))
            code.put("scheme", state.word)
            code.put("scheme end", code.get("arena used"))
            code.call(self.scheme.method("start"), state, self._main, Value.of(INT, trial))

    def end(self, code: Emitter) -> Operand:
        return code.op("xor", code.get("again"), 1) if self._plays_again else 1

    def extras(self, code: Emitter, outcome: Word | None) -> list[Value]:
        state = self._state(code)
        if self._plays_again and outcome:
            again = code.call(
                self.scheme.method("again"), state, self._main, Value.of(FLOAT, outcome)
            )
            code.put("again", code.cast("zext", code.call(bool, again).word, I64))
        code.call(self.scheme.method("finish"), state)
        rows = (code.call(list.__getitem__, state, row) for row in range(self.scheme.extras))
        return [Value.of(FLOAT, code.op("fadd", as_float(code, each), 0.0)) for each in rows]

    def site(self, place: Place) -> int:
        return self.scheme.site(place)

    def below(self, code: Emitter, stream: Value, n: Word) -> Word:
        return index(code, self._call_scheme(code, "below", stream, Value.of(INT, n)))

    def chance(self, code: Emitter, stream: Value, p: Word) -> Word:
        return code.call(bool, self._call_scheme(code, "chance", stream, Value.of(FLOAT, p))).word

    def draw(self, code: Emitter, stream: Value, table: Value) -> Word:
        return index(code, self._call_scheme(code, "pick", stream, table))

    def bits(self, code: Emitter, stream: Value) -> Word:
        return index(code, self._call_scheme(code, "bits", stream))

    @property
    def _role(self) -> type:
        return _Source

    @property
    def _main(self) -> Value:
        return Value(Stream(MAIN, self._role))

    @property
    def _plays_again(self) -> bool:
        return self.scheme.plays_again and self._role is _Source

    def _on_first_play(self, code: Emitter) -> AbstractContextManager[None]:
        if not self._plays_again:
            return nullcontext()
        return code.when(code.compare("eq", code.get("again"), 0))

    def _state(self, code: Emitter) -> Value:
        return code.load(code.compilation.cell(SchemeChoices).kind, code.slot("scheme"), "context")

    def _call_scheme(self, code: Emitter, name: str, stream: Value, *arguments: Value) -> Value:
        assert isinstance(stream.kind, Stream)
        source = seen_as(stream, self._role)
        if code.site == NOWHERE or self.scheme.stream not in (None, stream.kind.name):
            return code.call(METHODS[self._role][name], source, *arguments)
        cdf = arguments[0].parts[2:] if name == "pick" else ()
        return code.call(
            self.scheme.method(name), self._state(code), source, code.site, *arguments, *cdf
        )


class Weighing(SchemeChoices):
    """Tells a scheme of draws that were already made, so that it weighs them without forcing."""

    # The slots of the context that hold the draw, and the bits that it was made from.
    GIVEN: ClassVar[str] = "given"
    GIVEN_BITS: ClassVar[str] = "given bits"

    def begin(self, code: Emitter, trial: Word) -> None:
        super().begin(code, literal(SCOUTING))

    @property
    def _role(self) -> type:
        return _Given


class _Given:
    """A stream that returns the draw that was already made."""


class _Source:
    """A stream as a scheme sees it: the four plain choices, unchecked."""


class _Raw:
    """A stream as a sampler sees it, whose draws are not counted."""


def _given(code: Emitter, *_: Value) -> Value:
    return Value.of(INT, code.get(Weighing.GIVEN))


_PLAIN = Choices()
METHODS: dict[type, dict[str, Any]] = {
    _Given: {
        **dict.fromkeys(("below", "pick"), Rule(_given)),
        "bits": Rule(lambda code, it: Value.of(INT, code.get(Weighing.GIVEN_BITS))),
        "chance": Rule(lambda code, *_: code.call(bool, _given(code))),
    },
    _Source: {
        "below": Rule(lambda code, it, n: Value.of(INT, _PLAIN.below(code, it, index(code, n)))),
        "bits": Rule(lambda code, it: Value.of(INT, _PLAIN.bits(code, it))),
        "chance": Rule(
            lambda code, it, p: Value.of(BOOL, _PLAIN.chance(code, it, as_float(code, p)))
        ),
        "pick": Rule(lambda code, it, table: Value.of(INT, _PLAIN.draw(code, it, table))),
    },
    _Raw: {
        "below": Rule(
            lambda code, it, n: Value.of(
                WORD, code.invoke("below", I64, [state_of(code, it), index(code, n)])
            )
        ),
        "word": Rule(
            lambda code, it: Value.of(WORD, code.invoke("word", I64, [state_of(code, it)]))
        ),
    },
}
