"""What cannot compile is told in one warning, and compiling can be cut short."""

import io
import logging
import os
import re
import signal
import subprocess
import sys
import time
from decimal import Decimal
from fractions import Fraction

import pytest

import oddsmith as od
from benchmarks.programs.card_effects import with_cards
from oddsmith.compiler.core import compilation


class Table:
    def __init__(self):
        self.bets = []

    def settle(self, rng):
        share = Fraction(rng.die(6), 7)  # obstacle
        self.bets.append(share)
        return share + 1 > 1


class Bank:
    def __init__(self):
        self.money = Decimal(10)  # obstacle
        self.coins = [Decimal(1)]  # obstacle

    def count(self):
        self.money -= 1
        for coin in self.coins:
            self.money += len(bytes(int(coin)))  # obstacle
        return 0 if self.money else len(input())  # obstacle


def parse(text):
    return int(re.match(r"\d+", text)[0])  # obstacle


def troubled(rng):
    total = Table().settle(rng) + Bank().count()
    for text in ("2d6", "1d4"):
        total += parse(text)
    if rng.chance(1e-9):
        total += time.time()  # obstacle
    ranked = sorted([1, 2], key=lambda n: id(n))  # obstacle
    return total + len(ranked)


ANY = -1e100, 1e100  # bounds that spare the scouting


def warning_for(model, **options):
    with pytest.warns(od.InterpretedWarning) as caught:
        run = od.simulate(model, trials=200, seed=1, workers=1, bounds=ANY, **options)
    assert not run.compiled
    assert [str(each.message) for each in caught] == list(run.notes)
    (text,) = run.notes
    return text


def test_one_warning_lists_every_obstacle_with_its_line_and_a_way_round():
    with open(__file__) as source:
        marked = [at for at, line in enumerate(source, 1) if line.endswith("# obstacle\n")]
    _, *lines = warning_for(troubled).splitlines()
    found = [re.fullmatch(r"  at \S+:(\d+) it (.+?`)\. ([A-Z].+)\.", line) for line in lines]
    assert [int(each[1]) for each in found] == marked
    called = "fractions.Fraction decimal.Decimal decimal.Decimal bytes input re.match time.time id"
    assert [each[2] for each in found] == [f"calls `{name}`" for name in called.split()]


class Noisy:
    def __init__(self, rng):
        self.rng = rng

    def __str__(self):
        return f"{self.rng.uniform()} {self.rng.die(6):>3}"


def chatty(rng, verbose=True):
    if verbose:
        print("rolled", Noisy(rng), {1, 2}, end="")
        print(*[Noisy(rng)] * rng.die(2), sep=", ", file=sys.stdout)
    return rng.die(1000)


def test_compiled_trials_skip_their_prints_and_say_so(capsys):
    with pytest.warns(od.PrintWarning, match="chatty prints, which compiled trials skip") as caught:
        compiled = od.play(chatty, trials=3000, seed=1, workers=1)
    assert len(caught) == 1
    assert capsys.readouterr().out.count("rolled") <= 256
    assert (compiled == od.play(chatty, trials=3000, seed=1, workers=1, compile=False)).all()
    assert capsys.readouterr().out.count("rolled") >= 3000
    od.replay(chatty, seed=1, trial=2999)
    assert "rolled" in capsys.readouterr().out


def test_a_print_that_never_runs_gets_no_note():
    run = od.simulate(chatty, params={"verbose": False}, trials=3000)
    assert (run.compiled, run.notes) == (True, ())


def hushed(rng, reads=False):
    shown = sys.stdout
    sys.stdout = sink = io.StringIO() if reads or rng.chance(0.5) else open(os.devnull, "w")  # noqa: SIM115
    try:
        print(roll := rng.die(6))
        return len(sink.getvalue()) if reads else roll
    finally:
        sink.close()
        sys.stdout = shown


@pytest.mark.filterwarnings("ignore::oddsmith.PrintWarning")
def test_a_model_may_silence_itself_but_not_read_what_it_printed():
    assert od.simulate(hushed, trials=3000).compiled
    assert "uses `.getvalue` of a file" in warning_for(hushed, params={"reads": True})


def logged(rng, level):
    log = logging.getLogger("table")
    log.setLevel(level)
    log.debug("rolled %d", roll := rng.die(6))
    time.sleep(0)
    return roll


def test_a_model_may_set_its_log_to_any_level_that_leaves_it_off(request):
    request.addfinalizer(lambda: logging.getLogger("table").setLevel(logging.NOTSET))
    assert od.simulate(logged, trials=1000, seed=1, params={"level": logging.INFO}).compiled
    assert "a log" in warning_for(logged, params={"level": logging.DEBUG})


def test_a_print_to_a_file_is_never_skipped():
    log = io.StringIO()
    assert "prints to a file" in warning_for(lambda rng: print("x", file=log) or 0)
    assert log.getvalue().count("x") >= 200


@pytest.mark.parametrize("budget", [0, 0.3])
def test_compiling_gives_way_to_the_interpreter(monkeypatch, budget):
    """With the larger budget, it is usually LLVM that is cut short."""
    model = with_cards(60 + int(10 * budget))
    monkeypatch.setattr(compilation, "BUDGET", budget)
    assert f"takes over {budget} seconds to compile" in warning_for(model)


INTERRUPTED = """
import subprocess, oddsmith as od
from benchmarks.programs.card_effects import with_cards

class Announced(subprocess.Popen):
    def communicate(self, *args, **options):
        print(self.pid, flush=True)
        return super().communicate(*args, **options)

subprocess.Popen = Announced
try:
    od.simulate(with_cards(400), trials=1000, workers=1)
finally:
    print("ended", flush=True)
"""


def test_ctrl_c_ends_llvm_too(request):
    command = [sys.executable, "-c", INTERRUPTED]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=request.config.rootpath, **options) as process:
        backend = process.stdout.readline().strip()
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert process.stdout.readline() == "ended\n"
        assert "Interrupted after" in process.stderr.read()
    state = subprocess.run(["ps", "-o", "stat=", "-p", backend], capture_output=True, text=True)
    assert state.stdout.strip()[:1] in ("", "Z")
