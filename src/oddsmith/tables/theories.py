"""A table of what a game should give: outcomes and their weights, or a Stake lookup table."""

import re
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from oddsmith.errors import InputError
from oddsmith.tables.columns import LargeTable
from oddsmith.tables.formats import read_grid
from oddsmith.tables.grid import Grid, Row
from oddsmith.tables.large import large_table
from oddsmith.tables.numbers import looks_numeric, read_numbers, total_of
from oddsmith.tables.weights import read_weights

_ADVICE = {
    r"Add --rest .*": "Give every outcome a row, a win of 0 too.",
    r", or add --normalize .*": ".",
    r"Pick one with --weight": "Call one of them weight",
    r" --label picks .*": "",
}


class Theory(NamedTuple):
    table: dict[Any, Fraction]  # probabilities, by outcomes that are all numbers or all labels
    notes: list[str]


def read_theory(path: Path, decimal: str | None = None, encoding: str | None = None) -> Theory:
    with large_table(path, decimal=decimal, encoding=encoding) as large:
        weights, notes = _lookup(large) if is_lookup(large) else (None, [])
    if weights is None:
        grid = read_grid(path, encoding=encoding)
        labelled, notes = _weights(grid, decimal)
        weights = (
            _by_number(grid, labelled, decimal) if all(map(looks_numeric, labelled)) else labelled
        )
    if not (total := total_of(weights.values())):
        raise InputError(f"{path}: every weight is 0, but at least one must be positive.")
    return Theory({outcome: weight / total for outcome, weight in weights.items()}, notes)


def _weights(grid: Grid, decimal: str | None) -> tuple[dict[str, Any], list[str]]:
    """The reader's advice names options of `oddsmith sample`, which a check does not have."""

    def reworded(text: str) -> str:
        for pattern, advice in _ADVICE.items():
            text = re.sub(pattern, advice, text)
        return text

    try:
        weights, notes = read_weights(grid, decimal=decimal)
    except InputError as error:
        raise InputError(reworded(str(error))) from None
    return weights, [*map(reworded, notes)]


def is_lookup(table: LargeTable) -> bool:
    """A lookup table has no header, and whole numbers in three columns: id, weight and payout."""
    is_whole = all(cell.isdecimal() for row in table.rows[:10] for cell in row.cells)
    return not table.header and len(table.names) == 3 and is_whole


def _lookup(table: LargeTable) -> tuple[dict[Any, Any], list[str]]:
    table.select({}, {"weight": 1, "payout": 2})
    is_bad = " OR ".join(
        f"NOT coalesce(regexp_full_match({name}, '\\d+') AND try_cast({name} AS UBIGINT) >= 0, "
        "false)"
        for name in ("weight", "payout")
    )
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
