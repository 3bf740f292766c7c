"""What an export says about the target, line by line."""

import re
from typing import Any

import pandas as pd

from driftbook.lab import echoes
from driftbook.lab.layouts import Tag
from driftbook.lab.results import usual_step
from driftbook.lab.source import Source, in_time_order
from driftbook.tables.cells import TEXT, fits, refuse
from driftbook.tables.header import position
from driftbook.tables.options import flag
from driftbook.tables.values import NUMBER


def read_lab(
    source: Source, time: Any, reported: Any, target: Any, drawn_at: Any, t: pd.Series
) -> pd.DataFrame:
    """The lines of a lab's own file. `t` holds the sensors' times."""
    sheet = source.sheet
    clock = sheet.clock(time)
    if not clock:
        position(time or "t", sheet.header.names)
    report_clock = sheet.reported(reported, clock)
    tags = sheet.tags(clock, report_clock, target, is_lab=True)
    if not any(len(tag.t) for tag in tags):
        if (sheet.cells != "").any(axis=None):
            raise ValueError(f"no row has a time in {', '.join(map(repr, clock))}")
        source.notes.append("there are no results")
        return pd.DataFrame({"t": t[:0], "y": 0.0, "reported": t[:0]})
    lines = read_lines(source, tags, target, report_clock, is_given=bool(reported))
    if lines.t.dtype.kind != "M" or t.dtype.kind != "M":
        return lines
    return _with_times_of_day(lines, source, clock, drawn_at, t)


def _with_times_of_day(
    lines: pd.DataFrame, source: Source, clock: list[str], drawn_at: Any, t: pd.Series
) -> pd.DataFrame:
    """Refuse a bare date, which would be joined to the sensors at midnight, or give it a time."""
    sheet = source.sheet
    dates = sheet.cells[clock[0]].loc[lines.index]
    wall_clock = lines.t.dt.tz_localize(None)
    at_midnight = (wall_clock == wall_clock.dt.normalize()) & lines.y.notna()
    is_bare = at_midnight & (at_midnight.sum() == lines.y.count() >= 3)
    if len(clock) == 1 and sheet.separator and dates.dtype == TEXT:
        is_bare |= at_midnight & (dates != "") & ~fits(dates, r".*(?::|0000|[ T]0?0\b).*")
    if drawn_at in (None, ""):
        if t.nunique() < 2 or usual_step(t) < pd.Timedelta("1D"):
            fix = "name its column too, as in lab_time='Date, Time', or pass drawn_at='07:00'"
            refuse(dates, is_bare, f"does not tell the time of day of its sample; {fix}")
        return lines
    match = re.fullmatch(r"([01]?\d|2[0-3])(?::([0-5]\d))?", str(drawn_at).strip())
    if not match:
        raise ValueError(f"drawn_at must be a time of day like '07:00', got {drawn_at!r}")
    since = pd.Timedelta(hours=int(match[1]), minutes=int(match[2] or 0))
    is_moved = wall_clock == wall_clock.dt.normalize()
    moved = (wall_clock[is_moved] + since).dt.tz_localize(lines.t.dt.tz, True, "shift_forward")
    source.notes.append(f"took {is_moved.sum():,} samples without a time as drawn at {drawn_at}")
    return lines.assign(t=lines.t.mask(is_moved, moved)).sort_values("t", kind="stable")


def read_lines(
    source: Source, tags: list[Tag], target: Any, report_clock: list[str], is_given: bool
) -> pd.DataFrame:
    """The target's lines, in time order."""
    tag = tags[position(target, [tag.name for tag in tags])]
    y = source.read(tag, kind="numbers")
    if y.dtype == "category":
        raise ValueError(f"the target {target!r} holds times, not numbers")
    lines = pd.DataFrame({"t": tag.t, "y": y, "reported": tag.t.where(tag.t.isna())})
    if report_clock:
        try:
            cells = source.sheet.cells.loc[lines.index, report_clock]
            reported = source.times.read(cells, strict=False)
        except ValueError as error:
            if is_given:
                raise
            source.notes.append(f"did not use the reporting times: {error}")
        else:
            if len(reported):
                lines["reported"] = reported
    # A line that only adds another analysis to a sample does not blank this one.
    if lines.t.duplicated().any():
        for other in tags:
            if other.t is tag.t and other is not tag and other.cells.dtype == TEXT:
                has_other = fits(other.cells, NUMBER)[lines.index]
                came_together = (has_other & lines.y.notna()).groupby(lines.t).transform("any")
                has_result = lines.y.notna().groupby(lines.t).transform("any")
                lines = lines[~(has_other & has_result & ~came_together)]
    return lines.loc[in_time_order(lines.t).index]


def on_the_same_clock(lines: pd.DataFrame, t: pd.Series) -> pd.DataFrame:
    """The lines with times of the same type as the sensors' `t`."""
    kinds = {(each.dtype.kind == "M", hasattr(each.dtype, "tz")) for each in (t, lines.t)}
    if len(kinds) > 1 and len(lines):
        raise ValueError(
            f"the sensors' clock reads {t.iloc[0]} and the lab's {lines.t.iloc[0]}; both must be "
            "timestamps or both numbers. If only one has offsets from UTC, pass timezone=; if one "
            "has a spreadsheet's day numbers, pass date_format='spreadsheet'"
        )
    return lines.astype({"t": t.dtype})


def undo_the_historian(
    lines: pd.DataFrame, t: pd.Series, held: Any, known: dict[str, Any], notes: list[str]
) -> tuple[pd.DataFrame, bool]:
    """The lines without the values between interpolated results, and whether results are held."""
    if held not in (None, ""):
        known["held"] = flag("held", held)
        known["interpolated"] = False
    elif not (known.get("held") or known.get("interpolated")):
        known["interpolated"] = echoes.is_interpolated(lines.t, lines.y)
        known["held"] = not known["interpolated"] and echoes.is_held(lines, t)
    if known.get("interpolated"):
        corners = echoes.corners(lines.t, lines.y)
        notes.append(
            f"took the target as interpolated: of its {lines.y.count():,} values, only the "
            f"{len(corners):,} corners of the straight lines are results"
        )
        lines = lines.loc[corners.index].assign(y=corners)
    return lines, bool(known.get("held"))
