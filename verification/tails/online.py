"""Games of an online casino, with their true means. Where there are several outputs, the first."""

import math
import random
from collections import Counter
from dataclasses import dataclass
from functools import cache
from math import comb

from scipy import stats

from verification.tails.bonuses import DECK

STRIP = "7" + "B" * 3 + "L" * 6 + "C" * 8 + "S" * 2 + "-" * 5
PAYS = {"7": 200, "B": 40, "L": 10, "C": 5}
COINS = [1] * 10 + [2] * 5 + [5] * 3 + [10, 25]
TUMBLES = [0.25, 0.25, 0.5, 0.5, 1, 3]
KENO = {3: 1, 4: 8, 5: 60, 6: 500, 7: 10_000}
TICKETS = [(2, 250_000), (30, 5000), (1500, 100), (60_000, 10), (300_000, 3), (1_000_000, 1)]


def spin(rng):
    a, b, c = rng.choice(STRIP), rng.choice(STRIP), rng.choice(STRIP)
    return (PAYS.get(a, 0) if a == b == c else 0), (a, b, c).count("S") >= 2


def doubling_free_spins(rng):
    base, is_triggered = spin(rng)
    free = 0
    if is_triggered:
        left, times = 8, 2
        while left and free < 2500:
            left -= 1
            win, again = spin(rng)
            free += win * times
            if win:
                times = min(times * 2, 32)
            if again:
                left += 4
        free = min(free, 2500)
    return {"win": base + free, "base": base, "free": free}


@dataclass
class Result:
    win: float
    coins: float = 0
    grand: float = 0


def grand_jackpot(rng):
    if not rng.chance(1 / 120):
        return Result(rng.choice([0, 0, 0, 0, 0, 0, 0, 1, 2, 3]))
    held, respins = [rng.choice(COINS) for _ in range(6)], 3
    while respins and len(held) < 15:
        new = [rng.choice(COINS) for _ in range(15 - len(held)) if rng.chance(0.04)]
        held += new
        respins = 3 if new else respins - 1
    grand = 20_000 if len(held) == 15 else 0
    return Result(sum(held) + grand, sum(held), grand)


def capped_tumbles(rng):
    total, times = 0, 1
    while rng.chance(0.3):
        total += rng.choice(TUMBLES) * times
        times = min(2 * times, 1024)
        if total >= 10_000:
            return 10_000
    return total


def two_cash_outs():
    point, win = 0.97 / (1 - random.random()), 0.0
    if point >= 2:
        win += 0.5 * 2
    if point >= 50_000:
        win += 0.5 * 50_000
    return win


def nineteen_tiles(rng):
    bombs = set(rng.sample(range(25), 5))
    for tile in range(19):
        if tile in bombs:
            return 0
    return 0.97 * math.comb(25, 5) / math.comb(6, 5)


def last_ball_keno(rng):
    balls = rng.sample(range(1, 81), 20)
    hits = sum(ball <= 7 for ball in balls)
    return KENO.get(hits, 0) * (4 if balls[-1] <= 7 else 1)


def speed_bingo():
    called, needed = random.sample(range(1, 31), 15), {2, 5, 9, 11, 14, 18, 22, 27, 30}
    for calls, ball in enumerate(called, 1):
        needed.discard(ball)
        if not needed:
            return 100_000 if calls <= 10 else 5000 if calls <= 12 else 500
    return 3 if len(needed) <= 2 else 0


def scratch_card(rng):
    ticket = rng.below(6_000_000)
    for count, prize in TICKETS:
        if ticket < count:
            return prize * (2 if rng.die(10) == 10 else 1)
        ticket -= count
    return 0


def side_bet(rng):
    hand = rng.sample(DECK, 5)
    ranks = sorted(rank for rank, _ in hand)
    distinct = len(set(ranks))
    if distinct == 2:
        return 500 if ranks[1] == ranks[3] else 100
    if distinct == 5 and len({suit for _, suit in hand}) == 1:
        meter = rng.uniform(100_000, 300_000)
        if ranks[0] == 10:
            return meter
        if ranks[4] - ranks[0] == 4 or ranks == [2, 3, 4, 5, 14]:
            return meter / 10
        return 50
    return 0


def resale_value():
    tier = random.choices(["common", "rare", "epic", "mythic"], weights=[90, 9, 0.998, 0.002])[0]
    if tier == "common":
        return 0.2
    if tier == "rare":
        return random.uniform(1, 4)
    if tier == "epic":
        return 10 + random.expovariate(1 / 10)
    return min(random.lognormvariate(9, 1), 100_000)


def _mean_free_spins():
    wins = {pay: (STRIP.count(symbol) / 25) ** 3 for symbol, pay in PAYS.items()}
    trigger = 3 * 0.08**2 * 0.92 + 0.08**3

    mean, states = sum(pay * p for pay, p in wins.items()), {(8, 2, 0): trigger}
    while states:
        following = Counter()
        for (left, times, free), chance in states.items():
            if not left or free >= 2500:
                mean += chance * min(free, 2500)
            elif chance > 1e-18:
                following[left - 1, times, free] += chance * (1 - trigger - sum(wins.values()))
                following[left + 3, times, free] += chance * trigger
                for pay, p in wins.items():
                    following[left - 1, min(2 * times, 32), free + pay * times] += chance * p
        states = following
    return mean


@cache
def _respins_pay(held, respins):
    if held == 15 or not respins:
        return held * sum(COINS) / len(COINS) + 20_000 * (held == 15)
    return sum(
        stats.binom.pmf(new, 15 - held, 0.04) * _respins_pay(held + new, 3 if new else respins - 1)
        for new in range(16 - held)
    )


def _mean_tumbles():
    mean, totals, times = 0, {0: 1}, 1
    while totals:
        following = Counter()
        for total, chance in totals.items():
            mean += 0.7 * chance * total
            for pay in TUMBLES:
                if total + pay * times >= 10_000:
                    mean += 0.05 * chance * 10_000
                elif chance > 1e-18:
                    following[total + pay * times] += 0.05 * chance
        totals, times = following, min(2 * times, 1024)
    return mean


def _mean_bingo():
    by_call = {calls: comb(calls, 9) / comb(30, 9) for calls in (10, 12, 15)}
    nearly = sum(comb(9, hits) * comb(21, 15 - hits) for hits in (7, 8)) / comb(30, 15)
    return 95_000 * by_call[10] + 4500 * by_call[12] + 500 * by_call[15] + 3 * nearly


_CAP = math.log(100_000) - 9  # in standard deviations
_MYTHIC = math.exp(9.5) * stats.norm.cdf(_CAP - 1) + 100_000 * stats.norm.sf(_CAP)
MEANS = {
    doubling_free_spins: _mean_free_spins(),
    grand_jackpot: (119 * 0.6 + _respins_pay(6, 3)) / 120,
    capped_tumbles: _mean_tumbles(),
    two_cash_outs: 0.97,
    nineteen_tiles: 0.97,
    last_ball_keno: sum(
        pay * stats.hypergeom.pmf(hits, 80, 7, 20) * (1 + 3 * hits / 20)
        for hits, pay in KENO.items()
    ),
    speed_bingo: _mean_bingo(),
    scratch_card: 1.1 * sum(count * prize for count, prize in TICKETS) / 6_000_000,
    side_bet: (624 * 500 + 3744 * 100 + 5108 * 50 + 4 * 2e5 + 36 * 2e4) / comb(52, 5),
    resale_value: 0.9 * 0.2 + 0.09 * 2.5 + 0.00998 * 20 + 2e-5 * _MYTHIC,
}
