"""Reading and writing an array's elements: by position, slice, mask or list."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import CHANGES_SHARED, Fault, Unsupported
from oddsmith.compiler.core.intrinsics import require
from oddsmith.compiler.core.kinds import Value
from oddsmith.compiler.core.llvm import Word
from oddsmith.compiler.core.members import plain
from oddsmith.compiler.core.merging import cases, splitting
from oddsmith.compiler.values import lists, ranges
from oddsmith.compiler.values.arrays import (
    DATA,
    Array,
    Labels,
    as_labels,
    as_row,
    cast,
    fill,
    item_type,
    like,
    new_array,
    shape_of,
    with_rows,
)
from oddsmith.compiler.values.numbers import (
    INT,
    Number,
    Rank,
    index,
)
from oddsmith.compiler.values.ranges import Slice
from oddsmith.compiler.values.sequences import in_range
from oddsmith.compiler.values.tuples import Tuple


def _keys(key: Value) -> Sequence[Value]:
    return key.parts if isinstance(key.kind, Tuple) else [key]


def _whole_key(code: Emitter, key: Value) -> Value:
    def whole(each: Value) -> Value:
        if not isinstance(kind := plain(code, each).kind, Number) or kind.rank == Rank.BOOL:
            raise Unsupported(f"indexes an array with {each.kind}", "pick its elements in a loop")
        return Value.of(INT, index(code, each))

    return cases(code, key, whole)


def _position(code: Emitter, array: Value, axis: int, key: Value) -> Word:
    if not isinstance(array.kind, Array) or axis >= array.form.ndim:
        raise Fault("gives an array too many indices")
    return in_range(code, _whole_key(code, key).word, shape_of(array)[axis].word)


def _row(code: Emitter, array: Value, axis: int, position: Word) -> Value:
    """The array at `position` along one axis: a view with one axis fewer, or a number."""
    (item, ndim), (data, is_writable, *rest) = array.form, array.words
    shape, strides = rest[:ndim], rest[ndim:]
    data = code.offset(data, code.op("mul nsw", position, strides.pop(axis)))
    del shape[axis]
    if not shape:
        return code.load(item, data, DATA.region)
    return Value(Array.having(item, len(shape)), (data, is_writable, *shape, *strides))


@splitting(2)
def _take(code: Emitter, array: Value, key: Value, /) -> Value:
    """An element, a view, or a copy of the rows that a mask or a list picks."""
    if _picks_many(key):
        return code.call(_gather, array, code.call(new_array, key))
    axis = 0
    for each in _keys(key):
        if type(each.kind) is Slice and isinstance(array.kind, Array) and axis < array.form.ndim:
            start, _, step, size = ranges.positions(code, each, shape_of(array)[axis]).words
            words, stride = list(array.words), 2 + array.form.ndim + axis
            words[0] = code.offset(words[0], code.op("mul", start, words[stride]))
            words[2 + axis], words[stride] = size, code.op("mul", step, words[stride])
            array, axis = Value(array.kind, tuple(words)), axis + 1
        else:
            array = _row(code, array, axis, _position(code, array, axis, each))
    return array


@splitting(3)
def _assign(code: Emitter, array: Value, key: Value, value: Value, /) -> None:
    if _picks_many(key):
        code.call(_scatter, array, code.call(new_array, key), value)
        return
    keys = _keys(key)
    if len(keys) < array.form.ndim or any(type(each.kind) is Slice for each in keys):
        is_many = not isinstance(plain(code, value).kind, Number)
        value = code.call(new_array, value) if is_many else value  # a copy, as they may overlap
        code.call(_spread if is_many else fill, code.call(_take, array, key), value)
        return
    row = code.call(_take, array, Tuple.of(*keys[:-1]))
    position, (data, is_writable, _, stride) = _position(code, row, 0, keys[-1]), row.words
    code.guard(is_writable, CHANGES_SHARED)
    address = code.offset(data, code.op("mul nsw", position, stride))
    code.store(cast(row.form.item, code, value), address, DATA.region)


def _picks_many(key: Value) -> bool:
    return isinstance(key.kind, Array) or key.kind.python_type is list


@splitting(2)
def _picked(code: Emitter, array: Value, key: Value, /) -> Value:
    """The positions of the rows that a mask or a list of indices picks."""
    if (item := key.form.item).rank == Rank.FLOAT:
        raise Fault("indexes an array with floats")
    return code.call(_masked if item.rank == Rank.BOOL else _listed, code.call(len, array), key)


def _masked(size: int, mask: Any) -> list[int]:
    require(len(mask) == size, "indexes an array with a mask of another length")
    return [position for position in range(size) if mask[position]]


def _listed(size: int, positions: Any) -> list[int]:
    return [range(size)[each] for each in positions]


def _gather(array: Any, key: Any) -> Any:
    if key.ndim > 1:
        return _flat(array, key)[key.flatten()]
    return like(array, [array[position] for position in _picked(array, key)])


def _flat(array: Any, mask: Any) -> Any:
    is_mask = item_type(mask) is np.bool_
    require(
        is_mask and mask.shape == array.shape,
        "indexes an array with an array that is not 1-D; write a loop",
    )
    return as_row(array)


def _scatter(array: Any, key: Any, values: Any) -> None:
    if key.ndim > 1:
        _flat(array, key)[key.flatten()] = values
        return
    positions = _picked(array, key)
    rows = with_rows(array, len(positions))
    rows[:] = values
    for row, position in enumerate(positions):
        array[position] = rows[row]


def _spread(array: Any, values: Any) -> None:
    require(array.shape == values.shape, "broadcasts an array; write a loop")
    for position, value in enumerate(values):
        array[position] = value


@splitting(2)
def _take_labels(code: Emitter, labels: Value, key: Value, /) -> Value:
    if _picks_many(key):
        return as_labels(code, code.call(_gather_labels, labels, code.call(new_array, key)))
    return code.call(lists.get_item, labels, _whole_key(code, key))


def _gather_labels(labels: Any, key: Any) -> list[Any]:
    require(key.ndim == 1, "indexes an array with an array that is not 1-D; write a loop")
    return [labels[position] for position in _picked(labels, key)]


def _matches(labels: Any, text: Any) -> Any:
    is_plain = isinstance(text, str) and not text.endswith("\0")
    require(
        is_plain, "compares an array of strings or objects with something other than a plain string"
    )
    return like(np.empty(0, np.bool_), [each == text for each in labels])


METHODS: dict[type, dict[str, Any]] = {
    np.ndarray: {"__getitem__": _take, "__setitem__": _assign},
    Labels: {
        **dict.fromkeys(vars(np.ndarray)),
        "__getitem__": _take_labels,
        "__eq__": lambda labels, text, /: _matches(labels, text),
        "__ne__": lambda labels, text, /: ~_matches(labels, text),
        "copy": Rule(lambda code, labels, /: as_labels(code, code.call(list, labels))),
        "tolist": lambda labels, /: list(labels),
        "__contains__": lambda labels, text, /: bool(_matches(labels, text).any()),
        **{name: lists.METHODS[tuple][name] for name in ("__iter__", "__len__")},
    },
}
