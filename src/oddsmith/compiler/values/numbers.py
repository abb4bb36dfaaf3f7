"""Bools, ints and floats, NumPy's too. Arithmetic gives Python's answer, or leaves the trial."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from oddsmith.compiler.core.compilation import Compilation
from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Fault, Unsupported
from oddsmith.compiler.core.image import Datum, Image
from oddsmith.compiler.core.kinds import Foreign, Kind, Known, Union, Value, members_of
from oddsmith.compiler.core.llvm import BIT, F64, I64, Word, structure
from oddsmith.compiler.core.members import COMPARISONS, OPERATORS, plain, special
from oddsmith.compiler.core.merging import cases, is_one_of

Operator = Callable[..., Any]

EXACT = 2**53  # floats hold every int up to here
OVERFLOW = "works with integers beyond 64 bits; use floats, or take a remainder"
_NEGATIVE_POWER = "raises an int to a negative power; make it a float"


class Rank(IntEnum):
    """The sorts of number, in the order in which arithmetic promotes them."""

    BOOL = 0
    INT = 1
    FLOAT = 2
    WORD = 3  # 64 unsigned bits that wrap around, for twins and samplers


@dataclass(frozen=True)
class Number(Kind):
    """A bool, an int of 64 bits or a float, which may be Python's or one of NumPy's scalars."""

    rank: Rank
    numpy: type | None = None  # the class of one of NumPy's scalars

    @property
    def python_type(self) -> type:
        return self.numpy or (bool, int, float, int)[self.rank]

    @cached_property
    def layout(self) -> tuple[str, ...]:
        return ((BIT, I64, F64, I64)[self.rank],)

    def freeze(self, image: Image, thing: Any) -> Sequence[Datum]:
        datum: Datum = (bool, int, float, int)[self.rank](thing)
        return (datum,)


BOOL, INT, FLOAT, WORD = map(Number, Rank)
NUMPY_TYPES = {np.dtype(code).type for code in "?bBhHiIlLqQd"}

_PYTHONS = {bool: BOOL, int: INT, float: FLOAT}
_WHOLE = {operator.add: "add", operator.sub: "sub", operator.mul: "mul"}
_BITWISE = {operator.and_: "and", operator.or_: "or", operator.xor: "xor"}
_UNSIGNED = _WHOLE | _BITWISE | {operator.rshift: "lshr", operator.lshift: "shl"}


def number_kind(cls: type) -> Number:
    if cls in _PYTHONS:
        return _PYTHONS[cls]
    if cls not in NUMPY_TYPES:
        raise Unsupported(f"uses NumPy's {cls.__name__}", "use float64 or an integer type")
    return Number({"b": Rank.BOOL, "f": Rank.FLOAT}.get(np.dtype(cls).kind, Rank.INT), cls)


def classify(compilation: Compilation, thing: Any) -> Kind | None:
    if type(thing) not in _PYTHONS and type(thing) not in NUMPY_TYPES:
        return None
    kind = number_kind(type(thing))
    return kind if kind.rank != Rank.INT or -(2**63) <= int(thing) < 2**63 else None


def number(code: Emitter, value: Value) -> tuple[Value, Number]:
    """A value as a plain number, with its kind. The value must not be a union."""
    value = plain(code, value)
    if isinstance(value.kind, Foreign):
        raise value.kind.obstacle()
    if not isinstance(value.kind, Number):
        if hasattr(value.kind.python_type, "__float__"):
            raise Unsupported(f"uses {value.kind} as a number", "call float() or int() on it")
        raise Fault(f"uses {value.kind} as a number")
    return value, value.kind


def is_pythons(kind: Kind) -> bool:
    """Whether it is always a bool, an int or a float, and never NumPy's."""
    return all(each is INT or each is FLOAT or each is BOOL for each in members_of(kind))


def without_bools(code: Emitter, value: Value) -> Value:
    """One of Python's numbers with any bool as an int, which leaves arithmetic fewer cases."""
    members = members_of(value.kind)
    if not isinstance(value.kind, Union) or BOOL not in members:
        return value
    if FLOAT not in members:
        return Value.of(INT, value.words[1])
    tag = code.select(is_one_of(code, value, [FLOAT]), *map(code.facts.tag, (FLOAT, INT)))
    return Value(code.facts.union([INT, FLOAT]), (tag, *value.words[1:]))


def index(code: Emitter, value: Value) -> Word:
    """The word of a value that Python requires to be an int."""

    def whole(each: Value) -> Value:
        each = plain(code, each)
        if isinstance(kind := each.kind, Number):
            if kind.rank == Rank.FLOAT or (kind.rank == Rank.BOOL and kind.numpy):
                raise Fault(f"uses {kind} where only an int will do")
            return Value.of(INT, as_int(code, each))
        return Value.of(INT, index(code, special(code, each, "__index__")))

    if value.kind is INT:
        return value.word
    return cases(code, without_bools(code, value) if is_pythons(value.kind) else value, whole).word


def as_int(code: Emitter, value: Value) -> Word:
    word = value.word
    return Word(I64, word.text) if word.integer is not None else code.cast("zext", word, I64)


def as_float(code: Emitter, value: Value, exactly: bool = False) -> Word:
    """A number as a double. Unless `exactly`, a huge int is rounded as `float` would round it."""
    if isinstance(value.kind, Union) and is_pythons(value.kind):
        # The union's int word is 0 when it holds a float.
        whole = as_float(code, Value.of(INT, value.words[1]), exactly)
        if FLOAT not in value.kind.members:
            return whole
        return code.select(is_one_of(code, value, [FLOAT]), value.words[2], whole)
    if not isinstance(value.kind, Number):
        return cases(
            code, value, lambda it: Value.of(FLOAT, as_float(code, number(code, it)[0], exactly))
        ).word
    if value.word.type == F64:
        return value.word
    if (known := value.word.integer) is not None and abs(known) <= EXACT:
        return code.constant(float(known)).word
    if exactly and value.word.type == I64:
        is_small = code.compare("ule", code.op("add", value.word, EXACT), 2 * EXACT)
        code.guard(
            is_small, "mixes floats with an integer beyond 2**53; call float() on the integer"
        )
    return code.cast("sitofp", as_int(code, value), F64)


@cache
def numpy_result(op: Operator, *kinds: Number) -> Number:
    """The kind of NumPy's result, found by applying the operator to a 1 of each kind."""
    try:
        with np.errstate(over="ignore"):  # as in negating an unsigned one
            return number_kind(type(op(*(kind.python_type(1) for kind in kinds))))
    except TypeError:
        raise Fault(f"uses {op.__name__} on {kinds[0]}") from None


def arithmetic(code: Emitter, op: Operator, a: Value, b: Value) -> Value:
    (a, left), (b, right) = number(code, a), number(code, b)
    rank = max(left.rank, right.rank)
    if rank == Rank.WORD:
        return Value.of(WORD, code.op(_UNSIGNED[op], as_int(code, a), as_int(code, b)))
    if left.numpy or right.numpy:
        kind = numpy_result(op, left, right)
    elif op is operator.truediv or (op is operator.pow and (b.word.integer or 0) < 0):
        kind = FLOAT
    else:
        kind = _PYTHONS[(bool if op in _BITWISE else int, int, float)[rank]]
    by_zero = None if kind.numpy else ZeroDivisionError
    if kind.rank == Rank.BOOL:  # where NumPy's + is `or`, and its * is `and`
        name = _BITWISE.get(op) or ("or" if op is operator.add else "and")
        return Value.of(kind, code.op(name, a.word, b.word))
    if kind.rank == Rank.FLOAT:
        x, y = (as_float(code, each, exactly=rank != Rank.FLOAT) for each in (a, b))
        return Value.of(kind, _float_arithmetic(code, op, x, y, by_zero))
    x, y = (keep_within(code, kind, as_int(code, each)) for each in (a, b))
    return Value.of(kind, keep_within(code, kind, _int_arithmetic(code, op, x, y, by_zero)))


def keep_within(code: Emitter, kind: Number, word: Word) -> Word:
    """Hand the trial over unless an integer fits its NumPy type. The interpreter reports it."""
    if kind.numpy and (limits := np.iinfo(kind.numpy)).min != -(2**63):
        span = min(limits.max, 2**63 - 1) - limits.min
        fits = code.compare("ule", code.op("sub", word, limits.min), span)
        code.guard(fits, "outgrows one of NumPy's small integers; int(x) gives one that grows")
    return word


def is_within(code: Emitter, word: Word, limit: float) -> Word:
    return code.compare("olt", code.native("llvm.fabs.f64", F64, word), float(limit))


def _int_arithmetic(
    code: Emitter, op: Operator, x: Word, y: Word, by_zero: type[Exception] | None
) -> Word:
    if op in _WHOLE and code.is_unchecked:
        return code.op(f"{_WHOLE[op]} nsw", x, y)
    if op in _WHOLE:
        pair = code.native(f"llvm.s{_WHOLE[op]}.with.overflow.i64", structure((I64, BIT)), x, y)
        code.guard(code.negate(code.extract(pair, 1, BIT)), OVERFLOW)
        return code.extract(pair, 0, I64)
    if op in _BITWISE:
        return code.op(_BITWISE[op], x, y)
    is_positive = (y.integer or 0) > 0
    if op in (operator.floordiv, operator.mod):
        if not is_positive:
            code.guard(code.compare("ne", y, 0), "divides by zero", by_zero)
            code.guard(code.compare("ne", x, -(2**63)), OVERFLOW)
        rest = code.op("srem", x, y)  # C rounds toward zero, and Python down
        is_down = code.compare("slt", rest if is_positive else code.op("xor", rest, y), 0)
        if not is_positive:
            is_down = code.op("and", is_down, code.compare("ne", rest, 0))
        if op is operator.mod:
            return code.op("add", rest, code.select(is_down, y, 0))
        return code.op("sub", code.op("sdiv", x, y), code.cast("zext", is_down, I64))
    if not is_positive:
        reason = _NEGATIVE_POWER if op is operator.pow else "shifts by a negative number of bits"
        code.guard(code.compare("sge", y, 0), reason)
    if op is operator.pow:
        code.covers_every_path &= is_positive  # or Python may go on with a float
        return code.call(_power, Value.of(INT, x), Value.of(INT, y)).word
    bits = code.native("llvm.smin.i64", I64, y, 63)
    if op is operator.rshift:
        return code.op("ashr", x, bits)
    shifted = code.op("shl", x, bits)
    code.guard(code.compare("eq", code.op("ashr", shifted, bits), x), OVERFLOW)
    code.guard(code.compare("eq", bits, y), OVERFLOW)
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


def _float_arithmetic(
    code: Emitter, op: Operator, x: Word, y: Word, by_zero: type[Exception] | None
) -> Word:
    if op in _WHOLE:
        return code.op(f"f{_WHOLE[op]}", x, y)
    if op is operator.pow:
        return finite(code, code.native("pow", F64, x, y))
    if op not in (operator.truediv, operator.floordiv, operator.mod):
        raise Fault("uses a float where only an int will do")
    code.guard(code.compare("une", y, 0.0), "divides by zero", by_zero)
    if op is operator.truediv:
        return code.op("fdiv", x, y)
    parts = code.call(_float_divmod, Value.of(FLOAT, x), Value.of(FLOAT, y)).parts
    return parts[op is operator.mod].word


def finite(code: Emitter, word: Word) -> Word:
    """Hand the trial over unless a C function's result is finite, as Python may raise an error."""
    code.guard(
        is_within(code, word, math.inf),
        "computes an infinite or undefined number; check the argument first",
    )
    return word


@Rule
def floor(code: Emitter, value: Value) -> Value:
    return Value.of(FLOAT, code.native("llvm.floor.f64", F64, as_float(code, value)))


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


def unary(op: Operator, code: Emitter, value: Value, /) -> Value:
    """Minus, plus, invert or abs."""
    value, kind = number(code, value)
    if kind.numpy:
        kind = numpy_result(op, kind)
    if kind.rank == Rank.BOOL and kind.numpy:
        return Value.of(kind, code.negate(value.word) if op is operator.invert else value.word)
    if kind.rank == Rank.FLOAT:
        if op is operator.invert:
            raise Fault("uses a float where only an int will do")
        if op is operator.abs:
            return Value.of(kind, code.native("llvm.fabs.f64", F64, value.word))
        return (
            Value.of(kind, code.assign(F64, f"fneg {value.word}")) if op is operator.neg else value
        )
    word = as_int(code, value)
    if op is operator.invert:
        word = code.op("xor", word, -1)
    elif op is not operator.pos:
        negated = _int_arithmetic(code, operator.sub, Word(I64, "0"), word, None)
        word = negated if op is operator.neg else code.native("llvm.smax.i64", I64, word, negated)
    return Value.of(INT if kind is BOOL else kind, keep_within(code, kind, word))


def compare(code: Emitter, op: Operator, a: Value, b: Value) -> Value:
    """Compare two values, each of which is a number or a union of Python's own numbers."""
    kinds, name = (*members_of(a.kind), *members_of(b.kind)), op.__name__
    if any(each.layout == (F64,) for each in kinds):
        x, y = (as_float(code, each, exactly=True) for each in (a, b))
        word = code.compare("une" if op is operator.ne else f"o{name}", x, y)
    else:
        x, y = (as_int(code, without_bools(code, each)) for each in (a, b))
        sign = "" if op in (operator.eq, operator.ne) else "u" if WORD in kinds else "s"
        word = code.compare(sign + name, x, y)
    is_numpy = any(getattr(each, "numpy", None) for each in kinds)
    return Value.of(number_kind(np.bool_) if is_numpy else BOOL, word)


def to_int(code: Emitter, value: Value, rounding: str = "trunc") -> Value:
    value, _ = number(code, value)
    if value.word.type != F64:
        return Value.of(INT, as_int(code, value))
    word = code.native(f"llvm.{rounding}.f64", F64, value.word)
    code.guard(is_within(code, word, 2**63), OVERFLOW)
    return Value.of(INT, code.cast("fptosi", word, I64))


def _operate(op: Operator, is_reflected: bool, code: Emitter, value: Value, other: Value, /) -> Any:
    other = plain(code, other)
    if isinstance(other.kind, Number):
        a, b = (other, value) if is_reflected else (value, other)
        return (compare if op in COMPARISONS else arithmetic)(code, op, a, b)
    # NumPy's scalars treat most other things as arrays.
    cls = other.kind.python_type
    defers = isinstance(other.kind, Known) or cls in (str, np.ndarray) or op is operator.mul
    if number(code, value)[1].numpy and not defers:
        raise Unsupported(f"combines {value.kind} from NumPy with {other.kind}", "call int() on it")
    return NotImplemented


def _truth(code: Emitter, value: Value, /) -> Value:
    if value.word.type == BIT:
        return Value.of(BOOL, value.word)
    is_float = value.word.type == F64
    return Value.of(
        BOOL, code.compare("une" if is_float else "ne", value.word, 0.0 if is_float else 0)
    )


@Rule
def word(code: Emitter, value: Value) -> Value:
    """The bits of an int or a float, for arithmetic that wraps around. `int` turns them back."""
    return Value.of(WORD, code.cast("bitcast", value.word, I64))


def _bits(name: str, code: Emitter, value: Value, /) -> Value:
    size = code.native("llvm.abs.i64", I64, as_int(code, value), False)
    if name == "bit_count":
        return Value.of(INT, code.native("llvm.ctpop.i64", I64, size))
    return Value.of(INT, code.op("sub", 64, code.native("llvm.ctlz.i64", I64, size, False)))


@Rule
def trailing_zeros(code: Emitter, bits: Value) -> Value:
    return Value.of(INT, code.native("llvm.cttz.i64", I64, bits.word, False))


_SHARED: dict[str, Any] = {
    **{f"__{op.__name__}__": Rule(partial(_operate, op, False)) for op in COMPARISONS},
    **{f"__{name}__": Rule(partial(_operate, op, False)) for op, name in OPERATORS.items()},
    **{f"__r{name}__": Rule(partial(_operate, op, True)) for op, name in OPERATORS.items()},
    **{
        f"__{op.__name__}__": Rule(partial(unary, op))
        for op in (operator.neg, operator.pos, operator.invert, operator.abs)
    },
    "__bool__": Rule(_truth),
    "__int__": Rule(lambda code, x, /: to_int(code, x)),
    "__float__": Rule(lambda code, x, /: Value.of(FLOAT, as_float(code, x))),
}
_OF_INTS = {name: Rule(partial(_bits, name)) for name in ("bit_count", "bit_length")}
_OF_FLOATS = {"is_integer": lambda x, /: abs(x) < math.inf and floor(x) == x}
_item = Rule(lambda code, x, /: Value.of((BOOL, INT, FLOAT)[number(code, x)[1].rank], x.word))
METHODS: dict[type, dict[str, Any]] = {
    bool: _SHARED,
    int: _SHARED | _OF_INTS,
    float: _SHARED | _OF_FLOATS,
    **{cls: _SHARED | {"item": _item} for cls in NUMPY_TYPES},
}
