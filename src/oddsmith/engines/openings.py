"""The opening book.

Only its line breaks are found at the start, and an opening is parsed when it is used. So a book of
any size opens quickly.
"""

import codecs
import gzip
import hashlib
import zlib
from collections.abc import Callable
from functools import lru_cache
from importlib import resources
from pathlib import Path

import numpy as np

from oddsmith.engines.rules import Opening, Rules
from oddsmith.engines.setup import BookChoice
from oddsmith.errors import InputError

BUILT_IN, MOST_BYTES = "builtin", 2**31
_CHECKED = 2000  # a book of at most so many openings is checked in full at the start
_MOST_SKIPPED = 20  # bad openings in a row, in a larger book


class Book:
    """The openings of a file, or the built-in ones."""

    def __init__(self, choice: BookChoice, rules: Rules, warn: Callable[[str], None]) -> None:
        self._choice, self._rules, self._warn = choice, rules, warn
        self._data = data = _contents(choice, rules)
        self.digest = hashlib.sha256(data).hexdigest()
        self._format = _format_of(choice, rules, data)
        self._starts, self._ends = _spans(data, self._format == "pgn")
        if not len(self):
            raise InputError(f"{choice.file} has no openings.")
        self._orders: dict[int, np.ndarray] = {}
        self._parsed = lru_cache(_CHECKED)(self._parse)
        for index in range(len(self) if len(self) <= _CHECKED else 1):
            self._parsed(index)

    def __len__(self) -> int:
        return len(self._starts)

    def for_pair(self, seed: int, pair: int) -> Opening:
        """The opening of a pair, counted from 0. After the last opening, the book starts again."""
        position = (self._choice.start - 1 + pair) % len(self)
        if self._choice.order == "sequential":
            return self[position]
        if seed not in self._orders:  # SHAKE, since no library's generator is promised to last
            keys = hashlib.shake_128(f"openings {seed}".encode()).digest(8 * len(self))
            self._orders[seed] = np.frombuffer(keys, "<u8").argsort(kind="stable")
        return self[int(self._orders[seed][position])]

    def __getitem__(self, index: int) -> Opening:
        """In a large book, a bad opening is replaced by the next, so that a long match goes on."""
        for skipped in range(_MOST_SKIPPED):
            try:
                return self._parsed((index + skipped) % len(self))
            except InputError as error:
                self._warn(f"{error} The next one is played instead.")
        return self._parsed(index)

    def _parse(self, index: int) -> Opening:
        start = int(self._starts[index])
        text = self._data[start : self._ends[index]].decode(errors="replace").strip()
        try:
            return self._rules.opening(text, self._format, self._choice.plies)
        except ValueError as error:
            line = self._data.count(b"\n", 0, start) + 1
            raise InputError(
                f"{self._choice.file}, line {line}: this opening cannot be played ({error})."
            ) from None


def _contents(choice: BookChoice, rules: Rules) -> bytes:
    """The book as UTF-8 with plain line ends, so that how it was saved makes no difference."""
    if choice.file is None:
        return "\n".join([*rules.starts(), ""]).encode()
    try:
        if choice.file == BUILT_IN and not Path(BUILT_IN).is_file():
            name = "shogi.sfen" if rules.protocol == "usi" else "chess.epd"
            return resources.files(__package__).joinpath("books", name).read_bytes()
        with open(choice.file, "rb") as file:
            data = (gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file).read(
                MOST_BYTES + 1
            )
        if len(data) > MOST_BYTES:
            raise InputError(f"{choice.file} is over {MOST_BYTES >> 30} GiB, the limit for a book.")
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            data = data.decode("utf-16").encode()
    except (OSError, EOFError, UnicodeError, zlib.error) as error:
        raise InputError(
            f"Cannot read {choice.file}: {getattr(error, 'strerror', None) or error}."
        ) from None
    data = data.replace(codecs.BOM_UTF8, b"")  # books that were joined have several
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").rstrip() + b"\n"


def _format_of(choice: BookChoice, rules: Rules, data: bytes) -> str:
    if choice.format not in (None, *rules.book_formats):
        raise InputError(
            f"The book's format is {choice.format!r}, but must be one of "
            f"{', '.join(rules.book_formats)}."
        )
    is_pgn = ".pgn" in Path(choice.file or "").suffixes or data[:100].lstrip().startswith(b"[")
    if choice.file == BUILT_IN or not choice.format:
        return "pgn" if is_pgn and "pgn" in rules.book_formats else rules.book_formats[0]
    return choice.format


def _spans(data: bytes, is_pgn: bool) -> tuple[np.ndarray, np.ndarray]:
    """Where each opening starts and ends: a line, or for PGN a game."""
    text = np.frombuffer(data + b"\n", np.uint8)
    ends = np.flatnonzero(text[:-1] == ord("\n"))
    starts = np.concatenate([[0], ends[:-1] + 1])
    while len(indented := np.flatnonzero(np.isin(text[starts], tuple(b" \t")))):
        starts[indented] += 1
    is_used = ~np.isin(text[starts], tuple(b"\n#;%"))
    starts, ends = starts[is_used], ends[is_used]
    if not is_pgn or not len(starts):
        return starts, ends
    is_tag = (text[starts] == ord("[")) & (text[starts + 1] >= ord("A"))
    opens_game = is_tag & ~np.concatenate([[False], is_tag[:-1]])
    if not is_tag.any():  # games without tags, each from its first move
        opens_game = (text[starts] == ord("1")) & (text[starts + 1] == ord("."))
    return starts[opens_game], np.append(starts[opens_game][1:], len(data))
