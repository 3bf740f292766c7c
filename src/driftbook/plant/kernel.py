"""The kernel that the bank's members share.

    k = Σ_kind T_kind(t, t')·(shared_kind + gain_kind·z·z' + local_kind·near(z, z'))

The kinds T are 1, min(t, t'), decay(rate·|t − t'|) or its smooth twin, cos ω(t − t'), and
min(J, J'), where J sums the variances of the jumps so far. The features z are scaled by the roots
of their relevances, and near = decay(sharpness·|z − z'|² / 2). A *point* is (t, cos ωt, sin ωt, J,
|z|², z_1, …), and the parameters p begin with the 15 variances.
"""

import math
from typing import Any

from numba.extending import register_jitable

from driftbook.cache import compiled
from driftbook.checks import Floats

PASSING, PERIODIC, JUMP = 6, 9, 12
NOISE, RATE, SHARPNESS, FREQUENCY, SMOOTH, BENT, RELEVANCE = range(15, 22)
TIME, COS, SIN, JUMPS, NORM, Z = range(6)


@register_jitable(fastmath=True, error_model="numpy")
def decay(r: Any) -> Any:
    """A mixture of exp(−c·r) over scales c around 1, and much quicker than exp."""
    return 1 / (1 + r / 2) ** 2


@register_jitable(fastmath=True, error_model="numpy")
def factors(p: Floats, a: Any, b: Any, dot: Any) -> tuple[Any, Any]:
    """T for each kind but the first, and near, between points a and b: numbers or arrays."""
    lag = abs(a[TIME] - b[TIME])
    brownian = (abs(a[TIME]) + abs(b[TIME]) - lag) / 2
    passing = decay(p[RATE] * lag * (p[RATE] * lag if p[SMOOTH] else 1.0))
    periodic = a[COS] * b[COS] + a[SIN] * b[SIN]
    jumps = (a[JUMPS] + b[JUMPS] - abs(a[JUMPS] - b[JUMPS])) / 2
    near = decay(p[SHARPNESS] * abs((a[NORM] + b[NORM]) / 2 - dot))
    return (brownian, passing, periodic, jumps), near


@compiled(fastmath=True, error_model="numpy")
def covariances(p: Floats, points: Floats, n: int, bare: Floats, out: Floats) -> float:
    """Fill out[:n] with k(point, points), and return k(point, point). The point goes in column n.

    `bare` holds the point's t, J and unscaled z.
    """
    norm = 0.0
    for j in range(n):
        out[j] = 0.0
    for i in range(len(points) - Z):
        others = points[Z + i]
        others[n] = z = bare[Z + i] * p[RELEVANCE + i]
        norm += z * z
        for j in range(n if z else 0):
            out[j] += z * others[j]
    phase = p[FREQUENCY] * bare[TIME]
    a = bare[TIME], math.cos(phase), math.sin(phase), bare[JUMPS], norm
    for i in range(Z):
        points[i, n] = a[i]
    out[n] = norm
    for j in range(n + 1):
        b = points[TIME, j], points[COS, j], points[SIN, j], points[JUMPS, j], points[NORM, j]
        dot = out[j]
        over_time, near = factors(p, a, b, dot)
        k = p[0] + p[1] * dot + p[2] * near
        for m in range(1, 5):
            k += over_time[m - 1] * (p[3 * m] + p[3 * m + 1] * dot + p[3 * m + 2] * near)
        out[j] = k
    return out[n]
