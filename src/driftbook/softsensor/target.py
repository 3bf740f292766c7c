"""The policies that keep the error near a target. Times are live time, which skips outages.

A *check* is a sample that is taken because time has passed, whatever the model believes. Checks
keep a model that is wrongly sure of itself from going silent.
"""

import math
from itertools import pairwise

import numpy as np

from driftbook.softsensor.anomalies import MEDIAN_Z2
from driftbook.softsensor.calibration import Errors, usual_rmse
from driftbook.softsensor.limits import ALMOST
from driftbook.softsensor.model import Model
from driftbook.softsensor.policies import Step
from driftbook.softsensor.record import Record, Sample
from driftbook.softsensor.tuning import Tuning


def check_gap(age: float, unit: float, tuning: Tuning) -> float:
    """The gap after which a check is due. It doubles at first, and then grows like √age."""
    return min(age, tuning.check_spacing * math.sqrt(age * unit))


class Opening:
    """The warm-up under a target: checks alone, from the first request on.

    Rows may come far more often than anything changes. So while the results agree, the gaps grow
    much faster than by doubling: for the first hour, or on a clock without hours for as long as
    every input has only glided one way.
    """

    def __init__(
        self, record: Record, samples: list[Sample], target: float, hour: float, tuning: Tuning
    ) -> None:
        self.hour = hour
        self.tuning = tuning
        first_request = next((sample for sample in samples if sample.requested), None)
        self.last = self.age = 0.0
        if first_request:
            self.last = samples[-1].totals.live
            self.age = self.last - first_request.totals.live
        self.has_asked = first_request is not None
        y = [sample.y for sample in record.working] or [0.0]
        self.nothing_has_happened = False
        if self.has_asked and max(y) - min(y) <= 2 * target:
            is_early = self.age < hour * ALMOST if hour else _has_only_glided(record, samples)
            self.nothing_has_happened = is_early

    def worth(self, step: Step) -> float:
        if not step.usable:
            return 0.0
        tuning, length = self.tuning, step.totals.row_gap
        gap = check_gap(self.age, max(length, self.hour), tuning)
        if self.nothing_has_happened:
            stretched = tuning.opening_stretch * max(self.age, length)
            gap = max(gap, min(stretched, self.hour - self.age) if self.hour else stretched)
        if not self.has_asked or not gap:
            return math.inf
        return (step.totals.live - self.last) / gap


def _has_only_glided(record: Record, samples: list[Sample]) -> bool:
    """Whether some input moved at every row up to the last sample, and none ever turned back."""
    last_row = record.row_at(samples[-1].t) if samples else None
    if last_row is None or last_row < 2:
        return False
    rows = record.row_table()[1][: last_row + 1]
    if rows.dtype == object:
        return False
    moves = np.diff(rows, axis=0)
    turned = (moves > 0).any(axis=0) & (moves < 0).any(axis=0)
    return bool((np.abs(moves) > 0).all(axis=0).any() and not turned.any())


class ToTarget:
    """Ask when the reducible variance passes a *price*, or when a check is due.

    `band_factor` calibrates the model's variances, and `alarm` is a variance that is
    added after an outlier.
    """

    def __init__(
        self,
        target: float,
        samples: list[Sample],
        errors: Errors | None,
        model: Model,
        band_factor: float,
        alarm: float,
        has_budget: bool,
    ) -> None:
        tuning, scales = model.tuning, model.readings.scales
        self.alarm = alarm
        self.grain = scales.grain
        self.last = samples[-1].totals.live
        ages = _ages(samples, tuning)
        check_unit = max(scales.grain, scales.step, model.day / 24)  # at least a row, and an hour
        usual_gap = _usual_gap(ages, check_unit, tuning)

        # Checks come sooner where a jump by y's spread would ruin the target.
        risk = min(max((scales.spread / (tuning.tight_target * target)) ** 2, 1), tuning.most_risk)
        check = check_gap(ages.item(-1), check_unit / risk, tuning)
        self.check = min(check, tuning.most_gap_growth * usual_gap)

        # The price is near the squared target, and falls while the error is above the target.
        excess = (usual_rmse(errors, tuning) / target) ** 2 if errors else 1.0
        steering = min(max(excess, 1.0), tuning.most_steering)
        # Steps carry the model's own variance, so the price is put on that scale.
        self.price = tuning.price * target**2 / steering / band_factor
        results = len(model.record.working)
        if results >= tuning.results_to_trust_noise:
            # Variance far below the lab's own noise is not worth a sample.
            self.price = max(self.price, tuning.min_share_of_noise * model.noise)
        bought = _share_bought(samples, tuning)
        if not has_budget and usual_gap:  # with a budget, the caller has said how much is too much
            # The price rises when samples come often and buy little. It about doubles if they lower
            # the variance by a third, and come twice for every check.
            waste = max(1 / bought - 1, 0)
            self.price *= 1 + tuning.thrift * waste * (check / usual_gap) ** 2

        # Warn if much more sampling would still miss the target, and most results miss it now.
        self.out_of_reach = False
        left_over = 1 - tuning.more_sampling * bought  # if each further sample bought as much
        would_still_miss = excess * left_over > 1
        if errors and results > tuning.results_to_warn and would_still_miss:
            squared = (errors.z2 * errors.variance)[-tuning.recent_requests :]
            self.out_of_reach = bool(np.median(squared) / MEDIAN_Z2 > target**2)

    def worth(self, step: Step) -> float:
        if not step.usable:
            return 0.0
        gap = step.totals.live - self.last
        if gap >= self.check * ALMOST:
            return math.inf
        # From halfway the price sinks, so that the check falls on a step worth measuring.
        discount = min(2 - 2 * gap / self.check, 1)
        # A sample within a grain of the last one mostly repeats it, however fast the rows come.
        freshness = min(gap / self.grain, 1) if self.grain else 1.0
        return freshness * (step.reducible + self.alarm) / (self.price * discount)


def _ages(samples: list[Sample], tuning: Tuning) -> np.ndarray:
    """The learner's age at each sample. A few old results are no experience, and do not count."""
    requests = (i for i, sample in enumerate(samples) if sample.requested)
    first_request = next(requests, len(samples) - 1)
    if first_request < tuning.recent_gaps:
        samples = samples[first_request:]
    # A clock that was set back must not make a gap negative.
    live = np.maximum.accumulate([sample.totals.live for sample in samples])
    return live - live[0]


def _usual_gap(ages: np.ndarray, unit: float, tuning: Tuning) -> float:
    """The mean of the recent gaps. While they grow from nothing, only the last ones count."""
    gaps = np.diff(ages, prepend=0.0)
    if ages[-1] * ALMOST <= tuning.recent_gaps * unit:
        gaps = gaps[ages >= ages[-1] / 2 * ALMOST]
    return float(gaps[-tuning.recent_gaps :].mean())


def _share_bought(samples: list[Sample], tuning: Tuning) -> float:
    """The share by which recent samples lowered the variance, until the next one was requested."""
    gaps = []
    for earlier, later in pairwise(samples[-2 * tuning.recent_requests :]):
        bought = later.totals.bought - earlier.totals.bought
        time = later.totals.estimated - earlier.totals.estimated
        if later.requested and bought > 0 and time > 0:
            gaps.append((bought, time))
    if not gaps:
        return 1.0
    total_bought, total_time = np.sum(gaps[-tuning.recent_requests :], axis=0)
    return float(total_bought / total_time)
