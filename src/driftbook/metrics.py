"""Scores for errors and for replayed runs."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from driftbook.checks import Floats


def rms(errors: ArrayLike) -> float:
    """The root of the mean of the squares, which for errors is their RMSE.

    It is NaN if an error is missing, or if there are none.

    >>> rms([1, -7])
    5.0
    """
    values = np.asarray(errors, float).ravel()
    if len(values) == 0:
        return math.nan
    return math.sqrt(values @ values / len(values))


def best_setting(errors: Floats) -> int:
    """Which of a method's settings has the least RMSE in hindsight.

    `errors` has one entry for each setting along its first axis.

    >>> best_setting(np.array([[0, 3], [2, -2]]))
    1
    """
    return int(np.argmin([rms(of_setting) for of_setting in errors]))


def run_rmse(run: pd.DataFrame, *, before: bool = False) -> float:
    """The root mean squared error (RMSE) of a run from `replay`, in y's units.

    By default a measured step has an error of zero. With `before=True`, every step scores the
    estimate that was made before measuring. So does a run whose results were delayed.

    Rows without a y are left out, and so are those before the learner's first estimate. A missing
    estimate after that makes the RMSE NaN.
    """
    return summarise(run)["rmse_before" if before else "rmse"]


def summarise(run: pd.DataFrame) -> dict[str, float]:
    """A replayed run in five numbers.

    `measurements`, `rmse` and `rmse_before` cover the whole run (see `run_rmse`).
    `late_measurements` and `late_rmse` cover the second half of its rows.
    """
    y = run["y"].to_numpy()
    mean = run["mean"].to_numpy()
    measured = run["measured"].to_numpy()
    before = mean - y
    after = before if run.attrs.get("delayed") else np.where(measured, 0.0, before)
    has_begun = np.logical_or.accumulate(~np.isnan(mean))
    scored = has_begun & ~np.isnan(y)
    half = len(y) // 2
    return {
        "measurements": int(np.count_nonzero(measured)),
        "rmse": rms(after[scored]),
        "rmse_before": rms(before[scored]),
        "late_measurements": int(np.count_nonzero(measured[half:])),
        "late_rmse": rms(after[half:][scored[half:]]),
    }


def measurements_needed(measurements: ArrayLike, rmse: ArrayLike, errors: ArrayLike) -> Floats:
    """How many measurements a method needs to reach each error e in `errors`.

    This is M(e) in the DEAL paper's Definition 2.

    `measurements` and `rmse` hold one mean per setting of the method. The settings are walked from
    cheapest to dearest, and log M is interpolated in RMSE where the curve first crosses e. If the
    cheapest setting is already at or below e, its cost stands. If none reaches e, M is NaN.
    Several curves can be stacked: (curves, settings) gives (curves, errors).

    >>> measurements_needed([10, 1000], [0.5, 0.1], [0.6, 0.3, 0.05]).round(1).tolist()
    [10.0, 100.0, nan]
    """
    cost = np.asarray(measurements, float)
    error = np.asarray(rmse, float)
    order = np.lexsort((error, cost))
    cost = np.take_along_axis(cost, order, axis=-1)
    error = np.take_along_axis(error, order, axis=-1)
    wanted = np.atleast_1d(np.asarray(errors, float))

    reached = error[..., None, :] <= wanted[..., None]
    first = reached.argmax(axis=-1)
    previous = np.maximum(first - 1, 0)
    cost_above = np.take_along_axis(cost, previous, axis=-1)
    error_above = np.take_along_axis(error, previous, axis=-1)
    cost_below = np.take_along_axis(cost, first, axis=-1)
    error_below = np.take_along_axis(error, first, axis=-1)
    drop = error_above - error_below
    share = np.divide(error_above - wanted, drop, out=np.zeros(drop.shape), where=drop > 0)
    needed = cost_above * (cost_below / cost_above) ** share
    return np.where(reached.any(axis=-1), needed, np.nan)


def saved_data(baseline: Any, competitor: Any, errors: ArrayLike) -> Floats:
    """The share of the baseline's measurements that the competitor saves, at each error e.

    This is the DEAL paper's Definition 2, (M_b(e) − M_c(e)) / M_b(e), where M is
    `measurements_needed`. It is NaN where either side never reaches e.

    Each side is a table or dict with, per setting, the mean `measurements` and mean `rmse`.
    """
    base, ours = (
        measurements_needed(curve["measurements"], curve["rmse"], errors)
        for curve in (baseline, competitor)
    )
    return (base - ours) / base
