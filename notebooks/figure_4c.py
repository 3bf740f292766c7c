# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Figure 4c: rate against threshold
#
# **What does a lower error cost?**
#
# We take the steady rate $m$ from the second half of each stream. It is in measurements per
# simulation unit (su) of time. The three DEALs are those of [Figure 3a](figure_3a.ipynb).
#
# DEAL measures when its variance reaches the threshold $v_\text{target}$. The authors fitted
# $m = (a + d) / (1 + (b\,v_\text{target})^c) - d$. Their $b$ is so large that the 1 never matters,
# which leaves $a$ and $b$ without separate meaning. So we fit the same curve in three parameters,
# $m = A\,v_\text{target}^{-c} - d$, by least squares on the relative error.

# %% tags=["parameters"]
n_streams = 50  # streams per threshold, as in the paper
step = 0.05  # time step in su: 0.01 to 5
scheduler = None  # address of a Dask scheduler; None uses the local cores

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from driftbook.study import deal_claims
from driftbook.study.experiments import DEALS, DURATION, FIXED, curves, paper_runs, published_rate
from driftbook.study.page import INK, RED, say, show, show_table, start
from driftbook.study.readings import show_evidence
from driftbook.study.run_plots import legend_above, plot_curves

start()

# %%
runs = paper_runs(DEALS, n_streams, scheduler, step=step)
means = curves(runs)
means["rate"] = means.late_measurements / (DURATION / 2)
fixed = means[means.method == FIXED]


def power_law(v_target, A, c, d):
    return A * v_target**-c - d


def relative_errors(constants):
    return power_law(fixed.v_target, *constants) / fixed.rate - 1


in_paper = (1.41e6 * 1.89e22**-0.321, 0.321, 0.07)  # A, c and d
fit = least_squares(relative_errors, in_paper).x
show_table(
    pd.DataFrame([fit, in_paper], ["Ours", "The paper's"], ["A", "c", "d"]),
    "The two fits. A and d are in measurements per su, and c has no unit.",
)

# %%
_, ax = plt.subplots(figsize=(7, 4.2))
ax.plot(fixed.v_target, power_law(fixed.v_target, *fit), "--", color=RED, label="our fit")
ax.plot(fixed.v_target, published_rate(fixed.v_target), ":", color=INK, label="the paper's fit")
plot_curves(means, ax, x="v_target", y="rate")
ax.set(xlabel=r"$v_\mathrm{target}$", ylabel="measurements per su")
legend_above(ax, columns=3)
show(
    f"The paper's Figure 4c: means over {n_streams} streams, and two curves for fixed DEAL.",
    "The rate falls as the threshold grows, on logarithmic axes. Both fitted curves follow the "
    "points, which flatten a little in the middle.",
)

# %%
our_miss = np.abs(power_law(fixed.v_target, *fit) / fixed.rate - 1).mean()
their_miss = np.abs(published_rate(fixed.v_target) / fixed.rate - 1).mean()
say(
    f"Our curve misses fixed DEAL's rates by {our_miss:.0%} on average, and the paper's by "
    f"{their_miss:.0%}."
)

# %% [markdown]
# Neither curve is a law. The input jumps 0.2 times per su. Near that rate, nearly every jump earns
# one measurement and drift earns few, so the threshold matters less. The points flatten there.
# Another plant flattens elsewhere, so find what an error costs on [your own data](your_data.ipynb).
#
# ## The claim in numbers
#
# We divide the measured rate by the paper's curve. The authors ran learned DEAL only at thresholds
# up to 0.1, so we give that range too.

# %% tags=["hide-input"]
show_evidence([deal_claims.rate_curve(runs)], "Brackets hold 95% intervals.")
