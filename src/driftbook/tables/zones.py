"""Time zones, their short names, and the hour that comes twice in autumn."""

import numpy as np
import pandas as pd

from driftbook.tables.cells import refuse
from driftbook.tables.clocks import HOUR

# Hours ahead of UTC. Names with several common meanings, such as CST and IST, are left out.
_NAMES = {
    -8: "pst",
    -7: "pdt mst",
    -6: "mdt",
    -5: "cdt est",
    -4: "edt",
    0: "utc gmt wet",
    1: "cet mez west bst",
    2: "cest mesz eet sast",
    3: "eest msk",
    8: "awst hkt sgt",
    9: "jst kst",
    9.5: "acst",
    10: "aest",
    10.5: "acdt",
    11: "aedt",
    12: "nzst",
    13: "nzdt",
}
_FIX = "write its offset, such as +01:00, or leave out timezone="


def offsets_of_names(names: pd.Series, text: pd.Series, timezone: str | None) -> pd.Series:
    """Seconds ahead of UTC for names such as "cest". Those that `timezone` uses come first."""
    seconds = {name: hours * HOUR for hours, group in _NAMES.items() for name in group.split()}
    if timezone:
        _check_zone(timezone)
        for season in ("2025-01-15", "2025-07-15"):
            moment = pd.Timestamp(season, tz=timezone)
            seconds[moment.tzname().lower()] = moment.utcoffset().total_seconds()
    offsets = names.map(seconds).astype(float)
    problem = "ends in a zone that is unknown or has several meanings; pass the timezone= that "
    refuse(text, offsets.isna(), problem + "uses this name, such as 'America/Chicago'")
    return offsets


def in_zone(
    t: pd.Series,
    timezone: str | None,
    ahead: pd.Series | None = None,
    series: pd.Series | None = None,
    notes: list[str] | None = None,
) -> pd.Series:
    """Place times as written in `timezone`, by default UTC if they are `ahead` of it.

    The order of the rows tells the two passes of a repeated hour apart, within each of the
    `series` that share the file. Where it does not, the time is refused; with `notes`, it is
    taken as the first pass and noted there.
    """
    t = t.dt.as_unit("us")
    zone = timezone or t.dt.tz or "UTC"
    _check_zone(zone)
    if t.dt.tz:
        return t.dt.tz_convert(zone)
    utc = t.where(t.isna()) if ahead is None else t - ahead
    if timezone is None and utc.isna().all():
        return t
    refuse(t, timezone is None and utc.isna(), "has no time zone, unlike others; pass timezone=")
    known = utc.dt.tz_localize("UTC").dt.tz_convert(zone)
    early = known.fillna(t.dt.tz_localize(zone, np.full(len(t), True), "NaT"))
    late = known.fillna(t.dt.tz_localize(zone, np.full(len(t), False), "NaT"))
    refuse(t, early.isna(), f"was skipped by the clocks in {zone}; {_FIX}")
    twice = early != late
    if not twice.any():
        return early
    groups = [t] if series is None else [each for _, each in t.groupby(series, observed=True)]
    passes = pd.concat([_second_pass(each, twice[each.index]) for each in groups])
    unclear = passes.isna()
    if notes is None:
        refuse(t, unclear, f"came twice in {zone}, and could be either; {_FIX}")
    elif unclear.any():
        notes.append(f"took {unclear.sum()} times in autumn's repeated hour as its first pass")
    return early.mask(passes.fillna(False).astype(bool).reindex(t.index, fill_value=False), late)


def _second_pass(t: pd.Series, twice: pd.Series) -> pd.Series:
    """For each time that came `twice`, whether it is the later one, or NA if nothing tells."""
    if (t < t.shift()).sum() > (t > t.shift()).sum():  # newest first
        t = t.iloc[::-1]
        twice = twice.iloc[::-1]
    second = pd.Series(pd.NA, t.index[twice], "boolean")
    nights = [(~twice).cumsum()[twice], t[twice].dt.normalize()]
    for _, night in t[twice].groupby(nights):
        back = night < night.shift()
        if not back.any() and night.nunique() == 1 and len(night) == 2:  # hourly rows
            back = night == night.shift()
        if back.sum() == 1:
            second[night.index] = back.cummax()
        elif not back.any() and night.index[-1] == t.index[-1]:  # the file ends before the change
            second[night.index] = False
        elif not back.any() and night.index[0] == t.index[0]:  # the file starts after it
            follows_on = t.iloc[len(night)] - night.iloc[-1] <= pd.Timedelta("1h")
            second[night.index] = True if follows_on else pd.NA
    return second


def _check_zone(zone: str) -> None:
    try:
        pd.Timestamp(0, tz=zone)
    except (KeyError, ValueError, TypeError, OSError):
        raise ValueError(f"timezone={zone!r} is not a zone like 'Europe/Rome'") from None
