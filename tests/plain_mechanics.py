"""Every mechanic of a slot as the manual words it, and a way to play a round in every way."""

import itertools
import math
from collections import Counter
from fractions import Fraction
from functools import partial

from plain_slot import listed


def every_way(play):
    """The chance of each result of `play(rng)`, which may call `below`, `pick` and `draw`."""
    odds, path = Counter(), []

    class Rng:
        def pick(self, weights):
            options = [(value, weight) for value, weight in weights.items() if weight]
            if self.at == len(path):
                path.append([0, len(options)])
            value, weight = options[path[self.at][0]]
            self.at, self.ways = self.at + 1, self.ways * weight
            self.out_of *= sum(weights.values())
            return value

        def below(self, count):
            return self.pick(dict.fromkeys(range(count), 1))

        def draw(self, table):
            return self.pick(dict(zip(table.labels or range(len(table)), table.probabilities)))  # noqa: B905

    while True:
        rng = Rng()
        rng.at, rng.ways, rng.out_of = 0, 1, 1
        result = play(rng)
        odds[result] += Fraction(rng.ways, rng.out_of)
        while path and path[-1][0] + 1 == path[-1][1]:
            path.pop()
        if not path:
            return odds
        path[-1][0] += 1


def times_of(game, cells):
    factors = [game["wild"][cell] for cell in cells if cell in game["wild"]]
    if game.get("wilds_add"):
        return sum(each for each in factors if each > 1) or 1
    return math.prod(factors) if game.get("wilds_multiply") else max(factors, default=1)


def fits(game, symbol, cell):
    is_helped = symbol in game["wild"] or symbol not in game.get("wild_except", ())
    return cell == symbol or (cell in game["wild"] and is_helped)


def runs_in(flags):
    """Each longest stretch of true flags, as a list of positions."""
    groups = itertools.groupby(range(len(flags)), flags.__getitem__)
    return [list(run) for is_true, run in groups if is_true]


def sides(game, reels):
    """For each direction, a test of whether a run may pay in it."""
    if game.get("any_reel"):
        return [lambda run: True]
    return [lambda run: run[0] == 0] + [lambda run: run[-1] == reels - 1] * game.get("both_ways", 0)


def line_wins(game, cells, skipped):
    """The line's wins, each as (credits, symbol, reels)."""
    found = []
    for symbol, prizes in game["pays"].items():
        for run in runs_in([fits(game, symbol, cell) for cell in cells]):
            shown = [cells[at] for at in run]
            if symbol in game["wild"]:
                found.append((listed(prizes, len(run)), 0, symbol, run, False))
            elif symbol in shown:
                found.append(
                    (listed(prizes, len(run)) * times_of(game, shown), 2, symbol, run, False)
                )
    for name, group in game.get("groups", {}).items():
        rule, members = group.get("wilds", "substitute"), group["symbols"]
        flags = [it in members or (it in game["wild"] and rule == "substitute") for it in cells]
        anywhere = group.get("anywhere", False)
        for run in [[at for at, it in enumerate(flags) if it]] if anywhere else runs_in(flags):
            if any(cells[at] in members for at in run):
                times = (
                    1
                    if rule == "never"
                    else times_of(game, cells if anywhere else [cells[at] for at in run])
                )
                found.append((listed(group["pays"], len(run)) * times, 1, name, run, anywhere))
    wins = []
    for is_right, may_pay in enumerate(sides(game, len(cells))):
        own = [it for it in found if it[0] and (not is_right if it[4] else may_pay(it[3]))]
        is_void = any(len(it[3]) == len(cells) for it in own) if is_right else cells[0] == skipped
        if own and not is_void:
            credits, _, symbol, run, _ = max(own, key=lambda it: it[:2])
            wins.append((credits, symbol, run))
    return wins


def cluster_at(game, window, symbol, start):
    cells = {start}
    while True:
        more = {
            (reel, row)
            for reel, column in enumerate(window)
            for row, cell in enumerate(column)
            if fits(game, symbol, cell) and any(abs(reel - x) + abs(row - y) == 1 for x, y in cells)
        }
        if more <= cells:
            return frozenset(cells)
        cells |= more


def wins_in(game, window, expanding, spots):
    """Each win as (credits, symbol, count, cells)."""
    places = [(reel, row) for reel, column in enumerate(window) for row in range(len(column))]

    def at(cells):
        return [window[reel][row] for reel, row in cells]

    skipped = expanding if game.get("expanding_symbol_replaces") else None
    for line in game.get("lines", ()):
        for credits, symbol, run in line_wins(game, at(enumerate(line)), skipped):
            yield credits, symbol, len(run), [(reel, line[reel]) for reel in run]
    if expanding:
        count = sum(expanding in column for column in window)
        cells = [it for it in places if at([it]) == [expanding]]
        yield listed(game["pays"][expanding], count) * len(game["lines"]), expanding, count, cells
    for symbol, prizes in game["pays"].items():
        fitting = [it for it in places if fits(game, symbol, *at([it]))]

        def times(cells, symbol=symbol):
            return 1 if symbol in game["wild"] else times_of(game, at(cells))

        if game.get("anywhere"):
            yield listed(prizes, len(fitting)) * times(fitting), symbol, len(fitting), fitting
        if game.get("clusters"):
            own = [it for it in fitting if symbol in (*at([it]), *game["wild"])]
            for cells in {cluster_at(game, window, symbol, start) for start in own}:
                spot = max(1, sum(spots[each] for each in cells))
                yield listed(prizes, len(cells)) * times(cells) * spot, symbol, len(cells), cells
        if game.get("ways"):
            by_reel = [[it for it in fitting if it[0] == reel] for reel in range(len(window))]
            for is_right, may_pay in enumerate(sides(game, len(window))):
                for run in filter(may_pay, runs_in([*map(bool, by_reel)])):
                    for way in itertools.product(*(by_reel[reel] for reel in run)):
                        is_own = symbol in (*at(way), *game["wild"])
                        if is_own and not (is_right and len(run) == len(window)):
                            cells = [it for reel in run for it in by_reel[reel]]
                            yield listed(prizes, len(run)) * times(way), symbol, len(run), cells


def free_times(game, symbol, count):
    return 1 if count >= game.get("exempt", {}).get(symbol, math.inf) else game.get("multiplier", 1)


def evaluated(game, window, expanding, spots):
    """The win in bets, and the winning cells."""
    if game.get("expanding_wild"):
        best = [max(column, key=lambda it: game["wild"].get(it, 0)) for column in window]
        window = [
            [it] * len(old) if it in game["wild"] else old
            for it, old in zip(best, window, strict=True)
        ]
    wins = [each for each in wins_in(game, window, expanding, spots) if each[0]]
    bets = (
        Fraction(sum(it * free_times(game, symbol, n) for it, symbol, n, _ in wins)) / game["cost"]
    )
    cells = {cell for each in wins for cell in each[3]}
    symbol, *others = {cell for column in window for cell in column}
    if not others and (screen := game.get("full_screen", {}).get(symbol)):
        bets = bets * screen.get("multiplier", 1) + screen.get("jackpot", 0) * game.get(
            "multiplier", 1
        )
        cells |= cells_of(window, symbol) if "jackpot" in screen else set()
    return bets, cells


def cells_of(window, symbol):
    return {
        (x, y) for x, column in enumerate(window) for y, it in enumerate(column) if it == symbol
    }


def scattered(game, window, awards):
    """The win in bets, the free spins, and the cells that won them."""
    scatters, tables = game["scatter"], game["scatter_pays"]
    if not isinstance(scatters, list):
        scatters, tables = [scatters], {scatters: tables}
    bets, cells = 0, set()
    spins = int(listed(awards, len(cells_of(window, scatters[0]))))
    for symbol in scatters:
        shown = cells_of(window, symbol)
        prize = listed(tables[symbol], len(shown)) * free_times(game, symbol, len(shown))
        prize *= game.get("scatters_add", True) or not bets
        bets += prize
        cells |= shown if prize or (spins and symbol == scatters[0]) else set()
    return bets, spins, cells


def bonus_win(rng, bonus, count, cells):
    if "play" in bonus:
        return Fraction(str(bonus["play"](rng, count)))
    turns = bonus.get("turns", len(bonus.get("pick", "1")))
    turns = int(listed(turns, count)) if isinstance(turns, dict) else turns
    if "wheel" in bonus:
        return sum(rng.pick(bonus["wheel"]) for _ in range(turns))
    if "pick" in bonus:
        left, total = list(bonus["pick"]), 0
        for turn in range(turns):
            allowed = [it for it in left if it != "collect" or turn >= bonus.get("safe", 0)]
            if (prize := rng.pick(Counter(allowed))) == "collect":
                break
            left.remove(prize)
            total += prize
        return total
    left = bonus["respins"]
    while left and count < cells:
        new = sum(
            rng.pick({1: bonus["chance"], 0: 1 - bonus["chance"]}) for _ in range(cells - count)
        )
        count, left = count + new, bonus["respins"] if new else left - 1
    return sum(rng.pick(bonus["hold"]) for _ in range(count)) + bonus["full"] * (count == cells)


def spin(rng, game, awards, memory, expanding=None):
    """The win in bets, with that of any bonus, and the free spins awarded."""
    heights = [rng.pick(it) if isinstance(it, dict) else it for it in game["rows"]]
    stops = [rng.below(len(reel)) for reel in game.get("reels", ())]

    def cells(reel, count):
        if "cells" in game:
            return [rng.pick(game["cells"][reel]) for _ in range(count)]
        strip = game["reels"][reel]
        return [strip[(stops[reel] + row) % len(strip)] for row in range(count)]

    window = [cells(reel, rows) for reel, rows in enumerate(heights)]
    if "change" in game:
        game["change"](rng, window)
    if game.get("sticky_wild"):
        for wild in game["wild"]:
            memory["stuck"] = dict.fromkeys(cells_of(window, wild), wild) | memory["stuck"]
        for (reel, row), wild in memory["stuck"].items():
            window[reel][row] = wild
    cascade, win, flat, spins = game.get("cascade"), 0, 0, 0
    memory["falls"] *= bool(cascade and cascade.get("keep"))
    while True:
        bets, gone = evaluated(game, window, expanding, memory["spots"])
        if not cascade:
            win = bets
            break
        steps = list(cascade["multipliers"])
        while len(steps) <= memory["falls"]:
            steps.append(steps[-1] + cascade.get("step", 0))
        win += bets * steps[memory["falls"]]
        if cascade.get("scatters") == "go":
            more, awarded, also = scattered(game, window, awards)
            flat, spins, gone = flat + more, spins + awarded, gone | also
        if not gone:
            break
        memory["falls"] += 1
        for each in gone:
            memory["spots"][each] = min(cascade.get("spots", 0), memory["spots"][each] + 1)
        for reel, column in enumerate(window):
            kept = [cell for row, cell in enumerate(column) if (reel, row) not in gone]
            stops[reel] -= len(column) - len(kept)
            window[reel] = cells(reel, len(column) - len(kept)) + kept
    boost = game.get("random_multiplier", {})
    count = len(cells_of(window, boost["symbol"])) if "symbol" in boost else 1
    if win and boost and count:
        drawn = sum(rng.pick(boost["values"]) for _ in range(count))
        memory["sum"] = drawn + memory["sum"] * boost.get("keep", False)
        win *= memory["sum"]
    more, awarded, _ = scattered(game, window, awards)
    for bonus in game.get("bonus", {}).values():
        symbol, trigger = bonus["symbol"], bonus["trigger"]
        size = sum(max(it) if isinstance(it, dict) else it for it in game["rows"])
        if bonus.get("on_line"):
            for line in game["lines"]:
                if all(window[reel][line[reel]] == symbol for reel in range(trigger)):
                    flat += Fraction(bonus_win(rng, bonus, trigger, size)) / game["cost"]
        elif (count := len(cells_of(window, symbol))) >= trigger:
            flat += bonus_win(rng, bonus, count, size)
    return win + flat + more, spins + awarded


def round_odds(game, bet=None):
    """The chance of each win of a round, in the bet's own price."""
    feature, awards = game["free_spins"], game["free_spins"]["spins"]
    free = {key: it for key, it in game.items() if key != "cells"} | feature

    def memory():
        return {"stuck": {}, "spots": Counter(), "falls": 0, "sum": 0}

    def free_spins(rng, count):
        choices, kept = feature.get("expanding_symbol"), memory()
        expanding = rng.pick(choices) if choices else None
        return sum(spin(rng, free, {}, kept, expanding)[0] for _ in range(count))

    if bet:
        paid = {scattered(game, [[game["scatter"][0]] * bet["buys"]["scatters"]], awards)[:2]: 1}
    else:
        paid = every_way(lambda rng: spin(rng, game, awards, memory()))
    odds, later = (
        Counter(),
        {n: every_way(partial(free_spins, count=n)) for n in {n for _, n in paid}},
    )
    for (win, count), chance in paid.items():
        for more, often in later[count].items():
            capped = Fraction(min(win + more, game.get("max_win", math.inf)))
            odds[capped / (bet["price"] if bet else 1)] += chance * often
    return odds
