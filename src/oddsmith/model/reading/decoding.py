"""Decodes bytecode into steps, whose jumps and handlers are the same in every version of Python.

Exception handlers that only do CPython's internal cleanup are left out, and `yield from` becomes a
loop. `instructions` translates whatever can be understood one instruction at a time.
"""

import dis
from dataclasses import dataclass
from itertools import pairwise
from types import CodeType
from typing import Any, NamedTuple

from oddsmith.model.reading.instructions import (
    BOOL,
    ITERATOR_SLOTS,
    NONE,
    NOT,
    SimpleSteps,
    simple_steps,
)


class Handler(NamedTuple):
    """An exception handler, as in the exception table of a code object."""

    start: int
    depth: int  # how much of the stack it keeps
    pushes_position: bool  # whether Python also pushes the offset of the failing instruction


@dataclass(slots=True)
class Step:
    """One operation of a stack machine that is the same for every version of Python."""

    name: str
    argument: Any
    line: int
    handler: Handler | None
    kept: int  # the depth of the innermost handler, even if that one is left out
    offset: int  # of the instruction that it comes from
    target: int | None = None  # of a jump


_JUMPS = {"JUMP", "BRANCH", "NEXT"}
_FAST_PATH = ["COPY", "LOAD_COMMON_CONSTANT", "IS_OP", "POP_JUMP_IF_FALSE"]


def steps(code: CodeType) -> list[Step]:
    """A function's steps. Jump targets and handlers are positions in the returned list."""
    bytecode = dis.Bytecode(code)
    listed = list(bytecode)
    innermost = {
        offset: Handler(entry.target, entry.depth, entry.lasti)
        for entry in bytecode.exception_entries  # type: ignore[attr-defined]
        for offset in range(entry.start, entry.end, 2)
    }
    real = _real_handlers(listed, innermost)
    found: list[Step] = []
    positions: dict[int, int] = {}
    context = _Context([each for each in listed if each.opname != "EXTENDED_ARG"])
    line = code.co_firstlineno
    for instruction in listed:
        positions[instruction.offset] = len(found)
        if instruction.opname == "EXTENDED_ARG":
            continue
        line = (instruction.positions and instruction.positions.lineno) or line
        inner = innermost.get(offset := instruction.offset)
        handler, kept = (real[inner], inner.depth) if inner else (None, 0)
        for name, argument in context.advance():
            if name == "LABEL":
                positions[argument] = len(found)
            elif name in _JUMPS:
                found.append(Step(name, argument[1], line, handler, kept, offset, argument[0]))
            else:
                found.append(Step(name, argument, line, handler, kept, offset))
    for step in found:
        if step.target is not None:
            step.target = positions[step.target]
        if step.handler:
            step.handler = Handler(positions[step.handler.start], *step.handler[1:])
    _drop_conversions_to_bool(found)
    return found


def _real_handlers(
    listed: list[dis.Instruction], innermost: dict[int, Handler]
) -> dict[Handler, Handler | None]:
    """Map each handler to the nearest one that the source wrote: itself, or one around it."""
    if not innermost:
        return {}
    # A handler that starts with a constant unbinds the name of an `except ... as name`.
    starts = ("PUSH_EXC_INFO", "LOAD_CONST", "LOAD_COMMON_CONSTANT", "EXTENDED_ARG")
    real = {each.offset for each in listed if each.opname in starts}

    def outwards(handler: Handler | None) -> Handler | None:
        if handler is None or handler.start in real:
            return handler
        return outwards(innermost.get(handler.start))

    return {handler: outwards(handler) for handler in set(innermost.values())}


def _drop_conversions_to_bool(found: list[Step]) -> None:
    for step, after in pairwise(found):
        if step.name == "APPLY" and step.argument == BOOL[1]:
            if after.name == "BRANCH":
                after.handler = step.handler  # Python may leave out a jump that cannot raise
            if after.name == "BRANCH" or (after.name, after.argument) == NOT:
                step.name, step.argument = "POP", 0


class _Context:
    """Translates instructions in order, including those whose meaning depends on neighbours."""

    def __init__(self, listed: list[dis.Instruction]) -> None:
        self.listed = listed
        self.names = [each.opname for each in listed] + [""] * len(_FAST_PATH)
        self.at = -1
        self.has_started = False
        self.sending: dis.Instruction | None = None

    def advance(self) -> SimpleSteps:
        at = self.at = self.at + 1
        instruction, names = self.listed[at], self.names
        if names[at + 1] == "SEND":
            return []  # the None that `yield from` sends first
        match instruction.opname:
            case "RESUME":
                self.has_started = True
            case "MAKE_CELL" if not self.has_started:
                return []
            case "POP_TOP" if names[at - 1] == "RETURN_GENERATOR":
                return []
            case "CALL" if names[named := at - 1 - (names[at - 1] == "PRECALL")] == "KW_NAMES":
                return [("CONST_AT", self.listed[named].arg), ("CALL_KW", instruction.arg)]
            case "MAKE_FUNCTION":
                return [("MAKE_FUNCTION", self._function_parts(instruction.arg or 0))]
            case "COPY" if self._starts_fast_path():
                return [("JUMP", (self.listed[at + len(_FAST_PATH) - 1].argval, None))]
            case "DELETE_FAST" | "DELETE_DEREF":
                before = self.listed[at - 1]
                is_bound = before.opname.startswith("STORE_") and before.arg == instruction.arg
                is_bound &= before.opname[6:] == instruction.opname[7:]
                check = [] if is_bound else [("LOAD", instruction.arg), ("POP", 1)]
                return [*check, ("UNBIND", instruction.arg)]
            case "SEND":
                self.sending = instruction
                return [("NEXT", (instruction.offset + 1, 0))]  # no instruction's offset is odd
            case "YIELD_VALUE" if self.sending:
                return [("YIELD", None)]
            case "YIELD_VALUE":
                return [("YIELD", None), self._value_of("`yield`", at + 1)]
            case "JUMP_BACKWARD_NO_INTERRUPT" if self.sending:
                send, self.sending = self.sending, None
                end = next(i for i, each in enumerate(self.listed) if each.offset >= send.argval)
                return [
                    ("JUMP", (instruction.argval, None)),
                    ("LABEL", send.offset + 1),
                    self._value_of("`yield from`", end),
                    ("JUMP", (send.argval, None)),
                ]
            case "FOR_ITER":
                effect = dis.stack_effect(instruction.opcode, instruction.arg, jump=True)
                return [("NEXT", (instruction.argval, effect + ITERATOR_SLOTS))]
        return simple_steps(instruction)

    def _function_parts(self, flags: int) -> list[int | None]:
        """The flags of what lies under the code on the stack, from the top."""
        parts: list[int | None] = [flag for flag in (8, 4, 2, 1) if flags & flag]
        at = self.at
        while self.names[at := at + 1] == "SET_FUNCTION_ATTRIBUTE":
            parts.append(self.listed[at].arg)
        return parts

    def _starts_fast_path(self) -> bool:
        """Whether this instruction starts an inlined `any`, `all` or `tuple` of a generator.

        From 3.14, Python emits such a call twice: as a loop, behind a test that the name is still
        the builtin, and as an ordinary call. Only the ordinary call is read.
        """
        if self.names[self.at : self.at + len(_FAST_PATH)] != _FAST_PATH:
            return False
        ((_, constant),) = simple_steps(self.listed[self.at + 1])
        return callable(constant)  # from 3.15, `case True:` differs only in its constant

    def _value_of(self, syntax: str, at: int) -> tuple[str, Any]:
        while (name := self.names[at]) in ("RESUME", "END_SEND", "NOP", "JUMP_FORWARD"):
            after = self.listed[at].argval if name == "JUMP_FORWARD" else self.listed[at].offset + 1
            at = next(i for i in range(at, len(self.listed)) if self.listed[i].offset >= after)
        if name == "POP_TOP":
            return NONE
        return "UNREADABLE", (f"uses the value of a {syntax}", 0, 1)
