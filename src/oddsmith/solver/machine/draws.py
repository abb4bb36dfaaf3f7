"""The rng's methods. Each gives values that are drawn only when the model looks at them."""

from collections import Counter, deque
from typing import Any

from oddsmith.model.drawing.rng import Rng
from oddsmith.solver.machine import twins
from oddsmith.solver.machine.lotteries import lottery_of
from oddsmith.solver.machine.machine import Machine
from oddsmith.solver.machine.snapshots import Snapshot
from oddsmith.solver.signals import Fork, Refuted, Unstorable
from oddsmith.solver.tables.packing import is_dealt
from oddsmith.solver.tables.table import distinct, sorted_rows
from oddsmith.solver.tables.varying import Draw, Pile, Unknown

_SHUFFLES = Rng.shuffle, Rng._random_shuffle, Rng._numpy_shuffle
_SEQUENCES = list, tuple, str, range, deque
_LARGEST_SAMPLED = 5000  # items


def draw(machine: Machine, method: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    rng = machine.attempt.rng
    if method is Rng.stream:
        return method(rng, *map(machine.constant, args), **keywords)
    machine.pause_if_forked()
    if machine.is_lazy:
        kind = type(args[0]) if args else None
        is_alone = len(args) == 1 and not keywords
        if method in _SHUFFLES and is_alone and kind is list and not machine.book.is_shared(*args):
            return _shuffle(machine, *args)
        if method in _SHUFFLES and is_alone and kind is deque:
            return machine.call(twins.swap_down, rng, *args)
        if (
            method in (Rng.choice, Rng._random_choice)
            and is_alone
            and kind in _SEQUENCES
            and args[0]
        ):
            return machine.call(twins.choice, rng, *args)
        if method is Rng.choices and kind in _SEQUENCES and args[0]:
            return machine.call(twins.choices, rng, *args, **keywords)
        if method is Rng.sample and kind in _SEQUENCES and len(args) + len(keywords) == 2:
            count = machine.constant(args[1] if args[1:] else keywords.get("k"))
            if type(count) is int and 0 <= count <= len(args[0]) <= _LARGEST_SAMPLED:
                return machine.call(twins.sample, rng, args[0], count)
        codes = None if method in _SHUFFLES else lottery_of(machine, method, args, keywords)
        if codes is not None:
            return machine.rows.value(codes)
    return machine.natively(method, (rng, *args), keywords)


def _shuffle(machine: Machine, items: list[Any]) -> Any:
    """Replace the items with cards that are face down."""
    cards = [each for each in items if type(each) is Unknown and each.draw.pile and not each.image]
    counts, others = Counter[Any](), items
    if cards and _are_most_of_a_pile(cards):
        counts, others = (
            _contents(machine, cards),
            [it for it in items if id(it) not in {*map(id, cards)}],
        )
    for each in map(machine.constant, others):
        code = machine.book.code(each)
        may_freeze = code is None and not machine.mark_of(each)
        counts[machine.attempt.freeze(each) if may_freeze else code] += 1
    if None in counts:
        return machine.call(twins.swap_down, machine.attempt.rng, items)
    machine.note_draw()
    if len(counts := +counts) > 1:
        pile = machine.attempt.lotteries.pile(counts)
        items[:] = [Unknown(Draw(pile.deck.root, pile)) for _ in items]
    else:
        items[:] = machine.book.values(counts.elements())
    return None


def _are_most_of_a_pile(cards: list[Unknown]) -> bool:
    pile, draws = cards[0].draw.pile, {each.draw for each in cards}
    assert pile
    is_one_pile = len(draws) == len(cards) and all(each.pile is pile for each in draws)
    return is_one_pile and 2 * len(cards) > pile.deck.sizes[pile.deck.root]


def _contents(machine: Machine, cards: list[Unknown]) -> Counter[Any]:
    """What these cards are between them, which is found by revealing the rest of their pile."""
    rows, draws = machine.rows, {each.draw for each in cards}
    pile: Pile = cards[0].draw.pile  # type: ignore[assignment]
    counts, missing = Counter[Any](pile.deck.counts), pile.deck.sizes[pile.deck.root] - len(cards)
    if not missing:
        return counts
    try:
        leaves = Snapshot(machine.attempt, rows, machine.marks, machine.stack, None).leaves
    except Unstorable:
        raise Refuted from None
    held = {it.draw: None for it in leaves if type(it) is Unknown and it.draw.pile is pile}
    for each in held:
        if each.pool:
            rows.unseat(each)
    if spent := next((each.spent for each in held if each.spent), None):
        raise Refuted(spent)
    others = [it for it in pile.cards if it not in draws and (it in held or is_dealt(it))]
    others += [Draw(pile.deck.root, pile) for _ in range(missing - len(others))]
    codes = sorted_rows(rows.reveal_all([*map(Unknown, others)]), len(rows))
    if any(type(each) is not int for each in codes):
        raise Fork(distinct(codes, len(rows))[1])
    counts.subtract(codes)
    return counts
