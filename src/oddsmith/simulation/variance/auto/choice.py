"""Predicts the speed-up of each method of variance reduction, and takes the best.

A speed-up is the ratio of the variances, divided by the ratio of the times that a trial takes.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from oddsmith.compiler.tapes import DrawKind, sizes_of
from oddsmith.model.drawing.scheme import Scheme
from oddsmith.model.fingerprint import BoundedCache, model_key
from oddsmith.model.interpreter import Interpreter
from oddsmith.model.places import Place
from oddsmith.model.purity import Purity
from oddsmith.random.variates import UNITS
from oddsmith.simulation.scouting import scout
from oddsmith.simulation.scouting.weighted_trials import joined
from oddsmith.simulation.variance.auto import splitting_fit
from oddsmith.simulation.variance.auto.draw_positions import Draws, cells_of, draws_of
from oddsmith.simulation.variance.auto.mixture_fit import MixtureFitter, mixture_of
from oddsmith.simulation.variance.auto.pilot import Pilot
from oddsmith.simulation.variance.draw_controls import MOST_CONTROLS, MOST_PER_LINE, DrawControls
from oddsmith.simulation.variance.strata import STRATA, Stratified
from oddsmith.stats.moments import Floats

_WORTHWHILE = 3  # the least speed-up to act on, since it is only a prediction
_LEARNT = 10  # a speed-up
_MOST_CACHED = 16


class Cost(NamedTuple):
    """Nanoseconds of compiled code for each trial and each draw. Only their ratios matter.

    The figures come from `benchmarks.reduction`.
    """

    trial: float
    draw: float

    def of(self, draws: float) -> float:
        return self.trial + self.draw * draws


_STEP = 0.7  # for a block of the model's code
# The cost of a plain trial, and what each method adds to it.
_PLAIN, _CONTROLS, _PER_CONTROL, _STRATA = Cost(5, 2.3), Cost(5, 4), Cost(4, 0), Cost(15, 5)
_MIXTURE, _PER_COMPONENT, _SPLITTING = Cost(60, 12), Cost(10, 2.5), Cost(40, 6)


class Plan(NamedTuple):
    """A scheme, or None for plain trials, with its predicted speed-up."""

    scheme: Scheme | None
    gain: float
    reason: str = "no method was clearly quicker here"  # for plain trials

    @property
    def note(self) -> str:
        if not self.scheme:
            return f'reduce="auto" chose plain trials, as {self.reason}.'
        named = (
            "the draws as controls" if isinstance(self.scheme, DrawControls) else self.scheme.title
        )
        gain = float(f"{self.gain:.1g}")
        return f'reduce="auto" chose {named}, for a predicted speed-up of about {gain:,.0f}.'


_cache: BoundedCache[Plan] = BoundedCache(_MOST_CACHED)


def plan(interpreters: Sequence[Interpreter]) -> Plan:
    """Choose a scheme for a model. Two compared models share one, so their draws stay in step."""
    inventories = [Purity(each.model).inventory for each in interpreters]
    key = *map(model_key, inventories), interpreters[0].max_draws, interpreters[0].given, scout.SEED
    if not (chosen := _cache.pop(key, None)):
        for each in interpreters:
            each.outcomes(0, 1)  # shows what the model returns
        if any(
            it.given is not None or (it.outputs and it.outputs.label_columns) for it in interpreters
        ):
            return Plan(None, 1, "labels and conditions need them")
        pilots = [Pilot(*pair) for pair in zip(interpreters, inventories, strict=True)]
        plans = _plans(interpreters[0], pilots) if all(each.plain for each in pilots) else ()
        worthwhile = (each for each in plans if each.gain >= _WORTHWHILE)
        chosen = max(worthwhile, key=lambda each: each.gain, default=Plan(None, 1))
    _cache.keep(key, chosen)
    return chosen


def _plans(interpreter: Interpreter, pilots: list[Pilot]) -> Iterator[Plan]:
    first, variance = pilots[0], sum(each.variance() for each in pilots)
    assert first.plain
    assert interpreter.outputs
    count = float(first.plain.rows[-1].mean())
    if not (variance > 0 and count):
        return
    plain = _PLAIN.of(count) + _STEP * first.steps * (count + 1)

    def gain(left: float, cost: float) -> float:
        return float(variance / max(left, 1e-6 * variance) * plain / (plain + cost))

    if len(pilots) == 1:
        draws, outcomes = draws_of([(first.plain, first.lines)]), first.plain.rows[0]
        explained, controls = _explained_by_controls(draws, outcomes)
        cost = _CONTROLS.of(count) + controls * _PER_CONTROL.of(count)
        if (predicted := gain(_variance_left(variance, explained, outcomes), cost)) >= _WORTHWHILE:
            yield Plan(DrawControls.of(interpreter.model), predicted)
        for line, explained in _explained_by_strata(draws, outcomes).items():
            scheme = Stratified(f"{line.file}:{line.line}", interpreter.model.place.file)
            yield Plan(
                scheme, gain(_variance_left(variance, explained, outcomes), _STRATA.of(count))
            )
    # Skip the fit if it cannot pay. Ideal importance sampling leaves a variance of about the
    # squared mean distance, and a fitted sampler leaves more, the more draws a trial makes.
    least = sum(each.moments()[0] ** 2 for each in pilots) * max(1, count / 3)
    if gain(least, _MIXTURE.of(count)) < _WORTHWHILE:
        return
    yield from (mixtures := [*_mixtures(pilots, count, gain)])
    # Splitting leaves heavier tails, and so wider intervals, than a mixture that has learnt a game.
    is_learnt = any(each.gain >= _LEARNT for each in mixtures)
    if (
        len(pilots) == interpreter.width == 1
        and not interpreter.outputs.is_one_list
        and first.is_compiled
        and not is_learnt
    ):
        yield from _splitting(first, count, plain, gain)


def _splitting(
    pilot: Pilot, count: float, plain: float, gain: Callable[[float, float], float]
) -> Iterator[Plan]:
    if planned := splitting_fit.design(pilot, count):
        cost = planned.plays * (plain + _SPLITTING.of(count)) - plain
        if gain(planned.variance, cost) >= _LEARNT and (
            found := splitting_fit.measured(pilot, planned)
        ):
            yield Plan(found[0], gain(found[1], cost))


def _mixtures(
    pilots: list[Pilot], count: float, gain: Callable[[float, float], float]
) -> Iterator[Plan]:
    samples = [(trials, each.lines) for each in pilots if (trials := each.targeted)]
    if len(samples) < len(pilots) or not (draws := draws_of(samples)).slots:
        return
    cells = cells_of(draws, [each.landmarks for each in pilots])
    pairs = zip(samples, pilots, strict=True)
    trials = joined([it._replace(rows=it.rows[:1] - each.centre) for (it, _), each in pairs])
    offset = sum(each.moments()[1] - each.variance() for each in pilots)
    for fit in MixtureFitter(draws, cells, trials).fits():
        # Forced trials may well be longer than plain ones.
        forced = len(draws.owners) / trials.size * fit.shares.sum()
        drawn = count * (1 - fit.shares.sum()) + forced
        cost = (
            _MIXTURE.of(drawn)
            + len(fit.shares) * _PER_COMPONENT.of(drawn)
            + _PLAIN.draw * (drawn - count)
        )
        if (scheme := mixture_of(fit, draws.slots, cells)).lines:
            yield Plan(scheme, gain(max(fit.square - offset, fit.square / 4), cost))


def _variance_left(variance: float, explained: float, outcomes: Floats) -> float:
    """The variance that a method leaves, if it explains this share of that of `outcomes`.

    Those are plain trials, so the variance from rare prizes that they lack stays unexplained.
    """
    return variance - explained * min(variance, float(outcomes.var()))


def _explained_by_controls(draws: Draws, outcomes: Floats) -> tuple[float, int]:
    """The share of the variance that is linear in the draws, and the number of controls."""
    firsts = [at for at, slot in enumerate(draws.slots) if slot.order < MOST_PER_LINE][
        :MOST_CONTROLS
    ]
    own = {draws.slots[at]: column for column, at in enumerate(firsts)}
    capped = (slot._replace(order=min(slot.order, MOST_PER_LINE - 1)) for slot in draws.slots)
    columns = np.array([own.get(slot, MOST_CONTROLS) for slot in capped])
    points, sizes = draws.bits / UNITS, sizes_of(draws.tags)
    is_chance = draws.tags % len(DrawKind) == DrawKind.CHANCE
    deviations = np.where(
        is_chance, (points < sizes) - sizes, np.floor(points * sizes) - (sizes - 1) / 2
    )
    cells = draws.owners * (MOST_CONTROLS + 1) + columns[draws.members]
    sums = np.bincount(cells, deviations, len(outcomes) * (MOST_CONTROLS + 1))
    controls = sums.reshape(len(outcomes), -1)[:, :-1]  # the last column has all other draws
    controls = controls[:, np.ptp(controls, axis=0) > 0]
    controls = (controls - controls.mean(axis=0)) / controls.std(axis=0)
    centred = outcomes - outcomes.mean()
    fitted = controls @ np.linalg.lstsq(controls, centred)[0]
    return _share(fitted, centred, controls.shape[1]), controls.shape[1]


def _explained_by_strata(draws: Draws, outcomes: Floats) -> dict[Place, float]:
    """For each line, the share of the variance that its first draw decides."""
    shares, centred = {}, outcomes - outcomes.mean()
    for number, slot in enumerate(draws.slots):
        if not slot.order and slot.line not in shares and slot.line.file:
            is_own, strata = draws.members == number, np.zeros(len(outcomes), int)
            owners, bits = draws.owners[is_own], draws.bits[is_own]
            # A trial that does not get to the line cannot be put in a stratum.
            strata[owners] = 1 + bits // (UNITS // STRATA)
            means = np.bincount(strata, centred) / np.maximum(np.bincount(strata), 1)
            within = np.where(strata > 0, means[strata] - centred[owners].mean(), 0)
            shares[slot.line] = _share(within, centred, STRATA) * len(owners) / len(outcomes)
    return shares


def _share(fitted: Floats, centred: Floats, degrees: int) -> float:
    """R², less twice what `degrees` degrees of freedom would explain by chance."""
    return max(
        0.0, float(fitted @ fitted / (float(centred @ centred) or 1)) - 2 * degrees / len(centred)
    )
