"""The published recipe on the fast model, beside the same loop on GPy.

Brownian streams at step 1 and v_target 0.05. Compilation is timed apart, in `startup`.
"""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from GPy.kern import OU, RBF
from GPy.models import GPRegression

from benchmarks.timing import Row, best_time
from driftbook import DEAL, make_stream, replay
from driftbook.active.paper import TRUE_PARAMETERS
from driftbook.gp.gpy_model import DriftKernel, GPyModel
from driftbook.metrics import run_rmse

SEEDS = range(7000, 7050)
TIMED = 5
COARSE = f"1,000 steps, mean of {TIMED} streams"
FINE = f"20,000 steps, mean of {TIMED} streams"


class PlainGPy(GPyModel):
    """GPy as one would use it: its own regression model, asked about one step at a time."""

    regression = None

    def scan(self, x, t, start, stop, limit, mean, std):
        for i in range(start, stop):
            row = np.append(x[i], t[i])[None]
            if self.regression is None:
                estimate = np.zeros(1)
                variance = self.kernel.Kdiag(row)
            else:
                estimate, variance = self.regression.predict_noiseless(row)
            mean[i] = estimate.item()
            std[i] = max(variance.item(), 0.0) ** 0.5
            if variance.item() >= limit:
                return i
        return stop

    def _condition(self):
        labels = self._y[:, None]
        if self.regression is None or self.regression.kern is not self.kernel:
            self.regression = GPRegression(self._known, labels, self.kernel, noise_var=1e-12)
        else:
            self.regression.set_XY(self._known, labels)


def learner(v_target, seed=0, peer=None, **options):
    """`DEAL.paper`, or with a GPy kernel as `peer` the same loop on `PlainGPy`."""
    made = DEAL.paper(v_target, seed, **options)
    if peer is not None:
        made.model = PlainGPy(peer, options.get("fixed"))
    return made


def play(seed, stream, **options):
    return replay(learner(0.05, seed, **options), stream.t, stream.x, stream.y)


def seconds_per_stream(step=1.0, repeats=5, **options) -> float:
    play(0, make_stream(duration=12, step=1), **options)  # so that compiling is not timed
    seconds = []
    for seed in SEEDS[:TIMED]:
        stream = make_stream(seed=seed, step=step)
        seconds.append(best_time(partial(play, seed, stream, **options), repeats))
    return float(np.mean(seconds))


def accuracy(**options) -> str:
    """The mean error and cost over all `SEEDS`, as a row's note."""
    runs = [play(seed, make_stream(seed=seed, step=1), **options) for seed in SEEDS]
    rmse = np.mean([run_rmse(run) for run in runs])
    measurements = np.mean([run.measured.sum() for run in runs])
    return f"RMSE {rmse:.3f} with {measurements:.1f} measurements over {len(SEEDS)} streams"


def rows() -> Iterator[Row]:
    warnings.filterwarnings("ignore", module="paramz")
    yield _fixed_parameters()
    yield from _own_kernel()
    yield from _learned_parameters()


def _fixed_parameters() -> Row:
    ours = seconds_per_stream(fixed=TRUE_PARAMETERS)
    theirs = seconds_per_stream(fixed=TRUE_PARAMETERS, peer=DriftKernel())
    return Row("fixed parameters", COARSE, ours, "GPy, fixed", theirs)


def _own_kernel() -> Iterator[Row]:
    steady = RBF(1, 0.25, 0.1, active_dims=[0])
    kernel = steady + steady.copy() * OU(1, lengthscale=200, active_dims=[1])
    run = partial(play, SEEDS[0], make_stream(seed=SEEDS[0]), refit="growth")
    for state in ("learned", "fixed"):
        if state == "fixed":
            kernel.fix()
        ours = best_time(partial(run, kernel=kernel), repeats=1)
        theirs = best_time(partial(run, peer=kernel), repeats=1)
        yield Row(f"your GPy kernel, {state}", "20,000 steps", ours, "GPy, step by step", theirs)


def _learned_parameters() -> Iterator[Row]:
    peer = "GPy, published recipe"
    theirs = seconds_per_stream(repeats=1, peer=DriftKernel())

    published = seconds_per_stream(repeats=1)
    yield Row("published recipe", COARSE, published, peer, theirs, accuracy())

    growth = seconds_per_stream(refit="growth")
    yield Row('refit="growth"', COARSE, growth, peer, theirs, accuracy(refit="growth"))

    fine_growth = seconds_per_stream(step=0.05, refit="growth")
    yield Row('refit="growth", step 0.05', FINE, fine_growth, "step 1", growth)
