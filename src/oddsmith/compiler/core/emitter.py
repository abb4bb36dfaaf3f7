"""What a rule works with while one function is emitted: calls, memory and failures.

Every function takes the trial's context. It returns whether it succeeded, a status, and its result.
The status says why and on which line it failed, and gives the class of any exception that the model
may catch. A `try` block examines the status, and all other code passes it up.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any

from oddsmith.compiler.core.arena import FULL
from oddsmith.compiler.core.compilation import Compilation, number
from oddsmith.compiler.core.errors import Cause, DeadEnd, Fault, TooCostly, Unreachable, Unsupported
from oddsmith.compiler.core.kinds import NOTHING, Cell, Kind, Record, Union, Value
from oddsmith.compiler.core.llvm import (
    BIT,
    I64,
    LIKELY,
    POINTER,
    UNLIKELY,
    Builder,
    Operand,
    Word,
    literal,
)
from oddsmith.model.places import Place

CONTEXT = Word(POINTER, "%context")
ERROR_MASK, REASON_SHIFT, PLACE_SHIFT = 0x3F, 8, 32  # the fields of a status
SPARE_BIT = 0x80  # a bit of a status that has no meaning


class Emitter(Builder):
    """Writes one function, in terms of values and kinds. Rules receive it as `code`.

    `translation.translator.Translator` supplies the methods that depend on higher modules.
    """

    def __init__(self, compilation: Compilation, spots: dict[Hashable, Any]) -> None:
        super().__init__(compilation.declarations)
        self.compilation, self.facts = compilation, compilation.facts
        self.place: Place | None = None  # a twin has none, and takes its caller's
        self.function_name = ""  # of the statement being emitted
        self.position: Hashable = None  # the statement being emitted, and the case within it
        self.spots = spots  # what earlier emissions of this function inferred, by `spot`
        self.obstacles: list[tuple[Place | None, str]] = []
        # False if a trial that is handed over may run code that was not emitted.
        self.covers_every_path = True
        self.is_surveying = False  # whether to go on past obstacles, in order to list them all
        self.is_twin = self.is_unchecked = False  # see `values.functions.Body`
        # Inside `try`: emits the jump to the handler, given an exception's status.
        self.handler: Callable[[Word], None] | None = None
        self.choices: Any = None  # emits the draws; see `draws.Choices`
        self.allocations = 0  # how many have been emitted, counting each call that allocates as one
        self.draws = 0  # how many have been emitted
        self.site = 0  # the number by which a scheme identifies the current line
        self._uses: Counter[Hashable] = Counter()
        entry, self.current = self.current, self.block()
        self.failure = self.current
        self._status, self._line = self.phi(I64), self.phi(I64)
        self.may_fail, self.current = False, entry

    def call(self, callee: Any, /, *args: Any, **kwargs: Any) -> Value:
        """Emit a call. A callee or an argument that is not a `Value` is taken as a constant."""
        raise NotImplementedError

    def convert(self, value: Value, kind: Kind) -> Value:
        """Convert a value to a wider kind, into which its own kind has been joined."""
        raise NotImplementedError

    def enter(self, body: Any, label: int | None, variables: dict[str, Value]) -> Value:
        """Call a Python function, or resume a generator at a label."""
        raise NotImplementedError

    def shared(self, value: Value) -> Value:
        """Move a value's iterators into memory, so it can be stored. See `values.iterators`."""
        raise NotImplementedError

    def constant(self, thing: Any) -> Value:
        if isinstance(thing, Value):
            return thing
        return self.compilation.kind_of(thing).constant(self, thing)

    def spot(self, purpose: Hashable) -> Hashable:
        """A key for this point of the function, which is the same each time that it is emitted."""
        key = self.position, purpose
        self._uses[key] += 1
        return key, self._uses[key]

    def cell(self) -> Cell:
        """The cell for the items of a container that is made at this point of the function."""
        if (spot := self.spot(Cell)) not in self.spots:
            self.spots[spot] = self.compilation.cell()
        cell: Cell = self.spots[spot]
        return cell

    def status(
        self, reason: str, error: type[BaseException] | None = None, cause: Cause = Cause.HAND_OVER
    ) -> Word:
        kind = number(self.compilation.errors, error) if error else 0
        if error and issubclass(error, StopIteration):
            # Generators must now check for a StopIteration that escapes them.
            self.compilation.cell(StopIteration).raise_flag()
        if kind >= ERROR_MASK:
            raise TooCostly(f"raises {ERROR_MASK} or more classes of exception")
        return literal(number(self.compilation.reasons, (cause, reason)) << REASON_SHIFT | kind)

    def fail(self, status: Word) -> None:
        """End the current block with a failure, which goes to the handler if that may catch it."""
        if self.handler and (status.integer is None or status.integer & ERROR_MASK):
            caught, other = self.block(), self.block()
            self.branch(self.compare("ne", self.op("and", status, ERROR_MASK), 0), caught, other)
            self.current = caught
            self.handler(self._placed(status, self._place_bits()))
            self.current = other
        self._note_failure(status)
        self.jump(self.failure)

    def fail_unless(self, holds: Word, status: Word) -> None:
        onward = self.block()
        if self.handler:
            self.branch(holds, onward, failed := self.block(), LIKELY)
            self.current = failed
            self.fail(status)
        else:
            self._note_failure(status)
            self.branch(holds, onward, self.failure, LIKELY)
        self.current = onward

    def guard(
        self,
        holds: Word,
        reason: str,
        error: type[BaseException] | None = None,
        cause: Cause = Cause.HAND_OVER,
    ) -> None:
        """Emit a check. If it fails, raise `error`, or leave the trial if no error is given."""
        if holds.text != "1":
            self.fail_unless(holds, self.status(reason, error, cause))

    def poll(self) -> None:
        """Leave the trial if the run has been told to stop."""
        self.choices.step(self)
        flag = self.get("stop", POINTER)
        stop = self.assign(I64, f"load atomic i64, {flag} monotonic, align 8")
        self.guard(self.compare("eq", stop, 0), "was stopped", cause=Cause.STOPPED)

    def failed_status(self) -> Word:
        """Move to the block that all failures lead to, and return the status there."""
        self.current = self.failure
        return self._placed(self._status.word, self._line.word)

    def _note_failure(self, status: Word) -> None:
        self.may_fail = True
        self._status.add(status, self.current)
        self._line.add(self._place_bits(), self.current)

    def _place_bits(self) -> Word:
        return literal(
            number(self.compilation.places, self.place) << PLACE_SHIFT if self.place else 0
        )

    def _placed(self, status: Word, place: Word) -> Word:
        """Add a line to a status that has none yet, so that the user's innermost is reported."""
        lacks_place = self.compare("ult", status, 1 << PLACE_SHIFT)
        return self.op("or", status, self.select(lacks_place, place, 0))

    @contextmanager
    def path(self) -> Iterator[None]:
        """Emit one path. `Unsupported`, `Fault` or `DeadEnd` ends this path and no other."""
        try:
            yield
        except Unsupported as obstacle:
            self.note(obstacle)
            self.fail(self.status(str(obstacle)))
        except Fault as fault:
            self.covers_every_path &= bool(fault.error) or isinstance(fault, Unreachable)
            self.fail(self.status(str(fault), fault.error))
        except DeadEnd:
            pass

    def note(self, obstacle: Unsupported) -> None:
        self.covers_every_path = False
        self.obstacles.append((self.place, str(obstacle)))

    def region(self, name: str) -> str:
        """Alias metadata, which tells LLVM that an access cannot overlap any other region."""
        return f", !tbaa !{region_node(number(self.compilation.regions, name))}"

    def load_word(self, word_type: str, address: Word, region: str, options: str = "") -> Word:
        if word_type == BIT:
            return self.cast("trunc", self.load_word(I64, address, region), BIT)
        return self.assign(word_type, f"load {word_type}, {address}{self.region(region)}{options}")

    def store_word(self, word: Operand, address: Word, region: str) -> None:
        word = literal(word)
        word = self.cast("zext", word, I64) if word.type == BIT else word
        self.emit(f"store {word}, {address}{self.region(region)}")

    def load(self, kind: Kind, address: Word, region: str) -> Value:
        if kind is NOTHING:
            raise Unreachable
        places = enumerate(kind.layout)
        return Value.held(
            kind, [self.load_word(each, self.offset(address, at), region) for at, each in places]
        )

    def store(self, value: Value, address: Word, region: str) -> None:
        for at, word in enumerate(value.words):
            self.store_word(word, self.offset(address, at), region)

    def admit(self, cell: Cell, value: Value, as_it_is: bool = False) -> Value:
        """Widen a cell to hold a value, and return the value converted to the cell's kind."""
        value = value if as_it_is else self.shared(value)
        check_size(value.kind)
        cell.widen(value.kind)
        return self.convert(value, cell.kind)

    def slot(self, key: Hashable, words: int = 1, is_cleared: bool = False) -> Word:
        """The address of words in the context. LLVM keeps them in registers where it can."""
        return self.offset(CONTEXT, self.compilation.slot(key, words, is_cleared))

    def get(self, key: str, word_type: str = I64) -> Word:
        return self.load_word(word_type, self.slot(key), "context")

    def put(self, key: str, word: Operand) -> None:
        self.store_word(word, self.slot(key), "context")

    def allocate(self, words: Operand) -> Word:
        """Allocate words that last until the trial ends. Their number must be under 2**60."""
        self.allocations += 1
        used = self.get("arena used")
        after = self.op("add", used, words)
        self.guard(self.compare("ule", after, self.get("arena size")), FULL)
        self.put("arena used", after)
        return self.offset(self.get("arena", POINTER), used)

    @contextmanager
    def rarely(self, condition: Word) -> Iterator[None]:
        """Emit code that runs only if the condition holds, which LLVM is told is unlikely."""
        inside, after = self.block(), self.block()
        self.branch(condition, inside, after, UNLIKELY)
        self.current = inside
        with self.path():
            yield
            self.jump(after)
        self.current = after


def region_node(region: int) -> int:
    """The number of a region's metadata node. The lower numbers have fixed meanings."""
    return 8 + 2 * region


def check_size(kind: Kind) -> None:
    """Refuse a kind that keeps growing, as when a loop nests a tuple or a function in itself."""
    if not isinstance(kind, Record | Union):
        return
    if len(kind.layout) > 1024 or _depth(kind) > 12:
        raise Unsupported("nests tuples or functions without end", "use a list or an object")


def _depth(kind: Kind) -> int:
    inner = getattr(kind, "parts", None)
    if inner is None:
        return max(map(_depth, getattr(kind, "members", ())), default=0)
    return 1 + max(map(_depth, inner), default=0)


class Rule:
    """An operation defined by the instructions that it emits. `emit` takes the emitter first."""

    def __init__(self, emit: Callable[..., Any]) -> None:
        self.emit, self.name = emit, ""  # the original function's name, for messages

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("A rule can be called only from compiled code.")
