"""Warnings about rare prizes that matter to a mean, and that a run has not seen.

The lower tail is stored with its signs changed, so one piece of code serves both ends: `sign` is -1
or 1, and `extreme` is the run's greatest outcome times that sign.
"""

import math
from dataclasses import replace

import numpy as np

from oddsmith.report.numbers import rounded_down
from oddsmith.simulation.samples import Range, Sample
from oddsmith.stats.moments import Interval
from oddsmith.stats.tails import Tail, rare_outcomes

_MISS = 0.025  # the error rate at each end of a 95 % interval
_RARE = 1e-3  # a likelier outcome is no prize, even if a short run lacks it
_MATTERS = 0.5  # standard errors; a smaller effect on the mean gets no caveat
_IDEAL_GAIN_PER_DRAW = 400  # needed to advise reduce="auto"; `benchmarks.scouting` checks it
_BEYOND_ANY_RUN = 1e-10  # a chance
_OVERDUE = 7  # a run that expects a prize so often lacks it 1 time in 1,000
_SAME_PRIZE = 1 + 1 / 16  # the scout does not tell apart outcomes that are this close
# From these errors in its logarithm, a chance is called "perhaps", or is not given at all.
_ROUGH, _VAGUE = 0.65, 1.5
_HITS = 30  # so many wins of a prize measure its share of the mean to within a fifth


def caveat_of(
    sample: Sample, row: int, seen: Interval, unweighted: Range | None = None
) -> str | None:
    """The caveat for one row of a sample, or None if it needs none.

    `seen` is the least and the greatest outcome of the run. If the row is weighted, `unweighted`
    is the range of the outcomes themselves.
    """
    low, high, source = sample.ranges[row]
    if low == high and source == "scouted":
        return (
            f"Every outcome seen was {low:.15g}, which says nothing of rarer ones. "
            "Declare bounds to get an interval."
        )
    if row not in sample.tails:
        return None if source != "scouted" else _unscouted(low, high)
    threshold = _MATTERS * np.nan_to_num(sample.standard_error(row), nan=math.inf)
    sentences = []
    for sign, tail, extreme in zip((-1, 1), sample.tails[row], seen, strict=True):
        sentence = _unreached(tail, sign, sign * extreme, sample.count, threshold)
        sentence = sentence or _unmeasured(tail, sign, sign * extreme, sample.count, threshold)
        if not unweighted:
            sentence = sentence or _unseen(tail, sign, sign * extreme, sample.count, threshold)
        elif unweighted.end(sign) - sign * extreme > seen[1] - seen[0] and _unseen(
            tail, sign, sign * extreme, sample.count, threshold
        ):  # the tail has the scheme's chances and weights, so it cannot name the prize
            sentence = sentence or _found(sign, unweighted.end(sign))
        sentences.append(sentence)
    return " ".join(dict.fromkeys(filter(None, sentences[::-1]))) or None


def _unscouted(low: float, high: float) -> str:
    return (
        f"The interval assumes that outcomes beyond {low:.12g} to {high:.12g} are too rare to "
        "matter. Nothing is known of such outcomes: declare bounds to be sure."
    )


def _unreached(tail: Tail, sign: int, extreme: float, count: int, threshold: float) -> str | None:
    """The sentence for a prize that is written in the model, and that no trial reached."""
    if not tail.unreached:
        return None
    place, prize, outcome = tail.unreached
    if prize is None:
        return (
            f"{place} was never reached, and the code does not show what it is worth, so the mean "
            "has no known limit. Declare bounds, or play enough trials to reach that line."
        )
    if extreme >= outcome or not _widens(tail, outcome, count, threshold):
        return None
    return (
        f"{place} was never reached with its {_noun(sign)} of {_amount(prize)}. The interval "
        "allows for that, however rare it may be."
    )


def _unmeasured(tail: Tail, sign: int, extreme: float, count: int, threshold: float) -> str | None:
    """The sentence for a prize that the scout reached too seldom to estimate its chance."""
    if extreme >= tail.least_cut or not _widens(tail, tail.least_cut, count, 4 * threshold):
        return None
    return (
        f"A rare {_noun(sign)} of up to {_amount(abs(tail.least_cut))} has not come up, and the "
        "scout could not tell its chance. The interval allows for it, however rare it may be."
    )


def _widens(tail: Tail, outcome: float, count: int, threshold: float) -> bool:
    """Whether allowing for `outcome` at any chance widens the interval by over `threshold`."""
    cut = replace(tail, unreached=None, least_cut=-math.inf).allowance(count, _MISS).cut
    return -math.log(_MISS) * (outcome - cut) / count > threshold


def _unseen(tail: Tail, sign: int, extreme: float, count: int, threshold: float) -> str | None:
    """The sentence for prizes whose chances the scout estimated, but that the run lacks."""
    values, chances = np.array(tail.values), np.array(tail.chances)
    at_least = tail.at_least(values)
    is_beyond = values - values[0] > _SAME_PRIZE * (extreme - values[0])
    shares = chances * (values - values[0]) * (is_beyond & (at_least < _RARE))
    if not shares.sum() > threshold:
        return None
    # Name the prize that has half of the missing share of the mean beyond it.
    at = np.argmax(np.cumsum(shares) >= shares.sum() / 2)
    error = np.average(tail.log_errors[at:], weights=chances[at:])
    is_vague = error > _VAGUE or values[at] >= tail.vague_from
    if is_vague or at_least[is_beyond][0] * count > _OVERDUE:  # the chances are no guide
        return _found(sign, values[-1])
    # An odd amount may be only the greatest of many that are close together.
    is_single = shares.max() > shares.sum() / 2 and chances[at] > at_least[at] / 2
    is_single &= values[at] == float(f"{values[at]:.3g}")
    is_loss = sign < 0 and values[at] > 0
    named = values[at] if is_single else rounded_down(values[at], 2)
    size = named if is_loss else sign * named + 0.0
    noun = _noun(sign) if is_loss or (sign > 0 and size > 0) else "outcome"
    about = "about" if error < _ROUGH else "perhaps"
    more = "" if is_single else " or more" if sign > 0 or is_loss else " or less"
    return (
        f"{'An' if noun == 'outcome' else 'A'} {noun} of {_amount(size)}{more}, {about} 1 in "
        f"{_roughly(1 / at_least[at])}, has not come up; {_power(_HITS / at_least[at])} trials "
        "would show its share."
    )


def _found(sign: int, value: float) -> str:
    return (
        f"The scout found a {_noun(sign)} of {_amount(abs(value))}, which has not come up. The "
        "interval allows for it."
    )


def _noun(sign: int) -> str:
    return "prize" if sign > 0 else "loss"


def _amount(number: float) -> str:
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e15 else f"{number:.6g}"


def _roughly(count: float) -> str:
    """A count in words, rounded to one digit, since the scout's chances are no more precise."""
    rounded = float(f"{count:.0e}")
    for size, name in ((1e12, "trillion"), (1e9, "billion"), (1e6, "million")):
        if rounded >= size:
            return f"{'a' if rounded == size else f'{rounded / size:,.0f}'} {name}"
    return f"{rounded:,.0f}"


def _power(count: float) -> str:
    digit, exponent = f"{count:.0e}".split("e")
    return f"{digit}e{int(exponent)}"


def would_gain_tenfold(sample: Sample, row: int, draws: float) -> bool:
    """Whether rare prizes cause so much variance that `reduce="auto"` is likely to gain tenfold.

    With d as an outcome's distance from the median, ideal importance sampling gains E[d²] /
    E[|d|]². A fitted sampler gains less, and the more draws a trial makes, the less it gains.
    """
    histogram, (low, high) = sample.summary.histograms[row], sample.tails[row]
    if any(each.unreached or each.least_cut > each.values[0] for each in (low, high)):
        return False  # there is too little to learn from
    common = np.clip(histogram.middles, -low.values[0], high.values[0])
    rare, rare_chances = rare_outcomes(sample.tails[row])
    # Go by a low estimate of each chance, as a noisy one is also hard to learn from.
    rare_chances *= np.exp(-np.array([*low.log_errors[1:], *high.log_errors[1:]]))
    outcomes = np.append(common, rare)
    chances = np.append(histogram.counts / sample.count, rare_chances)
    distances = np.abs(outcomes - histogram.quantile(0.5))
    mean, square = float(chances @ distances), float(chances @ distances**2)
    return square > _IDEAL_GAIN_PER_DRAW * (draws + 1) * mean**2 > 0


def may_have_no_mean(tail: Tail) -> bool:
    """Whether outcomes too rare for any run hold much of what the tail adds to the mean."""
    values = np.array(tail.values)
    shares = np.array(tail.chances) * (values - values[0])
    return bool(shares @ (tail.at_least(values) < _BEYOND_ANY_RUN) > shares.sum() / 20 > 0)
