"""Hashing and matching keys.

Hashes are CPython's own, since the order of a set depends on them. But CPython's hash of a string
is slow to compute, so a quick hash replaces it wherever the model cannot observe the order.
"""

import ctypes
import math
import operator
import sys
from collections.abc import Hashable
from functools import cache
from typing import Any

import numpy as np

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Fault, Unsupported
from oddsmith.compiler.core.image import Image
from oddsmith.compiler.core.intrinsics import code_at, require, unchecked
from oddsmith.compiler.core.kinds import Foreign, Known, Union, Value
from oddsmith.compiler.core.llvm import F64, LIKELY
from oddsmith.compiler.core.members import Builtin, bind, find, plain
from oddsmith.compiler.core.merging import choose, splitting
from oddsmith.compiler.values import texts
from oddsmith.compiler.values.memory import Struct
from oddsmith.compiler.values.numbers import FLOAT, INT, Number, Rank, as_int, floor, index, word
from oddsmith.compiler.values.objects import Instance
from oddsmith.compiler.values.tuples import Tuple

_PRIME = 2**61 - 1
GOLDEN = 0x9E3779B97F4A7C15 - 2**64
# The constants of xxHash, by which tuples are hashed, as signed words.
_XX1, _XX2, _XX5 = 11400714785074694791 - 2**64, 14029467366897019727 - 2**64, 2870177450012600261


@splitting(2)
def same(code: Emitter, a: Value, b: Value) -> Value:
    """`a is b or a == b`, by which containers compare their items."""
    if isinstance(a.kind, Known) and a.kind == b.kind:
        return code.constant(True)
    if isinstance(a.kind, Number) and a.kind.layout == b.kind.layout == (F64,):
        is_either = code.op("or", *(code.compare("ord", each.word, 0.0) for each in (a, b)))
        code.guard(is_either, "compares NaN with NaN in a container; use None for what is missing")

    def equal() -> Value:
        return code.call(bool, code.call(operator.eq, a, b))

    have_addresses = all(isinstance(it.kind, Struct | Instance) for it in (a, b))
    if have_addresses and a.kind.family == b.kind.family:
        return choose(code, code.compare("eq", a.word, b.word), lambda: True, equal)
    return equal()


@splitting()
def key_hash(code: Emitter, key: Value, is_exact: Value) -> Value:
    """A key's hash, which is never -1. It is CPython's if `is_exact`, and otherwise the quick one.

    `constant_hash` computes the quick hash of a constant in Python.
    """

    def by_method(each: Value, member: Any) -> Value:
        if member is None:
            raise Fault(f"uses {each.kind} as a key", TypeError)
        if not isinstance(member, Builtin):
            given = index(code, code.call(bind(code, each, member)))
            return Value.of(INT, code.select(code.compare("eq", given, -1), -2, given))
        if member.owner in (int, float) and not isinstance(each.kind, Foreign):
            return code.call(key_hash, plain(code, each), is_exact)
        if member.owner in (str, tuple, frozenset) and not isinstance(each.kind, Foreign):
            return _structural(code, plain(code, each), is_exact)
        return code.call(bind(code, each, member))

    if isinstance(key.kind, Known) and isinstance(key.kind.thing, Hashable):
        return code.constant(hash(key.constant))
    if isinstance(key.kind, Number):
        return _number_hash(code, key)
    return key.kind.by_class(code, key, lambda cls: find(code, cls, "__hash__"), by_method)


def _number_hash(code: Emitter, key: Value) -> Value:
    assert isinstance(key.kind, Number)
    if key.kind.rank == Rank.FLOAT:
        return code.call(_float_hash, Value.of(FLOAT, key.word))
    whole = Value.of(INT, as_int(code, key))
    is_own = code.compare("ult", whole.word, _PRIME)
    return choose(code, is_own, lambda: whole, lambda: code.call(_int_hash, whole), LIKELY)


def _int_hash(n: int) -> int:
    rest = n % _PRIME if n >= 0 else n % -_PRIME
    return -2 if rest == -1 else rest


def _float_hash(x: float) -> int:
    require(x == x, "uses NaN as a key")
    if abs(x) < 2.0**60 and floor(x) == x:
        return _int_hash(int(x))
    if abs(x) == math.inf:
        return 314159 if x > 0 else -314159
    bits = word(x)
    exponent, mantissa = int(bits >> 52) & 2047, bits & 2**52 - 1
    turn = (max(exponent, 1) - 1075) % 61  # doubling is a rotation, modulo 2**61 - 1
    mantissa |= 2**52 if exponent else 0
    rest = int(mantissa << turn & _PRIME | mantissa >> 61 - turn)
    return _int_hash(rest if x > 0 else -rest)


def _structural(code: Emitter, key: Value, is_exact: Value) -> Value:
    if isinstance(key.kind, texts.Text):
        if not is_exact.constant:
            mixed = code.op("mul", texts.read(code, key), GOLDEN)
            return Value.of(INT, code.op("lshr", mixed, 4))
        if isinstance(key.constant, str):
            return code.constant(hash(key.constant))
        return code.call(_text_hash, Value.of(texts.TEXT, texts.read(code, key)), *_secret())
    if not isinstance(key.kind, Tuple):
        return code.call(_frozenset_hash if key.form is frozenset else _tuple_hash, key, is_exact)
    total = code.call(word, _XX5)
    for part in key.parts:
        total = code.call(_with_part, total, code.call(key_hash, part, is_exact))
    return code.call(_finished, total, len(key.parts))


def _with_part(total: Any, part: int) -> Any:
    total += word(part) * _XX2
    return (total << 31 | total >> 33) * _XX1


def _finished(total: Any, size: int) -> int:
    result = int(total + (size ^ _XX5 ^ 3527539))
    return 1546275796 if result == -1 else result


def _tuple_hash(items: tuple[Any, ...], is_exact: bool) -> int:
    total = word(_XX5)
    for each in items:
        total = _with_part(total, key_hash(each, is_exact))
    return _finished(total, len(items))


def _frozenset_hash(items: Any, is_exact: bool) -> int:
    total = word(0)
    for each in items._unordered():
        part = word(key_hash(each, is_exact))
        total ^= (part ^ 89869747 ^ part << 16) * 3644798167
    total ^= (word(len(items)) + 1) * 1927868237
    total ^= total >> 11 ^ total >> 25
    result = int(total * 69069 + 907133923)
    return 590923713 if result == -1 else result


@cache
def _secret() -> tuple[int, int]:
    """The key with which this process hashes strings."""
    if (sys.hash_info.algorithm, sys.hash_info.cutoff) != ("siphash13", 0):
        raise Unsupported("hashes a string, and this Python does not use SipHash-1-3")
    first, second = (ctypes.c_int64 * 2).in_dll(ctypes.pythonapi, "_Py_HashSecret")
    return first, second


def _sip_round(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any, Any, Any]:
    a, c = a + b, c + d
    b, d = (b << 13 | b >> 51) ^ a, (d << 16 | d >> 48) ^ c
    a, c = (a << 32 | a >> 32) + d, c + b
    b, d = (b << 17 | b >> 47) ^ c, (d << 21 | d >> 43) ^ a
    return a, b, c << 32 | c >> 32, d


@unchecked
def _text_hash(text: str, first: int, second: int) -> int:
    """SipHash-1-3 of the characters, each in as many bytes as the widest needs."""
    size = len(text)
    if size == 0:
        return 0
    a, b = word(first) ^ 0x736F6D6570736575, word(second) ^ 0x646F72616E646F6D
    c, d = word(first) ^ 0x6C7967656E657261, word(second) ^ 0x7465646279746573
    block, width = texts.bits_of(text) >> 8, 1
    if not texts.bits_of(text) & 1:
        widest = 0
        for position in range(size):
            widest |= code_at(text, position)
        block, width, filled = word(0), 1 if widest < 256 else 2 if widest < 65536 else 4, 0
        for position in range(size):
            block |= word(code_at(text, position)) << filled
            filled += 8 * width
            if filled == 64:
                a, b, c, d = _sip_round(a, b, c, d ^ block)
                a, block, filled = a ^ block, word(0), 0
    block |= word(size * width) << 56
    a, b, c, d = _sip_round(a, b, c, d ^ block)
    a, c = a ^ block, c ^ 255
    for _ in range(3):
        a, b, c, d = _sip_round(a, b, c, d)
    result = int(a ^ b ^ c ^ d)
    return -2 if result == -1 else result


class Hashed:
    """Stands for a key in one of Python's own containers, with the hash that compiled code uses."""

    def __init__(self, image: Image, key: Any) -> None:
        self.key, self._hash = key, constant_hash(image, key)

    def __hash__(self) -> int:
        return self._hash


def constant_hash(image: Image, key: Any) -> int:
    """The quick hash of a constant, equal to what `key_hash` gives in compiled code."""
    method = type(key).__hash__
    if isinstance(key, str) and method in (str.__hash__, np.str_.__hash__):
        return texts.text_word(image, str.__str__(key)) * GOLDEN % 2**64 >> 4
    for container in (tuple, frozenset):
        if method is container.__hash__:
            return hash(container(Hashed(image, each) for each in key))
    return hash(key)


def _hash(code: Emitter, key: Value, /) -> Value:
    is_fixed = all(isinstance(each, Number | Tuple | Union) for each in key.kind.within())
    if not is_fixed and code.function_name != "__hash__":  # see `model.string_hashes`
        raise Unsupported("calls `hash` outside `__hash__`", "compare the values themselves")
    return code.call(key_hash, key, True)


FUNCTIONS: dict[Any, Any] = {hash: Rule(_hash)}
