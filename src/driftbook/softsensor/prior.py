"""What a member believes before any result: a log-normal prior on each parameter of its kernel.

The prior keeps a few quiet results from proving that nothing drifts, which is what stalls the
published recipe. θ is the vector of the parameters' logarithms.
"""

import math
from typing import NamedTuple

import numpy as np

from driftbook.checks import Floats
from driftbook.softsensor.features import CLOCK_FEATURES, LATE_ROWS, ROWS_OF_VIEW, VIEW_ROWS
from driftbook.softsensor.kernel import Drift, Effect, Kernel
from driftbook.softsensor.members import Member
from driftbook.softsensor.tuning import Tuning


class Where(NamedTuple):
    """Where each parameter is in θ."""

    noise: int
    upset_rate: int
    sharpness: int
    frequency: int
    variances: slice  # of each term: the member's drifts by the three effects
    relevances: slice  # of each view, then of the clock, then of each signal


class Prior:
    """The prior of one member's θ, and the kernel that each θ stands for.

    `expected` has the median relevance of each signal. It is zero for those that the member does
    not see. A feature is one view of one signal, and its relevance is the product of theirs.

    Attributes
    ----------
    median, precision
        Of each entry of θ. The precision is one over the variance.
    columns
        Which of all the features the member sees.
    ties
        (relevances, features): 1 where a relevance scales a feature.
    """

    def __init__(self, member: Member, expected: Floats, tuning: Tuning) -> None:
        self.member = member
        self.tuning = tuning
        self.signals = np.flatnonzero(expected)
        first = LATE_ROWS if member.late else 0
        views = [first + row for view in member.sees for row in ROWS_OF_VIEW[view]]
        self.columns, self.ties = _features(views, self.signals, len(expected))

        usual, wide = tuning.prior_width, tuning.wide_prior_width
        term_width = wide if member.detailed else usual
        detail = tuning.detail / max(len(self.signals), 1)
        # Each entry is a parameter's median, and the standard deviation of its logarithm.
        single = [
            (tuning.noise_variance, term_width),
            (tuning.upset_rate, usual),
            (math.exp(detail) if member.detailed else 1.0, usual),  # sharpness
            (1.0, math.inf),  # any frequency is as likely as any other
        ]
        terms = [
            (self._variance(drift, effect), 1.0 if drift is Drift.JUMPS else term_width)
            for drift in member.drifts
            for effect in Effect
        ]
        relevances = [(1.0, usual)] * len(views)
        relevances += [(tuning.clock_relevance, usual)]
        relevances += [(expected[signal], tuning.signal_width) for signal in self.signals]

        medians, widths = np.transpose(single + terms + relevances)
        self.median = np.log(medians)
        self.precision = widths**-2
        end = len(single) + len(terms)
        self.where = Where(0, 1, 2, 3, slice(len(single), end), slice(end, None))

    def kernel(self, theta: Floats) -> Kernel:
        where, values = self.where, np.exp(theta)
        variances = np.zeros((len(Drift), len(Effect)))
        variances[list(self.member.drifts)] = values[where.variances].reshape(-1, len(Effect))
        return Kernel(
            variances,
            noise=values.item(where.noise),
            upset_rate=values.item(where.upset_rate),
            sharpness=values.item(where.sharpness),
            frequency=values.item(where.frequency),
            relevance=np.exp(theta[where.relevances] @ self.ties),
        )

    def _variance(self, drift: Drift, effect: Effect) -> float:
        tuning = self.tuning
        if drift is Drift.STATIC:
            return tuning.static_variance
        if drift is Drift.JUMPS and effect is Effect.OFFSET:
            return 1.0  # J is already the variance of the offset's jumps
        if effect is Effect.GAIN:
            return tuning.drift_variance * tuning.gain_share
        return tuning.drift_variance


def _features(views: list[int], signals: np.ndarray, n_signals: int) -> tuple[np.ndarray, Floats]:
    """The columns of these views of these signals and of the clock, and the ties to each."""
    view_of = np.repeat(np.arange(len(views)), len(signals))
    signal_of = np.tile(np.arange(len(signals)), len(views))
    columns = np.array(views, int)[view_of] * n_signals + signals[signal_of]
    clock = np.arange(CLOCK_FEATURES if views else 0)

    ties = np.zeros((len(views) + 1 + len(signals), len(columns) + len(clock)))
    ties[view_of, np.arange(len(columns))] = 1
    ties[len(views), len(columns) + clock] = 1
    ties[len(views) + 1 + signal_of, np.arange(len(columns))] = 1
    return np.concatenate([columns, VIEW_ROWS * n_signals + clock]), ties
