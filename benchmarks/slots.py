"""Slots: exact figures beside NumPy's enumeration, and simulation beside plain Python.

    python -m benchmarks.slots [GAME.toml]

The game must pay by lines, with one wild at most and unweighted strips.
"""

import itertools
import math
import random
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

import oddsmith as od
from benchmarks.timing import best_seconds, verdict
from oddsmith.slots import Slot
from oddsmith.slots.rules.definition import at_count

EXAMPLE = Path(__file__).parents[1] / "examples/lighthouse/game.toml"


def line_pay(rules, wild, cells):
    leading = 0
    while leading < len(cells) and cells[leading] == wild:
        leading += 1
    run = leading
    while run < len(cells) and cells[run] in (cells[leading], wild):
        run += 1
    times = rules["times"] if wild in cells[:run] else 1
    own = rules["pays"][cells[leading]][run] * times if leading < len(cells) else 0
    return max(own, rules["pays"][wild][leading]) if leading else own


def plainly(slot):
    rules = slot.rules
    wild, times = next(iter(rules.wilds.items()), (None, 1))
    counts = range(len(rules.rows) + 1)
    pays = [
        [rules.units(symbol, count) * (symbol != rules.scatter) for count in counts]
        for symbol in range(len(rules.symbols))
    ]
    scatter = [rules.scatter_units(rules.scatter, count) for count in range(sum(rules.rows) + 1)]
    return wild, {"pays": pays, "times": times, "scatter": scatter}


def python_round(slot):
    rules, (wild, tables) = slot.rules, plainly(slot)

    def spin(strips):
        window = []
        for reel, rows in zip(strips.reels, rules.rows, strict=True):
            stop = random.randrange(len(reel))
            window.append([reel[(stop + row) % len(reel)] for row in range(rows)])
        seen = sum(reel.count(rules.scatter) for reel in window)
        win = tables["scatter"][seen]
        for line in rules.lines:
            win += line_pay(tables, wild, [window[reel][row] for reel, row in enumerate(line)])
        return win * strips.multiplier, at_count(strips.awards, seen) if seen > 2 else 0

    def play():
        win, left = spin(rules.paid)
        while left:
            more, awarded = spin(rules.free)
            win, left = win + more, left + awarded - 1
        return win / rules.per_bet

    return play


def enumerated_by_numpy(slot):
    """The paid spin's mean, and the seconds. A line's pay is looked up, a slab of stops at a
    time.
    """
    rules, (wild, tables) = slot.rules, plainly(slot)
    symbols, count = range(len(rules.symbols)), len(rules.rows)
    pays = [line_pay(tables, wild, cells) for cells in itertools.product(symbols, repeat=count)]
    pays = np.array(pays, np.int32).reshape([len(symbols)] * count)
    started, total = time.perf_counter(), 0
    shown = [
        np.array([np.roll(reel, -row) for row in range(rows)])
        for reel, rows in zip(rules.paid.reels, rules.rows, strict=True)
    ]
    scatters = [(each == rules.scatter).sum(0).astype(np.int8) for each in shown]
    later, scatter_pays = sum(np.ix_(*scatters[1:])), np.array(tables["scatter"], np.int32)
    for stop in range(len(rules.paid.reels[0])):
        wins = scatter_pays[later + scatters[0][stop]]
        for line in rules.lines:
            slab = pays[shown[0][line[0], stop]]
            for reel in range(1, count):
                slab = slab.take(shown[reel][line[reel]], reel - 1)
            wins += slab
        total += int(wins.sum())
    return total / rules.paid.cycle / rules.per_bet, time.perf_counter() - started


def lengthened(slot, stops):
    """The same game on longer strips, dealt at random from its own."""
    rules, dealer = slot.rules, random.Random(1)
    name = rules.symbols.__getitem__

    def dealt(strips):
        return [[*map(name, dealer.choices(reel, k=stops))] for reel in strips.reels]

    return Slot(
        reels=dealt(rules.paid),
        rows=rules.rows,
        lines=rules.lines,
        pays={name(symbol): prizes for symbol, prizes in rules.pays.items()},
        wild={name(symbol): times for symbol, times in rules.wilds.items()},
        scatter=name(rules.scatter),
        scatter_pays=rules.scatters[rules.scatter],
        free_spins=rules.free and {"spins": {3: 2}, "reels": dealt(rules.free)},
    )


def seconds_to(slot, *figures):
    def once():
        started, sheet = time.perf_counter(), slot.exact()
        for figure in figures:
            getattr(sheet, figure)
        return time.perf_counter() - started

    return min(once() for _ in range(3))


def main():
    slot = Slot.read(sys.argv[1] if sys.argv[1:] else EXAMPLE)
    sheet, (mean, numpy) = slot.exact(), enumerated_by_numpy(slot)
    assert math.isclose(mean, sheet.line_rtp + sheet.scatter_rtp)
    print(f"{slot.name}: NumPy enumerates its {sheet.cycle:,} paid spins in {numpy:.2f} s")
    solved = seconds_to(slot, "mean", "variance", "hit_rate")
    verdict(f"solved in {solved:.2f} s, over NumPy", solved / numpy, at_most=1)
    large = lengthened(slot, math.ceil(1e10 ** (1 / len(slot.rules.rows)) - 1e-9))
    returned = seconds_to(large, "mean")
    verdict(f"1e10: return in {returned:.2f} s", returned / numpy, at_most=1)
    print(f"  1e10: variance and hit rate too in {seconds_to(large, 'variance', 'hit_rate'):.2f} s")

    play, model = python_round(slot), slot.model
    contenders = {  # the whole call, with its checks and its scouting
        "Python": (30_000, lambda count: sum(play() for _ in range(count))),
        "oddsmith": (30_000_000, lambda count: od.simulate(model, trials=count, workers=1)),
    }
    seconds = best_seconds({name: partial(it, n) for name, (n, it) in contenders.items()}, rounds=3)
    times = {name: 1e9 * seconds[name] / count for name, (count, _) in contenders.items()}
    print("A round on one core: " + ", ".join(f"{k} {ns:,.0f} ns" for k, ns in times.items()))
    verdict("Python over oddsmith", times["Python"] / times["oddsmith"], at_least=50)


if __name__ == "__main__":
    main()
