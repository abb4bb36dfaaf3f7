"""Scratch globals: those that each trial sets before it reads them, and so can own privately."""

from typing import Any

from oddsmith.compiler.core.emitter import Emitter
from oddsmith.compiler.core.errors import CHANGES_SHARED, Unsupported
from oddsmith.compiler.core.kinds import Value
from oddsmith.compiler.core.llvm import I64, POINTER, Word
from oddsmith.compiler.values.memory import stride
from oddsmith.model.trial_context import context_of


def is_scratch(code: Emitter, namespace: dict[str, Any], name: str) -> bool:
    scratch = context_of(code.compilation.model).watch.scratch
    return any(each.holder is namespace and each.key == name for each in scratch)


def get(code: Emitter, namespace: dict[str, Any], name: str) -> Value:
    slot, cell = _storage(code, namespace, name)
    code.guard(code.negate(_is_unset(code, slot)), "reads a global before it is set")
    return code.load(cell.kind, code.load_word(POINTER, slot, "context"), f"global {name}")


def put(code: Emitter, namespace: dict[str, Any], name: str, value: Value) -> None:
    if not is_scratch(code, namespace, name):
        raise Unsupported(CHANGES_SHARED)
    slot, cell = _storage(code, namespace, name)
    value = code.admit(cell, value)
    with code.rarely(_is_unset(code, slot)):
        code.store_word(code.allocate(stride(code, cell)), slot, "context")
    code.store(value, code.load_word(POINTER, slot, "context"), f"global {name}")


def _storage(code: Emitter, namespace: dict[str, Any], name: str) -> tuple[Word, Any]:
    """The slot that points to a global's value, and the cell of its kind."""
    key = "global", id(namespace), name
    return code.slot(key, is_cleared=True), code.compilation.cell(key)


def _is_unset(code: Emitter, slot: Word) -> Word:
    return code.compare(
        "eq", code.cast("ptrtoint", code.load_word(POINTER, slot, "context"), I64), 0
    )
