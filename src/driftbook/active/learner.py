"""What every active learner offers, one step at a time."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import pandas as pd

from driftbook.active.schema import SECOND, Schema
from driftbook.checks import Floats, floats
from driftbook.times import read_times

Z_95 = 1.96  # a normal distribution has 95% of its mass within this many standard deviations


class Learner(ABC):
    """A new learner implements three hooks: `estimate`, `wants` and `update`.

    Callers use `query_one`, `learn_one` or `replay`, where `x` is a number, a sequence or a dict,
    and `t` is a number or a timestamp. Bad input raises `ValueError` before anything changes. The
    hooks get checked values: `x` as an array of shape (inputs,), and `t` and `y` as floats.
    """

    timestamp_unit = SECOND
    takes_messy_inputs = False  # words, and NaN for what is missing

    def __init__(self) -> None:
        self.schema: Schema | None = None
        self._pending: list[float] = []

    @abstractmethod
    def estimate(self, x: Floats, t: float) -> tuple[float, float]:
        """Hook: the mean and standard deviation of y at this step. It must change nothing."""

    def wants(self, x: Floats, t: float) -> bool:
        """Hook: whether to measure at this step. Steps come once each, in order."""
        raise NotImplementedError(f"{type(self).__name__} must implement wants(x, t)")

    @abstractmethod
    def update(self, x: Floats, y: float, t: float) -> None:
        """Hook: take in the result `y` of the sample drawn at time `t`."""

    def query_one(self, x: Any, t: Any, can_sample: bool = True) -> tuple[float, bool]:
        """Take one step. Return the estimate of y, and whether to measure now.

        A request stays in `pending` until `learn_one` gets its result, or `cancel` withdraws it.
        With `can_sample=False` the lab is closed, and nothing is requested.
        """
        if can_sample not in (False, True):
            raise ValueError(f"can_sample must be True or False, got {can_sample!r}")
        schema, inputs, time = self._read(x, t)
        self._begin(schema)
        mean, _, ask = self._step(inputs, time, bool(can_sample))
        if ask:
            self._request(inputs, time)
        return mean, ask

    def learn_one(self, x: Any = None, y: Any = None, t: Any = None) -> None:
        """Learn the result `y` of the sample drawn at time `t`, and close its request, if any.

        `y` and `t` are required. The default `DEAL` remembers its inputs, so it needs no `x`.
        """
        schema, inputs, time = self._recall(t) if x is None else self._read(x, t)
        try:
            label = float(y)
        except (TypeError, ValueError):
            raise ValueError(f"the label y must be a number, got {y!r}") from None
        if not math.isfinite(label):
            raise ValueError(f"the label y is NaN or infinite: {y!r}")
        self._begin(schema)
        self._deliver(inputs, label, time)

    def learn_many(self, x: Any, y: Any, t: Any) -> None:
        """Learn from history, one row per step, with y NaN where there is no result.

        Nothing is requested for these rows, and they cost no budget.
        """
        schema, _, inputs, labels, times = self._read_rows(x, y, t)
        self._begin(schema)
        for row in np.flatnonzero(~np.isnan(labels)):
            self._deliver(inputs[row], labels.item(row), times.item(row))

    @property
    def pending(self) -> list[Any]:
        """The times of the requests whose results have not come, oldest first."""
        return [self.schema.caller_time(t) for t in self._pending] if self.schema else []

    def predict_one(self, x: Any, t: Any) -> float:
        """Return the estimate. Changes nothing."""
        return self.predict_dist_one(x, t)[0]

    def predict_dist_one(self, x: Any, t: Any) -> tuple[float, float]:
        """Return the estimate and its standard deviation, in y's units. Changes nothing."""
        _, inputs, time = self._read(x, t)
        return self.estimate(inputs, time)

    def predict_interval_one(self, x: Any, t: Any) -> tuple[float, float]:
        """Return the interval that should hold 95% of measurements. Changes nothing."""
        mean, std = self.predict_dist_one(x, t)
        described = self._describe(np.array(mean), np.array(std))
        return float(described["low"]), float(described["high"])

    def cancel(self, t: Any) -> None:
        """Withdraw the request made at time `t`: its result will never come."""
        time = self.schema.time(t) if self.schema else math.nan
        if time not in self._pending:
            raise ValueError(f"no request is pending at t={t}")
        self._cancel(time)

    def _read(self, x: Any, t: Any) -> tuple[Schema, Floats, float]:
        schema = self.schema or self._schema_of(x, t, rows=False)
        inputs = schema.inputs(x)
        time = schema.time(t)
        self._check_time(time)
        return schema, inputs, time

    def _read_rows(self, x: Any, y: Any, t: Any) -> tuple[Schema, pd.Index, Floats, Floats, Floats]:
        """The schema, the caller's times, and x, y and t as floats."""
        clock = read_times(t)
        labels = floats("y", y)
        if labels.ndim != 1:
            raise ValueError(f"y must hold one number per row, got shape {labels.shape}")
        if not len(clock) == len(x) == len(labels):
            lengths = f"{len(clock)}, {len(x)} and {len(labels)}"
            raise ValueError(f"t, x and y must have the same length, got {lengths}")
        if len(clock) == 0:
            raise ValueError("the stream is empty")
        if (infinite := np.isinf(labels)).any():
            raise ValueError(f"the label y is infinite at row {infinite.argmax()}")
        schema = self.schema or self._schema_of(x, clock[0], rows=True)
        inputs = schema.input_rows(x)
        times = schema.times(clock)
        if (backwards := times[1:] < times[:-1]).any():
            i = backwards.argmax() + 1
            raise ValueError(f"time runs backwards at row {i}: {clock[i]} after {clock[i - 1]}")
        self._check_time(times[0])
        return schema, clock, inputs, labels, times

    def _schema_of(self, x: Any, t: Any, *, rows: bool) -> Schema:
        schema = Schema.of(x, t, self.timestamp_unit, messy=self.takes_messy_inputs, rows=rows)
        self._check_inputs(schema)
        return schema

    def _check_inputs(self, schema: Schema) -> None:  # noqa: B027 (most learners take any)
        """Refuse a stream whose inputs the model cannot handle."""

    def _describe(self, mean: Floats, std: Floats) -> dict[str, Floats]:
        """The columns of a replay that follow from its means and standard deviations."""
        half_width = Z_95 * std
        return {"low": mean - half_width, "high": mean + half_width}

    def _recall(self, t: Any) -> tuple[Schema, Floats, float]:
        """`_read` for a result that comes without its inputs."""
        raise ValueError(f"this learner holds no inputs for t={t}; give x with the result")

    def _check_time(self, t: float) -> None:  # noqa: B027 (most learners take any time)
        """Refuse a time that the model cannot handle."""

    def _begin(self, schema: Schema) -> None:
        """Adopt the stream's shape, once a call has passed every check."""
        self.schema = schema

    def _request(self, x: Floats, t: float) -> None:
        self._pending.append(t)

    def _cancel(self, t: float) -> None:
        self._pending.remove(t)

    def _deliver(self, x: Floats, y: float, t: float) -> None:
        self.update(x, y, t)
        if t in self._pending:
            self._pending.remove(t)

    def _scan(self, x: Floats, t: Floats, start: int, stop: int, mean: Floats, std: Floats) -> int:
        """Skip ahead to the next request among rows `start` to `stop - 1`.

        Return that row, or `stop` if there is none, having filled `mean` and `std` up to and
        including it. `x` is (rows, inputs). A learner that can do many rows at once overrides
        this and `_step`; the outcome must not depend on how rows are batched.
        """
        for row in range(start, stop):
            mean[row], std[row], ask = self._step(x[row], t.item(row), True)
            if ask:
                return row
        return stop

    def _step(self, x: Floats, t: float, can_sample: bool) -> tuple[float, float, bool]:
        return *self.estimate(x, t), can_sample and self.wants(x, t)

    def _rush(self, run: tuple) -> int:
        """Play rows with instant results in compiled code, if this learner can; return how many.

        `run` is (x, t, y, mean, std, measured), and the last three are filled as by `replay`.
        """
        return 0
