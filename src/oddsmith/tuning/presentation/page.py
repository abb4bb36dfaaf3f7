"""The page of a tuned model."""

from oddsmith.report.numbers import parameter_value, parameter_values, roughly, with_interval
from oddsmith.report.page import Page, Section
from oddsmith.report.saving import Saved
from oddsmith.simulation.presentation.text import figures as figures_of
from oddsmith.tuning.presentation.plots import pictures
from oddsmith.tuning.presentation.text import headline, status_of


def page(saved: Saved) -> Page:
    tuning = saved.result
    rows = [
        (name, *map(parameter_value, (value, *tuning.limits[name])))
        for name, value in tuning.parameters.items()
    ]
    drawn, estimate = pictures(tuning), tuning.estimate
    figures = figures_of(estimate, 0.95)
    if change := tuning.improvement:
        figures["change"] = "{}  ({} to {})".format(*with_interval(change.mean, change.interval()))
    search = Section(
        table=[("parameter", "value", "start", "low", "high"), *rows],
        pictures=[drawn.pop("parameters")] if "parameters" in drawn else [],
    )
    title = f"At these values, from {estimate.trials:,} fresh trials"
    return Page(
        subject=f"Tuned in {roughly(tuning.trials)} trials, seed {tuning.seed}",
        answer=parameter_values(tuning.parameters),
        detail=headline(tuning),
        sections=[search, Section(title, figures, pictures=list(drawn.values())[:2])],
        caveats=[estimate.caveat] if estimate.caveat else [],
        status=status_of(tuning),
        recipe=tuning.recipe,
    )
