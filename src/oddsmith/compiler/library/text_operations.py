"""Indexing, slicing, comparing and searching strings, and the table of their methods."""

import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.intrinsics import code_at, likely, require, text_of, unchecked
from oddsmith.compiler.core.kinds import Value, members_of
from oddsmith.compiler.core.llvm import LIKELY, Word
from oddsmith.compiler.core.members import comparisons, has_member
from oddsmith.compiler.core.merging import choose, splitting
from oddsmith.compiler.values import text_methods
from oddsmith.compiler.values.numbers import BOOL, INT, index, word
from oddsmith.compiler.values.texts import (
    EMPTY,
    TEXT,
    WORDS,
    Text,
    bits_of,
    character,
    concatenated,
    from_bits,
    is_text,
    length_of,
    made,
    read,
)
from oddsmith.model.reading import primitives


def _add(code: Emitter, text: Value, other: Value, /) -> Any:
    return concatenated(code, text, other) if is_text(code, other) else NotImplemented


@unchecked
def _item(text: str, position: int) -> Any:
    size = len(text)
    if position < 0:
        position += size
    if not 0 <= position < size:
        raise IndexError
    return character(code_at(text, position))


@unchecked
def _sliced(text: str, part: slice) -> Any:
    positions, bits = range(len(text))[part], bits_of(text)
    if likely(bits & 1 and positions.step == 1):
        size = len(positions)
        kept = (bits >> 8 >> 8 * positions.start) & (word(1) << 8 * size) - 1
        return from_bits(kept << 8 | 2 * size + 1)
    return text_of([code_at(text, position) for position in positions])


@splitting(2)
def _get_item(code: Emitter, text: Value, key: Value, /) -> Value:
    text = _as_read(code, text)
    if key.kind.python_type is slice:
        return code.call(_sliced, text, key)
    return code.call(_item, text, Value.of(INT, index(code, key)))


def _as_read(code: Emitter, text: Value) -> Value:
    """The string as the one kind `TEXT`, so that each twin is compiled only once."""
    return text if text.kind is TEXT else Value.of(TEXT, read(code, text))


def _characters(text: str, /) -> Iterator[str]:
    return (character(code_at(text, position)) for position in range(len(text)))


def _compare(op: Callable[..., Any], code: Emitter, text: Value, other: Value, /) -> Any:
    if not is_text(code, other):
        return NotImplemented
    if op in (operator.eq, operator.ne):
        return Value.of(BOOL, code.compare(op.__name__, read(code, text), read(code, other)))
    return code.call(
        op, code.call(text_methods.order, _as_read(code, text), _as_read(code, other)), 0
    )


def _method(name: str, code: Emitter, text: Value, /, *args: Value, **named: Value) -> Any:
    def general() -> Value:
        given = (_as_read(code, it) if isinstance(it.kind, Text) else it for it in (text, *args))
        return code.call(text_methods.METHODS[name], *given, **named)

    if not named and all(type(each.constant) in (str, int) for each in (text, *args)):
        return _folded(
            code, getattr(text.constant, name), [each.constant for each in args], general
        )
    if not args and not named and name in ("upper", "lower", "title", "capitalize", "strip"):
        return made(code, general)
    is_search = name in ("index", "find", "__contains__") and len(args) == 1 and not named
    if is_search and type(text.constant) is str and isinstance(args[0].kind, Text):
        return _search(code, name, text.constant, read(code, args[0]), general)
    return general()


def _folded(code: Emitter, method: Any, args: list[Any], otherwise: Callable[[], Value]) -> Any:
    """Call a method of a constant string at compile time, unless it fails or may be huge."""
    if any(type(each) is int and each > 10_000 for each in args):
        return otherwise()
    try:
        result = method(*args)
    except (TypeError, ValueError):
        return otherwise()
    if type(result) in (list, tuple):
        return code.call(getattr(primitives, f"build_{type(result).__name__}"), *result)
    return result


def _search(
    code: Emitter, name: str, text: str, wanted: Word, otherwise: Callable[[], Value]
) -> Value:
    """One character in a constant, as in `RANKS.index(rank)`, is looked up in a table."""
    image = code.compilation.image
    table = code.compilation.once(
        (_search, text), lambda: image.chunk(lambda: [text.find(chr(n)) for n in range(256)])
    )

    def looked_up() -> Value:
        position = WORDS.get(code, Value.of(WORDS, image.word(table)), code.op("lshr", wanted, 8))
        is_there = code.compare("sge", position.word, 0)
        if name == "index":
            code.guard(
                is_there, "calls `index` with a character that is not in the string", ValueError
            )
        return Value.of(BOOL, is_there) if name == "__contains__" else position

    is_character = code.compare("eq", code.op("and", wanted, 255), 3)
    return choose(code, is_character, looked_up, otherwise, LIKELY)


def _join(code: Emitter, separator: Value, values: Value, /) -> Value:
    pieces = code.call(list, values)
    if all(isinstance(each, Text) for each in members_of(pieces.kind.cells["items"].kind)):
        return made(code, lambda: code.call(text_methods.join, separator, pieces))
    return code.call(text_methods.join, separator, pieces)


def _repeat(code: Emitter, text: Value, times: Value, /) -> Any:
    if not has_member(times, "__index__"):
        return NotImplemented
    count = times if type(times.constant) is int else Value.of(INT, index(code, times))
    return made(code, lambda: code.constant(_method("__mul__", code, text, count)))


def _ord(text: str, /) -> int:
    require(len(text) == 1, "calls `ord` on a string whose length is not 1")
    return code_at(text, 0)


def _chr(point: int, /) -> Any:
    point = operator.index(point)
    require(0 <= point <= 0x10FFFF, "calls `chr` on a number that is not a code point")
    return character(point)


METHODS: dict[type, dict[str, Any]] = {
    str: {
        **{name: Rule(partial(_method, name)) for name in text_methods.METHODS},
        **comparisons(_compare),
        "__add__": Rule(_add),
        "__bool__": Rule(
            lambda code, it: Value.of(BOOL, code.compare("ne", read(code, it), EMPTY))
        ),
        "__getitem__": _get_item,
        "__iter__": Rule(lambda code, text: code.call(_characters, _as_read(code, text))),
        "__len__": Rule(length_of),
        "__mul__": Rule(_repeat),
        "__rmul__": Rule(_repeat),
        "join": Rule(_join),
    }
}
FUNCTIONS: dict[Any, Any] = {chr: _chr, ord: _ord}
