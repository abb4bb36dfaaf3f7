import re

import pytest

TESTS = """
import pytest

@pytest.mark.parametrize("n", range(4))
def test_die(odds, n):
    first = odds.mean(odds.rng.integers(1, 7, 1000), 3.5, bounds=(1, 6))
    second = odds.rate(5, 10, 0.5)
    with open(f"seen{n}", "w") as file:
        print(odds.seed, first.estimate, first.alpha, second.alpha, file=file)
"""


def seen(pytester, *options):
    for file in pytester.path.glob("seen*"):
        file.unlink()
    result = pytester.runpytest_subprocess(*options)
    assert result.ret == 0
    return {file.name: file.read_text().split() for file in pytester.path.glob("seen*")}, result


def test_verdicts_do_not_depend_on_what_else_runs(pytester):
    pytester.makepyfile(TESTS)
    whole, result = seen(pytester)
    summary = "odds: 8 statistical checks with --odds-seed=0 spent 2.7e-06 of * 0.001"
    result.stdout.fnmatch_lines([summary])
    assert len({figures[0] for figures in whole.values()}) == 4
    assert [*map(float, whole["seen0"][2:])] == pytest.approx([1e-6 / 2, 1e-6 / 6])
    assert seen(pytester, "-k", "2")[0] == {"seen2": whole["seen2"]}
    spread, result = seen(pytester, "-n", "2")
    assert spread == whole
    result.stdout.fnmatch_lines([summary])


def test_a_random_seed_is_shared_by_workers_and_can_be_repeated(pytester):
    pytester.makepyfile(TESTS)
    first, result = seen(pytester, "-n", "2", "--odds-seed=random")
    option = re.search(r"--odds-seed=\d+", result.stdout.str())[0]
    assert option != "--odds-seed=0"
    assert seen(pytester, option)[0] == first


def test_failures(pytester):
    pytester.makepyfile(
        test_it="""
        import pytest

        def test_loaded(odds):
            odds.rate(600, 1000, 0.5)

        def test_inconclusive(odds):
            odds.rate(5, 10, 0.5, detect=0.01)

        @pytest.mark.odds(checks=2)
        def test_declared(odds):
            assert odds.rate(5, 10, 0.5).alpha == odds.rate(5, 10, 0.5).alpha == 5e-7

        @pytest.mark.odds(checks=1)
        def test_too_many(odds):
            odds.rate(5, 10, 0.5)
            odds.rate(5, 10, 0.5)
        """
    )
    result = pytester.runpytest_subprocess("--odds-seed=7")
    result.assert_outcomes(passed=1, failed=3)
    result.stdout.fnmatch_lines(["*Repeat it with: pytest test_it.py::test_loaded --odds-seed=7"])


def test_overspending_fails_the_run(pytester):
    pytester.makepyfile("def test_greedy(odds): odds.rate(5, 10, 0.5, alpha=0.05)")
    result = pytester.runpytest_subprocess()
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*overspent*"])


def test_a_run_that_does_not_use_it_loads_next_to_nothing(pytester):
    pytester.makepyfile(
        """
        import sys

        def test_quiet():
            ours = {name for name in sys.modules if name.startswith("oddsmith")}
            assert {it[9:] for it in ours} == {"", "errors", "pytest_plugin", "shell", "version"}
            assert not {"numpy", "numba", "scipy"} & sys.modules.keys()
        """
    )
    result = pytester.runpytest_subprocess("-p", "no:hypothesispytest")
    result.assert_outcomes(passed=1)
    assert "odds:" not in result.stdout.str()


@pytest.mark.parametrize("seed", ["5", '"5"'])
def test_settings_may_be_numbers_in_toml(pytester, seed):
    pytester.makepyfile(TESTS)
    pytester.makepyprojecttoml(
        f"[tool.pytest]\nodds_seed = {seed}\nodds_budget = 0.01\nodds_capacity = 10"
    )
    seen(pytester)[1].stdout.fnmatch_lines(["odds: 8 * --odds-seed=5 spent 0.0027 of * 0.01"])
