"""What the rules share: the pure builtins, and tests of what an argument is."""

import bisect
import math
import operator
import statistics
from collections import Counter, deque
from collections.abc import Callable
from fractions import Fraction
from types import FunctionType
from typing import Any

from oddsmith.model.set_order import goes_by_address
from oddsmith.sampling.discrete import Discrete
from oddsmith.solver.machine.frames import Generator
from oddsmith.solver.machine.machine import ATOMS, Machine
from oddsmith.solver.machine.snapshots import (
    DICTS,
    MOVING_ITERATORS,
    VIEWS,
    has_one_order,
)
from oddsmith.solver.tables.codes import is_plain_tuple
from oddsmith.solver.tables.varying import VARYING

Args = tuple[Any, ...]
Rule = Callable[[Machine, Any, Args, dict[str, Any]], Any]

PASS = object()


def operators(names: str) -> list[Any]:
    return [getattr(operator, each) for each in names.split()]


def methods(cls: type, names: str) -> list[Any]:
    return [getattr(cls, each) for each in names.split()]


ARITHMETIC = operators("add sub mul truediv floordiv mod pow lshift rshift and_ or_ xor neg pos")
COMPARISONS = operators("lt le gt ge eq ne")
ROUNDING = int, round, abs, min, max, math.floor, math.ceil, bisect.bisect_left, bisect.bisect
ON_NUMBERS = [*ARITHMETIC, *COMPARISONS, *ROUNDING, *operators("iadd isub imul")]
# Functions that change none of their arguments. In-place operators are for rules to decide.
PURE = {
    id(each): each
    for each in (
        *(*ARITHMETIC, *COMPARISONS, *ROUNDING, *operators("getitem contains not_")),
        *(bool, float, str, repr, format, len, range, slice, sum, sorted, any, all, divmod),
        *(set, frozenset, Counter, Fraction, Discrete, math.prod, math.fsum, str.join),
        *(list.index, list.count, tuple.index, tuple.count, dict.get, Counter.most_common),
        *(statistics.mean, statistics.median, statistics.mode, Counter.total),
    )
}
SEQUENCES = {list, tuple, deque}
SIZED = {*SEQUENCES, *DICTS, *VIEWS, set}
PLAIN_ITERABLES = {*SIZED, *MOVING_ITERATORS, frozenset, str, range}


class Rules(list[tuple[Any, Rule]]):
    """Functions with their rules. Calling it gives a decorator that adds one."""

    def __call__(self, *functions: Any) -> Callable[[Rule], Rule]:
        def register(rule: Rule) -> Rule:
            self.extend((each, rule) for each in functions)
            return rule

        return register


def class_member(cls: type, name: str) -> Any:
    for each in cls.__mro__:
        if name in vars(each):
            return vars(each)[name]
    return None


def special_method(cls: type, name: str) -> FunctionType | None:
    """A class's method, if it is written in Python."""
    return member if type(member := class_member(cls, name)) is FunctionType else None


def is_own(machine: Machine, thing: Any, kinds: Any) -> bool:
    """Whether this is one of the trial's own containers, or a tuple."""
    if tuple in kinds and acts_as_tuple(thing):
        return True
    return type(thing) in kinds and not machine.book.is_shared(thing)


def acts_as_tuple(thing: Any) -> bool:
    """False for a named tuple that has its own way to be indexed, searched or gone through."""
    names = "__getitem__", "__iter__", "__len__", "__contains__", "count", "index"
    return type(thing) is tuple or (
        is_plain_tuple(thing) and not any(special_method(type(thing), each) for each in names)
    )


def is_plain_iterable(machine: Machine, thing: Any) -> bool:
    """Whether Python can go through it, only moving its items."""
    if type(thing) not in PLAIN_ITERABLES:
        return acts_as_tuple(thing)
    mark = machine.mark_of(thing)
    return not mark or mark.is_harmless or len(thing) < 2 or has_one_order(thing)


def needs_a_loop(machine: Machine, thing: Any) -> bool:
    """Whether only the machine should go through it."""
    if type(thing) in PLAIN_ITERABLES:
        return not is_plain_iterable(machine, thing)
    kind = type(thing)
    is_users = machine.attempt.is_plain(kind) and special_method(kind, "__iter__")
    return kind is Generator or kind in VARYING or bool(is_users)


def varies_inside(items: Any) -> bool:
    return any(type(it) in VARYING or (is_plain_tuple(it) and varies_inside(it)) for it in items)


def are_values(machine: Machine, items: Any) -> bool:
    """Whether none of the items is an object that can change."""
    return all(
        type(each) in VARYING
        or machine.book.code(each) is not None
        or (is_plain_tuple(each) and are_values(machine, each))
        for each in items
    )


def plain_key(machine: Machine, key: Any) -> Any:
    """An index or a key as a plain value."""
    key = machine.constant(key)
    if type(key) not in ATOMS and not goes_by_address(key):
        machine.settle([key])
    return key


def change_in_python(machine: Machine, function: Any, args: Args) -> Any:
    """Have Python change an object that may be shared, which is checked at once."""
    result = machine.natively(function, args, {})
    machine.attempt.check_shared()
    return result
