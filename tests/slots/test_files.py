import csv
import json
import shutil
from pathlib import Path

import openpyxl
import pytest

from oddsmith import InputError
from oddsmith.slots import Slot

EXAMPLE = Path(__file__).parents[2] / "examples/lighthouse"
TABLES = "reels", "free_reels", "pays", "lines"


@pytest.fixture
def game(tmp_path):
    """Changes a copy of the example: a table by a function of its rows, or the TOML by text."""
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)

    def changed(name="game", change=None, to=None, encoding="utf-8", **dialect):
        if name == "game":
            text = (tmp_path / "game.toml").read_text()
            assert not change or change in text
            (tmp_path / "game.toml").write_text(text.replace(change, to, 1) if change else text)
        else:
            rows = change(rows_of(name))
            with (tmp_path / f"{name}.csv").open("w", newline="", encoding=encoding) as file:
                csv.writer(file, **dialect).writerows(rows)
        return tmp_path / "game.toml"

    return changed


def rows_of(name):
    return list(csv.reader((EXAMPLE / f"{name}.csv").read_text().splitlines()))


def with_cell(row, column, text):
    def change(rows):
        rows[row][column] = text
        return rows

    return change


def from_one(rows):
    return [rows[0], *([row[0], *(int(cell) + 1 for cell in row[1:])] for row in rows[1:])]


@pytest.mark.parametrize(
    ("name", "change"),
    [
        *((name, lambda rows: [["Lighthouse v2"], [], *rows, []]) for name in TABLES),
        *(
            (name, lambda rows: [[f" {c.lower()}" for c in row] for row in rows])
            for name in ("reels", "lines")
        ),
        *((name, lambda rows: rows[1:]) for name in ("reels", "lines")),
        *((name, lambda rows: [row[1:] for row in rows]) for name in ("reels", "lines")),
        *((name, lambda rows: [row[1:] for row in rows[1:]]) for name in ("reels", "lines")),
        *((name, lambda rows: [["", *range(1, 6)], *rows[1:]]) for name in ("reels", "lines")),
        ("reels", lambda rows: [list(range(1, 6)), *(row[1:] for row in rows[1:])]),
        ("lines", from_one),
        ("pays", lambda rows: [["Code", "Symbol", "2", "3x", "4 of a kind", "x5"], *rows[1:]]),
        ("pays", lambda rows: [[*row[:2], *row[:1:-1]] for row in rows]),
        ("pays", lambda rows: [[cell or "-" for cell in row] for row in rows]),
        ("pays", lambda rows: [[cell or "0" for cell in row] for row in rows]),
    ],
)
@pytest.mark.parametrize("saving", [{}, {"encoding": "utf-16", "delimiter": ";"}])
def test_tables_read_alike_as_people_lay_them_out(game, name, change, saving):
    assert Slot.read(game(name, change, **saving)).rules == Slot.read(EXAMPLE / "game.toml").rules


def test_one_workbook_can_hold_every_table(game, oddsmith, tmp_path):
    book = openpyxl.Workbook()
    for name in TABLES:
        page = book.create_sheet(name)
        for row in rows_of(name):
            page.append([int(cell) if cell.isdecimal() else cell or None for cell in row])
        game("game", f'"{name}.csv"', f'{{ file = "game.xlsx", sheet = "{name}" }}')
    book.save(tmp_path / "game.xlsx")
    assert Slot.read(game()).rules == Slot.read(EXAMPLE / "game.toml").rules
    assert "would write over" in oddsmith("slot", game(), "--xlsx", tmp_path / "game.xlsx").err
    for _ in range(2):
        assert oddsmith("slot", game(), "--xlsx", tmp_path / "par.xlsx", "--session", 9).status == 0
    with pytest.raises(InputError, match=r'Pick one with pays = { file = "...", sheet = "..." }'):
        Slot.read(game("game", ', sheet = "pays"', ""))


@pytest.mark.parametrize(
    ("reels", "more"),
    [
        ("R1,Weight,R2,Weight\n7,1,7,1\n0,3,0,1\n,,0,2\n", ""),
        ("7,7\n0,0\n,0\n", "weights = [[1, 3], [1, 1, 2]]"),
        ("7,7\n0,0\n,0\n", "weights = 'weights.csv'"),
    ],
)
def test_stops_take_weights(tmp_path, reels, more):
    (tmp_path / "reels.csv").write_text(reels)
    (tmp_path / "weights.csv").write_text("Stop,R1,R2\n1,25%,1\n2,75%,1\n3,,2\n")
    text = f"reels = 'reels.csv'\nrows = 1\nlines = [[0, 0]]\nblanks = [0]\n{more}\n[pays.7]\n2 = 8"
    (tmp_path / "game.toml").write_text(text)
    assert Slot.read(tmp_path / "game.toml").exact().mean == 0.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ("reels", with_cell(4, 2, "Whael")),
            "reels.csv, row 5: 'Whael' is not in the pay table, and is no wild or scatter. Did you "
            "mean 'Whale'?",
        ),
        (("reels", lambda rows: with_cell(0, 4, "Gul")([r[1:] for r in rows[1:]])), "row 1: 'Gul'"),
        (("reels", with_cell(4, 2, "")), "row 5: column 3 is empty here, but goes on below"),
        (("lines", with_cell(7, 2, "3")), "Line 7 is outside the window: it has row 3 on reel 2"),
        (
            ("lines", lambda rows: with_cell(7, 2, 4)(from_one(rows))),
            "Line 7 is outside the window",
        ),
        (("lines", lambda rows: rows[:2]), "could be counted from 0 or from 1"),
        (("lines", lambda rows: [row[:-1] for row in rows]), "5 reels, but columns for 4"),
        (("reels", lambda rows: [rows[0], *sorted(rows[1:])]), "stop 10 follows stop 1."),
        (("reels", lambda rows: rows[:5] + rows[6:]), "row 6: stop 5 follows stop 3."),
        (("reels", lambda rows: [row[:3] + row[4:] for row in rows]), "'R4' follows 'R2'"),
        (("reels", lambda rows: [row + row[1:] for row in rows]), "'R1' follows 'R5'"),
        (("reels", lambda rows: [["Gul"] * 5, *(row[1:] for row in rows[1:])]), "row 1: 'Gul'"),
        (("reels", lambda rows: [["Gul"], ["Gull"], ["Crab"]]), "row 1: 'Gul'"),
        (("lines", lambda rows: [[row[0], *row[:0:-1]] for row in rows]), "'R4' follows 'R5'"),
        (("lines", lambda rows: [[*row[1:], row[1]] for row in rows[1:]]), "but columns for 6"),
        (("pays", lambda rows: rows[1:]), "needs a header such as Symbol,X3,X4,X5"),
        (("pays", lambda rows: [*rows, rows[2]]), "'Whale' has two rows"),
        (("pays", with_cell(2, 3, "4O")), "row 3: '4O' is not a number"),
        (("pays", with_cell(2, 3, "-4")), "count 3 is -4, but must be a number of 0 or more"),
        (("pays", with_cell(9, 3, "4")), "Bell has prizes in both pays and scatter_pays"),
        (("game", "5 = 50", f"5 = {10**400}"), "count 5 has over 300 digits"),
        (("game", "3 = 8", "3 = 800"), "the retriggers never end on average"),
        (("game", "wild_multiplier", "wild_multiplyer"), "Did you mean 'wild_multiplier'?"),
        (("game", 'lines = "lines.csv"', ""), "Give either lines, or ways"),
        (("game", '"reels.csv"', '"strips.csv"'), "Cannot read"),
    ],
)
def test_mistakes_are_named(game, oddsmith, arguments, message):
    finished = oddsmith("slot", game(*arguments))
    assert (finished.status, finished.out) == (2, "")
    assert message in finished.err


def test_a_prize_that_cannot_be_won_is_only_a_warning(game, oddsmith):
    path = game("pays", lambda rows: [*rows, ["KR", "Kraken", "", "5", "", "90"]])
    finished = oddsmith("slot", path, "--session", "10", "--level", "95%", "--bankroll", "2.5")
    assert finished.status == 0
    assert "The prize for 3 or 5 of Kraken cannot be won." in finished.out


@pytest.mark.parametrize(
    ("roles", "warning"),
    [
        ({"wild": ["Wild", "Joekr"]}, "The wild Joekr is on no reel. Did you mean 'Joker'?"),
        ({"scatter": "Jokr"}, "The scatter Jokr is on no reel. Did you mean 'Joker'?"),
        ({}, 'Wild plays as an ordinary symbol. If it is the wild, set wild = "Wild".'),
        (
            {"wild": "Wild"},
            "A run of wilds alone pays nothing, as the wild has no pays of its own.",
        ),
    ],
)
def test_a_wild_or_scatter_that_misses_its_role_is_warned_of(roles, warning):
    reels = [["Wild", "Joker", "A"]] * 2 + [["Joker", "A"]]
    pays = {"A": {2: 1, 3: 5}, "Joker": {}, "Wild": {}}
    assert warning in Slot(reels=reels, rows=1, ways=True, pays=pays, **roles).exact().notes


def test_the_sheet_is_the_same_in_json_and_a_workbook_whose_labels_stay_text(
    game, oddsmith, tmp_path
):
    path, book = game("pays", with_cell(2, 1, "=1+1")), tmp_path / "par.xlsx"
    record = json.loads(oddsmith("slot", path, "--json", "--xlsx", book, "--session", "50").out)
    figures, pages = Slot.read(path).exact(), openpyxl.load_workbook(book)
    assert record["fractions"]["mean"] == str(figures.mean)
    assert record["survival"][0]["chance"] == figures.survival(20, 50)
    assert pages["Summary"]["B3"].value == pytest.approx(record["mean"], 1e-14)
    cells = [cell for page in pages for row in page for cell in row if cell.value == "=1+1"]
    assert {cell.data_type for cell in cells} == {"s"}


def test_a_slots_file_is_a_model_for_the_other_commands(game, oddsmith):
    first, second = EXAMPLE / "game.toml", game("pays", with_cell(8, 3, "6"))
    run = json.loads(oddsmith("run", first, "-n", "1e5", "--seed", "1", "--json").out)
    top = "--seed", 1, "--trial", run["greatest"]["trial"], "--json"
    assert (
        json.loads(oddsmith("replay", first, *top).out)["value"]["win"] == run["greatest"]["value"]
    )
    compared = json.loads(oddsmith("compare", first, second, "-n", "1e5", "--json").out)
    assert compared["mean"] > 0
    assert compared["variance_ratio"] > 100
