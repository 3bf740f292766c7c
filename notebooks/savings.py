# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What the default learner saves
#
# **Against the best thing that you could do instead, how many samples does it save?**
#
# A saving is only as good as its rival. This chapter tries [the default learner](safe_deal.ipynb)
# on nine real streams, against the strongest rival on each. It then checks the promise of an error
# target, the use of what a plant already knows, and the worth of each part. The runs take minutes,
# so the chapter shows stored tables, and names the command that makes each.

# %% tags=["parameters"]
savings = "benchmarks/results/savings.csv"  # the runs on real streams
promise = "benchmarks/results/promise.csv"  # the summary of the runs with a target
knowledge = "benchmarks/results/knowledge.csv"  # the runs with dead times, baselines and limits
ablation = "benchmarks/results/ablation.csv"  # the runs with one part switched off
margin = 0.01  # the least change of a score that counts in the ablation: 0 to 0.5

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from driftbook.checks import between
from driftbook.study.ablation import paired_ratios
from driftbook.study.knowledge import ALL, error_ratios, spec_ratios
from driftbook.study.page import BLUE, GREEN, GREY, INK, ORANGE, say, show, show_table, start
from driftbook.study.practice import against_practice
from driftbook.study.run_plots import legend_above, log_axes
from driftbook.study.savings import against_the_best, is_wide, log_curves, times_fewer
from driftbook.study.stored import stored

start()
margin = between("margin", margin, 0, 0.5)

# %% [markdown]
# ## The streams and the rivals
#
# The book ships only [the solar array](../reference/data.md). The other streams are public files.
# We call the last three *wide*, because they have over 20 inputs, and the others *narrow*.
#
# - Air quality, `AirQualityUCI.csv`: De Vito et al., doi:10.24432/C59K5F.
# - Electricity demand, `vic_electricity.csv`: AEMO and the Bureau of Meteorology, through the R
#   package tsibbledata.
# - Gas turbine, `turbine_emission.csv`: Kaya and Tüfekci, doi:10.24432/C5WC95.
# - Sulphur recovery, `SRU.csv`, and debutanizer, `debutanizer.txt`: Fortuna et al., *Soft Sensors
#   for Monitoring and Control of Industrial Processes* (2007).
# - Column impurity, `column_impurity.xlsx`: the validation part of the Dow data challenge (Braun
#   et al., 2020).
# - Boiler steam, `boiler_steam.txt`: Alibaba Tianchi, industrial steam prediction.
# - Iron flotation, `iron_flotation.csv`: E. Magalhães Oliveira, *Quality Prediction in a Mining
#   Process*.
#
# **These streams are not unseen.** Results on them informed the learner's design. Its constants
# were tuned on simulations, and on rows outside the windows that are scored here. A plant that had
# no say in the design may gain less.
#
# Each stream gives two *windows* of up to 4,000 rows, and a method may take 50, 100 or 200 samples
# in each. One sample's timing changes all later ones. So each window is run three times, moved by
# 0, 20 and 40 rows. The *error* is the root mean squared error (RMSE) of estimates made before
# measuring, after the first tenth of a window. It is divided by the standard deviation of y.
# Averages of errors and of ratios are geometric means.
#
# The rivals sample on a fixed schedule:
#
# - *Practice* is ridge regression that forgets old results, with a bias update. It has twelve
#   settings.
# - The *moving average* of the results uses no sensor. It has seven settings.
# - *PLS* is partial least squares that forgets old results.
# - *GP* is a textbook Gaussian process over the inputs and time, which fits its own parameters.
#
# Practice and GP also run *with lags*: they then see three moving averages of each input, and the
# time of day. Each stream gets its best rival and that rival's best setting, chosen in hindsight.
# PLS has one setting and no lags, and GP has one length scale for all inputs. The learner has one
# set of defaults for all streams. *Our model on a schedule* is its model, given evenly spaced
# samples.
#
# ## Against the strongest rival
#
# `python -m benchmarks.savings FILE ...` makes these runs from the files above.

# %% tags=["hide-input"]
runs = pd.read_csv(stored(savings))
narrow, wide = runs[~is_wide(runs)], runs[is_wide(runs)]
best = against_the_best(runs, "budget")
saving = times_fewer(narrow, "budget")
by_shift = [times_fewer(group, "budget").factor for _, group in narrow.groupby("shift")]
worst = best["error ratio"].idxmax()
say(
    f"On the narrow streams, `DEAL(budget=...)` needs **{saving.factor:.1f} times** fewer samples "
    f"than each stream's best rival, for the same error. The three shifts alone give "
    f"{min(by_shift):.1f} to {max(by_shift):.1f}, and they share most of their rows. Much of the "
    f"gain comes from one stream, {best['error ratio'].idxmin()}. Against practice it needs "
    f"{against_practice(narrow, 'budget').iloc[-1]:.1f} times fewer. The worst of all streams is "
    f"{worst}, where its error is **{best['error ratio'].max():.2f} times** the best rival's."
)
show_table(
    pd.DataFrame(
        {
            "inputs": runs.groupby("stream")["inputs"].first(),
            "best rival": best["rival"],
            "over the best rival": best["error ratio"],
            "over practice": against_practice(runs, "budget"),
        },
        index=best.index,
    ),
    "The learner's error over a rival's, at equal cost. Below 1, the learner is better.",
    {"over the best rival": ".2f", "over practice": ".2f"},
)

# %%
curves = np.exp(log_curves(runs))
figure, axes = plt.subplots(3, 3, figsize=(7, 7), sharex=True)
for ax, stream in zip(axes.flat, best.index, strict=False):
    lines = [
        ("practice", "practice", GREY, "s-"),
        (best["rival"][stream], "the best rival", ORANGE, "o--"),
        ("model on a schedule", "our model on a schedule", GREEN, "^:"),
        ("budget", "DEAL(budget=...)", BLUE, "o-"),
    ]
    for method, label, colour, style in lines:
        curve = curves.loc[stream].loc[method]
        ax.plot(curve["samples"], curve["error"], style, ms=3, c=colour, label=label)
    ax.set(title=stream)
    log_axes(ax, "x")
figure.supxlabel("samples in a window")
figure.supylabel("RMSE over the standard deviation of y")
legend_above(axes[0, 0])
show(
    "Error against samples on each real stream. Each panel has its own scale, which does not start "
    "at zero. The bottom row has the wide streams.",
    "Nine panels of error curves for practice, the best rival, our model on a schedule and DEAL.",
)

# %% tags=["hide-input"]
scheduled = times_fewer(narrow, "model on a schedule")
say(
    "How is a saving found? For practice, we look up how many samples its curve needs to reach "
    "the learner's error. For the best rival, we use two measured numbers. At equal cost the "
    "learner's error is "
    f"{saving.error_ratio:.2f} times the best rival's, on the narrow streams. And a rival's error "
    f"falls by {1 - 2**saving.slope:.0%} when its samples double. The saving is how many times "
    f"more samples it takes to close that gap. On a fixed schedule, our model alone gives a factor "
    f"of {scheduled.factor:.1f}. The difference from {saving.factor:.1f} is the timing's part, "
    "but the shifts alone move the saving about as much."
)
if len(wide):
    wide_saving = times_fewer(wide, "budget")
    say(
        f"On the wide streams the learner's error is **{wide_saving.error_ratio:.2f} times** the "
        f"best rival's. There a doubling of the samples lowers a rival's error by only "
        f"{1 - 2**wide_saving.slope:.0%}. A change of 1% in the error would move the saving by "
        f"{1.01 ** (-1 / wide_saving.slope) - 1:.0%}. That is too unstable to quote, so go by the "
        "error ratios."
    )

# %% [markdown]
# ## Does it keep its promise?
#
# `DEAL(target_rmse=...)` promises an error in place of a cost. We count the promise as *kept* if a
# run's RMSE is at most 1.2 times the target. On the real windows, the targets are the errors that
# practice reaches with 50, 100 and 200 samples. The *band* is the learner's 95% interval for y.

# %% tags=["hide-input"]
asked = runs[runs["method"] == "target"]
asked = asked.assign(cost=asked["samples"] / asked["size"], miss=asked["error"] / asked["target"])
asked = asked.assign(kept=asked["miss"] <= 1.2)
columns = {
    "median cost": ("cost", "median"),
    "worst cost": ("cost", "max"),
    "kept": ("kept", "mean"),
    "worst error": ("miss", "max"),
    "band covers": ("covered", "mean"),
}
show_table(
    asked.groupby("stream", sort=False).agg(**columns),
    "Targets on real streams. A cost is the samples over practice's, and an error is over the "
    "target.",
    dict.fromkeys(columns, ".2f") | {"kept": ".0%", "band covers": ".0%"},
)
say(
    f"The promise was kept in **{asked['kept'].mean():.0%}** of {len(asked)} runs, and the worst "
    f"reached {asked['miss'].max():.1f} times its target. The median run took "
    f"{asked['cost'].median():.2f} times practice's samples, and the dearest took "
    f"{asked['cost'].max():.1f} times. A target pays for checks on the model, and cannot know that "
    "an easier season will follow. So it saves less than a budget."
)

# %% [markdown]
# `python -m benchmarks.promise` does the same on simulated streams, with seeds that had no part in
# the tuning. They are the paper's five kinds of stream, which it calls *priors*, and a reactor with
# six kinds of trouble. A stream's *floor* is the learner's error when it measures every row. The
# targets are 1.5, 2 and 3 times the floor. Results that were spoiled on purpose are not scored.
# Floors are slow to measure, so they are stored, and date from before the last tuning; `--floors`
# measures them again.
#
# On the priors there are two rivals: `DEAL.paper`, and a schedule with a Gaussian process that
# learns the noise. *Times fewer* is the better rival's cost over the learner's. It is taken at the
# errors which that rival reaches with 10 to 20% of the rows. Below 1, the rival is cheaper.

# %% tags=["hide-input"]
made = pd.read_csv(stored(promise))
names = {
    "measured": "rows measured",
    "within_1.2": "kept",
    "worst": "worst error",
    "coverage": "band covers",
    "fewer": "times fewer",
}
show_table(
    made.set_index(made["family"] + ": " + made["stream"])[list(names)].rename(columns=names),
    "Targets on simulated streams. The worst error is a multiple of the target.",
    dict.fromkeys(names.values(), ".2f")
    | {"rows measured": ".1%", "kept": ".0%", "band covers": ".0%"},
)
say(
    f"The promise was kept in **{made['within_1.2'].mean():.0%}** of {made['runs'].sum()} runs, "
    f"and the worst reached {made['worst'].max():.1f} times its target. In one run the band "
    f"covered only {made['least_coverage'].min():.0%} of the rows. A run goes *silent* if it "
    f"misses its target in the second half without taking a sample; {made['silent'].sum()} did. "
    f"A rival was cheaper on {(made['fewer'] < 1).sum()} of the {made['fewer'].count()} priors."
)

# %% [markdown]
# ## Dead times, idle tags, a baseline and a limit
#
# `python -m benchmarks.knowledge FILE ...` changes one thing about each real window. It compares
# the result with the *plain* run, which has a budget of 100 samples.
#
# - *Late*: y follows the inputs 6 or 12 rows later than it really did.
# - *Idle tags*: 60 inputs from the other plants are added.
# - *Half*: the budget is 50 samples.
# - *Baseline*: the learner is given an existing soft sensor. It is the mean of a ridge regression
#   and extra trees, fitted to up to 2,000 rows outside the window. *Shuffled*, it is useless.

# %% tags=["hide-input"]
tried = pd.read_csv(stored(knowledge))
headers = {
    "6 rows late": "6 late",
    "12 rows late": "12 late",
    "60 idle tags": "idle tags",
    "half the samples": "half",
    "baseline, half the samples": "half, with baseline",
    "shuffled baseline": "shuffled baseline",
}
ratios = error_ratios(tried).reindex(columns=list(headers)).rename(columns=headers)
show_table(ratios, "Error over the plain run's.", dict.fromkeys(ratios, ".2f"))
change = ratios.loc[ALL] - 1
say(
    f"Over all streams, the two delays change the error by {change['6 late']:+.0%} and "
    f"{change['12 late']:+.0%}. The idle tags change it by {change['idle tags']:+.0%}, and a "
    f"useless baseline by {change['shuffled baseline']:+.0%}. Halving the samples changes it by "
    f"{change['half']:+.0%} without a baseline, and {change['half, with baseline']:+.0%} with one. "
    f"The baseline makes up for the lost half on "
    f"{(ratios['half, with baseline'].drop(ALL) <= 1).sum()} of the {len(ratios) - 1} streams."
)

# %% [markdown]
# Next the learner gets a specification, with its upper limit at y's 90th percentile. A result above
# the limit is *off-spec*. The *Brier score* is the mean squared error of the learner's off-spec
# probability. Its rival is the *base rate*, which always answers with the true share of such rows.

# %% tags=["hide-input"]
headers = {
    "caught": "off-spec results caught",
    "samples": "samples",
    "error": "error",
    "brier": "Brier score",
}
limited = spec_ratios(tried)
show_table(
    limited.rename(columns=headers),
    "With a specification. The Brier score is over the base rate's, and the rest are over the "
    "plain run's.",
    dict.fromkeys(headers.values(), ".2f"),
)
streams = limited.drop(ALL)
search = tried.set_index("run").loc["search"]
say(
    f"The same budget catches **{limited['caught'][ALL]:.2f} times** as many off-spec results, and "
    f"the error changes by {limited['error'][ALL] - 1:+.0%}. The factor is least on "
    f"{streams['caught'].idxmin()}, at {streams['caught'].min():.1f}. The probability beats the "
    f"base rate on {(streams['brier'] < 1).sum()} of the {len(streams)} streams.\n\n"
    f"The last run is a simulated year of hourly rows, in which 4 of 300 tags matter. `drivers()` "
    f"puts the strongest tag in place {search['rank_of_strongest']:.0f}, and has "
    f"{search['real_in_top_four']:.0f} of the 4 in its first four places. The replay took "
    f"{search['seconds']:.0f} s on one core, and the process peaked at "
    f"{search['megabytes']:.0f} MB."
)

# %% [markdown]
# ## What each part is worth
#
# `python -m benchmarks.ablation` switches off one part at a time, through `Tuning`. A part is a
# *member*, which is one of the Gaussian processes that are averaged, or a *rule*. Most parts run on
# simulated reactors with the trouble that they are meant for. Those troubles were made for the
# parts. So they show whether a part does its job, and not how often a real plant needs it. Parts
# with no one trouble run on the two windows of each real stream. Each part is shown where it helps
# most, among the few places that we tried. For example, stacking, calibration and novelty gained
# nothing on the real streams, and curiosity nothing on a budget.
#
# ### The model
#
# Here both learners get the same results, on a fixed schedule. Two members for one trouble can
# cover for each other, so they are also switched off together, in the row with a plus sign.
#
# [The regular members](safe_deal.ipynb#averaging-members) are joined by five others. *Sparse* sees
# only the few inputs that seem to matter. *Late* and *late changes* see the inputs one dead time
# late. *Baseline* learns an equation's drifting error, and *baseline changes* also lets that error
# depend on the inputs.
#
# | Rule | What it does |
# |---|---|
# | averaging | Weighs several members, in place of using the best one |
# | tempering | Keeps the member with the most evidence from taking all the weight |
# | stacking | Moves the weights by the members' past errors |
# | cycle cost | Asks more evidence of a cycle, since among many one fits by chance |
# | steady gains | Expects gains to drift less than the offset |
# | weak clock | Expects the time of day to matter less than the inputs |
# | detail, free variances | Let some members expect a sharp response, and very little noise |
# | free relevance | Lets inputs differ widely in how much they matter |
# | slow filters | Slows the filters when rows come far more often than results |
# | common dead time, own dead times | Expects inputs to share a dead time; allows exceptions |
# | levelling off, capped overshoot | Limit how far an input, and a log member, can extrapolate |
# | outliers, jumps | Discounts one odd result; follows a shift that lasts |
# | wild values | Keeps results that are far from all others out of the scales |
# | long tails, tail's reach | Believes extreme results of many sizes, but not a lone far one |
# | far inputs | Distrusts an input that is suddenly far outside its range |
# | stuck inputs | Treats a frozen input as missing: an honest band, at some cost in error |
# | novelty, capped novelty | Widens the band at inputs unlike any sample's; limits by how much |
# | calibration | Scales the band by past errors, in place of always doubling the variance |
# | capped misses, fading errors | Limit what one error, and what old errors, do to the band |
#
# The figure has two scores. One is the error. The other is the band's *interval score*: its width,
# plus 40 times the distance by which it misses. Both are compared with the whole learner's on the
# same stream. A part pays where its mark lies to the right of zero.

# %%
removed = pd.read_csv(stored(ablation))
paired = paired_ratios(removed)
parts = paired.xs("schedule", level="goal").reset_index()

# %% tags=["hide-input"]
figure, axes = plt.subplots(1, 2, figsize=(7, 1.2 + 0.22 * len(parts)), sharey=True)
for ax, score, title in zip(axes, ["error", "band"], ["error", "interval score"], strict=True):
    value, low, high = 100 * (np.array(parts[score].tolist()).T - 1)
    ax.hlines(parts.index, low, high, color=BLUE)
    ax.plot(value, parts.index, "o", ms=3, c=BLUE)
    ax.axvline(0, c=INK, lw=0.8)
    ax.axhline((parts["kind"] == "member").sum() - 0.5, c=GREY, lw=0.5)
    ax.set_xscale("symlog", linthresh=10)
    ax.set_xticks([0, 10, 100, 1000], ["0", "10", "100", "1,000"], size=8)
    ax.set(title=title, xlim=(-10, None))
reactors = removed.loc[removed["trouble"] == "none", "seed"].nunique()
figure.supxlabel("rise without the part (%)")
labels = parts["without"] + " (" + parts["trouble"] + ")"
axes[0].set(yticks=parts.index, yticklabels=labels, ylim=(len(parts) - 0.5, -0.5))
show(
    "The model without one part. Members are above the line, and rules below. A part's trouble is "
    "in brackets. The scale is logarithmic beyond 10%. Bars are 95% intervals over "
    f"{reactors} reactors, or over the real windows.",
    "Two panels of dots with bars, one row for each part, beside a vertical line at zero.",
)


# %% tags=["hide-input"]
def parts_where(test):
    """The parts for which `test` holds of the error or of the interval score."""
    return list(parts["without"][parts["error"].map(test) | parts["band"].map(test)])


def listed(names):
    return ", ".join(f"*{name}*" for name in names) or "none"


clear = parts_where(lambda ratio: ratio.low > 1 + margin)
slight = [name for name in parts_where(lambda ratio: ratio.low > 1) if name not in clear]
unproven = [name for name in parts["without"] if name not in clear + slight]
costing = parts_where(lambda ratio: ratio.high < 1 - margin)
say(
    f"A difference is *clear* if its whole interval is more than {100 * margin:g}% away from zero. "
    f"Of these {len(parts)} rows, {len(clear)} clearly pay in at least one score. These pay, but "
    f"perhaps by less than that: {listed(slight)}. These show no gain here: {listed(unproven)}. "
    f"These clearly cost something in one score: {listed(costing)}."
)

# %% [markdown]
# ### When it asks
#
# These rules trade samples against error, so the table has both. The target is an RMSE of 1.2 in
# y's units. The *tiny* one, 0.05, is a tenth of the lab's noise. The specification limit is y's
# 90th percentile. One sample's timing changes all later ones, so the intervals are wide.
#
# | Rule | What it does |
# |---|---|
# | timing | Samples where it lowers the error most, in place of at a steady pace |
# | curiosity | Samples when an input leaves its sampled range, even if it has not mattered so far |
# | quick start | Takes the first samples sooner |
# | slack, reserve | Leave a little of the budget for surprises; more, with a specification |
# | checks | Takes samples because time has passed |
# | steady gaps | Lets no gap be much longer than the recent ones |
# | risk | Brings checks forward when the target is tight |
# | steering | Samples more while the error is above the target |
# | thrift, least price | Hold back samples that would buy little |
# | grain, patient opening | Hold back samples while the inputs, or the first results, hardly move |
# | safe samples | Keeps some samples for times that are well within the specification |

# %% tags=["hide-input"]
asking = paired.drop("schedule", level="goal").droplevel("kind")
show_table(
    asking[["samples", "error"]].map("{:.2f}".format),
    "The learner without one rule, over the whole learner. Intervals are 95%.",
)
caught = asking.xs("spec", level="goal")["caught"].droplevel("trouble")
say(
    f"Without the reserve, the learner catches {caught['reserve']:.2f} times as many off-spec "
    f"results. Without the safe samples it catches {caught['safe samples']:.2f} times as many."
)

# %% [markdown]
# All of this is measured, and none of it is guaranteed. The saving differs much from stream to
# stream, so the figure that counts is the one from [your own data](your_data.ipynb).
#
# ## Exercises
#
# **1. Predict.** Suppose that the learner's error were 3% higher on every narrow stream. Would the
# saving fall by about 3%, or by much more?

# %% tags=["solution"]
worse = saving._replace(error_ratio=1.03 * saving.error_ratio)
lost = 1 - worse.factor / saving.factor
assert lost > 0.06
say(
    f"By much more: it would fall by {lost:.0%}. Error falls slowly with samples, so a small "
    "change in the error is worth many samples."
)

# %% [markdown]
# **2. Break.** Make the saving on the narrow streams look as large as you can, without touching
# the learner or any run.

# %% tags=["solution"]
only_weak = narrow[narrow["method"].isin(["budget", "moving average"])]
flattering = times_fewer(only_weak, "budget")
assert flattering.error_ratio < saving.error_ratio
say(
    f"Leave out the strong rivals. Against the moving average alone, the error ratio is "
    f"{flattering.error_ratio:.2f} in place of {saving.error_ratio:.2f}. Always ask what a saving "
    "was measured against."
)
