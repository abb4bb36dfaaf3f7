"""The compiled twin of `script`: draws that read their values from memory.

That memory is [how many values there are, a key, the values]. A draw past the last value leaves
the trial, and its key tells its menu: n for n equal options, and a negative number otherwise.
"""

from typing import Any

from oddsmith.compiler.core.emitter import Cause, Emitter
from oddsmith.compiler.core.kinds import I64, Unsupported, Value
from oddsmith.compiler.rules.rng import Choices

LENGTH, KEY, VALUES = range(3)
# Neither an address nor the bits of a chance reach these.
_COIN, _TABLE = -(2**63), -(2**62)


class Following(Choices):
    def __init__(self, code: Emitter, keys: Any) -> None:
        super().__init__(code, keys)
        self._used = code.local()

    def start(self, trial: Any) -> None:
        self.code.builder.store(I64(0), self._used)

    def below(self, stream: Any, n: Any) -> Any:
        return self._next(n)

    def chance(self, stream: Any, p: Any) -> Any:
        builder = self.code.builder
        value = self._next(builder.or_(builder.bitcast(p, I64), I64(_COIN)))
        return builder.icmp_signed("!=", value, I64(0))

    def pick(self, stream: Any, method: str, cells: Value) -> Any:
        builder = self.code.builder
        return self._next(builder.or_(builder.ptrtoint(cells.word, I64), I64(_TABLE)))

    def bits(self, stream: Any) -> Any:
        raise Unsupported("draws a continuous number")

    def _next(self, key: Any) -> Any:
        code, builder = self.code, self.code.builder
        used, length = builder.load(self._used), builder.load(code.offset(self.keys, LENGTH))
        with builder.if_then(builder.icmp_signed(">=", used, length), likely=False):
            builder.store(key, code.offset(self.keys, KEY))
            code.leave("draws again", Cause.UNDECIDED)
        builder.store(builder.add(used, I64(1)), self._used)
        return builder.load(code.offset(code.offset(self.keys, VALUES), used))
