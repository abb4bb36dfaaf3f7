"""Reads a function into blocks, by running its steps symbolically on a stack of temporaries."""

import inspect
from functools import lru_cache
from itertools import pairwise
from types import CodeType

from oddsmith.model.reading import decoding, graph, ir
from oddsmith.model.reading.graph import Draft
from oddsmith.model.reading.instructions import UNKNOWN
from oddsmith.model.reading.stack import Slot, Stack

_ENTRY = -1
_ENDINGS = {"JUMP", "RETURN", "RAISE", "RAISE_AGAIN"}  # the next step does not follow these
_TERMINATORS = {*_ENDINGS, "BRANCH", "NEXT", "YIELD"}
_ASYNCHRONOUS = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR | inspect.CO_ITERABLE_COROUTINE


def read(code: CodeType) -> ir.Routine:
    """A code object as IR. Never raises: syntax that the IR lacks becomes `Unreadable`."""
    return _read(id(code), code)


@lru_cache(maxsize=4096)
def _read(identity: int, code: CodeType) -> ir.Routine:
    """Code from two files can compare equal, so its identity is part of the key."""
    if code.co_flags & _ASYNCHRONOUS:
        return _unreadable(code, "is `async`")
    try:
        steps = decoding.steps(code)
        reader = _Reader(code, steps, set())
        if reader.stack.tuples:  # some lists turned out to become tuples, so read again
            reader = _Reader(code, steps, reader.stack.tuples)
        blocks = graph.to_blocks(reader.drafts, reader.stack.absorbed)
    except Exception:  # bytecode that no known version of Python writes
        return _unreadable(code, UNKNOWN)
    captured = {
        name
        for block in blocks
        for statement in block.statements
        if isinstance(statement, ir.MakeFunction)
        for name in statement.captured
    }
    return ir.Routine(code, blocks, frozenset(captured.difference(code.co_freevars)))


def _unreadable(code: CodeType, reason: str) -> ir.Routine:
    line = code.co_firstlineno
    block = ir.Block((ir.Unreadable(line, "$0", reason), ir.Raise(line, "$0")))
    return ir.Routine(code, (block,), frozenset())


class _Reader:
    """Reads each straight run of steps once, after every run that jumps forward to it.

    That is enough because a loop leaves the stack as it found it.
    """

    def __init__(self, code: CodeType, steps: list[decoding.Step], tuples: set[int]) -> None:
        self.steps = steps
        self.stack = Stack(code, tuples)
        self.drafts = {_ENTRY: Draft([ir.Jump(code.co_firstlineno, 0)], None, _ENTRY)}
        self.edges = 0
        # For each run and each way into it: the stack, and the block for that way's copies.
        self.arrivals: dict[int, list[tuple[list[Slot], Draft]]] = {0: [([], self.drafts[_ENTRY])]}
        self.handlers: dict[int, list[Slot]] = {}
        self.entered: dict[int, list[Slot]] = {}
        ends = self._runs()
        following = {start: self._following(end) for start, end in ends.items()}
        for start in graph.topological_order(following, lambda start: (start,)):
            self._read_run(start, ends[start])

    def _runs(self) -> dict[int, int]:
        """Where each run of steps starts and ends."""
        starts, handler = {0, len(self.steps)}, None
        for at, step in enumerate(self.steps):
            if step.name in _TERMINATORS:
                starts.add(at + 1)
            if step.target is not None:
                starts.add(step.target)
            if step.name == "NEXT" or step.handler != handler:
                starts.add(at)
            if handler := step.handler:
                starts.add(handler.start)
        return dict(pairwise(sorted(starts)))

    def _following(self, end: int) -> list[int]:
        last = self.steps[end - 1]
        labels = None if last.name in _ENDINGS else end, last.target
        return [each for each in (*labels, last.handler and last.handler.start) if each is not None]

    def _read_run(self, start: int, end: int) -> None:
        stack, first, last = self.stack, self.steps[start], self.steps[end - 1]
        stack.statements, stack.line = [], first.line
        if start in self.handlers:
            stack.slots = self.handlers[start].copy()
            stack.push(ir.Caught(first.line, stack.temporary()))
        else:
            stack.slots = self._merged(self.arrivals[start])
        self.entered[start] = stack.slots.copy()
        if handler := first.handler:
            kept = stack.slots[: handler.depth] + [None] * handler.pushes_position
            self.handlers.setdefault(handler.start, kept)
        draft = self.drafts[start] = Draft(stack.statements, handler and handler.start, start)
        shared = {each.offset for each in self.steps[start - 1 : start]}  # with the run before
        draft.offsets = frozenset(each.offset for each in self.steps[start:end]) - shared
        for at in range(start, end - (last.name in _TERMINATORS)):
            stack.follow(self.steps[at], at)
        stack.line = last.line
        draft.statements.append(self._terminator(last, end, draft))

    def _terminator(self, step: decoding.Step, end: int, draft: Draft) -> ir.Statement:
        stack, line = self.stack, step.line

        def edge(target: int | None, slots: list[Slot]) -> int:
            assert target is not None
            if target in self.entered:
                assert slots == self.entered[target]
                return target
            self.edges += 1
            label = len(self.steps) + self.edges
            self.drafts[label] = Draft([ir.Jump(line, target)], draft.handler, target - 1)
            self.arrivals.setdefault(target, []).append((slots, self.drafts[label]))
            return label

        match step.name:
            case "RETURN":
                return ir.Return(line, stack.pop())
            case "RAISE":
                return ir.Raise(line, stack.pop())
            case "RAISE_AGAIN":
                return ir.Raise(line, stack.being_handled())
            case "YIELD":
                return ir.Yield(line, stack.pop(), edge(end, stack.slots))
            case "BRANCH":
                condition = stack.pop()
                taken, other = edge(step.target, stack.slots), edge(end, stack.slots)
                if step.argument:
                    return ir.Branch(line, condition, taken, other)
                return ir.Branch(line, condition, other, taken)
            case "NEXT":
                item = stack.temporary()
                body = edge(end, [*stack.slots, item])
                iterator = stack.pop_iterator()
                done = edge(step.target, stack.slots + [None] * step.argument)
                return ir.Next(line, item, iterator, body, done)
        return ir.Jump(line, edge(step.target if step.name == "JUMP" else end, stack.slots))

    def _merged(self, arrivals: list[tuple[list[Slot], Draft]]) -> list[Slot]:
        """One stack for a run with several ways in, with a copy on each way where they differ.

        Each copy sets a new temporary, so none overwrites the source of another.
        """
        if len(arrivals) == 1:
            return arrivals[0][0].copy()
        columns = list(zip(*(slots for slots, _ in arrivals), strict=True))
        merged = {column: column[0] for column in columns}
        for column in merged:
            if len(set(column)) > 1:
                target = merged[column] = self.stack.temporary()
                for source, (_, draft) in zip(column, arrivals, strict=True):
                    assert isinstance(source, str)
                    draft.statements.insert(-1, ir.Copy(draft.statements[-1].line, target, source))
        return [merged[column] for column in columns]
