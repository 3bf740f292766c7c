# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Table 1 on public data
#
# **Does DDG-DA beat its baselines on real data?** The poster {cite:p}`li2022ddgda` says that it
# does, on stocks, electricity load and solar irradiance. Its data is not available, so this chapter
# **repeats the experiment on public data** from the same three fields.
#
# Our errors cannot match the poster's, but each method's *gain* can be compared. The gain is the
# percent by which a method lowers the root mean squared error (RMSE). It is measured against
# rolling retraining (RR), which gives all past rows the same weight. Brackets hold 95% intervals.

# %% tags=["parameters"]
trees = 0  # above 0, rerun LightGBM on Portugal with this many trees; the stored table has 50
arf_rows = 0  # above 0, rerun ARF on about this many rows of Portugal; it takes 1 ms a row
forecaster = "ridge"  # whose errors the poster's metrics show: ridge, hourly ridge or LightGBM

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

from driftbook.checks import count
from driftbook.forecast import ARF, DDGDA, RR
from driftbook.forecast.metrics import error_metrics
from driftbook.study import poster, scenarios
from driftbook.study.forecast_plots import COLOUR_OF, draw_gains
from driftbook.study.page import say, show, show_table, start
from driftbook.study.poster import FORECASTERS, METRICS, POSTER, SEEN, UNBLENDED
from driftbook.study.scenarios import OURS, PUBLISHED, TUNED

start()
trees = count("trees", trees, least=0)
arf_rows = count("arf_rows", arf_rows, least=0)
if forecaster not in FORECASTERS:
    raise ValueError(f"forecaster must be one of {FORECASTERS}, got {forecaster!r}")
table = poster.table_1()
methods = list(COLOUR_OF)
field_of = table["field"].groupby("series", sort=False).first()
energy = field_of.index[field_of.isin(["load", "solar"])].tolist()
unseen = [name for name in energy if name not in SEEN]
claims = poster.claims()


def values(model, statistic, series):
    """One statistic, with a row for each method and a column for each series."""
    rows = table["value"].xs((model, statistic), level=["forecaster", "statistic"])
    return rows.unstack("series").reindex(methods).rename_axis(index=None, columns=None)[series]


def stored(series, model, method, statistic="RMSE gain"):
    """A value with its interval, for one series or for the mean of a group."""
    return poster.estimate(table, series, model, method, statistic)


def show_claims(section, caption):
    rows = [
        {
            "Claim": claim.text,
            "Claimed at least": f"{claim.low:{claim.spec}}",
            "Found": f"{claim.ours:{claim.spec}}",
            "Verdict": claim.verdict,
        }
        for claim in claims
        if claim.evidence.endswith(f"#{section}")
    ]
    show_table(pd.DataFrame(rows), caption)


# %%
say(
    f"**It helps a linear forecaster, but little more than a plain rule does.** On the "
    f"{len(unseen)} series whose test spans did not inform its design, our `DDGDA()` gains "
    f"{stored('unseen', 'ridge', OURS):.1f} percent with ridge regression. Against the best "
    f"baseline of each series it gains {stored('unseen', 'ridge', OURS, 'RMSE lead'):z.1f} "
    "percent. We did use the earlier part of one of them, as [the set-up](#the-set-up) explains. "
    "The choice of forecaster and of inputs matters more."
)

# %% [markdown]
# ## The set-up
#
# | | Load | Solar | Stocks |
# |---|---|---|---|
# | Label | Hourly load | Half-hourly irradiance or power, in daylight | Rank of the 20-day return |
# | Horizon | 1 day | 1 hour | 21 trading days |
# | Period | 1 week | 1 week | 20 trading days |
# | Memory | 104 periods | 104 periods | 60 periods |
# | Inputs | Lags, calendar, holidays | Lags, calendar, clear sky | Past returns, volatility |
# | Tuned for | Squared error | Squared error | [IC](#stocks) |
#
# The *horizon* is the wait for a label, and the *period* is the time between retrainings. The
# *memory* is how many periods a model trains on. *Lags* are earlier labels, used as inputs.
#
# The load series are the mean of 321 clients in Portugal, the state of Victoria, a French house and
# a UK meter. Victoria also has its measured temperature as an input, standing in for a forecast.
# The solar series are a satellite's estimate, a photovoltaic (PV) array and a pyranometer, which
# measures sunlight on the ground. All are in Golden, Colorado.
# [The data page](../reference/data.md) has the sources.
#
# **The forecasters.** The weights go to one of three models.
#
# - *Ridge* is linear regression with a small penalty.
# - *Hourly ridge* is one such model for each hour of the day, as load forecasters use. Every
#   method gives it the weights that it chose for ridge.
# - *LightGBM* is a set of boosted trees. The tuned methods first try their weights on it.
#
# **The methods.** [The baselines](ddgda_baselines.ipynb) are the poster's five and our rule that
# the same season counts more. GF-Lin and GF-Exp forget old rows gradually. ARF and Condor are
# ensembles that bring their own models, whatever the forecaster. [DDG-DA](ddgda_method.ipynb) comes
# in three variants.
#
# - *Published* is the poster's method, with the defaults of its authors' code in Qlib.
# - *Tuned* is the same method after a search over 16 settings. Each baseline but RR and ARF gets as
#   many.
# - *Ours* is `DDGDA()`.
#
# All methods get the same inputs, and retrain at the same moments on the same labels. They are
# tuned on the first 62% of the periods and scored on the rest.
#
# **What informed our design.** We designed `DDGDA()` on synthetic drift and on real series, among
# them all of Portugal and Victoria. Trust its figures on those two least. We also used the first
# 62% of the satellite series. Nothing was designed on its test span, or on those of the other four.
# These are the five series whose test spans did not inform the design.
#
# The intervals come from a bootstrap of four-period blocks. They describe these series, and do not
# say how another would fare. `python -m benchmarks.forecast_gains` remakes the stored results.
#
# ## Our variant, series by series

# %% tags=["hide-input"]
labels = {name: name for name in unseen} | {"unseen": f"Mean of these {len(unseen)}"}
labels |= {name: f"{name} (informed the design)" for name in energy if name in SEEN}
labels |= {"all": f"Mean of all {len(energy)}"}
best_baseline = values("ridge", "RMSE", energy).drop([PUBLISHED, TUNED, OURS]).idxmin()
rows = {
    label: {
        "Gain over RR (%)": f"{stored(name, 'ridge', OURS):z.1f}",
        "Over the best baseline (%)": f"{stored(name, 'ridge', OURS, 'RMSE lead'):z.1f}",
        "Best baseline": best_baseline.get(name, ""),
    }
    for name, label in labels.items()
}
show_table(
    pd.DataFrame(rows).T,
    "DDGDA() with ridge. The best baseline is picked with hindsight, for each series.",
)

# %% [markdown]
# ## The forecaster matters more

# %% tags=["hide-input"]
rows = {
    name: {
        "Hourly ridge over ridge": f"{stored(name, 'hourly ridge', 'RR', 'forecaster gain'):z.1f}",
        "Our weights add": f"{stored(name, 'hourly ridge', OURS):z.1f}",
        "LightGBM over ridge": f"{stored(name, 'LightGBM', 'RR', 'forecaster gain'):z.1f}",
        "Our weights add to it": f"{stored(name, 'LightGBM', OURS):z.1f}",
    }
    for name in energy
}
show_table(
    pd.DataFrame(rows).T,
    "The gain in percent from changing the forecaster, and then from giving it DDGDA()'s weights.",
)

# %%
weighting = [name for name in methods if name not in ("RR", "ARF", "Condor")]
strengths = values("LightGBM", "strength", energy).loc[weighting].drop(PUBLISHED)
say(
    f"With equal weights, hourly ridge is "
    f"{stored('all', 'hourly ridge', 'RR', 'forecaster gain').value:.1f} percent below ridge on "
    f"average, and LightGBM is {stored('all', 'LightGBM', 'RR', 'forecaster gain').value:.1f} "
    "percent below. On top of hourly ridge, our weights add "
    f"{stored('unseen', 'hourly ridge', OURS):z.1f} percent on the five series whose test spans "
    "did not inform the design. Their clear gains are on the other two.\n\n"
    "Trees seem to learn from the inputs what weights would tell a linear model. "
    f"With LightGBM, the tuned methods turned their weights off in {(strengths == 0).sum().sum()} "
    f"of {strengths.size} cases."
)

# %% [markdown]
# ## Is it best in most metrics?
#
# This is the poster's main claim. We count the [metrics](#in-the-posters-metrics) in which the
# published method beats all five of the poster's baselines, and average over the series.
# Each verdict on this page takes the variant that does better: tuned, or with Qlib's defaults.
# [The claims chapter](claims.ipynb) explains the verdicts.

# %% tags=["hide-input"]
show_claims("is-it-best-in-most-metrics", "The percent of the load and solar metrics that it wins.")

# %%
say(
    f"With ridge and Qlib's defaults, it wins {stored('all', 'ridge', PUBLISHED, 'won'):.0f} "
    "percent. With LightGBM, tuning turns the weights off, which wins nothing.\n\n"
    "The poster did not compare with the rule that the same season counts more. With ridge, that "
    "rule gains "
    f"{stored('all', 'ridge', 'Same season').value:.1f} percent on average, and the tuned method "
    f"gains {stored('all', 'ridge', TUNED).value:.1f}."
)

# %% [markdown]
# ## Are the gains as large as the poster's?

# %% tags=["hide-input"]
show_claims(
    "are-the-gains-as-large-as-the-posters",
    "The published method's mean gain over RR, in percent, beside the poster's. With LightGBM, "
    "tuning turns the weights off, so the gain is exactly 0.",
)

# %%
_, axes = plt.subplots(3, 2, figsize=(7, 6.4), sharex="col", sharey=True)
for row, model in zip(axes, FORECASTERS, strict=True):
    for ax, field in zip(row, ("load", "solar"), strict=True):
        draw_gains(ax, {method: stored(field, model, method) for method in weighting})
        ax.axvline(poster.poster_gain(field), color="k", ls="--", lw=1)
        ax.set_title(f"{field.capitalize()}, {model}")
        ax.label_outer()
show(
    "Mean gains with their 95% intervals. The dashed line is the poster's gain for DDG-DA.",
    "Six panels of gains by method, for load and solar with three forecasters. Every mean falls "
    "short of the poster's line. With LightGBM all are near zero.",
)

# %% [markdown]
# ## Does it keep up?
#
# A default should never be much worse than a plain rule. Our aim for `DDGDA()` with ridge is an
# RMSE at most 2% above the best baseline's, and at most 1% above RR's. We check it on every real
# series, at its own resolution and at half of it, and on simulated trends and shifts. ARF is left
# out for its running time. `python -m benchmarks.keeping_up` remakes these results.
#
# Two series appear only here: bike hires, which grow over nine years, and road traffic. Road
# traffic informed the design of [the blend](ddgda_method.ipynb#keeping-up). So did these kinds of
# simulation, but with other seeds. The stocks are tuned for squared error here, like the rest.

# %% tags=["hide-input"]
rmse = poster.keeping_up()
above = poster.excess(rmse)
runs = pd.DataFrame(
    {
        "Above RR (%)": above["RR"],
        "Above the best baseline (%)": above["best baseline"],
        "The same without the blend (%)": poster.excess(rmse, UNBLENDED)["best baseline"],
    }
)
cases = runs.index.get_level_values("case")
cases = cases.str.removesuffix(", half resolution").str.removesuffix(", as recorded")
worst = runs.groupby(["kind", cases], sort=False)
show_table(
    worst.max().assign(Runs=worst.size()).rename_axis([None, None]),
    "DDGDA()'s RMSE in the worst run of each case. A negative number is a gain.",
    dict.fromkeys(runs, "z.1f"),
)

# %%
say(
    f"It misses the aim in {poster.misses_aim(rmse).sum()} of {len(rmse)} runs. Without the blend "
    f"it misses in {poster.misses_aim(rmse, UNBLENDED).sum()}. At worst its RMSE is "
    f"{above['best baseline'].max():.1f} percent above the best baseline's, and "
    f"{above['RR'].max():.2f} percent above RR's."
)

# %% [markdown]
# ## Inputs come first
#
# Weights can stand in for an input that is missing. Here is Portugal again, with and without the
# inputs that flag its holidays.

# %%
portugal = scenarios.electricity()
without = portugal.X.filter(regex="^(?!holiday|year's end)")
predictions = {
    "RR": portugal.backtest(RR(), X=without),
    "Our weights": portugal.backtest(DDGDA(), X=without),
    "Holidays": portugal.backtest(RR()),
    "Both": portugal.backtest(DDGDA()),
}
errors = portugal.errors(pd.DataFrame(predictions))
gain = {name: scenarios.gain(errors, name) for name in predictions}

# The stored table agrees with today's code.
tested = predictions["Both"].index
scores = error_metrics(portugal.y[tested], predictions["Both"], portugal.persistence()[tested])
for metric, score in scores.items():
    assert abs(score / values("ridge", metric, "Portugal")[OURS] - 1) < 1e-3

# %%
say(
    f"Without the flags, our weights lower RMSE by {gain['Our weights']:.1f} percent. The flags "
    f"alone lower it by {gain['Holidays']:.1f}, and both together by {gain['Both']:.1f}. If you "
    "know the cause of a drift, give it to the model as an input first."
)

# %% tags=["hide-input"]
if trees:
    model = scenarios.small_lightgbm(trees)
    both = {
        "RR": portugal.backtest(RR(), model=model),
        OURS: portugal.backtest(DDGDA(), model=model),
    }
    found = scenarios.gain(portugal.errors(pd.DataFrame(both)), OURS)
    say(f"With LightGBM and `trees={trees}`, our weights lower RMSE by {found:.1f} percent.")
if arf_rows:
    weeks = min(max(arf_rows // (2 * 168), 1), 52)  # of memory, and then as many of test
    test = predictions["Holidays"][: 168 * weeks]
    early = {name: getattr(portugal, name)[: test.index[-1]] for name in ("t", "X", "y")}
    forest = portugal.backtest(ARF(), **early, memory=weeks, test_start=test.index[0])
    error = portugal.errors(pd.DataFrame({"RR": test, "ARF": forest})).iloc[0]
    say(
        f"On the first {len(test):,} test rows, ARF's RMSE is {error['ARF']:.0f} kW after learning "
        f"from as many, and RR's is {error['RR']:.0f} kW."
    )

# %% [markdown]
# ## Stocks
#
# The metrics follow Qlib's conventions.
#
# - *IC*, the information coefficient, is the correlation between one day's forecasts and labels,
#   averaged over the days. *ICIR* is that mean divided by its standard deviation.
# - A portfolio holds five stocks in equal parts, and replaces at most one a day. It pays 0.05% to
#   buy and 0.15% to sell. Its daily return $r$ is counted above the mean of all twenty stocks.
# - *Ann.Ret.* is the yearly return, $238\,\bar r$. Qlib counts 238 trading days in a year.
# - *Sharpe* is the return for the risk taken, $\sqrt{238}\,\bar r / \operatorname{std} r$.
# - *MDD*, the maximum drawdown, is the deepest fall of the running sum of $r$.

# %% tags=["hide-input"]
show_claims("stocks", "The published method's metric less RR's, beside the poster's difference.")
stocks = pd.DataFrame({m: values("ridge", m, "Stocks") for m in METRICS["stocks"]}).dropna()
show_table(stocks, "Twenty stocks, with ridge. Higher is better.", dict.fromkeys(stocks, ".3f"))

# %%
say(
    "For the tuned variant, the differences are "
    f"{stored('Stocks', 'ridge', TUNED, 'IC gain'):.3f} in IC and "
    f"{stored('Stocks', 'ridge', TUNED, 'Sharpe gain'):.3f} in Sharpe.\n\n"
    f"These stocks are a weak test. RR's own IC is {stored('Stocks', 'ridge', 'RR', 'IC'):.3f}, "
    f"where the poster has {POSTER.at['RR', ('stocks', 'IC')]:.3f}. So the forecaster can hardly "
    "be told from chance, and weights have little to improve. A row that equals RR's is a method "
    "that found no gain and turned its weights off. These stocks informed our variant: it blends "
    "for the IC only after a clear gain in training, because the blend lowered the IC here."
)

# %% [markdown]
# ## Every method on every series

# %% tags=["hide-input"]
rows = {
    (label, method): {model: f"{stored(name, model, method):z.1f}" for model in FORECASTERS}
    for name, label in ({"all": "Mean"} | {name: name for name in energy}).items()
    for method in methods
    if method != "RR"
}
show_table(pd.DataFrame(rows).T, "The gain in percent over RR with the same forecaster.")

# %% [markdown]
# ## In the poster's metrics
#
# MAE is the mean absolute error. NMAE and NRMSE are MAE and RMSE divided by the mean load. Skill
# is the percent by which RMSE is below that of repeating the last known label. The poster does not
# define its metrics, so these conventions are ours.

# %% tags=["hide-input"]
for field, spec, units in [
    ("load", ".4f", "as shares of the mean load"),
    ("solar", ".1f", "with skill in percent, and errors in W/m², or W for the PV array"),
]:
    columns = {
        (name, metric): values(forecaster, metric, name)
        for name in field_of.index[field_of == field]
        for metric in METRICS[field]
    }
    show_table(
        pd.DataFrame(columns),
        f"{field.capitalize()} with {forecaster}, {units}.",
        dict.fromkeys(columns, spec),
    )

# %% [markdown]
# ## The poster's own table

# %% tags=["hide-input"]
printed = POSTER.T.rename(columns={PUBLISHED: "DDG-DA"})
show_table(
    printed,
    "The poster's Table 1 as printed. It has no intervals, and no Condor results on energy data.",
    dict.fromkeys(printed, ".4f"),
)
