"""The ten metrics of the poster's Table 1.

The poster does not define its metrics. The stock ones here follow Qlib's conventions.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from driftbook.checks import count
from driftbook.metrics import rms

MIN_ROWS_A_DATE = 10
TRADING_DAYS = 238


def error_metrics(y: ArrayLike, prediction: ArrayLike, reference: ArrayLike) -> dict[str, float]:
    """The five error metrics. Rows with no label are left out.

    MAE is the mean absolute error, and RMSE is the root of the mean squared error. NMAE and NRMSE
    are those divided by the mean size of y. Skill is the percent by which RMSE is below that of
    the `reference` forecast.

    >>> error_metrics([2, 2, np.nan], [1, 3, 9], reference=[0, 4, 9])
    {'MAE': 1.0, 'RMSE': 1.0, 'NMAE': 0.5, 'NRMSE': 0.5, 'Skill': 50.0}
    """
    columns = np.array([y, prediction, reference], dtype=float)
    truth, ours, other = columns[:, ~np.isnan(columns[0])]
    mae = np.abs(ours - truth).mean()
    rmse = rms(ours - truth)
    size = np.abs(truth).mean()
    skill = 100 * (1 - np.divide(rmse, rms(other - truth)))  # the reference may be perfect
    scores = {"MAE": mae, "RMSE": rmse, "NMAE": mae / size, "NRMSE": rmse / size, "Skill": skill}
    return {name: float(value) for name, value in scores.items()}


def daily_ic(t: Any, y: ArrayLike, prediction: ArrayLike) -> pd.Series:
    """The information coefficient: each date's correlation between its forecasts and labels.

    A date is left out unless it has at least 10 labels, and they differ.
    """
    rows = pd.DataFrame({"y": np.asarray(y), "p": np.asarray(prediction)}, pd.Index(t)).dropna()
    rows = rows - rows.groupby(level=0).transform("mean")
    sums = (rows**2).assign(both=rows["y"] * rows["p"], rows=1).groupby(level=0).sum()
    sums = sums[(sums["rows"] >= MIN_ROWS_A_DATE) & (sums["y"] > 0)]
    return (sums["both"] / np.sqrt(sums["y"] * sums["p"])).fillna(0.0)


def excess_returns(
    scores: pd.DataFrame,
    returns: pd.DataFrame,
    *,
    hold: int = 5,
    replace: int = 1,
    buying: float = 0.0005,
    selling: float = 0.0015,
) -> pd.Series:
    """Daily returns of a long portfolio after costs, less the mean return of all the stocks.

    Both tables are (dates, stocks), and `returns` is what a position chosen on that date earns.
    The portfolio has `hold` equal positions. Each day up to `replace` of the lowest-scored give
    way to higher-scored outsiders, at the costs `selling` and `buying` on the amount traded.
    Keeping the positions equal is taken to be free.
    """
    earned = returns.loc[scores.index, scores.columns].to_numpy()
    held: list[int] = []
    excess = np.empty(len(scores))
    for day, ranking in enumerate(np.argsort(-scores.to_numpy(), kind="stable").tolist()):
        outsiders = [stock for stock in ranking if stock not in held]
        candidates = held + outsiders[: replace if held else count("hold", hold)]
        chosen = [stock for stock in ranking if stock in candidates][:hold]
        bought = set(chosen) - set(held)
        sold = set(held) - set(chosen)
        cost = len(bought) * buying + len(sold) * selling
        excess[day] = earned[day, chosen].mean() - cost / len(chosen) - earned[day].mean()
        held = chosen
    return pd.Series(excess, scores.index)


def stock_metrics(ic: ArrayLike, excess: ArrayLike) -> dict[str, float]:
    """The five stock metrics, from `daily_ic` and `excess_returns`.

    IC is the mean of `ic`, and ICIR is that mean divided by its standard deviation. For the daily
    returns r, the yearly return Ann.Ret. is 238 · mean(r), and Sharpe is √238 · mean(r) / std(r).
    Qlib counts 238 trading days in a year. MDD, the maximum drawdown, is the deepest fall of the
    running sum of r from an earlier peak. It is never positive.
    """
    ics = np.asarray(ic, float)
    r = np.asarray(excess, float)
    total = r.cumsum()
    return {
        "IC": float(ics.mean()),
        "ICIR": float(ics.mean() / ics.std(ddof=1)),
        "Ann.Ret.": float(TRADING_DAYS * r.mean()),
        "Sharpe": float(np.sqrt(TRADING_DAYS) * r.mean() / r.std(ddof=1)),
        "MDD": float((total - np.maximum.accumulate(total)).min()),
    }
