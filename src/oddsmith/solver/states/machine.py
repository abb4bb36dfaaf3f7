"""Runs segments on a stack of its own, which can be stored between two draws."""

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
from oddsmith.solver.states.errors import Opaque, Unfaithful, Unstorable
from oddsmith.solver.states.segments import Rewritten, rewrite
from oddsmith.solver.states.shuffles import Shuffled, dealt, face_down
from oddsmith.solver.states.snapshots import Snapshots

START = b""
_SHUFFLES = Rng.shuffle, Rng._random_shuffle, Rng._numpy_shuffle
_DEEPEST = 2000  # frames; Python itself stops near half of that

Frame = tuple[Any, ...]


class Signal(Enum):
    UNBOUND = auto()  # the value of a variable that has none
    DONE = auto()  # what an iterator gives after its last item
    LOOP = auto()  # the top frame starts another round of a loop
    DRAW = auto()  # the top frame draws


UNBOUND, DONE, LOOP, DRAW = Signal


class _SharedRng(LazyRng):
    """One rng for every path and every stream."""

    __slots__ = ()

    def __hash__(self) -> int:
        raise Unfaithful  # a cache that knew it would carry one path's draws into another


class Generator:
    """A generator whose paused frame is plain data."""

    def __init__(self, machine: "Machine", code: CodeType) -> None:
        self.machine, self.code = machine, code
        self.frame: Frame | None = None  # None after its end, and empty if it is not at a pause

    def resume(self) -> Any:
        if self.frame is None:
            return self.end(None)
        if not self.frame:
            raise Unfaithful  # it is running, has failed or was closed
        self.machine.stack.append(self.frame)
        self.frame = ()
        return None

    def end(self, value: Any) -> Any:
        self.frame, self.machine.returned = None, value
        return DONE

    def close(self) -> None:
        """Python calls this on dropping a generator that is in a `yield from` of this one.

        Segments drop a variable after its last use, which may be sooner than Python would.
        """
        self.frame = self.frame and ()

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        """For code that cannot pause, and so neither can the generator."""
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
        """For the rest of what a generator has, such as `send`, it has to be a real one."""
        raise Opaque(self.code) if name in vars(GeneratorType) else AttributeError(name)


class Machine:
    """Plays a game from a stored state to the next.

    `opaque` has the code objects that run as they are, and None means the whole model. Without
    `stand_ins`, sets and shuffled lists are never replaced by versions that merge better.
    """

    def __init__(self, game: Game, opaque: set[CodeType] | None, stand_ins: bool) -> None:
        self._game, self._opaque = game, opaque
        self.stack: list[Frame] = []
        self.returned: Any = None  # by the generator that ended last
        self.has_shuffled = self.has_drawn = self.draws_unseen = False
        self._is_routed = game.context.routes.is_needed
        self._is_whole = True  # whether the stack holds all of the trial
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
        """Go on from a state until the trial ends, or can be stored after `has_drawn` was set."""
        stack, model, value = self.stack, self._game.model, None
        self.has_drawn = self.draws_unseen = False
        stack[:] = self._snapshots.load(state) if state else ()
        if self._has_hooks:
            self._before_unseen_code()
        if self._is_routed and (route := current_route()):
            route.start(self._rng)
        if self._opaque is None:
            value = self._game.context.play(self._game.new_rng())
        elif not state:
            value = self._call(
                self._game.context.function, (self._rng,) * model.takes_rng, model.params
            )
        while stack:
            # Just before a draw, the most variables are done with. A draw inside opaque code
            # gives no such warning, so the next round of a loop has to do.
            if (value is DRAW and self.has_drawn) or (value is LOOP and self.draws_unseen):
                self.draws_unseen = False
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
        stack, floor, was_whole = self.stack, len(self.stack), self._is_whole
        self._is_whole = False
        try:
            value = begin()
            while len(stack) > floor:
                segment, *variables = stack.pop()
                value = segment(value, *variables)
            return value
        finally:
            self._is_whole = was_whole
            del stack[floor:]

    def _call(self, callee: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """The result of a call, unless it pushes a frame that will give the result."""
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
        if is_lazy and (twin := consumers.TWINS.get((id(callee), *keywords))):
            return self._enter(twin, args, keywords)
        if self._may_copy_sets and _calls_back(callee, [*args, *keywords.values()]):
            self._before_unseen_code()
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
                self._before_unseen_code()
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

    def _before_unseen_code(self) -> None:
        """Code that runs as it is could copy a stored set, and with it an order that is made up."""
        if self._may_copy_sets and self._snapshots.has_stored_sets:
            raise Unfaithful

    def _rewrite(self, function: FunctionType) -> Rewritten | None:
        self._snapshots.share(function.__code__, function.__globals__)  # and keeps their ids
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
        was_unseen = self.draws_unseen
        value = method(self._rng, *args, **dict(keywords))
        self.draws_unseen = was_unseen or (self.draws_unseen and not self._is_whole)
        return value

    def _turn_face_down(self, items: Any) -> bool:
        """Shuffle a list lazily, if it can be replaced wherever the trial refers to it."""
        if type(items) not in (list, Shuffled) or not self._is_whole:
            return False
        slots = face_down(items, self._game.script, self._snapshots.likeness)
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
    """Whether Python calls some of a class's code by itself, as it does `__init__`."""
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
    """Whether a call that is not to a function could run one, as `sorted` does its key."""
    is_plain = isinstance(callee, type | BuiltinFunctionType | MethodDescriptorType)
    return not is_plain or any(map(callable, arguments))


def _with_keyword_defaults(function: FunctionType, defaults: dict[str, Any]) -> FunctionType:
    function.__kwdefaults__ = defaults
    return function


def _unbound() -> NoReturn:
    raise UnboundLocalError("a variable is read before it has a value")


def _give_up(code: CodeType) -> NoReturn:
    raise Opaque(code)
