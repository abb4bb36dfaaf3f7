"""`exact`."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from oddsmith.cores import worker_count
from oddsmith.errors import whole_number, yes_or_no
from oddsmith.model.model import Model
from oddsmith.model.recipe import Recipe
from oddsmith.model.trial_context import strictly
from oddsmith.solver.chains.merging import merged
from oddsmith.solver.game import Game, Solution, TooLarge
from oddsmith.solver.paths.enumeration import Unsuitable, enumerated, survey
from oddsmith.solver.results import Exact

MAX_STATES, MAX_PATHS = 10**6, 10**10
_FEW_PATHS = 20_000  # these take less time than compiling does
_PATHS_A_STATE = 10_000  # merging gets a small part of the time that every path would take

Progress = Callable[[int, int, str], None]


def exact(
    model: Callable[..., Any],
    *,
    params: Mapping[str, Any] | None = None,
    workers: int | None = None,
    max_states: float = MAX_STATES,
    max_paths: float = MAX_PATHS,
    compile: bool = True,
    progress: Progress | None = None,
) -> Exact:
    """The distribution of a model's outcomes, in fractions.

    >>> exact(lambda rng: max(rng.die(6), rng.die(6))).mean
    Fraction(161, 36)

    A game with endless outcomes is explored until what is left is negligible, and `.unexplored`
    says how much that is. One that is continuous, or past the limits, raises `Unsolvable`.
    `progress` is called with the work done, the work in sight, and its unit.
    """
    most_states = whole_number("max_states", max_states, 1)
    most_paths = whole_number("max_paths", max_paths, 1)
    compile = yes_or_no("compile", compile)
    cores, started = worker_count(workers), time.perf_counter()
    game = Game(Model.of(model, params))
    try:
        with strictly(game.model):
            report = progress or (lambda done, expected, unit: None)
            solution = _solve(game, most_states, most_paths if compile else 0, cores, report)
    except TooLarge as excess:
        raise game.unsolvable(f"is too large to solve exactly: it has {excess}.") from None
    finally:
        game.purity.check()  # which also explains any fault that a changed table caused
    recipe = Recipe.of(
        "exact",
        [game.model],
        params=game.model.params,
        max_states=None if most_states == MAX_STATES else most_states,
        max_paths=None if most_paths == MAX_PATHS else most_paths,
    )
    return _result(game, solution, time.perf_counter() - started, recipe)


def _solve(game: Game, most_states: int, most_paths: int, cores: int, report: Progress) -> Solution:
    def merge(limit: int) -> Solution:
        return merged(game, limit, lambda done, expected: report(done, expected, "states"))

    found = survey(game)
    if min(_FEW_PATHS, most_states / 2) < found.paths <= 2 * most_paths:
        with suppress(TooLarge):
            quick = merge(min(most_states, 500 + int(found.paths / _PATHS_A_STATE)))
            if quick.settled is None:
                return quick
        with suppress(Unsuitable):
            return enumerated(
                game, found, most_paths, cores, lambda done, most: report(done, most, "paths")
            )
    return merge(most_states)


def _result(game: Game, solution: Solution, seconds: float, recipe: Recipe) -> Exact:
    names, settled = game.outputs.names, solution.settled
    pairs = (
        [(True, True)] * len(names) if settled is None else [*zip(*settled.tolist(), strict=True)]
    )
    notes = [
        f"The {role} {example!r} is close to no simple fraction, so its binary value was used, as "
        "for any others like it."
        for role, example in game.rationals.binary.items()
    ]
    notes += game.purity.notes
    if solution.fault:
        notes.append(f"On an unexplored path, {solution.fault}")
    return Exact(
        *(names[0], 0, solution.chances, pairs[0], game.keeps_fractions),
        outputs=game.outputs,
        every_settles=tuple(pairs),
        model=game.model.name,
        method=f"{solution.size:,} {solution.unit}",
        compiled=solution.unit == "paths",
        notes=tuple(notes),
        seconds=seconds,
        recipe=recipe,
    )
