"""Type inference: emits each function again until none of the kinds that it read has widened."""

import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

from oddsmith.compiler.core.compilation import Compilation
from oddsmith.compiler.core.errors import TooCostly
from oddsmith.compiler.core.kinds import Kind, Known, Value
from oddsmith.compiler.core.llvm import BIT, I64, structure
from oddsmith.compiler.translation import flow
from oddsmith.compiler.values.functions import Body
from oddsmith.model.bytecode import MISSING

# Free frames of Python's stack needed to emit a callee at once. With fewer, `solve` emits it later.
_ROOM = 500
_MOST_ALIKE = 6  # copies of a user's function whose arguments differ only in their cells
_FOR_CONSTANTS = 500  # statements that the copies of a function for constant arguments may add
_MOST_FUNCTIONS = 50_000
# These take names, which must be constants, so their callers are specialised for strings.
_NAMING = {"stream", "getattr", "setattr", "hasattr", "__setattr__", "__delattr__"}

Run = Callable[[Any, list[Value]], Value]  # emits a function's body, from its arguments


class Function:
    """A function specialised for one set of argument kinds. Constant arguments are compiled in."""

    def __init__(
        self, name: str, run: Run, arguments: Sequence[Value], compilation: Compilation
    ) -> None:
        self.name, self.run, self.arguments = name, run, arguments
        self.result = compilation.cell()
        self.constant: Any = MISSING  # its result, if that is always the same
        self._has_returned = False
        self.spots: dict[Hashable, Any] = {}
        self.is_stale, self.is_running = True, False
        self.site, self.is_opening, self.is_rare = 0, False, False
        self.creator: Function | None = None
        self.code: Any = None  # the translator that emitted it last

    @property
    def calls(self) -> list["Function"]:
        return [callee for callee, _ in self.code.calls] if self.code else []

    def returns(self, value: Value) -> None:
        if not self._has_returned:
            self.constant, self._has_returned = value.constant, True
        elif self.constant is not value.constant and self.constant is not MISSING:
            self.constant = MISSING
            self.result.root.notify()
        self.result.widen(value.kind)


def result_type(kind: Kind) -> str:
    return structure((BIT, I64, *kind.layout))


class Inference:
    """Specialises functions for their arguments, and emits them until a fixed point is reached."""

    def __init__(
        self, compilation: Compilation, emit: Callable[["Inference", Function], None]
    ) -> None:
        self.compilation, self._emit = compilation, emit
        self._count = 0
        self._known: dict[Hashable, list[Function]] = {}  # keyed by all but the arguments' cells
        self._constants: dict[Body, set[Hashable]] = {}

    def new(self, run: Run, arguments: Sequence[Value]) -> Function:
        self._count += 1
        if self._count > _MOST_FUNCTIONS:
            raise TooCostly(
                "is too large to compile; call its helpers with fewer types of argument"
            )
        return Function(f"f{self._count}", run, arguments, self.compilation)

    def function(
        self, body: Body, key: Hashable, arguments: Sequence[Value], caller: Function, run: Run
    ) -> Function:
        """The copy of a function for these arguments. `key` holds all else its code depends on."""
        constants = self._constants_to_specialise(body, arguments)
        kinds = [each.kind for each in arguments]
        shapes = tuple(kind.shape for kind in kinds)
        alike = self._known.setdefault((body, key, shapes, tuple(map(_identity, constants))), [])
        for function in alike:
            if kinds == [each.kind for each in function.arguments]:
                return function
        if not body.is_twin and (shared := _to_share(alike, kinds, caller)):
            for mine, theirs in zip(kinds, shared.arguments, strict=True):
                self.compilation.facts.join(theirs.kind, mine)  # which unifies their cells
            return shared
        function = self.new(run, [*map(Value, kinds, [()] * len(kinds), constants)])
        function.creator = caller
        alike.append(function)
        return function

    def _constants_to_specialise(self, body: Body, arguments: Sequence[Value]) -> list[Any]:
        """Each argument's constant if it is worth a copy of the function, and otherwise MISSING.

        Specialising for a constant table lets LLVM fold the table's contents into the code.
        """
        takes_names = not _NAMING.isdisjoint(body.routine.code.co_names)

        def kept(value: Value) -> Any:
            thing = value.constant
            if isinstance(thing, bool | str):
                is_useful = takes_names if isinstance(thing, str) else body.is_twin
            else:
                is_useful = not (body.is_twin or isinstance(thing, int | float | range))
            return thing if is_useful and not isinstance(value.kind, Known) else MISSING

        constants = [*map(kept, arguments)]
        if body.is_twin or all(each is MISSING for each in constants):
            return constants
        seen, key = self._constants.setdefault(body, set()), tuple(map(_identity, constants))
        if key in seen or (len(seen) + 1) * flow.size(body.routine) <= _FOR_CONSTANTS:
            seen.add(key)
            return constants
        return [each if isinstance(each, str) else MISSING for each in constants]

    def refresh(self, function: Function) -> None:
        """Emit a function if it is stale, so that its caller can go on with its result."""
        facts = self.compilation.facts
        while function.is_stale and not function.is_running and (not facts.reader or _has_room()):
            self.compilation.check_time()
            reader, facts.reader = facts.reader, function
            function.is_stale, function.is_running = False, True
            try:
                self._emit(self, function)
            finally:
                facts.reader, function.is_running = reader, False

    def solve(self, root: Function) -> list[Function]:
        """The functions that the root needs, with callees before their callers."""
        while stale := [each for each in _callees_first(root) if each.is_stale]:
            for function in stale:
                self.refresh(function)
        return [*_callees_first(root)]


def _has_room() -> bool:
    try:
        sys._getframe(sys.getrecursionlimit() - _ROOM)
    except ValueError:  # the stack is not that deep
        return True
    return False


def _identity(thing: Any) -> Hashable:
    return thing if isinstance(thing, str) else id(thing)


def _to_share(alike: list[Function], kinds: list[Kind], caller: Function | None) -> Function | None:
    """An existing copy to reuse although its arguments have other cells, to keep copies few."""
    while caller:
        if caller in alike:  # recursion would otherwise make a new copy at each level
            return caller
        caller = caller.creator
    if len(alike) < _MOST_ALIKE:
        return None
    contents = _contents(kinds)
    matches = (it for it in alike if _contents([each.kind for each in it.arguments]) == contents)
    return next(matches, alike[-1] if len(alike) >= 4 * _MOST_ALIKE else None)


def _contents(kinds: list[Kind]) -> list[Hashable]:
    parts = (part for kind in kinds for part in kind.within())
    return [cell.kind.shape for part in parts for cell in part.cells.values()]


def _callees_first(root: Function) -> Iterator[Function]:
    seen, stack = {root}, [(root, iter(root.calls))]
    while stack:
        callee = next((each for each in stack[-1][1] if each not in seen), None)
        if callee:
            seen.add(callee)
            stack.append((callee, iter(callee.calls)))
        else:
            yield stack.pop()[0]
