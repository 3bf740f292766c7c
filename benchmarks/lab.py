"""The plant's two chapters at full size, and half the samples on real streams.

`python -m benchmarks lab` times the chapters. `python -m benchmarks.lab FOLDER` compares DEAL with
practice on the solar array and on these public files in FOLDER: AirQualityUCI.csv
(doi:10.24432/C59K5F), turbine_emission.csv (doi:10.24432/C5WC95) and vic_electricity.csv
(tsibbledata's vic_elec).
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import jupytext
import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.cases import READERS
from benchmarks.timing import Row
from driftbook import DEAL, replay
from driftbook.datasets import load_pv
from driftbook.lab.hours import is_open
from driftbook.lab.practice import practice, schedule
from driftbook.metrics import best_setting, rms

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
DAY = 24 * 60
WEEK = pd.Timedelta("7D")


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        # In its own process: a child's peak memory would start at that of this one.
        write = f"from benchmarks.lab import write_year; write_year({folder!r})"
        subprocess.run([sys.executable, "-c", write], check=True)
        year = "a year of minutes, 30 inputs, 1,000 results"
        yield time_chapter("your_data", year, folder, path="year.csv", delay="4h")
        service = {"state": "state.json", "budget": "10, 7D", "now": "2024-12-31"}
        yield time_chapter("monitor", year, folder, path="year.csv", **service)


def write_year(folder: str) -> None:
    rng = np.random.default_rng(0)
    x = lfilter([0.05], [1, -0.999], rng.normal(size=(366 * DAY, 30)), axis=0)
    y = x[:, :5].sum(axis=1) + np.sin(x[:, 5]) + np.cumsum(rng.normal(0, 0.003, len(x)))
    t = pd.date_range("2024", periods=len(x), freq="min", name="t")
    sensors = pd.DataFrame(50 + x, t).add_prefix("tag ").round(3)
    sensors[:-DAY].to_csv(Path(folder, "year.csv"))
    drawn = np.linspace(100, len(x) - 300, 1003).astype(int)
    lab = pd.Series(80 + y[drawn] + rng.normal(0, 0.3, len(drawn)), t[drawn], name="purity")
    lab.round(2).to_csv(Path(folder, "lab.csv"))


def time_chapter(chapter: str, size: str, folder: str, **parameters: str) -> Row:
    """Time the papermill command in `folder`, which has the lab's results in lab.csv."""
    jupytext.write(jupytext.read(NOTEBOOKS / f"{chapter}.py"), Path(folder, "in.ipynb"))
    options = [word for pair in parameters.items() for word in ("-p", *pair)]
    command = [sys.executable, "-m", "papermill", "in.ipynb", "out.ipynb", "-p", "lab", "lab.csv"]
    began = time.perf_counter()
    quiet = subprocess.DEVNULL
    run = subprocess.Popen(command + options, cwd=folder, stdout=quiet, stderr=quiet)
    _, failed, used = os.wait4(run.pid, 0)
    if failed:
        raise RuntimeError(f"{chapter} failed on {size}")
    peak = used.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    note = f"{used.ru_utime + used.ru_stime:.1f} s of CPU, {peak:.2f} GB"
    return Row(f"papermill {chapter}", size, time.perf_counter() - began, note=note)


def streams(folder: Path) -> Iterator[tuple[str, pd.Series, pd.DataFrame, pd.Series]]:
    """Name, t, inputs and target of each whole record, with its gaps left in."""
    files = "AirQualityUCI.csv", "turbine_emission.csv", "vic_electricity.csv"
    tables = dict(READERS[file](folder / file) for file in files) | {"PV": load_pv()}
    turbine = tables["gas turbine"]  # hourly, but without its dates
    turbine["t"] = pd.date_range("2011", periods=len(turbine), freq="h")
    for name, table in tables.items():
        yield name, table.t, table.drop(columns="t").iloc[:, :-1], table.iloc[:, -1]


def halve(t: pd.Series, x: pd.DataFrame, y: pd.Series, weekly: int) -> dict[str, float]:
    """Practice on `weekly` samples a week, and DEAL on a budget of half, after a shared history.

    The history is the first quarter, on practice's schedule. Results take four hours, and the lab
    works on weekdays from 06 to 22. All later rows are scored, nights and weekends too.
    """
    usable = is_open(t, "Mon-Fri", "6-22", t.dt.tz) & y.notna().to_numpy()
    live = len(t) // 4
    weeks = (t.iloc[-1] - t.iloc[0]) / WEEK
    rows = schedule(usable, round(weekly * weeks))
    errors = (practice(t, x, y, rows, "4h") - y.to_numpy())[:, live:]
    errors = errors[:, ~np.isnan(errors).any(axis=0)]
    half = int((rows >= live).sum()) // 2
    learner = DEAL(budget=(half // 10, (t.iloc[-1] - t.iloc[live]) / 10))
    back = rows[t.iloc[rows] + pd.Timedelta("4h") <= t.iloc[live]]
    learner.learn_many(x[:live], y.where(np.isin(np.arange(len(y)), back))[:live], t[:live])
    run = replay(learner, t[live:], x[live:], y[live:], "4h", can_sample=usable[live:])
    return {
        "practice's samples": (rows >= live).sum(),
        "our samples": run.measured.sum(),
        "practice's RMSE": rms(errors[best_setting(errors)]),
        "our RMSE": rms((run["mean"] - run.y).dropna()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.lab", description=__doc__)
    parser.add_argument("folder", type=Path)
    table = pd.DataFrame(
        {"a week": weekly, "stream": name} | halve(t, x, y, weekly)
        for name, t, x, y in streams(parser.parse_args().folder)
        for weekly in (5, 10, 20)
    ).set_index(["a week", "stream"])
    table["ratio"] = table["our RMSE"] / table["practice's RMSE"]
    print(table.sort_index().round(3).to_string())
    for name, ratio in (("all", table.ratio), ("the files", table.ratio.drop("PV", level=1))):
        means = np.exp(np.log(ratio).groupby("a week").mean())
        print(f"Geometric mean over {name}:", means.round(3).to_dict())


if __name__ == "__main__":
    main()
