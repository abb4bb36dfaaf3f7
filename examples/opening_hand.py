"""The lands in seven cards from a deck of sixty."""


def lands_in_hand(rng, lands=24, cards=7):
    deck = ["land"] * lands + ["spell"] * (60 - lands)
    rng.shuffle(deck)
    return sum(deck.pop() == "land" for _ in range(cards))
