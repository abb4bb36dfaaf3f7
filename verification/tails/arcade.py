"""Ten games of chance with rare large prizes or losses. Exact means are in MEANS, at the end."""

import enum
import functools
import itertools
import math
from collections import Counter, namedtuple
from dataclasses import dataclass
from fractions import Fraction

import oddsmith as od

# ---- 1. At the races ----------------------------------------------------------------------------

FORM = {
    "Copper Kettle": 24,
    "Night Ferry": 17,
    "Dunmore": 13,
    "Salt Marsh": 11,
    "Tin Whistle": 9,
    "Old Ledger": 7,
    "Marigold": 6,
    "Harbour Fog": 4,
    "Second Post": 3,
    "Bramble": 3,
    "Late Supper": 2,
    "Pennywort": 1,
}
HIGH_FIVE_TICKET = ["Old Ledger", "Tin Whistle", "Harbour Fog", "Dunmore", "Bramble"]
CARRYOVER = 180_000
TAKEOUT = 0.22


def run_race(rng, places):
    running = dict(FORM)
    order = []
    while len(order) < places:
        mark = rng.below(sum(running.values()))
        for horse, strength in running.items():  # noqa: B007
            mark -= strength
            if mark < 0:
                break
        order.append(horse)
        del running[horse]
    return order


def high_five(rng):
    """Dollars collected from $2 to win on the favourite and a $1 straight Super High Five."""
    pool = CARRYOVER + rng.uniform(40_000, 160_000) * (1 - TAKEOUT)
    order = run_race(rng, 5)
    collected = 0.0
    if order[0] == "Copper Kettle":
        collected += 6.80
    if order == HIGH_FIVE_TICKET:
        rivals = sum(1 for _ in range(6) if rng.chance(0.1))
        collected += pool / (1 + rivals)
    return collected


# ---- 2. Blackjack side bet ----------------------------------------------------------------------


class Suit(enum.Enum):
    CLUBS = "c"
    DIAMONDS = "d"
    HEARTS = "h"
    SPADES = "s"


@dataclass(frozen=True)
class Card:
    rank: str
    suit: Suit

    @property
    def points(self) -> int:
        if self.rank == "A":
            return 11
        return 10 if self.rank in "TJQK" else int(self.rank)


class Ladies(enum.Enum):
    QUEENS_AND_BLACKJACK = 10_000
    QUEENS_OF_HEARTS = 200
    MATCHED_20 = 25
    SUITED_20 = 10
    ANY_20 = 4
    LOSE = -1


DOUBLE_DECK = tuple(Card(rank, suit) for rank in "A23456789TJQK" for suit in Suit) * 2
THE_LADY = Card("Q", Suit.HEARTS)


def grade_ladies(player: list, dealer: list) -> Ladies:
    first, second = player
    if first.points + second.points != 20:
        return Ladies.LOSE
    if first == second == THE_LADY:
        if sum(card.points for card in dealer) == 21:
            return Ladies.QUEENS_AND_BLACKJACK
        return Ladies.QUEENS_OF_HEARTS
    if first == second:
        return Ladies.MATCHED_20
    return Ladies.SUITED_20 if first.suit is second.suit else Ladies.ANY_20


def lucky_ladies(rng):
    """Net result of a $5 double-deck Lucky Ladies bet, with the top award raised to 10,000 to 1."""
    shoe = list(DOUBLE_DECK)
    dealt = [shoe.pop(rng.below(len(shoe))) for _ in range(4)]
    return 5 * grade_ladies(player=dealt[0::2], dealer=dealt[1::2]).value


# ---- 3. Dice ------------------------------------------------------------------------------------

DICE_RULES = [
    (lambda c: c[6] == 8, 250_000),
    (lambda c: max(c.values()) == 8, 20_000),
    (lambda c: max(c.values()) == 7, 500),
    (lambda c: sorted(c.values()) == [4, 4], 100),
    (lambda c: max(c.values()) == 6, 30),
    (lambda c: sorted(c.values()) == [2, 2, 2, 2], 5),
    (lambda c: max(c.values()) == 5, 4),
    (lambda c: len(c) == 6, 1),
]


def eight_dice(rng):
    """Tokens won on one throw of eight dice; the first rule that fits pays."""
    faces = Counter(rng.die(6) for _ in range(8))
    return next((pay for fits, pay in DICE_RULES if fits(faces)), 0)


# ---- 4. Wheels within wheels --------------------------------------------------------------------


class Wedge:
    def resolve(self, rng, bet):
        raise NotImplementedError


class Cash(Wedge):
    def __init__(self, times):
        self.times = times

    def resolve(self, rng, bet):
        return bet * self.times


class Wheel(Wedge):
    def __init__(self, **layout):
        self.wedges = {label: wedge for label, (_, wedge) in layout.items()}
        self.pointer = od.Discrete({label: width for label, (width, _) in layout.items()})

    def resolve(self, rng, bet):
        return self.wedges[rng.draw(self.pointer)].resolve(rng, bet)


class BoostedWheel(Wheel):
    BOOSTS = (1, 1, 1, 2, 2, 5)

    def resolve(self, rng, bet):
        return super().resolve(rng, bet * rng.choice(self.BOOSTS))


GOLD_WHEEL = BoostedWheel(mini=(30, Cash(100)), major=(9, Cash(500)), grand=(1, Cash(25_000)))
SILVER_WHEEL = Wheel(low=(25, Cash(20)), high=(10, Cash(50)), up=(1, GOLD_WHEEL))
BRONZE_WHEEL = Wheel(low=(15, Cash(4)), high=(8, Cash(10)), up=(1, SILVER_WHEEL))
FLOOR_WHEEL = Wheel(blank=(31, Cash(0)), one=(14, Cash(1)), two=(7, Cash(2)), up=(2, BRONZE_WHEEL))


def nested_wheels(rng):
    """Payout of a $2 spin on a wheel of fortune that leads to three inner wheels."""
    return FLOOR_WHEEL.resolve(rng, bet=2)


# ---- 5. Mines -----------------------------------------------------------------------------------


def mines(rng):
    """Balance change for a player who stakes 1 and will only stop at 14 gems, with 9 mines laid."""
    board = ["*"] * 9 + ["."] * 16
    rng.shuffle(board)
    mult = 0.97
    for i in range(14):
        if board[i] == "*":
            return -1.0
        mult *= (25 - i) / (16 - i)
    # the site tops up a finished run only if the last two gems are then found as well
    if board[14] == "." and board[15] == ".":
        mult += 500000
    return mult - 1.0


# ---- 6. Gacha -----------------------------------------------------------------------------------

BANNER = od.Discrete({"3*": 850, "4*": 130, "5*": 20})
ROSTER = {
    "3*": ["sword", "bow", "tome", "spear"],
    "4*": ["Ivo", "Pell", "Runa", "Tam", "Wren"],
    "5*": ["Astra", "Morrow"],
}
RESALE_BY_COPIES = {
    "3*": (0, 1, 1, 1, 1),
    "4*": (0, 5, 12, 25, 60),
    "5*": (0, 80, 400, 6_000, 900_000),
}


def pulls(rng):
    while True:
        rarity = rng.draw(BANNER)
        yield rarity, rng.choice(ROSTER[rarity])


def gacha_ten_pull(rng):
    """Resale value of a fresh account after one ten-pull; duplicates merge, up to four copies."""
    box = Counter(itertools.islice(pulls(rng), 10))
    return sum(RESALE_BY_COPIES[rarity][min(n, 4)] for (rarity, _), n in box.items())


# ---- 7. Video slot ------------------------------------------------------------------------------

STRIPS = (
    "JQKJAQ7JKQSJAKQJWKAJQ7KJAQ",
    "QJAKJQWJKA7QJKSQJAKJQ7AJKQ",
    "KJQAJ7QKJSQAJKQWJAKQJ7KAJQ",
    "JKQ7JAQKJWAQJKQSJAK7QJKAQJ",
    "AJQKJSQAJK7QJAKQJWKQJA7KQJ",
)
PAYLINES = ("11111", "00000", "22222", "01210", "21012")
LINE_PAYS = {
    "JJJ": 3,
    "JJJJ": 8,
    "JJJJJ": 25,
    "QQQ": 4,
    "QQQQ": 12,
    "QQQQQ": 40,
    "KKK": 6,
    "KKKK": 20,
    "KKKKK": 100,
    "AAA": 10,
    "AAAA": 50,
    "AAAAA": 250,
    "777": 30,
    "7777": 300,
    "77777": 5000,
    "WWWWW": 1000000,
}


def spinReels(rng):
    window = []
    for strip in STRIPS:
        stop = rng.below(len(strip))
        window.append((strip + strip)[stop : stop + 3])
    return window


def lineWin(text):
    best = 0
    for symbol in "JQKA7W":
        filled = text.replace("W", symbol)
        runLength = len(filled) - len(filled.lstrip(symbol))
        best = max(best, LINE_PAYS.get(symbol * runLength, 0))
    return best


def windowWin(window):
    return sum(
        lineWin("".join(reel[int(row)] for reel, row in zip(window, line, strict=False)))
        for line in PAYLINES
    )


def five_line_slot(rng):
    """Credits won on five lines with wilds; three or more scatters give six doubled free spins."""
    window = spinReels(rng)
    credits = windowWin(window)
    if "".join(window).count("S") >= 3:
        for _ in range(6):
            credits += 2 * windowWin(spinReels(rng))
    return credits


# ---- 8. Tabletop combat -------------------------------------------------------------------------

Weapon = namedtuple("Weapon", "dice sides bonus to_hit")
GREATAXE = Weapon(dice=2, sides=6, bonus=3, to_hit=5)
OGRE_ARMOUR = 14


def _explode(rng, depth=1):
    """Each further 19 or 20 multiplies a critical by six, to a depth of eight."""
    if depth < 8 and rng.die(20) >= 19:
        return 6 * _explode(rng, depth + 1)
    return 6


def _swing(rng, weapon, armour):
    roll = rng.die(20)
    if roll + weapon.to_hit < armour:
        return 0
    damage = weapon.bonus + sum(rng.die(weapon.sides) for _ in range(weapon.dice))
    return damage * _explode(rng) if roll == 20 else damage


def exploding_crits(rng):
    """Total damage from three swings of a greataxe whose critical hits can chain."""
    return sum(_swing(rng, GREATAXE, OGRE_ARMOUR) for _ in range(3))


# ---- 9. Enchanting ------------------------------------------------------------------------------

FORGE = {
    "scrolls": 20,
    "scroll_price": 2,
    "blade_price": 15,
    "success": [0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.25, 0.2, 0.15, 0.1, 0.1],
    "breaks_from": 4,
    "break_chance": 0.35,
    "market": [10, 12, 16, 24, 40, 80, 200, 600, 2500, 12_000, 70_000, 600_000, 9_000_000],
}


class Shattered(Exception):
    pass


@dataclass
class Blade:
    level: int = 0

    def enchant(self, rng):
        if rng.chance(FORGE["success"][self.level]):
            self.level += 1
        elif self.level >= FORGE["breaks_from"]:
            if rng.chance(FORGE["break_chance"]):
                raise Shattered
            self.level -= 1


def enchant_blade(rng):
    """Gold gained by buying a blade, enchanting it up to 20 times or to +12, and selling it."""
    gold = -FORGE["blade_price"]
    blade = Blade()
    try:
        for _ in range(FORGE["scrolls"]):
            gold -= FORGE["scroll_price"]
            blade.enchant(rng)
            if blade.level == 12:
                break
    except Shattered:
        return gold
    return gold + FORGE["market"][blade.level]


# ---- 10. Selling volatility ---------------------------------------------------------------------


@dataclass(frozen=True)
class Strategy:
    capital: float = 100_000.0
    days: int = 20
    carry: float = 2.5e-4
    noise: float = 1e-3
    gap_prob: float = 1e-3
    gap_mean: float = 0.01
    leverage: float = 3.0
    barrier: float = 0.08
    guarantee: float = 1.5e8  # owed per unit of gap beyond the barrier
    penalty: float = 8e6


def short_volatility(rng, cfg=Strategy()):
    """A month's profit from a compounding carry trade that one deep overnight gap can ruin."""
    equity = cfg.capital
    for _day in range(cfg.days):
        ret = rng.normal(cfg.carry, cfg.noise)
        if rng.chance(cfg.gap_prob):
            gap = rng.exponential(cfg.gap_mean)
            if gap > cfg.barrier:
                equity = -cfg.penalty - cfg.guarantee * (gap - cfg.barrier)
                break
            ret -= cfg.leverage * gap
        equity *= 1.0 + ret
    return equity - cfg.capital


# ==== Exact means: none of this calls a game or its helpers ======================================


def _mean_high_five():
    p = 7 / 100 * 9 / 93 * 4 / 84 * 13 / 80 * 3 / 67
    share = (1 - 0.9**7) / (7 * 0.1)  # E[1 / (1 + Binomial(6, 0.1))]
    return 0.24 * 6.80 + p * share * (180_000 + 100_000 * 0.78)


def _mean_lucky_ladies():
    hands = math.comb(104, 2)
    twenties = math.comb(32, 2) + 8 * 8
    suited = 4 * (math.comb(8, 2) + 2 * 2)  # includes the 16 matched pairs
    natural = Fraction(8 * 30, math.comb(102, 2))
    total = 10_000 * natural + 200 * (1 - natural) + 25 * 15 + 10 * (suited - 16)
    total += 4 * (twenties - suited) - (hands - twenties)
    return float(5 * total / hands)


def _mean_eight_dice():
    c, f = math.comb, math.factorial
    total = 250_000 + 5 * 20_000 + 500 * 6 * c(8, 7) * 5 + 100 * c(6, 2) * c(8, 4)
    total += 30 * 6 * c(8, 6) * 5**2 + 5 * c(6, 4) * f(8) // 16 + 4 * 6 * c(8, 5) * 5**3
    total += f(6) * 266  # all six faces; 266 is the Stirling number S(8, 6)
    return total / 6**8


def _mean_nested_wheels():
    gold = 2 * Fraction(30 * 100 + 9 * 500 + 25_000, 40)
    silver = (25 * 20 + 10 * 50 + gold) / 36
    bronze = (15 * 4 + 8 * 10 + silver) / 24
    return float(2 * (14 + 7 * 2 + 2 * bronze) / 54)


def _mean_mines():
    return 0.97 - 1 + 500_000 / math.comb(25, 9)


def _mean_gacha():
    total = 0.0
    for rarity, kinds, p in (("3*", 4, 0.85 / 4), ("4*", 5, 0.13 / 5), ("5*", 2, 0.02 / 2)):
        for n in range(11):
            chance = math.comb(10, n) * p**n * (1 - p) ** (10 - n)
            total += kinds * chance * RESALE_BY_COPIES[rarity][min(n, 4)]
    return total


def _mean_slot():
    # Every line has the same law, so enumerate one line's symbols and use linearity.
    total = 0
    for combo in itertools.product(*(Counter(strip).items() for strip in STRIPS)):
        shown = [symbol for symbol, _ in combo]
        lead = next((s for s in shown if s != "W"), "W")
        pay = 0
        for n in (3, 4, 5):
            if all(s in (lead, "W") for s in shown[:n]):
                pay = max(pay, LINE_PAYS.get(lead * n, 0))
            if n < 5 and all(s in ("7", "W") for s in shown[:n]):
                pay = max(pay, LINE_PAYS["7" * n])  # leading wilds may do better as sevens
        if pay:
            total += pay * math.prod(count for _, count in combo)
    s = Fraction(3, 26)
    trigger = sum(math.comb(5, k) * s**k * (1 - s) ** (5 - k) for k in (3, 4, 5))
    return float(5 * Fraction(total, 26**5) * (1 + 12 * trigger))


def _mean_crits():
    chain = sum(6**k * 0.1 ** (k - 1) * 0.9 for k in range(1, 8)) + 6**8 * 0.1**7
    return 3 * 10 * (11 / 20 + chain / 20)


def _mean_enchant():
    @functools.cache
    def worth(level, left):
        if level == 12 or left == 0:
            return FORGE["market"][level]
        p = FORGE["success"][level]
        failed = 0.65 * worth(level - 1, left - 1) if level >= 4 else worth(level, left - 1)
        return -2 + p * worth(level + 1, left - 1) + (1 - p) * failed

    return worth(0, 20) - 15


def _mean_short_volatility(c=Strategy()):
    beyond = math.exp(-c.barrier / c.gap_mean)
    ruin = c.gap_prob * beyond
    small_gaps = c.gap_mean - (c.barrier + c.gap_mean) * beyond  # E[gap; gap <= barrier]
    growth = (1 - ruin) * (1 + c.carry) - c.gap_prob * c.leverage * small_gaps
    ruined = -math.expm1(c.days * math.log1p(-ruin))
    return c.capital * (growth**c.days - 1) - ruined * (c.penalty + c.guarantee * c.gap_mean)


MEANS = {
    high_five: _mean_high_five(),
    lucky_ladies: _mean_lucky_ladies(),
    eight_dice: _mean_eight_dice(),
    nested_wheels: _mean_nested_wheels(),
    mines: _mean_mines(),
    gacha_ten_pull: _mean_gacha(),
    five_line_slot: _mean_slot(),
    exploding_crits: _mean_crits(),
    enchant_blade: _mean_enchant(),
    short_volatility: _mean_short_volatility(),
}
