"""Formats the odds and the counts that `oddsmith sample` prints."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from decimal import Context
from fractions import Fraction
from typing import Any

from rich.cells import cell_len

from oddsmith.report.escaping import for_spreadsheets, on_one_line
from oddsmith.stats.waiting import draws_needed
from oddsmith.tables.numbers import total_of

_CONFIDENCES = {f"draws_{percent}": Fraction(percent, 100) for percent in (50, 90, 99)}
_LONGEST_LABEL = 60  # a longer label does not widen the column

Record = dict[str, Any]


def odds_records(weights: Mapping[str, int | Fraction]) -> list[Record]:
    total = total_of(weights.values())
    records = []
    for label, weight in weights.items():
        chance = Fraction(weight) / total
        record = {"label": label, "probability": chance, "one_in": 1 / chance if chance else None}
        records.append(
            record | {key: draws_needed(chance, each) for key, each in _CONFIDENCES.items()}
        )
    return records


def odds_text(records: Sequence[Record]) -> str:
    header = ["item", "chance", "1 in", "draws for 50 %", "90 %", "99 %"]
    rows = [
        [
            each["label"],
            _percentage(each["probability"]),
            *(_figure(each[key]) for key in ("one_in", *_CONFIDENCES)),
        ]
        for each in records
    ]
    return _aligned([header, *rows])


def counts_text(counts: Mapping[str, int]) -> str:
    total = sum(counts.values()) or 1
    rows = [
        [label, f"{count:,}", _percentage(Fraction(count, total))]
        for label, count in counts.items()
    ]
    return _aligned([["item", "count", "share"], *rows])


def to_csv(rows: Iterable[Iterable[Any]]) -> str:
    """Rows as CSV. A label that a spreadsheet would run as a formula gets a leading `'`."""

    def cell(value: Any) -> Any:
        if isinstance(value, str):
            return for_spreadsheets(value)
        return _rounded(value, 17) if isinstance(value, Fraction) else value

    text = io.StringIO()
    plain = csv.writer(text, lineterminator="\n")
    quoting = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for cells in ([*map(cell, row)] for row in rows):  # many spreadsheets split at semicolons
        (quoting if any(";" in str(each) for each in cells) else plain).writerow(cells)
    return text.getvalue().removesuffix("\n")


def _rounded(value: int | Fraction, digits: int) -> str:
    context = Context(prec=digits)
    number = context.normalize(context.divide(value.numerator, value.denominator))
    return f"{number:f}" if -9 <= number.adjusted() < 16 else f"{number:e}"


def _figure(value: int | Fraction | None) -> str:
    if value is None:
        return "never"
    return f"{round(value):,}" if 1000 <= value < 10**15 else _rounded(value, 4)


def _percentage(chance: Fraction) -> str:
    """A percentage, with enough digits that only certainty reads as 100 %."""
    nines = 0 if chance == 1 else int(math.log10(1 // (1 - chance)))
    return f"{_rounded(100 * chance, min(max(4, nines + 1), 30))} %"


def _aligned(rows: list[list[str]]) -> str:
    labels = [on_one_line(row[0]) for row in rows]
    label_width = min(max(map(cell_len, labels)), _LONGEST_LABEL)
    widths = [max(len(row[column]) for row in rows) for column in range(1, len(rows[0]))]
    lines = []
    for label, (_, *figures) in zip(labels, rows, strict=True):
        padding = " " * (label_width - cell_len(label))
        lines.append("  ".join([label + padding, *map(str.rjust, figures, widths)]))
    return "\n".join(lines)
