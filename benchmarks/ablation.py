"""What is each member and each rule of the default learner worth?

    python -m benchmarks.ablation [FILE ...] [--parts NAME ...] [--seeds 20] [--dry-run]

Each part is switched off through `Tuning`. The learner then runs on plants with the trouble that
the part is meant for, beside the whole learner on the same plants. Some parts are meant for real
streams at large. They run on the solar array and on the files, which are those of
`benchmarks.savings`. Each run becomes a row of results/ablation.csv. A run of only some parts
stores nothing.
"""

import argparse
import warnings
from typing import Any

import joblib
import numpy as np
import pandas as pd

from benchmarks import stored
from benchmarks.cases import FIRST_SEED, Case, budget, interval_score, known_file, records, windows
from benchmarks.parts import PARTS, REAL, Part
from benchmarks.rival_runs import even_rows
from benchmarks.troubles import TROUBLES
from driftbook import DEAL, OnSchedule, replay
from driftbook.metrics import rms
from driftbook.softsensor import Tuning
from driftbook.study.ablation import WHOLE, paired_ratios

SAMPLES = 75  # on a schedule or a budget
TARGETS = {"target": 1.2, "tiny target": 0.05}  # in points of purity; the lab's noise is 0.5
SPEC_QUANTILE = 0.9


def learner_for(case: Case, part: Part, off: dict[str, Any]) -> DEAL:
    options: dict[str, Any] = {"tuning": Tuning(**off)}
    if part.trouble.endswith("equation"):
        options["baseline"] = case.x.shape[1] - 1
    if part.goal == "spec":
        options["spec"] = (None, np.quantile(case.y, SPEC_QUANTILE))
    if part.goal == "schedule":
        return OnSchedule(None, even_rows(len(case.y), SAMPLES), **options)
    if part.goal in TARGETS:
        return DEAL(TARGETS[part.goal], **options)
    return DEAL(budget=budget(case, SAMPLES), **options)


def run(case: Case, learner: DEAL) -> dict:
    """One replay. `error` and `band` skip the first tenth.

    `band` is the interval score. `caught` counts the samples that were off specification.
    """
    with warnings.catch_warnings(action="ignore"):  # that the target is out of reach
        steps = replay(learner, case.t, case.x, case.y)
    scored = steps[case.scored & (steps.index >= len(steps) // 10)]
    return {
        "samples": steps.measured.sum(),
        "error": rms(scored["mean"] - scored.y),
        "band": interval_score(scored),
        "caught": (steps.y[steps.measured] > learner.spec[1]).sum() if learner.spec else np.nan,
    }


def measure(parts: list[Part], seed: int, real: Case | None = None) -> pd.DataFrame:
    """These parts on one seed or one real window, and the whole learner once on each plant."""
    rows = {}
    for part in parts:
        if (part.trouble == REAL) != (real is not None):
            continue
        case = real or TROUBLES[part.trouble](seed)
        kind = "member" if "members" in part.off else "rule"
        for name, off in ((WHOLE, {}), (part.name, part.off)):
            if (name, part.trouble, part.goal) not in rows:
                row = {"without": name, "kind": kind if off else None, "trouble": part.trouble}
                row |= {"goal": part.goal, "seed": seed}
                rows[name, part.trouble, part.goal] = row | run(case, learner_for(case, part, off))
    return pd.DataFrame(rows.values())


def sample() -> pd.DataFrame:
    """The first member on the first seed."""
    return measure(PARTS[:1], FIRST_SEED).drop(columns="caught")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ablation", description=__doc__)
    parser.add_argument("files", nargs="*", type=known_file)
    parser.add_argument("--parts", nargs="+", choices=[part.name for part in PARTS])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--dry-run", action="store_true", help="print the results, store none")
    arguments = parser.parse_args()
    parts = [part for part in PARTS if not arguments.parts or part.name in arguments.parts]
    seeds = range(FIRST_SEED, FIRST_SEED + arguments.seeds)
    tables = records(arguments.files)
    real = [case for name, table in tables.items() for case in windows(name, table, shifts=[0])]

    jobs = [joblib.delayed(measure)(parts, seed) for seed in seeds]
    jobs += [joblib.delayed(measure)(parts, number, case) for number, case in enumerate(real)]
    runs = pd.concat(joblib.Parallel(arguments.jobs)(jobs))
    if not arguments.parts and not arguments.dry_run:
        stored.write("ablation.csv", runs, "ablation")
    print("Without each part, over the whole learner, with 95% intervals:")
    print(paired_ratios(runs).map("{:.3f}".format).to_string())


if __name__ == "__main__":
    main()
