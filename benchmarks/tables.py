"""`read_table`, which works the format out, beside pandas told the format in advance."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import Row, best_time
from driftbook import read_table
from driftbook.lab import read_exports

SIGNALS = [f"sensor {number}" for number in range(8)]
DAY_FIRST = "%d/%m/%Y %H:%M"


def rows() -> Iterator[Row]:
    for size in (50_000, 500_000):
        values = np.random.default_rng(size).normal(50, 20, (size, len(SIGNALS))).round(4)
        times = pd.date_range("2020-01-01", periods=size, freq="10min", name="time")
        log = pd.DataFrame(values, times, SIGNALS).reset_index()
        csv = partial(pd.read_csv, parse_dates=["time"])
        yield _race("CSV", "log.csv", log, pd.DataFrame.to_csv, csv)
        local = {"sep": ";", "decimal": ",", "date_format": DAY_FIRST}
        write = partial(pd.DataFrame.to_csv, **local)
        yield _race("CSV, decimal commas, day first", "log.csv", log, write, partial(csv, **local))
        yield _race("Parquet", "log.parquet", log, pd.DataFrame.to_parquet, pd.read_parquet)
        excel = partial(pd.read_excel, engine="calamine")
        yield _race("Excel", "log.xlsx", log[: size // 10], pd.DataFrame.to_excel, excel)
    yield _per_tag("on one clock", scatter=0)
    yield _per_tag("each on its own clock", scatter=60_000)


def _per_tag(clocks: str, scatter: int) -> Row:
    """Three million lines of tag, time, value and quality. Times scatter by so many ms."""
    rng = np.random.default_rng(0)
    minutes = pd.date_range("2024-09-01", periods=100_000, freq="min", tz="Europe/Rome")
    lines = pd.MultiIndex.from_product([[f"FI{n}" for n in range(30)], minutes], names=["tag", "t"])
    log = lines.to_frame(index=False)
    log["t"] += pd.to_timedelta(rng.integers(scatter + 1, size=len(log)), "ms")
    log["t"] = log.t.dt.tz_localize(None)
    log["value"] = rng.normal(50, 20, len(log)).round(4)
    log["quality"] = np.where(rng.random(len(log)) < 0.01, "Bad", "Good")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.csv")
        lab = Path(folder, "lab.csv")
        log.to_csv(path, index=False)
        lab.write_text("t,purity\n2024-09-02 08:00,90\n")
        ours = partial(read_exports, path, lab, target="purity", timezone="Europe/Rome")
        np.testing.assert_allclose(ours().x.shape, (len(minutes), 30), rtol=0.02)

        def peer() -> pd.DataFrame:
            table = pd.read_csv(path, parse_dates=["t"]).query("quality == 'Good'")
            return table.pivot_table("value", table.t.dt.floor("min"), "tag", "last")

        seconds = best_time(ours, 1)
        peer_seconds = best_time(peer, 1)
    form = f"read_exports: one line per tag, {clocks}"
    return Row(form, f"{len(log):,} lines", seconds, "pandas", peer_seconds)


def _race(form, name, log, write, peer) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        write(log, path, index=False)
        ours = partial(read_table, path, "time", SIGNALS)
        np.testing.assert_allclose(ours()[SIGNALS], peer(path)[SIGNALS])
        seconds = best_time(ours, 2)
        peer_seconds = best_time(partial(peer, path), 2)
    return Row(f"read_table: {form}", f"{len(log):,} rows", seconds, "pandas", peer_seconds)
