# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Running it live
#
# **What does the loop look like when results come late and the computer restarts?**
#
# [The monitor](monitor.ipynb) works from exported files. This chapter does the same job from your
# own program. A reactor reports temperature, pressure, flow and humidity every hour, and only the
# lab can tell the product's purity. The lab works on weekdays from 06 to 22. It draws a sample ten
# minutes after the request, and answers up to 29 hours later, not always in order.
#
# We give the learner a target for its root mean squared error (RMSE), and the lab's weekly limit as
# a budget. If the two conflict, the budget wins.

# %% tags=["parameters"]
seed = 0  # picks the simulated plant and the lab's turnaround times
target_rmse = 1.2  # the error to keep to, in percentage points of purity
samples_per_week = 20  # the lab's limit
restart_day = 30  # when the computer restarts, from 1 to 83 days after going live

# %% tags=["hide-input"]
import copy
import tempfile
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from driftbook import DEAL, replay
from driftbook.active.learner import Z_95
from driftbook.metrics import rms, run_rmse
from driftbook.plants import INPUTS, make_plant
from driftbook.study.page import BLUE, GREY, INK, ORANGE, RED, say, show, show_table, start
from driftbook.study.run_plots import legend_above, plot_run

start()
if not 1 <= restart_day <= 83:
    raise ValueError(f"restart_day must be from 1 to 83, got {restart_day}")
warnings.filterwarnings("ignore", "target_rmse")  # the chapter reports a missed target itself

# %% [markdown]
# ## Start from history
#
# Nobody needs to start cold. `learn_many` takes past rows in one call, with NaN where there is no
# result. Here that is four weeks with one sample a day.

# %%
WEEK = 7 * 24
LIVE = 4 * WEEK  # the hour at which the learner goes live
END = LIVE + 12 * WEEK
plant = make_plant(seed, rows=END)
t = plant.t
x = plant[list(INPUTS)]
y = plant.y
daily_results = y.where(t.dt.hour == 8)


def new_learner(budget=(samples_per_week, "7D")):
    learner = DEAL(target_rmse, budget)
    learner.learn_many(x[:LIVE], daily_results[:LIVE], t[:LIVE])
    return learner


# %% [markdown]
# ## The loop
#
# Each hour, hand over the results that have arrived, and then ask. A result needs only its value
# and the time at which it was **drawn**. It closes the nearest request. While a request is open,
# the learner counts on its result, and does not ask for the same information again.

# %%
rows = x.to_dict("records")
times = t.tolist()
is_open = ((t.dt.day_of_week < 5) & t.dt.hour.between(6, 21)).to_numpy()
turnaround = np.random.default_rng(seed).integers(4, 30, END)  # hours


def operate(learner, at_lab, hours, is_open=is_open, turnaround=turnaround):
    """Run for some hours. `at_lab` lists the hours whose samples are still at the lab."""
    steps = []
    for now in hours:
        arrived = [hour for hour in at_lab if hour + turnaround[hour] <= now]
        for hour in arrived:
            learner.learn_one(y=y[hour], t=times[hour] + pd.Timedelta("10min"))
            at_lab.remove(hour)
        _, std = learner.predict_dist_one(rows[now], times[now])
        estimate, ask = learner.query_one(rows[now], times[now], can_sample=is_open[now])
        if ask:
            at_lab.append(now)
        steps.append({"t": (now - LIVE) / 24, "mean": estimate, "std": std, "measured": ask})
    return pd.DataFrame(steps, index=hours).assign(y=y)


learner = new_learner()
run = operate(learner, [], range(LIVE, END))
status = learner.status()

# %%
in_week = run.measured.rolling(WEEK, min_periods=1).sum()
error = run["mean"] - run.y
squared_error = error**2
worst_end = squared_error.rolling(72).sum().idxmax()
worst = range(worst_end - 71, worst_end + 1)

_, (top, bottom) = plt.subplots(2, figsize=(7, 4.6), sharex=True, height_ratios=[3, 2])
top.plot(run.t, error.rolling(24, center=True).apply(rms, raw=True), color=BLUE)
top.axhline(target_rmse, color=INK, linestyle=":")
top.set(ylabel="RMSE over\na day (points)", ylim=(0, None))
bottom.plot(run.t, in_week, color=RED)
bottom.axhline(samples_per_week, color=INK, linestyle=":")
bottom.set(xlabel="day", ylabel="samples in the\nlast 7 days", ylim=(0, None))
for ax in (top, bottom):
    ax.axvspan(run.t[worst[0]], run.t[worst[-1]], color=GREY, alpha=0.25, linewidth=0)
show(
    "All twelve weeks: the error against its target, and the use of the lab against its limit. "
    "The three worst days are shaded.",
    "An error curve with its highest peak shaded, above a weekly count of samples that stays "
    "within its limit.",
)

# %%
rmse = run_rmse(run, before=True)
say(
    f"The learner took {run.measured.sum()} samples, and at most {in_week.max():.0f} in any week. "
    f"Its RMSE was {rmse:.2f}, so it {'kept' if rmse <= target_rmse else 'missed'} the target of "
    f"{target_rmse:g}. The three worst days hold "
    f"{squared_error[worst].sum() / squared_error.sum():.0%} of the squared error. Without them "
    f"the RMSE is {run_rmse(run.drop(worst), before=True):.2f}.\n\n"
    "A plant cannot compute these figures, because it knows the purity only at the samples. "
    f"`learner.status()` estimates the recent error from those. At the end it says "
    f"{status.rmse:.2f}, with a 95% interval from {status.low:.2f} to {status.high:.2f}."
)

# %% [markdown]
# ## The three worst days
#
# What went wrong there? We look at the inputs beside the range that earlier samples had covered,
# and at the lab's hours. The *band* is the interval that should hold 95% of results.

# %%
sampled = daily_results[:LIVE].dropna().index.union(run.index[run.measured])
known = x.loc[sampled[sampled < worst[0]]]
within_range = x.loc[worst].clip(known.min(), known.max(), axis=1)
beyond = (x.loc[worst] - within_range).abs() / x.std()
strayed = beyond.mean().idxmax()

around = run.loc[worst[0] - 48 : worst[-1] + 48]
_, (top, bottom) = plt.subplots(2, figsize=(7, 4.8), sharex=True, height_ratios=[3, 2])
plot_run(around, top, legend=False, xlabel="", ylabel="purity (%)")
closed = ~is_open[around.index]
full_height = top.get_xaxis_transform()
top.fill_between(
    around.t, 0, 1, closed, color=GREY, alpha=0.15, lw=0, transform=full_height, label="lab closed"
)
bottom.plot(around.t, x.loc[around.index, strayed], color=INK, linewidth=1)
bottom.axhspan(known[strayed].min(), known[strayed].max(), color=ORANGE, alpha=0.2, linewidth=0)
bottom.set(xlabel="day", ylabel=strayed)
legend_above(top, columns=3)
show(
    "The worst days, with two more on each side. Below is the input that strayed furthest from "
    "the range of the earlier samples (orange).",
    "The estimate and the true purity around the largest error, above one input and the range in "
    "which it had been sampled.",
)

# %% [markdown]
# To find the cause, we run the same days again and lift one limit at a time.

# %%
hours = range(LIVE, worst[-1] + 1)
always = np.full(END, True)
one_hour = np.full(END, 1)
variants = {
    "as it was": run,
    "no budget": operate(new_learner(budget=None), [], hours),
    "lab always open": operate(new_learner(), [], hours, is_open=always),
    "results in an hour": operate(new_learner(), [], hours, turnaround=one_hour),
    "always open, results in an hour": operate(new_learner(), [], hours, always, one_hour),
}
in_worst = {name: variant.loc[worst] for name, variant in variants.items()}
worst_rmse = pd.Series({name: run_rmse(part, before=True) for name, part in in_worst.items()})
worst_samples = {name: part.measured.sum() for name, part in in_worst.items()}
show_table(
    pd.DataFrame({"samples": worst_samples, "RMSE (points)": worst_rmse}),
    "The same three days, under fewer limits.",
    {"RMSE (points)": ".2f"},
)

# %%
if worst_rmse.iloc[-1] < 0.75 * worst_rmse["no budget"]:
    cause = (
        "So the budget was not the cause. The learner finds out that it is wrong only when a "
        "result comes back, and the lab's hours and speed held that up."
    )
else:
    cause = "So the lab's hours and speed were not the main cause."
missed = (run["mean"] - run.y).abs() > Z_95 * run["std"]
say(
    f"The {strayed} was outside the sampled range, where the model can only guess, for "
    f"{(beyond[strayed] > 0).sum()} of these 72 hours. The band missed the truth in "
    f"{missed[worst].sum()} of them, and the lab was closed for {(~is_open[worst]).sum()}.\n\n"
    f"The error was {worst_rmse['as it was']:.1f} with the budget, and is "
    f"{worst_rmse['no budget']:.1f} without it. With a lab that is always open and answers in an "
    f"hour, it is {worst_rmse.iloc[-1]:.1f}. {cause}"
)

# %% [markdown]
# ## A restart
#
# `save` writes one [JSON file](../reference/saved_format.md). It replaces the old file only once
# the new one is complete. **Save after every step**, because each row becomes part of the learner's
# record. If steps were missed, feed it the rows after `learner.last_step`, with `can_sample=False`.
#
# Here the computer stops just after a sample has left for the lab. A new learner goes on from the
# file for a week.

# %%
requests = run.index[run.measured & (run.t < restart_day)]
stop = max(requests, default=LIVE) + 1

stopped = new_learner()
at_lab = []
operate(stopped, at_lab, range(LIVE, stop))
with tempfile.TemporaryDirectory() as folder:
    stopped.save(Path(folder, "purity.json"))
    restarted = DEAL.load(Path(folder, "purity.json"))
print("last step:", restarted.last_step)
print("still at the lab:", *restarted.pending, sep="\n  ")

resumed = operate(restarted, at_lab, range(stop, min(stop + WEEK, END)))
assert resumed.equals(run.loc[resumed.index])

# %% [markdown]
# Every estimate and decision equals that of the run without a restart. The goals are saved too. You
# can change them at any time, as in `learner.budget = (10, "7D")`.
#
# ## When things go wrong
#
# A result that is sent twice counts once, and another value for the same time replaces the first.
# So give a true replicate its own time, such as a second later. `retract` forgets a result
# altogether. If a sample is lost, `cancel` its request to get its share of the budget back.
# Otherwise the request expires by itself.

# %%
now = times[-1]
guess = learner.predict_one(rows[-1], now)
estimates = {"before": guess}
results = {"a result": guess + 2, "the same again": guess + 2, "its correction": guess - 1}
for event, result in results.items():
    learner.learn_one(y=result, t=now)
    estimates[f"after {event}"] = learner.predict_one(rows[-1], now)
learner.retract(now)
estimates["after retracting it"] = learner.predict_one(rows[-1], now)
for event, estimate in estimates.items():
    print(f"{event}: {estimate:.2f}")

# %% [markdown]
# Pass NaN for a sensor that has failed. There is still an estimate, with a wider 95% interval.
# `findings()` lists long failures, and the results that the learner doubts.

# %%
later = now + pd.Timedelta("1h")
usual = x[-6:].mean().to_dict()
for name, inputs in {"all sensors": usual, "no flow": usual | {"flow": np.nan}}.items():
    low, high = learner.predict_interval_one(inputs, later)
    print(f"{name}: {low:.1f} to {high:.1f}")

# %% [markdown]
# The learner finds a sudden change by itself, but only at its next measurement. If you know of
# one, such as a new analyser, say so with `declare_change`. Here the readings shift by four points,
# at the worst moment: just after a sample.

# %%
undeclared = DEAL(target_rmse)
replay(undeclared, t[: 7 * WEEK], x[: 7 * WEEK], y[: 7 * WEEK])
for hour in range(7 * WEEK, END):
    _, ask = undeclared.query_one(rows[hour], times[hour])
    if ask:
        undeclared.learn_one(y=y[hour], t=times[hour])
        break
swap = hour + 1
end = swap + WEEK

declared = copy.deepcopy(undeclared)
declared.declare_change(t[swap])

shifted = t[swap:end], x[swap:end], y[swap:end] + 4
after = {"not declared": replay(undeclared, *shifted), "declared": replay(declared, *shifted)}

# %%
_, ax = plt.subplots()
for (name, part), colour in zip(after.items(), (ORANGE, BLUE), strict=True):
    error = (part["mean"] - part.y).set_axis((part.index - swap) / 24)
    ax.plot(error, color=colour, linewidth=1, label=name)
    ax.plot(error[part.measured.to_numpy()], "o", color=colour, markersize=4)
ax.axhline(0, color=INK, linewidth=0.8)
ax.set(xlabel="days since the change", ylabel="estimate − reading (points)")
legend_above(ax)
show(
    "The error in the week after the analyser was replaced. Dots are measurements.",
    "Two error curves that start near minus four and return to zero once measurements are taken.",
)

# %%
for name, part in after.items():
    first = f"The first came after {part.measured.argmax()} h." if part.measured.any() else ""
    error = run_rmse(part, before=True)
    say(f"**{name.capitalize()}:** RMSE {error:.2f} on {part.measured.sum()} samples. {first}")
