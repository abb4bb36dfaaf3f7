"""A slot evaluated as its rules read, and solved by visiting every combination of stops."""

import itertools
import math
from collections import Counter
from fractions import Fraction


def listed(table, count):
    below = [each for each in table if each <= count]
    return Fraction(table[max(below)]) if below else 0


def times_of(game, cells):
    factors = [game["wild"][cell] for cell in cells if cell in game["wild"]]
    return math.prod(factors) if game["wilds_multiply"] else max(factors, default=1)


def run_of(matches):
    return len(list(itertools.takewhile(bool, matches)))


def line_credits(game, cells):
    wilds, pays = game["wild"], game["pays"]
    leading = run_of(cell in wilds for cell in cells)
    best = max((listed(pays.get(wild, {}), leading) for wild in wilds), default=0)
    if leading < len(cells):
        symbol = cells[leading]
        run = run_of(cell == symbol or cell in wilds for cell in cells)
        best = max(best, listed(pays.get(symbol, {}), run) * times_of(game, cells[:run]))
    return best


def ways_credits(game, window):
    wilds, total = game["wild"], 0
    for symbol, prizes in game["pays"].items():
        fitting = [[cell for cell in reel if cell == symbol or cell in wilds] for reel in window]
        run = run_of(fitting)
        for way in itertools.product(*fitting[:run]):
            if symbol in wilds:
                total += listed(prizes, run)
            elif symbol in way:
                total += listed(prizes, run) * times_of(game, way)
    return total


def line_win(game, window):
    if game.get("ways"):
        return Fraction(ways_credits(game, window)) / game["cost"]
    lines = ([reel[row] for reel, row in zip(window, line, strict=True)] for line in game["lines"])
    return Fraction(sum(line_credits(game, cells) for cells in lines)) / game["cost"]


def spin_odds(game, free=False):
    """The chance of each (win, free spins awarded)."""
    feature = game.get("free_spins", {})
    source = feature if free else game
    reels = source["reels"]
    weights = source.get("weights") or [[1] * len(reel) for reel in reels]
    awards = {} if free and not feature["retrigger"] else feature.get("spins", {})
    odds, cycle = Counter(), math.prod(map(sum, weights))
    for stops in itertools.product(*(range(len(reel)) for reel in reels)):
        window = [
            [reel[(stop + row) % len(reel)] for row in range(rows)]
            for reel, stop, rows in zip(reels, stops, game["rows"], strict=True)
        ]
        seen = sum(reel.count(game["scatter"]) for reel in window)
        win = line_win(game, window) + listed(game["scatter_pays"], seen)
        chance = Fraction(math.prod(w[stop] for w, stop in zip(weights, stops, strict=True)), cycle)
        odds[win * (feature["multiplier"] if free else 1), int(listed(awards, seen))] += chance
    return +odds


def round_moments(game):
    """The mean and the variance, by the law of total variance."""

    def moments(odds, mean, variance):
        first = sum(p * (win + spins * mean) for (win, spins), p in odds.items())
        return first, sum(
            p * ((win + spins * mean - first) ** 2 + spins * variance)
            for (win, spins), p in odds.items()
        )

    mean = variance = 0
    if "free_spins" in game:
        free = spin_odds(game, free=True)
        ending = 1 - sum(p * spins for (_, spins), p in free.items())
        mean = moments(free, 0, 0)[0] / ending
        variance = moments(free, mean, 0)[1] / ending
    return moments(spin_odds(game), mean, variance)


def some_game(random):
    """A small game with a random choice of every feature."""
    count, symbols = random.randint(1, 4), "AAABBCWVS-"

    def strips():
        reels = [random.choices(symbols, k=random.randint(1, 6)) for _ in range(count)]
        weights = [[random.choice([0, 1, 2, 10**7]) for _ in reel[1:]] + [3] for reel in reels]
        return {"reels": reels, "weights": random.choice([None, weights])}

    def prizes():
        counts = random.sample(range(1, 5), random.randint(1, 3))
        return {each: random.choice([1, 2, 7, 30, Fraction(1, 2)]) for each in counts}

    rows = [random.randint(1, 3) for _ in range(count)]
    lines = [[random.randrange(each) for each in rows] for _ in range(random.randint(1, 5))]
    game = {
        **strips(),
        **random.choice([{"ways": True}, {"lines": lines}]),
        "rows": rows,
        "cost": random.choice([1, 3, 20]),
        "pays": {symbol: prizes() for symbol in random.choice(["ABC", "ABCV"])},
        "wild": {"W": random.choice([1, 2]), "V": random.choice([1, 2, 3])},
        "wilds_multiply": random.random() < 0.5,
        "scatter": "S",
        "scatter_pays": prizes(),
        "blanks": ["-"],
    }
    if random.random() < 0.7:
        feature = {"spins": {2: 1, 3: 3}, "multiplier": 2, "retrigger": True, **strips()}
        odds = spin_odds(game | {"free_spins": feature}, free=True)
        feature["retrigger"] = sum(p * spins for (_, spins), p in odds.items()) < 0.9
        game["free_spins"] = feature
    return game
