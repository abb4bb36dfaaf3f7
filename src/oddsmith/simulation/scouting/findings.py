"""What the scout found."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from oddsmith.model.places import Place
from oddsmith.stats.tails import Tails

TAIL = 0.02  # of plain trials, the share at each end that counts as the tail


@dataclass(frozen=True)
class Findings:
    """The rows of a trial are its outputs, then its scheme's extras, and then, if the scheme
    weighs trials, the weighted outputs. Those have the chances with which the scheme plays them.
    """

    tails: Mapping[int, Tails] = field(default_factory=dict)  # by row
    complete: bool = False  # whether every outcome is accounted for
    trouble: str | None = None  # the first error that a rare path ran into
    seen: frozenset[tuple[str, Place]] = frozenset()  # under a scheme: streams and lines that drew
    draws: float = math.inf  # in an average trial
