import numpy as np
import pytest
from scipy import stats

from oddsmith.stats.intervals import clopper_pearson, gaffke, student


@pytest.mark.parametrize(("hits", "trials"), [(0, 10), (1, 10), (10, 10), (7, 10**6), (499, 1000)])
def test_clopper_pearson_matches_scipy(hits, trials):
    expected = stats.binomtest(hits, trials).proportion_ci(0.99, "exact")
    assert clopper_pearson(hits, trials, 0.99) == pytest.approx(tuple(expected), rel=1e-6)


@pytest.mark.parametrize(
    ("values", "counts", "bounds"),
    [
        ([0, 1, 5, 100], [700, 250, 48, 2], (0, 1000)),
        ([1, 2, 3], [3, 4, 5], (1, 6)),
        ([0], [50], (0, 9)),
    ],
)
def test_gaffke_matches_its_definition_by_dirichlet_weights(values, counts, bounds):
    """The tolerance of 5 % of the width is the approximation's; noise is below a fifth of it."""
    weights = np.random.default_rng(3).dirichlet([*counts, 1], 400_000)
    low = np.quantile(weights @ [*values, bounds[0]], 0.025)
    high = np.quantile(weights @ [*values, bounds[1]], 0.975)
    interval = gaffke(np.array(values, float), np.array(counts, float), bounds, 0.95)
    assert interval == pytest.approx((low, high), abs=0.05 * (high - low))


def test_gaffke_tends_to_the_t_interval():
    values, counts = np.arange(1.0, 7.0), np.full(6, 1e11)
    expected = student(3.5, (35 / 12 / 6e11) ** 0.5, 6 * 10**11, 0.95)
    assert gaffke(values, counts, (1, 6), 0.95) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("level", [95, 0, 1, float("nan")])
def test_a_bad_level_is_refused(level):
    with pytest.raises(ValueError, match=r"use 0\.95"):
        clopper_pearson(1, 2, level)
