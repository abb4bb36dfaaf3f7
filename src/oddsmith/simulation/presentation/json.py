"""Results as records for `--json`. The keys are the names of the attributes."""

from typing import Any

from oddsmith.model.labels import name_of
from oddsmith.report.numbers import QUANTILES
from oddsmith.simulation.comparison.results import Comparison, Difference
from oddsmith.simulation.estimates import Estimate, Output
from oddsmith.simulation.results import Run


def run_record(run: Run, level: float) -> dict[str, Any]:
    return {
        **_attributes(run, "model trials seed"),
        "level": level,
        **(run.scheme.options if run.scheme else {}),
        "given": run.given,
        "condition": run.condition and estimate_record(run.condition, level),
        **estimate_record(run, level),
        "outputs": {name: estimate_record(run[name], level) for name in run.names},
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
    if isinstance(estimate, Run) and estimate.items:
        items = [estimate_record(each, level) for each in estimate.items]
        return {key: [each[key] for each in items] for key in items[0]}
    record = _label_record(estimate, level) if isinstance(estimate, Output) else {}
    if getattr(estimate, "is_label", False):
        return record
    record |= _attributes(estimate, "mean standard_error method caveat")
    record["interval"] = estimate.interval(level)
    if isinstance(estimate, Difference):
        record |= _attributes(estimate, "variance_ratio gain")
    if isinstance(estimate, Output):
        record |= _attributes(estimate, "variance range least greatest gain effective_sample_size")
        record |= _attributes(estimate, "coefficients correlation") if estimate.controls else {}
        if estimate.weights is None:
            record |= {"histogram": estimate.counts, "histogram_exact": estimate.counts.exact}
            record["quantiles"] = {q: estimate.quantile(q) for q in QUANTILES}
            record["quantile_intervals"] = {
                q: it.interval(level) for q, it in record["quantiles"].items()
            }
        record["standard_deviation"] = deviation = estimate.standard_deviation
        record["standard_deviation_interval"] = (
            None if estimate.scheme else deviation.interval(level)
        )
    return record


def _label_record(output: Output, level: float) -> dict[str, Any]:
    if not output.labels or output.scheme:
        return {}
    chances = {each.name: output.chance(each.key) for each in output.labels}
    return {
        "labels": {
            name: {"chance": it.mean, "interval": it.interval(level), "one_in": it.one_in()}
            for name, it in chances.items()
        },
        "histogram": {name_of(key): count for key, count in output.histogram.items()},
    }


def _attributes(result: object, names: str) -> dict[str, Any]:
    return {name: getattr(result, name) for name in names.split()}
