"""Arithmetic that gives Python's answer, or leaves the trial."""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir

from oddsmith.compiler.core.emitter import Cause, Emitter, Rule
from oddsmith.compiler.core.kinds import (
    BIT,
    EXACT,
    F64,
    FLOAT,
    I64,
    INT,
    WORD,
    FromNumpy,
    Number,
    Rank,
    Unsupported,
    Value,
    narrowest,
)
from oddsmith.compiler.core.merging import as_float, as_int, plain

Operator = Callable[..., Any]

_CHECKED = {operator.add: "sadd", operator.sub: "ssub", operator.mul: "smul"}
_FLOATING = {operator.add: "fadd", operator.sub: "fsub", operator.mul: "fmul"}
_BITWISE = {operator.and_: "and_", operator.or_: "or_", operator.xor: "xor"}
_UNSIGNED = _BITWISE | {operator.add: "add", operator.sub: "sub", operator.rshift: "lshr"}
SYMBOLS: dict[Operator, str] = {
    operator.eq: "==",
    operator.ne: "!=",
    operator.lt: "<",
    operator.le: "<=",
    operator.gt: ">",
    operator.ge: ">=",
}
_OVERFLOW = "works with integers beyond 64 bits"


def number(code: Emitter, value: Value) -> tuple[Value, Number]:
    value = plain(code, value)
    if not isinstance(value.kind, Number):
        raise Unsupported(f"uses {value.kind} as a number")
    return value, value.kind


def index(code: Emitter, value: Value) -> Any:
    """The word of a value that Python requires to be an int."""
    value, kind = number(code, value)
    if kind.rank in (Rank.MIXED, Rank.FLOAT) or (kind.rank == Rank.BOOL and kind.numpy):
        hint = " (ints that share a list or dict with floats count as floats)"
        is_mixed = kind.rank == Rank.MIXED
        raise Unsupported(f"uses {kind} where only an int will do{hint if is_mixed else ''}")
    return as_int(code, value)


def arithmetic(code: Emitter, op: Operator, a: Value, b: Value) -> Value:
    (a, left), (b, right) = number(code, a), number(code, b)
    builder, rank, numpy = code.builder, max(left.rank, right.rank), max(left.numpy, right.numpy)
    if rank == Rank.WORD:
        return Value.of(WORD, getattr(builder, _UNSIGNED[op])(as_int(code, a), as_int(code, b)))
    if rank == Rank.BOOL and op in _BITWISE:
        return Value.of(Number(rank, numpy), getattr(builder, _BITWISE[op])(a.word, b.word))
    if rank == Rank.BOOL and numpy:
        if op not in (operator.add, operator.mul):
            raise Unsupported("does arithmetic on two of NumPy's bools")
        both = builder.and_(a.word, b.word)
        if op is operator.mul:
            return Value.of(Number(rank, numpy), both)
        code.guard(builder.not_(both), "adds two of NumPy's bools, for which True + True is True")
        return Value.of(Number(rank, numpy), builder.or_(a.word, b.word))
    negative_power = op is operator.pow and isinstance(b.constant, int) and b.constant < 0
    if rank <= Rank.INT and op is not operator.truediv and not (negative_power and not numpy):
        word = _whole(code, op, as_int(code, a), as_int(code, b), numpy)
        is_int64 = any(kind == Number(Rank.INT, FromNumpy.YES) for kind in (left, right))
        kind = Number(Rank.INT, numpy, None if is_int64 else narrowest(left, right))
        # NumPy reports an overflow in the other operators itself.
        cause = Cause.WRAPPED if op in (operator.pow, operator.lshift) else Cause.HAND_OVER
        for operand in (a, b):
            keep_within(code, kind, as_int(code, operand))
        return Value.of(kind, keep_within(code, kind, word, cause))

    x, y = (as_float(code, each, exactly=rank != Rank.FLOAT) for each in (a, b))
    word = _floating(code, op, x, y)
    if rank == Rank.MIXED and op is not operator.truediv and narrowest(left, right):
        raise Unsupported("mixes NumPy's small integers with numbers that may be floats")
    if rank != Rank.MIXED or op is operator.truediv:
        return Value.of(Number(Rank.FLOAT, numpy), word)
    code.guard(is_within(code, word, EXACT), "mixes floats with an integer beyond 2**53")
    return Value.of(Number(Rank.MIXED, numpy), word)


def keep_within(code: Emitter, kind: Number, word: Any, cause: Cause = Cause.HAND_OVER) -> Any:
    """Leave the trial unless an integer fits its NumPy type."""
    for symbol, limit in zip((">=", "<="), kind.limits or (), strict=False):
        fits = code.builder.icmp_signed(symbol, word, I64(limit))
        code.guard(fits, "outgrows one of NumPy's small integers", cause)
    return word


def is_within(code: Emitter, word: Any, limit: float) -> Any:
    size = code.native("llvm.fabs.f64", F64, word)
    return code.builder.fcmp_ordered("<", size, F64(float(limit)))


def _whole(code: Emitter, op: Operator, x: Any, y: Any, numpy: FromNumpy) -> Any:
    builder, cause = code.builder, Cause.WRAPPED if numpy else Cause.HAND_OVER
    if op in _CHECKED:
        name = f"llvm.{_CHECKED[op]}.with.overflow.i64"
        pair = code.native(name, ir.LiteralStructType([I64, BIT]), x, y)
        code.guard(builder.not_(builder.extract_value(pair, 1)), _OVERFLOW, cause)
        return builder.extract_value(pair, 0)
    if op in _BITWISE:
        return getattr(builder, _BITWISE[op])(x, y)
    if op in (operator.floordiv, operator.mod):
        code.guard(builder.icmp_signed("!=", y, I64(0)), "divides by zero")
        code.guard(builder.icmp_signed("!=", x, I64(-(2**63))), _OVERFLOW)
        rest = builder.srem(x, y)  # C rounds toward zero, and Python down
        signs_differ = builder.icmp_signed("<", builder.xor(rest, y), I64(0))
        down = builder.and_(signs_differ, builder.icmp_signed("!=", rest, I64(0)))
        if op is operator.mod:
            return builder.add(rest, builder.select(down, y, I64(0)))
        return builder.sub(builder.sdiv(x, y), builder.zext(down, I64))
    code.guard(builder.icmp_signed(">=", y, I64(0)), "raises an int to a power that is negative")
    if op is operator.pow:
        return code.call(_power, Value.of(Number(Rank.INT, numpy), x), Value.of(INT, y)).word
    bits = code.native("llvm.smin.i64", I64, y, I64(63))
    if op is operator.rshift:
        return builder.ashr(x, bits)
    if op is not operator.lshift:
        raise Unsupported(f"uses the operator {op.__name__}")
    shifted = builder.shl(x, bits)
    code.guard(builder.icmp_signed("==", builder.ashr(shifted, bits), x), _OVERFLOW, cause)
    code.guard(builder.icmp_signed("==", bits, y), _OVERFLOW)
    return shifted


def _power(base: int, exponent: int) -> int:
    result = 1
    while exponent:
        if exponent & 1:
            result *= base
        exponent >>= 1
        if exponent:
            base *= base
    return result


def _floating(code: Emitter, op: Operator, x: Any, y: Any) -> Any:
    builder = code.builder
    if op in _FLOATING:
        return getattr(builder, _FLOATING[op])(x, y)
    if op is operator.pow:
        return finite(code, code.native("pow", F64, x, y))
    code.guard(builder.fcmp_unordered("!=", y, F64(0.0)), "divides by zero")
    if op is operator.truediv:
        return builder.fdiv(x, y)
    if op not in (operator.floordiv, operator.mod):
        raise Unsupported("uses a float where only an int will do")
    parts = code.call(_float_divmod, Value.of(FLOAT, x), Value.of(FLOAT, y)).parts
    return parts[op is operator.mod].word


def finite(code: Emitter, word: Any) -> Any:
    """The result of a C function, which Python would turn into an error unless it is finite."""
    code.guard(is_within(code, word, math.inf), "works out an infinite or undefined number")
    return word


@Rule
def floor(code: Emitter, value: Value) -> Value:
    return Value.of(FLOAT, code.native("llvm.floor.f64", F64, value.word))


def _float_divmod(x: float, y: float) -> tuple[float, float]:
    rest = math.fmod(x, y)
    quotient = (x - rest) / y
    if not rest:
        rest = math.copysign(0.0, y)
    elif (y < 0) != (rest < 0):
        rest += y
        quotient -= 1.0
    if not quotient:
        return math.copysign(0.0, x / y), rest
    whole = floor(quotient)
    return whole + 1.0 if quotient - whole > 0.5 else whole, rest


def unary(code: Emitter, op: Operator, value: Value) -> Value:
    """Minus, plus, invert or abs."""
    value, kind = number(code, value)
    if type(value.constant) in (int, float) and op is not operator.invert:
        return code.constant(op(value.constant))
    if kind.rank == Rank.BOOL and kind.numpy:
        if op is not operator.invert or kind.numpy != FromNumpy.YES:
            raise Unsupported("negates one of NumPy's bools")
        return Value.of(kind, code.builder.not_(value.word))
    if op is operator.invert:
        if kind.numpy:
            raise Unsupported("inverts the bits of one of NumPy's integers")
        return Value.of(INT, code.builder.not_(index(code, value)))
    if value.word.type == F64:
        size, negated = code.native("llvm.fabs.f64", F64, value.word), code.builder.fneg(value.word)
        return Value.of(kind, {operator.neg: negated, operator.abs: size}.get(op, value.word))
    word = as_int(code, value)
    if op is not operator.pos:
        negated = _whole(code, operator.sub, I64(0), word, kind.numpy)
        word = negated if op is operator.neg else code.native("llvm.smax.i64", I64, word, negated)
    return Value.of(Number(Rank.INT, kind.numpy, kind.limits), keep_within(code, kind, word))


def compare(code: Emitter, op: Operator, a: Value, b: Value) -> Value:
    (a, left), (b, right) = number(code, a), number(code, b)
    builder = code.builder
    if F64 in (a.word.type, b.word.type):
        test = builder.fcmp_unordered if op is operator.ne else builder.fcmp_ordered
        word = test(SYMBOLS[op], as_float(code, a), as_float(code, b))
    else:
        test = builder.icmp_unsigned if WORD in (left, right) else builder.icmp_signed
        word = test(SYMBOLS[op], as_int(code, a), as_int(code, b))
    return Value.of(Number(Rank.BOOL, max(left.numpy, right.numpy)), word)


def to_int(code: Emitter, value: Value, rounding: str = "trunc") -> Value:
    value, _ = number(code, value)
    if value.word.type != F64:
        return Value.of(INT, as_int(code, value))
    word = code.native(f"llvm.{rounding}.f64", F64, value.word)
    code.guard(is_within(code, word, 2**63), _OVERFLOW)
    return Value.of(INT, code.builder.fptosi(word, I64))


def to_float(code: Emitter, value: Value) -> Value:
    if isinstance(value.constant, str) and value.constant.lstrip("+-").lower() == "inf":
        return code.constant(float(value.constant))
    return Value.of(FLOAT, as_float(code, number(code, value)[0], exactly=False))


@Rule
def require(code: Emitter, condition: Value, reason: Value) -> None:
    """Leave the trial unless a condition holds."""
    code.guard(condition.word, reason.constant)
