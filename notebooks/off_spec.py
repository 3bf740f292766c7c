# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Off-spec product
#
# **Are the samples drawn when the product is bad?** A *specification* is the range that a product
# must be in to be sold. Often it matters less what the purity is than whether it is *off spec*.
#
# A fixed schedule finds bad product by luck. If a tenth of the hours are off spec, so are about a
# tenth of its samples. Given `spec=`, [the default learner](safe_deal.ipynb) moves its samples to
# the hours that may be off spec. This chapter shows what that catches, and what it costs.

# %% tags=["parameters"]
seed = 1000  # the first simulated plant
plants = 4  # how many plants: 1 to 100
samples_per_week = 7  # the lab's budget: 6 to 50; a smaller one is spent evenly
off_spec_share = 0.1  # the share of each plant's hours that is below its limit: 0.02 to 0.5

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from driftbook import DEAL, OnSchedule, replay
from driftbook.checks import between
from driftbook.metrics import run_rmse
from driftbook.plants import INPUTS, make_plant
from driftbook.study.page import BLUE, GREY, INK, ORANGE, RED, say, show, show_table, start
from driftbook.study.run_plots import legend_above

between("plants", plants, 1, 100)
between("samples_per_week", samples_per_week, 6, 50)
between("off_spec_share", off_spec_share, 0.02, 0.5)
start()

# %% [markdown]
# ## Three ways to spend a budget
#
# Each simulated reactor runs for twelve weeks, with a row of inputs every hour. Its purity has a
# lower limit. We sample it in three ways, all with the same model:
#
# - **Schedule:** evenly spaced samples, as many as the third way takes.
# - **Least error:** a budget alone, which is spent where the estimate is least sure.
# - **With the spec:** the same budget, and the limit. An hour is then worth more, the likelier it
#   is to be off spec.
#
# The first two weeks are for learning, and are not scored.

# %%
WEEK = 7 * 24
budget = (samples_per_week, "7D")


def three_ways(plant, limit):
    stream = plant.t, plant[list(INPUTS)], plant.y
    with_spec = replay(DEAL(budget=budget, spec=(limit, None)), *stream)
    evenly = np.linspace(0, len(plant), with_spec.measured.sum(), endpoint=False).astype(int)
    runs = {
        "schedule": replay(OnSchedule(None, evenly), *stream),
        "least error": replay(DEAL(budget=budget), *stream),
        "with the spec": with_spec,
    }
    return {way: run[2 * WEEK :].assign(limit=limit) for way, run in runs.items()}


runs = []
for number in range(plants):
    plant = make_plant(seed + number, rows=12 * WEEK)
    runs.append(three_ways(plant, limit=plant.y[2 * WEEK :].quantile(off_spec_share)))


# %%
def count_caught(run):
    return (run.measured & (run.y < run.limit)).sum()


by_gain = sorted(
    runs, key=lambda each: count_caught(each["with the spec"]) - count_caught(each["schedule"])
)
typical = by_gain[(plants - 1) // 2]

_, axes = plt.subplots(3, figsize=(7, 5.6), sharex=True, height_ratios=[3, 3, 2])
for ax, way in zip(axes, ["schedule", "with the spec"], strict=False):
    run = typical[way]
    day = run.index / 24
    caught = run.measured & (run.y < run.limit)
    passed = run.measured & ~caught
    ax.plot(day, run.y, color=GREY, linewidth=0.7, label="purity")
    ax.plot(day, run.limit, color=INK, linestyle=":", label="limit")
    ax.plot(day[passed], run.y[passed], "o", color=BLUE, markersize=3, label="good sample")
    ax.plot(day[caught], run.y[caught], "v", color=RED, markersize=6, label="off-spec sample")
    ax.set_title(f"{way}: {caught.sum()} of {run.measured.sum()} samples off spec", loc="left")
    ax.set(ylabel="purity (%)")
axes[2].plot(day, typical["with the spec"].off_spec, color=ORANGE, linewidth=0.8)
axes[2].set(xlabel="day", ylabel="off-spec\nprobability", ylim=(0, 1))
legend_above(axes[0])
show(
    "The plant with the median gain, sampled on a schedule and with the spec. Below is the "
    "probability that the second learner gave, before each result.",
    "The same purity curve twice, with samples marked. With the spec, more of them fall in the "
    "dips below the limit, where the probability peaks.",
)

# %% [markdown]
# ## What it catches, and what it costs
#
# Ten samples from one bad spell tell less than one sample from each of ten. So we also count *bad
# days*, which have at least six hours off spec. One is *confirmed* if a sample from that day is off
# spec.
#
# The cost is in the root mean squared error (RMSE) of the estimate over all hours. An hour is
# *misjudged* if the estimate is on the wrong side of the limit.


# %%
def score(run):
    is_off = run.y < run.limit
    caught = is_off & run.measured
    day = run.index // 24
    is_bad_day = is_off.groupby(day).sum() >= 6
    return {
        "samples": run.measured.sum(),
        "off-spec samples": caught.sum(),
        "bad days": is_bad_day.sum(),
        "confirmed": (is_bad_day & caught.groupby(day).any()).sum(),
        "misjudged hours": (is_off != (run["mean"] < run.limit)).sum(),
        "RMSE (points)": run_rmse(run, before=True),
    }


scores = {way: pd.DataFrame(score(each[way]) for each in runs) for way in runs[0]}
means = pd.DataFrame({way: table.mean() for way, table in scores.items()})
show_table(means, f"Ten weeks of sampling, as means over {plants} plants.")

# %%
aimed = scores["with the spec"]
even = scores["schedule"]
found = aimed["off-spec samples"]
by_luck = even["off-spec samples"]
least = (found - by_luck).idxmin()
times = f", or **{found.sum() / by_luck.sum():.1f} times** as many" if by_luck.any() else ""
say(
    f"Over all plants, the schedule draws {by_luck.sum()} off-spec samples. With the spec the "
    f"learner draws {found.sum()}{times}. On the least favourable plant it draws {found[least]} "
    f"against {by_luck[least]}. Of {even['bad days'].sum()} bad days, the schedule confirms "
    f"{even.confirmed.sum()} and the learner {aimed.confirmed.sum()}."
)

rmse = pd.DataFrame({way: table["RMSE (points)"] for way, table in scores.items()})
cost = rmse["with the spec"] / rmse["least error"]
say(
    f"Its RMSE is **{cost.mean():.2f} times** that of spending the budget for the least error, and "
    f"{cost.max():.2f} times on the worst plant. Against the schedule it is "
    f"{(rmse['with the spec'] / rmse['schedule']).mean():.2f} times."
)

# %% [markdown]
# Several of the extra samples fall in the same long spell. So the confirmed days rise by less than
# the off-spec samples.
#
# More samples near the limit leave fewer for the other hours, so the error can rise. On so few
# plants, a difference of a few percent is chance. Give `spec` when you need the lab to confirm bad
# product. Leave it out when you need only the best estimate at every hour.
#
# ## Can the probability be believed?
#
# `off_spec_probability(x, t)` is the probability that a sample drawn now would be off spec. A
# replay has it in the column `off_spec`. It is *calibrated* if things happen as often as it says:
# of the hours that get 30%, about 30% should be off spec. We sort all hours into bins to check.

# %%
hours = pd.concat([each["with the spec"] for each in runs], ignore_index=True)
hours["is_off"] = hours.y < hours.limit
bins = pd.cut(hours.off_spec, [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1], include_lowest=True)
calibration = hours.groupby(bins, observed=True).agg(
    stated=("off_spec", "mean"), observed=("is_off", "mean"), count=("is_off", "size")
)

# %%
_, ax = plt.subplots()
ax.plot([0, 1], [0, 1], color=INK, linestyle=":")
ax.plot(calibration.stated, calibration.observed, "o-", color=BLUE)
for stated, observed, count in calibration.itertuples(index=False):
    ax.annotate(f"{count:,.0f}", (stated, observed), (6, -12), textcoords="offset points", size=9)
ax.set(xlabel="stated probability", ylabel="share that was off spec", ylim=(-0.1, 1.05))
show(
    "Each bin's stated probability against what happened, with its number of hours. A calibrated "
    "probability lies on the dotted line.",
    "Points that rise from the lower left to the upper right, beside the diagonal.",
)

# %%
furthest = calibration.loc[(calibration.stated - calibration.observed).abs().idxmax()]
brier = ((hours.off_spec - hours.is_off) ** 2).mean()
say(
    f"The bin furthest from the line states {furthest.stated:.0%}, and {furthest.observed:.0%} of "
    "its hours were off spec. Neighbouring hours are alike, so a bin holds less evidence than its "
    "count suggests.\n\n"
    "Always stating the overall share would be calibrated too, and useless. The *Brier score* "
    "tells the two apart. It is the mean squared difference between the probability and the "
    f"outcome, 0 or 1. The learner scores {brier:.3f}, and the overall share scores "
    f"{hours.is_off.var(ddof=0):.3f}. Lower is better."
)

# %% [markdown]
# On these plants the inputs explain most of the purity. Where they explain little, there is little
# to aim at. [The next chapter](savings.ipynb) repeats the test on real plants.
# [Your own data](your_data.ipynb) and [the monitor](monitor.ipynb) take `spec` as a parameter.
#
# ## Exercises
#
# **1. Predict.** Your monthly report gives the share of lab samples that were off spec. What
# happens to that figure when you switch `spec` on? Is there a better one?

# %% tags=["solution"]
plant = make_plant(1, rows=12 * WEEK)
limit = plant.y.quantile(0.1)
learner = DEAL(budget=(7, "7D"), spec=(limit, None))
run = replay(learner, plant.t, plant[list(INPUTS)], plant.y)[2 * WEEK :]
true_share = (run.y < limit).mean()
of_samples = (run.y[run.measured] < limit).mean()
assert of_samples > true_share
say(
    f"It rises, though the product is no worse: {of_samples:.0%} of the samples are off spec, "
    f"against {true_share:.0%} of the hours. The samples are no longer a fair draw. Report the "
    f"mean probability over all hours instead, which is {run.off_spec.mean():.0%}."
)

# %% [markdown]
# **2. Break.** Make off-spec product that the learner cannot aim at. What does its probability say
# in those hours?

# %% tags=["solution"]
is_spoiled = plant.index % 250 >= 246  # four hours in every ten days
spoiled = plant.y.mask(is_spoiled, limit - 3)
learner = DEAL(budget=(7, "7D"), spec=(limit, None))
run = replay(learner, plant.t, plant[list(INPUTS)], spoiled)
blind = run[is_spoiled]
assert blind.off_spec.mean() < 0.5
say(
    f"Spoil the product briefly, for a reason that no input shows. All {len(blind)} of those hours "
    f"are off spec, but their mean probability is {blind.off_spec.mean():.0%}. Only a sensor that "
    "sees the cause, or many more samples, would find most of them."
)
