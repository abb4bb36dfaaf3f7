"""Gives `[*names]` and `items += names` one order on Python 3.13 and later.

Those versions copy a set's table straight into the list, past the iterator that `set_order`
patches. So `sys.monitoring` reports these instructions, their operands are read from the frame's
stack, and the items are put in order once they have been added.
"""

import ctypes
import dis
import sys
import threading
from collections.abc import Iterable
from functools import cache
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from oddsmith.model import set_order
from oddsmith.model.bytecode import nested_code

_monitoring: Any = getattr(sys, "monitoring", None)
_WORD, _TAG_BITS = ctypes.sizeof(ctypes.c_void_p), 3
_FRAME_DATA = object.__basicsize__ + _WORD  # the offset of `f_frame` in a frame object
_ENDS = ("RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE", "JUMP_")


class _Site(NamedTuple):
    """An instruction that may add to a list. Its operands are positions among the frame's slots."""

    items: int
    source: int
    following: int  # the offset of the next instruction


_sites: WeakKeyDictionary[CodeType, dict[int, _Site]] = WeakKeyDictionary()  # and by offset
_pending = threading.local()


def watch(functions: Iterable[FunctionType]) -> None:
    """Start to watch these functions. Outside a trial, that changes nothing that they do."""
    for code in (it for each in functions for it in nested_code(each.__code__)):
        if sys.version_info >= (3, 13) and _sites.setdefault(code, _sites_of(code)):
            _monitoring.set_local_events(_tool(), code, _monitoring.events.INSTRUCTION)


@cache
def _tool() -> int:
    tool = next(each for each in (4, 3, 5, 2) if not _monitoring.get_tool(each))
    _monitoring.use_tool_id(tool, "oddsmith")
    _monitoring.register_callback(tool, _monitoring.events.INSTRUCTION, _on_instruction)
    return tool


def _sites_of(code: CodeType) -> dict[int, _Site]:
    bytecode: Any = dis.Bytecode(code)
    steps = {each.offset: each for each in bytecode}
    following = dict(zip(steps, [*steps][1:], strict=False))
    slots = len({*code.co_varnames, *code.co_cellvars}) + len(code.co_freevars)
    handlers = ((it.target, slots + it.depth + it.lasti + 1) for it in bytecode.exception_entries)
    pending, seen, sites = [(0, slots), *handlers], set[int](), {}
    while pending:
        offset, top = pending.pop()
        if offset in seen:
            continue
        seen.add(offset)
        step = steps[offset]
        if step.opname == "LIST_EXTEND" or (step.opname, step.argrepr) == ("BINARY_OP", "+="):
            below = step.arg if step.opname == "LIST_EXTEND" else 1
            sites[offset] = _Site(top - 1 - below, top - 1, following[offset])
        onward = None if step.opname.startswith(_ENDS) else following[offset]
        for target, jump in ((step.jump_target, True), (onward, False)):
            if target is not None:
                pending.append((target, top + dis.stack_effect(step.opcode, step.arg, jump=jump)))
    return sites


def _on_instruction(code: CodeType, offset: int) -> Any:
    if added := vars(_pending).pop("added", None):
        items, start, ordered = added
        items[start:] = ordered
    sites, frame = _sites.get(code, {}), sys._getframe(1)
    if offset in sites and isinstance(items := _slot(frame, sites[offset].items), list):
        source = _slot(frame, sites[offset].source)
        if type(source) in (set, frozenset) and (ordered := set_order.ordered(source, frame)):
            _pending.added = items, len(items), ordered
        return None
    sites.pop(offset, None)  # it adds numbers or strings, so it need not be reported again
    return None if any(offset == it.following for it in sites.values()) else _monitoring.DISABLE


def _slot(frame: FrameType, at: int) -> Any:
    address = _words(frame)[_first_slot() + at] & ~_TAG_BITS
    return ctypes.cast(address, ctypes.py_object).value


def _words(frame: FrameType) -> Any:
    return ctypes.POINTER(ctypes.c_size_t).from_address(id(frame) + _FRAME_DATA)


@cache
def _first_slot(marker: object = object()) -> int:
    """The position of a frame's first variable, found by looking for this function's own."""
    return int([word & ~_TAG_BITS for word in _words(sys._getframe())[:16]].index(id(marker)))
