"""Loads a game's rules only when they are needed, since each needs an extra."""

from collections.abc import Iterator
from contextlib import contextmanager

from oddsmith.engines.rules import Recorded, Rules
from oddsmith.engines.setup import TablebaseChoice
from oddsmith.errors import missing_extra


def rules_of(variant: str, tablebases: TablebaseChoice | None = None) -> Rules:
    with _extra("shogi" if variant == "shogi" else "chess"):
        if variant == "shogi":
            from oddsmith.engines.rules.shogi import Shogi

            return Shogi()
        from oddsmith.engines.rules.chess import Chess

        return Chess(variant == "fischerandom", tablebases)


def read_shogi_records(text: str, format: str) -> Iterator[Recorded]:
    with _extra("shogi"):
        from oddsmith.engines.rules.shogi_records import read

        return read(text, format)


@contextmanager
def _extra(name: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError:
        raise missing_extra(f"Playing {name}", name) from None
