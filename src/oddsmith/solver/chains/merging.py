"""Finds a game's distribution from its Markov chain."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from types import CodeType, FunctionType
from typing import Any

from gmpy2 import mpq

from oddsmith.errors import ModelError
from oddsmith.model.outputs import BadResult
from oddsmith.solver.budget import RUN, Budget
from oddsmith.solver.chains import counters
from oddsmith.solver.chains.absorbing import Trapped, absorbed
from oddsmith.solver.chains.chain import Chain
from oddsmith.solver.chains.confirmation import confirm
from oddsmith.solver.chains.exploration import Faulty, explore, first_fault
from oddsmith.solver.chains.waves import NEGLIGIBLE, PRUNING, Waves
from oddsmith.solver.game import UNREPEATABLE, Game, Solution
from oddsmith.solver.machine.attempt import Attempt
from oddsmith.solver.machine.batches import Failed
from oddsmith.solver.machine.lotteries import cell_of
from oddsmith.solver.machine.machine import Machine
from oddsmith.solver.signals import LEVELS, STATES, Refuted, TooLarge
from oddsmith.solver.tables.packing import Counted
from oddsmith.solver.tables.table import distinct

_HELPERS_STATES, _HELPERS_WORK = 20_000, 200 * RUN


def merged(
    game: Game, budget: Budget, are_floats: bool, progress: Callable[[int], None]
) -> Solution:
    """Solve a game, starting again with one assumption less whenever the model refutes one."""
    # A snapshot does not hold globals, so a model that sets them is followed path by path.
    refuted, drawing = set[Hashable](LEVELS if game.context.watch.scratch else ()), set[CodeType]()

    def start(machine: Machine) -> Any:
        if STATES in refuted:
            return game.context.play(game.new_rng())
        args = [machine.attempt.rng] * game.model.takes_rng
        return machine.call(game.context.function, *args, **game.model.params)

    while True:
        chain = Chain(Attempt(game, refuted, drawing), budget, are_floats, counts=True)
        waves = Waves(chain, start, game.outcome, _solve_helper)
        waves.progress = lambda: progress(budget.states)
        try:
            solution = _solve(waves)
            confirm(chain, start, solution)
            return solution
        except Refuted as refutation:
            levels = [each for each in LEVELS if each not in refuted]
            if not (given_up := {*refutation.args} - refuted or levels[:1]):
                raise ModelError(f"{game.model.name} {UNREPEATABLE}") from None
            refuted.update(given_up)
        except Faulty as faulty:
            raise _error(game, faulty.args[0]) from faulty.args[0].error
        except Trapped as trap:
            raise game.endless(chain.shape_of(trap.args[0]).place) from None
        except TooLarge as excess:
            raise TooLarge(f"{excess}.{_cause(waves)}") from None


def _solve(waves: Waves) -> Solution:
    chain, game = waves.chain, waves.chain.attempt.game
    count, settled = explore(waves)
    if chain.counters:
        has_cycle, is_endless = counters.cycles(chain)
        if settled is not None or chain.has_unexplored or (has_cycle and not is_endless):
            raise Refuted(*chain.counters)
    size = max(chain.budget.states, chain.size)
    flow, error = absorbed(chain, count, is_complete=settled is None)
    if chain.counters:
        given = None if game.given is None else game.outputs.condition(game.given)
        moments, met = counters.moments(chain, given) if is_endless else (None, None)
        if not (chances := counters.distribution(chain, is_endless or chain.are_floats)):
            raise TooLarge("a loop that ends too rarely to be solved")
        return Solution(chances, "states", size, moments=moments, error=error, condition=met)
    chances = {it.outcome: mpq(flow[node]) for it, node in chain.endings.items() if flow[node]}
    if error:  # what is not in an outcome is unexplored, however the floats were rounded
        total = sum(map(mpq, flow[flow > 0].tolist()))
        chances = {outcome: chance / total for outcome, chance in chances.items()}
    if chain.has_unexplored and (game.has_amounts or 1 - sum(chances.values()) > NEGLIGIBLE):
        raise Refuted(PRUNING)  # however unlikely a state is, its prize could move a mean
    if 1 - sum(chances.values()) > 1000 * NEGLIGIBLE:  # the estimate in floats was wrong
        raise TooLarge("a loop that ends too rarely to be solved")
    fault = (failed := first_fault(chain)) and str(_error(game, failed)).splitlines()[0]
    return Solution(chances, "states", size, settled, fault, error=error)


def _solve_helper(machine: Machine, function: FunctionType, args: Any, keywords: Any) -> int | None:
    """The lottery of a call, if it is a small finite game whose results never change."""
    attempt, script = machine.attempt, machine.attempt.game.script

    def code_of(result: Any) -> int:
        if (code := attempt.book.code(result)) is None or attempt.has_record(result):
            raise BadResult  # each call would have to make a new one
        return code

    budget, state = Budget(_HELPERS_STATES, _HELPERS_WORK), vars(script).copy()
    chain = Chain(attempt, budget, are_floats=False, counts=False)
    waves = Waves(chain, lambda it: it.call(function, *args, **keywords), code_of, _solve_helper)
    try:
        while chain.waiting and not chain.faults:
            waves.expand()
        if chain.faults:
            return None
        flow, _ = absorbed(chain, len(chain.edges), is_complete=True)
    except (TooLarge, Trapped):
        return None
    finally:
        vars(script).update(state)
        machine.budget.spend(budget.work)
    chances = {ending.outcome: flow[node] for ending, node in chain.endings.items() if flow[node]}
    return cell_of(attempt.book, chances) if sum(chances.values()) == 1 else None


def _error(game: Game, failed: Failed) -> Exception:
    values = ", ".join(
        f"{name} is {value!r:.30}" for name, value in [*failed.variables.items()][:8]
    )
    return game.fault(failed.error, values, failed.place)


def _cause(waves: Waves) -> str:
    """Sentences that name the variable or the line that multiplies the states."""
    growth, batch = waves.chain.attempt.growth, waves.widest
    place = max(growth, key=growth.__getitem__, default=None)
    if not batch or (place and 20 * len(batch.table) < growth[place]):
        return f" Its trials part ways most at\n  {place.quoted}" if place else ""
    shape, table, columns = batch.shape, batch.table, defaultdict[Any, list[Any]](list)
    pairs = zip(shape.names, shape.layout.values, strict=True)
    names = [name for name, entry in pairs if entry is None or type(entry) is Counted]
    for name, column in zip(names, table.columns, strict=False):
        columns[name].append(column)
    counts = {name: len(distinct(each, len(table))[0]) for name, each in columns.items() if name}
    name = max(counts, key=counts.__getitem__, default=None)
    variable = (
        f"`{name}` has {counts[name]:,} values" if name and counts[name] ** 2 > len(table) else ""
    )
    return f" {variable or 'They multiply'} at\n  {shape.place.quoted}" if shape.place else ""
