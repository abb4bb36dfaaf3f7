"""Opens and checks all that the games of a match or a tune need."""

import datetime
import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from oddsmith.engines.engine import Engine
from oddsmith.engines.game import Game
from oddsmith.engines.game_pool import GamePool
from oddsmith.engines.ledger import Ledger, make_way, open_ledger
from oddsmith.engines.log import Log
from oddsmith.engines.openings import Book
from oddsmith.engines.records import RecordFile
from oddsmith.engines.rules import Rules
from oddsmith.engines.rules.loading import rules_of
from oddsmith.engines.setup import Setup
from oddsmith.errors import InputError


class GameFile(NamedTuple):
    """A file that gets a record of each game."""

    path: Path
    append: bool = True


@dataclass(frozen=True)
class Destinations:
    """The files that a run writes. Without `state`, it cannot be resumed."""

    state: Path | None = None
    records: GameFile | None = None
    positions: GameFile | None = None  # gets the last position of each game
    command: dict[str, Any] = field(default_factory=dict)  # what a resumed run starts from
    is_new: bool = False  # an existing state is then replaced, and not resumed
    discards: bool = False  # a replaced state is then deleted, and not renamed

    @property
    def files(self) -> list[Path | None]:
        return [self.state, *(each and each.path for each in (self.records, self.positions))]


class Resources(NamedTuple):
    """All that an open match or tune plays with."""

    pool: GamePool
    book: Book
    ledger: Ledger
    records: RecordFile | None
    positions: RecordFile | None
    seed: int

    def write(self, game: Game) -> None:
        if self.records:
            self.records.write(game.record)
        if self.positions:
            self.positions.write(f"{game.last_position}\n")


@contextmanager
def open_resources(
    setup: Setup,
    destinations: Destinations,
    seed: int | None,
    identity: dict[str, Any],
    warn: Callable[[str], None],
    check: Callable[[Engine], None] | None = None,
    rounds: float = float("inf"),
) -> Iterator[Resources]:
    """Check the engines and the book, and only then make any file other than the log."""
    rules = rules_of(setup.variant, setup.tablebases)
    form, book = _format_of(setup, destinations, rules), Book(setup.book, rules, warn)
    with ExitStack() as stack:
        log = stack.enter_context(closing(Log(setup.log)))
        pool = stack.enter_context(GamePool(setup, rules, log))
        if check:
            check(pool.engine(0))
        if (
            destinations.state
            and destinations.is_new
            and (moved := make_way(destinations.state, destinations.discards))
        ):
            warn(f"{destinations.state} is now this run's. What it held is in {moved}.")
        ledger = stack.enter_context(open_ledger(destinations.state))
        seed = ledger.settle("seed", secrets.randbits(48)) if seed is None else seed
        ledger.insist(
            setup.identity | identity | {"book": book.digest, "seed": seed, "records": form}
        )
        played = (ledger.fact("pairs") or 0) / len(setup.schedule.pairings)
        if rounds < played:  # whose records are already written
            raise InputError(
                f"-rounds is {rounds:,}, but {ledger.path} already has {played:,g} rounds. Give at "
                "least that many, or another --state to start afresh."
            )
        ledger.note("seed", seed)
        ledger.note("command", destinations.command)
        date = ledger.settle("date", f"{datetime.date.today():%Y.%m.%d}")
        pool.setup = replace(setup, style=replace(setup.style, format=form, date=date))
        records, positions = (
            stack.enter_context(closing(RecordFile(it.path, kind, it.append, ledger)))
            if it
            else None
            for it, kind in ((destinations.records, form), (destinations.positions, "epd"))
        )
        yield Resources(pool, book, ledger, records, positions, seed)


def _format_of(setup: Setup, destinations: Destinations, rules: Rules) -> str:
    known = rules.record_formats
    suffix = destinations.records.path.suffix.lower().strip(".") if destinations.records else ""
    form = setup.style.format or (suffix if suffix in known else known[0])
    if form not in known or (suffix in ("pgn", "kif", "kifu", "csa") and suffix[:3] not in known):
        raise InputError(
            f"The records would be {form if form not in known else suffix}, but this game's are "
            f"{' or '.join(known)}. Change that in -pgnout."
        )
    return form
