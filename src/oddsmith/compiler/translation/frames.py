"""Walks the blocks of one function, and keeps the value of each variable."""

import builtins
from functools import partial

from oddsmith.compiler.core import advice
from oddsmith.compiler.core.errors import CHANGES_SHARED, DeadEnd, Fault, TooCostly, Unsupported
from oddsmith.compiler.core.kinds import UNBOUND, UNKNOWN, Value, members_of
from oddsmith.compiler.core.llvm import BIT, Word
from oddsmith.compiler.core.members import DOUBLE_STAR, STAR
from oddsmith.compiler.core.merging import Junction, Variables, cases, without
from oddsmith.compiler.translation import flow
from oddsmith.compiler.translation.loops import Loop, LoopEmitter
from oddsmith.compiler.values import exceptions, iterators, scratch
from oddsmith.compiler.values.functions import Body, Box, Closure, Generator, ResumePoint
from oddsmith.compiler.values.tuples import Tuple
from oddsmith.model.bytecode import MISSING, outer_value
from oddsmith.model.patching import original_of
from oddsmith.model.places import Place
from oddsmith.model.reading import ir, primitives
from oddsmith.model.reading.liveness import live_variables

_NO_VALUE = "reads a name that has no value"
_TRUTH = "$truth"
_CAUGHT = "$caught"  # the variable in which an exception reaches its handler


class Frame:
    """Emits the statements of one Python function, and tracks the value of each variable."""

    def __init__(self, code: LoopEmitter, body: Body) -> None:
        self._code, self._body, self._routine = code, body, body.routine
        self._live = live_variables(body.routine)
        self._variables: Variables = {}
        self._junctions: dict[int, Junction] = {}
        self._loops: dict[int, Loop] = {}
        self._is_generator = False

    def generator(self, variables: Variables) -> Value:
        """The generator that calling this function returns. It is emitted in the caller."""
        self._variables, label = variables, 0
        self._make_boxes()
        *opening, last = self._routine.blocks[0].statements
        if self._routine.code.co_name == "<genexpr>" and isinstance(last, ir.Jump):
            # Pause at the head of the loop, so that one function both starts and resumes it.
            for statement in opening:
                self._execute(statement)
            label = last.label
        return self._paused(label)

    def run(self, label: int | None, variables: Variables) -> Value:
        """Emit the function, or a generator from this label to whichever yield comes next."""
        code, self._variables = self._code, variables
        self._is_generator, self._flow = label is not None, flow.flow(self._routine, label or 0)
        self._returns = Junction(code, "return")
        code.is_unchecked, code.is_twin = self._body.is_unchecked, self._body.is_twin
        if label is None:
            self._make_boxes()
        self._jump(label or 0)
        for each in self._flow.order:
            if each in self._junctions:
                with code.path():
                    self._block(each)
        code.handler, code.position = None, "return"
        return self._returns.open()[""]

    def _make_boxes(self) -> None:
        for name in sorted(flow.boxed_variables(self._routine)):
            self._variables[name] = Box.new(self._code, self._variables.get(name, Value(UNBOUND)))

    def _block(self, label: int) -> None:
        code, block, junction = self._code, self._routine.blocks[label], self._junctions[label]
        code.position, code.handler = label, None
        if label in self._flow.looping:
            self._start_loop(label, junction, block.statements[0])
        self._variables = dict(junction.open())
        if (handler := block.handler) is not None:
            self._leave_opening()
            code.covers_every_path &= self._body.is_twin
            code.handler = lambda status: self._catch(handler, status)
        for position, statement in enumerate(block.statements):
            code.position = label, position
            self._locate(statement.line)
            if self._body.has_places:
                if not position:
                    code.choices.enter(code, self._routine, label)
                code.choices.observe(code, statement, self._variables)
            if code.is_surveying and statement is not block.statements[-1]:
                self._survey(statement)
            else:
                self._execute(statement)

    def _survey(self, statement: ir.Statement) -> None:
        """Emit a statement and go on after any error, which an earlier obstacle may have caused."""
        try:
            self._execute(statement)
        except TooCostly:
            raise
        except Exception as problem:
            if isinstance(problem, Unsupported):
                self._code.note(problem)
            self._variables[ir.writes(statement) or ""] = Value(UNKNOWN)

    def _start_loop(self, label: int, head: Junction, first: ir.Statement) -> None:
        self._code.current, variables, _ = head.arrivals[0]
        source, is_twin = None, self._body.is_twin
        if isinstance(first, ir.Next):
            source = variables[first.iterator] if len(head.arrivals) == 1 else None
            is_twin &= source is not None
        self._loops[label] = Loop(self._code, head, is_twin, source)

    def _locate(self, line: int) -> None:
        code, body = self._code, self._body
        code.function_name = self._routine.code.co_name
        if body.has_places and (code.place is None or code.place.line != line):
            code.place = Place(body.routine.code.co_filename, line)
        if body.draws_by_own_lines:
            code.site = code.choices.site(code.place)

    def _execute(self, statement: ir.Statement) -> None:
        code, variables = self._code, self._variables
        match statement:
            case ir.Copy(_, target, source):
                self._write(target, self._read(source))
            case ir.Const(_, target, value):
                variables[target] = code.constant(value)
            case ir.Apply(_, target, function, arguments):
                values = [variables[each] for each in arguments]
                if function is primitives.iterate:
                    variables[target] = self._iterate(target, *values)
                else:
                    self._keep(target, code.call(function, *values))
            case ir.Global(_, target, name):
                variables[target] = self._global(name)
            case ir.SetGlobal(_, name, source):
                scratch.put(code, self._body.globals, name, variables[source])
            case ir.Call():
                self._keep(statement.target, self._call(statement))
            case ir.Jump(_, label):
                self._jump(label)
            case ir.Branch():
                self._branch(statement)
            case ir.Next():
                self._next(statement)
            case ir.Return(_, value):
                self._leave_opening()
                result = code.constant(None) if self._is_generator else variables[value]
                self._returns.arrive({"": result})
            case ir.Yield(_, value, resume):
                if code.handler and not self._body.is_twin:
                    raise Unsupported("yields inside `try`", "yield before or after that block")
                self._returns.arrive({"": Tuple.of(variables[value], self._paused(resume))})
            case ir.MakeFunction():
                variables[statement.target] = self._define(statement)
            case ir.Unbind(_, variable):
                self._write(variable, Value(UNBOUND))
            case ir.NewCell(_, variable) if variable in flow.boxed_variables(self._routine):
                variables[variable] = Box.new(code, Value(UNBOUND))
            case ir.Caught(_, target):
                variables[target] = variables.pop(_CAUGHT)
            case ir.Raise(_, error):
                cases(code, variables[error], lambda each: exceptions.throw(code, each))
                raise DeadEnd
            case ir.Unreadable(_, _, reason):
                raise advice.for_syntax(reason)

    def _held(self, name: str) -> Value:
        """A variable as a closure captures it, which may be in a box or have no value."""
        if name in self._variables:
            return self._variables[name]
        if self._body.function and name in self._routine.code.co_freevars:
            thing = outer_value(self._body.function, name)
            return Value(UNBOUND) if thing is MISSING else self._code.constant(thing)
        return Value(UNBOUND)

    def _read(self, name: str) -> Value:
        value = self._held(name)
        if isinstance(value.kind, Box):
            value = value.kind.get(self._code, value)
        return without(self._code, value, UNBOUND, _NO_VALUE)

    def _write(self, name: str, value: Value) -> None:
        box = self._variables.get(name)
        if box and isinstance(box.kind, Box):
            box.kind.set(self._code, box, value)
        elif name in self._routine.code.co_freevars:
            raise Unsupported(CHANGES_SHARED)
        else:
            self._variables[name] = value

    def _keep(self, target: str, value: Value) -> None:
        """Assign a call's result. An iterator that may have two users moves into memory."""
        # A twin knows what its own calls return, but not what a callback returns.
        if self._body.is_twin:
            is_safe = target not in flow.from_callbacks(self._routine)
        else:
            is_safe = target in flow.used_up_at_once(self._routine)
        if not is_safe:
            value = iterators.shared(self._code, value)
        self._variables[target] = value

    def _iterate(self, target: str, values: Value) -> Value:
        is_shared = any(isinstance(each, iterators.Shared) for each in members_of(values.kind))
        if is_shared and not self._body.is_twin and target in flow.delegates(self._routine):
            # Python would close that iterator when it drops this generator.
            raise Unsupported("uses `yield from` on a stored iterator", "yield its items in a loop")
        return self._code.call(primitives.iterate, values)

    def _global(self, name: str) -> Value:
        if not self._body.is_twin and scratch.is_scratch(self._code, self._body.globals, name):
            return scratch.get(self._code, self._body.globals, name)
        for names in (self._body.globals, vars(builtins)):
            if name in names:
                return self._code.constant(original_of(names[name]))
        raise Fault(_NO_VALUE)

    def _call(self, call: ir.Call) -> Value:
        code, variables = self._code, self._variables
        values = [variables[each] for each in call.arguments]
        named = {name: variables[each] for name, each in call.keywords}
        if call.double_star:
            named[DOUBLE_STAR] = variables[call.double_star]
        if not call.star:
            return code.call(variables[call.callee], *values, **named)

        def spread(rest: Value) -> Value:
            if isinstance(rest.kind, Tuple):
                return code.call(variables[call.callee], *values, *rest.parts, **named)
            return code.call(variables[call.callee], *values, **named, **{STAR: rest})

        return cases(code, code.call(primitives.joined, (), variables[call.star]), spread)

    def _define(self, definition: ir.MakeFunction) -> Value:
        variables, inner = self._variables, definition.code
        positional: tuple[Value, ...] = ()
        if definition.defaults:
            positional = self._code.call(
                primitives.joined, (), variables[definition.defaults]
            ).parts
        names = inner.co_varnames[inner.co_argcount - len(positional) : inner.co_argcount]
        defaults = dict(zip(names, positional, strict=True))
        defaults |= {name: variables[each] for name, each in definition.keyword_defaults}
        body = self._body.inner(self._code.compilation, inner)
        return Closure.new(body, [*map(self._held, definition.captured)], defaults)

    def _needed(self, label: int) -> Variables:
        live = self._live[label]
        return {
            name: value
            for name, value in self._variables.items()
            if name in live or isinstance(value.kind, Box) or name == _CAUGHT
        }

    def _paused(self, label: int) -> Value:
        blocks = self._routine.blocks
        while isinstance(jump := blocks[label].statements[0], ir.Jump) and jump.label != label:
            label = jump.label
        variables = dict(sorted(self._needed(label).items()))
        for name, value in variables.items():
            inner = (each for each in value.kind.within() if isinstance(each, Generator))
            # A generator that held its own kind in registers would be infinitely large.
            if any(each.form.body is self._body for each in inner):
                variables[name] = iterators.shared(self._code, value)
        return Generator.of(
            *variables.values(), form=ResumePoint(self._body, label, tuple(variables))
        )

    def _jump(self, label: int) -> None:
        code, variables = self._code, self._needed(label)
        if label in self._flow.looping:
            self._leave_opening()
        if label not in self._junctions:
            self._junctions[label] = Junction(code, label, self._looping(label, variables))
        if self._junctions[label].is_open:
            place, handler, code.handler = code.place, code.handler, None
            self._locate(self._routine.blocks[label].statements[0].line)
            self._loops[label].repeat()
            code.place, code.handler = place, handler
        self._junctions[label].arrive(variables)

    def _looping(self, label: int, variables: Variables) -> frozenset[str] | None:
        if label not in self._flow.looping:
            return None
        written, boxes = self._flow.looping[label], flow.boxed_variables(self._routine)
        kept = self._live[label] | (boxes & variables.keys())
        return kept if written is None else written & kept

    def _branch(self, branch: ir.Branch) -> None:
        code = self._code
        test = ir.Apply(branch.line, _TRUTH, bool, (branch.condition,))
        (self._survey if code.is_surveying else self._execute)(test)
        condition = self._variables[_TRUTH]
        if condition.constant is not MISSING:
            self._jump(branch.if_true if condition.constant else branch.if_false)
            return
        self._leave_opening()
        blocks = code.block(), code.block()
        code.branch(Word(BIT, "undef") if code.is_surveying else condition.word, *blocks)
        for code.current, label in zip(blocks, (branch.if_true, branch.if_false), strict=True):
            self._jump(label)

    def _next(self, step: ir.Next) -> None:
        variables = self._variables

        def go(label: int, changes: Variables) -> None:
            self._variables = variables | changes
            self._jump(label)
            self._variables = variables

        def on_item(item: Value, rest: Value) -> None:
            go(step.body, {step.iterator: rest, step.target: item})

        self._leave_opening()
        with self._code.path():
            iterators.advance(
                self._code, variables[step.iterator], on_item, partial(go, step.done, {})
            )
        if self._code.is_surveying and step.body not in self._junctions:
            on_item(Value(UNKNOWN), variables[step.iterator])  # an obstacle may have left it empty
            go(step.done, {})

    def _catch(self, label: int, status: Word) -> None:
        code, variables, handler = self._code, self._variables, self._code.handler
        code.handler = None
        self._variables = variables | {_CAUGHT: exceptions.caught(code, status)}
        self._jump(label)
        self._variables, code.handler = variables, handler

    def _leave_opening(self) -> None:
        """End the opening: the code without branches with which every trial starts."""
        if self._code.is_opening:
            self._code.is_opening = False
            self._code.choices.before_first_fork(self._code)
