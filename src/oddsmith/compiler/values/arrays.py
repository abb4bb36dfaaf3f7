"""NumPy's arrays, as models use them: tables to look things up in, and small scratch space."""

import math
import operator
from collections.abc import Iterator, Sequence
from functools import partial, wraps
from typing import Any, ClassVar, NamedTuple

import numpy as np

from oddsmith.compiler.core.compilation import Compilation
from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Fault, Unsupported
from oddsmith.compiler.core.image import Datum, Image
from oddsmith.compiler.core.intrinsics import require
from oddsmith.compiler.core.kinds import NOTHING, Kind, Record, Value, members_of
from oddsmith.compiler.core.llvm import Word
from oddsmith.compiler.core.merging import cases, splitting
from oddsmith.compiler.values import exceptions, tuples
from oddsmith.compiler.values.memory import Buffer
from oddsmith.compiler.values.numbers import (
    BOOL,
    FLOAT,
    INT,
    NUMPY_TYPES,
    Number,
    Rank,
    as_float,
    index,
    keep_within,
    number,
    number_kind,
    to_int,
)
from oddsmith.compiler.values.ranges import Range
from oddsmith.compiler.values.sequences import Seq
from oddsmith.compiler.values.tuples import Tuple

DATA = Buffer(None, "array")
# NumPy converts an object that has one of these methods, instead of storing it as it is.
_NOT_OF_OBJECTS = ("__array__", "__float__", "__getitem__", "__index__")
# A flag that NumPy may hold some array in column-major order, which compiled code never allocates.
BY_COLUMNS = "by columns"


class Form(NamedTuple):
    """The form of an `Array`: the kind of its elements, and its number of dimensions."""

    item: Number
    ndim: int


class Array(Record):
    """An array of numbers.

    Its parts are its address, whether it is writable, its shape, and its strides in words.
    """

    python_type: ClassVar[type] = np.ndarray

    @classmethod
    def having(cls, item: Number, ndim: int) -> "Array":
        return cls((DATA, BOOL, *[INT] * (2 * ndim)), Form(item, ndim))

    def holds(self, thing: Any) -> bool:
        return type(thing) is np.ndarray and _kind_for(thing) == self

    def freeze(self, image: Image, thing: Any) -> Sequence[Datum]:
        dtype = float if self.form.item.rank == Rank.FLOAT else np.int64
        data = image.shared(thing, lambda: thing.astype(dtype, order="C").ravel())
        strides = (math.prod(thing.shape[axis + 1 :]) for axis in range(thing.ndim))
        return data, False, *thing.shape, *strides

    def attribute(self, code: Emitter, value: Value, name: str) -> Value | None:
        shape = Tuple.of(*shape_of(value))
        if name == "T":
            code.compilation.cell(BY_COLUMNS).raise_flag()
            return code.call(transposed_view, value)
        if name in ("ndim", "size"):
            return code.call(len if name == "ndim" else math.prod, shape)
        return shape if name == "shape" else None

    def __str__(self) -> str:
        return "an array"


def _kind_for(array: Any) -> Kind | None:
    if array.dtype.type not in NUMPY_TYPES or not array.ndim:
        return None
    if not (array.dtype.isnative and array.flags.aligned):  # NumPy sums these in another order
        return None
    if array.dtype == np.uint64 and array.size and array.max() >= 2**63:
        return None
    return Array.having(number_kind(array.dtype.type), array.ndim)


class Labels(np.ndarray[Any, Any]):
    """Stands for a 1-D array of strings or objects, which can be indexed and compared."""


def classify(compilation: Compilation, thing: Any) -> Kind | None:
    if type(thing) is np.ndarray and thing.dtype.kind == "U" and thing.ndim == 1:
        return _Strings(compilation.admit(compilation.cell(), [np.str_()]), Labels)
    if type(thing) is np.ndarray and thing.ndim > 1 and not thing.flags.c_contiguous:
        compilation.cell(BY_COLUMNS).raise_flag()
    return _kind_for(thing) if type(thing) is np.ndarray else None


class _Strings(Seq):
    def holds(self, thing: Any) -> bool:
        return type(thing) is np.ndarray and thing.dtype.kind == "U" and thing.ndim == 1

    def attribute(self, code: Emitter, value: Value, name: str) -> Value | None:
        if name in ("ndim", "size", "shape"):
            size = code.call(len, value)
            return code.constant({"ndim": 1, "size": size, "shape": Tuple.of(size)}[name])
        return super().attribute(code, value, name)

    def __str__(self) -> str:
        return "an array of strings or objects"


def uncaught(compiled: Any) -> Rule:
    """Wrap a rule or a twin so that its exceptions hand the trial over.

    NumPy might raise a different exception there, or none.
    """

    def emit(code: Emitter, /, *values: Value, **named: Value) -> Any:
        try:
            with exceptions.handing_over(code, Exception, True):
                if isinstance(compiled, Rule):
                    return compiled.emit(code, *values, **named)
                return code.call(compiled, *values, **named)
        except Fault as fault:
            fault.error = None
            raise

    return Rule(wraps(compiled.emit)(emit) if isinstance(compiled, Rule) else emit)


def all_uncaught(table: dict[Any, Any]) -> dict[Any, Any]:
    return {key: uncaught(compiled) for key, compiled in table.items()}


def shape_of(array: Value) -> Sequence[Value]:
    return array.parts[2 : 2 + array.form.ndim]


@splitting()
def transposed_view(code: Emitter, array: Value, /) -> Value:
    """The transpose, for twins that never show it to the model. `.T` also sets `BY_COLUMNS`."""
    ndim, (data, is_writable, *rest) = array.form.ndim, array.words
    return Value(array.kind, (data, is_writable, *rest[:ndim][::-1], *rest[ndim:][::-1]))


def _is_packed(shape: Any, strides: Any) -> bool:
    return all(stride == math.prod(shape[axis + 1 :]) for axis, stride in enumerate(strides))


@splitting()
def as_row(code: Emitter, array: Value, /) -> Value:
    """A view of all the elements, whether or not NumPy could give one."""
    shape, size = shape_of(array), code.call(getattr, array, "size")
    is_packed = code.call(_is_packed, Tuple.of(*shape), Tuple.of(*array.parts[2 + len(shape) :]))
    code.guard(is_packed.word, "reshapes a view of an array; flatten it first")
    words = *array.words[:2], size.word, code.constant(1).word
    return Value(Array.having(array.form.item, 1), words)


@splitting()
def with_rows(code: Emitter, array: Value, count: Value, /) -> Value:
    """An unfilled array like this one, but for the number of its rows."""
    return unfilled(code, Tuple.of(count, *shape_of(array)[1:]), array.form.item)


def like(array: Any, rows: list[Any]) -> Any:
    """An array of the same type as this one, with other rows."""
    result = with_rows(array, len(rows))
    for position, each in enumerate(rows):
        result[position] = each
    return result


@splitting()
def item_type(code: Emitter, array: Value, /) -> type:
    cls: type = array.form.item.python_type
    return cls


def cast(item: Number, code: Emitter, value: Value, /) -> Value:
    value, _ = number(code, value)
    if item.rank == Rank.BOOL:
        return Value(item, code.call(bool, value).words)
    if item.rank == Rank.FLOAT:
        return Value.of(item, as_float(code, value))
    return Value.of(item, keep_within(code, item, to_int(code, value).word))


@splitting(2)
def _as_item(code: Emitter, array: Value, value: Value, /) -> Value:
    return (
        value if isinstance(value.kind, Array | Seq | Tuple) else cast(array.form.item, code, value)
    )


def fill(array: Any, value: Any, /) -> None:
    item = _as_item(array, value)  # which may fail even if the array is empty
    for position in range(len(array)):
        array[position] = item


def item_of(dtype: Any) -> Number:
    thing = dtype.constant if isinstance(dtype, Value) else dtype
    if not isinstance(thing, type | str | np.dtype):
        raise Unsupported("makes an array whose dtype is not a constant", "name the dtype")
    try:
        found = np.dtype(thing)
    except (TypeError, ValueError, SyntaxError):
        raise Unsupported(f"gives NumPy the option {thing!r}", "do without it") from None
    if not found.isnative:
        raise Unsupported("makes an array whose bytes are swapped", "use a plain dtype")
    return number_kind(found.type)


def size_from(code: Emitter, value: Value) -> Value:
    """An int that is a size or an axis, for which NumPy takes no bool."""

    def whole(each: Value) -> Value:
        if each.kind is BOOL:
            raise Fault("gives NumPy a bool for a size or an axis")
        return Value.of(INT, index(code, each))

    return cases(code, value, whole)


def unfilled(code: Emitter, shape: Value, item: Number) -> Value:
    given = tuples.parts_of(code, shape) or [shape]
    sizes = [size_from(code, each).word for each in given]
    size, strides = code.constant(1), list[Word]()
    for each in reversed(sizes):
        code.guard(code.compare("sge", each, 0), "gives an array a negative size")
        strides.insert(0, size.word)
        size = code.call(operator.mul, size, Value.of(INT, each))
    code.guard(code.compare("ult", size.word, 2**32), "makes a huge array")
    words = code.allocate(size.word), code.constant(True).word, *sizes, *strides
    return Value(Array.having(item, len(sizes)), words)


def _full(code: Emitter, shape: Value, fill_value: Any, dtype: Any = None) -> Value:
    value = code.constant(fill_value)
    array = unfilled(code, shape, _default_item(value.kind) if dtype is None else item_of(dtype))
    code.call(fill, array, value)
    return array


def _filled(value: int, code: Emitter, shape: Value, dtype: Any = float) -> Value:
    return _full(code, shape, value, dtype)


def _default_item(kind: Kind) -> Number:
    """The dtype that NumPy would pick. It is an obstacle if that depends on a trial's values."""
    members = members_of(kind)
    if not all(isinstance(each, Number) for each in members):
        raise Unsupported(f"makes an array of {kind}", "use a list")
    if len(items := {item_of(each.python_type) for each in members}) > 1:
        raise Unsupported(f"makes an array of {kind}", "give it a dtype")
    return items.pop()


def _items_kind(code: Emitter, source: Value) -> Kind:
    if isinstance(source.kind, Tuple):
        return tuples.as_sequence(code, source).kind.cells["items"].kind
    if not isinstance(source.kind, Seq | Range):
        raise Unsupported(f"makes an array from {source.kind}", "make it from a list")
    return INT if isinstance(source.kind, Range) else source.kind.items.kind


def _labels(code: Emitter, source: Value) -> Value | None:
    """The array of some strings or plain objects. Beside strings, NumPy makes ints strings too."""
    if not isinstance(source.kind, Seq | Tuple):
        return None
    classes = [
        it
        for each in members_of(_items_kind(code, source))
        for it in getattr(each, "classes", [each.python_type])
    ]
    if str in classes and {*classes} <= {str, int}:
        code.compilation.cell(np.str_).raise_flag()
        return as_labels(code, code.call(_as_strings, source))
    is_object = (not any(hasattr(cls, it) for it in _NOT_OF_OBJECTS) for cls in classes)
    return as_labels(code, code.call(list, source)) if classes and all(is_object) else None


def as_labels(code: Emitter, items: Value) -> Value:
    """A new list, seen as an array."""
    return Value(_Strings(items.kind.cells["items"], Labels), items.words)


def _as_strings(items: Any) -> list[str]:
    require(any(isinstance(each, str) for each in items), "makes an array of numbers or strings")
    texts = [str(each) for each in items]
    require(
        not any(each.endswith("\0") for each in texts), "puts a string ending in NUL in an array"
    )
    return texts


@uncaught
@splitting()
def new_array(code: Emitter, source: Value, /, dtype: Any = None) -> Value:
    if dtype is None and (labels := _labels(code, source)):
        return labels
    shape, inner = list[Value](), source
    while not isinstance(inner.kind, Array):
        shape.append(size := code.call(len, inner))
        if (kind := _items_kind(code, inner)) is NOTHING:
            kind = FLOAT
        if isinstance(kind, Array | Seq | Tuple | Range) or (dtype is None and kind is not FLOAT):
            reason = "makes an array from an empty list; test for an empty list first"
            code.guard(code.call(bool, size).word, reason)
        if dtype is None and {*members_of(kind)} == {INT, FLOAT} and len(shape) == 1:
            code.call(_require_a_float, inner)
            kind = FLOAT
        if not isinstance(kind, Array | Seq | Tuple | Range):
            break
        inner = code.call(operator.getitem, inner, 0)
    else:
        shape, kind = [*shape, *shape_of(inner)], inner.form.item
    array = unfilled(
        code, Tuple.of(*shape), _default_item(kind) if dtype is None else item_of(dtype)
    )
    code.call(_copy_into, array, source)
    return array


def _require_a_float(items: Any) -> None:
    is_mixed = any(isinstance(each, float) for each in items)
    require(is_mixed, "makes an array of ints that might have been floats; give it a dtype")


def _copy_into(array: Any, source: Any) -> None:
    fits = (
        array.shape == source.shape if isinstance(source, np.ndarray) else len(array) == len(source)
    )
    require(fits, "makes an array from rows of different lengths")
    for position, each in enumerate(source):
        if array.ndim == 1:
            array[position] = each
        else:
            _copy_into(array[position], each)


def _only_element(array: Any, /) -> Any:
    require(array.size == 1, "uses an array as one value")
    return array.flatten()[0]


def rows_of(array: Any, /) -> Iterator[Any]:
    return (array[position] for position in range(len(array)))


METHODS: dict[type, dict[str, Any]] = {
    np.ndarray: {
        "__bool__": lambda array, /: bool(_only_element(array)),
        "__contains__": lambda array, value, /: bool((array == value).any()),
        "__iter__": rows_of,
        "__len__": Rule(lambda code, array, /: array.parts[2]),
        "fill": Rule(
            lambda code, array, value, /: code.call(
                fill, array, cases(code, value, partial(cast, array.form.item, code))
            )
        ),
        "item": lambda array, /: _only_element(array).item(),
    },
}
FUNCTIONS: dict[Any, Any] = {
    cls: splitting()(partial(cast, number_kind(cls))) for cls in (np.bool_, np.int64, np.float64)
}
FUNCTIONS[np.array] = new_array
FUNCTIONS |= all_uncaught(
    {
        np.empty: Rule(lambda code, shape, dtype=float: unfilled(code, shape, item_of(dtype))),
        np.full: Rule(_full),
        np.ones_like: lambda array, /: np.ones(np.shape(array), item_type(np.asarray(array))),
        np.zeros_like: lambda array, /: np.zeros(np.shape(array), item_type(np.asarray(array))),
        np.shape: lambda array, /: np.asarray(array).shape,
        np.ones: Rule(partial(_filled, 1)),
        np.zeros: Rule(partial(_filled, 0)),
    }
)
