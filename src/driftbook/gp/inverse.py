"""The inverse and determinant of a covariance matrix, in one pass."""

import math

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri, dpotrs

from driftbook.cache import compiled
from driftbook.checks import Floats

# Up to this many rows the compiled sweep is up to twice as fast as LAPACK, and beyond it slower.
_FITS_IN_CACHE = 1200
_LINE = 8  # numbers in one 64-byte line of the processor's cache


def invert(covariance: Floats, y: Floats) -> tuple[Floats, Floats, float] | None:
    """K⁻¹y, K⁻¹ and log|K|, or None unless K is positive definite."""
    n = len(y)
    swept = aligned_zeros(n + 1, n + 1)
    swept[:n, :n] = covariance
    swept[n, :n] = y
    log_det = sweep_out(swept, n)
    if not math.isfinite(log_det):
        return None
    lower = swept[:n, :n]
    is_lower = np.tri(n, dtype=bool)
    inverse = -np.where(is_lower, lower, lower.T)
    return swept[n, :n], inverse, log_det


@compiled
def aligned_zeros(rows: int | np.int64, columns: int) -> Floats:
    """Zeros, padded to multiples of 8 rows and columns so that each row starts a cache line."""
    padded_rows = (rows + _LINE - 1) // _LINE * _LINE
    padded_columns = (columns + _LINE - 1) // _LINE * _LINE
    size = padded_rows * padded_columns
    room = np.empty(size + _LINE)
    for i in range(len(room)):  # np.zeros takes longer to compile
        room[i] = 0.0
    address = room.ctypes.data // room.itemsize
    skip = (_LINE - address % _LINE) % _LINE
    return room[skip : skip + size].reshape(padded_rows, padded_columns)


def sweep_out(a: Floats, n: int) -> float:
    """The sweep operator (Goodnight, 1979) on the lower triangle of `a`, from `aligned_zeros`.

    With R in the first n rows and yᵀ below, they become −R⁻¹, then (R⁻¹y)ᵀ and −yᵀR⁻¹y. Returns
    log|R|, or infinity unless R is positive definite.
    """
    if n <= _FITS_IN_CACHE:
        return sweep_small(a, n)
    factor, failed = dpotrf(a[:n, :n].T)
    if failed:
        return math.inf
    log_det = 2 * np.log(factor.diagonal()).sum()
    y = a[n, :n]
    alpha, _ = dpotrs(factor, y)
    inverse, _ = dpotri(factor, overwrite_c=1)
    a[n, n] = -alpha @ y
    a[n, :n] = alpha
    a[:n, :n] = -inverse.T
    return log_det


@compiled(fastmath={"reassoc", "contract"}, error_model="numpy")
def sweep_small(a: Floats, n: int) -> float:
    """`sweep_out`, compiled.

    Each pivot k takes row and column k out of `a`, scales them to a vector w, and subtracts w·wᵀ.
    The subtraction is the slow part, so it is done for four pivots at a time.
    """
    size = len(a)
    log_det = 0.0
    w = aligned_zeros(np.int64(4), size)  # a literal 4 would make Numba compile it a second time
    for first in range(0, n, 4):
        for m in range(4):
            k = first + m
            if k >= n:
                w[m] = 0.0
                continue

            # Only the lower triangle is kept, so row k turns into column k at the diagonal.
            for j in range(size):
                row = max(j, k)
                column = min(j, k)
                w[m, j] = a[row, column]
                a[row, column] = 0.0

            # The block's earlier pivots have not been subtracted from `a` yet.
            for earlier in range(m):
                share = w[earlier, k]
                for j in range(size):
                    w[m, j] -= share * w[earlier, j]
                w[earlier, k] = 0.0

            pivot = w[m, k]
            if pivot <= 0:
                return math.inf
            log_det += math.log(pivot)
            w[m, k] = -1.0
            scale = 1 / math.sqrt(pivot)
            for j in range(size):
                w[m, j] *= scale

        # Two rows share each pass over memory, which runs to the end of the diagonal's cache line.
        for i in range(0, size, 2):
            p = (w[0, i], w[1, i], w[2, i], w[3, i])
            q = (w[0, i + 1], w[1, i + 1], w[2, i + 1], w[3, i + 1])
            line_end = i // _LINE * _LINE + _LINE
            for j in range(line_end):
                v = (w[0, j], w[1, j], w[2, j], w[3, j])
                a[i, j] -= p[0] * v[0] + p[1] * v[1] + p[2] * v[2] + p[3] * v[3]
                a[i + 1, j] -= q[0] * v[0] + q[1] * v[1] + q[2] * v[2] + q[3] * v[3]
    return log_det
