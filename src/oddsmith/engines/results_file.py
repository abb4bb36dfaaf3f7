"""The results in a file of games: PGN from any match runner, KIF or CSA."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from io import TextIOWrapper
from pathlib import Path

from oddsmith.engines.records import encoding_of
from oddsmith.engines.rules import Recorded
from oddsmith.engines.rules.loading import read_shogi_records
from oddsmith.engines.rules.pgn import read_pgn
from oddsmith.engines.scores import Standing
from oddsmith.engines.tournament import Tournament
from oddsmith.errors import InputError, suggestion
from oddsmith.tables.formats import opened, suffix_of

MOST_ENGINES = 1000
_MOSTLY = 0.9
_SHOGI = {".kif": "kif", ".kifu": "kif", ".csa": "csa"}


def read_results(path: Path, engine: str | None, may_pair: bool) -> tuple[Tournament, list[str]]:
    """The results in a file, and notes for the user.

    If `engine` is given, it is the first engine, and all the others count as one opponent.
    """
    every = _records(path)
    early = sorted(every[:50], key=lambda it: int(it.round) if it.round.isdecimal() else 0)
    names = [*dict.fromkeys(name for each in early + every for name in each.names)]
    if not 2 <= len(names) <= MOST_ENGINES:
        raise InputError(
            f"{path} must have games between 2 to {MOST_ENGINES:,} named engines. It has "
            f"{len(names):,}: {', '.join(names[:10]) or 'none'}."
        )
    if engine is not None and engine not in names:
        raise InputError(f"{path} has no engine {engine!r}. {suggestion(engine, names)}")
    if alone := next((white for (white, black), *_ in every if white == black), None):
        raise InputError(f"{path} has games of {alone} against itself. Leave them out.")
    every = [each for each in every if engine is None or engine in each.names]
    games = [each for each in every if each.half_points is not None]
    notes = [f"{len(every) - len(games):,} unfinished games are left out."] * (every != games)
    numbers = {name: at if engine is None else int(name != engine) for at, name in enumerate(names)}
    by_pairing = defaultdict[tuple[int, int], list[Recorded]](list)
    for game in games:
        first, second = sorted(numbers[name] for name in game.names)
        by_pairing[first, second].append(game)
    standings, left_out, unpaired = dict[tuple[int, int], Standing](), 0, 0
    for pairing, own in sorted(by_pairing.items()):
        pairs = _pairs(own) if may_pair else []
        left_out += len(own) - 2 * len(pairs) if pairs else 0
        unpaired += len(own) if may_pair and not pairs else 0
        standings[pairing] = Standing(is_paired=bool(pairs))
        for unit in pairs or ([each] for each in own):
            name = min(unit[0].names, key=numbers.__getitem__)
            standings[pairing].count([_result(each, name) for each in unit])
    if left_out:
        notes.append(f"{left_out:,} games without their pair's other game are left out.")
    if unpaired:
        notes.append(
            f"{unpaired:,} games could not be paired by round or position, so each counts alone."
        )
    if engine is not None:
        others = {name for each in every for name in each.names} - {engine}
        names = [engine, f"the {len(others)} others" if len(others) > 1 else others.pop()]
    if not standings:
        raise InputError("There are no finished games to rate.")
    return Tournament(standings, tuple(names)), notes


def _records(path: Path) -> list[Recorded]:
    encoding = encoding_of(path).replace("utf-8", "utf-8-sig")
    with opened(path) as file, TextIOWrapper(file, encoding, "replace") as lines:
        if not (format := _SHOGI.get(suffix_of(path))):
            return [*read_pgn(lines)]
        records: list[Recorded] = []
        try:
            records.extend(read_shogi_records(lines.read(), format))
        except ValueError as error:
            raise InputError(f"{path}, game {len(records) + 1:,}: {error}") from None
        return records


def _result(game: Recorded, first: str) -> tuple[int, int | None]:
    assert game.half_points is not None
    half_points = game.half_points if game.names[0] == first else 2 - game.half_points
    return half_points, half_points // 2 if game.is_forfeit and half_points != 1 else None


def _pairs(games: list[Recorded]) -> list[list[Recorded]]:
    """Match up the games of each pair, by their round or else by their opening position.

    They need not be neighbours, since runners write each game when it ends.
    """
    keys: list[Callable[[Recorded], Hashable]] = []
    if any(each.round.strip("?-") for each in games):
        keys.append(lambda each: (each.round, each.position))
    if len({each.position for each in games}) > 1 and all(each.position for each in games):
        keys.append(lambda each: each.position)
    found = (_paired(games, key) for key in keys)
    return next((each for each in found if each and 2 * len(each) >= _MOSTLY * len(games) - 2), [])


def _paired(games: list[Recorded], key: Callable[[Recorded], Hashable]) -> list[list[Recorded]]:
    waiting, pairs = defaultdict[Hashable, list[Recorded]](list), []
    for game in games:
        if others := waiting[key(game), game.names[::-1]]:
            if len(others) > 1 and not game.position:
                return []  # a round of many pairs, which ended in no set order
            pairs.append([others.pop(0), game])
        else:
            waiting[key(game), game.names].append(game)
    return pairs
