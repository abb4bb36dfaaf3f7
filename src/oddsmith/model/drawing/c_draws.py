"""The commonest draws as built-in functions, so that an interpreted trial is as quick as `random`.

They are Numba functions written against Python's C API, so each object appears as its address. Each
works on a block of 64-bit words: four for the stream's state, followed by those indexed below. Any
unusual call, such as one with a keyword or with no draws left, is passed to a Python function that
gives the same draws.
"""

import ctypes
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import numpy as np
from numba import carray, types
from numpy.typing import NDArray

from oddsmith.jit import c_function, inlined, jitable, kernel
from oddsmith.model.patching import made_once
from oddsmith.random import variates
from oddsmith.random.native import pointer_to, seed_stream, stack_word, stream_at
from oddsmith.random.streams import Key
from oddsmith.sampling.discrete import Discrete
from oddsmith.sampling.methods import alias

DRAWS_LEFT, _MAX_DRAWS, NEXT_TRIAL, _KEY = 4, 5, 6, 7
# The block ends with the addresses of these objects, which vary by process.
_OBJECTS = int, float, list, tuple, str, range, Discrete, "_alias_and_labels", None
_INT, _FLOAT, _LIST, _TUPLE, _STR, _RANGE, _TABLE, _ALIAS, _NONE = range(11, 20)

NAMES = (
    *("below", "die", "randint", "randrange", "chance", "uniform", "choice", "shuffle", "draw"),
    *("random", "_normal", "_exponential"),
)
_BELOW, _DIE, _RANDINT, _RANDRANGE, _CHANCE, _BETWEEN, _CHOICE, _SHUFFLE, _DRAW = range(9)
UNIFORM, NORMAL, EXPONENTIAL = range(9, 12)  # these take no arguments
_WORD, _START = 12, 13  # give a raw word without counting a draw; start the next trial
_MODES = (*NAMES, "word", "start")

_TYPE_AT = object.__basicsize__ - 8
_LARGEST = 2**52  # an int argument must be smaller than this in magnitude
_NOT_A_SMALL_INT = -(2**63)  # in place of any other argument
_FAILED = -1  # in place of a result, once an exception is set
_FAST_CALL_WITH_KEYWORDS = 0x82

Block = NDArray[np.int64]


def new_block(key: Key, first: int, max_draws: int) -> Block:
    """A block for consecutive trials from `first`. The built-in `start` begins each trial."""
    words = [0] * 4 + [max_draws, max_draws, first, *key, *map(id, _OBJECTS)]
    return np.array(words, np.uint64).view(np.int64)


def builtin(name: str, block: ContextVar[int], otherwise: Callable[..., Any]) -> Any:
    """The built-in function for the draw `name`.

    At each call it reads a block's address from `block`. If that is 0, it calls `otherwise`.
    """
    return _new_function(_definition(name), (block, otherwise, _MODES.index(name)), None)


def in_python(thing: Any) -> Any:
    """The `otherwise` of a function that `builtin` made. Anything else is returned as it is."""
    parts = getattr(thing, "__self__", None)
    return parts[1] if type(parts) is tuple and thing.__name__ in NAMES else thing


class _Definition(ctypes.Structure):
    _fields_ = (
        *(("name", ctypes.c_char_p), ("function", ctypes.c_void_p)),
        *(("flags", ctypes.c_int), ("doc", ctypes.c_char_p)),
    )


@made_once
def _definition(name: str) -> Any:
    return ctypes.pointer(
        _Definition(name.encode(), _machine_code().address, _FAST_CALL_WITH_KEYWORDS)
    )


@made_once
def _machine_code() -> Any:
    return c_function(_call, words=4)


_new_function = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.POINTER(_Definition), ctypes.py_object, ctypes.c_void_p
)(("PyCFunction_NewEx", ctypes.pythonapi))


def _api(name: str, count: int, result: Any = types.int64, given: Any = types.int64) -> Any:
    return types.ExternalFunction(name, result(*[given] * count))


_vector_call, _attribute = _api("PyObject_Vectorcall", 4), _api("PyObject_GetAttr", 2)
_context_value, _tuple_item = _api("PyContextVar_Get", 3, types.int32), _api("PyTuple_GetItem", 2)
_keep, _drop = _api("Py_IncRef", 1, types.void), _api("Py_DecRef", 1, types.void)
_as_int, _as_float = (
    _api("PyLong_AsLongLongAndOverflow", 2),
    _api("PyFloat_AsDouble", 1, types.float64),
)
_new_int, _new_word = _api("PyLong_FromLongLong", 1), _api("PyLong_FromUnsignedLongLong", 1)
_new_float, _new_bool = (
    _api("PyFloat_FromDouble", 1, given=types.float64),
    _api("PyBool_FromLong", 1),
)
_length, _item = _api("PySequence_Size", 1), _api("PySequence_GetItem", 2)
_set_item, _clear_error = _api("PyList_SetItem", 3, types.int32), _api("PyErr_Clear", 0, types.void)


def _call(own: int, arguments: int, count: int, keywords: int) -> int:
    """The C function behind every built-in. `own` is the tuple (block, otherwise, mode)."""
    scratch = stack_word()
    _context_value(_tuple_item(own, 0), 0, scratch)
    held = pointer_to(scratch)[0]
    address = _as_int(held, scratch)
    _drop(held)
    if address and not keywords and count <= 2:
        first = pointer_to(arguments)[0] if count else 0
        second = pointer_to(arguments + 8)[0] if count == 2 else 0
        mode = _as_int(_tuple_item(own, 2), scratch)
        result = _draw(carray(pointer_to(address), _NONE + 1), mode, first, second, scratch)
        if result:
            return 0 if result == _FAILED else result
    return _vector_call(_tuple_item(own, 1), arguments, count, keywords)  # type: ignore[no-any-return]


@inlined
def _draw(block: Block, mode: int, first: int, second: int, scratch: int) -> Any:
    """The result, or 0 to fall back to Python with nothing drawn. A missing argument is 0."""
    if mode == _START:
        key = block[_KEY], block[_KEY + 1], block[_KEY + 2], block[_KEY + 3]
        seed_stream(stream_at(block), key, block[NEXT_TRIAL])
        block[NEXT_TRIAL], block[DRAWS_LEFT] = block[NEXT_TRIAL] + 1, block[_MAX_DRAWS]
        return _none(block)
    if mode == _WORD:
        return _new_word(np.int64(stream_at(block).word()))
    if block[DRAWS_LEFT] <= 0 or (first == 0) != (mode >= UNIFORM):
        return 0
    if mode >= UNIFORM:
        return _new_float(_variate(block, mode))
    if mode <= _RANDRANGE:
        return _integer(block, mode, _whole(block, first, scratch), second, scratch)
    if mode == _BETWEEN:
        low, high = (
            _real(block, first, scratch),
            _real(block, second, scratch) if second else np.nan,
        )
        return _new_float(low + (high - low) * _uniform(_bits(block))) if low <= high else 0
    if second:
        return 0
    if mode == _CHANCE:
        p = _real(block, first, scratch)
        if not 0 <= p < 1:
            return 0
        block[DRAWS_LEFT] -= 1
        return _new_bool(np.int64(stream_at(block).word() < np.uint64(p * 2.0**64)))
    return (
        _from_table(block, first, scratch) if mode == _DRAW else _from_sequence(block, mode, first)
    )


@inlined
def _from_table(block: Block, table: int, scratch: int) -> Any:
    if pointer_to(table + _TYPE_AT)[0] != block[_TABLE]:
        return 0
    pair = _attribute(table, block[_ALIAS])
    if not pair:  # an exception such as KeyboardInterrupt, which must propagate
        return _FAILED
    address, labels = _as_int(_tuple_item(pair, 0), scratch), _tuple_item(pair, 1)
    _drop(pair)  # the table still holds it
    if not address:
        return 0
    block[DRAWS_LEFT] -= 1
    words = carray(pointer_to(address), 2**40).view(np.uint64)
    index = np.int64(alias.pick(words, stream_at(block)))
    return _new_int(index) if labels == block[_NONE] else _item(labels, index)


@inlined
def _integer(block: Block, mode: int, given: int, second: int, scratch: int) -> Any:
    low, stop = (1 if mode == _DIE else 0), given + (mode == _DIE)
    if second:
        low, stop = given, _whole(block, second, scratch) + (mode == _RANDINT)
    is_arity_right = mode >= _RANDINT if second else mode != _RANDINT
    if not (is_arity_right and _NOT_A_SMALL_INT < low < stop):
        return 0
    return _new_int(low + _below(block, stop - low))


@inlined
def _from_sequence(block: Block, mode: int, items: int) -> Any:
    cls = pointer_to(items + _TYPE_AT)[0]
    is_fixed = cls == block[_TUPLE] or cls == block[_STR] or cls == block[_RANGE]
    if not (cls == block[_LIST] or (is_fixed and mode == _CHOICE)):
        return 0
    size = _length(items)
    if size <= 0:
        _clear_error()  # `len` raises for a range that is too long
        return 0
    if mode == _CHOICE:
        return _item(items, _below(block, size))
    if size > block[DRAWS_LEFT]:
        return 0
    for last in range(size - 1, 0, -1):
        other = _below(block, last + 1)
        a, b = _item(items, last), _item(items, other)
        _set_item(items, last, b)
        _set_item(items, other, a)
    return _none(block)


@inlined
def _whole(block: Block, thing: int, scratch: int) -> Any:
    if pointer_to(thing + _TYPE_AT)[0] != block[_INT]:
        return _NOT_A_SMALL_INT
    value = _as_int(thing, scratch)
    has_overflowed = pointer_to(scratch)[0] & 0xFFFFFFFF
    return value if abs(value + 0.0) < _LARGEST and not has_overflowed else _NOT_A_SMALL_INT


@inlined
def _real(block: Block, thing: int, scratch: int) -> Any:
    if pointer_to(thing + _TYPE_AT)[0] == block[_FLOAT]:
        return _as_float(thing)
    value = _whole(block, thing, scratch)
    return np.nan if value == _NOT_A_SMALL_INT else float(value)


@inlined
def _none(block: Block) -> Any:
    _keep(block[_NONE])
    return block[_NONE]


@inlined
def _below(block: Block, n: int) -> Any:
    block[DRAWS_LEFT] -= 1
    return np.int64(stream_at(block).below(np.uint64(n)))


@inlined
def _bits(block: Block) -> Any:
    block[DRAWS_LEFT] -= 1
    return np.int64(stream_at(block).word() >> np.uint64(11))


_uniform, _normal, _exponential = map(
    jitable, (variates.uniform, variates.normal, variates.exponential)
)


@inlined
def _variate(block: Block, law: int) -> Any:
    bits = _bits(block)
    if law == UNIFORM:
        return _uniform(bits)
    return _normal(bits) if law == NORMAL else _exponential(bits)


@kernel
def fill_below(block: Block, values: NDArray[np.int64], n: int) -> None:
    for at in range(len(values)):
        values[at] = _below(block, n)


@kernel
def fill_real(block: Block, values: NDArray[np.float64], law: int) -> None:
    for at in range(len(values)):
        values[at] = _variate(block, law)
