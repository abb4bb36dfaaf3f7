"""What each way to reduce variance gains, by the trial and by the second, on one thread.

Run with `python -m benchmarks.reduction`.
"""

from functools import partial

import oddsmith as od
from benchmarks.timing import ROUNDS, show_machine, verdict
from examples import slot
from examples.attack import attack
from examples.two_dice import larger_of_two
from verification import games

TRIALS = 5 * 10**6
GAME_B = games.B.model("chance")
GAME_B_VARIANCE = 61.3**2  # a plain run of this length cannot measure it


def dice_with_sum(rng):
    a, b = rng.die(6), rng.die(6)
    return max(a, b), a + b


def slot_with_top_line(rng):
    """`slot.spin`, which also returns what one line pays."""
    window = slot.window_of(rng)
    return slot.win_of(window), slot.line_pay(window, slot.LINES[0])


def race(title, plain, methods, variance=None):
    """Each takes turns with the plain run. Gives their times against that one's."""
    contenders = {"plain": plain, **methods}
    rounds = [
        {name: play(trials=TRIALS, seed=1, workers=1) for name, play in contenders.items()}
        for _ in range(ROUNDS)
    ]
    seconds = {
        name: min(getattr(each[name], "a", each[name]).seconds for each in rounds)
        for name in contenders
    }
    print(f"\n{title:<26}{'a trial':>10}{'time':>8}{'a second':>10}")
    for name in methods:
        result, time = rounds[0][name], seconds[name] / seconds["plain"]
        gain = variance / TRIALS / result.standard_error**2 if variance else result.gain
        time /= 2 if isinstance(result, od.Comparison) else 1  # against two plain runs
        print(f"  {name:<24}{gain:10.3g}{time:8.2f}{gain / time:10.3g}")
    return {name: seconds[name] / seconds["plain"] for name in methods}


def schemes(model):
    return {
        "draws as controls": partial(od.simulate, model, controls="draws"),
        "antithetic": partial(od.simulate, model, antithetic=True),
        "stratified": partial(od.simulate, model, stratify=True),
        "importance": partial(od.simulate, model, importance=True),
    }


def main():
    show_machine()
    control = {"control": partial(od.simulate, dice_with_sum, controls={1: 7})}
    race("two dice", partial(od.simulate, larger_of_two), control | schemes(larger_of_two))
    rare = {
        name: play for name, play in schemes(GAME_B).items() if name in ("stratified", "importance")
    }
    race("game B", partial(od.simulate, GAME_B), rare, GAME_B_VARIANCE)
    compared = {"compared": partial(od.compare, attack, params_b={"armour": 16})}
    race("attack", partial(od.simulate, attack), compared)
    line_mean = float(od.exact(slot_with_top_line)[1].mean)
    control = {"control": partial(od.simulate, slot_with_top_line, controls={1: line_mean})}
    times = race("slot", partial(od.simulate, slot.spin), control)
    verdict("time with one control", times["control"], at_most=1.15)


if __name__ == "__main__":
    main()
