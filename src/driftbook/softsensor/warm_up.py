"""The estimate before there are enough results for a model: their median."""

import math

import numpy as np

from driftbook.softsensor.extremes import without_spikes
from driftbook.softsensor.habits import centre_and_spread
from driftbook.softsensor.record import Cells, Record
from driftbook.softsensor.tuning import Tuning


class Median:
    """The median of the results, or the baseline plus the median of its errors.

    Before the first result it is the baseline, or NaN without one.
    """

    def __init__(
        self, record: Record, baseline: int | None, target: float | None, tuning: Tuning
    ) -> None:
        results = record.working
        self.baseline = baseline
        self.changes = [t for t in record.changes if results and t > results[-1].t]
        self.level = self._variance = math.nan
        self.bias = 0.0
        if not results:
            return
        y = np.array([sample.y for sample in results])
        self.level = float(np.median(y))
        _, spread = centre_and_spread(without_spikes(y, tuning), target)
        self._variance = spread**2 * (len(y) + 1) / max(len(y) - 1, 1)
        errors = y - [self._baseline_in(sample.x) for sample in results]
        if not np.isnan(errors).all():
            self.bias = float(np.nanmedian(errors))
        if len(y) > 1 and not np.std(errors) <= np.std(y):  # the baseline has not helped so far
            self.baseline = None

    def variance(self, t: float) -> float:
        """That of one more result. A declared change since the last one adds as much again."""
        return self._variance * (1 + sum(change <= t for change in self.changes))

    def mean(self, x: Cells) -> float:
        baseline = self._baseline_in(x)
        return self.level if math.isnan(baseline) else baseline + self.bias

    def _baseline_in(self, x: Cells) -> float:
        if self.baseline is None or isinstance(x[self.baseline], str):
            return math.nan
        return float(x[self.baseline])
