"""Games whose prize has a condition that pays nothing for a near miss, with their true means."""

import random
from functools import cache

import numpy as np
from scipy.stats import binom

from oddsmith.slots import Slot
from verification.slots import LIGHTHOUSE

PRIZE = 10_000_000
TICKET = [3, 1, 4, 1, 5, 9]
BOXES = [5000, 5000, 10_000, 10_000, 25_000, 50_000, 100_000, 250_000, None, None]
RUNES = [a + b for a in "EHKLT" for b in ("al", "ef", "im", "or", "ul")]


def spree(rng):
    score = 0
    while rng.chance(0.7):
        score += rng.die(20)
    return (PRIZE if score >= 500 else 0) + rng.die(2) - 1


def ladder(rng):
    rung = 1
    while 0 < rung < 30:
        rung += 1 if rng.chance(0.38) else -1
    return (PRIZE if rung == 30 else 0) + rng.die(2) - 1


def gems(rng):
    found = sum(rng.chance(0.1) for _ in range(30)) + 3 * sum(rng.die(6) == 6 for _ in range(8))
    return (PRIZE if found >= 31 else 0) + rng.die(2) - 1


def boss(rng):
    damage = sum(rng.die(12) * (3 if rng.chance(0.1) else 1) for _ in range(12))
    return (PRIZE if damage > 254 else 0) + rng.die(2) - 1


def shared_pool():
    digits = [random.randint(0, 9) for _ in range(6)]
    win = 2 if random.random() < 0.1 else 0
    if digits == TICKET:
        pool = 200_000 + sum(random.randint(1, 100) * 1000 for _ in range(4))
        win += pool / (1 + sum(random.random() < 0.05 for _ in range(20)))
    return win


def vault(rng):
    pay = rng.choice([0, 0, 0, 1, 2])
    if (rng.die(60), rng.die(60), rng.die(60)) == (17, 42, 5):
        boxes = list(BOXES)
        rng.shuffle(boxes)
        for box in boxes:
            if box is None:
                break
            pay += box
    return pay


def rune_word():
    gold = random.randint(1, 20)
    if " ".join(random.choice(RUNES) for _ in range(4)) == "Tal Kul Eor Him":
        level = 0
        while level < 15 and random.random() < 0.6:
            level += 1
        gold += 100_000 * 1.8**level
    return gold


CAPPED = Slot(**Slot.read(LIGHTHOUSE).settings | {"max_win": 400})


def slot_with_a_prize_at_its_cap(rng):
    win = CAPPED.round(rng).win
    return win + (PRIZE if win == 400 else 0)


@cache
def _spree_reaches(score):
    return 1.0 if score <= 0 else 0.7 * sum(_spree_reaches(score - k) for k in range(1, 21)) / 20


def _boss_falls():
    blow, total = np.zeros(37), np.ones(1)
    blow[1:13] += 0.9 / 12
    blow[3::3] += 0.1 / 12
    for _ in range(12):
        total = np.convolve(total, blow)
    return float(total[255:].sum())


_CHANCES = {
    spree: [*map(_spree_reaches, range(501))][-1],
    ladder: (62 / 38 - 1) / ((62 / 38) ** 30 - 1),
    gems: sum(
        binom.pmf(small, 30, 0.1) * binom.pmf(large, 8, 1 / 6)
        for small in range(31)
        for large in range(9)
        if small + 3 * large >= 31
    ),
    boss: _boss_falls(),
}
_SHEET = CAPPED.exact()
MEANS = {game: 0.5 + PRIZE * chance for game, chance in _CHANCES.items()} | {
    shared_pool: 0.2 + 1e-6 * 402_000 * (1 - 0.95**21) / (21 * 0.05),
    # A box is opened if it comes before both empty ones.
    vault: 0.6 + sum(filter(None, BOXES)) / 3 / 60**3,
    rune_word: 10.5 + 1e5 / 25**4 * sum(1.08**k * (0.4 if k < 15 else 1) for k in range(16)),
    slot_with_a_prize_at_its_cap: float(_SHEET.rtp + PRIZE * _SHEET.round.top_win_chance),
}
