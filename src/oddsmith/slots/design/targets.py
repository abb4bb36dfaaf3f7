"""The figures that a tune can aim at."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

from oddsmith.errors import InputError, suggestion
from oddsmith.slots.rules.values import amount
from oddsmith.slots.sheets.figures import Figure, ends


class Kind(NamedTuple):
    """One figure of a game."""

    title: str
    tolerance: float  # by default
    stride: float  # the change in it that is worth one changed stop
    is_relative: bool = (
        False  # whether those two are shares of its value; if not, it is a percentage
    )
    most: float = 1


KINDS = {
    "rtp": Kind("return", 0.0001, 0.0015, most=10),
    "hit_rate": Kind("hit rate", 0.0025, 0.001),
    "feature_odds": Kind("feature, 1 in", 0.02, 0.01, is_relative=True, most=1e12),
    "feature_share": Kind("feature's share of the return", 0.005, 0.002),
    "sd": Kind("SD of a round", 0.02, 0.015, is_relative=True, most=1e9),
}


class Target(NamedTuple):
    """A value to reach, and how far from it is near enough."""

    value: float
    tolerance: float

    def is_met_by(self, figure: Figure) -> bool:
        """A simulated figure meets it if some part of its interval does."""
        _, low, high = ends(figure)
        return max(low - self.value, self.value - high) <= self.tolerance * (1 + 1e-9)


def checked_targets(
    given: Mapping[str, Any], tolerances: Mapping[str, Any] | None
) -> list[dict[str, Target]]:
    """The targets of each variant. `rtp` may list several returns, and None means no target."""
    given = {name: value for name, value in given.items() if value is not None}
    if not given:
        raise InputError("A tune needs a target, such as rtp=0.96 or --rtp 96%.")
    for name in tolerances or {}:
        if name not in given:
            raise InputError(f"{name!r} has a tolerance but no target. {suggestion(name, given)}")

    def target(name: str, value: Any) -> Target:
        kind, number = kind_of(name), float(amount(name, value, is_positive=True))
        if name == "feature_odds" and number < 1:
            number = 1 / number  # it was given as a chance
        if number > kind.most:
            advice = f" Write {number / 100:g} or {number:g}%." * (not kind.is_relative)
            raise InputError(f"{name} is {number:g}, but must be at most {kind.most:g}.{advice}")
        usual = kind.tolerance * (number if kind.is_relative else 1)
        tolerance = amount(f"The tolerance of {name}", (tolerances or {}).get(name, usual), True)
        return Target(number, float(tolerance))

    returns: Sequence[Any] = given.get("rtp", [None])
    returns = [returns] if isinstance(returns, Real | str) else returns
    if not 0 < len(returns) <= 20:
        raise InputError(f"rtp lists {len(returns)} returns, but must list 1 to 20.")
    return [
        {name: target(name, rtp if name == "rtp" else it) for name, it in given.items()}
        for rtp in returns
    ]


def kind_of(name: str) -> Kind:
    """Any name that is not in `KINDS` is a range of wins, whose figure is its odds."""
    return KINDS.get(name) or Kind(f"wins of {name}, 1 in", 0.001, 0, is_relative=True, most=1e18)


def title_of(targets: Mapping[str, Target]) -> str:
    return f"{100 * targets['rtp'].value:.6g} %" if "rtp" in targets else "tuned"
