"""Variants side by side, as tables, as text and as a record."""

from collections.abc import Iterator
from typing import Any

from oddsmith.model.places import short_path
from oddsmith.report.escaping import on_one_line, printable
from oddsmith.report.layout import paragraph
from oddsmith.slots.design.targets import kind_of
from oddsmith.slots.design.variants import Variant, Variants
from oddsmith.slots.presentation.cells import Cell, Table
from oddsmith.slots.sheets.figures import Figure, Simulated

_MOST_PRINTED = 30  # changes of one variant


def _cell(name: str, figure: Figure) -> Cell:
    if kind_of(name).is_relative:
        return Cell("never") if figure == float("inf") else Cell(figure, 2 if name != "sd" else 4)
    return Cell(figure, 4 if name == "rtp" else 2, True)


def figures_table(result: Variants) -> Table:
    every, rows = (result.original, *result.variants), []
    for name in result.original.figures:
        rows.append(
            [
                Cell(kind_of(name).title),
                *(_cell(name, it.figures.get(name, float("inf"))) for it in every),
            ]
        )
        if name in result.variants[0].targets:
            aims = (
                f"{_cell(name, it.targets[name].value)} ± {_cell(name, it.targets[name].tolerance)}"
                + " MISSED" * (name in it.missed)
                for it in result.variants
            )
            rows.append([Cell("  target"), Cell(""), *map(Cell, aims)])
    if result.seed is not None:
        rows.append(
            [Cell("changed stops"), Cell(""), *(Cell(len(it.changes)) for it in result.variants)]
        )
    return Table("Figures", ("", *(each.title for each in every)), rows)


def changes_table(variant: Variant, most: int | None = None) -> Table:
    rows = [
        [
            Cell(reel),
            Cell(stop),
            Cell("(added)" if was is None else was),
            Cell("(removed)" if now is None else now),
        ]
        for reel, stop, was, now in variant.changes
    ]
    more = (
        [[Cell(f"{len(rows) - most} more in --report"), *[Cell("")] * 3]]
        if most and len(rows) > most
        else []
    )
    return Table(
        f"Changes for {variant.title}, with stops counted from 0 on the new strips",
        ("reel", "stop", "was", "is"),
        rows[:most] + more,
    )


def remarks(result: Variants) -> Iterator[str]:
    if result.interrupted:
        yield "The tune was interrupted. These are the best reels that it had found."
    for each in result.variants:
        if each.missed:
            titles = " and ".join(
                kind_of(name).title.removesuffix(", 1 in") for name in each.missed
            )
            yield (
                f"The variant {each.title!r} misses its target for the {titles}, and the nearest "
                f"reached is shown. What binds: {'; '.join(each.binding)}."
                + " Another seed may come nearer."
                * (result.seed is not None)
            )
    if any(isinstance(it, Simulated) for each in result.variants for it in each.figures.values()):
        yield (
            "A figure with a range in brackets is a fresh estimate, and that is its 95 % interval. "
            "It counts as met if that reaches the tolerance. More trials narrow both."
        )
    yield from result.notes


def heading(result: Variants) -> str:
    seed = "" if result.seed is None else f", seed {result.seed}"
    return f"{result.name}: targets {'met' if result.is_met else 'MISSED'}{seed}"


def written(result: Variants) -> list[str]:
    return [
        f"Wrote {', '.join(map(short_path, each.files))}." for each in result.variants if each.files
    ]


def describe(result: Variants) -> str:
    changes = (str(changes_table(each, _MOST_PRINTED)) for each in result.variants if each.changes)
    parts = [on_one_line(heading(result)), str(figures_table(result)).partition("\n")[2]]
    parts += [*map(paragraph, remarks(result)), *changes, "\n".join(written(result))]
    return printable("\n\n".join(filter(None, parts)))


def variants_record(result: Variants) -> dict[str, Any]:
    return {
        "model": result.name,
        **{name: getattr(result, name) for name in ("seed", "is_met", "interrupted")},
        "original": dict(result.original.figures),
        "variants": [
            {
                name: getattr(each, name)
                for name in ("title", "figures", "targets", "missed", "binding", "changes", "files")
            }
            for each in result.variants
        ],
        "notes": [*remarks(result)],
    }
