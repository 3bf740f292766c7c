"""Values as people write them: decimal commas, thousands marks, units, words and gaps."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from driftbook.tables.cells import ENCODINGS, POINT, TEXT, extract, fits, refuse, substitute, tidy

GAPS = ["", "-", "--", "?", "na", "n/a", "nan", "null", "none"]
GAPS += ["#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"]
BOOLEANS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, "on": 1.0, "off": 0.0}
OTHER = {".": ",", ",": "."}
WITH_MARK = {  # 1,234 fits both: it is about one, or about a thousand
    mark: rf"[+-]?(?:\d+[{mark}{POINT}]?\d*|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    rf"|[+-]?[1-9]\d{{0,2}}(?:[{other}]\d{{3}})+(?:[{mark}]\d*)?"
    for mark, other in OTHER.items()
}
NUMBER = "|".join([*WITH_MARK.values(), r"[+-]?[1-9]\d{0,2}(?:[ '’]\d{3})+(?:[.,]\d*)?"])
DRESSED = (
    r"(?P<limit>[<>≤≥]=?|) ?(?P<sign>[+-]?) ?(?P<currency>\p{Sc}?) ?"
    rf"(?P<number>{NUMBER}) ?(?P<unit>\p{{Sc}}?(?:[\pL°%‰℃℉/][23²³]?[ .·]?)*)"
)


@dataclass
class Values:
    """Reads the columns of one file, with NaN for a gap or a `missing` code."""

    sample: pd.DataFrame  # of the file's cells, to show its usual decimal mark
    separator: str
    decimal: str | None
    missing: list[Any]
    limits: bool
    notes: list[str]
    earlier_mark: str = ""  # the decimal mark of an earlier file from the same source
    # The numbers that were written after < or >, such as the 75 of "<75".
    censored: dict[str, set[float]] = field(default_factory=lambda: {"<": set(), ">": set()})

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', got {self.decimal!r}")

    def numbers(self, cells: pd.Series) -> pd.Series:
        """The column as floats."""
        if cells.dtype.kind == "M":
            raise ValueError(f"column {cells.name!r} holds times, not numbers")
        values = self._parse(cells) if cells.dtype == TEXT else cells.astype(float)
        codes = pd.to_numeric(pd.Series(self.missing, dtype=object), errors="coerce")
        values = values.mask(values.isin(codes.astype("f4" if cells.dtype == "f4" else float)))
        refuse(cells, np.isinf(values), "is infinite; correct it, or list it in missing=")
        return values

    def is_text(self, cells: pd.Series) -> bool:
        """Whether a column has words other than Booleans, and not one number. 2B is a word."""
        if cells.dtype != TEXT or fits(self.filled(cells.head(100)), NUMBER).any():
            return cells.dtype.kind == "M"
        words = self.filled(cells.drop_duplicates())
        numeric = fits(words, DRESSED) & ~fits(words, r"\d+[A-Z]+")
        return not numeric.any() and not words.str.lower().isin(BOOLEANS).all()

    def categories(self, cells: pd.Series) -> pd.Series:
        """The column as categories, without the rows that are gaps."""
        words = substitute(self.filled(cells), rf"(\d){POINT}(\d)", r"\1.\2")
        refuse(words, words.str.contains("\ufffd"), ENCODINGS)
        return words.str.normalize("NFC").astype(str).astype("category")

    def filled(self, cells: pd.Series) -> pd.Series:
        """The cells that are no gaps, as tidy text."""
        text = substitute(tidy(cells), "^([<>≤≥= ]*)[−–]", r"\1-")
        codes = [str(code).strip().lower() for code in self.missing]
        return text[~text.str.lower().isin(GAPS + codes)]

    def _parse(self, cells: pd.Series) -> pd.Series:
        plain = _plain_numbers(cells)
        if plain is not None:
            return plain
        fit = _fit(cells)
        bare = (fit["."] | fit[","]) & ~cells.isin([str(code) for code in self.missing])
        text = cells[bare]
        fit = fit[bare]
        words = self.filled(cells[~bare])
        if len(words) and not len(text) and words.str.lower().isin(BOOLEANS).all():
            return tidy(cells).str.lower().map(BOOLEANS).astype(float)
        if len(words):
            text = pd.concat([text, self._undress(words, alone=not len(text))]).sort_index()
            fit = _fit(text)
        mark = self._decimal_mark(text, fit)
        text = text.str.replace(OTHER[mark], "").str.replace(mark, ".").str.replace(POINT, ".")
        numbers = text.astype("float64[pyarrow]").astype(float)
        for sign, limits in self.censored.items():
            limits.update(numbers[words.index[fits(words, f"{sign}[^=].*")]])
        return numbers.reindex(cells.index)

    def _undress(self, words: pd.Series, alone: bool) -> pd.Series:
        """The numbers in cells such as < -0.5 °C. Only a whole column can have a unit."""
        parts = extract(words, DRESSED)
        fix = "correct it, or list it in missing="
        text = parts["sign"] + parts["number"]
        unit = parts["currency"] + parts["unit"]
        refuse(words, ~fits(text, NUMBER), f"is not a number like 12.5; {fix}")
        usual = unit.value_counts(sort=False).idxmax() if alone else ""
        refuse(words, unit != usual, f"is not a number with the other cells' unit; {fix}")
        if usual:
            self.notes.append(f"read {words.name!r} as numbers in {usual!r}")
        limited = parts["limit"] != ""
        if limited.any():
            refuse(words, not self.limits and limited, f"is not a number; pass limits=True, {fix}")
            self.notes.append(f"read {limited.sum()} values of {words.name!r} as their limit")
        return text.str.replace("[ '’]", "", regex=True).rename(words.name)

    def _decimal_mark(self, text: pd.Series, fit: pd.DataFrame) -> str:
        """The column's own. A cell such as 1,234 loses its mark only on the column's evidence."""
        mark = max(OTHER, key=lambda mark: (fit[mark].sum(), fit[mark].head(1).sum()))
        refuse(text, ~fit[mark], "is not a number with the other cells' decimal mark")
        problem = "could have a decimal or a thousands mark; correct it, or pass decimal="
        marked = fits(text, ".*[.,].*")
        if fit[OTHER[mark]].all() and marked.any():
            # Among whole numbers such as 987, a 1,234 looks like thousands whatever others say.
            follows = self.separator == "," or not fits(text, r"[+-]?\d+").any()
            mark = self.decimal or (self.usual_marks() if follows else "")
            refuse(text, len(mark) != 1 and marked, problem + "'.' or decimal=','")
        grouped = text.str.contains(OTHER[mark], regex=False)
        if mark != self.decimal and fit[OTHER[mark]][grouped].all():
            refuse(text, grouped, f"{problem}{mark!r} if it is in the thousands")
        return mark

    def usual_marks(self) -> str:
        """The decimal marks that the file's numbers show beyond doubt."""
        cells = self.sample.select_dtypes("string").to_numpy().ravel()
        fit = _fit(tidy(pd.Series(cells)))
        shown = "".join(mark for mark in OTHER if (fit[mark] & ~fit[OTHER[mark]]).any())
        return shown or self.earlier_mark or ("." if self.separator == "," else "")


def _plain_numbers(cells: pd.Series) -> pd.Series | None:
    """The quick way, for a column of bare numbers whose first cells show their decimal mark."""
    head = cells.head(1000)
    fit = _fit(head[head != ""])
    marks = [mark for mark in OTHER if fit[mark].all()]
    if len(marks) != 1:
        return None
    text = pa.array(cells.mask(cells == ""))
    if marks == [","]:
        if pc.any(pc.match_substring(text, ".")).as_py():
            return None
        text = pc.replace_substring(text, ",", ".")
    try:
        numbers = pd.Series(np.asarray(pc.cast(text, pa.float64())), cells.index)
    except pa.ArrowInvalid:
        return None
    return None if np.isinf(numbers).any() else numbers


def _fit(text: pd.Series) -> pd.DataFrame:
    """Which cells are numbers under each decimal mark."""
    return pd.DataFrame({mark: fits(text, pattern) for mark, pattern in WITH_MARK.items()})
