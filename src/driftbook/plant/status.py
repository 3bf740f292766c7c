"""How well the learner is doing, judged by the estimates that it made before each result."""

import math
from typing import NamedTuple

import numpy as np

from driftbook.plant import constants as c


class Status(NamedTuple):
    """The recent root mean squared error and its 95% interval, in y's units."""

    rmse: float = math.nan
    low: float = 0.0
    high: float = math.inf


def judge(labels: np.ndarray) -> tuple[float, Status]:
    """The factor that turns the model's variances into the band, and the recent error.

    Samples are drawn when doubt is high, so a label speaks for the `gap` before it through
    z² = error / variance, times the `level` of the variance in that gap. Close labels count little.
    """
    labels = labels[labels["variance"] > 0]
    if len(labels) < 2:
        return 2.0, Status()
    explained = (labels["outlier"] > 0) | (labels["jump"] > 0)
    most = np.where(explained, c.JUMP_Z, c.JUMP_Z**2)
    z2 = np.minimum(labels["error"] / labels["variance"], most)
    fading = np.exp(-np.arange(len(z2))[::-1] / c.MEMORY)
    weights = fading * (labels["gap"] + 1e-100)
    weights /= weights.sum()
    worth = min(fading.sum(), 1 / (weights @ weights))  # in independent labels
    shortfall = (worth * weights @ z2 + c.SETTLED) / (worth + c.SETTLED)
    rmse = math.sqrt(weights @ (labels["level"] * (z2 + shortfall) / 2))
    # Both are estimates from few labels, so the band and the interval widen as in Student's t.
    band = shortfall * (1 + c.SETTLED / max(worth, c.SETTLED))
    margin = math.exp(1.96 / 2 * math.sqrt((3 + z2.var() / shortfall**2) / worth))
    return float(band), Status(rmse, rmse / margin, rmse * margin)
