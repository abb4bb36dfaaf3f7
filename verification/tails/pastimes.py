"""Games, sports and trades whose means rest partly on a rare prize or loss, with true means."""

import itertools
import math
import random
from collections import Counter, defaultdict, deque
from dataclasses import dataclass

import numpy as np

SHARPSHOOTER_PAYS = {3: 6, 4: 10, 5: 20, 6: 30, 7: 50, 8: 100, 9: 200, 10: 300}
SHARPSHOOTER_TOP = 15
SHARPSHOOTER_JACKPOT = 250_000


def two_dice():
    return random.randint(1, 6) + random.randint(1, 6)


def sharpshooter():
    """Craps side bet on points made before a seven-out; 15 points win the progressive."""
    made, point = 0, None
    while made < SHARPSHOOTER_TOP:
        roll = two_dice()
        if point is None:
            if roll in (4, 5, 6, 8, 9, 10):
                point = roll
        elif roll == point:
            made, point = made + 1, None
        elif roll == 7:
            return SHARPSHOOTER_PAYS.get(min(made, 10), 0)
    return SHARPSHOOTER_JACKPOT


def _mean_sharpshooter():
    p = sum(w / 24 * w / (w + 6) for w in (3, 4, 5, 5, 4, 3))
    small = sum(
        p**k * (1 - p) * SHARPSHOOTER_PAYS.get(min(k, 10), 0) for k in range(SHARPSHOOTER_TOP)
    )
    return small + p**SHARPSHOOTER_TOP * SHARPSHOOTER_JACKPOT


class Tray:
    def __init__(self, holes, consolation):
        self.holes = ["V"] + ["out"] * (holes - 1)
        self.consolation = consolation

    def passes(self, rng):
        return rng.choice(self.holes) == "V"


GATE = 0.02
TRAYS = [Tray(3, 5), Tray(4, 15), Tray(6, 50), Tray(10, 200), Tray(40, 1000)]
PACHINKO_JACKPOT = 300_000


def pachinko(rng):
    """Ten balls at a kurun machine: a gate, then five spinning trays down to the jackpot."""
    won = 0
    for _ in range(10):
        if not rng.chance(GATE):
            continue
        for tray in TRAYS:
            if not tray.passes(rng):
                won += tray.consolation
                break
        else:
            won += PACHINKO_JACKPOT
    return won - 10


def _mean_pachinko():
    reach, total = GATE, 0
    for tray in TRAYS:
        total += reach * (1 - 1 / len(tray.holes)) * tray.consolation
        reach /= len(tray.holes)
    return 10 * (total + reach * PACHINKO_JACKPOT) - 10


SPREADS = [5.0, 6.0, 7.0, 8.0]  # yards, per par 3
CUP = 0.18
ACE_CLAIMS = [0, 500, 1_000_000, 1_000_000, 1_000_000]
PREMIUM = 3.0


def hole_in_one(rng):
    """Insurer's profit on a pro's four par 3s: 500 for an ace, a million for two."""
    aces = 0
    for spread in SPREADS:
        wide, long = spread * rng.normal(), spread * rng.normal()
        if math.hypot(wide, long) < CUP:
            aces += 1
    return PREMIUM - ACE_CLAIMS[aces]


def _law_of_count(chances):
    law = np.array([1.0])
    for p in chances:
        law = np.convolve(law, [1 - p, p])
    return law


def _mean_hole_in_one():
    law = _law_of_count(-math.expm1(-(CUP**2) / (2 * s * s)) for s in SPREADS)
    return PREMIUM - float(law @ ACE_CLAIMS)


FIXTURES = [
    dict(zip("1X2", odds, strict=True))
    for odds in [
        (55, 25, 20),
        (40, 30, 30),
        (30, 28, 42),
        (62, 22, 16),
        (45, 28, 27),
        (35, 31, 34),
        (25, 27, 48),
        (50, 27, 23),
        (38, 30, 32),
        (44, 29, 27),
        (33, 30, 37),
        (58, 24, 18),
        (41, 30, 29),
        (36, 32, 32),
    ]
]
COUPON = "1X211X21X1211X"
DIVIDENDS = {10: 5, 11: 25, 12: 200, 13: 4_000, 14: 200_000}


def quiniela():
    """One 1X2 column on fourteen matches, paid from ten correct."""
    results = [random.choices(list(m), weights=list(m.values()))[0] for m in FIXTURES]
    correct = sum(got == pick for got, pick in zip(results, COUPON, strict=True))
    return DIVIDENDS.get(correct, 0)


def _mean_quiniela():
    law = _law_of_count(m[pick] / 100 for m, pick in zip(FIXTURES, COUPON, strict=True))
    return float(sum(law[k] * prize for k, prize in DIVIDENDS.items()))


REGION = [1, 8, 4, 5, 3, 6, 2, 7]
ELO = [1900 - 40 * seed - 5 * region for region in range(4) for seed in REGION]
PERFECT_PRIZE = 20_000_000


def win_chance(a, b):
    return 1 / (1 + 10 ** ((ELO[b] - ELO[a]) / 400))


def play_bracket(rng, teams):
    if len(teams) == 1:
        return teams[0], teams[0], 0
    half = len(teams) // 2
    a, pick_a, right_a = play_bracket(rng, teams[:half])
    b, pick_b, right_b = play_bracket(rng, teams[half:])
    winner = a if rng.uniform() < win_chance(a, b) else b
    pick = pick_a if ELO[pick_a] > ELO[pick_b] else pick_b
    return winner, pick, right_a + right_b + (winner == pick)


def bracket(rng):
    """All-favourites entry in a 32-team knockout: a point a correct pick, a fortune if perfect."""
    _, _, right = play_bracket(rng, list(range(len(ELO))))
    return PERFECT_PRIZE if right == len(ELO) - 1 else right


def _mean_bracket():
    def solve(teams):
        if len(teams) == 1:
            return {teams[0]: 1.0}, 0.0, 1.0
        half = len(teams) // 2
        (wa, ea, pa), (wb, eb, pb) = solve(teams[:half]), solve(teams[half:])
        wins = {
            t: p * sum(q * win_chance(t, u) for u, q in other.items())
            for own, other in ((wa, wb), (wb, wa))
            for t, p in own.items()
        }
        second, first = sorted((max(w, key=ELO.__getitem__) for w in (wa, wb)), key=ELO.__getitem__)
        return wins, ea + eb + wins[first], pa * pb * win_chance(first, second)

    _, points, perfect = solve(list(range(len(ELO))))
    return points + perfect * (PERFECT_PRIZE - (len(ELO) - 1))


DRAGONS = ("red", "green", "white")
KINDS = [f"{n}{suit}" for suit in "mps" for n in range(1, 10)] + ["E", "S", "W", "N", *DRAGONS]
TILES_SEEN = 22
DRAGON_SCORES = [0, 2, 32, 32_000]


def big_three_dragons(rng):
    """Dragon pungs among the first 22 mahjong tiles a player sees; all three is a limit hand."""
    wall = KINDS * 4
    rng.shuffle(wall)
    hand = Counter(wall[:TILES_SEEN])
    return DRAGON_SCORES[sum(hand[dragon] >= 3 for dragon in DRAGONS)]


def _mean_big_three_dragons():
    total = 0
    for held in itertools.product(range(5), repeat=3):
        ways = math.prod(math.comb(4, k) for k in held) * math.comb(124, TILES_SEEN - sum(held))
        total += ways * DRAGON_SCORES[sum(k >= 3 for k in held)]
    return total / math.comb(136, TILES_SEEN)


ROOMS = ["monster", "monster", "monster", "trap", "fountain", "chest"]
FLOORS = 20
MAX_HP = 20
AMULET = 500_000_000


@dataclass
class Hero:
    hp: int
    gold: int = 0

    def enter(self, rng, room, depth):
        if room == "monster":
            if rng.die(20) < 8 + depth // 2:
                self.hp -= rng.die(8) + depth
            self.gold += 2
        elif room == "trap":
            self.hp -= rng.die(6) + depth
        elif room == "fountain":
            self.hp = min(MAX_HP, self.hp + 3)
        else:
            self.gold += 5


def roguelike(rng):
    """Gold from a permadeath run of two rooms a floor; surviving them all wins the amulet."""
    hero = Hero(MAX_HP)
    for depth in range(1, FLOORS + 1):
        for _ in range(2):
            hero.enter(rng, rng.choice(ROOMS), depth)
            if hero.hp <= 0:
                return hero.gold
    return hero.gold + AMULET


def _mean_roguelike():
    alive, gold = {MAX_HP: 1.0}, 0.0
    for depth in range(1, FLOORS + 1):
        hurt = (7 + depth // 2) / 20
        moves = [(0, (1 - hurt) / 2 + 1 / 6), (3, 1 / 6)]
        moves += [(-d - depth, hurt / 16) for d in range(1, 9)] + [
            (-d - depth, 1 / 36) for d in range(1, 7)
        ]
        for _ in range(2):
            gold += sum(alive.values()) * (2 / 2 + 5 / 6)
            after = defaultdict(float)
            for (hp, p), (change, q) in itertools.product(alive.items(), moves):
                if hp + change > 0:
                    after[min(MAX_HP, hp + change)] += p * q
            alive = after
    return gold + AMULET * sum(alive.values())


WEATHER = {
    "sun": {"sun": 0.6, "cloud": 0.25, "rain": 0.15},
    "cloud": {"sun": 0.3, "cloud": 0.35, "rain": 0.35},
    "rain": {"sun": 0.2, "cloud": 0.35, "rain": 0.45},
}
SEASON = 60
FLOOD_DAYS = 21
FLOOD_LOSS = 5_000_000


def skies(today="sun"):
    while True:
        today = random.choices(list(WEATHER[today]), list(WEATHER[today].values()))[0]
        yield today


def harvest():
    """A farm earns 1 a sunny day of Markov weather; 21 wet days running flood the valley."""
    season = list(itertools.islice(skies(), SEASON))
    wettest = max(
        (len(list(days)) for sky, days in itertools.groupby(season) if sky == "rain"), default=0
    )
    return season.count("sun") - (FLOOD_LOSS if wettest >= FLOOD_DAYS else 0)


def _mean_harvest():
    states, sunny = {("sun", 0): 1.0}, 0.0  # the streak sticks at FLOOD_DAYS once reached
    for _ in range(SEASON):
        after = defaultdict(float)
        for (sky, wet), p in states.items():
            for nxt, q in WEATHER[sky].items():
                after[nxt, wet if wet == FLOOD_DAYS else (wet + 1) * (nxt == "rain")] += p * q
        states = after
        sunny += sum(p for (sky, _), p in states.items() if sky == "sun")
    return sunny - FLOOD_LOSS * sum(p for (_, wet), p in states.items() if wet == FLOOD_DAYS)


TICKS = 80
ARRIVE, SERVE = 0.3, 0.55
COUNTER_SPACE = 13
RIOT_FINE = 4_000_000


def diner(rng):
    """A diner shift earns 1 an order served; if the queue overflows, it closes with a fine."""
    orders, served = deque(), 0
    for tick in range(TICKS):
        if rng.chance(ARRIVE):
            orders.append(tick)
            if len(orders) > COUNTER_SPACE:
                return served - RIOT_FINE
        if orders and rng.chance(SERVE):
            orders.popleft()
            served += 1
    return served


def _mean_diner():
    law, total = np.zeros(COUNTER_SPACE + 1), 0.0
    law[0] = 1
    for _ in range(TICKS):
        total -= law[-1] * ARRIVE * RIOT_FINE
        law = law * (1 - ARRIVE) + np.r_[0, law[:-1]] * ARRIVE
        done = np.r_[0, law[1:]] * SERVE
        total += done.sum()
        law = law - done + np.r_[done[1:], 0]
    return float(total)


MOTHER = np.array([31, 31, 31, 12, 31, 7])
FATHER = np.array([31, 20, 31, 31, 4, 31])
SHINY_ODDS = 512
EGG_PRICES = np.array([0, 0, 0, 1, 2, 10, 100])
TROPHY_PRICE = 5_000_000


def breeding(rng):
    """Price of an egg that inherits three of six IVs; a flawless shiny is the trophy."""
    ivs = np.array([rng.below(32) for _ in range(6)])
    for stat in rng.sample(range(6), 3):
        ivs[stat] = (MOTHER if rng.chance(0.5) else FATHER)[stat]
    shiny = rng.below(SHINY_ODDS) == 0
    if shiny and np.all(ivs == 31):
        return TROPHY_PRICE
    return float(EGG_PRICES[np.count_nonzero(ivs == 31)]) + (20 if shiny else 0)


def _mean_breeding():
    inherited = (MOTHER == 31) / 2 + (FATHER == 31) / 2
    law = np.mean(
        [
            _law_of_count(inherited[s] if s in stats else 1 / 32 for s in range(6))
            for stats in itertools.combinations(range(6), 3)
        ],
        axis=0,
    )
    return float(
        law @ EGG_PRICES + (20 + law[6] * (TROPHY_PRICE - EGG_PRICES[6] - 20)) / SHINY_ODDS
    )


MEANS = {
    sharpshooter: _mean_sharpshooter(),
    pachinko: _mean_pachinko(),
    hole_in_one: _mean_hole_in_one(),
    quiniela: _mean_quiniela(),
    bracket: _mean_bracket(),
    big_three_dragons: _mean_big_three_dragons(),
    roguelike: _mean_roguelike(),
    harvest: _mean_harvest(),
    diner: _mean_diner(),
    breeding: _mean_breeding(),
}
