"""Every example in the README and the manual runs, in order, as a reader would type it.

- A `python` block is run, or written to a file if its first line is `# NAME.py`.
- In a `sh` block, each `oddsmith` command must succeed, or end in a comment `# exits with N`.
- A `text` block directly after a `sh` block must match what the commands print: for each, its
  standard output and then its standard error. Trailing spaces are ignored. A line `...` stands
  for any lines, and `...` within a line for any text.
"""

import re
import shlex
import shutil
from fractions import Fraction
from pathlib import Path

import duckdb
import pytest

from examples.yahtzee import yahtzee

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(
    r"^```(?P<language>python|sh)\n(?P<code>.*?)^```(?:\s*^```text\n(?P<shown>.*?)^```)?",
    re.DOTALL | re.MULTILINE,
)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def text_of(page):
    return page.read_text(encoding="utf-8")


def write_a_readers_own_files():
    """Of a game that returns 96 %, and a log that matches it to the round."""
    Path("rounds.csv").write_text("win\n" + ("0\n2\n0\n2\n" * 12 + "0\n0\n") * 2000)
    Path("payouts.csv").write_text("payout,weight\n0,52\n2,48\n")
    Path("lookup.csv").write_text("1,52,0\n2,48,200\n")
    duckdb.sql("COPY (FROM 'rounds.csv') TO 'rounds.parquet'")


def agrees(shown, printed):
    pattern = "".join(
        r"(?:.*\n)*?"
        if line.strip() == "..."
        else ".*".join(map(re.escape, line.rstrip().split("..."))) + r"\n"
        for line in shown.splitlines()
    )
    lines = "".join(f"{line.rstrip()}\n" for line in printed.splitlines())
    return re.fullmatch(pattern, lines) is not None


def run_commands(code, oddsmith):
    """Run a block's `oddsmith` commands, check their exit statuses, and return what they print."""
    printed = ""
    for line in code.replace("\\\n", "").splitlines():
        if line.startswith("oddsmith "):
            status, out, err = oddsmith(*shlex.split(line, comments=True)[1:])
            stated = re.search(r"# exits with (\d+)", line)
            assert status == (int(stated[1]) if stated else 0), f"{line}\n{out}{err}"
            printed += out + err
    return printed


def run_examples(text, oddsmith, capsys):
    names = {"__name__": "manual"}
    for block in BLOCK.finditer(text):
        code, shown = block["code"], block["shown"]
        if block["language"] == "sh":
            printed = run_commands(code, oddsmith)
            assert shown is None or agrees(shown, printed), (
                f"{code}\nThe page shows:\n{shown}\nThe commands print:\n{printed}"
            )
        elif file := re.match(r"# ([\w-]+\.py)\n", code):
            Path(file[1]).write_text(code, encoding="utf-8")
        else:
            exec(code, names)
            capsys.readouterr()  # or its prints would count as the next command's


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(text_of(p))], ids=lambda p: p.stem
)
def test_examples_run(page, here, capsys, request):
    if page.stem in ("matches", "tuning") or "engines" in page.stem:
        request.getfixturevalue("real_engines")
    shutil.copytree(ROOT / "examples", "examples")
    write_a_readers_own_files()
    run_examples(text_of(page), here, capsys)


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("a 1.5  \n\nb (2)\n", True),
        ("...\nb (2)\n...\n", True),
        ("a ...\n\n... (...)\n", True),
        ("a 1.5\n", False),
        ("b (2)\n", False),
        ("a 1.5\nb (2)\n", False),
        ("a ... (2)\n", False),
        ("a...5\n\nb ...3)\n", False),
        ("a.1.5\n...\n", False),
        ("...\nb (2)\n...\na 1.5\n", False),
    ],
)
def test_shown_output_may_differ_only_at_dots_and_trailing_spaces(shown, expected):
    assert agrees(shown, "a 1.5\n\nb (2)  \n") is expected


def test_a_page_fails_on_a_wrong_output_or_exit_status(here, capsys):
    page = "```python\nprint(1)\n```\n\n```sh\noddsmith --version{}\n```\n\n```text\n{}\n```\n"
    version = here("--version").out.strip()
    run_examples(page.format("", version), here, capsys)
    for wrong in (page.format("", "another version"), page.format("  # exits with 1", version)):
        with pytest.raises(AssertionError):
            run_examples(wrong, here, capsys)


def test_the_readmes_example_gives_what_it_says(capsys, odds):
    names = {"__name__": "readme"}
    script, example = (code for _, code, _ in BLOCK.findall(text_of(PAGES[0]))[:2])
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
