"""Games as people write them, against CPython, PyPy and C, and the time to compile them.

Run with `python -m benchmarks.natural [NAME ...]`.

Times are for one thread in a steady state. oddsmith's is the time that further trials add to a run
that is under way, which leaves out compiling, scouting and the cross-checks. PyPy is warmed up
first. The peers only sum the first output, on whose mean all must agree.
"""

import ctypes
import inspect
import random
import shutil
import subprocess
import sys
import time
import warnings
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from statistics import geometric_mean
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

import oddsmith as od
from benchmarks.compiling import compiles
from benchmarks.programs import card_effects, idioms
from benchmarks.timing import c_library, show_machine, verdict
from examples import blackjack
from oddsmith.model.interpreter import MAX_DRAWS
from oddsmith.simulation.options import interpreter_for
from oddsmith.simulation.run_builder import run_of
from oddsmith.simulation.run_loop import Simulation

ROOT = Path(__file__).parents[1]
GAMES = {
    "baccarat": ("benchmarks.programs.baccarat", "strings"),
    "blackjack": ("examples.blackjack", "model"),
    "clusters": ("benchmarks.programs.clusters", "model"),
    "encounter": ("benchmarks.programs.encounter", "model"),
    "gacha": ("benchmarks.programs.gacha", "within"),
    "holdem": ("benchmarks.programs.holdem", "model"),
    "monopoly": ("benchmarks.programs.monopoly", "model"),
    "mulligan": ("benchmarks.programs.mulligan", "model"),
    "poker": ("benchmarks.programs.poker", "model"),
    "risk": ("benchmarks.programs.risk", "model"),
    "tumble": ("benchmarks.programs.tumble", "model"),
    "video_poker": ("benchmarks.programs.video_poker", "model"),
    "yahtzee": ("benchmarks.programs.yahtzee", "model"),
}
LONG_PROGRAMS = {
    "call_tree": ("benchmarks.programs.call_tree", "model"),
    "card_effects": ("benchmarks.programs.card_effects", "model"),
}
NAMES = [*GAMES, *LONG_PROGRAMS, "idioms"]
TENFOLD = ("benchmarks.programs.card_effects", "with_cards", str(10 * card_effects.CARDS))

PYTHONS = {"CPython": sys.executable, "PyPy": shutil.which("pypy3")}
LEAST_SPEED_UPS = {"CPython": (40, 10), "PyPy": (10, 3)}  # the geometric mean, and any one game
RELEASED_SLOT_SECONDS = 0.52  # 0.1.0 compiling examples/slot.py, on the machine of the manual

ROUNDS, SECONDS = 3, 0.4
WARM_UP_SECONDS = {"PyPy": 3.0}
OPENING = 300  # trials that are not timed; more than a run cross-checks
PATIENCE = 30  # seconds for a process that compiles


class Sample(NamedTuple):
    """Some trials, with the mean and the variance of their first output."""

    trials: int
    seconds: float
    mean: float
    variance: float

    @classmethod
    def of_sums(cls, trials, seconds, total, squares):
        return cls(trials, seconds, total / trials, squares / trials - (total / trials) ** 2)


@contextmanager
def in_oddsmith(model, compile=True):
    """The run that `simulate` makes, lengthened at each turn, since a new one would scout again.

    The mean and the variance are those of all its trials so far.
    """

    def play(trials):
        nonlocal done
        done, started = done + trials, time.perf_counter()
        standing = simulation.after(done, done)
        seconds = time.perf_counter() - started
        run = run_of(standing, 0, recipe=None)
        return Sample(trials, seconds, run.mean, run.variance)

    interpreter, done = interpreter_for(model, None, random.getrandbits(48), MAX_DRAWS), OPENING
    with Simulation([interpreter], lambda standing: standing, 1, compile, None) as simulation:
        simulation.after(done, done)
        yield play


@contextmanager
def in_python(python, module, function):
    def play(trials):
        print(trials, file=peer.stdin, flush=True)
        return Sample.of_sums(trials, *map(float, peer.stdout.readline().split()))

    command, pipe = [python, "-m", "benchmarks.peer", module, function], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=ROOT) as peer:
        yield play


def c_strategy():
    def actions(rows):
        return [rows.get(total, ("H" if total < 9 else "S") * 10) for total in range(21)]

    splits = [[int(each == "P") for each in blackjack.PAIRS.get(n, "-" * 10)] for n in range(12)]
    tables = {
        "ACTIONS[2][21][11]": [actions(blackjack.HARD), actions(blackjack.SOFT)],
        "SPLITS[12][10]": splits,
    }
    braces = str.maketrans("[]'", '{}"')
    return "\n".join(
        f"static const char {name} = {str(rows).translate(braces)};"
        for name, rows in tables.items()
    )


def check_shoes(library, shoes=1000):
    """A slip in a rare rule would hide in the mean, so C must also win the same from each shoe."""

    def shuffle(cards):
        random.shuffle(cards)
        library.play_shoe(bytes(card.value for card in cards), result.ctypes)

    result = np.zeros(2, np.int64)
    for _ in range(shoes):
        won, rounds = blackjack.model(SimpleNamespace(shuffle=shuffle))
        assert result.tolist() == [2 * won, rounds], "C plays another game"


def blackjack_in_c():
    def play(shoes):
        seed, sums = np.random.SeedSequence().generate_state(4, np.uint64), np.zeros(2)
        started = time.perf_counter()
        library.simulate(ctypes.c_int64(shoes), seed.ctypes, sums.ctypes)
        return Sample.of_sums(shoes, time.perf_counter() - started, *sums)

    library = c_library("blackjack.c", strategy=c_strategy())
    check_shoes(library)
    return play


def trials_for(play, warm_up):
    """How many trials take SECONDS, once the contender has played for `warm_up` seconds."""
    trials = 100
    while (seconds := play(trials).seconds) < SECONDS / 4 or warm_up > 0:
        warm_up -= seconds
        trials *= 4 if seconds < SECONDS / 4 else 1
    return max(100, int(trials * SECONDS / seconds))


def check_means(samples):
    pooled = {name: np.mean(each, axis=0) for name, each in samples.items()}
    ours = Sample(*pooled.pop("oddsmith"))
    for name, theirs in ((name, Sample(*each)) for name, each in pooled.items()):
        variance = max(ours.variance, theirs.variance)  # one of them may have met a rare prize
        error = (variance * (1 / ours.trials + 1 / theirs.trials) / ROUNDS) ** 0.5
        assert abs(theirs.mean - ours.mean) < 6 * error, f"{name} plays another game"


def race(game):
    module, function = GAMES[game]
    peers = {name: in_python(it, module, function) for name, it in PYTHONS.items() if it}
    with in_oddsmith(getattr(import_module(module), function)) as ours:
        return in_turns(
            {"oddsmith": ours} | ({"C": blackjack_in_c()} if game == "blackjack" else {}), peers
        )


def in_turns(contenders, peers):
    """Each one's best microseconds a trial. They take turns, to share any slow spell."""
    with ExitStack() as stack:
        contenders = contenders | {name: stack.enter_context(it) for name, it in peers.items()}
        turns = {
            name: partial(play, trials_for(play, WARM_UP_SECONDS.get(name, 0)))
            for name, play in contenders.items()
        }
        rounds = [{name: turn() for name, turn in turns.items()} for _ in range(ROUNDS)]
    samples = {name: [each[name] for each in rounds] for name in turns}
    check_means(samples)
    return {
        name: min(1e6 * each.seconds / each.trials for each in samples[name]) for name in samples
    }


def show_speeds(games):
    peers = [name for name, python in PYTHONS.items() if python]
    print("\nµs a trial in a steady state, without compiling, scouting and cross-checks")
    print(f"  {'':<14}{'oddsmith':>10}" + "".join(f"{name:>10}{'ratio':>8}" for name in peers))
    times, ratios = {}, {name: {} for name in peers}
    for game in games:
        times[game] = race(game)
        row = f"  {game:<14}{times[game]['oddsmith']:10.3f}"
        for name in peers:
            ratios[name][game] = times[game][name] / times[game]["oddsmith"]
            row += f"{times[game][name]:10.2f}{ratios[name][game]:8.2f}"
        print(row, flush=True)
    for name, (on_average, always) in LEAST_SPEED_UPS.items():
        if name not in peers:
            print(f"\n{name} is not installed, and was skipped")
            continue
        print(f"\nspeed against {name}'s")
        worst = min(ratios[name], key=ratios[name].get)
        verdict("geometric mean", geometric_mean(ratios[name].values()), at_least=on_average)
        verdict(f"least, for {worst}", ratios[name][worst], at_least=always)
    if shoe := times.get("blackjack"):
        print(f"\nblackjack, µs a shoe: oddsmith {shoe['oddsmith']:.2f}, C {shoe['C']:.2f}")
        verdict("time against C's", shoe["oddsmith"] / shoe["C"], at_most=8)


def compile_afresh(label, arguments, slot_seconds=None):
    """The seconds that a model takes to compile, or None if it does not compile."""
    command = [sys.executable, "-m", "benchmarks.compiling", *arguments]
    try:
        answer = subprocess.check_output(command, text=True, cwd=ROOT, timeout=PATIENCE).split()
    except subprocess.TimeoutExpired:
        print(f"  {label:<22}NOT COMPILED after {PATIENCE} s", flush=True)
        return None
    seconds, compiled = float(answer[0]), answer[1] == "True"
    outcome = f"{seconds:8.2f}{seconds / (slot_seconds or seconds):8.2f}"
    print(f"  {label:<22}{outcome if compiled else 'NOT COMPILED'}", flush=True)
    return seconds if compiled else None


def show_compiling(programs):
    print("\ncompiling, each in a fresh process: seconds, and against examples/slot.py")
    slot = compile_afresh("examples/slot.py", ("examples.slot", "spin"))
    seconds = {name: compile_afresh(name, (GAMES | LONG_PROGRAMS)[name], slot) for name in programs}
    once = seconds.get("card_effects")
    tenfold = once and compile_afresh("card_effects, tenfold", TENFOLD, slot)
    compiled = {name: each for name, each in seconds.items() if each}
    verdict("programs compiled", len(compiled), at_least=len(programs))
    if compiled:
        slowest = max(compiled, key=compiled.get)
        label = f"{slowest} against 0.1.0's slot"
        verdict(label, compiled[slowest] / RELEASED_SLOT_SECONDS, at_most=5)
    if once:
        verdict("ten times the length against once", (tenfold or np.inf) / once, at_most=10)


def show_idioms():
    functions = inspect.getmembers(idioms, inspect.isfunction)
    own = {name: each for name, each in functions if each.__module__ == idioms.__name__}
    failed = [name for name, each in own.items() if not compiles(each)]
    print("\nidioms" + (f", NOT COMPILED: {', '.join(failed)}" if failed else ""))
    verdict("idioms compiled", len(own) - len(failed), at_least=len(own))


def main(names):
    if unknown := set(names) - set(NAMES):
        sys.exit(f"There is no program {min(unknown)!r}. Choose from {', '.join(NAMES)}.")
    warnings.simplefilter("ignore", od.InterpretedWarning)  # `show_compiling` reports those
    show_machine()
    if games := [name for name in names if name in GAMES]:
        show_speeds(games)
    if programs := [name for name in names if name != "idioms"]:
        show_compiling(programs)
    if "idioms" in names:
        show_idioms()


if __name__ == "__main__":
    main(sys.argv[1:] or NAMES)
