# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Learning what to train on
#
# **How can training weights be learned, when they act only through a fitted model?** We have
# [seen](ddgda_drift.ipynb) that some old periods suit the next one better than recent periods do.
# DDG-DA {cite:p}`li2022ddgda` replays history to find out which. It tries weights, trains a small
# model with them, sees how that model does on the period that followed, and corrects the weights by
# gradient descent. This chapter builds that loop on data whose concept goes round a cycle.

# %% tags=["parameters"]
seed = 0  # which data is drawn
cycle = 12  # length of the concept's cycle, from 3 to 30 periods
memory = 60  # periods that the forecaster trains on, from two cycles to 140

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.optimize import approx_fprime, minimize

from driftbook.checks import between
from driftbook.forecast import DDGDA, RR, GFExp, backtest, make_drift
from driftbook.forecast.synthetic import drifting_coefficients
from driftbook.study.forecast_plots import COLOUR_OF
from driftbook.study.page import BLUE, GREEN, GREY, INK, ORANGE, RED, say, show, start

start()
cycle = between("cycle", cycle, 3, 30)
memory = int(between("memory", memory, 2 * cycle, 140))

# %% [markdown]
# ## Tasks
#
# The *forecaster* is the regression whose forecasts we want. Time is cut into *periods*, and the
# forecaster is retrained before each. Each retraining is a *task*. A task trains on the periods in
# its *memory* and forecasts the next one. A label arrives only after a wait, the *horizon*, so the
# training data stops that far short of the period to forecast. Early tasks teach DDG-DA, and later
# ones test it. Replaying the tasks in order is called a *backtest*. The plan to beat is *rolling
# retraining* (RR), which gives every period in memory the same weight.

# %%
ax = plt.figure(figsize=(7, 2.9)).gca()
starts = np.arange(7.0)
parts = {"Memory": (4, BLUE), "Horizon": (0.4, "#dddddd"), "Period to forecast": (1, ORANGE)}
for label, (length, colour) in parts.items():
    ax.barh(range(7), length, left=starts, color=colour, label=label)
    starts = starts + length
ax.axhline(3.5, color=INK, lw=0.8, ls="--")
ax.set(xlabel="Time →", xticks=[], ylim=(6.6, -0.6))
ax.set_yticks([1.5, 5], ["Training\ntasks", "Test\ntasks"])
ax.figure.legend(loc="outside upper center", ncols=3)
show(
    "After the poster's Figure 3. Every task has training data, a gap and test data.",
    "Seven bars that step to the right in time. Each has a long training part, a short gap and a "
    "test period. The first four are training tasks and the last three are test tasks.",
)

# %% [markdown]
# ## From a distance to a squared error
#
# The poster wants the weighted past to be distributed like the next period. It then minimises a
# squared error, and does not show why that is the same thing. Here is the step.
#
# Let $p$ be the next period's distribution of inputs $x$ and labels $y$. Let $p_w$ be that of the
# weighted past. Measure their distance by the Kullback–Leibler divergence,
# $\text{KL}(p \,\|\, p_w) = \mathbb{E}_p \log (p / p_w)$. It splits into two parts:
#
# $$
# \begin{aligned}
# \text{KL}(p \,\|\, p_w) = {} & \text{KL}\big(p(x) \,\|\, p_w(x)\big) \\
# & + \mathbb{E}_x\,\text{KL}\big(p(y \mid x) \,\|\, p_w(y \mid x)\big) .
# \end{aligned}
# $$
#
# A forecaster needs only $y$ given $x$, so drop the first part. For the second, assume that $y$
# is normal under both distributions, with the same variance $\sigma^2$. Its mean under $p$ is some
# unknown $f(x)$. For its mean under $p_w$, take a linear model $\varphi^\top x$ that is fitted to
# the weighted past. The normalising constants cancel, which leaves
#
# $$
# \log \frac{p(y \mid x)}{p_w(y \mid x)}
# = \frac{(y - \varphi^\top x)^2 - (y - f(x))^2}{2\sigma^2} .
# $$
#
# Now average over the next period. The first square becomes the linear model's mean squared error
# (MSE). The second becomes $\sigma^2$. So
#
# $$
# \mathbb{E}_x\,\text{KL} = \frac{\text{MSE} - \sigma^2}{2\sigma^2} .
# $$ (distance-and-error)
#
# The weights cannot change $\sigma^2$. Those that minimise the squared error therefore minimise the
# distance. The price is in the assumptions: this distance is blind to a change in the inputs or in
# the noise, and to whatever a linear model cannot fit.
#
# ## Two levels
#
# A *meta-model* with parameters $\Theta$ gives each past period $i$ a weight $w_i$. The linear
# model $\varphi$, called the *proxy*, is fitted with those weights. Then $\Theta$ is judged by the
# proxy's error on the period that came next. Period $i$ has the inputs $X_i$ and the labels $y_i$,
# and "test" marks the period to forecast. This is the poster's equation 1, with a ridge penalty
# $\alpha$ added:
#
# $$
# \min_\Theta \sum_\text{tasks} \lVert X_\text{test}\,\varphi - y_\text{test} \rVert^2
# $$ (two-levels)
#
# $$
# \begin{aligned}
# \varphi = \arg\min_\varphi {} & \sum_i w_i(\Theta)\,\lVert X_i \varphi - y_i \rVert^2 \\
# & + \alpha \lVert \varphi \rVert^2 .
# \end{aligned}
# $$

# %%
ax = plt.figure(figsize=(7, 2.2)).gca()
boxes = {
    "Past\nperiods": (0, 2),
    "① Features\nF": (1, 2),
    "② Meta-model\nΘ": (2, 2),
    "Weights\nw": (3, 2),
    "Proxy φ,\nclosed form": (3, 1),
    "③ Loss on the\nnext period": (2, 1),
    "Forecaster": (4, 2),
}
drawn = []
for label, (x, y) in boxes.items():
    frame = {"boxstyle": "round,pad=0.45", "fc": "white", "ec": GREEN if x == 4 else BLUE}
    drawn.append(ax.text(x, y, label, ha="center", va="center", size=9.5, bbox=frame))
places = list(boxes.values())
for tail, head in [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 2), (3, 6)]:
    arrow = {"arrowstyle": "-|>", "color": RED if tail == 5 else INK}
    ends = {"patchA": drawn[tail].get_bbox_patch(), "patchB": drawn[head].get_bbox_patch()}
    ax.annotate("", places[head], places[tail], arrowprops=arrow | ends, zorder=4)
ax.text(1.95, 1.5, "gradient", color=RED, ha="right", va="center", size=9.5)
ax.set(xlim=(-0.35, 4.4), ylim=(0.7, 2.3))
ax.axis("off")
show(
    "After the poster's Figure 4. The forecaster gets the weights, and may be any regressor.",
    "A loop from past periods through features, the meta-model, weights and the proxy to the loss, "
    "whose gradient goes back to the meta-model. The weights also go to the forecaster.",
)

# %% [markdown]
# The poster draws rows at random, with probabilities proportional to $w$. Weighting the rows gives
# the same squared error on average, without the noise of the draw. So we weight them, as the
# authors' code does. `resample=True` draws them.
#
# ## The gradient
#
# The inner problem, fitting $\varphi$, is weighted ridge regression and has a closed form. With
# each period's Gram matrix $G_i = X_i^\top X_i$ and $b_i = X_i^\top y_i$,
#
# $$
# \begin{aligned}
# A\varphi &= \textstyle\sum_i w_i b_i, \\
# A &= \textstyle\sum_i w_i G_i + \alpha I .
# \end{aligned}
# $$
#
# Differentiate both sides by $w_i$ to get $G_i\varphi + A\,\partial\varphi/\partial w_i = b_i$.
# The test loss $L$ depends on $w_i$ only through $\varphi$, and $A$ is symmetric, so
#
# $$
# \begin{aligned}
# \frac{\partial L}{\partial w_i} &= v^\top (b_i - G_i\varphi), \\
# v &= A^{-1}\nabla_\varphi L ,
# \end{aligned}
# $$ (weight-gradient)
#
# where $\nabla_\varphi L = 2(G_\text{test}\varphi - b_\text{test})/n$ for the mean squared error
# over $n$ test rows. The vector $b_i - G_i\varphi$ is the direction in which period $i$ pulls the
# proxy. A period earns weight if it pulls the way that the test period wants.
#
# The rows have dropped out of the formula. After one pass to make $G_i$ and $b_i$, a step costs the
# same for a hundred rows as for a million. The data below has 240 periods of 200 rows.

# %%
t, X, y = make_drift("cyclic", seed, cycle=cycle)
test_start = 150
by_period = np.column_stack([np.ones(len(t)), X]).reshape(240, 200, -1)
G = by_period.transpose(0, 2, 1) @ by_period
b = np.einsum("prd,pr->pd", by_period, y.reshape(240, 200))
mean_square = (y.reshape(240, 200) ** 2).mean(axis=1)


def task(w, test):
    """The proxy, its MSE on period `test`, and the gradient by w. w[0] is the newest period's."""
    past = test - 1 - np.arange(len(w))
    A = np.tensordot(w, G[past], axes=1) + np.eye(G.shape[1])
    phi = np.linalg.solve(A, w @ b[past])
    loss = (phi @ G[test] @ phi - 2 * phi @ b[test]) / 200 + mean_square[test]
    v = np.linalg.solve(A, 2 * (G[test] @ phi - b[test]) / 200)
    return phi, loss, (b[past] - G[past] @ phi) @ v


equal = np.ones(memory)
phi, _, gradient = task(equal, test_start)

# The gradient agrees with finite differences, and the proxy with the library's equal-weight fit.
assert np.allclose(gradient, approx_fprime(equal, lambda w: task(w, test_start)[1]), atol=1e-6)
options = {"period": 1, "memory": memory, "test_start": test_start}
library = backtest(RR(), t, X, y, **options)["prediction"]
assert np.allclose(by_period[test_start] @ phi, library[:200], atol=2e-3)

# Here the true coefficients are known and σ² is 1, so the distance can be had without any label.
# Over the test tasks it agrees with the one that the squared error gives.
truth = drifting_coefficients("cyclic", seed, cycle=cycle)
from_truth = []
from_error = []
for test in range(test_start, 240):
    proxy, error, _ = task(equal, test)
    from_truth.append(((proxy - np.append(0, truth[test])) ** 2).sum() / 2)
    from_error.append((error - 1) / 2)
assert abs(np.mean(from_truth) - np.mean(from_error)) < 0.04

# %% [markdown]
# For stocks, the authors' code maximises the *information coefficient* (IC) instead. That is the
# correlation between forecasts and labels across the rows of one date. Only $\nabla_\varphi L$
# changes. Centre that date's rows, and let $C = X^\top X$, $m = X^\top y$ and
# $q = \varphi^\top C\varphi$. Then
#
# $$
# \begin{aligned}
# \text{IC} &= \frac{\varphi^\top m}{\sqrt{q\,y^\top y}}, \\
# \nabla_\varphi \text{IC} &= \frac{m}{\sqrt{q\,y^\top y}} - \text{IC}\,\frac{C\varphi}{q} .
# \end{aligned}
# $$
#
# ## The simplest meta-model
#
# A period's *age* is how many periods it lies before the newest one. Give every age its own
# parameter, $w_\text{age} = e^{\theta_\text{age}}$, and minimise {eq}`two-levels` over the training
# tasks with {eq}`weight-gradient`.


# %%
def objective(theta):
    w = np.exp(theta)
    _, losses, gradients = zip(*(task(w, test) for test in range(memory, test_start)), strict=True)
    return np.mean(losses), w * np.mean(gradients, axis=0)


theta = minimize(objective, np.zeros(memory), jac=True, method="L-BFGS-B", tol=1e-3).x
by_age = np.exp(theta) / np.exp(theta).mean()

# %%
plt.bar(np.arange(1, memory + 1), by_age, color=BLUE)
plt.axhline(1, color=GREY, ls="--", lw=1)
plt.xlabel("Periods before the one to forecast")
plt.ylabel("Weight")
show(
    "One learned weight for each age. The dashed line is equal weighting.",
    "Bars of weight by age, with peaks at whole numbers of cycles and almost nothing between them.",
)

# %% [markdown]
# Nobody told it about the cycle. On drift this regular, little more is needed. But one parameter
# for each age is a lot to learn from a few dozen noisy tasks, and it cannot react to what the
# latest data shows. So DDG-DA describes each period by a few *features*.
#
# ## The published meta-model
#
# The poster leaves the features open, so we follow the authors' code in the library Qlib. Fit a
# model to each past period $i$ alone, and score it on each of the 30 latest periods. Those scores,
# less their means over $i$, are the features $F_i$. Then
#
# $$
# \begin{aligned}
# w_i &= \exp\big(\ln c \cdot \tanh z_i\big), \\
# z_i &= \kappa\,(a^\top F_i - \text{mean}) .
# \end{aligned}
# $$
#
# The vector $a$ turns a period's features into one score, and "mean" is that score's mean over the
# periods. The number $\kappa$ stretches the scores. Adam, a form of gradient descent, learns $a$
# and $\kappa$. It takes one step for each task, and goes through the tasks 30 times.
#
# The tanh keeps every weight between $1/c$ and $c$. This *clip* $c$ is 2, so one weight is at most
# four times another. The weights are then scaled to a mean of 1. `DDGDA.published()` is this
# method. It differs from Qlib's in four ways:
#
# - The single-period models are ridge regressions. Qlib offers that or boosted trees.
# - Their score is $-\log \text{MSE}$, since a single series has no IC. We scale it to the spread
#   of the IC on our stocks, because on a wider scale the tanh saturates and nothing is learned.
#   With several rows for each date the score can be the IC, though Qlib ranks the rows first.
# - Periods are cut where labels arrive, so no row is left outside a whole period.
# - The proxy is our default forecaster. It has an intercept, and a penalty of 1 on standardised
#   inputs.
#
# ## Our meta-model
#
# A ratio of four cannot remove a period that is plainly wrong. And similarity to the latest periods
# cannot see a change that has not begun. So `DDGDA()` changes the meta-model:
#
# - **The weights have no clip.** They are proportional to $\exp(\Theta^\top F_i)$. With timestamps
#   they start by favouring the same season of the year, week or day.
# - **There are more features:** similarity, age, the season and a cycle. The cycle's length is read
#   from how {eq}`weight-gradient` varies with age.
# - **A penalty $\lambda\lVert\Theta\rVert^2$ limits overfitting.** Four-fold cross-validation over
#   the training tasks chooses $\lambda$.
# - **The weights are checked before use.** The forecaster gets $1 - s + s\,w_i$, where $s$ is the
#   *strength*. At 0 the weights are equal, and at 1 they are as learned. The strength starts at 0,
#   and rises while the gain over equal weights grows on held-out tasks. That gain must exceed 1.5
#   standard errors for ridge, and 2.5 for a `model` of yours.
#
# So pass your forecaster, as in `DDGDA().fit(t, X, y, period="7D", model=regressor)`. The checks
# fit it at most 256 times. Without it, the weights are those that suit ridge, and they often harm
# a more flexible model.

# %%
published = DDGDA.published()
ours = DDGDA()
methods = {
    "Equal weights": RR(),
    "Tuned forgetting": GFExp(),
    "DDG-DA, published": published,
    "DDG-DA, ours": ours,
}
mse = {}
for name, method in methods.items():
    result = backtest(method, t, X, y, **options)
    mse[name] = ((result["prediction"] - result["y"]) ** 2).mean()
mse["One weight an age"] = np.mean([task(by_age, test)[1] for test in range(test_start, 240)])

# %%
ranked = pd.Series(mse).sort_values(ascending=False)
colours = [COLOUR_OF.get(name, GREY) for name in ranked.index]
plt.bar_label(plt.barh(ranked.index, ranked, color=colours), fmt="%.3f", padding=4)
plt.gca().invert_yaxis()
plt.gcf().set_figheight(2.6)
plt.xlabel("Test MSE")
show(
    "Error on the test tasks. The true coefficients would score 1 on average.",
    "Five bars of test error, sorted from the largest to the smallest.",
)

# %%
say(
    f"Equal weights score {mse['Equal weights']:.2f}, and tuned forgetting scores "
    f"{mse['Tuned forgetting']:.2f}. The published method scores {mse['DDG-DA, published']:.2f}. "
    f"Its training loss fell by {1 - published.curve_[-1] / published.curve_[0]:.0%} from the "
    "first pass to the last. "
    f"Ours found a cycle of {ours.lengths_['cycle']:.1f} periods, and scores "
    f"{mse['DDG-DA, ours']:.2f}. Remember that this drift was made to be predictable."
)

# %% [markdown]
# ## Keeping up
#
# So far the meta-model learns once. If a new kind of drift begins afterwards, it cannot respond.
# So before each period, `DDGDA()` *blends* several candidate weightings:
#
# - its learned weights, with and without forgetting;
# - equal weights;
# - forgetting at several speeds;
# - with timestamps, more weight on the same season.
#
# Each candidate is scored by its proxy's error on the last 80 tasks, the newer counting more. The
# best is the leader. A candidate that is $z$ standard errors behind gets a share proportional to
# $(1 - z)^2$. One that is a whole standard error behind gets none. With a `model` of yours, or with
# the IC, the blend is used only if it clearly helped on the training tasks.
#
# Here nothing drifts during training. Then, in period 80, every label rises by 2.


# %%
def error_by_period(method, t, X, y):
    """The MSE of each period from 60 on."""
    result = backtest(method, t, X, y, period=1, memory=40, test_start=60)
    return ((result["prediction"] - result["y"]) ** 2).groupby(result["t"] // 1).mean()


times, inputs, steady = make_drift("none", seed, periods=130, rows=100, inputs=3)
shifted = steady + np.where(times >= 80, 2, 0)
learned_once = error_by_period(DDGDA(blend=False), times, inputs, shifted)
blended = error_by_period(DDGDA(), times, inputs, shifted)

# %%
plt.figure(figsize=(7, 2.8))
plt.plot(learned_once, color=GREY, label="Learned once")
plt.plot(blended, color=GREEN, label="With the blend")
plt.gca().set(xlabel="Period", ylabel="MSE", ylim=(0, None))
plt.legend()
show(
    "A shift that no training task has seen.",
    "Both errors jump at period 80. The blend's is back within a few periods, and the other falls "
    "slowly over the length of the memory.",
)

# %%
say(
    f"From the shift on, the MSE is {learned_once.loc[80:].mean():.2f} without the blend and "
    f"{blended.loc[80:].mean():.2f} with it. [Table 1](ddgda_table.ipynb#does-it-keep-up) checks "
    "this on more data. First, [the baselines](ddgda_baselines.ipynb) get their turn."
)

# %% [markdown]
# ## Exercises
#
# **1. Predict.** `make_drift("random walk", 0, periods=80, rows=50)` has drift that never comes
# back. Fit `DDGDA()` to it with `period=1`. How much of the weight goes to the newest ten periods?
# `sample_weight(t)` gives each row's weight.

# %% tags=["solution"]
times, inputs, labels = make_drift("random walk", 0, periods=80, rows=50)
weights = DDGDA().fit(times, inputs, labels, period=1).sample_weight(times)
newest = weights[times >= 70].sum() / weights.sum()
assert newest > 0.8
say(
    f"They get {newest:.0%} of it. The newest period is the best guess at the next step of a "
    "random walk, so DDG-DA learns to forget."
)

# %% [markdown]
# **2. Change.** Make a cycle of 20 periods with `make_drift("cyclic", 0, periods=100, rows=50,
# cycle=20)`. Backtest `DDGDA()` with `period=1` and a `memory` of 30, and then of 10. Which does
# better, and why?

# %% tags=["solution"]
rows = make_drift("cyclic", 0, periods=100, rows=50, cycle=20)
by_memory = {}
for length in (30, 10):
    result = backtest(DDGDA(), *rows, period=1, memory=length)
    by_memory[length] = ((result["prediction"] - result["y"]) ** 2).mean()
assert by_memory[30] < by_memory[10]
say(
    f"The MSE is {by_memory[30]:.2f} with 30 periods and {by_memory[10]:.2f} with 10. Weights can "
    "only choose among the periods in memory. With 10, the one from a cycle ago is not there."
)

# %% [markdown]
# **3. Break.** The distance in {eq}`distance-and-error` assumes a linear model. Take the inputs of
# `make_drift("none", 0, periods=80, rows=50)`. Let the label be $x_1 x_2$ plus noise, with a sign
# that flips every five periods. Does `DDGDA()` beat `RR()` on this plain cycle?

# %% tags=["solution"]
times, inputs, _ = make_drift("none", 0, periods=80, rows=50)
sign = np.where(times % 10 < 5, 1, -1)
product = inputs[:, 0] * inputs[:, 1]
flipping = sign * product + np.random.default_rng(0).normal(0, 0.5, len(times))
plain = error_by_period(RR(), times, inputs, flipping).mean()
blind = error_by_period(DDGDA(), times, inputs, flipping).mean()
seeing = error_by_period(DDGDA(), times, np.column_stack([inputs, product]), flipping).mean()
assert blind > 0.97 * plain and seeing < 0.5 * plain
say(
    f"No. Its MSE is {blind:.2f}, and RR's is {plain:.2f}. No linear model fits a product, so all "
    f"periods look alike to the proxy. With the product as one more input, the MSE is {seeing:.2f}."
)
