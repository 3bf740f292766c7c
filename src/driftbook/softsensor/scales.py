"""The units in which the members work. They are taken afresh from the record at every refit."""

from dataclasses import dataclass

import numpy as np

from driftbook.softsensor import habits
from driftbook.softsensor.extremes import judge_results
from driftbook.softsensor.inputs import FILTER_RATIO, FILTERS
from driftbook.softsensor.record import Record, Sample
from driftbook.softsensor.tuning import Tuning
from driftbook.softsensor.words import Encoder, find_categories
from driftbook.softsensor.working_set import NEWEST_WORKING


@dataclass
class Scales:
    """What turns the record's rows and results into standard units."""

    categories: list[int]  # the inputs that are words
    habits: np.ndarray  # of each signal
    step: float  # the usual time between rows
    slowest: float  # the time constant of the last filter
    origin: float  # standard time is (t − origin) / span
    span: float
    centre: float  # standard y is (y − centre) / spread
    spread: float
    grain: float = 0.0  # see `habits.grain`

    @property
    def fastest(self) -> float:
        """The time constant of the first filter."""
        return self.slowest / FILTER_RATIO ** (FILTERS - 1)


def find_scales(record: Record, least_spread: float | None, tuning: Tuning) -> Scales:
    """The scales, as far as they follow from the given values alone."""
    times, rows = record.row_table()
    sampled = np.array([sample.x for sample in record.working])
    categories = find_categories(np.concatenate([rows, sampled]))
    encoder = Encoder(rows.shape[1], categories)
    is_category = np.isin(encoder.owners, categories)
    times, rows = times[-tuning.habit_rows :], encoder.rows(rows[-tuning.habit_rows :])
    found = habits.find_habits(times, rows, encoder.rows(sampled), is_category, tuning)

    step = habits.usual_step(record.times)
    found["slack"] = step / 2
    gap = habits.usual_step([sample.t for sample in record.working])
    slowest = max(tuning.slowest_filter_steps * step, tuning.slowest_filter_gaps * gap) or 1.0
    wild, _ = judge_results(record.working, encoder, found["is_sensor"], tuning)
    y = np.array([sample.y for sample in record.working])
    centre, spread = habits.centre_and_spread(y[~wild], least_spread)
    span = time_span(record.working)
    origin = max(record.working[0].t, record.working[-2].t - span)
    return Scales(categories, found, step, slowest, origin, span, centre, spread)


def time_span(results: list[Sample]) -> float:
    """The unit of standard time: the time that the results cover.

    Neither one result that is misdated nor a few from long ago may stretch it.
    """
    whole = results[-1].t - results[0].t
    newest = results[1:-1][-NEWEST_WORKING:] or results
    return min(whole, 2 * (newest[-1].t - newest[0].t)) or whole or 1.0
