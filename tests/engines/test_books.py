import gzip

import pytest

import oddsmith as od
from oddsmith.engines.openings import Book
from oddsmith.engines.rules import Opening
from oddsmith.engines.rules.loading import rules_of
from oddsmith.engines.setup import BookChoice

CHESS, SHOGI = rules_of("standard"), rules_of("shogi")
PAWNS = "4k3/p7/8/8/8/8/P7/4K3 w - -"
EN_PASSANT = "rnbqkbnr/ppp1p1pp/8/3pPp2/8/8/PPPP1PPP/RNBQKBNR w KQkq f6"
GAMES = '[Event "a"]\n[Site "b"]\n\n1. e4 {x\n[%clk 1]} e5 2. Nf3 *\n\n[Event "c"]\n\n1. d4 d5 *\n'


def book(tmp_path, text, rules=CHESS, **choice):
    (path := tmp_path / "book").write_bytes(text.encode() if isinstance(text, str) else text)
    return Book(BookChoice(str(path), **choice), rules, pytest.fail)


def openings(tmp_path, text):
    whole = book(tmp_path, text)
    return [whole[n] for n in range(len(whole))]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text + "\n \n",
        lambda text: gzip.compress(text.encode()),
        lambda text: text.encode("utf-16"),
    ],
)
def test_how_a_book_is_saved_does_not_count(tmp_path, save):
    clean, saved = book(tmp_path, GAMES, plies=2), book(tmp_path, save(GAMES), plies=2)
    assert [saved[0].moves, saved[1].moves] == [("e2e4", "e7e5"), ("d2d4", "d7d5")]
    assert (len(saved), saved.digest) == (2, clean.digest)


def test_positions_keep_en_passant_and_counters(tmp_path):
    lines = book(
        tmp_path, f"# c\n{EN_PASSANT}\n  {EN_PASSANT} hmvc 0; fmvn 3; id x;\n{EN_PASSANT} 0 9"
    )
    assert [lines[n].position for n in range(3)] == [f"{EN_PASSANT} 0 {n}" for n in (1, 3, 9)]


def test_shogi_books(tmp_path):
    start = "lnsgkgsnl/1r5b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL b -"
    forms = (
        "position startpos moves",
        "startpos moves",
        "",
        f"sfen {start} 1 moves",
        f"{start} moves",
    )
    lines = book(tmp_path, "".join(f"{form} 7g7f 3c3d\n" for form in forms), SHOGI)
    assert {lines[n] for n in range(5)} == {Opening(None, ("7g7f", "3c3d"))}


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        (f"{EN_PASSANT}\nnonsense", CHESS),
        (f"{EN_PASSANT}\n8/8/8/8/8/8/8/8 w - -", CHESS),
        ('\n[Event "a"]\n\n1. e5 *', CHESS),
        ("startpos\nstartpos moves 7g7e", SHOGI),
    ],
)
def test_a_bad_opening_is_named(tmp_path, text, rules):
    with pytest.raises(od.InputError, match="line 2"):
        book(tmp_path, text, rules)


@pytest.mark.parametrize("rules", [CHESS, SHOGI])
def test_a_random_order_goes_through_the_whole_book(rules):
    built_in = Book(BookChoice("builtin", order="random"), rules, pytest.fail)
    order = [built_in.for_pair(1, pair) for pair in range(len(built_in))]
    assert len(set(order)) == len(built_in) >= 300
    assert built_in.for_pair(1, len(built_in)) == order[0]
    assert [built_in.for_pair(2, pair) for pair in range(10)] != order[:10]


@pytest.mark.parametrize(
    "moves",
    [
        "1. e4 e5\n\n2. Nf3 *",
        "1.e4! $1 {Sf3 ; 1-0 2.\n\nx} 1…e5 (1... c5) ; Sf3\n% Sf3\n2.Nf3?! ½-½ {end}\n# Sf3",
    ],
)
def test_a_pgn_is_read_to_its_end(tmp_path, moves):
    game = f'\ufeff[Event "a"]\n\n[Site "b"]\n\n\n{moves}\n'
    assert openings(tmp_path, 2 * game) == 2 * [Opening(None, ("e2e4", "e7e5", "g1f3"))]


def test_what_follows_a_fen_is_read(tmp_path):
    assert openings(tmp_path, f'{PAWNS} 0 1 moves a2a3\n{PAWNS} 30\n{PAWNS} c0 "few moves a";') == [
        Opening(f"{PAWNS} 0 1", ("a2a3",)),
        Opening(f"{PAWNS} 30 1"),
        Opening(f"{PAWNS} 0 1"),
    ]


@pytest.mark.parametrize(
    ("text", "rules", "message"),
    [
        ('[Event "a"]\n\n1. Sf3 *', CHESS, "'Sf3' is not a move"),
        ('[Event "a"]\n\n1. ♘f3 *', CHESS, "is not a move"),
        ('[Event "a"]\n\n1. e4 e5 *\n\n1. d4 d5 *', CHESS, "needs tags"),
        (f"{PAWNS} moves a2a5", CHESS, "illegal move"),
        ("4k4/4R4/9/9/9/9/9/9/4K4 b - 1", SHOGI, "no game can reach"),
        ("4k4/9/9/9/9/9/9/9/9 b P 1", SHOGI, "no game can reach"),
        ("startpos\n\u3000\nstartpos", SHOGI, "line 2"),
    ],
)
def test_an_opening_that_would_be_misread_is_refused(tmp_path, text, rules, message):
    with pytest.raises(od.InputError, match=message):
        book(tmp_path, text, rules)
