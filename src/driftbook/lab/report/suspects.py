"""Results that neither the sensors nor their neighbours bear out, such as typing errors."""

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from driftbook.checks import Floats
from driftbook.lab.practice import as_numbers

# In units of the error that nine results in ten stay under. With normal errors, that is 1.64
# standard deviations; with a target that often has spikes it is more, so these are no suspects.
_SUSPECT = 3.0
_PLAUSIBLE = 2.0
_ABSURD = 8.0  # nearer than this, some slip fits almost any result by chance
_NEIGHBOURS = 3  # on each side


def find_suspects(x: pd.DataFrame, y: Floats) -> pd.DataFrame:
    """The suspects by position, from results in time order and the inputs at each.

    The columns are the `result`, the value `expected` of it, and what was probably `meant`. That is
    NaN unless a slipped decimal mark, a wrong sign or two swapped digits explain the result.
    """
    inputs = _standardised(as_numbers(x))
    first = _screen(inputs, y)
    repaired = first.dropna(subset="meant")
    if repaired.empty:
        return first
    # Screen again, so that a repaired slip has no say in which other results are suspect.
    y = y.copy()
    y[repaired.index] = repaired.meant
    second = _screen(inputs, y).drop(repaired.index, errors="ignore")
    return pd.concat([repaired, second]).sort_index()


def _screen(inputs: Floats, y: Floats) -> pd.DataFrame:
    fit = _regression(inputs, y)
    expected = fit + _around(y - fit)
    errors = np.abs(y - expected)
    # Results that are mostly equal still differ by their last digit.
    usual = max(np.quantile(errors, 0.9), np.diff(np.unique(y)).min() / 2)
    # The first result after a lasting change agrees with those that follow it. And if a result
    # agrees with its neighbours as it stands, it is a sensor that is off.
    stands_alone = (_from_nearer_side(y - fit) > _PLAUSIBLE * usual) & (
        _from_nearer_side(y) > usual
    )
    at = np.flatnonzero((errors > _SUSPECT * usual) & stands_alone)
    meant = np.array([_meant(y[each], expected[each], _PLAUSIBLE * usual) for each in at])
    meant[errors[at] < _ABSURD * usual] = np.nan
    return pd.DataFrame(
        {"result": y[at], "expected": expected[at], "meant": meant}, at, dtype=float
    )


def _regression(inputs: Floats, y: Floats) -> Floats:
    """Each result by a ridge regression on the others, which heeds neither drift nor outliers."""
    design = np.c_[np.ones(len(y)), inputs]
    penalty = np.diag([0.0] + [3.0] * inputs.shape[1])
    solver = np.linalg.solve(design.T @ design + penalty, design.T)
    leverage = (design * solver.T).sum(axis=1)
    steady = np.clip(y, *np.quantile(y, [0.05, 0.95]))
    for _ in range(6):
        in_sample = design @ (solver @ steady)
        fit = steady - (steady - in_sample) / (1 - leverage)  # with each result left out
        errors = y - in_sample - _around(y - in_sample)
        limit = np.quantile(np.abs(errors), 0.95)
        steady = in_sample + np.clip(errors, -limit, limit)
    return fit


def _around(values: Floats) -> Floats:
    """The median of each value's neighbours."""
    return np.median(np.hstack(_sides(values)), axis=1)


def _from_nearer_side(values: Floats) -> Floats:
    """How far each value is from the median of those before it, or after it if that is nearer."""
    before, after = (np.median(side, axis=1) for side in _sides(values))
    return np.minimum(np.abs(values - before), np.abs(values - after))


def _sides(values: Floats) -> tuple[Floats, Floats]:
    """Each value's neighbours before it and after it. The ends borrow from their other side."""
    windows = sliding_window_view(np.pad(values, _NEIGHBOURS, "reflect"), 2 * _NEIGHBOURS + 1)
    return windows[:, :_NEIGHBOURS], windows[:, _NEIGHBOURS + 1 :]


def _standardised(table: pd.DataFrame) -> Floats:
    """Inputs of unit spread, in which a sensor's own spike counts for little."""
    low = table.quantile(0.05)
    high = table.quantile(0.95)
    table = table.clip(low - (high - low), high + (high - low), axis=1)
    return ((table - table.mean()) / table.std()).fillna(0.0).to_numpy()


def _meant(result: float, expected: float, reach: float) -> float:
    """The value within `reach` of the expected one that one slip would turn into `result`."""
    mantissa, exponent = f"{result:.12e}".split("e")
    sign = mantissa[:-14]
    digits = mantissa[-14:]
    spellings = [f"{mantissa}e{int(exponent) + places}" for places in (-3, -2, -1, 1, 2, 3)]
    spellings.append(f"{sign}{digits[2]}.{digits[0]}{digits[3:]}e{exponent}")
    candidates = [*map(float, spellings), -result]
    nearest = min(candidates, key=lambda candidate: abs(candidate - expected))
    return nearest if abs(nearest - expected) <= reach else np.nan
