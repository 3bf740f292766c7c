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
#
# [DEAL](deal.ipynb) chooses when to measure. [DDG-DA](ddgda_drift.ipynb), the subject of a later
# part, chooses how to weight a forecaster's training data. We take its claims from its authors'
# poster.

# %% tags=["parameters"]
n_streams = 50  # Brownian streams, as in the paper: at least 10
n_other_streams = 50  # streams of each other prior, as in the paper: at least 10
step = 0.05  # time step in su: 0.01 to 1
scheduler = None  # address of a Dask scheduler; None uses the local cores

# %% tags=["hide-input"]
import pandas as pd

from driftbook.checks import between, count
from driftbook.streams import PRIORS
from driftbook.study import deal_claims, poster
from driftbook.study.comparisons import times_fewer
from driftbook.study.experiments import (
    BASELINES,
    DEALS,
    FIXED,
    LEARNED,
    SPACED,
    paper_runs,
    rates_over_time,
)
from driftbook.study.page import say, show_table, start
from driftbook.study.readings import (
    ALL_THRESHOLDS,
    LOW_THRESHOLDS,
    Reading,
    fixed_readings,
    learned_readings,
)

start()
step = between("step", step, 0.01, 1)
sizes = dict.fromkeys(PRIORS, count("n_other_streams", n_other_streams, least=10))
sizes["brownian"] = count("n_streams", n_streams, least=10)
methods = [*DEALS, *BASELINES]
runs = {p: paper_runs(methods, n, scheduler, prior=p, step=step) for p, n in sizes.items()}
brownian = runs["brownian"]
ours = ["CM+GP", *(f"{deal}, capped" for deal in DEALS)]
extended = pd.concat([brownian, paper_runs(ours, n_streams, scheduler, step=step)])

up_to, on_average = deal_claims.twenty_times(brownian)
against_rivals = [deal_claims.beats_every_rival(runs[prior], prior) for prior in PRIORS]
about_deal = {
    "What DEAL saves.": [up_to, on_average, *against_rivals, *deal_claims.saved_shares(runs)],
    "DEAL beside its baselines.": [
        *deal_claims.error_at_a_cost(brownian),
        *deal_claims.spread(brownian),
    ],
    "What the threshold controls, and the footnote.": [
        *deal_claims.error_against_threshold(brownian),
        *deal_claims.pace(rates_over_time(n_streams, step, scheduler)),
        deal_claims.rate_curve(brownian),
        deal_claims.capping(extended),
    ],
}
about_baselines = [deal_claims.cal_stops(brownian), *deal_claims.ce_is_worse(brownian)]
poster_claims = poster.claims()

# %% [markdown]
# ## In short

# %% tags=["hide-input"]
PLAIN = {
    "holds": "yes",
    "partly": "partly",
    "does not hold": "no",
    "not testable here": "our data cannot tell",
}


def in_plain_words(claim):
    if claim.verdict != "within noise":
        return PLAIN[claim.verdict]
    return "perhaps" if claim.low <= claim.ours.value <= claim.high else "probably not"


def find(rows, words):
    return [row for row in rows if words in row.text]


def kindest(readings):
    _, claim = readings[0]
    return claim


def wins(readings_of):
    return sum(kindest(readings_of(claim)).verdict == "holds" for claim in against_rivals)


def mean_factor(deal, thresholds):
    return f"{on_average[Reading(deal, (thresholds,))].ours.value:.0f}"


average = kindest(fixed_readings(on_average))
over_cm = times_fewer(brownian, "CM", FIXED, [0.25])[0, 0]
over_gp = times_fewer(extended, "CM+GP", FIXED, [0.25])[0, 0]
ridge, trees = find(poster_claims, "Best in most")
over_equal, over_best = poster.headline()
poster_line = (
    "- **Does DDG-DA beat its five rivals in most comparisons? With a linear forecaster: "
    f"{in_plain_words(ridge)}. With boosted trees: {in_plain_words(trees)}.** The authors' data is "
    "private, so we used [public data](ddgda_table.ipynb). The better of two versions wins "
    f"{ridge.ours.value:.0f}% of the comparisons with the linear forecaster, and "
    f"{trees.ours.value:.0f}% with the trees. Both shares have wide intervals.\n"
    "- **How much does such weighting gain?** Our own version of DDG-DA lowers a linear "
    f"forecaster's error by {over_equal:.1f}% against equal weights. It gains {over_best:.1f}% "
    "against the best simple rule, such as favouring the same season. Those figures are from five "
    "series whose test periods did not inform its design."
)

# %% tags=["landing"]
say(
    "- **Does DEAL need 20 times fewer measurements? Against its paper's rival: "
    f"{in_plain_words(average)}.** That rival samples on a schedule and holds its last value. DEAL "
    f"needs [{average.ours.value:.0f} times fewer](figure_3b.ipynb#twenty-times-fewer) on the "
    "paper's main kind of simulated stream, when it is told how fast that drifts. Most of the "
    "saving comes from its estimates, and not from its timing. Against "
    f"[a schedule with the same model](baseline_gp.ipynb), it needs {over_gp:.1f} times fewer to "
    "reach a mid-range error. We tuned nothing for these figures.\n" + poster_line
)

# %%
say(
    "More on DEAL:\n\n"
    f"- **The two rivals at one error.** The factor of {over_gp:.1f} is at a root mean squared "
    f"error (RMSE) of 0.25. There the factor over the paper's rival is {over_cm:.0f}.\n"
    "- **Does it still save when it must learn the drift?** At the low thresholds where the "
    f"authors tried that, it needs [{mean_factor(LEARNED, LOW_THRESHOLDS)} times fewer]"
    "(figure_3b.ipynb#twenty-times-fewer) than their rival. Over all thresholds the factor is "
    f"{mean_factor(LEARNED, ALL_THRESHOLDS)}, or {mean_factor(SPACED, ALL_THRESHOLDS)} with "
    "[a spaced start](stall.ipynb).\n"
    "- **Does it beat every rival in its paper?** With fixed parameters, it clearly does on "
    f"[{wins(fixed_readings)} of {len(PRIORS)} kinds of drift]"
    "(figure_3b.ipynb#against-the-closest-rival). With learned ones it does on "
    f"{wins(learned_readings)}. The margins can be thin. On Brownian streams, the closest rival "
    f"needs {kindest(fixed_readings(against_rivals[0])).ours.value:.2f} times the measurements of "
    f"fixed DEAL, and {kindest(learned_readings(against_rivals[0])).ours.value:.2f} times those of "
    "learned DEAL."
)

# %% [markdown]
# ## How a verdict is reached
#
# Each claim becomes one statistic and a range of values that would bear it out. Where a paper says
# "close" or "sharp", the range is our choice, and it is in the table for you to dispute. We
# resample our results to get a 95% bootstrap interval, which the tables show in brackets. That
# interval decides, by one rule for both papers.
#
# | Verdict | Our interval |
# |---|---|
# | holds | Lies wholly in the range |
# | within noise | Lies across an end of the range |
# | partly | Shows an effect, but a smaller one than claimed |
# | does not hold | Lies outside the range otherwise |
# | not testable here | Has room for both the claim and no effect, or cannot be computed |
#
# Each claim links to the section that shows its number.
#
# ## DEAL
#
# These claims are from {cite:t}`boehnke2024deal`. They are tested on Brownian streams unless a row
# names another prior. Time is in simulation units (su). [CM](baseline_cm.ipynb) is the schedule,
# and [CAL](baseline_cal.ipynb) is an active learner that ignores time. [CI](baseline_ci.ipynb)
# measures at each jump of the input, and [CE](baseline_ce.ipynb) does so with mistakes.
# [The notation page](../reference/notation.md) lists the symbols.
#
# *Fixed* is DEAL with the parameters that the authors' code ran, which are the true ones on
# Brownian streams. *Learned* is DEAL as their text describes it, with
# [a faster refit schedule](sensitivity.ipynb#the-refit-schedule).
#
# The paper can often be read in more than one way:
#
# - **The start.** Learned DEAL's ten first measurements are consecutive or [spaced](stall.ipynb).
# - **The thresholds.** The authors ran learned DEAL only at thresholds up to 0.1, and fixed DEAL
#   at all of them.
# - **The figures.** Figure 4a has two possible axes. Figure 4b may or may not count the ten first
#   measurements.
#
# The verdict in bold is under the reading that is kindest to the paper. The least kind one stands
# below it, and the link shows them all. Each row takes its own kindest reading, so no single
# version of DEAL need earn every verdict in bold.


# %% tags=["hide-input"]
def verdict_of(claim):
    return f"**{claim.verdict}**: {claim.ours:{claim.spec}}"


def cell(readings):
    """The kindest reading, and below it the least kind."""
    name, best = readings[0]
    text = f"{verdict_of(best)}, *{name}*" if name else verdict_of(best)
    if len(readings) > 1:
        name, worst = readings[-1]
        text += f"<br><small>{worst.verdict}: {worst.ours:{worst.spec}}, *{name}*</small>"
    return text


def show_claims(caption, claims, **columns):
    described = [f"{claim.link}. {claim.test}" for claim in claims]
    show_table(pd.DataFrame({"Claim and test": described, **columns}), caption, markdown=True)


for caption, claims in about_deal.items():
    fixed = [fixed_readings(claim) for claim in claims]
    learned = [learned_readings(claim) for claim in claims]
    show_claims(caption, map(kindest, fixed), Fixed=map(cell, fixed), Learned=map(cell, learned))
rows = [claim[Reading()] for claim in about_baselines]
show_claims("The baselines by themselves.", rows, Ours=map(verdict_of, rows))

# %% [markdown]
# ### Why some differ
#
# - **The large factors are mostly against a weak estimate.** CM ignores the input. Give it DEAL's
#   model, and [much of the gap closes](baseline_gp.ipynb). The factor also
#   [shrinks with a coarser time step](sensitivity.ipynb#the-time-step).
# - **Savings depend on the prior.** On `sin` and `rbf` the target's spread stays bounded. So CM
#   pays less for each jump that it misses, and CAL less for ignoring time.
# - **Learning the parameters costs accuracy** while there are few labels.
# - **The pace is uneven at high thresholds**, where DEAL at first finds no input uncertain enough
#   ([Figure 4b](figure_4b.ipynb)).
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
# | First measurements | Ten | One | Ten, consecutive or spaced; one is compared |
# | Time step | Not stated | 0.05, judging by the code's history; later 0.5 | 0.05; a parameter |
# | Scoring | Estimate, then measure | After learning | After; both compared |
# | CM, CI and CE estimates | Not stated | The last measured value | The same, and CM+GP |
# | CM's intervals | 1 to 20 | 0.1 to 200 | The code's; both compared |
# | Thresholds, fixed | Not stated | $10^{-2.2}$ to $10^{0.2}$ | The same |
# | Thresholds, learned | Not stated | $10^{-2.5}$ to $10^{-1}$ | Those of fixed; also up to 0.1 |
# | Forced CAL | 100 measurements | Every 2 su up to 200 su | The ten first count, so up to 180 su |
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
#
# Every row scores the poster's own method, not our `DDGDA()`. *Qlib's defaults* are the settings of
# the authors' code. *Tuned* gives the method the same search over 16 settings that each baseline
# gets. On real data each row takes the variant that does better, and its link shows the other. With
# LightGBM the search turns the weights off, so its gain is exactly 0.
#
# *Ridge* is linear regression with a small penalty, and *hourly ridge* is one such model for each
# hour of the day. LightGBM is a set of boosted trees. MSE is the mean squared error. RR is plain
# retraining with equal weights, and GF-Exp is exponential forgetting. IC is the correlation between
# forecasts and returns, and Sharpe is a portfolio's return for its risk. The last two rows are on
# synthetic data that was made to be predictable.

# %% tags=["hide-input"]
show_claims("The poster's claims.", poster_claims, Ours=map(verdict_of, poster_claims))
