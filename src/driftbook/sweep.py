"""Many runs: methods × settings × streams, in parallel and cached."""

import functools
import inspect
import itertools
import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from driftbook.active.learner import Learner
from driftbook.active.replay import replay
from driftbook.cache import code_version, key, load, store
from driftbook.metrics import summarise
from driftbook.sources import edited
from driftbook.streams import make_stream

Settings = dict[str, Any]
Score = Callable[[pd.DataFrame], Mapping[str, float]]


class Method(NamedTuple):
    """A learner and the settings to try: each run uses `make(**setting)`.

    If `make` takes a `seed` and you give it none, it gets one that differs from stream to stream.
    """

    make: Callable[..., Learner]
    settings: Sequence[Settings] = ({},)


class SweepError(RuntimeError):
    """Some runs failed. `table` holds every run, with the cause in its `error` column."""

    def __init__(self, table: pd.DataFrame) -> None:
        failed = table[table["error"].notna()].dropna(axis=1, how="all")
        super().__init__(f"{len(failed)} of {len(table)} runs failed:\n{failed[:20].to_string()}")
        self.table = table


def grid(**axes: Any) -> list[Settings]:
    """Every combination of the values given. A single value stays fixed.

    >>> grid(prior="sin", seed=range(2))
    [{'prior': 'sin', 'seed': 0}, {'prior': 'sin', 'seed': 1}]
    """
    several = list, tuple, range, np.ndarray, pd.Index, pd.Series
    values = [axis if isinstance(axis, several) else [axis] for axis in axes.values()]
    return [dict(zip(axes, choice, strict=True)) for choice in itertools.product(*values)]


def sweep(
    methods: Mapping[str, Method],
    streams: Sequence[Settings],
    *,
    score: Score = summarise,
    n_jobs: int = -1,
    scheduler: str | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Replay every setting of every method on the same streams.

    Each method's finished runs on a stream are cached in `.driftbook_cache`, or in the folder that
    the environment variable `DRIFTBOOK_CACHE` names. They are run again if the parameters change,
    or the package's code, or your own `make` and `score`, or the modules that those import.

    Parameters
    ----------
    methods
        A `Method` for each name.
    streams
        Arguments for `make_stream`, one dict per stream.
    score
        Turns a replayed run into named numbers.
    n_jobs
        Local worker processes; the default is one per core.
    scheduler
        The address of a Dask scheduler to use instead. Needs the `dask` extra.
    progress
        Whether to show a progress bar.

    Returns
    -------
    DataFrame
        One row per run: method, setting (its position), the parameters, and the scores. A
        method's parameter that shares its name with another column gets a prefix: `method_seed`.

    Raises
    ------
    SweepError
        If any run fails, once the others have finished and are cached.
    """
    keys = {name: key(m.make, list(m.settings), score, replay) for name, m in methods.items()}
    jobs = [(name, stream, key(keys[name], stream)) for stream in streams for name in methods]
    done = {job: load(job) for _, _, job in jobs}
    calls = {
        job: joblib.delayed(_run)(job, methods[name], stream, score, code_version())
        for name, stream, job in jobs
        if done[job] is None
    }
    finished = _execute(list(calls.values()), n_jobs, scheduler)
    for job, scores in tqdm(finished, "sweep", len(calls), disable=not (progress and calls)):
        done[job] = scores
        if not any("error" in entry for entry in scores):
            store(job, scores)

    table = _table(methods, [(name, stream, done[job]) for name, stream, job in jobs])
    if "error" in table:
        raise SweepError(table)
    return table


def _table(
    methods: Mapping[str, Method], results: list[tuple[str, Settings, list[Settings]]]
) -> pd.DataFrame:
    """One row per run, from each method's name, a stream, and its scores there by setting."""
    taken = {"method", "setting", "error"}
    for _, stream, scores in results:
        taken.update(stream, *scores)
    rows = []
    for name, stream, scores in results:
        for position, setting in enumerate(methods[name].settings):
            own = {f"method_{k}" if k in taken else k: value for k, value in setting.items()}
            rows.append({"method": name, "setting": position} | own | stream | scores[position])
    return pd.DataFrame(rows)


def _execute(calls: list[Any], n_jobs: int, scheduler: str | None) -> Iterator[Any]:
    if not calls:
        return
    with ExitStack() as stack:
        if scheduler:
            from distributed import Client

            stack.enter_context(Client(scheduler))
            stack.enter_context(joblib.parallel_config(backend="dask"))
        else:
            # joblib reuses workers, and so their old imports, unless its options change.
            # So the edited modules go into an option, as the argument of a harmless call.
            fresh = {"initializer": len, "initargs": ([dict(edited), *sys.path],)}
            stack.enter_context(joblib.parallel_config(backend="loky", **fresh))
        yield from joblib.Parallel(n_jobs, return_as="generator_unordered")(calls)


@functools.cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _seed_for(method: Method, stream: Settings) -> Settings:
    """A `seed` argument for `method.make`, if it takes one and has not been given one."""
    try:
        inspect.signature(method.make).bind_partial(seed=0)
    except TypeError:
        return {}
    if "seed" in getattr(method.make, "keywords", {}):
        return {}
    # The learner's random numbers must not be the ones that drew the stream.
    return {"seed": int(stream.get("seed", 0)) + 2**32}


def _run(
    job: str, method: Method, stream: Settings, score: Score, version: str
) -> tuple[str, list[Settings]]:
    if version != code_version():
        raise RuntimeError("a worker has other versions of driftbook or its libraries than you do")
    seed = _seed_for(method, stream)
    scores: list[Settings] = []
    data = None
    with _thread_pools().limit(limits=1):
        for setting in method.settings:
            try:
                data = data or list(make_stream(**stream).to_numpy().T)
                result = score(replay(method.make(**seed | setting), *data))
                if not all(map(math.isfinite, result.values())):
                    raise ValueError(f"a score is not finite: {result}")
                scores.append({name: np.asarray(value).item() for name, value in result.items()})
            except Exception as error:
                scores.append({"error": f"{type(error).__name__}: {error}"})
    return job, scores
