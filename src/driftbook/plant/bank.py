"""The default learner's model: four Gaussian processes, averaged by their evidence."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dtrtrs

from driftbook.cache import compiled
from driftbook.checks import Floats
from driftbook.gp.cholesky import append_row, dot, solve_lower
from driftbook.plant import constants as c
from driftbook.plant.features import VIEWS, Scales, standardise, tame
from driftbook.plant.fitting import CHANGES, CHI2_MEDIAN, CYCLIC, Labels, parameters, prior
from driftbook.plant.kernel import BENT, FREQUENCY, NOISE, Z, covariances
from driftbook.plant.trail import AWAY, NOW, STATE_ROWS, Territory, Trail, strangeness

MAX_LABELS, MAX_PENDING = 400, 20
_DROPPED = MAX_LABELS // 8  # at a time, since each drop rebuilds the factors
_IGNORED = 1e8  # an outlier's variance, in y's spreads
_FIELDS = "t", "y", "outlier", "jump", "error", "variance", "gap", "level", "relief", "doubt"


class Members(NamedTuple):
    """What predictions need, in standard units. The first axis of each array counts members."""

    p: Floats  # the parameters, and then the root of each feature's relevance
    points: Floats  # (members, point, samples)
    factor: Floats  # L, with K = LLᵀ
    alpha: Floats  # K⁻¹y
    weights: Floats
    leader: int
    labels: int
    low: float  # a little beyond the lowest label
    high: float
    fresh_jump: bool  # it may be a passing upset, so it is not carried beyond the labels


@compiled(error_model="numpy")
def blend(model: tuple, samples: int, state: Floats, t: float) -> tuple[float, float, float, float]:
    """The mean, its variance with noise, the part a sample could remove, and the last one's share.

    The `samples` after the labels await their results, and lower only the third figure. A variance
    costs O(n²), so it is the leader's, plus the members' discord, plus the inputs' `strangeness`.
    """
    members, scales, territory = Members(*model[0]), Scales(*model[1]), Territory(*model[2])
    n, anchor = members.labels, scales.anchor
    bare, k = np.empty(members.points.shape[1]), np.empty(samples + 1)
    standardise(scales, state, t, bare)
    mean = square = variance = doubt = relief = 0.0
    for m, weight in enumerate(members.weights):
        if not weight:
            continue
        p, stretch = members.p[m], 1.0
        prior = covariances(p, members.points[m], samples, bare, k)
        own = dot(k, members.alpha[m], n)
        if p[BENT]:  # undo `Labels.bent`
            own = anchor + math.sinh(own / math.hypot(1, anchor) - math.asinh(anchor))
            own = min(max(own, members.low), members.high)
            stretch = (1 + (own - anchor) ** 2) / (1 + anchor**2)
        mean, square = mean + weight * own, square + weight * own**2
        if m == members.leader:
            variance = stretch * (abs(prior - solve_lower(members.factor[m], n, k, 0)) + p[NOISE])
            doubt = abs(prior - solve_lower(members.factor[m], samples, k, n))
            relief = stretch * k[samples - 1] ** 2
    discord, (novel, lost) = abs(square - mean**2), strangeness(territory, state)
    if members.fresh_jump:
        mean = min(max(mean, members.low), members.high)
    relief /= variance + discord
    variance, doubt = variance + discord + novel + lost, doubt + discord + novel * (samples == n)
    centre, spread = scales.centre[-2], scales.spread[-2]
    return centre + spread * mean, spread**2 * variance, spread**2 * doubt, relief


class Bank:
    """Learns from `labels`, records in time order, and allows for samples still to come.

    A record has the time `t`, the inputs' `state`, the result `y`, whether it is an `outlier`, the
    variance of a `jump` just before it, and the squared `error` and the `variance` of the estimate
    made without it. The pace adds its `gap`, `level`, `relief` and `doubt`.
    """

    def __init__(self, inputs: int, day: float) -> None:
        state = "state", float, (STATE_ROWS, inputs)
        self.labels = np.zeros(0, [*((name, float) for name in _FIELDS), state])
        self.declared: list[float] = []
        self.theta, self.seen, self.fitted = prior(inputs), 0, 0
        self.scales = Scales.blank(inputs, day)
        members, size = len(self.theta), MAX_LABELS + MAX_PENDING + 1
        self._points = np.zeros((members, Z + VIEWS * inputs + 2, size))
        self._factor = np.zeros((members, size, size))
        self._whitened = np.zeros((members, size))
        self.condition()

    @property
    def spread(self) -> float:
        """That of y."""
        return self.scales.spread.item(-2)

    def record(self, t: float, state: Floats) -> np.ndarray:
        """A record of one sample, without its result."""
        record = np.zeros(1, self.labels.dtype)
        record["t"], record["state"], record["y"] = t, state, np.nan
        return record

    def estimate(self, state: Floats, t: float) -> tuple[float, float, float, float]:
        """`blend`, in y's units."""
        if not self.members.labels:
            return 0.0, 1.0, 1.0, 0.0
        return blend(self._model, self._samples, state, t)

    def add(self, record: np.ndarray, y: float) -> bool:
        """Test the model on a result, and add it. Return True if `refit` must follow.

        That is when the labels or their span have grown, or the scales no longer fit them.
        """
        t, state = record["t"].item(), record["state"][0].copy()
        state[AWAY] = 0  # it is the model that is tested, so new territory is no excuse
        mean, variance, *_ = self.estimate(state, t)
        record["y"], record["error"] = y, min(abs(y - mean), 1e4 * math.sqrt(variance)) ** 2
        # Until it has two labels the model has no scale, and its errors say nothing about it.
        record["variance"], record["outlier"] = variance * (len(self.labels) >= 2), False
        record["level"] = record["level"].item() or min(variance, self.spread**2)
        row = self.labels["t"].searchsorted(t, "right")
        beside_outlier = self.labels["outlier"][max(row - 1, 0) : row + 1].any()
        self.labels, self.seen = np.insert(self.labels, row, record), self.seen + 1
        if len(self.labels) > MAX_LABELS:
            self.labels, row = self.labels[_DROPPED:], 0
        *away, age = np.abs([*state[NOW], y, t] - self.scales.centre) / self.scales.spread
        grown = self.seen >= min(c.GROWTH * self.fitted, self.fitted + MAX_LABELS)
        aged = age > c.GROWTH**2 and self.seen > self.fitted + 1
        if grown or aged or any(spreads > c.FAR for spreads in away):
            return True
        if beside_outlier or record["error"].item() > c.OUTLIER_Z**2 * variance:
            self._review()
        else:
            self.condition(row)
        return False

    def drop_stuck(self, target: float | None) -> bool:
        """If a sensor that had stuck moves again, forget the labels that it spoiled."""
        x, error = self.labels["state"][:, NOW], self.labels["error"]
        if len(x) <= c.RECENT:
            return False
        for column in x.T[(x[-1] != x[-2]) & (x[-2] == x[-c.RECENT])]:
            others = column != column[-2]
            usual = np.median(error[others]) if target is None else CHI2_MEDIAN * target**2
            # A grade or set point also holds still, so it must have varied, or filled the window.
            filled = target and (~others).sum() >= MAX_LABELS - _DROPPED
            is_sensor = filled or len(set(column[others])) > max(others.sum() / 2, c.SETTLED)
            if is_sensor and np.median(error[~others]) > c.ALARM_Z**2 * usual:
                self.labels = self.labels[others]
                return True
        return False

    def refit(self, trail: Trail, target: float | None) -> None:
        """Take the scales from the labels, learn each member afresh, and judge the labels again."""
        settled, old_span = len(self.labels) >= c.SETTLED, self.scales.spread[-1]
        self.labels["outlier"] = ~tame(self.labels["y"]) | (self.labels["outlier"] > 0) & settled
        if len(self.labels):
            self.scales = self.scales.refitted(self.labels, trail, target)
        if settled:
            frequency = self.theta[CYCLIC, FREQUENCY] + math.log(self.scales.spread[-1] / old_span)
            in_use = frequency if self.members.leader == CYCLIC else None
            self._place_jumps()
            self.theta, self.fitted = self.standard(self.labels).fit(in_use), self.seen
            self.condition()
        else:
            self.theta, self.fitted = prior(len(self.territory.known)), 0
        self._review()

    def condition(self, first: int = 0) -> None:
        """Bring the members up to date with the labels from row `first` on."""
        if first == 0:
            self._place_jumps()
            self._p = np.array([parameters(theta) for theta in self.theta])
        self._append(self.labels[first:], first)
        n, anchor = len(self.labels), self.scales.anchor
        whitened, alpha = self._whitened[:, :n], np.zeros_like(self._whitened)
        for m in range(len(alpha) if n else 0):
            alpha[m, :n] = dtrtrs(self._factor[m, :n].T, whitened[m], lda=alpha.shape[1])[0]
        y = (self.labels["y"][self.labels["outlier"] == 0] - self.scales.centre[-2]) / self.spread
        evidence = -(whitened**2 / 2 + np.log(self._factor.diagonal(0, 1, 2)[:, :n])).sum(axis=1)
        evidence[CHANGES] += np.log(math.hypot(1, anchor) / np.hypot(1, y - anchor)).sum()
        evidence[CYCLIC] -= c.LUCK
        weights = np.exp(c.TEMPER * (evidence - evidence.max()))
        weights[weights < c.MINOR] = 0
        weights /= weights.sum()
        arrays = self._p, self._points, self._factor, alpha, weights
        ends = float(y.min(initial=0) - 0.5), float(y.max(initial=0) + 0.5)
        fresh_jump = bool(self.labels["jump"][-c.SETTLED :].any())
        self.members = Members(*arrays, int(evidence.argmax()), n, *ends, fresh_jump)
        self.noise = weights @ self._p[:, NOISE] * self.spread**2
        spreads = self.scales.spread[:-2]
        relevance = np.exp(weights @ self.theta[:, -len(spreads) :])
        self.territory = Territory.of(self.labels["state"][:, NOW], spreads, relevance)
        # Numba takes plain tuples much faster than named ones.
        self._model = tuple(self.members), tuple(self.scales), tuple(self.territory)

    def expect(self, requests: np.ndarray) -> None:
        """Place samples that await their results after the labels. A variance needs no y."""
        self._append(requests[-MAX_PENDING:], len(self.labels))

    def standard(self, records: np.ndarray) -> Labels:
        """The records in standard units."""
        bare = np.zeros((len(records), self._points.shape[1]))
        for state, t, point in zip(records["state"], records["t"], bare, strict=True):
            standardise(self.scales, state, t, point)
        y = (records["y"] - self.scales.centre[-2]) / self.spread
        return Labels(bare.T, y.clip(-1e3, 1e3), _IGNORED * records["outlier"], self.scales.anchor)

    def _append(self, records: np.ndarray, first: int) -> None:
        labels, self._samples = self.standard(records), first + len(records)
        for m, p in enumerate(self._p if len(records) else ()):
            factor, whitened = self._factor[m], self._whitened[m]
            rows = zip(labels.bare.T, p[NOISE] + labels.extra_noise, labels.bent(p), strict=True)
            for n, (bare, noise, y) in enumerate(rows, first):
                own = covariances(p, self._points[m], n, bare, factor[n])
                append_row(factor, whitened, n, own, noise + 1e-10 * own, y, 0)

    def _place_jumps(self) -> None:
        found = self.labels[self.labels["jump"] > 0]
        jumps = [*zip(found["t"], found["jump"] / self.spread**2, strict=True)]
        jumps += [(t, 1.0) for t in self.declared if t > self.scales.centre[-1]]
        self.scales = self.scales._replace(jumps=np.reshape(jumps, (-1, 2)))

    def _review(self) -> None:
        """Decide afresh which labels are outliers and where the process jumped."""
        if len(self.labels) >= c.SETTLED:
            self.labels["outlier"], self.labels["jump"] = ~tame(self.labels["y"]), 0
            self._place_jumps()
            outlier, jump = self.standard(self.labels).anomalies(self.theta[self.members.leader])
            self.labels["outlier"][outlier > 0] = 1
            self.labels["jump"] = jump * self.spread**2
        self.condition()
