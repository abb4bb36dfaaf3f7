"""A sweep of nine points against nine runs whose bounds are declared, on one thread.

Run with `python -m benchmarks.sweeps`. Each side starts in a new process, so each compiles once.
"""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import oddsmith as od
from benchmarks.timing import show_machine, verdict
from examples.questions import damage


def reaches_goal(rng, bank):
    while 0 < bank < 20:
        bank += 1 if rng.chance(18 / 38) else -1
    return bank == 20


def best_three(rng, dice):
    return sum(sorted(rng.die(6) for _ in range(dice))[-3:])


def rounds_to_win(rng, armour):
    health, rounds = 30, 0
    while health > 0 and rounds < 100:
        rounds += 1
        health -= rng.die(8) if rng.die(20) + 5 >= armour else 0
    return rounds


GAMES = [
    (damage, "armour", range(12, 21), (0, 19)),
    (reaches_goal, "bank", range(1, 10), (0, 1)),
    (best_three, "dice", range(4, 13), (3, 18)),
    (rounds_to_win, "armour", range(12, 21), (4, 100)),
]


def seconds(is_sweep, model, name, values, bounds, trials):
    options, sweep = {"trials": trials, "seed": 1, "workers": 1}, od.sweep
    od.simulate(lambda rng: rng.die(6), trials=10)  # loads what either side needs
    started = time.perf_counter()
    if is_sweep:
        sweep(model, {name: values}, **options)
    for value in () if is_sweep else values:
        od.simulate(model, params={name: value}, bounds=bounds, **options)
    return time.perf_counter() - started


def main():
    show_machine()
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for game in GAMES:
            for trials in (10**6, 10**7):
                swept, declared = (
                    pool.submit(seconds, it, *game, trials).result() for it in (1, 0)
                )
                print(f"\n{game[0].__name__}, {trials:.0e}: {swept:.2f} s against {declared:.2f}")
                verdict("sweep against declared runs", swept / declared, at_most=1.2)


if __name__ == "__main__":
    main()
