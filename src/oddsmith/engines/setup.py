"""What a user says about the games to be played."""

import os
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from oddsmith.engines.adjudication import Adjudication
from oddsmith.engines.clocks import Limits
from oddsmith.errors import InputError
from oddsmith.storage import digest_of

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
class RecordStyle:
    event: str = "oddsmith match"
    site: str = "?"
    format: str | None = None  # pgn, kif or csa; by default the first that the game has
    notation: str = "san"
    extras: tuple[str, ...] = ()  # figures of the search to add to each move's comment
    date: str = "????.??.??"


@dataclass(frozen=True)
class Patience:
    """Seconds to wait for an engine that is not searching."""

    startup: float = 10
    ready: float = 60


@dataclass(frozen=True)
class Setup:
    contestants: tuple[Contestant, Contestant]
    variant: str = "standard"  # or fischerandom, or shogi
    book: BookChoice = field(default_factory=BookChoice)
    adjudication: Adjudication = field(default_factory=Adjudication)
    style: RecordStyle = field(default_factory=RecordStyle)
    patience: Patience = field(default_factory=Patience)
    concurrency: int = 1

    @property
    def identity(self) -> dict[str, Any]:
        """All that decides the games and their records, but for the book's contents."""
        book = {
            key: value for key, value in asdict(self.book).items() if key not in ("file", "format")
        }
        return {
            **{f"engine {n}": each.identity for n, each in enumerate(self.contestants, 1)},
            "variant": self.variant,
            "openings": book,
            "adjudication": asdict(self.adjudication),
            "pgnout": {
                key: getattr(self.style, key) for key in ("event", "site", "notation", "extras")
            },
        }
