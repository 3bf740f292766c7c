"""Climbing a log likelihood by Newton steps."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from driftbook.cache import compiled
from driftbook.checks import Floats
from driftbook.gp.cholesky import dot
from driftbook.gp.inverse import aligned_zeros, sweep_small

# The radius is the most that one step may move any entry of θ.
_FIRST_RADIUS = 2.0
_LARGEST_RADIUS = 8.0
_GOOD_SHARE = 0.25  # of its promised gain, above which a step widens the radius
_LEAST_DAMPING = 1e-6  # keeps a flat axis from making the system singular
_HOLDING_DAMPING = 1e30  # so stiff that an entry at its bound stays, and does not pull the others


class Evidence(NamedTuple):
    """A log likelihood at one point θ, with its gradient and curvature in θ."""

    value: float
    gradient: Floats
    information: Floats
    scale: float = 1.0  # the overall variance, where it was profiled out


def ascend(
    evaluate: Callable[[Floats], Evidence | None],
    theta: Floats,
    low: Floats,
    high: Floats,
    tolerance: float = 0.01,
    max_steps: int = 50,
) -> tuple[Floats, Evidence] | None:
    """Trust-region Newton ascent within bounds, until a step promises under `tolerance` nats.

    With the average information for curvature, a warm start takes two or three evaluations where
    L-BFGS takes about ten. `evaluate` returns None where the likelihood cannot be computed, and
    so does this function if that happens at the start.
    """
    best = evaluate(theta)
    if best is None:
        return None
    radius = _FIRST_RADIUS
    for _ in range(max_steps):
        proposal, promised, length = _step(
            theta, best.gradient, best.information, low, high, radius
        )
        if not promised > tolerance:  # written so that a NaN stops the climb too
            break
        trial = evaluate(proposal)
        achieved = 0.0
        if trial is not None and trial.value > best.value:
            achieved = trial.value - best.value
            theta = proposal
            best = trial
        if achieved > _GOOD_SHARE * promised:
            radius = min(2 * radius, _LARGEST_RADIUS)
        else:
            radius = length / 3
    return theta, best


@compiled(error_model="numpy")
def _step(
    theta: Floats, gradient: Floats, information: Floats, low: Floats, high: Floats, radius: float
) -> tuple[Floats, float, float]:
    """A damped Newton step within `radius`: where it lands, its promised gain and its length.

    For the gradient g and the information I, the step s solves (I + damping)·s = g. It promises
    gᵀs − sᵀIs / 2, and its length is that of its longest entry.
    """
    n = len(theta)
    system = aligned_zeros(n + 1, n + 1)
    for i in range(n):
        for j in range(i + 1):
            system[i, j] = information[i, j]
        is_blocked = theta[i] >= high[i] if gradient[i] > 0 else theta[i] <= low[i]
        if is_blocked:
            system[i, i] += _HOLDING_DAMPING
        else:
            # Each axis is damped by itself, so a flat one does not slow the others.
            system[i, i] += abs(gradient[i]) / radius + _LEAST_DAMPING
        system[n, i] = gradient[i]
    sweep_small(system, n)  # leaves the solution in row n

    step = np.empty(n)
    landing = np.empty(n)
    promised = 0.0
    length = 0.0
    for i in range(n):
        within_radius = min(max(system[n, i], -radius), radius)
        landing[i] = min(max(theta[i] + within_radius, low[i]), high[i])
        step[i] = landing[i] - theta[i]
        # I is symmetric, so half of sᵀIs is its lower triangle with the diagonal halved.
        curved = dot(information[i], step, i) + information[i, i] * step[i] / 2
        promised += step[i] * (gradient[i] - curved)
        length = max(length, abs(step[i]))
    return landing, promised, length
