"""The time, the inputs and the target that a chapter's parameters name in a file."""

import re
import warnings
from collections.abc import Callable
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from driftbook.tables import read_table
from driftbook.tables.files import open_table
from driftbook.tables.header import matches, position
from driftbook.tables.options import flag, listed, split_list, unquoted
from driftbook.tables.times import time_position


class Record(NamedTuple):
    """A user's file in time order. The index is the file's row numbers."""

    t: pd.Series
    x: pd.DataFrame
    y: Any  # a Series, or None without a target
    notes: list[str]


def possible_names(*hints: Any) -> list[str]:
    """Every name that raw parameters could hold, since a comma may be part of a name."""
    names = [str(hint) for hint in hints if hint not in (None, "")]
    for parts in map(split_list, hints):
        runs = combinations(range(len(parts) + 1), 2)
        names += [unquoted(",".join(map(str, parts[first:last]))) for first, last in runs]
    return names


def column_names(path: Any, *hints: Any, sheet: Any = None, encoding: str = "utf-8") -> list[str]:
    """The file's header: the row with most of the names in `hints`, which are raw parameters."""
    sheet = None if sheet in (None, "") else str(sheet)
    table = open_table(Path(str(path)).expanduser(), possible_names(*hints), sheet, encoding)
    return table.header.names


def read_record(
    path: Any, time: Any, inputs: Any, target: Any, *, categories: Any = False, **options: Any
) -> Record:
    """Read the columns that a chapter's parameters name. `options` are those of `read_table`.

    Without `inputs`, every other column is one, unless it is empty or holds free text.
    """
    options = {name: value for name, value in options.items() if value not in (None, "")}
    if "missing" in options:
        options["missing"] = missing_codes(options["missing"])
    if "sheet" in options:
        options["sheet"] = str(options["sheet"])
    if "dayfirst" in options:
        options["dayfirst"] = flag("dayfirst", options["dayfirst"])
    place = {name: options[name] for name in ("sheet", "encoding") if name in options}
    header = column_names(path, time, inputs, target, **place)

    clock = named_columns(time, header, time_position)
    labels = named_columns([target], header)
    chosen = named_columns(inputs, header)
    if labels.keys() & {*chosen, *clock}:
        raise ValueError(f"the target {target!r} cannot also be an input or the time")
    is_automatic = inputs in (None, "")
    if is_automatic:
        chosen = {at: name for at, name in enumerate(header) if name and at not in clock | labels}
    chosen = {at: name for at, name in chosen.items() if not (name == "t" and at in clock)}
    if not isinstance(categories, bool):
        categories = list(named_columns(categories, header).values()) or True

    options = {"limits": True, "categories": categories, "row_numbers": True} | options
    with warnings.catch_warnings(action="ignore"):  # the notes say the same
        table = read_table(str(path), [*clock.values()], [*(chosen | labels).values()], **options)
    notes = table.attrs["notes"]
    table.attrs = {}
    x = table[list(chosen.values())]
    y = table[labels.popitem()[1]] if labels else None
    if y is not None and y.dtype == "category":
        raise ValueError(f"the target {target!r} holds text such as {y.mode()[0]!r}, not numbers")
    useless = [name for name in x if is_automatic and tells_nothing(x[name])]
    if useless:
        notes.append(f"left out {useless}, as empty or as text of too many kinds")
        x = x.drop(columns=useless)
    texts = list(x.select_dtypes("category"))
    if texts:
        notes.append(f"read {texts} as categories")
    return Record(table["t"], x, y, notes)


def missing_codes(missing: Any) -> list[Any]:
    """The list of values that stand for no reading."""
    if isinstance(missing, str) and re.search(r"^[^[]*\d,\d", missing):
        raise ValueError(f"missing={missing!r} could be one code or two; write 999.9, or 999, 9")
    return listed(missing)


def named_columns(
    given: Any, header: list[str], find: Callable[[str, list[str]], int] = position
) -> dict[int, str]:
    """The columns that `given` names, by position. The header says which commas are in a name."""
    if isinstance(given, str) and "," not in given and matches(given, header):
        given = [given]  # which may stand in brackets
    parts = [str(part) for part in split_list(given)]
    names = []
    while parts:
        ends = range(2, len(parts) + 1) if isinstance(given, str) else ()
        end = max((end for end in ends if matches(",".join(parts[:end]), header)), default=1)
        names.append(unquoted(",".join(parts[:end])))
        if end > 1 and all(matches(part, header) for part in parts[:end]):
            apart = [part.strip() for part in parts[:end]]
            raise ValueError(f"the names could mean {names[-1:]} or {apart}; write such a list")
        del parts[:end]
    return {find(name, header): name for name in names}


def tells_nothing(column: pd.Series) -> bool:
    """Whether a column is empty, or holds free text."""
    most = min(max(column.count() / 2, 20), 100)  # kinds; more are remarks, batches or dates
    is_free_text = column.dtype == "category" and column.nunique() > most
    return is_free_text or not column.count()
