"""Ends a game of chess by Syzygy tablebases."""

import os

import chess
import chess.syzygy

from oddsmith.engines.rules import Ending
from oddsmith.engines.setup import TablebaseChoice
from oddsmith.errors import InputError


class Tablebases:
    """The WDL tables in the folders that `-tb` names."""

    def __init__(self, choice: TablebaseChoice) -> None:
        self._choice, self._tables, names = choice, chess.syzygy.Tablebase(), list[str]()
        for folder in choice.folders:
            try:
                self._tables.add_directory(folder, load_dtz=False)
                names += (each for each in os.listdir(folder) if each.endswith(".rtbw"))
            except OSError as error:
                raise InputError(f"-tb cannot read {folder}: {error.strerror}.") from None
        if not names:
            raise InputError(f"-tb finds no .rtbw files in {', '.join(choice.folders)}.")
        largest = max(map(len, names)) - len("v.rtbw")
        self._most_pieces = min(choice.most_pieces or largest, largest)

    def ending(self, board: chess.Board) -> Ending | None:
        """The result by the tables. They are exact only right after a capture or a pawn's move."""
        if board.halfmove_clock or board.occupied.bit_count() > self._most_pieces:
            return None
        try:
            value = self._tables.get_wdl(board)  # None with castling rights, or without the table
        except OSError as error:
            raise InputError(f"-tb cannot read a table: {error}.") from None
        if value is None:
            return None
        is_draw = abs(value) < (1 if self._choice.ignores_fifty_moves else 2)
        if self._choice.results not in ("both", "draw" if is_draw else "win_loss"):
            return None
        if is_draw:
            return Ending(1, "Draw by adjudication: SyzygyTB", "adjudication")
        is_white = (value > 0) == board.turn
        winner = "White" if is_white else "Black"
        return Ending(2 * is_white, f"{winner} wins by adjudication: SyzygyTB", "adjudication")
