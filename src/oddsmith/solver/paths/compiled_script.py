"""The compiled counterpart of `solver.script`: draws that read their values from memory.

The memory holds [the number of values, a key, the values]. A draw past the last value exits the
trial and sets the key, which identifies the draw's menu: n for n equally likely options, and a
negative number for a coin or a table. If a trial exits for any other reason, the key is 0.
"""

from dataclasses import dataclass
from typing import ClassVar

from oddsmith.compiler.core.emitter import Emitter
from oddsmith.compiler.core.errors import Fault, Unsupported
from oddsmith.compiler.core.kinds import Value
from oddsmith.compiler.core.llvm import I64, POINTER, Word
from oddsmith.compiler.draws import Choices

LENGTH, KEY, VALUES = range(3)
# Tags that make a key negative. No probability has the sign bit set, and no address has either of
# the top two bits.
_COIN, _TABLE = -(2**63), -(2**62)


@dataclass(frozen=True)
class ScriptedChoices(Choices):
    """Tells the compiler to emit each draw as a read of the script's next value."""

    are_plain: ClassVar[bool] = False

    def start(self, code: Emitter, trial: Word) -> None:
        code.put("values used", 0)
        code.store_word(0, code.offset(code.get("keys", POINTER), KEY), "keys")

    def below(self, code: Emitter, stream: Value, n: Word) -> Word:
        return _next(code, n)

    def chance(self, code: Emitter, stream: Value, p: Word) -> Word:
        return code.compare(
            "ne", _next(code, code.op("or", code.cast("bitcast", p, I64), _COIN)), 0
        )

    def draw(self, code: Emitter, stream: Value, table: Value) -> Word:
        return _next(code, code.op("or", code.cast("ptrtoint", table.word, I64), _TABLE))

    def bits(self, code: Emitter, stream: Value) -> Word:
        raise Unsupported("draws a continuous number")


def _next(code: Emitter, key: Word) -> Word:
    script, used = code.get("keys", POINTER), code.get("values used")
    with code.rarely(code.compare("sge", used, code.load_word(I64, script, "keys"))):
        code.store_word(key, code.offset(script, KEY), "keys")
        raise Fault("draws again")
    code.put("values used", code.op("add", used, 1))
    return code.load_word(I64, code.offset(code.offset(script, VALUES), used), "keys")
