"""What the members see of a reading, in standard units, and what the reading leaves in doubt.

The features are seven rows for every signal: its value, three filters and three moves. The same
seven follow for one dead time ago, and then the time of day as a cosine and a sine.
"""

import math

import numpy as np
from numba.extending import register_jitable

from driftbook.cache import compiled
from driftbook.checks import Floats
from driftbook.softsensor.inputs import FILTERS, Verdict, last_at_or_before

ROWS_OF_VIEW = {"now": [0], "filtered": [1, 2, 3], "moves": [4, 5, 6]}
LATE_ROWS = 7  # the first row of the late views
VIEW_ROWS = 2 * LATE_ROWS
CLOCK_FEATURES = 2
_NOW, _FILTERED, _MOVES = (rows[0] for rows in ROWS_OF_VIEW.values())


@compiled(error_model="numpy")
def fill_features(
    habits: np.ndarray, reading: np.ndarray, t: float, day: float, level_off: float, out: Floats
) -> None:
    """Write the features of one reading. `day` is a day's length, or 0 on a numeric clock."""
    n = len(habits)
    for i in range(n):
        centre, spread = habits[i].centre, habits[i].spread
        for first in (0, LATE_ROWS):
            if first and not habits[i].dead_time:  # the late views are then the same
                for row in range(LATE_ROWS):
                    out[(first + row) * n + i] = out[row * n + i]
                continue
            chain = reading[i].late if first else reading[i].prompt
            out[(first + _NOW) * n + i] = levelled(chain[0] - centre, spread, level_off)
            for k in range(FILTERS):
                move = chain[k + 1] - chain[k]
                out[(first + _FILTERED + k) * n + i] = levelled(
                    chain[k + 1] - centre, spread, level_off
                )
                out[(first + _MOVES + k) * n + i] = levelled(move, spread, level_off)
    out[-2] = out[-1] = 0.0
    if day:
        angle = 2 * math.pi * t / day
        out[-2] = math.sqrt(2) * math.cos(angle)  # the factor gives each a spread of 1
        out[-1] = math.sqrt(2) * math.sin(angle)


@register_jitable(error_model="numpy")
def levelled(offset: float, spread: float, level_off: float) -> float:
    """An offset in spreads, which levels off at `level_off`. It is 0 where either is unknown."""
    if offset != offset or spread == 0:
        return 0.0
    return offset / math.sqrt(spread**2 + (offset / level_off) ** 2)


@register_jitable(error_model="numpy")
def novelty(
    habits: np.ndarray, reading: np.ndarray, sampled: Floats, familiar: float, most: float
) -> float:
    """The variance, as a share of y's, that is due to a value that no sample has been near.

    For a sensor it is the signal's `share` times the squared distance beyond `familiar` spreads.
    Nothing is known about a new grade or set point, so its whole distance counts. Either distance
    is capped at `most` spreads. `sampled` is (signals, results), each row sorted and free of NaN.
    """
    largest = 0.0
    for i in range(len(habits)):
        habit, value = habits[i], reading[i].given
        if reading[i].verdict >= Verdict.MISSING.value:
            continue
        below = last_at_or_before(sampled[i], sampled.shape[1], value)
        above = min(below + 1, sampled.shape[1] - 1)
        distance = min(abs(value - sampled[i, below]), abs(value - sampled[i, above]))
        if distance == 0:
            continue
        spreads = distance / habit.spread  # infinite for a signal that had never moved
        if habit.is_sensor:
            beyond = min(max(spreads - familiar, 0.0), most)
            largest = max(largest, habit.share * beyond**2)
        else:
            largest = max(largest, min(spreads, most) ** 2)
    return largest


@register_jitable(error_model="numpy")
def beyond_range(habits: np.ndarray, reading: np.ndarray, sampled: Floats) -> float:
    """The most spreads by which a sensor is outside its sampled range. `sampled` is as above.

    A sensor that has not mattered inside that range may matter outside it, as the weather does in
    the first heat wave. Only a sample can tell, so this adds to a sample's worth.
    """
    largest = 0.0
    for i in range(len(habits)):
        habit, value = habits[i], reading[i].given
        if habit.is_sensor and habit.spread > 0 and reading[i].verdict < Verdict.MISSING.value:
            outside = max(sampled[i, 0] - value, value - sampled[i, -1])
            largest = max(largest, outside / habit.spread)
    return largest


@compiled(error_model="numpy")
def staleness(habits: np.ndarray, reading: np.ndarray, t: float) -> float:
    """The variance, as a share of y's, that is added for signals that are missing or stuck.

    The true value strays from the last good one like a random walk, until the two are unrelated.
    Their difference then has a variance of two squared spreads.
    """
    total = 0.0
    for i in range(len(habits)):
        if reading[i].verdict >= Verdict.MISSING.value and habits[i].wander > 0:
            strayed = habits[i].wander * (t - reading[i].believed_at)
            total += habits[i].share * min(strayed, 2.0)
    return total
