"""A sweep as text and as a record."""

import math
from typing import Any

import numpy as np

from oddsmith.model.labels import name_of
from oddsmith.report.bar_chart import charted
from oddsmith.report.escaping import printable
from oddsmith.report.layout import Table, paragraph, title_of
from oddsmith.report.numbers import plain, with_interval
from oddsmith.stats.moments import Floats
from oddsmith.sweeps.results import Curves, Sweep

_MOST_ACROSS, _MOST_CAVEATS = 12, 3


def describe(sweep: Sweep, level: float = 0.95) -> str:
    sections = [heading(sweep)]
    for curves in sweep.curves(level):
        table, remark = table_of(sweep, curves, level)
        sections.append("\n".join([*filter(None, [title(sweep, curves)]), *charted(table)]))
        sections += [paragraph(remark)] if remark else []
    return printable("\n\n".join([*sections, *map(paragraph, caveats(sweep))]))


def heading(sweep: Sweep) -> str:
    first, over = sweep.results[0], " and ".join(sweep.over)
    given = f", given {first.given}" if first.given else ""
    if sweep.is_simulated:
        least, most = (end(each.trials for each in sweep.results) for end in (min, max))
        trials = f"{least:,}" if least == most else f"{least:,} to {most:,}"
        how = f"{trials} trials each, seed {first.seed}"
    elif all(each.has_exact_moments for each in sweep.results):
        how = "exact"
    else:
        how = "solved, not simulated"
    return f"{first.model} over {over}{given}: {len(sweep):,} points, {how}"


def title(sweep: Sweep, curves: Curves) -> str:
    if curves.name == sweep.results[0].given:
        return f"chance of {curves.name}"
    return title_of(curves.name) if sweep.results[0].outputs.are_several else ""


def value_text(value: Any) -> str:
    return (
        plain(value)
        if isinstance(value, float)
        else getattr(value, "__name__", name_of(value))[:40]
    )


def table_of(sweep: Sweep, curves: Curves, level: float) -> tuple[Table, str]:
    """An output's table, and a remark on the intervals that it has no room for."""
    points, first = (
        [tuple(map(value_text, each)) for each in sweep.points],
        next(iter(curves.parts.values())),
    )
    is_grid = len(sweep.over) == 2 and len([*sweep.over.values()][1]) <= _MOST_ACROSS
    if curves.kind == "mean" and not is_grid:
        return _with_intervals(sweep, points, first, level), ""
    if curves.kind == "mean":
        down, across = ([*map(value_text, each)] for each in sweep.over.values())
        cells = [*map(_figure, first), *[""] * len(across)]
        starts = range(0, len(first), len(across))
        body = [
            (name, *cells[at : at + len(across)]) for name, at in zip(down, starts, strict=False)
        ]
        rows = [(" \\ ".join(sweep.over), *across), *body]
    else:
        scale, unit = (100, " %") if curves.kind == "label" else (1, "")
        columns = (
            [name, *(_figure(it * scale) + unit for it in each)]
            for name, each in curves.parts.items()
        )
        rows = [*zip([", ".join(sweep.over), *map(", ".join, points)], *columns, strict=True)]
        if len(curves.parts) > len(points):
            rows = [*zip(*rows, strict=True)]
    return Table(rows), _margin(curves, level) if sweep.is_simulated else ""


def _with_intervals(
    sweep: Sweep, points: list[tuple[str, ...]], figures: Floats, level: float
) -> Table:
    rows = [(*sweep.over, "mean", *[f"{100 * level:.10g} % interval"] * sweep.is_simulated)]
    for point, each in zip(points, figures, strict=True):
        ends = "" if math.isnan(each[0]) else "{1} to {2}".format(*with_interval(each[0], each[1:]))
        rows.append((*point, _figure(each), *[ends] * sweep.is_simulated))
    return Table(rows, np.nan_to_num(figures[:, 0]).tolist(), has_names=False)


def _figure(figures: Floats) -> str:
    mean, low, high = figures.tolist()
    if math.isnan(mean):
        return "none"
    return plain(mean, 6) if low == high else with_interval(mean, (low, high))[0]


def _margin(curves: Curves, level: float) -> str:
    widest = max(np.nanmax(np.abs(each - each[:, :1])) for each in curves.parts.values())
    margin = f"{plain(100 * widest, 2)} points" if curves.kind == "label" else plain(widest, 2)
    return f"The widest {100 * level:.10g} % interval reaches about {margin} from its figure."


def caveats(sweep: Sweep) -> list[str]:
    """Each note once, and the first few caveats with the point that has each."""
    found: dict[str, str] = {}
    for point, result in zip(sweep.points, sweep.results, strict=True):
        at = ", ".join(f"{it}={value_text(x)}" for it, x in zip(sweep.over, point, strict=True))
        for caveat in filter(None, (each.caveat for each in getattr(result, "estimates", ()))):
            found[caveat] = caveat if caveat in found else f"At {at}: {caveat}"
    listed = [*found.values()]
    more = [f"There are {len(listed) - _MOST_CAVEATS} more such caveats."] * (
        len(listed) > _MOST_CAVEATS
    )
    planned = math.prod(map(len, sweep.over.values()))
    cut = [f"It was interrupted after {len(sweep)} of {planned} points."] * (len(sweep) < planned)
    notes = [*dict.fromkeys(note for each in sweep.results for note in each.notes)]
    return [*listed[:_MOST_CAVEATS], *more, *notes[:_MOST_CAVEATS], *cut]


def sweep_record(sweep: Sweep, level: float) -> dict[str, Any]:
    """For `--json`. Each point has what `run` or `exact` would print, and its `params`."""
    if sweep.is_simulated:
        from oddsmith.simulation.presentation.json import run_record

        records = [run_record(each, level) for each in sweep.results]
    else:
        from oddsmith.solver.presentation.text import exact_record

        records = [*map(exact_record, sweep.results)]
    params = (dict(zip(sweep.over, point, strict=True)) for point in sweep.points)
    points = [{"params": own, **record} for own, record in zip(params, records, strict=True)]
    return {
        "model": sweep.results[0].model,
        "over": sweep.over,
        "seed": sweep.seed,
        "points": points,
    }
