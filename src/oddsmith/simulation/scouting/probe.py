"""Plays the scout's trials from orders (see `compiler.tapes`), in machine code or in Python."""

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from oddsmith.compiler import tapes
from oddsmith.compiler.branch_distance import GuidedChoices
from oddsmith.compiler.core.errors import Cause
from oddsmith.compiler.draws import Weighing
from oddsmith.compiler.player import Player
from oddsmith.compiler.tapes import END, START, STEPS, TapeChoices
from oddsmith.model.interpreter import Interpreter
from oddsmith.model.inventory import Inventory
from oddsmith.model.places import Place
from oddsmith.model.trial_context import trial_conditions
from oddsmith.random.streams import GOLDEN
from oddsmith.simulation.scouting.branches import Branches
from oddsmith.simulation.scouting.interpreted_tapes import ComparisonTrackingRng, Tags, TapeSource
from oddsmith.simulation.scouting.prizes.coverage import Coverage
from oddsmith.simulation.scouting.tracing import MOST_DRAWS, MOST_STEPS, Tracer
from oddsmith.simulation.scouting.weighted_trials import Integers, Trials
from oddsmith.stats.moments import Floats

CAPACITY = 2**22  # draws on the tape; only what is used becomes real memory


class _Costs(NamedTuple):
    """The cost of each kind of work, in steps of the model's code.

    Work is not counted in seconds, because an interval must be the same on every machine.
    """

    draw: int
    trial: int
    call: int  # of NumPy on a sample
    budget: int  # of a round of the search


# By whether the search is compiled.
_COSTS = {True: _Costs(4, 250, 10_000, 250_000_000), False: _Costs(3, 100, 100, 1_500_000)}
_MOST_HANDED_OVER = 300_000  # steps spent in Python on trials that compiled code leaves
_MOST_WATCHED = 256


class SpotCheck(NamedTuple):
    """Trials from a search. If they replay with the same outcomes, its findings can be reused."""

    trials: Trials
    sites: dict[Place | None, int]  # the number that stands for each line in the tape's tags


class Probe:
    """Plays the scout's trials, and counts the work done and the code reached.

    A trial's rows are those of `Findings`, then its surprisal, and then its number of draws.
    `numbers` are the model's constants, which compiled trials report when they use them. `centres`
    has the centre of each weighted output.
    """

    def __init__(
        self,
        interpreter: Interpreter,
        inventory: Inventory,
        is_compiled: bool,
        numbers: Collection[float] = (),
        centres: Sequence[float] = (),
    ) -> None:
        self._inventory, self._centres = inventory, np.array(centres, float)[:, None]
        self._interpreter, self._branches = interpreter, Branches()
        self.tracer = Tracer(interpreter, self._branches)
        scheme = interpreter.scheme
        self._choices = TapeChoices(Weighing(scheme) if scheme and scheme.extras else None)
        self._player = None
        with suppress(Exception):  # if compiling fails for any reason, interpret
            if is_compiled:
                self._player = Player(interpreter, inventory, self._choices)
                self._choices = self._player.program.choices  # type: ignore[assignment]
        self.is_compiled = self._player is not None
        self.tags = Tags(self.tracer, self._choices.sites)
        self.tape = np.empty((CAPACITY, 2), np.int64)
        self._costs = _COSTS[self.is_compiled]
        self.trials = self._draws = self._steps = self._work = self._interpreted = 0  # so far
        self.limit = math.inf  # no trial is played once `spent` is past this
        self._reached = np.zeros(len(self._choices.blocks) + 1, np.int64)
        self._unused = np.full(2**tapes.UNUSED_BITS, -1)
        self._watched = _watch(self._unused, numbers if self.is_compiled else ())
        self._control = np.zeros(tapes.MOST_STEPS + 1, np.int64)
        self._control[
            [tapes.TAPE, tapes.REACHED, tapes.UNUSED, tapes.CAPACITY, tapes.MOST_STEPS]
        ] = (
            *(each.ctypes.data for each in (self.tape, self._reached, self._unused)),
            *(CAPACITY, MOST_STEPS),
        )

    @property
    def room(self) -> int:
        """How many more draws fit on the tape."""
        return CAPACITY - int(self._control[tapes.HEAD])

    def load(self, tape: Integers) -> None:
        """Start the tape afresh, with these draws."""
        self.tape[: len(tape)], self._control[tapes.HEAD] = tape, len(tape)

    @property
    def spent(self) -> float:
        """The work done so far, where one budget is 1."""
        return self._work / self._costs.budget

    @property
    def steps_per_draw(self) -> float:
        """The average steps for each draw, counting the start of a trial as one more draw."""
        return self._steps / max(self._draws + self.trials, 1)

    def affordable(self, budget: float, like: Trials) -> int:
        """How many trials similar to `like` can be played for this share of the budget."""
        costs, draws = self._costs, like.rows[-1].mean()
        steps = self.steps_per_draw * (draws + 1)
        return int(budget * costs.budget / (costs.trial + costs.draw * draws + steps))

    def charge_calls(self, count: int) -> None:
        self._work += count * self._costs.call

    @property
    def draws(self) -> set[tuple[str, Place]]:
        """The streams and lines that draw, as far as a scheme or the compiler has seen."""
        return self.tracer.seen | self._choices.draws

    @property
    def reach(self) -> int:
        """A count of the code reached, which grows whenever a trial enters new code."""
        return int(self._reached.sum()) + len(self.tracer.lines) + len(self._branches.blocks)

    def chances(self, trials: Trials, row: int) -> Floats:
        """The chance that a run plays each trial. For a weighted row, that is under the scheme."""
        width = self._interpreter.width
        return trials.weights / trials.rows[width - 1] if row >= width else trials.weights

    def trials_of(self, orders: Integers, weights: Floats, origins: Integers) -> Trials | None:
        """Play the orders. Returns the trials that gave outcomes, or None if none did."""
        rows = self.play(orders)
        played = Trials(self.tape, orders[:, START], orders[:, END], rows, weights, origins)
        has_outcome = ~np.isnan(rows[0])
        return (
            played
            if has_outcome.all()
            else played.chosen(has_outcome)
            if has_outcome.any()
            else None
        )

    def replay(self, trials: Trials, orders: Integers) -> Trials:
        """Play the trials again from their tape. The seeds of `orders` give any further draws."""
        self.load(trials.tape)
        orders[:, tapes.PARENT], orders[:, tapes.PARENT_END] = trials.starts, trials.ends
        orders[:, tapes.CHANGED] = -1
        rows = self.play(orders)
        return trials._replace(
            tape=self.tape, starts=orders[:, START], ends=orders[:, END], rows=rows
        )

    def play(self, orders: Integers) -> Floats:
        """Play the orders, and return their rows. A trial that fails or runs too long has NaN."""
        width, centres, head = (
            self._interpreter.width,
            self._centres,
            int(self._control[tapes.HEAD]),
        )
        rows = np.full((width + len(centres) + 2, len(orders)), np.nan)
        self._control[tapes.ORDERS], orders[:, START:], work = orders.ctypes.data, 0, self._work
        left = self._play_compiled(orders, rows[:width]) if self._player else range(len(orders))
        if left:
            with trial_conditions(self._interpreter.model):
                for trial in left:
                    rows[:width, trial] = self._interpret(orders[trial])
        rows[-2], rows[-1] = (
            orders[:, tapes.SURPRISAL] / tapes.BIT,
            orders[:, END] - orders[:, START],
        )
        if self._control[tapes.TARGET]:  # Python's trials have no margin
            rows[-2] = np.minimum(orders[:, tapes.SURPRISAL].view(float), 0)
            rows[-2, left] = rows[-2, np.isnan(rows[0])] = -np.inf
        if len(centres):
            rows[width:-2] = centres + (rows[: width - 1] - centres) * rows[width - 1]
        steps, draws = int(orders[:, STEPS].sum()), int(self._control[tapes.HEAD]) - head
        self.trials, self._draws = self.trials + len(orders), self._draws + draws
        self._steps, costs = self._steps + steps, self._costs
        self._work = work + steps + costs.draw * draws + costs.trial * len(orders) + costs.call
        return rows

    def _play_compiled(self, orders: Integers, rows: Floats) -> list[int]:
        """Fill in `rows`, and return the positions of the trials that Python must play."""
        assert self._player
        left, most = [], min(MOST_DRAWS, self._interpreter.max_draws)
        for trial, exit in self._player.play(0, rows, self._control, most):
            rows[:, trial], orders[trial, END] = np.nan, orders[trial, START]
            is_too_long = exit.cause is Cause.ENDLESS or exit.reason == tapes.TOO_LONG
            orders[trial, STEPS] = MOST_STEPS // 2 if is_too_long else self._costs.call
            self._work += int(orders[trial, STEPS])
            left += [trial] * (not is_too_long)
            if self.spent > self.limit:
                break
        return left

    def _interpret(self, order: Integers) -> list[float] | float:
        head, steps = int(self._control[tapes.HEAD]), self.tracer.steps
        order[START] = order[END] = head
        if self.spent > self.limit or (self._player and self._interpreted > _MOST_HANDED_OVER):
            return np.nan
        new_source = partial(TapeSource, self.tape, order.tolist(), self.tags)
        row = self.tracer.play(source := new_source(), ComparisonTrackingRng)
        self.tracer.check_state(new_source)
        steps, draws = self.tracer.steps - steps, len(source.draws)
        work = steps + self._costs.draw * draws
        self._work, self._interpreted = self._work + work, self._interpreted + work
        if row is None or draws > self.room:
            order[STEPS] += work
            return np.nan
        order[STEPS], order[END], self._control[tapes.HEAD] = steps, head + draws, head + draws
        order[tapes.SURPRISAL] = source.surprisal * tapes.BIT
        self.tape[head : head + draws].view(np.uint64)[:] = source.draws or 0
        return row

    @contextmanager
    def ignoring_used_numbers(self) -> Iterator[None]:
        """Within this block, a trial that uses a watched number does not mark it as used."""
        unused = self._unused.copy()
        yield
        self._unused[:] = unused

    @contextmanager
    def guided(self) -> Iterator[Floats]:
        """Within this block, trials raise the margins that it gives, of which the first is unused.

        See `compiler.branch_distance`. There are none unless the model compiles with them.
        """
        plain, margins = self._player, np.full(1, -np.inf)
        with suppress(Exception):
            if plain:
                choices = GuidedChoices(self._choices.weighing)
                player = Player(self._interpreter, self._inventory, choices)
                choices = player.program.choices  # type: ignore[assignment]
                if (choices.blocks, choices.lines) == (self._choices.blocks, self._choices.lines):
                    self._player, margins = player, np.full(len(choices.margins) + 1, -np.inf)
        self._control[tapes.MARGINS] = margins.ctypes.data
        try:
            yield margins
        finally:
            self._player, self._control[tapes.TARGET] = plain, 0

    def aim_at(self, margin: int) -> None:
        """Under `guided`, give trials this margin in place of their surprisal, up to 0."""
        self._control[tapes.TARGET] = margin

    def confirms(self, spot_check: SpotCheck) -> bool:
        """Whether the trials give the same rows when they are played again."""
        trials, self.tags.sites = spot_check.trials, dict(spot_check.sites)
        replayed = self.replay(trials, np.zeros((trials.size, tapes.COLUMNS), np.int64))
        return np.array_equal(replayed.rows[:-2], trials.rows[:-2])

    def coverage(self) -> Coverage:
        blocks = {block for block, number in self._choices.blocks.items() if self._reached[number]}
        used = {number for number, slot in self._watched.items() if self._unused[slot] == -1}
        return Coverage(
            blocks | self._branches.blocks,
            self.tracer.lines,
            self._branches.stepped,
            set(self._watched),
            used,
        )


def _watch(table: Integers, numbers: Collection[float]) -> dict[float, int]:
    """Put the largest numbers in a hash table, from which compiled code removes those it uses.

    Returns the slot of each number that found room.
    """
    slots = {}
    for number in sorted(numbers, key=lambda each: (-abs(each), each))[:_MOST_WATCHED]:
        bits = int(np.float64(number).view(np.int64))
        if table[slot := (bits * GOLDEN % 2**64) >> 64 - tapes.UNUSED_BITS] == -1:
            table[slot], slots[number] = bits, slot
    return slots
