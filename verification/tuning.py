"""That tuning works: on real engines, on a game with a rare bonus, and on a known optimum."""

import argparse
import contextlib
import io
import json
import sys
import tempfile
from importlib import resources
from pathlib import Path

import numpy as np
from scipy import stats

import oddsmith as od
from examples.rare_bonus import spin
from oddsmith import cli
from oddsmith.stats.spsa import Parameter, Schedule, nudged, stepped
from verification.coverage import FALSE_ALARMS

EXAMPLES = Path(__file__).parents[1] / "examples"


def command(*words):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        cli.main([*map(str, words), "--json"])
    return json.loads(out.getvalue())


def glaurung():
    """It is tuned on half of the built-in book, and tested on the other half."""
    lines = resources.files("oddsmith.engines").joinpath("books/chess.epd").read_text().splitlines()
    for name, half in (("tuning.epd", lines[1::2]), ("testing.epd", lines[2::2])):
        Path(name).write_text("\n".join(half))
    tuned = command(
        "tune", EXAMPLES / "tune.toml", "-openings", "file=tuning.epd", "-srand", 1, "-out", "tuned"
    )
    match = command(
        *("match", "-engine", "name=tuned", "options=tuned", "-engine", "name=weak"),
        *(f"option.{name}=0" for name in tuned["parameters"]),
        *("-each", "cmd=glaurung", "depth=3", "option.Threads=1", "option.OwnBook=false"),
        *(
            "-openings",
            "file=testing.epd",
            "-rounds",
            250,
            "-concurrency",
            2,
            "-sprt",
            "elo0=0",
            "elo1=30",
        ),
    )
    print(f"Glaurung, tuned to {tuned['parameters']}")
    print(
        f"  {match['decision']} after {match['games']} games: {match['elo']:.0f} ± "
        f"{match['elo_error95']:.0f} Elo"
    )
    return match["decision"] == "H1" and not match["is_meaningless"]


def shogi():
    Path("shogi.params").write_text("Contempt,24,-100,100,40,0.02\n")
    tuned = command(
        *(
            "tune",
            "-engine",
            "cmd=fairy-stockfish",
            "proto=usi",
            "nodes=500",
            "-params",
            "shogi.params",
        ),
        *("-openings", "file=builtin", "-pairs", 40, "-concurrency", 2, "-srand", 1),
    )
    print(
        f"Fairy-Stockfish by USI: {tuned['updates'][-1]} updates, {len(tuned['faults'])} faults, "
        f"{tuned['parameters']}"
    )
    return not tuned["interrupted"] and not tuned["faults"]


def rare_bonus(seeds=8):
    misses = []
    for seed in range(seeds):
        tuned = od.tune(spin, {"chance": (0.001, 0, 0.01)}, target=0.96, seed=seed)
        misses.append(abs(float(od.exact(spin, params=tuned.parameters).mean) - 0.96))
    print(f"Rare bonus, {seeds} seeds: the exact return misses 0.96 by at most {max(misses):.5f}")
    return max(misses) <= 0.002


def final_loss(generator, common, paired, batch, r_end, games=2048):
    """Four parameters whose best values are 0. A game's score is its parameters' quality, plus
    the luck of its opening, plus an advantage for one colour, plus luck of its own."""
    parameters = [Parameter(str(n), False, 1, -2, 2, c_end=0.3, r_end=r_end) for n in range(4)]
    schedule, theta = Schedule(games // 4), [1.0] * 4
    for step in range(1, games // 4 + 1, batch):  # in pairs: two games for each of θ⁺ and θ⁻
        signs = generator.choice([-1, 1], 4).tolist()
        plus, minus = nudged(parameters, schedule, step, theta, signs)
        openings = generator.normal(0, 2, (2, 1, 2 * batch))
        colours = (
            np.tile([2, -2], (2, 1, batch))
            if paired
            else generator.choice([2, -2], (2, 1, 2 * batch))
        )
        luck = (
            openings[0]
            - openings[0 if common else 1]
            + colours[0]
            - colours[1]
            + generator.normal(0, 2**0.5, 2 * batch)
        )
        lead = 2 * batch * (np.dot(minus, minus) - np.dot(plus, plus)) + luck.sum()
        theta = stepped(parameters, schedule, step, theta, signs, lead)
    return float(np.dot(theta, theta))


def what_each_buys(experiments=200):
    print("Mean squared distance from the optimum after 2,048 games, from 4 at the start:")
    settings = {
        "neither": (False, False, 1),
        "common random numbers": (True, False, 1),
        "pairing": (False, True, 1),
        "both": (True, True, 1),
        **{f"both, {batch} pairs an update": (True, True, batch) for batch in (4, 16, 64)},
    }
    losses = {}
    for name, setting in settings.items():
        generator = np.random.default_rng(0)
        losses[name] = [final_loss(generator, *setting, r_end=0.01) for _ in range(experiments)]
        print(f"  {name:<28}{np.mean(losses[name]):8.4f} ± {1.96 * stats.sem(losses[name]):.4f}")
    tests = (
        stats.mannwhitneyu(losses["both"], losses[name], alternative="less")
        for name in list(settings)[:3]
    )
    return all(test.pvalue < FALSE_ALARMS for test in tests)


def main():
    cases = {each.__name__: each for each in (glaurung, shogi, rare_bonus, what_each_buys)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=cases)
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        failures = [name for name, case in cases.items() if only in (None, name) and not case()]
    print(f"These fail: {', '.join(failures)}." if failures else "Every case holds.")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
