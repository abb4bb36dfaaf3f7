"""Decides which loops are unrolled, and which functions must or must not be inlined.

LLVM decides the rest. Left wholly to itself, it can take ten times as long on a program with many
calls of one helper, or with very many helpers.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from oddsmith.compiler.translation.inference import Function
from oddsmith.compiler.translation.loops import Loop

# These sizes are in instructions.
_UNROLLING_BUDGET = 8_000  # in all; unrolling makes a loop over paylines 2.3 times as fast
_TINY = 60  # a function up to this size is always inlined
_MOST_COPIED = 5_000  # the most that inlining one function in all its callers may add
_LARGEST = 6_000  # the most that a function may grow to by inlining
# A larger function, of over some 600 lines, is not optimised, as LLVM's time is quadratic in size.
MOST_OPTIMISED = 12_000

ALWAYS, NEVER, UNOPTIMISED = "alwaysinline", "noinline", "noinline optnone"


def loops_to_unroll(functions: Sequence[Function]) -> dict[Loop, int]:
    """The loops to unroll, with the instructions that each adds. `functions` has callees first."""
    chosen, sizes = dict[Loop, int](), dict[Function, int]()

    def size_of(calls: Sequence[Function]) -> int:
        return sum(sizes.get(each, _UNROLLING_BUDGET) for each in calls if not each.is_rare)

    for function in functions:
        own: dict[Loop, int] = {}
        for loop in reversed(function.code.loops):  # inner ones first
            inner = sum(added for each, added in own.items() if each.is_within(loop))
            added = (loop.turns - 1) * (loop.size + inner + size_of(loop.calls))
            if loop.size and added <= min(
                _UNROLLING_BUDGET - sum(chosen.values()), loop.most_added
            ):
                own[loop] = chosen[loop] = added
        sizes[function] = function.code.size + sum(own.values()) + size_of(function.calls)
    return chosen


def attributes(
    calls: Mapping[Function, Sequence[Function]], needed: set[Function], recursive: set[Function]
) -> dict[Function, str]:
    """LLVM's attribute for each function. `calls` has callees first; `needed` must be inlined."""
    sites = Counter(callee for callees in calls.values() for callee in callees)
    chosen, sizes = dict[Function, str](), dict[Function, int]()

    def size_of(function: Function) -> int:
        inlined = (each for each in calls[function] if chosen.get(each) in ("", ALWAYS))
        return int(function.code.size + sum(sizes[each] for each in inlined))

    for function, callees in calls.items():
        for callee in sorted(
            {it for it in callees if chosen.get(it) == ""}, key=lambda it: (-sizes[it], it.name)
        ):
            if size_of(function) <= _LARGEST:
                break
            chosen[callee] = NEVER
        sizes[function] = size = size_of(function)
        if function.code.size > MOST_OPTIMISED:
            chosen[function] = UNOPTIMISED
        elif function.is_rare or function in recursive:
            chosen[function] = NEVER
        elif function in needed or size <= _TINY:
            chosen[function] = ALWAYS
        else:
            chosen[function] = NEVER if size * (sites[function] - 1) > _MOST_COPIED else ""
    return chosen
