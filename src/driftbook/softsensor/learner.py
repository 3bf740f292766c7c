"""`DEAL(...)`: the interface that joins the record, the model and the plan."""

import math
import os
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from driftbook.active.learner import Learner
from driftbook.active.paper import PaperDEAL
from driftbook.active.saving import read_state, write_state
from driftbook.active.schema import DAY, Schema
from driftbook.checks import Floats, flags
from driftbook.softsensor import calibration, explain, saved
from driftbook.softsensor.calibration import Status
from driftbook.softsensor.goals import Goals
from driftbook.softsensor.limits import ALMOST, Limits
from driftbook.softsensor.model import Model
from driftbook.softsensor.plan import Plan
from driftbook.softsensor.policies import Policy, Step
from driftbook.softsensor.record import MAX_ROWS, Cells, Record, Sample
from driftbook.softsensor.spec import Range, off_spec_probability, reachable
from driftbook.softsensor.tuning import Tuning

MAX_INPUTS = 500


def _goal(name: str) -> Any:
    """A property for one of the `Goals`, which is checked whenever it is assigned."""
    return property(
        lambda self: getattr(self._goals, name),
        lambda self, value: self._adopt(replace(self._goals, **{name: value}), self.schema),
    )


def _check_result(y: float, goals: Goals, where: str = "") -> None:
    if not math.isfinite(y):
        raise ValueError(f"the result y={y}{where} is NaN or infinite")
    low, high = Range.of(goals.bounds)
    if y < low or y > high:
        raise ValueError(f"the result y={y:g}{where} is outside bounds={goals.bounds}")


class DEAL(Learner):
    """Estimate y from x at every step, and say when a measurement is worth taking.

    It takes inputs, y and time in any units, and uses no random numbers. An input may be a word,
    or NaN where it is missing. Give a target, a budget or both. The first six parameters can be
    assigned again later.

    Parameters
    ----------
    target_rmse
        The root mean squared error to keep to, in y's units. Like the band, it refers to what a
        measurement would read, noise included. A target that is still out of reach after 80
        results gets one `UserWarning`.
    budget
        (requests, window): never more requests than that in any window, such as "7D" or a number.
        Alone, it is spent for the least error. With a target, it is a cap. Fewer than six requests
        in a window are spread evenly, since there is no room to save or borrow one.
    max_gap
        The longest time without a sample, for as long as the lab is open and the feed is up.
    baseline
        The input that holds the plant's existing estimate of y. The learner starts from it, and
        learns its error. Give its name, or its position if the inputs have no names.
    bounds
        (low, high): what y can be. None leaves an end open. Estimates and intervals stay inside,
        and a result outside is refused.
    spec
        (low, high): what y should be. Samples then go where y may be off specification.
    policy
        An object whose `worth(step)` decides when to ask, in place of the learner's own policy.
    tuning
        Other tuned numbers, or other members, as a `driftbook.softsensor.Tuning`.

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

    With a `baseline` there is an estimate before the first result, and `bounds` hold it in:

    >>> learner = DEAL(budget=(10, 168), baseline="equation", bounds=(0, 100))
    >>> [learner.predict_one({"flow": 3, "equation": value}, t=0) for value in (97.5, 101.0)]
    [97.5, 100.0]
    """

    paper = PaperDEAL
    takes_messy_inputs = True
    target_rmse = _goal("target_rmse")
    budget = _goal("budget")
    max_gap = _goal("max_gap")
    baseline = _goal("baseline")
    bounds = _goal("bounds")
    spec = _goal("spec")

    def __init__(
        self,
        target_rmse: float | None = None,
        budget: Any = None,
        *,
        max_gap: Any = None,
        baseline: Any = None,
        bounds: Any = None,
        spec: Any = None,
        policy: Policy | None = None,
        tuning: Tuning | None = None,
    ) -> None:
        super().__init__()
        self.memo: dict[str, Any] = {}
        self._policy = policy
        self._record = Record()
        self._model = Model(self._record, tuning or Tuning())
        self._plan: Plan | None = None
        self._history: list[Sample] | None = None
        self._steps = 0
        self._warned = False
        self._taking: tuple[Cells, Step] | None = None  # the step that the hooks are asked about
        self._adopt(Goals(target_rmse, budget, max_gap, baseline, bounds, spec), None)

    # ---- One step

    def _step(self, x: Cells, t: float, can_sample: bool) -> tuple[float, float, bool]:
        """Take a row, estimate y, and decide. The hard limits come first, and then `wants`."""
        is_in_order = self._admit(t)
        plan = self._current_plan()
        step = self._look(x, t, can_sample, keep=is_in_order)
        self._steps += 1
        self._taking = x, step
        try:
            mean, std = self.estimate(x, t)
            if not (is_in_order and can_sample) or plan.gate.vetoes(t):
                return mean, std, False
            # One odd row is no outage, and no reason to break `max_gap`.
            is_due = plan.gate.forces(t, step.totals.row_gap)
            if is_due and (step.usable or self._record.was_usable_before()):
                return mean, std, True
            return mean, std, bool(self.wants(x, t))
        finally:
            self._taking = None

    def estimate(self, x: Cells, t: float) -> tuple[float, float]:
        step = self._step_at(x, t)
        return step.mean, step.std

    def wants(self, x: Cells, t: float) -> bool:
        """Hook: whether a sample is worth taking. The budget and `max_gap` overrule the answer."""
        step = self._step_at(x, t)
        policy = self._current_plan().policy if self._policy is None else self._policy
        return policy.worth(step) >= ALMOST

    def update(self, x: Cells, y: float, t: float) -> None:
        """Hook: take in a result. One for the same t and x replaces the first."""
        schema, x = self._read_hook(x)
        _check_result(y, self._goals)
        self._begin(schema)
        if self._history is not None:  # `learn_many` hands all its results to the model at once
            if sample := self._note_result(x, y, t):
                self._history.append(sample)
            return
        if t > self._record.now:
            self._keep_rows_bounded()
            self._add_row(x, t, is_open=False)
            self._model.follow(x, t)
        sample = self._note_result(x, y, t)
        if sample:
            self._model.learn(sample)
        self._after_news()

    # ---- Other news

    def learn_many(
        self, x: Any, y: Any, t: Any, requested: Any = False, can_sample: Any = True
    ) -> None:
        """Learn from history, one row per step, with y NaN where there is no result.

        Nothing is requested for these rows. `requested` marks those at which a request was made
        at the time: they count against the budget. `can_sample` marks those at which the lab was
        open. Each is True or False, once or for each row.
        """
        schema, _, inputs, results, times = self._read_rows(x, y, t)
        asked = flags("requested", requested, len(times)).tolist()
        opened = flags("can_sample", can_sample, len(times)).tolist()
        for row in np.flatnonzero(~np.isnan(results)).tolist():
            _check_result(results.item(row), self._goals, f" at row {row}")
        self._begin(schema)

        record = self._record
        samples: list[Sample] = []
        self._history = samples
        try:
            for row, time in enumerate(times.tolist()):
                if time > record.now:
                    self._add_row(inputs[row].copy(), time, opened[row])
                if asked[row] and not record.has_request(time):
                    record.request(time, inputs[row].copy())
                if not math.isnan(results[row]):
                    self.update(inputs[row], results.item(row), time)
        finally:
            self._history = None
            self._model.learn_history(samples)
            self._after_news()

    def retract(self, t: Any) -> None:
        """Forget what was learned from the sample drawn at time `t`. Its budget stays spent."""
        found = self._record.samples_at(self.schema.time(t)) if self.schema else []
        answered = [sample for sample in found if sample.state == "answered"]
        if not answered:
            raise ValueError(f"no label from t={t} is among those that the learner still holds")
        for sample in answered:
            self._record.retract(sample)
        self._model.refit()
        self._after_news()

    def declare_change(self, t: Any) -> None:
        """Say that the process or a sensor changed at time `t`, which may be past or planned."""
        if self.schema is None:
            raise ValueError("the learner has no clock yet; declare a change after its first step")
        self._record.changes = sorted({*self._record.changes, self.schema.time(t)})
        self._model.refit()
        self._after_news()

    # ---- What it knows

    @property
    def last_step(self) -> Any:
        """The time of the newest step or result, or None before the first."""
        if self.schema is None or not self._record.times:
            return None
        return self.schema.caller_time(self._record.now)

    @property
    def declared_changes(self) -> list[Any]:
        """The times that were given to `declare_change`."""
        return [self.schema.caller_time(t) for t in self._record.changes] if self.schema else []

    def status(self) -> Status:
        """The recent error as `rmse`, with `low` and `high` for its 95% interval.

        Every result counts, a mistyped one too. Correct or `retract` it to take it out. It is the
        error while the feed works: during an outage, see the band.
        """
        model = self._model
        if model.scales is None:
            return Status()
        return calibration.status(self._current_plan().errors, model.scales.spread, model.tuning)

    def off_spec_probability(self, x: Any, t: Any) -> float:
        """The probability that a sample drawn now would be outside `spec`. Changes nothing.

        Examples
        --------
        >>> learner = DEAL(budget=(1, 10), spec=(None, 4.0))
        >>> learner.learn_many([0, 5, 1, 4, 2, 3] * 3, [0.1, 4.9, 1, 4.1, 2, 2.9] * 3, range(18))
        >>> [round(learner.off_spec_probability(x, t=18)) for x in (2, 5)]
        [0, 1]
        """
        if self._spec is None:
            raise ValueError("off_spec_probability needs a specification: give spec=(low, high)")
        return float(off_spec_probability(self._spec, *self.predict_dist_one(x, t)))

    def drivers(self) -> pd.DataFrame:
        """Which inputs move the estimate, most important first. It is no proof of cause.

        `share` is an input's part in the estimate's variation, and inputs that move together
        divide theirs. `dead_time` is how much later y answers. Both are NaN during the warm-up.

        Examples
        --------
        >>> x = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 2)), columns=["a", "b"])
        >>> y = x.b.shift(3).where(x.index % 10 == 0)
        >>> learner = DEAL(budget=(1, 10))
        >>> learner.learn_many(x, y, x.index)
        >>> learner.drivers().round(1).loc["b"].to_dict()
        {'share': 1.0, 'dead_time': 3.0}
        """
        return explain.drivers(self._model, self.schema)

    def findings(self) -> pd.DataFrame:
        """What the learner doubts or discounts, oldest first: the time `t`, `what` and `why`.

        `what` is "outlier", "jump", "stuck input", "missing input", "words in input" or "misdated
        rows". Nothing here is final: a finding goes when later results explain it.

        Examples
        --------
        >>> learner = DEAL(budget=(1, 10))
        >>> learner.learn_many(range(8), [80, 81, 83, 83, 8.4, 85, 86, 88], range(8))
        >>> learner.findings()[["t", "what"]].values.tolist()
        [[4.0, 'outlier']]
        """
        return explain.findings(self._model, self.schema)

    def members(self, x: Any, t: Any) -> pd.DataFrame:
        """Each member's `weight` and its own `estimate`. It is empty during the warm-up."""
        _, inputs, time = self._read(x, t)
        return explain.members(self._model, inputs, time)

    def history(self) -> tuple[pd.DataFrame, pd.Series, list[Any]]:
        """The rows that are still held, the results, and the times of the requests."""
        return explain.history(self._record, self.schema)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the learner to `path`, atomically: see :doc:`/reference/saved_format`."""
        if self._policy is not None:
            raise ValueError("a learner with a schedule or a policy of your own cannot be saved")
        parts = saved.Parts(self._goals, self.schema, self._model, self._warned, self.memo)
        write_state(path, saved.dump(parts))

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
            parts = saved.restore(state)
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is damaged: {error!r}") from error
        learner = cls(parts.goals.target_rmse, parts.goals.budget)
        learner.schema, learner.memo, learner._warned = parts.schema, parts.memo, parts.warned
        learner._model, learner._record = parts.model, parts.model.record
        learner._adopt(parts.goals, parts.schema)
        learner._after_news()
        return learner

    # ---- The parts of a step

    def _admit(self, t: float) -> bool:
        """Whether a step is in order. An early one is not, unless the rows were misdated."""
        record = self._record
        if t < record.now:
            if not record.take_early_step(t):
                return False
            self._model.rebuild()
            self._plan = None
        elif record.early_steps:
            record.early_steps = []
        self._keep_rows_bounded()
        model = self._model
        if model.scales and record.totals and record.totals[-1].row_gap < model.scales.step / 2:
            self._refit_if_rows_come_faster()
        return True

    def _refit_if_rows_come_faster(self) -> None:
        if self._model.has_new_step():
            self._model.refit()
            self._plan = None

    def _keep_rows_bounded(self) -> None:
        record = self._record
        if len(record.times) > MAX_ROWS:
            record.thin_rows(record.working + record.pending)
            self._model.rebuild()
            self._plan = None

    def _current_plan(self) -> Plan:
        if self._plan is None or self._record.now >= self._plan.until:
            self._model.expect_pending()
            self._plan = Plan(self._model, self._limits, self.target_rmse, self._spec is not None)
        return self._plan

    def _step_at(self, x: Cells, t: float) -> Step:
        if self._taking and self._taking[0] is x and self._taking[1].t == t:
            return self._taking[1]
        return self._look(self._read_hook(x)[1], t, can_sample=True, keep=False)

    def _look(self, x: Cells, t: float, can_sample: bool, keep: bool) -> Step:
        """Everything about one step. With `keep`, it also becomes the record's newest row."""
        record, model, band_factor = self._record, self._model, self._current_plan().band_factor
        mean, variance, reducible, bought, usable = model.look(x, t, keep)
        low, high = self._bounds
        if mean < low or mean > high:
            mean = low if mean < low else high
        std = math.sqrt(band_factor * variance)
        off_spec = 0.0
        if self._spec and model.scales:
            off_spec = float(off_spec_probability(self._spec, mean, std))

        accuracy = None
        if model.scales and usable:  # no sample can mend the estimates of a shutdown
            # No error that goes on for long can be much above y's own spread.
            accuracy = (min(variance, model.scales.spread**2), bought)
        totals = record.totals_after(t, self._limits.window, can_sample and usable, accuracy)
        if keep:
            record.add_row(t, x.copy(), totals)
            self._reducible = reducible if model.scales else None
        return Step(self._steps, t, totals, mean, std, reducible, off_spec, usable)

    def _add_row(self, x: Cells, t: float, is_open: bool) -> None:
        totals = self._record.totals_after(t, self._limits.window, is_open, None)
        self._record.add_row(t, x, totals)

    def _note_result(self, x: Cells, y: float, t: float) -> Sample | None:
        """Put a result in the record. Return its sample if the model has yet to learn from it."""
        earlier = self._record.earlier_result(t, x)
        if earlier is None:
            return self._record.answer(t, x, y)
        if earlier.y != y:
            earlier.y = y
            if earlier in self._record.working:
                self._model.refit()
        return None

    def _after_news(self) -> None:
        self._record.forget_oldest(self._limits.allowed or 0)
        self._pending = [sample.t for sample in self._record.pending]
        self._plan = None

    def _adopt(self, goals: Goals, schema: Schema | None) -> None:
        """Take on these goals. Nothing changes if they do not suit each other or the stream."""
        if goals.target_rmse is None and goals.budget is None and self._policy is None:
            raise ValueError("give target_rmse, budget or both")
        for sample in self._record.samples if goals.bounds else ():
            if sample.state == "answered":
                _check_result(sample.y, goals, ", which the learner holds,")
        limits, baseline = Limits(), None
        if schema:
            limits = Limits.of(schema, goals.budget, goals.max_gap)
            baseline = goals.baseline_position(schema)
        if self._warned and goals.target_rmse != self.target_rmse:
            self._warned = False
        self._goals, self._limits, self._plan = goals, limits, None
        self._bounds = Range.of(goals.bounds)
        self._spec = reachable(Range.of(goals.spec), self._bounds) if goals.spec else None
        self._model.assume(goals.target_rmse, baseline)

    def _read_hook(self, x: Any) -> tuple[Schema, Cells]:
        """Check an x that was passed straight to a hook. Its clock is the learner's own."""
        schema = self.schema or Schema.of(x, 0.0, self.timestamp_unit, messy=True)
        return schema, schema.inputs(x)

    # ---- What `Learner` and `replay` call

    def _read(self, x: Any, t: Any) -> tuple[Schema, Cells, float]:
        schema, inputs, time = super()._read(x, t)
        if self.schema is None:
            # A baseline gives an estimate before any call has fixed the stream's shape.
            self._model.assume(self.target_rmse, self._goals.baseline_position(schema))
        return schema, inputs, time

    def _check_inputs(self, schema: Schema) -> None:
        if schema.n_inputs > MAX_INPUTS:
            raise ValueError(f"x has {schema.n_inputs} inputs; the limit is {MAX_INPUTS}")

    def _begin(self, schema: Schema) -> None:
        if self.schema is None:
            self._adopt(self._goals, schema)
            self.schema = schema
            self._model.day = 0.0 if schema.origin is None else DAY / schema.unit

    def _request(self, x: Cells, t: float) -> None:
        sample = self._record.request(t, self._record.inputs[-1], self._reducible)
        self._model.note_request(sample)
        self._after_news()

    def _cancel(self, t: float) -> None:
        self._record.cancel(t)
        self._after_news()

    def _deliver(self, x: Cells, y: float, t: float) -> None:
        self.update(x, y, t)
        # The warning comes last, so that a caller who turns it into an error loses nothing.
        if self.target_rmse and not self._warned and self._policy is None:
            self._warned = self._current_plan().out_of_reach
            if self._warned:
                warnings.warn(
                    f"target_rmse={self.target_rmse:g} cannot be reached by measuring: "
                    f"the reachable error is about {self.status().rmse:.3g}",
                    stacklevel=3,
                )

    def _recall(self, t: Any) -> tuple[Schema, Cells, float]:
        if self.schema is not None:
            time = self.schema.time(t)
            x = self._record.inputs_at(time)
            if x is not None:
                return self.schema, x, time
        return super()._recall(t)

    def _describe(self, mean: Floats, std: Floats) -> dict[str, Floats]:
        columns = super()._describe(mean, std)
        columns = {name: values.clip(*self._bounds) for name, values in columns.items()}
        if self._spec:
            columns["off_spec"] = off_spec_probability(self._spec, mean, std)
        return columns
