"""Ten games of chance with rare large prizes or losses, and their exact means."""

import enum
import itertools
import math
from collections import Counter, defaultdict, namedtuple
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

import oddsmith as od

# ---- 1. Powerball -------------------------------------------------------------------------------

MY_WHITES = {4, 17, 23, 48, 62}
MY_RED = 9
JACKPOT = 140_000_000
PB_PRIZES = {
    (5, False): 1_000_000,
    (4, True): 50_000,
    (4, False): 100,
    (3, True): 100,
    (3, False): 7,
    (2, True): 7,
    (1, True): 4,
    (0, True): 4,
}
POWER_PLAY = od.Discrete({2: 24, 3: 13, 4: 3, 5: 2, 10: 1})


def powerball(rng):
    """Dollars paid on one Powerball ticket with Power Play."""
    whites = set()
    while len(whites) < 5:
        whites.add(rng.die(69))
    red = rng.die(26) == MY_RED
    multiplier = rng.draw(POWER_PLAY)
    hits = len(whites & MY_WHITES)
    if hits == 5:
        if red:
            return JACKPOT
        multiplier = 2
    return PB_PRIZES.get((hits, red), 0) * multiplier


# ---- 2. Let It Ride -----------------------------------------------------------------------------

RANKS = "23456789TJQKA"
DECK = tuple(r + s for r in RANKS for s in "cdhs")
RIDE_ODDS = {
    "royal flush": 1000,
    "straight flush": 200,
    "quads": 50,
    "full house": 11,
    "flush": 8,
    "straight": 5,
    "trips": 3,
    "two pair": 2,
    "high pair": 1,
    "nothing": -1,
}


def _suited(cards):
    return len({c[1] for c in cards}) == 1


def _hand_name(cards):
    groups = Counter(c[0] for c in cards).most_common()
    top_rank, top = groups[0]
    second = groups[1][1] if len(groups) > 1 else 0
    if top == 4:
        return "quads"
    if top == 3:
        return "full house" if second == 2 else "trips"
    if top == 2:
        if second == 2:
            return "two pair"
        return "high pair" if top_rank in "TJQKA" else "nothing"
    if len(cards) < 5:
        return "nothing"
    run = "".join(sorted((c[0] for c in cards), key=RANKS.index))
    straight = run in RANKS or run == "2345A"
    if _suited(cards):
        if run == "TJQKA":
            return "royal flush"
        return "straight flush" if straight else "flush"
    return "straight" if straight else "nothing"


def _rides(cards):
    if _hand_name(cards) != "nothing":
        return True
    return _suited(cards) and (len(cards) == 4 or all(c[0] in "TJQKA" for c in cards))


def let_it_ride(rng):
    """Net units won on one hand of Let It Ride, played with a beginner's strategy."""
    deck = list(DECK)
    rng.shuffle(deck)
    bets = 1
    for seen in (3, 4):
        if _rides(deck[:seen]):
            bets += 1
    return bets * RIDE_ODDS[_hand_name(deck[:5])]


# ---- 3. A 243-ways slot -------------------------------------------------------------------------

WILD, SCATTER = 6, 7
STRIPS = [
    np.array([int(ch) for ch in strip])
    for strip in (
        "0123401527301420315021340123",
        "1023041263014270312045130212",
        "2013402163102470132051430120",
        "0312014260312740213015240311",
        "1204310257103240130214031202",
    )
]
WAYS_PAY = np.array(
    [  # credits per way, by symbol and number of reels
        [0, 0, 0, 1, 3, 8],
        [0, 0, 0, 1, 4, 10],
        [0, 0, 0, 2, 5, 12],
        [0, 0, 0, 3, 8, 25],
        [0, 0, 0, 5, 15, 50],
        [0, 0, 0, 20, 100, 1500],
    ]
)
WILD_WORTH = 3
FREE_SPINS, FREE_MULT, SLOT_BET = 8, 5, 200


def _spin(rng):
    window = np.array([s.take(np.arange(3) + rng.below(len(s)), mode="wrap") for s in STRIPS])
    counts = (window == np.arange(6)[:, None, None]).sum(axis=2)
    counts = counts + WILD_WORTH * (window == WILD).sum(axis=1)
    ways = counts.cumprod(axis=1)
    length = (ways > 0).sum(axis=1)
    symbols = np.arange(6)
    win = (WAYS_PAY[symbols, length] * ways[symbols, length - 1]).sum()
    return win, np.count_nonzero(window == SCATTER), window


def temple_ways(rng):
    """Return per unit bet on a ways slot with tripling wilds, free spins and a grand prize."""
    credits, scatters, window = _spin(rng)
    if scatters >= 3:
        for _ in range(FREE_SPINS):
            win, _, window = _spin(rng)
            credits += FREE_MULT * win
            if (window[1:4, 1] == WILD).all():
                credits += 10_000 * SLOT_BET
    return float(credits / SLOT_BET)


# ---- 4. Craps -----------------------------------------------------------------------------------


class Shooter:
    def __init__(self, rng):
        self.rng = rng
        self.made = []

    def roll(self):
        return self.rng.die(6) + self.rng.die(6)

    def make_point(self):
        point = self.roll()
        while point in (2, 3, 7, 11, 12):
            point = self.roll()
        while True:
            total = self.roll()
            if total == 7:
                return False
            if total == point:
                self.made.append(point)
                return True


def fire_bet(rng):
    """Net result of a $5 Fire Bet whose top award grows with the length of the hand."""
    shooter = Shooter(rng)
    while len(shooter.made) < 16 and shooter.make_point():
        pass
    different = len(set(shooter.made))
    if different < 4:
        return -5
    elif different == 4:
        return 5 * 24
    elif different == 5:
        return 5 * 249
    return 5 * 999 * max(1, len(shooter.made) - 9)


# ---- 5. A betting system ------------------------------------------------------------------------

RED = frozenset([1, 3, 5, 7, 9, 12, 14, 16, 18, 19, 21, 23, 25, 27, 30, 32, 34, 36])


def martingale_night(rng):
    """Profit from doubling on red until twelve wins are banked or the table limit stops play."""
    profit, stake, wins = 0, 1, 0
    while wins < 12 and stake <= 2_500_000:
        if rng.below(37) in RED:
            profit += stake
            stake = 1
            wins += 1
        else:
            profit -= stake
            stake *= 2
    return profit


# ---- 6. Insurance -------------------------------------------------------------------------------


@dataclass(frozen=True)
class Policy:
    premium: float
    deductible: float
    limit: float

    def indemnity(self, damage: float) -> float:
        return min(max(damage - self.deductible, 0.0), self.limit)


WAREHOUSE = Policy(premium=2400.0, deductible=1000.0, limit=60e6)


def warehouse_policy(rng) -> float:
    """An insurer's underwriting result on one warehouse for one year."""
    damages: list[float] = []
    clock = rng.exponential(2.5)
    while clock < 1.0:
        damages.append(rng.exponential(2500.0))
        clock += rng.exponential(2.5)
    if rng.chance(0.002):
        sprinklers_failed = rng.chance(0.03)
        if sprinklers_failed and rng.chance(0.2):
            damages.append(math.exp(rng.normal(16.5, 0.9)))
        else:
            damages.append(rng.uniform(10_000, 150_000))
    return WAREHOUSE.premium - sum(WAREHOUSE.indemnity(d) for d in damages)


# ---- 7. Loot ------------------------------------------------------------------------------------


class Rarity(enum.Enum):
    COMMON = "common"
    RARE = "rare"
    EPIC = "epic"
    RELIC = "relic"


Item = namedtuple("Item", "name gold")

RARITY_ROLL = od.Discrete(
    {Rarity.COMMON: 8800, Rarity.RARE: 1080, Rarity.EPIC: 119, Rarity.RELIC: 1}
)
LOOT = {
    Rarity.COMMON: od.Discrete({Item("rags", 1): 5, Item("torch", 2): 3, Item("rope", 5): 2}),
    Rarity.RARE: od.Discrete({Item("sabre", 20): 3, Item("cloak", 45): 1}),
    Rarity.EPIC: od.Discrete({Item("wand", 150): 4, Item("aegis", 400): 1}),
    Rarity.RELIC: od.Discrete({Item("cracked urn", 1): 249, Item("phoenix egg", 3_000_000): 1}),
}


def boss_chest(rng):
    """Auction value in gold of the three to six items in a boss's chest."""
    items = [rng.draw(LOOT[rng.draw(RARITY_ROLL)]) for _ in range(2 + rng.die(4))]
    return sum(item.gold for item in items)


# ---- 8. A parlay --------------------------------------------------------------------------------

SLIP = [
    {"team": "Otters", "spread": 6.5, "sd": 13.5, "price": 3.00},
    {"team": "Miners", "spread": 7.0, "sd": 13.5, "price": 3.15},
    {"team": "Comets", "spread": 3.5, "sd": 12.0, "price": 2.45},
    {"team": "Herons", "spread": 10.0, "sd": 13.5, "price": 4.10},
    {"team": "Bisons", "spread": 5.5, "sd": 12.0, "price": 2.95},
    {"team": "Pilots", "spread": 9.5, "sd": 16.0, "price": 3.45},
    {"team": "Foxes", "spread": 4.0, "sd": 11.0, "price": 2.65},
    {"team": "Giants", "spread": 12.5, "sd": 16.0, "price": 4.35},
    {"team": "Sharks", "spread": 8.0, "sd": 12.0, "price": 3.75},
    {"team": "Ravens", "spread": 6.0, "sd": 13.5, "price": 2.90},
]


def underdog_parlay(rng, stake=10.0):
    """Net result of a ten-leg parlay on underdogs, with void legs and one-miss insurance."""
    payout = stake
    misses = 0
    for leg in SLIP:
        if rng.chance(0.01):  # postponed: the leg is void
            continue
        if rng.normal(-leg["spread"], leg["sd"]) > 0:
            payout *= leg["price"]
        else:
            misses += 1
            if misses == 2:
                return -stake
    if misses:
        payout *= 0.02
    return payout - stake


# ---- 9. Bingo -----------------------------------------------------------------------------------

CARD = (
    (3, 19, 33, 52, 61),
    (14, 22, 41, 47, 75),
    (7, 30, None, 58, 66),
    (11, 16, 38, 49, 70),
    (1, 27, 44, 55, 68),
)
COVERALL_RULES = [(48, 250_000), (52, 5_000), (56, 500), (60, 50), (64, 10)]


def coverall_bingo(rng):
    """Prize on one 75-ball bingo card, paid by how early the whole card is covered."""
    hopper = list(range(1, 76))
    rng.shuffle(hopper)
    unmarked = {n for row in CARD for n in row if n is not None}
    for calls, ball in enumerate(hopper, start=1):  # noqa: B007
        unmarked.discard(ball)
        if not unmarked:
            break
    return next((prize for within, prize in COVERALL_RULES if calls <= within), 0)


# ---- 10. A scratch card -------------------------------------------------------------------------


class ScratchCard:
    INK = od.Discrete(
        {"$2": 90, "$5": 60, "$20": 30, "$100": 12, "$1,000": 4, "$50,000": 2, "lemon": 802}
    )
    BONUS_BOX = ["1X"] * 16 + ["2X"] * 2 + ["5X", "10X"]

    def __init__(self, rng):
        self.panels = [rng.draw(self.INK) for _ in range(9)]
        self.bonus = rng.choice(self.BONUS_BOX)

    @staticmethod
    def dollars(text):
        return int(text.lstrip("$").replace(",", ""))

    @property
    def prize(self):
        won = [p for p in dict.fromkeys(self.panels) if p != "lemon" and self.panels.count(p) >= 3]
        return sum(map(self.dollars, won)) * int(self.bonus[:-1])


def triple_match(rng):
    """Dollars won on a match-three scratch card with a multiplier box."""
    return ScratchCard(rng).prize


# ---- Exact means --------------------------------------------------------------------------------


def _phi(z):
    return 0.5 * math.erfc(-z / math.sqrt(2))


def _mean_powerball():
    """Hypergeometric chances; the Power Play averages 119/43."""
    total = Fraction(0)
    for hits, red in itertools.product(range(6), (False, True)):
        p = Fraction(math.comb(5, hits) * math.comb(64, 5 - hits), math.comb(69, 5))
        p *= Fraction(1 if red else 25, 26)
        if hits == 5:
            total += p * (JACKPOT if red else 2_000_000)
        else:
            total += p * PB_PRIZES.get((hits, red), 0) * Fraction(119, 43)
    return float(total)


def _mean_temple_ways():
    """Reels are independent, so the expected number of ways is a product over reels."""
    views = [[[int(s[(i + j) % len(s)]) for j in range(3)] for i in range(len(s))] for s in STRIPS]
    spin = Fraction(0)
    for symbol in range(6):
        worth = [[v.count(symbol) + WILD_WORTH * v.count(WILD) for v in reel] for reel in views]
        average = [Fraction(sum(w), len(w)) for w in worth]
        blocked = [Fraction(w.count(0), len(w)) for w in worth] + [1]
        for n in (3, 4, 5):
            spin += int(WAYS_PAY[symbol][n]) * math.prod(average[:n]) * blocked[n]
    p = Fraction(3, 28)  # one scatter on each strip of 28
    trigger = sum(math.comb(5, k) * p**k * (1 - p) ** (5 - k) for k in (3, 4, 5))
    free_spin = FREE_MULT * spin / SLOT_BET + Fraction(10_000, 28**3)
    return float(spin / SLOT_BET + trigger * FREE_SPINS * free_spin)


def _mean_fire_bet():
    """Dynamic programme over the set of points made and their number."""
    make = [w / 24 * w / (w + 6) for w in (3, 4, 5, 5, 4, 3)]
    states, total = {0: 1.0}, 0.0
    for n in range(17):
        following = defaultdict(float)
        for mask, p in states.items():
            odds = (-1, -1, -1, -1, 24, 249, 999 * max(1, n - 9))[bin(mask).count("1")]
            total += 5 * odds * p * (1 if n == 16 else 1 - sum(make))
            for i, q in enumerate(make):
                following[mask | 1 << i] += p * q
        states = following
    return total


def _mean_martingale():
    """Each series gains 1, or ends the night after 22 straight losses."""
    bust = Fraction(19, 37) ** 22
    return float(sum((1 - bust) ** k for k in range(12)) * (1 - bust * 2**22))


def _mean_warehouse():
    """Poisson rate times excess loss, plus a layer of a lognormal in closed form."""

    def limited(cap, mu=16.5, s=0.9):
        z = (math.log(cap) - mu) / s
        return math.exp(mu + s * s / 2) * _phi(z - s) + cap * _phi(-z)

    small = 0.4 * 2500 * (math.exp(-1000 / 2500) - math.exp(-60_001_000 / 2500))
    fire = 0.994 * 79_000 + 0.006 * (limited(60_001_000) - limited(1000))
    return 2400 - small - 0.002 * fire


def _mean_boss_chest():
    """Expected number of items times the expected value of one."""
    item = 8800 * 21 / 10 + 1080 * 105 / 4 + 119 * 1000 / 5 + 3_000_249 / 250
    return 4.5 * item / 10_000


def _mean_parlay():
    """The first two coefficients of the generating polynomial in the number of misses."""
    clean, one_miss = 1.0, 0.0
    for leg in SLIP:
        p = _phi(-leg["spread"] / leg["sd"])
        good, bad = 0.01 + 0.99 * p * leg["price"], 0.99 * (1 - p)
        clean, one_miss = clean * good, one_miss * good + clean * bad
    return 10 * (clean + 0.02 * one_miss - 1)


def _mean_bingo():
    """A card is covered within n calls with chance C(n, 24) / C(75, 24)."""
    total, before = 0, 0
    for within, prize in COVERALL_RULES:
        total += prize * (math.comb(within, 24) - before)
        before = math.comb(within, 24)
    return total / math.comb(75, 24)


def _mean_triple_match():
    """A binomial tail for each amount; the multiplier averages 35/20."""
    total = Fraction(0)
    for amount, weight in ((2, 90), (5, 60), (20, 30), (100, 12), (1000, 4), (50_000, 2)):
        p = Fraction(weight, 1000)
        total += amount * sum(math.comb(9, k) * p**k * (1 - p) ** (9 - k) for k in range(3, 10))
    return float(total * Fraction(35, 20))


MEANS = {
    powerball: _mean_powerball(),
    # Enumeration of all 2,598,960 hands, each with its 20 choices of fourth and fifth card.
    let_it_ride: -1_924_176 / 51_979_200,
    temple_ways: _mean_temple_ways(),
    fire_bet: _mean_fire_bet(),
    martingale_night: _mean_martingale(),
    warehouse_policy: _mean_warehouse(),
    boss_chest: _mean_boss_chest(),
    underdog_parlay: _mean_parlay(),
    coverall_bingo: _mean_bingo(),
    triple_match: _mean_triple_match(),
}
