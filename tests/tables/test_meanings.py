"""A column is read only where its meaning is sure, and one table only out of several."""

import json
from collections import Counter
from fractions import Fraction as F
from itertools import product

import pytest

import oddsmith as od

LOOT = {"Coins": 70, "Dagger": 25, "Crown": 5}


@pytest.mark.parametrize("dash", ["-", " - ", "\u2013", "\u2014", "\u2212", "~", " to "])
@pytest.mark.parametrize("header", ["d100,Item\n", "Roll (d%),Item\n", "Roll,Item\n", ""])
def test_a_roll_table(read, header, dash):
    assert read(f"{header}01-70,Coins\n71-95,Dagger\n96-00,Crown".replace("-", dash)) == LOOT


@pytest.mark.parametrize(
    "text",
    [
        "Item,1d100\nCoins,00-69\nDagger,70-94\nCrown,95-99",
        "d100,Item,Amount\n70 or less,Coins,2d6\n71-95,Dagger,1\n96+,Crown,1-3",
        "Item,Cumulative weight\nCoins,70\nDagger,95\nCrown,100",
        "Item,Weight,Running total\nCoins,70,70\nDagger,25,95\nCrown,5,100",
        "Monster,Weight,Coin reward\nCoins,70,10\nDagger,25,25\nCrown,5,400",
        "Item,Amount,Weight\nCoins,1-3,70\nDagger,2-4,25\nCrown,1,5",
        "Tier,Thing,Weight\nlow,Coins,70\nlow,Dagger,25\ntop,Crown,5",
    ],
)
def test_other_ways_to_write_it(read, text):
    assert read(text) == LOOT


@pytest.mark.parametrize(("dice", "sides", "plus"), [("2d6", (6, 6), 0), ("d8+d4-1", (8, 4), -1)])
def test_totals_of_dice_are_not_equally_likely(read, dice, sides, plus):
    ways = Counter(sum(it) + plus for it in product(*(range(1, each + 1) for each in sides)))
    text = f"{dice},Item\n" + "".join(f"{total},n{total}\n" for total in sorted(ways))
    assert read(text) == {f"n{total}": count for total, count in ways.items()}


def test_faces(read):
    assert read("d3,Item\n1,a\n2,b\n3,c") == read("1,a\n2,b\n3,c", weight="1", read_as="rolls")
    assert read("d3,Item\n1,a\n2,b\n3,c") == dict.fromkeys("abc", 1)
    assert read("d66,Item\n11-26,a\n31-66,b") == {"a": 12, "b": 24}
    assert read("d20,Item\n19-20,a", rest="b") == {"a": 2, "b": 18}


@pytest.mark.parametrize("cells", [("1:4", "1:100"), ("4 to 1", "100:1"), ("4", "100")])
def test_odds_are_read_as_the_user_says(read, cells):
    text = "Prize,Odds 1:\na,{}\nb,{}".format(*cells)
    assert read(text, read_as="one-in", normalize=True) == {"a": F(1, 4), "b": F(1, 100)}
    assert read(text, read_as="odds", normalize=True) == {"a": F(1, 5), "b": F(1, 101)}
    with pytest.raises(od.InputError, match=r"1 in 4 or 1 in 5.*--read-as"):
        read(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,a\n2,b\n3,c", "column 1. Name the column with --weight"),
        ("item,price\na,100\nb,1", "'price'. Name the column with --weight"),
        ("d6,Item,Weight\n1-5,a,10\n6,b,1", "'d6', 'Weight'"),
        ("item,weight\na,1\nb,2\nTotal,3\nMean,1.5", "row 4: this looks like a total"),
        ("item,Level\na,1-3\nb,4-9", "'Level'"),
        ("item,Rarity\na,2\nb,128", "'Rarity'"),
        ("item,count,rarity\na,100,5\nb,1,50", "'count', 'rarity'"),
        ("item,weight (kg)\na,2\nb,3", "may not hold plain weights"),
        ("item,Rarity (1/x)\na,2\nb,4\nc,4\nd,128", "100.78125 %"),
        ("item,weight\na,$5\nb,$2", "row 2: .* is an amount"),
        ("item,cumulative\na,5\nb,4", "row 3: the running total falls"),
        ("Roll,Item\n2-6,a\n7-12,b", "the dice are unclear"),
        ("d6,Item\n1-3,a\n3-6,b", "row 3: a roll of 3 is in an earlier row"),
        ("d6,Item\n1-3,a\n5-6,b", "no row for a roll of 4"),
        ("d6,Item\n1-3,a\n4-8,b", "row 3: 4-8 cannot be rolled"),
        ("d6,Item\n03-Jan,a\n4-6,b", "row 2: .* into a date"),
        ("99d999999,Item\n1-3,a", "too large"),
    ],
)
def test_what_is_in_doubt_is_refused(read, text, message):
    with pytest.raises(od.InputError, match=message):
        read(text)


OGRE, TROLL = {"Shard": 1, "Club": 9}, {"Shard": 2, "Hide": 5, "Tusk": 1}
POOLS = [{"entries": [{"name": it, "weight": each[it]} for it in each]} for each in (OGRE, TROLL)]


@pytest.mark.parametrize(
    "text",
    [
        "Boss,Item,Weight\nOgre,Shard,1\nOgre,Club,9\nTroll,Shard,2\nTroll,Hide,5\nTroll,Tusk,1",
        "Who,Item,Weight\nOgre,Shard,1\n,Club,9\nTroll,Shard,2\n,Hide,5\n,Tusk,1",
        "Ogre\nItem,Weight\nShard,1\nClub,9\n\nTroll\nItem,Weight\nShard,2\nHide,5\nTusk,1",
        json.dumps({"pools": POOLS}),
    ],
)
def test_several_tables_are_never_added_up_unasked(read, text):
    name = "loot.json" if text[0] == "{" else "loot.csv"
    with pytest.raises(od.InputError, match=r"2 tables.*--table"):
        read(text, name)
    assert read(text, name, table="1") == OGRE
    assert read(text, name, table="2" if text[0] == "{" else "troll") == TROLL
    assert read(text, name, table="all") == Counter(OGRE) + Counter(TROLL)


@pytest.mark.parametrize("gap", [",", ",,"])
def test_tables_side_by_side(read, gap):
    text = "Item,Weight|Item,Weight\nShard,1|Shard,2\nClub,9|Hide,5\n,|Tusk,1".replace("|", gap)
    assert (read(text, weight="2"), read(text, weight="4")) == (OGRE, TROLL)
    with pytest.raises(od.InputError, match=r"column 2 \(Weight\), column 4"):
        read(text)


def test_a_sparse_column(read):
    text = "Item,Chest,Boss\nCoins,70,\nDagger,30,80\nCrown,-,20"
    assert read(text, weight="Boss") == {"Coins": 0, "Dagger": 80, "Crown": 20}
    assert read(text, weight="Chest") == {"Coins": 70, "Dagger": 30, "Crown": 0}
    rolls = "Item,Beach,Ruins\nCoins,01-70,\u2014\nCrown,71-00,01-00"
    assert read(rolls, weight="Ruins") == {"Coins": 0, "Crown": 100}


def test_roll_tables_side_by_side(read):
    text = "d6,Weather,d3,Event\n1-4,Sun,1,Wolf\n5-6,Rain,2-3,None"
    assert read(text, weight="1") == {"Sun": 4, "Rain": 2}
    assert read(text, weight="3") == {"Wolf": 1, "None": 2}


def test_titles_under_one_header(read):
    text = "Item,Weight\nOgre\nShard,1\nClub,9\nTroll\nShard,2\nHide,5\nTusk,1"
    assert (read(text, table="Ogre"), read(text, table="Troll")) == (OGRE, TROLL)
    with pytest.raises(od.InputError, match=r"row 2: a number is missing.*--table"):
        read(text)


@pytest.mark.parametrize(
    "text", ["a\nb\nc", "Item\na\nb\nc", "Name,Price\na,5\nb,7\nc,9", "Item,Weight\na,5\nb,\nc,9"]
)
def test_a_list_of_items_that_are_equally_likely(read, text):
    with pytest.raises(od.InputError, match=r"--read-as equal|missing"):
        read(text)
    assert read(text, read_as="equal") == dict.fromkeys("abc", 1)


def test_a_table_that_goes_on_in_further_columns(read):
    text = "d100,Item,d100,Item\n01-70,Coins,96-00,Crown\n71-95,Dagger,,"
    with pytest.raises(od.InputError, match="--table all"):
        read(text)
    assert read(text, table="all") == LOOT


def test_a_weight_for_the_items_that_have_none(read):
    text = "name,weight\nCoins,70\nDagger,25\nCrown,"
    with pytest.raises(od.InputError, match="--empty"):
        read(text)
    assert read(text, empty="5") == LOOT


def test_a_table_among_the_settings_of_a_json_file(read):
    text = '{"cost": 500, "names": ["a"], "rates": {"5": 0.1, "4": 0.9}, "dust": {"5": 20, "4": 5}}'
    with pytest.raises(od.InputError, match="'top level', 'rates', 'dust'"):
        read(text, "gacha.json")
    assert read(text, "gacha.json", table="rates") == {"5": F(1, 10), "4": F(9, 10)}


def test_the_faces_of_a_loaded_die(read):
    assert read("face,weight\n1,1\n2,1\n3,4") == {"1": 1, "2": 1, "3": 4}


def test_a_header_is_not_taken_for_one_of_equal_items(read):
    text = "extreme,mild\nfire,smoke\nflood,rain"
    with pytest.raises(od.InputError, match="--label"):
        read(text, read_as="equal")
    assert read(text, read_as="equal", label="mild") == {"smoke": 1, "rain": 1}
