"""`exact`, and its choice between enumerating paths and merging states."""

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
_FEW_PATHS = 20_000  # Python follows this many in less time than compiling takes
# The first try at merging may use one state for this many paths, so it wastes little time.
_PATHS_A_STATE = 10_000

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

    A model that uses a continuous number, or exceeds `max_states` or `max_paths`, raises
    `Unsolvable`. An exception on any explored path is a `ModelError` that lists the path's draws,
    as is a loop with no way out. So is changing a global or a parameter, even if the model puts the
    value back before it returns. `progress` is called with the work done, the work known of so far,
    and the unit of both: "states" or "paths".

    Floats. A float probability, weight or outcome means the simplest fraction within 8 units of its
    last place, so a computed 0.6659999999999999 is 333/500. A fraction is simple if its numerator
    times its denominator is at most 2^40. Failing that, a decimal of up to 12 digits means itself.
    Any other float means its binary value, and a note says so. A `Fraction` or a `Decimal` is taken
    as it is.

    Merging. The state of a trial is everything that it will still use: variables, iterators,
    half-evaluated expressions, closures, and which names refer to the same list. Paths whose states
    cannot be shown to be equal are followed separately, which is slower but never wrong.

    - Lists, tuples, dicts, arrays, `deque`s, `Counter`s and objects of your own classes merge.
      Other libraries' objects, and `itertools` other than `count`, do not.
    - `sum`, `max`, `min`, `any`, `all`, `set`, `sorted` and `math.prod` of a generator merge as
      they go.
    - A set merges if it is only tested, counted, or given to `sorted`, `min`, `max` or `sum`.
      A set that is iterated over does not, since its order depends on its history.
    - A shuffled list draws each item only when the model looks at it, and equal items count as one
      option. A shuffled array does not merge.
    - A trial can pause at draws in functions, methods and generators. It cannot pause inside a
      constructor, a library's callback, or a function that uses `try`, `with`, `super()`,
      `import`, `yield from` or the value of a `yield`.
    - Sets and shuffles do not merge in a model that calls `type`, has a bare `except`, or catches
      `Exception`, `TypeError` or `AttributeError`. Nor do they in a model that fills one set from
      another and also has code that cannot pause.

    Endless games. A game with no last outcome is explored until the remaining probability,
    `.unexplored`, is below 1e-15 and the means and variances have stopped moving. Fractions of over
    1,024 bits are then rounded down to 128 bits, and what they lose counts as unexplored. A very
    long finite game can end this way too, as does one whose exact fractions would take over 2^30
    bits in all.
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
        # If the model changed shared data, report that in place of any other error.
        game.purity.check()
    recipe = Recipe.of(
        "exact",
        [game.model],
        params=game.model.params,
        max_states=None if most_states == MAX_STATES else most_states,
        max_paths=None if most_paths == MAX_PATHS else most_paths,
    )
    return _result(game, solution, time.perf_counter() - started, recipe)


def _solve(game: Game, most_states: int, most_paths: int, cores: int, report: Progress) -> Solution:
    """Merge states, unless the game has many paths and they do not merge into a few states.

    `most_paths` is 0 if compiling is not allowed. The survey only estimates the number of paths, so
    enumeration is tried for up to twice the limit.
    """

    def merge(limit: int) -> Solution:
        return merged(game, limit, lambda done, expected: report(done, expected, "states"))

    estimate = survey(game)
    if min(_FEW_PATHS, most_states / 2) < estimate.paths <= 2 * most_paths:
        with suppress(TooLarge):
            quick = merge(min(most_states, 500 + int(estimate.paths / _PATHS_A_STATE)))
            if quick.settled is None:
                return quick
        with suppress(Unsuitable):
            return enumerated(
                game, estimate, most_paths, cores, lambda done, most: report(done, most, "paths")
            )
    return merge(most_states)


def _result(game: Game, solution: Solution, seconds: float, recipe: Recipe) -> Exact:
    names, settled = game.outputs.names, solution.settled
    pairs = (
        [(True, True)] * len(names) if settled is None else [*zip(*settled.tolist(), strict=True)]
    )
    notes = [
        f"The {role} {example!r} is not close to a simple fraction, so its binary value was used. "
        f"The same goes for any other such {role}."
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
