"""How samples are counted: the budget, `max_gap`, routine samples, and how often rows come."""

import numpy as np
import pandas as pd
import pytest

from driftbook import DEAL, replay
from tests.softsensor.streams import line, plant, random, tags

pytestmark = pytest.mark.filterwarnings("ignore:target_rmse")

WEEK = 168


def most_in_a_window(times, window):
    """A window includes its start and not its end."""
    times = np.sort(times)
    return (times.searchsorted(times + window) - np.arange(len(times))).max()


@pytest.mark.parametrize(("allowed", "hours"), [(1, 24), (4, 24), (5, WEEK), (30, WEEK)])
def test_a_budget_alone_is_used_and_kept(allowed, hours):
    rows = min(1500, 100 * hours // allowed)
    measured = replay(DEAL(budget=(allowed, f"{hours}h")), *plant(501, rows)).measured
    assert measured.rolling(hours).sum().max() <= allowed
    assert measured.sum() >= 0.9 * allowed * rows / hours


@pytest.mark.parametrize(("allowed", "hours"), [(1, 24), (5, WEEK), (40, WEEK)])
def test_a_budget_that_caps_a_target_is_kept_paced_and_used(allowed, hours):
    rows = min(1500, 120 * hours // allowed)
    _, x, y = line(rows)
    y += random(1).normal(0, 0.3, rows).cumsum()
    t = pd.date_range("2025-01-01", periods=rows, freq="h")
    measured = replay(DEAL(0.3, budget=(allowed, f"{hours}h")), t, x, y).measured
    assert measured.rolling(hours).sum().max() <= allowed
    assert measured.rolling(hours // 4).sum().max() <= max(0.6 * allowed, 1)
    assert measured.sum() > 0.8 * allowed * rows / hours


@pytest.mark.parametrize("max_gap", [False, True])
@pytest.mark.parametrize(
    ("t", "window"),
    [
        (pd.date_range("2025-01-01 07:00", periods=30, freq="D"), "1D"),
        (np.arange(30), 1),
        (np.arange(30) * 0.1, 0.1),
        (45_000 + np.arange(30) / 24, 1 / 24),
    ],
    ids=["days", "integers", "tenths", "spreadsheet hours"],
)
def test_one_request_a_row_takes_every_row(t, window, max_gap):
    _, x, y = line(30)
    learner = DEAL(budget=(1, window), max_gap=window if max_gap else None)
    assert replay(learner, t, x, y).measured.all()


@pytest.mark.parametrize("seed", range(6))
def test_no_order_of_rows_and_results_breaks_the_budget(seed):
    """Rows come with gaps, late, twice and misdated. Results come late, or never."""
    rng = random(seed)
    allowed, window = int(rng.integers(1, 5)), 40
    learner = DEAL(0.01 if seed % 2 else None, budget=(allowed, window))
    now, asked = 0, []
    for _ in range(250):
        now += rng.choice([0, 1, 30, 200], p=[0.05, 0.91, 0.03, 0.01])
        t = now + rng.choice([0, -3, -35, -150, 500], p=[0.9, 0.03, 0.03, 0.03, 0.01])
        if learner.query_one(rng.normal(), t)[1]:
            asked.append(t)
        if learner.pending and rng.random() < 0.1:
            learner.learn_one(y=rng.normal(), t=rng.choice(learner.pending))
    assert len(asked) >= 3
    assert most_in_a_window(asked, window) <= allowed


def test_a_late_row_after_a_gap_refunds_nothing():
    learner = DEAL(budget=(1, 24))
    asked = []
    for t in [*range(50), *range(500, 600)]:
        if learner.query_one(np.sin(t), t)[1]:
            asked.append(t)
            assert not learner.query_one(0.0, t - 400)[1]
    assert sum(t >= 500 for t in asked) >= 3
    assert most_in_a_window(asked, 24) == 1


@pytest.mark.parametrize(("allowed", "expected"), [(7, 28), (14, 56)])
def test_routine_samples_use_up_the_pace(allowed, expected):
    t, x, y = plant(1, 4 * WEEK)
    learner = DEAL(budget=(allowed, "7D"))
    for row, inputs in enumerate(x.to_numpy()):
        ask = learner.query_one(inputs, t[row])[1]
        if ask or row % 24 == 8:
            learner.learn_one(inputs, y[row], t[row])
    assert 0.9 * expected <= len(learner.history()[1]) <= expected + 7


def test_results_from_before_the_first_request_cost_no_budget():
    learner = DEAL(0.01, budget=(1, 100))
    for t, x, y in zip(*line(10), strict=True):
        learner.learn_one(x, y, t)
    assert learner.query_one(0.0, 10)[1]


def test_requests_in_a_history_count_and_leave_the_estimate_alone():
    t, x, y = line(99)
    y[t % 10 != 9] = np.nan
    unasked, asked = DEAL(budget=(2, 50)), DEAL(budget=(2, 50))
    unasked.learn_many(x, y, t)
    asked.learn_many(x, y, t, requested=np.isin(t, [89, 95]))
    assert asked.pending == [95] and asked.history()[2] == [89, 95]
    assert asked.predict_one(0.5, 100) == unasked.predict_one(0.5, 100)
    assert not any(asked.query_one(np.sin(time), time)[1] for time in range(100, 139))


def test_the_budget_is_spent_in_opening_hours_without_piling_up():
    t, x, y = plant(501)
    opened = (t.dt.day_of_week < 5) & t.dt.hour.between(6, 21)
    measured = replay(DEAL(budget=(10, "7D")), t, x, y, "4h", can_sample=opened).measured
    assert not measured[~opened].any() and measured.sum() >= 0.9 * 10 * len(t) / WEEK
    assert (t.dt.hour[measured] == 6).mean() < 0.3


@pytest.mark.parametrize("options", [{"target_rmse": 50}, {"budget": (10, "7D")}])
def test_max_gap(options):
    measured = replay(DEAL(**options, max_gap="20h"), *plant(501, 800)).measured
    assert np.diff(np.flatnonzero(measured)).max() <= 20
    assert "budget" not in options or measured.rolling(WEEK).sum().max() <= 10


def test_max_gap_holds_when_a_spike_falls_on_the_row_that_is_due():
    t, x, y = plant(501, 600)
    due = np.flatnonzero(replay(DEAL(50, max_gap="20h"), t, x, y).measured)[-3]
    x.loc[due, "pressure"] *= 10
    measured = replay(DEAL(50, max_gap="20h"), t, x, y).measured
    assert np.diff(np.flatnonzero(measured)).max() <= 20


def test_a_max_gap_that_the_budget_cannot_pay_for_is_refused():
    with pytest.raises(ValueError, match="needs more requests"):
        DEAL(budget=(2, 7), max_gap=1).query_one(1, 0)


@pytest.mark.parametrize("options", [{"target_rmse": 1.3}, {"budget": (10, "7D")}])
def test_faster_polling_costs_few_more_samples(options):
    hours = np.arange(359 * 6) / 6
    counts = {"hourly": 0, "every 10 minutes": 0}
    for seed in range(500, 505):  # one plant's count varies by a quarter either way
        t, x, y = plant(seed, 360, noise=0)
        clock = t[0] + pd.to_timedelta(hours, "h")
        x = np.column_stack([np.interp(hours, t.index, x[name]) for name in x])
        y = np.interp(hours, t.index, y) + random(seed).normal(0, 0.5, len(hours))
        counts["hourly"] += replay(DEAL(**options), clock[::6], x[::6], y[::6]).measured.sum()
        counts["every 10 minutes"] += replay(DEAL(**options), clock, x, y).measured.sum()
    assert counts["every 10 minutes"] <= 1.3 * counts["hourly"]


@pytest.mark.parametrize("clock", ["timestamps", "numbers"])
def test_polling_each_second_costs_few_samples_in_the_first_hour(clock):
    counts, hours = [], np.linspace(0, 1, 3600)
    for seed in range(3):
        rng = random(seed)
        x = np.linspace(*tags(rng, 2, 4), len(hours))
        y = 2 * x[:, 0] + rng.normal(0, 0.5, len(hours))
        stamps = pd.Timestamp("2025-01-01") + pd.to_timedelta(hours, "h")
        run = replay(DEAL(1.3), stamps if clock == "timestamps" else hours, x, y)
        counts.append(run.measured.sum())
    assert np.mean(counts) <= 10
