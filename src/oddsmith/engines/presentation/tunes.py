"""An engine's tune as text and as a record."""

from dataclasses import asdict
from typing import Any

from oddsmith.engines.tune import EngineTune
from oddsmith.report.escaping import printable
from oddsmith.report.layout import aligned
from oddsmith.report.numbers import plain

_MOST_POINTS = 1000  # of the path, in a record


def progress_line(tune: EngineTune, most: int) -> str:
    """The current θ. Of many parameters, it shows those that moved most, measured in nudges."""
    pairs = [*zip(tune.plan.parameters, tune.path[-1], strict=True)]
    if len(pairs) > most:
        pairs = sorted(pairs, key=lambda pair: -abs(pair[1] - pair[0].start) / pair[0].c_end)[:most]
    return printable(", ".join(f"{each.name} {theta:.4g}" for each, theta in pairs))


def describe(tune: EngineTune) -> str:
    plan, done = tune.plan, len(tune.path) - 1
    rows = [
        (each.name, plain(each.start), plain(theta, 6), plain(each.value(theta), 6))
        for each, theta in zip(plan.parameters, tune.path[-1], strict=True)
    ]
    heading = (
        f"{done:,} of {plan.updates:,} updates of {plan.pairs_per_update} pairs, seed {tune.seed}"
    )
    return printable(
        "\n".join(["", heading, *aligned([("", "start", "theta", "value"), *rows]), *tune.notes])
    )


def tune_record(tune: EngineTune) -> dict[str, Any]:
    plan, done = tune.plan, len(tune.path) - 1
    updates = sorted({*range(0, done, done // _MOST_POINTS + 1), done})
    names = [each.name for each in plan.parameters]
    return {
        "parameters": tune.parameters,
        "seed": tune.seed,
        "plan": asdict(plan),
        "updates": updates,
        "path": [dict(zip(names, tune.path[update], strict=True)) for update in updates],
        "faults": tune.faults,
        "same": tune.same,
        "notes": tune.notes,
        "interrupted": tune.interrupted,
    }
