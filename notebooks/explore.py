# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Drag the threshold
#
# **What does a tighter threshold cost, and would a fixed schedule spend the same measurements as
# well?**
#
# DEAL {cite:p}`boehnke2024deal` has one dial: the variance $v_\text{target}$ at which it asks for a
# measurement. Here you turn it, on a stream with [a kind of drift](streams.ipynb) that you choose.
# For every setting, a rival gets the same model and exactly as many measurements. It takes them at
# even intervals, so only the timing differs.
#
# Time is in simulation units (su), and the error is the root mean squared error (RMSE).

# %% tags=["parameters"]
seed = 0  # which stream is drawn
prior = "brownian"  # the kind of drift shown first: brownian, sin, rbf, mix or bmix
duration = 200  # length of the stream, in su
changes = 40  # how often the input jumps
# the slider's stops
thresholds = [0.01, 0.014, 0.02, 0.03, 0.05, 0.07, 0.1, 0.14, 0.2, 0.3, 0.5]

# %% tags=["hide-input"]
import json

import numpy as np
import pandas as pd
from IPython.display import HTML

from driftbook import DEAL, make_stream, replay
from driftbook.active.baselines import CM, fixed_gp
from driftbook.active.learner import Z_95
from driftbook.active.paper import TRUE_PARAMETERS
from driftbook.metrics import run_rmse
from driftbook.streams import PRIORS
from driftbook.study.page import say, show_table, start

start()
if prior not in PRIORS:
    raise ValueError(f"prior must be one of {', '.join(PRIORS)}, got {prior!r}")

# %% [markdown]
# Neither learns its kernel's parameters. Both keep those of the authors' code, which are the true
# ones for `brownian`. Both start with one measurement. The slider also follows the arrow keys.

# %% tags=["hide-input"]
step = 0.25
streams = {p: make_stream(p, seed, changes=changes, duration=duration, step=step) for p in PRIORS}


def race(stream, v_target):
    learner = DEAL.paper(v_target, fixed=TRUE_PARAMETERS, first_steps=1)
    deal = replay(learner, stream.t, stream.x, stream.y)
    planned = np.linspace(0, len(stream), deal.measured.sum(), endpoint=False).astype(int)
    # The rival asks at every step, but gets an answer only on its evenly spaced rows.
    offered = stream.y.where(stream.index.isin(planned))
    rival = replay(CM(step, fixed_gp(), first_steps=1), stream.t, stream.x, offered)
    assert rival.measured.sum() == deal.measured.sum()
    return {"DEAL": deal, "Fixed schedule": rival.assign(y=stream.y)}


runs = {p: [race(streams[p], v_target) for v_target in thresholds] for p in PRIORS}

# %% tags=["hide-input"]
# The slider is plain HTML with every run inside, so it needs no kernel and no network.
SLIDER = """
<figure class="explorer">
  <style>
    .explorer { display: block; margin: 0; text-align: left; --first: #0173b2; --second: #b35f00; }
    [data-theme="dark"] .explorer { --first: #56b4e9; --second: #de8f05; }
    .explorer label { display: block; font-weight: bold; }
    .explorer input { display: block; width: 100%; height: 2.5rem; accent-color: var(--first); }
    .explorer p { font-weight: bold; }
    .explorer select { min-height: 2.5rem; padding: 0 0.5rem; font: inherit; font-weight: normal; }
    .explorer output { display: block; margin-top: 0.5rem; font-size: 0.9em; }
    .explorer svg { display: block; width: 100%; height: 230px; font-size: 12px; }
    .explorer svg text { fill: currentColor; }
    .explorer figcaption { text-align: left; }
  </style>
  <p>Kind of drift <select aria-label="Kind of drift"></select></p>
  <label>Threshold v<sub>target</sub> = <b></b><input type="range" min="0"></label>
  <div></div>
  <noscript>This figure needs JavaScript. The table below has some of its numbers.</noscript>
  <figcaption>
    The thin line is the true target. In colour are the estimate, its 95% band, and a dot for each
    measurement. The strip below each plot shows the size of the error, with its tallest peaks cut.
  </figcaption>
  <script>
    (() => {
      const { t, settings, priors, first } = DATA;
      const figure = [...document.querySelectorAll(".explorer")].pop();
      const slider = figure.querySelector("input");
      const choice = figure.querySelector("select");
      const panels = figure.querySelector("div");
      const [left, top, bottom, floor] = [42, 8, 150, 196]; // pixels

      function plot(y, mean, { band, measured }, colour) {
        const low = Math.floor(2 * Math.min(...y) - 0.5) / 2;
        const high = Math.ceil(2 * Math.max(...y) + 0.5) / 2;
        const clip = (value) => Math.min(Math.max(value, low), high);
        const down = (value) => bottom - ((clip(value) - low) / (high - low)) * (bottom - top);
        const right = panels.clientWidth - 12;
        const across = (time) => left + ((time - t[0]) / (t.at(-1) - t[0])) * (right - left);
        const points = (height) => t.map((time, i) => `${across(time)},${height(i)}`);
        const label = (x, y, anchor, text) =>
          `<text x="${x}" y="${y}" text-anchor="${anchor}">${text}</text>`;
        const upper = points((i) => down(mean[i] + band[i]));
        const lower = points((i) => down(mean[i] - band[i])).reverse();
        const seen = new Set(measured);
        const error = (i) => (seen.has(i) ? 0 : Math.abs(mean[i] - y[i]));
        const share = (i) => Math.min(error(i) / (high - low), 0.3);
        const strip = points((i) => floor - share(i) * (bottom - top));
        const line = (values, stroke, width) => `<polyline fill="none" stroke="${stroke}"
          stroke-width="${width}" points="${points((i) => down(values[i]))}"/>`;
        const dot = (i) => `<circle cx="${across(t[i])}" cy="${down(y[i])}" r="3"
          fill="${colour}" stroke="currentColor"/>`;
        const tick = (time) => label(across(time), floor + 14, "middle", Math.round(time));
        const ticks = [0, 1, 2, 3, 4].map((k) => t[0] + (k * (t.at(-1) - t[0])) / 4);
        return `
          <polygon points="${upper} ${lower}" fill="${colour}" opacity="0.22"/>
          ${line(mean, colour, 1.5)}
          ${line(y, "currentColor", 0.7)}
          ${measured.map(dot).join("")}
          <polygon points="${left},${floor} ${strip} ${right},${floor}" fill="${colour}"/>
          <path d="M${left},${top}V${bottom}M${left},${floor}H${right}" stroke="currentColor"/>
          ${[low, high].map((value) => label(left - 6, down(value) + 4, "end", value)).join("")}
          ${label(left - 6, (top + bottom) / 2, "end", "y")}
          ${label(left - 6, floor - 4, "end", "error")}
          ${ticks.map(tick).join("")}
          ${label((left + right) / 2, floor + 29, "middle", "time (su)")}`;
      }

      function draw() {
        const setting = settings[slider.value];
        const { y, estimates } = priors[choice.value];
        figure.querySelector("b").textContent = setting.threshold;
        slider.setAttribute("aria-valuetext", setting.threshold);
        setting.panels.forEach((panel, k) => {
          const [output, svg] = panels.children[k].children;
          const { mean, rmse } = estimates[slider.value][k];
          const count = panel.measured.length;
          output.textContent = `${panel.name}: ${count} measurements, RMSE ${rmse}`;
          svg.setAttribute("aria-label", `${panel.name}: estimate, band and error over time`);
          svg.innerHTML = plot(y, mean, panel, k ? "var(--second)" : "var(--first)");
        });
      }

      const panel = '<div><output></output><svg role="img"></svg></div>';
      panels.innerHTML = panel.repeat(settings[0].panels.length);
      slider.max = settings.length - 1;
      slider.value = Math.floor(settings.length / 2);
      slider.addEventListener("input", draw);
      Object.keys(priors).forEach((name) => choice.add(new Option(name)));
      choice.value = first;
      choice.addEventListener("change", draw);
      addEventListener("pageshow", draw); // after Back, the browser has moved the slider
      new ResizeObserver(draw).observe(panels);
    })();
  </script>
</figure>
"""


def timing(name, run):
    return {
        "name": name,
        "band": (Z_95 * run["std"]).round(2).tolist(),
        "measured": np.flatnonzero(run.measured).tolist(),
    }


def estimate(run):
    return {"mean": run["mean"].round(2).tolist(), "rmse": f"{run_rmse(run):.2f}"}


# The bands and the measurements depend on the inputs alone, which all priors share.
for pairs in runs.values():
    for pair, shown_first in zip(pairs, runs[prior], strict=True):
        assert pair["DEAL"]["std"].equals(shown_first["DEAL"]["std"])

settings = [
    {"threshold": f"{v_target:g}", "panels": [timing(name, run) for name, run in pair.items()]}
    for v_target, pair in zip(thresholds, runs[prior], strict=True)
]
priors = {
    p: {
        "y": streams[p].y.round(2).tolist(),
        "estimates": [[estimate(run) for run in pair.values()] for pair in runs[p]],
    }
    for p in PRIORS
}
times = streams[prior].t.round(3).tolist()
data = {"t": times, "settings": settings, "priors": priors, "first": prior}
HTML(SLIDER.replace("DATA", json.dumps(data, separators=(",", ":"))))

# %% [markdown]
# Watch the moments where the target jumps, because the input has moved. If the model has not seen
# such an input lately, its band opens. DEAL measures there at once and the band closes again. The
# fixed schedule waits for its next turn, and its error piles up in the meantime.
#
# Now change the kind of drift. The target changes, but the measurements stay at the same times.
# With fixed parameters, DEAL's variance depends only on the inputs and the times of its labels.
#
# ## The same in numbers

# %% tags=["hide-input"]
table = pd.DataFrame(
    {"Threshold": v_target, "Measurements": pair["DEAL"].measured.sum()}
    | {f"RMSE, {name}": run_rmse(run) for name, run in pair.items()}
    for v_target, pair in zip(thresholds, runs[prior], strict=True)
)
formats = {"Threshold": "g", "RMSE, DEAL": ".2f", "RMSE, Fixed schedule": ".2f"}
caption = f"Cost and error at each stop of the slider, on {prior} drift. RMSE is in the units of y."
show_table(table, caption, formats)

# %% tags=["remove-input"]
lines = []
for p, pairs in runs.items():
    wins = sum(run_rmse(pair["DEAL"]) < run_rmse(pair["Fixed schedule"]) for pair in pairs)
    lines.append(f"- `{p}`: {wins}")
say(f"Of the {len(thresholds)} stops, DEAL has the lower error at:\n\n" + "\n".join(lines))

# %% [markdown]
# Each is one short stream, so take it as a picture of the mechanism.
# [A later chapter](baseline_gp.ipynb) measures the gain.
