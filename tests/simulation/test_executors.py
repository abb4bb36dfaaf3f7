import json
import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from distributed import Client

import oddsmith as od
from oddsmith.cli.models import load_model
from oddsmith.execution import jobs

GAME = """
import oddsmith as od
from house_rules import PAYS, bonus

LOOT = od.Discrete([5, 3, 1])

def game(rng, scale=1):
    if rng.chance(1e-5):
        return 2 ** rng.die(80) % 97  # outgrows 64 bits, so Python plays it
    return scale * PAYS[rng.draw(LOOT)] + bonus(rng)
"""
RULES = "PAYS = [0, 1, 7]\n\ndef bonus(rng):\n    return rng.die(6) / 8\n"


@pytest.fixture
def game(here):
    """In files that no worker can import."""
    Path("game.py").write_text(GAME)
    Path("house_rules.py").write_text(RULES)
    yield load_model("game.py")
    del sys.modules["house_rules"]


@pytest.fixture(scope="module", params=["threads", "processes"])
def executor(request):
    spawning = multiprocessing.get_context("spawn")
    with (
        ThreadPoolExecutor(3)
        if request.param == "threads"
        else ProcessPoolExecutor(2, spawning) as pool
    ):
        yield pool


def test_any_executor_gives_the_local_bits(game, executor):
    for options in ({"trials": 4e7}, {"precision": 0.01, "antithetic": True}):
        run = od.simulate(game, seed=1, executor=executor, **options)
        assert run.compiled
        assert run == od.simulate(game, seed=1, **options)
    options = {"params_b": {"scale": 2}, "seed": 1, "trials": 20_000}
    assert od.compare(game, executor=executor, compile=False, **options) == od.compare(
        game, **options
    )


@pytest.mark.parametrize("compile", [True, False])
def test_a_fault_on_a_worker_is_reported_as_a_local_one(executor, compile):
    def faulty(rng):
        return [1, 2][2 * rng.chance(1e-4)]

    errors = []
    for where in (None, executor):
        with pytest.raises(od.ModelError) as caught:
            od.simulate(faulty, seed=1, bounds=(0, 2), compile=compile, executor=where)
        errors.append(str(caught.value))
    assert errors[0] == errors[1]


def test_a_trillion_trials_keep_few_tasks_in_flight_and_compile_once(monkeypatch):
    submitted, made, job = [], [], jobs.Job
    monkeypatch.setattr(jobs, "Job", lambda *given: made.append(1) or job(*given))

    class Counting(ThreadPoolExecutor):
        def submit(self, *arguments):
            submitted.append(arguments[-3])
            return super().submit(*arguments)

    def progress(done, expected):
        assert sum(first >= done for first in submitted) <= 5
        if done > 1e8:
            raise KeyboardInterrupt

    with Counting(2) as pool, pytest.raises(od.Interrupted) as caught:
        od.simulate(lambda rng: rng.die(6), trials=1e12, executor=pool, progress=progress)
    assert caught.value.run.trials > 1e8
    assert len(made) == 1


def test_helpers_behind_a_cached_property_travel(here, executor):
    Path("far_pays.py").write_text("def pay():\n    return 5\n")
    Path("game.py").write_text(
        "import functools, far_pays\n"
        "class Rules:\n"
        "    pay = functools.cached_property(lambda self: far_pays.pay())\n"
        "def game(rng):\n"
        "    return rng.die(Rules().pay)\n"
    )
    game, options = load_model("game.py"), {"trials": 2000, "seed": 1, "compile": False}
    try:
        assert od.simulate(game, executor=executor, **options) == od.simulate(game, **options)
    finally:
        del sys.modules["far_pays"]


@pytest.mark.parametrize(
    ("at_top", "inside", "sides"),
    [
        ("import far_rules", "", "far_rules.SIDES"),
        ("import far_rules", "", "far_rules.Die.SIDES"),
        ("import far_package.rules", "", "far_package.rules.SIDES"),
        ("from far_rules import Die", "", "Die.SIDES"),
        ("", "import far_rules", "far_rules.SIDES"),
        ("", "import far_package.rules", "far_package.rules.SIDES"),
        ("", "from far_package import rules", "rules.SIDES"),
        ("", "from far_package.rules import SIDES", "SIDES"),
    ],
)
def test_a_module_that_holds_only_constants_travels(here, executor, at_top, inside, sides):
    Path("far_package").mkdir()
    Path("far_package/__init__.py").touch()
    for file in ("far_rules.py", "far_package/rules.py"):
        Path(file).write_text("SIDES = 7\nclass Die:\n    SIDES = 7\n")
    Path("game.py").write_text(
        f"{at_top}\ndef game(rng):\n    {inside}\n    return rng.die({sides})"
    )
    game, options = load_model("game.py"), {"trials": 2000, "seed": 1, "compile": False}
    try:
        assert od.simulate(game, executor=executor, **options).greatest.value == 7
    finally:
        for name in ("far_rules", "far_package", "far_package.rules"):
            sys.modules.pop(name, None)


def test_what_the_model_does_not_use_of_a_module_stays_behind(here, executor):
    Path("far_rules.py").write_text("import threading\nLOCK = threading.Lock()\nSIDES = 7")
    Path("game.py").write_text("import far_rules\ndef game(rng): return rng.die(far_rules.SIDES)")
    try:
        run = od.simulate(load_model("game.py"), trials=2000, seed=1, executor=executor)
        assert run.greatest.value == 7
    finally:
        del sys.modules["far_rules"]


@pytest.mark.parametrize("chance", [1, 1e-9], ids=["in every trial", "only when scouted"])
def test_a_worker_with_another_copy_of_a_file_is_refused(here, chance):
    def game(rng):
        return rng.die(6) + (rng.chance(chance) and len(Path("prize.txt").read_text()))

    Path("far").mkdir()
    for file in ("prize.txt", "far/prize.txt"):
        Path(file).write_text("100")
    spawning, options = multiprocessing.get_context("spawn"), {"trials": 999, "compile": False}
    with ProcessPoolExecutor(1, spawning, os.chdir, ["far"]) as pool:
        assert od.simulate(game, executor=pool, **options).trials == 999
        Path("far/prize.txt").write_text("101")
        with pytest.raises(od.BrokenCluster, match=r"copy of prize\.txt differs"):
            od.simulate(game, executor=pool, **options)


def test_a_closed_executor_is_reported():
    (pool := ThreadPoolExecutor()).shutdown()
    with pytest.raises(od.BrokenCluster, match=r"after shutdown\. If the run"):
        od.simulate(lambda rng: rng.die(6), compile=False, executor=pool)


def test_what_is_no_executor_is_refused():
    with pytest.raises(od.InputError, match=r"distributed.Client\(address\)"):
        od.simulate(lambda rng: rng.die(6), executor="tcp://127.0.0.1:8786")


@contextmanager
def dask(folder, *words, first="pass"):
    """One of Dask's own commands, on loopback."""
    code = f"{first}; from dask.__main__ import main; main()"
    words = *words, "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    with subprocess.Popen(
        [sys.executable, "-c", code, *words, "--scheduler-file", "scheduler.json"],
        cwd=folder,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def cluster(tmp_path_factory):
    """A client, and a function that adds a worker."""
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:
        scheduler = stack.enter_context(dask(folder, "scheduler", "--port", "0"))
        while not os.path.exists(file := folder / "scheduler.json"):
            assert scheduler.poll() is None
            time.sleep(0.1)
        client = stack.enter_context(Client(scheduler_file=str(file), set_as_default=False))

        def add_worker(first="pass"):
            count, words = len(client.nthreads()), ("worker", "--nthreads", "1", "--no-nanny")
            worker = stack.enter_context(dask(folder, *words, first=first))
            client.wait_for_workers(count + 1, timeout=120)
            return worker

        yield client, add_worker


def test_a_dask_cluster_gives_the_local_bits_and_survives_a_killed_worker(game, cluster, here):
    client, add_worker = cluster
    _, doomed = add_worker(), add_worker()

    def progress(done, expected):
        if done > 2e7:
            doomed.kill()

    run = od.simulate(game, trials=2e8, seed=1, executor=client, progress=progress)
    assert doomed.poll() is not None
    assert run == od.simulate(game, trials=2e8, seed=1)

    Path("checks.toml").write_text("[[check]]\nmodel = 'game.py'\nrtp = 9\ntrials = 1e5")
    for words in ("run game.py", "compare game.py -b scale=2", "check checks.toml"):
        words = *words.split(), "--seed", "1", "--json"
        far, near = here(*words, "--scheduler", client.scheduler.address), here(*words)
        assert far.status == near.status != 2
        figure = "verdicts" if "check" in words else "interval"
        assert json.loads(far.out)[figure] == json.loads(near.out)[figure]

    add_worker(first="import oddsmith; oddsmith.version.__version__ = '0.0.1'")
    with pytest.raises(od.BrokenCluster, match=r"A worker has oddsmith 0\.0\.1"):
        od.simulate(game, executor=client)


def test_a_scheduler_that_dies_ends_the_command_with_one_message(tmp_path):
    (tmp_path / "game.py").write_text("def game(rng):\n    return rng.die(6)\n")
    with dask(tmp_path, "scheduler", "--port", "0") as scheduler:
        file = tmp_path / "scheduler.json"
        while not (file.exists() and file.read_text().rstrip().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.1)
        words = "run", "game.py", "--no-compile", "--scheduler"
        with subprocess.Popen(
            [sys.executable, "-m", "oddsmith", *words, json.loads(file.read_text())["address"]],
            cwd=tmp_path,
            stderr=subprocess.PIPE,
            text=True,
        ) as run:
            try:
                assert "Waiting for workers" in run.stderr.readline()
                time.sleep(1)
                scheduler.kill()
                message = run.communicate(timeout=120)[1]
            finally:
                run.kill()
    assert run.returncode == 2
    assert "The executor failed" in message
    assert "Traceback" not in message


@pytest.mark.parametrize("compile", [True, False])
def test_a_script_on_random_gives_the_same_answer_on_dask(cluster, here, compile):
    Path("script.py").write_text(
        "from random import choice\nimport numpy as np\n"
        "NAMES, GEN = list({'a', 'bb', 'ccc'}), np.random.default_rng(1)\n"
        "def trial():\n    return len(choice(NAMES)) + GEN.integers(6)\n"
    )
    client, add_worker = cluster
    add_worker()
    trial, options = load_model("script.py"), {"trials": 200_000, "seed": 1, "compile": compile}
    assert od.simulate(trial, executor=client, **options) == od.simulate(trial, **options)
