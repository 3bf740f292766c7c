"""The streams on which the default learner is judged.

Its constants were tuned on seeds below 100, and on real rows outside these windows.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from driftbook import make_stream, read_table
from driftbook.datasets import load_pv
from driftbook.plants import INPUTS, make_plant
from driftbook.streams import PRIORS

FIRST_SEED = 4000
PLANTS: dict[str, dict[str, float]] = {
    "noise": {},
    "late results": {"delay": 12},
    "quiet start": {"quiet": 0.4},
    "outliers": {"outliers": 0.05},
    "jump": {"jump": 5},
    "everything": {"delay": 6, "quiet": 0.3, "outliers": 0.05, "jump": 5},
}


class Case(NamedTuple):
    """One stream. `t` counts hours or rows unless it is real. `scored` leaves out outliers."""

    family: str
    name: str
    t: Any
    x: np.ndarray
    y: np.ndarray
    delay: float = 0
    scored: Any = True


def simulated(seeds: int, first: int = FIRST_SEED) -> Iterator[Case]:
    """The five priors at step 1 and the six plants, `seeds` times each."""
    for prior in PRIORS:
        for seed in range(first, first + seeds):
            t, x, y = make_stream(prior, seed=seed, step=1).to_numpy().T
            yield Case("prior", prior, t, x[:, None], y)
    for number, (name, troubles) in enumerate(PLANTS.items()):
        options = {key: value for key, value in troubles.items() if key != "delay"}
        for seed in range(first, first + seeds):
            plant = make_plant(len(PLANTS) * seed + number, **options)
            x, y, scored = plant[list(INPUTS)].to_numpy(), plant.y.to_numpy(), ~plant.outlier.values
            yield Case("plant", name, np.arange(len(y)), x, y, troubles.get("delay", 0), scored)


def real(paths: list[Path]) -> Iterator[Case]:
    """Two windows of up to 4,000 rows, a third and two thirds into the PV stream and each file."""
    tables = {"solar power": load_pv()} | dict(READERS[path.name](path) for path in paths)
    for name, table in tables.items():
        table = table.dropna()
        length = min(4000, int(0.85 * len(table)))
        for third in (1, 2):
            window = table[(len(table) - length) * third // 3 :][:length]
            values = window.drop(columns="t").to_numpy(float)
            yield Case("real", name, pd.Index(window.t), values[:, :-1], values[:, -1])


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


READERS = {
    "AirQualityUCI.csv": _air,
    "vic_electricity.csv": _demand,
    "turbine_emission.csv": _undated("gas turbine", "AT AP AH AFDP GTEP TIT TAT TEY CDP NOX"),
    "SRU.csv": _undated("sulphur recovery", "u1 u2 u3 u4 u5 y2"),
    "debutanizer.txt": _undated("debutanizer", "u1 u2 u3 u4 u5 u6 u7 y", r"\s+"),
}
