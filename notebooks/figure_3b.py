# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Figure 3b: saved data
#
# **What share of the measurements does DEAL save, on each kind of drift?**
#
# The paper's Definition 2 compares methods at equal error. The error is the root mean squared error
# (RMSE), averaged over streams. Say that a baseline first reaches the error $e$ with $M_b(e)$
# measurements, and DEAL with $M_c(e)$. Then the saved data is
#
# $$sd(e) = \frac{M_b(e) - M_c(e)}{M_b(e)}.$$
#
# So a saving of 95% means 20 times fewer measurements. A method's *settings*, such as DEAL's
# thresholds, each give one error and one $M$. We interpolate $\log M$ between them. Where either
# side never reaches $e$, there is no value.
#
# The paper's baseline is [CM](baseline_cm.ipynb), a schedule that holds its last value.
# [CM+GP](baseline_gp.ipynb) is the same schedule with DEAL's model. The three DEALs are those of
# [Figure 3a](figure_3a.ipynb).

# %% tags=["parameters"]
n_streams = 50  # streams per prior, as in the paper
step = 0.05  # time step in su: 0.01 to 5
drift = 0.01  # drift speed v_gb; the paper also uses 0, 0.005 and 0.02
changes = 200  # jumps of the input, n_c; the paper also uses 50, 100 and 400
own_methods = None  # a Python file of yours that defines METHODS; see the contributing page
scheduler = None  # address of a Dask scheduler; None uses the local cores

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from driftbook.intervals import interval
from driftbook.streams import PRIORS
from driftbook.study import deal_claims
from driftbook.study.comparisons import (
    LEAST_MEASUREMENTS,
    closest_rival,
    factors_by_threshold,
    times_fewer,
)
from driftbook.study.experiments import (
    BASELINES,
    DEALS,
    FIXED,
    LEARNED_UP_TO,
    THRESHOLDS,
    curves,
    paper_methods,
    paper_runs,
    read_methods,
)
from driftbook.study.page import INK, say, show, show_table, start
from driftbook.study.readings import HEADERS, show_evidence
from driftbook.study.run_plots import legend_above, log_axes, plot_curves, styles

start()

# %%
own = read_methods(own_methods)
methods = {name: paper_methods(step)[name] for name in (*DEALS, *BASELINES, "CM+GP")} | own
stream = {"step": step, "drift": drift, "changes": changes}
runs = {p: paper_runs(methods, n_streams, scheduler, prior=p, **stream) for p in PRIORS}

schedules = ["CM", "CM+GP"]
errors = np.linspace(0.1, 0.7, 25).round(3)
saved = {}
for prior in PRIORS:
    for name in (*DEALS, *own):
        for schedule in schedules:
            factor = times_fewer(runs[prior], schedule, name, errors)
            saved[prior, name, schedule] = 1 - 1 / factor

# %% [markdown]
# ## What the curves show

# %%
_, axes = plt.subplots(len(PRIORS), 2, figsize=(7, 8.5), sharex=True)
looks = styles(methods)
for (prior, name, schedule), shares in saved.items():
    ax = axes[PRIORS.index(prior), schedules.index(schedule)]
    estimate, low, high = interval(shares)
    colour, marker = looks[name]
    ax.plot(errors, estimate, color=colour, marker=marker, markersize=3, label=name)
    ax.fill_between(errors, low, high, color=colour, alpha=0.2, linewidth=0)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
for (left, right), prior in zip(axes, PRIORS, strict=True):
    left.axhline(0.95, color=INK, linestyle=":", linewidth=1)
    right.axhline(0, color=INK, linewidth=0.6)
    left.set(ylabel=prior)
for top, bottom, schedule in zip(axes[0], axes[-1], schedules, strict=True):
    top.set_title(f"saved against {schedule}")
    bottom.set_xlabel("mean RMSE")
legend_above(axes[0, 0])
show(
    f"The paper's Figure 3b, on the left, over {n_streams} streams. Bands are 95% intervals, and "
    "the dotted line is the paper's 95%. Each panel has its own scale.",
    "Ten panels, one row per prior. Against CM the savings start near 100% and fall as the error "
    "grows. Against CM+GP they are much smaller, and often negative for learned DEAL.",
)

# %% [markdown]
# On `sin` and `rbf`, guessing zero already gives an RMSE of about 0.6. Beyond that, the curves only
# compare each method's cheapest setting.
#
# The paper says three things about the left-hand curves. DEAL saves over 95% at errors from 0.1 to
# 0.35. The savings decline above 0.5. And on `sin` and `rbf` they dip between 0.3 and 0.45.
#
# CM does not reach an RMSE of 0.1 on every prior, so we test the first claim from 0.2. Where DEAL
# does not reach an error, it saves nothing.

# %% tags=["hide-input"]
show_evidence(deal_claims.saved_shares(runs), "Savings against CM. Brackets hold 95% intervals.")

# %% tags=["hide-input"]
at = list(errors).index(0.25)
table = {
    prior: {
        HEADERS.get(name, name): f"{interval(saved[prior, name, 'CM+GP'][:, at]):.0%}"
        for name in (*DEALS, *own)
    }
    for prior in PRIORS
}
show_table(
    pd.DataFrame(table).T,
    "Savings against CM+GP at an RMSE of 0.25. There is no value where a side never gets there, "
    "and no interval where some resamples of the streams do not.",
)

# %% [markdown]
# ## Twenty times fewer
#
# Each of DEAL's thresholds gives some error. Divide the measurements that CM needs for that error
# by DEAL's, and you have a *factor*. The paper says that it is up to 20, and also 20 on average.

# %%
factors = {deal: factors_by_threshold(runs["brownian"], "CM", deal) for deal in DEALS}
_, ax = plt.subplots()
for deal, table in factors.items():
    estimate, low, high = interval(table)
    colour, marker = looks[deal]
    ax.plot(table.columns, estimate, color=colour, marker=marker, markersize=4, label=deal)
    ax.fill_between(table.columns, low, high, color=colour, alpha=0.2, linewidth=0)
ax.axhline(20, color=INK, linestyle=":")
ax.axvline(LEARNED_UP_TO, color=INK, linewidth=0.6)
ax.set(xlabel="threshold", ylabel="times fewer than CM", ylim=(0, None))
log_axes(ax, "x")
legend_above(ax)
show(
    "The factor on Brownian streams. The dotted line is the paper's 20. The authors' experiment "
    "with learned parameters ends at the upright line.",
    "Three curves that fall as the threshold grows. All are above 20 left of the upright line.",
)

# %% [markdown]
# The factor falls with the threshold, so its mean depends on which thresholds count. The authors
# ran fixed DEAL at thresholds from $10^{-2.2}$ to $10^{0.2}$, and we use those. They ran learned
# DEAL only from $10^{-2.5}$ to $10^{-1}$, so we also give the mean over ours up to 0.1.

# %% tags=["hide-input"]
show_evidence(deal_claims.twenty_times(runs["brownian"]), "The factor on Brownian streams.")
lines = [
    f"- *{deal}*: {table.shape[1]} thresholds from {table.columns.min():.2g}, of which "
    f"{(table.columns <= LEARNED_UP_TO).sum()} are up to {LEARNED_UP_TO}."
    for deal, table in factors.items()
]
say(
    "CM never reaches the errors of DEAL's lowest thresholds, so those have no factor. Of the "
    f"{len(THRESHOLDS)} that ran, the means use these:\n\n" + "\n".join(lines)
)

# %% tags=["hide-input"]
table = {}
for prior in PRIORS:
    for deal in DEALS:
        by_threshold = factors_by_threshold(runs[prior], "CM", deal)
        mean = interval(by_threshold.mean(axis=1))
        table.setdefault(prior, {})[HEADERS[deal]] = f"{mean:.1f}, over {by_threshold.shape[1]}"
show_table(pd.DataFrame(table).T, "The mean factor by prior, and over how many thresholds.")

# %% [markdown]
# ## Against the closest rival
#
# The paper says that DEAL needs fewer measurements than *any* setting of *any* of its baselines. So
# we divide each setting's measurements by those that DEAL needs for the same error. The claim is
# that even the least of these ratios is above 1. Only two baselines come close.
# [CI](baseline_ci.ipynb) measures at each jump of the input, and [CAL](baseline_cal.ipynb) is an
# active learner that ignores time.

# %%
_, axes = plt.subplots(2, 3, figsize=(7, 5.2), sharex=True, sharey=True)
for ax, prior in zip(axes.flat, PRIORS, strict=False):
    close = runs[prior][runs[prior].method.isin([*DEALS, "CI", "CAL", "CAL, spaced"])]
    means = curves(close)
    plot_curves(means[means.measurements.between(LEAST_MEASUREMENTS, 400)], ax)
    ax.set(title=prior, xlabel="measurements")
    ax.label_outer()
axes[-1, -1].axis("off")
axes[-1, -1].legend(*axes[0, 0].get_legend_handles_labels(), loc="center", fontsize=9)
show(
    "DEAL and its closest rivals. DEAL beats a rival whose markers all lie to the right of its "
    "curve.",
    "Five panels of RMSE against measurements. CI's star sits on or just beside fixed DEAL's "
    "curve. Learned DEAL lies above and to the right, and on sin and rbf CAL is level with it.",
)

# %% tags=["hide-input"]
say(
    f"A setting counts as a rival once it takes {LEAST_MEASUREMENTS} measurements on average. "
    "Below that it takes little more than the ten first steps, and does hardly better than "
    "guessing zero. Errors above DEAL's range are left out. Those below it count as DEAL's lowest, "
    "which favours DEAL. Only spaced DEAL faces spaced CAL, since the paper gives its baselines "
    "DEAL's start."
)
claims = [deal_claims.beats_every_rival(runs[prior], prior) for prior in PRIORS]
show_evidence(claims, "A ratio above 1 means that DEAL beats every rival.")

# %% tags=["hide-input"]
names = {
    prior: {HEADERS[deal]: closest_rival(runs[prior], deal)[0] for deal in DEALS}
    for prior in PRIORS
}
show_table(pd.DataFrame(names).T, "Who the closest rival is, with all thresholds.")
_, ratio = closest_rival(runs["sin"], FIXED, ["CAL, spaced"])
say(
    "A drift that stays bounded suits CAL, which ignores time. If fixed DEAL had to face spaced "
    f"CAL on `sin`, the ratio would be {interval(ratio):.2f}."
)
