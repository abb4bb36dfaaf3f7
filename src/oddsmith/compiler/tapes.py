"""The scout's draws, which replay another trial's, and its record of what each trial reached.

A *tape* lists a trial's draws. Each entry has the random word behind the draw, and a tag that says
where it was made and from how many values. An *order* says how to play a trial: take the words of a
parent's tape, site by site, with one of them changed. So a change that adds or drops draws at one
site leaves the draws at other sites as they were.

`simulation.scouting.interpreted_tapes` does the same in Python.
"""

import operator
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from types import CodeType, FunctionType
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oddsmith.compiler.core.compilation import number
from oddsmith.compiler.core.emitter import Emitter
from oddsmith.compiler.core.kinds import Value, members_of
from oddsmith.compiler.core.llvm import F64, I64, POINTER, UNLIKELY, Operand, Word, literal
from oddsmith.compiler.core.merging import cases
from oddsmith.compiler.draws import SIGNED_GOLDEN, Choices, Weighing
from oddsmith.compiler.values import numbers
from oddsmith.compiler.values.functions import Closure
from oddsmith.compiler.values.numbers import FLOAT, INT, index
from oddsmith.compiler.values.streams import Stream
from oddsmith.compiler.values.tuples import Tuple
from oddsmith.model.bytecode import MISSING
from oddsmith.model.places import Place
from oddsmith.model.reading import ir
from oddsmith.random.variates import UNITS
from oddsmith.sampling.cdf import SortedCdf, outcome_at

# The columns of an order. Playing the trial fills in the columns from START on.
PARENT, PARENT_END, CHANGED, NEW_WORD, SEED, START, END, STEPS, SURPRISAL = range(COLUMNS := 9)
# A trial's surprisal is the sum of -log2(probability) over its draws, in fixed point with `BIT`
# units to a bit. No draw from a range counts as rarer than one in `MOST_SURPRISING`.
BIT, MOST_SURPRISING = 2**20, 64.0
# The words of the control block, which the scout passes in place of the streams' keys. The
# first five are addresses.
ORDERS, TAPE, REACHED, UNUSED, MARGINS, TARGET, HEAD, CAPACITY, MOST_STEPS = range(9)
# A tag is the size of the draw as a double, with its lowest bits replaced by the site and the kind.
SITE_BITS, KIND_BITS = 12, 2
SITE_MASK = 2**SITE_BITS - 1
UNUSED_BITS = 12  # bits of an index into the hash table of numbers that no trial has used yet

# Names a flag that the model draws uniforms, and a slot that holds the bits of the latest one until
# it has been compared.
_UNIFORM = "last uniform"
ORDERINGS = (operator.lt, operator.le, operator.gt, operator.ge)
_NUMBERS = (int, float, np.integer)
_ARITHMETIC = {
    getattr(operator, prefix + name)
    for prefix in ("", "i")
    for name in ("add", "sub", "mul", "truediv", "floordiv")
} | {operator.neg}


class DrawKind(IntEnum):
    """Which of the four primitive choices made an entry of a tape."""

    BELOW, CHANCE, PICK, BITS = range(4)


def sizes_of(tags: ArrayLike) -> NDArray[np.float64]:
    """The size of each tag's draw: its number of values, or its probability for a `chance`."""
    return (np.asarray(tags, np.int64) & ~SITE_MASK).view(float)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class TapeChoices(Choices):
    """Emits draws that follow a parent's tape, and are recorded on the trial's own.

    With `weighing`, a scheme is told of each draw, and adds its extras to the outputs.
    """

    weighing: Weighing | None = None
    lines: dict[Place, int] = field(default_factory=dict, compare=False)
    sites: dict[Place | None, int] = field(default_factory=dict, compare=False)  # lines that draw
    draws: set[tuple[str, Place]] = field(default_factory=set, compare=False)  # with their streams
    blocks: dict[tuple[CodeType, int], int] = field(default_factory=dict, compare=False)

    needs_cdfs: ClassVar[bool] = True
    are_plain: ClassVar[bool] = False
    is_optimised: ClassVar[bool] = False

    def start(self, code: Emitter, trial: Word) -> None:
        for name, at in (("orders", ORDERS), ("tape", TAPE), ("reached", REACHED)):
            code.put(name, code.load_word(POINTER, control(code, at), "control"))
        code.put("unused", code.load_word(POINTER, control(code, UNUSED), "control"))
        code.put("order", code.offset(code.get("orders", POINTER), code.op("mul", trial, COLUMNS)))
        code.put("surprisal", 0)
        code.put("head", head := code.load_word(I64, control(code, HEAD), "control"))
        code.put("steps left", code.load_word(I64, control(code, MOST_STEPS), "control"))
        code.store_word(head, column(code, START), "orders")

    def end(self, code: Emitter) -> Operand:
        most = code.load_word(I64, control(code, MOST_STEPS), "control")
        code.store_word(code.op("sub", most, code.get("steps left")), column(code, STEPS), "orders")
        code.store_word(code.get("surprisal"), column(code, SURPRISAL), "orders")
        code.store_word(head := code.get("head"), column(code, END), "orders")
        code.store_word(head, control(code, HEAD), "control")
        return 1

    def begin(self, code: Emitter, trial: Word) -> None:
        if self.weighing:
            self.weighing.begin(code, trial)

    def extras(self, code: Emitter, outcome: Word | None) -> list[Value]:
        return self.weighing.extras(code, outcome) if self.weighing else []

    def site(self, place: Place) -> int:
        return number(self.lines, place)

    def step(self, code: Emitter) -> None:
        code.put("steps left", left := code.op("sub", code.get("steps left"), 1))
        code.guard(code.compare("sgt", left, 0), TOO_LONG)

    def enter(self, code: Emitter, routine: ir.Routine, label: int) -> None:
        mark = code.offset(code.get("reached", POINTER), number(self.blocks, (routine.code, label)))
        code.store_word(1, mark, "reached")
        code.put("steps left", code.op("sub", code.get("steps left"), 1))
        if not label:  # recursion can go on too long without a loop
            self.step(code)

    def observe(self, code: Emitter, statement: ir.Statement, held: Mapping[str, Value]) -> None:
        match statement:
            case ir.Apply(_, _, function, (left, right)) if function in ORDERINGS:
                if code.compilation.cell(_UNIFORM).is_set:
                    _note_comparison(code, held[left], held[right])
                return
            case ir.Return(_, value) | ir.Yield(_, value):
                used: tuple[str, ...] = (value,)
            case ir.Apply(_, _, function, arguments) if function in _ARITHMETIC:
                used = arguments
            case ir.Apply(_, _, function, arguments) if function is list.append:
                used = arguments[1:]
            case ir.Call(callee=callee) if not _is_users(held[callee]):
                used = statement.arguments
            case _:
                return
        for name in used:
            _mark_used(code, held[name])

    def below(self, code: Emitter, stream: Value, n: Word) -> Word:
        word = self._take(code, DrawKind.BELOW, size := code.cast("uitofp", n, F64))
        _update_surprisal(code, code.native("llvm.minnum.f64", F64, size, MOST_SURPRISING), "add")
        return self._weighed(code, "below", stream, code.invoke("high", I64, [word, n]), n)

    def chance(self, code: Emitter, stream: Value, p: Word) -> Word:
        hit = self.is_hit(code, self._take(code, DrawKind.CHANCE, p), p)
        _update_surprisal(code, code.select(hit, p, code.op("fsub", 1.0, p)), "sub")
        drawn = self._weighed(code, "chance", stream, code.cast("zext", hit, I64), p)
        return code.compare("ne", drawn, 0)

    def draw(self, code: Emitter, stream: Value, table: Value) -> Word:
        cdf = table.parts[2]
        tops, chances = (cdf.parts[SortedCdf._fields.index(it)] for it in ("tops", "chances"))
        size = code.cast("uitofp", code.call(len, chances).word, F64)
        total = code.call(operator.getitem, tops, -1).word
        point = code.invoke("high", I64, [self._take(code, DrawKind.PICK, size), total])
        drawn = index(code, code.call(outcome_at, cdf, Value.of(INT, point)))
        _update_surprisal(
            code, code.call(operator.getitem, chances, Value.of(INT, drawn)).word, "sub"
        )
        return self._weighed(code, "draw", stream, drawn, table)

    def bits(self, code: Emitter, stream: Value) -> Word:
        word = self._take(code, DrawKind.BITS, float(UNITS))
        _update_surprisal(code, literal(MOST_SURPRISING), "add")
        code.compilation.cell(_UNIFORM).raise_flag()
        code.store_word(code.op("lshr", word, 11), code.slot(_UNIFORM, is_cleared=True), "context")
        return self._weighed(code, "bits", stream, code.op("lshr", word, 11))

    def _place(self, code: Emitter) -> Place | None:
        return next((place for place, line in self.lines.items() if line == code.site), None)

    def _take(self, code: Emitter, kind: DrawKind, size: Operand) -> Word:
        site = site_of(self.sites, self._place(code), kind)
        head, capacity = code.get("head"), code.load_word(I64, control(code, CAPACITY), "control")
        code.guard(code.compare("slt", head, capacity), TOO_LONG)
        code.put("head", code.op("add", head, 1))
        bits = code.cast("bitcast", code.op("fadd", size, 0.0), I64)
        tag = code.op("or", code.op("and", bits, ~SITE_MASK), site)
        cursor = code.slot((TapeChoices, site), is_cleared=True)
        order, tape = code.get("order", POINTER), code.get("tape", POINTER)
        word = code.invoke("take", I64, [order, tape, cursor, head, tag])
        if self.weighing:
            code.put(Weighing.GIVEN_BITS, code.op("lshr", word, 11))
        return word

    def _weighed(
        self, code: Emitter, method: str, stream: Value, drawn: Word, *arguments: Word | Value
    ) -> Word:
        if self.weighing:
            assert isinstance(stream.kind, Stream)
            place = self._place(code) or code.compilation.model.place
            self.draws.add((stream.kind.name, place))
            line, code.site = code.site, self.weighing.site(place)
            code.put(Weighing.GIVEN, drawn)
            getattr(self.weighing, method)(code, stream, *arguments)
            code.site = line
        return drawn

    def definitions(self) -> str:
        return super().definitions() + _TAKE


TOO_LONG = "goes on too long for the scout"


def site_of(sites: dict[Place | None, int], place: Place | None, kind: DrawKind) -> int:
    return int((number(sites, place) << KIND_BITS | kind) & SITE_MASK)


def control(code: Emitter, at: int) -> Word:
    return code.offset(code.get("keys", POINTER), at)


def column(code: Emitter, at: int) -> Word:
    return code.offset(code.get("order", POINTER), at)


def _update_surprisal(code: Emitter, number: Word, operation: str) -> None:
    """Add a number's log2 to the surprisal, or subtract it. The float's bits approximate log2."""
    logarithm = code.op("sub", code.cast("bitcast", number, I64), 1023 << 52)
    code.put("surprisal", code.op(operation, code.get("surprisal"), code.op("ashr", logarithm, 32)))


def chance_of_comparison(bits: int, drawn: float, threshold: float) -> float:
    """The probability that comparing `drawn` with `threshold` comes out as it did.

    It is 0 unless `drawn` is a whole multiple of the uniform that was made from `bits`.
    """
    scale = drawn * UNITS / bits
    if not (0.5 < scale < 1e9 and abs(scale - round(scale)) < 1e-14 * scale):
        return 0.0
    below = min(max(threshold / scale, 0.0), 1.0)
    return below if drawn < threshold else 1 - below


def _note_comparison(code: Emitter, left: Value, right: Value) -> None:
    """Give `random() < p` the surprisal of `chance(p)`, so that the scout can extend streaks."""
    if not all(
        isinstance(it, numbers.Number) for each in (left, right) for it in members_of(each.kind)
    ):
        return
    slot = code.slot(_UNIFORM, is_cleared=True)
    for drawn, other in ((left, right), (right, left)):
        if drawn.kind is FLOAT and drawn.constant is MISSING:
            bits = Value.of(INT, code.load_word(I64, slot, "context"))
            with code.when(code.compare("ne", bits.word, 0)):
                threshold = Value.of(FLOAT, numbers.as_float(code, other))
                chance = code.call(chance_of_comparison, bits, drawn, threshold).word
                with code.when(code.compare("ogt", chance, 0.0)):
                    _update_surprisal(code, code.op("fmul", chance, MOST_SURPRISING), "sub")
                    code.store_word(0, slot, "context")


def _is_users(callee: Value) -> bool:
    """Whether a callee is a Python function or a class, which may merely store its arguments.

    If it does use them, its own statements are observed doing so.
    """
    return isinstance(callee.kind, Closure) or isinstance(callee.constant, FunctionType | type)


def _mark_used(code: Emitter, value: Value) -> None:
    """Remove a number from the table of numbers that no trial has used, if it is there."""
    if isinstance(value.kind, Tuple):
        for part in value.parts:
            _mark_used(code, part)
    elif len(members := members_of(value.kind)) > 1:
        cases(code, value, lambda each: _mark_used(code, each))
    elif members and issubclass(cls := value.kind.python_type, _NUMBERS) and cls is not bool:
        bits = code.cast("bitcast", numbers.as_float(code, value), I64)
        position = code.op("lshr", code.op("mul", bits, SIGNED_GOLDEN), 64 - UNUSED_BITS)
        slot = code.offset(code.get("unused", POINTER), position)
        with code.when(code.compare("eq", code.load_word(I64, slot, "unused"), bits), UNLIKELY):
            code.store_word(-1, slot, "unused")


# `take` returns the word for a draw, and writes it to the tape. `cursor` holds how far into the
# parent's tape this site has read. After the parent's last draw at the site, words are fresh.
_TAKE = f"""
define internal i64 @take(ptr %order, ptr %tape, ptr %cursor, i64 %head, i64 %tag) nounwind {{
entry:
  %site = and i64 %tag, {SITE_MASK}
  %parent = load i64, ptr %order
  %end.at = getelementptr i64, ptr %order, i64 {PARENT_END}
  %end = load i64, ptr %end.at
  %read = load i64, ptr %cursor
  %first = add i64 %parent, %read
  br label %seek
seek:
  %at = phi i64 [%first, %entry], [%next, %look]
  %is.left = icmp slt i64 %at, %end
  br i1 %is.left, label %look, label %fresh
look:
  %next = add i64 %at, 1
  %theirs.at = getelementptr [2 x i64], ptr %tape, i64 %at, i64 1
  %theirs = load i64, ptr %theirs.at
  %their.site = and i64 %theirs, {SITE_MASK}
  %is.mine = icmp eq i64 %their.site, %site
  br i1 %is.mine, label %found, label %seek
found:
  %changed.at = getelementptr i64, ptr %order, i64 {CHANGED}
  %changed = load i64, ptr %changed.at
  %is.changed = icmp eq i64 %at, %changed
  %new.at = getelementptr i64, ptr %order, i64 {NEW_WORD}
  %old.at = getelementptr [2 x i64], ptr %tape, i64 %at, i64 0
  %kept.at = select i1 %is.changed, ptr %new.at, ptr %old.at
  %kept = load i64, ptr %kept.at
  br label %write
fresh:
  %seed.at = getelementptr i64, ptr %order, i64 {SEED}
  %seed = load i64, ptr %seed.at
  %start.at = getelementptr i64, ptr %order, i64 {START}
  %start = load i64, ptr %start.at
  %count = sub i64 %head, %start
  %stride = mul i64 %count, {SIGNED_GOLDEN}
  %sum = add i64 %seed, %stride
  %made = call i64 @mix(i64 %sum)
  br label %write
write:
  %word = phi i64 [%kept, %found], [%made, %fresh]
  %after = phi i64 [%next, %found], [%at, %fresh]
  %now.read = sub i64 %after, %parent
  store i64 %now.read, ptr %cursor
  %word.at = getelementptr [2 x i64], ptr %tape, i64 %head, i64 0
  store i64 %word, ptr %word.at
  %tag.at = getelementptr [2 x i64], ptr %tape, i64 %head, i64 1
  store i64 %tag, ptr %tag.at
  ret i64 %word
}}"""
