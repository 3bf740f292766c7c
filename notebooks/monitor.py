# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The monitor
#
# **Should we draw a sample now?** A scheduler runs this chapter whenever a sample could be drawn.
# It reads two exports: the results from the lab, and the sensors' rows from the plant's
# *historian*. That is the database which logs them, and each of its signals is called a *tag*.
# The chapter then answers "SAMPLE NOW", "No sample now" or "NO ANSWER". This is one of its answers
# for the example plant.

# %% tags=["parameters", "remove-input"]
path = None  # the sensors: a CSV, Excel or Parquet file; None plays three days of the example plant
lab = None  # the lab's results; None takes them from the sensors' file
state = None  # the learner's file, which `DEAL.load` reads; the other files are kept beside it
log = None  # the CSV log; None puts NAME.log.csv beside the state
now = None  # the time of this run, such as "2025-12-22 07:05"; None reads the machine's clock
time = "t"  # the time column, or several to join, such as "Date, Time"
lab_time = None  # the column with the drawing time in the lab's file, if it has another name
reported = None  # the column with the reporting time; None looks for a name such as "reported"
drawn_at = None  # the time of day of samples that have only a date, such as "07:00"
target = "purity"  # the column that is expensive to measure
budget = None  # at most so many requests in any window, such as "8, 7D"; kept until "off"
target_rmse = None  # the error to keep to; kept until "off"
max_gap = None  # the longest time without a request, such as "4D"; kept until "off"
baseline = None  # the column with the plant's own estimate of the target; kept until "off"
bounds = None  # what the target can be, such as "0, 100" or "0, None"; kept until "off"
spec = None  # what the target should be, such as "78, None"; kept until "off"
inputs = None  # the input columns; kept until "off". Without it, all other columns are inputs
running = None  # when the plant runs, such as "flow > 0.01"; kept until "off"
repeats = None  # "mean" or "last", for results that share a drawing time; kept until "off"
lab_days = None  # when samples can be drawn, such as "Mon-Fri"; None is every day
lab_hours = None  # the same for hours, such as "6-22" or "7:30-12, 13-17"; None is all day
max_age = None  # how old the newest row may be, such as "6h"; None is three steps, or an hour
max_wait = None  # how long a request may go unanswered before an alarm; None is three days
missing = None  # values that stand for no reading, such as "-200, Bad"
good_quality = None  # the codes of good values in a quality column, such as "0, 64"
categories = None  # inputs that are categories though they look like numbers
held = None  # whether each result is repeated until the next one; None recognises that
dayfirst = None  # whether 01/02/2024 is 1 February, if no export so far has told
decimal = None  # the decimal mark, if no export so far has told
timezone = None  # the zone of the plant's clock, such as "Europe/Rome"
sheet = None  # the sensors' worksheet, if several have the columns
lab_sheet = None  # the same for the lab's file
encoding = "utf-8"  # the encoding of text files
lab_encoding = None  # that of the lab's file, if it differs
date_format = None  # such as "%y/%m/%d", if the file does not tell
seed = 0  # picks the example plant

# %% tags=["remove-input"]
from dataclasses import replace

from driftbook.study.console import tell
from driftbook.study.monitor_days import play_days
from driftbook.study.page import BLUE, INK, ORANGE, say, show, start

start()
settings = {
    "budget": budget,
    "target_rmse": target_rmse,
    "max_gap": max_gap,
    "baseline": baseline,
    "bounds": bounds,
    "spec": spec,
    "inputs": inputs,
    "running": running,
    "repeats": repeats,
}
reading = {
    "time": time,
    "lab_time": lab_time,
    "reported": reported,
    "drawn_at": drawn_at,
    "missing": missing,
    "good_quality": good_quality,
    "categories": categories,
    "held": held,
    "dayfirst": dayfirst,
    "decimal": decimal,
    "timezone": timezone,
    "sheet": sheet,
    "lab_sheet": lab_sheet,
    "encoding": encoding,
    "lab_encoding": lab_encoding,
    "date_format": date_format,
}
is_example = not (path or lab or state)
if is_example:
    days = play_days(seed, **settings | {"budget": budget or "8, 7D"})
    requests = [answer for answer in days.answers if answer.sample]
    shown = replace((requests or days.answers)[-1], notes=[])
    print(shown)

# %% [markdown]
# The estimate is what a sample drawn now would probably read. The RMSE, or root mean squared error,
# says how far such estimates have lately been from the lab's results.
#
# ## Schedule it
#
# Save this script as `/srv/purity/monitor.sh`, with your own folders and column names. The budget
# allows at most 8 requests in any 7 days.
#
# ```bash
# set -e
# cd /srv/driftbook
# . .venv/bin/activate
# python -m book.notebook monitor | papermill - /srv/purity/last.ipynb \
#   -p path /srv/purity/sensors.csv -p lab /srv/purity/lab.csv \
#   -p time t -p target purity -p lab_days Mon-Fri -p lab_hours 6-22 \
#   -p budget "8, 7D" -p state /srv/purity/purity.json
# ```
#
# This line of a crontab runs it at five past every hour. On Windows, use the Task Scheduler.
#
# ```text
# 5 * * * * sh /srv/purity/monitor.sh
# ```
#
# Give the first run all the history that you have. After that the sensors' export need only reach
# back to the previous run, and it may overlap. Export all the lab's results every time if you can.
# [Your own data](your_data.ipynb) shows the two files,
# [Reading your file](../reference/tables.md) has the layouts that work, and
# [Notebook parameters](../reference/parameters.md) lists every option.
#
# The first run needs a `budget`, a `target_rmse` or both. Parameters that are marked *kept* are
# remembered. Give the others, such as `lab_hours`, in every run.
#
# You can try it on the example files first. They end in the past, so `now` sets the clock back.
# That is no backtest: a result drawn before `now` counts even if it was reported later.
#
# ```bash
# python -m book.notebook monitor | papermill - monitor.ipynb \
#   -p path notebooks/example/sensors.csv -p lab notebooks/example/lab.csv \
#   -p time t -p target purity -p budget "8, 7D" \
#   -p state purity.json -p now "2025-12-22 22:05"
# ```
#
# ## Three days in service
#
# The example plant starts with three weeks of routine samples. Then the monitor runs three times a
# day, and the lab draws a sample only when it is asked.

# %% tags=["hide-input"]
if is_example:
    import matplotlib.dates as mdates
    import matplotlib.pyplot as plt

    _, axes = plt.subplots()
    rows = days.estimates
    axes.fill_between(rows.t, rows.low, rows.high, color=BLUE, alpha=0.2, lw=0, label="95% band")
    axes.plot(rows.t, rows.estimate, color=BLUE, label="Estimate")
    for number, request in enumerate(requests):
        axes.axvline(request.t, color=ORANGE, label=None if number else "Request")
    axes.plot(days.results.t, days.results.purity, "o", color=INK, label="Lab result")
    axes.xaxis.set_major_formatter(mdates.DateFormatter("%a\n%H:%M"))
    axes.set(ylabel="Purity (%)")
    axes.legend(ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1))
    show(
        f"The monitor asked for a sample in {len(requests)} of its {len(days.answers)} runs. It "
        "estimated the purity for every sensor row, also between the runs. A result reaches it "
        "some hours after the sample was drawn.",
        "The estimated purity over three days with its band, the requests, and the lab's results.",
    )

# %% [markdown]
# ## The three answers
#
# | Answer | When |
# |---|---|
# | SAMPLE NOW | A sample is worth its cost. Each request is announced once. |
# | No sample now | It is not, or the lab is closed, or `running` says that the plant is stopped. |
# | NO ANSWER | The newest row is too old, or the sensors have stopped changing. |
#
# A monitor that trusted its newest row would go on answering after the export had broken. So each
# run compares that row's time with `now`. Here it reads the example's last exports a day later.

# %% tags=["remove-input"]
if is_example:
    print(replace(days.stale, notes=[]))

# %% [markdown]
# Such a run still takes in its data, and exits normally. Bad parameters or an unreadable export
# end a run with an error code, and then no file has changed.
#
# A line that starts with "ALARM" needs somebody to act. There is one for each of these:
#
# - A request has had no result for three days.
# - The learner doubts something, such as a tenfold typo, a jump or a stuck tag.
# - Results for one drawing time disagree, or a result is outside the `bounds`.
# - A row or a result is dated ahead, or a tag has no values any more.
# - The `target_rmse` is being missed.
#
# ## What a run leaves
#
# With `state` set to `purity.json`, the folder holds five files.
#
# | File | For | Holds |
# |---|---|---|
# | `purity.answer.json` | Scripts | The last run's answer |
# | `purity.estimates.csv` | The historian | An estimate for every sensor row |
# | `purity.log.csv` | People | A line for every run that had news |
# | `purity.json` | Python | The learner, which `DEAL.load` reads |
# | `purity.archive.sqlite` | Your backup | What the exports said, and what was asked |
#
# A script should check the exit code, and then read `sample` and `alarms` from the first file.
# [The monitor's files](../reference/archive.md) describes all five.
#
# ## Why the order of events does not matter
#
# Real exports are untidy. Rows come late, results are corrected, and a run may be killed halfway.
# A monitor that patched its learner with each piece of news would need a rule for every case.
#
# This one keeps the facts instead. Each run adds the exports to the archive, teaches the archive to
# a new learner, and asks that learner about the newest row. The estimate therefore depends only on
# what is known now, and not on when it became known.

# %% tags=["remove-input"]
if is_example:
    say(
        f"After its {len(days.answers)} runs, the example's monitor estimates "
        f"{days.answers[-1].estimate:.3f}. A new monitor that gets the same facts in a single run "
        f"estimates {days.at_once.estimate:.3f}."
    )

# %% [markdown]
# | If | Then |
# |---|---|
# | A result is sent again | It counts once. |
# | A result or a sensor value changes | The new value replaces the old. |
# | A result is blank | It is withdrawn. |
# | A complete lab export lacks a result | It is withdrawn. |
# | A shorter lab export lacks a result | It stays, because the export may have been cut. |
# | A result has no sensor row yet | It waits for one. |
# | A tag is new, or comes back to life | It is an input from then on. |
# | You give another `budget` | It holds from this run on. |
#
# A lab export is *complete* if it reaches back to the first archived result, and repeats at least
# half of the archived ones. If you must cut it, cut it by reporting time. A cut by drawing time
# loses every result that comes late.
#
# ## From your own script
#
# The chapter is one call, and a script can make it without Jupyter.
#
# ```python
# from driftbook.lab import run_monitor
#
# answer = run_monitor(
#     "sensors.csv", "lab.csv", state="purity.json", target="purity", budget=(8, "7D")
# )
# if answer.sample or answer.alarms:
#     print(answer)
# ```
#
# The folded cell below makes that call with this chapter's parameters.

# %% tags=["hide-input"]
from driftbook.lab import run_monitor

if not is_example:
    answer = run_monitor(
        path,
        lab,
        state=state,
        log=log,
        target=target,
        now=now,
        lab_days=lab_days,
        lab_hours=lab_hours,
        max_age=max_age,
        max_wait=max_wait,
        **settings,
        **reading,
    )
    tell(answer)
