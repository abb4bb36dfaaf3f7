"""Saves and loads the result of a match, a tournament or a tune. Its games stay in its ledger."""

from typing import Any

from oddsmith.engines.match import Match
from oddsmith.engines.scores import Standing
from oddsmith.engines.tournament import Tournament
from oddsmith.engines.tune import EngineTune, Plan
from oddsmith.report.stored_values import maybe, one_of, text, texts
from oddsmith.stats.sprt import Sprt
from oddsmith.stats.spsa import Parameter
from oddsmith.stats.stored import Record, floats_from

_PARAMETER_NUMBERS = "start", "low", "high", "c_end", "r_end"


def match_record(match: Match) -> Record:
    return _course_record(match) | _standing_record(match.standing)


def match_from(record: Record) -> Match:
    first, second = texts(record["engines"])
    return Match(_standing_from(record), (first, second), *_course_from(record))


def tournament_record(tournament: Tournament) -> Record:
    standings = tournament.standings.items()
    return _course_record(tournament) | {
        "pairings": [{"engines": it, **_standing_record(each)} for it, each in standings]
    }


def tournament_from(record: Record) -> Tournament:
    names, standings = texts(record["engines"]), {}
    for each in record["pairings"]:
        first, second = _counts(each["engines"], 2)
        if not 0 <= first < second < len(names):
            raise ValueError(f"there is no pairing of engines {first} and {second}")
        standings[first, second] = _standing_from(each)
    return Tournament(standings, names, *_course_from(record))


def _course_record(result: Match | Tournament) -> Record:
    names = "seed", "interrupted", "checksum"
    return {"engines": result.names} | {name: getattr(result, name) for name in names}


def _course_from(record: Record) -> tuple[int, bool, int | None]:
    return int(record["seed"]), bool(record["interrupted"]), maybe(int, record["checksum"])


def _standing_record(standing: Standing) -> Record:
    names = (
        *("is_paired", "pairs", "games", "faults", "forfeited", "mirrored", "repeated"),
        *("openings", "llr", "decision", "llr_path"),
    )
    sprt = maybe(_sprt_record, standing.sprt)
    return {name: getattr(standing, name) for name in names} | {"sprt": sprt}


def _standing_from(record: Record) -> Standing:
    return Standing(
        sprt=maybe(_sprt_from, record["sprt"]),
        is_paired=bool(record["is_paired"]),
        pairs=_counts(record["pairs"], 5),
        games=_counts(record["games"], 3),
        faults=_counts(record["faults"], 2),
        forfeited=maybe(lambda counts: _counts(counts, 5), record.get("forfeited")),
        mirrored=int(record["mirrored"]),
        repeated=int(record["repeated"]),
        openings=maybe(int, record["openings"]),
        llr=float(record["llr"]),
        decision=one_of(record["decision"], "H0", "H1", None),
        llr_path=[(int(pairs), float(llr)) for pairs, llr in record["llr_path"]],
    )


def tune_record(tune: EngineTune) -> Record:
    plan = tune.plan
    return {
        "parameters": [
            {"name": each.name, "is_whole": each.is_whole}
            | {name: getattr(each, name) for name in _PARAMETER_NUMBERS}
            for each in plan.parameters
        ],
        "updates": plan.updates,
        "pairs_per_update": plan.pairs_per_update,
        "inflight_factor": plan.lag,
        "follows_book": plan.follows_book,
        "edition": plan.edition,
        "id": plan.id,
        "seed": tune.seed,
        "faults": tune.faults,
        "same": tune.same,
        "path": tune.path,
    }


def tune_from(record: Record) -> EngineTune:
    parameters = tuple(
        Parameter(
            text(each["name"]),
            bool(each["is_whole"]),
            **{name: float(each[name]) for name in _PARAMETER_NUMBERS},
        )
        for each in record["parameters"]
    )
    plan = Plan(
        parameters=parameters,
        updates=int(record["updates"]),
        pairs_per_update=int(record["pairs_per_update"]),
        lag=int(record["inflight_factor"]),
        follows_book=bool(record.get("follows_book")),
        edition=int(record.get("edition", 1)),
        id=text(record["id"]),
    )
    start, *later = (floats_from(point, len(parameters)).tolist() for point in record["path"])
    faults = [dict(each) for each in record["faults"]]
    return EngineTune(plan, int(record["seed"]), [start, *later], faults, int(record["same"]))


def _counts(record: list[Any], size: int) -> list[int]:
    if len(record) != size:
        raise ValueError(f"there are {len(record)} counts instead of {size}")
    return [int(each) for each in record]


def _sprt_record(sprt: Sprt) -> Record:
    names = "elo0", "elo1", "alpha", "beta", "model", "overshoot"
    return {name: getattr(sprt, name) for name in names}


def _sprt_from(record: Record) -> Sprt:
    elo0, elo1, alpha, beta = (float(record[name]) for name in ("elo0", "elo1", "alpha", "beta"))
    return Sprt(elo0, elo1, alpha, beta, text(record["model"]), bool(record["overshoot"]))


FORMATS = {
    "match": (match_record, match_from),
    "tournament": (tournament_record, tournament_from),
    "engine tune": (tune_record, tune_from),
}
