"""Whether the report's verdicts can be trusted: `python -m benchmarks.verdicts`.

Each simulated plant has a true result for every hour, but its report sees only the lab's samples.
A "Yes" is wrong if the way that it recommends, run with free choice of the lab's hours, has more
than the allowed error over all hours. Then the report is made again with one typing error of each
kind, at a random line of the lab's file.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from driftbook import DEAL, replay
from driftbook.lab import Report, write_report
from driftbook.lab.hours import is_open
from driftbook.lab.practice import moving_average, practice
from driftbook.lab.report.trials import AVERAGE, OURS, PRACTICE
from driftbook.metrics import best_setting, rms
from driftbook.plants import INPUTS, make_plant

DELAY = "4h"
DAYS = "Mon-Fri"
HOURS = "6-22"
# From a plant that its sensors explain to one that mostly drifts, so that every verdict occurs.
KINDS = [
    {"drift": 1.0},
    {"drift": 3.0},
    {"drift": 3.0, "noise": 1.5},
    {"drift": 8.0, "jump": 6.0},
    {"drift": 25.0},
]
TYPOS = {
    "decimal mark": lambda y: y / 10,
    "swapped digits": lambda y: float(f"{y:06.2f}"[0] + f"{y:06.2f}"[2:0:-1] + f"{y:06.2f}"[3:]),
    "wrong tens digit": lambda y: y + 10,
    "zero": lambda y: 0.0,
}


def draw_plant(seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Twelve or thirty weeks of a plant, and the rows of its three samples a weekday."""
    weeks = 30 if seed % 2 else 12
    plant = make_plant(seed, weeks * 7 * 24, **KINDS[seed % len(KINDS)])
    drawn = (plant.t.dt.day_of_week < 5) & plant.t.dt.hour.isin([7, 13, 19])
    return plant.round({"y": 2}), np.flatnonzero(drawn)


def report_on(plant: pd.DataFrame, rows: np.ndarray) -> Report:
    with tempfile.TemporaryDirectory() as folder:
        sensors = Path(folder, "sensors.csv")
        lab = Path(folder, "lab.csv")
        plant[["t", *INPUTS]].to_csv(sensors, index=False)
        plant[["t", "y"]].iloc[rows].round({"y": 3}).to_csv(lab, index=False)
        hours = {"lab_days": DAYS, "lab_hours": HOURS}
        return write_report(
            sensors, lab, target="y", delay=DELAY, report=None, output=None, **hours
        )


def true_ratio(plant: pd.DataFrame, rows: np.ndarray, report: Report) -> float:
    """The error over all hours of the recommended way, or of the best on half, over today's."""
    t = plant.t
    x = plant[list(INPUTS)]
    y = plant.y.to_numpy()

    def rmse(estimates: np.ndarray) -> float:
        errors = (np.atleast_2d(estimates) - y)[:, len(y) // 10 :]
        return rms(errors[best_setting(errors)])

    rivals = {
        PRACTICE: lambda sampled: practice(t, x, y, sampled, DELAY),
        AVERAGE: lambda sampled: moving_average(t, y, sampled, DELAY),
    }
    today = min(rmse(rival(rows)) for rival in rivals.values())
    verdict = report.comparison.verdict
    trial = (verdict.proven or verdict.best_half).trial
    if trial.method != OURS:
        return rmse(rivals[trial.method](trial.sampled[0])) / today
    run = replay(DEAL(budget=trial.budget), t, x, y, DELAY, is_open(t, DAYS, HOURS))
    return rmse(run["mean"].to_numpy()) / today


def judge(seed: int, typos: list[str]) -> dict:
    plant, rows = draw_plant(seed)
    report = report_on(plant, rows)
    verdict = report.comparison.verdict
    stated = (verdict.proven or verdict.best_half).over(verdict.today)
    line = {
        "seed": seed,
        "verdict": report.outcome,
        "stated ratio": f"{stated:.2f}",
        "true ratio": round(true_ratio(plant, rows, report), 3),
        "suspects": len(report.comparison.history.suspects),
    }
    places = dict(zip(TYPOS, np.random.default_rng(seed).choice(rows, len(TYPOS)), strict=True))
    for kind in typos:
        spoiled = plant.copy()
        spoiled.loc[places[kind], "y"] = TYPOS[kind](plant.y[places[kind]])
        line[kind] = report_on(spoiled, rows).outcome
    return line


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.verdicts", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first plant's seed")
    parser.add_argument("--plants", type=int, default=20)
    parser.add_argument("--typos", nargs="*", choices=list(TYPOS), default=list(TYPOS))
    given = parser.parse_args()
    seeds = range(given.first, given.first + given.plants)
    table = pd.DataFrame(judge(seed, given.typos) for seed in seeds)
    print(table.to_string(index=False))
    is_enough = table["true ratio"] <= 1.05
    said_yes = table.verdict == "yes"
    said_no = table.verdict == "no"
    print(f'"Yes" was wrong on {(said_yes & ~is_enough).sum()} of {said_yes.sum()} plants.')
    print(f'"No" was wrong on {(said_no & is_enough).sum()} of {said_no.sum()} plants.')
    for kind in given.typos:
        print(f"Verdicts changed by one {kind}: {(table[kind] != table.verdict).sum()}")


if __name__ == "__main__":
    main()
