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
    # Row i's answer is (b[i] − L[i, :i]·b[:i]) / L[i, i]. Four rows share each pass over b.
    blocks_end = n - (n - solved) % 4
    for i in range(solved, blocks_end, 4):
        row_0 = factor[i]
        row_1 = factor[i + 1]
        row_2 = factor[i + 2]
        row_3 = factor[i + 3]
        rest_0 = b[i]
        rest_1 = b[i + 1]
        rest_2 = b[i + 2]
        rest_3 = b[i + 3]
        for j in range(i):
            rest_0 -= row_0[j] * b[j]
            rest_1 -= row_1[j] * b[j]
            rest_2 -= row_2[j] * b[j]
            rest_3 -= row_3[j] * b[j]

        # Within the block, each answer also needs those just before it.
        answer_0 = rest_0 * (1 / row_0[i])
        b[i] = answer_0

        rest_1 -= row_1[i] * answer_0
        answer_1 = rest_1 * (1 / row_1[i + 1])
        b[i + 1] = answer_1

        rest_2 -= row_2[i] * answer_0
        rest_2 -= row_2[i + 1] * answer_1
        answer_2 = rest_2 * (1 / row_2[i + 2])
        b[i + 2] = answer_2

        rest_3 -= row_3[i] * answer_0
        rest_3 -= row_3[i + 1] * answer_1
        rest_3 -= row_3[i + 2] * answer_2
        b[i + 3] = rest_3 * (1 / row_3[i + 3])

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
