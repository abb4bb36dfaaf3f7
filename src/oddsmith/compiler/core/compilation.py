"""What the functions of one compilation share."""

import time
from collections import deque
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from types import NoneType
from typing import Any, NamedTuple

from oddsmith.compiler.core.errors import Cause, TooCostly
from oddsmith.compiler.core.image import Image
from oddsmith.compiler.core.kinds import Cell, Facts, Foreign, Kind, Known
from oddsmith.compiler.core.llvm import I64, Word
from oddsmith.model.model import Model
from oddsmith.model.patching import original_of
from oddsmith.model.places import Place

BUDGET = 60.0  # seconds, after which the interpreter takes over
# A constant tuple of up to this length keeps a kind for each item, even if the kinds are alike.
FEW_PARTS = 3
_MOST_LABELS = 64

Classifier = Callable[["Compilation", Any], Kind | None]


class Language(NamedTuple):
    """Everything that compiles. Each function or method maps to a `Rule` or a twin."""

    # Keyed by the id of the original function, or by the qualified name of a class method.
    functions: Mapping[int | str, Any]
    methods: Mapping[type, Mapping[str, Any]]
    classifiers: Sequence[Classifier]


class Compilation:
    """The state that all functions of one program share while they are being emitted."""

    def __init__(self, model: Model, language: Language, needs_cdfs: bool = False) -> None:
        self.model, self.language, self.needs_cdfs = model, language, needs_cdfs
        self.facts, self.image = Facts(), Image()
        self.deadline = time.monotonic() + BUDGET
        self.readings: list[tuple[Any, str]] = []  # attributes that are compiled in
        self.declarations: dict[str, str] = {}
        # Each of these is numbered from 1, in the order of its keys.
        self.reasons: dict[tuple[Cause, str], int] = {}
        self.places: dict[Place, int] = {}
        self.errors: dict[type[BaseException], int] = {}
        self.regions = {"context": 1}
        self.streams: dict[str, int] = {}
        self.context_words = 0
        self.cleared_slots: list[int] = []  # words of the context that each trial starts at 0
        self.deferred: list[Callable[[], object]] = []
        # Holds each constant, so that its id is not reused.
        self._kinds: dict[int, tuple[Any, Kind]] = {}
        self._unclassified: deque[Callable[[], None]] = deque()
        self._is_classifying = False
        self._labels: set[str] = set()
        self._derived: dict[object, Any] = {}

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise over_budget()

    def once(self, key: object, derive: Callable[[], Any]) -> Any:
        """Memoise `derive` under a key, so that what is inferred about its result is kept."""
        if key not in self._derived:
            self._derived[key] = derive()
        return self._derived[key]

    def read(self, owner: Any, name: str) -> Any:
        """Read an attribute to compile it in, and record that for `Program.is_current`.

        The value may come from somewhere that the model's inventory does not see.
        """
        if (id(owner), name) not in self._derived:
            self.readings.append((owner, name))
        return self.once((id(owner), name), lambda: original_of(getattr(owner, name)))

    def cell(self, key: Hashable = None) -> Cell:
        """A new cell, or the one that the whole program knows by this key."""
        if key is None:
            return Cell(self.facts)
        cell: Cell = self.once((Cell, key), self.cell)
        return cell

    def slot(self, key: Hashable, words: int = 1, is_cleared: bool = False) -> int:
        """The position in the context of a key's words, which are reserved on first use."""

        def reserve() -> int:
            self.context_words += words
            self.cleared_slots += [self.context_words - words] * is_cleared
            return self.context_words - words

        position: int = self.once(("slot", key), reserve)
        return position

    def later(self, work_out: Callable[[], object], key: Hashable = None) -> Word:
        """A placeholder for a literal known only after inference, such as an object's size."""
        if key is not None:
            word: Word = self.once(("later", key), lambda: self.later(work_out))
            return word
        self.deferred.append(work_out)
        return Word(I64, f"@later{len(self.deferred) - 1}")

    def kind_of(self, thing: Any) -> Kind:
        """The kind of a constant or a parameter, with all that it holds."""
        if known := self._kinds.get(id(thing)):
            return known[1]
        was_classifying, self._is_classifying = self._is_classifying, True
        try:
            kinds = (classify(self, thing) for classify in self.language.classifiers)
            kind = next(filter(None, kinds), None) or _opaque(thing)
            self._kinds[id(thing)] = thing, kind
            while self._unclassified and not was_classifying:
                self.check_time()
                self._unclassified.popleft()()
        finally:
            self._is_classifying = was_classifying
        return kind

    def admit(self, cell: Cell, things: Any) -> Cell:
        """Widen a cell to hold these objects. The work is queued, as data may be deep or cyclic."""

        def widen() -> None:
            self.note_labels(things)
            groups: dict[object, list[Any]] = {}
            for each in things:
                groups.setdefault(_group_key(each), []).append(each)
            for first, *others in groups.values():
                cell.widen(kind := self.kind_of(first))
                if not _is_flat(first):
                    self._admit_other_rows(cell, kind, others)

        self.classify_later(widen)
        return cell

    def _admit_other_rows(self, cell: Cell, kind: Kind, others: list[Any]) -> None:
        """Give a table's other rows the kind of its first, which saves making a kind for each."""
        new = {id(each): each for each in others if id(each) not in self._kinds}
        if new and kind.admit_constants(self, [*new.values()]):
            self._kinds |= {key: (each, kind) for key, each in new.items()}
            others = [each for each in others if id(each) not in new]
        for each in {id(each): each for each in others}.values():
            self.check_time()
            cell.widen(self.kind_of(each))

    def note_labels(self, things: Collection[Any]) -> None:
        """Note the identifiers in a short table, as the model may pass them to `setattr`."""
        if len(things) <= _MOST_LABELS:
            names = {each for each in things if type(each) is str and each.isidentifier()}
            if not names <= self._labels:
                self._labels |= names
                self.cell("labels").notify()

    @property
    def labels(self) -> set[str]:
        self.cell("labels").watch()
        return self._labels if len(self._labels) <= 2 * _MOST_LABELS else set()

    def classify_later(self, step: Callable[[], None]) -> None:
        self._unclassified.append(step)


def over_budget() -> TooCostly:
    return TooCostly(f"takes over {BUDGET:g} seconds to compile; split its longest functions")


def number(numbering: dict[Any, int], key: object) -> int:
    """The number of a key, from 1. A new key gets the next number."""
    return numbering.setdefault(key, len(numbering) + 1)


def _is_flat(thing: Any) -> bool:
    """Whether an object's kind follows from its `_group_key` alone."""
    if type(thing) is tuple:
        return len(thing) <= FEW_PARTS and all(map(_is_flat, thing))
    return type(thing) in (float, str, bool, NoneType) or (
        type(thing) is int and -(2**63) <= thing < 2**63
    )


def _group_key(thing: Any) -> object:
    is_flat = _is_flat(thing)
    return (
        tuple(map(_group_key, thing))
        if is_flat and type(thing) is tuple
        else (type(thing), is_flat)
    )


def _opaque(thing: Any) -> Kind:
    """The kind of an object that no module classifies."""
    goes_by_identity = thing is None or type(thing).__eq__ is object.__eq__
    return Known(thing) if goes_by_identity or callable(thing) else Foreign(type(thing))
