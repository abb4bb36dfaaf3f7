"""`tune`: changes a slot's strips or weights until it meets targets."""

import math
import random
from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy, deepcopy
from pathlib import Path
from typing import Any, NamedTuple

from oddsmith.errors import InputError
from oddsmith.report.notebook import NotebookBar
from oddsmith.slots.design.forecast import Forecast
from oddsmith.slots.design.game_copy import write_copy
from oddsmith.slots.design.gauge import Gauge
from oddsmith.slots.design.limits import LENGTHS, Limits
from oddsmith.slots.design.originals import changed_settings, originals_of, rules_with
from oddsmith.slots.design.reels import Reel, unchanged
from oddsmith.slots.design.search import LONGER, MOST_ROUNDS, Point, Reels, Search
from oddsmith.slots.design.targets import KINDS, Target, title_of
from oddsmith.slots.design.variants import StopChange, Variant, Variants
from oddsmith.slots.rules.settings import overridden
from oddsmith.slots.sheets.figures import Figure, Simulated, mapped
from oddsmith.slots.sheets.slot_sheet import ParSheet
from oddsmith.solver.solve import Progress

TRIALS = 50_000_000
_MOST_SLOPES = 600  # one for each symbol on each reel
_NOISE = "the noise of the simulation, which more trials lessen"
_OTHER_BETS = "Bets that share these reels have changed too. Check each with --bet."


class Request(NamedTuple):
    """The checked arguments of `Slot.tune`, which says what they mean."""

    every_targets: Sequence[Mapping[str, Target]]  # of each variant
    stated: Collection[str]  # the targets whose tolerances were given
    limits: Limits
    change: str | None
    seed: int
    trials: int
    writes: bool
    progress: Progress | None


def tune(slot: Any, request: Request) -> Variants:
    searches, interrupted = list[Search](), False
    try:
        _search(slot, request, searches)
    except KeyboardInterrupt:
        if not searches:
            raise
        interrupted = True
    titles = [title_of(each) for each in request.every_targets]
    made = []
    for search, title in zip(searches, titles, strict=False):
        label = "near-" * (not search.is_met and not search.is_noisy) + title.removesuffix(" %")
        made.append(_made(slot, search.best.reels, label if request.writes else None))
    games = [game for game, _ in made]
    try:
        figures = [_fresh_figures(game, request, interrupted) for game in games]
    except KeyboardInterrupt:
        figures, interrupted = [_fresh_figures(game, request, True) for game in games], True
    variants = []
    for at, (search, (game, files)) in enumerate(zip(searches, made, strict=True)):
        targets, changes = _within_noise(request, at, search), _changes(slot, search.best.reels)
        variant = Variant(titles[at], figures[at], targets, tuple(changes), (), files, game)
        rules = [_NOISE] * search.is_noisy + search.binding()
        variants.append(
            variant.bound_by(
                ["the interruption"] if interrupted and search is searches[-1] else rules
            )
        )
    original = Variant("original", _fresh_figures(slot, request, True), slot=slot)
    notes = (_OTHER_BETS,) * ("bets" in slot.settings)
    return Variants(slot.name, original, tuple(variants), request.seed, interrupted, notes)


def _search(slot: Any, request: Request, searches: list[Search]) -> None:
    """Add each variant's search to the list as it starts, so that Ctrl-C loses nothing."""
    rules, seed, reels = slot.rules, request.seed, _checked_reels(slot, request)
    gauge = Gauge(slot.game, request.trials // LONGER, seed)
    start = Point(reels, gauge.fully(rules_with(rules, reels)))
    forecast = Forecast(rules, reels, start.figures, seed)
    Search(rules, start, {}, copy(gauge), forecast, random.Random(seed)).probe_cells()
    with NotebookBar() as bar:
        report, total = request.progress or bar, MOST_ROUNDS * len(request.every_targets)
        for at, targets in enumerate(request.every_targets):
            own = copy(gauge), deepcopy(forecast), random.Random(seed)
            searches.append(Search(rules, start, targets, *own))
            for done in searches[-1].rounds():
                report(at * MOST_ROUNDS + done, total, "steps")


def _within_noise(request: Request, at: int, search: Search) -> dict[str, Target]:
    """A variant's targets, whose default tolerances are as wide as the noise needs."""
    targets = dict(request.every_targets[at])
    for name, error in zip(KINDS, search.errors.tolist(), strict=True):
        if name in targets and name not in request.stated:
            value, tolerance = targets[name]
            noise = 3 * error * (value if name == "feature_odds" else 1)
            targets[name] = Target(value, max(tolerance, float(f"{noise:.2g}")))
    return targets


def _checked_reels(slot: Any, request: Request) -> Reels:
    rules, targets = slot.rules, request.every_targets[0]
    if slot.bet_name:
        raise InputError(f"Tune the ordinary game, and then set the price of {slot.bet_name}.")
    if request.writes and not slot.__file__:
        raise InputError("write needs a slot that was read from a file. Use the result's .slot.")
    has_feature_target = bool(targets.keys() & {"feature_odds", "feature_share"})
    if has_feature_target and not (rules.free or rules.bonuses):
        raise InputError(f"{slot.name} has no free spins or bonus. Leave out the feature's target.")
    originals = [
        *originals_of(rules, slot.settings, request.limits, request.change, has_feature_target)
    ]
    if not 0 < sum(len(each.symbols) for each in originals) <= _MOST_SLOPES:
        raise InputError(
            f"A tune needs reels or cells, with at most {_MOST_SLOPES} symbols on them in all."
        )
    reels = tuple(map(unchanged, originals))
    for reel in reels:
        if not reel.original.is_locked and (broken := _broken_rule(reel)):
            raise InputError(
                f"As it stands, {reel.original.title} already breaks the rule on {broken}. A tune "
                "keeps rules, but does not mend them. Loosen the rule, or change or lock that reel."
            )
    return reels


def _broken_rule(reel: Reel) -> str | None:
    limits, (low, high) = reel.original.limits, reel.original.lengths
    counts = (limits.of_count(it, reel.totals[it]) for it in limits.counts if reel.totals[it])
    order = limits.of_order(reel.strip, reel.strip, {})
    return next(filter(None, counts), order if low <= len(reel.strip) <= high else LENGTHS)


def _made(slot: Any, reels: Reels, label: str | None) -> tuple[Any, tuple[str, ...]]:
    """The slot with new reels. With a `label`, it is written to files and read back from them."""
    changes = changed_settings(slot.rules, slot.settings, reels)
    feature = {"free_spins": changes[True]} if True in changes else {}
    game = type(slot)(**overridden(slot.settings, changes.get(False, {}) | feature))
    if not label:
        return game, ()
    files = write_copy(Path(slot.__file__), label, changes)
    return type(slot).read(files[0]), tuple(map(str, files))


def _fresh_figures(slot: Any, request: Request, is_quick: bool) -> dict[str, Figure]:
    """They are on other random numbers than the search's."""
    limits = {"trials": request.trials // LONGER} if is_quick else {"trials": request.trials}
    sheet: ParSheet = slot.exact(
        seed=request.seed + LONGER + 1, progress=request.progress, **limits
    )
    figures = {"rtp": sheet.rtp, "hit_rate": sheet.hit_rate}
    if slot.rules.free or slot.rules.bonuses:
        chances: Any = [sheet.feature_chance] if slot.rules.free else [*sheet.chances.values()]
        figures["feature_odds"] = mapped(
            sum(chances[1:], chances[0]), lambda it: 1 / it if it else math.inf
        )
        part = sheet.feature_rtp if slot.rules.free else sheet.bonus_rtp
        whole = sheet.rtp.mean if isinstance(sheet.rtp, Simulated) else sheet.rtp
        figures["feature_share"] = mapped(part, lambda it: it / (whole or 1))
    return figures | {"sd": sheet.standard_deviation}


def _changes(slot: Any, reels: Reels) -> Iterator[StopChange]:
    for reel in reels:
        title = reel.original.title
        for stop, *ends in reel.changes():
            if reel.original.changes_weights:
                yield StopChange(f"{title}, {slot.symbols[reel.strip[stop]]}", stop, *ends)
            else:
                yield StopChange(
                    title, stop, *(it if it is None else slot.symbols[it] for it in ends)
                )
