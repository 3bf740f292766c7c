"""A plant's two exports: the historian's rows and the lab's results."""

import re
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from driftbook.lab.inputs import inputs_from_the_lab, read_inputs
from driftbook.lab.lines import on_the_same_clock, read_lab, read_lines, undo_the_historian
from driftbook.lab.results import held_results, join_rows, settle
from driftbook.lab.running import is_running
from driftbook.lab.source import Source, Spelling
from driftbook.tables.header import position


@dataclass
class Exports:
    """What `read_exports` returns. For a replay you need only `t`, `x` and `results`.

    Attributes
    ----------
    t, x, running
        The sensors' rows in time order: their time, their inputs, and whether the plant ran.
    lines
        The target's lines as the file has them, by row number: when the sample was drawn (`t`), its
        value (`y`, NaN if blank) and when that was `reported`. Repeats are not yet removed.
    results
        One result per sample: t, y, reported, and the position `row` of its sensor row, or NA.
    disputed
        The lines that disagree about one sample, and are not among the results.
    held
        Whether each result is repeated until the next one.
    unfinished
        Whether the last line of the file with the results was left out, as still being written.
    left_out
        The columns that are not used as inputs because they come from the lab, with the reasons.
    known
        What was worked out about the files. It is plain JSON, for the next call's `known`.
    notes
        Everything that was changed on the way in.
    censored
        The detection limits among the results. A result "<0.5" puts 0.5 under the key "<".
    """

    t: pd.Series
    x: pd.DataFrame
    running: pd.Series
    lines: pd.DataFrame
    results: pd.DataFrame
    disputed: pd.DataFrame
    held: bool
    unfinished: bool
    left_out: dict[str, str]
    known: dict[str, Any]
    notes: list[str]
    censored: dict[str, set[float]]


def read_exports(
    path: Any,
    lab: Any = None,
    *,
    target: Any,
    time: Any = "t",
    lab_time: Any = None,
    reported: Any = None,
    drawn_at: Any = None,
    inputs: Any = None,
    categories: Any = None,
    baseline: Any = None,
    running: Any = None,
    repeats: str | None = None,
    held: Any = None,
    lab_sheet: Any = None,
    lab_encoding: str | None = None,
    known: dict[str, Any] | None = None,
    **spelling: Any,
) -> Exports:
    """Read the sensors from `path`, and the results from `lab` or else from the same file.

    Lists and flags may be given as text, as a command line delivers them.

    Parameters
    ----------
    target
        The column, tag or analysis that the lab measures.
    time, lab_time
        The time column, or several to join; and the lab's drawing time if it has another name.
    reported
        The column with the reporting time. By default it is found by its name.
    drawn_at
        The time of day, such as "07:00", of the results that have only a date.
    inputs, categories
        The tags to use, by default all; and those that are categories though they look numeric.
    baseline, running
        The tag with the plant's own estimate; and the condition under which the plant is running,
        such as "feed > 50". The tags that they name are kept among the inputs.
    repeats
        "mean" or "last", for results of one sample that disagree. By default they are left out.
    held
        Whether each result is repeated until the next. By default that is recognised, as are
        straight lines between results. False takes every value as a result.
    lab_sheet, lab_encoding
        The lab's worksheet, and its encoding if that is not the sensors'.
    known
        `Exports.known` from an earlier call on the same plant. Options that are given come first.
    **spelling
        `good_quality`, the codes of good values in a quality column; and `missing`, `dayfirst`,
        `decimal`, `timezone`, `date_format`, `sheet` and `encoding`, as in `read_table`.
    """
    known = dict(known or {})
    written = Spelling(**spelling)
    hints = [time, inputs, baseline] if lab else [time, inputs, baseline, target]
    sensors = Source(path, hints, written, known.get("sensors", {}))
    clock = sensors.sheet.clock(time)
    if lab and not clock:
        position(time or "t", sensors.sheet.header.names)
    report_clock = [] if lab else sensors.sheet.reported(reported, clock)
    tags = sensors.sheet.tags(clock, report_clock, target, is_lab=False)
    is_empty = not any(len(tag.t) for tag in tags)
    if is_empty and (sensors.sheet.cells != "").any(axis=None):
        raise ValueError(f"{path} has no rows with a time in {', '.join(map(repr, clock))}")
    if not lab:
        position(target, [tag.name for tag in tags])
    t = pd.Series(dtype=float)
    x = pd.DataFrame()
    named: list[str] = []
    if not is_empty:
        t, x, named = read_inputs(
            sensors, tags, target, inputs, categories, baseline, running, known
        )
    known["sensors"] = sensors.learned()
    notes = sensors.notes

    if lab:
        if lab_sheet in (None, "") and sensors.sheet.separator:  # text has no sheets to choose from
            lab_sheet = written.sheet
        written = replace(written, sheet=lab_sheet, encoding=lab_encoding or written.encoding)
        try:
            source = Source(lab, [lab_time or time, target], written, known.get("lab", {}))
            lines = read_lab(source, lab_time or time, reported, target, drawn_at, t)
        except ValueError as error:
            problem = re.sub(r"\b(sheet|encoding)=", r"lab_\1=", str(error))
            raise ValueError(f"in the lab's file, whose time is lab_time: {problem}") from None
        known["lab"] = source.learned()
        notes += [f"in the lab's file, {note}" for note in source.notes]
    else:
        source = sensors
        lines = read_lines(sensors, tags, target, report_clock, is_given=bool(reported))
    if is_empty:
        t = lines.t[:0]
    lines = on_the_same_clock(lines, t)

    lines, is_held = undo_the_historian(lines, t, held, known, notes)
    results, disputed = settle(held_results(lines) if is_held else lines, repeats or None)
    if is_held:
        notes.append(f"took {target!r} as held forward: each of {len(results)} changes is a result")
    if len(disputed):
        notes.append(_dispute(disputed))
    results["row"] = join_rows(t, results.t)

    ran = is_running(x, None if is_empty else running)
    left_out = inputs_from_the_lab(t, x, results.dropna(subset="row"), named, known, notes)
    x = x.drop(columns=[name for name in x if name in left_out])
    notes = list(dict.fromkeys(notes))
    return Exports(
        t,
        x,
        ran,
        lines,
        results,
        disputed,
        is_held,
        source.unfinished,
        left_out,
        known,
        notes,
        source.values.censored,
    )


def _dispute(disputed: pd.DataFrame) -> str:
    samples = disputed.groupby("t").y
    named = [
        f"{', '.join(f'{y:g}' for y in values[:5])} at {t}" for t, values in list(samples)[:10]
    ]
    return (
        f"left out the results of {samples.ngroups:,} drawing times, which disagree "
        f"({'; '.join(named)}); pass repeats='mean' or repeats='last' to use them"
    )
