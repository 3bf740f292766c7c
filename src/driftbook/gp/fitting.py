"""Climbing a log likelihood by Newton steps."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from driftbook.cache import compiled
from driftbook.checks import Floats
from driftbook.gp.cholesky import dot
from driftbook.gp.inverse import aligned_zeros, sweep_small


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
    radius = 2.0
    for _ in range(max_steps):
        proposal, gain, length = _step(theta, best.gradient, best.information, low, high, radius)
        if not gain > tolerance:
            break
        trial = evaluate(proposal)
        achieved = -math.inf if trial is None else trial.value - best.value
        if trial is not None and achieved > 0:
            theta, best = proposal, trial
        radius = min(2 * radius, 8.0) if achieved > 0.25 * gain else length / 3
    return theta, best


@compiled(error_model="numpy")
def _step(
    theta: Floats, gradient: Floats, information: Floats, low: Floats, high: Floats, radius: float
) -> tuple[Floats, float, float]:
    """A damped Newton step within `radius`: where it lands, its promised gain and its length."""
    n = len(theta)
    system, step, landing = aligned_zeros(n + 1, n + 1), np.empty(n), np.empty(n)
    for i in range(n):
        for j in range(i + 1):
            system[i, j] = information[i, j]
        # Each axis is damped by itself, so a flat one does not slow the others.
        blocked = theta[i] >= high[i] if gradient[i] > 0 else theta[i] <= low[i]
        system[i, i] += 1e30 if blocked else abs(gradient[i]) / radius + 1e-6
        system[n, i] = gradient[i]
    sweep_small(system, n)
    gain = length = 0.0
    for i in range(n):
        landing[i] = min(max(theta[i] + min(max(system[n, i], -radius), radius), low[i]), high[i])
        step[i] = landing[i] - theta[i]
        curved = dot(information[i], step, i) + information[i, i] * step[i] / 2
        gain, length = gain + step[i] * (gradient[i] - curved), max(length, abs(step[i]))
    return landing, gain, length
