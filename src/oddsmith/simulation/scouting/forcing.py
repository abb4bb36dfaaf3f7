"""Forces a draw into each stretch of its values that plain trials are unlikely to meet.

Subset simulation needs near misses, and a jackpot that depends on one draw has none. But a stretch
of a draw's values has a known chance, so a trial that is forced into it can be weighted.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from oddsmith.compiler import tapes
from oddsmith.compiler.tapes import SITE_MASK
from oddsmith.simulation.scouting.landmarks import WORDS, Landmarks
from oddsmith.simulation.scouting.probe import Probe
from oddsmith.simulation.scouting.subset_simulation import new_orders
from oddsmith.simulation.scouting.weighted_trials import Integers, Trials
from oddsmith.stats.moments import Floats

_ENOUGH_DRAWS = 20  # a stretch in which a sample expects so many draws needs no forcing
_LOOKED_AT, _PARENTS = 4096, 32  # for each site: the most draws examined, and the trials kept
_MOST_PER_STRETCH = 48  # trials


class Site(NamedTuple):
    """Some draws that were made at one site, to be played again with other values."""

    parents: Trials  # whose weights add up to the draws that an average trial makes there
    offsets: Integers  # of the draw in each parent
    share: float  # of all trials that draw at the site
    draw_count: int  # how many draws the sample had there


def new_sites(
    probe: Probe, trials: Trials, known: set[int], random: np.random.Generator
) -> list[Site]:
    """The sites at which these trials draw and that are not in `known`. Adds them to `known`."""
    sites, found = probe.tape[: trials.ends[-1], 1].astype(np.uint16) & SITE_MASK, []
    is_drawn = np.zeros(SITE_MASK + 1, bool)
    is_drawn[sites] = True
    for site in sorted(set(np.flatnonzero(is_drawn).tolist()) - known):
        every = np.flatnonzero(sites == site)
        some = every if len(every) <= _LOOKED_AT else random.choice(every, _LOOKED_AT)
        owners = np.searchsorted(trials.ends, some, "right")
        is_theirs = trials.starts[owners] <= some  # the tape has other trials too
        if not is_theirs.any():
            continue
        known.add(site)
        scale, some, owners = len(every) / len(some), some[is_theirs], owners[is_theirs]
        running = np.cumsum(trials.weights[owners]) * scale
        picked = np.searchsorted(running, random.random(_PARENTS) * running[-1])
        weights = np.full(_PARENTS, running[-1] / _PARENTS)
        parents = trials.chosen(owners[picked])._replace(weights=weights)
        share = float(min(trials.weights[np.unique(owners)].sum() * scale, trials.weights.sum()))
        found.append(
            Site(parents.copied(), some[picked] - parents.starts, share, int(scale * len(some)))
        )
    return found


def forced(
    probe: Probe, site: Site, landmarks: Landmarks, most: int, random: np.random.Generator
) -> Trials | None:
    """About `most` trials, shared among the site's rare stretches, or None if it has none."""
    parents = site.parents
    tags = np.unique(parents.tape[parents.starts + site.offsets, 1]).tolist()
    cuts = sorted({cut for tag in {tags[0], tags[-1]} for cut in landmarks.cuts(tag)})
    rare = [
        (low, high)
        for low, high in pairwise(cuts)
        if (high - low) * site.draw_count < _ENOUGH_DRAWS * WORDS
    ]
    if not rare:
        return None
    rare = sorted(rare, key=lambda each: min(each[0], WORDS - each[1]))[: max(most, 16)]
    each = min(max(most // len(rare), 1), _MOST_PER_STRETCH)
    lows = np.repeat(np.array([low for low, _ in rare], np.uint64), each)
    widths: Floats = np.repeat([float(high - low) for low, high in rare], each)
    chosen = random.integers(len(parents.starts), size=len(lows))
    orders = new_orders(random, len(lows))
    orders[:, tapes.PARENT], orders[:, tapes.PARENT_END] = (
        parents.starts[chosen],
        parents.ends[chosen],
    )
    orders[:, tapes.CHANGED] = (parents.starts + site.offsets)[chosen]
    within = (random.random(len(lows)) * widths).astype(np.uint64)
    orders[:, tapes.NEW_WORD] = (lows + within).view(np.int64)
    probe.load(parents.tape)
    # A trial with several such draws would count once for each, but is only one trial.
    weights = widths / WORDS * parents.weights.sum() / each
    weights *= min(1, site.share / weights.sum())
    with probe.ignoring_used_numbers():  # a draw forced to a constant has not paid it as a prize
        return probe.trials_of(orders, weights, parents.origins[chosen])
