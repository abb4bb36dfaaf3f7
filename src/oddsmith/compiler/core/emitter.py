"""One pass of emitting a model as a single LLVM function."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from llvmlite import ir

from oddsmith.compiler.core.classifying import Classifier
from oddsmith.compiler.core.facts import Facts
from oddsmith.compiler.core.freezing import scalar_word
from oddsmith.compiler.core.kinds import (
    ADDRESS,
    BIT,
    F64,
    I64,
    NOTHING,
    Items,
    Kind,
    Known,
    Member,
    NoItem,
    Number,
    Text,
    Unsupported,
    Value,
)
from oddsmith.model.model import Model
from oddsmith.model.places import Place

ARENA_WORDS = 2**25  # for one trial's lists; only what is used becomes real memory


class Cause(Enum):
    """Why compiled code left a trial."""

    HAND_OVER = auto()  # the interpreter must play it
    ENDLESS = auto()
    WRAPPED = auto()  # NumPy would wrap around here, in the interpreter too
    STOPPED = auto()
    UNDECIDED = auto()  # a path that is being followed has no value for this draw


class Exit(NamedTuple):
    cause: Cause
    reason: str
    place: Place
    side: int = 0  # which model, where two are compared


class DeadEnd(Exception):
    """No path leads on from here."""


@dataclass
class Knowledge:
    """What outlasts a pass."""

    model: Model
    ladders: bool = False  # whether a Discrete brings its ladder
    facts: Facts = field(default_factory=Facts)
    constants: dict[int, tuple[Any, Kind]] = field(default_factory=dict)
    derived: dict[Hashable, Any] = field(default_factory=dict)
    readings: list[tuple[Any, str]] = field(default_factory=list)  # attributes that are compiled in

    def kind_of(self, constant: Any) -> Kind:
        if id(constant) not in self.constants:
            self.constants[id(constant)] = (
                constant,
                Classifier(self.model.owns, self.ladders).kind(constant),
            )
        return self.constants[id(constant)][1]

    def read(self, owner: Any, name: str) -> Any:
        """An attribute as it is now. It is noted, as it may come from what no inventory sees."""
        if (id(owner), name) not in self.derived:
            self.readings.append((owner, name))
        return self.once((id(owner), name), lambda: getattr(owner, name))

    def once(self, key: Hashable, derive: Callable[[], Any]) -> Any:
        """The same object in every pass, so that what is learned about it is kept."""
        if key not in self.derived:
            self.derived[key] = derive()
        return self.derived[key]


class Emitter:
    """Emits instructions. A subclass supplies `call`, which needs the rules that use this class."""

    def __init__(self, knowledge: Knowledge, function: Any, arena: Any, stop: Any) -> None:
        self.knowledge, self.facts, self.place = knowledge, knowledge.facts, knowledge.model.place
        self.drawing_place = self.place  # as a scheme knows it: never inside a slot
        self._setup = ir.IRBuilder(function.append_basic_block("setup"))
        self._setup.position_before(self._setup.branch(function.append_basic_block("start")))
        self.builder = ir.IRBuilder(function.blocks[-1])
        self.exit_number = ir.IRBuilder(self.block("exit")).phi(I64)
        self.exits: list[Exit] = []
        self.covers_every_path = True  # or else the interpreter runs code that was not emitted
        self.frozen: dict[int, Any] = {}  # by a constant's id, the global that holds its address
        self.streams: dict[str, Any] = {}
        self.choices: Any = None  # emits the draws; see `rules.rng.Choices`
        self._arena, self.arena_used, self.draws_left = arena, self.local(), self.local()
        self._stop = stop
        self.innermost_loop: Hashable = None  # the loop that was entered last
        self.unrolled = 0  # instructions that unrolling loops will add
        self.position: Hashable = None  # the statement being emitted, and the calls that led to it
        self._uses: Counter[Hashable] = Counter()

    def call(self, callee: Any, /, *args: Any, **kwargs: Any) -> Value:
        """Call anything. Whatever is not a Value yet is taken as a constant."""
        raise NotImplementedError

    def fold(self, source: Value, start: Any, step: "Step", until: bool | None = None) -> Value:
        """Reduce an iterable with `step`, stopping early once the total equals `until`."""
        raise NotImplementedError

    def spot(self, purpose: Hashable) -> int:
        """A number that names this point of the program in every pass."""
        key = self.position, purpose
        self._uses[key] += 1
        return self.facts.spots.setdefault((key, self._uses[key]), len(self.facts.spots))

    def items(self) -> Items:
        """The kind of the items of a list made here."""
        return self.facts.items.setdefault(self.spot(Items), Items(NOTHING))

    def block(self, name: str = "") -> Any:
        return self.builder.append_basic_block(name)

    def leave(self, reason: str, cause: Cause = Cause.HAND_OVER) -> None:
        """End the current block by leaving the trial."""
        self.builder.branch(self._exit(reason, cause))

    def guard(self, holds: Any, reason: str, cause: Cause = Cause.HAND_OVER) -> None:
        """Leave the trial unless the condition holds."""
        onward = self.block()
        self.builder.cbranch(holds, onward, self._exit(reason, cause)).set_weights([10**6, 1])
        self.builder.position_at_end(onward)

    def poll(self) -> None:
        """Leave the trial if the run has been told to stop."""
        flag = self.builder.load_atomic(self._stop, "monotonic", 8)
        self.guard(self.builder.icmp_signed("==", flag, I64(0)), "was stopped", Cause.STOPPED)

    def _exit(self, reason: str, cause: Cause) -> Any:
        self.exit_number.add_incoming(I64(len(self.exits)), self.builder.block)
        self.exits.append(Exit(cause, reason, self.place))
        return self.exit_number.parent

    @contextmanager
    def path(self) -> Iterator[None]:
        """Emit one path, which leaves the trial if it meets something unsupported."""
        try:
            yield
        except Unsupported as problem:
            self.covers_every_path &= isinstance(problem, NoItem)
            self.leave(str(problem))
        except DeadEnd:
            pass

    def constant(self, thing: Any) -> Value:
        if isinstance(thing, Value):
            return thing
        kind = self.knowledge.kind_of(thing)
        if isinstance(kind, Known):
            if type(thing) is int:
                raise Unsupported("works with integers beyond 64 bits")
            return Value(kind, (), thing)
        if isinstance(kind, Number | Text | Member):
            return Value(kind, (kind.layout[0](scalar_word(thing, kind)),), thing)
        if id(thing) not in self.frozen:
            name = f"frozen{len(self.frozen)}"
            self.frozen[id(thing)] = ir.GlobalVariable(self.builder.module, ADDRESS, name)
        address = self.builder.load(self.frozen[id(thing)])
        return self.load(kind, address)._replace(constant=thing)

    def local(self, words: int = 1) -> Any:
        """The address of words on the stack, which LLVM turns into registers."""
        return self._setup.alloca(I64, size=words)

    def allocate(self, words: Any) -> Any:
        """The address of words that last until the trial ends."""
        builder, used = self.builder, self.builder.load(self.arena_used)
        room = builder.sub(I64(ARENA_WORDS), used)
        self.guard(builder.icmp_unsigned("<=", words, room), "makes very many lists in one trial")
        builder.store(builder.add(used, words), self.arena_used)
        return self.offset(self._arena, used)

    def size(self) -> int:
        """Instructions so far, with those that unrolling will add."""
        return self.unrolled + sum(
            len(block.instructions) for block in self.builder.function.blocks
        )

    def offset(self, address: Any, words: Any) -> Any:
        return self.builder.gep(address, [I64(words) if isinstance(words, int) else words])

    def load(self, kind: Kind, address: Any) -> Value:
        builder, words = self.builder, []
        for index, word_type in enumerate(kind.layout):
            slot = self.offset(address, index)
            word = builder.load(slot)
            if word_type == ADDRESS:
                target = builder.gep(builder.bitcast(slot, ir.IntType(8).as_pointer()), [word])
                words.append(builder.bitcast(target, ADDRESS))
            else:
                words.append(
                    (builder.bitcast if word_type == F64 else builder.trunc)(word, word_type)
                )
        return Value(kind, tuple(words))

    def store(self, value: Value, address: Any) -> None:
        builder = self.builder
        for index, word in enumerate(value.words):
            slot = self.offset(address, index)
            if word.type == ADDRESS:
                word = builder.sub(builder.ptrtoint(word, I64), builder.ptrtoint(slot, I64))
            builder.store((builder.zext if word.type == BIT else builder.bitcast)(word, I64), slot)

    def native(self, name: str, result: Any, *words: Any) -> Any:
        """Call an LLVM intrinsic, or a function of the C library just as Python does."""
        module = self.builder.module
        if name not in module.globals:
            declared = ir.Function(module, ir.FunctionType(result, [w.type for w in words]), name)
            if not name.startswith("llvm."):  # LLVM's rewrites can change the last bit
                declared.attributes.add("nobuiltin")
        return self.builder.call(module.globals[name], words)


Step = Callable[[Value, Value], Value]


class Rule:
    """A function of compiled code, defined by what it emits."""

    def __init__(self, emit: Callable[..., Any]) -> None:
        self.emit = emit

    def __call__(self, *args: Any) -> Any:
        raise NotImplementedError("A rule can be called only from compiled code.")
