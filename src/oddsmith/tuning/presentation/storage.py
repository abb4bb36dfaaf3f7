"""Converts a `Tuning` to and from its saved record."""

from oddsmith.report.stored_values import (
    maybe,
    number_from,
    number_record,
    one_of,
    recipe_from,
    recipe_record,
)
from oddsmith.simulation.presentation.storage import (
    difference_from,
    difference_record,
    output_from,
    output_record,
)
from oddsmith.stats.stored import Record
from oddsmith.tuning.tune import Tuning

_STATUSES = "reached", "outside limits", "not reached", "improved", "not improved"


def tuning_record(tuning: Tuning) -> Record:
    return {
        "parameters": {name: number_record(each) for name, each in tuning.parameters.items()},
        "status": tuning.status,
        "target": maybe(number_record, tuning.target),
        "tolerance": maybe(number_record, tuning.tolerance),
        "limits": {name: [*map(number_record, each)] for name, each in tuning.limits.items()},
        "trials": tuning.trials,
        "seed": tuning.seed,
        "recipe": maybe(recipe_record, tuning.recipe),
        "path": [[float(point[name]) for name in tuning.limits] for point in tuning.path],
        "estimate": output_record(tuning.estimate),
        "improvement": maybe(difference_record, tuning.improvement),
    }


def tuning_from(record: Record) -> Tuning:
    limits = {
        name: (number_from(start), number_from(low), number_from(high))
        for name, (start, low, high) in record["limits"].items()
    }
    return Tuning(
        parameters={name: number_from(record["parameters"][name]) for name in limits},
        estimate=output_from(record["estimate"]),
        status=one_of(record["status"], *_STATUSES),
        target=maybe(number_from, record["target"]),
        tolerance=maybe(number_from, record["tolerance"]),
        improvement=maybe(difference_from, record["improvement"]),
        limits=limits,
        path=tuple(dict(zip(limits, map(float, point), strict=True)) for point in record["path"]),
        trials=int(record["trials"]),
        seed=int(record["seed"]),
        recipe=maybe(recipe_from, record["recipe"]),
    )


FORMATS = {
    "tuning": (tuning_record, tuning_from),
}
