"""Models that cannot be compiled."""

import os
import threading
from fractions import Fraction

import numpy as np
import pytest

import oddsmith as od
from examples.craps import craps
from oddsmith.execution import scheduling
from oddsmith.execution.blocks import BLOCK


def craps_in_fractions(rng):
    return Fraction(craps(rng))


@pytest.fixture
def eager_processes(monkeypatch):
    monkeypatch.setattr(scheduling, "_WORTH_PROCESSES", 0)


def test_one_line_says_why_and_where():
    with pytest.warns(od.InterpretedWarning) as caught:
        run = od.simulate(craps_in_fractions, trials=1000, seed=1)
    line = craps_in_fractions.__code__.co_firstlineno + 1
    assert [str(warning.message) for warning in caught] == list(run.notes)
    assert f"test_interpreted.py:{line} it calls `fractions.Fraction`. Use floats" in run.notes[0]
    assert "\n" not in run.notes[0]
    assert not run.compiled


@pytest.mark.filterwarnings("ignore::oddsmith.InterpretedWarning")
def test_processes_give_the_compiled_bits(eager_processes):
    interpreted = od.simulate(craps_in_fractions, trials=BLOCK + 999, seed=1, workers=2)
    assert interpreted.summary == od.simulate(craps, trials=BLOCK + 999, seed=1).summary
    assert len(interpreted.notes) == 1


def test_trials_really_run_in_other_processes(eager_processes, tmp_path):
    def model(rng):
        (tmp_path / str(os.getpid())).touch()
        return rng.die(6)

    od.play(model, trials=50_000, seed=1, workers=2, compile=False)
    assert len({path.name for path in tmp_path.iterdir()} - {str(os.getpid())}) >= 1


def test_a_fault_in_a_process_is_the_first_fault(eager_processes):
    def model(rng):
        return 1 / rng.below(5000)

    faults = []
    for options in ({"compile": False, "workers": 2}, {}):
        with pytest.raises(od.ModelError) as caught:
            od.simulate(model, trials=10**6, seed=1, bounds=(0, 1), **options)
        faults.append(str(caught.value))
    assert faults[0] == faults[1]


@pytest.mark.parametrize("call", ["rules.prize(3)", "imported()"])
def test_workers_get_the_code_in_memory_not_on_disk(eager_processes, tmp_path, monkeypatch, call):
    (tmp_path / "stale_rules.py").write_text(
        "import functools\nPRIZE = 100\n"
        "@functools.cache\ndef prize(n): return prize(n - 1) if n else PRIZE\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    names = {"__name__": "script"}
    exec(
        "import stale_rules as rules\nrules.PRIZE = 900\n"
        "def imported():\n    import stale_rules\n    return stale_rules.PRIZE\n"
        f"def model(rng): return {call} if rng.chance(0.001) else 0",
        names,
    )
    played = od.play(names["model"], trials=20_000, seed=1, workers=2, compile=False)
    assert set(played.tolist()) == {0, 900}


def test_a_model_that_cannot_travel_runs_here(eager_processes):
    lock = threading.Lock()

    def model(rng):
        with lock:
            return rng.die(6)

    with pytest.warns(od.InterpretedWarning, match="on one core"):
        played = od.play(model, trials=2000, seed=1, workers=2, compile=False)
    assert np.array_equal(played, od.play(lambda rng: rng.die(6), trials=2000, seed=1))
