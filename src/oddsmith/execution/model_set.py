"""The models of a run: one model, or the two that are being compared."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from oddsmith.compiler.core.errors import Cause, Exit
from oddsmith.compiler.player import Player
from oddsmith.model.files import FileWatch
from oddsmith.model.identity import StableInventory
from oddsmith.model.interpreter import Interpreter
from oddsmith.model.purity import Purity
from oddsmith.stats.moments import Floats


class ModelSet:
    """A run's interpreted models, played as one.

    Outcomes have a row for each output, with the first model's rows before the second's.
    """

    def __init__(self, interpreters: Sequence[Interpreter]) -> None:
        self.interpreters = tuple(interpreters)
        self.purities = [Purity(each.model) for each in interpreters]

    @cached_property
    def lasting(self) -> list[StableInventory]:
        """Each model's code and data. Only checkpoints and executors need this costly walk."""
        return [StableInventory(each.model) for each in self.interpreters]

    @cached_property
    def files(self) -> FileWatch:
        """Notes the files that the models read, from the first use of this property on."""
        return FileWatch(self.lasting)

    @property
    def width(self) -> int:
        return sum(each.width for each in self.interpreters)

    def outcomes(self, first: int, stop: int) -> Floats:
        pairs = zip(self.purities, self.interpreters, strict=True)
        return np.concatenate([purity.outcomes(each, first, stop) for purity, each in pairs])

    def quick_row(self, trial: int, draws: int) -> list[float] | None:
        """A trial's outcomes, or None if a model takes more than so many draws."""
        rows = [each.quick_row(trial, draws) for each in self.interpreters]
        return [number for row in rows for number in row or ()] if all(rows) else None

    def quick_rows(self, trials: range, draws: int, seconds: float) -> list[list[float]]:
        """The outcomes of as many of these trials as all the models can play in `seconds`."""
        sides = []
        for each in self.interpreters:
            sides.append(each.quick_rows(trials, draws, seconds / len(self.interpreters)))
            trials = trials[: len(sides[-1])]
        return [[*chain(*rows)] for rows in zip(*sides, strict=False)]

    def check(self) -> None:
        for purity in self.purities:
            purity.check()

    def owner(self, row: int) -> Interpreter:
        first, last = self.interpreters[0], self.interpreters[-1]
        return first if row < first.width else last


class Players:
    """The compiled counterpart of a `ModelSet`."""

    def __init__(self, players: Sequence[Player]) -> None:
        self.each, self.width = players, sum(player.width for player in players)

    def play(self, first: int, outcomes: Floats) -> list[tuple[int, Exit]]:
        """Fill in the outcomes. Returns the trials that exited, up to one that ends the run."""
        gaps, row, count = dict[int, Exit](), 0, outcomes.shape[1]
        for side, player in enumerate(self.each):
            for trial, exit in player.play(first, outcomes[row : row + player.width, :count]):
                if exit.cause is Cause.HAND_OVER:
                    gaps.setdefault(trial, exit._replace(side=side))
                    continue
                gaps[trial], count = exit._replace(side=side), trial - first
                if exit.cause is Cause.STOPPED and player is not self.each[-1]:
                    # The second model has not played these trials, so none of them is complete.
                    gaps.setdefault(first, exit._replace(cause=Cause.HAND_OVER))
                    return sorted(gaps.items())
                break
            row += player.width
        return sorted(gaps.items())

    def stop(self) -> None:
        for player in self.each:
            player.stop()
