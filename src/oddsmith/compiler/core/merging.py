"""Branches and their merges: the cases of a union, conversions, and phi nodes."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from functools import partial
from typing import Any

from oddsmith.compiler.core.emitter import Emitter, Rule, check_size
from oddsmith.compiler.core.errors import DeadEnd, Fault, Unreachable, Unsupported
from oddsmith.compiler.core.kinds import (
    NOTHING,
    UNBOUND,
    UNKNOWN,
    Kind,
    Record,
    Union,
    Value,
    members_of,
)
from oddsmith.compiler.core.llvm import I64, Block, Phi, Word, literal, zero
from oddsmith.model.bytecode import MISSING
from oddsmith.model.places import Place

Variables = dict[str, Value]
Arm = Callable[[], Any]


def convert(code: Emitter, value: Value, kind: Kind) -> Value:
    """Convert a value to a wider kind, into which its own kind has been joined."""
    source = value.kind
    if source is kind or source == kind:
        return value
    if not isinstance(kind, Union):
        return kind.convert(code, value)
    targets = {member.family: member for member in kind.members}
    if not isinstance(source, Union):
        value = convert(code, value, targets[source.family])
        return _padded(code, kind, literal(code.facts.tag(source)), value.words)
    if all(
        not isinstance(it, Record) or it.shape == targets[it.family].shape for it in source.members
    ):
        return _padded(code, kind, value.word, value.words[1:])
    return cases(code, value, lambda each: convert(code, each, kind), kind)


def _padded(code: Emitter, kind: Union, tag: Word, words: Sequence[Word]) -> Value:
    held = [tag, *map(zero, kind.layout[1:])]
    for at, word in zip(kind.places([each.type for each in words]), words, strict=True):
        held[at] = code.cast("zext", word, kind.layout[at])
    return Value(kind, tuple(held))


def narrowed(code: Emitter, value: Value, members: Iterable[Kind]) -> Value:
    """Narrow a union to these members, where the value is known to be one of them."""
    kind, source = code.facts.union(members), value.kind
    if kind is NOTHING:
        raise Unreachable
    if not isinstance(source, Union):
        return value
    tag = value.words[:1] if isinstance(kind, Union) else ()
    types = kind.layout[len(tag) :]
    pairs = zip(source.places(types), types, strict=True)
    return Value.held(kind, (*tag, *(code.cast("trunc", value.words[at], t) for at, t in pairs)))


def is_one_of(code: Emitter, value: Value, members: Collection[Kind]) -> Word:
    if not members or len(members) == len(members_of(value.kind)):
        return literal(bool(members))
    first, *others = (code.compare("eq", value.word, code.facts.tag(each)) for each in members)
    for other in others:
        first = code.op("or", first, other)
    return first


def without(code: Emitter, value: Value, absent: Kind, reason: str) -> Value:
    """Narrow a value to exclude one kind. If it is of that kind, the trial is handed over."""
    if absent not in members_of(value.kind):
        return value
    if value.kind == absent:
        raise Fault(reason)
    code.guard(code.compare("ne", value.word, code.facts.tag(absent)), reason)
    return narrowed(code, value, (each for each in members_of(value.kind) if each != absent))


def cases(
    code: Emitter, value: Value, then: Callable[[Value], Any], result: Kind | None = None
) -> Value:
    """Emit `then` for each kind that a value may have, and merge the results.

    Give `result` if the kind of the merged value is already known.
    """
    kind = value.kind
    if not isinstance(kind, Union):
        return value if kind is UNKNOWN else code.constant(then(value))

    def arm(member: Kind) -> Value:
        return cases(code, narrowed(code, value, [member]), then)

    blocks = code.switch(value.word, [[tag] for tag in kind.tags])
    arms = (partial(arm, member) for member in kind.members)
    return merged(code, zip(kind.tags, blocks, arms, strict=True), result)


def each_case(code: Emitter, value: Value, then: Callable[[Value], None]) -> None:
    """Like `cases`, but the paths do not meet again: `then` ends each block."""
    kind, position = value.kind, code.position
    if not isinstance(kind, Union):
        then(value)
        return
    blocks = code.switch(value.word, [[tag] for tag in kind.tags])
    for tag, code.current, member in zip(kind.tags, blocks, kind.members, strict=True):
        code.compilation.check_time()
        code.position = position, tag
        with code.path():
            then(narrowed(code, value, [member]))
    code.position = position


def splitting(count: int = 1) -> Callable[[Callable[..., Any]], Rule]:
    """Makes a rule that is emitted for each case of its first `count` arguments.

    The decorated function therefore never sees a union among those arguments.
    """

    def split(emit: Callable[..., Any], at: int, code: Emitter, *args: Value, **named: Any) -> Any:
        if at >= min(count, len(args)):
            return emit(code, *args, **named)
        return cases(
            code,
            args[at],
            lambda each: split(emit, at + 1, code, *args[:at], each, *args[at + 1 :], **named),
        )

    def decorate(emit: Callable[..., Any]) -> Rule:
        rule = Rule(partial(split, emit, 0))
        vars(rule.emit)["__wrapped__"] = emit  # for its signature
        return rule

    return decorate


def choose(code: Emitter, condition: Word, yes: Arm, no: Arm, weights: str = "") -> Value:
    if condition.integer is not None:
        return code.constant(yes() if condition.integer else no())
    blocks = code.block(), code.block()
    code.branch(condition, *blocks, weights)
    return merged(code, zip((True, False), blocks, (yes, no), strict=True))


def merged(
    code: Emitter, arms: Iterable[tuple[Hashable, Block, Arm]], result: Kind | None = None
) -> Value:
    """The value of whichever arm runs. Each has a key, and the block in which it starts."""
    position, spot = code.position, code.spot(merged)
    junction = Junction(code, spot)
    if result:
        code.spots[spot, ""] = result
    try:
        for key, code.current, arm in arms:
            code.compilation.check_time()
            code.position = spot, key
            with code.path():
                junction.arrive({"": _value_or_unknown(code, arm)})
    finally:
        code.position = position
    return junction.open()[""]


def _value_or_unknown(code: Emitter, arm: Arm) -> Value:
    """An arm's value. While obstacles are being listed, an arm that meets one gives `UNKNOWN`."""
    try:
        return code.constant(arm())
    except Unsupported as obstacle:
        if not code.is_surveying:
            raise
        code.note(obstacle)
        return Value(UNKNOWN)


def select(code: Emitter, condition: Word, chosen: Value, otherwise: Value) -> Value:
    """One of two values, without a branch."""
    spot = code.spot(select)
    kind = code.facts.join(
        code.facts.join(code.spots.get(spot, NOTHING), chosen.kind), otherwise.kind
    )
    code.spots[spot] = kind
    pairs = zip(*(convert(code, each, kind).words for each in (chosen, otherwise)), strict=True)
    return Value.held(kind, [code.select(condition, a, b) for a, b in pairs])


class Junction:
    """A block where several paths merge, with phi nodes for the variables that differ.

    For the head of a loop, `looping` names the variables that the body sets.
    """

    def __init__(
        self, code: Emitter, spot: Hashable, looping: Collection[str] | None = None
    ) -> None:
        self._code, self._spot, self._looping = code, spot, looping
        self.arrivals: list[tuple[Block, Variables, Place | None]] = []
        self._phis: dict[str, tuple[Kind, list[Phi]]] = {}
        self._block: Block | None = None
        self._latch: tuple[Block, dict[str, tuple[Kind, list[Phi]]]] | None = None
        self.back_edge = ""  # LLVM's options for the loop

    @property
    def is_open(self) -> bool:
        return self._block is not None

    def arrive(self, variables: Variables) -> None:
        """End the current block with a jump to this junction."""
        code = self._code
        if not self.is_open:
            self.arrivals.append((code.current, variables, code.place))
            return
        assert self._looping is not None
        self._learn(variables, self._phis)
        if all(self._kind(name) == kind for name, (kind, _) in self._phis.items()):
            self._link(variables, *self._open_latch())
        elif code.facts.reader:
            code.facts.reader.is_stale = True

    def open(self) -> Variables:
        """Continue emitting at the junction, once every forward path has arrived."""
        code, arrivals = self._code, self.arrivals
        if not arrivals:
            raise DeadEnd
        code.current, first, _ = arrivals[0]
        if len(arrivals) == 1 and self._looping is None:
            return first
        names = dict.fromkeys(name for _, variables, _ in arrivals for name in variables)
        varying = [
            n for n in names if not all(_same(v.get(n), first.get(n)) for _, v, _ in arrivals)
        ]
        varying += [name for name in sorted(self._looping or ()) if name not in varying]
        place, fitting = code.place, []
        for code.current, variables, code.place in arrivals:
            with code.path():
                self._learn(variables, varying)
                fitting.append((code.current, variables, code.place))
        if not fitting:
            raise DeadEnd
        self._block = code.current = code.block()
        self._phis = self._make_phis(varying)
        for code.current, variables, code.place in fitting:
            self._link(variables, self._block, self._phis)
        code.current, code.place = self._block, place
        return first | _values(self._phis)

    def _kind(self, name: str) -> Kind:
        kind: Kind = self._code.spots.get((self._spot, name), NOTHING)
        return kind

    def _learn(self, variables: Variables, names: Iterable[str]) -> None:
        code = self._code
        for name in names:
            kind = variables[name].kind if name in variables else UNBOUND
            if kind is not (known := self._kind(name)) and kind != known:
                check_size(kind)
                code.spots[self._spot, name] = code.facts.join(known, kind)

    def _open_latch(self) -> tuple[Block, dict[str, tuple[Kind, list[Phi]]]]:
        """The one block that jumps back to a loop's head. LLVM would see several as many loops."""
        if self._latch is None:
            assert self._block
            code, before = self._code, self._code.current
            code.current = latch = code.block()
            self._latch = latch, self._make_phis(self._phis)
            if self.back_edge:
                code.native("llvm.sideeffect", "void")  # keeps the block from being merged away
            self._link(_values(self._latch[1]), self._block, self._phis, self.back_edge)
            code.current = before
        return self._latch

    def _make_phis(self, names: Iterable[str]) -> dict[str, tuple[Kind, list[Phi]]]:
        kinds = {name: self._kind(name) for name in names}
        return {name: (kind, [*map(self._code.phi, kind.layout)]) for name, kind in kinds.items()}

    def _link(
        self,
        variables: Variables,
        block: Block,
        phis: dict[str, tuple[Kind, list[Phi]]],
        options: str = "",
    ) -> None:
        code, handler, self._code.handler = self._code, self._code.handler, None
        values = [convert(code, variables.get(n, Value(UNBOUND)), k) for n, (k, _) in phis.items()]
        code.handler = handler
        for (_, nodes), value in zip(phis.values(), values, strict=True):
            for node, word in zip(nodes, value.words, strict=True):
                node.add(word, code.current)
        code.jump(block, options)


def _values(phis: dict[str, tuple[Kind, list[Phi]]]) -> Variables:
    return {name: Value.held(k, [each.word for each in nodes]) for name, (k, nodes) in phis.items()}


def _same(a: Value | None, b: Value | None) -> bool:
    if a is b or a is None or b is None:
        return a is b
    return a.constant is b.constant is not MISSING and a.kind == b.kind and a.words == b.words


def tag_of(code: Emitter, value: Value) -> Word:
    return (
        value.word if isinstance(value.kind, Union) else Word(I64, str(code.facts.tag(value.kind)))
    )
