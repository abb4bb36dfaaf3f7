"""What happens each time a loop goes round: looking for Ctrl-C, or being unrolled away."""

from typing import Any

from llvmlite import ir

from oddsmith.compiler.core.emitter import Emitter
from oddsmith.compiler.core.kinds import I64, Value
from oddsmith.compiler.core.merging import Junction, Variables
from oddsmith.compiler.rules.sequences import length

_QUICK = 4096  # an innermost loop of at most so many turns need not look for Ctrl-C
# Instructions that unrolling may add to a model. It turns a walk through a slot's lines into
# straight code that is 2.3 times as fast, and this much takes about a second to compile.
_UNROLLING_BUDGET = 10_000


class Loop:
    def __init__(self, code: Emitter, may_unroll: bool) -> None:
        self._code, self._may_unroll = code, may_unroll
        self._size_before = code.size() if may_unroll else 0
        self._turns: Any = None
        self._unrolling: Any = None
        code.innermost_loop = self

    def goes_through(self, values: Value) -> None:
        """Note that this is a for loop."""
        self._turns = length(self._code, values)

    def repeat(self, head: Junction, variables: Variables) -> None:
        code, builder = self._code, self._code.builder
        if self._unrolling or self._unroll():
            head.arrive(variables)
            if head.back_edge:
                head.back_edge.set_metadata("llvm.loop", self._unrolling)
            return
        if self._turns is not None and code.innermost_loop is self:
            with builder.if_then(builder.icmp_signed(">", self._turns, I64(_QUICK)), likely=False):
                code.poll()
        else:
            code.poll()
        head.arrive(variables)

    def _unroll(self) -> bool:
        code, module = self._code, self._code.builder.module
        if not self._may_unroll or not isinstance(self._turns, ir.Constant):
            return False
        self._may_unroll = False
        added = (self._turns.constant - 1) * (code.size() - self._size_before)
        if code.unrolled + added > _UNROLLING_BUDGET:
            return False
        code.unrolled += added
        # LLVM knows a loop by a node that refers to itself.
        self._unrolling = module.add_metadata([f"loop {len(module.metadata)}"])
        self._unrolling.operands = self._unrolling, module.add_metadata(["llvm.loop.unroll.full"])
        return True
