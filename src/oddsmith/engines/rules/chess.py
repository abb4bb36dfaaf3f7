"""Chess and Chess960, by python-chess."""

import io
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, takewhile

import chess
import chess.pgn

from oddsmith.engines.rules import Ending, Heading, Note, Opening
from oddsmith.engines.rules.pgn import pgn_of
from oddsmith.engines.rules.tablebases import Tablebases
from oddsmith.engines.setup import RecordStyle, TablebaseChoice

_SIDES = "White", "Black"
_FEN_AND_MOVES = re.compile(r"((?:\S+\s+){4}(?:\d+\s+){0,2})moves\s(.*)")
_BESIDE_MOVES = re.compile(r"\{[^}]*\}|;.*|^\s*[\[%#].*", re.MULTILINE)  # comments and tags
_MOVETEXT = re.compile(
    r"[NBRQK]?[a-h]?[1-8]?[-x]?[a-h][1-8](?:=?[NBRQnbrq])?|[O0]-[O0](?:-[O0])?"
    r"|1-0|0-1|1/2-1/2|½-½|e\.p\.|--|[\d.…+#!?$()*]"
)
_AFTER_RESULT = re.compile(r"(?:1-0|0-1|1/2-1/2|½-½|\*)\s+\d+\.")


class Chess:
    """The `Rules` of chess or Chess960."""

    protocol, sides = "uci", _SIDES
    book_formats: tuple[str, ...] = "epd", "fen", "pgn"
    record_formats: tuple[str, ...] = ("pgn",)

    def __init__(self, is_960: bool, tablebases: TablebaseChoice | None) -> None:
        self._is_960, self._tablebases = is_960, Tablebases(tablebases) if tablebases else None
        self.required_options = {"UCI_Chess960": "true"} if is_960 else {}

    def starts(self) -> list[str]:
        if not self._is_960:
            return [chess.STARTING_FEN]
        return [chess.Board.from_chess960_pos(number).fen() for number in range(960)]

    def opening(self, text: str, format: str, plies: int | None) -> Opening:
        board, moves = self._from_pgn(text) if format == "pgn" else self._from_line(text)
        if not board.is_valid():
            is_960 = board.status() == chess.STATUS_INVALID_CASTLING_RIGHTS and not self._is_960
            problem = str(board.status().name).lower().replace("_", " ").replace("|", ", ")
            raise ValueError(problem + ". For Chess960, add -variant fischerandom" * is_960)
        start, played = board.fen(en_passant="fen"), []
        for move in moves[:plies]:
            if not board.is_legal(move):
                raise ValueError(f"illegal move {move}")
            played.append(board.uci(move))
            board.push(move)
        if board.is_game_over():
            raise ValueError("the game is already over")
        return Opening(None if start == chess.STARTING_FEN else start, tuple(played))

    def position(self, opening: Opening, style: RecordStyle) -> "_Position":
        return _Position(opening, self._is_960, style.notation, self._tablebases)

    def _from_line(self, text: str) -> tuple[chess.Board, list[chess.Move]]:
        """Parse four fields of a FEN, and then EPD operations, or two counters and any moves."""
        text, moves = both.groups() if (both := _FEN_AND_MOVES.match(text)) else (text, "")
        fields = text.replace(";", " ; ").split()
        counters = {"hmvc": "0", "fmvn": "1"}
        counters |= dict(zip(counters, takewhile(str.isdecimal, fields[4:]), strict=False))
        counters |= {key: value for key, value in pairwise(fields[4:]) if key in counters}
        if len(fields) < 4:
            raise ValueError("a position has at least four fields")
        board = chess.Board(" ".join([*fields[:4], *counters.values()]), chess960=self._is_960)
        return board, [*map(chess.Move.from_uci, moves.split())]

    def _from_pgn(self, text: str) -> tuple[chess.Board, list[chess.Move]]:
        # python-chess skips what it does not know, so that Sf3 is f3, and stops at an empty line.
        moves = " ".join(_BESIDE_MOVES.sub(" ", text).split())
        tags = [each for each in map(str.strip, _BESIDE_MOVES.findall(text)) if each[0] == "["]
        for word in moves.split():
            if _MOVETEXT.sub("", word):
                raise ValueError(f"{word[:20]!r} is not a move in English notation")
        if _AFTER_RESULT.search(moves):
            raise ValueError("moves follow its result, so the next game needs tags")
        text = "\n".join([*['[Variant "Chess960"]'] * self._is_960, *tags, "", moves])
        game = chess.pgn.read_game(io.StringIO(text), Visitor=_StrictReader)
        if game is None or not (game.variations or "FEN" in game.headers):
            raise ValueError("it has no moves")
        return chess.Board(game.board().fen(en_passant="fen"), chess960=self._is_960), list(
            game.mainline_moves()
        )


class _StrictReader(chess.pgn.GameBuilder[chess.pgn.Game]):
    def handle_error(self, error: Exception) -> None:
        raise ValueError(str(error))


_move_of = lru_cache(maxsize=2**13)(chess.Move.from_uci)


@lru_cache(maxsize=16)
def _board_at(fen: str | None, is_960: bool) -> chess.Board:
    return chess.Board(fen or chess.STARTING_FEN, chess960=is_960)


def _pseudo_legal(board: chess.Board, text: str) -> chess.Move:
    """Parse a move, or raise ValueError if it is not pseudo-legal.

    The caller tests for check after making it, which is quicker. Only castling needs python-chess's
    slower parser.
    """
    move = _move_of(text)
    if move and board.castling_rights and board.kings >> move.from_square & 1:
        return board.parse_uci(text)
    if not board.is_pseudo_legal(move):
        raise ValueError("an illegal move")
    return move


def _undo_if_illegal(board: chess.Board) -> None:
    if board.was_into_check():
        board.pop()
        raise ValueError("an illegal move")


class _Position:
    def __init__(
        self, opening: Opening, is_960: bool, notation: str, tablebases: Tablebases | None
    ) -> None:
        self._board = board = _board_at(opening.position, is_960).copy()
        self._opening, self._notation, self._written = opening, notation, list[str]()
        self._first_ply, self._tablebases = board.ply(), tablebases
        self._times = {board.occupied: 1}  # how often each set of squares was occupied
        self.command = (
            f"position fen {opening.position}" if opening.position else "position startpos"
        )
        for move in opening.moves:
            self.play(move)

    @property
    def mover(self) -> int:
        return 0 if self._board.turn else 1

    @property
    def full_moves(self) -> int:
        return self._board.fullmove_number - 1

    @property
    def has_progressed(self) -> bool:
        return not self._board.halfmove_clock

    def play(self, move: str) -> Ending | None:
        board, mover = self._board, self.mover
        parsed = _pseudo_legal(board, move)
        move = parsed.uci() if board.castling_rights else move  # castling has two spellings
        written = board.lan(parsed) if self._notation == "lan" else None
        written = move if self._notation == "uci" else written
        san = board.san_and_push(parsed)
        _undo_if_illegal(board)
        self.command += f" {move}" if self._written else f" moves {move}"
        self._written.append(written or san)
        if san[-1] == "#":
            return Ending(2 - 2 * mover, f"{_SIDES[mover]} mates")
        # Each test runs only where it could succeed, as they are most of the runner's time.
        self._times[board.occupied] = times = self._times.get(board.occupied, 0) + 1
        if not board.halfmove_clock:
            if not board.pawns and board.is_insufficient_material():
                return Ending(1, "Draw by insufficient mating material")
        elif board.halfmove_clock >= 100:
            return Ending(1, "Draw by fifty moves rule")
        elif times >= 3 and board.is_repetition(3):
            return Ending(1, "Draw by 3-fold repetition")
        if san[-1] != "+" and not self._has_move():
            return Ending(1, "Draw by stalemate")
        return None

    def _has_move(self) -> bool:
        """Whether there is a legal move.

        The quick answer comes from a pawn that can advance and cannot be pinned.
        """
        board = self._board
        own, king = board.occupied_co[board.turn], board.king(board.turn) or 0
        free = (
            board.pawns & own & ~(chess.BB_RANK_ATTACKS[king][0] | chess.BB_DIAG_ATTACKS[king][0])
        )
        steps = free << 8 if board.turn else free >> 8
        return bool(steps & ~board.occupied) or any(board.generate_legal_moves())

    def tried(self, moves: Sequence[str]) -> tuple[int, bool]:
        board = self._board.copy(stack=False)
        for legal, move in enumerate(moves):
            try:
                board.push(_pseudo_legal(board, move))
                _undo_if_illegal(board)
            except ValueError:
                return legal, board.is_checkmate()
        return len(moves), board.is_checkmate()

    def looked_up(self) -> Ending | None:
        return self._tablebases.ending(self._board) if self._tablebases else None

    def as_text(self) -> str:
        board = self._board
        return f"{board.epd()} hmvc {board.halfmove_clock}; fmvn {board.fullmove_number};"

    def record(self, heading: Heading, notes: list[Note], ending: Ending) -> str:
        start = {"Variant": "Chess960"} if self._board.chess960 else {}
        start |= {"SetUp": "1", "FEN": self._opening.position} if self._opening.position else {}
        comments = ["book"] * len(self._opening.moves) + [note.comment for note in notes]
        return pgn_of(start, self._first_ply, self._written, comments, heading, ending)
