"""The keywords of `Slot`, which are also the keys of a game's file. docs/slots.md explains them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

Function = Callable[..., Any]
Table = Mapping[Any, Any]


@dataclass(frozen=True, kw_only=True)
class FreeSpins:
    """The free spins of a slot.

    `trigger` or more scatters award `spins`, which may instead map counts of scatters to spins.
    `multiplier` applies to every win of a free spin, except the prizes in `exempt`, which maps a
    symbol to its least count that is not multiplied. `retrigger` is True for the same awards during
    free spins, False for none, or other awards in the form of `spins`.

    With `sticky_wild`, a wild stays until the free spins end. `expanding_symbol` lists symbols, or
    maps them to weights. One is drawn for the whole feature, and pays on every line by the number
    of reels that show it. It pays as an ordinary symbol too, unless `expanding_symbol_replaces`:
    then a line that starts with it pays nothing else.

    `play(rng, spins)` replaces the whole feature, and returns its win in total bets. The keywords
    from `reels` on are as in the paid game unless they are given. False turns one off.
    """

    spins: int | Mapping[int, int]
    trigger: int | None = None
    multiplier: int = 1
    retrigger: bool | int | Mapping[int, int] = True
    exempt: Table | None = None
    sticky_wild: bool = False
    expanding_symbol: Sequence[Any] | Table | None = None
    expanding_symbol_replaces: bool = False
    play: Function | None = None
    reels: Sequence[Sequence[Any]] | None = None
    weights: Sequence[Sequence[Any]] | None = None
    cells: Table | Sequence[Table] | None = None
    rows: int | Table | Sequence[int | Table] | None = None
    window: Function | bool | None = None
    change: Function | bool | None = None
    expanding_wild: bool | None = None
    cascade: Table | bool | None = None
    random_multiplier: Table | Function | bool | None = None


class Settings(TypedDict, total=False):
    """What describes a slot."""

    name: str
    # Where windows come from
    reels: Sequence[Sequence[Any]]
    weights: Sequence[Sequence[Any]] | None
    cells: Table | Sequence[Table]
    rows: int | Table | Sequence[int | Table]
    window: Function
    # What changes a window
    expanding_wild: bool
    cascade: Table | bool
    change: Function
    # What pays
    lines: Sequence[Sequence[int]] | None
    ways: bool
    anywhere: bool
    clusters: bool
    evaluate: Function
    both_ways: bool
    any_reel: bool
    pays: Mapping[Any, Mapping[int, Any]]
    groups: Table
    cost: Any
    blanks: Sequence[Any]
    wild: Any
    wild_except: Sequence[Any]
    wild_multiplier: int
    wilds_multiply: bool
    wilds_add: bool
    scatter: Any
    scatter_pays: Table | None
    scatters_add: bool
    full_screen: Table
    random_multiplier: Table | Function
    # The rest of a round
    free_spins: FreeSpins | Table | None
    bonus: Table
    max_win: Any
    bets: Table


KEYS = tuple(Settings.__annotations__)
FREE_KEYS = tuple(FreeSpins.__dataclass_fields__)
SOURCE_KEYS = ("reels", "weights", "cells", "window")


def copied(value: Any) -> Any:
    """Settings as plain dicts and lists of their own, without the keys that are None."""
    if isinstance(value, FreeSpins):
        return copied(vars(value))
    if isinstance(value, Mapping):
        return {key: copied(each) for key, each in value.items() if each is not None}
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | set | frozenset):
        return [copied(each) for each in value]
    return value.item() if isinstance(value, np.generic) else value


def overridden(settings: Table, changes: Table) -> dict[str, Any]:
    """`settings` with `changes`. A new source of windows replaces the old one and its weights."""
    is_new_source = any(key in changes for key in SOURCE_KEYS if key != "weights")
    kept = {key: it for key, it in settings.items() if not (is_new_source and key in SOURCE_KEYS)}
    merged = {**kept, **changes}
    if all(isinstance(each.get("free_spins"), Mapping) for each in (settings, changes)):
        merged["free_spins"] = overridden(settings["free_spins"], changes["free_spins"])
    return merged
