"""Warnings about rules that a slot may have, but that are usually mistakes."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import pairwise

from oddsmith.slots.counting.rounds import Rounds
from oddsmith.slots.counting.spins import Spins
from oddsmith.slots.rules.definition import Rules


def warnings_of(rounds: Rounds) -> Iterator[str]:
    rules, spins = rounds.rules, [rounds.paid, *(each for each, _ in rounds.free)]
    is_triggered = not rounds.paid.is_counted or bool(rounds.feature_chance)
    played = spins if is_triggered else spins[:1]
    if rules.free and not is_triggered:
        yield "Free spins cannot be won: the paid reels never show enough scatters."
    # Only where the reels land as they are does counting tell what can be won.
    is_known = all(each.is_counted and not each.mode.wilds_stick for each in played)
    won = [prize for each in played if is_known for prize in each.prizes if prize.units]
    tables = [(False, *it) for it in rules.pays.items()] + [
        (True, *it) for it in rules.scatters.items()
    ]
    for is_scatter, symbol, prizes in tables:
        name = rules.names[symbol]
        lengths = {it.length for it in won if (it.symbol, it.is_scatter) == (symbol, is_scatter)}
        paid_as = {each: max(n for n in prizes if n <= each) for each in sorted(lengths)}
        never = [count for count in prizes if prizes[count] and count not in paid_as.values()]
        if never and is_known:
            yield f"The prize for {' or '.join(map(str, never))} of {name} cannot be won."
        for length, listed in paid_as.items():
            if length != listed and (is_scatter or rules.evaluator != "anywhere"):
                yield f"{length} of {name} has no prize of its own, and pays as {listed} do."
        for fewer, more in pairwise(prizes):
            if prizes[more] < prizes[fewer]:
                yield f"{more} of {name} pay less than {fewer} do."
    for number, line in enumerate(rules.lines, 1):
        if (first := rules.lines.index(line) + 1) < number:
            yield f"Line {number} is the same as line {first}, and both pay."
    on_reels = [[rules.wilds.keys() & reel for reel in each.mode.reels] for each in played]
    shortest = min((min(prizes) for prizes in rules.pays.values()), default=len(rules.rows))
    has_runs = rules.evaluator in ("lines", "ways") and not rules.wilds.keys() & rules.scatters
    is_run = has_runs and any(each and all(each[:shortest]) for each in on_reels)
    if is_run and not rules.wilds.keys() & rules.pays:
        yield "A run of wilds alone pays nothing, as the wild has no pays of its own."
    if not any(mode.window or mode.change for mode in rules.modes):
        yield from _misnamed(rules, spins)


def _misnamed(rules: Rules, spins: Sequence[Spins]) -> Iterator[str]:
    """A wild or a scatter that is mistyped, or never declared, plays as an ordinary symbol."""
    shown = {symbol for each in spins for reel in each.mode.reels for symbol in reel}
    roles = dict.fromkeys(rules.wilds, "wild") | dict.fromkeys(rules.scatters, "scatter")
    ordinary = [rules.symbols[each] for each in sorted(shown - roles.keys())]
    for symbol, role in roles.items():
        if symbol not in shown:
            near = get_close_matches(name := rules.symbols[symbol], ordinary, n=1)
            guess = f" Did you mean {near[0]!r}?" if near else ""
            yield f"The {role} {name} is on no reel.{guess}"
    for name in ordinary:
        for role in ("wild", "scatter"):
            if re.search(rf"(?<![a-z]){role}(?![a-z])", name.casefold()) and (
                role not in roles.values()
            ):
                yield (
                    f"{name} plays as an ordinary symbol. If it is the {role}, set {role} = "
                    f'"{name}".'
                )
