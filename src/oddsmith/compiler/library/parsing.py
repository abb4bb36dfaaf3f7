"""`int(text)` and `float(text)`."""

import math
from operator import index

from oddsmith.compiler.core.intrinsics import code_at, require
from oddsmith.compiler.values.text_methods import (
    DIGIT,
    LOWER,
    MINUS,
    PLUS,
    POINT,
    POWERS_OF_TEN,
    ZERO,
    category,
    isspace,
    lower,
    startswith,
    strip,
)

_UNDERSCORE, _SMALL_A, _SMALL_E = map(ord, "_ae")


def parse_int(text: str, base: int = 10) -> int:
    """`int(text, base)`."""
    if index(base) == 10 and 0 < len(text) <= 18:
        value = 0
        for position in range(len(text)):
            digit = code_at(text, position) - ZERO
            if not 0 <= digit <= 9:
                break
            value = 10 * value + digit
        else:
            return value
    return _parse_any_int(text, index(base))


def _unsigned(text: str) -> tuple[int, str]:
    """A number's sign, and the rest of it in lower case with no space around."""
    require(len(text) <= 640, "parses a very long number")  # Python's least digit limit
    for position in range(len(text)):
        if 28 <= code_at(text, position) <= 31:  # white space to `strip`, but not to `int`
            raise ValueError
    body = lower(strip(text))
    if len(body) and code_at(body, 0) in (PLUS, MINUS):
        return -1 if code_at(body, 0) == MINUS else 1, body[1:]
    return 1, body


def _parse_any_int(text: str, base: int) -> int:
    require(base != 0, "parses an int in base 0; give the base")
    if not 2 <= base <= 36:
        raise ValueError
    sign, body = _unsigned(text)
    prefix = "0x" if base == 16 else "0o" if base == 8 else "0b" if base == 2 else ""
    start = len(prefix) if startswith(body, prefix) else 0
    value = 0
    needs_digit = start == 0  # an underscore may follow only a digit or the prefix
    for position in range(start, len(body)):
        code = code_at(body, position)
        if code != _UNDERSCORE or needs_digit:
            digit = code - ZERO if category(code) == DIGIT else code - _SMALL_A + 10
            if not (0 <= digit < base and category(code) & (DIGIT | LOWER)):
                raise ValueError
            value = base * value + digit
        needs_digit = code == _UNDERSCORE
    if needs_digit or start == len(body):
        raise ValueError
    return sign * value


def parse_float(text: str) -> float:
    """`float(text)`, where it is one operation on two exact floats (Clinger's fast path)."""
    sign, body = _unsigned(text)
    if body in ("inf", "infinity", "nan"):
        return math.copysign(math.nan if body == "nan" else math.inf, sign)
    significand = digits = exponent = 0
    after_point = False
    for position in range(len(body)):
        code = code_at(body, position)
        require(code != _UNDERSCORE, "parses a float with an underscore")
        if 0 <= code - ZERO <= 9:
            significand = 10 * significand + code - ZERO
            digits += 1
            exponent -= 1 if after_point else 0
        elif code == POINT and not after_point:
            after_point = True
        elif code == _SMALL_E and not isspace(body[position + 1 : position + 2]):
            exponent += parse_int(body[position + 1 :])
            break
        else:
            raise ValueError
    if digits == 0:
        raise ValueError
    require(significand <= 2**53 and abs(exponent) <= 22, "parses a float with too many digits")
    scale = POWERS_OF_TEN[abs(exponent)]
    return sign * (significand * scale if exponent >= 0 else significand / scale)
