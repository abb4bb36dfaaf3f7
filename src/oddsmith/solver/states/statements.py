"""Numba's statements as lines of Python."""

import inspect
import operator
import re
from collections.abc import Callable
from types import FunctionType
from typing import Any, NamedTuple

from numba.core import ir

from oddsmith.model.bytecode import MISSING, global_value
from oddsmith.solver.states import sets, shuffles

GENERATOR = "generator"  # the variable that holds a running generator's own object
_VARIABLE = re.compile(rf"\b(?:v\d+|argument\d+|{GENERATOR})\b")
_KNOWING_STAND_INS: dict[Any, Any] = {operator.add: shuffles.add, **sets.OPERATORS}


class Statement(NamedTuple):
    line: int
    text: str
    uses: frozenset[str]
    target: str | None = None
    jumps: tuple[int, ...] = ()  # the blocks that may follow, for which `text` has gaps
    pause: type | None = None  # why a segment ends here. `text` is then only an expression
    shortcut: tuple[str, str] | None = None  # when no pause is needed after all, and the value
    is_copy: bool = False

    def is_needed(self, live: set[str]) -> bool:
        return not self.is_copy or self.target in live


class Statements:
    """Writes the statements of one function. Users' names and values never enter the text."""

    def __init__(self, function: FunctionType, names: dict[str, Any]) -> None:
        self._function, self._code, self._names = function, function.__code__, names
        self._cells = {*self._code.co_cellvars, *self._code.co_freevars}
        self._variables: dict[str, str] = {}
        self._plain: set[str] = set()  # variables that hold a builtin which the bytecode implies

    def variable(self, name: str) -> str:
        return self._variables.setdefault(name, f"v{len(self._variables)}")

    def of(self, statement: Any) -> Statement:
        line = statement.loc.line or self._code.co_firstlineno
        is_generator = self._code.co_flags & inspect.CO_GENERATOR

        def written(text: str, **rest: Any) -> Statement:
            return Statement(line, text, frozenset(_VARIABLE.findall(text)), **rest)

        match statement:
            case ir.Assign(target=target, value=value):
                return self._assign(written, target.name, value)
            case ir.SetItem(target=target, index=index, value=value):
                return written("{}[{}] = {}".format(*map(self._read, (target, index, value))))
            case ir.DelItem(target=target, index=index):
                return written(f"del {self._read(target)}[{self._read(index)}]")
            case ir.SetAttr(target=target, attr=name, value=value):
                parts = self._read(target), self._constant(name), self._read(value)
                return written("setattr({}, {}, {})".format(*parts))
            case ir.Jump(target=label):
                return written("return {}", jumps=(label,))
            case ir.Branch(cond=condition, truebr=yes, falsebr=no):
                text = f"return ({{}}) if {self._read(condition)} else ({{}})"
                return written(text, jumps=(yes, no))
            case ir.Return(value=value):
                return written(f"return {'DONE' if is_generator else self._read(value)}")
            case ir.Raise(exception=ir.Var() as error):
                return written(f"raise {self._read(error)}")
        return written(self._give_up())

    def _assign(self, written: Callable[..., Statement], name: str, value: Any) -> Statement:
        target, operation = self.variable(name), getattr(value, "op", None)
        if isinstance(value, ir.Yield):
            pause = written(self._read(value.value), target=target, pause=ir.Yield)
            return pause._replace(uses=pause.uses | {GENERATOR})
        if operation == "iternext":
            iterator = self._read(value.value)
            shortcut = f"type({iterator}) is not Generator", f"next({iterator}, DONE)"
            return written(f"{iterator}.resume()", target=target, pause=ir.Expr, shortcut=shortcut)
        if operation == "call" and value.func.name not in self._plain:
            return written(self._call(value), target=target, pause=ir.Expr)
        if isinstance(value, ir.Global):
            self._plain.add(name)
        text = self._expression(value)
        if name in self._cells:
            return written(f"{target}.cell_contents = {text}")
        # An unused copy is dropped. A closure's cells are among those, and may still be empty.
        is_copy = isinstance(value, ir.Var | ir.FreeVar) or operation == "build_tuple"
        is_copy = is_copy and name.startswith("$")
        return written(text, target=target, is_copy=is_copy)._replace(text=f"{target} = {text}")

    def _read(self, variable: Any) -> str:
        name = self.variable(variable.name)
        if variable.name in self._cells:
            return f"{name}.cell_contents"
        if variable.name.startswith("$"):
            return name
        return f"({name} if {name} is not UNBOUND else unbound())"

    def _constant(self, thing: Any) -> str:
        self._names[name := f"constant{len(self._names)}"] = thing
        return name

    def _give_up(self) -> str:
        return f"give_up({self._constant(self._code)})"

    def _all(self, variables: Any) -> str:
        return "".join(f"{self._read(each)}, " for each in variables)

    def _call(self, call: Any) -> str:
        spread = f"*{self._read(call.vararg)}" if call.vararg else ""
        keywords = [f"{self._constant(name)}: {self._read(each)}" for name, each in call.kws]
        keywords += [f"**{self._read(call.varkwarg)}"] if call.varkwarg else []
        arguments = f"({self._all(call.args)}{spread}{',' * bool(spread)})"
        return f"call({self._read(call.func)}, {arguments}, {{{', '.join(keywords)}}})"

    def _expression(self, value: Any) -> str:
        match value:
            case ir.Var() | ir.FreeVar():
                return self._read(value)
            case ir.Arg(index=index):
                return f"argument{index}"
            case ir.Const(value=thing) | ir.Global(value=thing):
                return self._constant(thing)
        return self._operation(value)

    def _operation(self, expr: Any) -> str:
        read, constant = self._read, self._constant
        match expr.op:
            case "global":
                thing = global_value(self._function, expr.name)
                return self._give_up() if thing is MISSING else constant(thing)
            case "binop" | "inplace_binop":
                operation = _KNOWING_STAND_INS.get(expr.fn, expr.fn)
                return f"{constant(operation)}({read(expr.lhs)}, {read(expr.rhs)})"
            case "unary":
                return f"{constant(expr.fn)}({read(expr.value)})"
            case "call":
                return f"{read(expr.func)}({self._all(expr.args)})"
            case "getitem":
                return f"{read(expr.value)}[{read(expr.index)}]"
            case "static_getitem":
                return f"{read(expr.value)}[{constant(expr.index)}]"
            case "getattr":
                name = "update" if expr.attr == "_update_from_bytecode" else expr.attr
                return f"getattr({read(expr.value)}, {constant(name)})"
            case "cast" | "pair_first":
                return read(expr.value)
            case "pair_second":
                return f"{read(expr.value)} is not DONE"
            case "set_aside":  # by a comprehension that reuses the name, which need not be set
                return self.variable(expr.value.name)
            case "undef" | "null":
                return "UNBOUND"
            case "build_tuple":
                return f"({self._all(expr.items)})"
            case "build_list":
                return f"[{self._all(expr.items)}]"
            case "build_set":
                return f"set([{self._all(expr.items)}])"
            case "build_map":
                return f"{{{', '.join(f'{read(key)}: {read(each)}' for key, each in expr.items)}}}"
            case "to_tuple":
                return f"tuple({read(expr.value)})"
            case "gather":
                return f"gather({read(expr.into)}, {read(expr.value)}, {expr.how == 'append'})"
            case "getiter":
                return f"iter({read(expr.value)})"
            case "exhaust_iter":
                return f"unpack({read(expr.value)}, {expr.count})"
            case "make_function":
                return self._definition(expr)
        return self._give_up()

    def _definition(self, expr: Any) -> str:
        cells = "".join(f"{self.variable(name)}, " for name in expr.code.co_freevars)
        defaults = expr.defaults
        if defaults is not None:
            defaults = (
                f"({self._all(defaults)})" if type(defaults) is tuple else self._read(defaults)
            )
        code, names = self._constant(expr.code), self._constant(self._function.__globals__)
        return f"Function({code}, {names}, None, {defaults}, ({cells}))"
