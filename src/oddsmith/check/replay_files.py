"""Replay files, which pin a model's outcomes for a seed."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from oddsmith import storage
from oddsmith.check.agreement import identical
from oddsmith.check.verdicts import Verdict
from oddsmith.errors import InputError, whole_number
from oddsmith.model.model import Model
from oddsmith.simulation.options import Function, Params
from oddsmith.simulation.single_trials import play

_KIND, _VERSION = "replay", 1
MOST_RECORDED = 10**6


class Recording(NamedTuple):
    """The contents of a replay file: a seed, its outcomes, and the versions that made them."""

    seed: int
    outcomes: np.ndarray
    made_by: dict[str, str]


def record(
    model: Function,
    path: storage.Location,
    *,
    params: Params = None,
    seed: int = 0,
    trials: int = 1000,
) -> None:
    """Write a model's first outcomes, with the seed, version and platform, to a new file.

    `replays` checks the model against that file.
    """
    count, seed = whole_number("trials", trials, 1, MOST_RECORDED), whole_number("seed", seed, 0)
    if Path(path).exists():
        raise InputError(f"{path} exists. Delete it first, if the outcomes are meant to change.")
    outcomes = play(model, params=params, seed=seed, trials=count)
    fields = outcomes.dtype.names
    contents = {
        "model": Model.of(model, params).name,
        "seed": seed,
        "type": [[each, outcomes.dtype[each].name] for each in fields]
        if fields
        else outcomes.dtype.name,
        "outcomes": outcomes.tolist(),
    }
    storage.write(path, _KIND, _VERSION, contents)


def replays(
    model: Function, path: storage.Location, *, params: Params = None, name: str = "replay"
) -> Verdict:
    """Check that a model still gives every outcome in a file that `record` wrote.

    A change in the order of the model's draws fails this check, even if the odds are the same.
    """
    recording = read_recording(path)
    now = play(model, params=params, seed=recording.seed, trials=len(recording.outcomes))
    verdict = identical(recording.outcomes, now, name=name)
    if verdict:
        return verdict
    made, here = (
        ", ".join(map(" ".join, each.items())) for each in (recording.made_by, storage.provenance())
    )
    trial = verdict.first_difference or 0
    return replace(
        verdict,
        reason=(
            f"{verdict.reason} The first value is from {path}. If the change is intended, delete "
            "that file and record it again."
        ),
        caveat=None if made == here else f"It was recorded with {made}, and this is {here}.",
        repeat=f"See it with {Model.of(model, params).replay_command(recording.seed, trial, {})}",
    )


def read_recording(path: storage.Location) -> Recording:
    if not Path(path).exists():
        raise InputError(f"{path} does not exist. Make it with od.check.record, or --record.")
    with storage.reading(path, _KIND, _VERSION) as stored:
        kind: Any = stored["type"]
        is_named = isinstance(kind, list)
        rows = list(map(tuple, stored["outcomes"])) if is_named else stored["outcomes"]
        outcomes = np.array(rows, list(map(tuple, kind)) if is_named else kind)
        made_by = {str(key): str(value) for key, value in stored["made_by"].items()}
        if not len(outcomes):
            raise ValueError("it has no outcomes")
        return Recording(int(stored["seed"]), outcomes, made_by)
