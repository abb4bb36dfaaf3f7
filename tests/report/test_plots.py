import io
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure

import oddsmith as od
from oddsmith.engines.presentation.plots import traces
from oddsmith.report.plots.distributions import PlottedDistribution

LABELS = ["<script>alert(1)</script>", "$x^$", "_hidden", "宝箱"]


def drawn(result, **options):
    ax = result.plot(Figure().add_subplot(), **options)
    ax.figure.savefig(io.BytesIO(), format="png")  # where a warning or bad TeX would strike
    return ax


def test_bars_are_the_chances():
    ax = drawn(od.exact(lambda rng: rng.die(6) + rng.die(6)))
    assert [round(36 * bar.get_height()) for bar in ax.patches] == [1, 2, 3, 4, 5, 6, 5, 4, 3, 2, 1]
    assert (ax.get_xscale(), ax.get_yscale()) == ("linear", "linear")


def test_skewed_payouts_get_log_scales():
    ax = drawn(od.exact(lambda rng: 5000 if rng.chance(1e-5) else rng.below(3)))
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")


def test_a_bin_is_shared_among_the_ranges_that_it_spans():
    spread = PlottedDistribution(
        np.array([0.0, 1, 5]), np.array([0.0, 3, 5]), np.array([0.2, 0.4, 0.4])
    )
    assert spread.between(np.array([0.0, 2, 5, 6])) == pytest.approx([0.4, 0.2, 0.4])


@pytest.mark.parametrize(
    "model",
    [
        lambda rng: 0,
        lambda rng: rng.chance(0.3),
        lambda rng: -rng.exponential(),
        lambda rng: 1e9 + rng.normal(),
        lambda rng: 1e90 * rng.uniform() ** 40,
        lambda rng: 1 / (rng.uniform() + 1e-9) - 2,
        lambda rng: 5 * rng.die(1000),
    ],
)
def test_odd_distributions_have_pages(model):
    for trials in (1, 9000):
        assert "<figure>" in od.simulate(model, trials=trials, seed=1, compile=False)._repr_html_()


def test_convergence_ends_at_the_answer():
    run = od.simulate(lambda rng: rng.die(6), trials=5000, seed=1)
    path, interval = drawn(run, kind="convergence").lines
    assert (*path.get_xydata()[-1], *interval.get_ydata()) == (5000, run.mean, *run.interval())
    assert drawn(run, kind="error").lines[0].get_ydata()[-1] == run.standard_error
    with pytest.raises(
        od.InputError, match="Choose from: distribution, at_least, convergence, error"
    ):
        run.plot(kind="llr")


def test_labels_stay_text():
    verdict = od.check.distribution(dict.fromkeys(LABELS, 50), dict.fromkeys(LABELS, 0.25))
    assert len(drawn(verdict).get_yticklabels()) == 4
    html = verdict._repr_html_()
    assert "<script" not in html
    assert all(each in html for each in ("&lt;script&gt;", "$x^$", "宝箱"))
    traces(ax := Figure().add_subplot(), [[0, 0], [1, 1]], {"_a": (0, 1), "b": (0, 1)}, "step")
    assert [each.get_text() for each in ax.get_legend().get_texts()] == ["_a", "b"]


def test_only_a_picture_loads_matplotlib(tmp_path):
    script = (
        "import sys, oddsmith as od; odds = od.exact(lambda rng: rng.die(6)); str(odds); "
        "odds.save('odds.json'); od.load('odds.json'); print('matplotlib' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path) == b"False\n"


@pytest.mark.parametrize("kind", ["distribution", "at_least", "convergence"])
@pytest.mark.parametrize("sides", [6, 600])
def test_results_on_one_axes_have_their_own_colours_and_labels(kind, sides):
    ax = Figure().add_subplot()
    for bonus in (1, 2):
        run = od.simulate(
            lambda rng, plus: rng.die(sides) + plus, params={"plus": bonus}, trials=9000
        )
        run.plot(ax, kind=kind, label=f"plus {bonus}")
    lines = zip(*ax.get_legend_handles_labels(), strict=True)
    colours = {
        name[:6]: line.get_color() for line, name in [*lines][::-1] if hasattr(line, "get_color")
    }
    assert colours["plus 1"] != colours["plus 2"]
    starts = [each.get_x() for each in ax.patches if hasattr(each, "get_x")]
    assert len(set(starts)) == len(starts)  # no bar hides another


def test_the_at_least_curve_has_every_whole_number():
    (line,) = (
        od.exact(lambda rng: rng.choice([0, 3, 3, 4]))
        .plot(Figure().add_subplot(), kind="at_least")
        .lines
    )
    assert line.get_xydata().tolist() == [[0, 1], [1, 0.75], [2, 0.75], [3, 0.75], [4, 0.25]]
