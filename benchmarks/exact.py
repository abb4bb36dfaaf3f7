"""`exact` against icepool, and against `simulate`. Run with `python -m benchmarks.exact`."""

import math

import icepool

import oddsmith as od
from benchmarks.timing import best_seconds, show_machine, verdict
from examples import slot
from examples.ability_score import ability_score
from examples.chuck_a_luck import chuck_a_luck
from examples.craps import craps
from examples.exploding_die import exploding_die
from examples.many_dice import total
from examples.two_dice import larger_of_two

ROUNDS = 4  # of which the first compiles


def d6():
    return icepool.Die(range(1, 7))  # a new one, since a die remembers its sums


def icepool_craps():
    roll = 2 @ d6()

    def come_out(point):
        if point in (2, 3, 7, 11, 12):
            return point in (7, 11)
        return roll.map(lambda total: total == point if total in (point, 7) else icepool.Reroll)

    return roll.map(come_out)


IN_ICEPOOL = {
    larger_of_two: lambda: d6().highest(2),
    chuck_a_luck: lambda: (3 @ (d6() == 6)).map({0: -1}),
    ability_score: lambda: d6().highest(4, 3),
    craps: icepool_craps,
    exploding_die: lambda: d6().explode(depth=20),
    total: lambda: 100 @ d6(),
}


def race_seconds(ours, theirs):
    return best_seconds({"ours": ours, "theirs": theirs}, ROUNDS).values()


def race(game, peer):
    assert math.isclose(od.exact(game).mean, peer().mean(), rel_tol=1e-12)
    ours, theirs = race_seconds(lambda: od.exact(game).mean, lambda: peer().mean())
    print(f"  {game.__name__:<16}{1e3 * ours:10.1f}{1e3 * theirs:10.2f}{ours / theirs:8.0f}")


def main():
    show_machine()
    print(f"\n  {'ms':<16}{'oddsmith':>10}{'icepool':>10}{'ratio':>8}")
    for game, peer in IN_ICEPOOL.items():
        race(game, peer)
    paths = math.prod(map(len, slot.REELS))
    solving, simulating = race_seconds(
        lambda: od.exact(slot.spin), lambda: od.simulate(slot.spin, trials=paths)
    )
    print(
        f"\nslot, {paths:,} paths on all cores: exact {solving:.2f} s, simulate {simulating:.2f} s"
    )
    verdict("time against simulating as many", solving / simulating, at_most=2)


if __name__ == "__main__":
    main()
