"""The DDG-DA poster's Table 1, and its claims judged by our stored repeat of it."""

from functools import partial
from math import nan
from pathlib import Path

import pandas as pd

from driftbook.intervals import Estimate, draws, interval
from driftbook.study.scenarios import PUBLISHED, TUNED, synthetic_errors
from driftbook.study.verdicts import Claim

RESULTS = Path("benchmarks/results")  # made by python -m benchmarks.forecast_gains
METRICS = {
    "stocks": ["IC", "ICIR", "Ann.Ret.", "Sharpe", "MDD"],
    "load": ["NMAE", "NRMSE"],
    "solar": ["Skill", "MAE", "RMSE"],
}
POSTER = pd.DataFrame(
    [
        [0.1178, 1.0658, 0.1749, 1.5105, -0.2907, 0.1877, 0.9265, 7.3047, 21.7704, 48.0117],
        [0.1227, 1.0804, 0.1739, 1.4590, -0.2690, 0.1843, 0.9109, 9.3503, 21.6878, 46.9522],
        [0.1234, 1.0613, 0.1854, 1.5906, -0.2984, 0.1839, 0.9084, 9.2652, 21.6841, 46.9963],
        [0.1240, 1.0657, 0.1994, 1.8844, -0.1176, 0.1733, 0.8901, 8.6267, 21.0962, 47.3270],
        [0.1273, 1.0635, 0.2157, 2.1105, -0.1624, nan, nan, nan, nan, nan],
        [0.1312, 1.1299, 0.2565, 2.4063, -0.1381, 0.1622, 0.8498, 12.1327, 18.7997, 45.5110],
    ],
    index=["RR", "GF-Lin", "GF-Exp", "ARF", "Condor", PUBLISHED],
    columns=pd.MultiIndex.from_tuples((f, metric) for f in METRICS for metric in METRICS[f]),
)


def poster_gain(field: str) -> float:
    """The percent by which the poster's RMSE is below RR's, on "load" or "solar"."""
    rmse = POSTER[field, METRICS[field][-1]]
    return 100 * (1 - rmse[PUBLISHED] / rmse["RR"])


def table_1() -> pd.DataFrame:
    """`value`, `low` and `high` by series, forecaster, method and statistic."""
    table = pd.read_csv(RESULTS / "table_1.csv")
    return table.set_index(["series", "forecaster", "method", "statistic"])


def estimate(table: pd.DataFrame, *key: str) -> Estimate:
    """One row of `table_1`."""
    return Estimate(*table.loc[key, ["value", "low", "high"]])


def synthetic_table(drift: str, seeds: range) -> pd.DataFrame:
    """Test MSE by seed and method. Seeds that are not stored are computed."""
    known = pd.read_csv(RESULTS / "synthetic_drift.csv", index_col=["drift", "seed"]).loc[drift]
    rows = [dict(known.loc[s]) if s in known.index else synthetic_errors(drift, s) for s in seeds]
    return pd.DataFrame(rows)


def synthetic_gain(errors: pd.DataFrame, method: str) -> Estimate:
    """The percent by which `method` lowers GF-Exp's mean MSE. Few seeds give no interval."""
    ours, theirs = draws(errors[[method, "GF-Exp"]]).T
    return interval(100 * (1 - ours / theirs))


def claims() -> list[Claim]:
    """The poster's claims, tested on its own method with the tuning that the baselines get.

    For LightGBM that tuning turns the weights off, so there the method has Qlib's defaults.
    """
    table, found = table_1(), []
    row = partial(Claim, evidence="ddgda_table", no_effect=0, spec=".1f")
    for model, method in (("ridge", TUNED), ("LightGBM", PUBLISHED)):
        won = estimate(table, "all", model, method, "won")
        text = f"Best in most metrics, with {model}"
        found.append(Claim(text, "ddgda_table", "Percent of metrics won", won, low=50, spec=".0f"))
        for field in ("load", "solar"):
            ours = estimate(table, field, model, method, "RMSE gain")
            text, low = f"Lowers {field} RMSE, with {model}", poster_gain(field)
            found.append(row(text, statistic="Percent below RR", ours=ours, low=low))
    signal = estimate(table, "Stocks", "ridge", "RR", "IC").low > 0
    for metric in ("IC", "Sharpe"):
        low = POSTER["stocks", metric][PUBLISHED] - POSTER["stocks", metric]["RR"]
        ours = estimate(table, "Stocks", "ridge", TUNED, f"{metric} gain")
        # Where the forecaster itself predicts nothing, no weighting of its data is put to the test.
        ours = ours if signal else Estimate(ours.value, nan, nan)
        text = f"Raises the stocks' {metric}"
        found.append(row(text, statistic="Difference from RR", ours=ours, low=low, spec=".3f"))
    cyclic = synthetic_gain(synthetic_table("cyclic", range(20)), TUNED)
    text, statistic = "Beats forgetting on predictable drift", "Percent lower MSE on a cycle"
    return [*found, Claim(text, "ddgda_baselines", statistic, cyclic, low=0, spec=".1f")]
