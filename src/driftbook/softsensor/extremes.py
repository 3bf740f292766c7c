"""Values far from all the others: are they mistakes, or does the process really go there?

Mistakes, such as error codes and slipped decimals, stand apart: there is a gap between them and
everything else. Excursions, such as an impurity's peaks, come in many sizes. All values here are
in time order.
"""

from typing import NamedTuple

import numpy as np

from driftbook.checks import Floats
from driftbook.softsensor.record import Sample
from driftbook.softsensor.tuning import Tuning
from driftbook.softsensor.words import Encoder

_MAD_PER_STD = 0.6745  # the median absolute deviation of a standard normal distribution


class Extremes(NamedTuple):
    """Two flags for each value. Most values have neither."""

    wild: np.ndarray  # it is left out of the scales, and a wild result is discounted
    excursion: np.ndarray  # it belongs to a long tail, and is never taken for an outlier


def without_spikes(values: Floats, tuning: Tuning) -> Floats:
    """The values, less those that stand apart and are unlike both their neighbours."""
    apart, _ = _stand_apart(values, tuning)
    if not apart.any():
        return values
    runs = _runs(values)
    return values[~apart | (np.bincount(runs)[runs] > 1)]


def judge_results(
    results: list[Sample], encoder: Encoder, is_sensor: np.ndarray, tuning: Tuning
) -> Extremes:
    """A result that stands apart is wild, unless it is part of a level or an input explains it."""
    y = np.array([sample.y for sample in results])
    apart, excursion = _stand_apart(y, tuning)
    if not apart.any():
        return Extremes(apart, excursion)
    signals = encoder.rows(np.array([sample.x for sample in results]))
    is_explained = _at_new_setting(apart, signals[:, ~is_sensor])
    is_explained |= _far_out_together(apart, signals[:, is_sensor], tuning)
    return Extremes(apart & ~is_explained & ~_in_a_level(apart, y, tuning), excursion)


def _stand_apart(values: Floats, tuning: Tuning) -> tuple[np.ndarray, np.ndarray]:
    """Which values stand apart, and which are excursions.

    On each side of the median, the extreme values are split into groups at every gap. Going
    inwards, each group stands apart until one has many sizes. That one is a tail, and its values
    are excursions. Here 900 stands apart, and the tail runs from 9 to 30:

    >>> values = np.array([-1, 0, 1] * 5 + [9, 15, 20, 30, 900])
    >>> [values[flags].tolist() for flags in _stand_apart(values, Tuning())]
    [[900], [9, 15, 20, 30]]
    """
    offsets = values - np.median(values)
    usual = np.median(np.abs(offsets)) / _MAD_PER_STD
    extreme = np.abs(offsets) > tuning.extreme_z * usual
    apart, excursion = np.zeros((2, len(values)), bool)
    if not extreme.any():
        return apart, excursion
    largest_ordinary = np.abs(offsets[~extreme]).max()
    for distance in offsets, -offsets:
        side = extreme & (distance > 0)
        sizes = np.unique(distance[side])
        below = np.append(largest_ordinary, sizes[:-1])
        gaps = np.flatnonzero(sizes > tuning.wild_gap * below)
        for start in sorted({0, *gaps.tolist()}, reverse=True):
            group, sizes = sizes[start:], sizes[:start]
            if len(group) >= tuning.tail_results and group[-1] >= tuning.tail_ratio * group[0]:
                # The tail does not vouch for a lone value far beyond the rest of it.
                reach = min(group[-1], tuning.tail_reach * group[:-1].max(initial=0))
                excursion |= side & (distance <= reach)
                break
            # Next to values that are all equal, nothing shows what a gap is.
            if start in gaps and below[start] > 0:
                apart |= distance >= group[0]
    return apart, excursion


def _in_a_level(apart: np.ndarray, y: Floats, tuning: Tuning) -> np.ndarray:
    """Which results belong to a level: a run of like results that the process really had.

    The newest run is one, as is a long first run, and so are runs that recur. A single run that
    has come and gone is more like a lab that used the wrong unit for a while.
    """
    runs = _runs(y)
    lengths = np.bincount(runs)[runs]
    is_newest = runs == runs[-1]
    is_first = (runs == 0) & (lengths >= tuning.results_to_trust_jump)
    recurs = len(np.unique(runs[apart & (lengths > 1)])) > 1
    return (lengths > 1) & (is_newest | is_first | recurs)


def _runs(values: Floats) -> np.ndarray:
    """The number of each value's run. A run ends at a step of half the distance to the median."""
    distance = np.abs(values - np.median(values))
    breaks = np.abs(np.diff(values)) >= np.maximum(distance[:-1], distance[1:]) / 2
    return np.append(0, breaks.cumsum())


def _at_new_setting(apart: np.ndarray, switches: Floats) -> np.ndarray:
    """Which results have a grade or set point that no ordinary result has had.

    `switches` is (results, signals), of the signals that are no sensors.
    """
    is_new = np.zeros(len(apart), bool)
    for values in switches.T:
        is_new |= ~np.isin(values, values[~apart]) & ~np.isnan(values)
    return is_new


def _far_out_together(apart: np.ndarray, sensors: Floats, tuning: Tuning) -> np.ndarray:
    """Which results have a sensor far beyond the ordinary results' range, as another one has.

    `sensors` is (results, signals). Among many sensors, one such result could be a coincidence.
    """
    ordinary = np.ma.masked_invalid(sensors[~apart])
    margin = tuning.familiar * ordinary.std(axis=0)
    above = (sensors > ordinary.max(axis=0) + margin).filled(False)
    below = (sensors < ordinary.min(axis=0) - margin).filled(False)
    is_far = np.hstack([above, below])
    is_shared = is_far.sum(axis=0) > 1
    return (is_far & is_shared).sum(axis=1) > 0
