"""The default learner, as a user meets it."""

import warnings

import numpy as np
import pandas as pd
import pytest

from driftbook import DEAL, make_stream, replay
from driftbook.plants import INPUTS
from tests.softsensor.streams import OFFSET, coverage, line, plant, plant_table, random, rmse


@pytest.mark.parametrize(
    ("troubles", "delay"),
    [({}, "0h"), ({}, "12h"), ({"quiet": 0.4}, "0h"), ({"outliers": 0.05, "jump": 5}, "6h")],
)
def test_keeps_its_promise_on_few_measurements(troubles, delay):
    runs = []
    for seed in range(500, 503):
        table = plant_table(seed, 2000, **troubles)
        # The outliers alone put the error above the target, so a warning is then true.
        with warnings.catch_warnings(action="ignore" if table.outlier.any() else "error"):
            run = replay(DEAL(1.5), table.t, table[list(INPUTS)], table.y, delay)
        assert run.measured[1000:].any()
        runs.append(run[~table.outlier & (table.index > 100)])
    assert np.median([rmse(run) for run in runs]) < 1.2 * 1.5  # one run in a hundred misses it
    run = pd.concat(runs)
    assert 0.88 < coverage(run) < 0.995
    assert run.measured.mean() < 0.07


@pytest.mark.parametrize("delay", [0, 5])
def test_replay_equals_the_step_by_step_calls_and_looking_changes_nothing(delay):
    t, x, y = plant(1, 250, outliers=0.05)
    x = x.assign(grade=np.where(t.index < 150, "A", "B"), equation=y.rolling(9).mean())
    y[::7] = np.nan
    opened = t.dt.hour > 3
    options = {"budget": (8, "2D"), "baseline": "equation", "bounds": (0, 200), "spec": (78, 84)}
    run = replay(DEAL(1.2, **options), t, x, y, f"{delay}h", can_sample=opened)

    learner, rows, steps = DEAL(1.2, **options), x.to_dict("records"), []
    for i, row in enumerate(rows):
        if 0 < delay <= i and steps[i - delay]["measured"]:
            learner.learn_one(y=y[i - delay], t=t[i - delay])
        if i % 25 == 0:
            learner.predict_one(rows[-i], t[249 - i])
            for look in learner.status, learner.findings, learner.drivers, learner.history:
                look()
        step = {"std": learner.predict_dist_one(row, t[i])[1]}
        step["low"], step["high"] = learner.predict_interval_one(row, t[i])
        step["off_spec"] = learner.off_spec_probability(row, t[i])
        step["mean"], ask = learner.query_one(row, t[i], can_sample=opened[i])
        step["measured"] = ask and not np.isnan(y[i])
        if ask and np.isnan(y[i]):
            learner.cancel(t[i])
        elif ask and not delay:
            learner.learn_one(row, y[i], t[i])
        steps.append(step)
    by_hand = pd.DataFrame(steps)
    assert run.measured.sum() > 10
    pd.testing.assert_frame_equal(by_hand, run[by_hand.columns], rtol=1e-9)


def test_y_is_read_only_where_asked():
    t, x, y = plant(1, 400)
    run = replay(DEAL(1.2), t, x, y)
    blind = replay(DEAL(1.2), t, x, y.where(run.measured, 1e9))
    pd.testing.assert_frame_equal(run.drop(columns="y"), blind.drop(columns="y"))


@pytest.mark.parametrize(("seed", "hour", "start"), [(0, 3600, 1.7e9), (1, 1 / 24, 0)])
def test_units_do_not_matter(seed, hour, start):
    _, x, y = plant(seed, 500, outliers=0.03, jump=5)
    t = np.arange(500.0)
    x = np.column_stack([x, t > 300])
    run = replay(DEAL(1.3, budget=(20, 48)), t, x, y)
    other = DEAL(1.3e-6, budget=(20, 48 * hour))
    moved = replay(other, start + hour * t, x * [1e6, 1e-7, -1, 3, 1e-3] + 0.3, 1e-6 * y - 0.002)
    assert moved.measured.tolist() == run.measured.tolist()
    np.testing.assert_allclose(1e6 * (moved["mean"] + 0.002), run["mean"], atol=1e-3)


@pytest.mark.parametrize("results", [2, 20], ids=["warm-up", "model"])
def test_a_planned_change_is_never_dropped_silently(results):
    t, x, y = line(results)
    learner = DEAL(0.5)
    with pytest.raises(ValueError, match="after its first step"):
        learner.declare_change(30)
    learner.learn_one(0.0, 1.0, t=-1)
    learner.declare_change(30)
    learner.retract(-1)
    learner.learn_many(x, y, t)
    assert learner.declared_changes == [30]
    assert learner.predict_dist_one(0.0, 30.1)[1] > 1.1 * learner.predict_dist_one(0.0, 29.9)[1]


def test_periodic_drift_soon_costs_almost_nothing():
    streams = [make_stream("sin", seed=OFFSET + seed, step=1) for seed in range(500, 503)]
    runs = [replay(DEAL(0.2), stream.t, stream.x, stream.y)[500:] for stream in streams]
    assert np.median([run.measured.sum() for run in runs]) < 20
    assert np.median([rmse(run) for run in runs]) < 0.15


def test_checks_thin_out_but_never_stop_on_a_constant():
    run = replay(DEAL(1.0), np.arange(20_000), np.ones(20_000), np.full(20_000, 7.0))
    gaps = np.diff(np.flatnonzero(run.measured))
    assert (run["mean"][1:] == 7).all()
    assert run.measured.sum() < 70 and run.measured[-5000:].any()
    assert gaps[-1] > 3 * gaps[12]


def surprised(lasting):
    """A run in which a late measurement is off by 5, and the row of that measurement."""
    t, x, y = line()
    row = np.flatnonzero(replay(DEAL(0.3), t, x, y).measured[300:])[0] + 300
    shift = 5 * (t >= row if lasting else t == row)
    return replay(DEAL(0.3), t, x, y + shift), row


@pytest.mark.parametrize("lasting", [False, True])
def test_measures_again_to_tell_an_outlier_from_a_jump(lasting):
    run, row = surprised(lasting)
    assert run.measured[row : row + 2].all()
    assert rmse(run[row + 2 :]) < 0.36
    assert run.measured[row:].sum() < (60 if lasting else 30)


def test_does_not_ask_again_for_what_is_pending_and_takes_results_in_any_order():
    t, x, y = line()
    learner = DEAL(0.3)
    asked = [i for i in range(200) if learner.query_one(x[i], t[i])[1]]
    assert len(asked) < 40 and learner.pending == asked
    assert not learner.query_one(x[asked[-1]], t[asked[-1]])[1]
    for i in random(0).permutation(asked):
        learner.learn_one(x[i], y[i], t[i])
    assert learner.pending == []
    assert learner.predict_one(0.5, 200) == pytest.approx(1, abs=0.3)


def test_cancelling_frees_the_budget_and_the_request_is_made_again():
    learner, noon = DEAL(0.3, budget=(1, "7D")), pd.Timestamp("2025-03-01 12:00", tz="Europe/Rome")
    hours = [noon + pd.Timedelta(hours=h) for h in range(3)]
    assert [learner.query_one(1.0, t)[1] for t in hours[:2]] == [True, False]
    assert learner.pending == [noon]
    learner.cancel(learner.pending[0])
    assert learner.query_one(1.0, hours[2])[1]


def test_retracting_undoes_a_wrong_label():
    t, x, y = line(30)
    learner, spared = DEAL(0.3), DEAL(0.3)
    learner.learn_many(x[:6], y[:6] + 3 * (t[:6] == 4), t[:6])
    spared.learn_many(x[:6], np.where(t[:6] == 4, np.nan, y[:6]), t[:6])
    expected, std = spared.predict_dist_one(x[4], 6)
    misled = abs(learner.predict_one(x[4], 6) - expected)
    learner.retract(4)
    assert learner.history()[1].equals(spared.history()[1])
    assert abs(learner.predict_one(x[4], 6) - expected) < min(misled, std) / 3
    with pytest.raises(ValueError, match="no label from t=4"):
        learner.retract(4)


def test_a_declared_change_is_relearned_at_once():
    t, x, y = line()
    y[300:] = 1.3 * y[300:] + 3
    learner = DEAL(0.3)
    replay(learner, t[:300], x[:300], y[:300])
    learner.declare_change(300)
    run = replay(learner, t[300:], x[300:], y[300:])
    assert run.measured[0] and run.measured.sum() < 50
    assert rmse(run[5:]) < 0.36


@pytest.mark.parametrize("target", [0.01, 0.35])
def test_a_target_below_the_noise_warns_once_and_stops_measuring(target):
    with pytest.warns(UserWarning, match="reachable error is about") as caught:
        run = replay(DEAL(target), *line(3000, noise=0.5))
    assert len(caught) == 1
    assert 0.4 < float(str(caught[0].message).split("about ")[1].split(". ")[0]) < 0.7
    assert run.measured[2000:].mean() < 0.05 and run.measured.mean() < 0.08
    assert rmse(run[2000:]) < 1.34 * 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target_rmse": 0}, "target_rmse"),
        ({"target_rmse": float("nan")}, "target_rmse"),
        ({"budget": 5}, "budget must be"),
        ({"budget": (0, "7D")}, "number of requests"),
        ({"budget": (5, "soon")}, "window"),
        ({"budget": (5, 0)}, "window"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        DEAL(**{"target_rmse": 1} | options)


def test_a_refused_first_call_leaves_the_learner_usable():
    learner = DEAL(1, budget=(5, "7D"))
    with pytest.raises(ValueError, match="window must be a number"):
        learner.query_one(1.0, 0)
    with pytest.raises(ValueError, match="limit is 500"):
        learner.query_one(np.zeros(501), pd.Timestamp("2025-01-01"))
    assert learner.query_one(1.0, pd.Timestamp("2025-01-01"))[1]


@pytest.mark.parametrize("code", [-200, 9.9e37])
def test_error_codes_among_the_results_do_no_harm(code):
    t, x, y = line(900)
    spoiled = y.copy()
    for nth in (3, 15):
        spoiled[np.flatnonzero(replay(DEAL(0.3), t, x, spoiled).measured)[nth]] = code
    run = replay(DEAL(0.3), t, x, spoiled).assign(y=y)
    assert (run.measured & (spoiled == code)).sum() == 2
    assert rmse(run[100:]) < 0.3
