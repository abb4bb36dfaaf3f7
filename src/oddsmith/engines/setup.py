"""What a user says about the games to be played."""

import os
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from oddsmith.engines.affinity import Cores
from oddsmith.engines.clocks import Limits
from oddsmith.engines.log import LogChoice
from oddsmith.engines.schedule import Schedule
from oddsmith.errors import InputError
from oddsmith.storage import digest_of

# Of the rules for clocks, scores, forfeits and records. A stored match or tune keeps its own.
EDITION = 2

_DEBIAN_GAMES = "/usr/games"  # which is not on root's PATH


@dataclass(frozen=True)
class Contestant:
    name: str
    command: str
    limits: Limits
    arguments: tuple[str, ...] = ()
    folder: str | None = None
    options: dict[str, str] = field(default_factory=dict)
    restarts: bool = False  # before every game

    @property
    def program(self) -> str:
        """Looked for in its own folder, then here, and then on the PATH."""
        nearby = (
            os.path.abspath(Path(folder, self.command)) for folder in (self.folder or ".", ".")
        )
        found = next(filter(None, map(shutil.which, nearby)), None)
        found = found or shutil.which(
            self.command, path=os.pathsep.join([*os.get_exec_path(), _DEBIAN_GAMES])
        )
        if not found:
            advice = " Give its arguments with args=." * (" " in self.command)
            raise InputError(f"{self.name} cannot start: {self.command} is not a program.{advice}")
        return found

    @property
    def identity(self) -> dict[str, Any]:
        """Files count by their contents, so a rebuilt engine is another and a moved one is not."""
        options = {
            name: value if "log" in name.lower() else self._by_contents(value)
            for name, value in self.options.items()
        }
        return {
            "name": self.name,
            "program": self._by_contents(self.program),
            "args": [*map(self._by_contents, self.arguments)],
            "options": options,
            "restart": self.restarts,
            **asdict(self.limits),
        }

    def _by_contents(self, text: str) -> str:
        digest = digest_of(os.path.join(self.folder or ".", text))
        return f"a file with SHA-256 {digest}" if digest else text


@dataclass(frozen=True)
class BookChoice:
    file: str | None = None
    format: str | None = None
    order: str = "sequential"
    plies: int | None = None
    start: int = 1


@dataclass(frozen=True)
class Adjudication:
    """A count of None turns its rule off. A move is one by each side."""

    draw_after: int = 0
    draw_count: int | None = None
    draw_score: int = 0
    resign_count: int | None = None
    resign_score: int = 0
    two_sided: bool = False
    most_moves: int | None = None


@dataclass(frozen=True)
class RecordStyle:
    event: str = "oddsmith match"
    site: str = "?"
    format: str | None = None  # pgn, kif or csa; by default the first that the game has
    notation: str = "san"
    extras: tuple[str, ...] = ()  # figures of the search to add to each move's comment
    matched_lines: tuple[str, ...] = ()  # patterns for lines of the search to add too
    is_minimal: bool = False  # with no comments, and only the tags that a reader needs
    keeps_last_position: bool = False
    date: str = "????.??.??"


@dataclass(frozen=True)
class TablebaseChoice:
    folders: tuple[str, ...]
    most_pieces: int = 0  # or else as many as the tables have
    ignores_fifty_moves: bool = False
    results: str = "both"  # that end a game; or win_loss, or draw


@dataclass(frozen=True)
class Timeouts:
    """Seconds to wait for an engine that is not searching."""

    startup: float = 10
    ready: float = 60
    new_game: float = 60


@dataclass(frozen=True)
class Setup:
    contestants: tuple[Contestant, ...]
    variant: str = "standard"  # or fischerandom, or shogi
    book: BookChoice = field(default_factory=BookChoice)
    adjudication: Adjudication = field(default_factory=Adjudication)
    style: RecordStyle = field(default_factory=RecordStyle)
    timeouts: Timeouts = field(default_factory=Timeouts)
    schedule: Schedule = field(default_factory=Schedule)
    tablebases: TablebaseChoice | None = None
    log: LogChoice = field(default_factory=LogChoice)
    concurrency: int = 1
    cores: tuple[Cores, ...] = ()  # for each of the games that are played at once
    pause: float = 0  # seconds between a table's games
    recovers: bool = False  # from a crash or a stall, which otherwise stops all games
    is_strict: bool = False  # so that any warning or forfeit does
    checks_mates: bool = False
    edition: int = EDITION

    @property
    def identity(self) -> dict[str, Any]:
        """All that decides the games and their records, but for the book's contents."""
        book = {
            key: value for key, value in asdict(self.book).items() if key not in ("file", "format")
        }
        style, tablebases = asdict(self.style), self.tablebases and asdict(self.tablebases)
        # What edition 1 did not have is None where it is not used.
        return {
            **{f"engine {n}": each.identity for n, each in enumerate(self.contestants, 1)},
            "variant": self.variant,
            "openings": book,
            "adjudication": asdict(self.adjudication),
            "pgnout": {key: style[key] for key in ("event", "site", "notation", "extras")}
            | {
                key: style[key] or None
                for key in ("matched_lines", "is_minimal", "keeps_last_position")
            },
            "schedule": None if self.schedule == Schedule() else asdict(self.schedule),
            "tablebases": tablebases and tablebases | {"folders": None},
        }
