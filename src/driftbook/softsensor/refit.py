"""Fitting every member that applies."""

import math

import numpy as np

from driftbook.softsensor.ensemble import Fitted, Results
from driftbook.softsensor.fitting import Problem
from driftbook.softsensor.kernel import Drift, Kernel
from driftbook.softsensor.prior import Prior
from driftbook.softsensor.selection import Selection
from driftbook.softsensor.transforms import fit_transform
from driftbook.softsensor.tuning import Tuning


def fit_members(
    results: Results,
    believed: np.ndarray,
    selection: Selection,
    frequencies: dict[str, float],
    tuning: Tuning,
) -> list[Fitted]:
    """Learn the kernel of each member that applies.

    `believed` marks the results that are no outliers. `frequencies` has the cycle that a member
    has found before, by the member's name, so that it is not lost again by chance.
    """
    has_baseline = believed & results.has_baseline
    fitted: list[Fitted] = []
    acyclic: tuple[Problem, Kernel] | None = None
    for member in tuning.members:
        fit_on = has_baseline if member.transform == "residual" else believed
        if member.transform == "residual" and fit_on.sum() < tuning.warm_up_results - 1:
            continue
        expected = selection.relevance(member, tuning)
        if expected is None:
            continue
        prior = Prior(member, expected, tuning)
        transform = fit_transform(member.transform, results.y[fit_on], results.baseline[fit_on])
        problem = Problem(prior, results.seen_by(prior.columns, transform))
        cost = 0.0
        if Drift.CYCLE in member.drifts:
            kernel = _fit_cycle(problem, acyclic, frequencies.get(member.name))
            cost = tuning.cycle_cost
        else:
            kernel = prior.kernel(problem.climb(prior.median)[0])
            acyclic = acyclic or (problem, kernel)
        fitted.append(Fitted(member, prior.columns, kernel, transform, cost))
    return fitted


def _fit_cycle(
    problem: Problem, acyclic: tuple[Problem, Kernel] | None, earlier: float | None
) -> Kernel:
    """Climb from the frequency that an `acyclic` member lacks most, and from the `earlier` one."""
    prior = problem.prior
    searcher, kernel = acyclic or (problem, prior.kernel(prior.median))
    frequencies = [searcher.likeliest_frequency(kernel)]
    if earlier is not None:
        frequencies.append(earlier)
    peaks = []
    for frequency in frequencies:
        prior.median[prior.where.frequency] = math.log(frequency)
        peaks.append(problem.climb(prior.median.copy()))
    theta, _ = max(peaks, key=lambda peak: peak[1])
    return prior.kernel(theta)
