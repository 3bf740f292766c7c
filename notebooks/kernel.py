# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The kernel
#
# **How can a model know that it is going stale?**
#
# A Gaussian process is a belief about a function. It is written as a *kernel*: the covariance
# between the function's values at any two points. If time is one of the coordinates, the kernel can
# say that old measurements count for less. You need to know what a covariance is. The rest is built
# here with GPy, a library for Gaussian processes.
#
# The relationship between the input $x$ and the target at time $t$ is called the *concept*. The
# target $y$ is what the lab measures, and time is in the paper's simulation units (su). DEAL's
# belief about it has three parts (Definition 1 of {cite:t}`boehnke2024deal`):
#
# $$C(x, t) = I(x) + W(x)\,B(t).$$ (concept)

# %% tags=["parameters"]
seed = 0  # picks the draws
v_r = 0.25  # variance of I and W: 0.001 to 100
l_r = 0.1  # their length scale in x: 0.01 to 10
v_b = 0.01  # drift speed: variance gained by B per unit of time: 0 to 10

# %% tags=["hide-input"]
import GPy
import matplotlib.pyplot as plt
import numpy as np

from driftbook.active.learner import Z_95
from driftbook.checks import between
from driftbook.gp.gpy_model import DriftKernel
from driftbook.study.page import BLUE, RED, say, show, start
from driftbook.study.run_plots import legend_above

start()
v_r = between("v_r", v_r, 0.001, 100)
l_r = between("l_r", l_r, 0.01, 10)
v_b = between("v_b", v_b, 0, 10)
np.seterr(divide="ignore")  # GPy takes the logarithm of v_b, which may be zero
rng = np.random.default_rng(seed)

# %% [markdown]
# ## Three parts
#
# $I(x)$ is the relationship on the first day, and $W(x)$ says how strongly the drift acts at each
# input. Both are smooth, so both get the radial basis function (RBF) kernel,
# $v_r \exp(-(x - x')^2 / 2 l_r^2)$. The variance $v_r$ sets how large the function is. The *length
# scale* $l_r$ sets how far apart two inputs can be and still have similar values.
#
# $B(t)$ is the drift itself. Many small independent disturbances add up to Brownian motion, a
# random walk whose kernel is $v_b \min(t, t')$. In the code, each row is $(x, t)$, and
# `active_dims` picks a column.

# %%
initial = GPy.kern.RBF(1, v_r, l_r, active_dims=[0], name="I")
weight = GPy.kern.RBF(1, v_r, l_r, active_dims=[0], name="W")
drift = GPy.kern.Brownian(1, v_b, active_dims=[1], name="B")


def draw(kernel, rows, n):
    """`n` random functions at these rows: white noise times the covariance's square root."""
    variances, axes = np.linalg.eigh(kernel.K(rows))
    root = axes * np.sqrt(variances.clip(0)) @ axes.T
    return root @ rng.standard_normal((len(rows), n))


# %%
x = np.linspace(-1, 1, 150)
t = np.linspace(0, 1000, 150)
rows = np.column_stack([x, t])
_, axes = plt.subplots(1, 3, figsize=(7, 2.6))
parts = [(initial, x, "x", "I(x)"), (weight, x, "x", "W(x)"), (drift, t, "time (su)", "B(t)")]
for ax, (kernel, axis, label, title) in zip(axes, parts, strict=True):
    ax.plot(axis, draw(kernel, rows, 3), linewidth=1.2)
    ax.set(xlabel=label, title=title)
show(
    "Three draws from each part.",
    "Smooth wavy curves for I and W, and rough curves that fan out from zero for B.",
)

# %% [markdown]
# ## Put together
#
# Kernels add and multiply as {eq}`concept` does. So the concept's kernel is $k = k_I + k_W k_B$.
# The paper ties the two RBF kernels to one variance and one length scale, which leaves three
# parameters:
#
# $$
# \begin{aligned}
# k = {} & v_r\, e^{-(x-x')^2/2l_r^2} \\
# & \times \big(1 + v_b \min(t,t')\big).
# \end{aligned}
# $$ (kernel)
#
# Composing GPy's kernels would learn the two RBFs separately, so `DriftKernel` writes
# {eq}`kernel` as one GPy kernel, with its own gradients.

# %%
kernel = DriftKernel(v_r=v_r, l_r=l_r, v_b=v_b)
np.testing.assert_allclose(kernel.K(rows), (initial + weight * drift).K(rows), atol=1e-12)

# %%
times = [0, 20, 100, 400]
points = np.array([(at, time) for time in times for at in x])
surface = draw(kernel, points, 1).reshape(len(times), len(x))
for time, curve, colour in zip(times, surface, plt.cm.viridis([0.8, 0.55, 0.3, 0]), strict=True):
    plt.plot(x, curve, color=colour, label=f"t = {time}")
plt.gca().set(xlabel="x", ylabel="C(x, t)")
legend_above(plt.gca())
show(
    "One draw of the whole concept, at four times.",
    "Four smooth curves over x. The later the time, the further the curve is from the first.",
)

# %% [markdown]
# The relationship stays smooth in $x$, and $v_b$ says how fast it wanders in time.
#
# ## A posterior that widens
#
# Now measure a draw at eight inputs, all at $t = 0$, and ask the model what it believes later. A
# measured value is called a *label*. The model's belief before any label is its *prior*, and its
# belief after them is its *posterior*.

# %%
measured = np.column_stack([np.linspace(-0.35, 0.35, 8), np.zeros(8)])
labels = draw(kernel, measured, 1)
model = GPy.models.GPRegression(measured, labels, kernel, noise_var=1e-10)

# %%
_, axes = plt.subplots(1, 3, figsize=(7, 2.8), sharey=True)
for ax, time in zip(axes, times[:3], strict=True):
    mean, variance = model.predict_noiseless(np.column_stack([x, np.full(len(x), time)]))
    mean = mean.ravel()
    half = Z_95 * np.sqrt(variance.ravel())
    ax.plot(x, mean, color=BLUE)
    ax.fill_between(x, mean - half, mean + half, color=BLUE, alpha=0.18, linewidth=0)
    ax.scatter(measured[:, 0], labels, s=16, color=RED, zorder=3)
    ax.set(xlabel="x", title=f"t = {time}")
axes[0].set_ylabel("y")
show(
    "The posterior mean and 95% band, as the eight measurements age.",
    "Three panels with the same mean curve. The band is pinched shut at the measurements at time "
    "zero and opens in the later panels.",
)

# %% [markdown]
# The mean does not move, because Brownian motion is as likely to go up as down. At a measured
# input, the variance grows by exactly $v_r v_b$ per unit of time.

# %%
_, variance = model.predict_noiseless(np.array([[measured[0, 0], 20.0]]))
np.testing.assert_allclose(variance, v_r * v_b * 20, atol=1e-6)

# %%
if v_b > 0:
    say(
        f"Here that is {v_r * v_b:.4g} per su, so a variance of 0.05 is reached "
        f"{0.05 / (v_r * v_b):.3g} su after a measurement. DEAL measures again when that "
        "variance reaches its threshold."
    )
else:
    say("With $v_b = 0$ that is nothing: the model never goes stale, and so never asks again.")

# %% [markdown]
# ## Exercises
#
# Use `DriftKernel(v_r=0.25, l_r=0.1, v_b=0.01)` for all three.
#
# **1. Predict.** Measure $x = 0$ at $t = 0$, and ask for the variance there 20 su later. Then do
# the same with a measurement at $t = 500$. Is either variance larger?


# %% tags=["solution"]
def posterior(points, values, at):
    kernel = DriftKernel(v_r=0.25, l_r=0.1, v_b=0.01)
    model = GPy.models.GPRegression(np.array(points), np.c_[values], kernel, noise_var=1e-10)
    mean, variance = model.predict_noiseless(np.array([at]))
    return mean.item(), variance.item()


_, early = posterior([(0, 0)], [1.0], at=(0, 20))
_, late = posterior([(0, 500)], [1.0], at=(0, 520))
assert np.isclose(early, late)
say(f"Neither: both are {late:.2f}. At a measured input, only the label's age matters.")

# %% [markdown]
# **2. Change.** Repeat both, but ask at $x = 0.1$, one length scale from the measurement. Are the
# two variances still equal?

# %% tags=["solution"]
_, early = posterior([(0, 0)], [1.0], at=(0.1, 20))
_, late = posterior([(0, 500)], [1.0], at=(0.1, 520))
assert late > 2 * early
say(
    f"No: {early:.2f} early and {late:.2f} late. All the drift since $t = 0$ has made neighbouring "
    "inputs differ more. So a label tells less and less about its neighbours."
)

# %% [markdown]
# **3. Break.** The kernel has no term for noise. Give it two labels at $t = 0$ that nearly share an
# input but disagree: $y = 0$ at $x = 0$, and $y = 0.1$ at $x = 0.001$. What does it predict at
# $x = 0.1$?

# %% tags=["solution"]
estimate, _ = posterior([(0, 0), (0.001, 0)], [0.0, 0.1], at=(0.1, 0))
assert estimate > 3
say(
    f"It predicts {estimate:.1f}, although no label is above 0.1. It must pass through both, so it "
    "reads their difference as a very steep slope. Real labels are noisy, which is why "
    "[our default learner](safe_deal.ipynb) has a noise term."
)
