# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # DEAL
#
# **When is a measurement worth taking?**
#
# When the model is too unsure. DEAL looks at its variance for the current input and time. If that
# has reached a threshold $v_\text{target}$, it measures. That is all of the paper's Algorithm 1.
#
# In *active learning*, a model chooses what to measure. The ordinary kind has the same rule, but
# asks a model that ignores time. DEAL asks [the drift kernel](kernel.ipynb), whose variance grows
# as its measurements, or *labels*, age.
#
# Time is in simulation units (su), and the error is the root mean squared error (RMSE). A measured
# step counts as an error of zero.

# %% tags=["parameters"]
seed = 0  # picks the streams and the optimiser's starts
v_target = 0.05  # the threshold, a variance: 0.01 to 0.25
n_streams = 10  # streams in the convergence figure

# %% tags=["hide-input"]
import GPy
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from driftbook import DEAL, make_stream, replay
from driftbook.active.paper import TRUE_PARAMETERS
from driftbook.checks import between, count
from driftbook.gp.gpy_model import DriftKernel
from driftbook.metrics import run_rmse
from driftbook.study.page import BLUE, INK, say, show, start
from driftbook.study.run_plots import log_axes, plot_run

start()
v_target = between("v_target", v_target, 0.01, 0.25)
n_streams = count("n_streams", n_streams)

# %% [markdown]
# ## Algorithm 1
#
# Here it is in GPy, with the kernel's parameters at their true values for now. Those are the values
# that the stream was drawn with: $v_r = 0.25$, $l_r = 0.1$ and $v_b = 0.01$. The first ten steps
# are always measured.


# %%
def algorithm_1(stream, kernel):
    rows = stream[["x", "t"]].to_numpy()
    y = stream[["y"]].to_numpy()
    pool = list(range(10))  # the rows that have been measured
    model = GPy.models.GPRegression(rows[pool], y[pool], kernel, noise_var=1e-12)
    for i in range(10, len(rows)):
        estimate, variance = model.predict_noiseless(rows[[i]])
        if variance >= v_target:
            pool.append(i)  # measure
            model.set_XY(rows[pool], y[pool])  # the full recipe also refits the kernel here
    return pool


# %% [markdown]
# `DEAL.paper` is the same loop on a much [faster](benchmarks.ipynb) model, and `replay` runs it
# over a recorded stream. It measures at exactly the same steps.

# %%
stream = make_stream("brownian", seed, step=1)
run = replay(DEAL.paper(v_target, fixed=TRUE_PARAMETERS), stream.t, stream.x, stream.y)
assert algorithm_1(stream, DriftKernel(**TRUE_PARAMETERS)) == list(np.flatnonzero(run.measured))
print(f"{run.measured.sum()} of {len(run)} steps measured, RMSE {run_rmse(run):.3f}")

# %% [markdown]
# ## One input, held still
#
# The paper's first figure keeps $x$ constant, so that only the drift is left. Figure numbers in
# this book are always the paper's, so they do not come in order.

# %%
still = make_stream("brownian", seed, changes=0, duration=200)
cycle = replay(DEAL.paper(v_target, fixed=TRUE_PARAMETERS), still.t, still.x, still.y)

# %%
_, (top, bottom) = plt.subplots(2, figsize=(7, 4.6), sharex=True, height_ratios=[2, 1])
plot_run(cycle[1:], top, xlabel="")
bottom.plot(cycle.t[1:], cycle["std"][1:] ** 2)
bottom.axhline(v_target, color=INK, linestyle=":")
bottom.set(xlabel="time (simulation units)", ylabel="variance")
show(
    "The paper's Figure 1: DEAL measures whenever its variance reaches the threshold (dotted).",
    "Above, a wandering truth inside a band that widens and collapses at each measurement. Below, "
    "the variance as a sawtooth that touches the threshold.",
)

# %% [markdown]
# The estimate is flat between measurements, and each one resets the variance to zero. With a
# moving input, DEAL also measures when $x$ jumps to a place whose labels are old or far away.
#
# ## Learning the drift speed
#
# Nobody knows the true parameters of a plant. The published recipe starts from random ones. After
# every measurement, it searches for the parameters that make its labels most likely.
#
# `refit="growth"` searches less often. It waits until the number of labels, not counting the first
# ten, has grown by 20%. That is far faster, and
# [differs only at high thresholds](sensitivity.ipynb). We follow it step by step, as a live system
# would.

# %%
history = []
for i in range(n_streams):
    learner = DEAL.paper(v_target, seed + i, refit="growth")
    for t, x, y in make_stream("brownian", seed + i, step=1).itertuples(index=False):
        estimate, ask = learner.query_one(x, t)
        if ask:
            learner.learn_one(x, y, t)
        if t >= 9:
            history.append({"stream": i, "t": t, **learner.parameters})
history = pd.DataFrame(history).eval("rate = v_r * v_b")

# %%
truth = TRUE_PARAMETERS | {"rate": TRUE_PARAMETERS["v_r"] * TRUE_PARAMETERS["v_b"]}
titles = {"l_r": "$l_r$", "rate": "$v_r v_b$", "v_r": "$v_r$", "v_b": "$v_b$"}
_, axes = plt.subplots(2, 2, figsize=(7, 4.8), sharex=True)
for ax, (name, title) in zip(axes.flat, titles.items(), strict=True):
    ax.plot(history.pivot(index="t", columns="stream", values=name), color=BLUE, linewidth=0.8)
    ax.axhline(truth[name], color=INK, linestyle=":")
    log_axes(ax, "y")
    ax.set(xlabel="time (su)", ylabel=title, ylim=(truth[name] / 20, truth[name] * 20))
show(
    f"The learned parameters on {n_streams} streams, and their true values (dotted).",
    "Four panels of lines over time. The length scale and the product of the two variances close "
    "in on the truth; each variance by itself stays more scattered.",
)

# %%
final = history.groupby("stream").last()
miss = {name: (final[name] / truth[name] - 1).abs().median() for name in titles}
say(
    f"At the end, the length scale $l_r$ is typically off by {miss['l_r']:.0%}. The product "
    f"$v_r v_b$, the rate at which variance grows, is off by {miss['rate']:.0%}. Its two factors "
    f"are off by {miss['v_r']:.0%} and {miss['v_b']:.0%}, because only the start of a "
    "stream tells them apart. That does little harm, since the product sets the pace of measuring."
)

# %% [markdown]
# The early estimates are wild, because ten steps see only a few inputs. A model that underrates the
# drift measures less, and so learns more slowly that it is wrong. [The next chapter](stall.ipynb)
# is about that trap.
#
# ## Exercises
#
# **1. Predict.** With the true parameters, the variance at a measured input grows by 0.0025 per su.
# Hold the input still and set the threshold to 0.1. How long does DEAL wait between measurements?

# %% tags=["solution"]
data = make_stream("brownian", 0, changes=0)
steady = replay(DEAL.paper(0.1, fixed=TRUE_PARAMETERS), data.t, data.x, data.y)
waits = steady.t[steady.measured].diff()[10:]
assert np.allclose(waits, 0.1 / 0.0025, atol=0.1)
say(f"It waits {waits.mean():.0f} su each time. That is the threshold divided by the rate.")

# %% [markdown]
# **2. Break.** Keep those parameters and that threshold, but let the stream drift ten times as
# fast, with `make_stream("brownian", 0, drift=0.1, changes=0)`. Does DEAL notice?

# %% tags=["solution"]
fast = make_stream("brownian", 0, drift=0.1, changes=0)
misled = replay(DEAL.paper(0.1, fixed=TRUE_PARAMETERS), fast.t, fast.x, fast.y)
assert misled.measured.equals(steady.measured)
say(
    f"No. It measures at the very same steps, while its RMSE rises from {run_rmse(steady):.2f} to "
    f"{run_rmse(misled):.2f}. With fixed parameters, the variance never looks at the values of $y$."
)

# %% [markdown]
# **3. Change.** Repair that, by letting DEAL learn its parameters on the fast stream.

# %% tags=["solution"]
repaired = replay(DEAL.paper(0.1, refit="growth"), fast.t, fast.x, fast.y)
assert run_rmse(repaired) < np.sqrt(0.1) < run_rmse(misled)
say(
    f"It now takes {repaired.measured.sum()} measurements in place of {misled.measured.sum()}. Its "
    f"RMSE of {run_rmse(repaired):.2f} is below the root of the threshold again."
)
