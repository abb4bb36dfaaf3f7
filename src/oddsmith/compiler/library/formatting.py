"""`format`, `str` and `repr` of ints, floats and strings.

A spec is parsed once, at compile time. One that is invalid or rare hands the trial over.
"""

import math
import re
from typing import NamedTuple

from oddsmith.compiler.core.intrinsics import code_at, product_error, require, text_of
from oddsmith.compiler.values.text_methods import (
    MINUS,
    POINT,
    POWERS_OF_TEN,
    ZERO,
    category,
    codes_of,
    contains,
    is_space,
    padded,
)

_PERCENT, _BACKSLASH, _QUOTE, _DOUBLE_QUOTE = map(ord, "%\\'\"")
_UNSUPPORTED = "uses a format that is rare or invalid; use d, f, %, s or x"

_SPEC = re.compile(
    r"(?:(?P<fill>.)?(?P<align>[<>=^]))?(?P<sign>[-+ ])?(?P<alternate>#)?(?P<zero>0)?"
    r"(?P<width>[0-9]{0,6})(?P<grouping>[,_])?(?:\.(?P<precision>[0-9]{1,6}))?(?P<type>[bdoxXf%s]?)",
    re.DOTALL,
)
_BASES = {"b": 2, "o": 8, "x": 16, "X": 16}


class Spec(NamedTuple):
    """A parsed format spec. Characters are code points, and 0 stands for none."""

    fits_int: bool = False  # whether the twin for that type can follow the spec
    fits_float: bool = False
    fits_text: bool = False
    is_empty: bool = False
    fill: int = 0
    number_align: str = ">"
    text_align: str = "<"
    plus: int = 0  # the sign of a number that is not negative
    alternate: bool = False
    width: int = 0
    grouping: int = 0
    precision: int = -1  # -1 if none is given
    is_fixed: bool = False  # the type is "f" or "%"
    letter: int = 0  # the presentation type, such as "d" or "x"
    base: int = 10
    digit_ten: int = ord("a")


def parse_spec(spec: str) -> Spec:
    """Parse a format spec. This is not a twin: it runs at compile time."""
    if (parts := _SPEC.fullmatch(spec)) is None:
        return Spec()
    letter, align, sign, grouping = parts.group("type", "align", "sign", "grouping")
    precision = int(parts["precision"] or -1)
    is_fixed = letter in ("f", "%")
    fits_float = precision <= 15 if is_fixed else not letter and precision < 0
    fits_whole = letter != "s" and precision < 0 and not (grouping == "," and letter in _BASES)
    is_numeric = bool(sign or grouping or parts["alternate"]) or align == "="
    return Spec(
        fits_int=fits_float if is_fixed else fits_whole,
        fits_float=fits_float,
        fits_text=letter in ("", "s") and not is_numeric,
        is_empty=not spec,
        fill=ord(parts["fill"] or parts["zero"] or " "),
        number_align=align or ("=" if parts["zero"] else ">"),
        text_align=align or "<",
        plus=ord(sign) if sign in ("+", " ") else 0,
        alternate=bool(parts["alternate"]),
        width=int(parts["width"] or 0),
        grouping=ord(grouping) if grouping else 0,
        precision=6 if is_fixed and precision < 0 else precision,
        is_fixed=is_fixed,
        letter=ord(letter) if letter else 0,
        base=_BASES.get(letter, 10),
        digit_ten=ord("A" if letter == "X" else "a"),
    )


# Numbers are written backwards, from the last character to the sign.


def _write_digits(codes: list[int], number: int, at_least: int) -> None:
    while number or at_least > 0:
        codes.append(ZERO + number % 10)
        number //= 10
        at_least -= 1


def _write_whole(codes: list[int], number: int, is_negative: bool, spec: Spec) -> None:
    """Write the whole part, with any padding zeros, because those are grouped like digits."""
    has_prefix = spec.alternate and spec.base != 10
    room = 0
    if spec.fill == ZERO and spec.number_align == "=":
        room = spec.width - (1 if is_negative or spec.plus else 0) - (2 if has_prefix else 0)
    written = 0
    while number or written == 0 or len(codes) < room:
        if spec.grouping and written and written % (3 if spec.base == 10 else 4) == 0:
            codes.append(spec.grouping)
        number, digit = divmod(number, spec.base)
        codes.append(ZERO + digit if digit < 10 else spec.digit_ten + digit - 10)
        written += 1


def _finished(codes: list[int], is_negative: bool, spec: Spec) -> str:
    sign = MINUS if is_negative else spec.plus
    has_prefix = spec.alternate and spec.base != 10
    if spec.number_align == "=":
        for _ in range(spec.width - len(codes) - (1 if sign else 0) - (2 if has_prefix else 0)):
            codes.append(spec.fill)
    if has_prefix:
        codes.append(spec.letter)
        codes.append(ZERO)
    if sign:
        codes.append(sign)
    codes.reverse()
    return _aligned(codes, spec.number_align, spec)


def _aligned(codes: list[int], align: str, spec: Spec) -> str:
    spare = max(spec.width - len(codes), 0)
    before = 0 if align == "<" else spare // 2 if align == "^" else spare
    return padded(codes, spec.fill, before, spare - before)


def int_text(n: int) -> str:
    """`str(n)`."""
    if isinstance(n, bool):
        return "True" if n else "False"
    codes: list[int] = []
    _write_digits(codes, abs(n), 1)
    if n < 0:
        codes.append(MINUS)
    codes.reverse()
    return text_of(codes)


def format_int(n: int, spec: Spec) -> str:
    if spec.is_empty:
        return int_text(n)
    if spec.is_fixed:
        return format_float(float(n), spec)
    require(spec.fits_int, _UNSUPPORTED)
    codes: list[int] = []
    _write_whole(codes, abs(n), n < 0, spec)
    return _finished(codes, n < 0, spec)


def _rounded(x: float, places: int) -> tuple[int, int]:
    """The whole part and the decimals, rounded half to even from the exact value of `x`."""
    require(x < 9e18, "formats a huge float; use int() on it")
    whole = int(x)
    fraction, scale = x - whole, POWERS_OF_TEN[places]
    decimals = int(fraction * scale)
    excess = fraction * scale - decimals - 0.5
    if excess == 0:  # the product may have been rounded to this tie
        excess = product_error(fraction, scale)
    if excess > 0 or (excess == 0 and (decimals if places else whole) % 2):
        decimals += 1
    return (whole + 1, 0) if decimals == scale else (whole, decimals)


def _shortest(x: float) -> tuple[int, int, int]:
    """The whole part, the decimals and the number of places in `repr(x)`."""
    require(
        x == 0 or 1e-4 <= x < 1e16,
        "writes a float that needs an exponent; give it a format such as .2f",
    )
    if x == int(x):
        return int(x), 0, 1
    places = 1
    while True:
        # Up to 15 digits, at most one decimal reads back as `x`, and it is the nearest.
        scale = POWERS_OF_TEN[places]
        require(
            x * scale < 1e15,
            "writes a float of more than 15 digits; round it, or give it a format such as .2f",
        )
        digits = int(x * scale + 0.5)
        if digits / scale == x:
            whole, decimals = divmod(digits, int(scale))
            return whole, decimals, places
        places += 1


def format_float(x: float, spec: Spec) -> str:
    require(spec.fits_float, _UNSUPPORTED)
    is_negative = x == x and math.copysign(1.0, x) < 0
    size = abs(x)
    codes: list[int] = []
    if spec.letter == _PERCENT:
        size *= 100
        codes.append(_PERCENT)
    if not math.isfinite(size):
        codes.extend(reversed(codes_of("inf" if size == size else "nan")))
        return _finished(codes, is_negative, spec)
    if spec.is_fixed:
        places = spec.precision
        whole, decimals = _rounded(size, places)
    else:
        whole, decimals, places = _shortest(size)
    _write_digits(codes, decimals, places)
    if places or spec.alternate:
        codes.append(POINT)
    _write_whole(codes, whole, is_negative, spec)
    return _finished(codes, is_negative, spec)


_PLAIN = parse_spec("")


def float_text(x: float) -> str:
    """`repr(x)`."""
    return format_float(x, _PLAIN)


def format_text(text: str, spec: Spec) -> str:
    require(spec.fits_text, _UNSUPPORTED)
    shown = text[: spec.precision] if 0 <= spec.precision < len(text) else text
    return shown if len(shown) >= spec.width else _aligned(codes_of(shown), spec.text_align, spec)


def text_repr(text: str) -> str:
    """`repr(text)`."""
    quote = _DOUBLE_QUOTE if contains(text, "'") and not contains(text, '"') else _QUOTE
    codes = [quote]
    for position in range(len(text)):
        code = code_at(text, position)
        if code in (quote, _BACKSLASH):
            codes.append(_BACKSLASH)
        elif code in (9, 10, 13):
            codes.append(_BACKSLASH)
            code = code_at("tn  r", code - 9)
        elif not 32 <= code < 127:
            # Beyond ASCII, every character that has a category is printable or white space.
            is_printable = code > 127 and category(code) and not is_space(code)
            require(is_printable, "takes the repr of an unprintable character")
        codes.append(code)
    codes.append(quote)
    return text_of(codes)
