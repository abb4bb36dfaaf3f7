"""Shogi, by rsshogi."""

import re
from collections.abc import Sequence

from rsshogi.core import Board, Move, parse_usi_position_parts

from oddsmith.engines.rules import Ending, Heading, Note, Opening
from oddsmith.engines.rules.shogi_records import written
from oddsmith.engines.setup import RecordStyle

_SIDES = "Sente", "Gote"
_START = Board().to_sfen()
MOST_PLIES = 512  # as shogi has no fifty-move rule, a game needs an end


class Shogi:
    """The `Rules` of shogi."""

    protocol, sides = "usi", _SIDES
    book_formats: tuple[str, ...] = "sfen", "usi"
    record_formats: tuple[str, ...] = "kif", "csa"

    def __init__(self) -> None:
        self.required_options: dict[str, str] = {}

    def starts(self) -> list[str]:
        return ["startpos"]

    def opening(self, text: str, format: str, plies: int | None) -> Opening:
        """A USI position command with or without its first words, an SFEN, or moves alone."""
        words = text.removeprefix("position ").split()
        if not words:
            raise ValueError("it is blank")
        if "/" in words[0]:
            words.insert(0, "sfen")
        elif words[0] not in ("sfen", "startpos"):
            words = ["startpos", *["moves"] * (words[0] != "moves"), *words]
        if words[0] == "sfen" and words[4:5] in ([], ["moves"]):
            words.insert(4, "1")
        parts = parse_usi_position_parts(" ".join(words))
        if not _is_possible(parts.initial_sfen):
            raise ValueError("no game can reach this position")
        opening = Opening(
            None if parts.initial_sfen == _START else parts.initial_sfen,
            tuple(parts.move_usi[:plies]),
        )
        if not _Position(opening).board.legal_moves():
            raise ValueError("the game is already over")
        return opening

    def position(self, opening: Opening, style: RecordStyle) -> "_Position":
        return _Position(opening)


def _is_possible(sfen: str) -> bool:
    """Whether the position can arise. rsshogi would accept a missing or capturable king."""
    rows, turn, *rest = sfen.split()
    if not (Board(sfen).is_valid() and "K" in rows and "k" in rows):
        return False
    return not Board(" ".join([rows, "w" if turn == "b" else "b", *rest])).is_in_check()


def _may_declare(board: Board, side: int) -> bool:
    """The 27-point rule of entering king, which rsshogi's board does not offer."""
    rows, _, hands, _ = board.to_sfen().split()
    is_own = str.islower if side else str.isupper
    camp = "".join(rows.split("/")[6:] if side else rows.split("/")[:3])
    entered = [piece.upper() for piece in camp if is_own(piece)]
    held = [
        piece.upper() * int(n or 1) for n, piece in re.findall(r"(\d*)(\D)", hands) if is_own(piece)
    ]
    points = sum(5 if piece in "RB" else piece != "K" for piece in "".join(entered + held))
    return "K" in entered and len(entered) > 10 and points >= 28 - side and not board.is_in_check()


class _Position:
    has_progressed = False

    def __init__(self, opening: Opening) -> None:
        self.board, self._opening = Board(opening.position), opening
        self._moves, self._checks = list[str](), list[bool]()
        self._seen = {self.board.zobrist_hash(): [0]}  # the plies at which each position stood
        self.command = (
            f"position sfen {opening.position}" if opening.position else "position startpos"
        )
        for move in opening.moves:
            self.play(move)

    @property
    def mover(self) -> int:
        return 0 if self.board.turn.is_black() else 1

    @property
    def full_moves(self) -> int:
        return (self.board.game_ply - 1) // 2

    def play(self, move: str) -> Ending | None:
        board, mover = self.board, self.mover
        if move == "resign":
            return Ending(2 * mover, f"{_SIDES[mover]} resigns")
        if move == "win" and _may_declare(board, mover):
            return Ending(2 - 2 * mover, f"{_SIDES[mover]} wins by declaration", "declaration")
        if not board.is_legal_move(parsed := Move.from_usi(move)):
            raise ValueError("an illegal move")
        board.apply_move(parsed)
        self.command += f" {move}" if self._moves else f" moves {move}"
        self._moves.append(move)
        self._checks.append(board.is_in_check())
        if board.is_mated():
            return Ending(2 - 2 * mover, f"{_SIDES[mover]} mates")
        plies = self._seen.setdefault(board.zobrist_hash(), [])
        plies.append(len(self._moves))
        if len(plies) >= 4:
            since = self._checks[plies[-4] :]
            for side, checks in ((mover, since[1::2]), (1 - mover, since[::2])):
                if all(checks):
                    return Ending(
                        2 * side, f"{_SIDES[side]} loses by perpetual check", "perpetual check"
                    )
            return Ending(1, "Draw by 4-fold repetition", "repetition")
        if len(self._moves) >= MOST_PLIES:
            return Ending(1, f"Draw after {MOST_PLIES} plies", "move limit")
        return None

    def tried(self, moves: Sequence[str]) -> tuple[int, bool]:
        board = Board(self.as_text())
        for legal, move in enumerate(moves):
            try:
                parsed = Move.from_usi(move)
            except ValueError:
                return legal, board.is_mated()
            if not board.is_legal_move(parsed):
                return legal, board.is_mated()
            board.apply_move(parsed)
        return len(moves), board.is_mated()

    def looked_up(self) -> None:
        return None

    def as_text(self) -> str:
        return self.board.to_sfen()

    def record(self, heading: Heading, notes: list[Note], ending: Ending) -> str:
        notes = [Note("", None)] * len(self._opening.moves) + notes
        moves = [*zip(self._moves, notes, strict=True)]
        return written(self._opening.position or _START, moves, self.mover, heading, ending)
