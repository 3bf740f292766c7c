"""The fast model: the exact posterior under the drift kernel, for any number of inputs."""

import math

import numpy as np

from driftbook.cache import compiled
from driftbook.checks import Floats
from driftbook.gp.cholesky import append_row, dot, solve_lower
from driftbook.gp.evidence import maximise
from driftbook.gp.kernels import JITTER, DriftParameters, T, Y, distances, rbf

MAX_LABELS = 10_000
# The kernel's parameters, the labels, and the Cholesky factor L with L⁻¹y in its last row.
_Posterior = tuple[Floats, Floats, Floats]
Run = tuple[Floats, Floats, Floats, Floats, Floats, np.ndarray]  # x, t, y, mean, std, measured
# Numba would compile `_add` again for each literal True or False.
_SCANNED = np.True_
_NOT_SCANNED = np.False_


class ExactGP:
    """A Gaussian process that costs O(n²) per label and per new input, for n labels.

    While x stays put and no label arrives, the mean is constant and the variance is linear in t,
    so such steps cost nothing more. `fit` learns the noise only with `learn_noise`, and leaves
    v_b = 0 alone. It holds at most 10,000 labels.
    """

    def __init__(self, kernel: DriftParameters, *, learn_noise: bool = False) -> None:
        self.learn_noise = learn_noise
        self.n_labels = 0
        self._state = np.array(kernel, float), np.empty((2, 0)), np.empty((2, 0))

    @property
    def kernel(self) -> DriftParameters:
        return DriftParameters(*self._state[0].tolist())

    @property
    def parameters(self) -> dict[str, float]:
        return self.kernel._asdict()

    @property
    def labels(self) -> tuple[Floats, Floats, Floats]:
        """Copies of x (n, inputs), t (n,) and y (n,), in the order learned."""
        known = self._state[1][:, : self.n_labels].copy()
        return known[:T].T, known[T], known[Y]

    def scan(
        self, x: Floats, t: Floats, start: int, stop: int, limit: float, mean: Floats, std: Floats
    ) -> int:
        return _scan(self._state, self.n_labels, x, t, start, stop, limit, mean, std)

    def add(self, x: Floats, t: float, y: float) -> None:
        self._make_room(len(x))
        _add(self._state, self.n_labels, x, t, y, False)
        self.n_labels += 1

    def play(self, run: Run, row: int, limit: float, most: int) -> int:
        """Alternate `scan` and `add` from `row` on, up to `most` labels. Returns the next row."""
        most = min(most, self._make_room(run[0].shape[1]))
        row, self.n_labels = _play(self._state, self.n_labels, run, row, limit, most)
        return row

    def fit(self, starts: int, rng: np.random.Generator) -> None:
        guesses = [self.kernel] + [DriftParameters.random(rng) for _ in range(starts - 1)]
        known = self._state[1][:, : self.n_labels].copy()
        if best := maximise(known, guesses, self.learn_noise):
            self._state[0][:] = best
            _add_all(self._state, known.T.copy())

    def keep_newest(self, n: int) -> None:
        """Forget all but the `n` labels that were learned last."""
        kept = self._state[1][:, : self.n_labels][:, -n:].T.copy()
        self.n_labels = len(kept)
        _add_all(self._state, kept)

    def _make_room(self, n_inputs: int) -> int:
        """Make sure that one more label fits, and return how many do."""
        n = self.n_labels
        kernel, known, old = self._state
        if n < known.shape[1]:
            return known.shape[1]
        if n == MAX_LABELS:
            raise ValueError(
                f"the exact model holds at most {MAX_LABELS:,} labels; "
                "raise the threshold, or use DEAL(target_rmse=...), whose memory is bounded"
            )
        # Sizes that are powers of two would make the factor's rows collide in the cache.
        size = min(max(2 * n, 200), MAX_LABELS)
        labels = np.empty((n_inputs + 2, size))
        factor = np.empty((size + 2, size))
        if n:
            labels[:, :n] = known
            factor[:n, :n] = old[:n]
            factor[-1, :n] = old[-1]
        self._state = kernel, labels, factor
        return size


@compiled(fastmath=True, error_model="numpy")
def _whiten(state: _Posterior, n: int, x: Floats, t: float) -> float:
    """Put L⁻¹k in the factor's spare row n, for (x, t) and n labels, and return its squared length.

    Where x has not moved since the newest label, that label's row already holds most of the answer.
    """
    (v_r, l_r, v_b, _), labels, factor = state
    row = factor[n]
    times = labels[T]
    solved = 0
    distances(labels, n, x, l_r, row)
    unmoved = n > 0 and row[n - 1] == 0
    for j in range(n):
        row[j] = v_r * rbf(row[j]) * (1 + v_b * min(times[j], t))
    while unmoved and solved < n - 1 and times[solved] <= min(t, times[n - 1]):
        row[solved] = factor[n - 1, solved]
        solved += 1
    return solve_lower(factor, n, row, solved)


@compiled(error_model="numpy")
def _add(
    state: _Posterior, n: int, x: Floats, t: float, y: float, scanned: bool | np.bool_
) -> None:
    """Append label n. If `_scan` has just stopped at it, its row of the factor is ready."""
    (v_r, _, v_b, noise), labels, factor = state
    if not scanned:
        _whiten(state, n, x, t)
    for k in range(len(x)):
        labels[k, n] = x[k]
    labels[T, n] = t
    labels[Y, n] = y
    prior = v_r * (1 + v_b * t)
    # In raw units the jitter can be lost in rounding, so it grows with the variance.
    append_row(factor, factor[-1], n, prior, noise + max(JITTER, 1e-11 * prior), y, n)


@compiled
def _add_all(state: _Posterior, rows: Floats) -> None:
    for n in range(len(rows)):
        row = rows[n]  # Numba knows that this is contiguous, but not what iterating over rows gives
        _add(state, n, row[:T], row[T], row[Y], _NOT_SCANNED)


@compiled
def _play(
    state: _Posterior, n: int, run: Run, row: int, limit: float, most: int
) -> tuple[int, int]:
    x, t, y, mean, std, measured = run
    while n < most:
        row = _scan(state, n, x, t, row, len(t), limit, mean, std)
        if row == len(t):
            break
        if not math.isnan(y[row]):
            _add(state, n, x[row], t[row], y[row], _SCANNED)
            measured[row] = True
            n += 1
        row += 1
    return row, n


@compiled(error_model="numpy")
def _scan(
    state: _Posterior,
    n: int,
    x: Floats,
    t: Floats,
    start: int,
    stop: int,
    limit: float,
    mean: Floats,
    std: Floats,
) -> int:
    (v_r, _, v_b, _), labels, factor = state
    latest = estimate = explained = 0.0
    for j in range(n):
        latest = max(latest, labels[T, j])
    for i in range(start, stop):
        # After the latest label, min(t, t') no longer depends on t.
        changed = i == start or t[i - 1] < latest
        for k in range(x.shape[1]):
            changed |= x[i, k] != x[i - 1, k]
        if changed:
            explained = _whiten(state, n, x[i], t[i])
            estimate = dot(factor[n], factor[-1], n)
        variance = max(v_r * (1 + v_b * t[i]) - explained, 0.0)
        mean[i] = estimate
        std[i] = math.sqrt(variance)
        if variance >= limit:
            return i
    return stop
