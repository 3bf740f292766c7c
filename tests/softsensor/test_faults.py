"""What a plant throws at the default learner: new territory, bad values, clocks and outages."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from driftbook import DEAL, replay
from tests.softsensor.streams import geometric_mean, plant, random, rmse, tags

GOALS = {"target": {"target_rmse": 1.3}, "budget": {"budget": (10, "7D")}}
SEEDS = (500, 501)
either = pytest.mark.parametrize("goal", GOALS)


@cache
def clean_run(goal, seed):
    return replay(DEAL(**GOALS[goal]), *plant(seed, 800))


def assert_unharmed(goal, runs, first_row):
    """Compare a run for each of SEEDS with the undisturbed one, from `first_row` on.

    An error below the target is luck, so it sets no standard.
    """
    errors, samples, clean_samples = [], 0, 0
    for seed, run in zip(SEEDS, runs, strict=True):
        clean = clean_run(goal, seed)
        errors.append(rmse(run.loc[first_row:]) / max(rmse(clean[first_row:]), 1.3))
        samples += run.measured.sum()
        clean_samples += clean.measured[run.index].sum()
    assert geometric_mean(errors) < 1.3
    assert 0.55 < samples / clean_samples < 1.7


@either
@pytest.mark.parametrize("rows", [[0], [300], range(300, 360)])
def test_error_codes_among_the_inputs_do_no_harm(goal, rows):
    runs = []
    for seed in SEEDS:
        t, x, y = plant(seed, 800)
        x.loc[rows, "pressure"] = -9999e3
        runs.append(replay(DEAL(**GOALS[goal]), t, x, y))
        assert (runs[-1]["mean"] - y)[100:].abs().max() < np.ptp(y)
    assert_unharmed(goal, runs, 400)


@either
@pytest.mark.parametrize(("row", "strays"), [(0, 1), (1, 1), (300, 3)])
@pytest.mark.parametrize("days", [365, -365])
def test_misdated_steps_are_harmless(goal, row, strays, days):
    runs = []
    for seed in SEEDS:
        t, x, y = plant(seed, 800)
        learner = DEAL(**GOALS[goal])
        if row:
            replay(learner, t[:row], x[:row], y[:row])
        for i in range(row, row + strays):
            learner.query_one(x.loc[i], t[i] + pd.Timedelta(days=days))
        runs.append(replay(learner, t[row:], x[row:], y[row:]))
    assert_unharmed(goal, runs, 400)


def test_a_result_that_never_comes_does_not_hold_back_later_requests():
    samples = clean_samples = 0
    for seed in range(500, 506):
        t, x, y = plant(seed, 800)
        learner = DEAL(**GOALS["target"])
        assert learner.query_one(x.loc[0], t[0])[1]  # and the lab loses this sample
        samples += replay(learner, t[1:], x[1:], y[1:]).measured.sum()
        clean_samples += clean_run("target", seed).measured.sum()
    assert samples > 0.75 * clean_samples


@either
@pytest.mark.parametrize(("nth", "factor"), [(0, 1000), (4, 1000), (7, 0.01)])
def test_an_early_result_in_the_wrong_unit_is_discounted(goal, nth, factor):
    runs = []
    for seed in SEEDS:
        t, x, y = plant(seed, 800)
        spoiled = y.copy()
        spoiled[np.flatnonzero(clean_run(goal, seed).measured)[nth]] *= factor
        run = replay(DEAL(**GOALS[goal]), t, x, spoiled).assign(y=y)
        later = np.flatnonzero(run.measured)[max(nth + 1, 5)] + 1
        assert (run["mean"] - y)[later:].abs().max() < 1.5 * np.ptp(y)
        runs.append(run)
    assert_unharmed(goal, runs, 400)


@either
@pytest.mark.parametrize("reading", [np.nan, 0.0, None], ids=["blank", "zero", "no rows"])
def test_a_shutdown_neither_spends_nor_spoils(goal, reading):
    runs = []
    for seed in SEEDS:
        t, x, y = plant(seed, 800)
        down = (t.index >= 300) & (t.index < 500)
        x[down], y[down] = reading, 0.0
        kept = ~down if reading is None else slice(None)
        run = replay(DEAL(**GOALS[goal]), t[kept], x[kept], y[kept])
        assert not run.measured.loc[300:499].any() and run.measured.loc[500:523].sum() <= 12
        runs.append(run.drop(t.index[down], errors="ignore"))
    assert_unharmed(goal, runs, 600)


@pytest.mark.parametrize("jitter", [0, 0.1, 1])
def test_a_new_set_point_gets_a_wide_band_and_a_request(jitter):
    rng = random(0)
    x = np.repeat([50.0, 60, 70], 600) + jitter * rng.standard_normal(1800)
    run = replay(DEAL(0.5), range(1800), x, 2 * x + 0.1 * rng.standard_normal(1800))
    assert run.measured[600:603].any() and run.measured[1200:1203].any()
    assert abs(run["mean"][1200] - run.y[1200]) < 6 * run["std"][1200]
    assert run["std"][1200] > 1.5 * run["std"][1100:1200].median()
    assert rmse(run[1220:]) < 0.6


@pytest.mark.parametrize("grades", [[1, 2, 3], [1, 3, 2], ["A", "B", "C"]])
def test_a_new_grade_is_sampled_at_once(grades):
    errors = []
    for seed in range(500, 503):
        t, x, y = plant(seed, 900)
        grade = np.where(t.index < 600, t.index // 100 % 2, 2)
        run = replay(DEAL(1.3), t, x.assign(grade=np.take(grades, grade)), y + 4 * grade**2)
        assert run.measured[600:603].any()
        assert run["std"][600] > 2 * run["std"][550:600].median()
        errors.append(rmse(run[610:]))
    assert geometric_mean(errors) < 1.4 * 1.3


@pytest.mark.parametrize("target", [1.2, 3, 30])
def test_no_gap_is_four_times_the_recent_ones(target):
    gaps = pd.Series(np.diff(np.flatnonzero(replay(DEAL(target), *plant(rows=3000)).measured)))
    assert (gaps / gaps.rolling(10).mean().shift()).max() <= 4


@pytest.mark.filterwarnings("ignore:target_rmse")
def test_the_target_returns_once_a_stuck_sensor_is_repaired():
    x = random(0).standard_normal(5000)
    y = 2 * x + random(1).normal(0, 0.1, 5000)
    y += random(2).normal(0, 0.02, 5000).cumsum()
    x[1000:2500] = x[1000]
    run = replay(DEAL(0.3), range(5000), x, y)
    assert rmse(run[3000:]) < 1.2 * 0.3


def test_a_missing_input_widens_the_band_as_time_passes():
    rng = random()
    x = pd.DataFrame(tags(rng, 400, 2), columns=["flow", "level"])
    learner = DEAL(budget=(1, 10))
    replay(learner, range(400), x, 2 * x.flow + 0.1 * rng.standard_normal(400))
    row = x.iloc[-1].to_dict()
    mean, std = learner.predict_dist_one(row, 400)
    for nothing in (None, np.nan, pd.NA, ""):
        soon, later = (learner.predict_dist_one(row | {"flow": nothing}, t) for t in (400, 410))
        assert soon[0] == pytest.approx(mean, abs=0.05)
        assert 1.5 * std < soon[1] < later[1] / 1.5


def test_a_first_change_of_grade_is_not_taken_for_a_repaired_sensor():
    t, x, y = plant(rows=500)
    learner, results = DEAL(budget=(5, "7D")), y.where(t.index % 10 == 0)
    learner.learn_many(x.assign(grade=np.where(t.index < 400, "A", "B")), results, t)
    assert len(learner.history()[1]) == 50
    assert "stuck input" not in learner.findings().what.tolist()


@pytest.mark.filterwarnings("ignore:target_rmse")
def test_fast_drift_is_sampled_as_often_as_it_needs_but_fast_upsets_are_not_chased():
    rng = random(0)
    x, shocks = rng.standard_normal((2, 3000))
    drifting = replay(DEAL(0.3), range(3000), x, 2 * x + 0.1 * shocks.cumsum())
    assert rmse(drifting[300:]) < 1.2 * 0.3
    upsets = np.convolve(shocks, 0.5 ** np.arange(20))[:3000] * 0.3
    upset = replay(DEAL(0.3), range(3000), x, 2 * x + upsets)
    assert upset.measured.sum() < drifting.measured.sum()
