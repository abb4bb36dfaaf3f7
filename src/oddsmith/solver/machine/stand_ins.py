"""Stand-ins for sets whose items are never revealed, since the model only counts them."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any


@dataclass(eq=False)
class HiddenSet:
    """The base class. Any use that `rules.hidden_sets` does not know refutes `assumption`."""

    assumption: Hashable


@dataclass(eq=False)
class Selection(HiddenSet):
    """Those of `cards` whose flags are true. The cards are known to differ, as lottery balls do."""

    cards: list[Any]
    flags: list[Any]


@dataclass(eq=False)
class Collection(HiddenSet):
    """Draws from one fair lottery, such as birthdays. Only its size bears on the next draw."""

    size: Any = 0
    lottery: Any = None
    last: Any = None  # the draw that was last looked up
    has_last: Any = None
