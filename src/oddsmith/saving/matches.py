"""How a match or an engine's tune came out. The games themselves are in its ledger."""

from typing import Any

from oddsmith.engines.match import Match
from oddsmith.engines.scores import Standing
from oddsmith.saving.values import maybe, one_of, text, texts
from oddsmith.stats.sprt import Sprt
from oddsmith.stats.spsa import Parameter
from oddsmith.stats.stored import Record, floats_from
from oddsmith.tuning.engines import EngineTune, Plan

_PARAMETER_NUMBERS = "start", "low", "high", "c_end", "r_end"


def match_record(match: Match) -> Record:
    standing = match.standing
    return {
        "engines": match.names,
        "seed": match.seed,
        "interrupted": match.interrupted,
        "checksum": match.checksum,
        "is_paired": standing.is_paired,
        "pairs": standing.pairs,
        "games": standing.games,
        "faults": standing.faults,
        "mirrored": standing.mirrored,
        "repeated": standing.repeated,
        "openings": standing.openings,
        "sprt": maybe(_sprt_record, standing.sprt),
        "llr": standing.llr,
        "decision": standing.decision,
        "llr_path": standing.llr_path,
    }


def match_from(record: Record) -> Match:
    first, second = texts(record["engines"])
    standing = Standing(
        sprt=maybe(_sprt_from, record["sprt"]),
        is_paired=bool(record["is_paired"]),
        pairs=_counts(record["pairs"], 5),
        games=_counts(record["games"], 3),
        faults=_counts(record["faults"], 2),
        mirrored=int(record["mirrored"]),
        repeated=int(record["repeated"]),
        openings=maybe(int, record["openings"]),
        llr=float(record["llr"]),
        decision=one_of(record["decision"], "H0", "H1", None),
        llr_path=[(int(pairs), float(llr)) for pairs, llr in record["llr_path"]],
    )
    return Match(
        standing=standing,
        names=(first, second),
        seed=int(record["seed"]),
        interrupted=bool(record["interrupted"]),
        checksum=maybe(int, record["checksum"]),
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
        "inflight_factor": plan.inflight_factor,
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
        inflight_factor=int(record["inflight_factor"]),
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
