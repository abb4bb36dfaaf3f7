"""`sweep`: simulates or solves a model at each value of one or two parameters."""

import hashlib
import inspect
import itertools
import math
import os
from collections.abc import Callable, Iterable, Mapping, Set
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from oddsmith.errors import InputError, OddsmithError, suggestion, yes_or_no
from oddsmith.model.model import Model
from oddsmith.model.recipe import Recipe, source_of
from oddsmith.random.streams import Seed
from oddsmith.report.notebook import NotebookBar
from oddsmith.simulation.checkpoints import checkpoint_and_seed
from oddsmith.simulation.options import Function, Params
from oddsmith.simulation.results import Interrupted
from oddsmith.simulation.run_loop import Progress
from oddsmith.simulation.simulate import simulate
from oddsmith.storage import Location
from oddsmith.sweeps.results import Sweep

MOST_POINTS = 10_000
_NOT_IN_RECIPE = ("workers", "executor", "compile")


def sweep(
    model: Function,
    over: Mapping[str, Iterable[Any]],
    *,
    params: Params = None,
    exact: bool = False,
    seed: Seed = None,
    checkpoint: Location | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Sweep:
    """The odds at each value of a parameter, or at each pair of values of two.

    >>> def hits(rng, armour):
    ...     return rng.die(20) >= armour
    >>> sweep(hits, {"armour": range(12, 21)}, exact=True)[16].mean
    Fraction(1, 4)

    The other keywords are those of `simulate`, or with `exact=True` those of `exact`. Every point
    is simulated with the same seed, so neighbours differ by little noise. Each gives what
    `simulate` would give there, and the model compiles once for values of one type.

    `checkpoint` is a folder, which gets a file for each point. `progress` is called with the trials
    done and expected in the whole sweep, or with `exact=True` the points.
    """
    axes, is_exact = _axes(over, params), yes_or_no("exact", exact)
    verb = _verb(is_exact, options | {"seed": seed, "checkpoint": checkpoint})
    points = [dict(zip(axes, each, strict=True)) for each in itertools.product(*axes.values())]
    first = Model.of(model, {**(params or {}), **points[0]})
    folder = None if checkpoint is None else _folder(checkpoint)
    stored = next(iter(sorted(folder.glob("*.checkpoint"))), None) if folder else None
    seeding = {} if is_exact else {"seed": checkpoint_and_seed(stored, seed)[1]}
    shown = {name: value for name, value in options.items() if name not in _NOT_IN_RECIPE}
    listed = {name: [*values] for name, values in axes.items()}
    recipe = Recipe.of(
        "sweep", [first], over=listed, params=params, exact=is_exact, **seeding, **shown
    )
    results = list[Any]()

    def report(done: int, expected: int) -> None:
        before = sum(getattr(each, "trials", 0) for each in results)
        (progress or bar)(before + done, before + expected * (len(points) - len(results)))

    with NotebookBar() as bar:
        for point in points:
            own: dict[str, Any] = {"progress": lambda *_: None}
            if not is_exact:
                own = seeding | {"progress": report, "checkpoint": folder and _file(folder, point)}
            try:
                results.append(verb(model, params={**(params or {}), **point}, **own, **options))
            except KeyboardInterrupt:
                so_far = Sweep(axes, tuple(results), recipe) if results else None
                where = f"Interrupted after {len(results):,} of {len(points):,} points."
                raise Interrupted(where, so_far) from None
            except OddsmithError as error:
                at = ", ".join(f"{name}={value!r}" for name, value in point.items())
                error.args = (f"At {at}: {error}",)
                raise
            if is_exact:
                (progress or (partial(bar, unit="points")))(len(results), len(points))
            elif not results[-1].compiled:
                options["compile"] = False  # so that it warns only once
    return Sweep(axes, tuple(results), recipe)


def _axes(over: Any, params: Params) -> dict[str, tuple[Any, ...]]:
    if not isinstance(over, Mapping) or not 1 <= len(over) <= 2:
        raise InputError(
            f"over is {over!r:.60}, but must map one or two parameters to their values, as in "
            "{'armour': range(12, 21)}."
        )
    axes = {name: _values(name, values) for name, values in over.items()}
    for name in axes.keys() & (params or {}):
        raise InputError(f"{name!r} is both swept and in params. Keep one.")
    if math.prod(map(len, axes.values())) > MOST_POINTS:
        raise InputError(
            f"The sweep has over {MOST_POINTS:,} points, which is the limit. Use fewer."
        )
    return axes


def _values(name: str, given: Any) -> tuple[Any, ...]:
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        raise InputError(
            f"{name} is swept over {given!r:.60}, but needs a list of values or a range."
        )
    some = itertools.islice(given, MOST_POINTS + 1)
    values = [each.item() if isinstance(each, np.generic) else each for each in some]
    if isinstance(given, Set):
        with suppress(TypeError):
            values.sort()
    if len(set(map(source_of, values))) < len(values) or not values:
        raise InputError(f"{name} is swept over {given!r:.60}, but needs values that all differ.")
    return tuple(values)


def _verb(is_exact: bool, options: Mapping[str, Any]) -> Callable[..., Any]:
    """`simulate` or `exact`, after checking that it takes the keywords that were given."""
    verb: Callable[..., Any] = simulate
    if is_exact:
        from oddsmith.solver.solve import exact as verb
    known = inspect.signature(verb).parameters
    for name in (it for it, value in options.items() if value is not None and it not in known):
        if name in inspect.signature(simulate).parameters:
            raise InputError(f"{name} has no effect with exact=True. Leave out one of the two.")
        raise InputError(f"sweep has no keyword {name!r}. {suggestion(name, known)}")
    return verb


def _folder(checkpoint: Location) -> Path:
    if not isinstance(checkpoint, str | os.PathLike):
        raise InputError(f"checkpoint is {checkpoint!r}, but must be the name of a folder.")
    try:
        (folder := Path(checkpoint)).mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(
            f"A sweep keeps its checkpoints in a folder, but cannot make {checkpoint}: "
            f"{error.strerror}. Choose another name."
        ) from None
    return folder


def _file(folder: Path, point: Mapping[str, Any]) -> Path:
    """Named by the point's values, so that a sweep with more values keeps the earlier points."""
    values = {name: getattr(it, "__qualname__", it) for name, it in sorted(point.items())}
    return folder / f"{hashlib.sha256(source_of(values).encode()).hexdigest()[:16]}.checkpoint"
