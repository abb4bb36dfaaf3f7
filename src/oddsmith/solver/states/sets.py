"""Stand-ins for sets, which merge by their items as long as nothing looks at their order.

A set's order depends on its history, so two equal sets are the same state only if the model never
iterates over them. A stand-in raises `UnsafeToMerge` when its order would show.
"""

import dis
import operator
from collections.abc import Callable, Iterator
from itertools import pairwise
from types import BuiltinMethodType, CodeType, MethodDescriptorType
from typing import Any

from oddsmith.model.bytecode import nested_code
from oddsmith.model.inventory import Inventory
from oddsmith.solver.states.errors import UnsafeToMerge

_TYPES = ("set", "frozenset")
_DERIVING = (
    *("copy", "union", "intersection", "difference", "symmetric_difference"),
    *(f"__{side}{name}__" for side in ("", "r") for name in ("or", "and", "sub", "xor")),
)
_ABSORBING = ("update", "intersection_update", "symmetric_difference_update")
_FILLING = {*_DERIVING, *_ABSORBING} - {"copy"}


def _without_order(base: Any) -> type:
    def deriving(method: Callable[..., Any]) -> Callable[..., Any]:
        def derive(self: Any, *others: Any) -> Any:
            result = method(self, *others)
            return result if result is NotImplemented else type(self)(result)

        return derive

    def guarded(method: Callable[..., Any]) -> Callable[..., Any]:
        def guard(self: Any) -> Any:
            if len(self) > 1:
                raise UnsafeToMerge
            return method(self)

        return guard

    members: dict[str, Any] = {name: deriving(getattr(base, name)) for name in _DERIVING}
    for name in {"__iter__", "__repr__", "pop"} & set(dir(base)):
        members[name] = guarded(getattr(base, name))
    return type(base.__name__, (base,), members)


STAND_INS: dict[Any, Any] = {base: _without_order(base) for base in (set, frozenset)}
STAND_INS |= {stand_in: stand_in for stand_in in STAND_INS.values()}


def items_of(stand_in: Any) -> Iterator[Any]:
    return (set if isinstance(stand_in, set) else frozenset).__iter__(stand_in)


def is_orderless(thing: Any) -> bool:
    return STAND_INS.get(type(thing)) is type(thing)


def call_with(callee: Any, args: tuple[Any, ...]) -> Any:
    """Make a call whose last argument is a set, without exposing a stand-in's order.

    A real set reads a stand-in in C, bypassing its guards, and would inherit its arbitrary order.
    So a derived set becomes a stand-in too, and updating a real set from one is refused.
    """
    if len(args) == 1 and any(callee is each for each in (sorted, min, max, sum)):
        items = list(items_of(*args))
        if set(map(type, items)) in ({int}, {str}):
            return callee(items)
    if not any(map(is_orderless, args)):
        return callee(*args)
    name = callee.__name__ if type(callee) in (BuiltinMethodType, MethodDescriptorType) else ""
    if name in _ABSORBING and not is_orderless(getattr(callee, "__self__", args[0])):
        raise UnsafeToMerge
    result = callee(*args)
    is_derived = callee is set or callee is frozenset or name in _DERIVING
    return STAND_INS[type(result)](result) if is_derived and type(result) in STAND_INS else result


def may_copy(inventory: Inventory) -> bool:
    """Whether a model might fill one set from another, which goes unnoticed in opaque code."""
    aliases = (each for each in inventory.references if each.name not in _TYPES)
    is_passed_on = any(each.value is set or each.value is frozenset for each in aliases)
    codes = (code for each in inventory.functions for code in nested_code(each.__code__))
    return is_passed_on or any(map(_copies, codes))


def _copies(code: CodeType) -> bool:
    steps = [it for it in dis.get_instructions(code) if it.opname not in ("PUSH_NULL", "PRECALL")]
    return any(
        step.opname == "SET_UPDATE"
        or step.argrepr in ("|=", "&=", "^=")
        or (step.opname in ("LOAD_ATTR", "LOAD_METHOD") and step.argval in _FILLING)
        or (
            step.opname == "LOAD_GLOBAL"
            and step.argval in _TYPES
            and (after.opname, after.arg) != ("CALL", 0)
        )
        for step, after in pairwise(steps)
    )


def _in_place(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def apply(left: Any, right: Any) -> Any:
        if type(left) is set and is_orderless(right):
            raise UnsafeToMerge
        return operation(left, right)

    return apply


# `set.update` is what `{*items}` does.
OPERATORS = {
    each: _in_place(each) for each in (operator.ior, operator.iand, operator.ixor, set.update)
}
