"""Makes the model's calls, including those that stand for its operators.

The user's own functions are entered. Builtins follow their `rules`. Anything else is left to
Python, once all that it is given has been made plain.
"""

import dis
from collections import deque
from collections.abc import Callable
from functools import cache, partial
from types import BuiltinMethodType, CodeType, FunctionType, MethodType
from typing import Any

from oddsmith.model.bytecode import nested_code
from oddsmith.model.drawing import c_draws
from oddsmith.model.drawing.routing import rng_method
from oddsmith.model.patching import original_of
from oddsmith.solver.machine import twins
from oddsmith.solver.machine.computing import (
    FAILED,
    NotPlain,
    Template,
    compute,
    lazily,
    row_by_row,
)
from oddsmith.solver.machine.draws import draw
from oddsmith.solver.machine.intrinsics import Intrinsic
from oddsmith.solver.machine.machine import ATOMS, Machine
from oddsmith.solver.machine.program import Program
from oddsmith.solver.machine.rules import RULES
from oddsmith.solver.machine.rules.common import PASS, PURE, special_method
from oddsmith.solver.machine.snapshots import DICTS
from oddsmith.solver.tables.codes import is_plain_tuple
from oddsmith.solver.tables.varying import Column

# Solves a call as a game of its own. Returns the code of its lottery, or None.
SolveHelper = Callable[[Machine, FunctionType, tuple[Any, ...], dict[str, Any]], int | None]

_CONTAINERS = {list, tuple, set, deque, str, *DICTS}
_MOST_SOLVED = 200  # calls of one helper with different arguments


class Calls:
    """The `call` of a `Machine`."""

    def __init__(self, solve_helper: SolveHelper | None) -> None:
        self._solve_helper = solve_helper
        self._solutions_left: dict[CodeType, int] = {}

    def __call__(self, machine: Machine, function: Any, args: Any, keywords: Any) -> Any:
        kind = type(function)
        if id(function) in PURE and args and not keywords and ATOMS.issuperset(map(type, args)):
            return function(*args)
        if kind is Intrinsic:
            return function.function(machine, *args)
        if machine.is_routed and kind in (MethodType, BuiltinMethodType):
            function = c_draws.in_python(function)
            kind = type(function := rng_method(function) or function)
        if kind is MethodType:
            if function.__self__ is machine.attempt.rng:
                return draw(machine, function.__func__, args, keywords)
            return self(machine, function.__func__, (function.__self__, *args), keywords)
        if kind is BuiltinMethodType and type(owner := function.__self__) in _CONTAINERS:
            function, args = getattr(type(owner), function.__name__), (owner, *args)
        if kind is FunctionType and (program := machine.attempt.program(function)):
            return self._users(machine, program, function, args, keywords)
        original = original_of(function)
        for rule in RULES.get(id(original), ()):
            if (result := rule(machine, original, args, keywords)) is not PASS:
                return result
        if kind is partial:
            return self(machine, function.func, function.args + args, function.keywords | keywords)
        if issubclass(kind, type) and kind.__call__ is type.__call__:
            if _is_named_tuple(function):
                return function(*args, **keywords)
            if machine.attempt.is_plain(function) and special_method(function, "__init__"):
                return machine.call(twins.construct, function, args, tuple(keywords.items()))
        elif (method := special_method(kind, "__call__")) and machine.attempt.is_plain(kind):
            return self(machine, method, (function, *args), keywords)
        return compute(machine, function, args, keywords, id(original) in PURE)

    def _users(
        self, machine: Machine, program: Program, function: Any, args: Any, keywords: Any
    ) -> Any:
        """Enter a function, unless there is a quicker way to its result."""
        attempt, code, parts = machine.attempt, program.code, (*args, *keywords.values())
        is_root = len(machine.stack) < 2
        if program.is_users and not (program.is_generator or is_root or machine.is_nested):
            if code in attempt.drawing or any(each is attempt.rng for each in parts):
                if (cell := self._solved(machine, program, function, args, keywords)) is not None:
                    machine.note_draw()
                    return machine.rows.value(cell)
            elif next(machine.unusual_in((function, *parts)), PASS) is PASS:
                machine.on_trial = code
                result, machine.on_trial = function(*args, **keywords), None
                return result
            elif (result := _mapped(machine, function, parts, tuple(keywords))) is not FAILED:
                return result
        return machine.enter(program, function, args, keywords)

    def _solved(
        self, machine: Machine, program: Program, function: Any, args: Any, keywords: Any
    ) -> int | None:
        """The lottery of a helper that depends on nothing but constants."""
        closure, solved = _closure(function), machine.attempt.solved
        if not (self._solve_helper and machine.is_lazy) or closure is None:
            return None
        codes = tuple(map(machine.book.code, (*args, *keywords.values(), *closure)))
        if None in codes or machine.is_running(program):
            return None
        machine.pause_if_forked()
        machine.attempt.check_shared()  # a change that is later undone would spoil a stored answer
        if (key := (program, *keywords, *codes)) not in solved:
            if not (left := self._solutions_left.get(program.code, _MOST_SOLVED)):
                return None
            self._solutions_left[program.code] = 0  # so that recursion is entered
            solved[key] = self._solve_helper(machine, function, args, keywords)
            self._solutions_left[program.code] = 0 if solved[key] is None else left - 1
        return solved[key]


def _mapped(machine: Machine, function: Any, parts: Any, names: tuple[str, ...]) -> Any:
    """Have Python apply a function of constants to each value of one varying argument."""
    if (closure := _closure(function)) is None or None in map(machine.book.code, closure):
        return FAILED
    try:
        template = Template(machine, parts)
    except NotPlain:
        return FAILED
    template.prepend(function)
    if len(template.leaves) == 1 and type(template.leaves[0]) is Column:
        return row_by_row(machine, template, names, may_fork=False)
    return lazily(machine, template, names)


def _closure(function: FunctionType) -> list[Any] | None:
    """What a function reads besides its arguments. None if it may write to any of that."""
    if _assigns_to_closure(function.__code__):
        return None
    try:
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
    except ValueError:
        return None
    return [*cells, *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]


@cache
def _assigns_to_closure(code: CodeType) -> bool:
    return any(
        step.opname in ("STORE_DEREF", "DELETE_DEREF") and step.argval in code.co_freevars
        for each in nested_code(code)
        for step in dis.get_instructions(each)
    )


def _is_named_tuple(cls: type) -> bool:
    """Whether making one only stores its arguments."""
    if not (issubclass(cls, tuple) and "_fields" in vars(cls)):
        return False
    return is_plain_tuple(tuple.__new__(cls)) and cls.__init__ is tuple.__init__
