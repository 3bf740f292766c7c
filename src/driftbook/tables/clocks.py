"""Times of day, with their ranges and offsets from UTC."""

import pandas as pd

from driftbook.tables.cells import extract, fits, refuse

HOUR = 3600
DAY = 86_400
_TIME = (
    r"(?P<h>\d\d?)(?:[:.h]?(?P<m>\d\d)(?:[:.]?(?P<s>\d\d(?:[.,]\d+)?))?)?h? ?"
    r"(?:(?P<half>[ap])\.? ?m\.? ?)?"
)
_END = _TIME.replace("P<", "P<end_")
CLOCK = rf"t?(?:{_TIME}(?P<zone>z|utc|gmt)?(?: ?(?P<link>[-+−–—]|to) ?{_END})?)?"
LIKE_OFFSET = r".*(?:\+.*|[-−](?:0?\d|1[0-2]):?(?:00|30)?)"
NO_RANGE = r".*(?:[z+]|utc|gmt|:.*:.*[-−]|\d{6}.*[-−]).*|.*:.*[-−]\d{4}"  # such as 08:00:00-09:00


def read_clocks(clocks: pd.Series, text: pd.Series, notes: list[str]) -> pd.DataFrame:
    """Seconds `since` midnight, and `ahead` of UTC or NaN. `text` is for messages."""
    parts = extract(clocks, CLOCK)
    start = _seconds(parts, "")
    end = _seconds(parts, "end_")
    invalid = ~fits(clocks, CLOCK) | (start + end).isna()
    invalid |= (parts["half"] == "") & (parts["end_half"] != "")
    refuse(text, invalid, "has no valid time of day, like 18:00, 6:00 PM or 18:00+01:00")
    linked = parts["link"] != ""
    east = parts["link"] == "+"
    if linked.any() and _are_ranges(clocks[linked], start[linked], end[linked], text):
        notes.append(f"read the ranges of time in {text.name!r} as their start")
        linked = east
        end = end.where(east, 0)
    refuse(text, end > 14 * HOUR, "has no valid offset from UTC")
    ahead = end.where(east, -end).where(linked | (parts["zone"] != ""))
    return pd.DataFrame({"since": start, "ahead": ahead})


def _seconds(parts: pd.DataFrame, prefix: str) -> pd.Series:
    """Seconds since midnight: zero for an empty time, and NaN for an impossible one."""

    def number(unit: str) -> pd.Series:
        digits = "0" + parts[prefix + unit].str.replace(",", ".")
        return digits.astype(float)

    h = number("h")
    m = number("m")
    s = number("s")
    twelve = fits(parts[prefix + "half"], "[ap]")
    late = fits(parts[prefix + "half"], "p")
    hours = h.mask(twelve, h % 12)
    hours = hours.mask(late, hours + 12)
    seconds = hours * HOUR + m * 60 + s
    return seconds.mask((m >= 60) | (s >= 60) | (seconds > DAY) | (twelve & (h > 12)))


def _are_ranges(clocks: pd.Series, start: pd.Series, end: pd.Series, text: pd.Series) -> bool:
    """Whether 08:00-09:00 is an hour's range in this column, or a time nine hours behind UTC."""
    if not fits(clocks, LIKE_OFFSET).all():
        return True
    length = (end - start) % DAY
    iso = fits(clocks, "t.*").all() and end.nunique() == 1
    if iso or length.max() > 12 * HOUR or fits(clocks, NO_RANGE).any():
        return False
    fix = "keep only the start, or write the offset's time with seconds, like 08:00:00-09:00"
    unclear = end.max() - end.min() <= HOUR and length.nunique() > 1
    refuse(text, unclear and end.notna(), f"could be a range or have an offset from UTC; {fix}")
    return True
