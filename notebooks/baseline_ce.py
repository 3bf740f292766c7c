# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # CE: an imperfect change detector
#
# **How much of CI's success survives a realistic detector?**
#
# Change Error (CE) is [CI](baseline_ci.ipynb) with three faults in its detector.
#
# - At each time step it raises a false alarm, with probability `p_wrong`.
# - It misses a true change of the input, with probability `p_miss`.
# - It reports the other changes late. The delay is the size of a normal draw with standard
#   deviation `std_offset`. So the mean delay is 0.8 times `std_offset`.
#
# Time is in simulation units (su), and the error is the root mean squared error (RMSE).

# %% tags=["parameters"]
seed = 0  # picks the stream in the picture and the detector's luck
p_wrong = 0.015  # false alarms per time step, in the picture
p_miss = 0.015  # share of changes missed, in the picture
std_offset = 1.0  # scale of the lateness in su, in the picture: 0 to 100
n_streams = 50  # streams behind the means

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from driftbook import make_stream, replay
from driftbook.active.baselines import CE, CI
from driftbook.checks import between
from driftbook.metrics import run_rmse
from driftbook.study import deal_claims
from driftbook.study.comparisons import resampled
from driftbook.study.experiments import curves, paper_runs
from driftbook.study.page import INK, say, show, show_table, start
from driftbook.study.readings import show_evidence
from driftbook.study.run_plots import COLOUR_OF, plot_run

start()
std_offset = between("std_offset", std_offset, 0, 100)

# %%
stream = make_stream("brownian", seed)
t = stream.t.to_numpy()
rng = np.random.default_rng([seed, 1])

changed = stream.x.diff().abs() > 0
noticed = t[changed & (rng.random(len(t)) >= p_miss)]
delay = np.abs(rng.normal(0, std_offset, len(noticed)))
reported = stream.index.isin(np.searchsorted(t, noticed + delay))
false_alarm = rng.random(len(t)) < p_wrong
asked = (stream.index < 10) | reported | false_alarm

# The helper draws its own random numbers, so the counts agree only up to chance.
run = replay(CE(p_wrong, p_miss, std_offset, seed=seed + 1), stream.t, stream.x, stream.y)
assert abs(run.measured.sum() - asked.sum()) < 5 * np.sqrt(asked.sum())

# %%
plot_run(run[run.t.between(400, 500)])
show(
    "CE over a tenth of a stream.",
    "A stepped estimate that follows each jump of the truth a little late, with extra "
    "measurements scattered in between.",
)

# %% [markdown]
# ## Where it fails
#
# The paper varies one fault at a time, and keeps the other two at their defaults. Those are 0.015
# for both probabilities, and 1 su for `std_offset`. Later figures call the three sweeps *CE wrong*,
# *CE missed* and *CE offset*.

# %%
faults = {"CE wrong": "p_wrong", "CE missed": "p_miss", "CE offset": "std_offset"}
runs = paper_runs([*faults, "CI"], n_streams)
table = curves(runs).set_index("method")

# %%
_, axes = plt.subplots(1, 3, figsize=(7, 2.9), sharey=True)
for ax, (name, fault) in zip(axes, faults.items(), strict=True):
    ax.plot(table.loc[name, fault], table.rmse[name], ".-", color=COLOUR_OF[name])
    ax.axhline(table.rmse["CI"], color=INK, linestyle=":")
    ax.set(xlabel=fault)
axes[0].set(ylabel="mean RMSE", ylim=(0, None))
show(
    f"CE's three sweeps, over {n_streams} streams. The dotted line is CI.",
    "Three curves above CI's level. The error falls with false alarms, rises with misses, and "
    "rises steeply with the first su of lateness.",
)

# %% tags=["hide-input"]
cases = {
    "CI": ("CI", 0),
    "CE, never late": ("CE offset", 0),
    "CE, defaults": ("CE offset", 1),
    "CE, 12 su late on average": ("CE offset", -1),
    "CE, 80% missed": ("CE missed", -1),
    "CE, 10% false alarms": ("CE wrong", -1),
}
ends = {
    label: {
        "Measurements": resampled(runs, name, "measurements")[0, setting].round(),
        "Mean RMSE": resampled(runs, name, "rmse")[0, setting],
        "Its standard deviation": resampled(runs, name, "rmse", np.std)[0, setting],
    }
    for label, (name, setting) in cases.items()
}
ends = pd.DataFrame(ends).T
show_table(
    ends,
    f"The ends of the three sweeps, over {n_streams} streams. The slowest detector has a "
    f"std_offset of {table.loc['CE offset', 'std_offset'].max():g} su.",
)

# %%
rmse = ends["Mean RMSE"]
say(
    "Misses and lateness work alike: until its next measurement, CE is wrong by the whole jump. "
    "At the defaults few changes are missed, so lateness does most of the harm. Removing it takes "
    f"the RMSE from {rmse['CE, defaults']:.2f} to {rmse['CE, never late']:.2f}. False alarms cut "
    "the wait short, at the price of a measurement each."
)

# %% [markdown]
# ## How much worse than CI
#
# The paper reports a sharp rise in the RMSE, and in its variance over streams. We read "sharp" as
# at least double.

# %% tags=["hide-input"]
show_evidence(deal_claims.ce_is_worse(runs), "Brackets hold 95% intervals.")

# %% [markdown]
# ## Exercises
#
# **1. Predict.** A detector is never late and raises no false alarms, but it misses one change in
# twenty: `CE(p_wrong=0, p_miss=0.05, std_offset=0)`. On the Brownian streams with seeds 1 to 5, is
# its mean RMSE about 5% above CI's?

# %% tags=["solution"]
streams = [make_stream("brownian", number) for number in range(1, 6)]
ideal = np.mean([run_rmse(replay(CI(), s.t, s.x, s.y)) for s in streams])
missing = np.mean([run_rmse(replay(CE(0, 0.05, 0), s.t, s.x, s.y)) for s in streams])
assert missing > 2 * ideal
say(
    f"No, it is {missing / ideal:.1f} times CI's. A jump is far larger than the drift between "
    "jumps, and errors are squared. So a few missed jumps outweigh everything else."
)

# %% [markdown]
# **2. Break.** The false alarms have a probability per *step*. Run the default `CE()` on the
# stream with seed 1, at `step=0.05` and at `step=0.5`. The input jumps as often in both. What
# happens to its cost?

# %% tags=["solution"]
fine = make_stream("brownian", 1, step=0.05)
coarse = make_stream("brownian", 1, step=0.5)
fine_cost = replay(CE(), fine.t, fine.x, fine.y).measured.sum()
coarse_cost = replay(CE(), coarse.t, coarse.x, coarse.y).measured.sum()
assert fine_cost > 1.5 * coarse_cost
say(
    f"It falls from {fine_cost} measurements to {coarse_cost}. About 200 follow true changes. The "
    "false alarms are 1.5% of the steps, so about 300 on the fine grid and 30 on the coarse one."
)
