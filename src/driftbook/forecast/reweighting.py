"""What all methods share that adapt by weighting past periods."""

from abc import abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from driftbook.checks import Floats
from driftbook.forecast.forecasters import fit_and_predict
from driftbook.forecast.history import MAX_PERIODS, Calendar, History, Ints, Rows
from driftbook.forecast.losses import LOSSES, Loss
from driftbook.forecast.proxy import Tasks
from driftbook.forecast.ridge import pack, predict
from driftbook.forecast.rolling import Method
from driftbook.times import read_times

_STRENGTHS = (0.25, 0.5, 0.75, 0.9, 1.0)
_CHECKS = 32  # training tasks on which the caller's forecaster is fitted, for each strength
_BATCH = 128  # test tasks that are weighted at once

# Standard errors that a gain needs. The weights are made for ridge, and a small gain that another
# forecaster shows on a short history tends to turn into a loss as the history grows.
EVIDENCE_FOR_RIDGE = 1.5
EVIDENCE_FOR_OTHERS = 2.5


class Gain(NamedTuple):
    """A fall in the mean loss over some tasks: in percent, and in standard errors."""

    gain: float
    evidence: float

    @classmethod
    def between(cls, before: Floats, after: Floats) -> "Gain":
        size = np.abs(before).mean() or 1.0
        percent = pd.Series(100 * (before - after) / size)
        # The floor keeps rounding error from passing for evidence.
        return cls(percent.mean(), percent.mean() / (percent.sem() + 1e-6))


def checked_rows(tasks: Tasks) -> Ints:
    """The positions of the few tasks, evenly spread, on which the caller's forecaster is tried."""
    evenly_spaced = np.linspace(0, len(tasks.numbers) - 1, _CHECKS)
    return np.unique(evenly_spaced.round().astype(int))


class Reweighting(Method):
    """Retrain each period on the rows in memory, with one weight for each past period.

    Learned weights w are mixed with equal ones, as 1 − s + s·w. The strength s is the one that
    helps the forecaster most on the training tasks, after allowing for chance; it may be 0.
    """

    def __init__(self, *, loss: str = "mse", resample: bool = False, seed: int = 0) -> None:
        super().__init__(loss=loss)
        self.resample = resample
        self.seed = seed
        self._schedule: tuple[Any, Any, int] | None = None
        self._next: tuple[Calendar, Floats] | None = None

    def learn(self, tasks: Tasks, loss: Loss) -> Floats | None:
        """Set the parameters. Return log weights for `tasks` if their strength is to be chosen."""
        return None

    @abstractmethod
    def logits(self, tasks: Tasks) -> Floats:
        """Log weights up to a constant, shape (tasks, memory)."""

    def weigh(self, tasks: Tasks) -> Floats:
        """The weights that the forecaster gets, shape (tasks, memory)."""
        return tasks.weights(self.logits(tasks), self.strength_)

    def fit(
        self,
        t: Any,
        X: Any,
        y: Any,
        *,
        period: Any,
        horizon: Any = 0,
        memory: int | None = None,
        model: Any = None,
    ) -> Self:
        """Learn the weights for the next period, which starts when the last label becomes known.

        The arguments are those of `backtest`, but by default the memory holds the whole history.
        Give the `model` that will get the weights: those that help ridge can harm another.
        """
        rows = Rows.read(t, X, y)
        calendar = rows.calendar_after(period, horizon)
        history = History(rows, calendar, MAX_PERIODS if memory is None else memory)
        self.require_history(history)
        self._tune(history, model)
        return self._weigh_next(history)

    def advance(self, t: Any, X: Any, y: Any) -> Self:
        """Move on to the period after the last label of these rows, without tuning again.

        Pass the whole history, not only the new rows. All that `fit` or `backtest` chose is kept,
        so the weights are those of the method that was tested.
        """
        if self._schedule is None:
            raise ValueError("call fit or backtest before advance")
        period, horizon, memory = self._schedule
        rows = Rows.read(t, X, y)
        return self._weigh_next(History(rows, rows.calendar_after(period, horizon), memory))

    def sample_weight(self, t: Any) -> Floats:
        """The next period's training weight for a row at each time in `t`.

        The weights average 1 over the labelled rows in memory. Older rows get 0, and rows after
        the last label get the newest period's weight.
        """
        if self._next is None:
            raise ValueError("call fit or advance before sample_weight")
        calendar, by_age = self._next
        times = read_times(t)
        if isinstance(times, pd.DatetimeIndex) != isinstance(calendar.origin, pd.Timestamp):
            raise ValueError("t must be the same kind of time as in fit: numbers or timestamps")
        age = np.clip(-calendar.arrival(times), 0, len(by_age))
        return self._drawn(np.append(by_age, 0.0)[age], task=0)

    def forecast(self, history: History, model: Any) -> Floats:
        self._tune(history, model)
        numbers, starts = np.unique(history.task[history.test], return_index=True)
        tests = np.split(history.test, starts[1:])
        weights = []
        predictions = []
        for first in range(0, len(numbers), _BATCH):
            batch = slice(first, first + _BATCH)
            tasks = Tasks(history, history.with_data(numbers[batch]))
            weights.append(self.weigh(tasks))
            predictions += self._predict(tasks, weights[-1], tests[batch], model)
        index = pd.Index([history.calendar.start(task) for task in numbers], name="start")
        self.weights_ = pd.DataFrame(np.vstack(weights), index).rename_axis(columns="age")
        return np.concatenate(predictions)

    def _weigh_next(self, history: History) -> Self:
        (by_age,) = self.weigh(Tasks(history, np.array([0])))
        self._next = (history.calendar, by_age)
        return self

    def _tune(self, history: History, model: Any) -> None:
        self._schedule = (history.calendar.period, history.calendar.horizon, history.memory_asked)
        self._next = None
        self.strength_ = 1.0
        if self.periods_needed == 1:  # the method has nothing to learn
            return
        tasks = Tasks(history, history.training_tasks)
        loss = LOSSES[self.loss](history)
        logits = self.learn(tasks, loss)
        if logits is not None:
            like_ridge = getattr(model, "gains_like_ridge", False)
            self._validate(tasks, logits, loss, None if like_ridge else model)

    def _validate(self, tasks: Tasks, logits: Floats, loss: Loss, model: Any) -> None:
        """Raise the strength for as long as the gain grows and stands clear of chance."""
        needed = EVIDENCE_FOR_RIDGE
        if model is not None:
            needed = EVIDENCE_FOR_OTHERS
            checked = checked_rows(tasks)
            tasks = Tasks(tasks.history, tasks.numbers[checked])
            logits = logits[checked]

        equal = self._losses(tasks, tasks.equal_weights, loss, model)
        self.strength_ = 0.0
        tried = {0.0: Gain(0.0, 0.0)}
        for strength in _STRENGTHS:
            losses = self._losses(tasks, tasks.weights(logits, strength), loss, model)
            found = Gain.between(equal, losses)
            tried[strength] = found
            if not (found.gain > tried[self.strength_].gain and found.evidence > needed):
                break
            self.strength_ = strength
        self.validation_ = pd.DataFrame(tried.values(), pd.Index(tried, name="strength"))

    def _losses(self, tasks: Tasks, weights: Floats, loss: Loss, model: Any) -> Floats:
        """The forecaster's loss on each of some training tasks."""
        if model is None:
            return tasks.losses(weights, loss)
        history = tasks.history
        tests = [history.past[history.task[history.past] == task] for task in tasks.numbers]
        predictions = self._predict(tasks, weights, tests, model)
        losses = [
            loss.of_predictions(history.t[rows], history.y[rows], prediction)
            for rows, prediction in zip(tests, predictions, strict=True)
        ]
        return np.array(losses)

    def _predict(self, tasks: Tasks, weights: Floats, tests: list[Ints], model: Any) -> list:
        """For each task, fit the forecaster with its weights and predict its rows in `tests`."""
        history = tasks.history
        pooled = tasks.pool(weights)
        predictions = []
        for k, (task, test) in enumerate(zip(tasks.numbers, tests, strict=True)):
            if model is not None:
                train, by_row = self._training_rows(history, task, weights[k])
                predictions.append(fit_and_predict(model, history, train, by_row, test))
                continue
            if self.resample:
                train, by_row = self._training_rows(history, task, weights[k])
                design = history.design(train)
                pooled[k] = pack(((design.T * by_row) @ design)[None])
            scaled = predict(pooled[k], tasks.penalty[k], history.design(test))
            predictions.append(history.unscale(scaled))
        return predictions

    def _training_rows(self, history: History, task: int, by_age: Floats) -> tuple[Ints, Floats]:
        """The rows in a task's memory that have any weight, and their weights."""
        rows = history.rows_in_memory(task)
        weights = self._drawn(by_age[task - history.arrival[rows]], task)
        return rows[weights > 0], weights[weights > 0]

    def _drawn(self, weights: Floats, task: int) -> Floats:
        """With `resample`, how often each row is drawn. Without it, the weights as they are."""
        if not (self.resample and weights.any()):
            return weights
        rng = np.random.default_rng([self.seed, abs(task)])
        return rng.multinomial(np.count_nonzero(weights), weights / weights.sum()).astype(float)
