"""What a historian makes of lab results: it holds them, joins them by lines, and copies them."""

from itertools import pairwise

import numpy as np
import pandas as pd

from driftbook.checks import Floats
from driftbook.lab.results import usual_step

_ROWS_TO_JUDGE = 30_000
_FEWEST_SAMPLES = 10  # to call a coincidence a pattern


def is_held(lines: pd.DataFrame, t: pd.Series) -> bool:
    """Whether the target comes as often as the sensors' rows `t`, and most of its values repeat."""
    filled = lines.dropna(subset="y")
    if len(filled) < 2 or t.nunique() < 2 or filled.t.nunique() < 2:
        return False
    if usual_step(filled.t) > 1.5 * usual_step(t):
        return False
    filled = filled.drop_duplicates(["t", "y"])
    run_lengths = (filled.y != filled.y.shift()).cumsum().value_counts()
    return bool(run_lengths.median() > 1)


def is_interpolated(t: pd.Series, y: pd.Series) -> bool:
    """Whether the values lie on straight lines with sharp corners, to within their rounding."""
    judged = np.flatnonzero(y.notna())[:_ROWS_TO_JUDGE]
    clock, values = _filled(t.iloc[judged], y.iloc[judged])
    if len(values) < 3 * _FEWEST_SAMPLES:
        return False
    rounding = _rounding(values)
    steps = np.diff(clock)
    slopes = np.diff(values) / steps
    off_the_line = np.abs(np.diff(slopes)) * steps[1:]
    is_straight = off_the_line <= 3 * rounding[2:]
    if is_straight.mean() < 0.25:  # as for most sensors, which spares them the search for lines
        return False
    ends = _line_ends(clock, values, rounding)
    rises = np.diff(values[ends])
    lengths = np.diff(clock[ends])
    is_long = np.diff(ends) > 1
    if is_long.sum() < _FEWEST_SAMPLES:
        return False
    moves_on_lines = np.abs(rises[is_long]).sum() > 0.6 * np.abs(rises).sum()
    bends = np.diff((rises / lengths)[is_long])
    is_sharp = np.median(np.abs(bends) * lengths[is_long][1:]) > 8 * np.median(rounding)
    # A smooth curve is also straight over short stretches, but it keeps bending the same way.
    zigzags = np.mean(bends[1:] * bends[:-1] < 0) > 0.4
    return bool(moves_on_lines and is_sharp and zigzags)


def corners(t: pd.Series, y: pd.Series) -> pd.Series:
    """The results between which `y` was interpolated, each under the last row at or before it."""
    clock, values = _filled(t, y)
    rows = y.index[y.notna()]
    if len(values) < 3:
        return y[:0]
    ends = _line_ends(clock, values, _rounding(values))
    slopes = np.diff(values[ends]) / np.diff(clock[ends])
    steps = np.diff(ends)
    found = {}
    if rows[0] != y.index[0]:  # the line starts within the file
        found[rows[0]] = values[0]
    at = 1
    while at < len(ends) - 1:
        row = ends[at]
        found[rows[row]] = values[row]
        if steps[at] == 1 and at + 1 < len(steps) and slopes[at - 1] != slopes[at + 1]:
            # A sample between two rows cuts the corner. It lies where the two lines meet.
            share = (slopes[at] - slopes[at + 1]) / (slopes[at - 1] - slopes[at + 1])
            if 0 < share < 1:
                found[rows[row]] += slopes[at - 1] * share * (clock[row + 1] - clock[row])
            at += 1
        at += 1
    if rows[-1] != y.index[-1]:
        found[rows[-1]] = values[-1]
    return pd.Series(found, dtype=float)


def bridges(t: pd.Series, y: pd.Series) -> np.ndarray:
    """Among real results without gaps, the values that only bridge an outage by a straight line."""
    is_bridge = np.zeros(len(y), bool)
    if len(y) < _FEWEST_SAMPLES:
        return is_bridge
    clock, values = _filled(t, y)
    rounding = _rounding(values)
    # Unless the results scatter by far more than their last digit, they line up by chance.
    if np.median(np.abs(np.diff(values, 2))) > 20 * np.median(rounding):
        for start, end in pairwise(_line_ends(clock, values, rounding)):
            if end - start > 4 and values[start] != values[end]:
                is_bridge[start + 1 : end] = True
    return is_bridge


def copies_results(column: pd.Series, results: pd.DataFrame) -> bool:
    """Whether, at most drawing times, the column shows that result or one of the three before."""
    if results.y.nunique() <= 5 or column.dtype == "category":
        return False
    is_new = results.y.diff() != 0
    rows = results.row.to_numpy(int)
    for row in (rows, np.minimum(rows + 1, len(column) - 1)):
        shown = pd.Series(column.to_numpy()[row], results.index)
        equal = np.any([shown == results.y.shift(ago) for ago in range(4)], axis=0)
        if equal[is_new].mean() > 0.8:
            return True
    return False


def from_the_same_sample(t: pd.Series, x: pd.DataFrame, results: pd.DataFrame) -> list[str]:
    """The columns that get a new value when a sample is drawn, and hardly ever in between."""
    if len(results) < _FEWEST_SAMPLES:
        return []
    is_sampled = np.zeros(len(t), bool)
    is_sampled[results.row[results.y.diff() != 0].to_numpy(int)] = True
    is_dense = is_sampled.mean() > 0.5
    is_near = is_sampled.copy()
    if is_sampled.mean() < 1 / 3:  # a sample drawn between two rows may show in the second
        is_near[1:] |= is_sampled[:-1]
    n_pauses = np.sum(is_near[:-1] & ~is_near[1:])
    if n_pauses < _FEWEST_SAMPLES:
        return []
    found = []
    for name, column in x.items():
        is_new = _news(t, column)
        is_quiet_between = is_new[~is_near].mean() < 0.15 * is_new[is_near].mean()
        keeps_pace = is_new[is_near].sum() >= max(0.3 * is_sampled.sum(), _FEWEST_SAMPLES)
        if is_quiet_between and keeps_pace and is_near[is_new].mean() > 0.8:
            found.append(str(name))
    # If most inputs pause with a target that is nearly always there, it is the plant that stops.
    return [] if is_dense and len(found) > x.shape[1] / 2 else found


def _news(t: pd.Series, column: pd.Series) -> np.ndarray:
    """The rows at which a column says something new."""
    filled = column.dropna()
    if len(filled) < len(column) / 2:
        return column.notna().to_numpy()
    if column.dtype == "category":  # a shift's grade or crew may well change with each sample
        return np.zeros(len(column), bool)
    if is_interpolated(t, column):
        return column.index.isin(corners(t, column).index)
    return (filled != filled.shift()).reindex(column.index, fill_value=False).to_numpy()


def _filled(t: pd.Series, y: pd.Series) -> tuple[Floats, Floats]:
    """The times as rising numbers, and the values, of the rows that have one."""
    t = t[y.notna()]
    y = y.dropna()
    clock = t - t.min()
    if t.dtype.kind == "M":
        clock = clock.dt.total_seconds()
    if not t.is_unique:
        return np.arange(len(t), dtype=float), y.to_numpy()
    return clock.to_numpy(float), y.to_numpy()


def _rounding(values: Floats) -> Floats:
    """The unit of each value's last digit: by the column's decimals, or six significant digits."""
    decimals = next((n for n in range(12) if np.array_equal(values.round(n), values)), 12)
    return np.maximum(10.0**-decimals, np.minimum(1e-5 * np.abs(values), 1e-3 * values.std()))


def _line_ends(clock: Floats, values: Floats, rounding: Floats) -> np.ndarray:
    """Positions that cut the values into the longest straight lines, from left to right."""
    times = clock.tolist()
    heights = values.tolist()
    slack = (1.001 * rounding).tolist()
    ends = [0]
    lowest, highest = -np.inf, np.inf  # the slopes from the last end that pass all points since
    for at in range(1, len(times)):
        slope = (heights[at] - heights[ends[-1]]) / (times[at] - times[ends[-1]])
        if not lowest <= slope <= highest:
            ends.append(at - 1)
            lowest, highest = -np.inf, np.inf
        run = times[at] - times[ends[-1]]
        rise = heights[at] - heights[ends[-1]]
        lowest = max(lowest, (rise - slack[at]) / run)
        highest = min(highest, (rise + slack[at]) / run)
    return np.array([*ends, len(times) - 1])
