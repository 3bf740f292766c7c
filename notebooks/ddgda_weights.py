# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The weights, task by task
#
# **Which periods does DDG-DA choose?** Each retraining is a *task*, and each task has its own
# weights for the past periods. First you can move through the tasks of a real series, and see what
# the weights bring. Then we draw all the tasks at once, as the poster {cite:p}`li2022ddgda` does.

# %% tags=["parameters"]
series = "electricity"  # the single series to draw: electricity or solar
clip = 2.0  # the published method keeps one weight within clip² times another; above 1

# %% tags=["hide-input"]
import json

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import HTML

from driftbook.forecast import DDGDA, RR
from driftbook.metrics import rms
from driftbook.study import scenarios
from driftbook.study.page import say, show, show_table, start

start()
if series not in ("electricity", "solar"):
    raise ValueError(f"series must be electricity or solar, got {series!r}")


def draw_weights(ax, weights, unit):
    """A method's `weights_`, with a row for each task and a column for each past period."""
    tasks, memory = weights.shape
    picture = np.full((tasks, tasks + memory), np.nan)
    task = np.arange(tasks)[:, None]
    picture[task, task + np.arange(memory)] = weights.to_numpy()[:, ::-1]
    extent = (-memory, tasks, tasks, 0)
    image = ax.imshow(picture, aspect="auto", cmap="viridis", extent=extent, interpolation="none")
    ax.set(xlabel=f"Past period ({unit} each; the test starts at 0)", ylabel="Test task")
    ax.figure.colorbar(image, ax=ax, label="Weight")


# %% [markdown]
# ## Move through time
#
# Each week, a ridge regression is retrained on up to two years of data. `DDGDA()` weights the past
# weeks, and rolling retraining (RR) counts them all alike. Drag the slider, or use the arrow keys,
# to choose the week to forecast. RMSE is the root mean squared error.

# %%
scenario = getattr(scenarios, series)()
ours = DDGDA()
forecasts = pd.DataFrame({"DDG-DA": scenario.backtest(ours), "RR": scenario.backtest(RR())})
errors = forecasts.sub(scenario.y, axis=0).dropna()

# %% tags=["hide-input"]
# The figure is plain HTML with every week inside, so it needs no kernel and no network.
FIGURE = """
<figure class="weeks">
  <style>
    .weeks { display: block; margin: 0; text-align: left; --ours: #027a58; --equal: #b35f00; }
    [data-theme="dark"] .weeks { --ours: #3fd0a4; --equal: #de8f05; }
    .weeks label { display: block; font-weight: bold; }
    .weeks input { display: block; width: 100%; height: 2.5rem; accent-color: var(--ours); }
    .weeks p { margin: 0.5rem 0 0; font-size: 0.9em; }
    .weeks svg { display: block; width: 100%; height: 140px; font-size: 12px; }
    .weeks svg text { fill: currentColor; }
    .weeks figcaption { text-align: left; }
  </style>
  <label>Week from <b></b><input type="range" min="0"></label>
  <p>DDG-DA's weights. The dashed line is RR's.</p>
  <svg class="weights" role="img" aria-label="The weight of each past week"></svg>
  <p>The week's errors. <output style="color: var(--ours)"></output>,
    <output style="color: var(--equal)"></output></p>
  <svg class="errors" role="img" aria-label="Both methods' errors through the week"></svg>
  <p>Every week's RMSE. The vertical line is your week.</p>
  <svg class="scores" role="img" aria-label="Both methods' RMSE in every week"></svg>
  <noscript>This figure needs JavaScript. The next section draws the same weights.</noscript>
  <figcaption>
    An error is the forecast less the label. The middle plot changes its scale from week to week.
  </figcaption>
  <script>
    (() => {
      const { unit, weeks } = DATA;
      const figure = [...document.querySelectorAll(".weeks")].pop();
      const slider = figure.querySelector("input");
      const colours = { "DDG-DA": "var(--ours)", RR: "var(--equal)" };
      const methods = Object.keys(colours);
      const [left, top, bottom] = [46, 8, 104]; // pixels

      // Draws axes into one plot, and then whatever `marks` makes with their scales.
      function plot(name, [x0, x1], [y0, y1], ticks, title, marks) {
        const right = figure.querySelector(name).clientWidth - 14;
        const x = (value) => left + ((value - x0) / (x1 - x0)) * (right - left);
        const y = (value) => bottom - ((value - y0) / (y1 - y0)) * (bottom - top);
        const text = (across, down, anchor, words) =>
          `<text x="${across}" y="${down}" text-anchor="${anchor}">${words}</text>`;
        figure.querySelector(name).innerHTML = `
          ${marks(x, y)}
          <path d="M${left},${top}V${bottom}M${left},${y(0)}H${right}" stroke="currentColor"/>
          ${[...new Set([y0, 0, y1])].map((v) => text(left - 6, y(v) + 4, "end", v)).join("")}
          ${ticks.map((v) => text(x(v), bottom + 15, "middle", v)).join("")}
          ${text((left + right) / 2, bottom + 31, "middle", title)}`;
      }

      const line = (points, colour, dashes = "none") => `<polyline points="${points}" fill="none"
        stroke="${colour}" stroke-width="1.5" stroke-dasharray="${dashes}"/>`;
      const ceiling = (values) => Math.ceil(Math.max(1, ...values.map(Math.abs)));
      const heaviest = ceiling(weeks.flatMap((week) => week.weights));
      const worst = ceiling(weeks.flatMap((week) => methods.map((name) => +week.rmse[name])));

      function draw() {
        const chosen = +slider.value;
        const { start, weights, days, errors, rmse } = weeks[chosen];
        figure.querySelector("b").textContent = start;
        slider.setAttribute("aria-valuetext", start);
        figure.querySelectorAll("output").forEach((output, k) => {
          output.textContent = `${methods[k]}: RMSE ${rmse[methods[k]]} ${unit}`;
        });

        const ages = [weights.length, 0];
        plot(".weights", ages, [0, heaviest], [104, 78, 52, 26, 0], "weeks earlier", (x, y) => {
          const bar = (weight, age) => `<rect x="${x(age + 1)}" y="${y(weight)}"
            width="${x(0) - x(1)}" height="${y(0) - y(weight)}" fill="var(--ours)"/>`;
          const equal = line(ages.map((age) => [x(age), y(1)]), colours.RR, "4 3");
          return weights.map(bar).join("") + equal;
        });

        const size = ceiling(Object.values(errors).flat());
        plot(".errors", [0, 7], [-size, size], [0, 1, 2, 3, 4, 5, 6, 7], "days", (x, y) => {
          const points = (name) => errors[name].map((error, i) => [x(days[i]), y(error)]);
          return ["RR", "DDG-DA"].map((name) => line(points(name), colours[name])).join("");
        });

        const tens = [...weeks.keys()].filter((k) => k % 10 === 0);
        plot(".scores", [0, weeks.length - 1], [0, worst], tens, "test week", (x, y) => {
          const points = (name) => weeks.map((week, k) => [x(k), y(week.rmse[name])]);
          const cursor = line([x(chosen), top, x(chosen), bottom], "currentColor");
          return cursor + ["RR", "DDG-DA"].map((m) => line(points(m), colours[m])).join("");
        });
      }

      slider.max = weeks.length - 1;
      slider.value = Math.floor(weeks.length / 2);
      slider.addEventListener("input", draw);
      addEventListener("pageshow", draw); // after Back, the browser has moved the slider
      new ResizeObserver(draw).observe(figure);
    })();
  </script>
</figure>
"""

weeks = []
weekly_rmse = {}
for first_day, weights in ours.weights_.iterrows():
    days = (errors.index - first_day) / pd.Timedelta("1D")
    in_week = (days >= 0) & (days < 7)
    weekly_rmse[first_day] = errors[in_week].apply(rms)
    weeks.append(
        {
            "start": f"{first_day:%Y-%m-%d}",
            "weights": weights.round(2).tolist(),
            "days": days[in_week].to_numpy().round(2).tolist(),
            "errors": errors[in_week].round().astype(int).to_dict("list"),
            "rmse": weekly_rmse[first_day].map("{:.1f}".format).to_dict(),
        }
    )
data = {"unit": "kW" if series == "electricity" else "W/m²", "weeks": weeks}
HTML(FIGURE.replace("DATA", json.dumps(data, separators=(",", ":"))))

# %%
weekly = pd.DataFrame(weekly_rmse).T
saved = weekly["RR"] - weekly["DDG-DA"]
say(
    f"DDG-DA has the lower RMSE in {(saved > 0).sum()} of the {len(saved)} weeks. It gains most in "
    f"the week from {saved.idxmax():%Y-%m-%d}, and loses most in the week from "
    f"{saved.idxmin():%Y-%m-%d}. One week proves little, so see [Table 1](ddgda_table.ipynb) for "
    "the totals."
)

# %% [markdown]
# ## All tasks at once
#
# After a backtest, a method's `weights_` has a row for each test task and a column for each age.
# Here are those of the poster's method and of ours.

# %%
published = DDGDA.published(clip=clip)
_ = scenario.backtest(published)

# %%
_, axes = plt.subplots(2, figsize=(7, 5.4), sharex=True)
for ax, method, title in zip(axes, (published, ours), ("Published", "Ours"), strict=True):
    draw_weights(ax, method.weights_, "a week")
    ax.set_title(title)
    ax.label_outer()
show(
    f"Weights on the {series} data. The colour scales differ, and the dark corner is before "
    "the data begins.",
    "Two diagonal bands of weights. The published method's has blocks and vertical streaks. Ours "
    "has bright diagonals one and two years before the week to forecast.",
)

# %%
years_back = (ours.weights_.columns + 1) / 52.18
same_season = (years_back > 0.5) & (np.abs(years_back - np.round(years_back)) < 1 / 12)


def seasonal_share(method):
    by_age = method.weights_.sum()
    return by_age[same_season].sum() / by_age.sum()


say(
    "Weeks within a month of the same date in an earlier year make up "
    f"{same_season.mean():.0%} of the memory. The published method gives them "
    f"{seasonal_share(published):.0%} of the weight, and ours gives them "
    f"{seasonal_share(ours):.0%}. A vertical streak is a period that is liked whatever the date. "
    "A diagonal is a rule about the calendar."
)

# %% [markdown]
# `DDGDA()` reports how it chose the *strength*: the share of its learned weights in a mixture with
# equal ones. The gain is measured on training tasks that were held out. The *evidence* is that gain
# divided by its standard error. The strength rises while the gain grows and the evidence stays
# above 1.5, so the largest gain need not be chosen. Neighbouring tasks are not independent, so read
# the evidence as a guide and not as a test.

# %%
tried = ours.validation_.reset_index()
tried.columns = ["Strength", "Squared error below RR's (%)", "Evidence (standard errors)"]
show_table(tried, f"The strengths that were tried on the {series} data.")

# %%
say(
    f"It chose a strength of {ours.strength_:g}. The *season* is the calendar's year. The *cycle* "
    f"is a length that it looks for in the data, and it found {ours.lengths_['cycle']:.0f} weeks."
)

# %% [markdown]
# ## Stocks
#
# The poster draws its weights on stocks. It reads their change from task to task as a response to
# the state of the market. Here the method learns from the information coefficient (IC), which is
# the correlation between one day's forecasts and returns.

# %%
stocks = scenarios.stocks()
on_stocks = DDGDA.published(loss="ic", clip=clip)
stocks.backtest(on_stocks)
weights = on_stocks.weights_.to_numpy()

# How much of a period's weight survives into the next task, where that period is one older?
carried = np.corrcoef(weights[:-1, :-1].ravel(), weights[1:, 1:].ravel())[0, 1]

# %%
draw_weights(plt.figure(figsize=(7, 4)).gca(), on_stocks.weights_, "20 trading days")
show(
    "After the poster's Figure 5: the published method on stocks. Each row is a task, and brighter "
    "periods weigh more.",
    "A diagonal band of weights in a fine speckle of bright and dark.",
)

# %%
say(
    "The weights do change from task to task, as the poster says. A period's weights in two "
    f"successive tasks have a correlation of {carried:.2f}. But change is no evidence of skill. A "
    "method that is fed noise changes its mind too, and an IC from twenty stocks is mostly noise. "
    "Only [the scores](ddgda_table.ipynb#stocks) can tell the two apart."
)
