import io
import random
import re
from pathlib import Path
from types import SimpleNamespace

import chess
import chess.pgn
import pytest
import shogi
from rsshogi.record import Record
from shogi import CSA, KIF

from oddsmith.engines.adjudication import MATE, Adjudicator
from oddsmith.engines.clocks import Clock, Limits, parse_control
from oddsmith.engines.rules import Ending, Heading, Note, Opening
from oddsmith.engines.rules.loading import read_shogi_records, rules_of
from oddsmith.engines.setup import EDITION, Adjudication, RecordStyle, TablebaseChoice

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


IN_HAND = "lnsgkgsnl/1r7/pppppp1pp/6p2/9/2P6/PP1PPPPPP/7R1/LNSGKGSNL w Bb 1"


@pytest.mark.parametrize(("form", "parser"), [("kif", KIF.Parser), ("csa", CSA.Parser)])
@pytest.mark.parametrize(
    ("sfen", "moves"), [(None, "7g7f 3c3d 8h2b+ 3a2b B*4e"), (IN_HAND, "B*4e B*5e 4e6g+")]
)
@pytest.mark.parametrize(
    ("termination", "loser", "codes"),
    [
        ("normal", "mover", "投了 %TORYO"),
        ("adjudication", "other", "投了 %TORYO"),
        ("time forfeit", "mover", "切れ負け %TIME_UP"),
        ("illegal move", "mover", "反則負け %ILLEGAL_MOVE"),
        ("perpetual check", "other", "反則勝ち ILLEGAL_ACTION"),
        ("abandoned", "mover", "不戦敗 ILLEGAL_ACTION"),
        ("stalled connection", "other", "不戦勝 ILLEGAL_ACTION"),
        ("adjudication", None, "持将棋 %HIKIWAKE"),
        ("move limit", None, "持将棋 %JISHOGI"),
        ("repetition", None, "千日手 %SENNICHITE"),
    ],
)
def test_shogi_records_as_python_shogi_reads_them(
    form, parser, sfen, moves, termination, loser, codes
):
    position, _ = shogi_ending(sfen, moves)
    half_points = {"mover": 2 * position.mover, "other": 2 - 2 * position.mover, None: 1}[loser]
    heading = Heading(("A", "B"), 1, ("-", "-"), RecordStyle(format=form))
    notes = [Note("+0.10/1", 0.5)] * len(moves.split())
    text = position.record(heading, notes, Ending(half_points, termination, termination))
    (game,), is_resigned = parser.parse_str(text), (termination, loser) == ("adjudication", "other")
    assert codes.split()[form == "csa"] in text
    assert (game["names"], game["win"]) == (["A", "B"], "w-b"[half_points])
    assert game["moves"] == moves.split()[: -1 if is_resigned else None]
    board, _, hands, _ = shogi.Board(game["sfen"]).sfen().split()  # for KIF, its turn is the last
    assert [board, hands] == (sfen or shogi.STARTING_SFEN).split()[::2]
    assert bool(re.search("^(後手番|-)$", text, re.MULTILINE)) == bool(sfen)
    (own,) = read_shogi_records(text, form)
    is_forfeit = termination in ("time forfeit", "illegal move", "abandoned", "stalled connection")
    assert (own.half_points, own.is_forfeit) == (half_points, is_forfeit)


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


def test_clocks():
    assert [*map(parse_control, ("40/1:30+0.5", "10"))] == [(90, 0.5, 40), (10, 0, None)]
    clock, seen = Clock(Limits(1, 0.1, period=2, margin=0.5), EDITION), []
    for seconds in (0.4, 1.1, 0.1):
        clock.spend(seconds)
        seen.append((clock.milliseconds(is_usi=False), clock.moves_to_go))
    assert seen == [(800, 1), (1100, 2), (1100, 1)]
    assert Clock(Limits(2, byoyomi=3), EDITION).allowed == pytest.approx(5.3)


@pytest.mark.parametrize(
    ("rules", "scores", "ends"),
    [
        (Adjudication(resign_count=2, resign_score=500), [-600, 0, 0, 0, -500, 0, 1 - MATE], 0),
        (
            Adjudication(resign_count=2, resign_score=500, two_sided=True),
            [-600, 0, -600, 600, -600, 600, -600],
            0,
        ),
        (Adjudication(resign_count=1, resign_score=500, two_sided=True), [600, 600, 600, -600], 2),
        (
            Adjudication(draw_count=1, draw_score=10, draw_after=2),
            [0, 0, 0, None, 0, 11, 10, -10],
            1,
        ),
        (Adjudication(most_moves=2), [0] * 4, 1),
    ],
)
def test_adjudication(rules, scores, ends):
    judge, results = Adjudicator(rules, EDITION), []
    for ply, score in enumerate(scores):
        position = SimpleNamespace(has_progressed=False, full_moves=(ply + 1) // 2)
        ending = judge.after(ply % 2, score, position, CHESS.sides)
        results.append(ending and ending.half_points)
    assert results == [None] * (len(scores) - 1) + [ends]


TABLES = Path(__file__).parents[3] / "shared" / "data" / "syzygy"
WON, DRAWN = "8/8/8/8/8/2k5/8/K6R b - - 0 1", "k7/8/K7/P7/8/8/8/8 w - - 0 1"


@pytest.mark.skipif(not TABLES.is_dir(), reason="needs Syzygy tables")
@pytest.mark.parametrize(
    ("fen", "choice", "half_points"),
    [
        (WON, {}, 2),
        (WON.swapcase().replace(" B ", " w "), {}, 0),
        (DRAWN, {}, 1),
        (DRAWN, {"results": "win_loss"}, None),
        (WON, {"results": "draw"}, None),
        (WON, {"most_pieces": 2}, None),
        (WON.replace(" 0 1", " 3 9"), {}, None),
    ],
)
def test_tablebases(fen, choice, half_points):
    rules = rules_of("standard", TablebaseChoice((str(TABLES),), **choice))
    ending = rules.position(Opening(fen), STYLE).looked_up()
    assert (ending and ending.half_points) == half_points


@pytest.mark.parametrize("seed", range(10))
def test_every_move_is_taken_or_refused_as_python_chess_has_it(seed):
    chooser, board = random.Random(seed), chess.Board()
    for _ in range(80):
        position = CHESS.position(Opening(board.fen(en_passant="fen")), STYLE)
        for move in (*board.pseudo_legal_moves, chess.Move(*chooser.sample(range(64), 2))):
            assert position.tried([move.uci()])[0] == board.is_legal(move)
        if not (moves := [*board.legal_moves]):
            break
        board.push(chooser.choice(moves))
    with pytest.raises(ValueError, match="illegal"):
        CHESS.position(Opening("4r1k1/8/8/8/8/8/4N3/4K3 w - - 0 1"), STYLE).play("e2c3")
