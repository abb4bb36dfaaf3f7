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

# The version of the rules for clocks, scores, forfeits and records. A stored match or tune resumes
# under the edition that began it, so that all its games are played alike.
EDITION = 2

_DEBIAN_GAMES = "/usr/games"  # which is not on root's PATH


@dataclass(frozen=True)
class Contestant:
    """An engine's name, command, options and limits."""

    name: str
    command: str
    limits: Limits
    arguments: tuple[str, ...] = ()
    folder: str | None = None
    options: dict[str, str] = field(default_factory=dict)
    restarts: bool = False  # before every game

    @property
    def program(self) -> str:
        """The engine's file: in its `dir`, or else in the current folder, or else on the PATH."""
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
        """What must stay the same on a resume.

        Files are compared by their contents, so an engine may be moved but not rebuilt.
        """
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
    """The keys of `-openings`."""

    file: str | None = None
    format: str | None = None
    order: str = "sequential"
    plies: int | None = None
    start: int = 1


@dataclass(frozen=True)
class Adjudication:
    """When to end a game early. A count of None turns its rule off. A move is one by each side."""

    draw_after: int = 0
    draw_count: int | None = None
    draw_score: int = 0
    resign_count: int | None = None
    resign_score: int = 0
    two_sided: bool = False
    most_moves: int | None = None


@dataclass(frozen=True)
class RecordStyle:
    """The format of a game's record, and what it includes."""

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
    """What `-tb` and its related flags ask for."""

    folders: tuple[str, ...]
    most_pieces: int = 0  # 0 means as many as the tables have
    ignores_fifty_moves: bool = False
    results: str = "both"  # which results end a game: both, win_loss or draw


@dataclass(frozen=True)
class Timeouts:
    """Seconds to wait for an engine that is not searching."""

    startup: float = 10
    ready: float = 60
    new_game: float = 60


@dataclass(frozen=True)
class Setup:
    """The engines, and every setting of their games."""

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
    recovers: bool = False  # if not, a crash or a stall stops all games
    is_strict: bool = False  # if so, any warning or forfeit stops all games
    checks_mates: bool = False
    edition: int = EDITION

    @property
    def identity(self) -> dict[str, Any]:
        """All that decides the games and their records, except the book's contents."""
        book = {
            key: value for key, value in asdict(self.book).items() if key not in ("file", "format")
        }
        style, tablebases = asdict(self.style), self.tablebases and asdict(self.tablebases)
        # A setting that edition 1 lacked is None when unused, so that old identities still match.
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
