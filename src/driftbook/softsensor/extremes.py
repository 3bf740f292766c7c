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


def judge_results(results: list[Sample], encoder: Encoder, tuning: Tuning) -> Extremes:
    """A result that stands apart is wild, unless it is a new level or an input explains it.

    A run of like results is a new level while it goes on, and for good once it is long enough.
    So a lab that uses the wrong unit twice is believed only until its next right result.
    """
    y = np.array([sample.y for sample in results])
    apart, excursion = _stand_apart(y, tuning)
    if not apart.any():
        return Extremes(apart, excursion)
    runs = _runs(y)
    lengths = np.bincount(runs)[runs]
    goes_on = (runs == runs[-1]) & (lengths > 1)
    is_level = goes_on | (lengths >= tuning.results_to_trust_jump)
    signals = encoder.rows(np.array([sample.x for sample in results]))
    return Extremes(apart & ~is_level & ~_in_own_regime(apart, signals, tuning), excursion)


def _stand_apart(values: Floats, tuning: Tuning) -> tuple[np.ndarray, np.ndarray]:
    """Which values stand apart, and which are excursions.

    On each side of the median, the extreme values are split into groups at every gap. Going
    inwards, each group stands apart until one has many sizes. That one and the rest are excursions.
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
                excursion |= side & (distance <= group[-1])
                break
            # Next to values that are all equal, nothing shows what a gap is.
            if start in gaps and below[start] > 0:
                apart |= distance >= group[0]
    return apart, excursion


def _runs(values: Floats) -> np.ndarray:
    """The number of each value's run. A run ends at a step of half the distance to the median."""
    distance = np.abs(values - np.median(values))
    breaks = np.abs(np.diff(values)) >= np.maximum(distance[:-1], distance[1:]) / 2
    return np.append(0, breaks.cumsum())


def _in_own_regime(apart: np.ndarray, signals: Floats, tuning: Tuning) -> np.ndarray:
    """Which results share a signal's novel value with another that stands apart, as in a grade.

    `signals` is (results, signals). A value is novel if no ordinary result has been near it.
    """
    ordinary = np.ma.masked_invalid(signals[~apart])
    margin = tuning.familiar * ordinary.std(axis=0)
    above = (signals > ordinary.max(axis=0) + margin).filled(False)
    below = (signals < ordinary.min(axis=0) - margin).filled(False)
    novel = np.hstack([above, below])
    return novel[:, novel.sum(axis=0) > 1].any(axis=1)
