"""Redirects a script's draws from `random` and `numpy.random` to the rng of the trial.

This covers both modules under any alias, generators that the script made beforehand, and those that
a trial makes without a seed. Their draws keep their distributions, types and errors. A generator
that a trial seeds from its own draws is left alone, and runs interpreted.

While trials are played, each method of the generators' classes is replaced by one that checks
whether this thread is in a trial and whether the generator is the script's. If not, it calls the
original. A method that was bound beforehand, such as `random.randint`, is rebound wherever the
model keeps it.
"""

import functools
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from types import FrameType, ModuleType
from typing import Any

import numpy as np

from oddsmith.model.bytecode import Reference
from oddsmith.model.drawing import c_draws, like_numpy, like_random
from oddsmith.model.drawing.basic import TooManyDraws
from oddsmith.model.drawing.rng import Rng
from oddsmith.model.drawing.seeded import SeededTrial
from oddsmith.model.inventory import Inventory
from oddsmith.model.patching import REBINDING, Patches, Slot, made_once, original_of
from oddsmith.model.places import Place
from oddsmith.model.stand_in_slots import slots_holding

METHODS: dict[type, dict[str, str]] = {  # by class: a generator's method name to the rng's
    random.Random: like_random.METHODS,
    np.random.Generator: like_numpy.GENERATOR_METHODS,
    np.random.RandomState: like_numpy.LEGACY_METHODS,
}
MAKERS: tuple[Any, ...] = (random.Random, np.random.default_rng, np.random.RandomState)
RESEEDING = ("seed", "setstate", "set_state")

_GLOBAL = {random: random.random.__self__, np.random: np.random.rand.__self__}  # type: ignore[attr-defined]
_ANY_GENERATOR = np.random.default_rng(0)  # stands for each one that a trial makes without a seed
_MOST_REPEATS = 200  # times in a row that a line may give the same seed
_LEAVE_IT_OUT = (
    "Leave the seed out, or move the call to the top of the script. To repeat a run, use seed= or "
    "--seed."
)


def is_generator(thing: Any) -> bool:
    return issubclass(type(thing), tuple(METHODS)) and not isinstance(thing, random.SystemRandom)


def generator_of(method: Any) -> Any:
    """The generator that a library's method is bound to, or None for anything else."""
    owner = getattr(method, "__self__", None) if callable(method) else None
    if not is_generator(owner):
        return None
    cls, name = _base_of(owner), method.__name__
    return owner if getattr(type(owner), name, None) is getattr(cls, name, 0) else None


def _base_of(generator: Any) -> type:
    return next(cls for cls in METHODS if isinstance(generator, cls))


class Routes:
    """The generators that a model can reach, by id, and the slots that hold their methods."""

    def __init__(self, inventory: Inventory) -> None:
        self._model = model = inventory.model
        things = [thing for _, thing in inventory.foreign]
        things += [it for _, _, it in inventory.objects if is_generator(it)]
        held = {
            id(it): it for each in things if is_generator(it := getattr(each, "__self__", each))
        }
        libraries = {_library_of(each) for each in things}
        self.has_draws = bool(held or libraries & {"random", "numpy.random"})
        self.is_needed = self.has_draws or not model.takes_rng
        self._has_numpy = bool(libraries - sys.stdlib_module_names - {"oddsmith"})
        self.generators = held | {id(it): it for it in (*_GLOBAL.values(), _ANY_GENERATOR)}
        modules: list[ModuleType] = [random, np.random] if self._has_numpy else [random]
        found = slots_holding(inventory, modules, self.stand_in) if self.is_needed else ()
        self.slots: list[tuple[Slot, Any]] = [*found]
        self._fixed_seeds = _lines_with_fixed_seeds(inventory.references)
        self._seeds: dict[Place, tuple[str, int]] = {}  # each line's last seed, and its repeats

    @property
    def shared(self) -> list[Any]:
        """The generators, patched methods and stand-ins that a trial may hold references to."""
        methods = (
            (it for cls in METHODS for it in _methods_of(cls).values()) if self.is_needed else ()
        )
        return [*self.generators.values(), *methods, *(each for _, each in self.slots)]

    def stand_in(self, thing: Any) -> Any:
        """The replacement for a generator's method or `default_rng`, or else `thing` itself."""
        if thing is MAKERS[1]:
            return _default_rng
        generator = generator_of(thing)
        method = None if generator is None else _methods_of(_base_of(generator)).get(thing.__name__)
        if not method:
            return thing
        if isinstance(generator, random.Random) and thing.__name__ in c_draws.NAMES:
            return c_draws.builtin(thing.__name__, _block, method.__get__(generator))
        return method.__get__(generator)

    @contextmanager
    def applied(self) -> Iterator["Route"]:
        with ExitStack() as stack:
            stack.enter_context(_patches(random.Random).applied())
            if self._has_numpy:
                stack.enter_context(_patches(np.random.Generator, np.random.RandomState).applied())
            stack.enter_context(REBINDING.applied(self.slots))
            stack.callback(_block.reset, _block.set(0))  # hides an enclosing trial's block
            stack.callback(_route.reset, _route.set(route := Route(self)))
            yield route

    def is_called_by_script(self, frame: FrameType) -> bool:
        return self._model.owns_code(frame.f_code, frame.f_globals)

    def check_seed(self, seed: Any, frame: FrameType, has_drawn: bool) -> None:
        """Raise if a seed given inside a trial seems fixed, rather than made from its draws."""
        place = Place(frame.f_code.co_filename, frame.f_lineno)
        is_fixed = place in self._fixed_seeds
        if not self._model.takes_rng:
            last, repeats = self._seeds.get(place, ("", 0))
            self._seeds[place] = repr(seed), (repeats := repeats + 1 if repr(seed) == last else 0)
            is_fixed |= not has_drawn or repeats > _MOST_REPEATS
        if is_fixed:
            raise RuntimeError(
                f"A generator with the seed {seed!r:.30} inside a trial would give every trial "
                f"the same draws. {_LEAVE_IT_OUT}"
            )


class Route:
    """Where one thread's draws go. `rng` is None between trials."""

    __slots__ = ("_draws_left", "generators", "made", "rng", "routes")

    def __init__(self, routes: Routes) -> None:
        self.routes, self.generators = routes, routes.generators
        self.rng: Rng | None = None
        self._draws_left = 0  # when the trial began
        self.made: dict[int, Any] = {}  # the generators that this trial made without a seed

    def start(self, rng: Rng) -> None:
        self.rng, self._draws_left, self.made = rng, rng._trial.draws_left, {}

    @contextmanager
    def to(self, rng: Rng, block: int) -> Iterator[None]:
        """Send draws to `rng` meanwhile. `block` is the address of its `c_draws` block, or 0."""
        before, token = (self.rng, self._draws_left, self.made), _block.set(block)
        self.start(rng)
        try:
            yield
        finally:
            _block.reset(token)
            self.rng, self._draws_left, self.made = before

    def rng_of(self, generator: Any) -> Rng | None:
        return self.rng if id(generator) in self.generators or id(generator) in self.made else None

    def takes_over(self, seed: Any, caller: FrameType) -> bool:
        """Whether a generator that is being made with this seed is to draw from the trial."""
        if self.rng is None or not self.routes.is_called_by_script(caller):
            return False
        if seed is not None and not is_generator(seed):
            self.routes.check_seed(seed, caller, self.rng._trial.draws_left < self._draws_left)
        return seed is None


_route = ContextVar[Route | None]("route", default=None)
_block = ContextVar("block", default=0)
current_route = _route.get


def would_draw(call: Callable[[], object]) -> bool:
    """Whether a call draws from the script's generators. The call is stopped at its first draw."""
    if route := current_route():
        try:
            with route.to(Rng(SeededTrial(0, 0, max_draws=0)), 0), suppress(Exception):
                call()
        except TooManyDraws:
            return True
    return False


def rng_method(callee: Any) -> Callable[..., Any] | None:
    """The method of the rng that a call would be sent to in this trial, if any."""
    generator, route = generator_of(callee := original_of(callee)), _route.get()
    if generator is None or route is None or not route.rng_of(generator):
        return None
    name = METHODS[_base_of(generator)].get(callee.__name__)
    return getattr(route.rng, name) if name else None


def _patched_draw(cls: type, name: str) -> Callable[..., Any]:
    original, own = getattr(cls, name), METHODS[cls].get(name)
    library = {random.Random: "_pythons", np.random.Generator: "_numpys"}.get(cls, "_numpys_legacy")

    @functools.wraps(original)
    def draw(generator: Any, /, *args: Any, **options: Any) -> Any:
        if route := current_route():
            rng = route.rng if id(generator) in route.generators else route.rng_of(generator)
            if rng and own:
                return getattr(rng, own)(*args, **options)
            if rng:
                return rng._by_library(library, name, *args, **options)
        return original(generator, *args, **options)

    return draw


def _patched_seed(cls: type, name: str) -> Callable[..., Any]:
    original = getattr(cls, name)

    @functools.wraps(original)
    def seed(generator: Any, /, *args: Any, **options: Any) -> Any:
        if not ((route := current_route()) and route.rng_of(generator)):
            return original(generator, *args, **options)
        if (given := _first(args, options)) is None:  # reseeding without a seed changes nothing
            return None
        if id(generator) not in route.made:
            raise RuntimeError(
                f"`{name}({given!r:.30})` inside a trial resets a generator that all trials share, "
                f"and could give every trial the same draws. {_LEAVE_IT_OUT} To repeat draws "
                "within a trial, make one there, as in `random.Random(random.getrandbits(60))`."
            )
        route.takes_over(given, sys._getframe(1))
        del route.made[id(generator)]
        return original(generator, *args, **options)

    return seed


def _first(args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    return next(iter([*args, *options.values()]), None)


def _patched_init(cls: type) -> Callable[..., Any]:
    original = cls.__init__  # type: ignore[misc]

    def start(generator: Any, /, *args: Any, **options: Any) -> None:
        original(generator, *args, **options)
        if (route := current_route()) and route.takes_over(_first(args, options), sys._getframe(1)):
            route.made[id(generator)] = generator

    return start


@functools.wraps(np.random.default_rng)
def _default_rng(seed: Any = None) -> Any:
    is_routed = (route := current_route()) and route.takes_over(seed, sys._getframe(1))
    return _ANY_GENERATOR if is_routed else MAKERS[1](seed)


def _patched_reduce(cls: type) -> Callable[..., Any]:
    """A `__reduce__` that refuses to copy a redirected generator.

    Such a generator's state never advances, so a copy would give every trial the same draws.
    """
    original: Any = cls.__reduce__

    def reduce(generator: Any) -> Any:
        if (route := current_route()) and route.rng_of(generator):
            raise RuntimeError(
                "A generator cannot be copied inside a trial. Keep it outside what you copy, or "
                "draw from `random` itself."
            )
        return original(generator)

    return reduce


@made_once
def _methods_of(cls: type) -> dict[str, Any]:
    names = (it for it in dir(cls) if not it.startswith("_") and callable(getattr(cls, it)))
    methods = {
        name: (_patched_seed if name in RESEEDING else _patched_draw)(cls, name)
        for name in names
        if name not in ("getstate", "get_state")
    }
    making = {} if cls is np.random.Generator else {"__init__": _patched_init(cls)}
    return methods | making | {"__reduce__": _patched_reduce(cls)}


@made_once
def _patches(*classes: type) -> Patches:
    return Patches({(cls, name): it for cls in classes for name, it in _methods_of(cls).items()})


def _library_of(thing: Any) -> str:
    name = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", None)
    name = str(name or type(getattr(thing, "__self__", thing)).__module__)
    return "numpy.random" if name.startswith("numpy.random") else name.partition(".")[0]


def _lines_with_fixed_seeds(references: list[Reference]) -> set[Place]:
    """The lines that make a generator from constants alone."""
    making = (it for it in references if any(original_of(it.value) is each for each in MAKERS))
    return {it.place for it in making if not it.takes_local}
