"""KIF and CSA, by rsshogi. What other programs would misread in its output is corrected here."""

import re
from collections.abc import Iterator, Sequence

from rsshogi.record import GameResult, MoveEntry, Record, RecordMetadata, SpecialMoveEntry

from oddsmith.engines.rules import Ending, Heading, Note, Recorded

# CSA 2.2 and KIF have no word for a limit on moves, so that is an impasse (持将棋).
_DRAWS = {"repetition": "REPETITION", "move limit": "IMPASSE", "adjudication": "ADJUDICATION"}
_WINS = {
    **dict.fromkeys(("normal", "adjudication"), ""),
    **dict.fromkeys(("illegal move", "perpetual check"), "_BY_ILLEGAL_MOVE"),
    **dict.fromkeys(("abandoned", "stalled connection"), "_BY_FORFEIT"),
    "declaration": "_BY_DECLARATION",
    "time forfeit": "_BY_TIMEOUT",
}
_BREAKS = {"csa": re.compile(r"^/\s*$", re.MULTILINE), "kif": re.compile(r"(?m)^(まで\d+手で.*)$")}


def written(
    start: str, moves: Sequence[tuple[str, Note]], mover: int, heading: Heading, ending: Ending
) -> str:
    """A game's record. `mover` is the side whose turn it is at the end."""
    is_csa, winner = heading.style.format == "csa", "BLACK" if ending.half_points else "WHITE"
    if ending.half_points == 1:
        result = f"DRAW_BY_{_DRAWS[ending.termination] if is_csa else _kif_draw(ending)}"
    else:
        result = f"{winner}_WIN{_WINS[ending.termination]}"
        if result.endswith(("WIN", "TIMEOUT")) and ending.half_points != 2 * mover:
            moves = moves[:-1]  # only the side to move can resign
    is_forfeit = result.endswith("FORFEIT")
    entries = [
        MoveEntry(move, time_ms=_milliseconds(note), comment=note.comment or None)
        for move, note in moves
    ]
    code = result.replace("FORFEIT", "ILLEGAL_MOVE") if is_csa else result
    record = Record(
        start,
        entries,
        RecordMetadata(heading.style.event, heading.style.site, *heading.names),
        SpecialMoveEntry.from_result(GameResult.from_str(code)),
        initial_comment="\n".join([f"Round {heading.round}: {ending.reason}", *heading.remarks]),
    )
    if not is_csa:
        return (
            re.sub(r"(?m)^(まで\d+手で.手の)(不戦勝|入玉勝ち)$", r"\1勝ち", record.to_kif()) + "\n"
        )
    text = re.sub(r"(?m)^P\d.*", lambda row: row[0].replace("*  ", " * "), record.to_csa())
    text = re.sub(r"(?m)^P[-+]\n", "", text)
    culprit = "-" if ending.half_points else "+"
    return re.sub(r"(?m)^%.*", f"%{culprit}ILLEGAL_ACTION", text) if is_forfeit else text


def _kif_draw(ending: Ending) -> str:
    return "REPETITION" if ending.termination == "repetition" else "IMPASSE"


def _milliseconds(note: Note) -> int | None:
    return None if note.seconds is None else round(1000 * note.seconds)


def read(text: str, format: str) -> Iterator[Recorded]:
    """Raises ValueError for a record that cannot be read."""
    if format == "kif":
        text = _BREAKS["kif"].sub("\\1\n/", text)
    for part in filter(str.strip, _BREAKS["csa"].split(text)):
        record = Record.from_csa_str(part) if format == "csa" else Record.from_kif_str(part)
        result, names = record.result, record.metadata
        is_decisive = result.is_black_win() or result.is_white_win()
        said = re.search(r"Round (\d+): (.*)", part)
        is_foul = re.search("FORFEIT|ILLEGAL|TIMEOUT", result.name) and "perpetual" not in part
        yield Recorded(
            names=(names.black_player or "?", names.white_player or "?"),
            half_points=2 * result.is_black_win()
            if is_decisive
            else 1
            if result.is_draw()
            else None,
            round=said[1] if said else "",
            position=record.init_position_sfen,
            is_forfeit=bool(is_foul),
        )
