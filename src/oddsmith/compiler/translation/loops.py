"""Decides which loops check for Ctrl-C, and measures those that could be unrolled."""

import math
from collections.abc import Hashable
from typing import Any

from oddsmith.compiler.core.compilation import Compilation
from oddsmith.compiler.core.emitter import Emitter
from oddsmith.compiler.core.kinds import Value, members_of
from oddsmith.compiler.core.merging import Junction
from oddsmith.compiler.translation.inference import Function
from oddsmith.compiler.values.iterators import Iterator
from oddsmith.compiler.values.ranges import Counting
from oddsmith.model.places import Place

_QUICK = 4096  # an innermost loop of at most so many turns need not look for Ctrl-C
_FOR_A_RANGE = 600  # instructions that unrolling a loop over numbers may add


class LoopEmitter(Emitter):
    """An emitter that lists the loops and the calls of its function."""

    def __init__(self, compilation: Compilation, spots: dict[Hashable, Any]) -> None:
        super().__init__(compilation, spots)
        self.calls: list[tuple[Function, Place | None]] = []
        self.loops: list[Loop] = []  # those that could be unrolled
        self.loop_count = 0  # loops emitted so far, counting each call that loops as one
        self.is_opening = False  # whether the trial has yet to branch; see `draws.Choices`


class Loop:
    """A loop that is being emitted, with its size and, if known, its number of iterations."""

    def __init__(
        self, code: LoopEmitter, head: Junction, is_twin: bool, source: Value | None
    ) -> None:
        """`source` is the iterator of a `for` loop, as it starts."""
        self._code, self._is_twin, self._source = code, is_twin, source
        code.loop_count += source is not None or not is_twin
        self._loop_count, self._start, self._calls = code.loop_count, code.size, len(code.calls)
        self._allocations, self._allocates = code.allocations, False
        self.size, self.calls = 0, list[Function]()  # of its body
        self.unrolling = ""  # LLVM's options, which are settled once the whole program is known
        self._left = None
        if source and isinstance(source.kind, Iterator):
            self._left = source.kind.left(code, source)
        self.turns = None if is_twin or self._left is None else self._left.integer
        if self.turns is not None and 1 < self.turns <= _QUICK:
            head.back_edge = code.compilation.later(lambda: self.unrolling).text
            code.loops.append(self)

    @property
    def most_added(self) -> float:
        """The most instructions that unrolling may add.

        Unrolling pays most where it turns a table's contents into code, and allocates nothing.
        """
        if self._allocates:
            return 0
        return (
            _FOR_A_RANGE if self._source and isinstance(self._source.kind, Counting) else math.inf
        )

    def is_within(self, other: "Loop") -> bool:
        return other._start <= self._start < other._start + other.size

    def repeat(self) -> None:
        """Look for Ctrl-C before a jump back, unless the loop is innermost and sure to end soon."""
        code, source = self._code, self._source
        self.size, self._allocates = code.size - self._start, code.allocations > self._allocations
        self.calls = [callee for callee, _ in code.calls[self._calls :]]
        if self._is_twin and source is None:  # such as a probe of a hash table
            return
        members = members_of(source.kind) if source else [None]
        is_short = all(getattr(each, "is_short", False) for each in members)
        if code.loop_count != self._loop_count or not (is_short or self._left):
            code.poll()
            return
        is_quick = self._left is None or (self._left.integer or math.inf) <= _QUICK
        if self._left and not (is_short or is_quick or code.is_unchecked):
            with code.rarely(code.compare("ugt", self._left, _QUICK)):
                code.poll()
