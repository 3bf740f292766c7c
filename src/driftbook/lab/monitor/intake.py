"""Adding the exports to the archive.

What an export says replaces what earlier ones said about the same time. The exception is an *old*
export, whose sensor rows end before the archive's. It may fill an outage or correct the past, but
it may also be a stale copy, so it never brings back a value that has been corrected.
"""

import hashlib
import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from driftbook.checks import Floats
from driftbook.lab.exports import Exports
from driftbook.lab.monitor import thinning
from driftbook.lab.monitor.answer import Remarks, name_some
from driftbook.lab.monitor.archive import TARGET, Archive
from driftbook.lab.monitor.clock import Clock
from driftbook.lab.monitor.timeline import changes_of, sample_times
from driftbook.tables.header import matches


def take_in(
    archive: Archive, exports: Exports, clock: Clock, until: float, remarks: Remarks, one_file: bool
) -> None:
    """Store the lab's lines and the sensors' rows. Times after `until` have not come yet."""
    x = _rows_by_time(exports, clock, list(archive.tags()), remarks)
    ahead = x.index[x.index > until]
    if len(ahead):
        remarks.alarms.append(
            f"Sensor rows that are dated ahead were not used: {name_some(ahead, clock)}. "
            "Check the export, the timezone and this machine's clock."
        )
    x = x[x.index <= clock.misdated_after(until)]
    stored = archive.row_times()
    is_old = len(x) > 0 and _newest(x.index, until) < _newest(stored, until)

    lines = exports.lines.assign(
        t=clock.floats(exports.lines.t), reported=clock.floats(exports.lines.reported)
    )
    # Old rows beside much newer results are a backfill, and the lab's export is then today's.
    is_old_lab = is_old and _newest(lines.t, until) <= x.index.max() + 24 * clock.hour
    archived = archive.lines()
    was_blank = np.empty(0)
    if exports.held:
        lines, absent = _held_lines(archived, lines)
    elif one_file:
        absent = np.intersect1d(archived.t, lines.t[lines.y.isna()])
        lines = lines.dropna(subset="y")
        was_blank = stored
    elif _is_read_again(archive, lines, is_old_lab, exports.unfinished):
        absent = np.empty(0)
    else:
        absent = _absent_from_complete(archived, lines, until, is_old_lab, clock, remarks)
        if exports.unfinished:  # the line that was held back may be the newest of them
            absent = absent[:-1]
    _store_lines(archive, archived, lines, absent, was_blank, is_old_lab)
    _store_rows(archive, stored, x, is_old)


def _rows_by_time(
    exports: Exports, clock: Clock, tags: list[str], remarks: Remarks
) -> pd.DataFrame:
    """One row for each time, with the tags spelled as in the archive."""
    x = exports.x.set_axis(clock.floats(exports.t))
    spelling = {name: tags[found[0]] for name in x if (found := matches(name, tags))}
    if len(set(spelling.values())) == len(spelling):  # or else "pH" and "PH" are two tags
        x = x.rename(columns=spelling)
    repeated = x.index.duplicated(keep="last")
    if repeated.any():
        times = name_some(x.index[repeated].unique(), clock)
        remarks.notes.append(f"Of several sensor rows with one time, the last counts: {times}.")
    return x[~repeated]


def _newest(t: Any, until: float) -> float:
    times = np.asarray(t, float).ravel()
    return times[times <= until].max(initial=-np.inf)


def _held_lines(archived: pd.DataFrame, lines: pd.DataFrame) -> tuple[pd.DataFrame, Floats]:
    """The lines at which a held value changes, and the archived times at which it does not.

    The first line is kept too: whether it is a change depends on the export before this one.
    """
    changes = changes_of(lines)
    filled = lines.t[lines.y.notna()]
    covered = archived.t[archived.t.between(filled.min(), filled.max())]
    return changes, np.setdiff1d(covered, changes.t)


def _is_read_again(archive: Archive, lines: pd.DataFrame, is_old: bool, unfinished: bool) -> bool:
    """Whether the last run judged this lab export. By now its own lines make it look complete."""
    cells = lines[["t", "y", "reported"]].to_numpy(float).tobytes()
    digest = hashlib.sha256(cells + bytes([bool(is_old), bool(unfinished)])).hexdigest()
    is_same = digest == archive.fact("lab_digest")
    archive.set_fact("lab_digest", digest)
    return is_same


def _absent_from_complete(
    archived: pd.DataFrame,
    lines: pd.DataFrame,
    until: float,
    is_old: bool,
    clock: Clock,
    remarks: Remarks,
) -> Floats:
    """The archived times that a complete lab export lacks, in the order of their reports.

    An export is complete if it reaches back to the first archived result. A shorter one may have
    been cut by reporting time, so what it lacks may still hold.
    """
    filled = archived.dropna(subset="y").sort_values(["reported", "t"])
    lacking = filled[~filled.t.isin(lines.t)]
    dates = ["t", "reported"]
    is_stale_copy = is_old and _newest(lines[dates], until) < _newest(filled[dates], until)
    if lacking.empty or lines.empty or is_stale_copy:
        return np.empty(0)
    # A cut by reporting time would explain the absence of what was reported before the cut.
    unexplained = lacking.t[~(lacking.reported < lines.reported.min())].unique()
    # A late report of an old sample also reaches back, but its export repeats few other results.
    repeated = filled.merge(lines, on=["t", "y"])
    if lines.t.min() <= filled.t.min() and 2 * repeated.t.nunique() >= filled.t.nunique():
        if len(unexplained) > 1:
            remarks.alarms.append(
                f"The lab's export lacks {len(unexplained)} results, which are now withdrawn. If "
                "it was cut short, the next whole export brings them back."
            )
        return unexplained
    within = unexplained[(unexplained > lines.t.min()) & (unexplained < lines.t.max())]
    if len(within):
        remarks.notes.append(
            f"The lab's export lacks the archived results of {name_some(np.sort(within), clock)}. "
            "They still count. To withdraw one, export it with a blank value, or export all "
            f"results from {clock.time(filled.t.min())} on."
        )
    return np.empty(0)


class _Line(NamedTuple):
    y: float | None
    reported: float | None


def _store_lines(
    archive: Archive,
    archived: pd.DataFrame,
    lines: pd.DataFrame,
    absent: Floats,
    was_blank: Floats,
    is_old: bool,
) -> None:
    """Make `lines` the archive's lines for their times, and leave none at the times `absent`."""
    before = _by_time(archived)
    said: dict[float, list[_Line]] = {t: [] for t in absent.tolist()} | _by_time(lines)
    corrected = archive.replaced() if is_old else set()
    blanks = set(np.intersect1d(was_blank, lines.t).tolist())
    changed, replaced = [], []
    for t, new in said.items():
        old = before.get(t, [_Line(None, None)] if t in blanks else [])
        values = {line.y for line in new} or {None}
        brings_back = any((t, TARGET, y) in corrected for y in values)
        if new != old and not brings_back and not _is_earlier_report(new, old):
            changed.append(t)
            replaced += [(t, TARGET, line.y) for line in old if line.y not in values]
    archive.add_replaced(replaced)
    archive.replace_lines(np.array(changed), lines[lines.t.isin(changed)])


def _by_time(lines: pd.DataFrame) -> dict[float, list[_Line]]:
    found = defaultdict(list)
    for t, *fields in lines[["t", "y", "reported"]].to_numpy(float).tolist():
        values = [None if math.isnan(field) else field for field in fields]
        found[t].append(_Line(*values))
    return dict(found)


def _is_earlier_report(new: list[_Line], old: list[_Line]) -> bool:
    new_reports = [line.reported for line in new if line.reported is not None]
    old_reports = [line.reported for line in old if line.reported is not None]
    return bool(new_reports and old_reports) and max(new_reports) < max(old_reports)


def _store_rows(archive: Archive, stored: Floats, x: pd.DataFrame, is_old: bool) -> None:
    """Write the rows that are new or changed, and drop those that thinning leaves out."""
    everything = np.union1d(stored, x.index)
    kept = everything[thinning.STORED.keeps(everything, sample_times(archive, np.inf))]
    archive.drop_rows(np.setdiff1d(stored, kept))
    x = x[x.index.isin(kept)].astype(object)
    is_stored = x.index.isin(stored)
    archive.put_rows(_corrections(archive, x[is_stored], is_old))
    archive.put_rows(x[~is_stored])
    archive.mark_unestimated(x.index[~is_stored].to_numpy())


def _corrections(archive: Archive, x: pd.DataFrame, is_old: bool) -> pd.DataFrame:
    """Those rows of `x`, all at stored times, that change the archive."""
    tags = archive.tags()
    known = [name for name in x if name in tags]
    before = archive.rows(x.index.to_numpy(), known)
    corrected = archive.replaced() if is_old else set()
    x = x.copy()
    is_changed = x.drop(columns=known).notna().any(axis=1)
    for name in known:
        old = before[name]
        tag = tags[name]
        if len(x) and pd.isna(x[name].iloc[0]):  # an export by tag may begin in mid-row
            x.loc[x.index[0], name] = old.iloc[0]
        differs = (x[name] != old) & (x[name].notna() | old.notna())
        if corrected:
            cells = x.loc[differs & old.notna(), name].items()  # a gap may always be filled
            undone = [t for t, cell in cells if (t, tag, _stored(cell)) in corrected]
            x.loc[undone, name] = old[undone]
            differs[undone] = False
        archive.add_replaced((t, tag, _stored(cell)) for t, cell in old[differs].items())
        is_changed |= differs
    return x[is_changed]


def _stored(cell: Any) -> Any:
    return None if pd.isna(cell) else cell
