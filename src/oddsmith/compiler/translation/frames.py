"""One call of a function, emitted in line, block by block."""

import operator
from dataclasses import dataclass
from types import CellType, CodeType, FunctionType
from typing import Any, NamedTuple

from numba.core import ir

from oddsmith.compiler.core.emitter import Emitter, Step
from oddsmith.compiler.core.kinds import (
    NOTHING,
    UNBOUND,
    Maybe,
    Record,
    Unsupported,
    Value,
    frame_of,
    within,
)
from oddsmith.compiler.core.merging import Junction, Variables
from oddsmith.compiler.rules import attributes, comparisons, lists, operators, sequences, tables
from oddsmith.compiler.translation.loops import Loop
from oddsmith.compiler.translation.source import read
from oddsmith.model.bytecode import MISSING, global_value, outer_value
from oddsmith.model.places import Place, is_oddsmith

_TOTAL = "$total"  # the variable in which a generator's frame carries what it has folded


@dataclass(frozen=True)
class Closure:
    """The form of a function defined inside a model. It reads the variables of a running frame."""

    function: FunctionType
    frame: int | None

    def __str__(self) -> str:
        return "a local function"


@dataclass(frozen=True)
class Generator:
    """The form of a generator that has not started. Its parts are the arguments."""

    closure: Closure

    @property
    def frame(self) -> int | None:
        return self.closure.frame

    def __str__(self) -> str:
        return "a generator"


class Sink(NamedTuple):
    """What to do with the values that a generator yields."""

    start: Value
    step: Step
    until: bool | None


class Frame:
    def __init__(
        self, code: Emitter, closure: Closure, running: dict[int, "Frame"], sink: Sink | None
    ) -> None:
        self.function, self._code, self._sink = closure.function, code, sink
        if closure.frame is not None and closure.frame not in running:
            raise Unsupported("calls a local function after the function that made it has returned")
        self._enclosing: Frame | None = None if closure.frame is None else running[closure.frame]
        self._running, bytecode = running, self.function.__code__
        self._source, self._number = read(bytecode, bytecode.co_filename), code.spot(bytecode)
        self._is_users = code.knowledge.model.owns(self.function)
        code.covers_every_path &= not self._source.has_handlers
        self._variables: Variables = {}
        self._arguments: list[Value] = []
        self._returns = Junction(code, self._number)
        self._junctions: dict[int, Junction] = {}
        self._label = 0
        self._loops: dict[int, Loop] = {}

    def run(self, arguments: list[Value]) -> Value:
        code, self._arguments = self._code, arguments
        caller = code.position, code.place, code.drawing_place
        self._running[self._number] = self
        try:
            self._variables = {_TOTAL: self._sink.start} if self._sink else {}
            self._jump(self._source.order[0])
            for label in self._source.order:
                if label in self._junctions:
                    self._label = label
                    with code.path():
                        self._block()
            code.position = self._number, None
            return self._returns.open()[""]
        finally:
            del self._running[self._number]
            code.position, code.place, code.drawing_place = caller

    def _block(self) -> None:
        code = self._code
        code.position = self._number, self._label
        self._variables = dict(self._junctions[self._label].open())
        if self._label in self._source.looping:
            self._loops[self._label] = Loop(code, may_unroll=self._is_users)
        for position, statement in enumerate(self._source.blocks[self._label].body):
            code.position = self._number, self._label, position
            if self._is_users:
                code.place = Place(self.function.__code__.co_filename, statement.loc.line)
                if not is_oddsmith(self.function.__globals__):
                    code.drawing_place = code.place
            self._execute(statement)

    def _execute(self, statement: Any) -> None:
        code = self._code
        match statement:
            case ir.Assign(target=target, value=expression):
                if target.name in self.function.__code__.co_freevars:
                    raise Unsupported("assigns to a variable of an enclosing function")
                value = self._evaluate(expression)
                once = value.form in sequences.USED_UP_ONCE or isinstance(value.form, Generator)
                if once and self._is_users and not target.name.startswith(("$", "implicit")):
                    raise Unsupported(f"keeps {value.kind} for later; a list would compile")
                self._variables[target.name] = value
            case ir.SetItem(target=target, index=index, value=value):
                code.call(operator.setitem, *map(self._read, (target, index, value)))
            case ir.DelItem(target=target, index=index):
                code.call(operator.delitem, self._read(target), self._read(index))
            case ir.Jump(target=label):
                self._jump(label)
            case ir.Branch():
                self._branch(statement)
            case ir.Return(value=value):
                result = self._variables[_TOTAL] if self._sink else self._read(value)
                if self._number in map(frame_of, within(result.kind)):
                    raise Unsupported("returns a local function or a generator")
                self._returns.arrive({"": result})
            case ir.SetAttr(attr=name):
                raise Unsupported(f"assigns to the attribute `.{name}`")
            case ir.Raise() | ir.StaticRaise():
                raise Unsupported(
                    self._source.obstacles.get(statement.loc.line, "raises an exception")
                )
            case _:
                raise Unsupported("uses a statement that is not supported")

    def _branch(self, statement: Any) -> None:
        code = self._code
        condition = comparisons.truth(code, self._read(statement.cond))
        if condition.constant is not MISSING:
            self._jump(statement.truebr if condition.constant else statement.falsebr)
            return
        blocks = code.block(), code.block()
        code.builder.cbranch(condition.word, *blocks)
        for block, label in zip(blocks, (statement.truebr, statement.falsebr), strict=True):
            code.builder.position_at_end(block)
            with code.path():
                self._jump(label)

    def _jump(self, label: int) -> None:
        code, source = self._code, self._source
        kept = source.live[label] | {_TOTAL}
        variables = {name: value for name, value in self._variables.items() if name in kept}
        if label not in self._junctions:
            looping = source.looping.get(label)
            if looping is not None and self._sink:
                looping = looping | {_TOTAL}
            self._junctions[label] = Junction(code, (self._number, label), looping)
        if self._junctions[label].is_open:
            if self._is_users:  # the jump back has a line that differs by version of Python
                code.place = Place(self.function.__code__.co_filename, source.first_lines[label])
            self._loops[label].repeat(self._junctions[label], variables)
        else:
            self._junctions[label].arrive(variables)

    def _read(self, variable: Any) -> Value:
        return _bound(self._code, self._variables.get(variable.name, Value(UNBOUND)))

    def _outer(self, name: str) -> Value:
        """A variable that an inner function shares with this one or with one further out."""
        if name not in self.function.__code__.co_freevars:
            return self._variables.get(name, Value(UNBOUND))
        if self._enclosing:
            return self._enclosing._outer(name)
        return self._code.constant(outer_value(self.function, name))

    def _evaluate(self, expression: Any) -> Value:
        match expression:
            case ir.Var(name=name):
                if name.startswith("$") or name in self.function.__code__.co_cellvars:
                    return self._variables.get(name, Value(UNBOUND))  # a closure may precede it
                return self._read(expression)
            case ir.Arg(index=index):
                return self._arguments[int(index)]
            case ir.Const(value=thing) | ir.Global(value=thing):
                return self._code.constant(thing)
            case ir.FreeVar(name=name):
                return self._outer(name)
            case ir.Yield(value=value):
                return self._yield(self._read(value))
        return self._operate(expression)

    def _yield(self, value: Value) -> Value:
        assert self._sink
        code, (_, step, until) = self._code, self._sink
        total = self._variables[_TOTAL] = step(self._variables[_TOTAL], value)
        if until is not None:
            done, onward = code.block(), code.block()
            code.builder.cbranch(total.word, *((done, onward) if until else (onward, done)))
            code.builder.position_at_end(done)
            self._returns.arrive({"": total})
            code.builder.position_at_end(onward)
        return code.constant(None)

    def _operate(self, expr: Any) -> Value:
        code, read = self._code, self._read
        match expr.op:
            case "global":
                return code.constant(global_value(self.function, expr.name))
            case "binop":
                return code.call(expr.fn, read(expr.lhs), read(expr.rhs))
            case "inplace_binop":
                return operators.in_place(code, expr.immutable_fn, read(expr.lhs), read(expr.rhs))
            case "unary":
                return code.call(expr.fn, read(expr.value))
            case "getitem":
                return code.call(operator.getitem, read(expr.value), read(expr.index))
            case "static_getitem":
                return code.call(operator.getitem, read(expr.value), expr.index)
            case "getattr":
                return attributes.attribute(code, read(expr.value), expr.attr)
            case "call":
                return self._call(expr)
            case "cast":
                return read(expr.value)
            case "set_aside":  # by a comprehension that reuses the name, which need not be set
                return self._variables.get(expr.value.name, Value(UNBOUND))
            case "undef" | "null":
                return Value(UNBOUND)
            case "build_tuple":  # the cells of a closure may not be set yet
                return sequences.make_tuple(code, [self._evaluate(each) for each in expr.items])
            case "to_tuple":
                return code.call(tuple, read(expr.value))
            case "gather":
                return _gather(code, expr.how, read(expr.into), read(expr.value))
            case "build_list":
                return lists.make_list(code, [read(each) for each in expr.items])
            case "build_set" | "build_map":
                table = tables.make_table(code, set if expr.op == "build_set" else dict)
                for entry in expr.items:
                    code.call(
                        tables.store, table, *map(read, [entry] if table.form is set else entry)
                    )
                return table
            case "getiter":
                return sequences.iterate(code, read(expr.value))
            case "iternext":
                if self._label in self._loops:  # unless its body never repeats
                    self._loops[self._label].goes_through(read(expr.value).parts[0])
                return sequences.advance(code, read(expr.value))
            case "pair_first" | "pair_second":
                return read(expr.value).parts[bool(expr.op == "pair_second")]
            case "exhaust_iter":
                return sequences.unpack(code, read(expr.value), expr.count)
            case "make_function":
                return self._define(expr)
        raise Unsupported("uses an expression that is not supported")

    def _call(self, expr: Any) -> Value:
        arguments = [self._read(each) for each in expr.args]
        if expr.vararg:
            spread = self._read(expr.vararg)
            if isinstance(spread.constant, tuple | list):
                arguments += map(self._code.constant, spread.constant)
            elif isinstance(spread.kind, Record) and spread.kind.is_tuple:
                arguments += spread.parts
            else:
                raise Unsupported(f"passes {spread.kind} of unknown length with *")
        if expr.varkwarg:
            raise Unsupported("passes arguments with **")
        keywords = {name: self._read(each) for name, each in expr.kws}
        return self._code.call(self._read(expr.func), *arguments, **keywords)

    def _define(self, expr: Any) -> Value:
        bytecode: CodeType = expr.code
        if expr.defaults:
            raise Unsupported("gives a local function default arguments")
        cells = tuple(CellType() for _ in bytecode.co_freevars)
        function = self._code.knowledge.once(
            (self.function, bytecode),
            lambda: FunctionType(bytecode, self.function.__globals__, closure=cells),
        )
        return Value.record(Closure(function, self._number if cells else None))


def _gather(code: Emitter, how: str, into: Value, value: Value) -> Value:
    """Add one item, or many, to a comprehension or a display."""
    if how == "fill":
        return code.call(into.form, value)
    if into.form is tuple:
        more = Value.record(tuple, value) if how == "append" else code.call(tuple, value)
        return code.call(operator.add, into, more)
    code.call(attributes.attribute(code, into, "add" if into.form is set else how), value)
    return into


def _bound(code: Emitter, value: Value) -> Value:
    if value.kind in (UNBOUND, NOTHING):
        raise Unsupported("reads a name that has no value")
    if isinstance(value.kind, Maybe) and value.kind.absent == UNBOUND:
        code.guard(value.word, "reads a name that has no value")
        return Value(value.kind.present, value.words[1:])
    return value
