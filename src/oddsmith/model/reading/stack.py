"""Turns the steps within a block into statements, with temporaries in place of Python's stack."""

import dis
import operator
from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType
from typing import Any

from oddsmith.model.reading import ir, primitives
from oddsmith.model.reading.decoding import Step
from oddsmith.model.reading.instructions import ITERATOR_SLOTS


@dataclass(frozen=True)
class _Hidden:
    """Where Python saves a variable whose name an inlined comprehension uses for its own."""

    number: int
    alias: str


@dataclass(frozen=True)
class _Handling:
    """Where Python saves the previous exception while it handles this one."""

    error: str


@dataclass(frozen=True)
class _Keywords:
    named: tuple[tuple[str, str], ...]
    double_star: str | None = None


Slot = str | _Hidden | _Handling | _Keywords | None  # None is a value that only CPython needs

_DEFAULTS, _KEYWORD_DEFAULTS, _CLOSURE = 1, 2, 8


class Stack:
    """A symbolic copy of Python's value stack, which emits statements as it follows steps.

    Each kind of step is handled by the method with its name: `_load` for LOAD, and so on.
    """

    def __init__(self, code: CodeType, tuples: set[int]) -> None:
        self.code = code
        self.tuples = tuples  # the positions of the steps that start a list only for a tuple
        self.absorbed: set[str] = set()
        self.slots: list[Slot] = []
        self.statements: list[ir.Statement] = []
        self.line = code.co_firstlineno
        cells = [name for name in code.co_cellvars if name not in code.co_varnames]
        self._variables = [*code.co_varnames, *cells, *code.co_freevars]
        self._made: dict[str, ir.Statement] = {}
        self._lists: dict[str, int] = {}  # the position of the step that started each
        self._temporaries = self._aliases = self._position = self._kept = 0

    def follow(self, step: Step, position: int) -> None:
        self.line, self._position, self._kept = step.line, position, step.kept
        _METHODS[step.name](self, step.argument)

    def temporary(self) -> str:
        self._temporaries += 1
        return f"${self._temporaries}"

    def push(self, statement: Any) -> None:
        self.slots.append(self._emit(statement))

    def pop(self) -> str:
        slot = self.slots.pop()
        assert isinstance(slot, str)
        return slot

    def pop_iterator(self) -> str:
        self._pop(ITERATOR_SLOTS - 1)
        return self.pop()

    def being_handled(self) -> str:
        for slot in reversed(self.slots):
            if isinstance(slot, _Handling):
                return slot.error
        self._unreadable(("uses a bare `raise` outside `except`", 0, 1))
        return self.pop()

    def _emit(self, statement: Any) -> str:
        target: str = statement.target
        self.statements.append(statement)
        self._made[target] = statement
        return target

    def _take(self, count: int) -> list[str]:
        """Pop `count` slots, and return the temporaries among them, lowest first."""
        taken = self.slots[len(self.slots) - count :]
        self._pop(count)
        return [slot for slot in taken if isinstance(slot, str)]

    def _applied(self, function: Callable[..., Any], *arguments: str) -> str:
        return self._emit(ir.Apply(self.line, self.temporary(), function, arguments))

    def _constant(self, value: Any) -> str:
        # From 3.14, Python makes a constant of a slice, where it used to build one.
        if type(value) is slice:
            return self._applied(slice, *map(self._constant, (value.start, value.stop, value.step)))
        if type(value) is tuple and slice in map(type, value):
            return self._applied(primitives.build_tuple, *map(self._constant, value))
        return self._emit(ir.Const(self.line, self.temporary(), value))

    def _value(self, constant: str) -> Any:
        made = self._made[constant]
        assert isinstance(made, ir.Const)
        return made.value

    def _parts(self, built: str, builder: Callable[..., Any]) -> tuple[str, ...] | None:
        made = self._made.get(built)
        return made.arguments if isinstance(made, ir.Apply) and made.function is builder else None

    def _variable(self, number: int) -> str:
        # A comprehension lasts as long as the handler that would restore what it hides.
        for slot in reversed(self.slots[: self._kept]):
            if isinstance(slot, _Hidden) and slot.number == number:
                return slot.alias
        return self._variables[number]

    # The stack itself

    def _pop(self, count: int) -> None:
        assert count <= len(self.slots)
        del self.slots[len(self.slots) - count :]

    def _copy(self, depth: int) -> None:
        self.slots.append(self.slots[-depth])

    def _swap(self, depth: int) -> None:
        self.slots[-1], self.slots[-depth] = self.slots[-depth], self.slots[-1]

    def _push_null(self, _: None) -> None:
        self.slots.append(None)

    def _handle(self, _: None) -> None:
        error = self.pop()
        self.slots += _Handling(error), error

    def _unreadable(self, details: tuple[str, int, int]) -> None:
        reason, taken, left = details
        self._pop(taken)
        self.slots += [self._emit(ir.Unreadable(self.line, self.temporary(), reason))] * left

    # Constants and variables

    def _const(self, value: Any) -> None:
        self.slots.append(self._constant(value))

    def _const_at(self, index: int) -> None:
        self._const(self.code.co_consts[index])

    def _global(self, name: str) -> None:
        self.push(ir.Global(self.line, self.temporary(), name))

    def _set_global(self, name: str) -> None:
        self.statements.append(ir.SetGlobal(self.line, name, self.pop()))

    def _load(self, number: int) -> None:
        self.push(ir.Copy(self.line, self.temporary(), self._variable(number)))

    def _store(self, number: int) -> None:
        if isinstance(self.slots[-1], _Hidden):
            self.slots.pop()
        else:
            self.statements.append(ir.Copy(self.line, self._variable(number), self.pop()))

    def _unbind(self, number: int) -> None:
        self.statements.append(ir.Unbind(self.line, self._variable(number)))

    def _hide(self, number: int) -> None:
        self._aliases += 1
        self.slots.append(_Hidden(number, f"{self._variables[number]}@{self._aliases}"))

    def _make_cell(self, number: int) -> None:
        self._kept = len(self.slots)  # the comprehension's handler has yet to start
        self.statements.append(ir.NewCell(self.line, self._variable(number)))

    def _import(self, name: str) -> None:
        level, names = self._take(2)
        package = self._emit(ir.Global(self.line, self.temporary(), "__package__"))
        module, is_from = self._constant(name), self._constant(bool(self._value(names)))
        self.slots.append(self._applied(primitives.imported, module, level, package, is_from))

    # Operators and displays

    def _apply(self, details: tuple[Callable[..., Any], int]) -> None:
        function, count = details
        self.slots.append(self._applied(function, *self._take(count)))

    def _spread(self, count: int) -> None:
        whole = self.pop()
        items = [self._applied(operator.getitem, whole, self._constant(i)) for i in range(count)]
        self.slots += reversed(items)

    def _build_const_key_map(self, count: int) -> None:
        keys = map(self._constant, self._value(self.pop()))
        pairs = zip(keys, self._take(count), strict=True)
        self.slots.append(self._applied(primitives.build_dict, *(x for two in pairs for x in two)))

    def _build_list(self, count: int) -> None:
        is_tuple = self._position in self.tuples
        builder = primitives.build_tuple if is_tuple else primitives.build_list
        self.slots.append(built := self._applied(builder, *self._take(count)))
        self._lists[built] = self._position

    def _gather(self, details: tuple[Callable[..., Any], int]) -> None:
        method, depth = details
        items = self._take(2 if method is dict.__setitem__ else 1)
        into = self.slots[-depth]
        assert isinstance(into, str)
        if self._lists.get(into) in self.tuples:
            if method is list.append:
                items = [self._applied(primitives.build_tuple, *items)]
            self.slots[-depth] = longer = self._applied(primitives.joined, into, *items)
            self._lists[longer] = self._lists[into]
        else:
            self._applied(method, into, *items)
            self._made.pop(into, None)  # it no longer holds just what it was built from

    def _list_to_tuple(self, _: None) -> None:
        self.slots.append(built := self.pop())
        self.tuples.add(self._lists[built])

    # Calls and functions

    def _call(self, count: int, names: tuple[str, ...] = ()) -> None:
        callee, *arguments = self._take(count + 2)
        first_named = len(arguments) - len(names)
        keywords = tuple(zip(names, arguments[first_named:], strict=True))
        match self._made.get(callee):
            case ir.Global(name="super") if not arguments and self._is_method():
                variables = "__class__", self._variables[0]
                arguments = [self._emit(ir.Copy(self.line, self.temporary(), x)) for x in variables]
            case ir.MakeFunction(code=code) if ITERATOR_SLOTS > 1 and _iterates_at_once(code):
                arguments = [self._applied(primitives.iterate, *arguments)]
            case _:
                del arguments[first_named:]
        self.push(ir.Call(self.line, self.temporary(), callee, tuple(arguments), keywords))

    def _is_method(self) -> bool:
        return "__class__" in self.code.co_freevars and self.code.co_argcount > 0

    def _call_kw(self, count: int) -> None:
        self._call(count, self._value(self.pop()))

    def _call_starred(self, _: None) -> None:
        keywords = self._keywords(self.slots.pop())
        callee, star = self._take(3)
        named, double_star = keywords.named, keywords.double_star
        self.push(ir.Call(self.line, self.temporary(), callee, (), named, star, double_star))

    def _dict_merge(self, _: int) -> None:
        more = self.pop()
        keywords = self._keywords(self.slots.pop())
        if keywords.double_star:  # `Call` cannot keep keywords in order after a `**`
            self._unreadable(("passes more arguments after `**`", 0, 1))
            more = self.pop()
        self.slots.append(_Keywords(keywords.named, more))

    def _keywords(self, slot: Slot) -> _Keywords:
        if not isinstance(slot, str):
            return slot if isinstance(slot, _Keywords) else _Keywords(())
        if (parts := self._parts(slot, primitives.build_dict)) is None:
            return _Keywords((), slot)
        self.absorbed.add(slot)
        return _Keywords(tuple(zip(map(self._value, parts[::2]), parts[1::2], strict=True)))

    def _make_function(self, flags: list[int]) -> None:
        code = self._value(self.pop())
        parts = {flag: self.pop() for flag in flags}
        defaults = parts.pop(_DEFAULTS, None)
        keywords = self._keywords(parts.get(_KEYWORD_DEFAULTS))
        assert not keywords.double_star
        cells = self._parts(parts.get(_CLOSURE, ""), primitives.build_tuple) or ()
        captured = tuple(ir.reads(self._made[cell])[0] for cell in cells)
        self.absorbed.update(parts.values())  # the annotations too
        target = self.temporary()
        self.push(ir.MakeFunction(self.line, target, code, captured, defaults, keywords.named))


_METHODS = {name[1:].upper(): method for name, method in vars(Stack).items()}


def _iterates_at_once(code: CodeType) -> bool:
    """From 3.15, a generator expression calls `iter` itself, before it becomes a generator."""
    names = [instruction.opname for instruction in dis.get_instructions(code)]
    return code.co_name == "<genexpr>" and "GET_ITER" in names[: names.index("RETURN_GENERATOR")]
