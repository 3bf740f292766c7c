"""The one place where a row's time is judged: is it in order, and how much time has it added?"""

import math
from bisect import bisect_right
from typing import NamedTuple

# These describe what a feed of rows looks like, and no accuracy depends on their exact values.
_OUTAGE = 2.0  # a step this many times longer than the recent ones is an outage
_STEP_FADE = 0.9  # the memory of a long step shrinks by this factor at each row
_FEW_STEPS = 10


class Totals(NamedTuple):
    """Running sums up to one row. Like an odometer, two readings describe the time between them."""

    row_gap: float = 0.0  # not a sum: the longer of the recent times between rows
    watched: float = 0.0  # all time, but no outage counts for more than one budget window
    live: float = 0.0  # time without the outages
    open: float = 0.0  # live time in which a sample could have been drawn
    estimated: float = 0.0  # live time for which the model made an estimate
    variance: float = 0.0  # ∫ of the estimate's variance over that time
    bought: float = 0.0  # ∫ of the share by which the latest sample lowered that variance


def tick(
    before: Totals,
    elapsed: float,
    window: float,
    is_open: bool,
    accuracy: tuple[float, float] | None,
) -> Totals:
    """The totals after a row that came `elapsed` after the one before.

    `accuracy` has the row's variance and the share bought. It is None for a row without an
    estimate from the model, as in a history, and for one at which the feed is down.
    """
    row_gap, watched, live, opened, estimated, variance, bought = before
    if not row_gap:  # the first row may be misdated, so its step counts only towards a budget
        counted = min(elapsed, window) if window < math.inf else 0.0
        return Totals(row_gap=elapsed, watched=counted, open=counted if is_open else 0.0)
    if not live:
        row_gap = min(row_gap, elapsed)
    counted = elapsed if elapsed < _OUTAGE * row_gap else _OUTAGE * row_gap
    row_gap = counted if counted > _STEP_FADE * row_gap else _STEP_FADE * row_gap
    watched += elapsed if elapsed < window else max(window, counted)
    live += counted
    if is_open:
        opened += counted
    if accuracy:
        estimated += counted
        variance += counted * accuracy[0]
        bought += counted * accuracy[1]
    return Totals(row_gap, watched, live, opened, estimated, variance, bought)


def were_misdated(times: list[float], early: list[float]) -> bool:
    """Whether the newest rows were dated too far ahead, given the steps that came after them.

    `times` are the rows' times. `early` are the latest steps, which all fell before the last row.
    One early step is only a late row. The rows were misdated if they leapt further ahead than they
    have lasted since, and the early steps outnumber them or go on for long.
    """
    kept = bisect_right(times, early[-1])
    ahead = len(times) - kept
    step = times[kept - 1] - times[kept - 2] if kept > 1 else 0.0
    leap = times[kept] - early[-1]
    lasted = times[-1] - times[kept]
    return leap > lasted + _FEW_STEPS * step and len(early) > min(ahead, _FEW_STEPS)
