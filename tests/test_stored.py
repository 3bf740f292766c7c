"""Stored results are what today's code computes."""

import importlib
import json

import numpy as np
import pandas as pd
import pytest

from benchmarks.stored import RESULTS, record_of, unmatched

UNCHECKED = {"timings.csv"}
TABLES = sorted({path.name for path in RESULTS.glob("*.csv*")} - UNCHECKED)


@pytest.mark.parametrize("file", TABLES)
def test_a_recomputed_sample_matches(file, tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTBOOK_CACHE", str(tmp_path))
    module = json.loads(record_of(file).read_text())["module"]
    sample = importlib.import_module(module).sample()
    if isinstance(sample, dict):  # a module that stores several tables
        sample = sample[file]
    stale = unmatched(sample, pd.read_csv(RESULTS / file))
    assert len(sample) and stale.empty, f"run `python -m {module}`; {file} lacks\n{stale}"


def test_every_timing_has_a_record():
    records = json.loads(record_of("timings.csv").read_text())
    assert set(records) == set(pd.read_csv(RESULTS / "timings.csv").module)


def test_a_changed_number_or_name_is_noticed():
    stored = pd.DataFrame({"name": ["a", "b"], "limit": [np.nan, 2], "error": [0.12346, 0.5]})
    sample = pd.DataFrame(
        {"name": list("abba"), "limit": [np.nan, 2, 2, 2], "error": [0.123456, 0.5, 0.505, 0.5]}
    )
    assert unmatched(sample, stored).index.tolist() == [2, 3]
