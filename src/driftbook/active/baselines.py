"""The DEAL paper's baselines (section 5.1), and two that it lacks.

All of them share DEAL's ten first measurements and run through `replay`.
"""

import heapq
import math

import numpy as np

from driftbook.active.paper import (
    TRUE_PARAMETERS,
    Cycle,
    Model,
    Refit,
    due_after,
    first_row_from,
    read_fixed,
)
from driftbook.cache import compiled
from driftbook.checks import Floats, between, count, positive
from driftbook.gp.exact import ExactGP
from driftbook.gp.kalman import KalmanGP
from driftbook.gp.kernels import DriftParameters


class LastValue:
    """The latest measured value, whatever x is now. It has no band: std is NaN."""

    def __init__(self) -> None:
        self.n_labels = 0
        self._value = 0.0
        self._time = -math.inf

    def scan(
        self, x: Floats, t: Floats, start: int, stop: int, limit: float, mean: Floats, std: Floats
    ) -> int:
        row = start if limit <= 0 else stop
        end = min(row + 1, stop)
        mean[start:end] = self._value
        std[start:end] = math.nan
        return row

    def add(self, x: Floats, t: float, y: float) -> None:
        self.n_labels += 1
        if t >= self._time:
            self._value = y
            self._time = t


def fixed_gp(fixed: dict[str, float] = TRUE_PARAMETERS) -> KalmanGP:
    """The paper's model with fixed parameters, to pass as a baseline's `model`.

    `fixed` holds v_r, l_r and v_b. By default they are the true ones of the "brownian" stream.
    The model takes one input in [−1, 1], and any number of labels.
    """
    return KalmanGP(read_fixed(fixed))


def noisy_gp(v_r: float = 1.0, l_r: float = 1.0, v_b: float = 0.001) -> ExactGP:
    """The paper's model plus a noise term, to pass as a baseline's `model`.

    The arguments are starting values. A baseline with `refit` learns them, and the noise too.
    """
    return ExactGP(DriftParameters(v_r, l_r, v_b, noise=0.01 * v_r), learn_noise=True)


class Scheduled(Cycle):
    """The base for a rule of your own: implement `wants(x, t)`, which may call `self.estimate`.

    The first steps are measured without asking it. `model` estimates in between, and defaults to
    the last measured value. Random numbers come from `self.rng`.
    """

    def __init__(
        self,
        model: Model | None = None,
        refit: Refit | None = None,
        seed: int = 0,
        first_steps: int = 10,
    ) -> None:
        super().__init__(model or LastValue(), refit, seed, first_steps)


class CM(Scheduled):
    """Consecutive Measurement: measure once `interval` has passed since the last request.

    `interval` is in t's units, or in days for timestamps. In between it holds the last value. With
    `model=fixed_gp()` it estimates with the paper's Gaussian process, and the book calls it CM+GP.
    With `model=noisy_gp(), refit="growth"` it also learns that model's parameters and the noise.

    >>> from driftbook import replay
    >>> run = replay(CM(5), t=range(30), x=[0.0] * 30, y=range(30))
    >>> run.t[run.measured].tolist()[9:]
    [9, 14, 19, 24, 29]
    """

    def __init__(
        self,
        interval: float,
        model: Model | None = None,
        *,
        refit: Refit | None = None,
        seed: int = 0,
        first_steps: int = 10,
    ) -> None:
        super().__init__(model, refit, seed, first_steps)
        self.interval = positive("interval", interval)
        self._next_time = -math.inf

    def _due(self, x: Floats, t: Floats, start: int, stop: int) -> int:
        return first_row_from(t, start, stop, self._next_time)

    def _request(self, x: Floats, t: float) -> None:
        self._pending.append(t)
        self._next_time = due_after(t, self.interval)

    def _cancel(self, t: float) -> None:
        super()._cancel(t)
        self._next_time = -math.inf


class RandomSampling(Scheduled):
    """Measure each step with probability `share`."""

    def __init__(
        self, share: float, model: Model | None = None, *, seed: int = 0, first_steps: int = 10
    ) -> None:
        super().__init__(model, None, seed, first_steps)
        self.share = between("share", share, 0, 1)
        self._quiet_steps = self._draw_gap()

    def _draw_gap(self) -> float:
        return self.rng.geometric(self.share) - 1 if self.share else math.inf

    def _due(self, x: Floats, t: Floats, start: int, stop: int) -> int:
        return self._first_chance(start, stop)

    def _first_chance(self, start: int, stop: int) -> int:
        if start + self._quiet_steps >= stop:
            self._quiet_steps -= stop - start
            return stop
        row = int(start + self._quiet_steps)
        self._quiet_steps = self._draw_gap()
        return row


class CE(RandomSampling):
    """Change Error: measure when an imperfect detector reports that x has changed.

    It raises a false alarm at each step with probability `p_wrong`, misses a change with
    probability `p_miss`, and reports the others `|N(0, std_offset²)|` time units late.
    """

    def __init__(
        self,
        p_wrong: float = 0.015,
        p_miss: float = 0.015,
        std_offset: float = 1.0,
        *,
        seed: int = 0,
        first_steps: int = 10,
    ) -> None:
        super().__init__(between("p_wrong", p_wrong, 0, 1), seed=seed, first_steps=first_steps)
        self.p_miss = between("p_miss", p_miss, 0, 1)
        self.std_offset = positive("std_offset", std_offset, or_zero=True)
        self._level = np.empty(0)
        self._reports: list[float] = []

    def _due(self, x: Floats, t: Floats, start: int, stop: int) -> int:
        row = start
        while row < stop:
            report_time = self._reports[0] if self._reports else math.inf
            alarm = int(min(row + self._quiet_steps, stop - 1))
            event = _next_event(x, t, row, alarm, self._level, report_time)
            if x[event].tolist() != self._level.tolist():
                self._level = x[event].copy()
                if self.rng.random() >= self.p_miss:
                    late = abs(self.std_offset * self.rng.standard_normal())
                    heapq.heappush(self._reports, t.item(event) + late)
            ask = self._first_chance(row, event + 1) == event
            while self._reports and self._reports[0] <= t[event]:
                heapq.heappop(self._reports)
                ask = True
            if ask:
                return event
            row = event + 1
        return stop

    def _request(self, x: Floats, t: float) -> None:
        self._pending.append(t)
        self._level = x.copy()


class CI(CE):
    """Change Ideal: measure at every change of x, at once, and at no other time."""

    def __init__(self, *, seed: int = 0, first_steps: int = 10) -> None:
        super().__init__(0.0, 0.0, 0.0, seed=seed, first_steps=first_steps)


class CAL(Cycle):
    """Classic active learning: measure when a Gaussian process that ignores time is unsure.

    After the first steps it measures every `interval`, until it has `forced` labels in all. From
    then on it measures whenever its variance reaches `v_target`, or never if that is None.

    It starts from the true v_r and l_r of the "brownian" stream. Unless `refit` is None, it learns
    them. It then learns a noise term too, since under drift its labels contradict each other.
    """

    def __init__(
        self,
        v_target: float | None = None,
        *,
        forced: int = 0,
        interval: float = 2.0,
        refit: Refit | None = "growth",
        seed: int = 0,
        first_steps: int = 10,
        start_interval: float | None = None,
    ) -> None:
        static = read_fixed(TRUE_PARAMETERS | {"v_b": 0.0})
        model = ExactGP(static, learn_noise=True)
        super().__init__(model, refit, seed, first_steps, start_interval)
        self.v_target = math.inf if v_target is None else positive("v_target", v_target)
        self.forced = count("forced", forced, least=0)
        self.interval = positive("interval", interval)

    def _rule(self, x: Floats, t: Floats, start: int, stop: int, mean: Floats, std: Floats) -> int:
        taken = self.model.n_labels + len(self._pending)
        if taken >= self.forced:
            return self.model.scan(x, t, start, stop, self.v_target, mean, std)
        due = (taken - self.first_steps + 1) * self.interval
        row = first_row_from(t, start, stop, due)
        self.model.scan(x, t, start, min(row + 1, stop), math.inf, mean, std)
        return row


@compiled
def _next_event(x: Floats, t: Floats, start: int, last: int, level: Floats, time: float) -> int:
    """The first row where x leaves `level` or t reaches `time`, and `last` at the latest."""
    for i in range(start, last):
        if t[i] >= time or len(level) == 0:
            return i
        for k in range(len(level)):
            if x[i, k] != level[k]:
                return i
    return last
