import gzip
import io
import random

import chess
import chess.pgn
import pytest
from rsshogi.record import Record

import oddsmith as od
from oddsmith.engines.adjudication import MATE, Adjudication, Adjudicator
from oddsmith.engines.clocks import Clock, Limits, parse_control
from oddsmith.engines.openings import Book
from oddsmith.engines.rules import Ending, Heading, Note, Opening, rules_of
from oddsmith.engines.setup import BookChoice, RecordStyle

CHESS, CHESS960, SHOGI = map(rules_of, ("standard", "fischerandom", "shogi"))
STYLE = RecordStyle(event='a "b" \\')


@pytest.mark.parametrize("seed", range(60))
def test_random_games_end_and_are_written_as_python_chess_has_it(seed):
    chooser, rules = random.Random(seed), CHESS960 if seed % 2 else CHESS
    board = chess.Board.from_chess960_pos(seed * 13) if seed % 2 else chess.Board()
    position, ending = rules.position(rules.opening(board.fen(), "fen", None), STYLE), None
    while not ending:
        assert not any([board.is_game_over(), board.halfmove_clock >= 100, board.is_repetition(3)])
        move = chooser.choice([*board.legal_moves][:: 1 + seed % 9])
        ending = position.play(board.uci(move))
        board.push(move)
    assert board.result(claim_draw=True) == ("0-1", "1/2-1/2", "1-0")[ending.half_points]
    notes = [Note("+0.10/1", None)] * len(board.move_stack)
    game = chess.pgn.read_game(
        io.StringIO(position.record(Heading(("A", "B"), 1, ("-", "-"), STYLE), notes, ending))
    )
    assert (game.errors, game.end().board(), game.headers["White"]) == ([], board, "A")


@pytest.mark.parametrize(
    "fen", ["k7/P7/8/1K6/8/8/8/8 w - - 0 1", "k1K5/1p6/8/1P1B4/8/8/8/6B1 w - - 0 1"]
)
def test_stalemate_even_with_a_pinned_pawn(fen):
    move = "b5b6" if fen.startswith("k7") else "g1f2"
    assert CHESS.position(Opening(fen), STYLE).play(move).reason == "Draw by stalemate"


def shogi_ending(sfen, moves):
    position = SHOGI.position(Opening(sfen), STYLE)
    *earlier, last = map(position.play, moves.split())
    assert not any(earlier)
    return position, last


KING_ENTERED = "+R+R+B1KGGSS/+P+P+P6/9/9/9/9/9/9/4k4 b {} 1"  # 22 points, and what is in hand


@pytest.mark.parametrize(
    ("sfen", "moves", "half_points", "reason"),
    [
        (None, "5i5h 5a5b 5h5i 5b5a " * 3, 1, "Draw by 4-fold repetition"),
        ("4k4/9/9/9/9/9/9/9/K4R3 b - 1", "4i5i 5a4a 5i4i 4a5a " * 3, 0, "Sente loses by perpetual"),
        ("4k4/9/9/9/9/9/9/9/K3R4 w - 1", "5a4a 5i4i 4a5a 4i5i " * 3, 0, "Sente loses by perpetual"),
        ("k4r3/9/9/9/9/9/9/9/4K4 w - 1", "4a5a 5i4i 5a4a 4i5i " * 3, 2, "Gote loses by perpetual"),
        ("4k4/9/4P4/9/9/9/9/9/4K4 b G 1", "G*5b", 2, "Sente mates"),
        (KING_ENTERED.format("6P"), "win", 2, "Sente wins by declaration"),
        ("4K4/9/9/9/9/9/9/+p+p4+p2/+r+r+b1kggss w 5p 1", "win", 0, "Gote wins by declaration"),
        (None, "7g7f resign", 2, "Gote resigns"),
    ],
)
@pytest.mark.parametrize("form", ["kif", "csa"])
def test_shogi_endings(sfen, moves, half_points, reason, form):
    position, ending = shogi_ending(sfen, moves)
    assert (ending.half_points, ending.reason[: len(reason)]) == (half_points, reason)
    played = [move for move in moves.split() if move not in ("win", "resign")]
    heading = Heading(("A", "B"), 1, ("-", "-"), RecordStyle(format=form))
    text = position.record(heading, [Note("", 0.5)] * len(played), ending)
    record = getattr(Record, f"from_{form}_str")(text)
    assert [each.move.to_usi() for each in record.moves] == played
    assert (record.result.is_black_win(), record.result.is_white_win()) == (
        half_points == 2,
        half_points == 0,
    )


@pytest.mark.parametrize("form", ["kif", "csa"])
@pytest.mark.parametrize("half_points", [0, 2])
@pytest.mark.parametrize(
    "termination", ["adjudication", "time forfeit", "illegal move", "abandoned"]
)
def test_shogi_records_name_the_winner_whoever_is_to_move(form, half_points, termination):
    position = SHOGI.position(Opening(), STYLE)
    position.play("7g7f")
    heading = Heading(("A", "B"), 1, ("-", "-"), RecordStyle(format=form))
    text = position.record(heading, [Note("", None)], Ending(half_points, "why", termination))
    assert getattr(Record, f"from_{form}_str")(text).result.is_black_win() == (half_points == 2)


@pytest.mark.parametrize(
    ("sfen", "move"),
    [
        (None, "win"),
        (KING_ENTERED.format("5P"), "win"),
        (KING_ENTERED.format("BP").replace("+P+P+P6", "+P+P7"), "win"),
        (None, "P*5e"),
        ("kn7/9/1G7/9/9/9/9/9/4K4 b P 1", "P*9b"),
        (None, "7g7f+"),
    ],
)
def test_illegal_shogi_moves(sfen, move):
    with pytest.raises(ValueError, match="move"):
        shogi_ending(sfen, move)


EN_PASSANT = "rnbqkbnr/ppp1p1pp/8/3pPp2/8/8/PPPP1PPP/RNBQKBNR w KQkq f6"
GAMES = '[Event "a"]\n[Site "b"]\n\n1. e4 {x\n[%clk 1]} e5 2. Nf3 *\n\n[Event "c"]\n\n1. d4 d5 *\n'


def book(tmp_path, text, rules=CHESS, name="book", **choice):
    (path := tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return Book(BookChoice(str(path), **choice), rules, pytest.fail)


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


def test_clocks():
    assert [*map(parse_control, ("40/1:30+0.5", "10"))] == [(90, 0.5, 40), (10, 0, None)]
    clock, seen = Clock(Limits(1, 0.1, period=2, margin=0.5)), []
    for seconds in (0.4, 1.1, 0.1):
        clock.spend(seconds)
        seen.append((clock.milliseconds, clock.moves_to_go))
    assert seen == [(700, 1), (1100, 2), (1100, 1)]
    assert Clock(Limits(2, byoyomi=3)).allowed == pytest.approx(5.3)


@pytest.mark.parametrize(
    ("rules", "scores", "ends"),
    [
        (Adjudication(resign_count=2, resign_score=500), [-600, 0, 0, 0, -500, 0, 1 - MATE], 0),
        (
            Adjudication(resign_count=2, resign_score=500, two_sided=True),
            [-600, 0, -600, 600, -600, 600],
            2,
        ),
        (Adjudication(resign_count=1, resign_score=500, two_sided=True), [600, 600, 600, -600], 0),
        (
            Adjudication(draw_count=1, draw_score=10, draw_after=2),
            [0, 0, 0, None, 0, 11, 10, -10],
            1,
        ),
        (Adjudication(most_moves=2), [0] * 4, 1),
    ],
)
def test_adjudication(rules, scores, ends):
    judge = Adjudicator(rules)
    results = [
        judge.after(ply % 2, score, False, (ply + 1) // 2) for ply, score in enumerate(scores)
    ]
    assert results == [None] * (len(scores) - 1) + [ends]
