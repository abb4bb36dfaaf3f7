"""Checks on the principal variations (PVs) that an engine prints, in fastchess's words."""

import re
from itertools import takewhile

from oddsmith.engines.rules import Position

_MATE = re.compile(rb" score mate (-?\d{1,6})(?! \w+bound)\b")
_AFTER_A_PV = {
    *("depth", "seldepth", "time", "nodes", "nps", "score", "hashfull", "tbhits", "multipv", "wdl"),
    *("string", "currmove", "currmovenumber", "cpuload", "bmc", "ebf"),
    *("rep_win", "rep_lose", "rep_draw", "rep_sup", "rep_inf", "resign", "win"),  # of USI engines
}


def moves_of(line: bytes) -> list[str]:
    before, _, moves = line.partition(b" pv ")
    words = () if b" string " in before else moves.decode(errors="replace").split()
    return [*takewhile(lambda word: word not in _AFTER_A_PV and word[0] != "(", words)]


def flaw_in(output: bytes, position: Position, checks_mates: bool) -> tuple[str, bytes] | None:
    """The first flaw in a search's PVs, with its line. A start that PVs share is checked once."""
    tried = set[tuple[str, ...]]()
    for line in reversed(output.splitlines()):
        if not line.startswith(b"info ") or not (moves := tuple(moves_of(line))):
            continue
        mate = _MATE.search(line) if checks_mates else None
        if moves in tried and not mate:
            continue
        legal, is_mate = position.tried(moves)
        if legal < len(moves):
            after = "PV continues after checkmate" if is_mate else "Illegal PV move"
            return f"{after} - move {moves[legal][:20]}", line
        if mate and (flaw := _flaw_in_mate(int(mate[1]), len(moves), is_mate)):
            return flaw, line
        tried.update(moves[:length] for length in range(1, len(moves) + 1))
    return None


def _flaw_in_mate(distance: int, plies: int, is_mate: bool) -> str | None:
    due = 2 * abs(distance) - (distance > 0)
    if plies != due:
        return "Incomplete mating PV -" if plies < due else "Too long mating PV -"
    return None if is_mate else "Mating PV does not end with checkmate -"
