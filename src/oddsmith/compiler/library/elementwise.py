"""NumPy's operators, and its functions that work on each element in turn."""

import math
import operator
from functools import partial
from typing import Any

import numpy as np

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Unsupported
from oddsmith.compiler.core.intrinsics import require
from oddsmith.compiler.core.kinds import Value
from oddsmith.compiler.core.members import COMPARISONS, OPERATORS, plain
from oddsmith.compiler.core.merging import cases, splitting
from oddsmith.compiler.values.arrays import Array, cast, new_array, shape_of, uncaught, unfilled
from oddsmith.compiler.values.numbers import INT, Number, Operator, Rank, numpy_result
from oddsmith.compiler.values.sequences import Seq
from oddsmith.compiler.values.tuples import Tuple


def _operand(code: Emitter, value: Value) -> Value:
    value = plain(code, value)
    if type(value.constant) is np.ndarray and not value.constant.ndim:
        return _operand(code, code.constant(value.constant[()]))
    if isinstance(value.kind, Seq | Tuple):
        return code.call(new_array, value)
    if not isinstance(value.kind, Array | Number):
        raise Unsupported(f"gives {value.kind} to NumPy", "write a loop")
    return value


def _ndim(value: Value) -> int:
    return value.form.ndim if isinstance(value.kind, Array) else 0


def _item(value: Value) -> Any:
    return value.form.item if _ndim(value) else value.kind


def _mapped(op: Operator, original: Operator, code: Emitter, /, *values: Value) -> Value:
    """Apply `op` to each element. NumPy's `original` function decides the result's dtype."""
    operands = [_operand(code, each) for each in values]
    item = numpy_result(original, *map(_item, operands))
    if item.rank == Rank.INT:  # NumPy refuses an int that does not fit, even if it goes unused
        for each in (it for it in operands if it.kind is INT):
            cast(item, code, each)
    if not _ndim(widest := max(operands, key=_ndim)):
        return cases(code, code.call(op, *operands), partial(cast, item, code))
    for each in filter(_ndim, operands):
        for size, full in zip(shape_of(each)[::-1], shape_of(widest)[::-1], strict=False):
            code.guard(
                code.compare("eq", size.word, full.word), "broadcasts an array; write a loop"
            )
    result = unfilled(code, Tuple.of(*shape_of(widest)), item)
    code.call(_apply, op, result, Tuple.of(*operands))
    return result


@Rule
def _rows_of(code: Emitter, operands: Value, result: Value, position: Value) -> Value:
    """Each operand's row at `position`. An operand with fewer axes is broadcast whole."""
    return Tuple.of(
        *(
            code.call(operator.getitem, each, position) if _ndim(each) == _ndim(result) else each
            for each in operands.parts
        )
    )


def _apply(op: Operator, result: Any, operands: tuple[Any, ...]) -> None:
    for position in range(len(result)):
        if result.ndim == 1:
            result[position] = op(*_rows_of(operands, result, position))
        else:
            _apply(op, result[position], _rows_of(operands, result, position))


def _operate(op: Operator, code: Emitter, /, *operands: Value) -> Value:
    if op is operator.pow and any(_item(_operand(code, it)).rank != Rank.INT for it in operands):
        raise Unsupported("takes powers of floats in an array", "multiply, or write a loop")
    return _mapped(op, op, code, *operands)


def _reflected(op: Operator, code: Emitter, array: Value, other: Value, /) -> Value:
    return _operate(op, code, other, array)


def _in_place(op: Operator, code: Emitter, array: Value, other: Value, /) -> Value:
    result = _operate(op, code, array, other)
    if result.form != array.form:
        raise Unsupported("changes the type of an array in place", "make it with that dtype")
    code.call(operator.setitem, array, slice(None), result)
    return array


def _check_order(a: Any, b: Any) -> None:
    """Hand over for NaN, or for 0.0 against -0.0, where NumPy's choice depends on the machine."""
    is_alike = a == b and math.copysign(1, a) == math.copysign(1, b)
    require(a < b or a > b or is_alike, "compares NaN, or zeros of both signs, in an array")


def _larger(a: Any, b: Any) -> Any:
    _check_order(a, b)
    return a if a > b else b


def _smaller(a: Any, b: Any) -> Any:
    _check_order(a, b)
    return a if a < b else b


def _rounded(to_whole: Operator, x: Any) -> Any:
    """Round a float to a whole float, keeping the sign of a zero as NumPy does."""
    return math.copysign(to_whole(x), x) if isinstance(x, float) and math.isfinite(x) else x


def _sign(x: Any) -> int:
    require(x == x, "takes the sign of NaN")
    return 1 if x > 0 else -1 if x < 0 else 0


def _either(condition: Any, a: Any, b: Any) -> Any:
    return a if condition else b


@splitting(3)
def _where(code: Emitter, condition: Value, /, *choices: Value) -> Value:
    if len(choices) != 2:
        return code.call(np.nonzero, condition, *choices)
    result = _mapped(_either, lambda *ones: np.where(*ones)[()], code, condition, *choices)
    if not _ndim(result):
        raise Unsupported("calls `where` on numbers alone", "write `a if condition else b`")
    return result


_UNARY: tuple[Operator, ...] = (operator.abs, operator.invert, operator.neg)
_BY_ELEMENT: dict[Any, Operator] = {
    np.absolute: abs,
    np.add: operator.add,
    np.divide: operator.truediv,
    np.mod: operator.mod,
    np.multiply: operator.mul,
    np.subtract: operator.sub,
    np.ceil: lambda x: _rounded(math.ceil, x),
    np.floor: lambda x: _rounded(math.floor, x),
    np.isnan: lambda x: x != x,
    np.logical_and: lambda a, b: bool(a and b),
    np.logical_not: operator.not_,
    np.logical_or: lambda a, b: bool(a or b),
    np.maximum: _larger,
    np.minimum: _smaller,
    np.round: lambda x: _rounded(round, x),
    np.sign: _sign,
}


def _function(ufunc: Any, code: Emitter, /, *operands: Value) -> Value:
    if len(operands) != getattr(ufunc, "nin", 1):
        raise Unsupported(f"calls `{ufunc.__name__}` with options", "do without them")
    return _mapped(_BY_ELEMENT[ufunc], ufunc, code, *operands)


METHODS: dict[type, dict[str, Any]] = {
    np.ndarray: {
        **{f"__{op.__name__}__": Rule(partial(_operate, op)) for op in (*COMPARISONS, *_UNARY)},
        **{f"__{name}__": Rule(partial(_operate, op)) for op, name in OPERATORS.items()},
        **{f"__r{name}__": Rule(partial(_reflected, op)) for op, name in OPERATORS.items()},
        **{f"__i{name}__": Rule(partial(_in_place, op)) for op, name in OPERATORS.items()},
    }
}
FUNCTIONS: dict[Any, Any] = {
    **{ufunc: uncaught(splitting(2)(partial(_function, ufunc))) for ufunc in _BY_ELEMENT},
    np.clip: uncaught(
        lambda x, low, high, /: np.minimum(np.maximum(np.asarray([x])[0], low), high)
    ),
    np.where: _where,
}
