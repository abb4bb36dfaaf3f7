"""Warnings about rules that a slot may have, but that are usually mistakes."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import pairwise

from oddsmith.slots.rules import Rules
from oddsmith.slots.spins import Spins


def warnings_of(rules: Rules, spins: Sequence[Spins]) -> Iterator[str]:
    is_triggered = bool(spins[0].mean_of_awards())
    played = spins if is_triggered else spins[:1]
    if rules.free and not is_triggered:
        yield "Free spins cannot be won: the paid reels never show enough scatters."
    won = {(prize.symbol, prize.length) for each in played for prize in each.prizes}
    scattered = {} if rules.scatter is None else {rules.scatter: rules.scatter_pays}
    for symbol, prizes in (rules.pays | scattered).items():
        name, lengths = rules.symbols[symbol], {length for each, length in won if each == symbol}
        paid_as = {each: max(n for n in prizes if n <= each) for each in sorted(lengths)}
        if never := [count for count in prizes if prizes[count] and count not in paid_as.values()]:
            yield f"The prize for {' or '.join(map(str, never))} of {name} cannot be won."
        for length, listed in paid_as.items():
            if length != listed:
                yield f"{length} of {name} has no prize of its own, and pays as {listed} do."
        for fewer, more in pairwise(prizes):
            if prizes[more] < prizes[fewer]:
                yield f"{more} of {name} pay less than {fewer} do."
    for number, line in enumerate(rules.lines, 1):
        if (first := rules.lines.index(line) + 1) < number:
            yield f"Line {number} is the same as line {first}, and both pay."
    on_reels = [[rules.wilds.keys() & reel for reel in each.strips.reels] for each in played]
    shortest = min((min(prizes) for prizes in rules.pays.values()), default=len(rules.rows))
    if not rules.wilds.keys() & rules.pays and any(all(each[:shortest]) for each in on_reels):
        yield "A run of wilds alone pays nothing, as the wild has no pays of its own."
    yield from _misnamed(rules, spins)


def _misnamed(rules: Rules, spins: Sequence[Spins]) -> Iterator[str]:
    """A wild or a scatter that is mistyped, or never declared, plays as an ordinary symbol."""
    shown = {symbol for each in spins for reel in each.strips.reels for symbol in reel}
    roles = dict.fromkeys(rules.wilds, "wild")
    if rules.scatter is not None:
        roles[rules.scatter] = "scatter"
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
