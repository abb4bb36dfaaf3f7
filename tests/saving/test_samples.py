"""Files as earlier releases wrote them. Add samples for a new version, and never remake these."""

import json
import os
import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import oddsmith as od
from oddsmith.engines.ledger import open_ledger
from oddsmith.report.registry import PACKAGES

SAMPLES = Path(__file__).parent / "samples"
FIGURES = {
    "run": (
        lambda it: (it.seed - 2**64, it.mean, *it.interval(), *it.convergence[0]),
        (1, 4.35, 4.06788107, 4.58326231, 8, 4.75, 0.36596253),
    ),
    "output": (lambda it: (it.mean, *it.interval()), (0.61117202, 0.56600483, 0.6600904)),
    "comparison": (lambda it: (it.decision, *it.interval()), ("higher", 1.19868496, 1.51758362)),
    "difference": (lambda it: (it.name, *it.interval()), ("total", -0.02791542, 4.02791542)),
    "exact": (lambda it: (str(it.mean), it["total"].mean), ("161/36", 7)),
    "distribution": (lambda it: (it.mean, it.one_in(12)), (7, 36)),
    "verdict": (lambda it: (it.status, it.tiers[3].label, it.tiers[3].count), ("fail", "宝箱", 5)),
    "batch": (lambda it: (it[0].status, it[0].estimate, it.status), ("pass", 0.52, "fail")),
    "slot": (lambda it: (it.mean - Fraction(1905, 2401), it.cycle), (0, 343)),
    "tuning": (lambda it: (it.parameters["sides"], it.mean, it.status), (5, 3.7872, "improved")),
    "match": (lambda it: (*it.standing.pairs, it.standing.llr), (0, 0, 2, 0, 1, 0.30231006)),
    "tournament": (
        lambda it: (it.games, *it.against(2, 0), it.places()[0].name),
        (18, 4, 1, 1, "deep"),
    ),
    "ratio": (
        lambda it: (it.name, it.trials, it.mean * it.below.mean / it.above.mean),
        ("rolls / won", 200, 1),
    ),
    "sweep": (
        lambda it: (it[4].chance("TIE"), it[2].condition.mean, *it[2]["dice"].mean),
        (1 / 5, 3 / 4, 5 / 3, 5 / 3),
    ),
    "labelled_run": (
        lambda it: (sum(it.histogram.values()) / it.condition.mean, it.given),
        (200, "is_high"),
    ),
    "bought_slot": (lambda it: (it.mean * 25, it.slot.rules.cost), (23, 125)),
    "sheet": (lambda it: (it.mean.mean, it.top_win, it.round.trials), (0.613, 2, 2000)),
    "variants": (lambda it: (it.slot.exact().mean * 4096, it.is_met), (3657, True)),
    "engine_tune": (lambda it: (it.parameters["Skill Level"], *it.path[3]), (10, 10.33434167)),
}


@pytest.mark.parametrize("name", FIGURES)
def test_a_sample_still_gives_its_figures(name):
    figures, expected = FIGURES[name]
    assert figures(od.load(SAMPLES / f"{name}.json")) == pytest.approx(expected)


def test_a_sample_keeps_what_was_scouted_and_learnt():
    run = od.load(SAMPLES / "scouted_run.json")
    assert (run.mean, *run.interval()) == pytest.approx((0.61412604, 0.59191101, 0.63724498))
    assert run.method == "learnt importance sampling, Gaffke, scouted range"
    assert run[1].caveat.startswith("game.py:8 was never reached with its prize of 50,000.")


def test_every_kind_has_a_sample():
    kinds = {json.loads(path.read_text())["kind"] for path in SAMPLES.glob("*.json")}
    assert kinds == set(PACKAGES)


def test_a_ledger_still_gives_its_games(tmp_path):
    with open_ledger(Path(shutil.copy(SAMPLES / "ledger.db", tmp_path))) as ledger:
        assert (len(ledger), ledger.fact("seed"), ledger.fact("pairs")) == (6, 1, 3)
        assert ledger.fact("identity")["sprt"]["elo1"] == 50
        game = ledger.game(1)
        assert (game.half_points, game.reason, game.plies) == (0, "Black wins by adjudication", 27)
        assert '[White "base"]' in game.record
        assert (game.white, game.black, ledger.game(2).white, ledger.fact("edition")) == (
            1,
            0,
            0,
            1,
        )


def test_every_kind_of_page_in_a_browser(here, tmp_path):
    if not (chromium := shutil.which("chromium")):
        stop = pytest.fail if os.environ.get("ODDSMITH_NO_SKIPS") else pytest.skip
        stop("needs a browser: apt-get install chromium")
    with sync_playwright() as playwright:
        tab, events = playwright.chromium.launch(executable_path=chromium).new_page(), []
        tab.on("request", lambda request: events.append(request.url))
        tab.on("console", lambda message: events.append(message.text))  # as when a load is blocked
        for name in FIGURES:
            page = tmp_path / f"{name}.html"
            assert here("report", SAMPLES / f"{name}.json", "-o", page).status == 0
            events.clear()
            tab.goto(page.as_uri())
            assert (events, tab.locator("script").count()) == ([page.as_uri()], 0)
            widths = tab.evaluate("[...document.images].map(image => image.naturalWidth)")
            assert all(widths), name
            assert bool(widths) == (name != "ratio")
            for width in (1280, 360):
                tab.set_viewport_size({"width": width, "height": 640})
                assert tab.evaluate("document.documentElement.scrollWidth") <= width, name
                assert tab.locator("h1").bounding_box()["y"] < 160, name


@pytest.mark.parametrize("name", FIGURES)
def test_a_sample_prints(name):
    assert "object at 0x" not in (text := str(od.load(SAMPLES / f"{name}.json")))
    assert "\n" in text


def test_loading_and_printing_a_run_does_not_import_numba(tmp_path):
    od.simulate(lambda rng: rng.uniform(), stratify=True, seed=1).save(tmp_path / "strata.json")
    paths = [tmp_path / "strata.json", *(SAMPLES / f"{it}.json" for it in ("run", "comparison"))]
    code = (
        "import sys, oddsmith; [print(oddsmith.load(each)) for each in sys.argv[1:]]; "
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, *paths], check=True, capture_output=True)


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.json")), ids=lambda path: path.stem)
def test_every_sample_makes_a_frame_of_numbers(path):
    assert od.load(path).to_frame().select_dtypes("number").notna().any(axis=None)
