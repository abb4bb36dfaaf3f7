"""What is allowed in a slot, but is more often a mistake than meant."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from oddsmith.slots.rules import Rules
from oddsmith.slots.spins import Spins


def warnings_of(rules: Rules, spins: Sequence[Spins]) -> Iterator[str]:
    is_triggered = bool(spins[0].of_awards())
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
    if rules.wilds and not any(map(any, on_reels)):
        yield "No reel has a wild on it."
    if any(map(all, on_reels)) and not rules.wilds.keys() & rules.pays:
        yield "Wilds alone pay nothing, even on every reel, as the wild has no pays of its own."
