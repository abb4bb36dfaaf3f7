"""Validates weights that are written as chances, which must add up to 100 %."""

from collections.abc import Sequence
from decimal import Context
from fractions import Fraction

from oddsmith.tables.grid import AmbiguousTable, Grid, Row
from oddsmith.tables.layout import CHANCE_WORDS, READ_AS, names_weights, words_of
from oddsmith.tables.numbers import Number, total_of

SLACK = Fraction(1, 100)  # how far rounded chances may miss their total
_NOISE = Fraction(1, 10**9)  # a miss this small is floating-point error, and gets no note
_PERCENT_WORDS = {"%", "percent", "percentage", "pct"}


def check_one_scale(
    grid: Grid, rows: Sequence[Row], column: int, numbers: Sequence[Number], heading: str
) -> None:
    """Refuse amounts of money, and bare numbers of unclear scale among chances such as 5%."""
    has_chances = any(number.is_chance for number in numbers)
    most = 0 if _PERCENT_WORDS & set(words_of(heading).split()) else 1
    for row, number in zip(rows, numbers, strict=True):
        if number.unit and not number.is_chance:
            raise grid.error(row, f"{row.cells[column]} is an amount, but a weight is needed.")
        if has_chances and not number.is_chance and number.value > most:
            raise grid.error(
                row,
                f"{row.cells[column]} stands among chances such as 5% or 1/20, so its scale "
                "is unclear. Write it as they are written.",
            )


def required_total(
    grid: Grid, first: Row, column: int, numbers: Sequence[Number], heading: str, has_rest: bool
) -> int | None:
    """The total that the column must have: 1 or 100 for chances, and None for plain weights."""
    if any(number.is_chance for number in numbers):
        return 1
    words, total = set(words_of(heading).split()), total_of([each.value for each in numbers])
    if not has_rest and (names_weights(heading) or words.isdisjoint(CHANCE_WORDS)):
        return None
    if words & _PERCENT_WORDS:
        return 1 if abs(total - 1) <= _NOISE and not has_rest else 100
    if total <= 1 + SLACK:
        return 1
    if abs(total - 100) <= 100 * SLACK:
        return 100
    raise AmbiguousTable(
        f"{grid.place(first)}: {first.cells[column]} could be a percentage, a weight or 1 in N, as "
        f"the column adds up to {shown(total)}, not 1 or 100.",
        f"Write chances like 5% or 1 in 20, or add --normalize for weights, or {READ_AS}.",
        "Write chances like 5% or 1 in 20, or call the column weight.",
    )


def complete(
    grid: Grid, weights: dict[str, int | Fraction], whole: int, rest: str | None, are_rounded: bool
) -> list[str]:
    """Check that the chances add up to `whole`, and return notes for the user.

    With `rest`, the remainder is added to `weights` under that label. Rounded chances may miss by
    one percentage point, but exact ratios may not.
    """
    share = Fraction(total_of(weights.values()), whole)
    if rest is not None and share <= 1 + _NOISE:
        weights[rest] = weights.get(rest, 0) + whole * max(Fraction(0), 1 - share)
        return []
    miss = f"chances add up to {shown(100 * share)} %, not 100 %"
    if rest is None and abs(share - 1) <= SLACK * are_rounded + _NOISE:
        return [f"The {miss}, so all were scaled."] if abs(share - 1) > _NOISE else []
    if share < 1:
        option = (
            "Add --rest nothing to make the remainder an outcome, or --normalize to scale them."
        )
        raise AmbiguousTable(
            f"{grid.name}: the {miss}.", option, "Give every outcome a row, a win of 0 too."
        )
    option = (
        "Mend them, or add --normalize to scale them, or --read-as cumulative for a running total."
    )
    raise AmbiguousTable(f"{grid.name}: the {miss}.", option, "Mend them.")


def shown(value: int | Fraction) -> str:
    return f"{Context(prec=12).divide(value.numerator, value.denominator):g}"
