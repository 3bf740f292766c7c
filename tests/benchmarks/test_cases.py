"""The benchmarks' streams are what their descriptions say."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import cases, knowledge, promise
from benchmarks.parts import PARTS, REAL
from benchmarks.troubles import TROUBLES
from driftbook.softsensor import Tuning


def counting_record(rows, first=0):
    numbers = np.arange(rows, dtype=float)
    return pd.DataFrame({"t": numbers, "x": first + numbers, "y": numbers})


@pytest.mark.parametrize("rows", [2400, 5000, 20000])
def test_a_baseline_is_never_fitted_to_the_rows_that_judge_it(rows):
    record = counting_record(rows)
    for case in cases.windows("counting", record):
        dense = knowledge.dense_stretch(case, record)
        assert len(set(dense)) == min(2000, rows - len(case.y))
        assert not set(dense) & set(case.y)


def test_a_delayed_y_follows_earlier_inputs():
    record = counting_record(2400)
    for case in cases.windows("counting", record):
        late = knowledge.delayed(case, record, 12)
        np.testing.assert_array_equal(late.y[12:], late.x[:-12, 0])


def test_idle_tags_are_inputs_of_other_plants():
    case = cases.windows("counting", counting_record(2400))[0]
    wide = knowledge.with_idle_tags(case, [counting_record(500, first=1e6)])
    assert wide.x.shape == (len(case.y), 61)
    assert (wide.x[:, 1:] >= 1e6).all()


def test_a_missing_estimate_is_not_left_out_of_the_error():
    y = np.arange(20.0)
    assert cases.error(np.where(y < 2, np.nan, y), y) == 0
    assert np.isnan(cases.error(np.where(y == 10, np.nan, y), y))


def test_every_ablation_changes_the_tuning_and_has_a_trouble():
    assert len({part.name for part in PARTS}) == len(PARTS)
    for part in PARTS:
        assert Tuning(**part.off) != Tuning(), part.name
        assert part.trouble == REAL or np.isfinite(TROUBLES[part.trouble](0).y).all()


def test_a_stored_floor_is_still_about_right():
    case = next(cases.simulated(1))
    stored = promise.stored_floors()[case.name, case.seed]
    assert promise.measure_floor(case) == pytest.approx(stored, rel=0.1)
