"""Streams, step-by-step calls, replay for the paper's learners, and sweeps."""

import itertools
import os
import tempfile
from collections.abc import Iterator
from functools import partial
from unittest.mock import patch

import numpy as np

from benchmarks import recipe
from benchmarks.timing import Row, best_time
from driftbook import DEAL, make_stream, replay
from driftbook.active.baselines import CAL, CE, CI, CM
from driftbook.active.paper import TRUE_PARAMETERS
from driftbook.gp.gpy_model import DriftKernel
from driftbook.streams import PRIORS
from driftbook.study.experiments import cm_gp, paper_methods, random_gp
from driftbook.sweep import grid, sweep

SEED = 8000
NEVER_REACHED = 1e6  # a threshold at which a timed query never asks
LEARNERS = {
    "DEAL.paper, fixed": partial(DEAL.paper, 0.1, fixed=TRUE_PARAMETERS),
    "DEAL.paper, growth": partial(DEAL.paper, 0.1, refit="growth"),
    "CM": partial(CM, 3),
    "CM+GP": partial(cm_gp, 3),
    "Random+GP": partial(random_gp, 0.02),
    "CAL": partial(CAL, 0.1),
    "CI": CI,
    "CE": CE,
}


def rows() -> Iterator[Row]:
    for scale in (1, 10):
        yield from _streams_and_replays(scale)
    for labels in (60, 600):
        our_query, our_learn = _seconds_per_call(labels)
        their_query, their_learn = _seconds_per_call(labels, peer=DriftKernel())
        size = f"{labels} labels"
        yield Row("query_one: DEAL.paper, fixed", size, our_query, "GPy", their_query)
        yield Row("learn_one: DEAL.paper, fixed", size, our_learn, "GPy", their_learn)
    for n_streams in (5, 50):
        yield from _sweeps(n_streams)


def _streams_and_replays(scale) -> Iterator[Row]:
    """On streams that are `scale` times as long as the paper's."""
    shape = {"seed": SEED, "duration": 1000 * scale, "changes": 200 * scale}
    size = f"{20_000 * scale:,} steps"
    for prior in PRIORS:
        seconds = best_time(partial(make_stream, prior, **shape))
        yield Row(f"make_stream: {prior}", size, seconds)
    stream = make_stream(**shape)
    for name, make in LEARNERS.items():
        count = _play(make, stream).measured.sum()
        seconds = best_time(partial(_play, make, stream))
        yield Row(f"replay: {name}", size, seconds, note=f"{count:,} measurements")


def _play(make, stream):
    return replay(make(), stream.t, stream.x, stream.y)


def _seconds_per_call(labels, peer=None):
    """Of `query_one` and of `learn_one`, for a learner that holds so many labels."""
    learner = recipe.learner(NEVER_REACHED, peer=peer, fixed=TRUE_PARAMETERS)
    rng = np.random.default_rng(SEED)
    times = itertools.count()
    for _ in range(labels):
        learner.learn_one(rng.uniform(-1, 1), rng.normal(), next(times))

    def learn_another():
        learner.learn_one(rng.uniform(-1, 1), 0.0, next(times))

    query = best_time(partial(learner.query_one, 0.2, labels), calls=100)
    # The first of these may enlarge the model's arrays, which is rare and so left out.
    learn = best_time(learn_another, calls=2)
    return query, learn


def _sweeps(n_streams) -> Iterator[Row]:
    methods = {name: paper_methods()[name] for name in ("DEAL fixed", "DEAL learned", "CM")}
    streams = grid(seed=range(SEED, SEED + n_streams))
    run = partial(sweep, methods, streams, progress=False)
    seconds = {}
    for n_jobs in (1, 2):
        with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, DRIFTBOOK_CACHE=cache):
            seconds[n_jobs] = best_time(partial(run, n_jobs=n_jobs), repeats=1)
            cached = best_time(run)
    n_settings = sum(len(method.settings) for method in methods.values())
    size = f"{n_settings * n_streams:,} runs"
    yield Row("sweep: two workers", size, seconds[2], "one worker", seconds[1])
    yield Row("sweep: from the cache", size, cached)
