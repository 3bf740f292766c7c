"""Learning a member's parameters from the evidence, and finding periods, outliers and jumps.

Everything here is in standard units: y has spread 1 and the labels span one unit of time.
θ holds logarithms: the kernel's parameters, then a relevance per view, the clock and each input.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from driftbook.checks import Floats
from driftbook.gp.fitting import Evidence, ascend
from driftbook.gp.inverse import invert
from driftbook.plant import constants as c
from driftbook.plant import kernel as k
from driftbook.plant.features import VIEWS

INSTANT, CYCLIC, DELAYED, CHANGES = range(4)
_OFF = -50.0  # the logarithm of what is switched off
CHI2_MEDIAN = 0.455


def prior(inputs: int) -> Floats:
    """The median θ of each member."""
    theta = np.zeros((4, k.RELEVANCE + VIEWS + 1 + inputs))
    drifts = [c.DRIFT, c.DRIFT * c.GAIN, c.DRIFT] * 3 + [1, c.GAIN**2, c.GAIN**2]
    theta[:, : k.FREQUENCY] = np.log([*[c.STATIC] * 3, *drifts, c.DRIFT, c.RATE, 1])
    theta[[INSTANT, DELAYED, CHANGES], k.PERIODIC : k.JUMP] = theta[CYCLIC:, k.SMOOTH] = _OFF
    theta[:CHANGES, k.BENT], theta[:, -inputs:] = _OFF, -math.log(inputs)
    theta[:DELAYED, k.SHARPNESS] = c.DETAIL / inputs
    views = theta[:, k.RELEVANCE : k.RELEVANCE + VIEWS + 1]
    views[:, 1:VIEWS], views[:, VIEWS] = _OFF, c.FAINT
    views[DELAYED, :4], views[CHANGES, 4:VIEWS] = c.FAINT, 0.0
    return theta


def _precision(median: Floats) -> Floats:
    """The prior's inverse variances. It is vaguer about inputs, and an instant member's terms."""
    spread = np.full(len(median), c.VAGUENESS)
    instant = (median[k.RELEVANCE + 1 : k.RELEVANCE + VIEWS] == _OFF).all()
    spread[: k.RATE * instant] = spread[k.RELEVANCE + VIEWS + 1 :] = 2 * c.VAGUENESS
    spread[k.FREQUENCY], spread[k.JUMP : k.NOISE] = 1e3, 1.0
    return spread**-2


def parameters(theta: Floats) -> Floats:
    """p for the kernel. A feature's relevance is its view's times its input's."""
    p = np.where(theta > _OFF, np.exp(theta), 0.0)
    views, clock, inputs = np.split(np.sqrt(p[k.RELEVANCE :]), [VIEWS, VIEWS + 1])
    return np.concatenate([p[: k.RELEVANCE], np.outer(views, inputs).ravel(), clock, clock])


class Labels(NamedTuple):
    """What a member has to explain, in time order."""

    bare: Floats  # (point, labels), with features not yet scaled by relevance
    y: Floats
    extra_noise: Floats
    anchor: float  # the end of y's range that the labels crowd towards

    def bent(self, p: Floats) -> Floats:
        """y as a member sees it. A bent one takes asinh(y − anchor), with 0 and slope 1 at y = 0.

        That is near a logarithm, for processes whose gains and noise grow with their level.
        """
        bent = np.arcsinh(self.y - self.anchor) + math.asinh(self.anchor)
        return bent * math.hypot(1, self.anchor) if p[k.BENT] else self.y

    def solve(self, p: Floats) -> tuple:
        """(α = K⁻¹y, K⁻¹, log|K|) or None; the scaled features; each T; and 1, z·z' and near."""
        t, z = self.bare[k.TIME], self.bare[k.Z :].T * p[k.RELEVANCE :]
        phase, dot = p[k.FREQUENCY] * t, z @ z.T
        head = np.array([t, np.cos(phase), np.sin(phase), self.bare[k.JUMPS], dot.diagonal()])
        over_time, near = k.factors(p, head[:, :, None], head[:, None], dot)
        ones = np.ones_like(dot)
        kinds, ways = np.array([ones, *over_time]), np.array([ones, dot, near])
        sizes = np.tensordot(p[: k.NOISE].reshape(5, 3), kinds, (0, 0))
        gram = np.einsum("wij,wij->ij", sizes, ways)
        gram.flat[:: len(t) + 1] += p[k.NOISE] + self.extra_noise + 1e-10 * gram.diagonal()
        return invert(gram, self.bent(p)), z, kinds, ways, sizes

    def evidence(self, theta: Floats, median: Floats) -> Evidence | None:
        """The log posterior of θ, with its gradient and average information.

        With u_m = (∂K/∂θ_m)·α, they are (u_mᵀα − tr K⁻¹∂K/∂θ_m) / 2 and u_mᵀK⁻¹u_l / 2.
        """
        p = parameters(theta)
        solved, *parts = self.solve(p)
        if solved is None:
            return None
        alpha, inverse, log_det = solved
        derivatives = self._derivatives(p, alpha, inverse, *parts)
        # A view's relevance, or an input's, scales a whole row or column of features.
        grid = derivatives[k.RELEVANCE : -2].reshape(VIEWS, -1, len(alpha) + 1)
        tied = grid.sum(axis=1), derivatives[-2:].sum(axis=0), grid.sum(axis=0)
        derivatives = np.vstack([derivatives[: k.RELEVANCE], *tied])
        u, trace, precision = derivatives[:, :-1], derivatives[:, -1], _precision(median)
        away = precision * (theta - median)
        return Evidence(
            -(self.bent(p) @ alpha + log_det + away @ (theta - median)) / 2,
            (u @ alpha - trace) / 2 - away,
            u @ inverse @ u.T / 2 + np.diag(precision),
        )

    def _derivatives(self, p: Floats, alpha: Floats, inverse: Floats, *parts: Floats) -> Floats:
        """A row for each log p_m: u_m, and then the trace. `parts` are from `solve`."""
        (z, kinds, ways, sizes), t = parts, self.bare[k.TIME]
        rows = np.zeros((len(p), len(t) + 1))
        u, trace = rows[:, :-1], rows[:, -1]
        by_term = kinds.transpose(1, 0, 2) @ (ways * alpha).transpose(1, 2, 0)
        u[: k.NOISE] = by_term.reshape(len(t), -1).T
        trace[: k.NOISE] = (kinds.reshape(5, -1) @ (ways * inverse).reshape(3, -1).T).ravel()
        u[k.NOISE], trace[k.NOISE] = alpha, inverse.trace()
        rows[: k.RATE] *= p[: k.RATE, None]
        # d decay(r) / d log r = −2·decay(r)·(1 − √decay(r))
        slopes = {k.RATE: (k.PASSING, -2 * (1 + p[k.SMOOTH]) * kinds[2] * (1 - np.sqrt(kinds[2])))}
        if p[k.PERIODIC]:
            phase = p[k.FREQUENCY] * (t[:, None] - t)
            slopes[k.FREQUENCY] = k.PERIODIC, -phase * np.sin(phase)
        for m, (kind, slope) in slopes.items():
            slope *= np.tensordot(p[kind : kind + 3], ways, 1)
            u[m], trace[m] = slope @ alpha, np.vdot(slope, inverse)

        # Feature i adds sizes[1]·z_i·z'_i + by_distance·(z_i − z'_i)² to ∂K/∂log(its relevance).
        by_distance = sizes[2] * ways[2] * np.sqrt(ways[2]) * (-p[k.SHARPNESS] / 2)
        pull, weighted = z * alpha[:, None], by_distance * inverse
        local = z * (z * (by_distance @ alpha)[:, None] - 2 * by_distance @ pull)
        u[k.RELEVANCE :] = (local + by_distance @ (z * pull)).T
        trace[k.RELEVANCE :] = 2 * (z * (weighted.sum(1)[:, None] * z - weighted @ z)).sum(0)
        rows[k.SHARPNESS] = rows[k.RELEVANCE :].sum(axis=0)
        u[k.RELEVANCE :] += (z * (sizes[1] @ pull)).T
        trace[k.RELEVANCE :] += (z * ((sizes[1] * inverse) @ z)).sum(axis=0)
        return rows

    def fit(self, frequency: float | None) -> Floats:
        """Each member's θ. The periodic one also tries the log `frequency` in use, if any."""

        def climb(median: Floats) -> tuple[Floats, float]:
            evaluate = partial(self.evidence, median=median)
            found = ascend(evaluate, median, median - 16, median + 8, tolerance=0.2, max_steps=8)
            return (found[0], found[1].value) if found else (median, -math.inf)

        theta = prior((len(self.bare) - k.Z) // VIEWS)
        for m in (INSTANT, DELAYED, CHANGES):
            theta[m] = climb(theta[m])[0]
        starts = np.tile(theta[CYCLIC], (1 if frequency is None else 2, 1))
        starts[:, k.FREQUENCY] = frequency or 0.0
        starts[0, k.FREQUENCY] = math.log(self.likeliest_frequency(theta[INSTANT]))
        theta[CYCLIC] = max(map(climb, starts), key=lambda found: found[1])[0]
        return theta

    def likeliest_frequency(self, theta: Floats) -> float:
        """Where a faint periodic term C raises the evidence most: the peak of αᵀCα / tr(K⁻¹C)."""
        solved, _, _, (_, dot, near), _ = self.solve(parameters(theta))
        alpha, inverse, _ = solved or (self.y, np.eye(len(self.y)), 0)
        frequencies = np.arange(2 * np.pi, np.pi * (len(alpha) + 3), 1.0)
        waves = np.exp(1j * np.outer(self.bare[k.TIME], frequencies)).view(float)
        ways = near + dot / dot.diagonal().mean().clip(1e-9) / 2
        powers = [(m * ways) @ waves * waves for m in (np.outer(alpha, alpha), inverse)]
        gain, cost = np.reshape(powers, (2, len(alpha), -1, 2)).sum(axis=(1, 3))
        return frequencies[(gain / cost).argmax()]

    def anomalies(self, theta: Floats) -> tuple[Floats, Floats]:
        """Per label, the variance of an outlier at it and of a jump just before it; mostly zeros.

        Either adds a multiple of a pattern u to y: one label, or every label from there on. Its
        size is uᵀα / uᵀK⁻¹u, with z² = (uᵀα)² / uᵀK⁻¹u. The most significant pattern joins K, and
        the search repeats. A surprise in the newest label fits both, and counts as an outlier.
        """
        n, found = len(self.y), np.zeros(2 * len(self.y))
        alpha, inverse, _ = self.solve(parameters(theta))[0] or (np.zeros(n), np.eye(n), 0)

        def patterns(values: Floats) -> Floats:
            return np.concatenate([values, values[::-1].cumsum(axis=0)[::-1]])

        pull, overlap = patterns(alpha), patterns(patterns(inverse).T)
        needed = np.repeat([c.OUTLIER_Z**2, c.JUMP_Z**2], n)
        needed[n] = np.inf  # a jump before every label is no jump
        for _ in range(n // 4):
            z2 = np.where(found > 0, 0.0, pull**2 / np.maximum(overlap.diagonal(), 1e-12))
            # If most labels look odd, the model's scale is at fault.
            excess = z2 - needed * max(np.median(z2[:n]) / CHI2_MEDIAN, 1)
            if excess[m := excess.argmax()] <= 0:
                break
            found[m] = (pull[m] / overlap[m, m]) ** 2
            share = overlap[m] / (1 / found[m] + overlap[m, m])
            pull, overlap = pull - share * pull[m], overlap - np.outer(share, overlap[m])
        return found[:n], found[n:]
