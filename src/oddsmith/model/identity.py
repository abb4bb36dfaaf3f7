"""What makes a model the same one in another process, folder or release: its code and its data.

Users keep these digests in checkpoints, so how they are made is fixed.
"""

import ast
import hashlib
import inspect
import os
import sys
import textwrap
from collections.abc import Iterable, Set
from enum import Enum
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from oddsmith.model.bytecode import Reference
from oddsmith.model.inventory import Inventory
from oddsmith.model.model import Model

_SIMPLE = (int, float, bool, str, type(None))
_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


def identity_of(model: Model) -> dict[str, Any]:
    """Each part under the name by which a message would call it."""
    return _Lasting(model).identity()


def comparable(identity: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    """Bytecode is what runs, but only the source can be compared across versions of Python."""
    parts = dict(identity["data"])
    if identity["python"] == other["python"]:
        return identity["bytecode"] | parts  # type: ignore[no-any-return]
    if None in identity["source"].values() or None in other["source"].values():
        return {"the version of Python": identity["python"]}
    return identity["source"] | parts  # type: ignore[no-any-return]


class _Lasting(Inventory):
    """Leaves out what differs between processes, and takes in other libraries' tables."""

    def identity(self) -> dict[str, Any]:
        values: dict[str, list[str]] = {}
        for (group, _), (reference, digest) in self._digests.items():
            name = {"": "the model", "params": f"the parameter {reference.name}"}.get(group)
            is_short = type(reference.value) in _SIMPLE and len(repr(reference.value)) <= 40
            text = repr(reference.value) if is_short else _digest(digest)
            if not inspect.isbuiltin(reference.value) and not _is_builtin_type(reference.value):
                values.setdefault(name or reference.name, []).append(text)
        own = [each for each in self.functions if not _is_ours(each)]
        entry: object = self._model.entry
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
            "data": {name: " ".join(dict.fromkeys(texts)) for name, texts in values.items()},
        }

    def _written_in(self, owner: type) -> dict[str, Any]:
        """A class's members, without those that Python adds, which differ by version."""
        is_generated = issubclass(owner, Enum | tuple)

        def is_written(name: str, member: Any) -> bool:
            if isinstance(function := getattr(member, "__func__", member), FunctionType):
                return self._model.owns(function) and function.__code__.co_filename != "<string>"
            hidden = "_" if is_generated else ("__", "_abc_")
            return name in ("_fields", "_field_defaults") or not name.startswith(hidden)

        return {name: it for name, it in sorted(vars(owner).items()) if is_written(name, it)}

    def _open(self, value: Any, reference: Reference) -> tuple[bytes, Iterable[Any]]:
        if lasting := getattr(type(value), "_lasting_identity", None):
            return b"", (lasting(value),)
        if isinstance(value, FunctionType | type) and _is_ours(value) and not _is_closure(value):
            return value.__name__.encode(), ()
        if isinstance(value, FunctionType) and self._model.owns(value):
            self._open_own(value)
            attributes = {name: each for name, each in vars(value).items() if name != "__file__"}
            number = self.functions.index(value)
            return b"", (number, value.__defaults__, value.__kwdefaults__, attributes)
        if isinstance(value, type) and self._model.owns(value):
            self._open_own(value)
            return value.__name__.encode(), (value.__bases__, self._written_in(value))
        if type(value) in (list, tuple) and all(type(each) in _SIMPLE for each in value):
            return ascii(value).encode(), ()
        if type(value) in (list, tuple, dict):
            return b"", value.items() if isinstance(value, dict) else value
        if isinstance(value, Set):
            return b"", sorted(value, key=_stable_text)
        if isinstance(value, Enum):
            return b"", (type(value), value.name, value.value, _public(value))
        known = len(self.foreign)
        mark, parts = super()._open(value, reference)
        if len(self.foreign) == known or callable(value) or isinstance(value, os.PathLike):
            return mark, parts
        if hasattr(value, "__array__"):  # such as a data frame
            labels = (getattr(value, name, ()) for name in ("index", "columns"))
            return mark, (np.asarray(value), *(list(it) for it in labels if not callable(it)))
        return mark, [getattr(value, name, None) for name in ("args", "kwds")]  # SciPy's laws


def _public(thing: Any) -> dict[str, Any]:
    return {name: each for name, each in vars(thing).items() if not name.startswith("_")}


def _is_ours(thing: Any) -> bool:
    return str(thing.__module__).startswith("oddsmith.")


def _is_closure(thing: Any) -> bool:
    return bool(getattr(thing, "__closure__", None))


def _is_builtin_type(value: Any) -> bool:
    return isinstance(value, type) and value.__module__ == "builtins"


def _stable_text(value: Any) -> str:
    if isinstance(value, Set):
        return ascii(sorted(map(_stable_text, value)))
    if isinstance(value, tuple):
        return ascii([*map(_stable_text, value)])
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
    """Without comments or layout."""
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
