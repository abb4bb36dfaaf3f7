"""Turns the settings of a `Slot` into `Rules`, or raises an error that names the mistake."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from oddsmith.errors import InputError, suggestion, whole_number, yes_or_no
from oddsmith.slots.rules import multipliers, values
from oddsmith.slots.rules.bonuses import checked_bonus
from oddsmith.slots.rules.definition import (
    Direction,
    Evaluator,
    FullScreen,
    Group,
    Mode,
    Prizes,
    Purchase,
    Rules,
    at_count,
)
from oddsmith.slots.rules.modes import free_mode, paid_mode
from oddsmith.slots.rules.settings import FREE_KEYS, KEYS, Table, overridden

MOST_LINES, MOST_SYMBOLS, MOST_BONUSES = 1000, 200, 4

BET_KEYS = ("price", "buys", *(key for key in KEYS if key != "bets"))
_EVALUATORS: tuple[Evaluator, ...] = ("lines", "ways", "anywhere", "clusters", "evaluate")


def checked_rules(settings: Table, bet: str | None = None) -> Rules:
    """The rules of the ordinary bet, or of one in `bets`."""
    values.section("A slot", settings, KEYS)
    if bet is None:
        return _rules(settings, Fraction(1))
    bets = values.mapping("bets", settings.get("bets", {}), "names to their settings")
    if bet not in bets:
        raise InputError(f"The game has no bet {bet!r}. {suggestion(bet, map(str, bets))}")
    changes = values.section(f"The bet {bet}", bets[bet], BET_KEYS)
    price = values.amount(f"The price of the bet {bet}", changes.get("price"), is_positive=True)
    rules = _rules(overridden(settings, changes), price)
    return (
        replace(rules, purchase=_purchase(changes["buys"], rules)) if "buys" in changes else rules
    )


def _rules(settings: Table, price: Fraction) -> Rules:
    def flag(key: str, usual: bool = False) -> bool:
        return yes_or_no(key, settings.get(key, usual))

    feature, wilds, scatters = settings.get("free_spins"), _wilds(settings), _scatters(settings)
    if feature is not None:
        values.section("free_spins", feature, FREE_KEYS)
        if not scatters:
            raise InputError(
                "Scatters trigger free spins, but there is no scatter. Name its symbol."
            )
    bonuses = values.mapping("bonus", settings.get("bonus", {}), "names to their settings")
    whole_number("The number of bonuses", len(bonuses), 0, MOST_BONUSES)
    pays = values.mapping("pays", settings.get("pays", {}), "symbols to {count: credits}")
    symbols = _symbols(settings, [*pays, *wilds, *scatters])
    number = partial(values.symbol, symbols=symbols)
    paid = paid_mode(settings, symbols)
    free = None if feature is None else free_mode(settings, paid, symbols)
    evaluator = _evaluator(settings)
    lines = _lines(settings["lines"], [paid, free or paid]) if evaluator == "lines" else ()
    cost = values.amount("cost", settings.get("cost", len(lines) or 1), is_positive=True) * price
    factors = {
        number("wild", name): values.times(f"The multiplier of {name}", times)
        for name, times in wilds.items()
    }
    table = {number("pays", name): values.prizes(f"pays of {name}", pays[name]) for name in pays}
    groups = _groups(settings.get("groups", {}), symbols, table)
    for name in scatters:
        if table.get(symbol := number("scatter", name)) and symbol not in factors:
            raise InputError(f"The scatter {name!r} is in pays. Give its prizes in scatter_pays.")
    if flag("wilds_multiply") and flag("wilds_add"):
        raise InputError("wilds_multiply and wilds_add do not go together. Keep one.")
    expanding, most = (feature or {}).get("expanding_symbol"), settings.get("max_win")
    rules = Rules(
        symbols=symbols,
        evaluator=evaluator,
        lines=lines,
        cost=cost,
        pays=_with_wilds_as_one(table, list(factors), symbols),
        wilds=factors,
        wild_rule=multipliers.PRODUCT * flag("wilds_multiply")
        + multipliers.SUM * flag("wilds_add"),
        scatters={
            number("scatter", name): {count: pay / price for count, pay in prizes.items()}
            for name, prizes in scatters.items()
        },
        paid=paid,
        free=free,
        directions=_directions(flag("both_ways"), flag("any_reel")),
        without_wilds=frozenset(
            number("wild_except", name)
            for name in values.items("wild_except", settings.get("wild_except", []), "symbols", 0)
        ),
        groups=groups,
        scatters_add=flag("scatters_add", True),
        full_screens=_full_screens(settings.get("full_screen", {}), symbols, price),
        expanding_symbols={}
        if expanding is None
        else values.weighted("expanding_symbol", expanding, partial(number, "expanding_symbol")),
        bonuses=tuple(
            checked_bonus(str(name), each, symbols, sum(paid.rows), 1 / price, 1 / cost)
            for name, each in bonuses.items()
        ),
        evaluate=values.function("evaluate", settings.get("evaluate")),
        play_free_spins=values.function("play", (feature or {}).get("play")),
        max_win=None if most is None else values.amount("max_win", most, is_positive=True) / price,
        price=price,
    )
    _check_parts_fit(rules)
    _check_size(rules)
    return rules


def declared_symbols(settings: Table) -> list[Any]:
    """The symbols that need no row in the pay table, as a group, bonus or multiplier uses them."""
    feature, bonuses = settings.get("free_spins"), settings.get("bonus")
    parts = [it.get("random_multiplier") for it in (settings, feature) if isinstance(it, Mapping)]
    parts += bonuses.values() if isinstance(bonuses, Mapping) else []
    named = [each["symbol"] for each in parts if isinstance(each, Mapping) and "symbol" in each]
    groups = settings.get("groups")
    for group in groups.values() if isinstance(groups, Mapping) else ():
        members = group.get("symbols") if isinstance(group, Mapping) else None
        named += members if isinstance(members, list) else []
    return named


def _symbols(settings: Table, named: list[Any]) -> tuple[str, ...]:
    blanks = values.items("blanks", settings.get("blanks", []), "symbols", 0)
    symbols = tuple(dict.fromkeys(map(str, [*named, *blanks, *declared_symbols(settings)])))
    whole_number("The number of symbols", len(symbols), 1, MOST_SYMBOLS)
    return symbols


def _wilds(settings: Table) -> Table:
    wild, multiplier = settings.get("wild"), settings.get("wild_multiplier", 1)
    if (wild is None or isinstance(wild, Mapping)) and multiplier != 1:
        raise InputError("wild_multiplier needs wild to be a symbol or a list of symbols.")
    if wild is None or isinstance(wild, Mapping):
        return wild or {}
    return dict.fromkeys(map(str, wild if isinstance(wild, list) else [wild]), multiplier)


def _scatters(settings: Table) -> dict[str, Prizes]:
    scatter, pays = settings.get("scatter"), settings.get("scatter_pays", {})
    if scatter is None:
        if pays:
            raise InputError("There are scatter_pays, but no scatter. Name its symbol.")
        return {}
    if not isinstance(scatter, list):
        return {str(scatter): values.prizes("scatter_pays", pays)}
    names = [*map(str, scatter)]
    given = values.mapping("scatter_pays", pays, "each scatter to its prizes")
    tables = values.section("scatter_pays", {str(name): it for name, it in given.items()}, names)
    return {it: values.prizes(f"scatter_pays of {it}", tables.get(it, {})) for it in names}


def _evaluator(settings: Table) -> Evaluator:
    chosen = [
        key
        for key in _EVALUATORS
        if (
            key in settings
            if key in ("lines", "evaluate")
            else yes_or_no(key, settings.get(key, False))
        )
    ]
    if len(chosen) != 1:
        raise InputError(
            "Give either lines, or ways as true: a slot pays by one rule. The other rules are "
            "anywhere, clusters, and a function in evaluate."
        )
    return chosen[0]


def _directions(both_ways: bool, any_reel: bool) -> tuple[Direction, ...]:
    if both_ways and any_reel:
        raise InputError("any_reel already pays a run that ends on the right. Leave out both_ways.")
    return ("any",) if any_reel else ("left", "right") if both_ways else ("left",)


def _with_wilds_as_one(
    table: dict[int, Prizes], wilds: list[int], symbols: Sequence[str]
) -> dict[int, Prizes]:
    paying = {symbol: prizes for symbol, prizes in table.items() if prizes}
    own = [paying.pop(wild) for wild in wilds if wild in paying]
    if any(prizes != own[0] for prizes in own):
        names = " and ".join(symbols[wild] for wild in wilds)
        raise InputError(
            f"The wilds {names} have different pays, but a run of wilds counts them alike. Give "
            "the prizes to one of them."
        )
    return ({wilds[0]: own[0]} if own else {}) | paying


def _lines(lines: Any, modes: Sequence[Mode]) -> tuple[tuple[int, ...], ...]:
    if any(mode.heights for mode in modes):
        raise InputError("Lines need reels of a fixed height. Give one, or pay by ways.")
    paths, heights = [], [min(each) for each in zip(*(mode.rows for mode in modes), strict=True)]
    for number, line in enumerate(values.items("lines", lines, "lines"), 1):
        whole_number("The number of lines", number, 1, MOST_LINES)
        path = [
            whole_number(f"A row of line {number}", row, 0)
            for row in values.items(f"Line {number}", line, "row numbers")
        ]
        if len(path) != len(heights):
            raise InputError(
                f"Line {number} has {len(path)} rows, but needs one for each of the "
                f"{len(heights)} reels."
            )
        for reel, (row, height) in enumerate(zip(path, heights, strict=True), 1):
            if row >= height:
                raise InputError(
                    f"Line {number} is outside the window: it has row {row} on reel {reel}, whose "
                    f"rows are 0 to {height - 1}."
                )
        paths.append(tuple(path))
    return tuple(paths)


def _groups(given: Any, symbols: Sequence[str], pays: dict[int, Prizes]) -> dict[str, Group]:
    """The groups, whose prizes are added to `pays`."""
    groups: dict[str, Group] = {}
    for name, each in values.mapping("groups", given, "names to their settings").items():
        where, number = f"The group {name}", len(symbols) + len(groups)
        table = values.section(where, each, ("symbols", "pays", "anywhere", "wilds"))
        members = values.items(f"The symbols of {name}", table.get("symbols"), "symbols")
        pays[number] = values.prizes(f"pays of {name}", table.get("pays"))
        groups[str(name)] = Group(
            number,
            frozenset(values.symbol(where, member, symbols) for member in members),
            values.one_of(
                "wilds", table.get("wilds", "substitute"), ("substitute", "multiply", "never")
            ),
            yes_or_no("anywhere", table.get("anywhere", False)),
        )
        if groups[str(name)][2:] == ("multiply", False):
            raise InputError(f"{where} has wilds that only multiply, which needs anywhere = true.")
    return groups


def _full_screens(given: Any, symbols: Sequence[str], price: Fraction) -> dict[int, FullScreen]:
    screens = {}
    for name, each in values.mapping("full_screen", given, "symbols to their settings").items():
        table = values.section(f"The full screen of {name}", each, ("multiplier", "jackpot"))
        screens[values.symbol("full_screen", name, symbols)] = FullScreen(
            values.times(f"The multiplier of {name}", table.get("multiplier", 1)),
            values.amount(f"The jackpot of {name}", table.get("jackpot", 0)) / price,
        )
    return screens


def _purchase(given: Any, rules: Rules) -> Purchase:
    table = values.section("buys", given, ("spins", "scatters", "bonus"))
    if len(table) != 1:
        raise InputError("buys needs exactly one of: spins, scatters, bonus.")
    if "bonus" in table:
        names = [each.name for each in rules.bonuses]
        return Purchase(Fraction(), 0, names.index(values.one_of("bonus", table["bonus"], names)))
    if not rules.free or rules.scatter is None:
        raise InputError("A bet buys free spins, but the game has no free_spins.")
    if "spins" in table:
        return Purchase(Fraction(), values.times("spins", table["spins"]), None)
    count = whole_number("scatters", table["scatters"], min(rules.paid.awards))
    win = Fraction(at_count(rules.scatters[rules.scatter], count))
    return Purchase(win, at_count(rules.paid.awards, count), None)


def _check_parts_fit(rules: Rules) -> None:
    modes, on_lines = rules.modes, {"lines"}
    needs = [
        ("both_ways or any_reel", rules.directions != ("left",), {"lines", "ways"}),
        ("groups", rules.groups, on_lines),
        ("expanding_symbol", rules.expanding_symbols, on_lines),
        ("A bonus with on_line", any(each.is_on_line for each in rules.bonuses), on_lines),
        ("spots", any(mode.cascade and mode.cascade.spots for mode in modes), {"clusters"}),
    ]
    for name, is_used, evaluators in needs:
        if is_used and rules.evaluator not in evaluators:
            raise InputError(f"{name} needs a game that pays by {' or '.join(sorted(evaluators))}.")
    if not rules.wilds and any(mode.wilds_expand or mode.wilds_stick for mode in modes):
        raise InputError("expanding_wild and sticky_wild need a wild. Name its symbol.")
    if not rules.pays and not (rules.evaluate or rules.scatters or rules.bonuses):
        raise InputError("Nothing pays. Give pays: credits, by symbol and count.")


def _check_size(rules: Rules) -> None:
    """Raise if a spin's win or its counts could overflow the 64-bit integers that hold them."""
    rows = max((mode.rows for mode in rules.modes), key=math.prod)
    tracks = 2 * len(rules.lines) or math.prod(rows) * len(rules.symbols)
    wilds = sum(rows) if rules.evaluator == "anywhere" else len(rows)
    wild = max(rules.wilds.values(), default=1)
    wild = [wild, wild**wilds, wild * wilds][rules.wild_rule]
    prizes = [
        pay / rules.cost * tracks * wild for each in rules.pays.values() for pay in each.values()
    ]
    most = max([1, *prizes]) + sum(max(it.values(), default=0) for it in rules.scatters.values())
    if most * rules.per_bet * (rules.free.multiplier if rules.free else 1) >= 2**62:
        raise InputError(
            "One spin's win must stay below 2^62 of the smallest step between prizes. Round the "
            "pays, or lower the multipliers."
        )
    if rules.radix ** (len(rules.scatters) + len(rules.bonuses) + 1) >= 2**62:
        raise InputError("The game has more scatters and bonuses than can be counted. Use fewer.")
