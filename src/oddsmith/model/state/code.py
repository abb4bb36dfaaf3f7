"""A model's functions as IR, with the lasting names that each statement reads and writes."""

import operator
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from oddsmith.model.bytecode import MISSING, global_value, nested_code
from oddsmith.model.inventory import Inventory
from oddsmith.model.patching import original_of
from oddsmith.model.places import Place
from oddsmith.model.reading import ir, primitives
from oddsmith.model.reading.reader import read

CHANGING_METHODS = {
    *("add", "append", "appendleft", "clear", "discard", "extend", "insert", "setdefault"),
    *("pop", "popleft", "remove", "reverse", "sort", "subtract", "update"),
}
IN_PLACE = {
    getattr(operator, f"i{name}")
    for name in ("add", "sub", "mul", "truediv", "floordiv", "or", "and", "xor")
}
CONSTRUCTORS = ("__init__", "__post_init__")
_REFLECTION = {
    *("eval", "exec", "globals", "locals", "vars", "__dict__", "__setattr__", "__getattr__"),
    *("getattr", "hasattr", "attrgetter", "asdict", "astuple", "pickle"),
}


class Write(NamedTuple):
    """A statement's effect: it sets a name, or changes a value `depth` subscripts below it."""

    name: str
    depth: int  # -1 where the name itself is set
    value: str | None  # the variable that it stores


class Unit:
    """The IR of one code object, with queries about the lasting names that it uses.

    A lasting name is that of a global, a closure variable or an attribute. It may end in a literal
    key, as in `STATE['spins']`.
    """

    def __init__(self, function: FunctionType, code: CodeType) -> None:
        self.function, self.routine = function, read(code)
        self.statements = [each for block in self.routine.blocks for each in block.statements]
        self._outer = set(code.co_freevars) & set(function.__code__.co_freevars)
        times = Counter(map(ir.writes, self.statements))
        times.update(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
        times.update(code.co_freevars + code.co_cellvars)  # which other functions may set too
        self._made = {name: it for it in self.statements if times[name := ir.writes(it)] == 1}

    @property
    def is_generated(self) -> bool:
        """Whether `dataclass` generated this code."""
        return self.routine.code.co_qualname.startswith("__create_fn__")

    def place(self, statement: ir.Statement) -> Place:
        return Place(self.routine.code.co_filename, statement.line)

    def source(self, variable: str | None) -> ir.Statement | None:
        """The one statement that gives a variable its value, behind any copies."""
        made, seen = self._made.get(variable), set()
        while isinstance(made, ir.Copy) and made.source in self._made and made.source not in seen:
            seen.add(made.source)
            made = self._made[made.source]
        return made

    def constant(self, variable: str) -> Any:
        """A variable's value if it is a constant, a global or a module's attribute, or MISSING."""
        match self.source(variable):
            case ir.Const(value=value):
                return value
            case ir.Global(name=name):
                return original_of(global_value(self.function, name))
            case ir.Apply(function=function, arguments=(owner, name)) if function is getattr:
                if isinstance(module := self.constant(owner), ModuleType):
                    return original_of(vars(module).get(self.constant(name), MISSING))
        return MISSING

    def name_read(self, statement: ir.Statement | None) -> str | None:
        """The lasting name that a statement reads, if any."""
        match statement:
            case ir.Global(name=name):
                return name
            case ir.Copy(source=name) if name in self._outer:
                return name
            case ir.Apply(function=function, arguments=(owner, key)) if function in _READING:
                return self._name(function is getattr, owner, key)
        return None

    def method_call(self, statement: ir.Statement | None) -> tuple[str, str] | None:
        """For a method call, the variable that holds the object, and the method's name."""
        made = self.source(statement.callee) if isinstance(statement, ir.Call) else None
        if isinstance(made, ir.Apply) and made.function is getattr:
            return made.arguments[0], self.name_read(made) or ""
        return None

    def paths(self, variable: str, depth: int = 0) -> Iterator[tuple[str, int]]:
        """Each name that a value was reached through, and how many subscripts it lies below it."""
        made = self.source(variable)
        if name := self.name_read(made):
            yield name, depth
        if isinstance(made, ir.Apply) and made.function is operator.getitem and depth < 8:
            yield from self.paths(made.arguments[0], depth + 1)
        elif (call := self.method_call(made)) and call[1] in ("get", "setdefault") and depth < 8:
            yield from self.paths(call[0], depth + 1)

    def writes(self, statement: ir.Statement) -> Iterator[Write]:
        changed: str | None = None
        value: str | None = None
        match statement:
            case ir.SetGlobal(name=name, source=value):
                yield Write(name, -1, value)
            case ir.Copy(target=name, source=value) if name in self._outer:
                yield Write(name, -1, value)
            case ir.Apply(function=function, arguments=(changed, key, value)) if (
                function in _SETTING
            ):
                if label := self._name(function is setattr, changed, key):
                    yield Write(label, -1, value)
                changed = changed if function is operator.setitem else None
            case ir.Apply(function=function, arguments=(first, value)) if function in _CHANGING:
                changed = first
            case ir.Call(arguments=arguments) if call := self.method_call(statement):
                if call[1] in CHANGING_METHODS:
                    changed, value = call[0], arguments[-1] if arguments else None
        if changed:
            yield from (Write(name, depth, value) for name, depth in self.paths(changed))

    def is_setting_up(self, statement: ir.Statement) -> bool:
        """Whether a statement sets an attribute of `self` in a constructor."""
        code = self.routine.code
        if code.co_name not in CONSTRUCTORS or getattr(statement, "function", None) is not setattr:
            return False
        owner = self.source(ir.reads(statement)[0])
        return isinstance(owner, ir.Copy) and (owner.source,) == code.co_varnames[:1]

    def _name(self, is_attribute: bool, owner: str, key: str) -> str | None:
        made = self.source(key)
        if not isinstance(made, ir.Const) or type(made.value) is not str:
            return None
        if is_attribute:
            return made.value
        table = self.name_read(self.source(owner))
        return keyed(table, made.value) if table else None


def keyed(table: str, key: str) -> str:
    return f"{table}[{key!r}]"


_READING, _SETTING = (getattr, operator.getitem), (setattr, operator.setitem)
_CHANGING = IN_PLACE | {operator.delitem}


class Code:
    """The functions that may run in a trial."""

    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self.units = [
            Unit(function, code)
            for function in inventory.running
            for code in nested_code(function.__code__)
        ]
        self.names = {name for unit in self.units for name in unit.routine.code.co_names}

    @cached_property
    def has_reflection(self) -> bool:
        """Whether the code may read an attribute or a global without naming it."""
        own = (each for each in self.units if not each.is_generated)
        return any(
            not _REFLECTION.isdisjoint((*unit.routine.code.co_names, unit.routine.code.co_name))
            or any(
                getattr(it, "function", None) is primitives.match_class for it in unit.statements
            )
            for unit in own
        )

    @cached_property
    def written(self) -> dict[str, Place]:
        """The names that are set or changed, each with the first line that does so."""
        found: dict[str, Place] = {}
        for unit in self.units:
            for statement in (it for it in unit.statements if not unit.is_setting_up(it)):
                for write in unit.writes(statement):
                    found.setdefault(write.name, unit.place(statement))
        return found
