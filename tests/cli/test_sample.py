import csv
import json
import os
import subprocess
import sys
from fractions import Fraction

import pytest

import oddsmith as od
from oddsmith.stats.waiting import draws_needed


@pytest.fixture
def sample(oddsmith, tmp_path):
    def sample(text, options):
        (tmp_path / "loot.csv").write_text(text, encoding="utf-8")
        return oddsmith("sample", tmp_path / "loot.csv", *options.split())

    return sample


def test_draws_are_the_librarys(sample):
    expected = od.Discrete({"007": 3, "NA": 1}).sample(20_000, seed=5).tolist()
    assert sample("007,3\nNA,1", "-n 20k --seed 5").out.splitlines() == expected
    assert json.loads(sample("007,3\nNA,1", "-n 9 --seed 5 --json").out)["draws"] == expected[:9]


def test_a_fresh_seed_is_reported_and_repeats(sample):
    first = sample("a,1\nb,1", "-n 99")
    assert sample("a,1\nb,1", f"-n 99 --{first.err}").out == first.out


def test_counts(sample):
    counts = json.loads(sample("a,1\nb,0\nc,3", "--counts -n 1e12 --json").out)["counts"]
    assert (sum(counts.values()), counts["b"]) == (10**12, 0)
    assert (
        sample("a,1\nb,0\nc,3", "--counts -n 2 --no-replace --csv").out
        == "label,count\na,1\nb,0\nc,1\n"
    )


def test_odds(sample):
    assert sample(
        "item,chance\npet,1 in 256\n剣,0\n", "--odds --rest nothing"
    ).out.splitlines() == [
        "item       chance   1 in  draws for 50 %   90 %   99 %",
        "pet      0.3906 %    256             178    589  1,177",
        "剣            0 %  never           never  never  never",
        "nothing   99.61 %  1.004               1      1      1",
    ]


@pytest.mark.parametrize("chance", ["1/2", "9/10", "1/10", "1/256", "3/7", "1/3000", "99/100"])
@pytest.mark.parametrize("confidence", ["1/2", "9/10", "99/100"])
def test_draws_needed_is_the_least_that_will_do(chance, confidence):
    chance, confidence = Fraction(chance), Fraction(confidence)
    draws = draws_needed(chance, confidence)
    assert 1 - (1 - chance) ** (draws - 1) < confidence <= 1 - (1 - chance) ** draws


def test_draws_needed_for_a_tiny_chance_has_every_digit():
    assert draws_needed(Fraction(1, 10**20), Fraction(1, 2)) == 69314718055994530942  # ln 2


@pytest.mark.parametrize("mode", ["-n 50", "--counts", "--odds"])
def test_labels_stay_text(sample, mode):
    table = '=1+1,1\n"@x\ny",1\n\x1b[2J[bold],1\n-5,1\n'
    shown = sample(table, f"{mode} --seed 1").out
    assert "\x1b" not in shown
    assert all(text in shown for text in ("=1+1", "@x\\ny", "\\x1b[2J[bold]"))
    rows = csv.reader(sample(table, f"{mode} --seed 1 --csv").out.splitlines(keepends=True))
    assert {row[0] for row in rows} == {"label", "'=1+1", "'@x\ny", "\\x1b[2J[bold]", "-5"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--odds --counts", "do not go together"),
        ("-n 3 --no-replace", "only 2 outcomes"),
        ("-n 1e12", "--counts"),
        ("--method trie", "Did you mean 'tree'"),
        ("--decimal x", "must be '.' or ','"),
        ("--encoding klingon", "klingon"),
        ("--sheet a", "not a workbook"),
    ],
)
def test_bad_options(sample, options, message):
    status, out, err = sample("a,1\nb,1", options)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("item,weight\nrare,1\nrare,2", "such as 'rare' in rows 2 and 3"),
        ("a,1\nb,2\nTotal weight,3", "Left out row 3"),
        ("a,99%\nb,0.1%", "add up to 99.1 %, not 100 %, so all were scaled"),
        ("item,count\na,100\nb,1", ""),
        ("item,p\na,0.3333333333333333\nb,0.6666666666666666", ""),
    ],
)
def test_a_choice_that_could_be_wrong_is_reported(sample, text, note):
    status, _, err = sample(text, "--odds")
    assert (status, err.count("\n")) == (0, bool(note))
    assert note in err


def test_a_label_stays_text_where_semicolons_separate(sample):
    line = sample("item,weight\na;=1+1,1", "--odds --csv").out.splitlines()[1]
    assert not any(cell.startswith("=") for cell in next(csv.reader([line], delimiter=";")))


def test_redirected_output_is_utf8(tmp_path):
    (path := tmp_path / "loot.csv").write_text("剣,1", encoding="utf-8")
    settings = os.environ | {"PYTHONIOENCODING": "cp1252"}
    command = [sys.executable, "-m", "oddsmith", "sample", path, "--seed", "1"]
    assert subprocess.check_output(command, env=settings).decode().strip() == "剣"


@pytest.mark.parametrize("text", ["Boss total,3\na,1\nb,2", "a,1\n#b,2", "a,4\nb,2\nc,1\nAll,7"])
def test_a_row_that_may_be_no_item_is_refused_until_the_user_says(sample, text):
    status, _, err = sample(text, "--odds")
    assert status == 2
    assert "may be an item" in err
    assert sample(text, "--odds --read-as weights")[0] == 0


@pytest.mark.parametrize("text", ["a,1\nb,2\nc,3", "#f00,1\n#fa0,2", "a,5\nb,15\nc,30\nnone,50"])
def test_ordinary_items_are_not_taken_for_totals_or_comments(sample, text):
    assert sample(text, "--odds")[0] == 0
