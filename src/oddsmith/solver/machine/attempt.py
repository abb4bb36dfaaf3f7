"""What all runs of the machine share during one attempt to solve a game."""

import operator
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from itertools import chain
from types import CodeType, FunctionType
from typing import Any

from oddsmith.model.drawing.lazy import LazyRng
from oddsmith.model.inventory import slot_values
from oddsmith.model.places import Place
from oddsmith.solver.game import Game
from oddsmith.solver.machine.program import Program, can_run, has_cleanup, pausable
from oddsmith.solver.signals import LEVELS, Refuted
from oddsmith.solver.tables.codes import Codebook
from oddsmith.solver.tables.rows import Lotteries

_TWINS = "oddsmith.solver.machine.twins"
_MOST_RECORDS = 2000
_END = object()  # follows each record's parts, so that a change of length shows
_HOOKS = ("__del__", "__new__")


class _SharedRng(LazyRng):
    """One rng for every row and every stream."""

    __slots__ = ()

    def __hash__(self) -> int:
        raise Refuted  # a cache that knew it would carry one path's draws into another


class Attempt:
    """The solver assumes whatever makes a game smaller, until the model refutes it.

    `refuted` has the assumptions that earlier attempts gave up, and `drawing` the code of the
    functions that are known to draw.
    """

    def __init__(self, game: Game, refuted: set[Hashable], drawing: set[CodeType]) -> None:
        self.game, self.refuted, self.drawing = game, refuted, drawing
        self.rng = _SharedRng(game.script, game.threshold)
        self.book = Codebook(game.model.owns)
        self.book.share_only(self.book, self.rng, game.script, *game.context.routes.shared)
        self.book.share(game.purity.inventory.data())
        self.lotteries = Lotteries(self.book)
        self.counters = set[str]()
        self.solved: dict[Hashable, int | None] = {}  # calls, and the lottery of each
        self.shapes: dict[Hashable, Any] = {}
        self.growth = Counter[Place]()  # the work that each line has caused
        self._programs: dict[tuple[int, int], Program | None] = {}
        self._is_plain: dict[type, bool] = {}
        self._records: dict[type, tuple[list[Any], list[Any]]] = {}

    def program(self, function: FunctionType) -> Program | None:
        """None for a function that only Python can run."""
        key = id(code := function.__code__), id(function.__globals__)
        if key not in self._programs:
            self.book.share_only(code, function.__globals__)  # so that the ids are not reused
            self._programs[key] = self._new_program(function)
        return self._programs[key]

    def is_plain(self, kind: type) -> bool:
        """Whether this is a class of the user's, whose objects are nothing but their attributes."""
        if kind not in self._is_plain:
            self._is_plain[kind] = kind is not object and all(
                base.__module__ in ("collections.abc", "abc", "typing")
                or (self.game.model.owns(base) and not any(it in vars(base) for it in _HOOKS))
                for base in kind.__mro__[:-1]
            )
        return self._is_plain[kind]

    def freeze(self, thing: Any) -> int | None:
        """Share a card that the trial has made, on the assumption that it never changes."""
        kind: Any = type(thing)
        if ("unchanging", kind) in self.refuted:
            return None
        if kind in (list, dict):
            parts = thing if kind is list else thing.values()
        elif self.is_plain(kind):
            parts = _Attributes(thing) if hasattr(kind, "__slots__") else vars(thing).values()
        else:
            return None
        keys = thing if kind is dict else ()
        if any(self.book.code(each) is None for each in (*parts, *keys)):
            return None
        views, saved = self._records.setdefault(kind, ([], []))
        if len(views) == _MOST_RECORDS:
            raise Refuted(("unchanging", kind))
        views += parts, (_END,)
        saved += *parts, _END
        self.book.share_only(thing)
        return self.book.code(thing)

    def check_shared(self) -> None:
        """Raise if the model has changed shared data."""
        self.check_records()
        self.game.check_state()

    def check_records(self) -> None:
        for kind, (views, saved) in self._records.items():
            if not all(map(operator.is_, chain.from_iterable(views), saved)):
                raise Refuted(("unchanging", kind))

    def has_record(self, value: Any) -> bool:
        """Whether a value is, or holds, an object of a class that `freeze` has shared."""
        parts = value if issubclass(type(value), tuple | frozenset) else ()
        return type(value) in self._records or any(map(self.has_record, parts))

    def _new_program(self, function: FunctionType) -> Program | None:
        is_users, code = self.game.model.owns(function), function.__code__
        if not (is_users or function.__module__ == _TWINS) or pausable(code) in self.refuted:
            return None
        routine = self.game.context.watch.tallies.routine(code)
        if has_cleanup(routine):
            raise Refuted(*LEVELS)
        if not can_run(routine):
            return None
        program = Program(function, routine, is_users)
        self.book.share(program.constants)
        self.counters |= program.counters
        return program


class _Attributes(Iterable[Any]):
    """The current values of an object's slots and other attributes."""

    def __init__(self, thing: Any) -> None:
        self._thing = thing

    def __iter__(self) -> Iterator[Any]:
        return chain(
            slot_values(self._thing).values(), getattr(self._thing, "__dict__", {}).values()
        )
