"""Refuses to compute with `hash(text)`, which differs from process to process.

Within `__hash__` it is harmless, and so is testing two hashes for equality.
"""

import builtins
import sys
from typing import Any, NoReturn

from oddsmith.model import set_order
from oddsmith.model.outputs import BadResult
from oddsmith.model.patching import Slot, StandIn

_HASH = hash
_OPERATORS = "add sub mul truediv floordiv mod divmod pow lshift rshift and or xor"
_OTHERS = "lt le gt ge neg abs invert int float round str repr format"


class _VaryingHash(int):
    """A hash that may be stored, and compared for equality."""


def _refuse(*_: object) -> NoReturn:
    raise BadResult(
        "computes with the hash of a string or an object. That differs from process to process, so "
        "no seed could repeat it. For a string, use zlib.crc32(text.encode())."
    )


for _name in (*_OPERATORS.split(), *(f"r{it}" for it in _OPERATORS.split()), *_OTHERS.split()):
    setattr(_VaryingHash, f"__{_name}__", _refuse)


def _hash(item: Any, /) -> int:
    number, frame = _HASH(item), sys._getframe(2)
    if not set_order.is_for_trial(frame) or not set_order.varies(item):
        return number
    while frame.f_back and frame.f_code.co_name != "__hash__":
        frame = frame.f_back
    return number if frame.f_back else _VaryingHash(number)


GUARD = Slot(vars(builtins), "hash"), StandIn(_HASH, _hash)
