"""How often does the interval of `status()` hold the true error?

    python -m benchmarks.status [--seeds 20]

Each simulated reactor's y is given three shapes. The learner runs on a budget and on a target, and
is checked at regular times against its error since the warm-up, as a user would check it. The
second column is without the allowances for a long tail. Nothing is stored.
"""

import argparse
import itertools
import warnings

import joblib
import numpy as np
import pandas as pd

from benchmarks.cases import FIRST_SEED
from benchmarks.parts import NEVER
from driftbook import DEAL, replay
from driftbook.metrics import run_rmse
from driftbook.plants import INPUTS, make_plant
from driftbook.softsensor import Tuning

ROWS = 2400
CHECK_ROWS = 300  # between two checks
WARM_UP_ROWS = 100
SHAPES = {
    "ordinary": lambda z: z,
    "lognormal": np.exp,
    "floor": lambda z: 0.1 + np.maximum(z - 1.28, 0),
}
TUNINGS = {
    "default": Tuning(),
    "no allowances": Tuning(results_to_see_tail=0.0, usual_kurtosis=NEVER),
}


def share_held(shape: str, goal: str, tuning: str, seed: int) -> float:
    plant = make_plant(seed, ROWS)
    plant["y"] = SHAPES[shape]((plant.y - plant.y.mean()) / plant.y.std())
    goals = {"budget": (14, "7D")} if goal == "budget" else {"target_rmse": plant.y.std() / 2}
    learner = DEAL(**goals, tuning=TUNINGS[tuning])
    runs, held = [], []
    for start in range(0, ROWS, CHECK_ROWS):
        rows = plant[start : start + CHECK_ROWS]
        with warnings.catch_warnings(action="ignore"):  # that the target is out of reach
            runs.append(replay(learner, rows.t, rows[list(INPUTS)], rows.y))
        if start:
            _, low, high = learner.status()
            held.append(low <= run_rmse(pd.concat(runs)[WARM_UP_ROWS:], before=True) <= high)
    return float(np.mean(held))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.status", description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    cases = list(itertools.product(SHAPES, ["budget", "target"], TUNINGS, seeds))
    table = pd.DataFrame(cases, columns=["shape", "goal", "tuning", "seed"])
    table["held"] = joblib.Parallel(-1)(joblib.delayed(share_held)(*case) for case in cases)
    print(table.pivot_table("held", ["shape", "goal"], "tuning").round(2).to_string())


if __name__ == "__main__":
    main()
