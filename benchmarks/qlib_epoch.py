"""One meta-training epoch of the published DDG-DA, beside Qlib's `PredNet`.

Qlib and PyTorch are not dependencies, so give them an environment of their own:

    python -m venv qlib-env
    qlib-env/bin/pip install torch pyqlib .
    qlib-env/bin/python -m benchmarks qlib_epoch

Without them, only our side is timed. Both sides take one Adam step on each of the same 20 tasks,
with 30 inputs and 60 periods in memory, on one thread. An epoch leaves out preparing the tasks. A
whole training has the default 30 epochs, and charges us alone for that.
"""

import math
import time
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np

from benchmarks.timing import Row, best_time
from driftbook.forecast import DDGDA, make_drift
from driftbook.forecast.history import Calendar, History, Rows
from driftbook.forecast.losses import SquaredError
from driftbook.forecast.proxy import Tasks

TASKS = 20
MEMORY = 60
INPUTS = 30
LOOKBACK = 30
STEP = 20
EPOCHS = DDGDA.published().epochs


def qlib_epoch(tasks: Tasks, similarities: np.ndarray) -> float:
    """Seconds for the training steps of Qlib's `MetaModelDS.run_epoch`, without its logging."""
    import torch
    from qlib.contrib.meta.data_selection.net import PredNet

    torch.set_num_threads(1)
    tensor = partial(torch.tensor, dtype=torch.float32)
    history = tasks.history
    inputs = []
    for number, features in zip(tasks.numbers, similarities, strict=True):
        train = history.rows_in_memory(number)
        test = np.flatnonzero(history.task == number)
        belongs = np.eye(MEMORY)[number - history.arrival[train]]
        by_date = features.T.repeat(STEP, axis=0)
        parts = history.X[train], history.y[train], by_date, belongs
        inputs.append([tensor(part) for part in (*parts, history.X[test], history.y[test])])
    net = PredNet(step=STEP, hist_step_n=LOOKBACK, clip_weight=2.0, alpha=1.0)
    optimiser = torch.optim.Adam(net.parameters(), lr=0.001)

    def epoch() -> None:
        for *arguments, y_test in inputs:
            loss = torch.nn.functional.mse_loss(net(*arguments)[0], y_test)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()

    return best_time(epoch)


def rows() -> Iterator[Row]:
    periods = MEMORY + TASKS
    for size in (10_000, 100_000):
        per_period = round(size / MEMORY)
        data = Rows.read(
            *make_drift("cyclic", 7000, periods=periods, rows=per_period, inputs=INPUTS)
        )
        for _ in range(2):  # the first time loads the compiled code
            began = time.perf_counter()
            history = History(data, Calendar.starting(periods, data.t, 1, 0), MEMORY)
            tasks = Tasks(history, np.arange(-TASKS, 0))
            loss = SquaredError(history)
            method = DDGDA.published()
            epochs = method.train(tasks, loss, epochs=10**6)
            next(epochs)
        first = time.perf_counter() - began
        ours = best_time(partial(next, epochs), calls=30)
        size_note = f"{size:,} rows a task"
        peer, theirs = "", math.nan
        if find_spec("qlib"):
            peer = "Qlib PredNet"
            theirs = qlib_epoch(tasks, method.features(tasks))
        yield Row("DDG-DA meta-training epoch", size_note, ours, peer, theirs)
        whole = first + (EPOCHS - 1) * ours
        note = f"our set-up, and {EPOCHS} times an epoch"
        yield Row("DDG-DA meta-training", size_note, whole, peer, EPOCHS * theirs, note)
