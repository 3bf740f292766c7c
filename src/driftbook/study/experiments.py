"""The DEAL paper's experiment: its configurations, its runs, and their statistics."""

import importlib
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from driftbook.active.baselines import CAL, CE, CI, CM, RandomSampling, fixed_gp
from driftbook.active.paper import TRUE_PARAMETERS, PaperDEAL
from driftbook.checks import Floats, between, count
from driftbook.intervals import draws
from driftbook.metrics import measurements_needed
from driftbook.sweep import Method, grid, sweep

#: The values in the authors' code.
THRESHOLDS = np.logspace(-2.2, 0.2, 20).tolist()
INTERVALS = np.geomspace(0.1, 200, 25).tolist()
DEALS = ("DEAL fixed", "DEAL learned")
BASELINES = ("CM", "CAL", "CAL forced", "CI", "CE wrong", "CE missed", "CE offset")
USUAL_STREAM: dict[str, Any] = {"prior": "brownian", "step": 0.05, "drift": 0.01, "changes": 200}
STORED = Path("benchmarks/results/paper_runs.csv.gz")
SCORES = ["measurements", "rmse", "rmse_before", "late_measurements", "late_rmse"]


def cm_gp(interval: float, **options: Any) -> CM:
    """CM's schedule with DEAL's model and fixed parameters."""
    return CM(interval, fixed_gp(), **options)


def random_gp(share: float, **options: Any) -> RandomSampling:
    """Random timing with DEAL's model and fixed parameters."""
    return RandomSampling(share, fixed_gp(), **options)


def paper_methods(
    step: float = 0.05,
    thresholds: Sequence[float] = THRESHOLDS,
    intervals: Sequence[float] = INTERVALS,
) -> dict[str, Method]:
    """Every method of section 5.1 with its settings, and our two additions, by name."""
    by_threshold, by_interval = grid(v_target=thresholds), grid(interval=intervals)
    shares = [min(step / interval, 1.0) for interval in intervals[::2]]
    return {
        "DEAL fixed": Method(partial(PaperDEAL, fixed=TRUE_PARAMETERS), by_threshold),
        "DEAL learned": Method(partial(PaperDEAL, refit="growth"), by_threshold),
        "CM": Method(CM, by_interval),
        "CM+GP": Method(cm_gp, by_interval),
        "Random+GP": Method(random_gp, grid(share=shares)),
        "CAL": Method(CAL, by_threshold),
        "CAL forced": Method(partial(CAL, forced=100)),
        "CI": Method(CI),
        "CE wrong": Method(CE, grid(p_wrong=np.linspace(0, 0.1, 21).tolist())),
        "CE missed": Method(CE, grid(p_miss=np.linspace(0, 0.8, 17).tolist())),
        "CE offset": Method(CE, grid(std_offset=np.arange(16.0).tolist())),
    }


def variants() -> dict[str, Method]:
    """The other readings of the paper that the sensitivity chapter tries."""
    usual = {name: paper_methods()[name] for name in (*DEALS, "CM")}
    return {
        "CM, as in the text": Method(CM, grid(interval=np.geomspace(1, 20, 7).tolist())),
        "DEAL published": Method(PaperDEAL, grid(v_target=THRESHOLDS[6::2])),
    } | {f"{n}, one first": Method(partial(m[0], first_steps=1), m[1]) for n, m in usual.items()}


def read_methods(path: str | None) -> dict[str, Method]:
    """The dict METHODS of a reader's Python file, which is imported and so is run."""
    if path is None:
        return {}
    file = Path(path).resolve()
    if not file.is_file() or file.suffix != ".py" or "." in file.stem:
        raise ValueError(f"own_methods must be a file named NAME.py, and {path} is not")
    sys.path += {str(file.parent)} - set(sys.path)
    importlib.invalidate_caches()
    seen, module = file.stem in sys.modules, importlib.import_module(file.stem)
    if getattr(module, "__file__", None) != str(file):
        raise ValueError(f"rename {path}: another module is called {file.stem}")
    found = getattr(importlib.reload(module) if seen else module, "METHODS", None)
    if not (isinstance(found, dict) and {type(method) for method in found.values()} == {Method}):
        raise ValueError(f"{path} must define METHODS, a dict from names to Method(make, settings)")
    if taken := [name for name in found if name in paper_methods()]:
        raise ValueError(f"rename {', '.join(taken)} in {path}: the paper has such a method")
    return found


def paper_runs(
    methods: Sequence[str] | Mapping[str, Method],
    n_streams: int,
    scheduler: str | None = None,
    **stream: Any,
) -> pd.DataFrame:
    """Sweep methods, or names of the book's, over seeds 0 to `n_streams` − 1 of one `stream`.

    Seed 0 is always computed. The others come from `STORED` if it has the same there.
    """
    stream = USUAL_STREAM | stream
    between("step", stream["step"], 0.01, 5)
    if not isinstance(methods, Mapping):
        methods = {name: (paper_methods(stream["step"]) | variants())[name] for name in methods}
    streams = grid(**stream, seed=range(count("n_streams", n_streams)))
    stored, tables = _stored_runs(stream), []
    for name, method in methods.items():
        # A progress bar would make a chapter's output differ from run to run.
        run = partial(sweep, {name: method}, progress=False)
        first = run(streams[:1], n_jobs=1)
        known = stored[(stored["method"] == name) & (stored["seed"] < n_streams)]
        if _agree(first, known[known["seed"] == 0]):
            settings = first.drop(columns=["seed", *SCORES])  # the stored ones are rounded
            first = known[["setting", "seed", *SCORES]].merge(settings)[first.columns]
        tables += [first, run(streams[first["seed"].nunique() :], scheduler=scheduler)]
    return _with_stops(pd.concat([table for table in tables if len(table)], ignore_index=True))


def _stored_runs(stream: dict[str, Any]) -> pd.DataFrame:
    table = pd.read_csv(STORED) if STORED.is_file() else pd.DataFrame(columns=["method", "seed"])
    return table[(table.reindex(columns=list(stream)) == pd.Series(stream)).all(axis=1)]


def _agree(fresh: pd.DataFrame, stored: pd.DataFrame) -> bool:
    """Equal settings, and equal scores in most: another processor's rounding can divert a fit."""
    numbers = fresh.columns.drop(["method", "prior"])
    if len(fresh) != len(stored) or not set(numbers) <= set(stored):
        return False
    same = np.isclose(fresh[numbers], stored[numbers], rtol=1e-3)
    return same[:, ~numbers.isin(SCORES)].all() and same.all(axis=1).mean() > 0.5


def _with_stops(runs: pd.DataFrame) -> pd.DataFrame:
    """A run has `stopped` if its second half has no measurement, and an error above √v_target."""
    limit = np.sqrt(runs.get("v_target", np.nan))
    return runs.assign(stopped=(runs["late_measurements"] == 0) & (runs["late_rmse"] > limit))


def curves(runs: pd.DataFrame, *by: str) -> pd.DataFrame:
    """Means over streams, per method and setting and any further columns `by`."""
    groups = _with_stops(runs).drop(columns="seed").groupby(["method", *by, "setting"], sort=False)
    return groups.mean(numeric_only=True).reset_index()


def resampled(runs: pd.DataFrame, method: str, column: str, statistic: Any = np.mean) -> Floats:
    """`draws` of one score of one method: (1 + draws, settings)."""
    own = runs[runs["method"] == method]
    return draws(own.pivot(index="seed", columns="setting", values=column), statistic)


def needed(runs: pd.DataFrame, method: str, errors: ArrayLike) -> Floats:
    """M(e) of Definition 2 under `resamples`: (1 + draws, errors). NaN if e is never reached."""
    cost, rmse = (resampled(runs, method, column) for column in ("measurements", "rmse"))
    wanted = np.broadcast_to(errors, (len(cost), np.shape(errors)[-1]))
    return np.array(list(map(measurements_needed, cost, rmse, wanted)))


def times_fewer(runs: pd.DataFrame, baseline: str, method: str, errors: ArrayLike) -> Floats:
    """The baseline's `needed` over the method's. The saved data is 1 − 1 / this."""
    return needed(runs, baseline, errors) / needed(runs, method, errors)


def mean_factor(runs: pd.DataFrame, baseline: str, deal: str) -> Floats:
    """The mean of `times_fewer` over the errors at DEAL's thresholds that the baseline reaches."""
    factors = times_fewer(runs, baseline, deal, resampled(runs, deal, "rmse")[0])
    return np.ma.masked_invalid(factors).mean(axis=1).filled(np.nan)


def closest_rival(runs: pd.DataFrame, deal: str) -> tuple[str, Floats]:
    """The baseline that comes nearest, and the least ratio of any configuration's cost to DEAL's.

    The ratio is at that configuration's error. Errors above DEAL's range are left out, and those
    below it count as DEAL's lowest, which favours DEAL.
    """
    rmse, least = resampled(runs, deal, "rmse"), {}
    for name in BASELINES:
        cost, error = (resampled(runs, name, column) for column in ("measurements", "rmse"))
        ratios = cost / needed(runs, deal, np.maximum(error, rmse.min(axis=1, keepdims=True)))
        least[name] = np.where(error > rmse.max(axis=1, keepdims=True), np.inf, ratios).min(axis=1)
    return min(least, key=lambda name: least[name][0]), np.min(list(least.values()), axis=0)


def _windows(run: pd.DataFrame) -> dict[str, float]:
    chosen = np.bincount((run["t"][run["measured"]][10:] // 50).astype(int), minlength=20)
    return {f"at {25 + 50 * window}": number / 50 for window, number in enumerate(chosen)}


def rates_over_time(n_streams: int, step: float, scheduler: str | None) -> pd.DataFrame:
    """Measurements per su, without the ten first steps, in windows of 50 su.

    Rows are (method, v_target, seed) for both DEALs, and columns are the windows' middles.
    """
    methods = paper_methods(step, thresholds=[0.01, 0.05, 0.25, 1.0])
    streams = grid(step=between("step", step, 0.01, 5), seed=range(count("n_streams", n_streams)))
    deals = {name: methods[name] for name in DEALS}
    runs = sweep(deals, streams, score=_windows, scheduler=scheduler, progress=False)
    rates = runs.set_index(["method", "v_target", "seed"]).filter(like="at ").sort_index()
    return rates.rename(columns=lambda name: int(name[3:]))


def published_rate(v_target: Floats) -> Floats:
    """Figure 4c's fitted curve in the authors' code, in measurements per su."""
    a, b, c, d = 1.41e6, 1.89e22, 0.321, 0.07
    return (a + d) / (1 + (b * v_target) ** c) - d
