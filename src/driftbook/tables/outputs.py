"""Writing a chapter's results without harm to the user's other files."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from driftbook.cache import write_whole


def as_csv(table: pd.DataFrame, header: bool = True) -> str:
    """CSV without the index, in which no text is a formula to a spreadsheet."""

    def inert(cell: Any) -> Any:
        runs = isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@"))
        return f"'{cell}" if runs else cell

    def inert_column(column: pd.Series) -> pd.Series:
        is_number_or_time = column.dtype.kind in "biufmM"
        return column if is_number_or_time else column.astype(object).map(inert)

    cells = table.apply(inert_column)
    return cells.rename(columns=inert).to_csv(index=False, header=header, lineterminator="\n")


def check_output(path: Any, sources: Sequence[Any] = ()) -> Path:
    """Refuse a path that holds one of `sources`, or anything but what `write_output` left there."""
    file = Path(str(path)).expanduser().resolve()
    if file in [Path(str(source)).expanduser().resolve() for source in sources if source]:
        raise ValueError(f"{path} would overwrite your data; choose another output")
    if file.exists():
        ours = _receipt(file).read_text().split() if _receipt(file).is_file() else []
        if not (ours and file.is_file() and _digest(file.read_bytes()) in ours):
            raise ValueError(f"{path} holds something else; move it, or choose another output")
    return file


def write_output(path: Any, content: pd.DataFrame | str, sources: Sequence[Any] = ()) -> None:
    """Write a table as CSV, or text, whole or not at all, wherever `check_output` allows."""
    file = check_output(path, sources)
    data = (content if isinstance(content, str) else as_csv(content)).encode()
    # The receipt comes first and names both versions, so that a kill leaves the file ours.
    versions = [data, file.read_bytes()] if file.exists() else [data]
    write_whole(_receipt(file), " ".join(map(_digest, versions)).encode())
    write_whole(file, data)


def _receipt(file: Path) -> Path:
    return file.with_name(f".{file.name}.driftbook")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
