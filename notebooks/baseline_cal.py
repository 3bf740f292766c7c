# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # CAL: classic active learning
#
# **What happens when an active learner does not expect drift?**
#
# Classic active learning (CAL) fits a Gaussian process over the input $x$ alone. Like DEAL, it
# measures when its variance reaches a threshold. Its kernel's parameters can be set in two ways.
#
# - *Fixed* CAL keeps the true kernel parameters, as in the authors' code.
# - *Learned* CAL refits them, as in the paper's text, with a noise term of ours.
#
# The book's figures and claims use learned CAL. The rule is easiest to see in the fixed one. Time
# is in simulation units (su), and the error is the root mean squared error (RMSE).

# %% tags=["parameters"]
seed = 2  # picks the stream in the picture
v_target = 0.05  # the threshold, a variance: 0.001 to 0.2
n_streams = 50  # streams behind the means

# %% tags=["hide-input"]
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from driftbook import make_stream, replay
from driftbook.active.baselines import CAL
from driftbook.checks import between
from driftbook.metrics import run_rmse
from driftbook.study import deal_claims
from driftbook.study.experiments import curves, paper_runs
from driftbook.study.page import say, show, show_table, start
from driftbook.study.readings import show_evidence
from driftbook.study.run_plots import plot_run
from driftbook.sweep import Method

start()
v_target = between("v_target", v_target, 0.001, 0.2)


# %%
def k(a, b):
    return 0.25 * np.exp(-0.5 * (np.subtract.outer(a, b) / 0.1) ** 2)


stream = make_stream("brownian", seed)
x = stream.x.to_numpy()
asked = list(range(10))
jumps = np.flatnonzero(stream.x.diff() != 0)
for i in jumps[jumps >= 10]:  # the variance only changes when x does
    known = k(x[asked], x[asked]) + 1e-8 * np.eye(len(asked))
    with_asked = k(x[i], x[asked])
    variance = 0.25 - with_asked @ np.linalg.solve(known, with_asked)
    if variance >= v_target:
        asked.append(i)

by_threshold = replay(CAL(v_target, refit=None), stream.t, stream.x, stream.y)
assert asked == list(np.flatnonzero(by_threshold.measured))

# %% [markdown]
# The paper also has a *forced* CAL, which ignores the threshold and takes 100 measurements. The
# authors' code takes one every 2 su from the start. Ours does too, but the ten first steps count
# towards the 100, so its last one comes at 180 su. The lower panel shows it, with learned
# parameters.

# %%
learner = CAL(forced=100)
forced = replay(learner, stream.t, stream.x, stream.y)

# %%
_, (top, bottom) = plt.subplots(2, figsize=(7, 5), sharex=True, sharey=True)
plot_run(by_threshold, top, title="fixed CAL, by threshold", xlabel="")
plot_run(forced, bottom, legend=False, title="learned CAL, forced to 100 measurements")
show(
    "Two ways to run CAL on one stream.",
    "In both panels nearly all measurements come early, and the estimate then loses the truth.",
)

# %%
versions = {
    "Fixed, forced": Method(partial(CAL, forced=100, refit=None)),
    "CAL forced": Method(partial(CAL, forced=100)),
}
forced_runs = paper_runs(versions, n_streams)
learned_errors = forced_runs.rmse[forced_runs.method == "CAL forced"]
worse = (learned_errors > 1.001 * run_rmse(forced)).sum()  # stored errors are rounded
fit = learner.model.parameters
say(
    f"Fixed CAL took {(stream.t[asked] < 200).sum()} of its {len(asked)} measurements in the first "
    "200 su. Its RMSE is "
    f"{run_rmse(by_threshold):.2f}, while it believes that its error is below "
    f"{np.sqrt(v_target):.2f}. The forced one has an RMSE of {run_rmse(forced):.2f}. Its error "
    f"is higher still on {worse} of the {n_streams} streams behind the tables below.\n\n"
    "Under drift, labels at the same input contradict each other. A model without time can only "
    "blame noise, or fine structure in $x$. This fit has a noise of standard deviation "
    f"{np.sqrt(fit['noise']):.2f}, where the truth has none. Its length scale is "
    f"{fit['l_r']:.2g}, where the truth is 0.1."
)

# %% [markdown]
# ## Where it fails
#
# Once every input has been seen, nothing can raise CAL's variance again. Learned CAL can put that
# off. At a very low threshold it mistakes drift for a tiny length scale, and so keeps measuring for
# the wrong reason. A run has *stalled* if it measures nothing in its second half, although its
# error is above the root of the threshold.

# %% tags=["hide-input"]
runs = paper_runs(["CAL"], n_streams)
table = curves(runs)[::3].round({"measurements": 0})
names = {
    "v_target": "Threshold",
    "measurements": "Measurements",
    "rmse": "RMSE",
    "stopped": "Stalled",
}
show_table(
    table[list(names)].rename(columns=names),
    f"Learned CAL at every third threshold: means over {n_streams} streams.",
    {"Stalled": ".0%"},
)
show_evidence([deal_claims.cal_stops(runs)], "The paper's claim, with a 95% interval.")

# %% [markdown]
# Forcing it only moves the stop to 180 su. The fixed version has no noise term, so it must pass
# through every contradictory label.

# %% tags=["hide-input"]
errors = forced_runs.groupby("method", sort=False).rmse.agg(["mean", "max"])
show_table(
    pd.DataFrame(errors.to_numpy(), ["Fixed", "Learned"], ["Mean RMSE", "Worst RMSE"]),
    f"CAL forced to 100 measurements, over {n_streams} streams.",
)

# %% [markdown]
# ## Exercises
#
# **1. Predict.** Run `CAL(0.05, refit=None)` on the Brownian stream with seed 0, once with
# `drift=0` and once with `drift=0.02`. The inputs are the same in both. Which run measures more?

# %% tags=["solution"]
calm = make_stream("brownian", 0, drift=0)
drifting = make_stream("brownian", 0, drift=0.02)
calm_run = replay(CAL(0.05, refit=None), calm.t, calm.x, calm.y)
drifting_run = replay(CAL(0.05, refit=None), drifting.t, drifting.x, drifting.y)
assert calm_run.measured.equals(drifting_run.measured)
say(
    f"Neither: both measure at the same {calm_run.measured.sum()} steps. With fixed parameters, "
    "the variance depends on where the labels are, and never on their values. Yet the RMSE is "
    f"{run_rmse(calm_run):.2f} without drift and {run_rmse(drifting_run):.2f} with it."
)

# %% [markdown]
# **2. Change.** Forced CAL spends its 100 measurements early. Spread them over the whole stream
# with `CAL(forced=100, interval=11)`. On the streams with seeds 0 to 4, does that bring it near
# DEAL, whose RMSE with as many is about 0.3?


# %% tags=["solution"]
def mean_error(interval):
    streams = [make_stream("brownian", number) for number in range(5)]
    runs = [replay(CAL(forced=100, interval=interval), s.t, s.x, s.y) for s in streams]
    return np.mean([run_rmse(run) for run in runs])


early = mean_error(2)
spread_out = mean_error(11)
assert 0.6 < spread_out < early
say(
    f"No. The mean RMSE only falls from {early:.2f} to {spread_out:.2f}. CAL now has recent "
    "labels, but it trusts the old ones just as much. It needs a model that knows about time."
)
