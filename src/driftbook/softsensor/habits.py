"""What is usual for y and for each signal, worked out afresh from the record at every refit."""

import math
import statistics
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from driftbook.checks import Floats
from driftbook.softsensor.extremes import without_spikes
from driftbook.softsensor.inputs import HABITS
from driftbook.softsensor.tuning import Tuning

_LATEST_TIMES = 21  # enough for a median that a few outages do not move


def centre_and_spread(tame: Floats, least_spread: float | None) -> tuple[float, float]:
    """The mean and standard deviation of results that are not wild.

    Results that are all equal show no spread, so their size stands in for it.
    """
    if not np.ptp(tame):
        return tame.item(0), least_spread or abs(tame.item(0)) or 1.0
    return float(tame.mean()), max(float(tame.std()), least_spread or 0.0)


def usual_step(times: Sequence[float] | Floats) -> float:
    """The median of the latest gaps between these times, or 0 if no time has passed."""
    gaps = [b - a for a, b in pairwise(times[-_LATEST_TIMES:]) if b > a]
    return float(statistics.median(gaps)) if gaps else 0.0


def find_habits(
    times: Floats, rows: Floats, sampled: Floats, is_category: np.ndarray, tuning: Tuning
) -> np.ndarray:
    """Each signal's `HABITS`, as far as they follow from its given values.

    `rows` is (rows, signals) at `times`, and `sampled` is (results, signals).
    """
    habits = np.zeros(rows.shape[1], HABITS)
    habits["low"], habits["high"], habits["longest_hold"] = -math.inf, math.inf, math.inf
    step = usual_step(times)
    distinct = (np.diff(np.sort(rows.T)) > 0).sum(axis=1) + 1
    varied = (distinct >= tuning.sensor_values) & ~is_category
    habits["is_sensor"] = varied | (distinct > len(rows) / 2) & ~is_category

    for i, habit in enumerate(habits):
        if varied[i]:
            usual_hold = max(_second_longest_hold(times, rows[:, i]), step)
            habit["longest_hold"] = tuning.stuck_factor * usual_hold
        values = sampled[~np.isnan(sampled[:, i]), i]
        if not len(values):
            continue
        if habit["is_sensor"]:  # an error code that is sampled many times is still one value
            changed = values[np.append(True, values[1:] != values[:-1])]
            values = values[np.isin(values, without_spikes(changed, tuning))]
        low, high = values.min(), values.max()
        habit["centre"] = values.mean() if high > low else low
        habit["spread"] = spread = values.std() if high > low else 0.0
        habit["low"], habit["high"] = low - tuning.far * spread, high + tuning.far * spread
    return habits


def _second_longest_hold(times: Floats, values: Floats) -> float:
    """Of the stretches in which a value stays the same. The longest may be a fault itself."""
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    holds = times[starts[1:] - 1] - times[starts[:-1]]
    return float(np.partition(holds, -2)[-2])


def wander(times: Floats, values: Floats, spread: Floats, tuning: Tuning) -> Floats:
    """How fast each signal's believed `values` move, in squared spreads per unit of time."""
    times, values = times[-tuning.habit_rows :], values[-tuning.habit_rows :]
    gaps = np.diff(times)
    usual = gaps <= 2 * usual_step(times)
    moves = np.nansum(np.diff(values, axis=0)[usual] ** 2, axis=0)
    scale = spread**2 * gaps[usual].sum()
    return np.divide(moves, scale, out=np.zeros(len(spread)), where=scale > 0)


def grain(
    times: Floats, values: Floats, spread: Floats, result_times: Floats, tuning: Tuning
) -> float:
    """A time within which no sample is worth repeating, because the inputs have hardly moved.

    It is a share of the time in which the quickest signal travels one spread. So that checks go on
    where no signal ever moves, it is at most that share of the time that the first results took.
    """
    recent = times[-tuning.habit_rows :]
    travel = np.nansum(np.abs(np.diff(values[-tuning.habit_rows :], axis=0)), axis=0)
    spreads = (travel[spread > 0] / spread[spread > 0]).max(initial=0)
    if not spreads:
        return tuning.grain_share * np.ptp(result_times[1 : tuning.recent_gaps])
    crossing = (len(recent) - 1) * usual_step(recent) / spreads
    return tuning.grain_share * min(crossing, np.ptp(result_times[: 2 * tuning.recent_gaps]))
