"""A game's reels as the designer made them, and the game that other reels make of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

from oddsmith.errors import InputError, whole_number
from oddsmith.slots.design.limits import Limits, closest
from oddsmith.slots.rules import values
from oddsmith.slots.rules.definition import Mode, Rules
from oddsmith.slots.rules.settings import SOURCE_KEYS, Table

_MOST_STOPS = 5000  # on a reel
_EVEN_WEIGHT = 100  # of each stop, where weights are tuned on reels that had none


@dataclass(frozen=True)
class Original:
    """One reel, with what may be done to it."""

    title: str
    places: tuple[tuple[bool, int], ...]  # where it is used: whether in free spins, and its index
    strip: tuple[int, ...]
    weights: tuple[int, ...]
    rows: int  # 1 if its cells are drawn one by one
    line_row: int  # the row that the first line reads, or else the middle one
    draws_cells: bool
    changes_weights: bool
    is_locked: bool
    lengths: tuple[int, int]
    kept_apart: Mapping[int, int]
    limits: Limits

    @cached_property
    def symbols(self) -> list[int]:
        """No other symbol is ever put on it."""
        return sorted(set(self.strip))


class Version(Protocol):
    """What a changed reel has."""

    @property
    def original(self) -> Original: ...
    @property
    def strip(self) -> tuple[int, ...]: ...
    @property
    def weights(self) -> tuple[int, ...]: ...


def originals_of(
    rules: Rules, settings: Table, limits: Limits, change: str | None, may_grow: bool
) -> Iterator[Original]:
    """Reels that must stay equal are one: those that free spins share, and cells of one table."""
    sets = _sets(rules, settings)
    for is_free, (mode, given) in sets.items():
        name, changes_weights = "free" if is_free else "paid", _changes_weights(mode, change)
        if not changes_weights and settings.get("free_spins", {}).keys() & SOURCE_KEYS == {
            "weights"
        }:
            raise InputError(
                "The free spins weight the paid reels, so only weights can be tuned. Set change "
                "to weights."
            )
        sides = [False, True] if rules.free and len(sets) == 1 else [is_free]
        is_one = mode.draws_cells and not isinstance(given["cells"], list)
        for at in range(1 if is_one else len(mode.reels)):
            title = "free " * is_free + ("cells" if is_one else f"reel {at + 1}")
            length = whole_number(
                f"The length of {title} in a tune", len(mode.reels[at]), 1, _MOST_STOPS
            )
            numbers, slack = range(len(mode.reels)) if is_one else [at], length // 10 * may_grow
            is_evened = changes_weights and not _is_weighted(mode)
            yield Original(
                title=title,
                places=tuple((side, number) for side in sides for number in numbers),
                strip=mode.reels[at],
                weights=(_EVEN_WEIGHT,) * length if is_evened else mode.weights[at],
                rows=1 if mode.draws_cells else mode.rows[at],
                line_row=0 if mode.draws_cells else _line_row(rules, mode, at),
                draws_cells=mode.draws_cells,
                changes_weights=changes_weights,
                is_locked=bool({name, *(each + 1 for each in numbers)} & limits.locked_reels),
                lengths=limits.lengths or (length - slack, length + slack),
                kept_apart=_kept_apart(rules, mode, at),
                limits=limits,
            )


def _sets(rules: Rules, settings: Table) -> dict[bool, tuple[Mode, Table]]:
    """The paid mode, and the free one if it has reels of its own, each with its settings."""
    sets, feature = {False: (rules.paid, settings)}, settings.get("free_spins", {})
    return (
        sets | {True: (rules.free, feature)}
        if rules.free and feature.keys() & SOURCE_KEYS
        else sets
    )


def _is_weighted(mode: Mode) -> bool:
    return mode.draws_cells or any(set(each) != {1} for each in mode.weights)


def _changes_weights(mode: Mode, change: str | None) -> bool:
    if (
        change
        and values.one_of("change", change, ("strips", "weights")) == "strips"
        and _is_weighted(mode)
    ):
        raise InputError("The reels have weights, so only those can be tuned. Leave out change.")
    return change == "weights" or _is_weighted(mode)


def _line_row(rules: Rules, mode: Mode, reel: int) -> int:
    return rules.lines[0][reel] if rules.lines else (mode.rows[reel] - 1) // 2


def _kept_apart(rules: Rules, mode: Mode, reel: int) -> dict[int, int]:
    """Scatters and bonus symbols that never share a window must not come to."""
    special, rows = [*rules.scatters, *(each.symbol for each in rules.bonuses)], mode.rows[reel]
    return {symbol: rows for symbol in special if closest(mode.reels[reel], symbol) >= rows}


def rules_with(rules: Rules, reels: Sequence[Version]) -> Rules:
    def changed(mode: Mode, is_free: bool) -> Mode:
        own = {at: reel for reel in reels for side, at in reel.original.places if side == is_free}
        ordered = [own[at] for at in sorted(own)]
        return mode._replace(
            reels=tuple(it.strip for it in ordered), weights=tuple(it.weights for it in ordered)
        )

    return replace(
        rules, paid=changed(rules.paid, False), free=rules.free and changed(rules.free, True)
    )


def changed_settings(
    rules: Rules, settings: Table, reels: Sequence[Version]
) -> dict[bool, dict[str, Any]]:
    """The settings that differ: the paid game's under False, and the free spins' under True."""
    changes, modes = dict[bool, dict[str, Any]](), rules_with(rules, reels).modes
    for is_free, (old, given) in _sets(rules, settings).items():
        if (new := modes[is_free]) == old:
            continue
        names = [[rules.symbols[each] for each in reel] for reel in new.reels]
        if new.draws_cells:
            tables = [
                dict(zip(*each, strict=True)) for each in zip(names, new.weights, strict=True)
            ]
            changes[is_free] = {"cells": tables if isinstance(given["cells"], list) else tables[0]}
        elif new.reels != old.reels:
            changes[is_free] = {"reels": names}
        else:
            changes[is_free] = {"weights": [[*each] for each in new.weights]}
    return changes
