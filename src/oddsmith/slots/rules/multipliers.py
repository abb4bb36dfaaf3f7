"""How the multipliers of the wilds in one win combine."""

GREATEST, PRODUCT, SUM = range(3)


def combined(rule: int, times: int, factor: int) -> int:
    """A win's multiplier after one more wild. In a sum, a wild with no multiplier adds nothing."""
    if rule == PRODUCT:
        return times * factor
    return times + factor if rule == SUM and times > 1 and factor > 1 else max(times, factor)
