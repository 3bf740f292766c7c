"""The README's headline figures are those of the stored benchmarks."""

from pathlib import Path

import pandas as pd
import pytest

from driftbook.study.practice import against_practice

ROOT = Path(__file__).parents[2]
README = " ".join((ROOT / "README.md").read_text("utf-8").split())
RESULTS = ROOT / "benchmarks/results"


@pytest.mark.parametrize(
    "door",
    [
        'refit="growth"',
        "published recipe",
        "fixed parameters",
        "DDG-DA meta-training epoch",
        "DDG-DA meta-training",
    ],
)
def test_ratios(door):
    row = pd.read_csv(RESULTS / "timings.csv").query("door == @door").iloc[-1]
    assert f"**{float(f'{row.peer_seconds / row.seconds:.3g}'):,.10g} times**" in README


def test_promise():
    made = pd.read_csv(RESULTS / "promise.csv")
    assert f"**{made['within_1.2'].mean():.0%}** of {made.runs.sum()} runs" in README
    real = pd.read_csv(RESULTS / "savings.csv").query("method == 'target'")
    assert f"**{(real.error <= 1.2 * real.target).mean():.0%}** of {len(real)} runs" in README
    assert f"reached {made.worst.max():.1f} and {(real.error / real.target).max():.1f}" in README


def test_savings():
    ratios = against_practice(pd.read_csv(RESULTS / "savings.csv"), "budget")
    streams = ratios.drop("times fewer samples")
    assert f"**{ratios.iloc[-1]:.1f} times** fewer samples" in README
    assert f"is {streams.idxmax()}, with **{streams.max():.2f} times**" in README
