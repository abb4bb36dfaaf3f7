"""8 decks, banker bet at 5 % commission. Right answer: -114753351728/10847218479825."""

RANKS = "A23456789TJQK"
POINTS = {r: min(i + 1, 10) % 10 for i, r in enumerate(RANKS)}


def coup(draw):
    player, banker = [draw(), draw()], [draw(), draw()]
    p, b = sum(player) % 10, sum(banker) % 10
    if p < 8 and b < 8:
        third = None
        if p <= 5:
            third = draw()
            p = (p + third) % 10
        if third is None:
            hits = b <= 5
        else:
            hits = (
                b <= 2
                or (b == 3 and third != 8)
                or (b == 4 and 2 <= third <= 7)
                or (b == 5 and 4 <= third <= 7)
                or (b == 6 and third in (6, 7))
            )
        if hits:
            b = (b + draw()) % 10
    return 0.95 if b > p else -1 if p > b else 0


def strings(rng):  # 'AS', 'KH' cards
    shoe = [r + s for r in RANKS for s in "SHDC"] * 8
    rng.shuffle(shoe)
    return coup(lambda: POINTS[shoe.pop()[0]])


def values(rng):  # a shoe of point values
    shoe = [1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 0, 0, 0] * 32
    rng.shuffle(shoe)
    return coup(shoe.pop)


def values_lambda(rng):
    shoe = [1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 0, 0, 0] * 32
    rng.shuffle(shoe)
    return coup(lambda: shoe.pop())


def counts(rng):  # from counts; there is no rng.choices(weights=), so walk the counts
    left = [128] + [32] * 9

    def draw():
        x = rng.below(sum(left))
        for value, n in enumerate(left):
            if x < n:
                left[value] -= 1
                return value
            x -= n

    return coup(draw)


def counts_discrete(rng):  # what the docs' weighted draw suggests
    import oddsmith as od

    left = [128] + [32] * 9

    def draw():
        value = rng.draw(od.Discrete(left))
        left[value] -= 1
        return value

    return coup(draw)
