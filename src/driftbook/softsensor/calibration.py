"""How well the learner is doing, judged by what it said before each result.

Every error counts here, whatever the model thinks of that result.
"""

import math
from typing import NamedTuple

import numpy as np

from driftbook.active.learner import Z_95
from driftbook.checks import Floats
from driftbook.softsensor.record import Sample
from driftbook.softsensor.tuning import Tuning

# Few squared errors can agree by luck, so their relative variance starts from a normal's E[z⁴].
_LEAST_SCATTER = 3.0


class Status(NamedTuple):
    """The recent root mean squared error and its 95% interval, in y's units."""

    rmse: float = math.nan
    low: float = 0.0
    high: float = math.inf


class Errors(NamedTuple):
    """The latest results that had an estimate, oldest first, in y's units.

    Samples are drawn when the variance is high, so their errors alone would be too gloomy. Each
    result speaks for the gap before it through its z², times the usual variance in that gap.
    """

    samples: list[Sample]
    z2: Floats  # the squared error over the variance
    variance: Floats  # of the estimate, before calibration
    usual_variance: Floats  # its mean over the gap
    weights: Floats  # in proportion to the gap, fading with age; their sum is 1
    effective: float  # how many independent results they are worth


def recent_errors(samples: list[Sample], tuning: Tuning) -> Errors | None:
    """The errors among these samples, which are in time order. None if there are fewer than two."""
    tested, rows = [], []
    for previous, sample in zip(samples[:1] + samples, samples, strict=False):
        if sample.state != "answered" or sample.score is None:
            continue
        start, end, score = previous.totals, sample.totals, sample.score
        summed, time = end.variance - start.variance, end.estimated - start.estimated
        usual = summed / time if summed > 0 and time > 0 else score.variance
        gap = max(end.live - start.live, end.row_gap)
        tested.append(sample)
        rows.append((sample.y - score.mean, score.variance, usual, gap))
    if len(tested) < 2:
        return None
    error, variance, usual_variance, gaps = np.transpose(rows)
    fading = np.exp(-np.arange(len(tested))[::-1] / tuning.error_memory)
    weights = fading * gaps if gaps.any() else fading.copy()
    weights /= weights.sum()
    effective = min(fading.sum(), 1 / (weights @ weights))
    return Errors(tested, error**2 / variance, variance, usual_variance, weights, effective)


def mean_z2(errors: Errors, z2: Floats, tuning: Tuning) -> float:
    """The weighted mean of z², pulled towards the 1 that an honest variance would give."""
    prior = tuning.band_prior_results
    return float((errors.effective * errors.weights @ z2 + prior) / (errors.effective + prior))


def band_factor(errors: Errors | None, tuning: Tuning) -> float:
    """What the model's variances are multiplied by, so that the band holds 95% of results.

    A miss is a miss however large, so no single error counts for more than `band_most_z`. The
    factor is itself an estimate from few results, so it is widened as in Student's t.
    """
    if errors is None:
        return 2.0  # what the formula below gives for honest errors and few results
    prior = tuning.band_prior_results
    z2 = capped_z2(errors, tuning)
    return mean_z2(errors, z2, tuning) * (1 + prior / max(errors.effective, prior))


def capped_z2(errors: Errors, tuning: Tuning) -> Floats:
    return np.minimum(errors.z2, tuning.band_most_z**2)


def usual_rmse(errors: Errors, tuning: Tuning) -> float:
    """The error between samples that the capped z² imply. Each is pulled halfway to their mean."""
    z2 = capped_z2(errors, tuning)
    shrunk = (z2 + mean_z2(errors, z2, tuning)) / 2
    return math.sqrt(errors.weights @ (errors.usual_variance * shrunk))


def status(errors: Errors | None, spread: float, tuning: Tuning) -> Status:
    """The recent error. What a z² has beyond `band_most_z` counts as a plain squared error.

    The interval is that of a mean of `effective` squared errors, on a log scale. If y has a long
    tail, much of the error may come from peaks that no sample met. So the interval widens with
    the tail, and its upper end allows for unseen peaks in proportion to y's `spread`.
    """
    if errors is None:
        return Status()
    z2 = capped_z2(errors, tuning)
    beyond = errors.weights @ (errors.variance * (errors.z2 - z2))
    rmse = math.sqrt(usual_rmse(errors, tuning) ** 2 + beyond)

    tail = _excess_kurtosis(np.array([sample.y for sample in errors.samples]))
    unknown_tail = tuning.results_to_see_tail / len(z2)
    scatter = z2.var() / mean_z2(errors, z2, tuning) ** 2
    relative_variance = _LEAST_SCATTER + scatter + tail + unknown_tail
    margin = math.exp(Z_95 / 2 * math.sqrt(relative_variance / errors.effective))
    unseen_peaks = spread * math.sqrt(max(tail - tuning.usual_kurtosis, 0) / errors.effective)
    return Status(rmse, rmse / margin, math.hypot(rmse * margin, unseen_peaks))


def _excess_kurtosis(y: Floats) -> float:
    """0 for a normal y or a flatter one. Equal results count as if one more had been different."""
    offsets = y - y.mean()
    if not np.ptp(y):
        return float(len(y))
    offsets /= np.abs(offsets).max()
    return max(float(np.mean(offsets**4) / np.mean(offsets**2) ** 2) - 3, 0.0)
