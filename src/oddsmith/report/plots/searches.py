"""The course of a match or of a tune."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from oddsmith.engines.scores import Standing
from oddsmith.engines.tournament import Place
from oddsmith.report.plots.style import BLUE, GREEN, GREY, RED, label, whole_ticks

_MOST_TRACES, _MOST_POINTS, _MOST_ENGINES = 8, 1000, 20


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


def ratings(ax: Axes, places: Sequence[Place]) -> str:
    shown = places[:_MOST_ENGINES]
    elos, errors = [each.elo for each in shown], [each.elo_error95 for each in shown]
    ax.errorbar(elos, range(len(shown)), xerr=errors, fmt="o", color=BLUE, capsize=3)
    ax.set_yticks(range(len(shown)), [label(each.name, 24) for each in shown])
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.grid(False, axis="y")
    ax.set(xlabel="Elo against the average engine", ylim=(len(shown) - 0.5, -0.5))
    which = f" These are the best {len(shown)}." * (len(places) > len(shown))
    return f"Each engine's rating, with its 95 % interval.{which}"


def traces(
    ax: Axes, path: Sequence[Sequence[float]], limits: Mapping[str, tuple[float, float]], step: str
) -> str:
    """`path` has a value for each of `limits` at each step."""
    steps = sorted({*range(0, len(path), len(path) // _MOST_POINTS + 1), len(path) - 1})
    values, names = np.array([path[each] for each in steps]), list(limits)
    whole_ticks(ax.xaxis)
    ax.set_xlabel(step)
    if len(names) == 1:
        ax.plot(steps, values, color=BLUE)
        ax.set_ylabel(label(names[0]))
        return "The parameter's value during the search."
    moves = 100 * (values - values[0]) / [high - low for low, high in limits.values()]
    furthest = sorted(np.argsort(-np.abs(moves[-1]), kind="stable")[:_MOST_TRACES])
    lines = ax.plot(steps, moves[:, furthest])
    ax.set_ylabel("change, in % of its range")
    # Named here, since a legend leaves out a line whose own label starts with an underscore.
    ax.legend(lines, [label(names[at], 20) for at in furthest], ncols=1 + (len(lines) > 4))
    which = f" These {_MOST_TRACES} of {len(names)} moved furthest." * (len(names) > _MOST_TRACES)
    return f"Each parameter's distance from its starting value.{which}"
