"""Results as records, with keys named as the attributes are."""

from typing import Any

from oddsmith.simulation.results import Estimate, Run


def run_record(run: Run, level: float) -> dict[str, Any]:
    return {
        "model": run.model,
        "trials": run.trials,
        "seed": run.seed,
        "level": level,
        **_estimate_record(run, level),
        "outputs": {estimate.name: _estimate_record(estimate, level) for estimate in run},
        "compiled": run.compiled,
        "notes": run.notes,
        "seconds": run.seconds,
        "trials_per_second": run.trials_per_second,
    }


def _estimate_record(estimate: Estimate, level: float) -> dict[str, Any]:
    names = "mean standard_error method variance range caveat least greatest histogram"
    record = {name: getattr(estimate, name) for name in names.split()}
    return record | {
        "interval": estimate.interval(level),
        "histogram_exact": estimate.histogram.exact,
    }
