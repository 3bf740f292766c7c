"""DEAL for real plants: the interface that joins the trail, the bank and the pace."""

import math
import os
import warnings
from typing import Any

import numpy as np

from driftbook.active.budget import Limits, read_budget, read_length
from driftbook.active.learner import Learner
from driftbook.active.paper import PaperDEAL
from driftbook.active.saving import read_state, write_state
from driftbook.active.schema import DAY, Schema
from driftbook.checks import Floats, positive
from driftbook.plant import saved
from driftbook.plant.bank import MAX_LABELS, MAX_PENDING, Bank
from driftbook.plant.pace import Clocks, Pace
from driftbook.plant.status import Status
from driftbook.plant.trail import GIVEN, Trail, same

MAX_INPUTS = 100


def _setting(name: str) -> Any:
    return property(
        lambda self: self._settings[name],
        lambda self, value: self._configure(self.schema, self._settings | {name: value}),
    )


class DEAL(Learner):
    """Estimate y from x at every step, and say when a measurement is worth taking.

    It takes inputs, y and time in any units, and uses no random numbers. An input may be text, or
    NaN where it is missing. Give a target, a budget or both; each can be assigned again later.

    Parameters
    ----------
    target_rmse
        The root mean squared error to keep to, in y's units. Like the band, it refers to what a
        measurement would read, noise included. A target out of reach gets one `UserWarning`.
    budget
        (requests, window): never more requests than that in any window, such as "7D" or a number.
        Alone, it is spent for the least error. With a target, it is a cap.
    max_gap
        The longest time without a request, for as long as the lab is open.

    Attributes
    ----------
    memo
        A dict for JSON values of your own, which are saved with the learner.

    Examples
    --------
    >>> from driftbook import DEAL
    >>> learner = DEAL(target_rmse=0.5)
    >>> for hour in range(1000):
    ...     estimate, ask = learner.query_one({"flow": hour % 7}, t=hour)
    ...     if ask:
    ...         learner.learn_one(y=2.0 * (hour % 7) + hour / 100, t=hour)
    >>> round(learner.predict_one({"flow": 3}, t=1000))
    16
    """

    paper, takes_messy_inputs = PaperDEAL, True
    target_rmse, budget, max_gap = map(_setting, ("target_rmse", "budget", "max_gap"))

    def __init__(
        self, target_rmse: float | None = None, budget: Any = None, *, max_gap: Any = None
    ) -> None:
        super().__init__()
        self._clocks, self._warned = Clocks(), False
        self.memo: dict[str, Any] = {}
        self._configure(None, {"target_rmse": target_rmse, "budget": budget, "max_gap": max_gap})

    @property
    def last_step(self) -> Any:
        """The time of the newest step or result, or None before the first."""
        if self.schema is None or not self._trail.rows:
            return None
        return self.schema.caller_time(self._trail.now)

    def status(self) -> Status:
        """The recent error as `rmse`, with `low` and `high` for its 95% interval."""
        return self._plan().status if self.schema else Status()

    def retract(self, t: Any) -> None:
        """Forget what was learned from the sample drawn at time `t`. Its budget stays spent."""
        if not self.schema or not (found := self._bank.labels["t"] == self.schema.time(t)).any():
            raise ValueError(f"no label from t={t} is among those that the learner still holds")
        self._bank.labels = self._bank.labels[~found]
        self._refit()

    def declare_change(self, t: Any) -> None:
        """Say that the process or a sensor changed at time `t`, which may be past or planned."""
        if self.schema is None:
            raise ValueError("the learner has no clock yet; declare a change after its first step")
        self._bank.declared = sorted({*self._bank.declared, self.schema.time(t)})
        self._refit()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the learner to `path`, atomically: see :doc:`/reference/saved_format`."""
        write_state(path, saved.dump(self))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Any:
        """Read any learner that `save` wrote. It goes on with the same decisions.

        Examples
        --------
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     DEAL(budget=(10, "7D")).save(f"{folder}/learner.json")
        ...     DEAL.load(f"{folder}/learner.json").budget
        (10, '7D')
        """
        state = read_state(path)
        try:
            if state["learner"] == "paper":
                return PaperDEAL._restore(state)
            return saved.restore(cls, state)
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is damaged: {error!r}") from error

    def estimate(self, x: Floats, t: float) -> tuple[float, float]:
        if self.schema is None:
            return 0.0, math.sqrt(2)  # as with a schema and no result
        band = self._plan().band
        mean, variance, *_ = self._bank.estimate(self._state_at(x, t), t)
        return mean, math.sqrt(band * variance)

    def update(self, x: Floats, y: float, t: float) -> None:
        """A result for the same t and x replaces the first. Others close the nearest request."""
        bank, labels = self._bank, self._bank.labels
        then = np.flatnonzero(labels["t"] == t)
        earlier = [row for row in then if same(labels["state"][row, GIVEN], x)]
        if earlier and labels["y"][earlier[0]] == y:
            return
        away = np.abs(self._requests["t"] - t)
        if earlier:
            record, bank.labels = labels[earlier], np.delete(labels, earlier)
            self._refit()
        elif len(away) and away.min() <= np.abs(labels["t"] - t).min(initial=math.inf):
            record = self._withdraw(away.argmin())
        else:
            record = bank.record(t, self._state_at(x, t))
            self._clocks.note(record, labels["t"])
        if record["t"][0] != t or not same(record["state"][0, GIVEN], x):
            record["t"], record["state"] = t, self._state_at(x, t)
        if t > self._trail.now:
            self._trail.add(record["state"][0], t)
        self._planned = False
        outgrown = bank.add(record, y)
        if bank.drop_stuck(self.target_rmse) or outgrown:
            self._refit()

    def _configure(self, schema: Schema | None, given: dict[str, Any]) -> None:
        target, budget, gap = given.values()
        if target is None and budget is None:
            raise ValueError("give target_rmse, budget or both")
        target = None if target is None else positive("target_rmse", target)
        budget = None if budget is None else read_budget(budget)
        gap = None if gap is None else read_length("max_gap", gap)
        self._limits = Limits.of(schema, budget, gap) if schema else Limits()
        self._settings, self._planned = dict(zip(given, (target, budget, gap), strict=True)), False

    def _begin(self, schema: Schema) -> None:
        if self.schema is None:
            if schema.n_inputs > MAX_INPUTS:
                raise ValueError(f"x has {schema.n_inputs} inputs; the limit is {MAX_INPUTS}")
            self._configure(schema, self._settings)
            self.schema, self._trail = schema, Trail(schema.width)
            self._bank = Bank(schema.width, 0.0 if schema.origin is None else DAY / schema.unit)
            self._requests = self._bank.labels.copy()

    def _step(self, x: Floats, t: float, can_sample: bool) -> tuple[float, float, bool]:
        bank, trail = self._bank, self._trail
        if t < trail.now:
            if not trail.rewind(bank.territory, t):
                return *self.estimate(x, t), False
            for misdated in [time for time in self._pending if time > t]:
                self._cancel(misdated)
            self._clocks.spent = [time for time in self._clocks.spent if time <= t]
            self._planned = False
        pace, elapsed = self._plan(), t - trail.now
        state, running = trail.at(bank.territory, x, t)
        trail.add(state, t)
        mean, variance, doubt, relief = bank.estimate(state, t)
        free = can_sample and running
        pace.tick(elapsed, variance, relief, free)
        return mean, math.sqrt(pace.band * variance), free and pace.wants(t, doubt)

    def _request(self, x: Floats, t: float) -> None:
        record = self._bank.record(t, self._trail.state)
        self._plan().ask(record)
        requests = np.concatenate([self._requests, record])
        later = np.sort(np.concatenate([self._bank.labels["t"], requests["t"]]))[-MAX_PENDING:]
        self._hold(requests[requests["t"] >= later[0]])

    def _cancel(self, t: float) -> None:
        self._plan().refund(self._withdraw(self._pending.index(t)))

    def _deliver(self, x: Floats, y: float, t: float) -> None:
        self.update(x, y, t)
        # The warning comes last, so that a caller who turns it into an error loses nothing.
        if not self._warned and self._plan().out_of_reach:
            self._warned, reachable = True, self.status().rmse
            problem = f"target_rmse={self.target_rmse:g} cannot be reached by measuring"
            warnings.warn(f"{problem}: the reachable error is about {reachable:.3g}", stacklevel=3)

    def _recall(self, t: Any) -> tuple[Schema, Floats, float]:
        if self.schema is None or (x := self._trail.inputs(time := self.schema.time(t))) is None:
            return super()._recall(t)
        held = [r["state"][r["t"] == time, GIVEN] for r in (self._requests, self._bank.labels)]
        return self.schema, [*held[0], *held[1], x][0], time

    def _learn_rows(self, x: Floats, y: Floats, t: Floats) -> None:
        found = np.flatnonzero(~np.isnan(y))
        if (excess := len(found) - MAX_LABELS) > 0:  # older results are thinned out more
            ago = np.arange(MAX_LABELS)
            found = found[-1 - ago - (excess * (ago / ago[-1]) ** 3).astype(int)]
        kept, trail, known = set(found.tolist()), self._trail, self._trail.now
        for row, time in enumerate(t.tolist()):
            if time > known:
                trail.add(self._state_at(x[row], time), time)
            if row in kept:
                self._deliver(x[row], y.item(row), time)

    def _state_at(self, x: Floats, t: float) -> Floats:
        return self._trail.at(self._bank.territory, x, t)[0]

    def _withdraw(self, row: int) -> np.ndarray:
        record = self._requests[[row]]
        self._hold(np.delete(self._requests, row))
        return record

    def _hold(self, requests: np.ndarray) -> None:
        self._requests, self._pending, self._planned = requests, requests["t"].tolist(), False

    def _refit(self) -> None:
        self._bank.refit(self._trail, self.target_rmse)
        self._planned = False

    def _plan(self) -> Pace:
        if not self._planned:
            self._bank.expect(self._requests)
            samples = np.concatenate([self._bank.labels, self._requests])
            order = samples["t"].argsort(kind="stable")[: (samples["t"] <= self._trail.now).sum()]
            limits, target = self._limits, self.target_rmse
            self._pace = Pace(self._clocks, samples[order], self._bank, target, limits)
            self._planned = True
        return self._pace
