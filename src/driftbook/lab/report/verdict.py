"""Scoring the trials on the same results, and what follows from the scores."""

from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from driftbook.checks import Floats
from driftbook.intervals import Estimate, interval, resamples
from driftbook.lab.report.history import History
from driftbook.lab.report.trials import OURS, Trial
from driftbook.metrics import best_setting, rms

YES = "yes"
NO = "no"
TIE = "tie"
TOO_FEW = "too few results"
NO_SIGNAL = "no signal"
_DRAWS = 2000
_FEWEST_SCORED = 30
_TINY = 1e-300  # added to both errors of a ratio, so that two perfect methods tie


@dataclass
class Score:
    """A trial at its best setting in hindsight, on the scored results."""

    trial: Trial
    estimates: Floats  # (runs, scored results)
    errors: Floats  # the same shape
    draws: Floats  # the RMSE over all runs, and then its bootstrap resamples

    @property
    def rmse(self) -> Estimate:
        return interval(self.draws)

    def over(self, other: "Score") -> Estimate:
        """This error as a multiple of another."""
        return interval((self.draws + _TINY) / (other.draws + _TINY))


class Scorer:
    """Scores every trial on the results after the first tenth for which all have an estimate."""

    def __init__(self, history: History, trials: list[Trial]) -> None:
        known = np.flatnonzero(np.isfinite(history.y))
        self._is_scored = np.arange(len(known)) > len(known) // 10
        for trial in trials:
            self._is_scored &= np.isfinite(trial.estimates).all(axis=(0, 1))
        self.rows = known[self._is_scored]
        if len(self.rows) < 5:
            raise ValueError(
                f"with delay={history.delay!r}, fewer than 5 results come after the first is back"
            )
        self.t = history.t.iloc[self.rows]
        self.y = history.y[self.rows]
        self.period = pd.Timedelta("7D") if history.is_dated else history.span / 20
        self._periods = ((self.t - history.t.iloc[0]) // self.period).to_numpy(int)
        # Errors come in spells, so the bootstrap draws runs of neighbours: about 30 to a record.
        n_pieces = min(len(self.rows), 120)
        self._starts = np.arange(n_pieces) * len(self.rows) // n_pieces
        self._pieces = resamples(n_pieces, 1 + n_pieces // 40, draws=_DRAWS)

    def score(self, trial: Trial) -> Score:
        """Each resample takes one run, so the interval also covers how runs differ."""
        estimates = trial.estimates[:, :, self._is_scored]
        best = best_setting(estimates - self.y)
        errors = estimates[best] - self.y
        # Each piece's squares are summed once, and the resamples add up those sums.
        sums = np.add.reduceat(errors**2, self._starts, axis=1)
        counts = np.diff([*self._starts, len(self.y)])
        runs = np.arange(len(self._pieces)) % len(sums)
        drawn_sums = sums[runs[:, None], self._pieces].sum(axis=1)
        drawn_counts = counts[self._pieces].sum(axis=1)
        draws = np.sqrt(drawn_sums / drawn_counts)
        draws[0] = rms(errors)
        return Score(trial, estimates[best], errors, draws)

    def by_period(self, score: Score) -> pd.Series:
        """The RMSE of each period with three results, or with as many as any period has."""
        periods = pd.DataFrame(score.errors.T).groupby(self._periods)
        has_enough = periods.size() >= min(periods.size().max(), 3)
        return periods.apply(rms)[has_enough]


@dataclass
class Verdict:
    """Whether half would do, and the cheapest way that would."""

    outcome: str
    today: Score  # the best rival on all of today's samples
    best_half: Score
    proven: Score | None  # the cheapest whose whole interval is within the tolerance
    likely: Score | None  # the cheapest whose error is
    tolerance: float


def decide(scores: list[Score], y: Floats, tolerance: float) -> Verdict:
    """Compare each way to sample less with today's error. `y` holds the scored results."""
    rivals = [each for each in scores if each.trial.method != OURS and each.trial.divisor == 1]
    today = min(rivals, key=_error)
    halves = [each for each in scores if each.trial.divisor == 2]
    best_half = min(halves, key=_error)
    limit = 1 + tolerance
    proven = _cheapest(scores, lambda each: each.over(today).high <= limit)
    likely = _cheapest(scores, lambda each: each.over(today).value <= limit)
    if len(y) < _FEWEST_SCORED:
        return Verdict(TOO_FEW, today, best_half, None, None, tolerance)
    if min(_error(today), _error(best_half)) >= 0.95 * y.std():
        return Verdict(NO_SIGNAL, today, best_half, None, None, tolerance)
    if proven:
        outcome = YES
    elif best_half.over(today).low > limit:
        outcome = NO
    else:
        outcome = TIE
    return Verdict(outcome, today, best_half, proven, likely, tolerance)


def ties(score: Score, scores: list[Score]) -> list[Score]:
    """The other methods at the same rate whose error the record cannot tell from this one's."""
    others = [s for s in scores if s.trial.divisor == score.trial.divisor and s is not score]
    return [other for other in others if other.over(score).low <= 1 <= other.over(score).high]


def _cheapest(scores: list[Score], passes: Any) -> Score | None:
    """The lowest rate that passes, by its best method.

    A rate counts only if its method also passes at each higher one, so that luck has one try.
    """
    passed = [each for each in scores if each.trial.samples == 0 and passes(each)]
    if passed:
        return passed[0]
    reduced = [each for each in scores if (each.trial.divisor or 1) > 1]
    for method in dict.fromkeys(each.trial.method for each in reduced):
        passed += takewhile(passes, (each for each in reduced if each.trial.method == method))
    return min(passed, key=lambda each: (-(each.trial.divisor or 1), _error(each)), default=None)


def _error(score: Score) -> float:
    return float(score.draws[0])
