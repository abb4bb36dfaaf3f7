"""What a record says of each move, in the form that fastchess has and test servers parse."""

import re

from oddsmith.engines.adjudication import MATE
from oddsmith.engines.clocks import Clock
from oddsmith.engines.engine import Reply
from oddsmith.engines.rules import Note
from oddsmith.engines.setup import Setup
from oddsmith.engines.variations import moves_of

FIGURES = {"nodes": "n", "seldepth": "sd", "nps": "nps", "hashfull": "hashfull", "tbhits": "tbhits"}
EXTRAS = ("timeleft", "latency", *FIGURES, "pv")  # in the order that a comment has them

_FIGURE = {it: re.compile(rb" %b (\d+)" % it.encode()) for it in ("depth", "time", *FIGURES)}


def note_on(reply: Reply, clock: Clock, setup: Setup) -> Note:
    """The comment and the time of a move.

    Without a clock the time is 0, so that a deterministic game always has the same record.
    """
    style, seconds = setup.style, reply.seconds if clock.limits.is_timed else None
    if style.is_minimal:
        return Note("", None)
    comment = (
        "" if reply.score is None else f"{_score(reply.score, setup)}/{_figure(reply, 'depth')}"
    )
    if seconds is not None or setup.edition > 1:
        comment = f"{comment} {seconds or 0:.3f}s".lstrip()
    for name in style.extras:
        if setup.edition > 1 or _FIGURE[name].search(reply.info):
            comment += f", {_extra(name, reply, clock)}"
    for pattern in style.matched_lines:
        lines = reversed(reply.output.decode(errors="replace").splitlines())
        if line := next(filter(re.compile(pattern).search, lines), None):
            comment += f', line="{"".join(filter(str.isprintable, line))}"'
    return Note(comment, seconds)


def _score(score: int, setup: Setup) -> str:
    if abs(score) <= MATE / 2:
        return f"{score / 100:+.2f}"
    distance = MATE - abs(score)
    if setup.edition > 1 and setup.variant != "shogi":  # UCI counts moves, and records plies
        distance = 2 * distance - (score > 0)
    return f"{'-' if score < 0 else '+'}M{distance}"


def _figure(reply: Reply, name: str) -> int:
    return int(found[1][:18]) if (found := _FIGURE[name].search(reply.info)) else 0


def _extra(name: str, reply: Reply, clock: Clock) -> str:
    if name == "timeleft":
        return f"tl={clock.left:.3f}s"
    if name == "latency":
        return f"latency={reply.seconds - _figure(reply, 'time') / 1000:.3f}s"
    if name == "pv":
        return f'pv="{" ".join(filter(str.isprintable, moves_of(reply.info)))}"'
    return f"{FIGURES[name]}={_figure(reply, name)}"
