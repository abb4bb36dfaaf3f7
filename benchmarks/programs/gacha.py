"""Pulls for C6 (7 copies), soft pity from 74, 50/50 with guarantee.

Mean 7 * 1.5 * 62.297 = 654.12.
"""


class Banner:
    def __init__(self, rng):
        self.rng, self.pity, self.guaranteed = rng, 0, False

    def pull(self):
        self.pity += 1
        if not self.rng.chance(min(1, 0.006 + 0.06 * max(0, self.pity - 73))):
            return False
        self.pity = 0
        featured = self.guaranteed or self.rng.chance(0.5)
        self.guaranteed = not featured
        return featured


def within(rng, pulls=700):
    banner = Banner(rng)
    return sum(banner.pull() for _ in range(pulls)) >= 7


def needed(rng, copies=7):
    banner, pulls = Banner(rng), 0
    while copies:
        pulls += 1
        copies -= banner.pull()
    return pulls


def flat(rng, pulls=700):  # no class
    pity = copies = 0
    guaranteed = False
    for _ in range(pulls):
        pity += 1
        if rng.chance(min(1, 0.006 + 0.06 * max(0, pity - 73))):
            pity = 0
            if guaranteed or rng.chance(0.5):
                copies += 1
                guaranteed = False
                if copies == 7:
                    return True
            else:
                guaranteed = True
    return False


def uniform(rng):  # the random.random() < p habit; mean 62.297
    pulls = 1
    while rng.uniform() >= 0.006 + 0.06 * max(0, pulls - 73):
        pulls += 1
    return pulls
