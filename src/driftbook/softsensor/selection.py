"""Which signals matter, and how late: a quick linear search that prepares the members' priors.

Two slow series correlate by chance all the time. So y and every signal are first *whitened*: what
a drifting offset could explain is taken out of both. Odds and evidence are logarithms throughout.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from driftbook.checks import Floats
from driftbook.softsensor.ensemble import Results
from driftbook.softsensor.kernel import decay, random_walk
from driftbook.softsensor.members import Member
from driftbook.softsensor.scales import Scales
from driftbook.softsensor.tuning import Tuning

MOST_SEEN = 80  # signals that one member sees; its time grows with their number
_SIGNAL_TO_NOISE = np.array([0.3, 3.0, 30.0, 300.0])  # the ridge models that each lag is tried with
_TINY = 1e-12  # keeps a perfect fit from having infinite evidence


class Selection(NamedTuple):
    """What the search found, for each signal."""

    dead_times: Floats
    inclusion: Floats  # the probability that it explains something that the others do not
    ranking: np.ndarray  # the signals' positions, the most promising first

    def relevance(self, member: Member, tuning: Tuning) -> Floats | None:
        """The median relevance of each signal for a member, or None if it does not apply."""
        expected = np.zeros(len(self.ranking))
        if member.late and not self.dead_times.any():
            return None
        if not member.sees:
            return expected
        if member.inputs == "all":
            expected[self.ranking[:MOST_SEEN]] = 1
        elif len(expected) > tuning.few_signals:
            expected = np.where(self.inclusion > tuning.least_inclusion, self.inclusion, 0.0)
        return expected / expected.sum() if expected.any() else None


def select(
    times: Floats,
    values: Floats,
    result_times: Floats,
    results: Results,
    scales: Scales,
    tuning: Tuning,
) -> Selection:
    """Search the believed `values`, (rows, signals) at `times`, for what explains the results.

    First comes one dead time for all the signals, as of a pipe before the sampling point. A signal
    that clearly matters may then have its own.
    """
    lags = _lags(scales, tuning)
    x = _lagged(times, values, result_times, lags, scales, tuning)
    x, y = _whitened(x, results, tuning)
    # No lag is as likely as any lag, and short ones are likelier than long ones.
    lag_prior = np.append(1.0, _normalised(1 / np.arange(1, len(lags)))) / 2

    sizes = np.einsum("nls,nls->ls", x, x)
    alone = (_single_effects(x, y, sizes) + np.log(lag_prior)[:, None]).max(axis=0)
    ranking = np.argsort(-alone, kind="stable")
    promising = x[:, :, ranking[: tuning.few_signals]]
    common = _probabilities(_ridge_evidence(promising, y) + np.log(lag_prior))

    share = tuning.common_lag_share
    effects = _forward_search(x, y, sizes, share * common + (1 - share) * lag_prior, tuning)
    inclusion = effects.sum(axis=0)
    steps = np.full(len(inclusion), _likeliest_lag(common))
    for signal in np.flatnonzero(inclusion > 0.5):
        steps[signal] = _likeliest_lag(_normalised(effects[:, signal]))
    # A signal that counts only beside others is poor alone, and must not be ranked out.
    ranking = ranking[np.argsort(inclusion[ranking] <= tuning.least_inclusion, kind="stable")]
    return Selection(lags[steps], inclusion, ranking)


def _lags(scales: Scales, tuning: Tuning) -> Floats:
    """The dead times to try: whole numbers of steps, up to about the slowest filter's time."""
    steps = round(scales.slowest / tuning.lags_tried / scales.step) if scales.step else 1
    return max(steps, 1) * scales.step * np.arange(tuning.lags_tried + 1, dtype=np.float64)


def _lagged(
    times: Floats, values: Floats, at: Floats, lags: Floats, scales: Scales, tuning: Tuning
) -> Floats:
    """Each signal at each lag before each time, in spreads, as (times, lags, signals)."""
    rows = times.searchsorted(at[:, None] - lags + scales.step / 2, "right") - 1
    centre, spread = scales.habits["centre"], scales.habits["spread"]
    x = (values[np.maximum(rows, 0)] - centre) / np.where(spread > 0, spread, math.inf)
    x[np.isnan(x)] = 0
    return x.clip(-tuning.level_off, tuning.level_off)


def _whitened(x: Floats, results: Results, tuning: Tuning) -> tuple[Floats, Floats]:
    """L⁻¹x and L⁻¹y, where LLᵀ is the covariance of an offset that drifts, plus noise."""
    time, jumps, _ = results.points
    upsets = decay(tuning.upset_rate * np.abs(time[:, None] - time))
    drift = tuning.search_drift * (random_walk(time[:, None], time) + upsets)
    noise = np.diag(tuning.search_noise + results.extra_noise)
    covariance = 1 + drift + random_walk(jumps[:, None], jumps) + noise
    factor = cholesky(covariance / tuning.search_noise, lower=True, check_finite=False)
    both = np.column_stack([x.reshape(len(x), -1), results.y])
    both = solve_triangular(factor, both, lower=True, check_finite=False)
    return np.ascontiguousarray(both[:, :-1]).reshape(x.shape), both[:, -1]


def _single_effects(x: Floats, y: Floats, sizes: Floats) -> Floats:
    """The odds that y follows one signal at one lag, against nothing, as (lags, signals).

    With s = xᵀx and r² = (xᵀy)² / ((s + 1)·yᵀy), they are −(log(1 + s) + n·log(1 − r²)) / 2.
    """
    products = (y @ x.reshape(len(y), -1)).reshape(sizes.shape)
    explained = products**2 / ((sizes + 1) * (y @ y + _TINY))
    return -(np.log1p(sizes) + len(y) * np.log(np.maximum(1 - explained, _TINY))) / 2


def _ridge_evidence(x: Floats, y: Floats) -> Floats:
    """For each lag, the evidence of a ridge regression on these signals, at its best penalty."""
    by_lag = np.ascontiguousarray(x.transpose(1, 0, 2))
    eigenvalues, directions = np.linalg.eigh(by_lag.transpose(0, 2, 1) @ by_lag)
    projected = np.einsum("lij,li->lj", directions, y @ by_lag) ** 2
    prior_variance = _SIGNAL_TO_NOISE[:, None, None] / x.shape[2]
    growth = 1 + prior_variance * np.maximum(eigenvalues, 0)
    unexplained = np.maximum(y @ y - (prior_variance * projected / growth).sum(axis=2), _TINY)
    return (-(np.log(growth).sum(axis=2) + len(y) * np.log(unexplained)) / 2).max(axis=0)


def _forward_search(
    x: Floats, y: Floats, sizes: Floats, lag_prior: Floats, tuning: Tuning
) -> Floats:
    """The probability that each signal has an effect at each lag, as (lags, signals).

    Each round shares one effect among the candidates by their odds, as in the sum of single
    effects of Wang et al. (2020). The likeliest is then projected out of y and of the others. The
    search ends when one more effect is less likely than none.
    """
    n, _, n_signals = x.shape
    log_prior = np.log(lag_prior / n_signals)[:, None]
    effects = np.zeros(sizes.shape)
    is_taken = np.zeros(n_signals, bool)
    basis = np.zeros((n, 0))
    for _ in range(min(tuning.most_effects, n // 4, n_signals)):
        odds = np.where(is_taken, -math.inf, _single_effects(x, y, sizes) + log_prior)
        # The last entry stands for no further effect.
        found = _probabilities(np.append(odds, 0.0))[:-1].reshape(odds.shape)
        effects += found * (1 - effects.sum(axis=0))
        if found.sum() < 0.5:
            break
        signal = found.sum(axis=0).argmax()
        is_taken[signal] = True
        column = x[:, found[:, signal].argmax(), signal]
        column = column - basis @ (basis.T @ column)
        column /= np.linalg.norm(column) + _TINY
        basis = np.column_stack([basis, column])
        y = y - column * (column @ y)
        sizes = np.maximum(sizes - (column @ x.reshape(n, -1)).reshape(sizes.shape) ** 2, 0)
    return effects


def _likeliest_lag(probabilities: Floats) -> int:
    """The median of the lags above zero, or 0 if that is likelier than all of them together."""
    if probabilities[0] > 0.5:
        return 0
    return 1 + int(_normalised(probabilities[1:]).cumsum().searchsorted(0.5))


def _probabilities(odds: Floats) -> Floats:
    return _normalised(np.exp(odds - odds.max()))


def _normalised(weights: Floats) -> Floats:
    return weights / weights.sum()
