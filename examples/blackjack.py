"""Blackjack with six decks, a shoe to a trial. The house edge is about 0.43 % of the first bet.

The dealer peeks, and stands on soft 17. Blackjack pays 3 to 2. The player may double after a split
and split to four hands, but a split ace gets one card, and there is no surrender. The cut card is
at 75 %. With `--ratio won/rounds`, the answer is about -0.0043.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

RANKS = "2 3 4 5 6 7 8 9 10 J Q K A".split()
SUITS = "SHDC"


@dataclass(frozen=True)
class Card:
    rank: str
    suit: str

    @property
    def value(self):
        if self.rank == "A":
            return 11
        return 10 if self.rank in ("J", "Q", "K") else int(self.rank)


class Shoe:
    def __init__(self, rng, decks=6, penetration=0.75):
        self.cards = [Card(r, s) for _ in range(decks) for s in SUITS for r in RANKS]
        rng.shuffle(self.cards)
        self.cut = int(len(self.cards) * (1 - penetration))

    def deal(self):
        return self.cards.pop()

    @property
    def finished(self):
        return len(self.cards) <= self.cut


@dataclass
class Hand:
    cards: list = field(default_factory=list)
    bet: float = 1.0
    from_split: bool = False

    def score(self):
        total = sum(c.value for c in self.cards)
        aces = sum(c.rank == "A" for c in self.cards)
        while total > 21 and aces:
            total -= 10
            aces -= 1
        return total, aces > 0

    @property
    def total(self):
        return self.score()[0]

    @property
    def blackjack(self):
        return len(self.cards) == 2 and self.total == 21 and not self.from_split


# Basic strategy, with a letter for the dealer's 2 to 10 and ace: hit, stand, split (P),
# or double. Where doubling is not allowed, D hits and d stands.
HARD = {
    9: "HDDDDHHHHH",
    10: "DDDDDDDDHH",
    11: "DDDDDDDDDH",
    12: "HHSSSHHHHH",
    13: "SSSSSHHHHH",
    14: "SSSSSHHHHH",
    15: "SSSSSHHHHH",
    16: "SSSSSHHHHH",
}
SOFT = {
    12: "HHHHHHHHHH",
    13: "HHHDDHHHHH",
    14: "HHHDDHHHHH",
    15: "HHDDDHHHHH",
    16: "HHDDDHHHHH",
    17: "HDDDDHHHHH",
    18: "SddddSSHHH",
}
PAIRS = {
    2: "PPPPPP----",
    3: "PPPPPP----",
    4: "---PP-----",
    6: "PPPPP-----",
    7: "PPPPPP----",
    8: "PPPPPPPPPP",
    9: "PPPPP-PP--",
    11: "PPPPPPPPPP",
}


def decide(hand, up, may_split):
    column = up.value - 2
    two = len(hand.cards) == 2
    if two and may_split and hand.cards[0].value == hand.cards[1].value:
        if PAIRS.get(hand.cards[0].value, "-" * 10)[column] == "P":
            return "P"
    total, soft = hand.score()
    row = (SOFT if soft else HARD).get(total)
    if row is None:
        return "H" if total < 9 else "S"
    action = row[column]
    if action in "Dd":
        return "D" if two else ("H" if action == "D" else "S")
    return action


def play_round(shoe):
    hands = [Hand([shoe.deal(), shoe.deal()])]
    dealer = Hand([shoe.deal(), shoe.deal()])
    if dealer.blackjack:
        return 0 if hands[0].blackjack else -1
    if hands[0].blackjack:
        return 1.5
    for hand in hands:
        while True:
            if len(hand.cards) == 1:
                hand.cards.append(shoe.deal())
                if hand.cards[0].rank == "A":
                    break
            action = decide(hand, dealer.cards[0], len(hands) < 4) if hand.total < 21 else "S"
            if action == "S":
                break
            if action == "P":
                hand.from_split = True
                hands.append(Hand([hand.cards.pop()], from_split=True))
                continue
            hand.cards.append(shoe.deal())
            if action == "D":
                hand.bet *= 2
                break
    if any(h.total <= 21 for h in hands):
        while dealer.total < 17:
            dealer.cards.append(shoe.deal())
    net = 0
    for hand in hands:
        if hand.total > 21 or hand.total < dealer.total <= 21:
            net -= hand.bet
        elif dealer.total > 21 or hand.total > dealer.total:
            net += hand.bet
    return net


class Result(NamedTuple):
    won: float
    rounds: int


def model(rng):
    shoe = Shoe(rng)
    won = rounds = 0
    while not shoe.finished:
        won += play_round(shoe)
        rounds += 1
    return Result(won, rounds)


def one_round(rng):  # off the top of a fresh shoe: about -0.40 %
    return play_round(Shoe(rng))
