"""One step's estimate: the loop that runs for every row, as a single compiled call."""

from typing import NamedTuple

import numpy as np

from driftbook.cache import compiled
from driftbook.checks import Floats
from driftbook.softsensor.ensemble import blend
from driftbook.softsensor.features import (
    CLOCK_FEATURES,
    VIEW_ROWS,
    beyond_range,
    fill_features,
    novelty,
    staleness,
)


class Settings(NamedTuple):
    """The single numbers that an estimate needs. Most come from `Scales` and `Tuning`."""

    origin: float
    span: float
    centre: float
    spread: float
    day: float
    level_off: float
    familiar: float
    most_novelty: float
    most_novel_variance: float
    explored: float
    most_unexplored: float
    curiosity: float
    low: float  # a little beyond the lowest result, in standard y
    high: float
    fresh_jump: bool  # it may yet prove a passing upset, so it is not carried beyond low and high
    results: int
    samples: int  # the results, and then the requests that are still expected


SETTINGS = np.dtype(list(Settings.__annotations__.items()), align=True)


@compiled(error_model="numpy")
def estimate(
    model: tuple, weights: Floats, reading: np.ndarray, t: float, baseline: float
) -> tuple[float, float, float, float, float]:
    """The mean, its variance, the novelty, the reducible variance, and what the last sample bought.

    The mean is in y's units, and the next three in their square. The novelty is not yet part of the
    variance. The reducible variance has a bonus for unfamiliar inputs, so it can be the larger.

    `model` holds a record of `SETTINGS`, the signals' habits, their sorted values at the results,
    the jumps as rows of time and variance, and the ensemble's arrays. Numba takes a plain tuple
    much faster than a named one.
    """
    packed, habits, sampled, jumps, arrays = model
    settings = packed[0]
    features = np.empty(VIEW_ROWS * len(habits) + CLOCK_FEATURES)
    fill_features(habits, reading, t, settings.day, settings.level_off, features)
    jumped = 0.0
    for j in range(len(jumps)):
        if jumps[j, 0] <= t:
            jumped += jumps[j, 1]

    point = (t - settings.origin) / settings.span, jumped, features
    low, high = settings.low, settings.high
    mean, variance, reducible, bought = blend(
        arrays, weights, settings.results, settings.samples, point, baseline, low, high
    )
    if settings.fresh_jump:
        mean = min(max(mean, low), high)
    variance += staleness(habits, reading, t)
    novel = novelty(habits, reading, sampled, settings.familiar, settings.most_novelty)
    if settings.samples == settings.results:  # otherwise a pending sample may settle it
        beyond = beyond_range(habits, reading, sampled) - settings.explored
        beyond = min(max(beyond, 0.0), settings.most_unexplored)
        reducible += max(novel, settings.curiosity * beyond**2 / len(habits))
    novel = min(novel, settings.most_novel_variance)  # a band wider than that says nothing more

    scale = settings.spread**2
    mean = settings.centre + settings.spread * mean
    return mean, scale * variance, scale * novel, scale * reducible, bought
