"""The result of tuning a slot, or of reweighting a lookup table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from oddsmith.errors import InputError
from oddsmith.report.result import Result
from oddsmith.slots.design.targets import Target
from oddsmith.slots.sheets.figures import Figure

_COARSE = "the coarse steps of these reels"


class StopChange(NamedTuple):
    """A stop's symbol or weight, before and after. None is a stop that is not there."""

    reel: str
    stop: int  # from 0, along the new strip
    before: str | int | None
    after: str | int | None


@dataclass(frozen=True)
class Variant:
    """One version of a game. Its figures come from a fresh solve, by the names of the targets."""

    title: str
    figures: Mapping[str, Figure]
    targets: Mapping[str, Target] = field(default_factory=dict)
    changes: tuple[StopChange, ...] = ()
    binding: tuple[str, ...] = ()  # what keeps it from targets that it misses
    files: tuple[str, ...] = ()  # that were written
    slot: Any = field(default=None, compare=False)

    @property
    def missed(self) -> list[str]:
        return [name for name, it in self.targets.items() if not it.is_met_by(self.figures[name])]

    def bound_by(self, rules: Sequence[str]) -> "Variant":
        """This variant with its `binding`, given the rules that kept it from going further."""
        reasons = [*rules, *["the other targets"] * (len(self.targets) > 1)]
        binding = tuple(reasons or [_COARSE]) if self.missed else ()
        return replace(self, binding=binding)


@dataclass(frozen=True, repr=False)
class Variants(Result):
    """A tuned game. `slot` and `figures` are those of the first of its `variants`."""

    result_kind = "variants"

    name: str
    original: Variant
    variants: tuple[Variant, ...]
    seed: int | None = None
    interrupted: bool = False
    notes: tuple[str, ...] = ()

    @property
    def slot(self) -> Any:
        if self.variants[0].slot is None:
            raise InputError(
                f"This result has no slot. Read the files that were written for {self.name}."
            )
        return self.variants[0].slot

    @property
    def figures(self) -> Mapping[str, Figure]:
        return self.variants[0].figures

    @property
    def is_met(self) -> bool:
        """Whether every variant meets every target."""
        return not any(each.missed for each in self.variants)

    def __repr__(self) -> str:
        return f"<Variants of {self.name}: targets {'met' if self.is_met else 'missed'}>"
