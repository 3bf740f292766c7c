# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What the plant already knows
#
# **Why learn from lab samples what an engineer could tell you?** A plant has an equation for its
# product, hundreds of logged signals, and a sense of what values are possible. This chapter hands
# those to [the default learner](safe_deal.ipynb).
#
# The example is one simulated reactor with hourly rows, and a lab that measures its purity in
# percent. Errors are root mean squared errors (RMSE) of the estimates made before each result.
# One plant shows how each piece works. [A later chapter](savings.ipynb) tests them on real plants.

# %% tags=["parameters"]
seed = 1000  # picks the simulated plant
samples_per_week = 7  # the lab's budget: 6 to 50
idle_tags = 30  # how many signals that do not matter are added: 0 to 400
dead_time = 6  # the hours that the product takes to reach the sampling point: 0 to 24

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from driftbook import DEAL, replay
from driftbook.checks import between
from driftbook.metrics import rms, run_rmse
from driftbook.plants import INPUTS, make_plant
from driftbook.study.page import BLUE, GREEN, GREY, INK, ORANGE, say, show, show_table, start
from driftbook.study.run_plots import legend_above, plot_run

between("samples_per_week", samples_per_week, 6, 50)
between("idle_tags", idle_tags, 0, 400)
between("dead_time", dead_time, 0, 24)
start()

# %%
WEEK = 7 * 24
plant = make_plant(seed, rows=10 * WEEK)
t, x, y = plant.t, plant[list(INPUTS)], plant.y
budget = (samples_per_week, "7D")


def late_rmse(run):
    """The error in the last five weeks."""
    return run_rmse(run[5 * WEEK :], before=True)


plain = replay(DEAL(budget=budget), t, x, y)

# %% [markdown]
# ## An existing equation
#
# A *baseline* is the plant's own estimate of the product, from physics or from an older model. Log
# it as an input, and name it with `baseline=`. The learner starts from it, even before the first
# result. It then has to learn only the equation's error, which is often simpler than the process.
#
# Our equation has the right shape. But its gain is a tenth too low, it reads two points high, and
# it knows nothing of drift. Plants mend such an equation with a *bias update*: they add a moving
# average of its errors at the recent samples. That is the rival to beat.

# %%
as_built = make_plant(seed, rows=len(plant), drift=0, noise=0).y
equation = 82 + 0.9 * (as_built - 80)
informed = replay(DEAL(budget=budget, baseline="equation"), t, x.assign(equation=equation), y)


def bias_update(gain):
    errors = (y - equation).where(informed.measured)
    bias = errors.ewm(alpha=gain, ignore_na=True).mean().shift(1).fillna(0)
    return informed.assign(mean=equation + bias)


runs = {
    "learner alone": plain,
    "equation with a bias update": min(map(bias_update, [0.1, 0.3, 0.6, 1.0]), key=late_rmse),
    "learner with the baseline": informed,
}

# %%
_, ax = plt.subplots()
for (name, run), colour in zip(runs.items(), (ORANGE, GREEN, BLUE), strict=True):
    weekly = (run["mean"] - y).dropna().groupby(lambda hour: 1 + hour // WEEK).agg(rms)
    ax.plot(weekly, "o-", color=colour, markersize=4, label=name)
ax.set(xlabel="week", ylabel="RMSE (points)", ylim=(0, None))
legend_above(ax, columns=2)
show(
    "Each week's error on the same budget. The bias update gets the best of four gains.",
    "Three curves of weekly error. The learner alone starts far above the two that use the "
    "equation, and closes in as results come.",
)

# %%
shuffled = x.assign(equation=np.random.default_rng(seed).permutation(equation))
runs["learner with a shuffled baseline"] = replay(
    DEAL(budget=budget, baseline="equation"), t, shuffled, y
)
errors = {
    "first two weeks": {name: run_rmse(run[: 2 * WEEK], before=True) for name, run in runs.items()},
    "last five weeks": {name: late_rmse(run) for name, run in runs.items()},
}
show_table(
    pd.DataFrame(errors),
    "RMSE in points. The shuffled baseline is useless, to show what a bad equation costs.",
    dict.fromkeys(errors, ".2f"),
)

# %% [markdown]
# A baseline matters most at the start, while results are few. That is also when a bad one does
# harm. The members that ignore the baseline stay in the average, and take over if it proves useless
# or goes missing. If the results clearly call for it, the learner also rescales the baseline. Our
# equation's shape is right, so a bias update is hard to beat on it.
#
# ## Many tags
#
# A *tag* is one logged signal. The learner takes up to 500, and searches for the few that matter.
# `drivers()` says what it found. We add tags from other plants, which have no effect here. We also
# add a second thermometer, on the reactor's jacket, which only follows the first.

# %%
idle = {
    f"tag {number}": make_plant(seed + 1 + number, len(plant)).flow for number in range(idle_tags)
}
jacket = x.temperature - 20 + np.random.default_rng(seed).normal(0, 1, len(plant))
learner = DEAL(budget=budget)
crowded = replay(learner, t, x.assign(jacket=jacket, **idle), y)
shares = learner.drivers().share

# %%
CAUSES = ["temperature", "pressure", "flow"]
largest = shares.head(8)
_, ax = plt.subplots(figsize=(7, 3))
ax.barh(largest.index, largest, color=[BLUE if tag in CAUSES else GREY for tag in largest.index])
ax.invert_yaxis()
ax.set(xlabel="share of the estimate's variation")
show(
    "The tags with the largest shares. Only the blue ones act on the purity.",
    "A bar chart of shares. The jacket's thermometer has a bar as long as the temperature's.",
)

# %%
say(
    f"With {len(shares)} tags in place of 4, the RMSE in the last five weeks goes from "
    f"{late_rmse(plain):.2f} to {late_rmse(crowded):.2f}. The {idle_tags} idle tags together get "
    f"{shares[list(idle)].sum():.0%} of the credit. The jacket gets {shares['jacket']:.0%}, "
    "although it has no effect at all. "
    "Searching can cost accuracy, so leave out the tags that you know to be irrelevant."
)

# %% [markdown]
# **A share is no proof of cause.** It says that the estimate uses a tag. Tags that move together
# divide their share, because the data cannot tell them apart. To learn what a change of set point
# would do, make the change.
#
# ## Dead time
#
# Product takes time to flow from the reactor to the sampling point. So a sample shows the inputs of
# some hours ago, and that delay is the *dead time*. The learner searches for it by itself, and
# `drivers()` reports it. It is not the lab's delay in reporting, which you give to `replay`.

# %%
downstream = y.shift(dead_time)
learner = DEAL(budget=budget)
searched = replay(learner, t, x, downstream)
by_hand = replay(DEAL(budget=budget), t, x.shift(dead_time), downstream)

found = learner.drivers()
found["dead_time"] /= pd.Timedelta("1h")
show_table(
    found.rename(columns={"dead_time": "dead time (h)"}),
    f"What drivers() reports when the product takes {dead_time} hours to arrive.",
    {"share": ".0%"},
)
say(
    f"The RMSE in the last five weeks is {late_rmse(searched):.2f}. With the inputs shifted by "
    f"hand it is {late_rmse(by_hand):.2f}. If you know the dead time, shift the inputs: the search "
    "needs results before it can find anything. A tag with no share just shows the dead time that "
    "the tags have in common."
)

# %% [markdown]
# ## Bounds
#
# An impurity cannot be negative, but a Gaussian band does not know that. With `bounds=(0, None)`,
# the estimate and its 95% band are cut off at zero. `None` leaves an end open. Here an impurity is
# close to zero on most days, and rises when the purity falls.

# %%
impurity = 0.2 * np.exp((y.median() - y) / y.std())
unbounded = replay(DEAL(budget=budget), t, x, impurity)
learner = DEAL(budget=budget, bounds=(0, None))
bounded = replay(learner, t, x, impurity)

# %%
_, ax = plt.subplots()
last = bounded.assign(t=y.index / 24)[-2 * WEEK :]
plot_run(last, ax, legend=False, xlabel="day", ylabel="impurity (%)")
ax.plot(last.t, unbounded.low[last.index], color=ORANGE, lw=1, label="lower end without bounds")
ax.axhline(0, color=INK, linewidth=0.8)
legend_above(ax, columns=3)
show(
    "The last two weeks of an impurity that cannot be negative.",
    "A band that stops at zero, and a line for the unbounded band's lower end, which goes below.",
)

# %%
say(
    f"Without bounds the band reaches below zero in {(unbounded.low < 0).mean():.0%} of the hours, "
    f"and with them in {(bounded.low < 0).mean():.0%}. A result outside the bounds must be a "
    "mistake, so the learner refuses it:"
)
try:
    learner.learn_one(y=-0.4, t=t.iloc[-1])
except ValueError as error:
    print(error)

# %% [markdown]
# Bounds say what the product *can* be. What it *should* be is a specification, the subject of
# [the next chapter](off_spec.ipynb). [Your own data](your_data.ipynb) and
# [the monitor](monitor.ipynb) take `baseline` and `bounds` as parameters.
#
# ## Exercises
#
# **1. Predict.** The equation is logged as a fraction, and the lab reports percent. Does the
# baseline still help after the first week?

# %% tags=["solution"]
small = make_plant(1, rows=4 * WEEK)
inputs = small[list(INPUTS)]
fraction = make_plant(1, rows=4 * WEEK, drift=0, noise=0).y / 100
learner = DEAL(budget=(7, "7D"), baseline="equation")
helped = replay(learner, small.t, inputs.assign(equation=fraction), small.y)
alone = replay(DEAL(budget=(7, "7D")), small.t, inputs, small.y)
with_it = run_rmse(helped[WEEK:], before=True)
without = run_rmse(alone[WEEK:], before=True)
assert with_it < without
say(
    f"Yes: the RMSE is {with_it:.2f} with it and {without:.2f} without. The learner fits a slope "
    f"when the results call for one. But its very first estimate is {helped['mean'][0]:.2f}, "
    "because it has only the equation to go by."
)

# %% [markdown]
# **2. Break.** Add a tag that has no effect on the purity, and yet comes first in `drivers()`.

# %% tags=["solution"]
colour = 3 * small.y + np.random.default_rng(1).normal(0, 1, len(small))
learner = DEAL(budget=(7, "7D"))
replay(learner, small.t, inputs.assign(colour=colour), small.y)
shares = learner.drivers().share
assert shares.idxmax() == "colour"
say(
    f"Take an effect of the purity, such as the product's colour. It gets {shares['colour']:.0%}. "
    "It is an excellent input, but dyeing the product would not make it purer."
)
