"""The three layouts of an export, each read as one series of cells per tag.

A file has one column per tag under one time column, one time column per tag, or one line per tag
and time. A lab's analyses count as tags.
"""

import re
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import pandas as pd

from driftbook.lab.quality import marks_in, quality_stem
from driftbook.tables.cells import TEXT, fits, once_each, tidy
from driftbook.tables.header import Table, matches, name_key
from driftbook.tables.options import split_list
from driftbook.tables.records import named_columns
from driftbook.tables.times import Times, time_position
from driftbook.tables.values import DRESSED

# Names, as `name_key` gives them and without punctuation. The likeliest tag column comes first.
_TAG_NAMES = (
    "(?:tag|analysis|analyte|component|parameter|variable|signal)(?:name|id|code|path)?",
    "(?:test|property|point|item|sensor|channel|measurement|metric|attribute)(?:name|id)?|name",
)
_VALUE_NAME = "(?:numeric|reported|final|result|tag)?(?:value|val|result|reading|wert|messwert)"
_PLACE_NAME = "sampl(?:e|ing)(?:point|location)"
_REPORTED_NAME = (
    "(?:date|time)?(?:report(?:ed|ing)?|approv(?:ed|al)|authori[sz]ed|released?|entered|completed"
    "|modified|result(?=time|date))(?:at|on|date|time|datetime|timestamp)?"
)
_STAMP = r".*(?:\d+[-/.]\w+[-/.]\d+|\d:\d\d).*"
_SAMPLE = 2000  # rows that show what a column holds


@dataclass
class Tag:
    """One tag's lines in the file's order, indexed by row number."""

    name: str
    t: pd.Series
    cells: pd.Series
    qualities: list[pd.Series]


class Sheet:
    """An export's cells, under names that are unique.

    A short file shows little of its layout, so `layout` starts as that of an earlier file. It has
    the `marks` of each quality column, and for one line per tag the `pair` of columns and `tags`.
    """

    def __init__(
        self, table: Table, cells: pd.DataFrame, times: Times, layout: dict[str, Any]
    ) -> None:
        self.layout: dict[str, Any] = {"marks": {}, "pair": None, "tags": []}
        self.layout |= deepcopy(layout)
        self.header = table.header
        self.separator = table.separator
        self.cells = cells
        self.times = times
        self.notes = times.values.notes
        self.sample = cells.iloc[:: len(cells) // _SAMPLE | 1]
        self.names = dict(zip(cells, table.header.names, strict=True))  # as the file has them

    def clock(self, time: Any) -> list[str]:
        """The columns that hold the time. There are none if the rows are only in order."""
        header, columns = self.header.names, self.cells.columns
        if time not in (None, "") and len(matches(time, header)) > 1:  # one for each tag
            return [columns[matches(time, header)[0]]]
        if len(split_list(time)) > 1 or (time and matches(time, header) and time != "t"):
            return [columns[at] for at in named_columns(time, header)]
        is_unnamed = any(header) and not header[0]
        if time in (None, "", "t") and not (is_unnamed or matches("t", header)):
            if any(header) and not any(map(self._could_be_time, columns)):
                return []
            time = "t"
        name = str((split_list(time) or [""])[0]).strip("'\"")
        return [columns[time_position(name, header)]]

    def reported(self, given: Any, clock: list[str]) -> list[str]:
        """The columns that hold the time at which a result was reported."""
        if given not in (None, ""):
            return [self.cells.columns[at] for at in named_columns(given, self.header.names)]
        named = [c for c in self._called(_REPORTED_NAME, list(self.cells)) if c not in clock]
        is_counted = bool(clock) and not self._holds_stamps(clock[0])
        return [column for column in named if is_counted or self._holds_stamps(column)][:1]

    def tags(self, clock: list[str], reported: list[str], target: Any, is_lab: bool) -> list[Tag]:
        """Every tag of the file."""
        columns = [c for c in self.cells if self.names[c] and c not in clock + reported]
        qualities = self._quality_columns(columns, target, could_be_input=True)
        columns = [column for column in columns if column not in qualities]
        if is_lab:
            self._check_one_place(columns)
        pair = self.layout["pair"]
        if not (pair and set(pair) <= set(columns)):
            pair = self._tag_and_value(clock, columns, target)
        if pair:
            self.layout["pair"] = list(pair)
            tag, value = pair
            others = [column for column in columns if column not in pair]
            qualities |= self._quality_columns(others, target, could_be_input=False)
            return self._by_line(clock, tag, value, list(qualities), target, is_lab)
        tags = []
        for own_clock, block in self._blocks(clock, columns, target).items():
            t = self._read_times(self.cells[list(own_clock)], block, is_lab)
            rows = self.cells if len(t) == len(self.cells) else self.cells.loc[t.index]
            for column in block:
                own = [rows[each] for each in self._qualities_of(column, columns, qualities)]
                name = self._tag_name(column)
                tags.append(Tag(name, t, rows[column].rename(name), own))
        return tags

    def marks(self, column: Any) -> pd.Series:
        """All that a quality column is known to hold."""
        return pd.Series(self.layout["marks"][column], dtype=TEXT, name=column)

    def _quality_columns(
        self, columns: list[str], target: Any, could_be_input: bool
    ) -> dict[str, str]:
        """The quality columns, each with the part of its name that says whose it is."""
        stems = {}
        for column in columns:
            name = self.names[column]
            if self._has_few_kinds(column) and not matches(target, [name]):
                marks = marks_in(self.cells[column], self.layout["marks"].get(column, []))
                stem = quality_stem(name, marks, self.header.names, could_be_input)
                if stem is not None:
                    stems[column] = stem
                    self.layout["marks"][column] = marks.tolist()
        return stems

    # One line per tag and time

    def _tag_and_value(
        self, clock: list[str], columns: list[str], target: Any
    ) -> tuple[str, str] | None:
        """The columns with the tag's name and with its value, if the file has one line per tag."""
        values = self._called(_VALUE_NAME, columns)
        has_target = bool(matches(target, [self.names[column] for column in columns]))
        if not clock:
            return None
        if has_target and not matches(target, values):
            # The user may have named a column of values for which we know no name.
            kinds = [c for c in self._called(_TAG_NAMES[0], columns) if self._tells_apart(clock, c)]
            return (kinds[0], columns[matches(target, columns)[0]]) if kinds else None
        if len(values) > len({self.names[column] for column in values}):
            return None  # a Value column beside each tag's time
        numeric = [column for column in columns if self._holds_numbers(column)]
        words = [c for c in columns if c not in numeric + values and not self._holds_stamps(c)]
        named = [column for names in _TAG_NAMES for column in self._called(names, columns)]
        with_target = [c for c in words if matches(target, list(self._kinds(c)))]
        values = values or [column for column in numeric if column not in named]
        if len(values) != 1:
            if with_target and values:
                raise ValueError(
                    f"{target!r} is named in the column {with_target[0]!r}, but any of {values} "
                    "could hold its value; call that column 'value'"
                )
            return None
        others = [column for column in numeric if column not in values + named]
        telling = [column for column in words if self._tells_apart(clock, column)]
        if not (with_target or telling or has_target) and len(others) > 1:
            return None  # several sensors, of which one is called "value"
        is_generic = bool(self._called(_VALUE_NAME, values))
        candidates = with_target + [c for c in named if is_generic or c in words] + telling
        if is_generic and not has_target and not others and len(words) == 1:
            candidates += words
        return (candidates[0], values[0]) if candidates else None

    def _tells_apart(self, clock: list[str], column: str) -> bool:
        """Whether most lines share their time with another, and differ from it in `column`."""
        cells = self.cells[[*clock, column]].head(500_000)
        return len(cells.drop_duplicates()) > 1.5 * len(cells.drop_duplicates(clock))

    def _by_line(
        self,
        clock: list[str],
        tag: str,
        value: str,
        qualities: list[str],
        target: Any,
        is_lab: bool,
    ) -> list[Tag]:
        cells = self.cells[[*clock, tag, value, *qualities]]
        has_value = cells[value] != ""
        for column in [*clock, tag]:
            # A time or a tag that is written once, for a group of lines.
            is_blank = has_value & (cells[column] == "")
            if is_blank.sum() > len(cells) / 4:
                above = cells[column].mask(cells[column] == "").ffill().fillna("")
                cells = cells.assign(**{column: cells[column].mask(is_blank, above)})
        names = once_each(cells[tag], _one_spelling)
        if matches(target, [self.names[value]]):
            kinds = sorted(set(names.unique()) - {""})
            if len(kinds) > 1:
                raise ValueError(
                    f"{target!r} holds the results of several analyses, which {tag!r} names; "
                    f"pass one of {kinds[:20]} as target="
                )
            names = names.replace(kinds, str(target))
        t = self._read_times(cells[clock], [value], is_lab, names)
        if len(t) < len(cells):
            cells = cells.loc[t.index]
            names = names.loc[t.index]
        tags = []
        for name, at in names.groupby(names, sort=False).indices.items():
            if name:
                own = [cells[column].iloc[at] for column in qualities]
                tags.append(Tag(name, t.iloc[at], cells[value].iloc[at].rename(name), own))
            else:
                self.notes.append(f"skipped {len(at):,} lines that name no tag")
        tags.sort(key=lambda each: each.t.index[0])
        present = [each.name for each in tags]
        silent = [name for name in self.layout["tags"] if not matches(name, present)]
        tags += [Tag(name, t[:0], cells[value][:0].rename(name), []) for name in silent]
        self.layout["tags"] = sorted(present + silent)
        self.notes.append(f"read one line per {tag!r}, with its value in {value!r}")
        return tags

    def _check_one_place(self, columns: list[str]) -> None:
        for column in self._called(_PLACE_NAME, columns):
            places = sorted(self._kinds(column))
            if len(places) > 1:
                raise ValueError(
                    f"the results are from several places, {places[:20]} in {column!r}; export "
                    "one of them, or delete that column if they are all the same stream"
                )

    # One column per tag

    def _blocks(
        self, clock: list[str], columns: list[str], target: Any
    ) -> dict[tuple[str, ...], list[str]]:
        """The columns that belong to each time column."""
        one_clock = {tuple(clock): columns}
        if len(clock) != 1:
            return one_clock
        same_name = re.escape(self.names[clock[0]]) + r"(?:\.\d+)?"
        twins = [column for column in columns if re.fullmatch(same_name, self.names[column])]
        unnamed = [column for column in self.cells if not self.names[column]]
        stamped = [c for c in columns + unnamed if self._holds_stamps(c) and self._mostly_differ(c)]
        clocks = {*clock, *twins, *stamped}
        order = [column for column in self.cells if column in clocks or column in columns]
        if len(clocks) == 1:
            return one_clock
        if order[0] not in clocks and order[-1] in clocks:  # each time follows its value
            order.reverse()
        blocks: dict[tuple[str, ...], list[str]] = {}
        block = blocks.setdefault(tuple(clock), [])
        for column in order:
            if column in clocks:
                block = blocks.setdefault((column,), [])
            else:
                block.append(column)
        sizes = {len(block) for block in blocks.values()}
        is_the_labs = [matches(target, block) for block in list(blocks.values())[1:]]
        if 0 in sizes or not (twins or len(sizes) == 1 or all(is_the_labs)):
            return one_clock
        self.notes.append(f"joined the tags by their {len(blocks)} own time columns")
        return blocks

    def _qualities_of(self, column: str, columns: list[str], stems: dict[str, str]) -> list[str]:
        """The quality columns that speak of `column`: by their name, or else by their place."""
        order = list(self.cells)
        found = []
        for quality, stem in stems.items():
            owners = [columns[at] for at in matches(stem, columns)] if stem else []
            if stem and not owners:
                owners = [each for each in columns if name_key(each).startswith(name_key(stem))]
            if not stem:
                at = order.index(quality)
                start = max((order.index(q) for q in stems if order.index(q) < at), default=-1)
                owners = columns if len(stems) == 1 else order[start + 1 : at]
                if len(stems) == 1 and order[at - 1] in columns and order[-1] in columns:
                    owners = order[:at]
            if column in owners:
                found.append(quality)
        return found

    def _tag_name(self, column: str) -> str:
        """The column's name or, where each is called Value, the tag's name in the row above."""
        name = self.names[column]
        if name == column:
            return name
        above = self.header.above[: self.cells.columns.get_loc(column) + 1]
        return next(filter(None, above[-2:][::-1]), name)

    def _read_times(
        self, cells: pd.DataFrame, block: list[str], is_lab: bool, series: pd.Series | None = None
    ) -> pd.Series:
        if cells.columns.empty:
            self.notes.append("numbered the rows, as the file has no time column")
            return pd.Series(range(len(cells)), cells.index, float)
        t = self.times.read(cells, series, strict=is_lab)
        if len(t) < len(cells):
            untimed = self.cells[block].drop(t.index)
            lost = untimed.index[(untimed.notna() & (untimed != "")).any(axis=1)]
            if t.empty and len(lost) and len(block) > 1:
                raise ValueError(f"no row has a time in {', '.join(map(repr, cells))}")
            if len(lost):
                self.notes.append(f"skipped {len(lost):,} rows without a time, from row {lost[0]}")
        return t

    # What a column holds

    def _called(self, pattern: str, columns: list[str]) -> list[str]:
        keys = {column: re.sub(r"[\W_]", "", name_key(self.names[column])) for column in columns}
        return [column for column in columns if re.fullmatch(pattern, keys[column])]

    def _filled(self, column: str) -> pd.Series:
        return self.times.values.filled(self.sample[column])

    def _kinds(self, column: str) -> set[str]:
        return set(_one_spelling(self.cells[column].drop_duplicates())) - {""}

    def _has_few_kinds(self, column: str) -> bool:
        return self.sample[column].nunique() <= 50

    def _mostly_differ(self, column: str) -> bool:
        cells = self.times.values.filled(self.cells[column].head(_SAMPLE))
        return cells.nunique() > 0.8 * len(cells)

    def _holds_numbers(self, column: str) -> bool:
        return fits(self._filled(column), DRESSED).sum() > len(self._filled(column)) / 4

    def _holds_stamps(self, column: str) -> bool:
        cells = self._filled(column)
        return (fits(cells, _STAMP) & ~fits(cells, DRESSED)).sum() > len(cells) / 2

    def _could_be_time(self, column: str) -> bool:
        numbers = pd.to_numeric(self._filled(column).str.replace("[,·]", ".", regex=True), "coerce")
        is_count = len(numbers) > 0 and numbers.is_monotonic_increasing and numbers.is_unique
        return is_count or self._holds_stamps(column)


def unique_names(names: list[str]) -> list[str]:
    """A header in which a name that is missing or repeated has its column's number."""
    counts = Counter(names)
    return [
        name if name and counts[name] == 1 else f"{name} (column {at + 1})".strip()
        for at, name in enumerate(names)
    ]


def _one_spelling(names: pd.Series) -> pd.Series:
    """Names that differ only in letter case and spaces, all as the first of them is written."""
    text = tidy(names).str.normalize("NFC")
    return text.groupby(text.map(name_key)).transform("first").astype(TEXT)
