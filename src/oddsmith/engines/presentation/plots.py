"""The course of a match or of a tune."""

from collections.abc import Sequence
from functools import partial

from matplotlib.axes import Axes

from oddsmith.engines.match import Match
from oddsmith.engines.scores import Standing
from oddsmith.engines.tournament import RankedEngine, Tournament
from oddsmith.engines.tune import EngineTune
from oddsmith.report.plots.style import BLUE, GREEN, GREY, RED, Draw, label, whole_ticks
from oddsmith.report.plots.traces import traces

_MOST_ENGINES = 20


def pictures(result: Match | Tournament | EngineTune, level: float = 0.95) -> dict[str, Draw]:
    found: dict[str, Draw] = {}
    if isinstance(result, EngineTune):
        limits = {each.name: (each.low, each.high) for each in result.plan.parameters}
        found["parameters"] = partial(traces, path=result.path, limits=limits, step="update")
    elif isinstance(result, Tournament):
        found |= {"ratings": partial(ratings, places=it)} if (it := result.places()) else {}
    elif any(result.standing.games):
        if result.standing.sprt:
            found["llr"] = partial(llr, standing=result.standing)
        found["pairs"] = partial(pairs, standing=result.standing, name=result.names[0])
    return found


def llr(ax: Axes, standing: Standing) -> str:
    assert standing.sprt
    lower, upper = standing.sprt.bounds
    points = [(0, 0.0), *standing.llr_path, (standing.rounds, standing.llr)]
    ax.plot(*zip(*points, strict=True), color=BLUE)
    ax.plot(*points[-1], "o", color=BLUE)
    for bound, colour, name, side in ((upper, GREEN, "H1", "bottom"), (lower, RED, "H0", "top")):
        ax.axhline(bound, color=colour, linestyle="--", linewidth=1)
        height = bound * 1.03
        place = ax.get_yaxis_transform()
        ax.text(0.02, height, f"accept {name}", color=colour, va=side, transform=place)
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.margins(y=0.12)
    whole_ticks(ax.xaxis)
    ax.set(xlabel=f"{standing.unit}s", ylabel="log-likelihood ratio")
    moved = ", which the correction for overshoot moves in" * standing.sprt.overshoot
    return f"The test stops when the LLR reaches a bound{moved}."


def pairs(ax: Axes, standing: Standing, name: str) -> str:
    counts = standing.pairs if any(standing.pairs) else standing.games
    side = len(counts) // 2
    bars = ax.bar(range(len(counts)), counts, color=[RED] * side + [GREY] + [GREEN] * side)
    ax.bar_label(bars, [f"{each:,}" for each in counts], padding=2)
    ax.set_xticks(range(len(counts)), ["0", "½", "1", "1½", "2"][: len(counts)])
    ax.margins(y=0.1)
    ax.grid(False, axis="x")
    whole_ticks(ax.yaxis)
    ax.set(xlabel=f"points for {label(name)}", ylabel=f"{standing.unit}s")
    if not any(standing.pairs):
        return "Each game has an opening of its own."
    return "A pair is two games from one opening, with colours swapped."


def ratings(ax: Axes, places: Sequence[RankedEngine]) -> str:
    shown = places[:_MOST_ENGINES]
    elos, errors = [each.elo for each in shown], [each.elo_error95 for each in shown]
    ax.errorbar(elos, range(len(shown)), xerr=errors, fmt="o", color=BLUE, capsize=3)
    ax.set_yticks(range(len(shown)), [label(each.name, 24) for each in shown])
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.grid(False, axis="y")
    ax.set(xlabel="Elo against the average engine", ylim=(len(shown) - 0.5, -0.5))
    which = f" These are the best {len(shown)}." * (len(places) > len(shown))
    return f"Each engine's rating, with its 95 % interval.{which}"
