"""Saves and loads runs and comparisons. Their outputs share one summary, which is stored once."""

from dataclasses import fields
from typing import Any, NamedTuple

from oddsmith.model.drawing.scheme import Scheme
from oddsmith.model.places import Place
from oddsmith.model.recipe import Recipe
from oddsmith.report.stored_values import (
    labels_from,
    labels_record,
    maybe,
    one_of,
    outputs_from,
    outputs_record,
    recipe_from,
    recipe_record,
    text,
    texts,
)
from oddsmith.simulation.comparison.results import Comparison, Difference, Test
from oddsmith.simulation.estimates import Control, Estimate, Output
from oddsmith.simulation.ratios import Ratio
from oddsmith.simulation.results import Run
from oddsmith.simulation.samples import Range, Sample
from oddsmith.simulation.variance.antithetic import Antithetic
from oddsmith.simulation.variance.importance import Importance
from oddsmith.simulation.variance.mixture import Mixture, Tables
from oddsmith.simulation.variance.splitting import Levels, Splitting
from oddsmith.simulation.variance.strata import Stratified
from oddsmith.simulation.variance.targets import Targeted
from oddsmith.stats.stored import (
    Record,
    float_record,
    summary_from,
    summary_record,
    tails_from,
    tails_record,
)
from oddsmith.stats.summary import Summary

_TARGETED: dict[str, type[Targeted]] = {"stratify": Stratified, "importance": Importance}


class _Trials(NamedTuple):
    seed: int
    summary: Summary
    recipe: Recipe | None
    played: int  # more than the summary has, where there is a condition


def output_record(output: Output) -> Record:
    return _with_trials(output, output, {"output": _output_record(output)})


def output_from(record: Record) -> Output:
    return _output_from(record["output"], _trials_from(record))


def run_record(run: Run) -> Record:
    return _with_trials(run, run, _run_record(run))


def run_from(record: Record) -> Run:
    return _run_from(record, _trials_from(record))


def ratio_record(ratio: Ratio) -> Record:
    sides = {"above": _output_record(ratio.above), "below": _output_record(ratio.below)}
    return _with_trials(ratio, ratio.above, sides)


def ratio_from(record: Record) -> Ratio:
    trials = _trials_from(record)
    return Ratio.of(*(_output_from(record[side], trials) for side in ("above", "below")))


def difference_record(difference: Difference) -> Record:
    sides = {"a": _output_record(difference.a), "b": _output_record(difference.b)}
    return _with_trials(difference, difference.a, sides | _difference_record(difference))


def difference_from(record: Record) -> Difference:
    trials = _trials_from(record)
    return _difference_from(record, *(_output_from(record[side], trials) for side in "ab"))


def comparison_record(comparison: Comparison) -> Record:
    test = comparison.test
    parts = {
        "test": test
        and {
            "detect": test.detect,
            "alpha": test.alpha,
            "beta": test.beta,
            "decision": test.decision,
        },
        "a": _run_record(comparison.a),
        "b": _run_record(comparison.b),
        "differences": [_difference_record(each) for each in comparison],
    }
    return _with_trials(comparison, comparison.a, parts)


def comparison_from(record: Record) -> Comparison:
    trials = _trials_from(record)
    a, b = (_run_from(record[side], trials) for side in "ab")
    differences = tuple(
        _difference_from(*parts)
        for parts in zip(record["differences"], a.estimates, b.estimates, strict=True)
    )
    own: dict[str, Any] = _fields_of(differences[0]) | {"a": a, "b": b}
    return Comparison(**own, differences=differences, test=maybe(_test_from, record["test"]))


def _test_from(record: Record) -> Test:
    decision = one_of(record["decision"], "higher", "lower", "equivalent", "undecided")
    return Test(float(record["detect"]), float(record["alpha"]), float(record["beta"]), decision)


def _with_trials(answer: Estimate, output: Output, parts: Record) -> Record:
    """A record of `parts` and the trials that they share.

    The mean and the standard error are stored for other programs. Loading computes them again.
    """
    is_number = not getattr(answer, "is_label", False) and not getattr(answer, "items", ())
    return {
        "mean": float_record(answer.mean) if is_number else None,
        "standard_error": float_record(answer.standard_error) if is_number else None,
        "trials": output.trials,
        "seed": output.seed,
        "recipe": maybe(recipe_record, output.recipe),
        **parts,
        "summary": summary_record(output.summary),
    }


def _trials_from(record: Record) -> _Trials:
    summary = summary_from(record["summary"])
    return _Trials(
        int(record["seed"]), summary, maybe(recipe_from, record["recipe"]), int(record["trials"])
    )


def _run_record(run: Run) -> Record:
    return {
        "model": run.model,
        "compiled": run.compiled,
        "seconds": run.seconds,
        "notes": run.notes,
        "outputs": outputs_record(run.outputs),
        "estimates": [_output_record(each, not at) for at, each in enumerate(run.estimates)],
    }


def _run_from(record: Record, trials: _Trials) -> Run:
    first = _output_from(record["estimates"][0], trials)
    others = (_output_from(each, trials, first.sample) for each in record["estimates"][1:])
    return Run.of(
        outputs_from(record["outputs"]),
        (first, *others),
        model=text(record["model"]),
        compiled=bool(record["compiled"]),
        notes=texts(record["notes"]),
        seconds=float(record["seconds"]),
    )


def _fields_of(estimate: Output | Difference) -> dict[str, Any]:
    return {each.name: getattr(estimate, each.name) for each in fields(estimate)}


def _output_record(output: Output, with_sample: bool = True) -> Record:
    """The outputs of a run share one sample, which only the first needs to hold."""
    return {
        "name": output.name,
        "position": output.position,
        "range": _range_record(output.range),
        "row": output.row,
        **(_sample_record(output.sample) if with_sample else {}),
        "given": output.given,
        "is_label": output.is_label,
        "labels": labels_record(output.labels),
        "scheme": maybe(_scheme_record, output.scheme),
        "weights": output.weights,
        "squares": output.squares,
        "centre": output.centre,
        "controls": [
            {"name": each.name, "row": each.row, "mean": each.mean, "coefficient": each.coefficient}
            for each in output.controls
        ],
    }


def _output_from(record: Record, trials: _Trials, shared: Sample | None = None) -> Output:
    summary, is_label = trials.summary, bool(record.get("is_label"))
    sample = shared or _sample_from(record, summary.units if record["scheme"] else summary)
    rows, positions = list(sample.ranges), range(len(summary.histograms))
    return Output(
        name=text(record["name"]),
        seed=trials.seed,
        trials=trials.played,
        sample=sample,
        row=rows[rows.index(record["row"])],
        summary=summary,
        position=positions[record["position"]],
        range=_range_from(record["range"]),
        scheme=maybe(_scheme_from, record["scheme"]),
        weights=maybe(positions.__getitem__, record["weights"]),
        squares=maybe(int, record["squares"]),
        centre=float(record["centre"]),
        controls=tuple(
            Control(
                name=text(each["name"]),
                row=int(each["row"]),
                mean=float(each["mean"]),
                coefficient=maybe(float, each["coefficient"]),
            )
            for each in record["controls"]
        ),
        recipe=trials.recipe,
        given=maybe(text, record.get("given")),
        is_label=is_label,
        labels=labels_from(record.get("labels", []), are_numbers=not is_label),
    )


def _difference_record(difference: Difference) -> Record:
    return {"row": difference.row, **_sample_record(difference.sample), "share": difference.share}


def _difference_from(record: Record, a: Output, b: Output) -> Difference:
    sample, row = _sample_from(record, a.summary.units), int(record["row"])
    return Difference(a.name, a.seed, a.trials, sample, row, a, b, float(record["share"]))


def _sample_record(sample: Sample) -> Record:
    return {
        "ranges": {str(row): _range_record(each) for row, each in sample.ranges.items()},
        "tails": tails_record(sample.tails),
    }


def _sample_from(record: Record, summary: Summary | None) -> Sample:
    """Load a sample. Version 1 of the format has no tails, so its intervals use the ranges."""
    if summary is None:
        raise ValueError("the summary has no units")
    rows, tails = range(len(summary.histograms)), tails_from(record.get("tails", {}))
    return Sample(
        summary,
        {rows[int(row)]: _range_from(each) for row, each in record["ranges"].items()},
        {rows[row]: pair for row, pair in tails.items()},
    )


def _range_record(ends: Range) -> list[float | str]:
    return [float_record(ends.low), float_record(ends.high), ends.source]


def _range_from(record: list[Any]) -> Range:
    low, high, source = record
    return Range(float(low), float(high), one_of(source, "declared", "complete", "scouted"))


def _scheme_record(scheme: Scheme) -> Record:
    """The record of a scheme. Results keep only the schemes that group or weight trials."""
    if isinstance(scheme, Targeted):
        return {"kind": scheme.keyword, "target": scheme.target, "file": scheme.file}
    if isinstance(scheme, Mixture):
        return {"kind": "mixture", "lines": scheme.lines, "tables": scheme.tables._asdict()}
    if isinstance(scheme, Splitting):
        return {"kind": "splitting", "levels": scheme.levels}
    assert isinstance(scheme, Antithetic)
    return {"kind": "antithetic"}


def _scheme_from(record: Record) -> Scheme:
    if record["kind"] == "antithetic":
        return Antithetic()
    if record["kind"] == "mixture":
        lines = tuple(Place(text(file), int(line)) for file, line in record["lines"])
        return Mixture(lines, Tables(**{name: tuple(it) for name, it in record["tables"].items()}))
    if record["kind"] == "splitting":
        sign, centre, scores, steps, most_draws = record["levels"]
        return Splitting(Levels(sign, centre, tuple(scores), tuple(steps), most_draws))
    return _TARGETED[record["kind"]](record["target"], record["file"])


FORMATS = {
    "run": (run_record, run_from),
    "output": (output_record, output_from),
    "ratio": (ratio_record, ratio_from),
    "comparison": (comparison_record, comparison_from),
    "difference": (difference_record, difference_from),
}
