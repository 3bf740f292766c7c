"""`backtest` for each method, beside the same retraining written with scikit-learn or river."""

import tracemalloc
from collections.abc import Iterator
from functools import partial

import numpy as np
from river.forest import ARFRegressor
from sklearn.linear_model import Ridge

from benchmarks.timing import Row, best_time
from driftbook.forecast import ARF, DDGDA, SameSeason, backtest, make_drift
from driftbook.study.scenarios import fast_methods

PERIODS = 250
MEMORY = 104
TEST_START = 155
INPUTS = 30
run = partial(backtest, period=1, memory=MEMORY, test_start=TEST_START)


def retrain_ridge(t, X, y):
    """RR by hand: a ridge fit on the rows in memory before each test period, with no tuning."""
    for start in range(TEST_START, PERIODS):
        oldest, begin, end = np.searchsorted(t, [start - MEMORY, start, start + 1])
        Ridge().fit(X[oldest:begin], y[oldest:begin]).predict(X[begin:end])


def stream_forest(t, X, y):
    """river's own loop over the rows that `backtest` gives to ARF."""
    forest = ARFRegressor(seed=0)
    for row in np.flatnonzero(t >= TEST_START - MEMORY):
        x = dict(enumerate(X[row].tolist()))
        if t[row] >= TEST_START:
            forest.predict_one(x)
        forest.learn_one(x, float(y[row]))


def peak_megabytes(call) -> float:
    """The most memory that Python and NumPy allocate during the call."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def rows() -> Iterator[Row]:
    for size in (100_000, 1_000_000):
        data = make_drift("cyclic", 7000, periods=PERIODS, rows=size // PERIODS, inputs=INPUTS)
        peer = "scikit-learn Ridge loop, equal weights", best_time(partial(retrain_ridge, *data), 1)
        for name, method in (fast_methods() | {"Same season": SameSeason(season=12)}).items():
            call = partial(run, method, *data)
            note = ""
            if isinstance(method, DDGDA):
                held = sum(part.nbytes for part in data) / 1e6
                note = f"peak {peak_megabytes(call):.0f} MB on top of {held:.0f} MB of data"
            seconds = best_time(call, 1 if name == "Condor" else 2)
            yield Row(f"backtest: {name}", f"{size:,} rows × {INPUTS}", seconds, *peer, note)
    for size in (1_000, 10_000):
        data = make_drift("cyclic", 7000, periods=PERIODS, rows=size // PERIODS)
        ours = best_time(partial(run, ARF(), *data), 1)
        peer_seconds = best_time(partial(stream_forest, *data), 1)
        yield Row("backtest: ARF", f"{size:,} rows × 10", ours, "river loop", peer_seconds)


if __name__ == "__main__":
    for row in rows():
        print(row)
