"""Functions that a model defines while it runs, the variables that they share, and generators."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import CodeType, FunctionType, GeneratorType
from typing import Any, ClassVar, NamedTuple

from oddsmith.compiler.core.compilation import Compilation
from oddsmith.compiler.core.emitter import Emitter
from oddsmith.compiler.core.kinds import Cell, Kind, Record, Value
from oddsmith.compiler.core.llvm import POINTER
from oddsmith.compiler.core.merging import each_case
from oddsmith.compiler.values import exceptions
from oddsmith.compiler.values.iterators import Iterator, OnDone, OnItem, by_next, is_iterator
from oddsmith.compiler.values.memory import stride
from oddsmith.compiler.values.tuples import Tuple
from oddsmith.model.places import is_oddsmith
from oddsmith.model.reading import ir
from oddsmith.model.trial_context import context_of

# These are the only functions of other libraries that compile, since nothing watches the data that
# the rest read.
_MIXINS = ("collections.abc", "_collections_abc")
_ORDERINGS = ("_gt_from_", "_ge_from_", "_lt_from_", "_le_from_")


@dataclass(frozen=True, eq=False)
class Body:
    """A Python function's IR, with the globals and the closure in which its names are looked up."""

    routine: ir.Routine
    globals: dict[str, Any]
    function: FunctionType | None  # set if it was made before the trial, with a constant closure
    is_twin: bool  # one of oddsmith's own, which may use raw memory, and uses an iterator once
    is_unchecked: bool  # a twin whose sums and differences cannot overflow
    has_places: bool  # whether its lines are reported

    @property
    def draws_by_own_lines(self) -> bool:
        """Whether its draws are identified by its own lines, rather than by its caller's.

        A scheme identifies a draw by the user's line, never by a line of oddsmith's slot machines.
        """
        return self.has_places and not is_oddsmith(self.globals)

    def inner(self, compilation: Compilation, code: CodeType) -> "Body":
        flags = self.is_twin, self.is_unchecked, self.has_places
        body: Body = compilation.once(
            (Body, id(code), id(self.globals)),
            lambda: Body(_routine(compilation, code), self.globals, None, *flags),
        )
        return body


def body_of(compilation: Compilation, function: FunctionType) -> Body | None:
    """A function's body, or None if the function does not compile."""

    def derive() -> Body | None:
        code, home, model = (
            function.__code__,
            function.__globals__.get("__name__"),
            compilation.model,
        )
        is_users = model.owns(function)
        is_twin = not is_users and is_oddsmith(function.__globals__)
        is_mixin = home in _MIXINS or (home == "functools" and code.co_name.startswith(_ORDERINGS))
        if not (is_users or is_twin or is_mixin):
            return None
        is_generated = code.co_filename == "<string>" != model.place.file  # as by `dataclass`
        is_unchecked = is_twin and hasattr(function, "is_unchecked")
        has_places = is_users and not is_generated
        return Body(
            _routine(compilation, code),
            function.__globals__,
            function,
            is_twin,
            is_unchecked,
            has_places,
        )

    body: Body | None = compilation.once((Body, function), derive)
    return body


def _routine(compilation: Compilation, code: CodeType) -> ir.Routine:
    return context_of(compilation.model).watch.tallies.routine(code)


class Definition(NamedTuple):
    """The form of a `Closure`: its body, and the names of its parameters that have defaults."""

    body: Body
    defaults: tuple[str, ...]


class Closure(Record):
    """A function defined during a trial. Its parts are its captured variables and defaults."""

    @classmethod
    def new(cls, body: Body, captured: Sequence[Value], defaults: dict[str, Value]) -> Value:
        return cls.of(*captured, *defaults.values(), form=Definition(body, tuple(defaults)))

    @property
    def python_type(self) -> type:
        return FunctionType

    def split(self, closure: Value) -> tuple[Sequence[Value], dict[str, Value]]:
        parts, count = closure.parts, len(self.parts) - len(self.form.defaults)
        return parts[:count], dict(zip(self.form.defaults, parts[count:], strict=True))


@dataclass(frozen=True)
class Box(Kind):
    """The address of a variable that changes while a closure can see it."""

    content: Cell

    layout: ClassVar[tuple[str, ...]] = (POINTER,)
    family: ClassVar[str] = "box"

    @classmethod
    def new(cls, code: Emitter, value: Value) -> Value:
        kind = cls(code.cell())
        box = Value.of(kind, code.allocate(stride(code, kind.content)))
        kind.set(code, box, value)
        return box

    @property
    def cells(self) -> dict[str, Cell]:
        return {"content": self.content}

    def get(self, code: Emitter, box: Value) -> Value:
        return code.load(self.content.kind, box.word, "variable")

    def set(self, code: Emitter, box: Value, value: Value) -> None:
        code.store(code.admit(self.content, value), box.word, "variable")


class ResumePoint(NamedTuple):
    """The form of a `Generator`: the block at which it resumes, and its live variables' names."""

    body: Body
    label: int
    names: tuple[str, ...]


class Generator(Iterator):
    """A paused generator, whose parts are its live variables.

    A step calls a function that starts at the block where the generator paused. That function
    returns the item with the next paused state, or None at the end.
    """

    @property
    def python_type(self) -> type:
        return GeneratorType

    @property
    def is_short(self) -> bool:  # type: ignore[override]
        """True for a generator expression with one `for`, over a container in memory."""
        routine, sources = self.form.body.routine, [it for it in self.parts if is_iterator(it)]
        loops = sum(isinstance(block.statements[-1], ir.Next) for block in routine.blocks)
        is_simple = routine.code.co_name == "<genexpr>" and loops == 1
        return is_simple and all(isinstance(it, Iterator) and it.has_subject for it in sources)

    @property
    def takes_after_end(self) -> bool:
        return self.form.body.function is by_next

    def step(self, code: Emitter, value: Value, on_item: OnItem, on_done: OnDone) -> None:
        body, label, names = self.form
        # Python turns a StopIteration that escapes a generator into another error.
        with exceptions.handing_over(
            code, StopIteration, code.compilation.cell(StopIteration).is_set
        ):
            result = code.enter(body, label, dict(zip(names, value.parts, strict=True)))
        each_case(
            code, result, lambda it: on_item(*it.parts) if isinstance(it.kind, Tuple) else on_done()
        )
