"""Finds the globals, closure variables and imports that a function uses.

They are read from bytecode, because a function from the REPL has no source.
"""

import builtins
import dis
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from importlib import import_module
from importlib.util import resolve_name
from itertools import accumulate, takewhile
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from oddsmith.model.places import Place

MISSING: Any = object()


class Reference(NamedTuple):
    """A dotted name that a function reads or assigns, and its value now."""

    name: str
    value: Any
    place: Place
    assigned: bool
    takes_local: bool = False  # whether it seems to be called with a local or a call's result
    through: tuple[Any, ...] = ()  # the modules and classes before the last dot


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """A code object, and those of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def global_value(function: FunctionType, name: str) -> Any:
    """The value of a global or a builtin, or MISSING."""
    return function.__globals__.get(name, getattr(builtins, name, MISSING))


def outer_value(function: FunctionType, name: str) -> Any:
    """The value of a closure variable, or MISSING while it has none."""
    cell = (function.__closure__ or ())[function.__code__.co_freevars.index(name)]
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


def references(function: FunctionType) -> Iterator[Reference]:
    """Globals, closure variables and imports, each followed through modules and classes."""
    code = function.__code__
    for operation, (name, *attributes), line, takes_local in _accesses(
        code, frozenset(code.co_freevars)
    ):
        if name == "__classdict__":  # Python's own, for annotations
            continue
        through: list[Any] = []
        if operation.endswith("GLOBAL"):
            value = global_value(function, name)
        elif operation.endswith("DEREF"):
            value = outer_value(function, name)
        else:
            name = _imported(name, attributes, function.__globals__.get("__package__"))
            value = sys.modules.get(name, MISSING)
            packages = accumulate(name.split(".")[:-1], "{}.{}".format)
            through += [sys.modules[each] for each in packages if each in sys.modules]
        for attribute in attributes:
            if not isinstance(value, ModuleType | type):
                break
            through.append(value)
            name, value = f"{name}.{attribute}", getattr(value, attribute, MISSING)
        assigned = operation.startswith(("STORE", "DELETE"))
        place = Place(code.co_filename, line)
        yield Reference(name, value, place, assigned, takes_local, tuple(through))


def _imported(name: str, taken: list[str], package: str | None) -> str:
    """Import a module now and return its full name.

    If the import were left to the first trial, that trial would seem to change the model.
    """
    with suppress(Exception):
        module = import_module(name := resolve_name(name, package))
        if taken and not hasattr(module, taken[0]):
            import_module(f"{name}.{taken[0]}")
    return name


def _is_called(load: dis.Instruction, later: list[dis.Instruction]) -> bool:
    """Whether a global is loaded to be called, or to have an attribute or method looked up.

    The lowest bit of LOAD_GLOBAL's argument marks a call.
    """
    after = next((it for it in later if it.offset > load.offset), load)
    return bool((load.arg or 0) & 1) or after.opname in ("LOAD_ATTR", "LOAD_METHOD")


@lru_cache(maxsize=4096)
def _accesses(code: CodeType, outer: frozenset[str]) -> list[tuple[str, list[str], int, bool]]:
    """Each access as (operation, the name and the attributes that follow it, line, takes_local)."""
    accesses: list[tuple[str, list[str], int, bool]] = []
    chain: list[str] = []
    steps = list(dis.get_instructions(code))
    for position, step in enumerate(steps):
        line = (step.positions and step.positions.lineno) or code.co_firstlineno
        if step.is_jump_target:
            chain = []
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            chain.append(step.argval)
        elif step.opname == "IMPORT_NAME":
            *_, dots, taken = (it.argval for it in steps[:position] if it.opname != "EXTENDED_ARG")
            chain, name = [], "." * dots + step.argval
            chains = [[name, each] for each in taken] if isinstance(taken, tuple) else [[name]]
            accesses += [(step.opname, each, line, False) for each in chains]
        elif step.opname.endswith("_GLOBAL") or (
            step.opname.endswith("_DEREF") and step.argval in outer
        ):
            chain = [step.argval]
            later = steps[position + 1 : position + 20]
            before_call = takewhile(lambda it: not it.opname.startswith("CALL"), later)
            takes_local = any(
                it.opname.startswith(("LOAD_FAST", "LOAD_DEREF"))
                or (it.opname == "LOAD_GLOBAL" and _is_called(it, later))
                for it in before_call
            )
            accesses.append((step.opname, chain, line, takes_local))
        elif step.opname != "EXTENDED_ARG":
            chain = []
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            accesses += _accesses(inner, outer & frozenset(inner.co_freevars))
    return accesses
