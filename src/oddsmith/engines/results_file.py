"""The results in a PGN file, from any match runner. Only its tags are read."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from io import TextIOWrapper
from pathlib import Path
from typing import NamedTuple

from oddsmith.errors import InputError, suggestion
from oddsmith.tables.formats import opened

_TAG = re.compile(r'\s*\[(\w+)\s+"(.*)"\s*\]\s*')
_HALF_POINTS = {"0-1": 0, "1/2-1/2": 1, "½-½": 1, "1-0": 2}
_MOSTLY = 0.9


class _Result(NamedTuple):
    is_white: bool
    half_points: int
    round: str
    position: str


class Results(NamedTuple):
    names: tuple[str, str]
    games: list[int]  # lost, drawn and won by the first
    pairs: list[int] | None
    notes: list[str]


def read_results(path: Path, engine: str | None) -> Results:
    tags = [
        (
            each.get("White", "?"),
            each.get("Black", "?"),
            each.get("Result", "*"),
            each.get("Round", ""),
            each.get("FEN", ""),
        )
        for each in _tags(path)
    ]
    names = list(
        dict.fromkeys(
            name
            for white, black, *_ in sorted(tags[:50], key=_early) + tags
            for name in (white, black)
        )
    )
    if len(names) != 2:
        raise InputError(
            f"{path} must have games between two named engines. It has: "
            f"{', '.join(names[:10]) or 'none'}."
        )
    if engine is not None and engine not in names:
        raise InputError(f"{path} has no engine {engine!r}. {suggestion(engine, names)}")
    if own := next((white for white, black, *_ in tags if white == black), None):
        raise InputError(f"{path} has games of {own} against itself. Leave them out.")
    first, second = names[::-1] if engine == names[1] else names
    results = [
        _Result(
            white == first,
            _HALF_POINTS[result] if white == first else 2 - _HALF_POINTS[result],
            *rest,
        )
        for white, _, result, *rest in tags
        if result in _HALF_POINTS
    ]
    notes = [f"{len(tags) - len(results):,} unfinished games are left out."] * (
        len(tags) > len(results)
    )
    # Runners write games as they end, so a pair is known by its round, or else by its position.
    keys: list[Callable[[_Result], Hashable]] = [lambda each: (each.round, each.position)] * any(
        each.round.strip("?-") for each in results
    )
    keys += [lambda each: each.position] * all(each.position for each in results)
    for key in keys:
        paired = _paired(results, key)
        if paired and 2 * len(paired) >= _MOSTLY * len(results) - 2:
            left = len(results) - 2 * len(paired)
            notes += [f"{left:,} games without their pair's other game are left out."] * bool(left)
            games, pairs = Counter(n for pair in paired for n in pair), Counter(map(sum, paired))
            return Results(
                (first, second), [games[n] for n in range(3)], [pairs[n] for n in range(5)], notes
            )
    games = Counter(each.half_points for each in results)
    notes.append("The games could not be paired by round or position, so each counts alone.")
    return Results((first, second), [games[n] for n in range(3)], None, notes)


def _early(tags: tuple[str, ...]) -> int:
    return int(tags[3]) if tags[3].isdecimal() else 0


def _tags(path: Path) -> Iterator[dict[str, str]]:
    tags: dict[str, str] = {}
    with opened(path) as file, TextIOWrapper(file, "utf-8-sig", "replace") as lines:
        for line in lines:
            match = _TAG.fullmatch(line)
            if tags and line.strip() and (not match or match[1] in tags):
                yield tags
                tags = {}
            if match:
                tags[match[1]] = re.sub(r"\\(.)", r"\1", match[2])
    if tags:
        yield tags


def _paired(results: list[_Result], key: Callable[[_Result], Hashable]) -> list[tuple[int, int]]:
    waiting: dict[Hashable, list[int]] = defaultdict(list)
    pairs = []
    for result in results:
        if others := waiting[key(result), not result.is_white]:
            if len(others) > 1 and not result.position:
                return []  # a round of many pairs, which ended in no set order
            pairs.append((others.pop(0), result.half_points))
        else:
            waiting[key(result), result.is_white].append(result.half_points)
    return pairs
