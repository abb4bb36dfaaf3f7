"""The draws of `random` and NumPy: their distributions, types and errors, beside the originals."""

import copy
import random
import sys
from collections import Counter, deque
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy import stats
from twins import assert_compiles, compare_twins

import oddsmith as od
from oddsmith.model.drawing.c_draws import NAMES
from oddsmith.model.drawing.quick import QuickTrials
from oddsmith.model.drawing.rng import Rng
from oddsmith.model.drawing.seeded import SeededTrial

GEN, OWN, LEGACY = np.random.default_rng(), random.Random(), np.random.RandomState()
TRIALS = 100_000
ALPHA = 1e-6  # for each of some 60 distributions
pytestmark = pytest.mark.filterwarnings("ignore::oddsmith.InterpretedWarning")


def table(*weights):
    return stats.rv_discrete(values=(range(len(weights)), np.divide(weights, sum(weights))))


def pair(items):
    return 3 * items[0] + items[1]


IN_TURN = table(0, 1 / 6 * 2 / 5, 1 / 6 * 3 / 5, 2 / 6 / 4, 0, 2 / 6 * 3 / 4, 1 / 6, 2 / 6, 0)
LAWS = {
    "randint": (lambda: random.randint(-2, 3), stats.randint(-2, 4)),
    "randrange": (lambda: random.randrange(7), stats.randint(0, 7)),
    "randrange by steps": (lambda: (random.randrange(10, 0, -3) - 1) // 3, stats.randint(0, 4)),
    "getrandbits": (lambda: OWN.getrandbits(3), stats.randint(0, 8)),
    "choice": (lambda: random.choice([0, 1, 1, 2]), table(1, 2, 1)),
    "choices": (lambda: random.choices(range(4), [1, 0, 2.5, 4])[0], table(1, 0, 2.5, 4)),
    "cum_weights": (lambda: random.choices((0, 1), cum_weights=[1, 4], k=2)[1], table(1, 3)),
    "sample": (lambda: pair(random.sample(range(3), 2)), table(0, 1, 1, 1, 0, 1, 1, 1, 0)),
    "sample of many": (lambda: random.sample(range(200), 9)[8], stats.randint(0, 200)),
    "sample by counts": (
        lambda: sum(random.sample([1, 0], 4, counts=[5, 7])),
        stats.hypergeom(12, 5, 4),
    ),
    "random": (lambda: random.random(), stats.uniform()),
    "uniform downward": (lambda: random.uniform(5, 2), stats.uniform(2, 3)),
    "gauss": (lambda: random.gauss(3, 2), stats.norm(3, 2)),
    "lognormvariate": (lambda: random.lognormvariate(1, 0.5), stats.lognorm(0.5, scale=np.e)),
    "expovariate": (lambda: random.expovariate(4), stats.expon(scale=0.25)),
    "paretovariate": (lambda: random.paretovariate(3), stats.pareto(3)),
    "weibullvariate": (lambda: random.weibullvariate(2, 1.5), stats.weibull_min(1.5, scale=2)),
    "gammavariate": (lambda: random.gammavariate(2.5, 3), stats.gamma(2.5, scale=3)),
    "small gammavariate": (lambda: random.gammavariate(0.2, 1), stats.gamma(0.2)),
    "betavariate": (lambda: random.betavariate(0.5, 3), stats.beta(0.5, 3)),
    "triangular": (lambda: random.triangular(1, 5, 2), stats.triang(0.25, 1, 4)),
    "triangular downward": (lambda: random.triangular(5, 1), stats.triang(0.5, 1, 4)),
    "NumPy's randint": (lambda: np.random.randint(1, 6), stats.randint(1, 6)),
    "randint with a size": (lambda: LEGACY.randint(6, size=(4, 5))[3, 4], stats.randint(0, 6)),
    "integers": (lambda: GEN.integers(1, 6, endpoint=True), stats.randint(1, 7)),
    "rand": (lambda: np.random.rand(20)[-1], stats.uniform()),
    "randn": (lambda: np.random.randn(2, 9)[1, 8], stats.norm()),
    "NumPy's uniform": (lambda: np.random.uniform(2, 5, 3)[1], stats.uniform(2, 3)),
    "normal": (lambda: GEN.normal(loc=1, scale=3), stats.norm(1, 3)),
    "exponential": (lambda: GEN.exponential(2, size=2)[1], stats.expon(scale=2)),
    "choice of an int": (lambda: np.random.choice(5), stats.randint(0, 5)),
    "choice by p": (lambda: GEN.choice([0, 1, 2], p=[0.2, 0, 0.8]), table(1, 0, 4)),
    "choice of strings": (
        lambda: (np.random.choice(["H", "T"], 6) == "H").sum(),
        stats.binom(6, 0.5),
    ),
    "choice among cards": (lambda: len(np.random.choice([2, 10, "J"])) - 1, table(2, 1)),
    "choice in turn": (lambda: pair(GEN.choice(3, 2, False, [1 / 6, 2 / 6, 3 / 6])), IN_TURN),
    "permutation": (lambda: pair(GEN.permutation(3)), table(0, 1, 1, 1, 0, 1, 1, 1, 0)),
    "binomial": (lambda: GEN.binomial(10, 0.8), stats.binom(10, 0.8)),
    "binomials": (lambda: GEN.binomial(50, 0.9, 3)[2], stats.binom(50, 0.9)),
    "choices by p": (lambda: GEN.choice(3, (2, 2), p=[0.2, 0, 0.8])[1, 1], table(1, 0, 4)),
    "large binomial": (lambda: np.random.binomial(10**6, 0.3), stats.binom(10**6, 0.3)),
    "poisson": (lambda: np.random.poisson(2.5, 2)[1], stats.poisson(2.5)),
    "large poisson": (lambda: GEN.poisson(400), stats.poisson(400)),
    "geometric": (lambda: GEN.geometric(0.1), stats.geom(0.1)),
    "hypergeometric": (lambda: GEN.hypergeometric(17, 23, 7), stats.hypergeom(40, 17, 7)),
    "multinomial": (lambda: GEN.multinomial(9, [0.2, 0.3, 0.5])[1], stats.binom(9, 0.3)),
    "beta": (lambda: GEN.beta(2, 5), stats.beta(2, 5)),
    "gamma": (lambda: np.random.gamma(3, 2), stats.gamma(3, scale=2)),
    "lognormal": (lambda: GEN.lognormal(0, 0.5), stats.lognorm(0.5)),
    "NumPy's triangular": (lambda: GEN.triangular(1, 2, 5), stats.triang(0.25, 1, 4)),
}
LEFT_TO_THE_LIBRARY = {
    "zipf": (lambda: np.random.zipf(3), stats.zipf(3)),
    "arrays of ends": (lambda: GEN.integers([1, 5], [3, 9])[1], stats.randint(5, 9)),
    "huge range": (lambda: random.randrange(2**80) >> 77, stats.randint(0, 8)),
    "vonmisesvariate": (lambda: random.vonmisesvariate(0, 0), stats.uniform(0, 2 * np.pi)),
    "SciPy": (lambda: stats.expon.rvs(), stats.expon()),
}


def fit(values, law):
    """The p-value of the counts between the law's quantiles."""
    edges = np.unique(law.ppf(np.linspace(0.002, 0.998, 40)))
    edges = edges[law.sf(edges) > 1e-9]
    counts = np.bincount(np.searchsorted(edges, values), minlength=len(edges) + 1)
    return stats.chisquare(counts, len(values) * np.diff([0, *law.cdf(edges), 1])).pvalue


@pytest.mark.parametrize("name", LAWS)
def test_a_draw_has_its_law_and_compiles(name):
    model, law = LAWS[name]
    assert_compiles(model, trials=200)
    values = od.play(model, trials=TRIALS, seed=1)
    assert fit(values, law) > ALPHA
    assert law.support()[0] <= values.min() <= values.max() <= law.support()[1]


@pytest.mark.parametrize("name", LEFT_TO_THE_LIBRARY)
def test_any_other_draw_has_its_law_and_replays(name):
    model, law = LEFT_TO_THE_LIBRARY[name]
    values = od.play(model, trials=3000, seed=1, workers=1)
    assert fit(values, law) > ALPHA
    assert od.replay(model, seed=1, trial=2999).value == values[-1]


def test_the_fit_can_fail():
    assert fit(od.play(lambda: random.randint(1, 6), trials=5000), stats.randint(1, 6)) < ALPHA


CALLS = [
    *("random.randint(3, 2)", "random.randint(2, 2)", "random.randint(1.5, 6)"),
    *("random.randrange(0)", "random.randrange(1, 9, 0)", "random.randrange(9, step=2)"),
    *("random.randrange(1, 9, -1)", "random.getrandbits(-1)", "random.getrandbits(0)"),
    *("random.choice([])", "random.choice('a')", "random.choice({1, 2})", "random.choice({0: 1})"),
    *("random.sample([1], 2)", "random.sample({1, 2}, 1)", "random.sample('ab', -1)"),
    *("random.sample(deque([1]), 1)", "random.sample([1], 1, counts=[1, 2])"),
    *("random.sample([], 0)", "random.choices([])", "random.choices([], k=0)"),
    *("random.choices('ab', [1])", "random.choices('ab', [0, 0])", "random.choices('ab', 2)"),
    *("random.choices('ab', [1, 1], cum_weights=[1, 2])", "random.choices('ab', iter([1, 2]))"),
    *("random.choices('ab', [Fraction(1, 3), 1], k=3)", "random.choices([], [])"),
    *("random.shuffle((1, 2))", "random.shuffle(x=[1, 2])", "random.uniform(1, 1)"),
    *("random.gauss()", "random.gauss(mu=1, sigma=-1)", "random.expovariate(0)"),
    *("random.gammavariate(0, 1)", "random.betavariate(1, 0)", "random.triangular(2, 2, 2)"),
    *("random.random(3)", "random.randbytes(4)"),
    *("np.random.randint(3, 3)", "np.random.randint(0)", "np.random.randint(5)"),
    *(
        "np.random.randint(5, size=0)",
        "np.random.randint(5, size=-1)",
        "np.random.randint(1.0, 5.0)",
    ),
    *("np.random.randint(5, size=(2, 3), dtype=np.uint8)", "np.random.randint(5, size=())"),
    *("GEN.integers(5)", "GEN.integers(5, 5)", "GEN.integers(5, 5, endpoint=True)"),
    *("GEN.integers(5, size=[2, 20])", "GEN.integers(2, dtype=bool)", "GEN.integers(5, size=2.0)"),
    *("GEN.random()", "GEN.random((2, 3))", "GEN.random(2, np.float32)", "np.random.rand()"),
    *("np.random.rand(2, 0)", "np.random.random_sample(3)", "np.random.ranf()"),
    *("GEN.choice([])", "GEN.choice(0)", "GEN.choice([], 0)", "GEN.choice(3)", "GEN.choice('ab')"),
    *("GEN.choice([1, 2])", "GEN.choice([1, 2.5], 3)", "np.random.choice(['a', 'b'])"),
    *("GEN.choice([1, 2], (2, 2))", "GEN.choice([[1, 2], [3, 4]])", "GEN.choice([None, None])"),
    *("np.random.choice([(1, 2), (3, 4)])", "GEN.choice(2, 3, replace=False)"),
    *("GEN.choice(2, p=[0.5, 0.6])", "GEN.choice(2, p=[1.5, -0.5])", "GEN.choice(2, p=[1])"),
    *("GEN.choice(2, 2, False, [1, 0])", "GEN.choice(3, p=np.float32([0.1, 0.2, 0.7]))"),
    *("GEN.permutation(4)", "GEN.permutation(['a', 'b'])", "GEN.permutation(np.eye(3))"),
    *("GEN.permutation(0)", "GEN.shuffle(np.eye(2), axis=1)", "np.random.shuffle([1, 2])"),
    *("GEN.binomial(5, 0.5)", "GEN.binomial(5, 1.1)", "GEN.binomial(-1, 0.5)"),
    *("GEN.binomial(0, 1, 2)", "GEN.binomial([1, 2], 0.5)", "np.random.poisson()"),
    *("GEN.poisson(-1)", "GEN.poisson(0, (1, 2))", "GEN.geometric(0)", "GEN.geometric(1)"),
    *("GEN.normal(0, -1)", "GEN.normal([0, 1])", "GEN.uniform(2, 1)", "np.random.uniform(2, 1)"),
    *("GEN.hypergeometric(2, 2, 5)", "GEN.multinomial(3, [0.9, 0.9, 0])", "GEN.gamma(-1)"),
    *("GEN.multinomial(3, [0.5, 0.5], size=2)", "GEN.exponential(-1)", "GEN.beta(0, 1)"),
]


def described(call):
    try:
        value = call()
    except Exception as error:
        return type(error)
    is_sized = isinstance(value, np.ndarray | list | bytes)
    return type(value), is_sized and np.shape(value), getattr(value, "dtype", None)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("text", CALLS)
def test_types_shapes_and_errors_are_the_librarys_own(text):
    names = {"random": random, "np": np, "GEN": GEN, "deque": deque, "Fraction": Fraction}
    call = eval(f"lambda: {text}", names | {"__name__": __name__})
    expected = described(call)
    assert od.replay(lambda: described(call) == expected, seed=1, trial=0).value, expected


def every_method(rng, n):
    deck = list(range(n))
    rng.shuffle(deck)
    return (
        *(deck[0], rng.randint(1, n), rng.randrange(n), rng.randrange(2, n), rng.die(n)),
        *(rng.below(2**62 + 2**61), rng.chance(1e-5), rng.chance(0.4), rng.choice(deck)),
        *(rng.random(), rng.random(n)[-1], rng.integers(3 * 2**60, size=n)[-1] >> 20),
        *(rng.stream("other").die(6), rng.normal(size=n)[-1], rng.sample(deck, 2)[1]),
        *(rng.choices(deck, deck)[0], rng.permutation(n)[0], rng.binomial(n, 0.5)),
        *(rng.binomial(n, 0.7, 3)[2], rng.poisson(n, 3)[2], rng.exponential(2, 3)[2]),
        rng.choice(2, 9, p=[0.3, 0.7]).sum(),
        *(rng.poisson(n), rng.geometric(0.2), rng.gauss(), rng.choice(n, size=2)[1]),
        *(rng.uniform(0, 2, size=2)[1], rng.normal(loc=1, scale=2), rng.exponential(scale=2)),
    )


@pytest.mark.parametrize("n", [3, 40, 3000])
def test_the_quick_rng_the_plain_one_and_compiled_code_agree(n):
    trials = QuickTrials(5, 10, 10**6)
    quick = [trials.start() or every_method(trials.new_rng(), n) for _ in range(50)]
    assert quick == [every_method(Rng(SeededTrial(5, trial, 10**6)), n) for trial in range(10, 60)]
    assert_compiles(every_method, trials=30, n=n)


@pytest.mark.parametrize("draws", [30, 31])
def test_the_quick_rng_counts_every_draw(draws):
    def model(rng):
        rng.shuffle([0] * 8)
        return (
            rng.random(20)[0] + rng.die(6) + rng.stream("a").die(6) + rng.chance(0.5) + rng.random()
        )

    if draws == 31:
        assert len(od.play(model, trials=600, max_draws=draws, compile=False)) == 600
    else:
        with pytest.raises(od.ModelError, match="still drawing"):
            od.play(model, trials=600, max_draws=draws, compile=False)


def test_weights_may_change_within_a_trial():
    def urn():
        balls = [1, 1]
        for _ in range(4):
            balls[random.choices((0, 1), weights=balls)[0]] += 1
        return balls[0]

    assert_compiles(urn)
    assert od.exact(urn).probabilities == dict.fromkeys(range(1, 6), Fraction(1, 5))


def test_an_unknown_method_suggests_the_nearest():
    with pytest.raises(od.ModelError, match=r"no method 'randit'\. Did you mean 'randint'"):
        od.simulate(lambda rng: rng.randit(1, 6))


def loot(rng, rare):
    table = od.Discrete({"coin": 1 - rare, "gem": rare})
    pays = od.Discrete({0: 3, 5: rng.die(3)}, method="tree")
    return (rng.draw(table) == "gem") * rng.draw(pays) + rng.draw(od.Discrete([1, 2]))


def test_a_table_built_from_parameters_compiles():
    for rare in (0.25, 0.5, 1):
        assert_compiles(loot, rare=rare)
    assert all(compare_twins(loot, rare=2.0).values())
    mean = Fraction(1, 4) * 5 * (Fraction(1, 4) + Fraction(2, 5) + Fraction(1, 2)) / 3 + Fraction(
        2, 3
    )
    assert od.exact(loot, params={"rare": 0.25}).mean == mean
    options = {"params": {"rare": 0.25}, "trials": 2000, "seed": 1, "antithetic": True}
    mirrored = od.simulate(loot, **options)
    assert mirrored.compiled
    assert mirrored.histogram == od.simulate(loot, compile=False, **options).histogram


def test_a_replay_lists_each_call_once_at_its_line():
    def model():
        hand = random.sample("abcde", k=2)
        return len(hand) + np.random.zipf(3)

    first, second = od.replay(model, seed=1, trial=0).draws
    assert (first.method, first.arguments, second.method) == ("sample", ("abcde", 2), "zipf")
    assert first.place.line + 1 == second.place.line == model.__code__.co_firstlineno + 2
    assert Counter(first.value).total() == len(set(first.value)) == 2


ARGUMENTS = [0, 1, -1, 6, 2**52, 2**63, 2**70, -(2**70), True, np.int64(3), 0.0, 0.5, 1.0, np.nan]
ARGUMENTS += [None, "", "ab", (1, 2), range(0), range(5), range(2**70), {1}, [], [1], [1, 2, 3]]
ARGUMENTS += [
    od.Discrete([1, 2, 3]),
    od.Discrete({"a": 1, "b": 3}),
    od.Discrete([1, 2], method="coins"),
]


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::RuntimeWarning")
@pytest.mark.parametrize("name", [*NAMES, "_random_choice", "_random_uniform"])
def test_a_built_in_draw_is_the_plain_one_whatever_it_is_given(name):
    def outcome(rng, arguments):
        arguments = copy.deepcopy(arguments)
        try:
            value = getattr(rng, name)(*arguments)
        except (TypeError, ValueError, IndexError, OverflowError, MemoryError) as error:
            value = type(error)
        return repr((value, arguments)), rng.below(2**40)

    small = [each for each in ARGUMENTS if not isinstance(each, int) or abs(each) != 2**52]
    pairs = product(ARGUMENTS, small if name == "choice" else ARGUMENTS)
    trials = QuickTrials(1, 0, 100)
    for number, arguments in enumerate([(), *zip(ARGUMENTS), *pairs]):
        trials.start()
        plain = outcome(Rng(SeededTrial(1, number, 100)), arguments)
        assert outcome(trials.new_rng(), arguments) == plain, arguments


def test_built_in_draws_leak_no_references():
    trials, items = QuickTrials(1, 0, 10**6), [object(), object()]
    rng, before = trials.new_rng(), [*map(sys.getrefcount, items)]
    for _ in range(1000):
        trials.start(), rng.shuffle(items), rng.choice(items), rng.chance(0.5)
    assert [*map(sys.getrefcount, items)] == before
