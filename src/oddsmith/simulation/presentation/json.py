"""Results as records for `--json`. The keys are the names of the attributes."""

from typing import Any

from oddsmith.simulation.comparison.results import Comparison, Difference
from oddsmith.simulation.estimates import Estimate, Output
from oddsmith.simulation.results import Run


def run_record(run: Run, level: float) -> dict[str, Any]:
    return {
        **_attributes(run, "model trials seed"),
        "level": level,
        **(run.scheme.options if run.scheme else {}),
        **estimate_record(run, level),
        "outputs": {estimate.name: estimate_record(estimate, level) for estimate in run},
        **_attributes(run, "compiled notes seconds trials_per_second"),
    }


def comparison_record(comparison: Comparison, level: float) -> dict[str, Any]:
    return {
        **_attributes(comparison, "trials seed"),
        "level": level,
        **estimate_record(comparison, level),
        **(vars(comparison.test) if comparison.test else {"decision": None}),
        "outputs": {each.name: estimate_record(each, level) for each in comparison},
        "compiled": comparison.compiled,
        "a": run_record(comparison.a, level),
        "b": run_record(comparison.b, level),
    }


def estimate_record(estimate: Estimate, level: float) -> dict[str, Any]:
    record = _attributes(estimate, "mean standard_error method caveat")
    record["interval"] = estimate.interval(level)
    if isinstance(estimate, Difference):
        record |= _attributes(estimate, "variance_ratio gain")
    if isinstance(estimate, Output):
        record |= _attributes(estimate, "variance range least greatest gain effective_sample_size")
        record |= _attributes(estimate, "coefficients correlation") if estimate.controls else {}
        if estimate.weights is None:
            record |= {"histogram": estimate.histogram, "histogram_exact": estimate.histogram.exact}
    return record


def _attributes(result: object, names: str) -> dict[str, Any]:
    return {name: getattr(result, name) for name in names.split()}
