"""Restricts a solution to the trials in which one output is true."""

from gmpy2 import mpq

from oddsmith.errors import InputError
from oddsmith.solver.game import Game, Outcome, Solution

_MOST_UNEXPLORED = 1e-9  # as a share of the condition's chance


def conditioned(game: Game, solution: Solution, column: int) -> tuple[Solution, dict[Outcome, mpq]]:
    """The solution given the condition, and the chances that the condition is false and true."""
    kept = {outcome: chance for outcome, chance in solution.chances.items() if outcome[column]}
    met, explored = sum(kept.values(), mpq(0)), sum(solution.chances.values())
    if solution.condition is not None:
        met, explored = solution.condition, mpq(1)
    name = game.outputs.columns[column]
    if not met and explored == 1:
        raise InputError(
            f"{name} is never true, so nothing can be said of the trials in which it is."
        )
    if not kept or 1 - explored > _MOST_UNEXPLORED * met:
        raise game.unsolvable(f"makes {name} true too rarely for its endless paths to be left out.")
    # The unexplored paths may all meet the condition, so each chance stays a lower bound.
    chances = {outcome: chance / (met + 1 - explored) for outcome, chance in kept.items()}
    either = {(mpq(0),): explored - met, (mpq(1),): met}
    given = solution._replace(chances=chances, error=2 * solution.error / (1 - solution.error))
    return given, {outcome: chance for outcome, chance in either.items() if chance}
