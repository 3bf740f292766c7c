"""Does `DDGDA()` keep up with the plain methods, whatever the drift?

    python -m benchmarks.keeping_up --victoria vic_electricity.csv

The aim is an RMSE at most 2% above the best baseline's, and at most 1% above RR's, in every run.
The best baseline is picked with hindsight, run by run. ARF is left out for its running time. The
forecaster is ridge. It takes about three minutes on one core.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks import stored
from benchmarks.forecast_series import Record, from_command_line
from driftbook.forecast import DDGDA, make_drift
from driftbook.forecast.rolling import TooLittleHistory
from driftbook.forecast.synthetic import DRIFTS
from driftbook.study import scenarios
from driftbook.study.poster import UNBLENDED, excess, misses_aim
from driftbook.study.scenarios import OURS, PUBLISHED, Scenario

SEEDS = range(3000, 3010)  # none of which informed the design
LOAD_SEEDS = SEEDS[:5]
PERIODS = 240
CHANGES = ["level trend", "slope trend", "level shifts", "one late shift"]

Run = tuple[str, str, int, Scenario]  # kind, case, seed and data


def simulated(case: str, seed: int) -> Scenario:
    """A drift of `make_drift`, or a trend or shifts of random size on top of no drift."""
    t, X, y = make_drift(case if case in DRIFTS else "none", seed, periods=PERIODS, rows=100)
    rng = np.random.default_rng([seed, 2])
    size = np.exp(rng.uniform(np.log(0.5), np.log(5)))  # in standard deviations of the noise
    if case == "level trend":
        y += size * t / 50
    elif case == "slope trend":
        y += size * t / 100 * X[:, 0]
    elif case == "level shifts":
        for start in rng.uniform(0, PERIODS, 8):
            y[t >= start] += rng.normal(0, size)
    elif case == "one late shift":  # no training task has seen one
        y[t >= rng.uniform(0.65, 0.9) * PERIODS] += size
    return Scenario(pd.Series(t), pd.DataFrame(X), pd.Series(y), period=1, horizon=0, memory=60)


def growing_load(seed: int) -> Record:
    """Six years of half-hourly load with electric heating, for a supplier that gains customers."""
    rng = np.random.default_rng([seed, 3])
    t = pd.date_range("2015", "2021", freq="30min", inclusive="left")
    day = 2 * np.pi * np.asarray(t.hour + t.minute / 60) / 24
    year = 2 * np.pi * np.asarray(t.day_of_year) / 365.25

    def wandering(spread: float, carried: float) -> np.ndarray:
        steps = rng.normal(0, spread * np.sqrt(1 - carried**2), len(t))
        return lfilter([1], [1, -carried], steps)

    temperature = 12 - 8 * np.cos(year) - 3 * np.cos(day) + wandering(3, 0.995)
    weekend_dip = np.where(t.day_of_week >= 5, 0.15, 0.0)
    habits = 1 - 0.2 * np.cos(day) - 0.1 * np.cos(2 * day) - weekend_dip
    heating = 0.04 * np.maximum(15 - temperature, 0)
    yearly_growth = rng.uniform(0, 0.7, 6)[t.year - 2015]
    customers = np.exp(np.cumsum(yearly_growth) / (48 * 365.25))
    load = customers * (habits + heating) * (1 + wandering(0.02, 0.9))
    return Record(
        "load", "growing load", pd.DataFrame({"y": load, "Temperature": temperature}, t), "FR"
    )


def at_two_resolutions(record: Record) -> Iterator[tuple[str, Scenario]]:
    yield record.name, record.scenario()
    yield f"{record.name}, half resolution", record.averaged(2 * record.step).scenario()


def runs(records: list[Record]) -> Iterator[Run]:
    for record in records:
        for case, scenario in at_two_resolutions(record):
            if case != "Victoria, as recorded, half resolution":  # that is "Victoria"
                yield "real", case, 0, scenario
    stocks = scenarios.stocks()
    yield "real", "Stocks", 0, stocks
    kept = stocks.t % 2 == 0
    every_other_day = stocks._replace(t=stocks.t[kept], X=stocks.X[kept], y=stocks.y[kept])
    yield "real", "Stocks, half resolution", 0, every_other_day

    for case in [*CHANGES, *DRIFTS]:
        for seed in SEEDS:
            yield "simulated", case, seed, simulated(case, seed)
    for seed in LOAD_SEEDS:
        for case, scenario in at_two_resolutions(growing_load(seed)):
            yield "simulated", case, seed, scenario


def measure(some_runs: Iterable[Run]) -> pd.DataFrame:
    """A row for each run, with each method's RMSE."""
    rows = []
    for kind, case, seed, scenario in some_runs:
        methods = scenarios.fast_methods() | {UNBLENDED: DDGDA(blend=False)}
        del methods[PUBLISHED]
        predictions = pd.DataFrame()
        for name, method in methods.items():
            try:
                predictions[name] = scenario.backtest(method)
            except TooLittleHistory:
                if name != "Same season":  # which needs a calendar
                    raise
        rmse = scenario.errors(predictions).iloc[0]
        rows.append({"kind": kind, "case": case, "seed": seed, **rmse})
    return pd.DataFrame(rows)


def sample() -> pd.DataFrame:
    case = "one late shift"
    return measure([("simulated", case, SEEDS[0], simulated(case, SEEDS[0]))])


def main() -> None:
    table = measure(runs(from_command_line(__doc__)))
    stored.write("keeping_up.csv", table, "keeping_up")
    rmse = table.set_index(["kind", "case", "seed"])
    for method in (UNBLENDED, OURS):
        above = excess(rmse, method)
        print(f"\n{method}: percent of RMSE above each rival, in the worst run of each case")
        print(above.groupby(["kind", "case"], sort=False).max().round(2).to_string())
        missed = misses_aim(rmse, method)
        print(f"{missed.sum()} of {len(missed)} runs miss the aim")


if __name__ == "__main__":
    main()
