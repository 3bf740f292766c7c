"""The synthetic streams of the DEAL paper, section 5.2, drawn exactly."""

import math

import numpy as np
import pandas as pd

from driftbook.checks import Floats, count, positive
from driftbook.gp.features import features_at, fourier_waves

PRIORS = ("brownian", "sin", "rbf", "mix", "bmix")
MAX_STEPS = 10_000_000
_MIXTURES = {"mix": ("rbf", "sin", "brownian"), "bmix": ("brownian",) * 3}
_WAVE_VARIANCE = 0.5


def make_stream(
    prior: str = "brownian",
    seed: int = 0,
    drift: float = 0.01,
    changes: int = 200,
    duration: float = 1000,
    step: float = 0.05,
    *,
    variance: float = 0.25,
    length_scale: float = 0.1,
    time_scale: float = 2000,
) -> pd.DataFrame:
    """Draw one stream: columns t, x and y, one row per time step.

    With r(x, x') = variance · exp(−(x − x')² / 2·length_scale²) and L = time_scale · drift, the
    first three priors are Gaussian processes with covariance r(x, x') · (1 + d(t, t')):

    - "brownian": d = drift · min(t, t')
    - "sin": d = 0.5 · cos((t − t') / L)
    - "rbf": d = 0.5 · exp(−(t − t')² / 2L²)

    "mix" and "bmix" are I(x) + Σ W_j(x) · D_j(t) over three independent drifts D_j, one of each
    kind or all Brownian, with I and each W_j drawn from r.

    Parameters
    ----------
    prior
        One of the five names above.
    seed
        Picks the stream; the same seed gives the same one.
    drift
        The drift's speed, the paper's v_gb. Zero means no drift, for every prior.
    changes
        How many times x jumps to a new uniform value in [−1, 1], at uniform times (n_c).
    duration
        The stream's length (t_end), in simulation units (su).
    step
        The time between rows, in su. A stream has at most 10 million rows.
    variance
        The variance in r above (v_gr), in y's units squared.
    length_scale
        How far x must move for y to change much (l_gr), in x's units.
    time_scale
        The factor (s) that turns `drift` into L, the time over which a smooth drift changes.

    Examples
    --------
    >>> stream = make_stream("sin", seed=1, duration=100, step=0.5)
    >>> stream.shape, float(stream.t.iloc[-1])
    ((200, 3), 99.5)
    """
    if prior not in PRIORS:
        raise ValueError(f"unknown prior {prior!r}; choose one of {', '.join(PRIORS)}")
    drift = positive("drift", drift, or_zero=True)
    duration = positive("duration", duration)
    steps = math.ceil(duration / positive("step", step) * (1 - 1e-12))
    if max(steps, count("changes", changes, least=0)) > MAX_STEPS:
        raise ValueError(f"a stream has at most {MAX_STEPS:,} steps and as many changes")
    wave_length = positive("time_scale", time_scale) * drift
    scale = math.sqrt(positive("variance", variance))
    waves = fourier_waves(positive("length_scale", length_scale))

    rng = np.random.default_rng(seed)
    t = np.arange(steps) * float(step)
    change_times = np.sort(rng.uniform(0, duration, changes))
    levels = rng.uniform(-1, 1, changes + 1)
    # A segment is a stretch of steps with one input. A level may fall between two steps.
    visited, segment = np.unique(np.searchsorted(change_times, t, "right"), return_inverse=True)
    features = scale * features_at(waves, levels[visited, None])

    def over_x() -> Floats:
        return (features @ rng.standard_normal(waves.shape[1]))[segment]

    def drifting(kind: str, weights: Floats, segment: np.ndarray) -> Floats:
        if kind == "brownian":
            return _brownian(rng, weights, segment, step * drift)
        return _waves(rng, weights, segment, t / wave_length, periodic=kind == "sin")

    y = over_x()
    if drift > 0 and prior in _MIXTURES:
        for kind in _MIXTURES[prior]:
            y += over_x() * drifting(kind, np.ones((1, 1)), np.zeros(steps, dtype=int))
    elif drift > 0:
        y += drifting(prior, features, segment)
    return pd.DataFrame({"t": t, "x": levels[visited][segment], "y": y})


def _brownian(
    rng: np.random.Generator, weights: Floats, segment: np.ndarray, step_variance: float
) -> Floats:
    """weights[segment(t)] · B(t), for a vector B of independent Brownian motions with B(0) = 0.

    Within a segment only B's component along that segment's weights shows, so only that one is
    drawn at every step. The rest of B moves once per segment.
    """
    norm = np.linalg.norm(weights, axis=1)
    direction = weights / norm[:, None]
    walk = math.sqrt(step_variance) * rng.standard_normal(len(segment))
    walk[0] = 0.0
    walk = np.cumsum(walk)
    last = np.cumsum(np.bincount(segment)) - 1
    walk_before = np.concatenate([[0.0], walk[last[:-1]]])

    spread = np.sqrt(step_variance * np.diff(last, prepend=0))
    moves = spread[:, None] * rng.standard_normal(weights.shape)
    moves += direction * (walk[last] - walk_before - (moves * direction).sum(axis=1))[:, None]
    on_entry = (weights * (np.cumsum(moves, axis=0) - moves)).sum(axis=1)
    return on_entry[segment] + norm[segment] * (walk - walk_before[segment])


def _waves(
    rng: np.random.Generator, weights: Floats, segment: np.ndarray, u: Floats, *, periodic: bool
) -> Floats:
    """weights[segment(u)] · D(u), for a vector D of independent smooth drifts, u = t / L.

    The periodic drift is a·cos u + b·sin u. The other is white noise on a grid of spacing h,
    smoothed by exp(−u²); its covariance is exp(−(u − u')² / 2) to 1e-12, at a cost linear in time.
    """
    if periodic:
        a, b = (weights @ rng.standard_normal((weights.shape[1], 2)))[segment].T
        return math.sqrt(_WAVE_VARIANCE) * (a * np.cos(u) + b * np.sin(u))
    spacing = 0.4
    reach = 14  # grid points on each side, beyond which the smoothing is negligible
    # Grid points that no step comes near are left out, however short L is.
    nearest = np.rint(u / spacing)
    slot = np.cumsum(np.minimum(np.diff(nearest, prepend=0), 2 * reach + 1)).astype(int)
    noise = rng.standard_normal((slot[-1] + 2 * reach + 1, weights.shape[1]))
    # Steps that share a grid point and a segment share their heights, so each pair is done once.
    fresh = np.concatenate([[True], (np.diff(slot) > 0) | (np.diff(segment) > 0)])
    pair = np.cumsum(fresh) - 1
    pair_slot = slot[fresh]
    pair_weights = weights[segment[fresh]]
    offset = u - nearest * spacing
    total = np.zeros(len(u))
    for k in range(2 * reach + 1):
        height = np.einsum("ij,ij->i", pair_weights, noise[pair_slot + k])
        total += height[pair] * np.exp(-((offset - (k - reach) * spacing) ** 2))
    return math.sqrt(_WAVE_VARIANCE * spacing * math.sqrt(2 / math.pi)) * total
