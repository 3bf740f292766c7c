# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A DEAL that is safe to use
#
# **Can the learner be trusted to notice when it is wrong?**
#
# The published recipe measures when its model is unsure. That works as long as the model is right
# about how unsure it should be. This chapter first breaks the recipe. Then it builds the default
# `DEAL(...)`, one idea at a time. That learner is our own method, not the paper's, and it is the
# one to take to work.
#
# Each idea is shown on a simulated process that was made to need it. So the figures show how a
# part works. A later chapter measures [the savings on real plants](savings.ipynb), and
# [what each part is worth](savings.ipynb#what-each-part-is-worth). You need to know what
# [a kernel](kernel.ipynb) is, and [how DEAL decides](deal.ipynb).

# %% tags=["parameters"]
seed = 1000  # the first simulated plant
plants = 6  # how many plants, per lab, to compare the two recipes on: 1 to 100
ablation_seeds = 2  # processes of each kind on which the members are compared: 1 to 50
target_rmse = 1.3  # the error to keep to on the plants, in points of purity: 0.8 to 4
savings = None  # a table from `python -m benchmarks.savings`, to summarise at the end
promise = None  # a table from `python -m benchmarks.promise`, to show at the end

# %% tags=["hide-input"]
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from driftbook import DEAL, OnSchedule, replay
from driftbook.checks import between
from driftbook.metrics import rms, run_rmse
from driftbook.plants import INPUTS, make_plant
from driftbook.softsensor import MEMBERS, Drift, Member, Tuning
from driftbook.study.page import BLUE, GREEN, GREY, INK, ORANGE, RED, say, show, show_table, start
from driftbook.study.practice import against_practice
from driftbook.study.run_plots import legend_above, log_axes
from driftbook.study.stored import stored

start()
between("plants", plants, 1, 100)
between("ablation_seeds", ablation_seeds, 1, 50)
between("target_rmse", target_rmse, 0.8, 4)
warnings.filterwarnings("ignore", "target_rmse")  # the figures show a missed target

# %% [markdown]
# ## Where the published recipe fails
#
# A reactor reports four inputs every hour, and a lab measures the purity of its product in percent.
# A precise lab has a noise of 0.05 points, and a noisy one has 0.5. The catalyst is stable at
# first, and starts to age on day 50.
#
# We want the root mean squared error (RMSE) of the estimate to stay below a target. We are kind to
# `DEAL.paper`: it gets standardised data, which a live plant could not give it. Its threshold is
# the squared target. The default learner gets the raw numbers.


# %%
def standardised(values):
    return (values - values.mean()) / values.std()


def published(plant):
    learner = DEAL.paper((target_rmse / plant.y.std()) ** 2, refit="growth")
    run = replay(learner, plant.t, standardised(plant[list(INPUTS)]), standardised(plant.y))
    return run.assign(y=plant.y, mean=plant.y.mean() + plant.y.std() * run["mean"])


def default(plant):
    return replay(DEAL(target_rmse), plant.t, plant[list(INPUTS)], plant.y)


runs = []
outcomes = []
for lab, lab_noise in {"noisy": 0.5, "precise": 0.05}.items():
    for _ in range(plants):
        plant = make_plant(seed + len(runs), rows=3000, quiet=0.4, noise=lab_noise)
        pair = {"published": published(plant), "default": default(plant)}
        for recipe, run in pair.items():
            second_half = run[1500:]
            outcome = {"plant": len(runs), "lab": lab, "recipe": recipe}
            outcome["samples"] = run.measured.sum()
            outcome["late_samples"] = second_half.measured.sum()
            outcome["late_rmse"] = run_rmse(second_half, before=True)
            outcomes.append(outcome)
        runs.append(pair)
outcomes = pd.DataFrame(outcomes)

# %%
of_published = outcomes[outcomes.recipe == "published"]
worst = of_published.plant[of_published.late_rmse.idxmax()]
_, (left, right) = plt.subplots(1, 2, width_ratios=[3, 2])
for row, (recipe, colour) in enumerate({"published": ORANGE, "default": BLUE}.items(), start=1):
    run = runs[worst][recipe]
    weekly = (run["mean"] - run.y)[1:].rolling(7 * 24).apply(rms, raw=True)
    left.plot(weekly.index / 24, weekly, color=colour, label=recipe)
    sampled = np.flatnonzero(run.measured) / 24
    height = -0.06 * row * outcomes.late_rmse.max()
    left.plot(sampled, np.full(len(sampled), height), "|", color=colour)
    for lab, fill in {"precise": colour, "noisy": "none"}.items():
        points = outcomes[(outcomes.recipe == recipe) & (outcomes.lab == lab)]
        right.scatter(points.samples, points.late_rmse, s=22, facecolor=fill, edgecolor=colour)
for ax in (left, right):
    ax.axhline(target_rmse, color=INK, linestyle=":", label="target")
left.set(xlabel="day", ylabel="RMSE over a week (points)")
right.set(xlabel="samples", ylabel="RMSE in the second half", ylim=(0, None))
log_axes(right, "x")
legend_above(left)
show(
    "Left: the published recipe's worst plant, with a tick for each sample. Right: every plant, "
    "filled for the precise lab and hollow for the noisy one.",
    "Weekly errors of both recipes against the target, and each plant's error against its cost.",
)

# %%
outcomes["silent"] = (outcomes.late_samples == 0) & (outcomes.late_rmse > target_rmse)
groups = outcomes.groupby(["lab", "recipe"], sort=False)
summary = {
    "mean samples": groups.samples.mean().round(),
    "median RMSE": groups.late_rmse.median(),
    "worst RMSE": groups.late_rmse.max(),
    "silent runs": groups.silent.sum(),
}
show_table(
    pd.DataFrame(summary).reset_index(),
    f"{plants} plants for each lab, with a target of {target_rmse:g} points. The RMSE is that of "
    "the second half. A silent run misses the target there and asks for nothing.",
)

# %% [markdown]
# So few plants cannot say how often the recipe goes wrong, but they show the two ways.
#
# - **It goes silent.** If the first results hardly differ, the best fit is a model in which little
#   ever changes. Its variance stays low, so it takes no sample, so nothing corrects it. This is
#   [the stall](stall.ipynb).
# - **It measures too often.** Its model has no term for noise, so it reads a noisy lab as fast
#   drift.
#
# The default learner has a noise term. It also has priors, which keep a few calm results from
# ruling out drift. The rest of it follows, first the model and then the timing.
#
# ## Kinds of drift
#
# To study the model alone, we fix the timing. `OnSchedule` is the default learner with a list of
# the rows to sample, here every eleventh hour. Our process is as simple as can be: purity rises by
# two points for each standard deviation of the temperature.

# %%
hours = np.arange(50 * 24)
days = hours / 24
schedule = hours[::11]


def simple_process(seed):
    """The times, the four inputs, and a purity that follows the temperature without drift."""
    plant = make_plant(seed, rows=len(hours))
    noise = np.random.default_rng([seed, 1]).normal(0, 0.2, len(hours))
    return plant.t, plant[list(INPUTS)], 80 + 2 * standardised(plant.temperature) + noise


def run_members(members, t, x, y):
    learner = OnSchedule(None, schedule, tuning=Tuning(members=tuple(members)))
    return replay(learner, t, x, y)


def settled_rmse(run):
    """The error of the estimates made before each result, without the first ten days."""
    return run_rmse(run[10 * 24 :], before=True)


t, x, steady = simple_process(seed)

# %% [markdown]
# The paper knows one kind of drift, a random walk. A plant has more. A catalyst ages for good, but
# a bad batch of feed passes, and a cleaning cycle repeats. Each kind is a kernel over time, $T$,
# and the model adds them up:
#
# $$
# k = \sum_\text{kinds} T(t, t') \, \bigl(a + b\, z \cdot z' + c\, r(z, z')\bigr).
# $$
#
# Here $z$ holds the standardised inputs, and $r$ is like the paper's RBF kernel. So each kind can
# move an offset ($a$), the inputs' gains ($b$), or the response near one operating point ($c$).
# Each kind has its own $a$, $b$ and $c$, which are learned from the results.
#
# | `Drift` | $T(t, t')$ | That part of $y$ |
# |---|---|---|
# | `STATIC` | $1$ | never changes |
# | `WANDER` | $\min(t, t')$ | is a random walk, as in the paper |
# | `ROUGH_UPSETS`, `SMOOTH_UPSETS` | falls as $t$ and $t'$ part | strays and comes back |
# | `CYCLE` | $\cos \omega (t - t')$ | repeats |
# | `JUMPS` | steps up at each jump | shifts at once |
#
# One such model is a `Member`. We add three drifts to the process in turn. Each time, a member
# without drift meets one that has the matching kind.

# %%
rng = np.random.default_rng([seed, 2])
drifts = {
    Drift.WANDER: np.cumsum(rng.normal(0, 0.08, len(hours))),
    Drift.SMOOTH_UPSETS: sum(3 * np.exp(-(((days - day) / 1.5) ** 2)) for day in (8, 23, 41)),
    Drift.CYCLE: 1.5 * np.sin(2 * np.pi * days / 4),
}
static = Member("static", drifts=(Drift.STATIC,), sees=("now",))

followed = {}
for kind, drift in drifts.items():
    matching = Member("matching", drifts=(Drift.STATIC, kind), sees=("now",))
    followed[kind] = {
        "without drift": run_members([static], t, x, steady + drift),
        "with this kind": run_members([matching], t, x, steady + drift),
    }

# %%
_, axes = plt.subplots(3, figsize=(7, 5.4), sharex=True)
response = 80 + 2 * standardised(x.temperature)
for ax, (kind, pair) in zip(axes, followed.items(), strict=True):
    ax.plot(days, drifts[kind], color=GREY, linewidth=3, label="true drift")
    for (name, run), colour in zip(pair.items(), (ORANGE, BLUE), strict=True):
        ax.plot(days, run["mean"] - response, color=colour, linewidth=1, label=name)
    without, matched = map(settled_rmse, pair.values())
    ax.set_title(f"{kind.name}: RMSE {without:.2f} without, {matched:.2f} with", loc="left")
    ax.set(ylabel="points", ylim=(drifts[kind].min() - 1, drifts[kind].max() + 1))
axes[-1].set(xlabel="day")
legend_above(axes[0])
show(
    "Three drifts, and each member's estimate of them: its estimate of purity, less the "
    "temperature's true effect.",
    "Three panels. In each, the member with the matching kind of drift follows the true drift "
    "more closely than the member without drift.",
)

# %% [markdown]
# A random walk can only be followed, one result behind. A cycle can be foreseen, once the member
# has found its period.
#
# ## Lags
#
# A vessel mixes what flows into it, so its product answers to the inputs of the last hours. The
# rows between samples are free, and they hold that history. The learner runs each input through a
# chain of three ever slower filters:
#
# $$
# f_j \leftarrow f_j + \bigl(1 - e^{-\Delta t / \tau_j}\bigr)(f_{j-1} - f_j).
# $$
#
# Here $f_0$ is the input, $\Delta t$ is the time since the last row, and $\tau_j$ is a filter's
# time constant. A member that `sees` the filtered inputs can mix them to match the vessel.


# %%
def through_a_vessel(y):
    return y.ewm(alpha=1 / 8).mean()  # a lag of about eight hours


lagged = through_a_vessel(steady)
wandering = (Drift.STATIC, Drift.WANDER)
views = {
    "sees the inputs now": Member("now", wandering, sees=("now",)),
    "also sees their filters": Member("filtered", wandering, sees=("now", "filtered")),
}
seen = {name: run_members([member], t, x, lagged) for name, member in views.items()}

# %%
_, ax = plt.subplots()
week = days >= 43
ax.plot(days[week], lagged[week], color=GREY, linewidth=3, label="truth")
for (name, run), colour in zip(seen.items(), (ORANGE, BLUE), strict=True):
    ax.plot(days[week], run["mean"][week], color=colour, linewidth=1.2, label=name)
ax.set(xlabel="day", ylabel="purity (%)")
legend_above(ax)
show(
    "The last week of a process with a lag of eight hours.",
    "A smooth true curve. The estimate from filtered inputs lies on it, and the other is jagged.",
)

# %%
without, with_filters = map(settled_rmse, seen.values())
say(
    f"From the same results, the RMSE is {without:.2f} without the filters and {with_filters:.2f} "
    "with them."
)

# %% [markdown]
# ## Averaging members
#
# Nobody tells the learner which drifts and lags its plant has. One member with every option would
# have many parameters to learn from a few dozen results. So the learner fits several small members,
# and averages their estimates. These always take part. Others join when there are many inputs, a
# dead time or [an existing equation](what_the_plant_knows.ipynb).

# %% tags=["hide-input"]
described = {
    member.name: {
        "drifts": ", ".join(kind.name.lower().replace("_", " ") for kind in member.drifts),
        "sees": ", ".join(member.sees) or "no inputs",
        "scale of y": member.transform,
    }
    for member in MEMBERS
    if member.inputs == "all" and member.transform != "residual" and not member.late
}
show_table(
    pd.DataFrame(described).T.rename_axis("member"),
    "The regular members. “Moves” are the differences between an input's filters. A log scale "
    "suits a y whose changes grow with its level.",
)

# %% [markdown]
# A member's weight starts from its *evidence*: the probability that it gave to the results. Its
# past errors then correct that weight. `members()` shows each member's weight and its own estimate.
# We look at both on three processes.


# %%
def member_errors(learner, t, x, y):
    """Run 40 days. Then score the average and each member, every third hour of the last ten."""
    last_days = 40 * 24
    replay(learner, t[:last_days], x[:last_days], y[:last_days])
    errors = []
    for hour, row in x[last_days:].to_dict("index").items():
        estimate, ask = learner.query_one(row, t[hour])
        if hour % 3 == 0:
            estimates = {"average": estimate, **learner.members(row, t[hour]).estimate.to_dict()}
            errors.append({name: value - y[hour] for name, value in estimates.items()})
        if ask:
            learner.learn_one(y=y[hour], t=t[hour])
    return pd.DataFrame(errors).apply(rms)


weights = []
errors = []
for number in range(ablation_seeds):
    times, inputs, y = simple_process(seed + number)
    processes = {
        "curved": y + 2 * np.sin(2 * standardised(inputs.temperature)),
        "cyclic": y + drifts[Drift.CYCLE],
        "lagged": through_a_vessel(y),
    }
    for name, purity in processes.items():
        learner = OnSchedule(None, schedule)
        errors.append(member_errors(learner, times, inputs, purity).rename(name))
        weights.append(learner.members(inputs.iloc[-1], times.iloc[-1]).weight.rename(name))
weights = pd.DataFrame(weights).fillna(0).groupby(level=0).mean()
errors = pd.DataFrame(errors)[["average", *described]].groupby(level=0).mean()

# %%
ax = weights.loc[:, weights.any()].plot.barh(stacked=True, figsize=(7, 2.6), width=0.7)
ax.set(xlabel="weight after 50 days", xlim=(0, 1))
ax.invert_yaxis()
legend_above(ax)
show(
    "The weights on three processes. Members that earn none are left out.",
    "Three stacked bars. Different members hold most of the weight on each process.",
)

# %%
show_table(
    errors.T.rename_axis("member"),
    f"RMSE in the last ten days, in points, as means over {ablation_seeds} runs of each process.",
    dict.fromkeys(errors.index, ".2f"),
)
alone = errors.drop(columns="average")
worst_case = errors.div(alone.min(axis=1), axis=0).max()
safest = worst_case.drop("average").idxmin()
say(
    "In each column, one single member has the least error. The average has at most "
    f"{worst_case['average']:.2f} times that error. The safest member alone is *{safest}*, with up "
    f"to {worst_case[safest]:.2f} times. The point of averaging is not to beat the right "
    "member, but to spare you the choice."
)

# %% [markdown]
# ## Outliers and jumps
#
# A result far from the estimate has two explanations. The lab slipped, or the process changed. One
# result cannot tell which, but the next ones can. If they agree with the odd one, it was a *jump*.
# If they do not, it was an *outlier*.
#
# The learner deletes neither. An outlier gets enough extra noise to explain it, so it counts for
# little. A jump frees the model to shift at that time. Here one result is mistyped by eight points,
# and later the purity really falls by five.

# %%
typo, jump = schedule[45], schedule[70] - 5
truth = steady - np.where(hours >= jump, 5, 0)
reported = truth + np.where(hours == typo, 8, 0)

learner = OnSchedule(None, schedule)
guarded = replay(learner, t, x, reported)
findings = learner.findings()

trusting = Tuning(outlier_z=1e6, jump_z=1e6, extreme_z=1e6)  # no result is odd enough
unguarded = replay(OnSchedule(None, schedule, tuning=trusting), t, x, reported)

# %%
_, ax = plt.subplots()
ax.plot(days, unguarded["mean"] - truth, color=ORANGE, linewidth=1, label="trusts every result")
ax.plot(days, guarded["mean"] - truth, color=BLUE, linewidth=1, label="default")
for name, hour in {"typo": typo, "jump": jump}.items():
    ax.axvline(hour / 24, color=INK, linestyle=":", linewidth=1)
    ax.text(hour / 24 - 0.3, 0.95, name, ha="right", transform=ax.get_xaxis_transform())
ax.set(xlabel="day", ylabel="estimate − truth (points)", xlim=(15, 45))
legend_above(ax)
show(
    "The error around a mistyped result and a real jump, with and without the search for them.",
    "The default's error ignores the typo, and returns to zero soon after the jump. The trusting "
    "learner's error is disturbed by both.",
)

# %%
show_table(
    findings.assign(t=((findings.t - t[0]) / pd.Timedelta("1D"))).rename(columns={"t": "day"}),
    "What findings() lists after this run.",
    {"day": ".1f"},
)

# %% [markdown]
# No method can see the jump before the next result. This one needs two results, which is the
# price of ignoring the typo. When the learner picks its own times, a result that looks like an
# outlier brings the next sample forward. Several results in the wrong unit look like a jump while
# they last, and are discounted once right ones return.
#
# ## The band
#
# The *band* is the interval that should hold 95% of results. A model's own variance is only as good
# as the model, so the learner checks it. Every result is a test before it is a lesson: its squared
# error is divided by the variance that was stated for it. The recent mean of that ratio rescales
# the band. The same errors give `status()`, an estimate of the recent RMSE.
#
# Here the product starts to scatter on day 25, for a reason that no input shows.

# %%
scatter = np.where(days >= 25, rng.normal(0, 0.8, len(hours)), 0)
learner = OnSchedule(None, schedule)
run = replay(learner, t, x, steady + scatter)
status = learner.status()

# %%
_, ax = plt.subplots()
low, high = run.low - run["mean"], run.high - run["mean"]
ax.fill_between(days, low, high, color=BLUE, alpha=0.25, linewidth=0, label="95% band")
error = run.y - run["mean"]
ax.plot(days, error, ".", color=GREY, markersize=2, label="never measured")
ax.plot(days[run.measured], error[run.measured], "o", color=RED, markersize=3, label="result")
ax.set(xlabel="day", ylabel="truth − estimate (points)", ylim=(-4, 4))
legend_above(ax)
show(
    "The band around the estimate, and each hour's error. The learner sees only the red ones.",
    "A band that narrows while errors are small, and widens in the days after they grow.",
)

# %%
inside = run.y.between(run.low, run.high)
say(
    f"From day 10 to day 25 the band holds {inside[240:600].mean():.0%} of the hours. In the next "
    f"five days it holds {inside[600:720].mean():.0%}, because it learns only from results. After "
    f"that it holds {inside[720:].mean():.0%}, as the small errors of the calm days fade only "
    "slowly from its memory. A few dozen results cannot set a band exactly. "
    f"At the end `status()` gives an RMSE of "
    f"{status.rmse:.2f}, with a 95% interval from {status.low:.2f} to {status.high:.2f}. The true "
    f"RMSE since day 25 is {run_rmse(run[600:], before=True):.2f}."
)

# %% [markdown]
# The band also widens at once where the inputs give a reason: when one that matters is missing or
# stuck, or is far from every value that has been sampled. A smaller step into new conditions can
# [go unnoticed](live.ipynb#the-three-worst-days) until a result comes back.
#
# ## When it asks
#
# Now we let the learner pick its times. Part of its variance is the lab's noise, which no sample
# removes. The rest is the *reducible variance*. It grows with the time since the last sample, and
# in unfamiliar conditions. That includes any input beyond its sampled range, since one that has not
# mattered so far may matter there. A *policy* turns the reducible variance into the worth of a
# sample, and the learner asks when the worth reaches 1.
#
# **Under a budget,** credit builds up at a steady pace, and each sample costs one credit:
#
# $$
# \text{worth} = \frac{\text{reducible variance}}{\text{its usual value at a sample}}
# \; e^{h\,(\text{credit} - 1)}.
# $$
#
# So an ordinary hour is sampled at the steady pace, and a more doubtful one sooner. The constant
# $h$ sets how firmly the pace is kept. A budget of fewer than six samples in its window leaves no
# room to save or borrow, so it is spent evenly.
#
# **Under a target,** the worth is the reducible variance over a *price*. The price starts near the
# squared target. It falls while the recent error is above the target, and rises when many samples
# gain little. There are also *checks*: samples that are taken because time has passed, whatever the
# model believes. They are why this learner cannot go silent.
#
# Hard limits come before either policy. The learner never exceeds its budget or asks a closed lab,
# and `max_gap` forces a sample. Here both policies run a process that starts to wander on day 25.

# %%
wander = np.cumsum(np.where(days >= 25, rng.normal(0, 0.2, len(hours)), 0))
learners = {"budget": DEAL(budget=(10, "7D")), "target": DEAL(target_rmse=0.6)}
asked = {name: replay(learner, t, x, steady + wander) for name, learner in learners.items()}

# %%
_, (top, bottom) = plt.subplots(2, figsize=(7, 4.6), sharex=True)
for (name, run), colour in zip(asked.items(), (GREEN, BLUE), strict=True):
    top.plot(days, run.measured.cumsum(), color=colour, label=name)
    recent = (run["mean"] - run.y).rolling(3 * 24).apply(rms, raw=True)
    bottom.plot(days, recent, color=colour)
bottom.axhline(0.6, color=INK, linestyle=":")
top.set(ylabel="samples so far")
bottom.set(xlabel="day", ylabel="RMSE over\n3 days (points)", ylim=(0, None))
legend_above(top)
show(
    "A budget of 10 samples a week, and a target of 0.6 points (dotted).",
    "Under the budget the count of samples rises steadily. Under the target it rises slowly at "
    "first, and steeply some time after the drift starts.",
)

# %%
for name, run in asked.items():
    calm, drifting = run[:600], run[600:]
    say(
        f"**With the {name}:** {calm.measured.sum()} samples before day 25 and "
        f"{drifting.measured.sum()} after it. The RMSE after it is "
        f"{run_rmse(drifting, before=True):.2f}."
    )

# %% [markdown]
# A budget fixes the cost and lets the error vary. A target tries to fix the error and lets the cost
# vary. It is an aim for the long run, and no guarantee: a change stays unseen until the next check,
# and the model then needs several results to believe it. So the weeks after a change can miss the
# target by a wide margin. If more samples would hardly help, the learner accepts a miss, and
# `status()` shows it.
#
# Next, give the learner [what the plant already knows](what_the_plant_knows.ipynb), or try it on
# [your own data](your_data.ipynb).

# %% tags=["remove-input"]
if savings:
    ratios = against_practice(pd.read_csv(stored(savings)), "budget")
    show_table(ratios.to_frame("budget"), "Your runs: RMSE over practice's, and then the saving.")
if promise:
    show_table(pd.read_csv(stored(promise)), "Your runs with a target, on simulated streams.")

# %% [markdown]
# ## Exercises
#
# **1. Predict.** Give the `static` member a process that drifts. Its estimate will be poor. Will
# its band still hold most of the hours?

# %% tags=["solution"]
t, x, steady = simple_process(2)
calm = run_members([static], t, x, steady)[240:]
cycling = run_members([static], t, x, steady + 1.5 * np.sin(2 * np.pi * days / 9))[240:]
held = cycling.y.between(cycling.low, cycling.high).mean()
wider = cycling["std"].median() / calm["std"].median()
assert held > 0.85
assert wider > 2
say(
    f"Yes. With a cycle of nine days added, it holds {held:.0%}. The member takes the drift for "
    f"noise, so its band is {wider:.1f} times as wide. An honest band is not always a narrow one."
)

# %% [markdown]
# **2. Change.** Write a policy of your own: a class whose method `worth(step)` returns a number.
# Let it ask every twelfth step (`step.number`) for ten days. From then on, let it ask whenever the
# standard deviation `step.std` reaches 1.5. Run `DEAL(policy=...)` on a process that is calm until
# day 25 and then drifts. What does this policy lack?


# %% tags=["solution"]
class Threshold:
    def worth(self, step):
        if step.number < 240:
            return 1.0 if step.number % 12 == 0 else 0.0
        return step.std / 1.5


ageing = steady + np.maximum(days - 25, 0) / 3
own = replay(DEAL(policy=Threshold()), t, x, ageing)[600:]
checked = replay(DEAL(target_rmse=1.5), t, x, ageing)[600:]
assert run_rmse(own) > run_rmse(checked)
say(
    f"Checks. From day 25 it takes {own.measured.sum()} samples, and its RMSE is "
    f"{run_rmse(own):.1f}. The model has seen only calm days, so it trusts itself. Only an "
    "unfamiliar input could wake it, and that is luck. With a target of 1.5 the learner takes "
    f"{checked.measured.sum()} samples, and its RMSE is {run_rmse(checked):.1f}."
)

# %% [markdown]
# **3. Break.** Make the learner believe a faulty lab. How must the mistakes be arranged?

# %% tags=["solution"]
faulty = steady + np.where(days >= 40, 8, 0)
learner = OnSchedule(None, schedule)
run = replay(learner, t, x, faulty)
bias = (run["mean"] - steady)[-48:].mean()
assert bias > 6
assert "jump" in learner.findings().what.tolist()
say(
    "In a row, and all in one direction. An analyser that reads 8 points high from day 40 looks "
    f"just like a jump, and the estimate ends {bias:.1f} points high. `findings()` lists the jump. "
    "Only a reference sample can tell whether it was in the plant or in the lab."
)
