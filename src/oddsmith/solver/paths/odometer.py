"""Plays the paths of one branch depth first, and adds up the probability of each outcome.

As in an odometer, the last draw goes through its options fastest.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from oddsmith.jit import inlined, intrinsic, kernel
from oddsmith.solver.paths.compiled_script import KEY, LENGTH, VALUES

Integers = NDArray[np.int64]

DEEPEST = 256  # draws in a path
LARGEST = 2**63 - 1
_MOST_PATHS, _MOST_ROWS, _SLOT_BITS = 2**20, 2**13, 15  # limits of one call

# The columns of a level, which is one draw of the current path: its menu's key, the current option,
# the end of its options, and its first entry in `Weights` (-1 if it has no weights). The
# probability of the path up to this draw is NUMERATOR / DENOMINATOR.
MENU, OPTION, END, FIRST, NUMERATOR, DENOMINATOR = range(6)


class Weights(NamedTuple):
    """The weighted menus, sorted by key. Menu m has the entries starts[m]:starts[m + 1]."""

    keys: Integers
    totals: Integers
    starts: Integers
    values: Integers
    weights: Integers


@intrinsic
def _call(_: Any, address: Any, arguments: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word, count = ir.IntType(64), arguments.count
        function = builder.inttoptr(values[0], ir.FunctionType(word, [word] * count).as_pointer())
        return builder.call(function, [builder.extract_value(values[1], n) for n in range(count)])

    return types.int64(address, arguments), emit


@inlined
def _tally(slots: Any, rows: Integers, used: int, outcome: Integers, level: Integers) -> int:
    """Add a path's probability to a hash table, and return the number of rows now used.

    A row holds an outcome's bits, a denominator, and the sum of the numerators over it.
    """
    width, mixed = len(outcome), np.uint64(level[DENOMINATOR])
    for word in outcome:
        mixed = (mixed ^ np.uint64(word) ^ np.uint64(word >> 32)) * np.uint64(0x9E3779B97F4A7C15)
    slot = np.int64(mixed >> np.uint64(64 - _SLOT_BITS))
    while slots[slot] >= 0:
        row = slots[slot]
        is_same = rows[row, width] == level[DENOMINATOR]
        for column in range(width):
            is_same &= rows[row, column] == outcome[column]
        if is_same:
            rows[row, width + 1] += level[NUMERATOR]  # chances total at most 1, so this fits
            return used
        slot = (slot + 1) & (2**_SLOT_BITS - 1)
    slots[slot], rows[used, :width] = used, outcome
    rows[used, width], rows[used, width + 1] = level[DENOMINATOR], level[NUMERATOR]
    return used + 1


@kernel
def play_paths(
    program: tuple[int, tuple[int, ...]],
    memory: tuple[Integers, Integers, Integers],
    menus: Weights,
    options: tuple[int, int],
) -> tuple[Integers, int, Integers, bool]:
    """Play the paths that start with the script's values, until done, stuck or at a limit.

    The next draw takes only the options in `range(*options)`, or all of them for (0, 0). Returns
    the rows of `_tally`, the number of paths played, the levels of the last path, and whether that
    path got stuck. The caller must still play the paths after the last one.
    """
    script, outcome, stop = memory
    slots = np.full(2**_SLOT_BITS, -1, np.int16)
    rows, used, paths = np.empty((_MOST_ROWS, len(outcome) + 2), np.int64), 0, 0
    levels, depth, floor = np.ones((DEEPEST + 1, 6), np.int64), 0, script[LENGTH]
    while True:
        script[LENGTH] = floor + depth
        if _call(*program):
            used, paths = _tally(slots, rows, used, outcome, levels[depth]), paths + 1
            if paths == _MOST_PATHS or used == _MOST_ROWS or stop[0]:
                return rows[:used], paths, levels[1 : depth + 1], False
            while depth and levels[depth, OPTION] + 1 == levels[depth, END]:
                depth -= 1
            if not depth:
                return rows[:used], paths, levels[:0], False
            levels[depth, OPTION] += 1
        else:
            size = total = key = script[KEY]
            first, is_stuck = -1, key == 0 or floor + depth == DEEPEST
            if key < 0:
                menu = np.searchsorted(menus.keys, key)
                if menu < len(menus.keys) and menus.keys[menu] == key:
                    first, total = menus.starts[menu], menus.totals[menu]
                    size = menus.starts[menu + 1] - first
            if is_stuck or total < 0 or total > LARGEST // levels[depth, DENOMINATOR]:
                return rows[:used], paths, levels[1 : depth + 1], True
            depth += 1
            low, high = options if depth == 1 and options[1] else (0, size)
            levels[depth, MENU], levels[depth, FIRST] = key, first
            levels[depth, OPTION], levels[depth, END] = low, high
            levels[depth, DENOMINATOR] = levels[depth - 1, DENOMINATOR] * total
        value, weight, first = levels[depth, OPTION], 1, levels[depth, FIRST]
        if first >= 0:
            value, weight = menus.values[first + value], menus.weights[first + value]
        script[VALUES + floor + depth - 1] = value
        levels[depth, NUMERATOR] = levels[depth - 1, NUMERATOR] * weight
