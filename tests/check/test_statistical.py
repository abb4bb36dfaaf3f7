import math
import pickle
import re
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import oddsmith as od
from examples.two_dice import larger_of_two
from oddsmith import check
from oddsmith.stats.bounds import betting, chernoff
from verification import games

DIE = dict.fromkeys(range(1, 7), 1)
GAME_B = games.B.ordinary | {games.B.jackpot: 1e-7}


def loaded(rng):
    return 6 if rng.chance(0.01) else rng.die(6)


@pytest.mark.parametrize("method", [None, "gaffke", "betting", "normal"])
def test_a_fair_die_passes_and_a_loaded_one_fails(odds, method):
    odds.mean(od.simulate(lambda rng: rng.die(6), seed=odds.seed), DIE, method=method)
    verdict = check.mean(od.simulate(loaded, seed=41), DIE, method=method)
    assert (verdict.status, bool(verdict), verdict.method) == ("fail", False, method or "chernoff")


def test_a_verdict_shows_all_its_figures():
    run = od.simulate(loaded, seed=41)
    text = str(check.mean(run, 3.5, delta=0.001, delta_source="rounded"))
    for part in (
        "FAIL",
        "theory      3.5",
        "1,000,000 trials",
        "standard error 0.0017",
        "alpha 1e-06",
    ):
        assert part in text
    for part in ("threshold   0.009", "0.001 (rounded)", "catches     a bias of 0.012", "seed=41"):
        assert part in text


def test_samples_counts_and_a_run_agree():
    run, samples = od.simulate(loaded, seed=1), od.play(loaded, trials=10**6, seed=1)
    forms = run, samples, samples.tolist(), iter(samples.tolist()), dict(run.histogram)
    assert len({check.mean(each, 3.5, bounds=(1, 6)).interval for each in forms}) == 1


def test_the_textbook_rule():
    samples = np.array([1.0, 2, 4, 9] * 25)
    limit = stats.norm.isf(0.025) * stats.sem(samples) + 0.1
    options = {"method": "normal", "alpha": 0.05, "delta": 0.1, "delta_source": "test"}
    verdict = check.mean(samples, 4 + limit - 1e-9, **options)
    assert (verdict.status, verdict.threshold) == ("pass", pytest.approx(limit))
    assert not check.mean(samples, 4 - limit - 1e-9, **options)


def test_an_unseen_jackpot_is_no_failure(odds):
    samples = od.Discrete(games.B.ordinary).counts(3 * 10**7, seed=odds.seed)  # 1 run in 20 is so
    assert check.mean(samples, 0.96, method="normal").status == "fail"
    odds.mean(samples, 0.96, bounds=(0, games.B.jackpot))
    odds.mean(samples, GAME_B)
    assert check.mean(samples, 0.96).status == "inconclusive"


@pytest.mark.parametrize("samples", [[1, 2], [5], [2, 2, 2]])
def test_a_tiny_sample_is_no_failure(samples):
    assert check.mean(samples, 3.5).status != "fail"


def test_detect_asks_for_the_trials_that_pass(odds):
    verdict = check.mean(od.simulate(larger_of_two, trials=10**4, seed=1), 161 / 36, detect=0.02)
    assert verdict.status == "inconclusive"
    assert verdict.trials_needed == pytest.approx((2 * 4.8916 * 1.4041 / 0.02) ** 2, rel=0.05)
    run = od.simulate(larger_of_two, trials=verdict.trials_needed, seed=odds.seed)
    odds.mean(run, 161 / 36, detect=0.02, alpha=1e-6)


def test_trials_needed_matches_published_sizes():
    assert check.trials_needed(32.6, detect=0.01) == pytest.approx(4.05e8, rel=0.01)
    assert check.trials_needed(GAME_B, detect=0.01, method="normal") == pytest.approx(
        1.43e9, rel=0.01
    )
    assert check.trials_needed(32.6, detect=0.01, to_pass=True) == pytest.approx(1.017e9, rel=0.01)
    trials = check.trials_needed(rate=0.25, detect=0.01)
    failing = stats.binom.isf(0.5e-6, trials, 0.25)
    assert 0.9 <= stats.binom.sf(failing, trials, 0.26) < 0.92


@pytest.mark.parametrize(("trials", "chance"), [(20, 0.15), (1000, 1e-4), (500, 0.5)])
def test_a_rate_fails_just_where_the_binomial_test_does(trials, chance):
    for hits in range(0, trials + 1, 1 + trials // 250):
        tails = stats.binom.cdf(hits, trials, chance), stats.binom.sf(hits - 1, trials, chance)
        verdict = check.rate(hits, trials, chance, alpha=0.01)
        assert verdict.p_value == pytest.approx(min(1, 2 * min(tails)), rel=1e-9, abs=1e-300)
        assert bool(verdict) == (2 * min(tails) >= 0.01)


def test_the_bias_that_a_rate_catches():
    bias = check.rate(3, 1000, 0.002, alpha=0.001).detectable
    failing = [hits for hits in range(60) if not check.rate(hits, 1000, 0.002, alpha=0.001)]
    assert stats.binom.pmf(failing, 1000, 0.002 + bias).sum() == pytest.approx(0.9)


def test_rows_of_one_round_are_grouped(odds):
    rows, rounds = np.repeat(odds.rng.integers(0, 10, 2000), 25), np.repeat(np.arange(2000), 25)
    grouped = odds.mean(rows, 4.5, rounds=rounds, bounds=(0, 9))
    assert (grouped.trials, grouped.estimate) == (2000, pytest.approx(rows.mean()))
    assert grouped.standard_error == pytest.approx(
        5 * check.mean(rows, 4.5).standard_error, rel=1e-3
    )


def test_stakes_give_the_ratio_of_totals(odds):
    stakes = odds.rng.choice([0.2, 1, 50], 10**5)
    wins = stakes * 2 * (odds.rng.random(10**5) < 0.48)
    verdict = odds.mean(wins, 0.96, stakes=stakes, bounds=(0, 2))
    assert verdict.estimate == pytest.approx(wins.sum() / stakes.sum())
    assert not check.mean(np.minimum(wins, 90), 0.96, stakes=stakes, bounds=(0, 2))


def test_a_distribution_against_an_exact_result(odds):
    theory = od.exact(larger_of_two)
    verdict = odds.distribution(od.simulate(larger_of_two, seed=odds.seed), theory)
    assert [tier.expected for tier in verdict.tiers] == [n / 36 for n in range(1, 12, 2)]
    same_mean = {2: 2700, 3: 5000, 4: 8600, 5: 8000, 6: 10700, 1: 1000}
    assert not check.distribution(same_mean, theory)


def test_tiers_labels_and_counts(odds):
    verdict = odds.distribution(odds.rng.integers(1, 7, 600), DIE, tiers=[2, 5])
    labels = [(tier.label, round(6 * tier.expected)) for tier in verdict.tiers]
    assert labels == [("under 2", 1), ("2 to under 5", 3), ("5 or more", 2)]
    loot, plain = od.Discrete({"a": 1, "b": 3}), od.Discrete([1, 0, 3])
    odds.distribution(loot.sample(1000, seed=odds.seed), loot)
    odds.distribution(plain.counts(10**12, seed=odds.seed), plain)
    odds.distribution([0.1 + 0.2, 0.5], {Fraction(3, 10): 0.5, 0.5: 0.5})


def test_a_bias_spread_thinly_is_caught_by_chi_square():
    verdict = check.distribution([10_200, 9800] * 26, [1] * 52)
    assert {tier.status for tier in verdict.tiers} == {"pass"}
    assert (verdict.status, "chi-square gives" in verdict.reason) == ("fail", True)


@pytest.mark.parametrize(
    "verdict",
    [
        lambda: check.mean([], 0),
        lambda: check.mean({1: 0}, 1),
        lambda: check.mean([1, math.nan], 1),
        lambda: check.mean([1, None], 1),
        lambda: check.mean([1, math.inf], 1, method="normal"),
        lambda: check.mean([3], 3, method="normal"),
        lambda: check.mean([3, 4, 3.5], DIE),
        lambda: check.rate(0, 0, 0.5),
        lambda: check.rate(1, 10**6, 0, delta=0.1, delta_source="wide"),
        lambda: check.distribution([], DIE),
        lambda: check.distribution([1, math.nan], DIE),
        lambda: check.distribution([1, 2, 7], DIE, tiers=[3]),
        lambda: check.distribution({"a": 9, "b": 1}, {"a": 1, "b": 0}),
    ],
)
def test_what_never_passes(verdict):
    assert not verdict()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: check.mean([1], 1, delta=0.01), "needs a delta_source"),
        (lambda: check.mean([1], 1, delta=0.1, delta_source="x", detect=0.1), "above delta"),
        (lambda: check.mean([1], 1, alpha=5), "false-alarm rate"),
        (lambda: check.mean([1, 9], 1, bounds=(0, 5)), "outside the bounds"),
        (lambda: check.mean([1, 2], 1, method="betting"), "needs both bounds"),
        (lambda: check.mean([1, 2], 1, method="chernoff"), "whole table"),
        (lambda: check.mean(["1"], 1), "sequence of numbers"),
        (lambda: check.mean(0.96, 0.96), "with `close`"),
        (lambda: check.mean([1, 2], 1, stakes=[1, 0]), "free spin"),
        (lambda: check.rate(5, 3, 0.5), "at most 3"),
        (lambda: check.rate(1, 3, 15), "Write 15 % as 0.15"),
        (lambda: check.distribution([1], {1: 0.5, 2: 0.4}), "add up to 0.9"),
        (lambda: check.batch([]), "at least one"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(od.InputError, match=message):
        call()


def test_holm_hands_on_what_bonferroni_does_not():
    verdicts = [check.rate(hits, 10_000, 0.5) for hits in (5300, 5117, 5000)]  # p = 2e-9, 0.02, 1
    verdicts.append(check.close(1, 1))
    holm, bonferroni = (check.batch(verdicts, alpha=0.05, method=m) for m in ("holm", "bonferroni"))
    assert [each.status for each in holm] == ["fail", "fail", "pass", "pass"]
    assert [each.status for each in bonferroni] == ["fail", "pass", "pass", "pass"]
    assert [each.alpha for each in holm] == [0.05 / 3, 0.025, 0.05, None]
    assert not holm
    assert pickle.loads(pickle.dumps(holm)) == holm


def test_chernoff_against_its_closed_form_for_a_coin():
    below, above = chernoff(np.array([0.0, 1]), np.array([0.9, 0.1]), 1000, 1e-3)
    for share in (0.1 - below, 0.1 + above):
        assert 1000 * stats.entropy([share, 1 - share], [0.1, 0.9]) == pytest.approx(math.log(2000))


def test_betting_against_wealth_multiplied_out():
    values = np.array([0.0, 1, 5])
    low, _ = betting(values, values, np.array([50.0, 30, 20]), (0, 5), 0.05)
    stakes = [0.9, 0.75, *(2.0**-power for power in range(1, 23))]
    outcomes = [0] * 50 + [1] * 30 + [5] * 20
    wealth = [math.prod(1 + stake * (x - low) / low for x in outcomes) for stake in stakes]
    assert np.mean(wealth) == pytest.approx(40)


def test_trials_needed_allows_for_a_rare_jackpot():
    trials = check.trials_needed(GAME_B, detect=0.01)
    typical = {outcome: round(chance * trials) for outcome, chance in GAME_B.items()}
    assert check.mean(typical, 0.96, bounds=(0, 192_000)).detectable == pytest.approx(
        0.01, rel=0.01
    )


def test_a_sample_of_zeros_and_ones_keeps_its_caveat():
    assert "Give bounds" in check.batch([check.mean([0, 1] * 100, 0.5)])[0].caveat
    assert check.mean(np.array([True, False] * 50), 0.5).caveat is None


@pytest.mark.parametrize("expected", [5, 5.1])
def test_constant_samples_without_bounds_rule_out_nothing(expected):
    assert check.mean([5.0, 5.0], expected, detect=1).status == "inconclusive"


def test_grouping_hides_no_impossible_outcome():
    table, wins = {0: 0.5, 2: 0.5}, [0, 2] * 50
    assert "rules out" in check.mean([*wins, 1], table, stakes=[1] * 101).reason
    assert "rules out" in check.mean([*wins, 1], table, rounds=range(101)).reason
    assert check.mean(wins, table, rounds=np.arange(100) // 2, stakes=[1] * 100)


def test_tiers_that_agree_to_six_digits_stay_apart():
    table = {1_000_001: 0.5, 1_000_002: 0.4, 1_000_003: 0.1}
    verdict = check.distribution({1_000_001: 900, 1_000_003: 100}, table, tiers=list(table))
    assert (verdict.status, len(verdict.tiers)) == ("fail", 3)


def test_a_missing_value_of_pandas_fails():
    assert check.distribution([1, pd.NA], DIE).status == "fail"


@pytest.mark.parametrize(
    "call",
    [
        lambda: check.distribution([1] * 50, DIE, tiers=[10]),
        lambda: check.distribution([1] * 50, DIE, tiers=[3, math.nan]),
        lambda: check.distribution(pd.DataFrame({1: [5], 2: [7]}), DIE),
        lambda: check.distribution(np.ma.array([1, 2], mask=[0, 1]), DIE),
        lambda: check.trials_needed(np.arange(100), detect=0.01),
        lambda: check.trials_needed(1, detect=None),
        lambda: check.rate(0, 20, 0.15, bounds=3),
    ],
)
def test_what_would_be_misread_is_refused(call):
    with pytest.raises(od.InputError):
        call()


@pytest.mark.parametrize("checked", [check.mean, check.distribution])
def test_a_series_of_counts_is_never_read_as_samples(checked):
    rolls = pd.DataFrame({"face": np.repeat([1, 2, 3, 4, 5, 6], [3, 4, 3, 4, 3, 4])})
    counted = rolls.face.value_counts()
    for tally in (
        *(counted, rolls.groupby("face").size(), counted.rename("times")),
        *(pd.Series(counted.to_dict()), counted.rename("times").astype(float)),
    ):
        with pytest.raises(od.InputError, match=r"counts or samples.*to_dict.*to_numpy"):
            checked(tally, DIE)
        assert checked(tally.to_dict(), DIE).trials == 21
    with pytest.raises(od.InputError, match="proportions"):
        checked(rolls.face.value_counts(normalize=True), DIE)
    assert checked(rolls.face, DIE).trials == 21
    many = pd.concat([rolls] * 100, ignore_index=True)
    assert checked(many.face[many.face.index % 2 == 0], DIE).trials == 1050


@pytest.mark.parametrize("checked", [check.mean, check.distribution])
def test_float32_samples_are_the_outcomes_that_they_were_rounded_from(checked):
    table = {0: 1, 0.1: 1, Fraction(1, 3): 1}
    samples = np.repeat([0, 0.1, 1 / 3], 100).astype(np.float32)
    for data in samples, samples.tolist(), pd.Series(samples).value_counts().to_dict():
        assert checked(data, table, bounds=(0, 1 / 3))
    assert checked(np.full(100, 0.1, np.float32), {0.1: 1})
    assert checked(samples, dict.fromkeys(np.unique(samples), 1))
    assert "rules out" in checked(np.append(samples, np.float32(0.100001)), table).reason


def test_float32_samples_may_touch_their_bounds():
    assert check.mean(np.tile(np.float32([0, 0.1]), 100), 0.05, bounds=(0, 0.1))


def test_a_pass_says_what_it_could_not_have_seen():
    samples = {0: 57_000, 2: 43_000}
    assert "gap is large" in check.mean(samples, 0.96, bounds=(0, 5000)).reason
    verdict = check.mean(samples, 0.86, bounds=(0, 2))
    assert f"one under {verdict.detectable:.2g} could be missed" in verdict.reason


def test_a_shortfall_in_bare_samples_names_the_least_prize_that_explains_it():
    samples = {0: 600_000, 2: 400_000}
    verdict = check.mean(samples, 0.96)
    assert verdict.status == "inconclusive"
    assert "bounds=" in verdict.reason
    prize = float(re.search(r"A prize of ([\d,]+) or more", verdict.reason)[1].replace(",", ""))
    # A prize that is due ln(2 / alpha) times is missed with the chance alpha / 2.
    assert prize == pytest.approx(0.16 * 10**6 / math.log(2e6), rel=0.05)
    assert check.mean(samples, 0.96, bounds=(0, 0.98 * prize)).status == "fail"
    assert check.mean(samples, 0.96, bounds=(0, 1.02 * prize)).status != "fail"


def test_an_excess_fails_unless_an_unseen_loss_could_explain_it():
    assert check.mean({0: 400_000, 2: 600_000}, 0.96).status == "fail"
    verdict = check.mean({-1: 400_000, 1: 600_000}, -0.04)
    assert verdict.status == "inconclusive"
    assert re.search(r"An outcome of -[\d,]+ or less", verdict.reason)
    assert check.mean({-1: 400_000, 1: 600_000}, -0.04, bounds=(-1, None)).status == "fail"


@pytest.mark.parametrize("bounds", [(0, 1e5), None])
def test_spins_that_never_pay_do_not_pass(bounds):
    verdict = check.mean(np.zeros(10**5), 0.937, bounds=bounds, alpha=1e-3)
    assert verdict.status == "inconclusive"


def test_a_mean_that_could_be_double_says_how_many_trials_would_pin_it():
    def verdict(trials):
        return check.mean({0: trials // 2, 2: trials // 2}, 1, bounds=(0, 10**4))

    assert "zero, or double" in (loose := verdict(1000)).reason
    assert verdict(loose.trials_needed)
    assert not verdict(loose.trials_needed // 2)


def test_the_reason_names_the_bias_that_the_verdict_can_detect():
    verdict = od.check.rate(0, 20, 0.15)
    assert f"under {verdict.detectable:.2g} could be missed" in verdict.reason
