"""Algorithm 1 of the DEAL paper, as published."""

import math
import os
from dataclasses import asdict
from numbers import Real
from typing import Any, Literal, Protocol

import numpy as np
import pandas as pd

from driftbook.active.learner import Learner
from driftbook.active.saving import State, write_state
from driftbook.active.schema import DAY, Schema
from driftbook.checks import Floats, count, positive
from driftbook.gp.exact import MAX_LABELS, ExactGP, Run
from driftbook.gp.kernels import DriftParameters
from driftbook.times import read_span

Refit = Literal["every", "growth"]
#: The values in the authors' code, which are the true ones for the default `brownian` stream.
TRUE_PARAMETERS = {"v_r": 0.25, "l_r": 0.1, "v_b": 0.01}
_GROWTH = 1.2
_STARTS_PER_FIT = {"every": 5, "growth": 1}


class Model(Protocol):
    """A regression over inputs and time that takes one label at a time.

    One whose parameters can be learned also has `fit(starts, rng)`, which maximises the likelihood
    once from the current values and then from random ones.
    """

    n_labels: int

    def scan(
        self, x: Floats, t: Floats, start: int, stop: int, limit: float, mean: Floats, std: Floats
    ) -> int:
        """Fill `mean` and `std` from row `start` on, for x (rows, inputs) and t (rows,).

        Return the first row whose variance reaches `limit`, or `stop` if none before it does.
        """

    def add(self, x: Floats, t: float, y: float) -> None:
        """Condition on one more label."""


class Cycle(Learner):
    """The cycle that DEAL and its baselines share: first steps, then a rule, and refits.

    `refit` is None (keep the parameters), "every" (five starts after every label, one of them
    warm) or "growth" (one warm start whenever the labels since the first steps have grown by 20%).
    `start_interval` is the time between the first measurements; None takes consecutive steps.
    """

    timestamp_unit = DAY

    def __init__(
        self,
        model: Model,
        refit: Refit | None,
        seed: Any,
        first_steps: int,
        start_interval: Any = None,
    ) -> None:
        super().__init__()
        if refit not in (None, "every", "growth"):
            raise ValueError(f"refit must be 'every' or 'growth', got {refit!r}")
        if refit and not hasattr(model, "fit"):
            raise ValueError(f"{type(model).__name__} has no parameters to refit")
        self.model: Any = model
        self.refit = refit
        self.first_steps = count("first_steps", first_steps)
        self.rng = np.random.default_rng(seed)
        self._next_fit = self.first_steps
        self.start_interval = _read_start_interval(start_interval)
        self._latest_label: float | None = None

    def _due(self, x: Floats, t: Floats, start: int, stop: int) -> int:
        """The first row from `start` on to measure, or `stop`: `wants` for many rows at once."""
        return next((row for row in range(start, stop) if self.wants(x[row], t.item(row))), stop)

    def _rule(self, x: Floats, t: Floats, start: int, stop: int, mean: Floats, std: Floats) -> int:
        """`_scan`, once the first steps are over."""
        row = self._due(x, t, start, stop)
        self.model.scan(x, t, start, min(row + 1, stop), math.inf, mean, std)
        return row

    def _first_step_due(self, t: Floats, start: int, stop: int) -> int:
        """`_due`, while the first steps last."""
        interval = self.start_interval
        if not interval:
            return start
        if isinstance(interval, pd.Timedelta):
            interval = interval.value / self.timestamp_unit
        sampled = [time for time in (self._latest_label, *self._pending) if time is not None]
        if not sampled:
            return start
        return first_row_from(t, start, stop, due_after(max(sampled), interval))

    def _scan(self, x: Floats, t: Floats, start: int, stop: int, mean: Floats, std: Floats) -> int:
        if self.model.n_labels + len(self._pending) >= self.first_steps:
            return self._rule(x, t, start, stop, mean, std)
        row = self._first_step_due(t, start, stop)
        self.model.scan(x, t, start, min(row + 1, stop), math.inf, mean, std)
        return row

    def _step(self, x: Floats, t: float, can_sample: bool) -> tuple[float, float, bool]:
        mean = np.empty(1)
        std = np.empty(1)
        if can_sample:
            row = self._scan(x[None], np.array([t]), 0, 1, mean, std)
        else:
            row = self.model.scan(x[None], np.array([t]), 0, 1, math.inf, mean, std)
        return mean.item(), std.item(), row == 0

    def estimate(self, x: Floats, t: float) -> tuple[float, float]:
        return self._step(x, t, False)[:2]

    def update(self, x: Floats, y: float, t: float) -> None:
        self._add_label(x, y, t)
        self._refit_if_due()

    def _add_label(self, x: Floats, y: float, t: float) -> None:
        self.model.add(x, t, y)
        if self._latest_label is None or t > self._latest_label:
            self._latest_label = t

    def _refit_if_due(self) -> None:
        if self.refit and self.model.n_labels >= self._next_fit:
            self.model.fit(_STARTS_PER_FIT[self.refit], self.rng)
            if self.refit == "growth":
                # The first steps see hardly any inputs, so counting them would delay the
                # early refits, which matter most.
                chosen = self.model.n_labels - self.first_steps
                self._next_fit = self.first_steps + math.ceil(_GROWTH * chosen)

    def _begin(self, schema: Schema) -> None:
        if isinstance(self.start_interval, pd.Timedelta) and schema.origin is None:
            raise ValueError(
                f"start_interval must be a number, because t is numeric; got {self.start_interval}"
            )
        super()._begin(schema)

    def _check_time(self, t: float) -> None:
        if t < 0:
            raise ValueError(
                "t is negative or before the first timestamp, but the paper's drift starts at t = 0"
            )


class PaperDEAL(Cycle):
    """The published recipe: measure whenever the model's variance reaches `v_target`.

    Make one with `DEAL.paper`. It takes t, x and y as given; timestamps count in days from the
    first one. It can stop measuring for good, so use `DEAL(target_rmse=...)` on a real plant.

    Parameters
    ----------
    v_target
        The threshold, a variance in y's units squared.
    seed
        For the initial parameters and the random starts.
    refit
        When to learn the kernel's parameters anew. "every" is as published: after each measurement,
        it searches from the current values and from four random ones. "growth" is far faster. It
        waits until the labels since the first steps have grown by 20%, and searches only from the
        current values.
    fixed
        A dict of the kernel's parameters, which are then not learned: the variance `v_r`, the
        length scale `l_r` and the drift speed `v_b`. With v_b = 0 the model ignores time.
        With `kernel`, any of that kernel's parameters.
    kernel
        A GPy kernel on rows (x_1, …, x_d, t), to run the same loop on GPy. It is copied.
    first_steps
        How many measurements are taken before the threshold takes over.
    start_interval
        The time between those first measurements, in the units of t. With timestamps, give days
        or a duration such as "12h". By default they are taken at consecutive steps. If steps are
        short, those may show no drift, and the learner may never measure again.

    Examples
    --------
    >>> from driftbook import DEAL
    >>> learner = DEAL.paper(0.05, fixed=dict(v_r=0.25, l_r=0.1, v_b=0.01), first_steps=1)
    >>> learner.query_one(x=0.3, t=0)
    (0.0, True)
    >>> learner.learn_one(x=0.3, y=1.5, t=0)
    >>> [learner.query_one(0.3, t)[1] for t in (10, 19, 21)]
    [False, False, True]

    >>> from driftbook import make_stream, replay
    >>> stream = make_stream("sin", duration=50, step=0.5)
    >>> run = replay(DEAL.paper(0.05, start_interval=5), stream.t, stream.x, stream.y)
    >>> run.t[run.measured].tolist()[:4]
    [0.0, 5.0, 10.0, 15.0]
    """

    def __init__(
        self,
        v_target: float,
        seed: int | None = 0,
        *,
        refit: Refit = "every",
        fixed: dict[str, float] | None = None,
        kernel: Any = None,
        first_steps: int = 10,
        start_interval: Any = None,
    ) -> None:
        self.v_target = positive("v_target", v_target)
        rng = np.random.default_rng(seed)
        model: Model
        if kernel is not None:
            from driftbook.gp.gpy_model import GPyModel

            model = GPyModel(kernel, fixed)
        else:
            model = ExactGP(DriftParameters.random(rng) if fixed is None else read_fixed(fixed))
        super().__init__(model, refit, rng, first_steps, start_interval)
        if kernel is None and fixed is not None:
            self.refit = None

    @property
    def parameters(self) -> dict[str, float]:
        """The kernel's current parameters."""
        return self.model.parameters

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the learner to `path`, atomically, as versioned JSON that `DEAL.load` reads."""
        if not isinstance(self.model, ExactGP):
            raise ValueError(
                "a learner with a GPy kernel cannot be saved, because a kernel is code; "
                "leave out kernel= to use the fast model"
            )
        interval = self.start_interval
        state = {
            "learner": "paper",
            "settings": [self.v_target, self.refit, self.first_steps, self._next_fit],
            "start_interval": str(interval) if isinstance(interval, pd.Timedelta) else interval,
            "schema": self.schema and asdict(self.schema),
            "kernel": self.model.kernel,
            "labels": self.model.labels,
            "pending": self._pending,
            "random": self.rng.bit_generator.state,
        }
        write_state(path, state)

    @classmethod
    def _restore(cls, state: State) -> "PaperDEAL":
        v_target, refit, first_steps, next_fit = state["settings"]
        # Files of versions 1 and 2 have no start_interval.
        learner = cls(v_target, first_steps=first_steps, start_interval=state.get("start_interval"))
        learner.refit = refit
        learner._next_fit = next_fit
        learner.schema = state["schema"] and Schema.restore(state["schema"])
        learner.model = ExactGP(DriftParameters(*state["kernel"]))
        for x, t, y in zip(*state["labels"], strict=True):
            learner._add_label(np.array(x, float), y, t)
        learner._pending = state["pending"]
        learner.rng.bit_generator.state = state["random"]
        return learner

    def _rule(self, x: Floats, t: Floats, start: int, stop: int, mean: Floats, std: Floats) -> int:
        return self.model.scan(x, t, start, stop, self.v_target, mean, std)

    def _rush(self, run: Run) -> int:
        model = self.model
        if type(self) is not PaperDEAL or not isinstance(model, ExactGP) or self._pending:
            return 0
        row = 0
        while row < len(run[0]) and model.n_labels < MAX_LABELS:
            known = model.n_labels
            if known < self.first_steps:
                row = self._rush_first_steps(run, row)
            elif self.refit:
                row = model.play(run, row, self.v_target, max(self._next_fit, known + 1))
            else:
                row = model.play(run, row, self.v_target, MAX_LABELS)
            if model.n_labels > known:
                self._refit_if_due()
        return row

    def _rush_first_steps(self, run: Run, row: int) -> int:
        """Take one or more of the first measurements, and return the next row."""
        if not self.start_interval:
            return self.model.play(run, row, -math.inf, self.first_steps)
        x, t, y, mean, std, measured = run
        row = self._scan(x, t, row, len(t), mean, std)
        if row == len(t):
            return row
        if not math.isnan(y[row]):
            self._add_label(x[row], y.item(row), t.item(row))
            measured[row] = True
        return row + 1


def first_row_from(t: Floats, start: int, stop: int, time: float) -> int:
    """The first of the rows `start` to `stop - 1` whose t has reached `time`, or else `stop`."""
    return min(max(int(t.searchsorted(time)), start), stop)


def due_after(time: float, interval: float) -> float:
    """`time + interval`, less a little: 0.1 + 0.2 > 0.3 would otherwise skip a step."""
    return time + interval * (1 - 1e-9)


def _read_start_interval(interval: Any) -> float | pd.Timedelta | None:
    if interval is None:
        return None
    if isinstance(interval, Real) and not isinstance(interval, np.timedelta64):
        return positive("start_interval", interval, or_zero=True)
    try:
        return read_span("start_interval", interval, timestamps=True)
    except ValueError:
        raise ValueError(
            f"start_interval must be a number, or a duration such as '12h', got {interval!r}"
        ) from None


def read_fixed(fixed: dict[str, float]) -> DriftParameters:
    """Check a `fixed=` argument."""
    if set(fixed) != set(TRUE_PARAMETERS):
        raise ValueError(f"fixed must give v_r, l_r and v_b, got {sorted(fixed)}")
    return DriftParameters(
        *(positive(name, fixed[name], or_zero=name == "v_b") for name in TRUE_PARAMETERS)
    )
