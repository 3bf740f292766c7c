"""Figures of replayed runs and of sweeps."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from driftbook.active.learner import Z_95
from driftbook.study.page import BLUE, BROWN, GREEN, GREY, INK, ORANGE, PINK, PURPLE, RED, SKY

#: Each method keeps its colour and marker throughout the book.
_STYLES = {
    "DEAL fixed": (BLUE, "o"),
    "DEAL learned": (SKY, "s"),
    "DEAL learned, spaced": ("#3b1f8f", "h"),
    "CM": (ORANGE, "D"),
    "CM+GP": (GREEN, "P"),
    "Random+GP": (GREY, "X"),
    "CAL": (PURPLE, "d"),
    "CAL, spaced": ("#8e2a6f", "d"),
    "CAL forced": (PURPLE, "*"),
    "CI": (INK, "*"),
    "CE wrong": (RED, ">"),
    "CE missed": (BROWN, "v"),
    "CE offset": (PINK, "^"),
}
COLOUR_OF = {name: colour for name, (colour, _) in _STYLES.items()}
_SPARE = [("#b2182b", "h"), ("#1b7837", "p"), ("#762a83", "<"), ("#8c510a", "8"), ("#01665e", "H")]


def styles(names: Iterable[str]) -> dict[str, tuple[str, str]]:
    """A colour and a marker for each method, be it the book's or a reader's."""
    spare = cycle(_SPARE)
    return {name: _STYLES.get(name) or next(spare) for name in dict.fromkeys(names)}


def plot_run(
    run: pd.DataFrame, ax: Axes | None = None, *, legend: bool = True, **labels: Any
) -> Axes:
    """The truth, the estimate with its 95% band, and the measurements. `labels` go to `ax.set`."""
    ax = ax or plt.gca()
    ax.plot(run["t"], run["y"], color=GREY, linewidth=0.9, label="truth")
    ax.plot(run["t"], run["mean"], color=BLUE, linewidth=1.3, label="estimate")
    if run["std"].notna().any():
        low = run.get("low", run["mean"] - Z_95 * run["std"])
        high = run.get("high", run["mean"] + Z_95 * run["std"])
        ax.fill_between(run["t"], low, high, color=BLUE, alpha=0.18, linewidth=0, label="95% band")
    taken = run[run["measured"]]
    ax.scatter(taken["t"], taken["y"], s=16, color=RED, zorder=3, label="measurement")
    ax.set(**{"xlabel": "time (su)", "ylabel": "y"} | labels)
    if legend:
        legend_above(ax)
    return ax


def plot_curves(
    curves: pd.DataFrame, ax: Axes | None = None, x: str = "measurements", y: str = "rmse"
) -> Axes:
    """One line per method through its settings' means, on logarithmic axes, which omit zeros."""
    ax = ax or plt.gca()
    for name, (colour, marker) in styles(curves["method"]).items():
        curve = curves[(curves["method"] == name) & (curves[y] > 0)]
        line = "-" if len(curve) > 1 else ""
        size = 13 if marker == "*" else 5.5
        ax.plot(curve[x], curve[y], marker + line, label=name, color=colour, ms=size, mew=0)
    ax.set(xlabel="measurements per stream", ylabel="mean RMSE")
    log_axes(ax, "xy")
    return ax


def log_axes(ax: Axes, which: str) -> None:
    """Make the axes named in `which` logarithmic, with plain numbers at the ticks."""
    for name in which:
        ax.set(**{f"{name}scale": "log"})
        ax.autoscale(axis=name)  # type: ignore[arg-type]
        axis = getattr(ax, f"{name}axis")
        low, high = axis.get_view_interval()
        axis.set_major_locator(LogLocator(subs=(1, 3) if high < 300 * low else (1,)))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
        axis.set_minor_formatter(NullFormatter())


def legend_above(ax: Axes, columns: int = 4) -> None:
    """Put this panel's legend above the whole figure, where it hides no data."""
    handles, names = ax.get_legend_handles_labels()
    if ax.legend_:
        ax.legend_.remove()
    ax.figure.legend(handles, names, loc="outside upper center", ncols=columns, columnspacing=1.2)
