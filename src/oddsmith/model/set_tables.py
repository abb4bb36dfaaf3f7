"""Finds tables that a module built from a set of strings on import, as in `NAMES = list({...})`.

The import ran before `set_order` could act, so the order of such a table differs between processes.
The module's code object is gone by now, so this analysis reads its source.
"""

import ast
import linecache
import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from oddsmith.model.inventory import Inventory
from oddsmith.model.patching import Slot
from oddsmith.model.places import Place, in_library
from oddsmith.model.set_order import varies

LOADED_IN_ORDER: set[str] = set()  # the names of the modules that were run under `one_order`

_ORDER_PRESERVING = {
    *("list", "tuple", "dict", "enumerate", "zip", "map", "filter", "join", "fromkeys", "copy"),
    *("keys", "values", "items", "product", "combinations", "permutations", "chain"),
}
_SET_ALGEBRA = {"union", "difference", "intersection", "symmetric_difference"}


class Origin(NamedTuple):
    """Where a table got the order of a set."""

    place: Place  # the line that iterates over the set
    depth: int = 0  # how many subscripts below the table's name that order applies


class SetTable(NamedTuple):
    """A global or class attribute whose order comes from a set."""

    slot: Slot
    origin: Origin

    def reorderings(self) -> list[Any]:
        """The table as other processes might have it: reversed, and rotated by one place."""
        moves = (lambda items: items[::-1]), (lambda items: items[1:] + items[:1])
        return [_reordered(self.slot.get(), self.origin.depth, each) for each in moves]


def set_tables(inventory: Inventory) -> Iterator[SetTable]:
    """The tables with a set's order that the model's code mentions."""
    holders = [each.__globals__ for each in inventory.functions]
    holders += (vars(sys.modules[name]) for name in inventory.modules)
    for module in {id(each): each for each in holders}.values():
        own = (it for it in inventory.classes if it.__module__ == module.get("__name__"))
        slots = [Slot(module, name) for name in sorted(inventory.names)]
        slots += (Slot(cls, name, True) for cls in own for name in inventory.names & {*vars(cls)})
        if tables := [each for each in slots if type(each.get()) in (list, tuple, dict, str)]:
            origins = _Scope(module).of_module()
            yield from (SetTable(it, origins[it.key]) for it in tables if it.key in origins)


def _reordered(table: Any, depth: int, move: Callable[[Any], Any]) -> Any:
    if type(table) is dict and depth:
        return {key: _reordered(each, depth - 1, move) for key, each in table.items()}
    if type(table) is dict:
        return dict(move([*table.items()]))
    if type(table) in (list, tuple) and depth:
        return type(table)(_reordered(each, depth - 1, move) for each in table)
    return move(table) if type(table) in (list, tuple, str) else table


@lru_cache(maxsize=64)
def _parsed(source: str) -> list[ast.stmt]:
    try:
        return ast.parse(source).body
    except SyntaxError:  # the file is being edited
        return []


class _Scope:
    """Follows a module's statements in order, and records the names that get a set's order."""

    def __init__(self, module: dict[str, Any], importers: tuple[str, ...] = ()) -> None:
        self._module, self._file = module, module.get("__file__") or ""
        self._importers = (*importers, self._file)
        self._origins: dict[str, Origin] = {}  # for a function, the origin of its result
        self._sets: set[str] = set()

    def of_module(self) -> dict[str, Origin]:
        is_new = self._file and self._file not in self._importers[:-1]
        if is_new and self._module.get("__name__") not in LOADED_IN_ORDER:
            self._run(_parsed("".join(linecache.getlines(self._file))), None)
        return self._origins

    def _run(self, statements: list[ast.stmt], loop: Origin | None) -> None:
        """`loop` is the origin of the set that an enclosing loop iterates over, if any."""
        for statement in statements:
            match statement:
                case (
                    ast.Assign(targets=[target, *_], value=value)
                    | ast.AnnAssign(target=target, value=ast.expr() as value)
                ):
                    self._assign(target, value, loop)
                case ast.Return(value=ast.expr() as value):
                    self._add("return", self._origin(value))
                case ast.AugAssign(target=ast.Name(name), op=ast.Add(), value=value):
                    self._add(name, loop or self._iterated(value))
                case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), method), arguments, keywords)):
                    if method == "sort" and not keywords:
                        self._origins.pop(name, None)
                    elif method in ("append", "extend"):
                        find = self._iterated if method == "extend" else self._inside
                        self._add(name, loop or find(*arguments))
                case ast.For(iter=values, body=body):
                    self._run(body, loop or self._iterated(values))
                case ast.If(body=body, orelse=otherwise):
                    self._run(body + otherwise, loop)
                case ast.ClassDef(body=body) | ast.With(body=body):
                    self._run(body, loop)
                case ast.FunctionDef(name=name, body=body):
                    outer = self._origins.copy(), self._sets.copy()
                    self._run(body, None)
                    result, (self._origins, self._sets) = self._origins.get("return"), outer
                    self._add(name, result)
                case ast.ImportFrom():
                    self._import(statement)

    def _assign(self, target: ast.expr, value: ast.expr, loop: Origin | None) -> None:
        match target:
            case ast.Name(name):
                origin, is_set = self._origin(value), self._is_set(value)
                self._origins.pop(name, None)
                self._add(name, origin)
                (self._sets.add if is_set else self._sets.discard)(name)
            case ast.Subscript(ast.Name(name)):
                self._add(name, loop or self._inside(value))

    def _import(self, statement: ast.ImportFrom) -> None:
        package = str(self._module.get("__package__")).rsplit(".", max(statement.level - 1, 0))[0]
        name = ".".join(filter(None, (package if statement.level else None, statement.module)))
        module = vars(sys.modules[name]) if name in sys.modules else {}
        if module.get("__file__") and not in_library(module["__file__"]):
            origins = _Scope(module, self._importers).of_module()
            for each in statement.names:
                self._add(each.asname or each.name, origins.get(each.name))
                self._origins |= origins if each.name == "*" else {}

    def _add(self, name: str, origin: Origin | None) -> None:
        if origin:
            self._origins.setdefault(name, origin)

    def _is_set(self, node: ast.expr) -> bool:
        """Whether an expression is a set, other than one that plainly holds numbers."""
        match node:
            case ast.Name(name) if isinstance(value := self._module.get(name), set | frozenset):
                return any(map(varies, value))
            case ast.Name(name):
                return name in self._sets
            case ast.Set(items):
                return any(varies(getattr(each, "value", "")) for each in items)
            case ast.Call(ast.Name("set" | "frozenset"), [ast.Call(ast.Name("range"))]):
                return False
            case ast.Call(ast.Name("set" | "frozenset"), [ast.Name(name)]) if isinstance(
                value := self._module.get(name), list | tuple | dict | range
            ):
                return any(map(varies, value))
            case ast.Call(ast.Name("set" | "frozenset")) | ast.SetComp():
                return True
            case ast.Call(ast.Attribute(left, method)) if method in _SET_ALGEBRA:
                return self._is_set(left)
            case ast.BinOp(left=left):
                return self._is_set(left)
        return False

    def _iterated(self, *nodes: ast.expr) -> Origin | None:
        found = (
            Origin(Place(self._file, it.lineno)) if self._is_set(it) else self._origin(it)
            for it in nodes
        )
        return next(filter(None, found), None)

    def _inside(self, *items: ast.expr) -> Origin | None:
        origin = next(filter(None, map(self._origin, items)), None)
        return origin and origin._replace(depth=origin.depth + 1)

    def _origin(self, node: ast.expr) -> Origin | None:
        match node:
            case ast.Name(name):
                return self._origins.get(name)
            case (
                ast.ListComp(item, loops)
                | ast.GeneratorExp(item, loops)
                | ast.DictComp(_, item, loops)
            ):
                return self._iterated(*(each.iter for each in loops)) or self._inside(item)
            case ast.List(items) | ast.Tuple(items) | ast.Dict(_, items):
                starred = (each.value for each in items if isinstance(each, ast.Starred))
                return self._iterated(*starred) or self._inside(*items)
            case ast.BinOp(left, _, right):
                return self._origin(left) or self._origin(right)
            case ast.Subscript(table, ast.Slice()):
                return self._origin(table)
            case ast.Call(ast.Attribute(owner, name), arguments) if name in _ORDER_PRESERVING:
                return self._origin(owner) or self._iterated(*arguments)
            case ast.Call(ast.Name(name), arguments):
                is_kept = name in _ORDER_PRESERVING
                return self._iterated(*arguments) if is_kept else self._origins.get(name)
        return None
