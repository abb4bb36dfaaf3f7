"""Small helpers, called from many places. The cards are written out from a template."""

from collections import Counter

DECK = [r for r in range(13)] * 4


def draw(rng, deck, hand, pile):
    if not deck:
        deck.extend(pile)
        pile.clear()
        rng.shuffle(deck)
    if deck:
        hand.append(deck.pop())


def score(hand):
    c = Counter(hand)
    top = sorted(c.values(), reverse=True)
    return top[0] if top else 0


def discard(rng, hand, pile):
    if hand:
        pile.append(hand.pop(rng.below(len(hand))))


CARD = """
def card{number}(rng, deck, hand, pile):
    draw(rng, deck, hand, pile)
    if score(hand) >= {needed}:
        draw(rng, deck, hand, pile)
        discard(rng, hand, pile)
    discard(rng, hand, pile)
    return score(hand) + {number}
"""
BRANCH = """
        {keyword} k == {number}:
            t += card{number}(rng, deck, hand, pile)"""
MODEL = """
def model(rng):
    deck, hand, pile, t = list(DECK), [], [], 0
    rng.shuffle(deck)
    for _ in range(20):
        k = rng.below({cards}){branches}
    return t
"""


def with_cards(cards):
    """The model of a game with so many cards, each a function of its own."""
    source = "".join(CARD.format(number=n, needed=n % 3 + 1) for n in range(cards))
    branches = (BRANCH.format(keyword="elif" if n else "if", number=n) for n in range(cards))
    source += MODEL.format(cards=cards, branches="".join(branches))
    names = dict(globals())
    exec(compile(source, "<card_effects>", "exec"), names)
    return names["model"]


CARDS = 30
model = with_cards(CARDS)
