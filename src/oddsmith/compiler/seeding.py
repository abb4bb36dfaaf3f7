"""Works out each trial's state during the trial before it.

The work goes just before a trial's first fork. The processor does it while it waits to see
which way that goes, and has the result at hand after a misprediction.
"""

from collections import Counter
from typing import Any

from llvmlite import ir

from oddsmith.compiler.core.kinds import I64
from oddsmith.compiler.rules.rng import Choices
from oddsmith.random.native import emit_mix
from oddsmith.random.streams import GOLDEN


class InSequence(Choices):
    """The choices of trials that are played one after another."""

    LEAST_DRAWS = 1024  # that a trial is allowed, so that its first ones need no counting

    def begin(self, trial: Any) -> None:
        self._opening = self.code.builder.block

    def prepare(self, first: Any) -> None:
        code, builder = self.code, self.code.builder
        words = 4 * len(code.streams)
        self._sums, self._ahead = code.local(words), code.local(words)
        offset = builder.mul(first, I64(GOLDEN))
        for at in range(words):
            total = builder.add(builder.load(code.offset(self.keys, at)), offset)
            builder.store(total, code.offset(self._sums, at))
            builder.store(emit_mix(builder, total), code.offset(self._ahead, at))

    def start(self, trial: Any) -> None:
        code, builder = self.code, self.code.builder
        allowed = builder.load(code.draws_left)
        builder.assume(builder.icmp_signed(">=", allowed, I64(self.LEAST_DRAWS)))
        words = [code.offset(state, n) for state in code.streams.values() for n in range(4)]
        for at, word in enumerate(words):
            builder.store(builder.load(code.offset(self._ahead, at)), word)
        with builder.goto_block(_before_fork(self._opening, code.exit_number.parent)):
            for at, word in enumerate(words):
                builder.store(_pinned(builder, builder.load(word)), word)  # this trial's, likewise
                total = code.offset(self._sums, at)
                builder.store(later := builder.add(builder.load(total), I64(GOLDEN)), total)
                mixed = _pinned(builder, emit_mix(builder, later))
                builder.store(mixed, code.offset(self._ahead, at))


def _before_fork(block: Any, exit: Any) -> Any:
    """The last of the blocks from this one that every trial runs once, unless it leaves."""
    ways_in = Counter(after for each in block.function.blocks for after in _following(each))
    while True:
        onward = [each for each in _following(block) if each is not exit]
        if len(onward) != 1 or ways_in[onward[0]] != 1:
            return block
        block = onward[0]


def _following(block: Any) -> list[Any]:
    operands = block.terminator.operands if block.terminator else ()
    return [each for each in operands if isinstance(each, ir.Block)]


def _pinned(builder: Any, word: Any) -> Any:
    """An empty instruction, which LLVM may drop if the word is not used, but may not put off."""
    call = builder.asm(ir.FunctionType(I64, [I64]), "", "=r,0", [word], side_effect=False)
    call.attributes.update(("convergent", "nounwind", "readnone", "willreturn"))
    return call
