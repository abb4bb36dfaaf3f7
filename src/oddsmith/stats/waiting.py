"""How long it takes to see an outcome."""

import math
from decimal import Context, Decimal
from fractions import Fraction


def draws_needed(chance: Fraction, confidence: Fraction) -> int | None:
    """The fewest draws that show an outcome with this confidence, or None if its chance is 0."""
    if not chance:
        return None
    if chance >= confidence:
        return 1
    if chance > 1e-9:
        rough = math.log1p(-confidence) / math.log1p(-chance)
        if abs(rough - round(rough)) > 1e-4:
            return math.ceil(rough)
        if rough < 100:  # the confidence may be met exactly, as 0.99 is by two draws at 0.9
            return round(rough) + ((1 - chance) ** round(rough) > 1 - confidence)
    # Enough digits for 1 - chance, and then for a count of about 1 / chance.
    context = Context(prec=40 + (chance.denominator // chance.numerator).bit_length())

    def log_of_missing(hit: Fraction) -> Decimal:
        return context.ln(context.divide(hit.denominator - hit.numerator, hit.denominator))

    return math.ceil(context.divide(log_of_missing(confidence), log_of_missing(chance)))
