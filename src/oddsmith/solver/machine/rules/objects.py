"""Attributes, special methods, identity and calls."""

import copy
import inspect
import operator
from collections import Counter
from fractions import Fraction
from types import MemberDescriptorType, SimpleNamespace
from typing import Any

from oddsmith.model.reading import primitives
from oddsmith.solver.machine import twins
from oddsmith.solver.machine.computing import compute
from oddsmith.solver.machine.frames import Generator
from oddsmith.solver.machine.intrinsics import kinds_of
from oddsmith.solver.machine.machine import Machine
from oddsmith.solver.machine.program import call_starred, pausable
from oddsmith.solver.machine.rules.common import (
    PASS,
    PLAIN_ITERABLES,
    Args,
    Rules,
    are_values,
    change_in_python,
    class_member,
    is_plain_iterable,
    special_method,
    varies_inside,
)
from oddsmith.solver.signals import Refuted
from oddsmith.solver.tables.codes import is_plain_tuple
from oddsmith.solver.tables.varying import VARYING

rule = Rules()
_BY_VALUE = int, float, str, bytes, tuple, frozenset, range, Fraction

_SPECIAL_METHODS: dict[Any, str] = {
    **{operator.getitem: "__getitem__", operator.setitem: "__setitem__", len: "__len__"},
    **{operator.delitem: "__delitem__", operator.contains: "__contains__"},
    **{iter: "__iter__", primitives.iterate: "__iter__"},
}


@rule(*_SPECIAL_METHODS, bool)
def _special(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    if not args or not machine.attempt.is_plain(kind := type(args[0])):
        return PASS
    if function is bool:
        method = special_method(kind, "__bool__") or special_method(kind, "__len__")
        if not (class_member(kind, "__bool__") or class_member(kind, "__len__")):
            return True
    else:
        method = special_method(kind, _SPECIAL_METHODS[function])
    if not method:
        return PASS
    if function in (bool, operator.contains):
        return machine.call(twins.truth_of, method, *args)
    return machine.call(method, *args)


@rule(getattr)
def _get_attribute(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    if len(args) != 2 or type(owner := args[0]) in VARYING:
        return PASS
    kind, name = type(owner), machine.constant(args[1])
    if kind is super:
        members = (vars(each).get(name) for each in owner.__self_class__.__mro__)
        is_method = all(it is None or callable(it) or type(it) is classmethod for it in members)
        return getattr(owner, name) if is_method else PASS
    if machine.book.is_shared(owner) or kind in PLAIN_ITERABLES or kind is SimpleNamespace:
        return getattr(owner, name)
    if not (machine.attempt.is_plain(kind) or is_plain_tuple(owner)):
        return PASS
    if type(member := class_member(kind, name)) is property and member.fget:
        is_safe = not special_method(kind, "__getattr__")
        return machine.call(member.fget, owner) if is_safe else PASS
    is_hooked = special_method(type(member), "__get__") or special_method(kind, "__getattribute__")
    if is_hooked or (
        special_method(kind, "__getattr__") and inspect.getattr_static(owner, name, PASS) is PASS
    ):
        return PASS
    return getattr(owner, name)


@rule(setattr, object.__setattr__)
def _set_attribute(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    owner, name, value = machine.constant(args[0]), machine.constant(args[1]), args[2]
    kind = type(owner)
    if machine.book.is_shared(owner) or not (
        machine.attempt.is_plain(kind) or kind is SimpleNamespace
    ):
        return change_in_python(machine, function, (owner, name, value))
    if function is setattr and (method := special_method(kind, "__setattr__")):
        return machine.call(method, owner, name, value)
    if type(member := class_member(kind, name)) is property and member.fset:
        return machine.call(member.fset, owner, value)
    if type(member) is not MemberDescriptorType and hasattr(type(member), "__set__"):
        return PASS
    return function(owner, name, value)


@rule(operator.is_, operator.is_not)
def _identical(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    if not VARYING.isdisjoint(map(type, args)) and are_values(machine, args):
        return compute(machine, _is, (function, machine.book, *args))
    return _is(function, machine.book, *args)


def _is(function: Any, book: Any, first: Any, second: Any) -> Any:
    """Equal numbers, strings and tuples are one value here, which Python may keep apart."""
    if type(first) is type(second) and type(first) is not bool and isinstance(first, _BY_VALUE):
        is_cached = type(first) is int and -5 <= first <= 256
        if (
            not (is_cached or (book.is_shared(first) and book.is_shared(second)))
            and first == second
        ):
            raise Refuted
    return function(first, second)


@rule(operator.eq, operator.ne)
def _equal(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    kinds = {*map(type, args)}
    has_object = kinds.isdisjoint(VARYING) and any(map(machine.attempt.is_plain, kinds))
    if has_object and all(
        class_member(it, "__eq__") is class_member(object, "__eq__") for it in kinds
    ):
        return PASS if any(special_method(it, "__ne__") for it in kinds) else function(*args)
    return compute(machine, function, args, None, True, kinds <= {set, dict, Counter, frozenset})


@rule(isinstance, type, callable, super, primitives.is_sequence, primitives.is_mapping, id)
def _inspect(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    if function is id:
        raise Refuted
    if function is type and type(args[0]) is Generator:
        raise Refuted(pausable(args[0].program.code))
    if function is super and not args:
        raise Refuted(pausable(machine.stack[-1].program.code))
    if varies_inside(args[1:]) or (function is type and len(args) > 1):
        return PASS
    return PASS if args and type(args[0]) in VARYING else function(*args)


@rule(copy.copy, copy.deepcopy)
def _copy(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    """A copy can share the varying values, which never change."""
    found = [*machine.unusual_in(args)]
    is_plain = all(type(it) in VARYING and _holds_atoms(machine, it) for it in found)
    return function(*args, **keywords) if is_plain and found else PASS


def _holds_atoms(machine: Machine, value: Any) -> bool:
    return None not in kinds_of(machine, value)


@rule(print)
def _print(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    """It is skipped, as in compiled trials."""
    return PASS if "file" in keywords else None


@rule(call_starred)
def _starred(machine: Machine, function: Any, args: Args, keywords: Any) -> Any:
    callee, star, named, *first = args
    if not is_plain_iterable(machine, star):
        return machine.call(twins.with_list, call_starred, args, 1, tuple(keywords.items()))
    if named is not None:
        if type(named) is not dict or not is_plain_iterable(machine, named):
            machine.settle([named])
        keywords = dict(**keywords, **named)
    return machine.call(callee, *first, *star, **keywords)
