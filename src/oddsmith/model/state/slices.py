"""Program slicing: finds the statements of a function that depend on some lasting names."""

import builtins
import operator
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from oddsmith.model.reading import ir
from oddsmith.model.state.code import CHANGING_METHODS, IN_PLACE, Unit

_PURE = [
    vars(builtins)[it] for it in ("abs", "float", "format", "int", "len", "repr", "round", "str")
]
_GATHERING = (max, min, sum, sorted, list, tuple, dict)  # these consume an iterator
_METHODS = CHANGING_METHODS | {"count", "get", "items", "keys", "most_common", "values"}
_LOGGING = {"debug", "info", "warning"}
_MUTATORS = (list.append, list.extend, set.add, set.update, dict.update, dict.__setitem__, delattr)
_END = -1  # the label of a function's end


class Slice:
    """The forward slice of some names in one function, through both data and branches.

    `skipped` holds the statements that depend on the names. `harmful` holds the names that may
    affect anything other than these names and prints, and that therefore are not tallies.
    """

    def __init__(self, unit: Unit, names: set[str]) -> None:
        self.unit, self._names, self._blocks = unit, names, unit.routine.blocks
        self.harmful: set[str] = set()
        self.skipped: dict[ir.Statement, set[str]] = {}  # with the names that each depends on
        self._tainted = defaultdict[str, set[str]](set)  # the names that each variable depends on
        self._guarded = defaultdict[int, set[str]](set)  # the names that decide if a block runs
        before = None
        while before != (before := sum(map(len, self.skipped.values()))):
            for label, block in enumerate(self._blocks):
                for statement in block.statements:
                    self._follow(label, statement)

    def pruned(self) -> ir.Routine:
        """The function without the statements of the slice."""
        blocks = (
            replace(
                block,
                statements=tuple(it for each in block.statements for it in self._kept(label, each)),
            )
            for label, block in enumerate(self._blocks)
        )
        return replace(self.unit.routine, blocks=tuple(blocks))

    def _kept(self, label: int, statement: ir.Statement) -> Iterator[ir.Statement]:
        if statement not in self.skipped or isinstance(statement, ir.Jump | ir.Const | ir.Return):
            yield statement
        elif isinstance(statement, ir.Branch | ir.Next):
            yield ir.Jump(statement.line, ir.successors(self._blocks[label])[-1])
        elif (call := self.unit.method_call(statement)) and call[1] in ("extend", "update"):
            for given in ir.reads(statement)[1:]:  # iterating over it may draw, so that is kept
                if not (self._tainted[given] or self._guarded[label]):
                    yield ir.Apply(statement.line, f"{given}$", list, (given,))
        elif self._is_ending(statement):
            yield statement

    def _follow(self, label: int, statement: ir.Statement) -> None:
        unit, names = self.unit, self._names
        own = {unit.name_read(statement)} & names
        if not unit.is_setting_up(statement):
            own |= {each.name for each in unit.writes(statement)} & names
        given = set[str]().union(*(self._tainted[each] for each in ir.reads(statement)))
        if not (causes := own | given | self._guarded[label]):
            return
        self.skipped[statement] = causes  # type: ignore[assignment]
        target = ir.writes(statement)
        if (
            target
            and (own or given or not self._is_ending(statement))
            and not isinstance(statement, ir.Const)
        ):
            self._tainted[target] |= causes  # type: ignore[arg-type]
        if isinstance(statement, ir.Branch | ir.Next):
            region = self._region(label)
            for each in region:
                self._guarded[each] |= causes  # type: ignore[arg-type]
            is_loop = isinstance(statement, ir.Branch) and label in region
            is_harmless = self._ends_alike(region) and not is_loop
        else:
            is_harmless = self._is_harmless(statement, bool(given))
        if not is_harmless or self._blocks[label].handler is not None:
            self.harmful |= causes  # type: ignore[arg-type]

    def _is_harmless(self, statement: ir.Statement, is_given: bool) -> bool:
        unit = self.unit
        if any(each.name in self._names for each in unit.writes(statement)):
            return not isinstance(statement, ir.Call) or self._is_harmless_call(statement)
        match statement:
            case ir.Copy(target=target):
                return target not in (*unit.routine.cells, *unit.routine.code.co_freevars)
            case ir.Apply(function=function):
                return function not in (
                    setattr,
                    operator.setitem,
                    operator.delitem,
                    *IN_PLACE,
                    *_MUTATORS,
                )
            case ir.Call():
                return self._is_harmless_call(statement)
            case ir.Return():
                return not is_given
        return isinstance(statement, ir.Const | ir.Global | ir.Jump)

    def _is_harmless_call(self, call: ir.Call) -> bool:
        unit, callee = self.unit, self.unit.constant(call.callee)
        if call.star or call.double_star:
            return False
        if callee is print:
            return "file" not in dict(call.keywords)
        if any(callee is each for each in _GATHERING):
            is_pair = len(call.arguments) > 1 and callee in (max, min)
            return not call.keywords and (
                is_pair or all(self._tainted[it] for it in call.arguments)
            )
        if not (method := unit.method_call(call)):
            return any(callee is each for each in _PURE)
        receiver, name = method
        if name in _METHODS:
            return not call.keywords and any(it in self._names for it, _ in unit.paths(receiver))
        owner = unit.constant(receiver)
        is_log = getattr(owner, "__module__", getattr(owner, "__name__", None)) == "logging"
        return (name in _LOGGING and is_log) or (name == "format" and type(owner) is str)

    def _is_ending(self, statement: ir.Statement) -> bool:
        """Whether a statement only loads the variable that the function returns."""
        returned = (it.value for it in self.unit.statements if isinstance(it, ir.Return))
        return (
            isinstance(statement, ir.Copy)
            and statement.source[0] != "$"
            and statement.target in returned
        )

    def _ends_alike(self, region: set[int]) -> bool:
        """Whether all the `return` statements in a region return the same constant or variable.

        Python may copy a function's last `return` into both arms of a branch.
        """
        results: list[Any] = []
        for block in (self._blocks[label] for label in region):
            if isinstance(last := block.statements[-1], ir.Return):
                made = next(
                    (it for it in self.unit.statements if ir.writes(it) == last.value), None
                )
                results.append(
                    repr(made.value)
                    if isinstance(made, ir.Const)
                    else getattr(made, "source", made)
                )
        return all(each == results[0] for each in results)

    def _region(self, label: int) -> set[int]:
        """The blocks between a branch and the point where its arms meet again."""
        starts = ir.successors(self._blocks[label])
        ahead = self._reachable(starts, barred=_END - 1)
        meetings = (it for it in ahead - {_END} if _END not in self._reachable(starts, barred=it))
        regions = (self._reachable(starts, barred=each) for each in meetings if each != label)
        return min(regions, key=len, default=ahead) - {_END}

    def _reachable(self, starts: tuple[int, ...], barred: int) -> set[int]:
        found, pending = set[int](), [*starts]
        while pending:
            if (label := pending.pop()) != barred and label not in found:
                found.add(label)
                pending += () if label == _END else ir.successors(self._blocks[label]) or [_END]
        return found
