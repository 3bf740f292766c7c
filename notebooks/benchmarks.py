# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Benchmarks
#
# **How long does each call take, and how long does the usual tool take for the same job?**
#
# `python -m benchmarks` times everything on one thread and stores the table that this page shows.
# `python -m benchmarks recipe` remakes one section. A peer always runs on the same input in the
# same run, and the ratio is its time over ours. Short calls report the best of a few repeats.
# Compilation is left out, except under *Starting up*. Nothing was tuned on these inputs.

# %% tags=["parameters"]
digits = 3  # significant digits in the tables
timings = "benchmarks/results/timings.csv"  # the stored table

# %% tags=["hide-input"]
import pandas as pd

from driftbook.study.page import say, show_table, start
from driftbook.study.stored import stored

start()
table = pd.read_csv(stored(timings)).fillna({"peer": "", "note": ""})


def rounded(value):
    return f"{float(f'{value:.{digits}g}'):,.10g}"


def duration(seconds):
    if seconds >= 1:
        unit, scale = "s", 1
    elif seconds >= 1e-3:
        unit, scale = "ms", 1e3
    else:
        unit, scale = "µs", 1e6
    return f"{rounded(seconds * scale)}\N{NO-BREAK SPACE}{unit}"


def section(module, subject):
    rows = table[table.module == module]
    raced = rows.dropna(subset="peer_seconds")
    columns = {
        "Call": rows.door.str.replace(r"(\w+=[^\s,()]+)", r"`\1`", regex=True),
        "Input": rows["size"],
        "Time": rows.seconds.map(duration),
        "Peer": raced.peer + ": " + raced.peer_seconds.map(duration).astype(str),
        "Ratio": (raced.peer_seconds / raced.seconds).map(rounded),
        "Note": rows.note,
    }
    shown = pd.DataFrame(columns).astype(object).fillna("")
    ratio = " The ratio is the peer's time over ours." if len(raced) else ""
    show_table(shown.loc[:, (shown != "").any()], f"Time for {subject}.{ratio}", markdown=True)


# %%
say(
    f"Measured on: {'; '.join(table.machine.unique())}. The groups were timed in separate runs, "
    "and such machines can differ twofold in speed. A ratio to a peer is always from one run."
)

# %% [markdown]
# ## The published recipe
#
# Brownian streams at step 1 and $v_\text{target} = 0.05$. The peer is the same loop on GPy, with
# `DriftKernel`. The fast model grows its Cholesky factor by a row per label, skips the steps
# where only time moves, solves for $v_r$ in closed form, and fits the rest by Newton steps.

# %% tags=["remove-input"]
section("recipe", "one run of the published recipe")

# %% [markdown]
# ## Starting up
#
# Numba compiles the inner loops on first use and keeps the result on disk.

# %% tags=["remove-input"]
section("startup", "the import and the first calls")

# %% [markdown]
# ## Streams, the paper's learners and sweeps
#
# `DEAL.paper` keeps every label, so a label costs $O(n^2)$ and a refit $O(n^3)$.

# %% tags=["remove-input"]
section("learners", "streams, replays and sweeps")

# %% [markdown]
# ## The default learner

# %% tags=["remove-input"]
section("plant", "the default learner's calls")
section("lab", "the two chapters that read a plant's files")

# %% [markdown]
# ## Reading files
#
# pandas is told the format in advance, while `read_table` works it out and checks every cell.

# %% tags=["remove-input"]
section("tables", "reading a file")

# %% [markdown]
# ## Forecasting

# %% tags=["remove-input"]
section("forecast", "fits and backtests")

# %% [markdown]
# The comparison with Qlib needs `torch` and `pyqlib` installed, so it runs only by name:
# `python -m benchmarks qlib_epoch`.

# %% tags=["remove-input"]
section("qlib_epoch", "one training epoch, and for a whole training")

# %% [markdown]
# ## The book
#
# Chapters run three at a time. The first few compile different parts of the package, and the
# rest follow from the longest in this table to the shortest. They share compiled code and sweeps
# through a cache, so the first one to need either pays for it.

# %% tags=["remove-input"]
section("build", "the build and each chapter in it")
