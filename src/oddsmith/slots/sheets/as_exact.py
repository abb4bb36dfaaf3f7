"""A slot's own figures, in the form that `exact` gives."""

import time
from fractions import Fraction

from gmpy2 import mpq

from oddsmith.errors import Unsolvable
from oddsmith.model.outputs import Field, Outputs
from oddsmith.slots.sheets.slot_sheet import ParSheet
from oddsmith.solver.results import Exact

_ERROR = 1e-3  # of a rare chance that is a float


def as_exact(sheet: ParSheet) -> Exact:
    """The distribution of a round's win."""
    started = time.perf_counter()
    if not sheet.is_exact:
        known = (
            "" if (rtp := sheet.exact_mean) is None else f" Its return is exactly {float(rtp):.6%}."
        )
        raise Unsolvable(
            f"The wins of a round of {sheet.name} cannot all be counted.{known} `oddsmith slot` "
            "gives the figures that are exact, and simulates the others."
        )
    chances = {(mpq(win),): mpq(chance) for win, chance in sheet.round.probabilities.items()}
    total, mean = sum(chances.values()), sheet.mean
    are_floats = not isinstance(sheet.round.mean, Fraction)
    notes = [f"The mean is exactly {mean}."] if are_floats and isinstance(mean, Fraction) else []
    return Exact.of(
        *(Outputs((Field("win"),)), ((True, True),), ((),), None),
        chances={win: chance / total for win, chance in chances.items()},
        keeps_fractions=False,
        moments=((mpq(mean), mpq(sheet.variance) + mpq(mean) ** 2),),
        error=_ERROR * are_floats,
        model=sheet.name,
        method=f"{sheet.cycle:,} combinations of stops",
        compiled=False,
        notes=(*notes, *sheet.notes),
        seconds=time.perf_counter() - started,
    )
