"""What the inputs have done: each one now, and through slower and slower filters.

A *state* is an array (rows, inputs). Its rows are the input as given, its distance from every
labelled value in spreads, whether it is lost, the sum of its moves, the value in use, and then a
chain of filters. Filter k follows the one before with the time constant 3·4ᵏ ticks, where a tick is
one of the first steps.
"""

import math
from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from driftbook.cache import compiled
from driftbook.checks import Floats
from driftbook.plant.constants import FAR, REACH, RECENT, SETTLED, WILD

GIVEN, AWAY, LOST, TRAVEL, NOW = range(5)
FILTERS = 10
STATE_ROWS = NOW + 1 + FILTERS
_TRAIL_ROWS, _TRAIL_GRAIN = 2000, 100


class Territory(NamedTuple):
    """Where the labels lie, per input."""

    known: Floats  # (inputs, labels), sorted
    spread: Floats  # infinite while nothing counts as strange
    variety: Floats  # distinct values per label: near 1 for a sensor, near 0 for a code
    share: Floats  # of y's variance

    @classmethod
    def of(cls, x: Floats, spread: Floats, relevance: Floats) -> "Territory":
        known = np.sort(x.T).copy()
        variety = ((np.diff(known) > 0).sum(axis=1) + 1) / max(len(x), 1)
        unsettled = 0 if len(x) >= SETTLED else math.inf
        return cls(known, spread + unsettled, variety, relevance / relevance.sum())


@compiled(error_model="numpy")
def _distance(known: Floats, value: float) -> float:
    """From the nearest of the sorted values, NaN last. It is 0 where there is none to compare."""
    low, high = 0, len(known) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if known[middle] <= value else (low, middle)
    if high < 0 or not abs(value - known[low]) >= 0:
        return 0.0
    below, above = abs(value - known[low]), abs(value - known[high])
    return above if above < below else below


@compiled(error_model="numpy")
def advance(territory: Territory, state: Floats, x: Floats, ticks: float, new: Floats) -> bool:
    """Write the next state to `new`, and return whether a sample drawn now would be of use.

    An input is lost when it is NaN, or frozen far off, as error codes and shutdowns are. The last
    good value stands in for it, and for the first step far off. The filters wait meanwhile. Such a
    first step is no time to sample, nor is one at which an input is lost and no other moves.
    """
    lost = moves = sudden = False
    for i in range(len(x)):
        away = _distance(territory.known[i], x[i]) / territory.spread[i]
        same = x[i] == state[GIVEN, i]
        alone = away > FAR and not state[AWAY, i] > FAR
        frozen = away > FAR and same and territory.variety[i] > 0.5 and state[NOW, i] != x[i]
        missing = x[i] != x[i] or frozen
        new[GIVEN, i], new[AWAY, i], new[LOST, i] = x[i], away, missing
        new[NOW, i] = state[NOW, i] if missing or alone else x[i]
        travel = state[TRAVEL, i] + abs(new[NOW, i] - state[NOW, i])
        new[TRAVEL, i] = travel if travel == travel else 0.0
        lost, sudden = lost or missing, sudden or alone
        moves = moves or not (missing or same)
    for k in range(NOW + 1, len(state)):
        share, ticks = -math.expm1(-ticks / 3), ticks / 4
        for i in range(len(x)):
            old, wait = state[k, i], new[LOST, i] > 0 or new[AWAY, i] > FAR
            step = 0.0 if wait else share * (new[k - 1, i] - old)
            new[k, i] = old + step if old == old else new[k - 1, i]
    return (moves or not lost) and not sudden


@compiled(error_model="numpy")
def strangeness(territory: Territory, state: Floats) -> tuple[float, float]:
    """Extra variance, in y's spreads: for values that no label is near, and for lost inputs."""
    novel = lost = 0.0
    for i, share in enumerate(territory.share):
        beyond = state[AWAY, i] - REACH * territory.variety[i]
        if state[LOST, i]:
            lost += share
        elif beyond > 0:
            most = 1 + WILD * territory.variety[i]  # a new code is no further than any other
            novel = max(novel, min(beyond, most) ** 2)
    return novel, lost


class Trail:
    """The newest state, and enough earlier rows to work out the state at any time.

    Old rows are thinned out, to about one in every hundredth of their age.
    """

    def __init__(self, inputs: int) -> None:
        self.rows: list[tuple[float, Floats]] = []
        self.state = np.full((STATE_ROWS, inputs), np.nan)

    @property
    def now(self) -> float:
        return self.rows[-1][0] if self.rows else -math.inf

    @property
    def tick(self) -> float:
        """The shorter of the first two steps, since one of them may be misdated."""
        t = self.rows
        return min(t[1][0] - t[0][0], t[2][0] - t[1][0]) if len(t) > 2 else math.inf

    @property
    def shortest(self) -> float:
        """The tick, or the last step if that is shorter, as after a sparse history."""
        t = self.rows
        return min(self.tick, t[-1][0] - t[-2][0]) if len(t) > 2 else math.inf

    def inputs(self, t: float) -> Floats | None:
        """The last row at or before time t."""
        return self.rows[row - 1][1] if (row := self._until(t)) else None

    def at(self, territory: Territory, x: Floats, t: float) -> tuple[Floats, bool]:
        """The state if the inputs at time t are x, and whether a sample would be of use."""
        state, then = self.state, self.now
        if t == then and same(state[GIVEN], x):
            return state, not all(state[LOST].tolist())
        rows, tick = [(t, x)], self.tick
        if t < then:
            rows[:0] = [row for row in self.rows[: self._until(t)] if row[0] < t]
            state, then = np.full_like(state, np.nan), -math.inf
        for time, inputs in rows:
            new, ticks = np.empty_like(state), (time - then) / tick if tick < math.inf else 1.0
            running = advance(territory, state, inputs, ticks, new)
            state, then = new, time
        return state, running

    def add(self, state: Floats, t: float) -> None:
        if t == self.now:
            self.rows.pop()
        self.state = state
        self.rows.append((t, state[GIVEN].copy()))
        if len(self.rows) > _TRAIL_ROWS:
            kept = self.rows[:3]
            for row in self.rows[3:]:
                if row[0] - kept[-1][0] >= (t - row[0]) / _TRAIL_GRAIN:
                    kept.append(row)
            self.rows = kept

    def rewind(self, territory: Territory, t: float) -> bool:
        """Undo the steps after t if they were misdated: they leapt further than they lasted."""
        times = [row[0] for row in self.rows]
        step = times[after - 1] - times[after - 2] if (after := self._until(t)) > 1 else 0.0
        leapt = times[after] - t > times[-1] - times[after] + RECENT * step
        if misdated := leapt and len(times) - after <= RECENT * max(after, 1):
            self.state = np.full_like(self.state, np.nan)
            if after:
                self.state = self.at(territory, self.rows[after - 1][1], times[after - 1])[0]
            del self.rows[after:]
        return misdated

    def _until(self, t: float) -> int:
        return bisect_right(self.rows, t, key=lambda row: row[0])


def same(a: Floats, b: Floats) -> bool:
    """Whether two rows are equal, NaN included."""
    return a.tobytes() == b.tobytes() or np.array_equal(a, b, equal_nan=True)
