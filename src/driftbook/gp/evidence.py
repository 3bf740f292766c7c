"""Maximum likelihood for the drift kernel's parameters."""

import math
from functools import partial

import numpy as np

from driftbook.cache import compiled
from driftbook.checks import Floats
from driftbook.gp.cholesky import dot
from driftbook.gp.fitting import Evidence, ascend
from driftbook.gp.inverse import aligned_zeros, sweep_out
from driftbook.gp.kernels import DriftParameters, T, Y, distances, rbf

# Noise as a share of v_r when none is learned: GPy's jitter at the paper's v_r = 0.25.
_LOG_NOISE = math.log(4e-8)
_LOG_LIMIT = 40.0  # on the size of log l_r and log v_b
_LOG_OF_ZERO = -700.0  # the optimiser needs a finite number, and exp(−700) is lost in any sum
_LEAST_V_R = 1e-100  # all-zero labels would otherwise give v_r = 0 and an infinite likelihood


def maximise(
    labels: Floats, starts: list[DriftParameters], learn_noise: bool
) -> DriftParameters | None:
    """The most likely parameters that any start leads to. The first start is the warm one."""
    current, *others = starts
    evaluate = partial(drift_evidence, labels)
    timeless = current.v_b == 0
    # The bounds on log(l_r, v_b, noise / v_r). Equal bounds hold a parameter fixed.
    low = np.array([-_LOG_LIMIT, -_LOG_LIMIT, _LOG_NOISE])
    high = np.array([_LOG_LIMIT, _LOG_LIMIT, -_LOG_NOISE])
    if timeless:
        low[1] = _LOG_OF_ZERO
        high[1] = _LOG_OF_ZERO
    if not learn_noise:
        high[2] = low[2]
    # Far beyond the inputs' span the likelihood is flat in l_r, and a warm start would stick.
    span = math.dist(labels[:T].max(axis=1), labels[:T].min(axis=1)) or math.inf
    noise_share = current.noise / current.v_r or 0.01
    fits = []
    for guess in [current._replace(l_r=min(current.l_r, span)), *others]:
        theta = np.log([guess.l_r, guess.v_b or 1.0, noise_share])
        within_bounds = np.minimum(np.maximum(theta, low), high)
        if fit := ascend(evaluate, within_bounds, low, high):
            fits.append(fit)
    if not fits:
        return None
    theta, best = max(fits, key=lambda fit: fit[1].value)
    l_r, v_b, share = np.exp(theta).tolist()
    noise = share * best.scale if learn_noise else 0.0
    return DriftParameters(best.scale, l_r, 0.0 if timeless else v_b, noise)


def drift_evidence(labels: Floats, theta: Floats) -> Evidence | None:
    """The drift kernel's log likelihood, with v_r at its best value.

    `labels` is (inputs + 2, n), and θ = log(l_r, v_b, noise / v_r). Write K = v_r·R, α = R⁻¹y and
    R_j = ∂R/∂θ_j. Then v_r = yᵀα / n and

        log p(y) = −(n·log(2πe·v_r) + log|R|) / 2
        ∂/∂θ_j = (αᵀR_jα / v_r − tr(R⁻¹R_j)) / 2
        information_jk = (u_jᵀR⁻¹u_k − u_jᵀα · u_kᵀα / yᵀα) / 2v_r,  u_j = R_jα

    The last is the average information of Gilmour, Thompson and Cullis (1995).
    """
    n = labels.shape[1]
    swept, slopes = _correlation(labels, theta)
    log_det = sweep_out(swept, n)
    v_r = max(-swept.item(n, n) / n, _LEAST_V_R)
    value = -0.5 * (n * math.log(2 * math.pi * math.e * v_r) + log_det)
    if not math.isfinite(value):
        return None
    gradient, information = _derivatives(swept, slopes, v_r, math.exp(theta[2]))
    return Evidence(value, gradient, information, v_r)


@compiled(fastmath=True, error_model="numpy")
def _correlation(labels: Floats, theta: Floats) -> tuple[Floats, Floats]:
    """The lower triangles of R, with yᵀ below it for `sweep_out`, and of the first two R_j."""
    n = labels.shape[1]
    l_r = math.exp(theta[0])
    v_b = math.exp(theta[1])
    matrix = aligned_zeros(n + 1, n + 1)
    slopes = np.empty((2, n, n))
    x = np.empty(len(labels) - 2)
    t = labels[T]
    for i in range(n):
        for k in range(len(x)):
            x[k] = labels[k, i]
        row = matrix[i]
        by_length = slopes[0, i]
        by_drift = slopes[1, i]
        distances(labels, i + 1, x, l_r, by_length)
        for j in range(i + 1):
            over_x = rbf(by_length[j])
            by_drift[j] = over_x * v_b * min(t[i], t[j])
            row[j] = over_x + by_drift[j]
            by_length[j] *= row[j]
        row[i] += math.exp(theta[2])
        matrix[n, i] = labels[Y, i]
    return matrix, slopes


@compiled(fastmath={"reassoc", "contract"}, error_model="numpy")
def _derivatives(swept: Floats, slopes: Floats, v_r: float, noise: float) -> tuple[Floats, Floats]:
    """The gradient and the information, from −R⁻¹ and α in `swept`."""
    n = slopes.shape[1]
    alpha = swept[n]
    u = np.zeros((3, n))
    gradient = np.zeros(3)
    # A symmetric matrix is H + Hᵀ, where H is its lower triangle with the diagonal halved.
    for i in range(n):
        own = alpha[i]
        for k in range(2):
            slopes[k, i, i] /= 2
            across = traced = 0.0
            for j in range(i + 1):
                across += slopes[k, i, j] * alpha[j]
                traced += slopes[k, i, j] * swept[i, j]
                u[k, j] += slopes[k, i, j] * own
            u[k, i] += across
            gradient[k] += across * own / v_r + traced
        u[2, i] = noise * own
        gradient[2] += noise * (own * own / v_r + swept[i, i]) / 2
        swept[i, i] /= 2

    information = np.zeros((3, 3))
    pushed = np.empty(n)
    for k in range(3):
        for i in range(n):
            pushed[i] = -dot(swept[i], u[k], i + 1)
        for m in range(3):
            profiled = dot(u[k], alpha, n) * dot(u[m], alpha, n) / (2 * n * v_r)
            half = (dot(pushed, u[m], n) - profiled) / (2 * v_r)
            information[k, m] += half
            information[m, k] += half
    return gradient, information
