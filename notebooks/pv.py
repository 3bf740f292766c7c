# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # DEAL on a solar array
#
# **Does the published method work on real data?**
#
# A photovoltaic array in Golden, Colorado, logged its power every half hour
# ([credits](../reference/data.md)). A satellite's estimate of the sunlight (`ghi`) and the sun's
# position are free. Suppose that each power reading had to be paid for. Seasons, dirt and snow make
# the relationship drift, and since we do have every reading, we can score the estimates in between.
# The score is the root mean squared error (RMSE).

# %% tags=["parameters"]
seed = 0  # picks the optimiser's starts
v_target = 0.25  # the threshold, a variance in kW²: 0.1 to 4; under 0.2 can take minutes
days = 180  # length of the replay, from the start of the record: 14 to 365

# %% tags=["hide-input"]
import matplotlib.dates as dates
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from driftbook import DEAL, replay
from driftbook.active.learner import Z_95
from driftbook.checks import between
from driftbook.datasets import load_pv
from driftbook.metrics import rms, run_rmse
from driftbook.study.page import INK, RED, say, show, show_table, start
from driftbook.study.run_plots import plot_run

start()
v_target = between("v_target", v_target, 0.1, 4)
days = between("days", days, 14, 365)

# %% [markdown]
# `DEAL.paper` has one length scale for all inputs and takes the data as given, so we bring the
# inputs to similar ranges and the power to kilowatts. Timestamps count in days.

# %%
pv = load_pv()
pv = pv[pv.t < pv.t.iloc[0] + pd.Timedelta(days=days)]
inputs = pv[["ghi", "elevation", "azimuth"]] / [1000, 90, 180]
learner = DEAL.paper(v_target, seed, refit="growth")
run = replay(learner, pv.t, inputs, pv.power / 1000)
print(f"{run.measured.sum()} of {len(run)} rows measured, RMSE {run_rmse(run):.2f} kW")

# %%
_, axes = plt.subplots(2, figsize=(7, 5), sharey=True)
day = (run.t - run.t.iloc[0].normalize()).dt.days
for ax, first in zip(axes, [0, day.max() - 3], strict=True):
    part = run[day.between(first, first + 3)].set_index("t").asfreq("30min").reset_index()
    part["measured"] = part.measured.eq(True)
    plot_run(part, ax, legend=ax is axes[0], xlabel="", ylabel="power (kW)")
    ax.xaxis.set(major_locator=dates.DayLocator(), major_formatter=dates.DateFormatter("%d %b"))
show(
    "The first and the last four days. The gaps are nights.",
    "Daily arches of solar power with the estimate, its band and the measurements.",
)

# %%
week = day // 7
error = (run["mean"] - run.y).where(~run.measured, 0)
_, (top, bottom) = plt.subplots(2, figsize=(7, 4.2), sharex=True)
top.bar(week.unique(), run.measured.groupby(week).sum(), color=RED)
bottom.plot(error.dropna().groupby(week).agg(rms), marker="o", markersize=4)
bottom.axhline(np.sqrt(v_target), color=INK, linestyle=":")
top.set(ylabel="measurements")
bottom.set(xlabel="week", ylabel="RMSE (kW)", ylim=(0, None))
show(
    "Measurements and error per week. The dotted line is the square root of the threshold.",
    "A bar chart of weekly measurement counts above a line of weekly errors.",
)

# %%
unmeasured = run[~run.measured]
distance = (unmeasured["mean"] - unmeasured.y).abs()
covered = (distance <= Z_95 * unmeasured["std"]).mean()
say(
    f"DEAL measured {run.measured.mean():.1%} of the rows. Its RMSE of {run_rmse(run):.2f} kW is "
    f"{run_rmse(run) / np.sqrt(v_target):.2f} times the square root of the threshold. Always "
    f"guessing the mean power would give {run.y.std():.2f} kW. The 95% band held {covered:.0%} of "
    f"the unmeasured readings. The learned length scale is {learner.parameters['l_r']:.2f}, on "
    "inputs that span about 1."
)

# %% [markdown]
# ## One threshold is not the whole story
#
# The kernel has no noise term. A cloud that the satellite missed has to be explained as drift or
# as fine structure in $x$, and both cost measurements. So a small change of the threshold can
# change the cost many times over.

# %%
others = []
for threshold in v_target * np.array([0.8, 1, 1.2, 2, 4]):
    other = replay(DEAL.paper(threshold, seed, refit="growth"), pv.t, inputs, pv.power / 1000)
    others.append((threshold, other.measured.mean(), run_rmse(other)))
others = pd.DataFrame(others, columns=["Threshold (kW²)", "Rows measured", "RMSE (kW)"])
formats = dict(zip(others, ["g", ".1%", ".2f"], strict=True))
show_table(others, "The same record at nearby thresholds.", formats)

# %%
share = others["Rows measured"]
errors = others["RMSE (kW)"]
say(
    f"These runs measure {share.min():.1%} to {share.max():.1%} of the rows, for an RMSE of "
    f"{errors.min():.2f} to {errors.max():.2f} kW. All of them also rest on our scaling by hand. "
    "[`DEAL(target_rmse=...)`](safe_deal.ipynb) learns the noise and the scales itself."
)
