"""Finds the lottery of a draw, by playing the rng's own method for each of its options."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gmpy2 import mpq

from oddsmith.model.drawing.lazy import LazyRng, Uniform
from oddsmith.model.drawing.script import Continuous, Script, Undecided, refuse
from oddsmith.solver.machine.computing import FAILED, NotPlain, Template, compute
from oddsmith.solver.machine.machine import Machine
from oddsmith.solver.signals import Fork
from oddsmith.solver.tables.codes import Codebook
from oddsmith.solver.tables.table import Codes

_MOST_PATHS, _LONGEST_PATH = 50_000, 250
_EVENLY_SPACED = (LazyRng.below, LazyRng.die, LazyRng.randint, LazyRng.randrange)


def lottery_of(
    machine: Machine, function: Any, args: Sequence[Any], keywords: dict[str, Any]
) -> Codes | None:
    """Each row's lottery for `function(rng, ...)`. None if Python must make the call."""
    try:
        template = Template(machine, (*args, *keywords.values()), reads_containers=True)
    except NotPlain:
        return None
    solved, book = machine.attempt.solved, machine.book

    def cell(values: Sequence[Any]) -> int | None:
        parts = template.filled(values)
        codes = [book.code(tuple(it) if type(it) is list else it) for it in parts]
        if None in codes or (key := (function, *keywords, *codes)) not in solved:
            named = dict(zip(keywords, parts[len(args) :], strict=True))
            found = _enumerated(machine, function, parts[: len(args)], named)
            return found if None in codes else solved.setdefault(key, found)
        return solved[key]

    machine.note_draw()
    if not template.leaves:
        return cell(())
    cases, places = machine.rows.combinations(template.leaves)
    cells = [*map(cell, cases)]
    if None in cells and any(each is not None for each in cells):
        raise Fork(np.array([each is None for each in cells], int)[places])
    return None if None in cells else np.array(cells)[places]


def cell_of(book: Codebook, chances: Mapping[int, mpq]) -> int:
    common = math.lcm(*(int(each.denominator) for each in chances.values()))
    return book.cell({code: int(chance * common) for code, chance in chances.items()})


def _enumerated(machine: Machine, function: Any, args: Any, keywords: Any) -> int | None:
    game, book = machine.attempt.game, machine.book
    script, chances = Script(game.script.menus), defaultdict[int, mpq](mpq)
    rng = LazyRng(script, game.threshold)

    def result(path: tuple[int, ...]) -> Any:
        script.follow(path, refuse)
        return function(rng, *args, **keywords)

    pending: list[tuple[tuple[int, ...], mpq]] = [((), mpq(1))]
    for _ in range(_MOST_PATHS):
        path, chance = pending.pop()
        machine.budget.spend(50)
        try:
            value = result(path)
        except Undecided as undecided:
            menu = undecided.args[0]
            if function in _EVENLY_SPACED and menu.size > 1:
                return _evenly_spaced(machine, result, menu.size)
            if len(path) == _LONGEST_PATH or menu.size > _MOST_PATHS:
                return None
            pending += [
                ((*path, it), chance * menu.chance(at)) for at, it in enumerate(menu.values)
            ]
            continue
        except (Exception, Continuous):
            return None
        if (code := book.code(value)) is None:
            return None
        chances[code] += chance
        if not pending:
            return cell_of(book, chances)
    return None


def _evenly_spaced(machine: Machine, result: Callable[[Any], int], size: int) -> int:
    machine.budget.check_states(size)
    machine.budget.spend(5 * size)
    first, second = result((0,)), result((1,))
    values = range(first, first + size * (second - first), second - first)
    return machine.book.cell(dict.fromkeys(map(machine.book.code, values), 1))  # type: ignore[arg-type]


def on_uniform(machine: Machine, function: Any, args: Sequence[Any], at: int) -> Any:
    """Apply a function to a lazy uniform and other values, as a draw that narrows it."""
    uniform, others = args[at], (*args[:at], *args[at + 1 :])
    parts = *uniform.ends, uniform.scale, uniform.shift, uniform.is_numpys
    codes = lottery_of(machine, _narrowed, (function, at, *parts, *others), {})
    if codes is None:
        return FAILED
    outcome = machine.rows.value(codes)
    low, high, is_uniform, *rest = (compute(machine, _part, (outcome, it)) for it in range(6))
    if is_uniform is not True and is_uniform is not False:
        return FAILED
    uniform.ends[:] = low, high
    return Uniform(uniform.rng, uniform.ends, *rest) if is_uniform else rest[0]


def _part(outcome: tuple[Any, ...], at: int) -> Any:
    return outcome[at]


def _narrowed(rng: LazyRng, function: Any, at: int, low: Any, high: Any, *rest: Any) -> Any:
    """The uniform's new ends, whether the result is a uniform, and three parts of the result."""
    uniform, others = Uniform(rng, [low, high], *rest[:3]), rest[3:]
    result = function(*others[:at], uniform, *others[at:])
    if type(result) is Uniform:
        return *uniform.ends, True, result.scale, result.shift, result.is_numpys
    return *uniform.ends, False, result, None, None
