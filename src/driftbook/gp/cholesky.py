"""A Cholesky factor that grows by one row per label."""

import math

from driftbook.cache import compiled
from driftbook.checks import Floats


@compiled(fastmath=True)
def dot(a: Floats, b: Floats, n: int) -> float:
    """a[:n]·b[:n]. Numba's own `@` is slow to compile, and to call on short vectors."""
    total = 0.0
    for j in range(n):
        total += a[j] * b[j]
    return total


@compiled(fastmath=True, error_model="numpy")
def solve_lower(factor: Floats, n: int, b: Floats, solved: int = 0) -> float:
    """Overwrite b[:n] with L⁻¹b, for L = factor[:n, :n], and return its squared length.

    The first `solved` entries of b already hold their answer.
    """
    blocks_end = n - (n - solved) % 4
    for i in range(solved, blocks_end, 4):  # four rows share each pass over b
        p, q, r, s = b[i], b[i + 1], b[i + 2], b[i + 3]
        f, g, h, k = factor[i], factor[i + 1], factor[i + 2], factor[i + 3]
        for j in range(i):
            p, q, r, s = p - f[j] * b[j], q - g[j] * b[j], r - h[j] * b[j], s - k[j] * b[j]
        b[i] = p = p * (1 / f[i])
        b[i + 1] = q = (q - g[i] * p) * (1 / g[i + 1])
        b[i + 2] = r = (r - h[i] * p - h[i + 1] * q) * (1 / h[i + 2])
        b[i + 3] = (s - k[i] * p - k[i + 1] * q - k[i + 2] * r) * (1 / k[i + 3])
    for i in range(blocks_end, n):
        b[i] = (b[i] - dot(factor[i], b, i)) * (1 / factor[i, i])
    return dot(b, b, n)


@compiled(fastmath=True, error_model="numpy")
def append_row(
    factor: Floats, whitened: Floats, n: int, prior: float, noise: float, y: float, solved: int = 0
) -> None:
    """Extend L and whitened = L⁻¹y by label n, in O(n²).

    On entry factor[n, :n] holds the label's covariances with the earlier ones. `prior` is its own
    variance without `noise`. The pivot never falls below the noise, whatever rounding does.
    """
    row = factor[n]
    explained = solve_lower(factor, n, row, solved)
    row[n] = math.sqrt(max(prior - explained, 0.0) + noise)
    whitened[n] = (y - dot(row, whitened, n)) / row[n]
