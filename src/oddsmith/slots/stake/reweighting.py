"""Changes a lookup table's weights to meet targets, with the least change.

The change is the relative entropy of the new chances q from the old ones p, with each payout x
counted 1 + x times: Σ (1 + x)·(q·log(q/p) - q + p). Plain entropy would meet a new return almost
wholly through the top wins, and move their odds many times over. The problem is convex, and its
dual has one variable for each target. Rows with the same payout keep their proportions.
"""

import json
import math
import shutil
from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from scipy import optimize

from oddsmith import storage
from oddsmith.errors import InputError
from oddsmith.slots.design.targets import Target, checked_targets, title_of
from oddsmith.slots.design.variants import Variant, Variants
from oddsmith.slots.rules.values import amount
from oddsmith.slots.sheets.figures import Figure
from oddsmith.slots.sheets.wins import KnownWins
from oddsmith.slots.stake.index import chosen_mode, is_index, read_index
from oddsmith.slots.stake.lookup import Lookup, Words
from oddsmith.stats.moments import Floats
from oddsmith.tables.theories import check_cost_is_given

Ranges = Mapping[str, tuple[float, float]]  # each range's ends, by the name of its target

_LEAST_TOTAL, _MOST_TOTAL = 10**15, 2**63  # of the new weights
_KEPT = 1e-4  # the least share of its old chance that a payout keeps


def reweight(
    table: str | Path,
    *,
    rtp: float | Sequence[float] | None = None,
    hit_rate: float | None = None,
    win_ranges: Mapping[tuple[float, float], float] | None = None,
    tolerances: Mapping[str, float] | None = None,
    cost: float | None = None,
    bet: str | None = None,
) -> Variants:
    """Write a copy of a lookup table with new weights, for each return in `rtp`.

    `table` is its file, whose round has this `cost` in base bets. Or it is `index.json`, whose mode
    `bet` (by default the cheapest) is reweighted in a copy of the whole folder's modes.

    `win_ranges` maps (low, high) to the chance of a win from low up to but not including high. Wins
    are in the round's own price. Without a target, the return and the hit rate stay as they are, as
    far as the other targets allow.
    """
    path = Path(table)
    if (cost if is_index(path) else bet) is not None:
        raise InputError(
            "An index has each mode's cost, and a single table has no modes. Leave out one."
        )
    mode = chosen_mode(path, bet) if is_index(path) else None
    source, price = (mode.weights, mode.cost) if mode else (path, cost)
    ranges = {_name_of(*ends): ends for ends in win_ranges or {}}
    odds = {
        _name_of(*ends): 1 / float(amount("A range's chance", it, True))
        for ends, it in (win_ranges or {}).items()
    }
    every_targets = checked_targets({"rtp": rtp, "hit_rate": hit_rate, **odds}, tolerances)
    lookup, exact_cost = (
        Lookup.read(source),
        amount("cost", 1 if price is None else price, is_positive=True),
    )
    if not lookup.weights.any():
        raise InputError(f"{source}: every weight is 0, but at least one must be positive.")
    before = _figures(lookup.wins(lookup.weights, exact_cost), ranges)
    if price is None:
        check_cost_is_given(source, float(before["rtp"]))
    variants = []
    for targets in every_targets:
        title = title_of(targets)
        weights = _new_weights(lookup, float(exact_cost), targets, ranges)
        label = title.removesuffix(" %")
        copy = (
            _copied_modes(path, source, label)
            if mode
            else storage.unused_name(path.with_name(f"{path.name.partition('.')[0]}.csv"), label)
        )
        lookup.write(copy, weights)
        variant = Variant(
            title, _figures(lookup.wins(weights, exact_cost), ranges), targets, files=(str(copy),)
        )
        variants.append(variant.bound_by(["the table's payouts"]))
    return Variants(source.name, Variant("original", before), tuple(variants))


def _name_of(low: Any, high: Any) -> str:
    if not 0 <= low < high:
        raise InputError(f"A range of wins is {low} to {high}, but must rise from 0 or more.")
    return f"{low:g} and over" if math.isinf(high) else f"{low:g} to under {high:g}"


def _figures(wins: KnownWins, ranges: Ranges) -> dict[str, Figure]:
    chances = {name: wins.between(*ends)[0] for name, ends in ranges.items()}
    chances[f"{float(wins.top_win):g}, the top"] = wins.top_win_chance
    odds = {name: 1 / Fraction(chance) if chance else math.inf for name, chance in chances.items()}
    return {"rtp": wins.mean, "hit_rate": wins.hit_rate, "sd": math.sqrt(wins.variance), **odds}


def _new_weights(
    lookup: Lookup, cost: float, targets: Mapping[str, Target], ranges: Ranges
) -> Words:
    payouts, places = lookup.groups
    totals = lookup.totals(lookup.weights)
    old, wins = np.array(totals, float) / sum(totals), payouts / (100 * cost)
    rows = {"rtp": wins, "hit_rate": wins > 0}
    rows |= {
        name: (wins > 0) & (wins >= low * (1 - 1e-12)) & (wins < high * (1 - 1e-12))
        for name, (low, high) in ranges.items()
    }
    matrix = np.array([np.ones(len(wins)), *rows.values()], float)
    goals = matrix @ old
    for at, name in enumerate(rows, 1):
        if name in targets:
            goals[at] = 1 / targets[name].value if name in ranges else targets[name].value
    firmness = np.array([1e6, *(1 if name in targets else 1e-3 for name in rows)])
    factors, is_used = np.ones(len(old)), old > 0
    scaled = matrix[:, is_used] / np.where(goals > 0, goals, 1)[:, None]
    factors[is_used] = _least_change(
        old[is_used], 1 + wins[is_used], scaled, 1.0 * (goals > 0), firmness
    )
    scale = min(
        10 ** max(0, len(str(_LEAST_TOTAL)) - len(str(sum(totals)))), _MOST_TOTAL / sum(totals)
    )
    weights = np.rint(lookup.weights * (factors * scale)[places]).astype(np.uint64)
    return np.maximum(weights, lookup.weights > 0)


def _least_change(
    old: Floats, counts: Floats, matrix: Floats, goals: Floats, firmness: Floats
) -> Floats:
    """Factors of the old chances. Goals that conflict give way, the least firm first."""
    factors = _tilted(old, counts, matrix, goals)
    if np.allclose(matrix @ (old * factors), goals, rtol=1e-9) and factors.min() >= _KEPT:
        return factors
    slack, size = np.eye(len(goals)), len(goals)
    nearest: Any = optimize.linprog(
        np.concatenate([np.zeros(len(old)), firmness, firmness]),
        A_eq=np.hstack([matrix, slack, -slack]),
        b_eq=goals,
        bounds=[*((_KEPT * each, None) for each in old), *[(0, None)] * (2 * size)],
    )
    factors = _tilted(old, counts, matrix, matrix @ nearest.x[: len(old)])
    return np.asarray(factors / (old @ factors))


def _tilted(old: Floats, counts: Floats, matrix: Floats, goals: Floats) -> Floats:
    def factors(prices: Floats) -> Floats:
        return np.asarray(np.exp(np.minimum(prices @ matrix / counts, 100)))

    def gaps(prices: Floats) -> Floats:
        return np.asarray(matrix @ (old * factors(prices)) - goals)

    def curvature(prices: Floats) -> Floats:
        return np.asarray(matrix * (old * factors(prices) / counts) @ matrix.T)

    options = {"gtol": 1e-11, "maxiter": 300, "max_trust_radius": 1e9}
    solve: Any = optimize.minimize
    prices = solve(
        lambda it: counts * old @ factors(it) - it @ goals,
        np.zeros(len(goals)),
        method="trust-exact",
        jac=gaps,
        hess=curvature,
        options=options,
    ).x
    # The dual is too flat near its least to find the last digits, so one Newton step does.
    polished = prices - np.linalg.lstsq(curvature(prices), gaps(prices))[0]
    return factors(min(prices, polished, key=lambda it: float(np.linalg.norm(gaps(it)))))


def _copied_modes(index: Path, source: Path, label: str) -> Path:
    """Copy a game's files to a new folder beside its own. Returns the place of `source` in it."""
    modes, home = read_index(index), (index if index.is_dir() else index.parent).resolve()
    folder = storage.unused_name(home, label)
    try:
        folder.mkdir()
        for file in {it for mode in modes for it in (mode.books, mode.weights) if it.exists()} - {
            source
        }:
            shutil.copyfile(file, folder / file.name)
    except OSError as error:
        raise InputError(f"Cannot write {folder}: {error.strerror}.") from None
    listed = [
        {"name": it.name, "cost": it.cost, "events": it.books.name, "weights": it.weights.name}
        for it in modes
    ]
    storage.write_whole(folder / "index.json", json.dumps({"modes": listed}, indent=4).encode())
    return folder / source.name
