"""Plays one game between two engines."""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple

from oddsmith.engines.adjudication import Adjudicator
from oddsmith.engines.clocks import Clock
from oddsmith.engines.comments import note_on
from oddsmith.engines.engine import Engine
from oddsmith.engines.processes import Breakdown, Fault
from oddsmith.engines.rules import Ending, Heading, Note, Opening, Rules
from oddsmith.engines.setup import Setup
from oddsmith.engines.variations import flaw_in

# To check every PV would take longer than all else that the runner does.
_ROUNDS_CHECKED, _PLIES_BETWEEN_CHECKS = 1, 31


class Pairing(NamedTuple):
    """A game that is still to be played."""

    number: int  # of the game, from 0
    opening: Opening
    options: tuple[Mapping[str, str], ...] = ()  # for this game, by engine


class Game(NamedTuple):
    """A row of the ledger. Engines are known by their place on the command line, from 0."""

    number: int
    half_points: int  # of side 0
    reason: str
    culprit: int | None  # the engine that forfeited, if one did
    detail: str  # the illegal move, if there was one
    digest: str  # equal for games with the same moves
    plies: int  # that the engines made
    record: str
    white: int  # the engine that had side 0
    black: int
    last_position: str = ""

    def half_points_of(self, engine: int) -> int:
        return self.half_points if engine == self.white else 2 - self.half_points


class Played(NamedTuple):
    """A finished game, with what went wrong in it."""

    game: Game
    warnings: list[str]
    breakdown: str | None  # what is known of an engine that crashed or stalled


class _Illegal(Fault):
    def __init__(self, move: str) -> None:
        super().__init__(" makes an illegal move", "illegal move")
        self.move = move[:20]


class Referee:
    """Plays one game between the engines that have sides 0 and 1."""

    def __init__(
        self, pairing: Pairing, engines: tuple[Engine, Engine], rules: Rules, setup: Setup
    ) -> None:
        self._pairing, self._engines, self._rules, self._setup = pairing, engines, rules, setup
        self._seats, self._side = (
            setup.schedule.seats(pairing.number),
            0,
        )  # `_side` is blamed for a fault
        self._position, self._notes = rules.position(pairing.opening, setup.style), list[Note]()
        self._warnings: dict[int, str] = {}  # each side's first warning

    def play(self) -> Played:
        culprit, detail, breakdown, remarks = None, "", None, list[str]()
        try:
            for side, engine in enumerate(self._engines):
                self._side = side
                engine.start()
                engine.new_game(self._options(side))
            ending = self._moves()
        except Fault as fault:
            side, engine = self._side, self._engines[self._side]
            ending = Ending(2 * side, self._rules.sides[side] + fault.reason, fault.termination)
            culprit, detail = self._seats[side], getattr(fault, "move", "")
            if values := self._options(side):
                remarks += [f"The values in force were {', '.join(map('='.join, values.items()))}"]
            if isinstance(fault, Breakdown):
                where = f"In game {self._pairing.number + 1}, {engine.contestant.name}"
                lines = [f"{where} {engine.post_mortem(fault)}", *remarks]
                breakdown = "\n".join([*lines, f"The game was at: {self._position.command}"])
            engine.close()
        for side, engine in enumerate(self._engines):
            engine.end_game(2 - ending.half_points if side else ending.half_points)
        game = self._game(ending, culprit, detail, remarks)
        return Played(game, [*self._warnings.values()], breakdown)

    def _options(self, side: int) -> Mapping[str, str]:
        return self._pairing.options[self._seats[side]] if self._pairing.options else {}

    def _moves(self) -> Ending:
        position, engines, setup, notes = self._position, self._engines, self._setup, self._notes
        first, second = (Clock(each.contestant.limits, setup.edition) for each in engines)
        clocks, adjudicator = (first, second), Adjudicator(setup.adjudication, setup.edition)
        schedule, ending = setup.schedule, position.looked_up()
        is_early = self._pairing.number < _ROUNDS_CHECKED * len(schedule.pairings) * schedule.games
        checks_all = setup.checks_mates or setup.is_strict or is_early
        while not ending:
            self._side = mover = position.mover
            reply = engines[mover].search(position.command, clocks, mover)
            if checks_all or not (self._pairing.number + len(notes)) % _PLIES_BETWEEN_CHECKS:
                self._check_variations(reply.output if checks_all else reply.info)
            try:
                ending = position.play(reply.move)
            except ValueError:
                raise _Illegal(reply.move) from None
            if clocks[mover].limits.is_timed:
                clocks[mover].spend(reply.seconds)
            if position.mover != mover:  # and not a resignation or a declaration
                notes.append(note_on(reply, clocks[mover], setup))
            ending = ending or position.looked_up()
            ending = ending or adjudicator.after(mover, reply.score, position, self._rules.sides)
        return ending

    def _check_variations(self, lines: bytes) -> None:
        if self._side in self._warnings or b" pv " not in lines:
            return
        if found := flaw_in(lines, self._position, self._setup.checks_mates):
            start, _, moves = self._position.command.removeprefix("position ").partition(" moves ")
            self._warnings[self._side] = (
                f"Warning; {found[0]} from {self._engines[self._side].contestant.name}\n"
                f"Info; {found[1][:1000].decode(errors='replace')}\n"
                f"Position; {start}\nMoves; {moves}"
            )

    def _game(self, ending: Ending, culprit: int | None, detail: str, remarks: list[str]) -> Game:
        position, setup, number = self._position, self._setup, self._pairing.number
        first, second = (engine.contestant for engine in self._engines)
        heading = Heading(
            (first.name, second.name),
            number // setup.schedule.games + 1,
            (first.limits.control, second.limits.control),
            setup.style,
            tuple(remarks),
            setup.edition,
        )
        moves = f"{position.command} {ending.half_points}".encode()
        return Game(
            *(number, ending.half_points, ending.reason, culprit, detail),
            hashlib.blake2b(moves, digest_size=8).hexdigest(),
            len(self._notes),
            position.record(heading, self._notes, ending),
            *self._seats,
            position.as_text() if setup.style.keeps_last_position else "",
        )
