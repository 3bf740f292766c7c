"""The summaries of the stored tables give known answers on tables that were made to have them."""

import numpy as np
import pandas as pd
import pytest

from driftbook.study.ablation import WHOLE, paired_ratios
from driftbook.study.knowledge import ALL, error_ratios, spec_ratios
from driftbook.study.practice import against_practice
from driftbook.study.savings import against_the_best, times_fewer


def curve(stream, method, handicap, sizes=(50, 100, 200), spent=1.0):
    """A method that needs `handicap` times the samples, where error is samples to the −0.25."""
    samples = spent * np.array(sizes)
    columns = {"size": sizes, "samples": samples, "error": (samples / handicap) ** -0.25}
    return pd.DataFrame(columns).assign(stream=stream, method=method)


@pytest.mark.parametrize("spent", [1.0, 0.8])
def test_the_saving_is_against_each_streams_best_rival_at_equal_cost(spent):
    parts = []
    for stream, gp, pls in [("a", 2, 3), ("b", 3, 2)]:
        parts += [curve(stream, "GP", gp), curve(stream, "PLS", pls)]
        parts += [curve(stream, "practice", 4, sizes=(25, 50, 100, 200, 400, 800))]
        parts += [curve(stream, "budget", 1, spent=spent), curve(stream, "target", 0.5)]
    runs = pd.concat(parts)
    assert against_the_best(runs, "budget").rival.tolist() == ["GP", "PLS"]
    assert times_fewer(runs, "budget").factor == pytest.approx(2)
    assert against_practice(runs, "budget").tolist() == pytest.approx([4**-0.25, 4**-0.25, 4])


def test_knowledge_is_compared_with_the_same_streams_plain_run():
    runs = pd.DataFrame(
        {
            "stream": ["a", "a", "b", "b", "simulated"],
            "run": ["plain", "spec", "plain", "spec", "search"],
            "samples": 100,
            "error": [0.2, 0.8, 0.5, 0.5, 0.1],
            "caught": [10, 20, 5, 40, np.nan],
            "brier": 0.03,
            "base_rate_brier": 0.09,
        }
    )
    assert error_ratios(runs).spec.to_dict() == pytest.approx({"a": 4, "b": 1, ALL: 2})
    assert spec_ratios(runs).loc[ALL].tolist() == pytest.approx([4, 1, 2, 1 / 3])


def test_ablation_intervals_are_paired_by_seed():
    errors = np.random.default_rng(0).lognormal(size=12)
    whole = pd.DataFrame({"without": WHOLE, "seed": range(12), "error": errors})
    part = whole.assign(without="part", kind="rule", error=1.1 * errors)[::-1]
    runs = pd.concat([whole, part]).assign(goal="budget", trouble="none")
    runs = runs.assign(band=1.0, samples=75, caught=10)
    assert tuple(paired_ratios(runs).error.iloc[0]) == pytest.approx((1.1, 1.1, 1.1))
