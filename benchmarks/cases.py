"""The streams on which the default learner is judged.

Its constants were tuned on seeds below 100, and on real rows outside these windows. Its design was
informed by results on these windows.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from driftbook import make_stream, read_table
from driftbook.datasets import load_pv
from driftbook.metrics import rms
from driftbook.plants import INPUTS, make_plant
from driftbook.streams import PRIORS

FIRST_SEED = 4000
WINDOW_ROWS = 4000
SHIFTS = (0, 20, 40)  # rows; one sample's timing changes all later ones, so windows are repeated
PLANTS: dict[str, dict[str, float]] = {
    "noise": {},
    "late results": {"delay": 12},
    "quiet start": {"quiet": 0.4},
    "outliers": {"outliers": 0.05},
    "jump": {"jump": 5},
    "everything": {"delay": 6, "quiet": 0.3, "outliers": 0.05, "jump": 5},
}


class Case(NamedTuple):
    """One stream. `t` counts hours or rows unless it is real. `scored` leaves out outliers.

    A real stream is one `window` of a longer record, and begins at its row `start`. That includes
    a `shift`.
    """

    family: str
    name: str
    t: Any
    x: np.ndarray
    y: np.ndarray
    delay: float = 0
    scored: Any = True
    seed: int = 0
    window: int = 0
    shift: int = 0
    start: int = 0


def simulated(seeds: int, first: int = FIRST_SEED) -> Iterator[Case]:
    """The five priors at step 1 and the six plants, `seeds` times each."""
    for prior in PRIORS:
        for seed in range(first, first + seeds):
            t, x, y = make_stream(prior, seed=seed, step=1).to_numpy().T
            yield Case("prior", prior, t, x[:, None], y, seed=seed)
    for number, (name, troubles) in enumerate(PLANTS.items()):
        options = {key: value for key, value in troubles.items() if key != "delay"}
        for seed in range(first, first + seeds):
            plant = make_plant(len(PLANTS) * seed + number, **options)
            x = plant[list(INPUTS)].to_numpy()
            y = plant.y.to_numpy()
            scored = ~plant.outlier.to_numpy()
            delay = troubles.get("delay", 0)
            yield Case("plant", name, np.arange(len(y)), x, y, delay, scored, seed)


def known_file(text: str) -> Path:
    """A command-line argument that names one of the files of `READERS`."""
    path = Path(text)
    if path.name not in READERS:
        raise argparse.ArgumentTypeError(f"{path.name} is not one of {', '.join(READERS)}")
    if not path.is_file():
        raise argparse.ArgumentTypeError(f"there is no file {path}")
    return path


def records(paths: Sequence[Path]) -> dict[str, pd.DataFrame]:
    """The solar array and each file, without rows that have a gap. Columns: t, the inputs, y."""
    tables = {"solar power": load_pv()} | dict(READERS[path.name](path) for path in paths)
    return {name: table.dropna() for name, table in tables.items()}


def windows(name: str, record: pd.DataFrame, shifts: Sequence[int] = SHIFTS) -> list[Case]:
    """Two windows, a third and two thirds into a record, each moved later by each shift."""
    length = min(WINDOW_ROWS, int(0.85 * len(record)))
    cases = []
    for window in (0, 1):
        for shift in shifts:
            start = (len(record) - length) * (window + 1) // 3 + shift
            rows = record.iloc[start : start + length]
            values = rows.drop(columns="t").to_numpy(float)
            case = Case("real", name, pd.Index(rows.t), values[:, :-1], values[:, -1])
            cases.append(case._replace(window=window, shift=shift, start=start))
    return cases


def error(estimates: Any, y: np.ndarray) -> float:
    """The RMSE after the first tenth of a window, over the standard deviation of y."""
    errors = np.asarray(estimates) - y
    return rms(errors[len(y) // 10 :]) / y.std()


def interval_score(steps: pd.DataFrame) -> float:
    """The mean width of a replay's 95% interval, plus 40 times its mean miss. Lower is better.

    Honest intervals around normal errors score 4.7 times the RMSE (Gneiting and Raftery, 2007).
    """
    y, low, high = steps[["y", "low", "high"]].to_numpy().T
    miss = np.maximum(low - y, y - high).clip(min=0)
    return float(np.mean(high - low + 2 / 0.05 * miss))


def budget(case: Case, samples: int) -> tuple[int, Any]:
    """A budget that allows a fifth of `samples` in any fifth of the window."""
    return samples // 5, (case.t[-1] - case.t[0]) / 5


def _air(path: Path) -> tuple[str, pd.DataFrame]:
    sensors = ["PT08.S1(CO)", "PT08.S2(NMHC)", "PT08.S3(NOx)", "PT08.S4(NO2)", "PT08.S5(O3)"]
    columns = [*sensors, "T", "RH", "NOx(GT)"]
    return "air quality", read_table(path, time=["Date", "Time"], columns=columns, missing=[-200])


def _demand(path: Path) -> tuple[str, pd.DataFrame]:
    table = read_table(path, time="Time", columns=["Temperature", "Holiday", "Demand"])
    # The clock in a form that a linear model can use, for every method alike.
    table["t"] = table.t.dt.tz_convert("Australia/Melbourne")
    local = table.t.dt
    table.insert(1, "weekend", local.day_of_week >= 5)
    for turns in (1, 2):
        angle = 2 * np.pi * turns * (local.hour + local.minute / 60) / 24
        table.insert(1, f"cos {turns}", np.cos(angle))
        table.insert(1, f"sin {turns}", np.sin(angle))
    return "electricity demand", table


def _undated(name: str, columns: str, separator: str = ",") -> Any:
    def read(path: Path) -> tuple[str, pd.DataFrame]:
        return name, pd.read_csv(path, sep=separator)[columns.split()].reset_index(names="t")

    return read


def _impurity(path: Path) -> tuple[str, pd.DataFrame]:
    table = pd.read_excel(path, na_values="!", engine="calamine").rename(columns={"Date": "t"})
    table["y"] = table.pop("y:Impurity")
    return "column impurity", table


def _boiler(path: Path) -> tuple[str, pd.DataFrame]:
    return "boiler steam", pd.DataFrame(np.loadtxt(path)).reset_index(names="t")


def _flotation(path: Path) -> tuple[str, pd.DataFrame]:
    table = pd.read_csv(path, parse_dates=["date"]).rename(columns={"date": "t"})
    # The iron content comes from the same lab sample as y, so it is no input.
    return "iron flotation", table.drop(columns="% Iron Concentrate")


READERS = {
    "AirQualityUCI.csv": _air,
    "vic_electricity.csv": _demand,
    "turbine_emission.csv": _undated("gas turbine", "AT AP AH AFDP GTEP TIT TAT TEY CDP NOX"),
    "SRU.csv": _undated("sulphur recovery", "u1 u2 u3 u4 u5 y2"),
    "debutanizer.txt": _undated("debutanizer", "u1 u2 u3 u4 u5 u6 u7 y", r"\s+"),
    "column_impurity.xlsx": _impurity,
    "boiler_steam.txt": _boiler,
    "iron_flotation.csv": _flotation,
}
