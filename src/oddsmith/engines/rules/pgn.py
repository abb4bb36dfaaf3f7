"""Writes a game as PGN, and reads the results in such a file."""

import re
from collections.abc import Iterable, Iterator

from oddsmith.engines.rules import Ending, Heading, Recorded

RESULTS = "0-1", "1/2-1/2", "1-0"  # by White's half points

_LINE = 79
_TAG = re.compile(r'\s*\[(\w+)\s+"(.*)"\s*\]\s*')
_HALF_POINTS = {text: points for points, text in enumerate(RESULTS)} | {"½-½": 1}
_FORFEIT = re.compile("abandon|stall|time|illegal|infraction|death", re.IGNORECASE)


def pgn_of(
    start: dict[str, str],
    first_ply: int,
    moves: list[str],
    comments: list[str],
    heading: Heading,
    ending: Ending,
) -> str:
    """A game as PGN. `start` has the tags of the first position."""
    style, (white, black) = heading.style, heading.controls
    tags = {
        **{"Event": style.event, "Site": style.site, "Date": style.date},
        **{"Round": str(heading.round), "White": heading.names[0], "Black": heading.names[1]},
        **{"Result": RESULTS[ending.half_points], **start},
    }
    closing = [ending.reason, *heading.remarks]
    if style.is_minimal:
        comments, closing = [""] * len(moves), []
        if _FORFEIT.search(ending.termination):  # `elo` needs it to set forfeits apart
            tags["Termination"] = ending.termination
    else:
        tags["PlyCount"] = str(len(moves))
        tags["Termination"] = ending.termination.replace("move limit", "adjudication")
        controls = {"WhiteTimeControl": white, "BlackTimeControl": black}
        tags |= {"TimeControl": white} if white == black else controls
    if moves and heading.edition > 1:  # OpenBench takes a comment that follows another for moves
        comments, closing = [*comments[:-1], ", ".join(filter(None, [comments[-1], *closing]))], []
    words: list[str] = []
    for ply, (move, comment) in enumerate(zip(moves, comments, strict=True), first_ply):
        number = f"{ply // 2 + 1}. " if not ply % 2 else "" if words else f"{ply // 2 + 1}... "
        words.append(f"{number}{move} {_braced(comment)}" if comment else number + move)
    lines = [""]
    for word in (*words, *map(_braced, closing), tags["Result"]):
        if len(lines[-1]) + len(word) >= _LINE and lines[-1]:
            lines.append("")
        lines[-1] += f" {word}" if lines[-1] else word
    escaped = (value.replace("\\", "\\\\").replace('"', '\\"') for value in tags.values())
    return "\n".join([*map('[{} "{}"]'.format, tags, escaped), "", *lines, "", ""])


def _braced(comment: str) -> str:
    return f"{{{comment.replace('}', ')')}}}"


def read_pgn(lines: Iterable[str]) -> Iterator[Recorded]:
    """The result of each game. Only the tags are read, and not the moves."""
    for tags in _tags(lines):
        yield Recorded(
            names=(tags.get("White", "?"), tags.get("Black", "?")),
            half_points=_HALF_POINTS.get(tags.get("Result", "*")),
            round=tags.get("Round", ""),
            position=tags.get("FEN", ""),
            is_forfeit=bool(_FORFEIT.search(tags.get("Termination", ""))),
        )


def _tags(lines: Iterable[str]) -> Iterator[dict[str, str]]:
    tags: dict[str, str] = {}
    for line in lines:
        match = _TAG.fullmatch(line)
        if tags and line.strip() and (not match or match[1] in tags):
            yield tags
            tags = {}
        if match:
            tags[match[1]] = re.sub(r"\\(.)", r"\1", match[2])
    if tags:
        yield tags
