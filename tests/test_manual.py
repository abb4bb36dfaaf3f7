"""Every example in the README and the manual runs, in order, as a reader would type it."""

import re
import shlex
import shutil
from fractions import Fraction
from pathlib import Path

import duckdb
import pytest

from examples.yahtzee import yahtzee

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def text_of(page):
    return page.read_text(encoding="utf-8")


def write_a_readers_own_files():
    """Of a game that returns 96 %, and a log that matches it to the round."""
    Path("rounds.csv").write_text("win\n" + ("0\n2\n0\n2\n" * 12 + "0\n0\n") * 2000)
    Path("payouts.csv").write_text("payout,weight\n0,52\n2,48\n")
    Path("lookup.csv").write_text("1,52,0\n2,48,200\n")
    duckdb.sql("COPY (FROM 'rounds.csv') TO 'rounds.parquet'")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(text_of(p))], ids=lambda p: p.stem
)
def test_examples_run(page, here, request):
    if page.stem in ("matches", "tuning"):
        request.getfixturevalue("real_engines")
    shutil.copytree(ROOT / "examples", "examples")
    write_a_readers_own_files()
    names = {"__name__": "manual"}
    for language, code in BLOCK.findall(text_of(page)):
        if language == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", "").splitlines():
            if line.startswith("oddsmith "):
                finished = here(*shlex.split(line, comments=True)[1:])
                assert finished.status == 0, f"{line}\n{finished.out}{finished.err}"


def test_the_readmes_example_gives_what_it_says(capsys, odds):
    names = {"__name__": "readme"}
    script, example = (code for _, code in BLOCK.findall(text_of(PAGES[0]))[:2])
    assert script == text_of(ROOT / "examples" / "yahtzee.py")
    exec(example, names)
    assert names["od"].exact(yahtzee).mean == Fraction(347897, 7558272)  # as is well known
    assert names["run"].compiled
    odds.mean(names["run"], 39 / 20)
    assert "gives 10" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", t.lower().replace(" ", "-")) for t in titles]


def test_the_reference_names_every_command_and_public_name():
    import typer

    import oddsmith
    from oddsmith.cli.app import app

    reference = text_of(ROOT / "docs/reference.md")
    names = [f"oddsmith {name}`" for name in typer.main.get_command(app).commands]
    names += [f"`od.{name}`" for name in oddsmith.__all__]
    assert [name for name in names if name not in reference] == []
