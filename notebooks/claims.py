# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The claims
#
# **Which of the two papers' statements hold when they are recomputed?**

# %% tags=["parameters"]
n_streams = 50  # Brownian streams, as in the paper: at least 10
n_other_streams = 50  # streams of each other prior, as in the paper: at least 10
step = 0.05  # time step in su: 0.01 to 1
scheduler = None  # address of a Dask scheduler; None uses the local cores

# %% tags=["hide-input"]
from functools import partial

import numpy as np
import pandas as pd

from driftbook.checks import between, count
from driftbook.intervals import draws, interval
from driftbook.streams import PRIORS
from driftbook.study import poster
from driftbook.study.experiments import (
    BASELINES,
    DEALS,
    THRESHOLDS,
    closest_rival,
    mean_factor,
    needed,
    paper_runs,
    published_rate,
    rates_over_time,
    resampled,
    times_fewer,
)
from driftbook.study.page import say, show_table, start
from driftbook.study.verdicts import Claim

start()
step = between("step", step, 0.01, 1)
sizes = dict.fromkeys(PRIORS, count("n_other_streams", n_other_streams, least=10))
sizes["brownian"] = count("n_streams", n_streams, least=10)
methods = [*DEALS, *BASELINES, "CM+GP"]
runs = {p: paper_runs(methods, n, scheduler, prior=p, step=step) for p, n in sizes.items()}
brownian, rates = runs["brownian"], rates_over_time(n_streams, step, scheduler)
CLOSE = {"low": 0.8, "high": 1.25}


def claim(evidence, text, statistic, values, **claimed):
    return Claim(text, evidence, statistic, interval(values), **claimed)


def savings(deal):
    row = partial(claim, "figure_3b")
    for prior in PRIORS:
        text = f"Fewer measurements than any configuration of any baseline (`{prior}`)"
        statistic = "The closest rival's measurements over DEAL's"
        yield row(text, statistic, closest_rival(runs[prior], deal)[1], low=1)
    twenty = {"low": 20, "no_effect": 1, "spec": ".0f"}
    factors = times_fewer(brownian, "CM", deal, resampled(brownian, deal, "rmse")[0])
    yield row("Up to 20 times fewer", "Best factor over CM", np.fmax.reduce(factors, 1), **twenty)
    average = mean_factor(brownian, "CM", deal)
    yield row("20 times fewer on average", "Mean factor over CM", average, **twenty)

    # CM's shortest interval does not reach 0.1 on every prior, so the low range starts at 0.2.
    errors, saved = [0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.7], {}
    for prior, table in runs.items():
        saved[prior] = 1 - 1 / times_fewer(table, "CM", deal, errors)
        least = np.where(np.isnan(needed(table, deal, errors)), 0, saved[prior])[:, :4].min(1)
        text = f"Over 95% saved at RMSE 0.1 to 0.35 (`{prior}`)"
        statistic = "Least saved from 0.2 to 0.35, and none where DEAL does not get there"
        yield row(text, statistic, least, low=0.95, no_effect=0, spec=".1%")
    decline = saved["brownian"][:, -2] - saved["brownian"][:, -1]
    yield row("Savings decline above 0.5", "Saved at 0.5 less at 0.7", decline, low=0, spec=".1%")
    for prior in ("sin", "rbf"):
        dip = np.minimum(saved[prior][:, 0], saved[prior][:, 6]) - saved[prior][:, 2:6].mean(1)
        statistic = "Mean depth below the savings at both 0.2 and 0.5"
        yield row(f"A dip at RMSE 0.3 to 0.45 (`{prior}`)", statistic, dip, low=0, spec=".1%")


def baselines(deal):
    mean = partial(resampled, brownian, column="rmse")
    spread = partial(mean, statistic=np.std)
    counts = mean(deal, column="measurements")

    def at(cost, values):
        """DEAL's `values` at `cost` measurements, or at its nearest setting beyond its range."""
        pairs = zip(counts, values, strict=True)
        return np.array([np.interp(cost, np.sort(n), v[n.argsort()]) for n, v in pairs])

    row = partial(claim, "figure_3a")
    at_100, ci = at(100, mean(deal)), mean("CI")[:, 0]
    yield row("RMSE 0.25 at 100 measurements", "RMSE there", at_100, low=0.2, high=0.3)
    yield row("CI is close to DEAL at 200", "Ratio of RMSEs", ci / at(200, mean(deal)), **CLOSE)
    for family in ("CM", "CAL", "CI", "CE"):
        names = [name for name in BASELINES if name.split()[0] == family]
        ours = np.hstack([at(mean(n, column="measurements")[0], spread(deal)) for n in names])
        theirs = np.hstack([spread(name) for name in names])
        with np.errstate(divide="ignore"):  # measuring every step leaves no spread
            ratio = np.median(ours / theirs, axis=1)
        statistic = "Median ratio of the RMSE's standard deviations, at the nearest cost"
        yield row(f"Less spread over streams than {family}", statistic, ratio, high=1)

    row, stopped = partial(claim, "baseline_cal"), mean("CAL", column="stopped").mean(1)
    yield row("CAL stops collecting data", "Runs that stopped", stopped, low=0.5, spec=".0%")
    twice, forced = {"low": 2, "no_effect": 1, "spec": ".1f"}, mean("CAL forced")[:, 0] / at_100
    yield row("CAL fails even with 100 measurements", "Its RMSE over DEAL's", forced, **twice)
    row = partial(claim, "baseline_ce")  # "CE offset" has CE's defaults as its second setting
    error, wider = mean("CE offset")[:, 1] / ci, spread("CE offset")[:, 1] / spread("CI")[:, 0]
    yield row("CE's error rises sharply", "Default CE's RMSE over CI's", error, **twice)
    yield row("CE's variance rises sharply", "That of its RMSE over CI's", wider**2, **twice)


def thresholds(deal):
    row = partial(claim, "figure_4a")
    rmse, target = resampled(brownian, deal, "rmse"), np.sqrt(THRESHOLDS)
    slope = np.polyfit(np.log(target), np.log(rmse).T, 1)[0]
    yield row("The error is proportional to the threshold", "Log-log slope", slope, **CLOSE)
    for source, axis in (("text", target), ("code", target / 1.96)):
        on, sides = f"(the {source}'s axis)", ((rmse > axis) == (axis > 0.25)).mean(1)
        text = f"The error is close to the threshold {on}"
        yield row(text, "Mean ratio", (rmse / axis).mean(1), **CLOSE)
        text = f"The error is below thresholds up to 0.25, and above higher ones {on}"
        yield row(text, "Thresholds on the stated side", sides, low=0.9, spec=".0%")

    def during(begin, end, statistic=np.mean):
        """A statistic of the rate over streams, averaged over windows: (draws, thresholds)."""
        parts = rates.loc[deal, begin:end].groupby("v_target")
        return np.column_stack([draws(part, statistic).mean(1) for _, part in parts])

    row = partial(claim, "figure_4b")
    early, middle, late = during(0, 100), during(200, 600), during(600, 1000)
    statistic = "Rate then over that after 600 su, without the ten first steps"
    yield row("More measurements in the first 100 su", statistic, early.sum(1) / late.sum(1), low=1)
    change = np.abs(late / np.maximum(middle, 1e-3) - 1).max(1)
    statistic = "Change from 200–600 to 600–1000 su, at the worst threshold"
    yield row("A steady rate after 200 su", statistic, change, high=0.1, spec=".0%")
    falling = during(600, 1000, np.var).sum(1) / during(0, 200, np.var).sum(1)
    statistic = "Variance after 600 su over that before 200, summed over thresholds"
    yield row("The count varies less with time", statistic, falling, high=1)
    steady = resampled(brownian, deal, "late_measurements") / 500
    match = (steady / published_rate(np.array(THRESHOLDS))).mean(1)
    yield claim("figure_4c", "The rate follows the fitted curve", "Mean ratio", match, **CLOSE)


def show_claims(caption, **columns):
    def described(row):
        low, high = (format(end, row.spec) for end in (row.low, row.high))
        wanted = f"at most {high}" if row.low == -np.inf else f"{low} to {high}"
        wanted = f"at least {low}" if row.high == np.inf else wanted
        return f"[{row.text}]({row.evidence}.ipynb). {row.statistic}: {wanted}."

    table = {"Claim and test": map(described, next(iter(columns.values())))}
    for name, rows in columns.items():
        table[name] = [f"**{row.verdict}**: {row.ours:{row.spec}}" for row in rows]
    show_table(pd.DataFrame(table), caption, markdown=True)


groups = (savings, baselines, thresholds)
fixed, learned = ({group: list(group(deal)) for group in groups} for deal in DEALS)
poster_claims = poster.claims()

# %% [markdown]
# ## In short

# %% tags=["hide-input"]
PLAIN = {
    "holds": "yes",
    "partly": "partly",
    "within noise": "too close to call",
    "does not hold": "no",
    "not testable here": "our data cannot tell",
}


def find(rows, words):
    return [row for row in rows if words in row.text]


def times(table, deal="DEAL fixed"):
    factor = mean_factor(table, "CM", deal)[0]
    return f"{factor:.0f}" if np.isfinite(factor) else "unknown"


def wins(rows):
    return sum(row.verdict == "holds" for row in find(rows[savings], "any baseline"))


(average,) = find(fixed[savings], "on average")
over_gp = times_fewer(brownian, "CM+GP", "DEAL fixed", [0.25])[0, 0]
coarse = paper_runs(["DEAL fixed", "CM"], n_streams, scheduler, step=0.5)
ridge, trees = (PLAIN[row.verdict] for row in find(poster_claims, "Best in most"))
gains = [row for row in poster_claims if row.no_effect == 0]
unclear = sum(row.verdict == "not testable here" for row in gains)
poster_line = (
    "- **Is DDG-DA best in most metrics, on [public data](ddgda_table.ipynb)?** With a linear "
    f"forecaster: {ridge}. With boosted trees: {trees}. Of {len(gains)} checks on the size of its "
    f"gains, {sum(row.verdict == 'holds' for row in gains)} hold, and our data cannot settle "
    f"{unclear}."
)

# %% tags=["landing"]
say(
    f"- **Does DEAL need 20 times fewer measurements? {PLAIN[average.verdict].capitalize()}.** It "
    f"needs [{times(brownian)} times fewer](figure_3b.ipynb) than a schedule that holds its last "
    "value, when it is told how the process drifts.\n"
    f"- **That factor is fragile.** It is {times(coarse)} at [a time step of "
    f"0.5](sensitivity.ipynb) in place of {step:g}, and {times(brownian, DEALS[1])} when DEAL must "
    f"learn the drift. On periodic drift it is {times(runs['sin'])}, or "
    f"{times(runs['sin'], DEALS[1])} with learning, which can also stop measuring for good. Give "
    f"[the schedule DEAL's model](baseline_gp.ipynb), and it is {over_gp:.1f} at middling error.\n"
    f"- **Does DEAL beat every rival in its paper?** Clearly on [{wins(fixed)} of 5 kinds of "
    f"drift](figure_3b.ipynb) with the authors' fixed settings, and on {wins(learned)} when it "
    "must learn them.\n" + poster_line
)

# %% [markdown]
# ## How a verdict is reached
#
# Each claim becomes one statistic and a range of values that would bear it out. Where a paper says
# "close" or "sharp", the range is our reading, and it is in the table for you to dispute. Our 95%
# bootstrap interval then decides, by one rule for both papers.
#
# | Verdict | Our interval |
# |---|---|
# | holds | Lies wholly in the range |
# | within noise | Lies across an end of the range |
# | partly | Shows an effect, but a smaller one than claimed |
# | does not hold | Lies outside the range otherwise |
# | not testable here | Has room for both the claim and no effect, or cannot be computed |
#
# Each claim links to the chapter that draws the same runs.
#
# ## DEAL
#
# These are from sections 5 and 6 of {cite:t}`boehnke2024deal`, on Brownian streams unless a row
# names another prior. *Fixed* is DEAL with the parameters that the authors' code ran, which are
# the true ones on Brownian streams. *Learned* is DEAL as their text describes it, with
# [a faster refit schedule](sensitivity.ipynb).

# %% tags=["hide-input"]
captions = {
    savings: "What DEAL saves.",
    baselines: "How the baselines compare.",
    thresholds: "What the threshold controls.",
}
for group, caption in captions.items():
    show_claims(caption, Fixed=fixed[group], Learned=learned[group])

# %% [markdown]
# ### Why some differ
#
# - **The large factors are mostly against a weak estimate.** CM ignores the input. Give it DEAL's
#   model, and [much of the gap closes](baseline_gp.ipynb). The factor also
#   [shrinks with a coarser time step](sensitivity.ipynb).
# - **Savings depend on the prior.** On `sin` and `rbf` the target's spread stays bounded, so CM
#   pays less for each jump that it misses, and CAL less for ignoring time
#   ([Figure 3b](figure_3b.ipynb)).
# - **"Close to the threshold" depends on the axis**, which the code divides by 1.96
#   ([Figure 4a](figure_4a.ipynb)).
# - **The early peak needs the ten first steps**, which DEAL does not choose
#   ([Figure 4b](figure_4b.ipynb)).
# - **Learning the parameters costs accuracy** when there are few labels, and can
#   [stop the measuring altogether](full_grid.ipynb).
#
# ### Where the authors' code and text differ
#
# The authors published [their code](https://github.com/bela127/alsbts-experiments), which is the
# only reason that we can list these. A short paper has to leave things out, and none of them
# undoes its idea: timing measurements by a drift-aware variance beats a schedule.
#
# | Topic | Text | Code | This book |
# |---|---|---|---|
# | Kernel parameters | Learned after each measurement | Fixed at the true values | Both |
# | First measurements | Ten | One | Ten; both compared |
# | Time step | Not stated | 0.05, judging by the code's history; later 0.5 | 0.05; a parameter |
# | Scoring | Estimate, then measure | After learning | After; both compared |
# | CM, CI and CE estimates | Not stated | The last measured value | The same, and CM+GP |
# | CM's intervals | 1 to 20 | 0.1 to 200 | The code's; both compared |
# | Thresholds | Not stated | $10^{-2.2}$ to $10^{0.2}$ | The same |
# | Figure 4a's axis | $\sqrt{v_\text{target}}$ | That over 1.96 | Both |
# | Ground truth | A draw from the prior | A smooth fit through 2,000 points | An exact draw |
# | CE's false alarms | "At any time" | Per time step | Per time step |
#
# The smoother ground truth drifts less between measurements than Brownian motion does, which may
# be why our errors at a given count are somewhat higher.
#
# ## DDG-DA
#
# The poster's data {cite:p}`li2022ddgda` is not available, so these rows
# [repeat its experiment on public data](ddgda_table.ipynb). They test whether its findings carry
# over, and cannot show that its own numbers are wrong. They come from tables that
# `python -m benchmarks.forecast_gains` stores.

# %% tags=["hide-input"]
show_claims("The poster's claims.", Ours=poster_claims)
