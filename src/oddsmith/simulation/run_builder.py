"""Makes a `Run` from the trials played so far."""

from dataclasses import replace

from oddsmith.errors import Refuted
from oddsmith.model.interpreter import Interpreter
from oddsmith.model.labels import Label, in_order
from oddsmith.model.recipe import Recipe
from oddsmith.simulation.caveats import may_have_no_mean
from oddsmith.simulation.estimates import Control, Output
from oddsmith.simulation.ranges import Extent, conditional, extent_of, weighted_extent
from oddsmith.simulation.results import Run
from oddsmith.simulation.run_loop import RunState
from oddsmith.simulation.samples import Range, Sample
from oddsmith.simulation.scouting.findings import Findings
from oddsmith.simulation.selection import NeverMet, check_label_count
from oddsmith.simulation.stated_controls import Known
from oddsmith.simulation.variance.draw_controls import DrawControls
from oddsmith.stats.intervals import clopper_pearson
from oddsmith.stats.summary import Summary

_TRIALS_PER_CONTROL = 100


def run_of(
    state: RunState,
    model: int,
    recipe: Recipe,
    controls: Known | None = None,
    coefficients: Known | None = None,
) -> Run:
    """The run of one model. `model` is its position: 0, or 1 for b in a comparison."""
    interpreter, estimates = state.interpreters[model], _estimates(state, model, recipe)
    assert interpreter.outputs
    notes = list(state.notes)
    if trouble := state.findings[model].trouble:
        notes.append(f"Scouting found a rare path on which {trouble}")
    for at, each in enumerate(estimates):
        if not each.is_label and any(
            map(may_have_no_mean, state.findings[model].tails.get(at, ()))
        ):
            notes.append(
                f"Much of the mean of {each.name} rests on chances under 1e-10. If its outcomes "
                "have no cap, the mean may be infinite, which no interval can show."
            )
    for at, (low, high) in interpreter.bounds.items():
        for end in (each for each in estimates[at].range[:2] if not low <= each <= high):
            notes.append(
                f"Scouting found that {estimates[at].name} can be {end:.12g}, which is outside its "
                "bounds. The interval allows for that. Widen the bounds, or mend the model."
            )

    def run_with(estimates: list[Output]) -> Run:
        assert interpreter.outputs
        return Run.of(
            interpreter.outputs,
            estimates,
            model=interpreter.model.name,
            compiled=state.compiled,
            notes=tuple(notes),
            seconds=state.seconds,
        )

    if controls is not None:
        plain = run_with(estimates)
        try:
            chosen = plain.estimate(
                estimates[0].name, controls=controls, coefficients=coefficients
            ).controls
        except Refuted as error:
            error.run = plain
            raise
        # Coefficients that the user gave apply to the first output. The others fit their own.
        fitted = tuple(each._replace(coefficient=None) for each in chosen)
        rows = {each.row for each in chosen}
        estimates = [
            each
            if each.row in rows or each.is_label
            else replace(each, controls=fitted if at else chosen)
            for at, each in enumerate(estimates)
        ]
    if estimates[0].sample.count < _TRIALS_PER_CONTROL * len(estimates[0].controls):
        notes.append(f"Fitted controls do little with under {_TRIALS_PER_CONTROL} trials for each.")
    return run_with(estimates)


def _estimates(state: RunState, model: int, recipe: Recipe) -> list[Output]:
    interpreter, findings = state.interpreters[model], state.findings[model]
    summary, scheme, units = state.summary, interpreter.scheme, state.units
    assert interpreter.outputs
    outputs, first = interpreter.outputs, model * interpreter.width
    names, whole, given = outputs.columns, summary, None
    if interpreter.given is not None:
        given = names[outputs.condition(interpreter.given)]
        summary, findings = _given(given, summary, findings)
    is_weighted = bool(units and units.is_weighted)
    reduced = summary.units if units and units.is_reduced else None
    first_row = units.first_row(model) if units and reduced else first
    # A range may leave out only what is small beside the standard error after variance reduction.
    errors = Sample(summary.units or summary, {})
    sharpest = units.first_row(units.models) if units and units.models > 1 else first_row

    centres = units.centres[model] if units and is_weighted else (0.0,) * len(names)

    extents, unit_extents = dict[int, Extent](), dict[int, Extent]()
    for at in range(len(names) if reduced else interpreter.width):
        error, bounds = errors.standard_error(sharpest + at), interpreter.bounds.get(at)
        seen = summary.least[first + at].value, summary.greatest[first + at].value
        row = first_row + at
        if at in outputs.label_columns:
            extents[at] = unit_extents[row] = Extent(Range(*seen, "declared"), None)
            continue
        extents[at] = unit_extents[row] = extent_of(at, seen, error, bounds, findings)
        if scheme and reduced and is_weighted:
            unit_extents[row] = weighted_extent(
                interpreter.width + at, extents[at], findings, scheme, reduced, row, centres[at]
            )
    sample = Sample(
        reduced or summary,
        {row: each.range for row, each in unit_extents.items()},
        {row: each.tails for row, each in unit_extents.items() if each.tails},
    )
    drawn = scheme.names if isinstance(scheme, DrawControls) else ()
    return [
        Output(
            name=name,
            seed=interpreter.seed,
            trials=whole.trials,
            sample=sample,
            row=first_row + at,
            summary=summary,
            position=first + at,
            range=extents[at].range,
            scheme=scheme if reduced else None,
            weights=first + len(names) if is_weighted else None,
            squares=first_row + len(names) + at if is_weighted else None,
            centre=centres[at],
            controls=tuple(Control(each, len(names) + n, 0.0) for n, each in enumerate(drawn)),
            recipe=recipe,
            given=given,
            is_label=at in outputs.label_columns,
            labels=_labels(interpreter, at, first + at, summary, whole),
        )
        for at, name in enumerate(names)
    ]


def _given(name: str, summary: Summary, findings: Findings) -> tuple[Summary, Findings]:
    """The summary and the findings of the trials that met the condition."""
    if not summary.units:
        most = clopper_pearson(0, summary.trials, 0.95)[1]
        raise NeverMet(
            f"{name} was true in none of {summary.trials:,} trials, so its chance is under "
            f"{most:.2g}, and nothing can be said of such trials. Play more, or try exact."
        )
    least = clopper_pearson(summary.units.trials, summary.trials, 0.95)[0]
    return summary.units, conditional(findings, least)


def _labels(
    interpreter: Interpreter, column: int, row: int, summary: Summary, whole: Summary
) -> tuple[Label, ...]:
    assert interpreter.outputs
    output, counts = interpreter.outputs.owners[column], summary.histograms[row]
    if not output.is_label:
        return in_order(output.enum, counts) if output.enum and counts.exact else ()
    check_label_count(summary, row)
    numbers = map(float, sorted(counts, key=counts.__getitem__, reverse=True))
    seen = (interpreter.label(each, whole.examples[row, each], column) for each in numbers)
    return in_order(output.enum, seen)
