"""One turn: from the archive to a new learner, and to its answer for the newest row."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from driftbook import DEAL
from driftbook.checks import Floats
from driftbook.lab.hours import is_open
from driftbook.lab.monitor import alarms, feed, thinning
from driftbook.lab.monitor.answer import NO_ANSWER, NO_SAMPLE, SAMPLE_NOW, Answer, Remarks
from driftbook.lab.monitor.archive import Archive
from driftbook.lab.monitor.clock import Clock
from driftbook.lab.monitor.settings import new_learner
from driftbook.lab.monitor.timeline import ESTIMATES, Timeline, read_timeline, sample_times

MOST_ESTIMATES = 50_000  # rows in one run, so that a first run on years of history stays quick
HOURS_TO_WAIT = 72  # the default of max_wait, which spans a weekend; on a count, as many steps


@dataclass(frozen=True)
class Moment:
    """When a run takes place, and the limits that are counted from then."""

    clock: Clock
    now: float
    until: float  # rows and results up to this time have happened
    lab_is_open: bool
    max_age: float | None
    max_wait: float | None

    @classmethod
    def of(
        cls,
        clock: Clock,
        now: float,
        opening: tuple[Any, Any, Any],
        max_age: Any,
        max_wait: Any,
    ) -> "Moment":
        """`opening` has the parameters lab_days, lab_hours and timezone."""
        return cls(
            clock=clock,
            now=now,
            until=now + clock.hour / 6,  # two machines' clocks may differ by some minutes
            lab_is_open=is_open(pd.Series(clock.times([now])), *opening).item(),
            max_age=None if max_age is None else clock.span("max_age", max_age),
            max_wait=None if max_wait is None else clock.span("max_wait", max_wait),
        )


@dataclass
class Outcome:
    """What a turn leaves to be written."""

    answer: Answer
    learner: DEAL
    requested: bool = False  # whether this turn made a request
    estimates: pd.DataFrame | None = None


def take_turn(
    archive: Archive,
    moment: Moment,
    settings: dict[str, Any],
    inputs: list[str],
    target: str,
    remarks: Remarks,
) -> Outcome:
    """Answer from the archive, and note in it what was asked."""
    clock = moment.clock
    answer = Answer(NO_ANSWER, None, target, clock.time(moment.now), None)
    answer.alarms, answer.notes = remarks.alarms, remarks.notes
    last_turn = archive.turns().max(initial=-np.inf)
    until = max(moment.until, last_turn)  # a clock that is set back must not undo a request
    t = archive.row_times()
    t = t[t <= until]
    if not len(t) or not inputs:
        answer.reason = "There are no sensor rows up to now."
        return Outcome(answer, _untaught(archive, settings, inputs))

    learned = t[thinning.LEARNED.keeps(t, sample_times(archive, until))]
    wanted = _rows_to_estimate(archive, until, answer, remarks)
    cells = archive.rows(np.union1d(learned, wanted), inputs)
    timeline = read_timeline(archive, cells.loc[learned], clock, until, settings)
    _count_results(archive, timeline, answer)
    if not timeline.running.any():
        remarks.alarms.append(
            f"running={settings['running']!r} holds in no row. Check its values and units."
        )
    answer.t = clock.time(t[-1])
    max_age = moment.max_age or timeline.reach[-1]
    answer.answer, answer.reason = _obstacle(timeline, moment, last_turn, max_age)
    is_free = answer.reason is None
    unannounced = archive.fact("unannounced")

    learner = _untaught(archive, settings, inputs)
    # A run that was killed may have made a request that nobody has heard of. That one comes first.
    may_ask = is_free and t[-1] > last_turn and unannounced is None
    if may_ask:
        timeline.turns = np.append(timeline.turns, t[-1])
    estimate, requested = _teach_and_ask(learner, timeline, may_ask)
    if may_ask:
        archive.add_turn(t[-1], requested)
    if requested:
        archive.set_fact("unannounced", t[-1])
    if requested or (is_free and unannounced is not None):
        answer.answer = SAMPLE_NOW
    if answer.answer != NO_ANSWER:
        answer.estimate, answer.low, answer.high, answer.off_spec = estimate
    answer.rmse, answer.rmse_low, answer.rmse_high = learner.status()
    answer.pending = [clock.time(time) for time in clock.floats(learner.pending)]

    max_wait = moment.max_wait or HOURS_TO_WAIT * (clock.hour or feed.usual_step(t))
    alarms.remark_on_results(timeline, remarks)
    alarms.remark_on_tags(timeline, max_age, remarks)
    alarms.remark_on_requests(timeline, moment.now, max_wait, remarks)
    alarms.remark_on_learner(learner, timeline, max_wait, remarks)

    estimates = pd.DataFrame([estimate], [t[-1]], ESTIMATES).reindex(wanted)
    earlier = wanted[wanted < t[-1]]
    if len(earlier):
        fuller = read_timeline(archive, cells, clock, until, settings)
        estimates.loc[earlier] = fuller.estimates(new_learner(settings, inputs), earlier)
    return Outcome(answer, learner, requested, estimates)


def _untaught(archive: Archive, settings: dict[str, Any], inputs: list[str]) -> DEAL:
    learner = new_learner(settings, inputs)
    learner.memo = archive.fact("memo", {})
    return learner


def _rows_to_estimate(archive: Archive, until: float, answer: Answer, remarks: Remarks) -> Floats:
    new = archive.unestimated()
    new = new[new <= until]
    archive.mark_estimated(new)
    answer.new_rows = len(new)
    if len(new) > MOST_ESTIMATES:
        remarks.notes.append(f"Only the newest {MOST_ESTIMATES:,} of the new rows got an estimate.")
    return new[-MOST_ESTIMATES:]


def _count_results(archive: Archive, timeline: Timeline, answer: Answer) -> None:
    results = dict(zip(timeline.results.t.tolist(), timeline.results.y.tolist(), strict=True))
    before = archive.swap_learned(results)
    answer.new_results = len(results.items() - before.items())
    answer.withdrawn = len(before.keys() - results.keys())


def _obstacle(
    timeline: Timeline, moment: Moment, last_turn: float, max_age: float
) -> tuple[str, str | None]:
    """The answer unless the learner asks, and the reason why it cannot ask, if there is one."""
    if last_turn > moment.until:
        earlier = timeline.clock.time(last_turn)
        return NO_ANSWER, f"The clock has gone back: an earlier run answered for {earlier}."
    if stale := feed.staleness(timeline, moment.now, max_age):
        return NO_ANSWER, stale
    if not timeline.running[-1]:
        return NO_SAMPLE, "The plant is not running."
    if frozen := feed.frozenness(timeline, moment.now, max_age):
        return NO_ANSWER, frozen
    if not moment.lab_is_open:
        return NO_SAMPLE, "The lab is closed."
    return NO_SAMPLE, None


def _teach_and_ask(learner: DEAL, timeline: Timeline, may_ask: bool) -> tuple[list[float], bool]:
    """Teach the timeline. Return the newest row's `ESTIMATES`, and whether it was requested."""
    clock = timeline.clock
    newest = timeline.t[-1]
    events = timeline.events()
    is_newest_row = (events.t == newest) & events.y.isna()
    timeline.teach(learner, events[(events.t <= newest) & ~is_newest_row])

    x = timeline.x.iloc[-1].to_dict()
    t = clock.time(newest)
    estimate = [math.nan] * len(ESTIMATES)
    if timeline.running[-1]:
        off_spec = learner.off_spec_probability(x, t) if learner.spec else math.nan
        estimate = [learner.predict_one(x, t), *learner.predict_interval_one(x, t), off_spec]
    requested = False
    if may_ask:
        _, requested = learner.query_one(x, t)
    else:
        timeline.teach(learner, events[is_newest_row])
    timeline.teach(learner, events[events.t > newest])  # drawn in the minutes since that row
    return [float(value) for value in estimate], bool(requested)
