"""The `math` module, rounding, and adding floats up in the order that Python does."""

import math
import operator
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.kinds import F64, FLOAT, INT, NONE, FromNumpy, Rank, Unsupported, Value
from oddsmith.compiler.core.merging import as_float
from oddsmith.compiler.rules.numbers import (
    arithmetic,
    finite,
    floor,
    index,
    is_within,
    number,
    require,
    to_float,
    to_int,
    unary,
)

# Python hands these straight to the C library.
_LIBRARY = "acos asin atan cos cosh erf exp expm1 fmod log10 log1p log2 pow sin sinh tan tanh"


def _library(name: str, code: Emitter, *values: Value) -> Value:
    if len(values) != 1 + (name in ("fmod", "pow", "llvm.copysign.f64")):
        raise Unsupported("calls a function of math with the wrong number of arguments")
    words = [to_float(code, value).word for value in values]
    return Value.of(FLOAT, finite(code, code.native(name, F64, *words)))


_natural_log = Rule(partial(_library, "log"))


def _log(x: float, base: float | None = None, /) -> float:
    return _natural_log(x) if base is None else _natural_log(x) / _natural_log(base)  # type: ignore[no-any-return]


def _round(code: Emitter, value: Value, /, ndigits: Value | None = None) -> Value:
    if ndigits is None or ndigits.kind == NONE:
        return to_int(code, value, "roundeven")
    value, kind = number(code, value)
    digits, builder = ndigits.constant, code.builder
    if not (isinstance(digits, int) and 0 <= digits <= 22):
        raise Unsupported("rounds to digits that are not a constant from 0 to 22")
    if kind.rank <= Rank.INT:
        return unary(code, operator.pos, value)
    scale = F64(10.0**digits)
    scaled = builder.fmul(value.word, scale)
    code.guard(is_within(code, scaled, 2**52), "rounds a huge float")
    whole = code.native("llvm.roundeven.f64", F64, scaled)
    if kind.numpy != FromNumpy.YES:  # Python breaks an apparent tie by the exact product
        lost = code.native("fma", F64, value.word, scale, builder.fneg(scaled))
        parts = (Value.of(FLOAT, word) for word in (scaled, whole, lost))
        whole = code.call(_break_tie, *parts, kind.numpy == FromNumpy.MAYBE).word
    return Value.of(kind, builder.fdiv(whole, scale))


def _break_tie(scaled: float, whole: float, lost: float, in_doubt: bool) -> float:
    if abs(scaled - whole) != 0.5 or not lost:
        return whole
    require(not in_doubt, "rounds a float that may be NumPy's")
    return math.copysign(scaled + math.copysign(0.5, lost), scaled)


def _gcd(a: int, b: int, /) -> int:
    a, b = abs(operator.index(a)), abs(operator.index(b))
    while b:
        a, b = b, a % b
    return a


def _comb(n: int, k: int, /) -> int:
    n, k, ways = operator.index(n), operator.index(k), 1
    require(n >= 0 and k >= 0, "calls math.comb with a negative number")
    for taken in range(min(k, n - k)):
        ways = ways * (n - taken) // (taken + 1)
    return ways if k <= n else 0


def _factorial(n: int, /) -> int:
    require(n >= 0, "calls math.factorial with a negative number")
    return math.prod(range(1, operator.index(n) + 1))


def _product(code: Emitter, values: Value, /, *, start: Any = 1) -> Value:
    return code.fold(values, start, partial(arithmetic, code, operator.mul))


def _sum(code: Emitter, values: Value, /, start: Any = 0) -> Value:
    if sys.version_info < (3, 12):
        return code.fold(values, start, partial(arithmetic, code, operator.add))
    start = number(code, code.constant(start))[0]
    state = Value.record(tuple, start, code.constant(0.0), code.constant(start.kind == FLOAT))
    total, lost, _ = code.fold(values, state, partial(_add_compensated, code)).parts
    total, kind = number(code, total)
    if kind.rank <= Rank.INT:
        return total
    return Value.of(kind, finite(code, code.builder.fadd(total.word, lost.word)))


def _add_compensated(code: Emitter, state: Value, item: Value) -> Value:
    """From 3.12, `sum` keeps what adding one Python float to another loses, and adds it last."""
    total, lost, is_float = state.parts
    (total, before), (item, kind) = number(code, total), number(code, item)
    result = arithmetic(code, operator.add, total, item)
    if max(before.rank, kind.rank) <= Rank.INT or kind.numpy == FromNumpy.YES:
        code.guard(code.builder.fcmp_ordered("==", lost.word, F64(0.0)), _IN_DOUBT)
        return Value.record(tuple, result, lost, is_float)
    x, y = (Value.of(FLOAT, as_float(code, each)) for each in (total, item))
    plain = not before.numpy and not kind.numpy
    update = code.call(_compensate, x, y, lost, is_float, kind.rank == Rank.FLOAT, plain)
    return Value.record(tuple, result, *update.parts)


_IN_DOUBT = "sums floats with ints or NumPy's floats; floats alone, or += in a loop, would compile"


def _compensate(
    total: float, item: float, lost: float, is_float: bool, adds_float: bool, plain: bool
) -> tuple[float, bool]:
    adds_float = adds_float or item != floor(item)
    result = total + item
    error = (total - result) + item if abs(total) >= abs(item) else (item - result) + total
    require((plain and is_float and adds_float) or not error, _IN_DOUBT)
    return lost + error, is_float or adds_float


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **{getattr(math, name): Rule(partial(_library, name)) for name in _LIBRARY.split()},
    math.sqrt: Rule(partial(_library, "llvm.sqrt.f64")),
    math.copysign: Rule(partial(_library, "llvm.copysign.f64")),
    math.log: _log,
    math.floor: Rule(lambda code, x, /: to_int(code, x, "floor")),
    math.ceil: Rule(lambda code, x, /: to_int(code, x, "ceil")),
    math.trunc: Rule(lambda code, x, /: to_int(code, x)),
    math.fabs: lambda x, /: abs(float(x)),
    math.isnan: lambda x, /: float(x) != float(x),
    math.isinf: lambda x, /: abs(float(x)) == math.inf,
    math.isfinite: lambda x, /: abs(float(x)) < math.inf,
    math.gcd: _gcd,
    math.comb: _comb,
    math.factorial: _factorial,
    math.prod: Rule(_product),
    operator.index: Rule(lambda code, x, /: Value.of(INT, index(code, x))),
    abs: Rule(lambda code, x, /: unary(code, operator.abs, x)),
    divmod: lambda x, y, /: (x // y, x % y),
    float: Rule(lambda code, x, /: to_float(code, x)),
    int: Rule(lambda code, x, /: to_int(code, x)),
    pow: lambda base, exp: base**exp,
    round: Rule(_round),
    sum: Rule(_sum),
}
