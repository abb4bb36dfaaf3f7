"""The draws themselves as control variates.

Each control is a sum of draws minus their means. Each such difference averages 0 whatever came
before it, so the sum does too, however many draws a trial makes. A line's first few draws have a
control each, and its last control takes all the rest. A draw from a table counts by its label if
the labels are numbers, and otherwise by its rank in rarity.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from oddsmith.model.drawing.scheme import NOWHERE, Scheme, State
from oddsmith.model.drawing.source import Source
from oddsmith.model.interpreter import Interpreter
from oddsmith.model.model import Model
from oddsmith.model.places import Place
from oddsmith.random.variates import UNITS
from oddsmith.sampling.cdf import SortedCdf
from oddsmith.sampling.discrete import Discrete

MOST_CONTROLS, MOST_PER_LINE = 16, 5
_TRIALS, _DRAWS = 200, 20_000  # at most, to see where a model draws


def _add(state: State, site: int, deviation: float) -> None:
    """Add a deviation to its line's next control.

    `state[site]` is the index of that control, and `state[site + 1]` that of the line's last one.
    """
    state[int(state[site])] += deviation
    state[site] = min(state[site] + 1, state[site + 1])


@dataclass(frozen=True)
class DrawControls(Scheme):
    """The scheme for `controls="draws"`: up to 16 controls, and up to 5 for each line."""

    title = "controls"
    lines: tuple[tuple[Place, int], ...] = ()  # each with its number of controls

    @classmethod
    def of(cls, model: Model) -> "DrawControls":
        """Controls for the lines that draw in a few pilot trials, which have a fixed seed."""
        interpreter, most, draws = Interpreter(model, 0, _DRAWS, scheme=cls()), Counter[Place](), 0
        for trial in range(2**61, 2**61 + _TRIALS):
            seen = interpreter.draws_seen(trial)
            most |= Counter(place for _, place in seen.elements())
            if (draws := draws + seen.total()) > _DRAWS:
                break
        places = list(most)[:MOST_CONTROLS]
        share = min(MOST_PER_LINE, MOST_CONTROLS // max(1, len(places)))
        return cls(tuple((place, min(most[place], share)) for place in places))

    @cached_property
    def names(self) -> list[str]:
        return [f"{place} #{n + 1}" for place, count in self.lines for n in range(count)]

    @property
    def extras(self) -> int:
        return len(self.names)

    @cached_property
    def initial(self) -> tuple[float, ...]:
        state, first = [0.0] * self.extras, 0
        for _, count in self.lines:
            state, first = [*state, float(first), float(first + count - 1)], first + count
        return (*state, 0.0)  # never empty

    def site(self, place: Place) -> int:
        for number, (line, _) in enumerate(self.lines):
            if line == place:
                return self.extras + 2 * number
        return NOWHERE

    @staticmethod
    def below(state: State, source: Source, site: int, n: int) -> int:
        value = source.below(n)
        _add(state, site, float(value) - float(n - 1) / 2)
        return value

    @staticmethod
    def chance(state: State, source: Source, site: int, p: float) -> bool:
        hit = source.chance(p)
        _add(state, site, float(hit) - p)
        return hit

    @staticmethod
    def pick(state: State, source: Source, site: int, table: Discrete, cdf: SortedCdf) -> int:
        index = source.pick(table)
        _add(state, site, cdf.deviations[index])
        return index

    @staticmethod
    def bits(state: State, source: Source, site: int) -> int:
        value = source.bits()
        _add(state, site, float(2 * value + 1 - UNITS) / (2.0 * UNITS))
        return value
