"""Draws the manual's chart of a control's effect: `python -m benchmarks.convergence`."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import oddsmith as od
from benchmarks.reduction import dice_with_sum

MEAN, VARIANCE, GAIN = 161 / 36, 2555 / 1296, 73 / 19
SIZES = np.array([10**power for power in range(2, 7)])
COEFFICIENTS = np.linspace(-0.25, 1.25, 13)
EXPERIMENTS = 200


def error(estimates):
    return np.mean([(each.mean - MEAN) ** 2 for each in estimates]) ** 0.5


def main():
    runs = {
        size: [od.simulate(dice_with_sum, trials=size, seed=size + n) for n in range(EXPERIMENTS)]
        for size in SIZES.tolist()
    }
    figure = Figure(figsize=(10, 4), layout="constrained")
    by_trials, by_coefficient = figure.subplots(1, 2)

    adjusted = [error(run.estimate(controls={1: 7}) for run in each) for each in runs.values()]
    by_trials.loglog(SIZES, (VARIANCE / SIZES) ** 0.5, color="C0", label="σ/√n")  # noqa: RUF001
    by_trials.loglog(SIZES, [*map(error, runs.values())], "o", color="C0", label="plain")
    by_trials.loglog(SIZES, (VARIANCE / GAIN / SIZES) ** 0.5, color="C1", label="at 3.84 n")
    by_trials.loglog(SIZES, adjusted, "o", color="C1", label="with the control")
    by_trials.set(title="Error against trials", xlabel="trials", ylabel="root mean square error")

    measured = [
        error(run.estimate(controls={1: 7}, coefficients={1: given}) for run in runs[10**4])
        for given in COEFFICIENTS
    ]
    fine = np.linspace(COEFFICIENTS[0], COEFFICIENTS[-1])
    theory = ((VARIANCE + 35 / 6 * (fine**2 - fine)) / 10**4) ** 0.5
    by_coefficient.plot(fine, theory, color="C1", label="theory")
    by_coefficient.plot(COEFFICIENTS, measured, "o", color="C1", label="measured")
    by_coefficient.axhline((VARIANCE / 10**4) ** 0.5, color="C0", label="plain")
    by_coefficient.set(
        title="Error against the coefficient, at 10,000 trials", xlabel="coefficient"
    )
    by_coefficient.set_ylim(bottom=0)

    for axes in (by_trials, by_coefficient):
        axes.grid(alpha=0.3)
        axes.legend()
    path = Path(__file__).parents[1] / "docs" / "controls.png"
    figure.savefig(path, dpi=100, metadata={"Software": None})


if __name__ == "__main__":
    main()
