"""Board games, sports and shows with a rare large prize or loss, and their true means.

The rules are simplified, and the payouts invented.
"""

from collections import Counter, defaultdict
from functools import cache
from itertools import combinations_with_replacement, product
from math import comb, factorial, prod

from scipy.stats import binom


def _with_prize(ordinary, chance, prize):
    return ordinary + chance * prize


# Yahtzee: the ordinary score leads up to a prize that multiplies it.

YAHTZEE_TURNS = 4
YAHTZEE_ROLLS = 3
YAHTZEE_MULTIPLIER = 60_000


def best_set(dice):
    """Return (count, face) of the commonest face, preferring the higher face on a tie."""
    return max((dice.count(face), face) for face in set(dice))


def yahtzee_sweep(rng):
    """Score the best set in each of four turns; four Yahtzees multiply the whole card."""
    card = []
    for _ in range(YAHTZEE_TURNS):
        kept = []
        for _ in range(YAHTZEE_ROLLS):
            count, face = best_set(kept + [rng.die(6) for _ in range(5 - len(kept))])
            kept = [face] * count
        card.append(kept)
    total = sum(sum(kept) for kept in card)
    if all(len(kept) == 5 for kept in card):
        return total * YAHTZEE_MULTIPLIER
    return total


def _yahtzee_sweep_mean():
    states = {(0, 1): 1.0}
    for _ in range(YAHTZEE_ROLLS):
        following = defaultdict(float)
        for (count, face), p in states.items():
            free = 5 - count
            for roll in combinations_with_replacement(range(1, 7), free):
                orders = factorial(free) // prod(map(factorial, Counter(roll).values()))
                following[best_set((face,) * count + roll)] += p * orders / 6**free
        states = following
    turn_mean = sum(p * count * face for (count, face), p in states.items())
    five = sum(states[5, face] for face in range(1, 7))
    five_points = sum(states[5, face] * 5 * face for face in range(1, 7))
    swept_card = YAHTZEE_TURNS * five_points * five ** (YAHTZEE_TURNS - 1)
    return YAHTZEE_TURNS * turn_mean + swept_card * (YAHTZEE_MULTIPLIER - 1)


# Risk: a rare loss at the far end of a falling score.

RISK_ATTACKERS = 28
RISK_DEFENDERS = 4
RISK_ROUT_LOSS = 2_000_000


def casualties(attack_dice, defence_dice):
    """Return the armies lost by (attacker, defender); the defender wins ties."""
    pairs = list(
        zip(sorted(attack_dice, reverse=True), sorted(defence_dice, reverse=True), strict=False)
    )
    attacker_lost = sum(attack <= defence for attack, defence in pairs)
    return attacker_lost, len(pairs) - attacker_lost


def risk_assault(rng):
    """Storm a small garrison for a point per surviving army; losing every army is ruinous."""
    attackers, defenders = RISK_ATTACKERS, RISK_DEFENDERS
    while attackers and defenders:
        attack_dice = [rng.die(6) for _ in range(min(3, attackers))]
        defence_dice = [rng.die(6) for _ in range(min(2, defenders))]
        attacker_lost, defender_lost = casualties(attack_dice, defence_dice)
        attackers -= attacker_lost
        defenders -= defender_lost
    return attackers if attackers else -RISK_ROUT_LOSS


def _risk_assault_mean():
    @cache
    def clash(attack, defence):
        rolls = product(range(1, 7), repeat=attack + defence)
        tally = Counter(casualties(roll[:attack], roll[attack:]) for roll in rolls)
        return {lost: ways / 6 ** (attack + defence) for lost, ways in tally.items()}

    @cache
    def outlook(attackers, defenders):
        if not attackers or not defenders:
            return attackers, float(attackers == 0)
        survivors = rout = 0.0
        for lost, p in clash(min(3, attackers), min(2, defenders)).items():
            later_survivors, later_rout = outlook(attackers - lost[0], defenders - lost[1])
            survivors += p * later_survivors
            rout += p * later_rout
        return survivors, rout

    return _with_prize(*outlook(RISK_ATTACKERS, RISK_DEFENDERS), -RISK_ROUT_LOSS)


# Football pools: prize tiers lead up to the jackpot.

# The tip for each match, then the chances that the home and the away side score from an attack.
POOLS_COUPON = [
    ("1", 0.40, 0.22), ("X", 0.25, 0.25), ("2", 0.28, 0.33), ("1", 0.35, 0.30),
    ("1", 0.45, 0.18), ("X", 0.30, 0.27), ("2", 0.20, 0.40), ("1", 0.32, 0.29),
    ("2", 0.36, 0.26), ("1", 0.38, 0.24), ("X", 0.22, 0.20), ("1", 0.30, 0.31),
    ("2", 0.25, 0.35), ("1", 0.42, 0.25),
]  # fmt: skip
POOLS_ATTACKS = 4
POOLS_DIVIDENDS = {9: 3, 10: 10, 11: 40, 12: 200, 13: 2_000}
POOLS_JACKPOT = 250_000


def match_result(home_goals, away_goals):
    if home_goals == away_goals:
        return "X"
    return "1" if home_goals > away_goals else "2"


def football_pools(rng):
    """Tip fourteen matches, played out attack by attack; a full coupon takes the jackpot."""
    correct = 0
    for tip, home, away in POOLS_COUPON:
        home_goals = sum(rng.chance(home) for _ in range(POOLS_ATTACKS))
        away_goals = sum(rng.chance(away) for _ in range(POOLS_ATTACKS))
        if match_result(home_goals, away_goals) == tip:
            correct += 1
    if correct == len(POOLS_COUPON):
        return POOLS_JACKPOT
    return POOLS_DIVIDENDS.get(correct, 0)


def _football_pools_mean():
    correct = [1.0]
    for tip, home, away in POOLS_COUPON:
        right = sum(
            binom.pmf(scored, POOLS_ATTACKS, home) * binom.pmf(conceded, POOLS_ATTACKS, away)
            for scored, conceded in product(range(POOLS_ATTACKS + 1), repeat=2)
            if match_result(scored, conceded) == tip
        )
        correct = [
            same * (1 - right) + fewer * right
            for same, fewer in zip([*correct, 0], [0, *correct], strict=True)
        ]
    ordinary = sum(p * POOLS_DIVIDENDS.get(hits, 0) for hits, p in enumerate(correct[:-1]))
    return _with_prize(ordinary, correct[-1], POOLS_JACKPOT)


# Television quiz: the payout stays flat from the last safety net to the top prize.

QUIZ_KNOWS = [0.9, 0.8, 0.7, 0.6, 0.5, 0.3, 0.2, 0.15, 0.1, 0.05, 0.04, 0.03, 0.02, 0.01, 0.01]
QUIZ_LIFELINES = [("audience", 0.5), ("friend", 0.4)]
QUIZ_SAFETY_NETS = {2: 5, 5: 25, 10: 500}
QUIZ_TOP_PRIZE = 1_000_000


def quiz_ladder(rng):
    """Climb fifteen ever harder questions with two lifelines, never walking away."""
    lifelines = list(QUIZ_LIFELINES)
    banked = 0
    for number, knows in enumerate(QUIZ_KNOWS, start=1):
        if rng.chance(knows):
            right = True
        elif lifelines:
            _, reliability = lifelines.pop(0)
            right = rng.chance(reliability)
        else:
            right = rng.choice("ABCD") == rng.choice("ABCD")
        if not right:
            return banked
        banked = QUIZ_SAFETY_NETS.get(number, banked)
    return QUIZ_TOP_PRIZE


def _quiz_ladder_mean():
    alive = [1.0] + [0.0] * len(QUIZ_LIFELINES)  # indexed by lifelines used
    ordinary = banked = 0
    for number, knows in enumerate(QUIZ_KNOWS, start=1):
        following = [p * knows for p in alive]
        for used, (_, reliability) in enumerate(QUIZ_LIFELINES):
            following[used + 1] += alive[used] * (1 - knows) * reliability
        following[-1] += alive[-1] * (1 - knows) / 4
        ordinary += (sum(alive) - sum(following)) * banked
        banked = QUIZ_SAFETY_NETS.get(number, banked)
        alive = following
    return _with_prize(ordinary, sum(alive), QUIZ_TOP_PRIZE)


# Darts: several routes to one prize, which is not the highest possible score.

DARTS_START = 501
DARTS_THROWS = 9
DARTS_ACCURACY = 0.2
DARTS_PRIZE = 150_000_000
DARTS_NEIGHBOURS = {20: (1, 5), 19: (7, 3), 18: (1, 4), 17: (2, 3)}
DARTS_CHECKOUTS = {141: 20, 84: 20, 81: 19, 87: 17, 90: 18, 144: 20, 147: 19}


def darts_target(left):
    """Return the (ring, number) to aim at with this many points left."""
    if left <= 40 and left % 2 == 0:
        return 2, left // 2
    return 3, DARTS_CHECKOUTS.get(left, 20)


def nine_darter(rng):
    """Earn a point per point scored with nine darts at 501; checking out wins the prize."""
    left = DARTS_START
    for _ in range(DARTS_THROWS):
        ring, number = darts_target(left)
        if ring == 3 and rng.chance(0.25):
            number = rng.choice((17, 18, 19))  # the bed is blocked, so switch to a cover shot
        if not rng.chance(DARTS_ACCURACY):
            ring = 1
            if number in DARTS_NEIGHBOURS and rng.chance(0.3):
                number = rng.choice(DARTS_NEIGHBOURS[number])
        points = ring * number
        if points == left and ring == 2:
            return DARTS_PRIZE
        if left - points >= 2:  # a dart that would bust scores nothing
            left -= points
    return DARTS_START - left


def _nine_darter_mean():
    @cache
    def landings(ring, aim):
        aims = [(aim, 1.0)] if ring == 2 else [(aim, 0.75), *((n, 1 / 12) for n in (17, 18, 19))]
        spots = defaultdict(float)
        for number, p in aims:
            spots[ring, number] += p * DARTS_ACCURACY
            neighbours = DARTS_NEIGHBOURS.get(number, (number, number))
            for single, share in zip((number, *neighbours), (0.7, 0.15, 0.15), strict=True):
                spots[1, single] += p * (1 - DARTS_ACCURACY) * share
        return spots

    states, finished = {DARTS_START: 1.0}, 0.0
    for _ in range(DARTS_THROWS):
        following = defaultdict(float)
        for left, p in states.items():
            for (ring, number), q in landings(*darts_target(left)).items():
                after = left - ring * number
                if after == 0 and ring == 2:
                    finished += p * q
                else:
                    following[after if after >= 2 else left] += p * q
        states = following
    ordinary = sum(p * (DARTS_START - left) for left, p in states.items())
    return _with_prize(ordinary, finished, DARTS_PRIZE)


# Bridge: the prize is opposed to the ordinary score.

BRIDGE_RANKS = "23456789TJQKA"
BRIDGE_POINTS = {"J": 1, "Q": 2, "K": 3, "A": 4}
BRIDGE_LOW_RANKS = "234567"
BRIDGE_PRIZE = 2_000_000


def deep_yarborough(rng):
    """Collect a bridge hand's high-card points; a hand with nothing above a seven wins big."""
    deck = [rank + suit for suit in "SHDC" for rank in BRIDGE_RANKS]
    rng.shuffle(deck)
    hand = deck[::4]
    if all(card[0] in BRIDGE_LOW_RANKS for card in hand):
        return BRIDGE_PRIZE
    return sum(BRIDGE_POINTS.get(card[0], 0) for card in hand)


def _deep_yarborough_mean():
    chance = comb(4 * len(BRIDGE_LOW_RANKS), 13) / comb(52, 13)
    low_points = sum(BRIDGE_POINTS.get(rank, 0) for rank in BRIDGE_LOW_RANKS)
    forgone = chance * 13 * low_points / len(BRIDGE_LOW_RANKS)
    return _with_prize(sum(BRIDGE_POINTS.values()) - forgone, chance, BRIDGE_PRIZE)


# Marine insurance: a rare loss that many mixes and timings of claims can bring about.

MARINE_MONTHS = 36
MARINE_RESERVE = 70
MARINE_PREMIUM = 3
MARINE_PERILS = {"cargo": (0.20, 3), "collision": (0.06, 7), "wreck": (0.02, 14)}
MARINE_RUIN_LOSS = 60_000_000


def marine_underwriter(rng):
    """Keep three years of premiums less claims, unless the reserve runs out on the way."""
    reserve = MARINE_RESERVE
    for _ in range(MARINE_MONTHS):
        reserve += MARINE_PREMIUM
        for likelihood, claim in MARINE_PERILS.values():
            if rng.chance(likelihood):
                reserve -= claim
        if reserve < 0:
            return -MARINE_RUIN_LOSS
    return reserve - MARINE_RESERVE


def _marine_underwriter_mean():
    month = [(MARINE_PREMIUM, 1.0)]
    for likelihood, claim in MARINE_PERILS.values():
        cases = [(0, 1 - likelihood), (claim, likelihood)]
        month = [(change - paid, p * q) for change, p in month for paid, q in cases]
    states, ruin = {MARINE_RESERVE: 1.0}, 0.0
    for _ in range(MARINE_MONTHS):
        following = defaultdict(float)
        for reserve, p in states.items():
            for change, q in month:
                if reserve + change < 0:
                    ruin += p * q
                else:
                    following[reserve + change] += p * q
        states = following
    ordinary = sum(p * (reserve - MARINE_RESERVE) for reserve, p in states.items())
    return _with_prize(ordinary, ruin, -MARINE_RUIN_LOSS)


# Tennis: long sets pay most, but the prize needs the shortest, and either player can win it.

TENNIS_GAMES = 6
TENNIS_SERVE = {"home": 0.66, "away": 0.56}
TENNIS_PRIZE = 200_000_000


def play_tennis_game(rng, server, receiver):
    """Return the points each player takes in a no-advantage game."""
    points = {server: 0, receiver: 0}
    while max(points.values()) < 4:
        points[server if rng.chance(TENNIS_SERVE[server]) else receiver] += 1
    return points


def golden_set(rng):
    """Earn one per point played in a first-to-six set; a set won without losing a point is gold."""
    games, points = Counter(home=0, away=0), Counter(home=0, away=0)
    server, receiver = "home", "away"
    while max(games.values()) < TENNIS_GAMES:
        result = play_tennis_game(rng, server, receiver)
        games[max(result, key=result.get)] += 1
        points.update(result)
        server, receiver = receiver, server
    played = sum(points.values())
    return played + (TENNIS_PRIZE if min(points.values()) == 0 else 0)


def _golden_set_mean():
    home_point = (TENNIS_SERVE["home"], 1 - TENNIS_SERVE["away"])  # by the parity of the game

    def wins(p):
        return [comb(3 + lost, 3) * p**4 * (1 - p) ** lost for lost in range(4)]

    @cache
    def points_to_come(home, away):
        if TENNIS_GAMES in (home, away):
            return 0.0
        p = home_point[(home + away) % 2]
        return sum(
            won * (4 + lost + points_to_come(*score))
            for side, score in ((p, (home + 1, away)), (1 - p, (home, away + 1)))
            for lost, won in enumerate(wins(side))
        )

    by_game = [home_point[game % 2] for game in range(TENNIS_GAMES)]
    golden = prod(by_game) ** 4 + prod(1 - p for p in by_game) ** 4
    return _with_prize(points_to_come(0, 0), golden, TENNIS_PRIZE)


# Deck-building video game: stacked multipliers, with no separate jackpot.

LUCKY_CHIPS = [2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10, 11] * 4
LUCKY_CARDS = 30
LUCKY_CHANCE = 0.1
LUCKY_FACTOR = 5


def lucky_multipliers(rng):
    """Play thirty cards for chips; each has a one in ten chance to multiply the score by five."""
    chips, multiplier = 0, 1
    for value in rng.sample(LUCKY_CHIPS, LUCKY_CARDS):
        chips += value
        if rng.chance(LUCKY_CHANCE):
            multiplier *= LUCKY_FACTOR
    return chips * multiplier


def _lucky_multipliers_mean():
    chips = LUCKY_CARDS * sum(LUCKY_CHIPS) / len(LUCKY_CHIPS)
    return chips * (1 + LUCKY_CHANCE * (LUCKY_FACTOR - 1)) ** LUCKY_CARDS


# Catan: the prize depends on the order of the rolls, which the ordinary score ignores.

CATAN_TURNS = 60
CATAN_YIELD = {4: 1, 5: 2, 6: 1, 7: -1, 8: 2, 9: 1, 11: 1}
CATAN_STAIRS = 9
CATAN_PRIZE = 50_000_000


def catan_staircase(rng):
    """Harvest resources for sixty rolls; nine rising totals in a row win a one-off prize."""
    resources = previous = run = longest = 0
    for _ in range(CATAN_TURNS):
        total = rng.die(6) + rng.die(6)
        resources += CATAN_YIELD.get(total, 0)
        run = run + 1 if total > previous else 1
        longest = max(longest, run)
        previous = total
    return resources + (CATAN_PRIZE if longest >= CATAN_STAIRS else 0)


def _catan_staircase_mean():
    totals = {total: (6 - abs(total - 7)) / 36 for total in range(2, 13)}
    states, climbed = {(0, 0): 1.0}, 0.0
    for _ in range(CATAN_TURNS):
        following = defaultdict(float)
        for (previous, run), p in states.items():
            for total, q in totals.items():
                longer = run + 1 if total > previous else 1
                if longer == CATAN_STAIRS:
                    climbed += p * q
                else:
                    following[total, longer] += p * q
        states = following
    ordinary = CATAN_TURNS * sum(totals[total] * gain for total, gain in CATAN_YIELD.items())
    return _with_prize(ordinary, climbed, CATAN_PRIZE)


MEANS = {
    yahtzee_sweep: _yahtzee_sweep_mean(),
    risk_assault: _risk_assault_mean(),
    football_pools: _football_pools_mean(),
    quiz_ladder: _quiz_ladder_mean(),
    nine_darter: _nine_darter_mean(),
    deep_yarborough: _deep_yarborough_mean(),
    marine_underwriter: _marine_underwriter_mean(),
    golden_set: _golden_set_mean(),
    lucky_multipliers: _lucky_multipliers_mean(),
    catan_staircase: _catan_staircase_mean(),
}
