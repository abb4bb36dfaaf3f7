"""Checks the settings of paid spins and of free spins, and makes a `Mode` of each."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from oddsmith.errors import InputError, whole_number, yes_or_no
from oddsmith.slots.rules import values
from oddsmith.slots.rules.definition import Cascade, Mode, RandomMultiplier, Weights
from oddsmith.slots.rules.settings import Table, overridden

MOST_REELS, MOST_ROWS, MOST_STOPS = 12, 12, 100_000

_Columns = tuple[tuple[int, ...], ...]


def paid_mode(settings: Table, symbols: Sequence[str]) -> Mode:
    feature = settings.get("free_spins")
    awards = (
        _awards("spins", feature.get("spins"), feature.get("trigger"))
        if feature is not None
        else {}
    )
    return _mode("", settings, symbols)._replace(awards=awards)


def free_mode(settings: Table, paid: Mode, symbols: Sequence[str]) -> Mode:
    feature = settings["free_spins"]
    mode = _mode("free ", overridden(settings, feature), symbols)
    if len(mode.rows) != len(paid.rows):
        raise InputError(f"There are {len(paid.rows)} reels, but {len(mode.rows)} free reels.")
    if isinstance(again := feature.get("retrigger", True), bool):
        awards = paid.awards if again else {}
    else:
        awards = _awards("retrigger", again, min(paid.awards))
    exempt = values.mapping("exempt", feature.get("exempt", {}), "symbols to their least counts")
    if (sticks := yes_or_no("sticky_wild", feature.get("sticky_wild", False))) and mode.heights:
        raise InputError("sticky_wild needs reels of a fixed height. Give the free spins rows.")
    replaces = feature.get("expanding_symbol_replaces", False)
    return mode._replace(
        multiplier=values.times("The multiplier of free spins", feature.get("multiplier", 1)),
        awards=awards,
        wilds_stick=sticks,
        exempt=tuple(
            (values.symbol("exempt", name, symbols), values.times(f"The exempt count of {name}", n))
            for name, n in exempt.items()
        ),
        expansion_replaces=yes_or_no("expanding_symbol_replaces", replaces),
    )


def _mode(kind: str, settings: Table, symbols: Sequence[str]) -> Mode:
    window, rows = values.function("window", settings.get("window")), settings.get("rows")
    if "reels" in settings and (window or "cells" in settings):
        raise InputError(
            f"{kind}reels and {'window' if window else 'cells'} both fill the window. Keep one."
        )
    if "cells" in settings:
        reels, weights = _cells(kind, settings, symbols)
    else:
        reels, weights = ((), ()) if window else _strips(kind, settings, symbols)
    heights = _heights(rows, len(reels))
    boost = settings.get("random_multiplier")
    mode = Mode(
        reels=reels,
        weights=weights,
        multiplier=1,
        awards={},
        rows=tuple(map(max, heights)),
        heights=heights if any(len(each) > 1 for each in heights) else (),
        draws_cells="cells" in settings,
        window=window,
        change=values.function("change", settings.get("change")),
        wilds_expand=yes_or_no("expanding_wild", settings.get("expanding_wild", False)),
        cascade=_cascade(settings.get("cascade", False)),
        random_multiplier=_random_multiplier(boost, symbols)
        if boost and not callable(boost)
        else None,
        multiplier_function=boost if callable(boost) else None,
    )
    if mode.cascade and not reels:
        raise InputError("A cascade needs new symbols to fall in. Give cells as well as window.")
    return mode


def _strips(kind: str, settings: Table, symbols: Sequence[str]) -> tuple[_Columns, _Columns]:
    numbers, strips = {name: number for number, name in enumerate(symbols)}, []
    given = values.items(f"{kind}reels", settings.get("reels"), "reels, each a list of symbols")
    whole_number("The number of reels", len(given), 1, MOST_REELS)
    for number, reel in enumerate(given, 1):
        names = list(map(str, values.items(f"{kind}reel {number}", reel, "symbols")))
        whole_number(f"The length of {kind}reel {number}", len(names), 1, MOST_STOPS)
        for stop, name in enumerate(names):
            if name not in numbers:
                values.symbol(f"{kind}reel {number}, stop {stop}", name, symbols)
        strips.append(tuple(numbers[name] for name in names))
    if "weights" not in settings:
        return tuple(strips), tuple((1,) * len(strip) for strip in strips)
    columns = values.items(f"{kind}weights", settings["weights"], "lists, one for each reel")
    if len(columns) != len(strips):
        raise InputError(f"There are {len(strips)} {kind}reels, but weights for {len(columns)}.")
    return tuple(strips), tuple(
        _weights(f"{kind}reel {at + 1}", columns[at], len(strip)) for at, strip in enumerate(strips)
    )


def _weights(reel: str, given: Any, stops: int) -> tuple[int, ...]:
    items = values.items(f"The weights of {reel}", given, "numbers")
    if len(items) != stops:
        raise InputError(f"{reel} has {stops} stops, but {len(items)} weights.")
    return values.whole_weights(
        reel,
        [values.amount(f"The weight of {reel}, stop {at},", it) for at, it in enumerate(items)],
    )


def _cells(kind: str, settings: Table, symbols: Sequence[str]) -> tuple[_Columns, _Columns]:
    """Each reel's symbols and their weights."""
    given, name = settings["cells"], f"{kind}cells"
    if "weights" in settings:
        raise InputError(f"{name} has each symbol's weight. Leave out weights.")
    if not isinstance(given, list):
        given = [given] * len(_listed_rows(settings.get("rows")))
    whole_number("The number of reels", len(given), 1, MOST_REELS)
    check = partial(values.symbol, name, symbols=symbols)
    tables = [
        values.weighted(name, values.mapping(name, it, "symbols to weights"), check) for it in given
    ]
    return tuple(map(tuple, tables)), tuple(tuple(each.values()) for each in tables)


def _listed_rows(rows: Any) -> list[Any]:
    return values.items("rows", rows, "each reel's height, as there are no strips to count")


def _heights(rows: Any, reels: int) -> tuple[Weights, ...]:
    heights = [rows] * reels if reels and not isinstance(rows, list) else _listed_rows(rows)
    if len(heights) != (reels or len(heights)):
        raise InputError(f"rows has {len(heights)} numbers, but there are {reels} reels.")
    whole_number("The number of reels", len(heights), 1, MOST_REELS)

    def height(value: Any) -> int:
        return whole_number("rows", value, 1, MOST_ROWS)

    return tuple(
        values.weighted("rows", each, lambda key: height(values.number_of(key)))
        if isinstance(each, Mapping)
        else {height(each): 1}
        for each in heights
    )


def _cascade(given: Any) -> Cascade | None:
    if given is False:
        return None
    known = "multipliers", "step", "keep", "scatters", "spots"
    table = values.section("cascade", {} if given is True else given, known)
    listed = values.items("The multipliers of cascade", table.get("multipliers", [1]), "numbers")
    return Cascade(
        multipliers=tuple(values.times("A multiplier of cascade", each) for each in listed),
        step=values.times("The step of cascade", table.get("step", 0), 0),
        keep=yes_or_no("keep", table.get("keep", False)),
        scatters_go=values.one_of("scatters", table.get("scatters", "stay"), ("stay", "go"))
        == "go",
        spots=values.times("spots", table.get("spots", 0), 0),
    )


def _random_multiplier(given: Any, symbols: Sequence[str]) -> RandomMultiplier:
    name = "random_multiplier"
    table = values.section(name, given, ("values", "symbol", "keep"))
    check = partial(values.times, f"A value of {name}")
    return RandomMultiplier(
        values.weighted(f"The values of {name}", table.get("values"), check),
        values.symbol(name, table["symbol"], symbols) if "symbol" in table else None,
        yes_or_no("keep", table.get("keep", False)),
    )


def _awards(name: str, spins: Any, trigger: Any) -> dict[int, int]:
    if not isinstance(spins, Mapping):
        if trigger is None:
            raise InputError("free_spins needs a trigger: the least number of scatters, such as 3.")
        spins = {whole_number("trigger", trigger, 1): spins}
    table = values.by_count(name, spins, "free spins")
    if not table or (name == "spins" and trigger not in (None, min(table))):
        raise InputError(f"{name} is {spins!r:.60}, but must start at the count that triggers.")
    return {count: whole_number(name, it, 0, values.MOST_TIMES) for count, it in table.items()}
