"""Fits a mixture for importance sampling, by the cross-entropy method (Rubinstein, 1997).

Components are added one at a time. Each is fitted, by expectation-maximisation, to the trials that
hold the most of the variance that is left. Trials that were held out judge the result.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddsmith.compiler.tapes import DrawKind
from oddsmith.simulation.scouting.weighted_trials import Trials
from oddsmith.simulation.variance.auto.draw_positions import Cells, Draws, Slot
from oddsmith.simulation.variance.mixture import Mixture, Tables
from oddsmith.stats.moments import Floats

_MOST_COMPONENTS, _ROUNDS = 6, 3
_LEAST_PLAIN = 0.25  # share of trials, so that no weight is above 4 whatever was not learnt
# Where the Markov chains mix slowly, they show which cells occur better than how often. So each
# component is tried twice: with its ratios as they are, and with them levelling off at 0.1.
_SATURATIONS = (math.inf, 0.1)
_KEPT = 0.02  # a component keeps at least this share of every cell's true chance
_SPILL = 0.01  # of a stretch's chance, which each stretch beside it gets too


class Fit(NamedTuple):
    """A fitted mixture, and the second moment that it achieves on the held-out trials."""

    ratios: Floats  # by component and cell: its chance over the true one
    saturations: list[float]
    shares: Floats  # of trials, by component
    square: float  # the mean square of a weighted trial's distance


class MixtureFitter:
    """Fits mixtures to weighted trials, whose first row is their distance from the centre."""

    def __init__(self, draws: Draws, cells: Cells, trials: Trials) -> None:
        self._draws, self._cells, self._slots = draws, cells, cells.slots
        self._squares = trials.weights * trials.rows[0] ** 2
        # Hold out whole families, as their trials are alike, unless that splits the weight badly.
        self._is_held_out = trials.origins % 3 == 0
        if not 0.1 < self._squares @ self._is_held_out / self._squares.sum() < 0.7:
            self._is_held_out = np.arange(trials.size) % 3 == 0
        self._random = np.random.default_rng(0)

    def fits(self) -> Iterator[Fit]:
        """Yield mixtures with one more component each, until a component helps by under 15 %."""
        ratios, saturations, square = np.empty((0, len(self._slots))), list[float](), np.inf
        weights = np.ones(len(self._squares))
        for _ in range(_MOST_COMPONENTS):
            tried = (
                self._fitted(np.vstack([ratios, self._component(aim, each)]), [*saturations, each])
                for aim in self._aims(weights)
                for each in _SATURATIONS
            )
            fit, weights = min(tried, key=lambda each: each[0].square)
            yield fit
            if fit.square > 0.85 * square:
                return
            ratios, saturations, square = fit.ratios, fit.saturations, fit.square

    def _aims(self, weights: Floats) -> Iterator[Floats]:
        """Yield two weightings of the trials, from which a new component may start.

        The first covers all the variance that is left. The second covers only the trials that
        resemble one trial, which is drawn by its share of that variance.
        """
        left = self._squares * weights * ~self._is_held_out
        yield left
        one = self._random.choice(len(left), p=left / left.sum())
        hits = np.zeros(len(self._slots))
        hits[self._cells.of_draws[self._draws.owners == one]] = 1
        shared = np.bincount(
            self._draws.owners,
            (hits * -np.log(self._cells.chances))[self._cells.of_draws],
            len(left),
        )
        order = np.argsort(-shared, kind="stable")
        is_like = np.zeros(len(left), bool)
        is_like[order[: np.searchsorted(np.cumsum(left[order]), left.sum() / 5) + 1]] = True
        yield left * is_like

    def _fitted(self, ratios: Floats, saturations: list[float]) -> tuple[Fit, Floats]:
        """Refine the components by expectation-maximisation. Returns the fit and trial weights."""
        training, shares = ~self._is_held_out, np.full(len(ratios), 0.5 / len(ratios))
        for step in range(_ROUNDS + 1):
            likelier = np.array([self._of_trials(each) for each in ratios])
            shares = self._shares(likelier[:, training], self._squares[training], shares)
            weights = 1 / (1 - shares.sum() + shares @ likelier)
            if step < _ROUNDS:
                # The full power of the weights would chase the few trials that have the greatest.
                wanted = self._squares * weights**1.75 * training
                ratios = np.array([*map(self._component, wanted * likelier, saturations)])
        kept = self._squares * self._is_held_out
        return Fit(
            ratios, saturations, shares, self._squares.sum() * (kept @ weights) / kept.sum()
        ), weights

    def _of_trials(self, ratios: Floats) -> Floats:
        """Each trial's likelihood ratio under one component."""
        logs = np.bincount(
            self._draws.owners, np.log(ratios)[self._cells.of_draws], len(self._squares)
        )
        return np.exp(np.clip(logs, -200, 200))

    def _component(self, weights: Floats, saturation: float) -> Floats:
        """One component's ratio for each cell, from the cells' frequencies in weighted trials.

        A slot keeps its true chances unless its frequencies differ from them by more than noise.
        """
        cells, slots, weights = self._cells, self._slots, weights / max(weights.sum(), 1e-300)
        each = weights[self._draws.owners]
        seen = np.bincount(cells.of_draws, each, len(slots))
        totals = np.maximum(np.bincount(slots, seen), 1e-300)
        counts = totals**2 / np.maximum(np.bincount(self._draws.members, each**2), 1e-300)
        shares, plain = seen / totals[slots], cells.chances
        strays = np.bincount(slots, shares * np.log(np.maximum(shares, 1e-300) / plain))
        degrees = np.bincount(slots, np.minimum(plain * counts[slots], 1))
        is_real = 2 * counts * strays > 1.5 * degrees + 6
        kept = np.where(is_real, np.maximum(_KEPT, degrees / (degrees + 2 * counts + 1e-9)), 1)[
            slots
        ]
        tempered = _spread(shares / (plain + shares / saturation), cells)
        tempered /= np.maximum(np.bincount(slots, tempered * plain), 1e-300)[slots]
        return kept + (1 - kept) * tempered  # type: ignore[no-any-return]

    @staticmethod
    def _shares(likelier: Floats, squares: Floats, shares: Floats) -> Floats:
        """The components' shares of trials that minimise the variance, by multiplicative steps."""
        every, parts = (
            np.vstack([likelier, np.ones(len(squares))]),
            np.append(shares, 1 - shares.sum()),
        )
        for _ in range(8):
            parts = parts * np.sqrt(every @ (squares / (parts @ every) ** 2) + 1e-300)
            parts = np.maximum(parts / parts.sum(), 0.01)
            parts[:-1] *= (1 - max(parts[-1] / parts.sum(), _LEAST_PLAIN)) / parts[:-1].sum()
            parts[-1] = 1 - parts[:-1].sum()
        return parts[:-1]


def _spread(ratios: Floats, cells: Cells) -> Floats:
    """Let each stretch of values favour those beside it a little.

    The pilot may have no draw in a narrow stretch of a prize, or in the sliver of a prize that lies
    past a cut. Left at their true chance, those would keep the prize's whole weight.
    """
    slots, chances = cells.slots, cells.chances
    for side in (1, -1, 1, -1):
        beside = np.roll(ratios, side) * (cells.are_stretches & (np.roll(slots, side) == slots))
        spilt = beside * np.minimum(1, _SPILL * np.roll(chances, side) / chances)
        ratios = np.maximum(ratios, spilt)
    return ratios


def mixture_of(fit: Fit, slots: list[Slot], cells: Cells) -> Mixture:
    """The scheme for a fit. Only the slots that some component changes get cells."""
    is_changed = np.bincount(cells.slots, (fit.ratios != 1).any(axis=0)) > 0
    changed = {slot: number for number, slot in enumerate(slots) if is_changed[number]}
    lines = tuple(dict.fromkeys(slot.line for slot in changed))
    first_slots, chosen = [0], list[range]()
    for line in lines:
        for kind in DrawKind:
            orders = [it.order for it in changed if (it.line, it.kind) == (line, kind)]
            is_open = orders and Slot(line, kind, max(orders) + 1) not in slots
            for order in range(max(orders, default=-1) + (1 if is_open else 2)):
                number = changed.get(Slot(line, kind, order))
                chosen.append(range(0) if number is None else range(*cells.firsts[number:][:2]))
            first_slots.append(len(chosen))
    first_cells = np.cumsum([0, *map(len, chosen)]).tolist()
    every = [cell for each in chosen for cell in each]
    totals = [np.cumsum((fit.ratios * cells.chances)[:, each], axis=1) for each in chosen]
    guides = [
        [first + np.searchsorted(row[:-1], np.arange(len(row)) / len(row) - 1e-9) for row in each]
        for first, each in zip(first_cells, totals, strict=False)
    ]
    tables = Tables(
        shares=tuple(np.cumsum(fit.shares).tolist()),
        first_slots=tuple(first_slots),
        first_cells=tuple(first_cells),
        are_even=tuple(bool(each and np.ptp(cells.widths[each]) <= 2) for each in chosen),
        lows=tuple(cells.lows[every].tolist()),
        widths=tuple(cells.widths[every].tolist()),
        ratios=tuple(fit.ratios[:, every].T.ravel().tolist()),
        totals=tuple(np.concatenate(totals, axis=1).ravel().tolist()) if totals else (),
        guides=tuple(np.concatenate(guides, axis=1).ravel().astype(int).tolist()) if guides else (),
    )
    return Mixture(lines, tables)
