# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Your own data
#
# **Can we halve the lab samples?** A plant's sensors are logged all the time, but its product's
# quality is known only when the lab analyses a sample. Between samples, a model estimates it from
# the sensors. This chapter replays your records with fewer samples, and finds the cheapest way to
# keep that estimate as good as it is today. One of the ways is DEAL, this book's learner, which
# both estimates the quality and chooses when to sample.
#
# The command prints the answer and writes `report.html`, one file that you can mail. It runs as it
# stands on the exports of a simulated reactor. Put in your own files and names. Run it in the
# folder where you [installed driftbook](../start.md).
#
# ```bash
# python -m book.notebook your_data | papermill - report.ipynb \
#   -p path notebooks/example/sensors.csv -p lab notebooks/example/lab.csv \
#   -p time t -p target purity -p delay 4h -p lab_days Mon-Fri -p lab_hours 6-22
# ```

# %% tags=["parameters", "hide-input"]
path = None  # the sensors: a CSV, Excel or Parquet file; None takes the example pair
lab = None  # the lab's results; None takes them from the sensors' file
time = "t"  # the time column, or several to join, such as "Date, Time"
lab_time = None  # the column with the drawing time in the lab's file, if it has another name
reported = None  # the column with the reporting time, which orders corrections; None finds it
drawn_at = None  # the time of day of samples that have only a date, such as "07:00"
inputs = None  # the input columns, as a list or separated by commas; None takes all the others
target = "purity"  # the column that is expensive to measure
delay = 0  # how long a result takes, such as "4h", or a number if time is a number
lab_days = None  # when samples can be drawn, such as "Mon-Fri"; None is every day
lab_hours = None  # the same for hours, such as "6-22" or "7:30-12, 13-17"; None is all day
running = None  # when the plant runs, such as "feed > 50"; None is always
tolerance = 0.05  # how much more error than today's is acceptable, as a share
baseline = None  # the input that holds the plant's existing estimate of the target
bounds = None  # what the target can be, such as "0, 100"; None leaves an end open
spec = None  # what the target should be, such as "75, None"
target_rmse = None  # an error to keep to, in the target's units
budget = None  # at most so many requests in any window, such as "20, 7D"
today = None  # today's rate of samples, such as "14, 7D", if the file has more results than that
n_schedules = 4  # how many rates to compare: today's, a half, a third, and then lower ones
report = "report.html"  # where to write the page; None writes nothing
output = "decisions.csv"  # where to write the decisions; None writes nothing
missing = None  # values that stand for no reading, such as "-200, Bad"
good_quality = None  # the codes of good values in a quality column, if a message asks
repeats = None  # "mean" or "last", for results of one sample that disagree; None leaves them out
categories = None  # inputs that are categories though they look like numbers
held = None  # whether each result is repeated until the next one; None recognises that
dayfirst = None  # whether 01/02/2024 is 1 February, if no date in the file tells
decimal = None  # the decimal mark, if no number in the file tells
timezone = None  # the zone of the plant's clock, such as "Europe/Rome"
sheet = None  # the sensors' worksheet, if several have the columns
lab_sheet = None  # the same for the lab's workbook
encoding = "utf-8"  # the encoding of text files
lab_encoding = None  # that of the lab's file, if it has another
date_format = None  # such as "%y/%m/%d", if the file does not tell
seed = 0  # picks the example plant

# %% [markdown]
# ## The two files
#
# The sensors' file has a time and the inputs, which may have gaps or be text:
#
# ```text
# t,temperature,pressure,flow,humidity,grade
# 2025-09-30 23:00,339.3,217700,0.0363,48,B
# 2025-10-01 00:00,338.4,217700,,45,B
# 2025-10-01 01:00,339.2,215900,0.0371,23,B
# ```
#
# The lab's file has the time at which each sample was **drawn**, and its result:
#
# ```text
# t,purity,reported
# 2025-10-22 13:07,77.71,2025-10-22 17:07
# 2025-10-22 19:12,<75,2025-10-22 23:12
# 2025-10-22 07:08,79.51,2025-10-23 13:08
# ```
#
# Each result is joined to the last sensor row before its sample was drawn. If one file has both,
# leave out `lab`. Exports with one line per tag, with quality columns or with results that the
# historian held or interpolated are read too. [Reading your file](../reference/tables.md) has the
# rules.

# %% tags=["hide-input"]
import tempfile

from driftbook.lab import write_report
from driftbook.plants import export_plant
from driftbook.study.console import tell
from driftbook.study.page import start
from driftbook.study.report import show_parts

start()
is_example = not path
if is_example:
    if lab:
        raise ValueError("lab needs path too: the file with the sensors")
    folder = tempfile.TemporaryDirectory()
    path, lab = export_plant(folder.name, seed)
    delay = delay or "4h"
    timezone = timezone or "Europe/Rome"

found = write_report(
    path,
    lab,
    target=target,
    time=time,
    lab_time=lab_time,
    reported=reported,
    drawn_at=drawn_at,
    inputs=inputs,
    delay=delay,
    lab_days=lab_days,
    lab_hours=lab_hours,
    running=running,
    tolerance=tolerance,
    baseline=baseline,
    bounds=bounds,
    spec=spec,
    target_rmse=target_rmse,
    budget=budget,
    today=today,
    n_schedules=n_schedules,
    report=report,
    output=output,
    missing=missing,
    good_quality=good_quality,
    repeats=repeats,
    categories=categories,
    held=held,
    dayfirst=dayfirst,
    decimal=decimal,
    timezone=timezone,
    sheet=sheet,
    lab_sheet=lab_sheet,
    encoding=encoding,
    lab_encoding=lab_encoding,
    date_format=date_format,
)

if is_example:
    folder.cleanup()
else:
    tell(f"{found}\n\nThe whole report is in {report}." if report else found)

# %% [markdown]
# ## How the question is answered
#
# To cut the samples, we hide results that the plant really has. A method sees the sensors row by
# row, and only the results of the samples that it draws, each after the lab's `delay`. The hidden
# results then show how wrong it was. The measure is the root mean squared error (RMSE): the typical
# distance between an estimate and the lab's result.
#
# Three things could make such a test too kind, and the report guards against each.
#
# - **A weak rival.** Today's error is that of the best usual method on all samples, tuned in
#   hindsight. The usual methods are a moving average of the results, and *practice*: a linear
#   model of the sensors, shifted by its recent errors. They also compete on fewer samples, and may
#   be recommended.
# - **Luck.** Another record, or another run of DEAL, would give another error. So each comparison
#   has a 95% interval, from resampling stretches of the record and runs of the method.
# - **A typing error.** One slipped decimal mark can outweigh all other errors. Results that stand
#   far from what the sensors and their neighbours suggest are listed, and not used as written.
#
# The verdict compares the error on half the samples with today's error plus the `tolerance`,
# which is 5% by default.
#
# | The interval lies | Verdict | What to do |
# |---|---|---|
# | Wholly below that limit, for some method | Yes | Take the recommended rate |
# | Wholly above that limit, for the best method | No | Keep today's rate |
# | Otherwise | Too close to call | Try it, or rerun with a longer record |
#
# There is no verdict if under 30 results can be scored, or if no method clearly beats the results'
# mean. Then export a longer record, or check the inputs and times.
#
# `python -m benchmarks.verdicts` checks these verdicts on 20 simulated plants whose truth is known
# for every hour, with and without typing errors.
#
# ## The answer

# %% tags=["hide-input"]
show_parts(found.summary)

# %% [markdown]
# ## The rest of the report

# %% tags=["hide-input"]
show_parts(found.details)

# %% [markdown]
# ## From a script
#
# The chapter is one call, which takes the chapter's parameters under the same names.
#
# ```python
# from driftbook.lab import write_report
#
# found = write_report(
#     "notebooks/example/sensors.csv", "notebooks/example/lab.csv", target="purity", delay="4h"
# )
# print(found.outcome, found.errors)
# ```
#
# It also writes `decisions.csv`, in the order of the sensors' file. That is one run of DEAL, on
# half the samples or with your `budget` or `target_rmse`. Its columns are the time `t`, the result
# `y`, the estimate `mean` with its `std`, `low` and `high`, and `measured`, which says that DEAL
# asked.
#
# Of a file with over 60,000 rows, about 12,000 are replayed, and those with a result.
# With over 600 samples, DEAL is run only at the reduced rates, which saves time.
#
# To put the learner to work, give [the monitor](monitor.ipynb) a budget: the one that the report
# recommends for DEAL, or a rate of your choice such as `"14, 7D"`.
