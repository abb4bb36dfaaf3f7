"""Runs a model's segments on an explicit stack, which can be stored between two draws."""

import inspect
from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import cached_property, partial
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    GeneratorType,
    MethodDescriptorType,
    MethodType,
)
from typing import Any, NoReturn

from oddsmith.model.drawing.lazy import LazyRng
from oddsmith.model.drawing.rng import Rng
from oddsmith.model.drawing.routing import current_route, rng_method
from oddsmith.solver.game import Game, Outcome
from oddsmith.solver.states import consumers, sets
from oddsmith.solver.states.errors import Opaque, UnsafeToMerge, Unstorable
from oddsmith.solver.states.segments import Rewritten, rewrite
from oddsmith.solver.states.shuffles import Shuffled, dealt, face_down
from oddsmith.solver.states.snapshots import Snapshots

START = b""
_SHUFFLES = Rng.shuffle, Rng._random_shuffle, Rng._numpy_shuffle
_DEEPEST = 2000  # frames; Python itself stops near half of that

Frame = tuple[Any, ...]


class Signal(Enum):
    """Special values that segments pass to each other and to the machine."""

    UNBOUND = auto()  # the value of a variable that has none
    DONE = auto()  # what an iterator gives after its last item
    LOOP = auto()  # the top frame starts another round of a loop
    DRAW = auto()  # the top frame draws


UNBOUND, DONE, LOOP, DRAW = Signal


class _SharedRng(LazyRng):
    """One rng for every path and every stream."""

    __slots__ = ()

    def __hash__(self) -> int:
        raise UnsafeToMerge  # a cache that knew it would carry one path's draws into another


class Generator:
    """A stand-in for a generator, whose paused frame is plain data that a snapshot can hold."""

    def __init__(self, machine: "Machine", code: CodeType) -> None:
        self.machine, self.code = machine, code
        self.frame: Frame | None = None  # None after its end, and empty if it is not at a pause

    def resume(self) -> Any:
        if self.frame is None:
            return self.end(None)
        if not self.frame:
            raise UnsafeToMerge  # it is running, has failed or was closed
        self.machine.stack.append(self.frame)
        self.frame = ()
        return None

    def end(self, value: Any) -> Any:
        self.frame, self.machine.returned = None, value
        return DONE

    def close(self) -> None:
        """Called by Python when it drops a real generator that is in a `yield from` of this one.

        Segments drop a variable after its last use, which may be sooner than Python would. So the
        frame is emptied rather than ended, and resuming it later raises `UnsafeToMerge`.
        """
        self.frame = self.frame and ()

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        """The next item, for a caller that cannot pause. No snapshot is taken meanwhile."""
        try:
            value = self.machine.finish(self.resume)
        except Exception as error:
            self.frame = None
            if isinstance(error, StopIteration):
                raise RuntimeError("generator raised StopIteration") from error
            raise
        if value is not DONE:
            return value
        returned = self.machine.returned
        raise StopIteration if returned is None else StopIteration(returned)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return GeneratorType

    def __getattr__(self, name: str) -> NoReturn:
        """Only a real generator has `send` and the like, so using them makes the code opaque."""
        raise Opaque(self.code) if name in vars(GeneratorType) else AttributeError(name)


class Machine:
    """Plays a game from one snapshot to the next.

    Opaque code runs without being rewritten, and so cannot pause. `opaque` holds such code objects,
    and None makes the whole model opaque. Without `stand_ins`, sets and shuffled lists are never
    replaced by versions that merge better.
    """

    def __init__(self, game: Game, opaque: set[CodeType] | None, stand_ins: bool) -> None:
        self._game, self._opaque = game, opaque
        self.stack: list[Frame] = []
        self.returned: Any = None  # by the generator that ended last
        self.has_shuffled = self.has_drawn = self.has_opaque_draw = False
        self._is_routed = game.context.routes.is_needed
        self._holds_whole_trial = True  # false while opaque code holds part of the trial's state
        self._rng = _SharedRng(game.script, game.threshold)
        self._snapshots = Snapshots(game.purity.inventory, game.model.owns, stand_ins)
        self._may_copy_sets = sets.may_copy(game.purity.inventory)
        self._has_hooks = any(map(_has_hooks, game.purity.inventory.classes))
        self._draw = self._make_draw  # one object, which snapshots can share
        self._snapshots.share(self, self._draw, self._rng, game.script, *game.context.routes.shared)
        self._rewritten: dict[tuple[int, int], Rewritten | None] = {}
        self._runtime = {
            **Signal.__members__,
            **{"Cell": CellType, "Function": FunctionType, "Generator": Generator},
            **{"call": self._call, "push": self.stack.append, "unbound": _unbound},
            **{"with_keyword_defaults": _with_keyword_defaults, "give_up": _give_up},
        }

    def run(self, state: bytes) -> bytes | Outcome:
        """Resume a snapshot, and return the outcome or the first snapshot after a new draw."""
        stack, model, value = self.stack, self._game.model, None
        self.has_drawn = self.has_opaque_draw = False
        stack[:] = self._snapshots.load(state) if state else ()
        if self._has_hooks:
            self._before_opaque_code()
        if self._is_routed and (route := current_route()):
            route.start(self._rng)
        if self._opaque is None:
            value = self._game.context.play(self._game.new_rng())
        elif not state:
            value = self._call(
                self._game.context.function, (self._rng,) * model.takes_rng, model.params
            )
        while stack:
            # The fewest variables are live just before a draw, so a snapshot merges best there.
            # Opaque code draws without warning, so the next round of a loop is used instead.
            if (value is DRAW and self.has_drawn) or (value is LOOP and self.has_opaque_draw):
                self.has_opaque_draw = False
                try:
                    return self._snapshots.dump(stack)
                except Unstorable:
                    pass
            segment, *variables = stack.pop()
            value = segment(value, *variables)
        if stopped := self._game.script.stopped:
            raise stopped
        return self._game.outcome(value)

    def finish(self, begin: Callable[[], Any]) -> Any:
        """Run what `begin` pushes to its end, for a caller that is not on the stack."""
        stack, floor, held_whole_trial = self.stack, len(self.stack), self._holds_whole_trial
        self._holds_whole_trial = False
        try:
            value = begin()
            while len(stack) > floor:
                segment, *variables = stack.pop()
                value = segment(value, *variables)
            return value
        finally:
            self._holds_whole_trial = held_whole_trial
            del stack[floor:]

    def _call(self, callee: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """Make a call for a segment. Returns the result, or pushes a frame that will produce it."""
        if self._is_routed:
            callee = rng_method(callee) or callee
        kind = type(callee)
        if kind is MethodType:
            if callee.__self__ is self._rng:
                self.stack.append((self._draw, callee.__func__, args, *keywords.items()))
                return DRAW
            return self._call(callee.__func__, (callee.__self__, *args), keywords)
        if kind is FunctionType:
            return self._enter(callee, args, keywords)
        if kind is partial:
            return self._call(callee.func, callee.args + args, callee.keywords | keywords)
        is_lazy = len(args) == 1 and type(args[0]) in (Generator, Shuffled)
        if is_lazy and (pausable := consumers.PAUSABLE.get((id(callee), *keywords))):
            return self._enter(pausable, args, keywords)
        if self._may_copy_sets and _calls_back(callee, [*args, *keywords.values()]):
            self._before_opaque_code()
        if args and not keywords and type(args[-1]) in sets.STAND_INS:
            return sets.call_with(callee, args)
        return callee(*args, **keywords)

    def _enter(self, function: FunctionType, args: Any, keywords: dict[str, Any]) -> Any:
        code = function.__code__
        key = id(code), id(function.__globals__)
        if key not in self._rewritten:
            self._rewritten[key] = self._rewrite(function)
        if (rewritten := self._rewritten[key]) is None:
            if function is not dealt:
                self._before_opaque_code()
            return function(*args, **keywords)
        if len(self.stack) > _DEEPEST:
            raise RecursionError("maximum recursion depth exceeded")
        start = FunctionType(rewritten.start, {}, None, function.__defaults__)
        start.__kwdefaults__, start.__qualname__ = function.__kwdefaults__, function.__qualname__
        variables = *start(*args, **keywords), *(function.__closure__ or ())
        if not code.co_flags & inspect.CO_GENERATOR:
            return self.stack.append((rewritten.first, None, *variables))
        generator = Generator(self, code)
        generator.frame = rewritten.first, generator, *variables
        return generator

    def _before_opaque_code(self) -> None:
        """Raise if opaque code could copy a restored set, whose order is arbitrary."""
        if self._may_copy_sets and self._snapshots.has_stored_sets:
            raise UnsafeToMerge

    def _rewrite(self, function: FunctionType) -> Rewritten | None:
        # Sharing keeps them alive, so their ids are safe to use as keys.
        self._snapshots.share(function.__code__, function.__globals__)
        is_known = self._game.model.owns(function) or function.__module__ == consumers.__name__
        if not is_known or function.__code__ in (self._opaque or ()):
            return None
        try:
            rewritten = rewrite(
                function, self._game.context.watch.tallies.routine(function.__code__), self._runtime
            )
        except Opaque:
            return None
        self._snapshots.share(*rewritten.segments)
        return rewritten

    def _make_draw(self, _: Any, method: Callable[..., Any], args: Any, *keywords: Any) -> Any:
        if method in _SHUFFLES and len(args) == 1 and self._turn_face_down(*args):
            return None
        had_opaque_draw = self.has_opaque_draw
        value = method(self._rng, *args, **dict(keywords))
        self.has_opaque_draw = had_opaque_draw or (
            self.has_opaque_draw and not self._holds_whole_trial
        )
        return value

    def _turn_face_down(self, items: Any) -> bool:
        """Shuffle a list lazily, if it can be replaced wherever the trial refers to it."""
        if type(items) not in (list, Shuffled) or not self._holds_whole_trial:
            return False
        slots = face_down(items, self._game.script, self._snapshots.equivalence_key)
        if type(items) is Shuffled:
            items.slots = slots
            return True
        try:
            self.stack[:] = self._snapshots.replaced(self.stack, items, Shuffled(slots))
        except Unstorable:
            return False
        self.has_shuffled = True
        return True


def _has_hooks(cls: type) -> bool:
    """Whether a class has methods that Python calls implicitly, such as `__init__`."""
    return any(
        isinstance(member, property | cached_property)
        or (
            name.startswith("__")
            and isinstance(member, FunctionType)
            and member.__module__ == cls.__module__
            and member.__code__.co_filename != "<string>"  # as `dataclass` writes its methods
        )
        for name, member in vars(cls).items()
    )


def _calls_back(callee: Any, arguments: list[Any]) -> bool:
    """Whether calling a builtin or other callable could run the user's code, such as a sort key."""
    is_plain = isinstance(callee, type | BuiltinFunctionType | MethodDescriptorType)
    return not is_plain or any(map(callable, arguments))


def _with_keyword_defaults(function: FunctionType, defaults: dict[str, Any]) -> FunctionType:
    function.__kwdefaults__ = defaults
    return function


def _unbound() -> NoReturn:
    raise UnboundLocalError("a variable is read before it has a value")


def _give_up(code: CodeType) -> NoReturn:
    raise Opaque(code)
