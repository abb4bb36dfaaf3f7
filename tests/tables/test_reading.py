import datetime
import json
from fractions import Fraction

import duckdb
import openpyxl
import pandas as pd
import pytest

import oddsmith as od
from oddsmith.tables.formats import read_grid
from oddsmith.tables.weights import read_weights

F = Fraction
LOOT = {"Épée": F(25, 2), "007": 1200, "NA": F(1, 4)}
CLEAN = "item,weight\nÉpée,12.5\n007,1200\nNA,0.25\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(read, encoding, newline):
    assert read(CLEAN.replace("\n", newline).encode(encoding)) == LOOT


@pytest.mark.parametrize(
    ("label", "encoding"),
    [("飛車", "cp932"), ("长剑", "gbk"), ("Меч", "cp1251"), ("Épée", "cp1252")],
)
def test_a_code_page_is_never_guessed(read, label, encoding):
    data = f"{label},1\n".encode(encoding)
    assert read(data, encoding=encoding) == {label: 1}
    with pytest.raises(od.InputError, match="--encoding"):
        read(data)


@pytest.mark.parametrize(
    "text",
    [
        "Épée,12.5\n007,1200\nNA,0.25",
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        "Item;WEIGHT\nÉpée;12,5\n007;1.200\nNA;0,25\n",
        "Épée;12,5\n007;1\u00a0200\nNA;2,5E-01\n",
        "Loot, season 2\n\nGegenstand;Gewicht\nÉpée;12,5\n007;1200\nNA;,25\n",
        'item,weight\n"Épée","12,5"\n"007","1200"\n"NA","0,25"\n',
        'item, weight\nÉpée, 12.50\n007, "1,200.00"\nNA, .25\n',
        "sep=;\n" + CLEAN.replace(",", ";"),
        ",,,\n,Drops 2026,,\n,Item,Drop Weight,\n,Épée,12.5,\n,,,\n,007,1200,\n,NA,0.25,\n\n",
        "Exported by,the design team\n" + CLEAN,
        "Loot, 2026\n" + CLEAN,
        "# drops, 2026\n" + CLEAN + "# Old Épée,5\n",
        "# drops\n" + CLEAN + "# end\n",
        CLEAN + "Total,1212.75\n",
        CLEAN + "Summe,1212.75\n",
        CLEAN + "合計,1212.75\n",
        CLEAN + ",1212.75\n",
        "weight,item\n12.5,Épée\n1200,007\n0.25,NA\n",
        "id,name,gold,weight,notes\n1,Épée,50,12.5,\n2,007,0,1200,spy\n3,NA,9,0.25,\n",
        ",item,weight\n0,Épée,12.5\n1,007,1200\n2,NA,0.25\n",
        "item,weight\nÉpée,10\n007,1200\nNA,0.25\nÉpée,2.5\n",
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, text):
    assert read(text) == LOOT


@pytest.mark.parametrize(
    "text",
    [
        "a,12.5%\nb,1/256\nc,1 in 256\nd,111/128",
        "a;12,5 %\nb;1 / 256\nc;1 IN 256\nd;0,8671875",
        "item,chance\na,1 out of 8\nb,0.00390625\nc,0.390625%\nd,86.71875%",
        "item,1 in N\na,8\nb,256\nc,256\nd,111/128",
    ],
)
def test_chances(read, text):
    assert read(text) == {"a": F(1, 8), "b": F(1, 256), "c": F(1, 256), "d": F(111, 128)}


def test_chances_that_fall_short(read):
    assert read("a,33.3%\nb,33.3%\nc,33.3%") == dict.fromkeys("abc", F(333, 1000))
    rare = 'item,chance\na,1 in 50\nb,"1 in 1,000"\n'
    assert read(rare, rest="nothing") == {"a": F(1, 50), "b": F(1, 1000), "nothing": F(979, 1000)}
    assert read(rare, normalize=True) == {"a": F(1, 50), "b": F(1, 1000)}
    assert read("item,chance (%)\na,0.5\n", rest="none") == {"a": F(1, 2), "none": F(199, 2)}


def test_thousands_or_decimals(read):
    assert read('a,"1,000"\nb,5') == {"a": 1000, "b": 5}
    assert read("a;1,125\nb;5") == read("a,1.125\nb,5") == {"a": F(9, 8), "b": 5}
    assert read("a;1.125\nb;5", decimal=",") == {"a": 1125, "b": 5}


def test_a_lone_column_has_indices_for_labels(read):
    assert read("weight\n3\n1\n") == read("3\n1\n") == read("[3, 1]", "w.json") == {"0": 3, "1": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item;weight\na;5\nb;1.125\n", "row 3: '1.125' has either a decimal mark or a thousands"),
        ('a,"1,125"\nb,5', "row 1: '1,125' has either"),
        ("a;0,5\nb;0.5", "row 2: '0.5' is not a number with a decimal comma"),
        ("item,weight\na,0,5\nb,1\n", "row 2: there are more cells"),
        ("a,0,5\nb,1,5\n", "could be in column 2, column 3"),
        ("item,weight\n\na,ten\nb,1\nc,2\n", "row 3: 'ten' is not a number"),
        ("a,1O\nb,1\nc,2\n", "row 1: '1O' is not a number"),
        ("a,NaN\nb,1\nc,2\n", "row 1: 'NaN' is not a number"),
        ("a,\nb,1\nc,2\n", "row 1: a number is missing"),
        ("item,weight\na,1\nb,\n", "row 3: a number is missing"),
        ("item,weight\n,1\nb,2\n", "row 2: the label is missing"),
        ("item,weight\na,-1\nb,2\n", "row 2: the weight of 'a' is -1"),
        ("item,weight\na,1/0\n", "row 2: '1/0' is not"),
        ("item,weight\na,1½\n", "row 2: '1½' is not"),
        ("item,weight\na,1e99999\n", "row 2: '1e99999' is not"),
        ("item,weight\na,12-Jan\n", "row 2: .* into a date"),
        ("a,50%\nb,50\n", "row 2: 50 stands among chances"),
        ("a,1 in 50\nb,1 in 100\n", "add up to 3 %, not 100 %. Add --rest"),
        ("item,probability\na,0.1\nb,0.2\n", "add up to 30 %"),
        ("a,70%\nb,50%\n", "add up to 120 %"),
        ("item,odds\na,50\nb,256\n", "weight or 1 in N"),
        ("a,1\nb,2\nTotal,5\n", "row 3: this looks like a total"),
        (
            "item,weight,chance %,gold\na,1,5,5\n".replace("weight", "chance (boss)"),
            "with --weight",
        ),
        ('item,weight\n"a,1\nb,2\n', "row 2: a cell cannot be read"),
        ("item,weight\nsecond chance,often\nb,1\nc,1\n", "row 2: 'often' is not"),
        ("item,weight\n#1 fan,\nb,1\n", "row 2: a number is missing"),
        ("weight\n1\n#DIV/0!\n2\n", "row 3: '#DIV/0!' is not"),
        ("item,weight,chance\na,10,90%\nb,1,10%\n", "could be in 'weight', 'chance'"),
        ("item,gold,chance\na,100,\nb,1,\nc,3,5%\n", "row 2: a number is missing"),
        ("item,drop rate\na,128\nb,512\n", "row 2: 128 could be a percentage"),
        ("item,probability\na,0.7\nb,0.6\n", "adds up to 1.3, not 1 or 100"),
        ("item,percentage\na,0.5\nb,50%\n", "row 2: 0.5 stands among chances"),
        ("a,2\nb,12,5\nc,3\n", "could be in column 2, column 3"),
        ("item,weight,notes\na,1,000,x\nb,2,y\n", "row 2: 1,000 could be one number"),
        ("a\t1.500\nb\t250\n", "row 1: '1.500' has either"),
        ("a;1 in 2,500\nb;1 in 5,000\n", "row 1: '1 in 2,500' has either"),
        ("a,-1e400\nb,1\nTotal,5\n", "row 3: this looks like a total"),
        ("a,0\nb,0\n", "every weight is 0"),
        ("item,weight\n", "no rows of numbers"),
        ("\n\n", "is empty"),
        (b"PK\x03\x04\x00\x00\xff\x81", "not text"),
    ],
)
def test_an_ambiguous_or_broken_file_gets_a_message(read, text, message):
    with pytest.raises(od.InputError, match=message):
        read(text)


def test_columns_by_name_or_number(read):
    text = "name,code,easy,hard\nsword,S,1,5\nshield,H,2,6\n"
    assert read(text, weight="HARD", label="2") == {"S": 5, "H": 6}
    with pytest.raises(od.InputError, match="Did you mean 'hard'"):
        read(text, weight="hart")


FRAME = pd.DataFrame({"item": list(LOOT), "weight": [float(each) for each in LOOT.values()]})


@pytest.mark.parametrize(
    "text",
    [
        '{"Épée": 12.5, "007": 1200, "NA": "0,25"}',
        '{"Épée": 10, "007": 1200, "NA": 0.25, "Épée": 2.5}',
        '{"title": "Boss", "version": 2, "drops": [["Épée", 12.5], ["007", 1200], ["NA", 0.25]]}',
        '{"drops": {"Épée": 12.5, "007": 1.2e3, "NA": 0.25}}',
        '{"Épée": {"weight": 12.5, "tags": [1]}, "007": {"weight": 1200}, "NA": {"weight": 0.25}}',
        json.dumps({"info": {"v": 2}, "pools": [{"rolls": 1, "all": FRAME.to_dict("records")}]}),
        json.dumps([{"item": it, "drop": {"weight": float(LOOT[it])}} for it in LOOT]),
        json.dumps(FRAME.to_dict("list")),
        FRAME.to_json(orient="records", lines=True),
        *(
            FRAME.to_json(orient=shape)
            for shape in ("columns", "records", "split", "index", "values")
        ),
    ],
)
def test_json(read, text):
    assert read(text, "loot.json") == LOOT


@pytest.mark.parametrize("name", ["loot.jsonl", "loot.ndjson"])
def test_json_lines_may_have_one_record(read, name):
    assert read('{"item": "gem", "weight": 3}\n', name) == {"gem": 3}
    assert read('{"item": "gem", "weight": 3, "tags": ["rare"]}', name) == {"gem": 3}
    assert read('{"sword": 1, "gem": "2"}', name) == {"sword": 1, "gem": 2}
    assert read('{"title": "Boss", "version": 2, "drops": [["gem", 3]]}', name) == {"gem": 3}


def workbook(**sheets):
    def save(path):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(path)

    return save


def test_workbooks(read):
    rows = [
        [],
        [None, "Drops"],
        [None, "Item", "Weight"],
        *([None, *pair] for pair in FRAME.to_numpy().tolist()),
    ]
    assert read(workbook(Loot=rows), "loot.XLSX") == LOOT
    assert read(workbook(Loot=[[7, 1.125], [True, "2,5"]]), "loot.xlsx") == {
        "7": F(9, 8),
        "TRUE": F(5, 2),
    }
    assert read(workbook(Notes=[["x"]], Loot=rows), "loot.xlsx") == LOOT
    assert read(workbook(Notes=[["x", 1]], Loot=rows), "loot.xlsx", sheet="loot") == LOOT
    assert read(workbook(Loot=[*rows[:-1], [*rows[-1], None, 99]]), "loot.xlsx") == LOOT
    with pytest.raises(od.InputError, match="several sheets: Notes, Loot"):
        read(workbook(Notes=[["x", 1]], Loot=rows), "loot.xlsx")
    with pytest.raises(od.InputError, match=r"row 7: .* into a date"):
        read(workbook(Loot=[*rows, [None, "gem", datetime.date(2026, 1, 12)]]), "loot.xlsx")


def test_parquet(read, tmp_path):
    def save(path):
        duckdb.from_df(FRAME.astype({"weight": "float32"})).write_parquet(str(path))

    (tmp_path / "loot1.parquet").write_bytes(b"a decoy, for a name read as a pattern")
    assert read(save, "loot[1].parquet") == LOOT


@pytest.mark.parametrize("name", ["x.xlsx", "x.parquet", "x.json"])
def test_a_file_in_the_wrong_format(read, name):
    with pytest.raises(od.InputError, match=name):
        read(CLEAN, name)


def test_valid_utf8_is_never_taken_for_a_code_page(read):
    assert read("½,1\n") == {"½": 1}


@pytest.mark.parametrize("label", ["⚔️", "???"])
def test_a_last_item_that_weighs_as_much_as_the_others_is_no_total(read, label):
    assert read(f"a,1\nb,2\n{label},3\n") == {"a": 1, "b": 2, label: 3}


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("a,1\nb,2\nYhteensä,3\n", "If it is their total"),
        ("roll,2025\n1,5\n2,7\n", "If it is a header"),
        ("common,2000\nrare,5\n", ""),
        ("heads,1\ntails,1\n", ""),
    ],
)
def test_a_row_that_may_be_no_item_gets_a_note(tmp_path, text, note):
    (tmp_path / "loot.csv").write_text(text, encoding="utf-8")
    notes = read_weights(read_grid(tmp_path / "loot.csv", None, None)).notes
    assert [note in each for each in notes] == [True] * bool(note)


def test_chances_come_before_a_count_of_what_drops(read):
    assert read("item,drop rate,count\na,90,5\nb,10,50\n") == {"a": 90, "b": 10}


def test_the_rest_of_many_unlike_fractions_stays_short(read):
    text = "".join(f"a{n},1 in {n * (n + 1)}\n" for n in range(2, 2000))
    assert abs(read(text, rest="b")["b"] - F(1, 2) - F(1, 2000)) < 2**-200
    text = "".join(f"a{n},1 in {10**6 + n}\n" for n in range(2000))
    assert read(text, rest="b")["b"].denominator < 2**300


def test_a_column_by_name_needs_a_header(read):
    with pytest.raises(od.InputError, match="no header, so give a number from 1 to 3"):
        read("a,1,2\nb,3,4\n", weight="hard")


def test_names_kept_apart_by_the_format_are_never_data(read):
    assert read('[{"0": "a", "1": 5}, {"0": "b", "1": 2}]', "loot.json", weight="1") == {
        "a": 5,
        "b": 2,
    }


def test_json_keeps_the_index_of_a_frame(read):
    assert read(FRAME.set_index("item").to_json(orient="split"), "loot.json") == LOOT


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[1, null, 2]", "row 2: a number is missing"),
        ('{"a": 1, "b": 2, "levels": [3, 4]}', r"row 3: '\[...\]' is not"),
        (json.dumps([{f"a{n}": 1} for n in range(50_000)]), "cells, which is the limit"),
    ],
    ids=["null", "stray list", "a column for each row"],
)
def test_json_that_is_no_table(read, text, message):
    with pytest.raises(od.InputError, match=message):
        read(text, "loot.json")
