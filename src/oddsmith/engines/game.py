"""One game."""

import hashlib
import re
from collections.abc import Mapping
from typing import NamedTuple

from oddsmith.engines.adjudication import MATE, Adjudicator
from oddsmith.engines.clocks import Clock
from oddsmith.engines.engine import Engine, Reply
from oddsmith.engines.processes import Fault
from oddsmith.engines.rules import Ending, Heading, Note, Opening, Position, Rules
from oddsmith.engines.setup import Setup

FIGURES = {"nodes": "n", "seldepth": "sd", "nps": "nps", "hashfull": "hashfull", "tbhits": "tbhits"}
_FIGURE = {name: re.compile(rb" %b (\d+)" % name.encode()) for name in ("depth", *FIGURES)}


class Pairing(NamedTuple):
    """Games count from 0. In an even one the first engine has side 0, and in the next the other."""

    number: int
    opening: Opening
    options: tuple[Mapping[str, str], Mapping[str, str]] = ({}, {})  # for this game, by engine


class Game(NamedTuple):
    number: int
    half_points: int  # of side 0
    reason: str
    culprit: int | None  # the engine that failed, if one did
    detail: str  # the move, if that was illegal
    digest: str  # equal for games with the same moves
    plies: int  # that the engines made
    record: str

    @property
    def first_half_points(self) -> int:
        return 2 - self.half_points if self.number % 2 else self.half_points


def play(pairing: Pairing, both: tuple[Engine, Engine], rules: Rules, setup: Setup) -> Game:
    order = (1, 0) if pairing.number % 2 else (0, 1)
    engines = both[order[0]], both[order[1]]
    position, notes = rules.position(pairing.opening, setup.style), list[Note]()
    culprit, side, detail = None, 0, ""
    try:
        for side, engine in enumerate(engines):
            engine.start()
            engine.new_game(pairing.options[order[side]])
        side = -1
        ending = _moves(position, engines, notes, rules, setup)
    except Fault as fault:
        side = position.mover if side < 0 else side
        ending = Ending(2 * side, rules.sides[side] + fault.reason, fault.termination)
        culprit, detail = order[side], getattr(fault, "move", "")
        engines[side].close()
    for engine, half_points in zip(
        engines, (ending.half_points, 2 - ending.half_points), strict=True
    ):
        engine.end_game(half_points)
    first, second = (engine.contestant for engine in engines)
    heading = Heading(
        (first.name, second.name),
        pairing.number // 2 + 1,
        (first.limits.control, second.limits.control),
        setup.style,
    )
    if culprit is not None and (values := pairing.options[culprit]):
        listed = ", ".join(map("=".join, values.items()))
        heading = heading._replace(remarks=(f"The values in force were {listed}",))
    digest = hashlib.blake2b(
        f"{position.command} {ending.half_points}".encode(), digest_size=8
    ).hexdigest()
    record = position.record(heading, notes, ending)
    return Game(
        pairing.number,
        ending.half_points,
        ending.reason,
        culprit,
        detail,
        digest,
        len(notes),
        record,
    )


class _Illegal(Fault):
    def __init__(self, move: str) -> None:
        super().__init__(" makes an illegal move", "illegal move")
        self.move = move[:20]


def _moves(
    position: Position,
    engines: tuple[Engine, Engine],
    notes: list[Note],
    rules: Rules,
    setup: Setup,
) -> Ending:
    clocks = Clock(engines[0].contestant.limits), Clock(engines[1].contestant.limits)
    adjudicator, extras = Adjudicator(setup.adjudication), setup.style.extras
    while True:
        mover = position.mover
        reply = engines[mover].search(position.command, clocks, mover)
        try:
            ending = position.play(reply.move)
        except ValueError:
            raise _Illegal(reply.move) from None
        if position.mover != mover:  # and not a resignation or a declaration
            notes.append(_note(reply, clocks[mover].limits.is_timed, extras))
        if ending:
            return ending
        clocks[mover].spend(reply.seconds)
        result = adjudicator.after(mover, reply.score, position.has_progressed, position.full_moves)
        if result == 1:
            return Ending(1, "Draw by adjudication", "adjudication")
        if result is not None:
            winner = mover if result else 1 - mover
            return Ending(
                2 - 2 * winner, f"{rules.sides[winner]} wins by adjudication", "adjudication"
            )


def _note(reply: Reply, is_timed: bool, extras: tuple[str, ...]) -> Note:
    """Without a clock it has no time, so that a deterministic game always has the same record."""
    score, parts = reply.score, []
    if score is not None:
        is_mate, depth = abs(score) > MATE / 2, _FIGURE["depth"].search(reply.info)
        shown = (
            f"{'-' if score < 0 else '+'}M{MATE - abs(score)}" if is_mate else f"{score / 100:+.2f}"
        )
        parts.append(f"{shown}/{int(depth[1]) if depth else 0}")
    if is_timed:
        parts.append(f"{reply.seconds:.3f}s")
    comment = " ".join(parts)
    for name in extras:
        if found := _FIGURE[name].search(reply.info):
            comment += f", {FIGURES[name]}={found[1].decode()}"
    return Note(comment, reply.seconds if is_timed else None)
