"""Rewrites a function as segments: plain Python functions that run from one pause to the next.

A segment takes the value that it waited for, then the variables that are still needed. Those
include iterators and half-evaluated expressions, which the compiler's IR names like any others.
So the frame `(segment, *variables)` is all there is to know about a paused call.
"""

import ast
import inspect
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from oddsmith.model.reading import ir
from oddsmith.solver.states.errors import Opaque
from oddsmith.solver.states.statements import GENERATOR, Statement, Statements

_NEEDS_A_REAL_FRAME = {"super", "locals", "vars", "eval", "exec", "dir", "_getframe"}

Point = tuple[int, int]  # a block's label, and a position in it


class Rewritten(NamedTuple):
    """A function rewritten as segments."""

    start: CodeType  # takes the function's arguments, and gives their values as a tuple
    first: Any  # the segment that takes the generator, those values and the closure's cells
    segments: list[FunctionType]


def rewrite(function: FunctionType, routine: ir.Routine, runtime: dict[str, Any]) -> Rewritten:
    """`runtime` has the names that segments use. Raises `Opaque` if the function cannot pause."""
    code = routine.code
    if (
        any(block.handler for block in routine.blocks)  # a handler would have to be in the state
        or _NEEDS_A_REAL_FRAME & set(code.co_names)
        or code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR)
    ):
        raise Opaque(code)
    return _Writer(function, routine, dict(runtime)).written()


class _Writer:
    def __init__(self, function: FunctionType, routine: ir.Routine, names: dict[str, Any]) -> None:
        self._code, self._cells, self._names = routine.code, routine.cells, names
        self._statements = Statements(function, routine, names)
        self._blocks = [[*self._statements.of(block)] for block in routine.blocks]
        self._live: dict[Point, set[str]] = {}
        while self._find_live():
            pass

    def written(self) -> Rewritten:
        points = [
            (label, position)
            for label, block in enumerate(self._blocks)
            for position in range(len(block))
            if not position or block[position - 1].pause
        ]
        module = ast.Module([*self._entrances(), *map(self._segment, points)], [])
        exec(compile(module, self._code.co_filename, "exec"), self._names)
        segments = [self._names[name] for name in ("first", *map(_name, points))]
        return Rewritten(self._names["start"].__code__, segments[0], segments)

    def _find_live(self) -> bool:
        """One backward pass of liveness analysis. True if it changed anything."""
        before = dict(self._live)
        for label, block in reversed([*enumerate(self._blocks)]):
            live = set[str]().union(*(self._live.get((to, 0), ()) for to in block[-1].jumps))
            for position, statement in reversed([*enumerate(block)]):
                if statement.is_needed(live):
                    live = live - {statement.target} | statement.uses
                self._live[label, position] = live
        return self._live != before

    def _variables(self, point: Point) -> str:
        """What a frame holds for the segment at this point."""
        label, position = point
        received = self._blocks[label][position - 1].target if position else None
        return "".join(f"{name}, " for name in sorted(self._live[point] - {received}))

    def _entrances(self) -> Iterator[ast.stmt]:
        code, variable, line = self._code, self._statements.variable, self._code.co_firstlineno
        names, signature = _parameters(code)
        # The parameter of a comprehension is named ".0".
        signature, values = (each.replace(".", "implicit") for each in (signature, _listed(names)))
        yield _function("start", signature, [(line, f"return {values}")])
        entry = 0, 0
        given = [GENERATOR, *map(variable, (*names, *code.co_freevars))]
        cells = [*map(variable, sorted(self._cells))]
        lines = [f"{name} = Cell({name if name in given else ''})" for name in cells]
        lines += [f"{name} = UNBOUND" for name in self._live[entry] - {*given, *cells}]
        lines.append(f"return {_name(entry)}(None, {self._variables(entry)})")
        yield _function("first", ", ".join(["_", *given]), [(line, each) for each in lines])

    def _segment(self, point: Point) -> ast.stmt:
        label, start = point
        block, lines = self._blocks[label], []
        for position, statement in enumerate(block[start:], start):
            following = label, position + 1
            if statement.pause:
                lines += [(statement.line, each) for each in self._pause(statement, following)]
                break
            if statement.jumps:
                text = statement.text.format(*(self._jump(label, to) for to in statement.jumps))
                lines.append((statement.line, text))
            elif statement.is_needed(self._live.get(following, set())):
                lines.append((statement.line, statement.text))
        received = (start and block[start - 1].target) or "_"
        return _function(_name(point), f"{received}, {self._variables(point)}", lines)

    def _pause(self, statement: Statement, following: Point) -> Iterator[str]:
        segment, variables = _name(following), self._variables(following)
        if statement.pause == "yield":
            yield f"{GENERATOR}.frame = ({segment}, {variables})"
        elif not self._only_returns(statement.target, following):
            if statement.shortcut:
                condition, value = statement.shortcut
                yield f"if {condition}: return {segment}({value}, {variables})"
            yield f"push(({segment}, {variables}))"
        yield f"return {statement.text}"

    def _only_returns(self, variable: str | None, point: Point) -> bool:
        """Whether this is a tail call, which needs no frame, so that tail recursion is a cycle."""
        label, position = point
        return self._blocks[label][position].text == f"return {variable}"

    def _jump(self, source: int, label: int) -> str:
        segment, variables = _name((label, 0)), self._variables((label, 0))
        if label > source:
            return f"{segment}(None, {variables})"
        return f"push(({segment}, {variables})) or LOOP"


def _name(point: Point) -> str:
    return "segment_{}_{}".format(*point)


def _listed(names: list[str]) -> str:
    return f"({''.join(f'{name}, ' for name in names)})"


def _parameters(code: CodeType) -> tuple[list[str], str]:
    """The parameters' names in the order of the signature, and the signature without defaults."""
    positional, named, rest = inspect.getargs(code)
    names, keywords = positional[: code.co_argcount], positional[code.co_argcount :]
    parts = list(names)
    if code.co_posonlyargcount:
        parts.insert(code.co_posonlyargcount, "/")
    if named or keywords:
        parts += [f"*{named or ''}", *keywords]
    if rest:
        parts.append(f"**{rest}")
    return [*filter(None, [*names, named, *keywords, rest])], ", ".join(parts)


def _function(name: str, parameters: str, lines: list[tuple[int, str]]) -> ast.stmt:
    """A definition whose statements have the user's line numbers, for tracebacks."""
    definition: Any = ast.parse(f"def {name}({parameters}): pass").body[0]
    definition.body = [
        statement
        for line, text in lines
        for statement in ast.increment_lineno(ast.parse(text), line - 1).body
    ]
    return definition  # type: ignore[no-any-return]
