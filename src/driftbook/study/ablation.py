"""Summaries of the table that `benchmarks.ablation` stores."""

import numpy as np
import pandas as pd

from driftbook.intervals import Estimate, draws, interval

WHOLE = "nothing"  # what the whole learner runs without
SCORES = ["error", "band", "samples", "caught"]


def paired_ratios(runs: pd.DataFrame) -> pd.DataFrame:
    """Each score without a part over the whole learner's, on the same plants.

    A cell is an `Estimate`: the geometric mean over the seeds, with its bootstrap interval. The
    index is kind, without, goal and trouble.
    """
    whole = runs[runs["without"] == WHOLE].set_index(["goal", "trouble", "seed"])[SCORES]
    index = ["kind", "without", "goal", "trouble"]
    rows = {}
    for key, group in runs[runs["without"] != WHOLE].groupby(index, sort=False):
        own = group.set_index(["goal", "trouble", "seed"])[SCORES]
        ratios = interval(np.exp(draws(np.log(own / whole.loc[own.index]))))
        rows[key] = [Estimate(*ends) for ends in zip(*ratios, strict=True)]
    return pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows, names=index), SCORES)
