"""Does the default learner keep its error promise, and on how few measurements?

    python -m benchmarks.promise [--seeds 10] [--floors]

On simulated streams; `benchmarks.savings` does the real ones. A stream's *floor* is the learner's
error when it measures every row, and its targets are multiples of that. The summary replaces
results/promise.csv, which the chapter on savings shows.

Floors are slow to measure and hardly depend on the learner's tuning, so they are kept in
results/promise_floors.csv. `--floors` measures them all again.
"""

import argparse
import warnings
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from benchmarks import paper_curves, stored
from benchmarks.cases import FIRST_SEED, Case, simulated
from benchmarks.remembered import remembered
from driftbook import DEAL, OnSchedule, replay
from driftbook.metrics import measurements_needed, rms, run_rmse

FLOORS = "promise_floors.csv"
REACHABLE = [1.5, 2.0, 3.0]  # the targets at which the promise is judged, in floors
OTHERS = [0.8, 1.0, 1.2, 2.5, 4.0, 6.0]  # these trace the curves on which costs are compared
SHARES = [0.1, 0.125, 0.15, 0.175, 0.2]  # of the rows, which the rivals measure


def score(case: Case, learner: DEAL) -> dict[str, float]:
    """Errors before measuring, without injected outliers and the steps before the first result."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        run = replay(learner, case.t, case.x, case.y, case.delay)
    scored = run[case.scored & (case.t > case.t[0]) & (case.t >= case.t[0] + case.delay)]
    error = scored["mean"] - scored.y
    halfway = run.index[len(run) // 2]
    late_error = rms(error.loc[halfway:])
    return {
        "target": learner.target_rmse,
        "measurements": run.measured.sum(),
        "rmse": run_rmse(run),
        "before": rms(error),
        "coverage": scored.y.between(scored.low, scored.high).mean(),
        "silent": not run.measured[halfway:].any() and late_error > learner.target_rmse,
        "warned": bool(caught),
    }


def measure_floor(case: Case) -> float:
    return score(case, OnSchedule(0.2 * case.y.std(), range(len(case.t))))["before"]


def identify(case: Case) -> dict:
    """The columns that tie a stored floor to its stream. `spread` shows if the stream changes."""
    return {"stream": case.name, "seed": case.seed, "spread": case.y.std()}


def stored_floors() -> pd.Series:
    return pd.read_csv(stored.RESULTS / FLOORS, index_col=["stream", "seed"]).floor


def ours(case: Case, floor: float) -> pd.DataFrame:
    multiples = REACHABLE + OTHERS if case.family == "prior" else REACHABLE
    runs = pd.DataFrame({"setting": k} | score(case, DEAL(k * floor)) for k in multiples)
    return runs.assign(method="ours", reachable=runs.setting.isin(REACHABLE))


def measure(case: Case, floor: float | None) -> pd.DataFrame:
    """All runs on one stream. A floor that is not stored is measured first."""
    runs = ours(case, floor or measure_floor(case))
    if case.family == "prior":
        rivals = remembered(paper_curves.curves, paper_curves.SOURCES)(case.t, case.x, case.y)
        runs = pd.concat([runs, rivals])
    return runs.assign(family=case.family, stream=case.name, seed=case.seed, rows=len(case.t))


def savings(runs: pd.DataFrame) -> np.ndarray:
    """How many times fewer measurements than the better baseline, at the errors that it reaches."""
    settings = runs.groupby(["method", "setting"], sort=False)[["measurements", "rmse"]]
    on_every_seed = settings.size() == settings.size().max()
    curves = settings.mean()[on_every_seed]
    rivals = [curves.loc[name].sort_values("measurements") for name in ("paper", "CM+GP")]
    costs = np.log(np.multiply(SHARES, runs.rows.mean()))
    errors = np.min(
        [np.interp(costs, np.log(c.measurements), c.rmse.cummin(), np.inf) for c in rivals], axis=0
    )
    theirs = np.fmin(*(measurements_needed(c.measurements, c.rmse, errors) for c in rivals))
    own = curves.loc["ours"]
    return theirs / measurements_needed(own.measurements, own.rmse, errors)


def summarise(runs: pd.DataFrame) -> dict[str, float]:
    judged = runs[runs.reachable.eq(True)]
    ratio = judged.before / judged.target
    summary = {
        "runs": len(judged),
        "first_target": judged.target.iloc[0],
        "first_cost": judged.measurements.iloc[0],
        "measured": (judged.measurements / judged.rows).mean(),
        "within_1.2": (ratio <= 1.2).mean(),
        "worst": ratio.max(),
        "coverage": judged.coverage.mean(),
        "least_coverage": judged.coverage.min(),
        "silent": judged.silent.sum(),
        "warned": judged.warned.sum(),
    }
    if runs.family.iloc[0] == "prior":
        fewer = savings(runs)
        summary |= {"fewer": np.exp(np.log(fewer).mean()), "least_fewer": fewer.min()}
    return summary


def sample() -> dict[str, pd.DataFrame]:
    """The first run on the first prior, and the streams that the first seed's floors belong to."""
    cases = list(simulated(1))
    first = cases[0]
    run = score(first, DEAL(REACHABLE[0] * stored_floors()[first.name, FIRST_SEED]))
    row = {"stream": first.name, "first_target": run["target"], "first_cost": run["measurements"]}
    return {"promise.csv": pd.DataFrame([row]), FLOORS: pd.DataFrame(map(identify, cases))}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.promise", description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--floors", action="store_true", help="measure and store the floors first")
    parser.add_argument("--runs", type=Path, help="also write every run to this CSV file")
    parser.add_argument("--dry-run", action="store_true", help="print the summary, store none")
    arguments = parser.parse_args()
    cases = list(simulated(arguments.seeds))
    parallel = joblib.Parallel(arguments.jobs)

    if arguments.floors and arguments.dry_run:
        parser.error("--floors stores a table, so it cannot be a dry run")
    if arguments.floors:
        measured = parallel(map(joblib.delayed(measure_floor), cases))
        stored.write(FLOORS, pd.DataFrame(map(identify, cases)).assign(floor=measured), "promise")
    floors = stored_floors()
    jobs = (joblib.delayed(measure)(case, floors.get((case.name, case.seed))) for case in cases)
    runs = pd.concat(parallel(jobs))
    if arguments.runs:
        runs.to_csv(arguments.runs, index=False)
    table = pd.DataFrame(
        {"family": family, "stream": stream} | summarise(group)
        for (family, stream), group in runs.groupby(["family", "stream"], sort=False)
    )
    print(table.round(3).to_string(index=False))
    if not arguments.dry_run:
        stored.write("promise.csv", table, "promise")


if __name__ == "__main__":
    main()
