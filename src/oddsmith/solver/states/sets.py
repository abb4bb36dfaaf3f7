"""Sets that merge by their items, for as long as nothing looks at their order.

A set's order follows from its history, so two equal sets are the same state only to a model that
never goes through one.
"""

from collections.abc import Callable, Iterator
from typing import Any

from oddsmith.solver.states.setbacks import Unfaithful

_DERIVING = (
    *("copy", "union", "intersection", "difference", "symmetric_difference"),
    *(f"__{side}{name}__" for side in ("", "r") for name in ("or", "and", "sub", "xor")),
)


def _without_order(base: Any) -> type:
    def deriving(method: Callable[..., Any]) -> Callable[..., Any]:
        def derive(self: Any, *others: Any) -> Any:
            result = method(self, *others)
            return result if result is NotImplemented else type(self)(result)

        return derive

    def guarded(method: Callable[..., Any]) -> Callable[..., Any]:
        def guard(self: Any) -> Any:
            if len(self) > 1:
                raise Unfaithful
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


def call_with(callee: Any, argument: Any) -> Any:
    """Call something with one set, without a look at its order where that cannot matter."""
    if (callee is set or callee is frozenset) and type(argument) not in (set, frozenset):
        return STAND_INS[callee](argument)
    if any(callee is each for each in (sorted, min, max, sum)):
        items = list(items_of(argument))
        if set(map(type, items)) in ({int}, {str}):
            return callee(items)
    return callee(argument)
