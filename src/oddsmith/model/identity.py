"""Digests of a model's code and data that stay the same in another process, folder or release.

Users' checkpoints store these digests, so the way they are made must not change.
"""

import ast
import builtins
import dis
import functools
import hashlib
import inspect
import logging
import os
import random
import re
import sys
import textwrap
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, MappingView, Set
from contextlib import suppress
from enum import Enum
from numbers import Number
from pathlib import PurePath
from types import BuiltinMethodType, CodeType, FunctionType, MethodWrapperType, ModuleType
from typing import Any

import numpy as np

from oddsmith.model.bytecode import Reference, nested_code, references
from oddsmith.model.drawing.scheme import NOWHERE, Scheme
from oddsmith.model.inventory import PARAMS, Inventory, attribute_names, is_lazy
from oddsmith.model.model import Model
from oddsmith.model.places import Place

_SUPPLIED = {"__class__", "__file__", "__name__"}  # by Python, not by the model's author
_OF_DATACLASSES = {
    *("__init__", "__repr__", "__eq__", "__hash__", "__setattr__", "__delattr__"),
    *("__lt__", "__le__", "__gt__", "__ge__"),
}
_SIMPLE = (int, float, bool, str, type(None))
_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


def comparable(identity: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    """The parts of `identity` that can be compared with those of `other`.

    Bytecode is compared within one version of Python, and source across versions.
    """
    parts = dict(identity["data"])
    if identity["python"] == other["python"]:
        return identity["bytecode"] | parts  # type: ignore[no-any-return]
    if None in identity["source"].values() or None in other["source"].values():
        return {"the version of Python": identity["python"]}
    return identity["source"] | parts  # type: ignore[no-any-return]


def lines_named(inventory: Inventory, scheme: Scheme) -> list[str]:
    """Labels for the lines whose draws a scheme acts on. Empty if it acts on every line.

    A label is the function's position and the line's rank among its lines with calls, so that it
    survives a change of line numbers.
    """
    if scheme.site(Place("", 0)) != NOWHERE:
        return []
    named = []
    for number, function in enumerate(inventory.functions):
        steps = (it for code in nested_code(function.__code__) for it in dis.get_instructions(code))
        lines = {it.positions.lineno or 0 for it in steps if it.opname == "CALL" and it.positions}
        for order, line in enumerate(sorted(lines)):
            if scheme.site(Place(function.__code__.co_filename, line)) != NOWHERE:
                named.append(f"{number}.{order}")
    return named


class StableInventory(Inventory):
    """An inventory whose digests are the same in every process.

    It leaves out what differs between processes, and looks inside other libraries' objects.
    """

    def __init__(self, model: Model) -> None:
        self._loaders: dict[tuple[int, str], Callable[[], Any]] = {}
        super().__init__(model)

    @property
    def loaders(self) -> Iterable[Callable[[], Any]]:
        """Calls that recompute the value of a cached helper or property without storing it."""
        return self._loaders.values()

    def _note_loaders(self, value: Any) -> None:
        if isinstance(value, functools._lru_cache_wrapper):
            if value.cache_info().currsize and self.model.owns(value):
                self._loaders[id(value), ""] = value.__wrapped__  # fails if it needs arguments
        elif self.model.owns(type(value)):
            for name in getattr(value, "__dict__", ()):
                if is_lazy(value, name):
                    compute = getattr(type(value), name).func
                    self._loaders[id(value), name] = functools.partial(compute, value)

    def _roots(self) -> Iterator[tuple[str, str, Any]]:
        function, *params = super()._roots()
        declared = {each.name: each for each in self.model.parameters}
        yield function
        for group, name, value in sorted(params):
            text = _short_text(value)  # passing a parameter's default value changes nothing
            if not (text and name in declared and text == _short_text(declared[name].default)):
                yield group, name, value

    def _reads(self, position: int, function: FunctionType) -> Iterator[tuple[str, Reference]]:
        """Sorted by name, since their order and number in bytecode vary with Python's version."""
        read = {each.name: each for each in references(function)}
        for name in sorted(read.keys() - _SUPPLIED):
            if read[name].value is not getattr(builtins, name, self):
                yield str(position), read[name]

    def identity(self) -> dict[str, Any]:
        """The digests of the code and data, each under the name that a message uses for it."""
        values: dict[str, list[str]] = {}
        for (group, _), (reference, digest) in self.digests.items():
            name = {"": "the model", PARAMS: f"the parameter {reference.name}"}.get(group)
            text = _short_text(reference.value) or _digest(digest)
            values.setdefault(name or reference.name, []).append(text)
        own = [each for each in self.functions if not _is_ours(each)]
        entry: object = self.model.entry
        names = ["the model's code" if it is entry else f"the code of {it.__name__}" for it in own]

        def by_name(describe: Any) -> dict[str, str | None]:
            texts: dict[str, list[str | None]] = {}
            for name, function in zip(names, own, strict=True):
                texts.setdefault(name, []).append(describe(function))
            return {name: None if None in it else _digest(it) for name, it in texts.items()}

        return {
            "python": _PYTHON,
            "bytecode": by_name(lambda each: _digest(_bytecode(each.__code__, each.__doc__))),
            "source": by_name(_source),
            "data": {
                name: " ".join(texts) if len(set(texts)) > 1 else texts[0]
                for name, texts in values.items()
            },
        }

    def _written_in(self, owner: type) -> dict[str, Any]:
        """A class's members, without those that Python adds, which differ by version."""
        is_enum, is_dataclass = issubclass(owner, Enum), "__dataclass_fields__" in vars(owner)
        generated = _OF_DATACLASSES if is_dataclass else ["__new__"] * hasattr(owner, "_fields")

        def is_written(name: str, member: Any) -> bool:
            function = getattr(member, "__func__", member)
            if isinstance(function, FunctionType) and name.startswith("_"):
                written = inspect.unwrap(function)
                if name in generated and _file_of(written) == "<string>":
                    return False
                return isinstance(written, FunctionType) and self.model.owns(written)
            if isinstance(member, property | functools._lru_cache_wrapper):
                return True
            if issubclass(owner, Enum) and name in owner.__members__:
                return False
            is_python_s = name.startswith(("__", "_abc_")) or name == "_is_protocol"
            return not (is_python_s or (is_enum and name[0] == "_" == name[-1]))

        written = {name: it for name, it in sorted(vars(owner).items()) if is_written(name, it)}
        if issubclass(owner, Enum):
            written["__members__"] = dict(owner.__members__)
        if is_dataclass:
            options = vars(owner)["__dataclass_params__"]
            written["__dataclass_fields__"] = [options.eq, options.order] + [
                (it.name, it.default, it.default_factory, it.init, it.compare, it.kw_only)
                for it in vars(owner)["__dataclass_fields__"].values()
            ]
        elif any(name.startswith(("__pydantic", "__attrs")) for name in vars(owner)):
            fields = getattr(owner, "__pydantic_fields__", None) or {
                it.name: it for it in getattr(owner, "__attrs_attrs__", ())
            }
            written["__fields__"] = [
                (name, _present(it, "default", "default_factory"))
                for name, it in (fields | getattr(owner, "__private_attributes__", {})).items()
            ]
        return written

    def _open(self, value: Any, reference: Reference) -> tuple[bytes, Iterable[Any]]:
        self._note_loaders(value)
        if lasting := getattr(type(value), "_lasting_identity", None):
            return b"", (lasting(value),)
        if isinstance(value, FunctionType | type) and _is_ours(value) and not _is_closure(value):
            return value.__name__.encode(), ()
        if isinstance(value, FunctionType) and self.model.owns(value):
            self._open_own(value)
            attributes = {name: each for name, each in vars(value).items() if name != "__file__"}
            number = self.functions.index(value)
            return b"", (number, value.__defaults__, value.__kwdefaults__, attributes)
        if isinstance(value, type) and self.model.owns(value):
            self._open_own(value)
            return value.__name__.encode(), (value.__bases__, type(value), self._written_in(value))
        if type(value) in (list, tuple) and all(type(each) in _SIMPLE for each in value):
            with suppress(ValueError):  # Python refuses to write a very long int in decimals
                return ascii(value).encode(), ()
        if type(value) in (list, tuple, dict) or isinstance(value, MappingView):
            return b"", value.items() if isinstance(value, dict) else value
        if isinstance(value, Enum):
            return b"", (type(value), value.name, value.value, _public(value))
        if isinstance(value, property):
            return b"", (value.fget, value.fset)
        is_own = self.model.owns(type(value))
        state = (type(value), getattr(value, "__dict__", None)) if is_own else ()
        if isinstance(value, Set):
            return b"", (*state, *sorted(value, key=_stable_text))
        if isinstance(value, str | bytes):
            return b"", (*state, value[:] if isinstance(value, bytes) else str.__str__(value))
        known = len(self.foreign)
        mark, parts = super()._open(value, reference)
        if len(self.foreign) > known:
            return mark, _inside(value)
        if is_own and (hidden := _present(value, "__pydantic_extra__", "__pydantic_private__")):
            return mark, (*parts, hidden)
        if isinstance(value, Number | np.ndarray):
            return mark, (*parts, *state)
        if isinstance(value, defaultdict | deque):
            return mark, (*parts, _present(value, "default_factory", "maxlen"))
        return mark, parts


def _inside(value: Any) -> Iterable[Any]:
    """The parts known to define another library's object. Its other attributes may be caches."""
    if isinstance(value, type | ModuleType | logging.Logger):
        return ()
    if isinstance(value, PurePath):  # its folder may move, and so may the model's own file
        return (value.name,) if value.suffix != ".py" and os.path.isfile(value) else ()
    if isinstance(value, random.Random):  # a trial never reads its state
        return [("gauss_next", None)]
    if isinstance(value, re.Pattern):
        return value.pattern, int(value.flags)
    if type(value).__module__ in ("array", "datetime", "operator"):
        return (repr(value),)
    if isinstance(value, BuiltinMethodType | MethodWrapperType):  # such as PAYS.get
        return () if isinstance(value.__self__, ModuleType) else (value.__self__,)
    if hasattr(value, "__array__"):  # such as a data frame
        labels = _present(value, "index", "columns").values()
        return np.asarray(value), *(list(it) for it in labels if not callable(it))
    if wrapped := _present(value, "__wrapped__", "py_func", "pyfunc", "func"):
        return wrapped, _present(value, "args", "keywords", "dispatcher", "registry")
    parts = _public(value) if hasattr(value, "__dict__") else {}
    package = type(value).__module__.split(".")[:2]
    if package == ["scipy", "stats"]:
        law = _present(value, "dist", "name", "args", "kwds", "xk", "pk", "_histogram")
        return law, _present(value, "_parameters", "n", "p", "loc", "cov")
    if package == ["scipy", "interpolate"]:
        parts |= _present(value, "x", "y", "t", "c")
    return [
        (name, it)
        for name, it in sorted(parts.items())
        if _is_data(it) and not is_lazy(value, name)
    ]


def _is_data(value: Any, depth: int = 8) -> bool:
    if type(value) in (list, tuple, dict, set, frozenset):
        parts = value.items() if isinstance(value, dict) else value
        return depth > 0 and all(_is_data(each, depth - 1) for each in parts)
    return isinstance(value, (*_SIMPLE, Number, np.ndarray))


def _file_of(function: Any) -> str | None:
    return function.__code__.co_filename if isinstance(function, FunctionType) else None


def _present(thing: Any, *names: str) -> dict[str, Any]:
    return {name: it for name in names if (it := getattr(thing, name, None)) is not None}


def _short_text(value: Any) -> str | None:
    if type(value) not in _SIMPLE or (type(value) is int and value.bit_length() > 128):
        return None
    return repr(value) if len(repr(value)) <= 40 else None


def _public(thing: Any) -> dict[str, Any]:
    return {name: each for name, each in vars(thing).items() if not name.startswith("_")}


def _is_ours(thing: Any) -> bool:
    return str(thing.__module__).startswith("oddsmith.")


def _is_closure(thing: Any) -> bool:
    return bool(getattr(thing, "__closure__", None))


def _stable_text(value: Any, depth: int = 4) -> str:
    """A text for `value` without addresses or set order. `depth` limits nesting in objects."""
    if isinstance(value, Set):
        return ascii(sorted(_stable_text(each, depth) for each in value))
    if isinstance(value, tuple | list):
        return ascii([_stable_text(each, depth) for each in value])
    if isinstance(value, dict):
        return _stable_text([*value.items()], depth)
    if isinstance(value, FunctionType | type | Enum):
        return value.name if isinstance(value, Enum) else value.__qualname__
    names = [it for it in attribute_names(value) if not it.startswith("__")]
    if names or inspect.getattr_static(type(value), "__repr__") is object.__repr__:
        inside = _stable_text(_present(value, *names), depth - 1) if depth else ""
        return type(value).__name__ + inside
    return hex(value) if type(value) is int else ascii(value)


def _bytecode(code: CodeType, docstring: str | None = None) -> list[Any]:
    constants = [
        _bytecode(each) if isinstance(each, CodeType) else _stable_text(each)
        for each in code.co_consts
    ]
    if docstring and code.co_consts[:1] == (docstring,):
        constants[0] = "None"
    names = code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
    return [code.co_code, code.co_exceptiontable, code.co_argcount, constants, names]


def _source(function: FunctionType) -> str | None:
    """A digest of a function's source that ignores comments and layout, or None without source."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function.__code__)))
    except (OSError, SyntaxError):
        return None
    nodes = (node for node in ast.walk(tree) if not isinstance(node, ast.expr_context))
    return _digest(
        [
            [type(node).__name__]
            + [
                len(each) if isinstance(each, list) else isinstance(each, ast.AST) or each
                for _, each in ast.iter_fields(node)
                if each is not None and each != []
            ]
            for node in nodes
        ]
    )


def _digest(value: Any) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
