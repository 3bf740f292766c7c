"""The learner hides nothing: results are kept, errors are counted, and doubts are listed."""

import numpy as np
import pandas as pd
import pytest

from driftbook import DEAL, replay
from driftbook.active.schedule import OnSchedule
from tests.softsensor.streams import coverage, every, line, plant, random, rmse, tags

pytestmark = pytest.mark.filterwarnings("ignore:target_rmse")

SHAPES = {
    "ordinary": lambda z: z,
    "lognormal": np.exp,
    "floor": lambda z: 0.1 + np.maximum(z - 1.28, 0),
    "ceiling": lambda z: 99.9 - np.maximum(z - 1.28, 0),
}


def shaped(shape, seed, rows):
    t, x, y = plant(seed, rows)
    return t, x, SHAPES[shape]((y - y.mean()) / y.std())


def found(learner, what):
    findings = learner.findings()
    return findings[findings.what == what]


def taught(t, x, y):
    learner = DEAL(budget=(1, "1D" if isinstance(t, pd.Series) else 10))
    learner.learn_many(x, y, t)
    return learner


@pytest.mark.parametrize("shape", ["floor", "ceiling"])
def test_excursions_are_learned_and_the_interval_holds(shape):
    excursions = discounted = 0
    runs = []
    for seed in range(3):
        t, x, y = shaped(shape, seed, 1200)
        learner = DEAL(budget=(14, "7D"))
        runs.append(replay(learner, t, x, y)[300:])
        results = learner.history()[1]
        off_the_limit = results[results != y.median()]
        excursions += len(off_the_limit)
        discounted += found(learner, "outlier").t.isin(off_the_limit.index).sum()
    assert discounted < 0.25 * excursions
    assert coverage(pd.concat(runs)) > 0.88


@pytest.mark.parametrize("shape", ["ordinary", "lognormal", "floor"])
def test_status_holds_the_true_error(shape):
    held = []
    for seed in range(3, 7):
        t, x, y = shaped(shape, seed, 1200)
        learner, runs = DEAL(0.5 * y.std()), []
        for start in range(0, 1200, 300):
            rows = slice(start, start + 300)
            runs.append(replay(learner, t[rows], x[rows], y[rows]))
            if start:
                _, low, high = learner.status()
                held.append(low <= rmse(pd.concat(runs)[100:]) <= high)
    assert np.mean(held) >= 0.75


def test_status_counts_a_result_that_the_model_discounts_until_it_is_retracted():
    t, x, y = line(300)
    y[280] += 30
    learner = taught(t, x, every(10, y))
    assert 280 in found(learner, "outlier").t.tolist()
    assert learner.status().rmse > 3
    learner.retract(280)
    assert learner.status().rmse < 2


@pytest.mark.parametrize("side", ["lower", "upper"])
def test_an_input_that_saturates_costs_no_result(side):
    t, x, y = plant(2, 1000)
    x["temperature"] = x.temperature.clip(**{side: x.temperature.median()})
    learner = OnSchedule(None, range(0, 1000, 12))
    run = replay(learner, t, x, y)
    assert learner.history()[1].tolist() == y[::12].tolist()
    assert len(found(learner, "outlier")) <= 8
    assert coverage(run[200:]) > 0.85


@pytest.mark.parametrize("first", [0.3, -0.3])
def test_replicates_that_disagree_are_averaged(first):
    learner = DEAL(0.3)
    for pair in range(15):
        learner.learn_one(1.0, first, t=10 * pair)
        learner.learn_one(1.0, -first, t=10 * pair + 0.01)
    mean, std = learner.predict_dist_one(1.0, 141)
    assert abs(mean) < 0.1 and 0.25 < std < 0.6
    assert len(learner.history()[1]) == 30 and learner.findings().empty


def test_a_healthy_plant_gives_few_findings():
    t, x, y = plant(1, 600)
    findings = taught(t, x, every(10, y)).findings()
    assert list(findings) == ["t", "what", "why"]
    assert len(findings) <= 3 and set(findings.what) <= {"outlier", "jump"}


@pytest.mark.parametrize("factor", [10, 0.1, -1])
@pytest.mark.parametrize("row", [0, 150, 290])
def test_a_typo_is_listed_until_it_is_corrected(factor, row):
    t, x, y = plant(1, 300)
    typed = every(10, y)
    typed[row] *= factor
    learner = taught(t, x, typed)
    assert f"{typed[row]:g}" in found(learner, "outlier").set_index("t").why[t[row]]
    assert learner.history()[1][t[row]] == typed[row]
    assert abs(learner.predict_one(x.loc[row], t[row]) - y[row]) < 10
    learner.learn_one(y=y[row], t=t[row])
    assert t[row] not in found(learner, "outlier").t.tolist()


def test_an_outlier_becomes_a_jump_when_later_results_agree():
    t, x, y = line(500)
    y = every(10, y + 5 * (t >= 400))
    learner = taught(t[:401], x[:401], y[:401])
    assert 400 in found(learner, "outlier").t.tolist()
    learner.learn_many(x[401:], y[401:], t[401:])
    assert 400 not in found(learner, "outlier").t.tolist()
    assert found(learner, "jump").t.tolist() == [400]
    assert learner.predict_one(0.0, 500) == pytest.approx(5, abs=0.4)


@pytest.mark.parametrize("what", ["stuck input", "missing input"])
def test_a_lost_input_is_listed_by_name_and_time(what):
    t, x, y = plant(1, 500)
    x.loc[300:399, "flow"] = x.flow[300] if what == "stuck input" else np.nan
    learner = taught(t, x, every(10, y))
    (finding,) = found(learner, what).itertuples()
    assert t[300] <= finding.t <= t[310]
    assert "'flow'" in finding.why and str(t[399]) in finding.why
    assert len(learner.history()[1]) == 50


def four_tags(rows, seed=0, count=4):
    """t, x and a y that depends on the first two tags alone."""
    rng = random(seed)
    x = 50 + tags(rng, rows, count)
    return np.arange(rows), x, 2 * x[:, 0] - x[:, 1] + 0.1 * rng.standard_normal(rows)


def test_the_band_widens_by_what_a_tag_can_do_to_y():
    t, x, y = four_tags(600)
    learner = taught(t, x, every(10, y))
    usual = learner.predict_dist_one([50, 50, 50, 50], 600)[1]
    noise_moved = learner.predict_dist_one([50, 50, 50, 60], 600)[1]
    driver_moved = learner.predict_dist_one([60, 50, 50, 50], 600)[1]
    assert noise_moved < 0.5 * y.std()
    assert driver_moved > 3 * max(usual, noise_moved)


def test_the_band_stays_sensible_with_many_tags():
    t, x, y = four_tags(700, count=52)
    x[:, 2:] += random(1).normal(0, 0.3, (700, 50)).cumsum(axis=0)
    run = replay(DEAL(budget=(10, 168)), t, x, y)[300:]
    assert (run.high - run.low > 5 * y.std()).mean() < 0.05
    assert coverage(run) > 0.8


@pytest.mark.parametrize("fault", ["frozen", "missing"])
def test_the_band_holds_while_the_whole_feed_is_lost(fault):
    runs = []
    for seed in range(3):
        t, x, y = four_tags(600 + 168, seed)
        x[600:] = x[599] if fault == "frozen" else np.nan
        runs.append(replay(DEAL(budget=(10, 168)), t, x, y)[600:])
    run = pd.concat(runs)
    assert coverage(run) > 0.85
    assert not run.measured[run.t > 610].any()


@pytest.mark.parametrize("mistakes", [2, 3, 7])
def test_a_run_of_slipped_decimals_is_dropped_at_the_next_right_result(mistakes):
    t, x, y = plant(1, 600)
    rows = np.arange(0, 600, 15)
    mistyped = rows[20 : 20 + mistakes]
    learner = OnSchedule(None, rows)
    run = replay(learner, t, x, y.where(~y.index.isin(mistyped), 10 * y))
    assert rmse(run[mistyped[-1] + 16 :]) < y.std()
    assert set(t[mistyped]) <= set(found(learner, "outlier").t)


@pytest.mark.parametrize("visits", [[450], range(50, 900, 100)])
def test_a_rare_grade_with_far_results_is_learned_from_single_samples(visits):
    t, x, y = line(900)
    is_rare = np.isin(t, visits)
    learner = taught(t, np.column_stack([x, is_rare]), every(10, y + 500 * is_rare))
    assert learner.predict_one([0.0, 1.0], 900) == pytest.approx(500, rel=0.05)
    assert learner.predict_one([0.0, 0.0], 900) == pytest.approx(0, abs=2)


def test_a_far_level_that_recurs_is_believed():
    t, x, y = line(900)
    is_high = (t % 300 >= 200) & (t % 300 < 230)
    learner = taught(t, x, every(10, y + 500 * is_high))
    assert len(found(learner, "outlier")) < is_high[::10].sum() / 2


def test_a_typo_does_not_pass_for_the_end_of_a_grades_tail():
    t, x, y = line(600, noise=0.1)
    grade = np.zeros(600)
    grade[[100, 200, 300, 400]] = [10, 12, 15, 18]
    y = y + grade
    y[450] = 80
    learner = taught(t, np.column_stack([x, grade]), every(10, y))
    assert 450 in found(learner, "outlier").t.tolist()
