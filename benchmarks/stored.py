"""Stored tables: each has a record of the code that made it, and a sample that tests recompute.

A module that stores a table calls `write`, and defines `sample()`. That recomputes a few of the
table's rows in a second or two, without timings and without files from outside the repository.
"""

import json
import subprocess
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from driftbook.cache import code_version

RESULTS = Path(__file__).parent / "results"
_TOLERANCE = 1e-3  # relative: above the rounding of stored numbers, below any change that matters


def write(file: str, table: pd.DataFrame, module: str) -> None:
    """Store `table` as results/`file`, a CSV, made by `python -m benchmarks.<module>`."""
    table.to_csv(RESULTS / file, index=False, float_format="%.5g")
    record_of(file).write_text(json.dumps(provenance(module), indent=2) + "\n")


def provenance(module: str) -> dict:
    """What `python -m benchmarks.<module>` runs on now."""
    commit = subprocess.run(
        ["git", "describe", "--always", "--dirty"], cwd=RESULTS, capture_output=True, text=True
    )
    return {
        "module": f"benchmarks.{module}",
        "commit": commit.stdout.strip(),
        "code": code_version(),
        "libraries": {name: version(name) for name in ("numba", "numpy", "pandas", "scipy")},
    }


def record_of(file: str) -> Path:
    """Where the record of results/`file` is kept."""
    return RESULTS / f"{file.partition('.')[0]}.json"


def unmatched(sample: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
    """The rows of `sample` that no stored row equals in all of the sample's columns."""
    numbers = list(sample.select_dtypes("number"))
    words = [name for name in sample if name not in numbers]
    values = stored[numbers].to_numpy(float)
    labels = stored[words].fillna("").astype(str)
    sample_values = sample[numbers].to_numpy(float)
    sample_labels = sample[words].fillna("").astype(str).to_numpy()
    found = []
    for row, label in zip(sample_values, sample_labels, strict=True):
        candidates = values[(labels == label).all(axis=1)]
        is_close = np.isclose(candidates, row, _TOLERANCE, equal_nan=True)
        found.append(is_close.all(axis=1).any())
    return sample[~np.array(found, bool)]
