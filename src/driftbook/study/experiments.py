"""The DEAL paper's experiment: its configurations and its runs."""

import importlib
import sys
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from driftbook.active.baselines import CAL, CE, CI, CM, RandomSampling, fixed_gp
from driftbook.active.paper import TRUE_PARAMETERS, PaperDEAL
from driftbook.checks import Floats, between, count
from driftbook.metrics import summarise
from driftbook.study.capped import capped_deal
from driftbook.study.stored import stored
from driftbook.sweep import Method, Score, grid, sweep

#: The values in the authors' code.
THRESHOLDS = np.logspace(-2.2, 0.2, 20).tolist()
INTERVALS = np.geomspace(0.1, 200, 25).tolist()
#: The highest threshold of the authors' experiment with learned parameters.
LEARNED_UP_TO = 0.1
START_INTERVAL = 5.0
#: True parameters; learned ones after consecutive first steps; learned ones after spaced ones.
FIXED = "DEAL fixed"
LEARNED = "DEAL learned"
SPACED = "DEAL learned, spaced"
DEALS = (FIXED, LEARNED, SPACED)
CAPS = (10, 20, 40, 80)
CAPPED_THRESHOLD = THRESHOLDS[11]  # where fixed DEAL's RMSE is near the paper's example of 0.25
BASELINES = ("CM", "CAL", "CAL, spaced", "CAL forced", "CI", "CE wrong", "CE missed", "CE offset")
USUAL_STREAM: dict[str, Any] = {"prior": "brownian", "step": 0.05, "drift": 0.01, "changes": 200}
STORED = stored("benchmarks/results/paper_runs.csv.gz")
STORED_RATES = stored("benchmarks/results/paper_rates.csv.gz")
FIRST_STEPS = 10
DURATION = 1000
WINDOW = 50  # su over which Figure 4b counts measurements


def rivals_of(deal: str) -> list[str]:
    """The baselines that `deal` faces. The paper gives them DEAL's start, and CAL gains by it."""
    return [name for name in BASELINES if deal == SPACED or name != "CAL, spaced"]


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
    """Every method of section 5.1 with its settings, and our additions, by name."""
    by_threshold = grid(v_target=thresholds)
    by_interval = grid(interval=intervals)
    learned = partial(PaperDEAL, refit="growth")
    shares = [min(step / interval, 1.0) for interval in intervals[::2]]
    return {
        FIXED: Method(partial(PaperDEAL, fixed=TRUE_PARAMETERS), by_threshold),
        LEARNED: Method(learned, by_threshold),
        SPACED: Method(partial(learned, start_interval=START_INTERVAL), by_threshold),
        "CM": Method(CM, by_interval),
        "CM+GP": Method(cm_gp, by_interval),
        "Random+GP": Method(random_gp, grid(share=shares)),
        "CAL": Method(CAL, by_threshold),
        "CAL, spaced": Method(partial(CAL, start_interval=START_INTERVAL), by_threshold),
        "CAL forced": Method(partial(CAL, forced=100)),
        "CI": Method(CI),
        "CE wrong": Method(CE, grid(p_wrong=np.linspace(0, 0.1, 21).tolist())),
        "CE missed": Method(CE, grid(p_miss=np.linspace(0, 0.8, 17).tolist())),
        "CE offset": Method(CE, grid(std_offset=np.arange(16.0).tolist())),
    }


def variants() -> dict[str, Method]:
    """The other readings of the paper that the sensitivity chapter tries."""
    usual = paper_methods()
    methods = {
        "CM, as in the text": Method(CM, grid(interval=np.geomspace(1, 20, 7).tolist())),
        "DEAL published": Method(PaperDEAL, grid(v_target=THRESHOLDS[6::2])),
    }
    for name in (FIXED, LEARNED, "CM"):
        make, settings = usual[name]
        methods[f"{name}, one first"] = Method(partial(make, first_steps=1), settings)
    for name in DEALS:
        options = usual[name].make.keywords  # type: ignore[attr-defined]
        settings = grid(cap=CAPS, v_target=CAPPED_THRESHOLD)
        methods[f"{name}, capped"] = Method(partial(capped_deal, **options), settings)
    return methods


def start_methods() -> dict[str, Method]:
    """Learned DEAL with several times between its first measurements, for the stall chapter."""
    settings = grid(start_interval=[0.05, 0.25, 1.0, 2.0, 5.0, 10.0], v_target=0.05)
    return {"DEAL learned, by start": Method(partial(PaperDEAL, refit="growth"), settings)}


def rate_methods() -> dict[str, Method]:
    """The three DEALs at the thresholds of Figure 4b."""
    methods = paper_methods(thresholds=[0.01, 0.05, 0.25, 1.0])
    return {name: methods[name] for name in DEALS}


def read_methods(path: str | None) -> dict[str, Method]:
    """The dict METHODS of a reader's Python file, which is imported and so is run."""
    if path is None:
        return {}
    file = Path(path).resolve()
    if not file.is_file() or file.suffix != ".py" or "." in file.stem:
        raise ValueError(f"own_methods must be a file named NAME.py, and {path} is not")
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    importlib.invalidate_caches()
    seen = file.stem in sys.modules
    module = importlib.import_module(file.stem)
    if getattr(module, "__file__", None) != str(file):
        raise ValueError(f"rename {path}: another module is called {file.stem}")
    if seen:
        module = importlib.reload(module)
    found = getattr(module, "METHODS", None)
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

    A method's runs come from `STORED` if every third setting, recomputed on seed 0, agrees with it.
    """
    stream = USUAL_STREAM | stream
    if not isinstance(methods, Mapping):
        known = paper_methods(between("step", stream["step"], 0.01, 5)) | variants()
        methods = {name: known[name] for name in methods}
    return _with_stops(_sweep_or_read(STORED, methods, n_streams, scheduler, stream, summarise))


def _sweep_or_read(
    file: Path,
    methods: Mapping[str, Method],
    n_streams: int,
    scheduler: str | None,
    stream: dict[str, Any],
    score: Score,
) -> pd.DataFrame:
    between("step", stream["step"], 0.01, 5)
    streams = grid(**stream, seed=range(count("n_streams", n_streams)))
    on_file = _stored_runs(file, stream)
    tables = []
    for name, method in methods.items():
        # A progress bar would make a chapter's output differ from run to run.
        run = partial(sweep, score=score, progress=False)
        known = on_file[(on_file["method"] == name) & (on_file["seed"] < n_streams)]
        remaining = streams
        if _has_settings(known, method):
            checked = list(range(len(method.settings)))[1::3] or [0]
            sample = Method(method.make, [method.settings[place] for place in checked])
            fresh = run({name: sample}, streams[:1], n_jobs=1)
            scores = list(fresh.loc[:, "seed":].columns[1:])
            if _agree(fresh[scores], known[known["seed"] == 0].iloc[checked]):
                # The stored settings are rounded, so the method's own replace them.
                table = known[["method", "setting", "seed", *scores]].assign(**stream)
                tables.append(table.join(_settings_table(method), on="setting")[fresh.columns])
                remaining = streams[known["seed"].nunique() :]
        if remaining:
            tables.append(run({name: method}, remaining, scheduler=scheduler))
    return pd.concat(tables, ignore_index=True)


def _stored_runs(file: Path, stream: dict[str, Any]) -> pd.DataFrame:
    if not file.is_file():
        return pd.DataFrame(columns=["method", "seed"])
    table = _read(file.resolve(), file.stat().st_mtime_ns)
    return table[(table.reindex(columns=list(stream)) == pd.Series(stream)).all(axis=1)]


@cache
def _read(file: Path, modified: int) -> pd.DataFrame:
    """A stored table, which is read again only once it has been modified."""
    return pd.read_csv(file)


def _settings_table(method: Method) -> pd.DataFrame:
    return pd.DataFrame(list(method.settings), index=range(len(method.settings)))


def _has_settings(known: pd.DataFrame, method: Method) -> bool:
    """Whether these stored runs are of exactly the method's settings."""
    settings = _settings_table(method)
    first_stream = known[known["seed"] == 0]
    if len(first_stream) != len(settings) or not set(settings) <= set(known):
        return False
    return np.allclose(first_stream[settings.columns], settings, rtol=1e-3)


def _agree(fresh: pd.DataFrame, known: pd.DataFrame) -> bool:
    """Whether half the rows have equal scores: another processor's rounding can divert a fit."""
    same = np.isclose(fresh, known.reindex(columns=fresh.columns), rtol=1e-3)
    return same.all(axis=1).mean() >= 0.5


def _with_stops(runs: pd.DataFrame) -> pd.DataFrame:
    """A run has `stopped` if its second half has no measurement, and an error above √v_target."""
    limit = np.sqrt(runs.get("v_target", np.nan))
    return runs.assign(stopped=(runs["late_measurements"] == 0) & (runs["late_rmse"] > limit))


def curves(runs: pd.DataFrame, *by: str) -> pd.DataFrame:
    """Means over streams, per method and setting and any further columns `by`."""
    scored = _with_stops(runs).drop(columns="seed")
    groups = scored.groupby(["method", *by, "setting"], sort=False)
    return groups.mean(numeric_only=True).reset_index()


def window_counts(run: pd.DataFrame) -> dict[str, float]:
    """A run's measurements in each `WINDOW`, without the first steps, by the window's middle."""
    chosen = run["t"][run["measured"]][FIRST_STEPS:]
    edges = np.arange(0, DURATION + 1, WINDOW)
    counts, _ = np.histogram(chosen, edges)
    return {f"at {edge + WINDOW // 2}": n for edge, n in zip(edges[:-1], counts, strict=True)}


def rates_over_time(n_streams: int, step: float, scheduler: str | None) -> pd.DataFrame:
    """Measurements per su, without the ten first steps, in windows of 50 su.

    Rows are (method, v_target, seed) for `rate_methods`, and columns are the windows' middles.
    """
    stream = USUAL_STREAM | {"step": step}
    runs = _sweep_or_read(STORED_RATES, rate_methods(), n_streams, scheduler, stream, window_counts)
    counts = runs.set_index(["method", "v_target", "seed"]).filter(like="at ").sort_index()
    return counts.rename(columns=lambda name: int(name.removeprefix("at "))) / WINDOW


def published_rate(v_target: Floats) -> Floats:
    """Figure 4c's fitted curve in the authors' code, in measurements per su."""
    a = 1.41e6
    b = 1.89e22
    c = 0.321
    d = 0.07
    return (a + d) / (1 + (b * v_target) ** c) - d
