"""A lookup table: for each round an id, a weight, and a payout in hundredths of a base bet."""

from fractions import Fraction
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from oddsmith import storage
from oddsmith.errors import InputError
from oddsmith.slots.sheets.wins import KnownWins
from oddsmith.tables.large import large_table
from oddsmith.tables.theories import select_lookup

Words = NDArray[np.uint64]


class Lookup:
    """The rows of a table, in the order of its file."""

    def __init__(self, ids: Words, weights: Words, payouts: Words) -> None:
        self.ids, self.weights, self.payouts = ids, weights, payouts

    @classmethod
    def read(cls, path: Path) -> "Lookup":
        with large_table(path) as table:
            if table.header or len(table.names) != 3:
                raise InputError(
                    f"{path} is not a lookup table, which has no header and three whole numbers in "
                    "each row: id, weight and payout."
                )
            is_bad = select_lookup(table, ("id", "weight", "payout"))
            table.database.execute("SET preserve_insertion_order = true")
            *columns, bad = (
                table.database.execute(
                    "SELECT try_cast(id AS UBIGINT), try_cast(weight AS UBIGINT), "
                    f"try_cast(payout AS UBIGINT), {is_bad} FROM cells"
                )
                .fetchnumpy()
                .values()
            )
            if bad.any():
                raise table.refuse_row(
                    is_bad, "an id, a weight and a payout must be whole numbers of 64 bits."
                )
        return cls(*map(np.asarray, columns))

    @cached_property
    def groups(self) -> tuple[Words, NDArray[np.intp]]:
        """The different payouts, and each row's place among them."""
        payouts, places = np.unique(self.payouts, return_inverse=True)
        return payouts, places

    def totals(self, weights: Words) -> list[int]:
        """Each payout's exact total of some weights, which may pass 64 bits."""
        payouts, places = self.groups
        halves = np.zeros((2, len(payouts)), np.uint64)
        np.add.at(halves[0], places, weights >> np.uint64(32))
        np.add.at(halves[1], places, weights & np.uint64(2**32 - 1))
        return [(high << 32) + low for high, low in halves.T.tolist()]

    def wins(self, weights: Words, cost: Fraction) -> KnownWins:
        units = (each * cost.denominator for each in self.groups[0].tolist())
        return KnownWins(dict(zip(units, self.totals(weights), strict=True)), 100 * cost.numerator)

    def write(self, path: Path, weights: Words) -> None:
        rows = zip(self.ids.tolist(), weights.tolist(), self.payouts.tolist(), strict=True)
        storage.write_whole(path, "".join([f"{a},{b},{c}\n" for a, b, c in rows]).encode())
