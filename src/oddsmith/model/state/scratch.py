"""Finds the globals that carry no state, because every trial sets them before it reads them.

This is an analysis of definite assignment. A function *needs* the globals that it may read before
setting, and *gives* those that it has surely set when it returns. A statement that mentions a
function, or data that holds one, is assumed to need whatever that function needs.

A model with such globals compiles, and `exact` follows it path by path.
"""

import inspect
from collections import defaultdict
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from oddsmith.model.patching import Slot
from oddsmith.model.reading import ir
from oddsmith.model.state.code import Code, Unit
from oddsmith.model.state.objects import CONTAINERS

Variable = tuple[int, str]  # the id of a module's globals, and a name there


def scratch_globals(code: Code) -> list[Slot]:
    slots = {
        slot.identity: slot
        for unit in code.units
        for statement in unit.statements
        if (slot := _global_set(unit, statement))
    }
    if not slots or not {"eval", "exec", "globals", "vars", "__dict__"}.isdisjoint(code.names):
        return []
    needed = _DefiniteAssignment(code, frozenset(slots)).needed_at_start()
    return [slot for variable, slot in slots.items() if variable not in needed]


def _module_slot(unit: Unit, statement: ir.Statement, access: Any) -> Slot | None:
    if isinstance(statement, ir.Apply) and statement.function is access:
        module, name = map(unit.constant, statement.arguments[:2])
        if isinstance(module, ModuleType) and module.__name__ != "sys":
            return Slot(vars(module), name)
    return None


def _global_set(unit: Unit, statement: ir.Statement) -> Slot | None:
    if isinstance(statement, ir.SetGlobal):
        return Slot(unit.function.__globals__, statement.name)
    return _module_slot(unit, statement, setattr)


def _is_only_dotted(unit: Unit, read: ir.Global) -> bool:
    """Whether a module is loaded only to read or set one of its attributes."""
    users = (each for each in unit.statements if read.target in ir.reads(each))
    return isinstance(unit.constant(read.target), ModuleType) and all(
        _module_slot(unit, each, getattr) or _module_slot(unit, each, setattr) for each in users
    )


class _DefiniteAssignment:
    def __init__(self, code: Code, variables: frozenset[Variable]) -> None:
        self._code, self._variables, inventory = code, variables, code.inventory
        self._needs = defaultdict[CodeType, set[Variable]](set)
        self._gives = defaultdict[CodeType, frozenset[Variable]](frozenset)
        self._methods = defaultdict[str, list[FunctionType]](list)
        for function in inventory.running:
            if inventory.is_only_a_method(function):
                self._methods[function.__name__].append(function)
        # Settle `_gives` first, because needs found from incomplete gives would be too many.
        for is_last in (False, True):
            self._needs.clear()
            before = None
            while before != (before := self._progress(is_last)):
                for unit in code.units:
                    self._follow(unit)

    def needed_at_start(self) -> set[Variable]:
        return self._needs_of(self._code.inventory.held_by(None))

    def _progress(self, of_needs: bool) -> int:
        return sum(map(len, (self._needs if of_needs else self._gives).values()))

    def _needs_of(self, functions: Iterator[FunctionType] | list[FunctionType]) -> set[Variable]:
        return set[Variable]().union(*(self._needs[each.__code__] for each in functions))

    def _follow(self, unit: Unit) -> None:
        """Update a function's needs and gives.

        One pass in label order is enough: only a loop jumps back, and it cannot unset a variable.
        """
        routine, starts, ends = unit.routine, {0: frozenset[Variable]()}, []
        for label, block in enumerate(routine.blocks):
            known = start = starts.get(label, frozenset())
            for statement in block.statements:
                self._needs[routine.code] |= self._read_by(unit, statement) - known
                known |= self._set_by(unit, statement)
            for after in ir.successors(block):
                starts[after] = starts.get(after, known) & known
            if block.handler is not None:
                starts[block.handler] = starts.get(block.handler, start) & start
            ends += [known] * isinstance(statement, ir.Return)
        if ends and not routine.code.co_flags & inspect.CO_GENERATOR:
            self._gives[routine.code] = frozenset.intersection(*ends)

    def _read_by(self, unit: Unit, statement: ir.Statement) -> set[Variable]:
        inventory = self._code.inventory
        if isinstance(statement, ir.MakeFunction):
            return set(self._needs[statement.code])
        if not (name := unit.name_read(statement)) or (
            isinstance(statement, ir.Apply) and statement.function is not getattr
        ):
            return set()
        if isinstance(statement, ir.Global) and _is_only_dotted(unit, statement):
            return set()
        if isinstance(statement, ir.Global):
            own = {(id(unit.function.__globals__), name)}
        elif slot := _module_slot(unit, statement, getattr):
            own = {slot.identity}
        else:  # perhaps an attribute of a module that was passed as a value
            own = {it for it in self._variables if it[1] == name and name in self._in_whole_modules}
        held = inventory.held_by(unit.function, name)
        return own & self._variables | self._needs_of([*held, *self._methods[name]])

    @property
    def _in_whole_modules(self) -> set[str]:
        things = (it for _, _, it in self._code.inventory.objects if isinstance(it, ModuleType))
        return {name for it in things for home, name in self._variables if home == id(vars(it))}

    def _set_by(self, unit: Unit, statement: ir.Statement) -> frozenset[Variable]:
        if slot := _global_set(unit, statement):
            return frozenset([slot.identity])
        if not isinstance(statement, ir.Call):
            return frozenset()
        callee = unit.constant(statement.callee)
        if isinstance(callee, type):
            callee = callee.__init__  # type: ignore[misc]
        elif (call := unit.method_call(statement)) and len(self._methods[call[1]]) == 1:
            is_builtin_too = any(hasattr(each, call[1]) for each in (*CONTAINERS, str))
            callee = None if is_builtin_too else self._methods[call[1]][0]
        return self._gives[callee.__code__] if isinstance(callee, FunctionType) else frozenset()
