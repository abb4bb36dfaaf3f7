"""`--save` and `--report`, for every command that has a result."""

import os
import re
import tempfile
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from oddsmith.errors import InputError
from oddsmith.shell import command_text

Save = Annotated[
    Path | None, typer.Option("--save", metavar="FILE.json", help="Also keep the result as JSON.")
]
Report = Annotated[
    Path | None,
    typer.Option("--report", metavar="FILE.html", help="Also write a page with plots."),
]


_MARKS = (b'"format": "oddsmith result"', b"<testsuites")
_PLACES = ("--scheduler", "--checkpoint")
_OPTION = re.compile(r"--?(save|report)(?:=(.*))?", re.DOTALL)


class OutputFiles:
    """The files of `--save` and `--report`.

    Create this before the work starts, so that a bad path is refused at once. It never overwrites a
    file that the command names, nor any file but an empty one, an earlier result, a JUnit file, an
    oddsmith workbook or an HTML page.
    """

    def __init__(self, words: Sequence[str], save: Path | None, report: Path | None) -> None:
        """`words` are the command's arguments, which `main` leaves in a context's `obj`."""
        self.words, _ = _split(words)
        given = {"--save": save, "--report": report}
        self._paths = {option: path.absolute() for option, path in given.items() if path}
        if save and report and _is_same(save, report):
            raise InputError(f"--save and --report are both {save}. Give each its own file.")
        for option, path in self._paths.items():
            check_replaceable(option, path)
        # Any word may name a file, as in game.py:model or file=book.epd.
        for word in self.words[1:]:
            self.spare([word, word.rpartition(":")[0], word.partition("=")[2]])

    @classmethod
    def among(cls, words: Sequence[str]) -> "OutputFiles":
        """Take the two options out of `words`, for a command that parses the other flags itself."""
        _, paths = _split(words)
        return cls(words, paths.get("save"), paths.get("report"))

    def spare(self, files: Sequence[str | Path | None]) -> None:
        """Raise if an output would overwrite any of these files, which the command itself uses."""
        for option, path in self._paths.items():
            check_not_an_input(option, path, files)

    def keep(self, result: Any, seed: int | None = None, **more: Any) -> None:
        """Write the result to the files that were asked for. `more` are fields of `Saved`.

        `seed` is added to the recorded command, unless the command already has one.
        """
        if not self._paths:
            return
        from oddsmith.report.saving import Saved, save

        flag = (
            "-srand" if result.result_kind in ("match", "tournament", "engine tune") else "--seed"
        )
        has_seed = any(re.match(r"--?(seed|srand)\b", word) for word in self.words)
        seeding = [] if has_seed or seed is None else [flag, str(seed)]
        words = _without_places(self.words)
        saved = Saved(result, command_text(["oddsmith", *words, *seeding]), **more)
        if path := self._paths.get("--save"):
            save(saved, path)
        if path := self._paths.get("--report"):
            write_page(saved, path)


def _without_places(words: Sequence[str]) -> list[str]:
    """Drop `--scheduler` and `--checkpoint`, which change no result and may be private."""
    return [
        word
        for before, word in zip(["", *words], words, strict=False)
        if before not in _PLACES and word.partition("=")[0] not in _PLACES
    ]


def cut_short(interrupted: bool) -> tuple[str, ...]:
    return ("The run was interrupted, so it has fewer trials than were asked for.",) * interrupted


def write_page(saved: Any, path: Path) -> None:
    from oddsmith.report.html import document
    from oddsmith.storage import write_whole

    write_whole(path, document(saved).encode())


def check_not_an_input(option: str, path: Path, inputs: Iterable[str | Path | None]) -> None:
    """Raise if the file of `option` is one of the command's `inputs`."""
    for file in filter(None, inputs):
        if _is_same(path, Path(file)):
            raise InputError(
                f"{option} would write over {file}, which this command uses. Choose another name."
            )


def check_replaceable(option: str, path: Path) -> None:
    check_writable(option, path)
    if path.is_file() and not _is_replaceable(path):
        raise InputError(
            f"{option} would write over {path}, which oddsmith did not write. Choose another "
            "name, or remove it first."
        )


def check_writable(option: str, path: Path) -> None:
    try:
        if path.is_dir():
            raise InputError(f"{option} is {path}, which is a folder. Name a file.")
        if path.is_file() or not path.exists():
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise InputError(
            f"{option} cannot write {path}: {error.strerror}. Name another file."
        ) from None


def _is_replaceable(path: Path) -> bool:
    """Whether a file is empty, a page, or oddsmith's own output.

    This protects inputs that no argument names, such as the tables that a model reads.
    """
    with path.open("rb") as file:
        start = file.read(200)
        if zipfile.is_zipfile(file):
            with suppress(KeyError, zipfile.BadZipFile), zipfile.ZipFile(file) as workbook:
                return b">oddsmith<" in workbook.read("docProps/core.xml")
    return not start or any(mark in start for mark in _MARKS) or path.suffix in (".html", ".htm")


def _is_same(one: Path, other: Path) -> bool:
    try:
        return os.path.realpath(one) == os.path.realpath(other) or one.samefile(other)
    except (OSError, ValueError):
        return False


def _split(words: Sequence[str]) -> tuple[list[str], dict[str, Path]]:
    """The words without `--save` and `--report`, and the path that each of those was given."""
    kept, paths, left = [], {}, list(words)
    while left:
        word = left.pop(0)
        match = _OPTION.fullmatch(word)
        value = match and (match[2] if match[2] is not None else "".join(left[:1]))
        if not match or (value and value.startswith("penta=")):  # fastchess's own -report
            kept.append(word)
        elif not value or (match[2] is None and value.startswith("-")):
            raise InputError(f"--{match[1]} needs the name of a file.")
        else:
            paths[match[1]], left = Path(value), left[match[2] is None :]
    return kept, paths
