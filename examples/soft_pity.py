"""Pulls until a gacha game's top prize, whose chance climbs after 73 misses. The mean is 62.297."""


def pulls_needed(rng, base=0.006, climb=0.06, soft_pity=73):
    pulls = 1
    while not rng.chance(min(1, base + climb * max(0, pulls - soft_pity))):
        pulls += 1
    return pulls
