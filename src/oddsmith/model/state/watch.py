"""Catches a trial that leaves a change for the next one, even if a later trial undoes it."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, partial
from types import FrameType, MethodType
from typing import Any, NamedTuple

from oddsmith.errors import ModelError
from oddsmith.model.bytecode import Reference
from oddsmith.model.caches import entries_of
from oddsmith.model.drawing.routing import Routes, would_draw
from oddsmith.model.inventory import ATOMS, Inventory, PartialInventory
from oddsmith.model.model import Model
from oddsmith.model.places import Place
from oddsmith.model.state.aliases import GIVEN, Aliases, Use
from oddsmith.model.state.code import Code
from oddsmith.model.state.objects import (
    BUFFERS,
    CONTAINERS,
    SharedObject,
    Snapshot,
    attributes_of,
    mutable_objects,
    named_slots,
)
from oddsmith.model.state.scratch import scratch_globals
from oddsmith.model.state.tallies import Tallies

START_AFRESH = (
    "Trials must be independent, so make or copy whatever changes inside the model, as in "
    "`deck = list(DECK)`."
)
_EXAMPLE = """If it must last, as a shoe or a pity counter does, play all its rounds in one trial:

    def one_shoe():
        shoe, won, rounds = new_shoe(), 0, 0
        while len(shoe) > 52:
            won, rounds = won + play_round(shoe), rounds + 1
        return won, rounds

The mean win per round is then run.ratio(0, 1), or --ratio 0/1. For a cache, use functools.cache."""

# Data that seems read-only is compared whenever enough credit has built up. A unit of credit pays
# for comparing one item.
_CREDIT_PER_TRIAL, _CREDIT_PER_BATCH = 10, 30_000
_SLOW_CHECK = 200  # the cost of `Inventory.changed`, as a multiple of a snapshot's size
_MOST_PLAIN = 100  # immutable results after which a cache is no longer watched


def carried_state(model: Model, what: str, place: Place) -> ModelError:
    return ModelError(
        f"{model.name} carries state from trial to trial: it {what} at {place}. {START_AFRESH} "
        + _EXAMPLE
    )


class Changed(Exception):
    """A trial changed shared data. `Watch.blame` turns this into an error for the user."""


class _Watched(NamedTuple):
    found: SharedObject
    place: Place  # the line that reads the global or parameter which leads to it


class _Cache:
    def __init__(self, function: Any, place: Place) -> None:
        self.function, self.place, self.misses, self.plain = function, place, 0, 0


class Watch:
    """Detects changes to the data that trials share.

    Data that the code may change is compared after every trial. Data that seems read-only is
    compared only now and then.
    """

    def __init__(self, inventory: Inventory) -> None:
        self._inventory, self._model, code = inventory, inventory.model, Code(inventory)
        references = [each for each in inventory.references if inventory.may_run(each)]
        roots = [_root(each, is_given=not inventory.reader_of(each)) for each in references]
        self.tallies, self._written = Tallies(code, roots), code.written
        self.scratch = [it for it in scratch_globals(code) if it.key not in self.tallies.names]
        self._harmless, self.aliases = self.tallies.names, Aliases(code)
        self._globals = Snapshot((), self.scratch)
        self._code, self._seen, self._credit = code, set[tuple[int, str]](), 0
        self._mutable, self._read_only = dict[int, _Watched](), dict[int, _Watched]()  # by id
        self._answers: list[PartialInventory] = []
        self._add_roots(zip(roots, (each.place for each in references), strict=True))
        self._caches = [_Cache(it, place) for it, place in inventory.cached_functions.items()]
        for cache in self._caches:
            self._add_cached_results(cache, is_new=False)

    @property
    def is_needed(self) -> bool:
        """Whether `check` has anything to do between the ends of batches."""
        return bool(self._mutable or self._caches)

    def may_assign(self, reference: Reference) -> bool:
        """Whether a variable that a function assigns to is a tally or a scratch global."""
        function, name = self._inventory.reader_of(reference), reference.name
        assert function
        is_scratch = any(it.identity == (id(function.__globals__), name) for it in self.scratch)
        return name in self._harmless or (is_scratch and name not in function.__code__.co_freevars)

    def check(self, credit: int = _CREDIT_PER_TRIAL) -> None:
        """Raise `Changed` if the last trial left a change. `credit` pays for read-only data."""
        if not self._mutable_snapshot.is_intact():
            self._investigate(self._mutable_snapshot, self._mutable)
        if self._read_only:
            self._credit += credit
            if self._credit >= self._read_only_snapshot.size:
                self._credit = 0
                self._investigate(self._read_only_snapshot, self._read_only)
        for cache in self._caches:
            if cache.function.cache_info().misses != cache.misses:
                self._add_cached_results(cache, is_new=True)

    def end_batch(self) -> None:
        self.check(_CREDIT_PER_BATCH)

    def reset(self) -> None:
        """Put tallies and scratch globals back as they were before the run."""
        self.tallies.snapshot.restore()
        self._globals.restore_slots()

    def blame(self, error: Changed, play_again: Callable[[], object] = lambda: None) -> ModelError:
        """Undo the change, and find its line by playing the trial again."""
        if isinstance(cache := error.args[0], _Cache):
            cache.function.cache_clear()
            what = f"keeps its draws in the cache of `{cache.function.__name__}`"
            return carried_state(self._model, what, cache.place)
        snapshot, (found, place), attribute = error.args
        snapshot.restore()
        own = self._snapshot([found])
        place = self._line_that_changes(own, play_again) or self._written.get(
            attribute or found.name, place
        )
        for each in (self._mutable_snapshot, self._read_only_snapshot):
            each.restore()
        name = f"{found.label}.{attribute}" if attribute else found.label
        return carried_state(self._model, f"changes `{name}`", place)

    def _line_that_changes(self, snapshot: Snapshot, play: Callable[[], object]) -> Place | None:
        last, culprit = list[Place](), list[Place]()

        def step(frame: FrameType, event: str, _: object) -> Any:
            if culprit or not self._model.owns_code(frame.f_code, frame.f_globals):
                return None
            snapshot.restore_slots()
            if last and not snapshot.is_intact():
                culprit.extend(last)
            running = frame.f_back if event == "return" and frame.f_back else frame
            last[:] = [Place(running.f_code.co_filename, running.f_lineno)]
            return step

        previous = sys.gettrace()
        sys.settrace(step)
        try:
            with suppress(BaseException):  # it may be cut short in any way, as the solver does
                play()
        finally:
            sys.settrace(previous)
        return culprit[0] if culprit else None

    def _add_roots(self, roots: Iterable[tuple[SharedObject, Place]]) -> None:
        is_barred, has_read_only_rows = self._harmless.__contains__, self._has_read_only_rows
        for root, place in roots:
            for found in mutable_objects(
                [root], self._model, self._seen, is_barred, has_read_only_rows
            ):
                tier = self._mutable if self._may_change(found) else self._read_only
                tier.setdefault(id(found.thing), _Watched(found, place))
        self._read_only = {
            key: each for key, each in self._read_only.items() if key not in self._mutable
        }
        self._take_snapshots()

    def _may_change(self, found: SharedObject) -> bool:
        """False if the code provably only reads this object."""
        thing, name, depth = found.thing, found.name, found.depth
        if self._code.has_reflection or self._is_written(found):
            return True
        if isinstance(thing, BUFFERS):  # whose slices and rows are views
            uses = self.aliases.uses(name, depth + max(getattr(thing, "ndim", 1), 1) - 1)
            return not uses.isdisjoint((Use.CHANGED, Use.CHANGED_IN_A_SLICE))
        return isinstance(thing, CONTAINERS) and Use.CHANGED in self.aliases.uses(name, depth)

    def _has_read_only_rows(self, table: SharedObject) -> bool:
        rows = table.thing.values() if isinstance(table.thing, dict) else table.thing
        if not set(map(type, rows)) <= {*ATOMS, list, dict, tuple}:
            return False
        return Use.CHANGED not in self.aliases.uses(table.name, table.depth + 1)

    def _is_written(self, found: SharedObject) -> bool:
        names = self._written.keys() - self._harmless
        return found.name.partition("[")[0] in names or any(named_slots(found, names))

    def _take_snapshots(self) -> None:
        self._mutable_snapshot = self._snapshot([each.found for each in self._mutable.values()])
        self._read_only_snapshot = self._snapshot([each.found for each in self._read_only.values()])

    def _snapshot(self, objects: list[SharedObject]) -> Snapshot:
        """A snapshot of these objects, whose slots are the tallies and scratch globals."""
        slots = [slot for each in objects for _, slot in named_slots(each, self._harmless)]
        return Snapshot((each.thing for each in objects), slots + self.scratch)

    def _investigate(self, snapshot: Snapshot, tier: dict[int, _Watched]) -> None:
        """Raise `Changed` if a snapshot differs, unless the change is harmless.

        It is harmless when a `defaultdict` or a `cached_property` merely fills up.
        """
        snapshot.restore_slots()
        if snapshot.is_intact():
            return
        changed = {id(thing): name for thing, name in snapshot.changed()}
        culprits = [tier[key] for key in changed]
        self.reset()
        if any(self._reveals_earlier_trials(each.found) for each in culprits) or (
            culprits and any(each.changed() for each in (self._inventory, *self._answers))
        ):
            culprit = max(culprits, key=lambda each: self._is_written(each.found))
            raise Changed(snapshot, culprit, changed[id(culprit.found.thing)])
        self._credit -= _SLOW_CHECK * snapshot.size * (tier is self._read_only)
        self._seen -= {(id(each.found.thing), each.found.name) for each in culprits}
        self._add_roots((each.found, each.place) for each in culprits)
        for each in (it for it in culprits if not self._is_written(it.found)):
            self._mutable.pop(
                key := id(each.found.thing), None
            )  # or every fill would be investigated
            self._read_only[key] = each
        self._take_snapshots()

    def _reveals_earlier_trials(self, found: SharedObject) -> bool:
        """Whether a filled `defaultdict` or `cached_property` reveals earlier trials.

        The first does if the code counts or iterates over its keys, and the second if it draws.
        """
        if isinstance(thing := found.thing, defaultdict):
            uses = self.aliases.uses(found.name, found.depth)
            return not uses.isdisjoint((Use.MEASURED, Use.ITERATED))
        filled = (getattr(type(thing), name, None) for name in attributes_of(thing))
        lazy = (each for each in filled if isinstance(each, cached_property))
        return any(would_draw(partial(each.func, thing)) for each in lazy)

    def _add_cached_results(self, cache: _Cache, is_new: bool) -> None:
        """Watch the mutable results in a cache, which all later trials share."""
        function, name = cache.function, f"{cache.function.__name__}()"
        if (
            is_new
            and not cache.plain
            and Routes(PartialInventory(self._model, [function])).has_draws
        ):
            raise Changed(cache)
        misses = function.cache_info().misses
        count, cache.misses = min(abs(misses - cache.misses), _MOST_PLAIN), misses
        answers = [answer for _, _, answer in entries_of(function, last=count)]
        roots = [SharedObject(each, name, "", 1) for each in answers]
        if any(mutable_objects(roots, self._model, set())) and len(self._answers) < _MOST_PLAIN:
            self._answers.append(PartialInventory(self._model, answers))
            self._add_roots((each, cache.place) for each in roots)
        elif is_new:
            cache.plain += count
            self._caches = [each for each in self._caches if each.plain < _MOST_PLAIN]


def _root(reference: Reference, is_given: bool) -> SharedObject:
    """Code reaches the model's parameters through local variables, which are no lasting names."""
    name = GIVEN if is_given else reference.name.rpartition(".")[2]
    label = "self" if is_given and isinstance(reference.value, MethodType) else reference.name
    return SharedObject(reference.value, label, name, int(is_given))
