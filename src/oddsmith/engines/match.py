"""A match between two engines."""

import datetime
import math
import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from oddsmith.engines.arena import Arena, Pair
from oddsmith.engines.engine import Engine
from oddsmith.engines.game import Pairing
from oddsmith.engines.ledger import Ledger, open_ledger
from oddsmith.engines.openings import Book
from oddsmith.engines.records import RecordFile
from oddsmith.engines.rules import rules_of
from oddsmith.engines.scores import Standing, count_figures, sprt_figures
from oddsmith.engines.setup import Setup
from oddsmith.errors import InputError
from oddsmith.stats.sprt import Sprt

_WARN_AFTER = 10  # pairs


@dataclass(frozen=True)
class Keeping:
    """Where a run keeps things. Without `state`, it cannot be resumed."""

    state: Path | None = None
    records: Path | None = None
    append: bool = True
    command: dict[str, Any] = field(default_factory=dict)  # what a resumed run starts from


class Venue(NamedTuple):
    """All that games need, open and checked."""

    arena: Arena
    book: Book
    ledger: Ledger
    records: RecordFile | None
    seed: int


class Listener(Protocol):
    def warn(self, text: str) -> None: ...
    def pair(self, pair: Pair, standing: Standing, is_new: bool) -> None: ...


class Match(NamedTuple):
    standing: Standing
    names: tuple[str, str]
    seed: int
    interrupted: bool
    checksum: int | None  # of the records

    def figures(self) -> dict[str, Any]:
        """As `--json` has them. Each is also an attribute, as in `match.elo`."""
        standing, sprt = self.standing, self.standing.sprt
        return {
            "engines": self.names,
            "seed": self.seed,
            **count_figures(standing.games, standing.pairs),
            **standing.rating._asdict(),
            "pairing_gain": standing.pairing_gain,
            "faults": standing.faults,
            **(sprt_figures(sprt, standing.llr, standing.decision) if sprt else {}),
            "llr_path": standing.llr_path,
            "is_meaningless": standing.is_meaningless,
            "notes": standing.caveats,
            "interrupted": self.interrupted,
        }

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in (figures := self.figures()):
            raise AttributeError(f"This match has no {name!r}. See its .figures().")
        return figures[name]


@contextmanager
def venue(
    setup: Setup,
    keeping: Keeping,
    seed: int | None,
    identity: dict[str, Any],
    warn: Callable[[str], None],
    check: Callable[[Engine], None] | None = None,
    rounds: float = math.inf,
) -> Iterator[Venue]:
    """Engines and the book are checked before any file is made."""
    rules = rules_of(setup.variant)
    suffix = keeping.records.suffix.lower().strip(".") if keeping.records else ""
    form = setup.style.format or (
        suffix if suffix in rules.record_formats else rules.record_formats[0]
    )
    if form not in rules.record_formats or (suffix == "pgn" != form):
        raise InputError(
            f"The records would be {form if form not in rules.record_formats else suffix}, but "
            f"this game's are {' or '.join(rules.record_formats)}. Change that in -pgnout."
        )
    book = Book(setup.book, rules, warn)
    with ExitStack() as stack:
        arena = stack.enter_context(Arena(setup, rules))
        if check:
            check(arena.engines[0])
        ledger = stack.enter_context(open_ledger(keeping.state))
        seed = ledger.settle("seed", secrets.randbits(48)) if seed is None else seed
        ledger.insist(
            setup.identity | identity | {"book": book.digest, "seed": seed, "records": form}
        )
        if rounds < (played := ledger.fact("pairs") or 0):  # whose records are already written
            raise InputError(
                f"-rounds is {rounds:,}, but {ledger.path} already has {played:,} pairs. Give at "
                "least that many, or another --state to start afresh."
            )
        ledger.note("seed", seed)
        ledger.note("command", keeping.command)
        date = ledger.settle("date", f"{datetime.date.today():%Y.%m.%d}")
        arena.setup = replace(setup, style=replace(setup.style, format=form, date=date))
        records = (
            RecordFile(keeping.records, form, keeping.append, ledger) if keeping.records else None
        )
        if records:
            stack.callback(records.close)
        yield Venue(arena, book, ledger, records, seed)


def play_match(
    setup: Setup,
    keeping: Keeping,
    listener: Listener,
    *,
    rounds: float,
    seed: int | None = None,
    sprt: Sprt | None = None,
    is_paired: bool = True,
) -> Match:
    """Play until `rounds` pairs are done or the test decides. Later games are left out."""
    standing = Standing(sprt, is_paired)
    if sprt:
        sprt.llr(standing.counts)  # refuses a model that does not suit the counts
    identity = {"kind": "match", "sprt": sprt and asdict(sprt) | {"paired": is_paired}}
    with venue(setup, keeping, seed, identity, listener.warn, rounds=rounds) as opened:
        arena, book, ledger, records, seed = opened
        shown, has_warned, standing.openings = ledger.fact("pairs") or 0, False, len(book)

        def pairing_of(number: int) -> Pairing:
            return Pairing(number, book.for_pair(seed, number // 2))

        try:
            for count, pair in enumerate(arena.pairs(ledger, rounds, pairing_of, listener.warn), 1):
                standing.add(*pair)
                if records:
                    for game in pair:
                        records.write(game.record)
                if count > shown:
                    ledger.note("pairs", count)
                listener.pair(pair, standing, count > shown)
                if standing.decision:
                    break
                # A test on such games may never decide, and so never reach its report.
                if not has_warned and _WARN_AFTER <= count < rounds and standing.is_meaningless:
                    listener.warn("\n".join(standing.flaws))
                    has_warned = True
        except KeyboardInterrupt:
            arena.is_interrupted = True
    first, second = setup.contestants
    is_cut_short = arena.is_interrupted and not standing.decision and sum(standing.pairs) < rounds
    return Match(
        standing,
        (first.name, second.name),
        seed,
        is_cut_short,
        records.checksum if records else None,
    )
