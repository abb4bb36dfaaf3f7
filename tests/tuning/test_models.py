import json

import pytest

import oddsmith as od
from examples.rare_bonus import spin
from oddsmith.compiler import program


def test_a_target_is_reached_without_recompiling(odds):
    """The error has an SD of a quarter of the tolerance, so this fails wrongly once in 1e6."""
    program._cache.clear()
    parameters = {"chance": (0.008, 0, 0.01), "prize": (50.0, 10, 100)}
    tuned = od.tune(spin, parameters, target=0.96, tolerance=0.02, seed=odds.seed)
    truth = od.exact(spin, params=tuned.parameters).mean
    assert abs(truth - 0.96) < 0.025
    assert len(program._cache) <= 2  # with and without declared bounds
    odds.mean(tuned.estimate, truth)


def test_a_seed_repeats_on_any_number_of_cores():
    one, two = (
        od.tune(spin, {"prize": (20, 0, 400)}, target=0.96, tolerance=0.05, seed=1, workers=n)
        for n in (1, 2)
    )
    assert one == two
    assert type(one.parameters["prize"]) is int


def test_a_target_outside_the_limits():
    tuned = od.tune(spin, {"prize": (20.0, 0, 50)}, target=0.96, seed=1)
    assert (tuned.status, tuned.reached, tuned.parameters) == (
        "outside limits",
        False,
        {"prize": 50},
    )
    assert "NOT reached: it lies outside the limits" in str(tuned)


@pytest.mark.parametrize(
    ("model", "limits", "says"),
    [
        (lambda rng, x: rng.die(x), (2, 1, 20), "Whole numbers may come no nearer"),
        (lambda rng, x: rng.die(6), (2.0, 1, 20), "No parameter was found"),
    ],
)
def test_a_target_that_cannot_be_met(model, limits, says):
    tuned = od.tune(model, {"x": limits}, target=4.2, max_trials=1e7, seed=1)
    assert (tuned.status, says in str(tuned)) == ("not reached", True)


def test_the_best_whole_number():
    def total(rng, stick):
        points = 0
        while points < stick:
            points += rng.die(6)
        return points if points <= 21 else 0

    best = max(range(1, 22), key=lambda stick: od.exact(total, params={"stick": stick}).mean)
    tuned = od.tune(total, {"stick": (8, 1, 21)}, maximize=True, seed=1)
    assert (tuned.parameters, tuned.status) == ({"stick": best}, "improved")


def test_a_minimum():
    def cost(rng, x, y):
        return 0, (x - 1.3) ** 2 + 3 * (y + 0.5) ** 2 + rng.die(20)

    limits = {"x": (-3.0, -5, 5), "y": (4.0, -5, 5)}
    tuned = od.tune(cost, limits, minimize=True, output=1, max_trials=1e7, seed=1)
    assert tuned.parameters == pytest.approx({"x": 1.3, "y": -0.5}, abs=0.1)


@pytest.mark.parametrize(
    ("parameters", "options", "message"),
    [
        ({"prize": (1, 0, 2)}, {}, "Give one of"),
        ({"prize": (1, 0, 2)}, {"target": 1, "maximize": True}, "Give one of"),
        ({"prize": (0, 2)}, {"target": 1}, r"\(start, low, high\)"),
        ({"prize": (3, 0, 2)}, {"target": 1}, "low <= start <= high"),
        ({"price": (1, 0, 2)}, {"target": 1}, "Did you mean 'prize'"),
        ({"prize": (1, 0, 2)}, {"target": 1, "params": {"prize": 1}}, "both"),
    ],
)
def test_mistakes(parameters, options, message):
    with pytest.raises(od.InputError, match=message):
        od.tune(spin, parameters, **options)


def test_the_command(oddsmith):
    words = "tune", "examples/rare_bonus.py", "--target", "96%", "--tolerance", 0.05, "--seed", 1
    status, out, _ = oddsmith(*words, "--tune", "prize=20:0:400", "--json")
    expected = od.tune(spin, {"prize": (20, 0, 400)}, target=0.96, tolerance=0.05, seed=1)
    assert (status, json.loads(out)["parameters"]) == (1 - expected.reached, expected.parameters)
    assert oddsmith(*words, "--tune", "prize=20:0:30").status == 1
    assert oddsmith(*words, "--tune", "prize=20").status == 2


@pytest.mark.parametrize("seed", [0, 5, 6])
def test_a_near_miss_is_not_called_reached(seed):
    """The nearest whole number misses by 0.045. On these seeds an estimate falls within 0.04."""

    def game(rng, n):
        return n * 0.1 + rng.die(6) - 3.5

    options = {"target": 0.955, "tolerance": 0.04, "max_trials": 1e6, "seed": seed}
    assert od.tune(game, {"n": (3, 0, 20)}, **options).status == "not reached"


def test_a_target_past_a_dip_is_not_outside_the_limits():
    def game(rng, x):
        return (x - 1) * (x - 1) * (4 - x) + rng.die(6) - 3.5

    tuned = od.tune(game, {"x": (0.5, 0.5, 4)}, target=3, tolerance=0.02, max_trials=1e7, seed=0)
    assert tuned.status == "reached"
    assert od.exact(game, params=tuned.parameters).mean == pytest.approx(3, abs=0.02)
