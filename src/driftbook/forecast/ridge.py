"""Many small ridge regressions at once, from Gram matrices of [1, x, y].

A Gram matrix is packed here as its lower triangle, row by row, which halves the work of summing
them. The loops are compiled because LAPACK's call overhead exceeds the arithmetic at this size.
"""

from typing import Any

import numpy as np

from driftbook.cache import compiled
from driftbook.checks import Floats

ALPHA = 1.0  # the penalty on standardised inputs, as in scikit-learn's default
ROUNDING = 1e-12  # a spread this small, relative to the values, is rounding error
FAR = 1e4  # standard deviations beyond which nothing is known about an input's effect
_CANCELLATION = 1e-11  # of the mean square: what rounding may leave of a constant's variance
_SHUTTING_OUT = 1e15  # a penalty this many times the data's own term holds a coefficient at zero
_ON_INTERCEPT = 1e-12  # next to no penalty, but enough to solve for a period without rows


def pack(grams: Floats) -> Floats:
    """The lower triangles of a stack of symmetric matrices."""
    row, column = np.tril_indices(grams.shape[1])
    return np.take(grams.reshape(len(grams), -1), row * grams.shape[1] + column, axis=1)


def ridge_penalty(packed: Floats, width: int) -> Floats:
    """The diagonal that ridge adds, from unweighted Gram matrices.

    ALPHA times each input's variance makes the fit independent of units. The intercept is free,
    and a constant input is shut out.
    """
    first = np.arange(width - 1).cumsum()  # where each row of the triangle begins
    rows = np.maximum(packed[:, :1], 1.0)
    mean = packed[:, first] / rows
    square = packed[:, first + np.arange(width - 1)] / rows
    variance = square - mean**2
    varies = variance > _CANCELLATION * square + ROUNDING**2
    penalty = np.where(varies, ALPHA * variance, _SHUTTING_OUT * (1 + rows * square))
    penalty[:, 0] = _ON_INTERCEPT
    return np.ascontiguousarray(penalty)


def predict(weighted: Floats, penalty: Floats, design: Floats) -> Floats:
    """One ridge model's forecasts for rows [1, x, y]. A FAR input is held at its mean."""
    (model,), _ = solve_ridge(weighted[None], penalty[None])
    inputs = design[:, :-1]
    mean = weighted[np.arange(len(penalty)).cumsum()] / weighted[0]
    far = (inputs - mean) ** 2 > FAR**2 * penalty / ALPHA
    return np.where(far, mean, inputs) @ model[:-1]


@compiled(fastmath=True)
def solve_ridge(packed: Floats, penalty: Floats) -> tuple[Floats, Floats]:
    """The models c = [A⁻¹b, −1], and the Cholesky factors of A = XᵀX + diag(penalty)."""
    count, size = penalty.shape
    models = np.full((count, size + 1), -1.0)
    factors = np.empty((count, size, size))
    for t in range(count):
        factor = factors[t]
        at = 0  # where row i begins in the packed matrix
        for i in range(size):
            for j in range(i + 1):
                rest = packed[t, at + j]
                for k in range(j):
                    rest -= factor[i, k] * factor[j, k]
                if j < i:
                    factor[i, j] = rest / factor[j, j]
                else:  # only rounding can make what is left of the diagonal negative
                    factor[i, j] = (max(rest, 0) + penalty[t, i]) ** 0.5
            at += i + 1
        for i in range(size):  # assigning a slice would make this five times slower to compile
            models[t, i] = packed[t, at + i]
        _substitute(factor, models[t])
    return models, factors


@compiled(fastmath=True)
def gram_gradient(factors: Floats, models: Floats, by_model: Floats) -> Floats:
    """∂L/∂G, packed. With v = A⁻¹∇L, its product with a period's Gᵢ is vᵀ(bᵢ − Gᵢφ)."""
    count, width = models.shape
    gradient = np.empty((count, width * (width + 1) // 2))
    for t in range(count):
        v = by_model[t].copy()
        c = models[t]
        at = 0
        _substitute(factors[t], v)
        v[-1] = 0.0
        for i in range(width):
            for j in range(i):
                gradient[t, at + j] = -v[i] * c[j] - v[j] * c[i]
            gradient[t, at + i] = -v[i] * c[i]
            at += i + 1
    return gradient


@compiled(fastmath=True)
def squared_errors(packed: Floats, which: Any, models: Floats) -> tuple[Floats, Floats]:
    """cᵀGc and its gradient 2Gc, for each model c and its Gram matrix G in `packed[which]`."""
    losses = np.zeros(len(models))
    gradients = np.zeros(models.shape)
    for t in range(len(models)):
        gram = packed[which[t]]
        c = models[t]
        at = 0
        for i in range(len(c)):
            total = gram[at + i] * c[i]
            for j in range(i):
                total += gram[at + j] * c[j]
                gradients[t, j] += 2 * gram[at + j] * c[i]
            gradients[t, i] = 2 * total
            losses[t] += (2 * total - gram[at + i] * c[i]) * c[i]
            at += i + 1
    return losses, gradients


@compiled(fastmath=True)
def _substitute(factor: Floats, x: Floats) -> None:
    """Multiply the leading entries of x by A⁻¹, in place."""
    for i in range(len(factor)):
        rest = x[i]
        for k in range(i):
            rest -= factor[i, k] * x[k]
        x[i] = rest / factor[i, i]
    for i in range(len(factor) - 1, -1, -1):
        solved = x[i] / factor[i, i]
        x[i] = solved
        for k in range(i):
            x[k] -= factor[i, k] * solved
