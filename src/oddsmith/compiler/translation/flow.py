"""Control-flow analysis of a function's IR: its loops, and which variables need memory."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from oddsmith.model.reading import ir, primitives
from oddsmith.model.reading.reader import read

_RUN_AT_ONCE = ("<listcomp>", "<setcomp>", "<dictcomp>")
# Functions and methods that go through an iterator at most once, and hand it to no one else.
_CONSUMERS = frozenset(
    """accumulate all any chain combinations combinations_with_replacement compress Counter cycle
    deque dict dropwhile enumerate extend filter filterfalse fmean from_iterable frozenset fsum
    islice join list map max mean min next nlargest nsmallest pairwise permutations prod product
    set sorted starmap sum takewhile tuple update zip""".split()  # noqa: SIM905
)
_CONSUMING_SYNTAX = (
    *(primitives.iterate, primitives.unpack, primitives.unpack_starred, primitives.joined),
    *(list.extend, set.update),
)


class Flow(NamedTuple):
    """The blocks that can run from an entry up to a return or a yield."""

    order: list[int]  # the blocks' labels; only a loop jumps to an earlier block
    # For each loop's head, the variables that the loop sets, or None if it may set any.
    looping: dict[int, frozenset[str] | None]


@lru_cache(maxsize=4096)
def flow(routine: ir.Routine, entry: int) -> Flow:
    def following(label: int) -> list[int]:
        block = routine.blocks[label]
        onward = () if isinstance(block.statements[-1], ir.Yield) else ir.successors(block)
        return sorted({*onward, *([] if block.handler is None else [block.handler])})

    finished, seen, stack = list[int](), {entry}, [(entry, following(entry))]
    while stack:
        label, pending = stack[-1]
        if not pending:
            finished.append(stack.pop()[0])
        elif (after := pending.pop()) not in seen:
            seen.add(after)
            stack.append((after, following(after)))
    order = finished[::-1] if entry else sorted(finished)
    rank = {label: at for at, label in enumerate(order)}
    sources: dict[int, list[int]] = {label: [] for label in order}
    for label in order:
        for after in following(label):
            sources[after].append(label)
    looping: dict[int, frozenset[str] | None] = {}
    for head in order:
        if pending := [label for label in sources[head] if rank[label] >= rank[head]]:
            body = {head}
            while pending:
                if (label := pending.pop()) not in body:
                    body.add(label)
                    pending += sources[label]
            # A generator that resumes in the middle of a loop may have two ways into it.
            is_natural = head == entry or entry not in body
            looping[head] = frozenset(_written(routine, body)) if is_natural else None
    return Flow(order, looping)


def _written(routine: ir.Routine, labels: set[int]) -> Iterator[str]:
    for label in labels:
        for statement in routine.blocks[label].statements:
            if name := ir.writes(statement):
                yield name
            if isinstance(statement, ir.Next):
                yield statement.iterator


def _statements(routine: ir.Routine) -> Iterator[ir.Statement]:
    return (statement for block in routine.blocks for statement in block.statements)


@lru_cache(maxsize=4096)
def boxed_variables(routine: ir.Routine) -> frozenset[str]:
    """The captured variables that may change after a closure is made. The rest are copied."""
    boxed = set[str]()
    for label, block in enumerate(routine.blocks):
        for at, statement in enumerate(block.statements):
            if isinstance(statement, ir.MakeFunction) and statement.captured:
                assigned, kept = _captures(statement)
                boxed |= assigned
                if kept:
                    later = {ir.writes(each) for each in block.statements[at:]}
                    boxed |= kept & (later | {*_written(routine, _reachable(routine, label))})
    return frozenset(boxed & routine.cells)


def _captures(definition: ir.MakeFunction) -> tuple[set[str], set[str]]:
    """The outer variables that a function assigns, and those that it may read at a later time."""
    inner = read(definition.code)
    assigned = {ir.writes(each) for each in _statements(inner)}
    kept = set() if definition.code.co_name in _RUN_AT_ONCE else set(definition.code.co_freevars)
    for each in _statements(inner):
        if isinstance(each, ir.MakeFunction) and each.captured:
            deeper = _captures(each)
            assigned, kept = assigned | deeper[0], kept | deeper[1]
    names = [*zip(definition.code.co_freevars, definition.captured, strict=True)]
    return {b for a, b in names if a in assigned}, {b for a, b in names if a in kept}


def _reachable(routine: ir.Routine, start: int) -> set[int]:
    found, pending = set[int](), [start]
    while pending:
        block = routine.blocks[pending.pop()]
        for after in (*ir.successors(block), block.handler):
            if after is not None and after not in found:
                found.add(after)
                pending.append(after)
    return found


@lru_cache(maxsize=4096)
def used_up_at_once(routine: ir.Routine) -> frozenset[str]:
    """The temporaries that are used once, to be iterated or returned.

    An iterator in one of these can stay in registers.
    """
    uses = Counter(name for each in _statements(routine) for name in ir.reads(each))
    names: dict[str, object] = {}
    found = set[str]()
    for statement in _statements(routine):
        match statement:
            case ir.Const(target=target, value=name) | ir.Global(target=target, name=name):
                names[target] = name
            case ir.Apply(_, target, function, arguments):
                if function is getattr:
                    names[target] = names.get(arguments[1])
                elif function in _CONSUMING_SYNTAX:
                    found.update(arguments)
            case ir.Call(callee=callee) if isinstance(names.get(callee), str):
                found.update(statement.arguments if names[callee] in _CONSUMERS else ())
            case ir.Return(value=value):
                found.add(value)
    return frozenset(name for name in found if uses[name] == 1)


@lru_cache(maxsize=4096)
def from_callbacks(routine: ir.Routine) -> frozenset[str]:
    """The temporaries that hold the result of calling a function held in a variable."""
    held = {each.target for each in _statements(routine) if isinstance(each, ir.Copy)}
    calls = (each for each in _statements(routine) if isinstance(each, ir.Call))
    return frozenset(each.target for each in calls if each.callee in held)


@lru_cache(maxsize=4096)
def delegates(routine: ir.Routine) -> frozenset[str]:
    """The iterators of `yield from`."""
    return frozenset(
        each.iterator
        for each in _statements(routine)
        if isinstance(each, ir.Next)
        and isinstance(first := routine.blocks[each.body].statements[0], ir.Yield)
        and first.value == each.target
    )


@lru_cache(maxsize=4096)
def size(routine: ir.Routine) -> int:
    return sum(len(block.statements) for block in routine.blocks)
