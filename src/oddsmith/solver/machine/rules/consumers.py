"""Builtins that use up the items of a container or a generator."""

import math
import operator
import statistics
from collections import Counter, deque
from types import FunctionType
from typing import Any

from oddsmith.model.reading import primitives
from oddsmith.solver.machine import twins
from oddsmith.solver.machine.computing import compute
from oddsmith.solver.machine.frames import Generator
from oddsmith.solver.machine.intrinsics import kinds_of, unordered
from oddsmith.solver.machine.machine import Machine
from oddsmith.solver.machine.program import finish_set
from oddsmith.solver.machine.rules.common import (
    PASS,
    SEQUENCES,
    SIZED,
    Args,
    Rules,
    are_values,
    is_own,
    is_plain_iterable,
    needs_a_loop,
    plain_key,
    varies_inside,
)
from oddsmith.solver.machine.rules.iteration import stand_ins
from oddsmith.solver.machine.snapshots import (
    DICTS,
    VIEWS,
)
from oddsmith.solver.tables.varying import VARYING, Unknown

rule = Rules()

_SORTED = sorted  # while trials are played, `model.set_order` may replace the builtin

_IN_ANY_ORDER: dict[Any, Any] = {
    **{sum: twins.total, max: twins.greatest, min: twins.least, sorted: twins.in_order},
    **{Counter: twins.counted, set: twins.different},
}


@rule(finish_set)
def _finish_set(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    return machine.call(set, *args) if type(args[0]) is list else args[0]


@rule(*_IN_ANY_ORDER)
def _in_any_order(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    options = {"start"} if function is sum else {"reverse"} if function is _SORTED else set()
    if not args or len(args) > 1 + (function is sum) or not options.issuperset(keywords):
        return PASS
    items, mark = args[0], machine.mark_of(args[0])
    if function is Counter and type(items) in DICTS:
        return PASS
    if mark and function is not set:
        kinds = set[Any]().union(*(kinds_of(machine, each) for each in items))
        terms = {*kinds, *map(type, (*args[1:], *keywords.values()))}
        adds_in_order = function is sum and not terms <= {int, bool}
        if None in kinds or len(kinds) > 1 or adds_in_order or function is Counter:
            return PASS
        items = list(items)
        if not any(type(each) is Unknown for each in items) and function is _SORTED:
            return compute(machine, function, (items, *args[1:]), keywords, True)
        return machine.call(function, items, *args[1:], **keywords)
    if not machine.is_lazy or unordered(machine) in machine.attempt.refuted:
        return PASS
    if type(items) is Generator or (type(items) in (*SEQUENCES, *VIEWS) and varies_inside(items)):
        return machine.call(_IN_ANY_ORDER[function], *args, **keywords)
    return PASS


@rule(sum, math.prod, any, all)
def _in_order(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    items: Any = args[0] if args else None
    is_varying_list = type(items) in (*SEQUENCES, *VIEWS) and varies_inside(items)
    if not (is_varying_list or (needs_a_loop(machine, items) and type(items) not in VARYING)):
        return PASS
    if function in (sum, math.prod):
        return machine.call(
            twins.total_in_order if function is sum else twins.product, *args, **keywords
        )
    may_pool = machine.is_lazy and unordered(machine) not in machine.attempt.refuted
    if may_pool and type(items) in SIZED and are_values(machine, items):
        return machine.call(twins.any_in_list if function is any else twins.all_in_list, [*items])
    return machine.call(twins.any_of if function is any else twins.all_of, *args)


@rule(max, min, sorted, list.sort)
def _ordering(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    key = keywords.get("key")
    if not args or (type(args[0]) in VARYING and len(args) == 1 and key is None):
        return PASS
    is_unusual = next(machine.unusual_in((*args, key)), PASS) is not PASS
    if not (is_unusual or type(key) is FunctionType or type(args[0]) is Generator):
        return PASS
    if function is list.sort:
        return (
            machine.call(twins.sort, *args, **keywords)
            if is_own(machine, args[0], {list})
            else PASS
        )
    if function is _SORTED:
        return PASS if key is None else machine.call(twins.by_key, *args, **keywords)
    if "default" in keywords or (key is None and type(args[0]) is not Generator):
        return PASS
    is_better = operator.gt if function is max else operator.lt
    return machine.call(twins.best, is_better, args if len(args) > 1 else args[0], key)


@rule(list.count, tuple.count, operator.contains, list.index, list.remove)
def _search(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    if len(args) != 2:
        return PASS
    items, value = args
    if function is operator.contains and type(items) in (set, *DICTS):
        if are_values(machine, [value, *items]):
            return compute(machine, function, (list(items), value), None, True)
        return plain_key(machine, value) in items
    if function is operator.contains and type(items) in VIEWS and are_values(machine, items):
        return machine.call(function, list(items), value)
    if type(items) is Generator and function is operator.contains:
        return machine.call(twins.has, items, value)
    if not is_own(machine, items, {list, tuple}):
        return PASS
    if not are_values(machine, (*items, value)):
        twin = {
            operator.contains: twins.has,
            list.index: twins.index,
            list.remove: twins.remove,
        }.get(function)
        is_unusual = next(machine.unusual_in(args), PASS) is not PASS
        return machine.call(twin, *args) if twin and is_unusual else PASS
    if function is list.remove:
        return machine.call(twins.remove, *args) if varies_inside((*items, value)) else PASS
    if not varies_inside(items):
        return PASS
    twin = {operator.contains: twins.contains, list.index: twins.index}.get(function, twins.count)
    return machine.call(twin, list(items), value)


@rule(Counter.most_common)
def _most_common(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    """The order of the keys decides between ties. If that is lost, only counts are known."""
    counts, *most = map(machine.constant, (*args, *keywords.values()))
    if is_plain_iterable(machine, counts):
        return compute(machine, function, args, keywords, True, True)
    ranked = compute(machine, _SORTED, [list(counts.values())], {"reverse": True}, True)
    pairs = [*zip(stand_ins(machine, counts), ranked, strict=True)]
    return pairs if most in ([], [None]) else pairs[: max(most[0], 0)]


@rule(Counter.total)
def _total(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    return machine.call(sum, args[0].values())


_GROWING: dict[Any, Any] = {
    **{list.extend: twins.extend, deque.extend: twins.extend, operator.iadd: twins.extended},
    **{set.update: twins.add_all, Counter.update: twins.count_all},
}


@rule(*_GROWING)
def _grow(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    if len(args) != 2 or keywords or not is_own(machine, args[0], {list, deque, set, Counter}):
        return PASS
    items, more = args
    if type(items) in (list, deque):
        if is_plain_iterable(machine, more):
            return function(items, more)
    elif function is operator.iadd or type(more) in (set, frozenset, *DICTS):
        return PASS
    elif type(more) in SEQUENCES:
        return machine.call(_GROWING[function], items, list(more))
    return machine.call(_GROWING[function], *args) if needs_a_loop(machine, more) else PASS


# The position of the argument that each of these uses up before it does anything else.
_EAGER: dict[Any, int] = {
    **dict.fromkeys((list, tuple, deque, dict, set, frozenset, Counter, sorted, max, min), 0),
    **dict.fromkeys((primitives.unpack, primitives.unpack_starred, math.fsum), 0),
    **dict.fromkeys((statistics.mean, statistics.median, statistics.mode), 0),
    **{str.join: 1, primitives.joined: 1},
}
_MOVING = list, tuple, deque, primitives.unpack, primitives.unpack_starred, primitives.joined


@rule(*_EAGER)
def _use_up(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    at = _EAGER[function]
    if len(args) <= at or (function in (max, min) and len(args) > 1):
        return PASS
    items = args[at]
    if type(items) in VARYING and function not in (list, deque, primitives.joined):
        return PASS
    if function in (dict, Counter) and (type(items) in DICTS or hasattr(type(items), "keys")):
        return PASS
    if function is list and type(items) in SIZED and not is_plain_iterable(machine, items):
        return stand_ins(machine, items)
    is_view = type(items) in VIEWS and function not in _MOVING
    if (needs_a_loop(machine, items) or is_view) and not (function is set and type(items) is set):
        return machine.call(twins.with_list, function, args, at, tuple(keywords.items()))
    if function in _MOVING and is_plain_iterable(machine, items):
        rest = [each if place <= at else machine.constant(each) for place, each in enumerate(args)]
        rest[0] = machine.constant(rest[0])
        return function(*rest, **{name: machine.constant(it) for name, it in keywords.items()})
    return PASS
