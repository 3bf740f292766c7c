"""Reading the user's own file, as spreadsheets and loggers save it."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from driftbook.tables.files import open_table
from driftbook.tables.header import position
from driftbook.tables.times import Times, time_position
from driftbook.tables.values import Values


class NoRowsError(ValueError):
    """The table has its header and nothing else."""


def read_table(
    path: str | os.PathLike[str],
    time: str | Sequence[str],
    columns: str | Sequence[str] | None = None,
    missing: Sequence[float | str] | float | str | None = None,
    *,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    timezone: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
    date_format: str | None = None,
    categories: bool | str | Sequence[str] = False,
    limits: bool = False,
    row_numbers: bool = False,
) -> pd.DataFrame:
    """Read a time and some columns from a CSV, Excel or Parquet file.

    Separators, title rows, number formats and date spellings are worked out from the file. What
    could be read in two ways raises a ValueError that names the cell and the option to settle it.
    The limits are 500 MB of text, 50 MB of workbook, or 100 million requested Parquet cells.

    Parameters
    ----------
    path
        The file.
    time
        The column of timestamps or numbers, or several to join, such as ``["Date", "Time"]``.
    columns
        The columns to read; by default all others. Letter case and spaces in names may differ.
    missing
        Numbers or words that stand for no value, besides empty cells, NA and the like.
    dayfirst
        Whether 01/02/2024 is 1 February. Needed only if no date in the file tells.
    decimal
        The decimal mark, ``"."`` or ``","``, in cells such as 1,234 that could be read both ways.
    timezone
        The zone of the file's clock, such as ``"Europe/Rome"``. Without it, times that carry an
        offset become UTC.
    sheet
        The worksheet. Needed only if several have the columns.
    encoding
        The encoding of a text file.
    date_format
        Such as ``"%y/%m/%d"``, ``"spreadsheet"`` or ``"number"``. Needed only if a message asks.
    categories
        True reads each column that has no numbers as a category. A list of names does that too,
        and also reads those columns as categories, whatever they hold.
    limits
        Whether to read ``<0.5`` and ``>99`` as their limit.
    row_numbers
        Whether to index by the file's row numbers, so that ``sort_index()`` gives its order.

    Returns
    -------
    DataFrame
        The column `t`, then `columns`, in time order, with NaN for missing values. Rows without a
        time are counted in ``attrs["skipped"]``. A warning and ``attrs["notes"]`` tell of changes.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "lab.csv")
    ...     _ = path.write_text("Date;Time;pH\\n13/02/2024;8.30;6,9\\n13/02/2024;9.30;-200\\n")
    ...     read_table(path, time=["Date", "Time"], columns=["pH"], missing=[-200])
                        t   pH
    0 2024-02-13 08:30:00  6.9
    1 2024-02-13 09:30:00  NaN
    """
    clock = _listed(time)
    names = _listed(columns)
    if not clock:
        raise ValueError("time must name the column that holds the time")
    if dayfirst not in (None, True, False):
        raise ValueError(f"dayfirst must be True or False, got {dayfirst!r}")
    file = open_table(Path(path).expanduser(), clock + names, sheet, encoding)
    header = file.header.names
    positions = {name: time_position(name, header) for name in clock}
    if columns is None:
        names = [name for at, name in enumerate(header) if name and at not in positions.values()]
    if "t" in names and clock != ["t"]:
        raise ValueError("'t' is the name of the result's time column; ask for that one as 'T'")
    names = [name for name in dict.fromkeys(names) if name != "t"]
    positions |= {name: position(name, header) for name in names}
    forced = [position(name, header) for name in _listed(categories) if not isinstance(name, bool)]

    notes: list[str] = []
    cells = file.read(positions, notes)
    values = Values(
        cells[names].head(1000), file.separator, decimal, _listed(missing), limits, notes
    )
    t = Times(values, dayfirst, date_format or "", timezone).read(cells[clock])
    if t.empty:
        error = ValueError if (cells != "").any(axis=None) else NoRowsError
        raise error(f"{path} has no rows with a time in {', '.join(map(repr, clock))}")
    skipped = len(cells) - len(t)
    if skipped:
        first = cells.index.difference(t.index)[0]
        notes.append(f"skipped {skipped} of {len(cells)} rows for lack of a time, from row {first}")
        cells = cells.loc[t.index]

    found = {"t": t}
    for name in names:
        is_text = positions[name] in forced or (categories and values.is_text(cells[name]))
        found[name] = values.categories(cells[name]) if is_text else values.numbers(cells[name])
    table = pd.DataFrame(found, cells.index)
    if not t.is_monotonic_increasing:
        notes.append(f"sorted the rows, as time runs backwards at row {(t < t.shift()).idxmax()}")
        oldest_first = table.iloc[::-1] if t.is_monotonic_decreasing else table
        table = oldest_first.sort_values("t", kind="stable")
    if notes:
        warnings.warn(f"{Path(path).name}: {'; '.join(notes)}", stacklevel=2)
    table.attrs = {"skipped": skipped, "notes": notes}
    return table.rename_axis("row") if row_numbers else table.reset_index(drop=True)


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if pd.api.types.is_list_like(value) else [value]
