"""Roll tables, whose rows are faces or ranges of faces, such as 01-70."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import product

from oddsmith.tables.grid import AmbiguousTable, Grid, Row
from oddsmith.tables.numbers import date_advice

_DASH = r"[-\u2010-\u2015\u2212\uff0d~\u301c\uff5e]+|to|\.\.+"
_SPAN = re.compile(rf"(\d{{1,6}})(?: ?(?:{_DASH}) ?(\d{{1,6}})|( ?\+| or more)|( or less))?")
_TERM = r"\d{0,2}d(?:\d{1,6}|%)"
_DICE = re.compile(rf"(?<![a-z\d])({_TERM}(?:\+{_TERM})*)([-+]\d{{1,4}})?(?![a-z\d])")
_WORDS = {"roll", "rolls", "die", "dice", "face"}
_MOST_STEPS = 10**5  # limits the work of convolving one more die into the totals


def looks_like_roll(cell: str) -> bool:
    return _SPAN.fullmatch(cell.lower()) is not None


def names_dice(heading: str) -> bool:
    words = set(re.findall(r"[a-z]+", heading.lower())) - {"result", "range"}
    return bool(_dice_in(heading) or (words and words <= _WORDS))


def roll_weights(
    grid: Grid, rows: Sequence[Row], column: int, heading: str, has_rest: bool
) -> tuple[list[int], int]:
    """The number of ways to roll each row, and the number of ways to roll none of them."""
    spans = [_span(grid, row, column) for row in rows]
    least, most = min(low for low, _ in spans), max(max(each) for each in spans)
    if dice := _dice_in(heading):
        ways = _ways(grid, dice)
        if least == 0 and [*ways] == [*range(1, len(ways) + 1)]:  # a die that is marked from 0
            ways = Counter(range(len(ways)))
    elif least > 1 or any(high < 0 for _, high in spans):
        problem = f"{grid.name}: the rolls run from {least} to {most}, so the dice are unclear."
        raise AmbiguousTable(problem, *["Head their column with the dice, such as d20 or 2d6."] * 2)
    else:
        ways = Counter(range(least, most + 1))
    weights, left = [], ways.copy()
    for row, (low, high) in zip(rows, spans, strict=True):
        cell = row.cells[column]
        low = min(ways) if cell.lower().endswith("less") else low
        high = max(ways) if high < 0 else high
        if low not in ways or high not in ways:
            raise grid.error(
                row, f"{cell} cannot be rolled, as the rolls are {min(ways)} to {max(ways)}."
            )
        faces = [face for face in range(low, high + 1) if face in ways]
        if taken := [face for face in faces if face not in left]:
            raise grid.error(row, f"a roll of {taken[0]} is in an earlier row too. Keep it in one.")
        weights.append(sum(left.pop(face) for face in faces))
    if left and not has_rest:
        raise AmbiguousTable(
            f"{grid.name} has no row for a roll of {min(left)}.",
            "Add one, or add --rest nothing to make the missing rolls an outcome.",
            "Add one.",
        )
    return weights, left.total()


def _dice_in(heading: str) -> re.Match[str] | None:
    return _DICE.search(re.sub(r" ?([-+]) ?", r"\1", heading.lower()))


def _span(grid: Grid, row: Row, column: int) -> tuple[int, int]:
    """A cell's lowest and highest roll. The highest is -1 for an open range such as 96+.

    As on percentile dice, 00 means 100 unless it starts a range.
    """
    if not (match := _SPAN.fullmatch(cell := grid.text(row, column).lower())):
        advice = date_advice(cell) or "Write one like 7, 01-70 or 96+."
        raise grid.error(row, f"{row.cells[column][:60]!r} is not a roll. {advice}")
    first, last = match[1], match[2] or match[1]
    high = 10 ** len(last) if len(last) > 1 and not int(last) else int(last)
    low = int(first) if match[2] else high
    if low > high:
        raise grid.error(row, f"the range {cell} runs backward.")
    return low, -1 if match[3] else high


def _ways(grid: Grid, dice: re.Match[str]) -> Counter[int]:
    if dice[0] in ("d66", "d666"):  # these dice are read as digits, not added
        rolls = product("123456", repeat=len(dice[0]) - 1)
        return Counter(int("".join(each)) for each in rolls)
    ways = Counter([int(dice[2] or 0)])
    for count, sides in re.findall(r"(\d*)d(\d+|%)", dice[1]):
        faces = range(1, int(sides.replace("%", "100")) + 1)
        for _ in range(int(count or 1)):
            if not 0 < len(ways) * len(faces) <= _MOST_STEPS:
                raise grid.error(grid.rows[0], f"the dice {dice[0]} are too large for a table.")
            before, ways = ways, Counter()
            for total, face in product(before, faces):
                ways[total + face] += before[total]
    return ways
