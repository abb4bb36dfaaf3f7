"""The runner's own CPU time for each ply: `python -m benchmarks.matches`. It needs Stockfish."""

import tempfile
import time
from pathlib import Path

import chess.engine
import chess.pgn

from benchmarks.timing import show_machine, verdict
from oddsmith.engines.clocks import Limits
from oddsmith.engines.match import play_match
from oddsmith.engines.openings import Book
from oddsmith.engines.resources import Destinations, GameFile
from oddsmith.engines.rules.loading import rules_of
from oddsmith.engines.setup import BookChoice, Contestant, Setup

PAIRS, ROUNDS = 25, 3
ENGINES = tuple(Contestant(name, "stockfish", Limits(depth=1)) for name in "AB")
BOOK = BookChoice("builtin")


class PlyCounter:
    """Starts the clock after the first pair, so that starting up does not count."""

    def __init__(self):
        self.started, self.ended, self.plies = None, None, 0

    def warn(self, text):
        pass  # the engines are identical, which does not matter here

    def encounter(self, pair, so_far, is_new):
        self.plies += sum(game.plies for game in pair) if self.started else 0
        self.ended = time.process_time()
        self.started = self.started or self.ended


def oddsmith(folder):
    counter, destinations = (
        PlyCounter(),
        Destinations(folder / "state.db", GameFile(folder / "games.pgn")),
    )
    play_match(Setup(ENGINES, book=BOOK), destinations, counter, rounds=PAIRS + 1, seed=1)
    return (counter.ended - counter.started) / counter.plies


def simple_engine(folder):
    """A plain loop with the same rules, scores and PGN."""
    book, plies = Book(BOOK, rules_of("standard"), print), 0
    start = chess.engine.SimpleEngine.popen_uci
    with (
        start(ENGINES[0].program) as white,
        start(ENGINES[1].program) as black,
        open(folder / "peer.pgn", "w") as file,
    ):
        started = time.process_time()
        for number in range(PAIRS):
            board = chess.Board(book[number].position)
            while not (
                board.is_game_over() or board.halfmove_clock >= 100 or board.is_repetition(3)
            ):
                engine, limit = white if board.turn else black, chess.engine.Limit(depth=1)
                board.push(
                    engine.play(board, limit, game=number, info=chess.engine.INFO_SCORE).move
                )
            print(chess.pgn.Game.from_board(board), file=file, end="\n\n")
            plies += len(board.move_stack)
        return (time.process_time() - started) / plies


def main():
    show_machine()
    times = {oddsmith: [], simple_engine: []}
    for _ in range(ROUNDS):
        for runner, taken in times.items():
            with tempfile.TemporaryDirectory() as folder:
                taken.append(runner(Path(folder)))
    ours, theirs = (1e6 * min(taken) for taken in times.values())
    print(f"\nµs of CPU a ply: oddsmith {ours:.0f}, SimpleEngine {theirs:.0f}")
    verdict("time against SimpleEngine's", ours / theirs, at_most=0.2)


if __name__ == "__main__":
    main()
