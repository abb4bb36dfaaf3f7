"""Makes a `Run` from the trials played so far."""

from dataclasses import replace

from oddsmith.errors import Refuted
from oddsmith.model.recipe import Recipe
from oddsmith.simulation.caveats import may_have_no_mean
from oddsmith.simulation.estimates import Control, Output
from oddsmith.simulation.ranges import Extent, extent_of, weighted_extent
from oddsmith.simulation.results import Run
from oddsmith.simulation.run_loop import RunState
from oddsmith.simulation.samples import Sample
from oddsmith.simulation.stated_controls import Known
from oddsmith.simulation.variance.draw_controls import DrawControls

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
        if any(map(may_have_no_mean, state.findings[model].tails.get(at, ()))):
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
        return Run(
            **{name: getattr(estimates[0], name) for name in Output.__dataclass_fields__},
            outputs=interpreter.outputs,
            estimates=tuple(estimates),
            model=interpreter.model.name,
            compiled=state.compiled,
            notes=tuple(notes),
            seconds=state.seconds,
        )

    if controls is not None:
        plain = run_with(estimates)
        try:
            chosen = plain.estimate(0, controls=controls, coefficients=coefficients).controls
        except Refuted as error:
            error.run = plain
            raise
        # Coefficients that the user gave apply to the first output. The others fit their own.
        fitted = tuple(each._replace(coefficient=None) for each in chosen)
        rows = {each.row for each in chosen}
        estimates = [
            each if each.row in rows else replace(each, controls=fitted if at else chosen)
            for at, each in enumerate(estimates)
        ]
    if estimates[0].sample.count < _TRIALS_PER_CONTROL * len(estimates[0].controls):
        notes.append(f"Fitted controls do little with under {_TRIALS_PER_CONTROL} trials for each.")
    return run_with(estimates)


def _estimates(state: RunState, model: int, recipe: Recipe) -> list[Output]:
    interpreter, findings = state.interpreters[model], state.findings[model]
    summary, scheme, units = state.summary, interpreter.scheme, state.units
    assert interpreter.outputs
    names, first = interpreter.outputs.names, model * interpreter.width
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
            trials=summary.trials,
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
        )
        for at, name in enumerate(names)
    ]
