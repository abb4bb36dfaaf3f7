"""`tune`: changes a slot's strips or weights until it meets targets."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from oddsmith.errors import InputError, whole_number
from oddsmith.random.streams import Seed, choose_seed
from oddsmith.report.notebook import NotebookBar
from oddsmith.slots.design.forecast import Forecast
from oddsmith.slots.design.game_copy import write_copy
from oddsmith.slots.design.gauge import Gauge
from oddsmith.slots.design.limits import Limits, closest
from oddsmith.slots.design.reels import Original, Reel
from oddsmith.slots.design.search import LONGER, MOST_ROUNDS, Point, Reels, Search, with_reels
from oddsmith.slots.design.targets import KINDS, Target
from oddsmith.slots.design.variants import StopChange, Variant, Variants
from oddsmith.slots.rules import values
from oddsmith.slots.rules.definition import Mode, Rules
from oddsmith.slots.rules.settings import SOURCE_KEYS
from oddsmith.slots.sheets.figures import Figure, Simulated, ends, mapped
from oddsmith.solver.solve import Progress

TRIALS = 50_000_000
_MOST_STOPS, _MOST_SLOPES = 5000, 600  # on a reel; for symbols on reels
_EVEN_WEIGHT = 100  # of each stop, where weights are tuned on reels that had none


def tune(
    slot: Any,
    every_targets: Sequence[Mapping[str, Target]],
    limits: Limits,
    change: str | None,
    options: tuple[Seed, float, bool, Progress | None],
) -> Variants:
    """`Slot.tune` says what the arguments mean."""
    given_seed, given_trials, writes, progress = options
    seed, trials = choose_seed(given_seed), whole_number("trials", given_trials, 100_000)
    rules = slot.rules
    _check(slot, every_targets[0], writes)
    originals = list(_originals(slot, limits, change, "feature_odds" in every_targets[0]))
    if sum(len(each.symbols) for each in originals) > _MOST_SLOPES or not originals:
        raise InputError(
            f"A tune needs reels or cells, with at most {_MOST_SLOPES} symbols on them in all."
        )
    reels, gauge = tuple(map(Reel.of, originals)), Gauge(slot.game, trials // LONGER, seed)
    start = Point(reels, gauge.fully(with_reels(rules, originals, reels)))
    forecast = Forecast(originals, start.figures)
    forecast.start_from_spins(rules, seed)
    Search(rules, originals, start, {}, (gauge, forecast, random.Random(seed))).probe()
    found, interrupted = list[tuple[Reels, Sequence[str]]](), False
    with NotebookBar() as bar:
        for at, targets in enumerate(every_targets):
            tools = copy(gauge), deepcopy(forecast), random.Random(seed)
            search = Search(rules, originals, start, targets, tools)
            try:
                for done in search.rounds():
                    total = MOST_ROUNDS * len(every_targets)
                    (progress or bar)(at * MOST_ROUNDS + done, total, "steps")
            except KeyboardInterrupt:
                interrupted = True
            found.append((search.best.reels, search.binding()))
            if interrupted:
                break
    # After Ctrl-C, the last estimates are short, so that the best so far is soon in hand.
    fresh = {
        "seed": seed + LONGER + 1,
        "trials": trials // (LONGER if interrupted else 1),
        "max_paths": 1 if interrupted else 2e8,
    }
    variants = []
    for targets, (best, binding) in zip(every_targets, found, strict=False):
        title = f"{100 * targets['rtp'].value:.6g} %" if "rtp" in targets else "tuned"
        made, files = _made(slot, originals, best, title.removesuffix(" %") if writes else None)
        changes = tuple(_changes(rules, originals, best))
        variant = Variant(title, figures_of(made.exact(**fresh)), targets, changes, (), files, made)
        others = ["the other targets"] * (len(targets) > 1 and len(binding) < 3)
        reasons = (
            ("the interruption",)
            if interrupted
            else (*binding, *others) or ("the coarse steps of these reels",)
        )
        variants.append(replace(variant, binding=reasons) if variant.missed else variant)
    before = figures_of(slot.exact(**fresh | {"trials": trials // LONGER}))
    notes = ["Bets that share these reels have changed too. Check each with --bet."] * (
        "bets" in slot.settings
    )
    return Variants(
        slot.name,
        Variant("original", before, slot=slot),
        tuple(variants),
        seed,
        interrupted,
        tuple(notes),
    )


def figures_of(sheet: Any) -> dict[str, Figure]:
    rules, figures = sheet.slot.rules, {"rtp": sheet.rtp, "hit_rate": sheet.hit_rate}
    if rules.free or rules.bonuses:
        chances = [sheet.feature_chance] if rules.free else [*sheet.chances.values()]
        chance = chances[0] if len(chances) == 1 else sum(chances)
        figures["feature_odds"] = mapped(chance, lambda it: 1 / it if it else float("inf"))
        part = sheet.feature_rtp if rules.free else sheet.bonus_rtp
        whole = ends(sheet.rtp).mean if isinstance(sheet.rtp, Simulated) else sheet.rtp
        figures["feature_share"] = mapped(part, lambda it: it / (whole or 1))
    return figures | {"sd": sheet.standard_deviation}


def _check(slot: Any, targets: Mapping[str, Target], writes: bool) -> None:
    if slot.bet_name:
        raise InputError(
            f"Tune the ordinary game, and then set the price of the bet {slot.bet_name}."
        )
    if writes and not slot.__file__:
        raise InputError("write needs a slot that was read from a file. Use the result's .slot.")
    for name in ("feature_odds", "feature_share"):
        if name in targets and not (slot.rules.free or slot.rules.bonuses):
            raise InputError(
                f"{slot.name} has no free spins or bonus, so no "
                f"{KINDS[name].title.partition(',')[0]}."
            )


def _has_own_reels(slot: Any) -> bool:
    return any(key in slot.settings.get("free_spins", {}) for key in SOURCE_KEYS)


def _originals(slot: Any, limits: Limits, change: str | None, may_grow: bool) -> Iterator[Original]:
    """Reels that must stay equal are one: those that free spins share, and cells of one table."""
    rules, is_shared = slot.rules, slot.rules.free and not _has_own_reels(slot)
    sets = [("paid", rules.paid, slot.settings)]
    sets += (
        [("free", rules.free, slot.settings["free_spins"])] if rules.free and not is_shared else []
    )
    for name, mode, settings in sets:
        is_weighted = mode.draws_cells or any(set(each) != {1} for each in mode.weights)
        how = values.one_of(
            "change", change or ("weights" if is_weighted else "strips"), ("strips", "weights")
        )
        if how == "strips" and is_weighted:
            raise InputError(
                f"The {name} reels have weights, so only those can be tuned. Leave out change."
            )
        is_one = mode.draws_cells and not isinstance(settings.get("cells"), list)
        sides = [name == "free", True] if is_shared else [name == "free"]
        for at, (strip, weights) in enumerate(
            [*zip(mode.reels, mode.weights, strict=True)][: 1 if is_one else None]
        ):
            title = "free " * (name == "free") + ("cells" if is_one else f"reel {at + 1}")
            whole_number(f"The length of {title} in a tune", len(strip), 1, _MOST_STOPS)
            numbers, slack = range(len(mode.reels)) if is_one else [at], len(strip) // 10 * may_grow
            original = Original(
                title=title,
                places=tuple((side, number) for side in sides for number in numbers),
                strip=strip,
                weights=weights if is_weighted or how == "strips" else (_EVEN_WEIGHT,) * len(strip),
                rows=1 if mode.draws_cells else mode.rows[at],
                changes_weights=how == "weights",
                is_locked=bool({name, *(number + 1 for number in numbers)} & limits.locked_reels),
                lengths=(len(strip),) * 2
                if how == "weights"
                else limits.lengths or (len(strip) - slack, len(strip) + slack),
                kept_apart=_kept_apart(rules, mode, at),
                limits=limits,
            )
            _check_rules_hold(original)
            yield original


def _kept_apart(rules: Rules, mode: Mode, reel: int) -> dict[int, int]:
    """Scatters and bonus symbols that never share a window must not come to."""
    special = [*rules.scatters, *(each.symbol for each in rules.bonuses)]
    return {
        it: mode.rows[reel] for it in special if closest(mode.reels[reel], it) >= mode.rows[reel]
    }


def _check_rules_hold(original: Original) -> None:
    limits, totals = original.limits, Reel.of(original).totals(original)
    bars = [
        *(limits.of_count(it, totals[it]) for it in limits.counts if totals[it]),
        not original.lengths[0] <= len(original.strip) <= original.lengths[1] and "the lengths",
        limits.of_order(original.strip, original.strip, {}),
    ]
    if (broken := next(filter(None, bars), None)) and not original.is_locked:
        raise InputError(
            f"As it stands, {original.title} already breaks the rule on {broken}. A tune keeps "
            "rules, "
            "but does not mend them. Loosen the rule, or change or lock that reel."
        )


def _made(
    slot: Any, originals: Sequence[Original], reels: Reels, label: str | None
) -> tuple[Any, tuple[str, ...]]:
    """The slot with new reels. With a `label` it is written to files, and read back from them."""
    rules, changes = with_reels(slot.rules, originals, reels), dict[bool, dict[str, Any]]()
    for is_free, (old, new) in enumerate(zip(slot.rules.modes, rules.modes, strict=True)):
        if is_free and not _has_own_reels(slot):
            continue
        names = [[rules.symbols[each] for each in reel] for reel in new.reels]
        if new.draws_cells and new != old:
            tables = [
                dict(zip(*each, strict=True)) for each in zip(names, new.weights, strict=True)
            ]
            given = (slot.settings["free_spins"] if is_free else slot.settings).get("cells")
            changes[bool(is_free)] = {"cells": tables if isinstance(given, list) else tables[0]}
        elif new.reels != old.reels:
            changes[bool(is_free)] = {"reels": names}
        elif new != old:
            changes[bool(is_free)] = {"weights": [[*each] for each in new.weights]}
    feature = slot.settings.get("free_spins")
    if feature and "reels" not in feature and "reels" in changes.get(True, {}):
        raise InputError(
            "The free spins weight the paid reels. Give them reels of their own to tune."
        )
    if label:
        files = write_copy(Path(slot.__file__), label, changes)
        return type(slot).read(files[0]), tuple(map(str, files))
    settings = slot.settings | changes.get(False, {})
    settings |= {"free_spins": feature | changes[True]} if True in changes else {}
    return type(slot)(**settings), ()


def _changes(rules: Rules, originals: Sequence[Original], reels: Reels) -> Iterator[StopChange]:
    for original, reel in zip(originals, reels, strict=True):
        named: Callable[[Any], Any] = lambda it: it if it is None else rules.symbols[it]  # noqa: E731
        for stop, before, after in reel.changes(original):
            if original.changes_weights:
                symbol = rules.symbols[reel.strip[stop]]
                yield StopChange(f"{original.title}, {symbol}", stop, before, after)
            else:
                yield StopChange(original.title, stop, named(before), named(after))
