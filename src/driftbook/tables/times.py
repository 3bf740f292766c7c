"""Times as people write them. A spelling counts only if it fits every row."""

import re
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial

import pandas as pd

from driftbook.tables.cells import (
    POINT,
    TEXT,
    as_text,
    extract,
    fits,
    once_each,
    refuse,
    substitute,
    tidy,
)
from driftbook.tables.clocks import DAY, read_clocks
from driftbook.tables.header import matches, position
from driftbook.tables.values import NUMBER, Values
from driftbook.tables.zones import in_zone, offsets_of_names

STAMP = (  # the fraction stands apart, so that few clocks are distinct
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?P<date>\d{8}|\w+[-/., ]+\w+[-/., ]+\d+|\d{4}[-/]\d\d?|\d{6,7})[ ,_]*"
    r"(?:(?P<clock>t?\d\d?:\d\d:\d\d)[.,](?P<fraction>\d+))?(?P<rest>.*)"
)
_YEAR = r"(?:19|20)\d\d"
_MONTH = "(?:0[1-9]|1[0-2])"
_DAY = r"(?:0[1-9]|[12]\d|3[01])"
_CLOCK = r"(?:[0-2]\d(?:[0-5]\d){0,2})?"
COMPACT = f"{_YEAR}{_MONTH}(?:{_DAY}{_CLOCK})?"  # 2024013123 is an hour, not a count
PERHAPS_COMPACT = rf"(?:\d\d{_MONTH}{_DAY}|[0-3]?\d{_DAY}{_YEAR}){_CLOCK}|{_YEAR}[0-3]\d\d"
SERIAL_DAYS = 25_569, 55_153  # 1970 to 2050, as spreadsheets count
DATES = ["%Y %m %d", "%Y %m", "%Y %b %d", "%d %b %Y", "%d %B %Y", "%d %b %y", "%b %d %Y"]
DATES += ["%B %d %Y"]
ORDERS = {True: ["%d %m %Y", "%d %m %y"], False: ["%m %d %Y", "%m %d %y"]}
_ZONE_NAME = r"(?P<stamp>.*\d(?: ?[ap]m)?) \(?(?P<name>[a-z]{3,4})\)?"
_DATE = r"\d+[-/.]\w+[-/.]\d+"
_RANGE_OF_DATES = rf"^(.*?{_DATE}.*?)(?: - | ?[–—] ?| to |[-/]){_DATE}(?:[ t,].*)?$"
_ISO = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?"


def time_position(name: str, header: list[str]) -> int:
    """The time column called `name`. "t" or an empty name also finds a first one that has none."""
    is_placeholder = re.fullmatch(r"t?|unnamed: ?0", str(name).strip().lower())
    names = [real for real in header if real]
    starts_unnamed = bool(names) and not header[0]
    if starts_unnamed and is_placeholder and name not in names:
        return header.index(names[0]) - 1
    if starts_unnamed and not matches(name, header):
        raise ValueError(f"no column {name!r}; the file has {names}, and one unnamed: call it 't'")
    return position(name, header)


@dataclass
class Times:
    """Reads the time columns of one file. `dayfirst` is set once a date shows it."""

    values: Values
    dayfirst: bool | None
    spelling: str
    timezone: str | None

    def read(
        self, cells: pd.DataFrame, series: pd.Series | None = None, *, strict: bool = True
    ) -> pd.Series:
        """Join the columns of `cells` into timestamps, or read a single column as numbers.

        Rows without a time are left out. `series` and `strict` are those of `in_zone`.
        """
        cells, merged = _fill_merged(cells)
        has_time = pd.concat([_holds_time(column) for _, column in cells.items()], axis=1)
        cells = cells[has_time.all(axis=1)]
        first, *others = (column for _, column in cells.items())
        if first.empty:
            return pd.Series(index=first.index, dtype=float)
        if others:
            text, spelling = self._as_dates(first, alone=False)
            for other in others:
                text = _join(text, tidy(other).str.lower(), alone=len(others) == 1)
            written = once_each(text, self._timestamps, spelling)
        else:
            written = once_each(first, self._one_column)
        t = written.t.rename(first.name)
        if t.dtype.kind != "M":
            return t
        notes = self.values.notes
        t = in_zone(t, self.timezone, written.get("ahead"), series, notes=None if strict else notes)
        if merged.any():
            _check_merged(t, merged[t.index], first)
            notes.append(f"gave {merged.sum()} rows the date that stands above them")
        return t

    def _one_column(self, cells: pd.Series) -> pd.DataFrame:
        """The time `t` as written, and where the cells say so, how far it is `ahead` of UTC."""
        if cells.dtype.kind == "M":
            return cells.to_frame("t")
        if cells.dtype == TEXT and not self.spelling and fits(cells, _ISO).all():
            t = pd.to_datetime(cells, format="ISO8601", errors="coerce")
            if t.notna().all():
                return t.to_frame("t")
        text, spelling = self._as_dates(cells, alone=True)
        return self._timestamps(text, spelling) if text.dtype == TEXT else text.to_frame("t")

    def _as_dates(self, cells: pd.Series, alone: bool) -> tuple[pd.Series, str]:
        """The cells as text with its spelling, or as numbers if they are a count."""
        text = tidy(cells).str.lower()
        spelling = self.spelling
        name = str(text.name).lower()
        numbers = replace(self.values, missing=[]).numbers(cells[fits(text, NUMBER)])
        is_count = alone and len(numbers) > len(text) / 2 >= fits(text, COMPACT).sum()
        is_serial = not spelling and len(numbers) > 0 and numbers.between(*SERIAL_DAYS).all()
        if spelling == "spreadsheet" or (is_serial and (not is_count or "date" in name)):
            stamps = pd.to_datetime(numbers, unit="D", origin="1899-12-30").dt.round("s")
            text[numbers.index] = stamps.astype(TEXT)
            return text, ""
        if not ((spelling == "number" and alone) or (is_count and not spelling)):
            return text, spelling
        refuse(text, ~fits(text, NUMBER), "is not a number like the other times")
        either = "could be a date or a count; pass date_format='number', or date_format="
        refuse(text, not spelling and fits(text, PERHAPS_COMPACT).all(), either + "'%y%m%d'")
        if is_serial:
            is_vague = name in ("time", "timestamp")
            refuse(text, is_vague and numbers % 1 > 0, either + "'spreadsheet'")
            self.values.notes.append(f"{text.name!r} {either}'spreadsheet'; kept it as a count")
        refuse(text, self.timezone is not None, "is a number, but timezone needs timestamps")
        return numbers, spelling

    def _timestamps(self, text: pd.Series, spelling: str) -> pd.DataFrame:
        if "%H" in spelling or "%I" in spelling:
            upper = text.str.upper()
            t = pd.to_datetime(upper, format=spelling, errors="coerce", utc="%z" in spelling)
            refuse(text, t.isna(), f"does not fit date_format={spelling!r}")
            return t.to_frame("t")
        stamps = text
        if fits(text, _RANGE_OF_DATES).any():
            stamps = substitute(text, _RANGE_OF_DATES, r"\1")
            self.values.notes.append(f"read the ranges of time in {text.name!r} as their start")
        named = extract(stamps[fits(stamps, _ZONE_NAME)], _ZONE_NAME)
        if len(named):
            stamps = stamps.mask(fits(stamps, _ZONE_NAME), named["stamp"])

        parts = extract(stamps, STAMP)
        refuse(text, parts["date"] == "", "is not a date and time like 2024-01-31 18:00")
        days = once_each(parts["date"], self._days, text, spelling)
        clocks = once_each(parts["clock"] + parts["rest"], read_clocks, text, self.values.notes)
        clocks["since"] += ("0." + parts["fraction"]).astype("float64[pyarrow]").astype(float)
        if len(named):
            offsets = offsets_of_names(named["name"], text, self.timezone)
            clocks["ahead"] = clocks["ahead"].fillna(offsets)
        clocks = (1e6 * clocks).round().astype("timedelta64[us]")
        return pd.DataFrame({"t": days + clocks["since"], "ahead": clocks["ahead"]})

    def _days(self, dates: pd.Series, text: pd.Series, spelling: str) -> pd.Series:
        if spelling:
            days = pd.to_datetime(dates, format=spelling, errors="coerce")
            refuse(text, days.isna(), f"does not fit date_format={spelling!r}")
            return days
        dayfirst = self.dayfirst
        spaced = substitute(dates, rf"^({_YEAR})(\d\d)(\d\d)?$", r"\1 \2 \3")
        spaced = substitute(spaced, r"[-/., ]+", " ").str.strip()
        read = partial(pd.to_datetime, spaced, errors="coerce")
        orders = ORDERS[True] + ORDERS[False] if dayfirst is None else ORDERS[dayfirst]
        readings = {each: read(format=each) for each in DATES + orders}
        days = max(readings.values(), key=pd.Series.count)
        # Nearly any 31.01.24 could start with its year, but then its days lie years apart.
        for month, spread in (("%m", 2), ("%b", 0.02)):  # year first is rare with a month's name
            other = read(format=f"%y {month} %d")
            mark = dates.iloc[0][2]
            likely = dayfirst is None and _extent(other) <= spread * _extent(days)
            if other.notna().all() and (likely or days.isna().all()):
                first = mark.join(["%y", month, "%d"])
                last = mark.join(["%d", month, "%y"])
                hint = f"if so pass date_format={first!r}, and if not, one like {last!r}"
                refuse(text, other != days, f"could start with its year; {hint}")
        option = "" if dayfirst is None else f" with dayfirst={dayfirst}"
        refuse(text, days.isna(), f"is not a date{option}, or is not spelled like the other rows")
        fitting = [each for each, reading in readings.items() if reading.notna().all()]
        for each in fitting:
            hint = "could be day-first or month-first; pass dayfirst=True or dayfirst=False"
            refuse(text, readings[each] != days, hint)
        if len(fitting) == 1 and fitting[0] in orders:
            self.dayfirst = fitting[0] in ORDERS[True]
        return days


def _holds_time(cells: pd.Series) -> pd.Series:
    return fits(cells, "(?s).*[0-9].*") if cells.dtype == TEXT else cells.notna()


def _fill_merged(cells: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """Repeat a date that is written once for several times of day. Also gives those rows."""
    merged = pd.Series(False, cells.index)
    for name in cells.columns[:-1]:
        column = cells[name]
        above = column.where(_holds_time(column)).ffill()
        is_blank = (tidy(column) == "") & _holds_time(cells.iloc[:, -1]) & above.notna()
        cells = cells.assign(**{name: column.mask(is_blank, above)})
        merged |= is_blank
    return cells, merged


def _check_merged(t: pd.Series, merged: pd.Series, dates: pd.Series) -> None:
    """Under one date, a clock that jumps against the file's order has passed midnight."""
    steps = t.diff()
    forwards = steps if steps.median() >= pd.Timedelta(0) else -steps
    problem = "stands above this row, whose time seems to be of another day; write its date"
    refuse(dates, merged & (forwards < -pd.Timedelta("1h")), problem)


def _join(date: pd.Series, clock: pd.Series, alone: bool) -> pd.Series:
    """Spreadsheets keep a time of day as a share of a day, on a dummy date, or on the real one."""
    clock = clock.str.replace(r"^(?:0 days|(?:1899|190[04]|1970)-\d\d-\d\d)[ t]?", "", regex=True)
    plain = clock[fits(clock, NUMBER)]
    share = pd.to_numeric(plain.str.replace(f"[,{POINT}]", ".", regex=True), errors="coerce")
    if alone and share.between(0, 1).all() and not fits(plain, r"[01]|0\.[0-5]\d").all():
        clock[plain.index] = [as_text(timedelta(seconds=round(each * DAY))) for each in share]
    day = date.str.replace(r"[ t](?:0?0:00(?::00)?(?:\.0+)?|12:00(?::00)? am)$", "", regex=True)
    text = (day + " " + clock).mask(date.str[11:] == clock, date)
    text = text.mask(fits(clock, r"\d{4}-\d\d-\d\d.*") & (clock.str[:10] == date.str[:10]), clock)
    return text.rename(f"{date.name} + {clock.name}")


def _extent(days: pd.Series) -> float:
    return (days.max() - days.min()).days + 1
