"""The default learner: single calls, replays, saving and loading."""

import copy
import itertools
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import Row, best_time
from driftbook import DEAL, replay

INPUTS = 8
TARGET = 0.45


def stream(rows: int, seed: int = 2000) -> tuple[pd.DatetimeIndex, np.ndarray, np.ndarray]:
    """Hourly rows with eight inputs, a curved response, a wandering offset and noise."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, INPUTS))
    y = x[:, :4] @ rng.uniform(0.5, 1, 4) + np.sin(x[:, 4]) + 0.2 * rng.standard_normal(rows)
    y += np.cumsum(0.04 * rng.standard_normal(rows))
    return pd.date_range("2025-01-01", periods=rows, freq="h", unit="s"), x, y


def rows() -> Iterator[Row]:
    replay(DEAL(TARGET), *stream(300))  # loads the compiled code
    for labels in (30, 300):
        yield from _single_calls(labels)
    for count in (876, 8760):
        data = stream(count)
        seconds = best_time(lambda data=data: replay(DEAL(TARGET), *data))
        note = f"{replay(DEAL(TARGET), *data).measured.sum()} measurements"
        yield Row("DEAL replay", f"{count:,} hourly rows, 8 inputs", seconds, note=note)
    for count in (100_000, 1_000_000):
        # A process of its own, so that the peak memory is this replay's.
        command = [sys.executable, "-m", "benchmarks.plant", str(count)]
        seconds, note = subprocess.check_output(command, text=True).strip().split(" ", 1)
        yield Row("DEAL replay", f"{count:,} hourly rows, 8 inputs", float(seconds), note=note)


def _single_calls(labels: int) -> Iterator[Row]:
    import GPy

    from driftbook.gp.gpy_model import DriftKernel

    _, x, y = stream(labels + 40)
    t = np.arange(len(y), dtype=float)
    size = f"{labels} labels, 8 inputs"
    # The budget is spent at once, so every timed query does the same work.
    learner = DEAL(TARGET, budget=(1, 1e9))
    learner.query_one(x[0], t[0])
    for i in range(labels):
        learner.learn_one(x[i], y[i], t[i])
    points = np.column_stack([x, t])
    peer = GPy.models.GPRegression(points[:labels], y[:labels, None], DriftKernel(INPUTS))

    asked = copy.deepcopy(learner)
    clock = itertools.count(t[-1], 0.001)
    ours = best_time(lambda: asked.query_one(x[-1], next(clock)), 5, 1000)
    theirs = best_time(lambda: peer.predict(points[-1:]), 5, 200)
    yield Row("DEAL query_one", size, ours, "GPy predict", theirs)

    def learn() -> None:
        student = copy.deepcopy(learner)
        for i in range(labels, len(y)):
            student.learn_one(x[i], y[i], t[i])

    def peer_learn() -> None:
        for i in range(labels, len(y)):
            peer.set_XY(points[: i + 1], y[: i + 1, None])

    note = "mean of 40; ours includes its refits, GPy keeps its parameters"
    yield Row(
        "DEAL learn_one",
        size,
        best_time(learn) / 40,
        "GPy set_XY",
        best_time(peer_learn) / 40,
        note,
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "learner.json")
        seconds = best_time(lambda: learner.save(path), 5)
        yield Row("DEAL save", size, seconds, note=f"{path.stat().st_size / 1000:.0f} kB")
        yield Row("DEAL load", size, best_time(lambda: DEAL.load(path), 5))


def _long_replay(count: int) -> None:
    import resource

    replay(DEAL(TARGET), *stream(300))
    data = stream(count)
    began = time.perf_counter()
    measured = replay(DEAL(TARGET), *data).measured.sum()
    seconds = time.perf_counter() - began
    per_megabyte = 1e6 if sys.platform == "darwin" else 1e3
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / per_megabyte
    print(
        f"{seconds} {1e6 * seconds / count:.1f} µs a row, {measured:,} measurements, {peak:.0f} MB"
    )


if __name__ == "__main__":
    _long_replay(int(sys.argv[1]))
