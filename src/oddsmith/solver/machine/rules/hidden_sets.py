"""Sets that are only counted: the matches on a lottery ticket, or the coupons collected so far.

Where two draws are only compared with each other, their values do not matter. They are then spent:
looking at one after all refutes the set's assumption.
"""

import operator
from fractions import Fraction
from functools import partial
from typing import Any

from oddsmith.solver.machine import twins
from oddsmith.solver.machine.computing import compute
from oddsmith.solver.machine.intrinsics import kinds_of
from oddsmith.solver.machine.lotteries import lottery_of
from oddsmith.solver.machine.machine import Machine
from oddsmith.solver.machine.rules.common import PASS, Args, Rules
from oddsmith.solver.machine.stand_ins import Collection, HiddenSet, Selection
from oddsmith.solver.signals import Refuted
from oddsmith.solver.tables.packing import is_dealt
from oddsmith.solver.tables.varying import Draw, Pile, Unknown

rule = Rules()

_METHODS: Any = {(Selection, "intersection"): set.intersection, (Collection, "add"): set.add}


@rule(set)
def _hide(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    assumption, items = ("hidden set", machine.site()), args[0] if args else []
    if type(items) is not list or assumption in machine.attempt.refuted or not machine.is_lazy:
        return PASS
    if not all(type(each) is Unknown for each in items) or (args and not items):
        return PASS
    if not items or _fair_lottery(machine, items[0]):
        return machine.call(twins.collected, Collection(assumption), items)
    pile, are_cards = (
        items[0].draw.pile,
        len({it.draw for it in items if not it.image}) == len(items),
    )
    if not (pile and are_cards and all(each.draw.pile is pile for each in items)):
        return PASS
    if max(pile.deck.counts.values()) > 1 or kinds_of(machine, items[0]) not in ({int}, {str}):
        return PASS
    return Selection(assumption, items.copy(), [True] * len(items))


@rule(len, getattr, isinstance, type, bool)
def _inspect(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    if not args or not issubclass(type(hidden := args[0]), HiddenSet):
        return PASS
    if function is len:
        return hidden.size if type(hidden) is Collection else machine.call(sum, hidden.flags[:])
    if function is getattr and (method := _METHODS.get((type(hidden), machine.constant(args[1])))):
        return partial(method, hidden)
    raise Refuted(hidden.assumption)


@rule(operator.contains, set.add)
def _collect(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    if len(args) != 2 or type(seen := args[0]) is not Collection:
        return PASS
    item, last = args[1], seen.last
    is_last = type(item) is type(last) is Unknown and item.draw is last.draw
    if not (is_last and item.image is last.image):
        lottery, known = _fair_lottery(machine, item), machine.constant(seen.lottery)
        if not lottery or known not in (None, lottery):
            raise Refuted(seen.assumption)
        options = len(machine.book.lottery(lottery).options)
        codes = lottery_of(machine, _is_among, (seen.size, options), {})
        seen.lottery, seen.last, seen.has_last = lottery, item, machine.rows.value(codes)
        item.draw.spent = seen.assumption
    if function is operator.contains:
        return seen.has_last
    is_new = compute(machine, operator.not_, [seen.has_last])
    seen.size, seen.has_last = compute(machine, operator.add, (seen.size, is_new)), True
    return None


def _is_among(rng: Any, size: int, options: int) -> bool:
    return bool(rng.chance(Fraction(size, options)))


def _fair_lottery(machine: Machine, item: Any) -> int | None:
    """The lottery of an independent draw whose results are all as likely, in every row."""
    if type(item) is not Unknown or type((draw := item.draw).cell) is not int:
        return None
    if draw.pile or draw.spent or kinds_of(machine, item) not in ({int}, {str}):
        return None
    weights = {it.image: it.weight for it in machine.rows.lotteries.parts(draw.cell, item.image)}
    return machine.book.cell(weights) if len(weights) > 1 == len({*weights.values()}) else None


@rule(operator.and_, set.intersection, operator.sub)
def _match(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    if len(args) != 2 or Selection not in map(type, args):
        return PASS
    keeps_members = function is not operator.sub
    own, other = args[::-1] if type(args[0]) is not Selection and keeps_members else args
    if type(own) is not Selection or type(other) not in (set, frozenset, Selection):
        return PASS
    cards, other = (
        _against_first_cards(own, other, machine)
        if type(other) is Selection
        else (own.cards, other)
    )
    flags = [
        compute(machine, _is_kept, (flag, card, other, keeps_members), None, True, True)
        for card, flag in zip(cards, own.flags, strict=True)
    ]
    return Selection(own.assumption, own.cards, flags)


def _is_kept(flag: bool, card: Any, other: Any, keeps_members: bool) -> bool:
    return flag and (card in other) == keeps_members


def _against_first_cards(own: Selection, other: Selection, machine: Machine) -> tuple[Any, Any]:
    """Two draws from separate drums match as often as one draw matches any fixed ticket."""
    piles = [getattr(getattr(it.cards[0], "draw", None), "pile", None) for it in (own, other)]
    first, second = piles
    if not (first and second and first is not second and first.deck is second.deck):
        raise Refuted(own.assumption, other.assumption)
    draws = *first.cards, *second.cards
    is_whole = all(flag is True for flag in (*own.flags, *other.flags))
    if not is_whole or any(each.spent or each.pool or is_dealt(each) for each in draws):
        raise Refuted(own.assumption, other.assumption)
    for each in draws:
        each.spent = own.assumption
    pile, ticket = Pile(first.deck), [*first.deck.counts][: len(other.cards)]
    return [Unknown(Draw(first.deck.root, pile)) for _ in own.cards], {*machine.book.values(ticket)}
