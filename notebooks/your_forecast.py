# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Your own forecast
#
# **Would weighting the past help your forecaster, and which weights should you use next?** Give
# this chapter a CSV, Excel or Parquet file with a time, some inputs and a label. It replays your
# history with each method and compares them. Then it writes the forecasts that it made, and the
# best method's training weights for the next period.
#
# ```bash
# python -m book.notebook your_forecast |
#   papermill - report.ipynb -p path demand.csv -p time Time \
#     -p inputs Temperature -p target Demand -p period 7D -p horizon 1D \
#     -p calendar True -p lags "1D, 7D" -p holidays AU-VIC -p output results
# ```
#
# Each row's inputs must be things that you know when you make its forecast. An input that is
# measured together with the label will flatter every method. A *period* is the time between
# retrainings. Bring at least 55 periods, and two and a half years if the drift follows the seasons.
# Without a `path`, the chapter runs on the book's electricity data.

# %% tags=["parameters"]
path = ""  # your CSV, Excel or Parquet file; empty for the book's electricity data
time = "t"  # the time column, or several to join, separated by commas
target = "load"  # the column to forecast
inputs = ""  # the input columns, separated by commas; empty for all others
calendar = False  # whether to add the time of day and the weekday as inputs
lags = ""  # add the label from this long ago as inputs, such as "1D, 7D"; none below the horizon
holidays = ""  # add the public holidays of this country or region as inputs, such as PT or AU-VIC
period = "7D"  # time between retrainings; a number if your times are numbers
horizon = "1D"  # how long after its time a label becomes known
memory = 104  # how many periods the forecaster trains on
forecaster = "ridge"  # ridge; hourly, for one ridge an hour of the day; or lightgbm, which is slow
weights_from = "best"  # whose weights to write, if they gain: best, or a name from the table
output = ""  # folder for comparison.csv, forecasts.csv and weights.csv; empty to write nothing
missing = None  # a number or word that stands for no value, or a list of them
dayfirst = None  # whether 01/02/2024 is 1 February, if the file does not tell
date_format = None  # such as "%y/%m/%d", if the file does not tell
decimal = None  # the decimal mark, if the file does not tell
timezone = None  # the zone of the file's clock, such as Europe/Rome
sheet = None  # the worksheet, if several have the columns
encoding = "utf-8"  # of a text file

# %% tags=["hide-input"]
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from driftbook.forecast import RR
from driftbook.forecast.rolling import TooLittleHistory
from driftbook.study import scenarios
from driftbook.study.forecast_plots import draw_gains
from driftbook.study.page import BLUE, say, show, show_table, start, verbatim
from driftbook.tables.options import listed
from driftbook.tables.outputs import check_output, write_output
from driftbook.tables.records import read_record
from driftbook.times import read_span

start()
methods = scenarios.fast_methods()
weighting = [name for name in methods if name != "Condor"]
if weights_from not in ["best", *weighting]:
    raise ValueError(f"weights_from must be best or one of {weighting}, got {weights_from!r}")
if forecaster not in ("ridge", "hourly", "lightgbm"):
    raise ValueError(f"forecaster must be ridge, hourly or lightgbm, got {forecaster!r}")
if forecaster != "ridge":
    del methods["Condor"]  # it brings its own models
names = ("comparison", "forecasts", "weights") if output != "" else ()
files = {name: Path(str(output), f"{name}.csv") for name in names}
for file in files.values():
    check_output(file, sources=[path])

# %% [markdown]
# ## Read the file
#
# Rows with a missing input are left out. Rows with a missing label are forecast, but not trained
# on or scored. A column of words becomes one flag for each word. Times may repeat, as they do when
# one file holds several sites; a lag is then the mean label of a time.

# %% tags=["hide-input"]
with tempfile.TemporaryDirectory() as folder:
    source = path or Path(folder, "electricity.parquet")
    if not path:
        example = scenarios.electricity()
        example.X.assign(load=example.y).reset_index().to_parquet(source)
    record = read_record(
        source,
        time,
        inputs,
        target,
        categories=True,
        missing=missing,
        dayfirst=dayfirst,
        date_format=date_format,
        decimal=decimal,
        timezone=timezone,
        sheet=sheet,
        encoding=encoding,
    )
for note in record.notes:
    say(verbatim(note))

stamped = record.t.dtype.kind == "M"
if (calendar or holidays) and not stamped:
    raise ValueError("calendar and holidays need timestamps, but the times are numbers")
period = read_span("period", period, timestamps=stamped)
horizon = read_span("horizon", horizon, timestamps=stamped)
parts = [record.x]
if calendar:
    parts.append(scenarios.calendar_inputs(record.t))
if holidays:
    parts.append(scenarios.holiday_inputs(record.t, str(holidays)))
for lag in listed(lags):
    span = read_span("lags", lag, timestamps=stamped)
    if span < horizon:
        raise ValueError(f"a lag of {lag} is below the horizon, so that label is not yet known")
    parts.append(scenarios.known_label(record.t, record.y, span).rename(f"lag {lag}"))
X = pd.concat(parts, axis=1)
if X.columns.empty:
    raise ValueError("there are no inputs; add columns to the file, or set calendar or lags")
complete = X.notna().all(axis=1)
if not complete.any():
    raise ValueError(f"no row has all its inputs; {X.isna().sum().idxmax()!r} lacks the most")
t = record.t[complete]
X = pd.get_dummies(X[complete])
y = record.y[complete]
has_hours = stamped and t.dt.hour.nunique() > 1
if forecaster == "hourly" and not has_hours:
    raise ValueError("forecaster=hourly needs timestamps at more than one hour of the day")
scenario = scenarios.Scenario(t, X, y, period, horizon, memory)
equal = RR().fit(t, X, y, period=period, horizon=horizon, memory=memory)

# %%
say(
    f"There are {len(t):,} rows with {X.shape[1]} inputs, from {t.min()} to {t.max()}. Of those, "
    f"{y.isna().sum():,} have no label. Another {(~complete).sum():,} were left out for a missing "
    "input."
)

# %% [markdown]
# ## Compare the methods
#
# [The baselines](ddgda_baselines.ipynb) and [both forms of DDG-DA](ddgda_method.ipynb) retrain at
# the same moments on the same labels. They are tuned on the first 62% of the periods and scored on
# the rest. The adaptive random forest (ARF) is left out for its running time.
#
# - *RR* is rolling retraining with equal weights, which the others have to beat.
# - *GF-Lin* and *GF-Exp* forget old rows gradually. *Same season* favours rows from the same time
#   of year, week or day. A row that equals RR's is a method that found no gain, and kept equal
#   weights.
# - *Condor* averages linear models from earlier periods.
# - *Persistence* repeats the last known label.
# - *RR, hourly* fits one ridge regression for each hour of the day, if your times have hours.
# - *MAE* is the mean absolute error, and *RMSE* is the root mean squared error.
# - *Skill* is the percent by which RMSE is below that of persistence. *Gain* is the percent by
#   which it is below RR's.


# %% tags=["hide-input"]
def forecasts_of(method):
    if forecaster == "hourly":
        return scenario.backtest_by_hour(method)
    if forecaster == "lightgbm":
        from lightgbm import LGBMRegressor

        return scenario.backtest(method, model=LGBMRegressor(verbose=-1))
    return scenario.backtest(method)


predictions = {}
for name, method in methods.items():
    try:
        predictions[name] = forecasts_of(method)
    except TooLittleHistory as error:
        if name in ("RR", weights_from):
            raise
        say(f"*{name}* is left out: {error}.")
if forecaster == "ridge" and has_hours:
    predictions["RR, hourly"] = scenario.backtest_by_hour(RR())
predictions = pd.DataFrame(predictions)
predictions.insert(0, "Persistence", scenario.persistence())

mae = scenario.errors(predictions, "MAE")
rmse = scenario.errors(predictions, "RMSE")
gains = {name: scenarios.gain(rmse, name) for name in predictions}
tested = t[predictions.index][y.notna()]
periods = ((tested - tested.min()) // period).nunique()
needed = 5 * scenarios.BLOCK
if periods < needed:
    gains = {name: gain._replace(low=np.nan, high=np.nan) for name, gain in gains.items()}
skill = {name: scenarios.gain(rmse, name, "Persistence").value for name in predictions}
comparison = pd.DataFrame({"MAE": mae.iloc[0], "RMSE": rmse.iloc[0], "Skill": skill})
comparison[["Gain over RR (%)", "95% from", "95% to"]] = np.array(list(gains.values()), float)
show_table(
    comparison,
    f"Errors in the target's units, on the {len(tested):,} labelled rows from {tested.min()} on.",
    {"MAE": ".4g", "RMSE": ".4g"} | dict.fromkeys(comparison.columns[2:], "z.1f"),
)

# %%
draw_gains(plt.gca(), {name: gains[name] for name in predictions.columns[1:]})
show(
    "Each method's gain over equal weights, with its 95% interval if the test is long enough.",
    "Gains in RMSE by method, as points with horizontal intervals around a line at zero.",
)

# %%
clear = [name for name in weighting if name in gains and gains[name].low > 1e-6]
best = comparison["RMSE"].idxmin()
say(f"The lowest RMSE is that of **{best}**.")
if best == "Persistence":
    say("No model beats repeating the last label, so give the models that label with `lags`.")
if "RR, hourly" in gains and gains["RR, hourly"].low > 0:
    say(
        f"One ridge for each hour gains {gains['RR, hourly'].value:.1f} percent with no weights at "
        "all. Rerun with `-p forecaster hourly` to see what weights add to that."
    )
if periods < needed:
    say(f"It takes {needed} test periods to tell a gain from chance, and you have {periods}.")
elif clear:
    say(f"Weighting pays on this data. The gain stands clear of zero for: {'; '.join(clear)}.")
else:
    say("No weighting's gain stands clear of zero, so equal weights are a fair choice.")

# %% [markdown]
# ## Weights for the next period
#
# Of the weightings whose gain stands clear of zero, we take the one with the lowest RMSE. To take
# another, name it in `weights_from`. Without a clear gain, the weights are equal.
#
# Pass them as `sample_weight` when you fit the same kind of forecaster. Rows that are incomplete,
# or older than the memory, get 0.

# %%
supported = [name for name in clear if weights_from in ("best", name)]
exported = comparison.loc[supported, "RMSE"].idxmin() if supported else "RR"
method = equal if exported == "RR" else methods[exported].advance(t, X, y)
weight = pd.Series(method.sample_weight(t), t.index).where(y.notna(), 0)
weights = pd.DataFrame({"t": record.t, "weight": weight}).fillna({"weight": 0}).sort_index()

forecasts = pd.DataFrame({"t": t, "label": y}).join(predictions, how="inner").sort_index()
tables = {
    "comparison": comparison.reset_index(names="method"),
    "forecasts": forecasts,
    "weights": weights,
}
for name, file in files.items():
    write_output(file, tables[name], sources=[path])

# %%
shown = y.notna() & (t >= t[weight > 0].min())
plt.figure(figsize=(7, 2.8))
plt.fill_between(t[shown], weight[shown], step="post", color=BLUE, lw=0)
plt.gca().set(xlabel="Time of the row", ylabel="Weight", ylim=(0, None))
plt.gcf().autofmt_xdate()
show(
    f"The weight of each row for the period after the last label, from *{exported}*.",
    "Training weights over the rows in memory, constant within each period.",
)

# %%
if exported != "RR":
    say(f"The weights are those of **{exported}**, which gained {gains[exported]:.1f} percent.")
elif weights_from == "best":
    say("No weighting showed a clear gain, so the weights are **RR's**: all equal.")
elif weights_from != "RR":
    say(f"*{weights_from}* showed no clear gain, so the weights are **RR's**: all equal.")
lowest = comparison["RMSE"].filter(weighting).idxmin()
if weights_from == "best" and lowest != exported:
    say(f"*{lowest}* had a lower RMSE, but its gain could be chance.")
say(
    f"The weights are worth {weight.sum() ** 2 / (weight**2).sum():,.0f} equally weighted rows, "
    f"of the {(weight > 0).sum():,} that have any weight."
)

# %% [markdown]
# ## The files
#
# Set `output` to a folder to get three CSV files.
#
# | File | Holds |
# |---|---|
# | `comparison.csv` | The table of errors above |
# | `forecasts.csv` | Each tested row's time and label, and every method's forecast for it |
# | `weights.csv` | A weight for each row that has a time |
#
# The rows of the last two are in your file's order.
