"""A `Discrete` that a trial builds.

Compiled code calls back into Python to build it, so the table is identical to the interpreter's.
That happens once for each set of weights. Afterwards the table is found in a hash table.
"""

import ctypes
from collections.abc import Hashable
from typing import Any

import numpy as np

from oddsmith.compiler.core.compilation import Compilation
from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Unsupported
from oddsmith.compiler.core.image import Image
from oddsmith.compiler.core.intrinsics import likely, require, unchecked
from oddsmith.compiler.core.kinds import Record, Value
from oddsmith.compiler.core.llvm import I64, POINTER, Word
from oddsmith.compiler.core.merging import splitting
from oddsmith.compiler.values import streams
from oddsmith.compiler.values.memory import Buffer, address_of
from oddsmith.compiler.values.numbers import INT, Rank, as_float, as_int, number, word
from oddsmith.compiler.values.streams import Sampler
from oddsmith.sampling.discrete import Discrete

_SLOT_BITS, _MOST_TABLES = 12, 20_000
_MIXER = 0x2545F4914F6CDD1D
# A key has a tag and the bits of each weight, and then of each label if those are numbers.
_WHOLE, _FLOAT, _LABEL = 0, 1, 2


class _Builder:
    """Builds tables when compiled code calls back, and keeps an entry for each.

    An entry is the length of its key, the key, and then a sampler without labels.
    """

    def __init__(self, compilation: Compilation, options: dict[str, Any]) -> None:
        self._options, self.slots = options, np.zeros(2**_SLOT_BITS, np.int64)
        self._entries: dict[bytes, tuple[int, Image]] = {}
        kind = streams.classify(compilation, Discrete([1, 2], **options))
        assert isinstance(kind, Record)
        self.kind = kind
        self._callback = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 3)(self._entry)
        self.address = ctypes.cast(self._callback, ctypes.c_void_p).value

    def _entry(self, start: int, length: int) -> int:
        """The address of a key's entry, or 0 on failure, which hands the trial over."""
        key = ctypes.string_at(start, 8 * length)
        try:
            if key not in self._entries and len(self._entries) < _MOST_TABLES:
                self._entries.setdefault(key, self._built(np.frombuffer(key, np.int64)))
            return self._entries[key][0]
        except BaseException:
            return 0

    def _built(self, key: np.ndarray) -> tuple[int, Image]:
        pairs = zip(
            key[::2].tolist(), key[1::2].tolist(), key[1::2].view(float).tolist(), strict=True
        )
        weights, labels = list[float](), list[float]()
        for tag, whole, real in pairs:
            (labels if tag & _LABEL else weights).append(real if tag & _FLOAT else whole)
        table = Discrete(
            dict(zip(labels, weights, strict=True)) if labels else weights, **self._options
        )
        words = self.kind.freeze(image := Image(), table)
        entry = image.chunk(lambda: (len(key), *key.tolist(), *words))
        image.place()
        assert entry.address
        return entry.address, image


@splitting(2)
def _add(code: Emitter, key: Value, value: Value, tag: Value) -> None:
    value, kind = number(code, value)
    is_float = kind.rank == Rank.FLOAT
    bits = code.cast("bitcast", as_float(code, value), I64) if is_float else as_int(code, value)
    code.call(list.append, key, Value.of(INT, code.op("or", tag.word, _FLOAT * is_float)))
    code.call(list.append, key, Value.of(INT, bits))


def _key_of(weights: Any) -> Any:
    key: list[int] = []
    for each in weights.values() if isinstance(weights, dict) else weights:
        _add(key, each, _WHOLE)
    if isinstance(weights, dict) and all(isinstance(it, (int, float, np.number)) for it in weights):
        for each in weights:
            _add(key, each, _LABEL)
    return key


@unchecked
def _sampler_address(key: Any, slots: int, builder: int) -> int:
    mixed = word(0)
    for each in key:
        mixed = (mixed ^ mixed >> 29) * _MIXER + each
    slot = slots + 8 * int(mixed * _MIXER >> 64 - _SLOT_BITS)
    if not likely((entry := _load(slot)) and _has_key(_words_at(entry), key)):
        entry = _call(builder, address_of(key._items), len(key))
        require(entry, "builds thousands of different tables; use rng.choices for those")
        _publish(slot, entry)
    return entry + 8 + 8 * len(key)


@unchecked
def _has_key(entry: Any, key: list[int]) -> bool:
    return entry[0] == len(key) and all(entry[1 + at] == each for at, each in enumerate(key))


def _pointer(code: Emitter, address: Value) -> Word:
    return code.cast("inttoptr", address.word, POINTER)


_words_at = Rule(lambda code, address: Value.of(Buffer(None, "entry"), _pointer(code, address)))
# Threads share the slots, so loads and stores are atomic.
_load = Rule(
    lambda code, at: Value.of(
        INT, code.assign(I64, f"load atomic i64, {_pointer(code, at)} acquire, align 8")
    )
)
_publish = Rule(
    lambda code, at, entry: code.emit(
        f"store atomic {entry.word}, {_pointer(code, at)} release, align 8"
    )
)
_call = Rule(
    lambda code, function, start, length: Value.of(
        INT,
        code.assign(I64, f"call i64 {_pointer(code, function).text}({start.word}, {length.word})"),
    )
)


@splitting()
def _discrete(code: Emitter, weights: Value, /, **given: Value) -> Value:
    options = {name: each.constant for name, each in given.items()}
    if not all(isinstance(each, str | None) for each in options.values()):
        raise Unsupported("computes the method of a Discrete", "name it")
    if not issubclass(cls := weights.kind.python_type, list | tuple | dict | range | np.ndarray):
        raise Unsupported(f"builds a Discrete from {weights.kind}", "give it a list or a dict")
    name: Hashable = _Builder, *options.items()
    builder = code.compilation.once(name, lambda: _Builder(code.compilation, options))
    key = code.call(_key_of, weights)
    address = code.call(_sampler_address, key, builder.slots.ctypes.data, builder.address)
    table, labels, *cdf = code.load(builder.kind, _pointer(code, address), "entry").parts
    labels = code.call(list, weights) if issubclass(cls, dict) else labels
    return Sampler.of(table, labels, *cdf, form=builder.kind.form)


FUNCTIONS: dict[Any, Any] = {
    Discrete: Rule(lambda code, weights, **given: code.call(_discrete, weights, **given))
}
