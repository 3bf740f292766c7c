"""Reading a budget, and the lengths of time in it, as callers give them."""

from numbers import Real
from typing import Any

import numpy as np

from driftbook.checks import count
from driftbook.times import read_span


def read_length(name: str, span: Any) -> float | str:
    """A positive number, or a duration as text that can be saved and read again."""
    numeric = isinstance(span, Real) and not isinstance(span, np.timedelta64)
    if not (length := read_span(name, span, timestamps=not numeric)):
        raise ValueError(f"{name} must be longer than zero, got {span!r}")
    if numeric:
        return length
    return span if isinstance(span, str) else str(length)


def read_budget(budget: Any) -> tuple[int, float | str]:
    if not isinstance(budget, tuple | list) or len(budget) != 2:
        raise ValueError(f"budget must be (requests, window), like (5, '7D'); got {budget!r}")
    allowed = count("the budget's number of requests", budget[0])
    return allowed, read_length("the budget's window", budget[1])
