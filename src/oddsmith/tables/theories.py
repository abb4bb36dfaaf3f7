"""Reads the outcomes that a game should give: a table of weights, or a Stake lookup table."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from oddsmith.errors import InputError
from oddsmith.tables.columns import LargeTable
from oddsmith.tables.formats import read_grid
from oddsmith.tables.grid import AmbiguousTable, Grid, Row
from oddsmith.tables.large import large_table
from oddsmith.tables.layout import is_numeric, split_header, words_of
from oddsmith.tables.numbers import looks_numeric, read_numbers, total_of
from oddsmith.tables.weights import read_weights

_AMOUNTS = ("outcome", "prize", "reward", "payout", "pay", "pays", "win", "multiplier", "multiple")
_MOST_RETURN = 1.1  # a lookup table that returns more than this needs --cost


class Theory(NamedTuple):
    """A table of outcomes and their probabilities, with notes on how it was read."""

    table: dict[Any, Fraction]  # the outcomes are all numbers or all labels
    notes: list[str]


def read_theory(
    path: Path, decimal: str | None = None, encoding: str | None = None, cost: float | None = None
) -> Theory:
    """Read a theory. `cost` is the price of a round, in the bets that payouts are counted in."""
    with large_table(path, decimal=decimal, encoding=encoding) as large:
        weights, notes = _lookup(large) if is_lookup(large) else (None, [])
    is_in_base_bets = weights is not None
    if weights is None:
        grid = read_grid(path, encoding=encoding)
        labelled, notes = _weights(grid, decimal)
        weights = (
            _by_number(grid, labelled, decimal) if all(map(looks_numeric, labelled)) else labelled
        )
    if not (total := total_of(weights.values())):
        raise InputError(f"{path}: every weight is 0, but at least one must be positive.")
    table: dict[Any, Fraction] = {outcome: weight / total for outcome, weight in weights.items()}
    if cost is not None:
        if cost <= 0 or any(isinstance(each, str) for each in table):
            raise InputError("--cost must be above 0, and needs a table of payouts.")
        table = {outcome / Fraction(str(cost)): chance for outcome, chance in table.items()}
    elif is_in_base_bets:
        check_cost_is_given(path, float(sum(it * table[it] for it in table)))
    return Theory(table, notes)


def check_cost_is_given(path: Path, mean: float) -> None:
    if mean > _MOST_RETURN:
        raise InputError(
            f"{path} pays {mean:.4g} bets a round. Give the cost of its mode with --cost, "
            "such as --cost 100 for a bonus buy, or --cost 1."
        )


def _weights(grid: Grid, decimal: str | None) -> tuple[dict[str, Any], list[str]]:
    """Read a grid's weights, preferring a column of payouts to one of descriptions as the labels.

    Errors suggest edits to the file, because checks do not have the options of `oddsmith sample`.
    """
    header, rows = split_header(grid := grid.uncommented(), None)
    names = [words_of(each) for each in header.cells] if header else []
    amounts = [at for at, it in enumerate(names) if it in _AMOUNTS and is_numeric(rows, at)]
    has_items = not {"item", "label", "name"}.isdisjoint(names)
    label = header.cells[amounts[0]] if header and len(amounts) == 1 and not has_items else None
    try:
        return read_weights(grid, label=label, decimal=decimal)
    except AmbiguousTable as doubt:
        raise InputError(doubt.without_options) from None


def is_lookup(table: LargeTable) -> bool:
    """A lookup table has no header, and whole numbers in three columns: id, weight and payout."""
    is_whole = all(cell.isdecimal() for row in table.rows[:10] for cell in row.cells)
    return not table.header and len(table.names) == 3 and is_whole


def select_lookup(table: LargeTable, names: Sequence[str]) -> str:
    """Select a lookup table's last columns as text. Returns the SQL condition of a bad row."""
    table.select({}, {name: at for at, name in enumerate(names, 3 - len(names))})
    return " OR ".join(
        f"NOT coalesce(regexp_full_match({name}, '\\d+') AND try_cast({name} AS UBIGINT) >= 0, "
        "false)"
        for name in names
    )


def _lookup(table: LargeTable) -> tuple[dict[Any, Any], list[str]]:
    is_bad = select_lookup(table, ("weight", "payout"))
    rows = table.database.execute(
        "SELECT try_cast(payout AS UBIGINT), sum(try_cast(weight AS UBIGINT)::HUGEINT), "
        f"bool_or({is_bad}) FROM cells GROUP BY ALL ORDER BY 1"
    ).fetchall()
    if any(bad for _, _, bad in rows):
        raise table.refuse_row(is_bad, "a weight and a payout must be whole numbers of 64 bits.")
    note = (
        f"Read {table.grid.name} as a lookup table: id, weight, and payout in hundredths of a bet."
    )
    return {Fraction(payout, 100): weight for payout, weight, _ in rows}, [note]


def _by_number(grid: Grid, weights: dict[str, Any], decimal: str | None) -> dict[Any, Any]:
    first_rows = {cell: row.number for row in reversed(grid.rows) for cell in row.cells}
    rows = [Row(first_rows.get(label, 0), [label]) for label in weights]
    merged: dict[Any, Any] = {}
    for number, weight in zip(read_numbers(grid, rows, 0, decimal), weights.values(), strict=True):
        merged[number.value] = merged.get(number.value, 0) + weight
    return merged
