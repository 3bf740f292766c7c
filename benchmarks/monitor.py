"""The monitor after five years of minute rows: `python -m benchmarks monitor`.

The years come as one Parquet export each. Then the chapter is timed on a day's export, as a
scheduler would run it. `python -m benchmarks.monitor` prints the same without storing it.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.lab import time_chapter
from benchmarks.timing import Row
from driftbook.lab import run_monitor

YEARS = 5
TAGS = 30
DAY = 24 * 60
START = pd.Timestamp("2020-01-01")
END = START + pd.Timedelta(days=365 * YEARS)
SERVICE = {"state": "state.json", "budget": "21, 7D"}


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        # In its own process: a child's peak memory would start at that of this one.
        fill = f"from benchmarks.monitor import live_through; live_through({folder!r})"
        subprocess.run([sys.executable, "-c", fill], check=True)
        size = f"a new day after {YEARS} years of minutes, {TAGS} inputs, 3 results a day"
        now = str(END + pd.Timedelta("1D"))
        row = time_chapter("monitor", size, folder, path="day.csv", now=now, **SERVICE)
        megabytes = Path(folder, "state.archive.sqlite").stat().st_size / 1e6
        yield row._replace(note=f"{row.note}; the archive has {megabytes:.0f} MB")


def live_through(folder: str) -> None:
    """Run the monitor on each year, and leave the next day's exports in the folder."""
    rng = np.random.default_rng(0)
    filter_state = np.zeros((1, TAGS))
    drift = 0.0
    first = START
    results = []
    for days in [365] * YEARS + [1]:
        shocks = rng.normal(size=(days * DAY, TAGS))
        x, filter_state = lfilter([0.05], [1, -0.999], shocks, axis=0, zi=filter_state)
        drifts = drift + np.cumsum(rng.normal(0, 0.003, len(x)))
        y = 80 + x[:, :5].sum(axis=1) + np.sin(x[:, 5]) + drifts + rng.normal(0, 0.3, len(x))
        t = pd.date_range(first, periods=len(x), freq="min", name="t")
        sensors = pd.DataFrame(50 + x, t).add_prefix("tag ").round(3)
        results.append(pd.Series(y, t, name="purity")[100 :: DAY // 3].round(2))
        pd.concat(results).to_csv(Path(folder, "lab.csv"))
        first = first + pd.Timedelta(days=days)
        drift = drifts[-1]
        if days == 1:
            sensors.to_csv(Path(folder, "day.csv"))
            return
        sensors.reset_index().to_parquet(Path(folder, "year.parquet"))
        run_monitor(
            Path(folder, "year.parquet"),
            Path(folder, "lab.csv"),
            state=Path(folder, SERVICE["state"]),
            target="purity",
            budget=SERVICE["budget"],
            now=first,
        )


if __name__ == "__main__":
    print(*rows())
