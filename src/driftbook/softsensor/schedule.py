"""The default learner's model on a schedule, to see what its timing is worth."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from driftbook.softsensor.learner import DEAL
from driftbook.softsensor.policies import Schedule


def OnSchedule(target_rmse: float | None, steps: Iterable[int], **options: Any) -> DEAL:
    """A `DEAL` whose policy measures the given steps, counted from 0, and no others.

    `target_rmse` only sets the smallest scale of y that the model considers, and may be None.
    `options` go to `DEAL`.

    >>> from driftbook import replay
    >>> run = replay(OnSchedule(0.1, range(0, 9, 4)), t=range(9), x=range(9), y=range(9))
    >>> run.t[run.measured].tolist()
    [0, 4, 8]
    """
    return DEAL(target_rmse, policy=Schedule(set(np.ravel(list(steps)).tolist())), **options)
