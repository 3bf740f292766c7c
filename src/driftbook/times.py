"""Reading the caller's times and spans, which are numbers or timestamps."""

import re
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd

from driftbook.checks import floats, positive, unmasked

TIMESTAMPS = (date, np.datetime64)
_UNITS = {
    "W": "w|wks?|weeks?",
    "D": "d|days?",
    "h": "h|hrs?|hours?",
    "min": "m|mins?|minutes?",
    "s": "s|secs?|seconds?",
    "ms": "(?-i:ms)|milliseconds?",  # to pandas, MS is also the start of a month
    "us": "us|microseconds?",
    "ns": "ns|nanoseconds?",
}
# pandas' own parser reads "1,5h" as 15 hours and "P1M" as a minute. P and T are ISO 8601's.
_SPAN = re.compile(
    r"(?:(?=\d*[05] ?(?-i:m)$)|(?!p?[\d. ]+m$))p?"  # 30m is minutes, but 3m or 30M may be months
    + "".join(rf"(?:t?(?P<{u}>\d*\.?\d+)\s*(?:{words}),?\s*)?" for u, words in _UNITS.items())
    + r"(?P<clock>\d+:[0-5]\d:[0-5]\d(?:\.\d+)?)?",
    re.IGNORECASE,
)


def read_times(t: Any) -> pd.Index:
    """Any container of times as a plain numeric index or a DatetimeIndex, with no gaps in it."""
    if np.ndim(t) != 1:
        raise ValueError(f"t must hold one time per row, got shape {np.shape(t)}")
    if hasattr(t, "to_pandas"):  # NumPy would drop an Arrow array's time zone
        t = t.to_pandas()
    stored = t.dtype if isinstance(t, pd.Series | pd.Index) else None
    index = pd.Index(unmasked(t)) if np.ma.isMaskedArray(t) else pd.Index(t, stored)
    if isinstance(index.dtype, pd.ArrowDtype):
        index = pd.Index(index.array.__arrow_array__().to_pandas())
    if not isinstance(index.dtype, np.dtype | pd.DatetimeTZDtype):
        index = pd.Index(index.to_numpy(), name=index.name)
    if index.dtype.kind == "O" and any(isinstance(time, TIMESTAMPS) for time in index):
        zoned = {getattr(time, "tzinfo", None) is not None for time in index.dropna()}
        if len(zoned) > 1:
            raise ValueError("t mixes timestamps with and without a time zone")
        if not all(isinstance(time, TIMESTAMPS) for time in index.dropna()):
            raise ValueError("t mixes timestamps with numbers or text")
        index = pd.to_datetime(index, utc=any(zoned))
    if isinstance(index, pd.DatetimeIndex):
        if index.hasnans:
            raise ValueError(f"t is NaT, a missing time, at row {index.isna().argmax()}")
        return index
    if index.dtype.kind == "m" or index.inferred_type in ("string", "period"):
        raise ValueError("t must hold numbers or timestamps; pandas.to_datetime reads text")
    index = index.infer_objects()
    numbers = floats("t", index)
    if not np.isfinite(numbers).all():
        raise ValueError(f"t is NaN or infinite at row {np.isfinite(numbers).argmin()}")
    return index if index.dtype == np.int64 else pd.Index(numbers, name=index.name)


def read_span(name: str, span: Any, *, timestamps: bool) -> Any:
    """A length of time that can be added to t: a float, or a Timedelta for timestamps.

    >>> read_span("delay", "1h 30min", timestamps=True)
    Timedelta('0 days 01:30:00')
    """
    if not timestamps:
        if isinstance(span, str | timedelta | np.timedelta64):
            raise ValueError(f"{name} must be a number, because t is numeric; got {span!r}")
        return positive(name, span, or_zero=True)
    with suppress(ValueError, OverflowError):
        if (length := _duration(span)) >= pd.Timedelta(0):
            return length
    raise ValueError(
        f"{name} must be a duration such as '30min', '2h' or '7D', not negative, because t holds "
        f"timestamps; got {span!r}. Give months and years in days, as their lengths vary"
    )


def _duration(span: Any) -> Any:
    """A Timedelta, or NaT unless `span` has exactly one meaning."""
    if isinstance(span, np.timedelta64):
        return pd.NaT if np.datetime_data(span.dtype)[0] == "generic" else pd.Timedelta(span)
    if isinstance(span, timedelta):
        return pd.Timedelta(span)
    if str(span) in ("0", "0.0"):
        return pd.Timedelta(0)
    match = _SPAN.fullmatch(str(span).strip())
    if not match or not match.lastgroup:
        return pd.NaT
    parts = [pd.Timedelta(float(match[unit]), unit) for unit in _UNITS if match[unit]]
    return sum(parts, pd.Timedelta(match["clock"] or 0))
