"""The generalized sequential probability ratio test, on the counts that `elo` describes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from oddsmith.errors import InputError, suggestion
from oddsmith.stats.elo import NORMALIZER, Cells, score_of

MODELS = ("normalized", "logistic", "bayesian")
_WIDEST = 3000  # Elo; beyond it a score is 0 or 1 to within rounding

Decision = Literal["H0", "H1"] | None


class Path(NamedTuple):
    """What the overshoot correction needs of the LLR's history.

    `high` and `low` are its extremes. `rises` and `falls` sum the squares of the steps by which
    each extreme moved.
    """

    high: float = 0.0
    low: float = 0.0
    rises: float = 0.0
    falls: float = 0.0

    def then(self, llr: float) -> "Path":
        up, down = max(0, llr - self.high), max(0, self.low - llr)
        return Path(
            max(self.high, llr), min(self.low, llr), self.rises + up**2, self.falls + down**2
        )


class Plan(NamedTuple):
    """A test's forecast: its chance of accepting H1, and the expected number of further games."""

    pass_chance: float
    expected_games: float


@dataclass(frozen=True)
class Sprt:
    """A sequential test of H0, that the Elo difference is `elo0`, against H1, that it is `elo1`.

    Both are in the units of `model`. `alpha` and `beta` are the error rates under H0 and H1.
    """

    elo0: float
    elo1: float
    alpha: float = 0.05
    beta: float = 0.05
    model: str = "normalized"
    overshoot: bool = False  # whether to correct for the LLR's overshoot of a bound

    def __post_init__(self) -> None:
        if self.model not in MODELS:
            raise InputError(
                f"model is {self.model!r}, which is unknown. {suggestion(self.model, MODELS)}"
            )
        if not -_WIDEST <= self.elo0 < self.elo1 <= _WIDEST:
            raise InputError(
                f"elo0 is {self.elo0:g} and elo1 is {self.elo1:g}, but elo0 must be the lower, and "
                f"both must be within {_WIDEST:,} of 0."
            )
        if not (self.alpha > 0 and self.beta > 0 and self.alpha + self.beta < 1):
            raise InputError(
                f"alpha is {self.alpha:g} and beta is {self.beta:g}, but they must be error rates "
                "above 0 that total under 1, such as 0.05."
            )

    @property
    def bounds(self) -> tuple[float, float]:
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)

    def llr(self, counts: Sequence[float]) -> float:
        """The log-likelihood ratio, with the likelihood maximised under each hypothesis.

        >>> round(Sprt(0.5, 2.5).llr([91, 19652, 65314, 19849, 79]), 2)
        -2.94
        """
        cells = Cells.of(counts)
        best = {"normalized": _normalized, "logistic": _logistic, "bayesian": _bayesian}[self.model]
        return cells.size * (best(cells, self.elo1) - best(cells, self.elo0))

    def decide(self, llr: float, path: Path | None = None) -> Decision:
        """The hypothesis that this LLR accepts, or None if the test goes on.

        With `overshoot`, the bounds move inward by Siegmund's estimate from the `path` so far. Each
        step of that path must have had the same number of games.
        """
        (lower, upper), (high, low, rises, falls) = self.bounds, (self.overshoot and path) or Path()
        if llr >= upper - (rises / (2 * high) if high else 0):
            return "H1"
        return "H0" if llr <= lower - (falls / (2 * low) if low else 0) else None

    def plan(self, elo: float, llr: float = 0.0, game_deviation: float | None = None) -> Plan:
        """Forecast a test from this LLR, as Brownian motion, if the true difference is `elo`.

        Logistic bounds need the standard deviation of a game's score.
        """
        true, null, alternative, scale = elo, self.elo0, self.elo1, NORMALIZER
        if self.model != "normalized":
            if self.model == "bayesian" or not game_deviation:
                raise InputError(
                    "A plan needs normalized bounds, or logistic ones and a draw ratio."
                )
            true, null, alternative = map(score_of, (true, null, alternative))
            scale = game_deviation
        if decision := self.decide(llr):
            return Plan(float(decision == "H1"), 0)
        lower, upper = (bound - llr for bound in self.bounds)
        variance = ((alternative - null) / scale) ** 2
        drift = (2 * true - null - alternative) / (alternative - null)
        if abs(drift) < 1e-6:
            return Plan(-lower / (upper - lower), -lower * upper / variance)
        # Work in the direction of the drift, so that no exponential overflows.
        behind = -lower if drift > 0 else upper
        along = math.expm1(-abs(drift) * behind) / math.expm1(-abs(drift) * (upper - lower))
        chance = along if drift > 0 else 1 - along
        return Plan(chance, (chance * upper + (1 - chance) * lower) / (drift * variance / 2))


def _constrained(shares: list[float], excess: list[float]) -> tuple[list[float], float]:
    """The distribution nearest to `shares` under which `excess` averages 0, and its log-likelihood.

    It is shares / (1 + λ·excess), for the one λ between the poles at which that sums to 1.
    """
    low, high, pairs = -1 / max(excess), -1 / min(excess), [*zip(shares, excess, strict=True)]
    tilt = 0.0
    while True:
        slopes = [g / max(1 + tilt * g, 1e-300) for g in excess]
        total = sum(f * slope for f, slope in zip(shares, slopes, strict=True))
        low, high = (tilt, high) if total > 0 else (low, tilt)
        # Take Newton's step if it stays inside the bracket, and bisect otherwise.
        step = total / sum(f * slope * slope for f, slope in zip(shares, slopes, strict=True))
        following = tilt + step if low < tilt + step < high else (low + high) / 2
        if following in (low, high) or abs(step) * max(map(abs, slopes)) < 1e-15:
            break
        tilt = following
    logs = [math.log1p(max(tilt * g, -1 + 1e-16)) for g in excess]
    chances = [f * math.exp(-log) for (f, _), log in zip(pairs, logs, strict=True)]
    return chances, -math.fsum(f * log for f, log in zip(shares, logs, strict=True))


def _logistic(cells: Cells, elo: float) -> float:
    return _constrained(cells.shares, [x - score_of(elo) for x in cells.scores])[1]


def _normalized(cells: Cells, elo: float) -> float:
    """The greatest log-likelihood at a fixed (mean - ½) / SD, by iterating a linear constraint."""
    target = math.sqrt(cells.games) * elo / NORMALIZER
    # This start meets the target exactly. A uniform start can leave no solution for wide bounds.
    top = 0.5 + target / (2 * math.hypot(1, target))
    chances = [1 - top, *[0.0] * (len(cells.scores) - 2), top]
    for _ in range(200):
        fitted = cells._replace(shares=[each / sum(chances) for each in chances])
        mean, deviation, before = fitted.mean, math.sqrt(fitted.moment(2)), chances
        excess = [
            x - 0.5 - target * (deviation**2 + (x - mean) ** 2) / (2 * deviation)
            for x in cells.scores
        ]
        chances, likelihood = _constrained(cells.shares, excess)
        if max(abs(a - b) for a, b in zip(chances, before, strict=True)) < 1e-10:
            break
    return likelihood


def _bayesian(cells: Cells, elo: float) -> float:
    """The classical test on BayesElo, with the draw parameter that the games show."""
    if cells.games != 1:
        raise InputError("BayesElo bounds are for unpaired games. Use normalized or logistic ones.")
    lost, _, won = cells.shares
    draw_elo = 200 * math.log10((1 - won) * (1 - lost) / (won * lost))
    loss, win = score_of(-elo - draw_elo), score_of(elo - draw_elo)
    chances = (max(each, 1e-300) for each in (loss, 1 - loss - win, win))
    return math.fsum(f * math.log(p) for f, p in zip(cells.shares, chances, strict=True))
