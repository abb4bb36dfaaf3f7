"""Where paths meet: converting values to a shared kind, and joining them with phi nodes."""

from collections.abc import Callable, Collection, Hashable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from llvmlite import ir

from oddsmith.compiler.core.emitter import DeadEnd, Emitter
from oddsmith.compiler.core.facts import plain_kind
from oddsmith.compiler.core.kinds import (
    BIT,
    CAPACITY,
    DATA,
    EXACT,
    F64,
    I64,
    LENGTH,
    NOTHING,
    UNBOUND,
    Kind,
    Maybe,
    Member,
    Number,
    Pointer,
    Record,
    Seq,
    Unsupported,
    Value,
)
from oddsmith.model.bytecode import MISSING
from oddsmith.model.places import Place

Variables = dict[str, Value]
ITEMS = Pointer("items")


def convert(code: Emitter, value: Value, kind: Kind) -> Value:
    """`value` as a kind that its own kind was joined into."""
    if value.kind == kind:
        return value
    if value.kind == NOTHING:
        return Value.blank(kind)
    if isinstance(kind, Maybe):
        if value.kind == kind.absent:
            return Value.blank(kind)
        flag = BIT(1)
        if isinstance(value.kind, Maybe) and value.kind.absent == kind.absent:
            flag, value = value.word, Value(value.kind.present, value.words[1:])
            if value.kind != kind.present:  # what an absent value holds may not be converted
                inner, blank = value, Value.blank(kind.present)
                value = choose(
                    code, flag, lambda: convert(code, inner, kind.present), lambda: blank
                )
        return Value(kind, (flag, *convert(code, value, kind.present).words))
    if isinstance(value.kind, Member):
        return convert(code, plain(code, value), kind)
    if isinstance(kind, Number):
        if kind.layout == (F64,):
            return Value.of(kind, as_float(code, value))
        return Value.of(kind, code.builder.zext(value.word, *kind.layout))
    if isinstance(value.kind, Record) and isinstance(kind, Record):
        parts = (convert(code, *pair) for pair in zip(value.parts, kind.parts, strict=True))
        return Value.record(kind.form, *parts)
    if isinstance(value.kind, Record) and isinstance(kind, Seq):
        return make_sequence(code, kind, value.parts)
    return Value(kind, value.words)


def as_int(code: Emitter, value: Value) -> Any:
    return code.builder.zext(value.word, I64)


def as_float(code: Emitter, value: Value, exactly: bool = True) -> Any:
    """A number as a double. Unless `exactly`, a huge int is rounded as `float` would round it."""
    builder, word = code.builder, value.word
    if word.type == F64:
        return word
    if exactly and word.type == I64:
        small = builder.icmp_unsigned("<=", builder.add(word, I64(EXACT)), I64(2 * EXACT))
        code.guard(small, "mixes floats with an integer beyond 2**53")
    return builder.sitofp(as_int(code, value), F64)


def present(code: Emitter, value: Value) -> Value:
    """A value that must not be None."""
    while isinstance(value.kind, Maybe):
        code.guard(value.word, "uses None, or a variable before it has a value")
        value = Value(value.kind.present, value.words[1:])
    return value


def plain(code: Emitter, value: Value) -> Value:
    """An operand: not None, and a member of an enum such as IntEnum as its value."""
    value = present(code, value)
    if plain_kind(value.kind) == value.kind:
        return value
    return member_attribute(code, value, "_value_")


def member_attribute(code: Emitter, member: Value, name: str) -> Value:
    assert isinstance(member.kind, Member)
    enum, knowledge = member.kind.enum, code.knowledge
    table = knowledge.once((enum, name), lambda: [knowledge.read(each, name) for each in enum])
    if member.constant is not MISSING:
        return code.constant(table[list(enum).index(member.constant)])
    values = code.constant(table)
    if not isinstance(values.kind, Seq):
        raise Unsupported(f"reads `.{name}` of {enum.__name__}, whose values differ in type")
    return code.load(values.kind.items.kind, item_address(code, values, member.word))


def item_address(code: Emitter, sequence: Value, index: Any) -> Any:
    assert isinstance(sequence.kind, Seq)
    data = code.load(ITEMS, code.offset(sequence.word, DATA)).word
    return code.offset(data, code.builder.mul(index, I64(len(sequence.kind.items.kind.layout))))


def make_sequence(code: Emitter, kind: Seq, items: Sequence[Value], room: Any = None) -> Value:
    """A new list or tuple of these items, with room for a given number in all."""
    for item in items:
        code.facts.widen(kind.items, item.kind)
    builder, size = code.builder, len(kind.items.kind.layout)
    room = I64(len(items)) if room is None else room
    header = code.allocate(builder.add(I64(DATA + 1), builder.mul(room, I64(size))))
    for index, word in ((LENGTH, I64(len(items))), (CAPACITY, room), (DATA, I64(8))):
        builder.store(word, code.offset(header, index))
    for index, item in enumerate(items):
        address = code.offset(header, DATA + 1 + index * size)
        code.store(convert(code, item, kind.items.kind), address)
    return Value.of(kind, header)


def shared_kind(code: Emitter, values: Sequence[Value]) -> Kind:
    spot = code.spot(shared_kind)
    kind = code.facts.kinds.get(spot, NOTHING)
    for value in values:
        kind = code.facts.join(kind, value.kind)
    code.facts.kinds[spot] = kind
    return kind


def select(code: Emitter, condition: Any, chosen: Value, otherwise: Value) -> Value:
    """One of two values, without a branch."""
    kind = shared_kind(code, (chosen, otherwise))
    pairs = zip(
        convert(code, chosen, kind).words, convert(code, otherwise, kind).words, strict=True
    )
    return Value(kind, tuple(code.builder.select(condition, a, b) for a, b in pairs))


def choose(code: Emitter, condition: Any, *arms: Callable[[], Value]) -> Value:
    """The value of the first arm if the condition holds, else of the second."""
    junction, blocks = Junction(code, code.spot(choose)), [code.block(), code.block()]
    code.builder.cbranch(condition, *blocks)
    for block, arm in zip(blocks, arms, strict=True):
        code.builder.position_at_end(block)
        with code.path():
            junction.arrive({"": arm()})
    return junction.open()[""]


class Junction:
    """A block that several paths lead to. A loop's head names the variables that its body sets."""

    def __init__(
        self, code: Emitter, spot: Hashable, looping: Collection[str] | None = None
    ) -> None:
        self._code, self._spot, self._looping = code, spot, looping
        self._arrivals: list[tuple[Any, Variables, Place]] = []
        self._phis: Variables = {}
        self._block: Any = None
        self.back_edge: Any = None

    @property
    def is_open(self) -> bool:
        return self._block is not None

    def arrive(self, variables: Variables) -> None:
        """Lead the current block here."""
        if not self.is_open:
            self._arrivals.append((self._code.builder.block, variables, self._code.place))
            return
        self._learn(variables, self._phis)
        if all(self._kind(name) == phi.kind for name, phi in self._phis.items()):
            self._link(variables, *self._latch)
        else:
            self._code.facts.settled = False

    def open(self) -> Variables:
        """Go on from here, once every path from above has arrived."""
        code, builder, arrivals = self._code, self._code.builder, self._arrivals
        if not arrivals:
            raise DeadEnd
        first = arrivals[0][1]
        if len(arrivals) == 1 and self._looping is None:
            builder.position_at_end(arrivals[0][0])
            return first
        names = dict.fromkeys(name for _, variables, _ in arrivals for name in variables)
        varying = [
            name
            for name in names
            if any(v.get(name) is not first.get(name) for _, v, _ in arrivals)
        ]
        varying += [name for name in sorted(self._looping or ()) if name not in varying]
        for _, variables, _ in arrivals:
            with suppress(Unsupported):  # reported below, on that path
                self._learn(variables, varying)
        self._block = code.block()
        builder.position_at_end(self._block)
        self._phis = self._make_phis(varying)
        place = code.place
        for block, variables, code.place in arrivals:
            builder.position_at_end(block)
            with code.path():
                self._learn(variables, varying)
                self._link(variables, self._block, self._phis)
        code.place = place
        builder.position_at_end(self._block)
        return first | self._phis

    def _kind(self, name: str) -> Kind:
        return self._code.facts.kinds.get((self._spot, name), NOTHING)

    def _learn(self, variables: Variables, names: Collection[str]) -> None:
        facts = self._code.facts
        kinds = {n: variables[n].kind if n in variables else UNBOUND for n in names}
        facts.kinds |= {(self._spot, n): facts.join(self._kind(n), kinds[n]) for n in names}

    @cached_property
    def _latch(self) -> tuple[Any, Variables]:
        """The one block that leads back to a loop's head. LLVM takes several for several loops."""
        code, builder = self._code, self._code.builder
        with builder.goto_block(latch := code.block()):
            phis = self._make_phis(self._phis)
            code.native("llvm.sideeffect", ir.VoidType())  # keeps the block from being merged away
            self._link(phis, self._block, self._phis)
            self.back_edge = latch.terminator
        return latch, phis

    def _make_phis(self, names: Collection[str]) -> Variables:
        kinds, phi = {name: self._kind(name) for name in names}, self._code.builder.phi
        return {name: Value(kind, tuple(map(phi, kind.layout))) for name, kind in kinds.items()}

    def _link(self, variables: Variables, block: Any, phis: Variables) -> None:
        code = self._code
        values = [
            convert(code, variables.get(name, Value(UNBOUND)), phi.kind)
            for name, phi in phis.items()
        ]
        for phi, value in zip(phis.values(), values, strict=True):
            for node, word in zip(phi.words, value.words, strict=True):
                node.add_incoming(word, code.builder.block)
        code.builder.branch(block)
