"""The compiled twin of `script`: draws that read their values from memory.

That memory is [how many values there are, a key, the values]. A draw past the last value leaves
the trial, and its key tells its menu: n for n equal options, and a negative number otherwise. A
trial that leaves for any other reason has the key 0.
"""

from dataclasses import dataclass
from typing import ClassVar

from oddsmith.compiler.core.emitter import Emitter
from oddsmith.compiler.core.errors import Fault, Unsupported
from oddsmith.compiler.core.kinds import Value
from oddsmith.compiler.core.llvm import I64, POINTER, Word
from oddsmith.compiler.draws import Choices

LENGTH, KEY, VALUES = range(3)
# Neither an address nor the bits of a chance reach these.
_COIN, _TABLE = -(2**63), -(2**62)


@dataclass(frozen=True)
class Following(Choices):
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
