"""`int`, `float`, rounding, and the functions of `math` that come from the C library."""

import math
import operator
from functools import partial
from typing import Any

from oddsmith.compiler.core import intrinsics
from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Fault, Unsupported
from oddsmith.compiler.core.intrinsics import likely, product_error, rare, require, unchecked
from oddsmith.compiler.core.kinds import NONE, Value
from oddsmith.compiler.core.llvm import F64
from oddsmith.compiler.core.members import plain, special
from oddsmith.compiler.core.merging import splitting
from oddsmith.compiler.library import parsing
from oddsmith.compiler.values import text_methods, texts
from oddsmith.compiler.values.numbers import (
    FLOAT,
    INT,
    Number,
    Rank,
    as_float,
    finite,
    index,
    is_pythons,
    to_int,
)
from oddsmith.compiler.values.text_methods import ZERO

# Python hands these straight to the C library.
_OF_ONE = "acos asin atan cos cosh erf erfc exp expm1 log10 log1p log2 sin sinh tan tanh"
_OF_TWO = "atan2 fmod pow"


def _library(name: str, count: int, code: Emitter, /, *values: Value) -> Value:
    if len(values) != count:
        raise Fault("calls a function of math with the wrong number of arguments")
    return Value.of(
        FLOAT, finite(code, code.native(name, F64, *(as_float(code, it) for it in values)))
    )


_natural_log = Rule(partial(_library, "log", 1))


def _log(x: float, base: float | None = None, /) -> Any:
    return _natural_log(x) if base is None else _natural_log(x) / _natural_log(base)


def _parsed(code: Emitter, cls: type, twin: Any, text: Value, *base: Value) -> Any:
    if type(text.constant) is str and not base:
        try:
            return cls(text.constant)
        except ValueError:
            raise Fault(f"calls `{cls.__name__}` on {text.constant!r}", ValueError) from None
    return code.call(twin, Value.of(texts.TEXT, texts.read(code, text)), *base)


@unchecked
def _whole_number(text: str) -> int:
    """`int(text)`, with a branch-free path for one or two digits, such as a card's rank."""
    bits = int(texts.bits_of(text))
    is_one = bits & 255 == 3
    pair = bits >> 8 << 8 * is_one | ZERO * is_one
    tens, units = (pair & 255) - ZERO, (pair >> 8) - ZERO
    if likely(
        (is_one | (bits & 255 == 5)) & (tens >= 0) & (tens <= 9) & (units >= 0) & (units <= 9)
    ):
        return 10 * tens + units
    return _any_whole_number(text)


@rare
def _any_whole_number(text: str) -> int:
    return parsing.parse_int(text)


@splitting()
def _int(code: Emitter, value: Value | None = None, /, base: Value | None = None) -> Any:
    if value is None:
        return 0
    if base or texts.is_text(code, value):
        twin = parsing.parse_int if base else _whole_number
        return _parsed(code, int, twin, value, *filter(None, [base]))
    if type(value.constant) in (int, bool):
        return int(value.constant)
    return Value.of(INT, index(code, special(code, value, "__int__", otherwise=lambda each: each)))


def _float(code: Emitter, value: Value | None = None, /) -> Any:
    if value is None or is_pythons(value.kind):
        return Value.of(FLOAT, as_float(code, value)) if value else 0.0
    return code.call(_to_float, value)


@splitting()
def _to_float(code: Emitter, value: Value) -> Any:
    if texts.is_text(code, value):
        return _parsed(code, float, parsing.parse_float, value)
    return Value.of(FLOAT, as_float(code, special(code, value, "__float__")))


def _rounding(name: str, instruction: str) -> Rule:
    def emit(code: Emitter, value: Value, /) -> Value:
        is_number = isinstance(plain(code, value).kind, Number)
        return to_int(code, value, instruction) if is_number else special(code, value, name)

    return splitting()(emit)


_to_nearest = _rounding("__round__", "rint")


@splitting(2)
def _round(code: Emitter, number: Value, ndigits: Value | None = None) -> Value:
    if ndigits is None or ndigits.kind == NONE:
        return code.call(_to_nearest, number)
    if not isinstance(kind := (value := plain(code, number)).kind, Number):
        return special(code, number, "__round__", ndigits)
    digits = Value.of(INT, index(code, ndigits))
    if kind.rank != Rank.FLOAT:
        whole = code.call(operator.pos, value)
        return Value.of(
            whole.kind,
            code.call(_round_whole, Value.of(INT, whole.word), digits, not kind.numpy).word,
        )
    return Value.of(
        kind, code.call(_round_float, Value.of(FLOAT, value.word), digits, not kind.numpy).word
    )


def _round_whole(number: int, digits: int, is_pythons: bool) -> int:
    if digits >= 0:
        return number
    require(is_pythons, "rounds one of NumPy's integers to tens")
    unit: int = 10**-digits
    units, rest = divmod(number, unit)
    return (units + (2 * rest > unit or (2 * rest == unit and units % 2 == 1))) * unit


@Rule
def _nearest(code: Emitter, value: Value) -> Value:
    return Value.of(FLOAT, code.native("llvm.rint.f64", F64, value.word))


def _round_float(x: float, digits: int, is_pythons: bool) -> Any:
    require(
        0 <= digits <= 22, "rounds a float to digits outside 0 to 22; divide, round and multiply"
    )
    scale = text_methods.POWERS_OF_TEN[digits]
    scaled = x * scale
    require(abs(scaled) < 2.0**52, "rounds a huge float")
    whole = _nearest(scaled)
    # The product may have been rounded to a tie. Python decides by the exact product.
    if is_pythons and abs(scaled - whole) == 0.5 and (lost := product_error(x, scale)):
        whole = math.copysign(scaled + math.copysign(0.5, lost), scaled)
    return whole / scale


def _product_error(code: Emitter, a: Value, b: Value) -> Value:
    x, y = as_float(code, a), as_float(code, b)
    rounded = code.assign(F64, f"fneg {code.op('fmul', x, y)}")
    return Value.of(FLOAT, code.native("llvm.fma.f64", F64, x, y, rounded))


def _power(base: Any, exp: Any, mod: Any = None) -> Any:
    if mod is None:
        return base**exp
    base, exp, mod = operator.index(base), operator.index(exp), operator.index(mod)
    require(exp >= 0 and mod != 0, "takes a modular inverse; look it up in a table")
    result = 1 % mod
    while exp:
        result, base, exp = result * base % mod if exp & 1 else result, base * base % mod, exp >> 1
    return result


@splitting(2)
def _divmod(code: Emitter, a: Value, b: Value, /) -> Value:
    if not all(isinstance(plain(code, each).kind, Number) for each in (a, b)):
        raise Unsupported(f"calls `divmod` on {a.kind} and {b.kind}", "use // and %")
    return code.call(_quotient_and_rest, a, b)


def _quotient_and_rest(a: Any, b: Any) -> tuple[Any, Any]:
    return a // b, a % b


_real = Rule(lambda code, x: Value.of(FLOAT, as_float(code, x)))

FUNCTIONS: dict[Any, Any] = {
    **{getattr(math, name): Rule(partial(_library, name, 1)) for name in _OF_ONE.split()},
    **{getattr(math, name): Rule(partial(_library, name, 2)) for name in _OF_TWO.split()},
    math.ceil: _rounding("__ceil__", "ceil"),
    math.copysign: Rule(partial(_library, "llvm.copysign.f64", 2)),
    math.fabs: lambda x, /: abs(_real(x)),
    math.floor: _rounding("__floor__", "floor"),
    math.isfinite: lambda x, /: abs(_real(x)) < math.inf,
    math.isinf: lambda x, /: abs(_real(x)) == math.inf,
    math.isnan: lambda x, /: _real(x) != _real(x),
    math.log: _log,
    math.sqrt: Rule(partial(_library, "llvm.sqrt.f64", 1)),
    math.trunc: _rounding("__trunc__", "trunc"),
    divmod: _divmod,
    float: Rule(_float),
    int: _int,
    intrinsics.product_error: Rule(_product_error),
    pow: _power,
    round: _round,
}
