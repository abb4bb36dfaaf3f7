import collections
import itertools
import math
import secrets
import time

import numpy as np
import pytest
from scipy import stats

import oddsmith as od

PRIZES = [1, 2, 3]
pytestmark = pytest.mark.filterwarnings("ignore::oddsmith.InterpretedWarning")


def prize(index):
    return PRIZES[index]  # the culprit


def out_of_range(rng):
    return prize(3 if rng.chance(1e-4) else 0)


def raises(rng):
    if rng.chance(1e-4):
        raise ValueError("too lucky")  # the culprit
    return 0


def returns_nan(rng):
    if rng.chance(1e-4):
        return math.nan  # the culprit
    return 0.5


def returns_none(rng):
    if rng.chance(1e-4):
        return None  # the culprit
    return 0


def never_stops(rng):
    if rng.chance(1e-4):
        while rng.die(6) < 7:  # the culprit
            pass
    return 0


@pytest.mark.parametrize("compile", [True, False])
@pytest.mark.parametrize(
    ("model", "what"),
    [
        (out_of_range, "raised IndexError"),
        (raises, "raised ValueError: too lucky"),
        (returns_nan, "returned NaN"),
        (returns_none, "returned None"),
        (never_stops, "still drawing after 50,000"),
    ],
)
def test_a_fault_says_where_when_and_how_to_replay(model, what, compile):
    first = od.play(lambda rng: rng.chance(1e-4), trials=10**6, seed=8).argmax()
    with pytest.raises(od.ModelError, match=what) as caught:
        od.simulate(model, seed=8, max_draws=50_000, compile=compile, workers=1 + compile)
    assert (caught.value.seed, caught.value.trial) == (8, first)
    assert "# the culprit" in str(caught.value)
    assert f"test_faults.py:{model.__name__} --seed 8 --trial {first}" in str(caught.value)
    with pytest.raises(od.ModelError, match=what) as again:
        od.replay(model, seed=8, trial=first, max_draws=50_000)
    assert again.value.draws[0].value is True


def test_every_trial_must_return_the_same_outputs():
    with pytest.raises(od.ModelError, match=r"returned \(1, 2\), where other trials return one"):
        od.simulate(lambda rng: (1, 2) if rng.chance(1e-4) else 0, seed=8)


def test_a_model_that_always_draws_for_ever():
    def model(rng):
        while rng.die(6):
            pass

    with pytest.raises(od.ModelError, match="still drawing after 10,000,000") as caught:
        od.simulate(model, seed=1)
    assert caught.value.trial == 0


def test_very_long_trials_are_not_faults():
    run = od.simulate(
        lambda rng: sum(rng.die(1) for _ in range(250_000)), trials=20, bounds=(0, 1e6)
    )
    assert (run.mean, run.compiled) == (250_000, True)


def test_an_outcome_outside_declared_bounds():
    with pytest.raises(od.ModelError, match="returned 9, outside the declared bounds of 0 to 5"):
        od.simulate(lambda rng: 9 if rng.chance(1e-4) else 1, bounds=(0, 5), seed=1)


TICKETS = itertools.count()


@pytest.mark.parametrize(
    "model",
    [
        lambda rng: stats.norm.rvs(),
        lambda rng: stats.norm.rvs() if rng.chance(1e-4) else 100 * rng.normal(),
        lambda rng: time.perf_counter(),
    ],
)
def test_other_randomness_is_caught(model):
    with pytest.raises(od.ModelError, match="Draw from `random`"):
        od.simulate(model, trials=10**5, seed=1)


def test_a_table_may_not_pick_its_own_seed():
    table = od.Discrete([1, 1])
    with pytest.raises(od.ModelError, match=r"rng\.draw"):
        od.simulate(lambda rng: table.sample() if rng.chance(1e-3) else 0, seed=1)


class Hero:
    def attack(self, rng):
        return rng.die(6)

    def make_up_a_name(self):
        return secrets.choice(["Ash", "Birch"])


WORTH = collections.defaultdict(lambda: 1, {6: 5})


@pytest.mark.parametrize(
    "model",
    [
        lambda rng: Hero().attack(rng),
        lambda rng: WORTH[rng.die(6)],
        lambda rng: 1 / (1 + np.exp(1000 * rng.normal())),
        lambda rng: np.random.default_rng(rng.below(2**63)).poisson(3),
    ],
)
def test_innocent_models_are_not_accused(model):
    assert od.simulate(model, trials=300, seed=1) == od.simulate(model, trials=300, seed=1)


def stateful_models():
    pity, deck, history, meter = 0, list(range(52)), [], np.zeros(1)

    def counts_misses(rng):
        nonlocal pity
        pity += 1
        return pity

    def shuffles_a_shared_deck(rng):
        rng.shuffle(deck)
        return deck[0]

    def rarely_remembers(rng):
        if rng.chance(1e-4):
            history.append(1)
        return len(history)

    def fills_a_meter(rng):
        meter[0] += rng.chance(1e-4)
        return rng.die(6) + meter[0]

    def keeps_a_default(rng, seen=[]):  # noqa: B006
        seen.append(rng.die(6))
        return len(seen)

    def takes_a_ticket(rng):
        return next(TICKETS)

    return (
        counts_misses,
        shuffles_a_shared_deck,
        rarely_remembers,
        fills_a_meter,
        keeps_a_default,
        takes_a_ticket,
    )


@pytest.mark.parametrize("model", stateful_models())
def test_state_between_trials_is_caught(model):
    with pytest.raises(od.ModelError, match=r"carries state.*Trials must be independent"):
        od.simulate(model, trials=10**5, seed=1)


def test_a_first_import_inside_a_model_is_no_change_of_state(tmp_path, monkeypatch):
    (tmp_path / "rules_imported_late.py").write_text("PAY = 7")
    monkeypatch.syspath_prepend(tmp_path)

    def game(rng):
        import rules_imported_late

        return rules_imported_late.PAY * rng.below(1) + 1

    assert od.simulate(game, trials=10, compile=False).mean == 1


@pytest.mark.parametrize("draws", [False, True])
def test_an_import_of_secrets_counts_only_where_code_uses_it(tmp_path, monkeypatch, draws):
    name, factor = f"effects_{draws}", "secrets.randbelow(2)" if draws else "2"
    (tmp_path / f"{name}.py").write_text(f"import secrets\ndef double(x): return {factor} * x\n")
    monkeypatch.syspath_prepend(tmp_path)
    effects = __import__(name)

    def model(rng):
        return getattr(effects, rng.choice(["double"]))(1)

    if draws:
        with pytest.raises(od.ModelError, match="draws from"):
            od.simulate(model, trials=1000)
    else:
        run = od.simulate(model, trials=1000)
        assert (run.mean, run.compiled) == (2, True)
