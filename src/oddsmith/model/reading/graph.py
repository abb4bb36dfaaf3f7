"""Orders the blocks of a control-flow graph, and removes dead temporaries and needless jumps."""

import heapq
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from oddsmith.model.reading import ir


@dataclass(slots=True)
class Draft:
    """A block under construction. Its label is its first step's position, or any unused number."""

    statements: list[ir.Statement]
    handler: int | None
    position: int
    offsets: frozenset[int] = frozenset()


def topological_order(
    following: Mapping[int, Sequence[int]], priority: Callable[[int], tuple[int, ...]]
) -> list[int]:
    """The labels that the lowest one reaches, each after all its predecessors except back edges.

    Among labels that are ready at once, the one with the lowest `priority` comes first.
    """
    entry = min(following)
    forward: dict[int, list[int]] = {entry: []}
    waiting = dict.fromkeys(following, 0)
    path = {entry: iter(following[entry])}
    while path:
        label = next(reversed(path))
        if (after := next(path[label], None)) is None:
            path.popitem()
        elif after not in path:
            forward[label].append(after)
            waiting[after] += 1
            if after not in forward:
                forward[after], path[after] = [], iter(following[after])
    order, ready = [], [(priority(entry), entry)]
    while ready:
        order.append(label := heapq.heappop(ready)[1])
        for after in forward[label]:
            waiting[after] -= 1
            if not waiting[after]:
                heapq.heappush(ready, (priority(after), after))
    return order


def to_blocks(drafts: dict[int, Draft], absorbed: set[str]) -> tuple[ir.Block, ...]:
    """Simplify and order the drafts, and return them as blocks that are labelled from 0.

    `absorbed` are temporaries that need not be computed, such as a tuple of annotations.
    """
    _drop_unread(drafts, absorbed)
    for draft in drafts.values():
        draft.statements[-1] = _relabelled(draft.statements[-1], lambda to: _threaded(drafts, to))
    _join_straight_runs(drafts)
    usual = _reached(drafts, with_handlers=False)
    # Python moves handlers to the end. In the source, they follow what they protect.
    order = topological_order(
        {label: _following(draft) for label, draft in drafts.items()},
        lambda label: (label in usual, drafts[label].position),
    )
    labels = {label: number for number, label in enumerate(order)}
    return tuple(
        ir.Block(
            (*draft.statements[:-1], _relabelled(draft.statements[-1], labels.__getitem__)),
            None if draft.handler is None else labels[draft.handler],
            draft.offsets,
        )
        for draft in map(drafts.__getitem__, order)
    )


def _drop_unread(drafts: dict[int, Draft], absorbed: set[str]) -> None:
    """Remove temporaries that nothing reads.

    One backward pass is enough, since the drafts set each temporary before they read it.
    """
    read: set[str] = set()
    for draft in reversed(drafts.values()):
        kept = []
        for statement in reversed(draft.statements):
            target = getattr(statement, "target", "")
            if target.startswith("$") and target not in read:
                if isinstance(statement, ir.Const):
                    continue
                if isinstance(statement, ir.Copy) and statement.source.startswith("$"):
                    continue
                if target in absorbed and not isinstance(statement, ir.Call | ir.Unreadable):
                    absorbed.update(ir.reads(statement))
                    continue
            read.update(ir.reads(statement))
            kept.append(statement)
        draft.statements = kept[::-1]


def _threaded(drafts: dict[int, Draft], label: int) -> int:
    """The label at which a chain of bare jumps ends."""
    seen = set()
    while label not in seen and isinstance(only := drafts[label].statements[0], ir.Jump):
        seen.add(label)
        label = only.label
    return label


def _join_straight_runs(drafts: dict[int, Draft]) -> None:
    reached = _reached(drafts, with_handlers=True)
    entrances = Counter(after for label in reached for after in _following(drafts[label]))
    for label in list(drafts):
        if label not in reached:
            del drafts[label]
        while (draft := drafts.get(label)) and isinstance(last := draft.statements[-1], ir.Jump):
            after = drafts[last.label]
            if entrances[last.label] > 1 or after.handler != draft.handler:
                break
            if isinstance(after.statements[0], ir.Next):
                break
            draft.offsets |= after.offsets
            draft.statements[-1:] = drafts.pop(last.label).statements


def _reached(drafts: dict[int, Draft], *, with_handlers: bool) -> set[int]:
    reached = set(pending := [min(drafts)])
    while pending:
        draft = drafts[pending.pop()]
        for after in _following(draft) if with_handlers else _successors(draft):
            if after not in reached:
                reached.add(after)
                pending.append(after)
    return reached


def _successors(draft: Draft) -> tuple[int, ...]:
    return ir.successors(ir.Block((draft.statements[-1],)))


def _following(draft: Draft) -> tuple[int, ...]:
    return _successors(draft) if draft.handler is None else (*_successors(draft), draft.handler)


def _relabelled(last: ir.Statement, new: Callable[[int], int]) -> ir.Statement:
    match last:
        case ir.Jump(line, label):
            return ir.Jump(line, new(label))
        case ir.Branch(line, condition, if_true, if_false):
            return ir.Branch(line, condition, new(if_true), new(if_false))
        case ir.Next(line, target, iterator, body, done):
            return ir.Next(line, target, iterator, new(body), new(done))
        case ir.Yield(line, value, resume):
            return ir.Yield(line, value, new(resume))
    return last
