"""What the members see, in standard units: the inputs, their filters, and the time of day."""

import math
from typing import NamedTuple

import numpy as np

from driftbook.cache import compiled
from driftbook.checks import Floats
from driftbook.plant.constants import FAR, GRAIN, RECENT, WILD
from driftbook.plant.kernel import JUMPS, TIME, Z
from driftbook.plant.trail import FILTERS, NOW, TRAVEL, Trail

VIEWS = 7  # of each input


class Scales(NamedTuple):
    """What turns a state into a point for the kernel."""

    centre: Floats  # of each input, then of y and of t
    spread: Floats
    fastest: int  # the row of the first of the three filters in use
    day: float  # in units of time; 0 on a numeric clock
    jumps: Floats  # rows of time and variance
    anchor: float  # the end of y's range that the labels crowd towards, in spreads
    grain: float  # a time within which no sample is worth repeating

    @classmethod
    def blank(cls, inputs: int, day: float) -> "Scales":
        centre, spread = np.zeros(inputs + 2), np.full(inputs + 2, 1e100)
        return cls(centre, spread, NOW + 1, day, np.empty((0, 2)), 0.0, 0.0)

    def refitted(self, labels: np.ndarray, trail: Trail, target: float | None) -> "Scales":
        """The scales of these labels. y's spread is at least the target."""
        t, y = labels["t"], labels["y"][labels["outlier"] == 0]
        columns = [*(x[tame(x)] for x in labels["state"][:, NOW].T), y]
        # One result dated far ahead must not stretch the unit of time.
        span = min(t[-1] - t[0], 2 * (t[-2:][0] - t[0])) or t[-1] - t[0] or 1e100
        centre, spread = np.array([*map(_centre_and_spread, columns), (t[0], span)]).T.copy()
        if target or spread[-2] <= 1e-100:
            spread[-2] = max(spread[-2], target or abs(centre[-2]) or 1.0)
        y = (y - centre[-2]) / spread[-2]
        anchor = y.min(initial=0) if (y**3).sum() > -1e-6 else y.max()
        # The slowest filter in use is about as slow as the sampling.
        slowest = min(
            int(math.log(max(span / len(t) / (3 * trail.tick), 16), 4) + 1e-6), FILTERS - 1
        )
        grain = max(_grain(labels, spread[:-2], span), min(trail.shortest, 1e100), self.day / 24)
        fastest = NOW + slowest - 1
        return Scales(centre, spread, fastest, self.day, self.jumps, float(anchor), float(grain))


@compiled(error_model="numpy")
def standardise(scales: Scales, state: Floats, t: float, bare: Floats) -> None:
    """Fill a point's t, J and z: the inputs now, three filters, their three lags, and the clock."""
    d = state.shape[1]
    bare[TIME], bare[JUMPS] = (t - scales.centre[-1]) / scales.spread[-1], 0.0
    for j in range(len(scales.jumps)):
        bare[JUMPS] += scales.jumps[j, 1] * (scales.jumps[j, 0] <= t)
    for i in range(d):
        for view in range(VIEWS):
            row = scales.fastest + (view - 1) % 3
            if view < 4:
                offset = state[row if view else NOW, i] - scales.centre[i]
            else:
                offset = state[row, i] - state[row - 1 if view > 4 else NOW, i]
            value = offset / scales.spread[i] if offset == offset else 0.0
            bare[Z + view * d + i] = value / math.sqrt(1 + (value / FAR) ** 2)
    size, angle = (math.sqrt(2), 2 * math.pi * t / scales.day) if scales.day else (0.0, 0.0)
    bare[-2], bare[-1] = size * math.cos(angle), size * math.sin(angle)


def tame(values: Floats) -> np.ndarray:
    """Which of these values, in time order, are neither NaN nor alone and wildly off."""
    found = np.isfinite(values)
    finite = values[found]
    if len(finite) >= 3:
        around = np.sort([finite[:-2], finite[1:-1], finite[2:]], axis=0)[1]
        distinct = np.unique(finite)
        usual = np.median(np.abs(distinct - np.median(distinct)))
        found[found] = np.abs(finite - np.pad(around, 1, "edge")) <= WILD * usual
    return found


def _grain(labels: np.ndarray, spread: Floats, span: float) -> float:
    """A share of the time in which the quickest input moves one spread.

    Inputs that have only glided one way have not shown that time yet. So that checks go on where
    none ever does, it is at most the time that the first labels took.
    """
    t, x, travel = labels["t"], labels["state"][:, NOW], np.ptp(labels["state"][:, TRAVEL], axis=0)
    steadily = (np.diff(x, axis=0) != 0).all(axis=0).any() and len(t) < RECENT - 2
    if steadily and (travel <= 1.01 * np.ptp(x, axis=0)).all():
        return t[-1] - t[0]
    first = t[: RECENT * (1 + travel.any())]
    return GRAIN * min(span / ((travel / spread).max() + 1e-100), first[-1] - first[0])


def _centre_and_spread(values: Floats) -> tuple[float, float]:
    """The mean and standard deviation. What has never moved is far off as soon as it does."""
    if not len(values):
        return 0.0, 1e100
    return (values.mean(), values.std()) if np.ptp(values) else (values[0], 1e-100)
