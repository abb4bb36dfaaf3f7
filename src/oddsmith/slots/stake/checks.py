"""The checks that the platform makes of a mode's lookup table and books."""

import io
import json
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from oddsmith.errors import InputError
from oddsmith.slots.stake.index import BetMode
from oddsmith.slots.stake.lookup import Lookup
from oddsmith.tables.formats import opened

Finding = tuple[str, bool, str]  # the check, whether it passed, and why

_KEYS = ("id", "events", "payoutMultiplier")
_STEP = 10  # of payouts, in hundredths of a bet


def findings(mode: BetMode) -> Iterator[Finding]:
    lookup = Lookup.read(mode.weights)
    total, odd = sum(lookup.totals(lookup.weights)), np.flatnonzero(lookup.payouts % _STEP)
    yield "weights", 0 < total < 2**64, f"They total {total:,}, which must be from 1 to 2^64 - 1."
    reason = "Every payout is a multiple of 10 hundredths of a bet."
    if len(odd):
        reason = (
            f"Payouts must be multiples of 10 hundredths of a bet, which fails in {len(odd):,} of "
            f"the rows. The first is {lookup.payouts[odd[0]]}, for id {lookup.ids[odd[0]]}."
        )
    yield "payouts", not len(odd), reason
    ids, counts = np.unique(lookup.ids, return_counts=True)
    twice = ids[counts > 1]
    yield (
        "ids",
        not len(twice),
        f"Id {twice[0]} has several rows." if len(twice) else "Each id has one row.",
    )
    problem = _disagreement(mode.books, lookup)
    yield "books", not problem, problem or f"All {len(lookup.ids):,} books agree with the table."


def _disagreement(path: Path, lookup: Lookup) -> str | None:
    """The first one. The platform compares the two files in order."""
    rows, read = zip(lookup.ids.tolist(), lookup.payouts.tolist(), strict=True), 0
    for read, (line, book) in enumerate(_books(path), 1):
        if missing := [key for key in _KEYS if not isinstance(book, dict) or key not in book]:
            return f"Line {line:,} of {path.name} has no {missing[0]}."
        found, expected = (book["id"], book["payoutMultiplier"]), next(rows, None)
        if expected is None:
            return f"{path.name} has more books than the table's {read - 1:,} rows."
        if found != expected or any(type(each) is not int for each in found):
            return (
                f"Book {read:,} has id {found[0]!r:.30} and pays {found[1]!r:.30}, but that row of "
                f"the table has id {expected[0]} and pays {expected[1]}."
            )
    is_short = read < len(lookup.ids)
    return (
        f"{path.name} has {read:,} books, but the table has {len(lookup.ids):,} rows."
        if is_short
        else None
    )


def _books(path: Path) -> Iterator[tuple[int, Any]]:
    with opened(path) as file, io.TextIOWrapper(file, "utf-8-sig") as lines:
        for line, text in enumerate(lines, 1):
            try:
                if text.strip():
                    yield line, json.loads(text)
            except (ValueError, RecursionError) as error:
                raise InputError(
                    f"{path}, line {line}: this is not one book in JSON ({error})."
                ) from None


def kind_of_log(path: Path) -> str | None:
    """ "books" for a mode's books, "rounds" for a log of books as they were played, or None.

    Books list each round once, in rising order of id, whatever its weight.
    """
    try:
        first = [book for _, book in islice(_books(path), 1000)]
    except InputError:
        return None
    if not first or not all(
        isinstance(it, dict) and {"id", "payoutMultiplier"} <= it.keys() for it in first
    ):
        return None
    ids = [each["id"] for each in first]
    are_rising = all(type(each) is int for each in ids) and all(a < b for a, b in pairwise(ids))
    return (
        "books"
        if "events" in first[0] and (are_rising or path.name.lower().startswith("books"))
        else "rounds"
    )
