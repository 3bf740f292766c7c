"""The one call that goes from a plant's exports to its report."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from driftbook import DEAL
from driftbook.checks import count, positive
from driftbook.lab.exports import read_exports
from driftbook.lab.hours import is_open
from driftbook.lab.report.comparison import Comparison, compare
from driftbook.lab.report.history import prepare
from driftbook.lab.report.page import Part, as_html
from driftbook.lab.report.sections import Writer
from driftbook.lab.settings import read_budget, read_limits
from driftbook.tables.options import number_or_text
from driftbook.tables.outputs import check_output, write_output
from driftbook.times import read_span


@dataclass
class Report:
    """A finished report. Printing it gives the summary.

    Attributes
    ----------
    outcome
        Whether half the samples would do: "yes", "no", "tie", "too few results" or "no signal".
    errors
        One line per method and rate: method, samples, and the rmse with its low and high end.
    decisions
        One run of DEAL, as `replay` gives it, in the order of the sensors' file.
    summary, details
        The paragraphs, tables and figures of the HTML page: its answer, and the rest.
    """

    outcome: str
    errors: pd.DataFrame
    decisions: pd.DataFrame
    summary: list[Part]
    details: list[Part]
    comparison: Comparison

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.summary))


def write_report(
    path: Any,
    lab: Any = None,
    *,
    target: Any,
    delay: Any = 0,
    lab_days: Any = None,
    lab_hours: Any = None,
    tolerance: Any = 0.05,
    today: Any = None,
    n_schedules: int = 4,
    target_rmse: float | None = None,
    budget: Any = None,
    baseline: Any = None,
    bounds: Any = None,
    spec: Any = None,
    report: Any = "report.html",
    output: Any = "decisions.csv",
    **reading: Any,
) -> Report:
    """Find how few lab samples would keep today's error, and write that up. Needs Matplotlib.

    Parameters
    ----------
    path, lab, target, **reading
        The exports and how to read them, as in `read_exports`.
    delay
        How long a result takes, such as "4h".
    lab_days, lab_hours
        When samples can be drawn, such as "Mon-Fri" and "6-22".
    tolerance
        How much more error than today's is acceptable, as a share or as text like "5%".
    today
        Today's rate, such as (14, "7D"), if the file has more results than that.
    n_schedules
        How many rates to compare: today's, a half, a third, and then lower ones.
    target_rmse, budget
        Settings of `DEAL` to try besides those rates.
    baseline, bounds, spec
        As in `DEAL`. The baseline is also a rival.
    report, output
        Where to write the HTML page and the decisions. None writes nothing.
    """
    sources = [path, lab]
    files = [check_output(file, sources) for file in (report, output) if file]
    if len(set(files)) < len(files):
        raise ValueError("report and output must be two different files")
    if count("n_schedules", n_schedules) < 3:
        raise ValueError(f"n_schedules must be at least 3, got {n_schedules}")
    tolerance = _read_tolerance(tolerance)
    baseline = None if baseline in (None, "") else str(baseline)
    settings = {
        "target_rmse": target_rmse,
        "budget": read_budget(budget),
        "baseline": baseline,
        "bounds": read_limits("bounds", bounds),
        "spec": read_limits("spec", spec),
    }
    settings = {name: value for name, value in settings.items() if value is not None}
    trial_settings: dict[str, Any] = {"budget": (1, 1)} | settings
    DEAL(**trial_settings)  # refuses bad settings before any file is read

    exports = read_exports(path, lab, target=target, baseline=baseline, **reading)
    delay = number_or_text(delay or 0)
    read_span("delay", delay, timestamps=exports.t.dtype.kind == "M")
    opened = is_open(exports.results.t, lab_days, lab_hours, reading.get("timezone"))
    history = prepare(exports, opened, delay, today, baseline, settings.get("bounds"))
    comparison = compare(history, settings, tolerance, n_schedules)

    writer = Writer(comparison, exports, str(target))
    summary = writer.summary()
    details = writer.details()
    decisions = _decisions(comparison)
    if output:
        write_output(output, decisions, sources)
    if report:
        write_output(report, as_html(summary + details), sources)
    errors = pd.DataFrame(
        {"method": each.trial.method, "samples": each.trial.samples}
        | dict(zip(("rmse", "low", "high"), map(float, each.rmse), strict=True))
        for each in comparison.scores
    )
    return Report(comparison.verdict.outcome, errors, decisions, summary, details, comparison)


def _decisions(comparison: Comparison) -> pd.DataFrame:
    """DEAL's first run, with an empty line for each row of a stopped plant."""
    run = comparison.chosen.trial.replayed
    stopped = comparison.history.stopped
    if len(stopped):
        run = pd.concat([run, pd.DataFrame({"t": stopped, "measured": False})])
    return run.sort_index()


def _read_tolerance(tolerance: Any) -> float:
    text = str(tolerance).strip()
    number = positive("tolerance", number_or_text(text.removesuffix("%")), or_zero=True)
    if text.endswith("%"):
        return number / 100
    if number >= 1:
        raise ValueError(f"tolerance is a share, such as 0.05 or '5%'; got {tolerance!r}")
    return number
