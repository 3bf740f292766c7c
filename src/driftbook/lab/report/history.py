"""A plant's exports as one record that every method can replay."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from driftbook.active.budget import read_budget
from driftbook.checks import Floats
from driftbook.lab.echoes import bridges
from driftbook.lab.exports import Exports
from driftbook.lab.report.suspects import find_suspects
from driftbook.lab.results import usual_step
from driftbook.softsensor.spec import Range
from driftbook.tables.options import listed
from driftbook.times import read_span

FEWEST_RESULTS = 10
_MOST_ROWS = 60_000  # a longer record is thinned
_THINNED_ROWS = 12_000


@dataclass
class History:
    """The rows of a running plant, in time order and indexed as in the sensors' file."""

    t: pd.Series
    x: pd.DataFrame
    y: Floats  # NaN where there is no result to believe
    usable: np.ndarray  # the rows at which a method may draw a sample
    stopped: pd.Series  # the times of the rows that were set aside
    delay: Any
    samples: int  # at today's rate
    is_dense: bool  # whether most rows have a result, so that the file does not show today's rate
    is_assumed: bool  # whether today's rate is our own guess
    suspects: pd.DataFrame  # t, result, expected, meant
    notes: list[str]

    @property
    def is_dated(self) -> bool:
        return self.t.dtype.kind == "M"

    @property
    def span(self) -> Any:
        return self.t.iloc[-1] - self.t.iloc[0]


def prepare(
    exports: Exports, is_open: np.ndarray, delay: Any, today: Any, baseline: str | None, bounds: Any
) -> History:
    """Put each result into its sensor row. `is_open` says which were drawn in the lab's hours."""
    t = exports.t
    running = exports.running.to_numpy()
    notes = list(exports.notes)
    _check_times(t)
    x = _useful_inputs(exports, baseline, notes)
    results = _joined_results(exports, is_open, notes)

    suspects = find_suspects(x.ffill().iloc[results.row], results.y.to_numpy())
    suspects.insert(0, "t", results.t[suspects.index])
    results.loc[suspects.index, "y"] = suspects.meant
    results["y"] = _within_bounds(results, bounds, notes)
    _check_variation(results.y)
    by_row = results.groupby("row").agg({"y": "mean", "is_open": "any"}).reindex(range(len(t)))
    y = by_row.y.to_numpy()
    usable = by_row.is_open.eq(True).to_numpy()

    is_dense = np.isfinite(y[running]).mean() > 0.5 and usable.sum() > 1000
    kept = np.ones(len(t), bool)
    if len(t) > _MOST_ROWS:
        every = len(t) // _THINNED_ROWS
        kept = np.arange(len(t)) % every == 0
        if not is_dense:
            kept[results.row] = True
        x = x.ffill()  # a tag that is logged seldom must not fall between the rows
        notes.append(f"replayed one row in {every}" + ("" if is_dense else ", and each result's"))
    stopped = t[kept & ~running]
    kept &= running
    t = t[kept]
    x = x[kept]
    y = y[kept]
    usable = usable[kept]

    samples = int(min(usable.sum() // 10, 500) if is_dense else usable.sum())
    if today:
        samples = _todays_samples(today, t, int(usable.sum()))
    is_assumed = bool(is_dense and not today)
    return History(t, x, y, usable, stopped, delay, samples, is_dense, is_assumed, suspects, notes)


def _check_times(t: pd.Series) -> None:
    if t.empty:
        raise ValueError("the sensors' file has no rows")
    if t.nunique() == 1:
        raise ValueError(f"every row has the same time, {t.iloc[0]}")
    if t.dtype.kind != "M":
        return
    far = max(pd.Timedelta("180D"), 20 * usual_step(t))
    for end, inner in ((0, 1), (-1, -2)):
        if abs(t.iloc[end] - t.iloc[inner]) > far:
            raise ValueError(f"row {t.index[end]} stands alone at {t.iloc[end]}; is it mistyped?")


def _useful_inputs(exports: Exports, baseline: str | None, notes: list[str]) -> pd.DataFrame:
    x = exports.x
    if x.columns.empty:
        raise ValueError(f"no input is left. The reader {'; '.join(notes)}")
    if baseline is not None and baseline not in x:
        raise ValueError(f"baseline={baseline!r} is no estimate: it {exports.left_out[baseline]}")
    if baseline is not None and x[baseline].dtype == "category":
        raise ValueError(f"baseline={baseline!r} holds text, not numbers")
    for name in x:
        if x[name].isna().all():
            raise ValueError(f"the column {name!r} holds no numbers")
    constant = [name for name in x if name != baseline and _is_constant(x[name].dropna())]
    if 0 < len(constant) < x.shape[1]:
        notes.append(f"left out {constant}, as never changing")
        return x.drop(columns=constant)
    return x


def _is_constant(column: pd.Series) -> bool:
    return bool((column == column.iloc[0]).all())


def _joined_results(exports: Exports, is_open: np.ndarray, notes: list[str]) -> pd.DataFrame:
    """The results that have a sensor row, from a running plant."""
    results = exports.results.assign(is_open=is_open)
    if results.row.hasnans:
        unmatched = results.row.isna().sum()
        notes.append(f"left out {unmatched:,} results that have no sensor row shortly before them")
    results = results.dropna(subset="row").astype({"row": int})
    ran = exports.running.to_numpy()[results.row]
    if not exports.running.all():
        notes.append(
            f"set aside {(~exports.running).sum():,} rows and {(~ran).sum():,} results, as the "
            "plant was not running"
        )
    results = results[ran]
    if len(results) > exports.running.sum() / 2:
        is_bridge = bridges(results.t, results.y)
        if is_bridge.any():
            notes.append(f"left out {is_bridge.sum():,} values on straight lines, as interpolated")
        results = results[~is_bridge]
    results = results.reset_index(drop=True)
    if not results.is_open.all():
        closed = (~results.is_open).sum()
        notes.append(f"used {closed:,} results from outside the lab's hours only for scoring")
    if not results.row.is_unique:
        shared = results.row.duplicated().sum()
        notes.append(f"averaged {shared:,} results with another one of the same sensor row")
    n_usable = results.row[results.is_open].nunique()
    if n_usable < FEWEST_RESULTS:
        raise ValueError(
            f"only {n_usable} results have a sensor row and fall in the lab's hours; at least "
            f"{FEWEST_RESULTS} must. The reader {'; '.join(notes) or 'changed nothing'}"
        )
    _check_variation(results.y)
    return results


def _within_bounds(results: pd.DataFrame, bounds: Any, notes: list[str]) -> pd.Series:
    """The results' values, with NaN for those that y cannot have."""
    is_outside = results.y.notna() & ~results.y.between(*Range.of(bounds))
    if is_outside.any():
        first = results[is_outside].iloc[0]
        notes.append(
            f"left out {is_outside.sum():,} results outside bounds={bounds}; the first is "
            f"{first.y:g}, drawn at {first.t}"
        )
    return results.y.mask(is_outside)


def _check_variation(y: pd.Series) -> None:
    if not y.std() > 1e-12 * y.abs().max():
        raise ValueError("the target (almost) never changes, so there is nothing to estimate")


def _todays_samples(today: Any, t: pd.Series, available: int) -> int:
    number, window = read_budget(listed(today))
    length = read_span("today's window", window, timestamps=t.dtype.kind == "M")
    samples = round(number * (t.iloc[-1] - t.iloc[0]) / length)
    if not FEWEST_RESULTS <= samples <= available:
        raise ValueError(
            f"today={today!r} is {samples} samples; it must be {FEWEST_RESULTS} to {available}"
        )
    return samples
