"""The limits on the solver's time and memory."""

import math

from oddsmith.solver.signals import TooLarge

# A unit of work is what one row costs in one merge, 0.2 to 0.4 µs. A run of the machine costs more.
RUN = 1500
MOST_CELLS = 2**27  # in one table, or in the chain's states: 1 GiB
LONG_BITS = 1024  # in an endless game, a longer fraction is rounded down
_WORK_A_STATE, _LEAST_WORK = 50, 1000 * RUN
_OPTIONS_A_STATE = 4  # rows, before equal ones are merged


class Budget:
    """Counts work rather than seconds, so that a game is solved or refused on every machine."""

    def __init__(self, most_states: int, most_work: float = math.inf) -> None:
        self.most_states, self.work, self._cells = most_states, 0, 0
        self.states = 0  # that have been merged, for the user's information
        self._most_work = min(most_work, _WORK_A_STATE * most_states + _LEAST_WORK)

    def spend(self, work: int) -> None:
        self.work += work
        self.foresee(0)

    def foresee(self, work: float) -> None:
        """Raise now if this much more work would be too much."""
        if self.work + work > self._most_work:
            raise TooLarge(f"more steps than max_states={self.most_states:,} allows")

    def store(self, cells: int) -> None:
        """Count memory that stays in use until the game is solved."""
        self._cells += cells
        self.check_states(1, self._cells)

    def check_states(self, count: int, width: int = 1) -> None:
        if count > self.most_states:
            raise TooLarge(f"over {self.most_states:,} states, the limit set by max_states")
        if count * width > MOST_CELLS:
            raise TooLarge("over 1 GiB of states")

    def check_rows(self, count: int) -> None:
        self.check_states(count // _OPTIONS_A_STATE)
        self.spend(count // 4)
