"""The facts: rows, requests, results, retractions and declared changes.

Times are on the learner's clock, and y is in the caller's units. No judgement of the model's
removes anything from here. Only age does, so that memory stays bounded.
"""

import math
from bisect import bisect_left, bisect_right, insort
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from driftbook.checks import Floats
from driftbook.softsensor.clock import Totals, tick, were_misdated
from driftbook.softsensor.words import Cells, code

MAX_ROWS = 16_000
MAX_SAMPLES = 5000
MAX_PENDING = 20
_THINNED_ROWS = 10_000  # well below MAX_ROWS, so that thinning is rare
_EARLY_STEPS = 20  # more than `were_misdated` ever needs


class Score(NamedTuple):
    """What the model said about a sample, before it knew the result."""

    mean: float
    variance: float  # before calibration
    members: dict[str, float]  # each member's mean


@dataclass(eq=False, slots=True)
class Sample:
    """A sample that was asked for, or a result that came unasked."""

    t: float
    x: Cells
    totals: Totals
    state: Literal["pending", "expired", "answered", "retracted"]
    requested: bool = False
    y: float = math.nan
    score: Score | None = None
    reducible: float | None = None  # the variance that it promised to remove


class Rewind(NamedTuple):
    """Rows that turned out to be dated too far ahead, and were taken back."""

    first: float
    rows: int


def time_of(sample: Sample) -> float:
    return sample.t


@dataclass
class Record:
    """Everything that the learner was told. Each list is in time order."""

    times: list[float] = field(default_factory=list)  # of the rows
    inputs: list[Cells] = field(default_factory=list)
    totals: list[Totals] = field(default_factory=list)
    early_steps: list[float] = field(default_factory=list)  # the latest, if before the last row
    rewinds: list[Rewind] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    pending: list[Sample] = field(default_factory=list)  # those of the samples that await a result
    working: list[Sample] = field(default_factory=list)  # the results that the model works from
    requests: list[float] = field(default_factory=list)  # the times that count against the budget
    changes: list[float] = field(default_factory=list)  # declared ones

    @property
    def now(self) -> float:
        """The time of the newest row."""
        return self.times[-1] if self.times else -math.inf

    def totals_after(
        self, t: float, window: float, is_open: bool, accuracy: tuple[float, float] | None
    ) -> Totals:
        """The totals that a new row at time t would have: see `clock.tick`."""
        if not self.times or t <= self.times[-1]:
            return self._totals_at(t)
        return tick(self.totals[-1], t - self.times[-1], window, is_open, accuracy)

    def was_usable_before(self) -> bool:
        """Whether the lab was open and the feed was up at the row before the newest."""
        return len(self.totals) > 2 and self.totals[-2].open > self.totals[-3].open

    def add_row(self, t: float, x: Cells, totals: Totals) -> None:
        """Add a row at or after the newest one. Another row with the same time is replaced."""
        if self.times and t == self.times[-1]:
            self.inputs[-1] = x
            return
        self.times.append(t)
        self.inputs.append(x)
        self.totals.append(totals)

    def row_table(self) -> tuple[Floats, np.ndarray]:
        """The rows' times, and their inputs as (rows, inputs)."""
        if not self.times:  # all of them were misdated
            return np.empty(0), np.empty((0, len(self.samples[0].x)))
        inputs = np.concatenate(self.inputs).reshape(len(self.inputs), -1)
        return np.array(self.times), inputs

    def row_at(self, t: float) -> int | None:
        """The position of the last row at or before t."""
        rows = bisect_right(self.times, t)
        return rows - 1 if rows else None

    def inputs_at(self, t: float) -> Cells | None:
        """The inputs of a sample drawn at time t, or else of the last row before it."""
        if samples := self.samples_at(t):
            return samples[-1].x
        row = self.row_at(t)
        return None if row is None else self.inputs[row]

    def take_early_step(self, t: float) -> bool:
        """Note a step before the newest row. If that shows rows to be misdated, take them back.

        Return whether it did. Their requests and results are facts, and stay.
        """
        continues = self.early_steps and t > self.early_steps[-1]
        self.early_steps = [*self.early_steps[-_EARLY_STEPS:], t] if continues else [t]
        if not were_misdated(self.times, self.early_steps):
            return False
        kept = bisect_right(self.times, t)
        self.rewinds.append(Rewind(self.times[kept], len(self.times) - kept))
        del self.times[kept:], self.inputs[kept:], self.totals[kept:]
        self.early_steps = []
        return True

    def thin_rows(self, samples: list[Sample]) -> None:
        """Keep fewer rows: closely spaced just before these samples, and sparser further back.

        A row's *distance* is the number of rows from it to the next sample, or to the present.
        One row is kept for each equal step in the logarithm of the distance.
        """
        times = np.array(self.times)
        anchors = np.unique([times[-1], *(sample.t for sample in samples)])
        anchor = anchors.searchsorted(times)  # the next one, for each row
        step = np.median(np.diff(times[_THINNED_ROWS:]))
        log_distance = np.log1p((anchors[anchor] - times) / step)
        resolution = float(_THINNED_ROWS)
        while True:
            band = np.floor(resolution * log_distance)
            ends_band = (np.diff(band) != 0) | (np.diff(anchor) != 0)
            kept = [*np.flatnonzero(ends_band).tolist(), len(times) - 1]
            if len(kept) <= _THINNED_ROWS:
                break
            resolution *= 0.7
        self.times = [self.times[row] for row in kept]
        self.inputs = [self.inputs[row] for row in kept]
        self.totals = [self.totals[row] for row in kept]

    def samples_at(self, t: float) -> list[Sample]:
        first = bisect_left(self.samples, t, key=time_of)
        return self.samples[first : bisect_right(self.samples, t, key=time_of)]

    def samples_until(self, t: float, most: int) -> list[Sample]:
        """The last `most` samples at or before t."""
        end = bisect_right(self.samples, t, key=time_of)
        return self.samples[max(end - most, 0) : end]

    def next_sample_time(self, t: float) -> float:
        """The time of the first sample after t, or infinity."""
        later = bisect_right(self.samples, t, key=time_of)
        return self.samples[later].t if later < len(self.samples) else math.inf

    def expected(self) -> list[Sample]:
        """The pending requests after the latest-drawn result. An older one may have been lost."""
        results = bisect_right(self.working, self.now, key=time_of)
        since = self.working[results - 1].t if results else -math.inf
        return [sample for sample in self.pending if since <= sample.t <= self.now]

    def has_request(self, t: float) -> bool:
        position = bisect_left(self.requests, t)
        return self.requests[position : position + 1] == [t]

    def request(self, t: float, x: Cells, reducible: float | None = None) -> Sample:
        """Note a request. The oldest ones expire once many later samples have come."""
        sample = Sample(t, x, self._totals_at(t), "pending", requested=True, reducible=reducible)
        self._insert(sample)
        insort(self.requests, t)
        insort(self.pending, sample, key=time_of)
        oldest = self.samples[-MAX_PENDING:][0].t
        while self.pending and (self.pending[0].t < oldest or len(self.pending) > MAX_PENDING):
            self.pending.pop(0).state = "expired"
        return sample

    def cancel(self, t: float) -> None:
        """Undo the pending request at time t, as if it had never been made."""
        sample = next(sample for sample in self.pending if sample.t == t)
        self.pending.remove(sample)
        self.samples.remove(sample)
        if t in self.requests:
            self.requests.remove(t)

    def earlier_result(self, t: float, x: Cells) -> Sample | None:
        """The result that a new one for this time and these inputs would replace."""
        answered = (sample for sample in self.samples_at(t) if sample.state == "answered")
        return next((sample for sample in answered if same_cells(sample.x, x)), None)

    def answer(self, t: float, x: Cells, y: float) -> Sample:
        """Note a result. It closes the nearest request, unless another result is nearer."""
        sample = self._sample_for(t)
        if sample is None:
            sample = Sample(t, x, self._totals_at(t), "answered", y=y)
        else:
            self.samples.remove(sample)
            if sample.state == "pending":
                self.pending.remove(sample)
            if not same_cells(sample.x, x):
                sample.x = x
            sample.t, sample.y, sample.state, sample.score = t, y, "answered", None
        self._insert(sample)
        return sample

    def retract(self, sample: Sample) -> None:
        sample.state = "retracted"
        if sample in self.working:
            self.working.remove(sample)

    def forget_oldest(self, requests_needed: int) -> None:
        """Bound the memory. Samples that are pending, or that the model works from, stay."""
        excess = len(self.samples) - MAX_SAMPLES
        if excess > 0:
            needed = {*self.working, *self.pending}
            spare = [sample for sample in self.samples if sample not in needed]
            forgotten = set(spare[: excess + MAX_SAMPLES // 10])
            self.samples = [sample for sample in self.samples if sample not in forgotten]
        del self.rewinds[:-MAX_SAMPLES]
        del self.requests[: -max(requests_needed, MAX_SAMPLES)]

    def _sample_for(self, t: float) -> Sample | None:
        """The unanswered sample that a result drawn at time t belongs to, if there is one."""
        for sample in self.samples_at(t):
            if sample.state != "answered":
                return sample
        position = bisect_left(self.samples, t, key=time_of)
        neighbours = self.samples[max(position - 1, 0) : position + 1]
        nearest = min(neighbours, key=lambda sample: abs(sample.t - t), default=None)
        return nearest if nearest and nearest.state in ("pending", "expired") else None

    def _insert(self, sample: Sample) -> None:
        insort(self.samples, sample, key=time_of)

    def _totals_at(self, t: float) -> Totals:
        row = self.row_at(t)
        return Totals() if row is None else self.totals[row]


def same_cells(a: Cells, b: Cells) -> bool:
    """Whether two rows of inputs are equal. NaN equals NaN, and words go by their code."""
    return all(
        p == q or (p != p and q != q) or (isinstance(p, str) and code(p) == code(q))
        for p, q in zip(a.tolist(), b.tolist(), strict=True)
    )
