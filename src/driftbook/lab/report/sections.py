"""The report's words and tables, section by section."""

import math
from typing import Any

import numpy as np
import pandas as pd

from driftbook.intervals import Estimate
from driftbook.lab.exports import Exports
from driftbook.lab.report import charts
from driftbook.lab.report.comparison import Comparison
from driftbook.lab.report.page import Bullets, Heading, Paragraph, Part, Picture, Table
from driftbook.lab.report.trials import AVERAGE, BASELINE, OURS, PRACTICE
from driftbook.lab.report.verdict import NO, NO_SIGNAL, TIE, TOO_FEW, YES, Score, ties
from driftbook.metrics import rms

_IN_PROSE = {
    OURS: "DEAL",
    PRACTICE: "practice",
    AVERAGE: "a moving average",
    BASELINE: "the baseline",
}
_MOST_LISTED = 10
_MOST_FINDINGS = 5


class Writer:
    """Puts one comparison into words."""

    def __init__(self, comparison: Comparison, exports: Exports, target: str) -> None:
        self.comparison = comparison
        self.history = comparison.history
        self.scorer = comparison.scorer
        self.verdict = comparison.verdict
        self.exports = exports
        self.target = target
        self.period = "week" if self.history.is_dated else "twentieth"
        size = 2 * self.verdict.today.rmse.value + 1e-6 * np.nanstd(self.history.y)
        self.digits = f",.{max(2 - math.floor(math.log10(size)), 0)}f"

    def summary(self) -> list[Part]:
        """The answer, the suspect results, and every error."""
        answer: list[Part] = [self._verdict(), *self._recommendation()]
        own = self._own_settings()
        target_rmse = self.comparison.settings.get("target_rmse")
        is_missed = target_rmse and self.comparison.chosen.rmse.value > target_rmse
        answer = own + answer if is_missed else answer + own
        if not self.history.delay and self.exports.results.reported.notna().any():
            text = "Results were taken to be known at once, although the file has reporting times."
            answer.append(Paragraph(f"{text} Give delay for a fair test."))
        return [*answer, *self._suspects(), self._errors()]

    def details(self) -> list[Part]:
        """Everything after the summary."""
        return [
            *self._methods(),
            *self._on_half(),
            *self._off_spec(),
            *self._drivers(),
            *self._picks(),
            Heading("What this cannot show"),
            Bullets(self._limits()),
            *self._what_was_read(),
        ]

    # The summary

    def _verdict(self) -> Paragraph:
        verdict = self.verdict
        lead = {
            YES: "Yes: half the samples are enough.",
            NO: "No: half the samples would cost accuracy.",
            TIE: "Too close to call: the record cannot tell whether half the samples are enough.",
            TOO_FEW: f"{len(self.scorer.y)} scored results are too few to tell if half would do.",
            NO_SIGNAL: "Not on this record: no method does clearly better than the results' mean.",
        }[verdict.outcome]
        best = verdict.best_half
        samples = f"{'an assumed' if self.history.is_assumed else 'all'} {self.history.samples:,}"
        text = (
            f"Today's error in {self.target} is {verdict.today.rmse.value:{self.digits}}: that of "
            f"the best usual method, {_name(verdict.today)}, on {samples} samples. The best "
            "method on half is "
            f"{_name(best)}, with {best.trial.samples:,} samples. Its error is "
            f"{_change(best.over(verdict.today))}."
        )
        return Paragraph(text + self._ties(best), lead)

    def _ties(self, score: Score) -> str:
        tied = ties(score, self.comparison.scores)
        return f" It ties with {' and '.join(map(_name, tied))}." if tied else ""

    def _recommendation(self) -> list[Part]:
        verdict = self.verdict
        if verdict.outcome in (TOO_FEW, NO_SIGNAL):
            return []
        goal = f"within {100 * verdict.tolerance:g}% of today's error"
        proven, likely = verdict.proven, verdict.likely
        if proven:
            lead = f"Recommended: {self._way(proven)}."
            text = (
                f"Of those tried, it is the cheapest way that surely stays {goal}. Its error is "
                f"{_change(proven.over(verdict.today))}."
            )
            text += self._ties(proven) if proven is not verdict.best_half else ""
            if likely and likely.trial.divisor != proven.trial.divisor:
                text += f" Even {self._way(likely)} may do, but the record cannot prove it."
        elif likely:
            lead = f"Worth a trial: {self._way(likely)}."
            text = (
                f"Of those tried, it is the cheapest way that probably stays {goal}. The record "
                "cannot prove it."
            )
        else:
            lead = "Recommended: keep today's rate."
            text = f"No cheaper way that was tried is likely to stay {goal}."
            ours = self.comparison.deal(1)
            gain = ours.over(verdict.today)
            if ours.trial.divisor == 1 and gain.high < 1:
                text += f" At that rate, DEAL's error is {_change(gain)}."
        return [Paragraph(text, lead)]

    def _way(self, score: Score) -> str:
        trial = score.trial
        if not trial.samples:
            return "the baseline alone"
        way = f"{_name(score)} on {trial.samples:,} samples"
        if trial.budget:
            return f'{way}, with budget "{trial.budget[0]}, {trial.budget[1]}"'
        return f"{way}, 1 in {trial.divisor} of today's"

    def _own_settings(self) -> list[Part]:
        chosen, settings = self.comparison.chosen, self.comparison.settings
        if chosen.trial.divisor is not None:
            return []
        text = (
            f"DEAL took {chosen.trial.samples:,} samples, and its error was "
            f"{chosen.rmse:{self.digits}}. That is {_change(chosen.over(self.verdict.today))}."
        )
        target = settings.get("target_rmse")
        if not target:
            return [Paragraph(text, "With your budget:")]
        excess = chosen.rmse.value / target
        if excess <= 1:
            outcome = "met"
        elif excess <= 1.2:
            outcome = "missed narrowly"
        else:
            outcome = "missed"
        enough = [each for each in self.comparison.scores if each.rmse.value <= target]
        if enough:
            cheapest = min(enough, key=lambda each: each.trial.samples)
            text += f" The cheapest fixed rate that met it was {self._way(cheapest)}."
        else:
            text += f" No method met it, with up to {self.history.samples:,} samples."
        return [Paragraph(text, f"The target RMSE of {target:g} was {outcome}:")]

    def _suspects(self) -> list[Part]:
        suspects = self.history.suspects
        if suspects.empty:
            return []
        worst = (suspects.result - suspects.expected).abs().nlargest(_MOST_LISTED).index
        shown = suspects.loc[worst].sort_index()
        cells = {
            "Drawn": shown.t.map(_time),
            "Result": shown.result.map("{:g}".format),
            "Expected": shown.expected.map(lambda value: f"{value:{self.digits}}"),
            "Here it is": [f"read as {m:g}" if np.isfinite(m) else "left out" for m in shown.meant],
        }
        listed = f" These are the {len(shown)} furthest off." if len(shown) < len(suspects) else ""
        caption = (
            f"Suspect results: {len(suspects):,}.{listed} Neither the sensors nor the neighbouring "
            "results bear them out, so no method learns from them as written or is scored on them. "
            "Check them: each is a mistake, or an upset that only the lab saw."
        )
        return [Table(pd.DataFrame(cells), caption)]

    def _errors(self) -> Table:
        rows: dict[str, dict[str, str]] = {}
        for score in self.comparison.scores:
            label = self._rate(score.trial.divisor)
            rows.setdefault(label, {"Samples": label})
            rows[label][score.trial.method] = f"{score.rmse:{self.digits}}"
        cells = pd.DataFrame(rows.values())
        return Table(
            cells[["Samples", *(method for method in _IN_PROSE if method in cells)]].fillna("–"),
            f"Root mean squared error (RMSE) in the units of {self.target}, with 95% intervals. "
            f"The results themselves have a standard deviation of "
            f"{self.scorer.y.std():{self.digits}}.",
        )

    def _rate(self, divisor: int | None) -> str:
        if divisor is None:
            return "No samples"
        names = {1: "Assumed" if self.history.is_assumed else "Today", 2: "Half", 3: "A third"}
        return f"{names.get(divisor, f'1 in {divisor}')}: {round(self.history.samples / divisor):,}"

    # The details

    def _methods(self) -> list[Part]:
        methods = [
            "DEAL is this book's learner. It gets the rate as a budget and picks its own samples, "
            "as in the monitor. It may leave some of the budget unspent.",
            "Practice is the usual soft sensor: a linear model of the sensors, shifted by its "
            "recent errors.",
            "A moving average uses the recent results, and no sensor.",
        ]
        if "baseline" in self.comparison.settings:
            methods.append("The baseline is the plant's estimate, shifted by its recent errors.")
        runs = len(self.comparison.deal(2).errors)
        return [
            Heading("What was compared"),
            Bullets(methods),
            Paragraph(
                "The rivals sample on an even schedule, and each is shown at its best setting in "
                "hindsight. Today's error is that of the best rival on all samples. Every "
                f"method is scored on the same {len(self.scorer.y):,} results, by what it said "
                "before each was known. The first tenth of the results is a warm-up."
            ),
            Paragraph(
                "The intervals cover the luck of which results are in the record. They also cover "
                f"how runs differ: DEAL ran {runs} times on half, with other starts and clocks."
            ),
            Picture(
                charts.error_by_samples(self.comparison, self.target),
                "The error at each rate. The dashed line is today's error plus the tolerance.",
                "Curves of error against the number of samples, one for each method.",
            ),
        ]

    def _compared(self) -> dict[str, Score]:
        """Today, and each method on half."""
        halves = [each for each in self.comparison.scores if each.trial.divisor == 2]
        compared = {"Today": self.verdict.today}
        compared |= {f"{each.trial.method} on half": each for each in halves}
        if self.comparison.chosen.trial.divisor is None:
            compared["DEAL as you set it"] = self.comparison.chosen
        return compared

    def _on_half(self) -> list[Part]:
        rows = [
            {
                "Method": name,
                "Samples": f"{score.trial.samples:,}",
                "RMSE": f"{score.rmse.value:{self.digits}}",
                f"Worst {self.period}": f"{self.scorer.by_period(score).max():{self.digits}}",
                "Longest gap": self._longest_gap(score),
            }
            for name, score in self._compared().items()
        ]
        best = self.verdict.best_half
        began = self.history.t.iloc[0] + self.scorer.period * self.scorer.by_period(best).idxmax()
        return [
            Heading("At its worst"),
            Paragraph(
                f"For {_name(best)} on half, the worst {self.period} began at {_time(began)}. A "
                "change that no sensor shows can go unseen for as long as the longest gap."
            ),
            Table(
                pd.DataFrame(rows),
                f"The RMSE overall and in the worst {self.period} of the record, and the longest "
                "time between two samples.",
            ),
            Picture(
                charts.error_by_period(self.comparison, self.target, self.period),
                f"The error in each {self.period}. Any that is off the scale is a triangle.",
                "Two curves of error over time, for today and for half the samples.",
            ),
        ]

    def _longest_gap(self, score: Score) -> str:
        gap = max(self.history.t.iloc[rows].diff().max() for rows in score.trial.sampled)
        return _span(gap)

    def _off_spec(self) -> list[Part]:
        if "spec" not in self.comparison.settings:
            return []
        low, high = self.comparison.settings["spec"]
        low = -np.inf if low is None else low
        high = np.inf if high is None else high
        is_off = (self.scorer.y < low) | (self.scorer.y > high)
        for sign, limit in ("<", low), (">", high):
            if limit in self.exports.censored[sign]:  # "<75" was read as 75, but is below it
                is_off |= self.scorer.y == limit
        rows = []
        for name, score in self._compared().items():
            sampled = np.array([np.isin(self.scorer.rows, run) for run in score.trial.sampled])
            flagged = (score.estimates < low) | (score.estimates > high)
            counts = {
                "Caught": (sampled | flagged) & is_off,
                "By a sample": sampled & is_off,
                "By the estimate": flagged & is_off,
                "False alarms": flagged & ~is_off,
            }
            means = {column: f"{each.sum(axis=1).mean():,.0f}" for column, each in counts.items()}
            rows.append({"Method": name} | means)
        text = f"Of the {len(is_off):,} scored results, {is_off.sum():,} were off-spec."
        unexplained = self.history.suspects.query("meant.isna()", engine="python").result
        n_more = (~unexplained.between(low, high)).sum()
        if n_more:
            text += f" So were {n_more:,} of the suspect results, which only a sample would catch."
        caption = (
            "Off-spec results caught, as the mean over runs. A method catches one if it draws that "
            "sample, or if its estimate is off-spec too. A false alarm is an off-spec estimate of "
            "a good result."
        )
        return [Heading("Off-spec results"), Paragraph(text), Table(pd.DataFrame(rows), caption)]

    def _drivers(self) -> list[Part]:
        learner = self.comparison.deal(1).trial.learner
        drivers = learner.drivers().dropna(subset="share")
        if drivers.empty:
            return []
        shown = drivers[:_MOST_LISTED]
        rows = [
            [str(name), f"{driver.share:.0%}", _span(driver.dead_time)]
            for name, driver in shown.iterrows()
        ]
        if len(drivers) > len(shown):
            rest = drivers.share[_MOST_LISTED:]
            rows.append([f"The other {len(rest)}", f"{rest.sum():.0%}", ""])
        parts: list[Part] = [
            Heading("What drives the estimate"),
            Table(
                pd.DataFrame(rows, columns=["Input", "Share", "Dead time"]),
                "Each input's share in the variation of DEAL's estimate, and how "
                "much later the target answers to it. Inputs that move together divide their "
                "share, and none of this proves a cause.",
            ),
        ]
        findings = learner.findings()
        if len(findings):
            newest = findings[-_MOST_FINDINGS:].itertuples()
            parts += [
                Paragraph(f"DEAL had doubts at {len(findings):,} places. The latest are:"),
                Bullets([f"{_time(each.t)}, {each.what}: {each.why}" for each in newest]),
            ]
        return parts

    def _picks(self) -> list[Part]:
        chosen = self.comparison.chosen
        run = chosen.trial.replayed.iloc[self.scorer.rows]
        rmses = [rms(errors) for errors in chosen.errors]
        goal = "half as its budget" if chosen.trial.divisor else "your settings"
        text = (
            f"With {goal}, DEAL's runs had an RMSE from {min(rmses):{self.digits}} to "
            f"{max(rmses):{self.digits}}. The first run is the one in the file of decisions. It "
            f"asked for {len(chosen.trial.sampled[0]):,} of the {self.history.usable.sum():,} "
            f"results that it could have had, and its RMSE was {rmses[0]:{self.digits}}. Its 95% "
            f"band held {run.y.between(run.low, run.high).mean():.0%} of the scored results."
        )
        limits = " A dashed line is a limit." if "spec" in self.comparison.settings else ""
        warned = [f"It warned: {warning}" for warning in dict.fromkeys(chosen.trial.warned)]
        return [
            Heading("One run of DEAL"),
            Paragraph(text),
            *map(Paragraph, warned[:3]),
            Picture(
                charts.end_of_record(self.comparison, self.target),
                "The end of the record." + limits,
                "An estimate and its band, with the lab's results as dots.",
            ),
        ]

    def _limits(self) -> list[str]:
        limits = []
        if self.history.is_assumed:
            limits.append(
                "Most rows have a result, so today's number of samples is assumed. Give yours, "
                'as in today="14, 7D".'
            )
        if not self.history.is_dense:
            limits += [
                "The error is known only at the moments when samples were drawn. It holds for the "
                "times between them, such as nights, only if those moments were typical.",
                "DEAL could pick only among samples that were drawn anyway, so the record cannot "
                "show what more samples, or better moments, would gain.",
            ]
        if not self.history.delay:
            limits.append("Results were taken to be known at once. If they take hours, give delay.")
        squares = (self.verdict.best_half.errors**2).mean(axis=0)
        if squares.max() > squares.sum() / 3:
            limits.append(
                f"The one result at {_time(self.scorer.t.iloc[squares.argmax()])} makes up "
                f"{squares.max() / squares.sum():.0%} of the squared error on half."
            )
        return [
            *limits,
            "The errors include the lab's own. They hold for a future that resembles this record.",
            "Samples that are taken for release, safety or the law are not for this report to cut.",
        ]

    def _what_was_read(self) -> list[Part]:
        t, x = self.exports.t, self.exports.x
        results = self.exports.results.dropna(subset="row")
        first = results[:3].astype({"row": int})
        joined = {
            "Drawn": first.t.map(_time).tolist(),
            "Result": first.y.map("{:g}".format).tolist(),
            "Its sensor row": t.iloc[first.row].map(_time).tolist(),
        }
        parts: list[Part] = [
            Heading("What was read"),
            Paragraph(
                f"There are {len(t):,} sensor rows from {_time(t.iloc[0])} to {_time(t.iloc[-1])}, "
                f"and {len(results):,} results. {x.isna().any(axis=1).sum():,} rows lack one or "
                "more inputs, and are estimated all the same. The inputs are: "
                f"{', '.join(map(str, self.history.x))}."
            ),
            Table(
                pd.DataFrame(joined),
                "The first results, each joined to the last sensor row at or before its drawing.",
            ),
        ]
        if self.history.notes:
            parts += [Paragraph("On the way in, the reader:"), Bullets(self.history.notes)]
        return parts


def _name(score: Score) -> str:
    return _IN_PROSE[score.trial.method]


def _change(ratio: Estimate) -> str:
    """An error as a multiple of today's, in words."""
    value, low, high = (f"{abs(r - 1):.0%} {'less' if r < 0.995 else 'more'}" for r in ratio)
    difference = "the same as" if value.startswith("0%") else f"{value} than"
    return f"{difference} today's ({low} to {high})"


def _span(span: Any) -> str:
    if pd.isna(span):
        return ""
    if not isinstance(span, pd.Timedelta):
        return f"{span:,.4g}"
    hours = span / pd.Timedelta("1h")
    return f"{hours / 24:.1f} days" if hours >= 24 else f"{hours:.2g} h"


def _time(t: Any) -> str:
    return f"{t:%Y-%m-%d %H:%M}" if isinstance(t, pd.Timestamp) else f"{t:.10g}"
