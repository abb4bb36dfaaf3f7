"""`str`, `repr`, `format`, f-strings and templates.

A string is built only if something reads it, as `values.texts` explains.
"""

import _string  # type: ignore[import-not-found]
import operator
import re
import string
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterable
from functools import partial
from types import NoneType
from typing import Any

import numpy as np

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Fault, Unsupported
from oddsmith.compiler.core.intrinsics import require
from oddsmith.compiler.core.kinds import Known, Value, members_of
from oddsmith.compiler.core.members import Builtin, bind, find
from oddsmith.compiler.core.merging import cases, splitting
from oddsmith.compiler.library import formatting
from oddsmith.compiler.values import enums, tuples
from oddsmith.compiler.values.numbers import BOOL, FLOAT, INT, NUMPY_TYPES, Number, Rank, as_int
from oddsmith.compiler.values.texts import TEXT, Text, concatenated, made, read, unreadable
from oddsmith.compiler.values.tuples import Tuple

_PERCENT = re.compile(r"%([-+ 0]?)(\d*)(\.\d+)?(.?)", re.DOTALL)
_CONVERSIONS = {"s": str, "r": repr}


def _write(name: str, function: Any, code: Emitter, value: Value, /, *spec: Value) -> Value:
    """Call `__str__`, `__repr__` or `__format__`."""
    fixed = [each.constant for each in spec]
    if not all(type(each) is str for each in fixed):
        if not all(isinstance(it, Number | Text | enums.Member) for it in members_of(value.kind)):
            raise Unsupported(f"computes a format for {value.kind}", "call str() on it first")
        _write(name, function, code, value, code.constant(_sample_format(code, *spec)))
        return unreadable(code, "a format whose width varies")

    def write(each: Value) -> Value:
        kind, thing = each.kind, each.constant
        if type(thing) in (bool, int, float, str, NoneType):
            return _in_python(function, thing, *fixed)
        if isinstance(kind, enums.Member):
            return enums.tabulated(
                code, each, (function, *fixed), lambda it: _in_python(function, it, *fixed)
            )
        if isinstance(kind, Number | Text) and fixed:
            _in_python(function, kind.python_type(1), *fixed)
        if isinstance(kind, Known) and isinstance(thing, type):
            return function(thing, *fixed)
        return kind.by_class(code, each, lambda cls: find(code, cls, name), by_method)

    def by_method(each: Value, member: Any) -> Value:
        if isinstance(member, Builtin) and member.compiled is None and not any(fixed):
            return unreadable(code, str(each.kind))
        member = getattr(member, "__wrapped__", member) if _is_generated(member) else member
        return cases(code, code.call(bind(code, each, member), *spec), _check_text)

    return cases(code, value, write)


def _sample_format(code: Emitter, spec: Value) -> str:
    """A constant stand-in for a format such as `<{width}`, valid whenever that format is."""
    if type(spec.constant) is str:
        return spec.constant
    if spec.kind is INT:
        code.guard(code.compare("ult", spec.word, 10**6), "gives a format a negative width")
        return "1"
    if not spec.made_from:
        raise Unsupported("computes a format", "write it as a constant")
    return "".join(_sample_format(code, each) for each in spec.made_from)


def _is_generated(method: Any) -> bool:
    """Whether this is a dataclass's guard against cycles around its `__repr__`.

    Compiled code skips the guard, as a trial with such a cycle is handed over.
    """
    return getattr(method, "__globals__", {}).get("__name__") in ("dataclasses", "reprlib")


def _in_python(function: Any, *things: Any) -> Any:
    try:
        return function(*things)
    except (TypeError, ValueError, OverflowError):
        raise Fault(f"uses a format that does not suit {type(things[0]).__name__}") from None


def _check_text(value: Value) -> Value:
    if not isinstance(value.kind, Text):
        raise Unsupported(f"returns {value.kind} where Python wants a string")
    return value


def _number(code: Emitter, value: Value, spec: Any = "", /) -> Value:
    kind, text = value.kind, code.constant(spec).constant
    assert isinstance(kind, Number)
    if text.endswith("c"):
        raise Unsupported("uses the format `c`", "use chr()")
    parsed = code.compilation.once((formatting.Spec, text), lambda: formatting.parse_spec(text))
    if kind.rank == Rank.FLOAT:
        return made(
            code, lambda: code.call(formatting.format_float, Value.of(FLOAT, value.word), parsed)
        )
    if text:
        return made(
            code,
            lambda: code.call(formatting.format_int, Value.of(INT, as_int(code, value)), parsed),
        )
    whole = Value((BOOL, INT)[kind.rank], value.words)
    return made(code, lambda: code.call(formatting.int_text, whole))._replace(made_from=(whole,))


def _format_text(code: Emitter, text: Value, spec: Value, /) -> Value:
    if not spec.constant:
        return text
    parsed = code.compilation.once(
        (formatting.Spec, spec.constant), lambda: formatting.parse_spec(spec.constant)
    )
    return made(
        code, lambda: code.call(formatting.format_text, Value.of(TEXT, read(code, text)), parsed)
    )


def _format_object(thing: Any, spec: str, /) -> str:
    require(not spec, "gives a format to an object that takes none")
    return str(thing)


def _listed(items: Iterable[Any]) -> str:
    text, separator = "", ""
    for each in items:
        text, separator = f"{text}{separator}{each!r}", ", "
    return text


def _dict_text(table: dict[Any, Any], /) -> str:
    text, separator = "", ""
    for key, value in table.items():
        text, separator = f"{text}{separator}{key!r}: {value!r}", ", "
    return f"{{{text}}}"


def _unreadable_repr(container: Any, /) -> str:
    """The `repr` of a container whose text is never built. Its items' `__repr__` may raise."""
    is_set = isinstance(container, (set, frozenset))
    for each in (
        _members(container)
        if is_set
        else container.items()
        if isinstance(container, dict)
        else container
    ):
        repr(each)
    return _UNREADABLE(container)


def _members(items: Any) -> Any:
    return items._unordered()


def _text_repr(code: Emitter, text: Value, /) -> Value:
    if code.compilation.cell(np.str_).is_set:  # compiled code treats np.str_ as a plain string
        return unreadable(code, "a string that may be NumPy's")
    return made(code, partial(code.call, formatting.text_repr, text))


def _tuple_text(code: Emitter, items: Value, /) -> Value:
    if not isinstance(items.kind, Tuple):
        return code.call(_sequence_text, items)
    labels = [f"{name}=" for name in getattr(items.form, "_fields", ())] or [""] * len(items.parts)
    pieces: list[Any] = [f"{items.form.__name__}(" if items.form else "("]
    for at, (label, part) in enumerate(zip(labels, items.parts, strict=True)):
        pieces += [", " * bool(at) + label, code.call(repr, part)]
    return concatenated(code, *map(code.constant, [*pieces, ",)" if labels == [""] else ")"]))


def _sequence_text(items: tuple[Any, ...]) -> str:
    return f"({_listed(items)}{',' if len(items) == 1 else ''})"


def _repr(code: Emitter, value: Value, /) -> Value:
    def write(each: Value) -> Value:
        is_named = isinstance(each.kind, Tuple) and isinstance(
            find(code, each.kind.python_type, "__repr__"), Builtin
        )
        cls = each.kind.python_type
        is_default = (
            issubclass(cls, tuple) and getattr(cls.__repr__, "__module__", None) == "collections"
        )
        return (
            _tuple_text(code, each)
            if is_named or is_default
            else _write("__repr__", repr, code, each)
        )

    return cases(code, value, write)


def _template(text: Value) -> str:
    if type(text.constant) is not str:
        raise Unsupported("fills in a template that varies", "use an f-string")
    return text.constant


def _fill_in(code: Emitter, text: Value, /, *values: Value, **named: Value) -> Value:
    """`str.format`."""
    if not all(map(str.isidentifier, named)):
        raise Unsupported("calls `format` with * or **", "use an f-string")
    pieces, count, is_numbered = list[Any](), 0, False
    for literal, name, spec, conversion in _in_python(
        lambda it: [*string.Formatter().parse(it)], _template(text)
    ):
        pieces.append(literal)
        if name is None:
            continue
        first, path = _string.formatter_field_name_split(name)
        is_numbered |= type(first) is int
        first, count = (count, count + 1) if first == "" else (first, count)
        value = (
            named.get(first)
            if isinstance(first, str)
            else values[first]
            if first < len(values)
            else None
        )
        if (
            value is None
            or (count and is_numbered)
            or "{" in spec
            or conversion not in (None, *_CONVERSIONS)
        ):
            raise Unsupported("uses a template that does not compile", "use an f-string")
        for is_attribute, key in path:
            value = code.call(getattr if is_attribute else operator.getitem, value, key)
        pieces.append(
            code.call(
                format, code.call(_CONVERSIONS[conversion], value) if conversion else value, spec
            )
        )
    return concatenated(code, *map(code.constant, pieces))


@splitting(2)
def _interpolate(code: Emitter, text: Value, values: Value, /) -> Value:
    """The operator `%`."""
    template, parts = _template(text), tuples.parts_of(code, values)
    if parts is None and issubclass(values.kind.python_type, tuple):
        raise Unsupported("uses % with a tuple of unknown length", "use an f-string")
    left, pieces, start = [values] if parts is None else [*parts], list[Any](), 0
    for field in _PERCENT.finditer(template):
        flag, width, precision, letter = field.groups("")
        pieces.append(template[start : field.start()])
        start, align = field.end(), "<" if flag == "-" else "" if flag == "0" else ">"
        if field[0] == "%%":
            pieces.append("%")
        elif letter in ("s", "r") and left:
            written = code.call(_CONVERSIONS[letter], left.pop(0))
            pieces.append(
                code.call(
                    format, written, f"{align or '>'}{width}{precision}" * bool(width or precision)
                )
            )
        elif left and (letter == "f" or (letter in ("d", "i") and not precision)):
            number = code.call(_as_number, float if letter == "f" else int, left.pop(0))
            spec = f"{align}{flag.strip('-')}{width}{precision}{'f' if letter == 'f' else 'd'}"
            pieces.append(code.call(format, number, spec))
        else:
            raise Unsupported(f"uses the format {field[0]}", "use an f-string")
    if left:
        raise Unsupported("gives % more values than its template has places", "use an f-string")
    return concatenated(code, *map(code.constant, [*pieces, template[start:]]))


def _as_number(cls: type, value: Any) -> Any:
    require(not isinstance(value, str), "formats a string as a number")
    return cls(value)


_NUMBERS = {"__format__": Rule(_number), "__repr__": Rule(_number), "__str__": Rule(_number)}
_UNREADABLE = Rule(lambda code, thing, /: unreadable(code, str(thing.kind)))
METHODS: dict[type, dict[str, Any]] = {
    object: {
        "__format__": _format_object,
        "__repr__": _UNREADABLE,
        "__str__": lambda thing, /: repr(thing),
    },
    **dict.fromkeys((bool, int, float), _NUMBERS),
    **{cls: _NUMBERS | {"__repr__": _UNREADABLE} for cls in NUMPY_TYPES},
    **{
        cls: {"__repr__": _unreadable_repr}
        for cls in (set, frozenset, deque, Counter, defaultdict, OrderedDict)
    },
    str: {
        "__format__": Rule(_format_text),
        "__mod__": _interpolate,
        "__repr__": Rule(_text_repr),
        "__str__": Rule(lambda code, text, /: text),
        "format": Rule(_fill_in),
    },
    dict: {"__repr__": _dict_text},
    list: {"__repr__": lambda items, /: f"[{_listed(items)}]"},
    tuple: {"__repr__": Rule(_tuple_text)},
}
FUNCTIONS: dict[Any, Any] = {
    bin: lambda number, /: f"{operator.index(number):#b}",
    hex: lambda number, /: f"{operator.index(number):#x}",
    format: Rule(
        lambda code, it, spec="", /: _write("__format__", format, code, it, code.constant(spec))
    ),
    repr: Rule(_repr),
    str: Rule(lambda code, object="": _write("__str__", str, code, code.constant(object))),
}
