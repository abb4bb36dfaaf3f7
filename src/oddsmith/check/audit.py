"""Checks a game's log against what is claimed for it, under one false-alarm budget."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from oddsmith import check
from oddsmith.check.decision import CheckOptions
from oddsmith.check.inputs import key_of
from oddsmith.check.means import judge_mean, theory_of
from oddsmith.check.observations import Observations, Rounds, linearized_ratio
from oddsmith.errors import InputError, Unsolvable
from oddsmith.simulation.options import Function, Params
from oddsmith.simulation.results import Run
from oddsmith.simulation.simulate import simulate
from oddsmith.slots import Slot
from oddsmith.slots.counting.round_table import FINE_UNITS, RAREST
from oddsmith.slots.stake.checks import findings
from oddsmith.slots.stake.index import BetMode
from oddsmith.solver.solve import exact
from oddsmith.stats.moments import Interval
from oddsmith.stats.summary import Summary
from oddsmith.tables.logs import Log

_MOST_MULTIPLES = 200_000
_SIMULATED, _SCOUTED = 10**8, 10**5


class Claim(NamedTuple):
    """What a game is said to do."""

    expected: Any  # its return to player, or its whole table
    terms: CheckOptions
    bounds: Interval
    anytime: bool
    tiers: list[float] | None
    pooled_from: float = math.inf  # greater wins are one tier, as the table is coarse there


def claim_of_model(model: Function, params: Params, claim: Claim) -> tuple[Claim, str]:
    """`claim` with a model as its theory, and a note for the user.

    The theory is the model's exact table. If the model cannot be solved, the theory is the mean of
    1e8 simulated rounds, whose error is added to delta.
    """
    try:
        return claim._replace(expected=exact(model, params=params)), "The model was solved exactly."
    except Unsolvable:
        return claim_of_simulation(model, params, claim)


def claim_of_simulation(model: Function, params: Params, claim: Claim) -> tuple[Claim, str]:
    run, terms = simulate(model, params=params, trials=_SIMULATED, seed=0), claim.terms
    low, high = run.interval(1 - terms.alpha / 2)
    source = " and ".join(filter(None, [terms.delta_source, f"simulating {_SIMULATED:,} rounds"]))
    delta = terms.delta + max(run.mean - low, high - run.mean)
    terms = replace(terms, alpha=terms.alpha / 2, delta=delta, delta_source=source)
    note = "The model cannot be solved exactly, so only its mean is checked."
    return claim._replace(expected=run.mean, terms=terms, bounds=_ends(claim, run)), note


def claim_of_slot(slot: Slot, claim: Claim) -> tuple[Claim, str]:
    """`claim` with a slot's own figures as its theory, and a note for the user."""
    sheet = slot.exact(seed=0)
    if sheet.is_exact:
        is_fine = isinstance(sheet.round.mean, Fraction)
        top = math.inf if is_fine else FINE_UNITS / slot.rules.per_bet
        claim = claim._replace(expected=sheet.round.probabilities, pooled_from=top)
        return claim, "The slot was solved exactly."
    if sheet.exact_mean is None:
        return claim_of_simulation(slot.model, None, claim)
    run = simulate(slot.model, trials=_SCOUTED, seed=0)
    note = f"The slot's exact return is {float(sheet.mean):.6%}, and only that is checked."
    return claim._replace(expected=float(sheet.mean), bounds=_ends(claim, run)), note


def audit_modes(modes: Sequence[BetMode]) -> check.Batch:
    """Stake Engine's checks of each mode's lookup table and books."""
    return check.batch(
        check.Verdict("pass" if holds else "fail", "identical", f"{mode.name}: {name}", reason)
        for mode in modes
        for name, holds, reason in findings(mode)
    )


def _ends(claim: Claim, run: Run) -> Interval:
    pairs = zip(claim.bounds, run.range[:2], strict=True)
    low, high = (given if math.isfinite(given) else scouted for given, scouted in pairs)
    return low, high


def audit_rounds(log: Log, claim: Claim) -> check.Batch:
    """Check a log's mean, and also its tiers if the claim has a whole table.

    With `anytime`, the mean is the average of each round's win in its own stake. The tiers allow no
    delta, so rounded chances can fail against a long log: give whole weights.
    """
    theory, table = theory_of(claim.expected)
    totals, has_tiers = log.totals, not isinstance(claim.expected, float)
    mean_stake, bounds = totals.stake / totals.rounds, claim.bounds
    allows_losses = (
        table.arrays()[0].min() < 0 if table else theory <= 0 or -math.inf < bounds[0] < 0
    )
    if log.is_money and totals.least_multiple < 0 and not allows_losses:
        raise InputError(
            "Some wins in the log are negative. If they are net of the stake, say --wins net. If a "
            "round can really pay less than nothing, give the least with --bounds."
        )
    if table or (not math.isfinite(bounds[0]) and totals.least_multiple >= 0):
        bounds = (bounds[0] if table else 0.0), bounds[1]
    if claim.anytime and not table and not all(map(math.isfinite, bounds)):
        raise InputError("--anytime needs the top win in bets, as in --bounds 0:5000, or a table.")
    # Weighting by stake needs the greatest stake, which a growing log does not know in advance.
    by_multiple = claim.anytime or totals.greatest_stake <= mean_stake * (1 + 1e-12)
    summary, multiples = None, Counter[Any]()
    for wins, stakes, counts in log.chunks():
        values = (
            wins / stakes if by_multiple else linearized_ratio(wins, stakes, mean_stake, theory)
        )
        part = Summary.of_counts(values, counts)
        summary = summary.merge(part) if summary else part
        if has_tiers:
            for multiple, count in zip((wins / stakes).tolist(), counts.tolist(), strict=True):
                multiples[key_of(min(multiple, claim.pooled_from))] += count
            if len(multiples) > _MOST_MULTIPLES:
                raise InputError(
                    f"The log has over {_MOST_MULTIPLES:,} different wins in bets, too many to "
                    "check by tier. Use --rtp."
                )
    assert summary
    rounds = Rounds(
        (totals.least_multiple, totals.greatest_multiple), totals.greatest_stake / mean_stake
    )
    observed = Observations(summary, rounds=None if by_multiple else rounds)
    terms = replace(claim.terms, name="return to player" if log.is_money else "mean")
    verdicts = [
        judge_mean(observed, theory, table, bounds, "betting" if claim.anytime else None, terms)
    ]
    if has_tiers:  # detect and delta are in the units of the return, not of a tier's chance
        exactly = replace(terms, detect=None, delta=0, delta_source=None)
        verdicts.append(audit_counts(multiples, _pooled(claim)._replace(terms=exactly)))
    # Holm's method passes a failed check's alpha on, which is not valid for repeated checking.
    return check.batch(
        verdicts, alpha=terms.alpha, method="bonferroni" if claim.anytime else "holm"
    )


def _pooled(claim: Claim) -> Claim:
    if math.isinf(claim.pooled_from):
        return claim
    chances = Counter[Any]({claim.pooled_from: RAREST})
    for win, chance in claim.expected.items():
        chances[min(float(win), claim.pooled_from)] += chance
    return claim._replace(expected=chances)


def audit_counts(counts: dict[Any, int], claim: Claim) -> check.Verdict:
    options: dict[str, Any] = vars(claim.terms) | {
        "name": "tiers",
        "method": "betting" if claim.anytime else None,
    }
    return check.distribution(counts, claim.expected, tiers=claim.tiers, **options)
