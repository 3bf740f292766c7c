"""Each method's replays of the record, at each rate of sampling."""

import math
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from driftbook import DEAL, replay
from driftbook.checks import Floats
from driftbook.lab.practice import as_numbers, moving_average, practice, schedule
from driftbook.lab.report.history import History
from driftbook.tables.options import number_or_text

OURS = "DEAL"
PRACTICE = "Practice"
AVERAGE = "Moving average"
BASELINE = "Baseline"
_MOST_INPUTS = (60, 8)  # practice tries all inputs up to the first number, and a short list


@dataclass
class Trial:
    """One method at one rate, run several times. Arrays have one column per known result."""

    method: str
    divisor: int | None  # of today's samples; None where the method sets its own rate
    estimates: Floats  # (settings, runs, results), from before each result was known
    sampled: list[np.ndarray]  # each run's rows
    budget: Any = None
    # Of DEAL's first run:
    learner: Any = None
    replayed: pd.DataFrame = field(default_factory=pd.DataFrame)
    warned: list[str] = field(default_factory=list)

    @property
    def samples(self) -> int:
        return round(float(np.mean([len(rows) for rows in self.sampled])))


def divisors(samples: int, n_rates: int) -> list[int]:
    """1 for today's rate, 2 for half, 3 for a third, and on to rates that leave ten samples.

    >>> divisors(170, 4), divisors(20, 4)
    ([1, 2, 3, 8], [1, 2, 3])
    """
    lowest = max(min(samples / 10, 2 * n_rates), 3)
    beyond_half = np.geomspace(3, lowest, n_rates - 2).round().astype(int)
    return sorted({1, 2, *beyond_half.tolist()})


def budget_for(history: History, samples: float) -> tuple[int, Any]:
    """A budget that allows about so many samples in the record, and no more.

    Its window is whole weeks or days where it can be, since labs work by the week.
    """
    span = history.span
    if history.is_dated:
        for days in (1, 7, 14, 28):
            window = pd.Timedelta(days=days)
            allowed = samples * (window / span)
            is_nearly_whole = allowed % 1 < 0.05 * allowed
            if 5 <= allowed <= 30 and is_nearly_whole and 4 * window <= span:
                return int(allowed), f"{days}D"
    allowed = max(min(int(samples / 4), 10), 1)
    window = span * (allowed / samples)
    if not history.is_dated:
        return allowed, number_or_text(f"{window:.3g}")
    unit = "h" if window > pd.Timedelta("1D") else "s"
    return allowed, f"{math.ceil(window / pd.Timedelta(1, unit))}{unit}"


def try_deal(history: History, divisor: int | None, settings: dict[str, Any], runs: int) -> Trial:
    """Replay DEAL as the monitor runs it, picking its own samples.

    Small accidents change its picks, and so its error. Each run after the first therefore starts
    one sample later, and has its clock moved as another time zone would move it.
    """
    known = np.isfinite(history.y)
    chances = np.flatnonzero(history.usable)
    trial = Trial(OURS, divisor, np.empty((1, runs, known.sum())), [], settings.get("budget"))
    for run in range(runs):
        can_sample = history.usable & known
        can_sample[: chances[min(run, len(chances) // 20)]] = False
        t = history.t + pd.Timedelta(hours=5 * run) if history.is_dated else history.t
        learner = DEAL(**settings)
        with warnings.catch_warnings(record=True, action="always") as caught:
            replayed = replay(learner, t, history.x, history.y, history.delay, can_sample)
        trial.estimates[0, run] = replayed["mean"][known]
        trial.sampled.append(np.flatnonzero(replayed.measured))
        if run == 0:
            trial.learner, trial.replayed = learner, replayed
            trial.warned = [str(each.message) for each in caught if each.category is UserWarning]
    return trial


def try_rivals(history: History, divisor: int, baseline: str | None) -> list[Trial]:
    """The usual methods under all their settings, on an even schedule with each starting offset."""
    n_offsets = min(round(divisor * history.usable.sum() / history.samples), 3)
    samples = round(history.samples / divisor)
    plans = [schedule(history.usable, samples, n / n_offsets) for n in range(n_offsets)]

    # These methods have no memory of the rows between results, so those can be skipped.
    known = np.flatnonzero(np.isfinite(history.y))
    t = history.t.iloc[known]
    y = history.y[known]
    delay = history.delay
    x = history.x.ffill().bfill().iloc[known]
    views = _views(t, x, y)
    runs: dict[str, list[Floats]] = {PRACTICE: [], AVERAGE: []}
    for plan in plans:
        rows = np.flatnonzero(np.isin(known, plan))
        runs[PRACTICE].append(np.vstack([practice(t, view, y, rows, delay) for view in views]))
        runs[AVERAGE].append(moving_average(t, y, rows, delay))
        if baseline is not None:
            own = x[baseline].to_numpy()
            corrected = own + moving_average(t, y - own, rows, delay)
            runs.setdefault(BASELINE, []).append(np.vstack([corrected, own]))
    return [Trial(method, divisor, np.stack(each, 1), plans) for method, each in runs.items()]


def try_baseline_alone(history: History, baseline: str) -> Trial:
    """The plant's own estimate, without any sample."""
    own = history.x[baseline].ffill().bfill().to_numpy()[np.isfinite(history.y)]
    return Trial(BASELINE, None, own[None, None], [np.zeros(0, int)])


def _views(t: pd.Series, x: pd.DataFrame, y: Floats) -> list[Floats]:
    """The sets of inputs that practice tries: by their correlation with y, and the time of day."""
    table = as_numbers(x.set_axis(range(x.shape[1]), axis=1)).to_numpy()
    centred = table - table.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    lengths[lengths == 0] = 1.0  # a constant input has a strength of zero
    strength = np.abs((y - y.mean()) @ centred) / lengths
    ranked = table[:, np.argsort(-strength, kind="stable")]
    views = [ranked[:, :n] for n in sorted({min(n, table.shape[1]) for n in _MOST_INPUTS})]
    if t.dtype.kind == "M":
        turn = 2 * np.pi * (t.dt.hour + t.dt.minute / 60).to_numpy() / 24
        views.append(np.c_[views[-1], np.cos(turn), np.sin(turn)])
    return views
