# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Five ways to adapt afterwards
#
# **What does DDG-DA have to beat?** The poster {cite:p}`li2022ddgda` compares it with five methods
# that react to drift once it shows in the labels. Three of them weight the past by age, and two
# keep a changing ensemble. Here each gets its rule and a picture, on a concept that flips without
# warning. Then they meet DDG-DA on three kinds of drift.

# %% tags=["parameters"]
seed = 0  # which data is drawn
half_life = 3  # of GF-Exp in the pictures, from 0.5 to 6 periods; GF-Lin lasts three times that
seeds = 20  # data sets of each drift to compare on, from 2 to 200; seeds up to 19 are stored

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

from driftbook.checks import between
from driftbook.forecast import ARF, RR, Condor, GFExp, GFLin, backtest, make_drift
from driftbook.forecast.synthetic import DRIFTS
from driftbook.metrics import rms
from driftbook.study.forecast_plots import COLOUR_OF
from driftbook.study.page import GREY, say, show, show_table, start
from driftbook.study.poster import synthetic_gain, synthetic_table
from driftbook.study.scenarios import OURS, PUBLISHED, TUNED

start()
half_life = between("half_life", half_life, 0.5, 6)
seeds = int(between("seeds", seeds, 2, 200))

# %% [markdown]
# The slope of $y$ on $x$ is 1 until period 30 and then −1. Every method may retrain when a period
# starts, on the labels known by then. It may use the last 20 periods, its *memory*. We score each
# period by its root mean squared error (RMSE).

# %%
rng = np.random.default_rng(seed)
t = np.arange(60 * 50) / 50
x = rng.normal(size=(len(t), 1))
y = np.where(t < 30, 1, -1) * x[:, 0] + rng.normal(0, 0.3, len(t))
memory = 20


def run(method, **changes):
    return backtest(method, t, x, y, period=1, memory=memory, test_start=memory, **changes)


def error_by_period(result):
    errors = result["prediction"] - result["y"]
    return errors.groupby(result["t"] // 1).agg(rms)


# %% [markdown]
# ## RR, GF-Lin and GF-Exp
#
# *Rolling retraining* (RR) weights everything in memory alike. *Gradual forgetting* lets the weight
# fall with age, along a line (GF-Lin) or by half in every half-life (GF-Exp). The newest period has
# age 0.

# %%
rules = {
    "RR": (lambda age: np.ones_like(age), RR()),
    "GF-Lin": (lambda age: np.maximum(0, 1 - age / (3 * half_life)), GFLin(3 * half_life)),
    "GF-Exp": (lambda age: 2 ** (-age / half_life), GFExp(half_life)),
}

# Each rule, applied by hand for period 33, gives the library's forecast.
age = 32 - t // 1
train = (age >= 0) & (age < memory)
test = np.flatnonzero(age == -1)
for rule, method in rules.values():
    by_hand = LinearRegression().fit(x[train], y[train], rule(age[train])).predict(x[test])
    assert np.allclose(by_hand, run(method, model=LinearRegression())["prediction"][test])

errors = {name: error_by_period(run(method)) for name, (_, method) in rules.items()}

# %%
_, (left, right) = plt.subplots(1, 2, figsize=(7, 3), width_ratios=[2, 3])
for name, (rule, _) in rules.items():
    left.plot(rule(np.arange(memory, dtype=float)), color=COLOUR_OF[name])
    right.plot(errors[name], color=COLOUR_OF[name], label=name)
left.set(xlabel="Age (periods)", ylabel="Weight")
right.set(xlabel="Period", ylabel="RMSE", ylim=(0, None))
right.legend()
show(
    "The three rules, and their error around the flip at period 30.",
    "Weights by age that are flat, linear and exponential. All errors jump at period 30. RR's "
    "falls slowly over the length of the memory, and the other two fall sooner.",
)

# %% [markdown]
# RR is wrong until the old concept has left its memory. Forgetting recovers sooner and pays for it
# with fewer effective rows.
#
# `GFLin(9)` reaches zero at an age of 9 periods, and `GFExp(3)` has a half-life of 3. The poster
# gives no such time scales. So if you give none, each rule tries 16 time scales on the early
# periods, including no forgetting at all. It then chooses
# [a strength](ddgda_method.ipynb#our-meta-model), as `DDGDA()` does: how far to move from equal
# weights towards its own.
#
# On real data we add a rule that the poster lacks, since it is what one would try first.
# `SameSeason()` counts the periods near the same date of any year ten times as much. It tries 16
# widths for "near", and then chooses its strength too.
#
# ## Condor
#
# *Concept drift via model reuse* keeps old models instead of old rows. It was published as a
# classifier. **The regression form here is ours**, built from descriptions of that classifier, so
# its scores may not be those of the poster's Condor.
#
# It predicts with a weighted mean of up to 25 linear models. Every label shrinks each model's share
# $\beta_k$ according to its error. An *epoch* is a fixed number of labels. When one ends, Condor
# fits a new model to it, and makes the shares equal again. A penalty $\mu$ pulls the new model
# towards the old mixture. In the pictures an epoch has 230 labels, and a period has 50.


# %%
def condor(X, y, epoch, mu):
    """Yield the mixed model as it stands before each label. X and y are standardised."""
    models = np.zeros((0, X.shape[1]))
    beta = np.zeros(0)
    for row in range(len(y)):
        yield beta @ models
        squared_errors = (models @ X[row] - y[row]) ** 2
        beta = beta * np.exp(-0.75 * np.minimum(1, squared_errors))
        beta /= beta.sum()
        if (row + 1) % epoch == 0:
            A = X[row + 1 - epoch : row + 1]
            b = y[row + 1 - epoch : row + 1]
            prior = beta @ models
            new = np.linalg.solve(A.T @ A + mu * np.eye(len(prior)), A.T @ b + mu * prior)
            models = np.vstack([models[-24:], new])
            beta = np.full(len(models), 1 / len(models))


table = np.column_stack([x, y])
centre = np.median(table[t < memory], axis=0)
spread = table[t < memory].std(axis=0)
inputs, labels = ((table - centre) / spread).T
design = np.column_stack([np.ones(len(t)), inputs])
mixed = np.array(list(condor(design, labels, epoch=230, mu=10)))

by_hand = centre[1] + spread[1] * (design * mixed).sum(axis=1)
assert np.allclose(by_hand[t >= memory], run(Condor(230, 10, online=True))["prediction"])

# %%
plt.figure(figsize=(7, 2.8))
plt.plot(t, np.where(t < 30, 1, -1), color=GREY, ls="--", label="True slope")
plt.plot(t, mixed[:, 1] * spread[1] / spread[0], color=COLOUR_OF["Condor"], label="Condor's")
plt.gca().set(xlim=(memory, 60), xlabel="Period", ylabel="Slope")
plt.legend()
show(
    "Condor's mixture, label by label. Each spike is the end of an epoch.",
    "The slope follows the truth after a delay, with a spike back towards the old slope whenever "
    "the shares are made equal.",
)

# %% [markdown]
# Condor must wait for an epoch to end before it owns a model of the new concept. After that, each
# reset lets the old models back in for a few labels. `Condor()` tries 16 pairs of epoch length and
# $\mu$ on the training tasks.
#
# ## ARF
#
# The *adaptive random forest* grows ten regression trees, each from a randomly weighted copy of the
# stream. Two change detectors watch each tree's error. At a warning a spare tree starts growing,
# and at an alarm it takes over. We use river's `ARFRegressor` with its defaults; it is too slow to
# tune.
#
# In the next figure, both ensembles are updated only when a period starts, like the other methods.
# So Condor keeps for a whole period whatever shares it has at that moment.

# %%
errors["ARF"] = error_by_period(run(ARF(seed=seed)))
errors["Condor"] = error_by_period(run(Condor(230, 10)))

# %%
plt.figure(figsize=(7, 2.8))
for name in ("RR", "Condor", "ARF"):
    plt.plot(errors[name], color=COLOUR_OF[name], label=name)
plt.gca().set(xlabel="Period", ylabel="RMSE", ylim=(0, None))
plt.legend()
show(
    "The two ensembles around the flip, with RR for comparison.",
    "Three error curves that jump at period 30. Those of ARF and Condor come down before RR's.",
)

# %%
after = pd.DataFrame(errors).loc[31:40].mean().to_frame("RMSE")
show_table(
    after, "The mean over ten periods after the flip. Noise alone gives 0.30.", {"RMSE": ".2f"}
)

# %%
say(
    "Condor spikes again whenever a period starts just as its shares are reset. No method "
    "escapes period 30 itself, and neither would DDG-DA, as nothing announced the flip."
)

# %% [markdown]
# ## Which drift favours which method?
#
# Now ten coefficients go round a cycle, take a random walk, or stay put. The data is synthetic, and
# the score is the mean squared error (MSE). All methods are tuned on the first 62% of 240 periods
# and scored on the rest. ARF sits this out for its running time. The stored results come from
# `python -m benchmarks.forecast_gains`.
#
# [DDG-DA](ddgda_method.ipynb) comes in three variants. *Published* has the defaults of the authors'
# code, in the library Qlib. *Tuned* is the same method after a search over 16 settings, as the
# baselines get. *Ours* is `DDGDA()`.

# %% tags=["hide-input"]
mse = {drift: synthetic_table(drift, range(seed, seed + seeds)) for drift in DRIFTS}
cells = {
    drift: table.apply(lambda column: f"{column.mean():.3f} ({column.max():.3f})")
    for drift, table in mse.items()
}
show_table(
    pd.DataFrame(cells),
    f"Test MSE by kind of drift: the mean of {seeds} data sets, and the worst in brackets. The "
    "noise alone gives 1.",
)

# %% [markdown]
# ## Does DDG-DA beat forgetting?

# %% tags=["hide-input"]
cells = {
    drift: {name: f"{synthetic_gain(table, name):z.1f}" for name in (PUBLISHED, TUNED, OURS)}
    for drift, table in mse.items()
}
show_table(
    pd.DataFrame(cells),
    "The percent by which MSE is below that of tuned GF-Exp. A negative number is a loss. "
    "Brackets hold 95% intervals, if there are at least ten data sets.",
)

# %% [markdown]
# On the cycle our variant does, and so does the published one once it is tuned. With Qlib's
# defaults it does not, because they keep every weight within a factor of four of the others. That
# limit, the *clip*, costs most on the random walk, where old periods should be forgotten. There no
# variant can do much better than forgetting.
#
# ## Exercises
#
# These use `t`, `x`, `y` and `error_by_period` from the top of the page.
#
# **1. Predict.** Halve RR's memory, with `backtest(RR(), t, x, y, period=1, memory=10,
# test_start=20)`. In which period is its error back at the level of the noise?

# %% tags=["solution"]
short = error_by_period(backtest(RR(), t, x, y, period=1, memory=10, test_start=20))
assert short.loc[31:36].min() > 0.4 and short.loc[40:].mean() < 0.35
say(
    "In period 40, the first whose memory holds nothing from before the flip. The RMSE falls from "
    f"{short.loc[35]:.2f} in period 35 to {short.loc[40]:.2f} there."
)

# %% [markdown]
# **2. Change.** A short half-life recovers quickly, so why not always use one? Compare
# `GFExp(0.25)` with `RR()` on `make_drift("none", 0, periods=60, rows=15)`. That returns the times,
# inputs and labels of a regression with ten inputs and no drift.

# %% tags=["solution"]
steady = make_drift("none", 0, periods=60, rows=15)
quick = error_by_period(backtest(GFExp(0.25), *steady, period=1)).mean()
equal = error_by_period(backtest(RR(), *steady, period=1)).mean()
assert quick > 1.1 * equal
say(
    f"Its mean RMSE is {quick:.2f}, against {equal:.2f} for RR. It fits eleven coefficients to "
    "little more than one period's 15 rows, so it fits their noise."
)

# %% [markdown]
# **3. Break.** Find a drift on which forgetting is worse than RR, however many rows there are.
# Hint: make the newest period misleading.

# %% tags=["solution"]
alternating = np.where(t % 2 < 1, 1, -1) * x[:, 0]
options = {"period": 1, "memory": 20, "test_start": 20}
quick = error_by_period(backtest(GFExp(0.5), t, x, alternating, **options)).mean()
equal = error_by_period(backtest(RR(), t, x, alternating, **options)).mean()
assert quick > 1.3 * equal
say(
    "Let the slope flip in every period. Forgetting then learns the wrong sign each time, and its "
    f"mean RMSE is {quick:.2f}. RR learns a slope near 0, and scores {equal:.2f}. The useful "
    "period is the one before last, which no rule of forgetting can favour."
)
