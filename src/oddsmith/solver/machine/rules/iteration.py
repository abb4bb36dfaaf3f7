"""Making iterators, and taking their next items."""

import itertools
from typing import Any

from oddsmith.model.reading import primitives
from oddsmith.solver.machine import twins
from oddsmith.solver.machine.computing import compute
from oddsmith.solver.machine.frames import Generator
from oddsmith.solver.machine.intrinsics import items_of
from oddsmith.solver.machine.machine import Machine
from oddsmith.solver.machine.rules.common import PASS, Args, Rules, acts_as_tuple, is_plain_iterable
from oddsmith.solver.machine.snapshots import (
    MOVING_ITERATORS,
    viewed,
)
from oddsmith.solver.signals import Refuted
from oddsmith.solver.tables.pooling import in_unknown_order
from oddsmith.solver.tables.varying import VARYING

rule = Rules()
_MOST_LISTED = 2000  # combinations


@rule(iter, primitives.iterate)
def _iterate(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    if len(args) != 1:
        return PASS
    if type(items := args[0]) in VARYING:
        if not machine.constant(compute(machine, _is_indexed, args)):
            return machine.call(iter, machine.constant(items))
        return iter(items_of(machine, items))
    if type(items) is Generator:
        return items
    if is_plain_iterable(machine, items):
        return iter(list(items) if type(items) in (set, frozenset) else items)
    if not machine.mark_of(items):
        return PASS
    watched = viewed(items).items() if type(items) is type({}.values()) else items
    return machine.call(twins.out_of_order, watched, list(watched), stand_ins(machine, items))


def _is_indexed(items: Any) -> bool:
    return type(items) is str or acts_as_tuple(items)


def stand_ins(machine: Machine, items: Any) -> list[Any]:
    """The items of a set or a dict that is out of order, for use in any order."""
    assumption = machine.mark_of(items).assumption  # type: ignore[union-attr]
    is_known = (type(it) in VARYING or machine.book.code(it) is not None for it in items)
    if not (machine.is_lazy and all(is_known)):
        raise Refuted(assumption)
    return in_unknown_order(machine.rows, list(items), assumption)


@rule(next)
def _next(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    if args and type(args[0]) is Generator:
        return machine.call(twins.first, *args)
    return next(*args) if args and type(args[0]) in MOVING_ITERATORS else PASS


@rule(zip, enumerate, reversed)
def _combine(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    iterables = args if function is zip else args[:1]
    if all(is_plain_iterable(machine, it) and type(it) not in (set, frozenset) for it in iterables):
        options = {name: machine.constant(each) for name, each in keywords.items()}
        return function(*iterables, *map(machine.constant, args[len(iterables) :]), **options)
    if function is enumerate:
        return machine.call(twins.start_enumerate, *args, **keywords)
    is_lenient = not machine.constant(keywords.get("strict"))
    return machine.call(twins.start_zip, *args) if function is zip and is_lenient else PASS


@rule(map, filter, itertools.chain, itertools.count, itertools.cycle, itertools.islice)
def _lazy_iterator(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    if function is itertools.count:
        return machine.call(twins.count_up, *args, **keywords)
    if function is itertools.chain:
        return machine.call(twins.start_chain, *args)
    if function is itertools.cycle:
        is_fixed = len(args) == 1 and type(args[0]) in (tuple, str, range)
        return machine.call(twins.cycle, tuple(args[0])) if is_fixed else PASS
    if len(args) != 2 or keywords:
        return PASS
    if function is itertools.islice:
        is_simple = type(args[1]) is int and args[1] >= 0
        return machine.call(twins.start_islice, *args) if is_simple else PASS
    return machine.call(twins.start_map if function is map else twins.start_filter, *args)


@rule(itertools.combinations, itertools.permutations, itertools.product)
def _arrangements(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    """These copy their items at once, so they can be listed, and a list can be stored."""
    count = len(args) if function is itertools.product else 1
    if not all(type(each) in (list, tuple, range, str) for each in args[:count]):
        return PASS
    options = {name: machine.constant(each) for name, each in keywords.items()}
    found = function(*args[:count], *map(machine.constant, args[count:]), **options)
    listed = [*itertools.islice(found, _MOST_LISTED)]
    return iter(listed) if len(listed) < _MOST_LISTED else PASS
