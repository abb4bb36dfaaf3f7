"""The states found so far, and the draws that lead from each to the next."""

from array import array
from collections import deque
from collections.abc import Hashable

from gmpy2 import mpq

from oddsmith.errors import OddsmithError
from oddsmith.model.outputs import Oversized
from oddsmith.solver.game import Game, Outcome
from oddsmith.solver.script import Continuous, Menu, Undecided
from oddsmith.solver.states.errors import TooDeep, UnsafeToMerge
from oddsmith.solver.states.machine import START, Machine

# A snapshot, and the draws made since it. The draws pile up only while no snapshot can be taken.
State = tuple[bytes, tuple[int, ...]]

_NO_DRAW, _LONGEST_PATH = -1, 2000


class Chain:
    """A game's Markov chain, which grows as its states are expanded.

    Nodes are numbered as they are found. Each is a state, an outcome or a dead end.

    Row r of the edges is the r-th state that was expanded: `expanded[r]` is its node, and its edges
    are those from `row_ends[r]` to `row_ends[r + 1]`.
    """

    def __init__(self, game: Game, machine: Machine) -> None:
        self.game, self._machine = game, machine
        self.waiting = deque[tuple[int, State]]()  # states that are not expanded yet
        self.outcomes: dict[Outcome, int] = {}
        # Each dead end's error, or None if the trial grew too long to follow.
        self.faults: dict[int, BaseException | None] = {}
        self.expanded, self.row_ends = array("q"), array("q", [0])
        self.targets, self.chance_numbers = array("q"), array("q")
        self.chances: dict[mpq, int] = {}  # edges hold an index, since few probabilities differ
        self.steps = self.bytes = 0
        self._states: dict[Hashable, int] = {}
        # How each node was first reached: the node before it, and the value drawn.
        self._arrivals: list[tuple[int, int]] = []
        self._state((START, ()), (-1, _NO_DRAW))

    def __len__(self) -> int:
        return len(self._arrivals)

    def expand(self, most_options: int) -> bool:
        """Play each option of the next waiting state's draw. False if it has too many options."""
        node, (stored, path) = self.waiting.popleft()
        machine, script = self._machine, self.game.script
        menu, option, edges = None, 0, dict[int, mpq]()

        def choose(found: Menu) -> int:
            nonlocal menu
            if machine.has_drawn:
                raise Undecided
            menu, machine.has_drawn, machine.has_opaque_draw = found, True, True
            return found.values[option]

        while not option or (menu and option < menu.size):
            script.follow(path, choose)
            try:
                result: bytes | Outcome | BaseException = machine.run(stored)
            except (Undecided, Continuous, Exception, SystemExit) as stop:
                result = script.stopped or stop
            last = [menu.values[option]] if menu else []
            self.game.check_state(lambda: [*self.path_to(node), *last])  # noqa: B023
            if menu and menu.size > most_options:
                return False
            value, chance = (menu.values[option], menu.chance(option)) if menu else (_NO_DRAW, _ONE)
            if isinstance(result, Undecided) and len(path) < _LONGEST_PATH:
                target = self._state((stored, (*path, value)), (node, value))
            else:
                target = self._node(result, (node, value))
            edges[target] = edges[target] + chance if target in edges else chance
            option += 1
        self.steps += option
        self.expanded.append(node)
        self.targets.extend(edges)
        chances = self.chances
        self.chance_numbers.extend(chances.setdefault(p, len(chances)) for p in edges.values())
        self.row_ends.append(len(self.targets))
        return True

    def path_to(self, node: int) -> list[int]:
        path = []
        while node > 0:
            node, value = self._arrivals[node]
            path.append(value)
        return [value for value in reversed(path) if value != _NO_DRAW]

    def confirm(self, outcome: Outcome) -> None:
        """Raise unless plain Python gives this outcome from the draws that first led to it."""
        path = self.path_to(self.outcomes[outcome])
        if self._machine.has_shuffled or len(path) > _CONFIRMED_DRAWS:
            return
        if self.game.play(path) != outcome or self.game.script.draws != len(path):
            raise UnsafeToMerge

    def first_fault(self) -> OddsmithError | None:
        """The model's error at the first dead end that has one.

        Overflows are ignored, since any endless game may reach one on a rare enough path.
        """
        for node, error in self.faults.items():
            if error and not isinstance(error, Oversized | OverflowError):
                return self.fault_at(node)
        return None

    def _node(self, result: bytes | Outcome | BaseException, arrival: tuple[int, int]) -> int:
        if isinstance(result, bytes):
            return self._state((result, ()), arrival)
        if isinstance(result, tuple):
            if result not in self.outcomes:
                self.outcomes[result] = self._new(arrival)
            return self.outcomes[result]
        is_deep = isinstance(result, Undecided | TooDeep | RecursionError)
        self.faults[node := self._new(arrival)] = None if is_deep else result
        return node

    def fault_at(self, node: int) -> OddsmithError:
        """The model's error at a dead end, confirmed by replaying its path in plain Python."""
        error, path = self.faults[node], self.path_to(node)
        assert error
        if self._machine.has_shuffled:  # a real shuffle makes other draws, so no replay is possible
            if isinstance(error, TypeError | AttributeError):  # perhaps `Shuffled` caused it
                raise UnsafeToMerge from error
            return self.game.fault(error, path)
        try:
            self.game.play(path)
        except OddsmithError as fault:
            return fault
        raise UnsafeToMerge from error

    def _state(self, state: State, arrival: tuple[int, int]) -> int:
        key = state if state[1] else state[0]
        if key not in self._states:
            self._states[key] = node = self._new(arrival)
            self.waiting.append((node, state))
            self.bytes += 8 * len(state[1]) or len(state[0])
        return self._states[key]

    def _new(self, arrival: tuple[int, int]) -> int:
        self._arrivals.append(arrival)
        return len(self._arrivals) - 1


_ONE, _CONFIRMED_DRAWS = mpq(1), 300
