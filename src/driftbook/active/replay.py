"""Running a learner over a recorded stream."""

import math
from bisect import bisect_right
from collections import deque
from typing import Any

import numpy as np
import pandas as pd

from driftbook.active.learner import Learner
from driftbook.checks import Floats, flags
from driftbook.times import read_span


def replay(
    learner: Learner, t: Any, x: Any, y: Any, delay: Any = 0, can_sample: Any = True
) -> pd.DataFrame:
    """Show `learner` a stream row by row, and give it y only where it asks.

    The answers are those of `query_one` and `learn_one` called in a loop, and the learner keeps
    what it learned.

    Parameters
    ----------
    t
        Numbers or timestamps that never decrease, one per row.
    x
        An array or DataFrame, (rows,) or (rows, inputs).
    y
        What a measurement would read. NaN means that none can be had: the request is cancelled.
    delay
        How long a result takes: a number, or a duration such as "2h" for timestamps. It arrives
        just before the first later row at or after t + delay. Results still due after the last
        row stay pending.
    can_sample
        False for the rows at which the lab is closed: they are estimated, and never measured.

    Returns
    -------
    DataFrame
        Columns t, y, mean, std and measured, and low and high for the 95% interval. A learner with
        a specification adds off_spec, the probability of being outside it. The estimates are from
        before that row's measurement.

    Examples
    --------
    >>> from driftbook import DEAL, make_stream
    >>> stream = make_stream("brownian", seed=0, step=1)
    >>> run = replay(DEAL.paper(0.05, refit="growth"), stream.t, stream.x, stream.y)
    >>> list(run.columns), bool(run.measured[:10].all())
    (['t', 'y', 'mean', 'std', 'measured', 'low', 'high'], True)
    """
    schema, clock, inputs, labels, times = learner._read_rows(x, y, t)
    opened = flags("can_sample", can_sample, len(times))
    lag = read_span("delay", delay, timestamps=schema.origin is not None)
    arrival = clock.searchsorted(clock + lag).tolist() if lag else None

    learner._begin(schema)
    mean, std, measured = _run(learner, inputs, times, labels, arrival, opened)
    columns = {"t": clock.array.copy(), "y": labels, "mean": mean, "std": std, "measured": measured}
    run = pd.DataFrame(
        columns | learner._describe(mean, std),
        index=next((c.index for c in (y, x, t) if isinstance(c, pd.Series | pd.DataFrame)), None),
        copy=False,
    )
    run.attrs["delayed"] = bool(lag)
    return run


def _run(
    learner: Learner, x: Floats, t: Floats, y: Floats, arrival: list[int] | None, opened: np.ndarray
) -> tuple[Floats, Floats, np.ndarray]:
    """Algorithm 1. `arrival[i]` is the row before which row i's result comes; None is at once."""
    rows = len(t)
    mean = np.empty(rows)
    std = np.empty(rows)
    measured = np.zeros(rows, dtype=bool)
    waiting: deque[tuple[int, int]] = deque()
    closings = [*(np.flatnonzero(opened[:-1] & ~opened[1:]) + 1).tolist(), rows]
    row = 0
    if arrival is None and opened.all():
        row = learner._rush((x, t, y, mean, std, measured))
    while row < rows:
        while waiting and waiting[0][0] <= row:
            _, asked = waiting.popleft()
            learner._deliver(x[asked], y.item(asked), t.item(asked))
        if not opened[row]:
            mean[row], std[row], _ = learner._step(x[row], t.item(row), False)
            row += 1
            continue
        stop = min(waiting[0][0] if waiting else rows, closings[bisect_right(closings, row)])
        row = learner._scan(x, t, row, stop, mean, std)
        if row == stop:
            continue
        inputs = x[row]
        label = y.item(row)
        time = t.item(row)
        learner._request(inputs, time)
        if math.isnan(label):
            learner._cancel(time)
        else:
            measured[row] = True
            if arrival is None:
                learner._deliver(inputs, label, time)
            else:
                waiting.append((arrival[row], row))
        row += 1
    return mean, std, measured
