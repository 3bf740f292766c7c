# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The stall
#
# **Why does DEAL sometimes stop measuring for good?**
#
# [DEAL](deal.ipynb) learns how fast things change from the measurements that it asks for. If the
# first ones show no change, it asks for no more. Then it never finds out that it is wrong. We say
# that a run has *stalled* if it measures nothing in its second half, although its error is too
# high. The error is the root mean squared error (RMSE). The threshold is a variance, so "too high"
# means above the threshold's square root.

# %% tags=["parameters"]
seed = 8  # picks the stream in the picture; this one stalls
start_interval = 5.0  # su between the first measurements, in the picture: 0.1 to 50
n_streams = 50  # streams behind the means

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

from driftbook import DEAL, make_stream, replay
from driftbook.checks import between
from driftbook.metrics import run_rmse, summarise
from driftbook.streams import PRIORS
from driftbook.study.experiments import paper_runs, start_methods
from driftbook.study.page import say, show, show_table, start
from driftbook.study.run_plots import plot_run

start()
start_interval = between("start_interval", start_interval, 0.1, 50)

# %% [markdown]
# ## Two ways to start
#
# The paper's text starts by measuring "the first 10 time steps". It does not say how long a step
# is. The authors' code suggests 0.05 simulation units (su), but takes only one first measurement.
# Join the text's ten steps to the code's step, and the first ten measurements, or *labels*, span
# just 0.45 su. We call that the *consecutive* start.
#
# The *spaced* start takes them `start_interval` apart. Here are both starts on a stream with
# periodic drift.

# %%
v_target = 0.05
stream = make_stream("sin", seed)
learners = {
    "consecutive start": DEAL.paper(v_target, refit="growth"),
    "spaced start": DEAL.paper(v_target, refit="growth", start_interval=start_interval),
}
runs = {name: replay(learner, stream.t, stream.x, stream.y) for name, learner in learners.items()}

# %%
_, axes = plt.subplots(2, figsize=(7, 5), sharex=True, sharey=True)
for ax, (name, run) in zip(axes, runs.items(), strict=True):
    plot_run(run[run.t < 200], ax, legend=ax is axes[0], title=name).label_outer()
axes[0].set_ylim(stream.y.min() - 0.3, stream.y.max() + 0.3)
show(
    "The first fifth of one stream. The default one is picked for its stall. Until the tenth label "
    "the kernel's parameters are random, and so is the width of the band.",
    "Above, all measurements lie at time zero, and the truth leaves a narrow band for good. Below, "
    "measurements go on and the estimate follows the truth.",
)

# %% [markdown]
# ## What the model believes
#
# Labels only ever lower [the model's](kernel.ipynb) variance. So the variance at time $t$ is at
# most what it would be with no labels, $v_r(1 + v_b t)$. Call that the *ceiling*. Here $v_r$ is the
# variance of $y$ at the start, and $v_b$ is the drift speed, both as DEAL has learned them. While
# the ceiling is below the threshold, no input can make DEAL ask.

# %% tags=["hide-input"]
table = {}
for name, learner in learners.items():
    fit = learner.parameters
    table[name.capitalize()] = {
        "Measurements": runs[name].measured.sum(),
        "RMSE": run_rmse(runs[name]),
        "Length scale": fit["l_r"],
        "Ceiling at the end": fit["v_r"] * (1 + fit["v_b"] * stream.t.max()),
    }
show_table(
    pd.DataFrame(table).T,
    f"Both runs in full. The threshold is {v_target}, and the true length scale is 0.1.",
)

# %% [markdown]
# Within 0.45 su the input seldom jumps, and a smooth drift barely moves. So the ten labels are
# nearly equal. The most likely kernel then has hardly any drift, and its length scale is a guess.
# That can end in two ways:
#
# - If $y$ happened to be near zero, $v_r$ is small as well. The ceiling stays below the threshold.
# - If the length scale is too long, a few more labels seem to cover every input. Without drift,
#   nothing raises the variance again.
#
# The spaced run can miss the length scale too. On the default stream it learns one that is far too
# short. `refit="growth"` searches only from its last values, so it can keep a poor early guess.
# The published `refit="every"` also tries random starts, and comes close to the true scale here.
# A short scale makes new inputs look unfamiliar, so this mistake does not stop the measurements.
#
# ## How often it happens

# %%
by_start = pd.concat(paper_runs(start_methods(), n_streams, prior=prior) for prior in PRIORS)

# %% tags=["hide-input"]
groups = by_start.rename(columns={"start_interval": "Start interval (su)"}).groupby(
    ["Start interval (su)", "prior"]
)
stalled = groups.stopped.mean().unstack()[list(PRIORS)].rename_axis(columns=None)
show_table(
    stalled,
    f"The share of {n_streams} streams that stalled, by prior, at a threshold of {v_target}. An "
    "interval of 0.05 is the consecutive start.",
    dict.fromkeys(PRIORS, ".0%"),
)
errors = groups.rmse.mean().map("{:.2f}".format) + groups.rmse.max().map(" ({:.2f})".format)
show_table(
    errors.unstack()[list(PRIORS)].rename_axis(columns=None),
    "The mean RMSE of the same runs, with the worst stream's in brackets.",
)

# %% [markdown]
# Brownian drift is rough, so it shows even within 0.45 su. The smooth drifts of `sin` and `rbf` do
# not. Spacing cures that at this threshold, and nearly always on [the full grid](full_grid.ipynb).
# It has a price: DEAL measures nothing else while the start lasts.
#
# So the stall comes from one reading of the paper, and it would be unfair to blame the authors for
# it. We call DEAL *learned* when it estimates its kernel's parameters, as here. Our figures show
# learned DEAL under both starts, with 5 su for the spaced one. That interval was chosen on streams
# like these. [Each verdict](claims.ipynb) uses the start that is kinder to the paper.
#
# On a real plant you would not know which interval is long enough. There, use
# [the default learner](safe_deal.ipynb).
#
# ## Exercises
#
# **1. Predict.** Keep the consecutive start, but draw the `sin` streams with `step=5` in place of
# 0.05. Over seeds 0 to 9, will more runs measure nothing in their second half, or fewer?


# %% tags=["solution"]
def silent_runs(step):
    total = 0
    for number in range(10):
        data = make_stream("sin", number, step=step)
        run = replay(DEAL.paper(0.05, refit="growth"), data.t, data.x, data.y)
        total += summarise(run)["late_measurements"] == 0
    return total


fine = silent_runs(0.05)
coarse = silent_runs(5)
assert coarse < fine
say(
    f"Fewer: {coarse} in place of {fine}. Ten steps now span 45 su, just as the spaced start does. "
    "What matters is the time that the first labels cover."
)

# %% [markdown]
# **2. Break.** Make the spaced start stall too. Take the `sin` stream with seed 1, and change $y$
# in its first 50 su so that the first labels mislead the learner.

# %% tags=["solution"]
data = make_stream("sin", 1)
calm_at_first = data.y.where(data.t > 50, data.y / 100)
run = replay(DEAL.paper(0.05, refit="growth", start_interval=5), data.t, data.x, calm_at_first)
assert run.measured.sum() == 10
say(
    f"Shrink $y$ while the start lasts. DEAL then takes {run.measured.sum()} measurements in all, "
    f"and its RMSE is {run_rmse(run):.2f}. Spacing helps only if the start is typical of what "
    "follows. A plant that is quiet while it is commissioned would spring the same trap."
)
