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
# does, on stocks, electricity load and solar irradiance. Its data, features and splits are not
# available, so this chapter **repeats the experiment on public data** from the same three fields.
# The absolute numbers cannot match. What can be compared is each method's gain over RR.

# %% tags=["parameters"]
trees = 0  # above 0, rerun LightGBM on Portugal with this many trees; the stored table has 50
arf_rows = 0  # above 0, rerun ARF on about this many rows of Portugal; it takes 1 ms a row
forecaster = "ridge"  # whose errors to list in the poster's metrics: ridge or LightGBM

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

from driftbook.checks import count
from driftbook.forecast import ARF, DDGDA, RR
from driftbook.study import scenarios
from driftbook.study.forecast_plots import COLOUR_OF, draw_gains
from driftbook.study.page import say, show, show_table, start
from driftbook.study.poster import METRICS, POSTER, claims, estimate, poster_gain, table_1
from driftbook.study.scenarios import OURS, PUBLISHED, TUNED

start()
trees, arf_rows = count("trees", trees, least=0), count("arf_rows", arf_rows, least=0)
FORECASTERS = ["ridge", "LightGBM"]
if forecaster not in FORECASTERS:
    raise ValueError(f"forecaster must be ridge or LightGBM, got {forecaster!r}")
table, methods = table_1(), list(COLOUR_OF)
field_of = table["field"].groupby("series", sort=False).first()
energy = field_of.index[field_of.isin(["load", "solar"])].tolist()


def values(model, statistic, series):
    """One statistic, with a row for each method and a column for each series."""
    rows = table["value"].xs((model, statistic), level=["forecaster", "statistic"])
    return rows.unstack("series").reindex(methods).rename_axis(index=None, columns=None)[series]


def mean(model, method, statistic="RMSE gain"):
    return estimate(table, "all", model, method, statistic)


# %% tags=["hide-input"]
judged = [
    (c.text, c.statistic, f"{c.low:{c.spec}}", f"{c.ours:{c.spec}}", c.verdict)
    for c in claims()
    if c.evidence == "ddgda_table"
]
show_table(
    pd.DataFrame(judged, columns=["Claim", "Statistic", "Claimed at least", "Ours", "Verdict"]),
    "The published method, with 95% intervals. With ridge it is tuned like the baselines. With "
    "LightGBM that tuning turns its weights off, so there it has Qlib's defaults.",
)
worst = min(values(model, "RMSE gain", energy).loc[OURS].min() for model in FORECASTERS)
say(
    f"With ridge, our meta-model lowers RMSE by {mean('ridge', OURS):.1f} percent on average over "
    f"{len(energy)} series, and by {mean('ridge', OURS, 'RMSE lead'):.1f} against the best "
    f"baseline of each. With LightGBM it gains {mean('LightGBM', OURS).value:.1f}. Its least gain "
    f"over RR, on any series with either forecaster, is {worst:z.1f}. "
    "[The claims chapter](claims.ipynb) explains the verdicts."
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
# | Tuned for | Squared error | Squared error | IC |
#
# The load series are the mean of 321 clients in Portugal, the state of Victoria, a French house
# and a UK meter. The solar ones are a satellite's estimate, a PV array and a pyranometer, all in
# Golden, Colorado. [The data page](../reference/data.md) has the sources.
#
# All methods get the same inputs and the same label delay, and retrain at the same moments. They
# are tuned on the first 62% of the periods and then frozen. Each baseline but ARF tries 16
# settings. So does the *tuned* published method, over its lookback and clip; the other published
# row has Qlib's defaults. ARF and Condor bring their own models. Victoria also has its measured
# temperature as an input, standing in for a forecast.
#
# Our meta-model was designed on synthetic drift, on other real series, and on the first 62% of
# Portugal, Victoria and the satellite series. The idea of seasonal features goes back to a trial on
# all of Portugal, and that of a strength to one on all of Portugal and Victoria, so trust those two
# columns least. Nothing was designed on the other five test spans.
#
# Intervals come from a bootstrap of four-period blocks, the same for every method. They describe
# these series, and do not say how another would fare. The results are stored, and
# `python -m benchmarks.forecast_gains` remakes them.
#
# ## Gains over RR

# %% tags=["hide-input"]
gains = {m: values(m, "RMSE gain", energy).drop("RR").round(1) + 0 for m in FORECASTERS}
for model, by_series in gains.items():
    means = [f"{mean(model, method):z.1f}" for method in by_series.index]
    show_table(
        pd.DataFrame({"Mean": means, "Worst series": by_series.min(axis=1)}),
        f"With {model}: the percent by which RMSE is below RR's.",
        {"Worst series": ".1f"},
    )
for model, by_series in gains.items():
    show_table(by_series, f"The same by series, with {model}.", dict.fromkeys(energy, ".1f"))

# %%
_, axes = plt.subplots(1, 2, figsize=(7, 3), sharey=True)
weighting = [name for name in methods if name not in ("RR", "ARF", "Condor")]
for ax, field in zip(axes, ("load", "solar"), strict=True):
    draw_gains(ax, {m: estimate(table, field, "ridge", m, "RMSE gain") for m in weighting})
    ax.axvline(poster_gain(field), color="k", ls="--", lw=1)
    ax.set_title(field.capitalize())
show(
    "Mean gains with ridge, and their 95% intervals. The dashed line is the poster's for DDG-DA.",
    "Two panels of gains by method. Ours is the largest in both, and all fall short of the line.",
)

# %%
strengths = values("LightGBM", "strength", energy).loc[weighting].drop(PUBLISHED)
ridge, boosted = (values(model, "RMSE", energy).loc["RR"] for model in FORECASTERS)
say(
    f"With ridge, the plain rule that the same season counts more gains "
    f"{mean('ridge', 'Same season').value:.1f} percent, and the tuned published method "
    f"{mean('ridge', TUNED).value:.1f}. The poster did not compare with that rule, so its claim to "
    "be best in most metrics is judged against its own five baselines. By that count our "
    f"meta-model wins {mean('ridge', OURS, 'won'):.0f} percent of the metrics.\n\n"
    f"With equal weights, LightGBM's RMSE is already {100 * (1 - boosted / ridge).mean():.1f} "
    "percent below ridge's on average. Trees seem to learn from the inputs what weights would tell "
    f"a linear model. The tuned methods chose a strength of 0 for it in "
    f"{(strengths == 0).sum().sum()} of {strengths.size} cases, which makes them RR."
)

# %% [markdown]
# ## In the poster's metrics
#
# NMAE and NRMSE are the mean absolute error and the root mean squared error, divided by the mean
# load. Skill is the percent by which RMSE is below that of repeating the last known label. The
# poster does not define its metrics, so these conventions are ours.

# %% tags=["hide-input"]
for field, spec, units in [
    ("load", ".4f", "as shares of the mean load"),
    ("solar", ".1f", "with skill in percent, and errors in W/m², or W for the PV array"),
]:
    names = field_of.index[field_of == field]
    columns = {(s, m): values(forecaster, m, s) for s in names for m in METRICS[field]}
    show_table(
        pd.DataFrame(columns),
        f"{field.capitalize()} with {forecaster}, {units}.",
        dict.fromkeys(columns, spec),
    )

# %% [markdown]
# ## Inputs come first
#
# Weights can stand in for an input that is missing. Here is Portugal again, computed now, with and
# without its holiday flags.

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
assert abs(errors.at[0, "Both"] / values("ridge", "RMSE", "Portugal")[OURS] - 1) < 1e-3

# %%
say(
    f"Without the flags, our weights lower RMSE by {gain['Our weights']:.1f} percent. The flags "
    f"alone lower it by {gain['Holidays']:.1f}, and both together by {gain['Both']:.1f}. If you "
    "know the cause of a drift, give it to the model as an input first."
)

# %% tags=["hide-input"]
if trees:
    model = scenarios.small_lightgbm(trees)
    both = {n: portugal.backtest(m, model=model) for n, m in {"RR": RR(), OURS: DDGDA()}.items()}
    found = scenarios.gain(portugal.errors(pd.DataFrame(both)), OURS)
    say(f"With LightGBM and `trees={trees}`, our weights lower RMSE by {found:.1f} percent.")
if arf_rows:
    weeks = min(max(arf_rows // (2 * 168), 1), 52)  # of memory, and then as many of test
    test = predictions["Holidays"][: 168 * weeks]
    early = {name: getattr(portugal, name)[: test.index[-1]] for name in ("t", "X", "y")}
    forest = portugal.backtest(ARF(), **early, memory=weeks, test_start=test.index[0])
    rmse = portugal.errors(pd.DataFrame({"RR": test, "ARF": forest})).iloc[0]
    say(
        f"On the first {len(test):,} test rows, ARF's RMSE is {rmse['ARF']:.0f} kW after learning "
        f"from as many, and RR's is {rmse['RR']:.0f} kW."
    )

# %% [markdown]
# ## Stocks
#
# The conventions are Qlib's. IC is the mean over days of the correlation between predictions and
# labels, and ICIR is that mean over its standard deviation. The portfolio holds five stocks in
# equal parts and replaces at most one a day, paying 0.05% to buy and 0.15% to sell. Its daily
# return $r$ is counted above the mean of all twenty stocks. Ann.Ret. is $238\,\bar r$, Sharpe is
# $\sqrt{238}\,\bar r / \operatorname{std} r$, and MDD is the deepest fall of the running sum of
# $r$.

# %% tags=["hide-input"]
stocks = pd.DataFrame({m: values("ridge", m, "Stocks") for m in METRICS["stocks"]}).dropna()
show_table(stocks, "Twenty stocks, with ridge. Higher is better.", dict.fromkeys(stocks, ".3f"))
say(
    f"RR's own IC is {estimate(table, 'Stocks', 'ridge', 'RR', 'IC'):.3f}, where the poster has "
    f"{POSTER.at['RR', ('stocks', 'IC')]:.3f}. A forecaster that cannot be told from chance puts "
    "no weighting to the test, so twenty stocks say nothing about the poster's claims. A row "
    "that equals RR's is a method that found no gain and chose a strength of 0."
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
