"""What historians and labs write when a value cannot be believed."""

import re
from typing import Any

import pandas as pd

from driftbook.tables.cells import TEXT, fits, once_each, tidy
from driftbook.tables.header import name_key
from driftbook.tables.values import BOOLEANS, DRESSED, GAPS, NUMBER, Values

# These are gaps even in a column of words. Among numbers, any word is one.
_FAULT = (
    r"(?i)bad(?:[ _:,(-].*|[a-z]{5,})?|\[-?\d+\].*|[!*#?]+|-?1\.#\w+|.*time ?out|.*timed out"
    r"|.*(?:comm|calc|sensor|device|scan)\w*[ _]?(?:fail\w*|off|error)|no (?:good )?data.*"
    r"|not connect\w*|no result|no sample|pt created|intf shut|out of serv\w*|(?:over|under) ?range"
)
_WORDS = r"\PN*|[\[(]?\pL{3,}.*"
_GOOD = r"good.*|gut|ok|valid|normal|approved|authori[sz]ed|accepted|released|final|complete.?"
_BAD = (
    rf"{_FAULT}|uncertain.*|questionable|doubtful|suspect|stale|invalid.*|not ok|nok|error|fault.?"
    r"|reject.*|cancel.*|void.*|withdrawn|deleted|schlecht|unsicher"
)
_QUALITY_NAME = re.compile(
    r"(?:^|[\W_]+|(?<=[a-z0-9])(?=[A-Z]))"
    r"(?i:(?:opc|data|value|result)?[ _]?(?P<word>quality|qualität|qual|q|status|state|flag"
    r"|(?:is[ _]?)?(?:valid|good|bad)|questionable)(?:[ _]?code)?)(?:\.\d+)?[\W_]*$"
)
_MOST_CODES = 20  # a column with more kinds of cell holds measurements
_OPC_GOOD = range(192, 220)  # OPC DA: both quality bits are set
_OPC_UA_UNCERTAIN = 2**30  # OPC UA: the two highest bits are the severity


def without_faults(cells: pd.Series, values: Values, kind: str | None) -> tuple[pd.Series, bool]:
    """Blank a column's status words, and tell whether the rest are categories.

    `kind` is what the column held in earlier files: "numbers", "categories" or None. Measurements
    overrule "categories", which may have been the status words of a tag that was dead.
    """
    if cells.dtype != TEXT:
        return cells, kind == "categories" and _could_be_grades(tidy(cells.dropna()))
    is_bare = fits(cells, r"-?\d+(?:[.,·]\d+)?")
    words = values.filled(cells[~is_bare & (cells != "")])
    if words.empty:
        return cells, kind == "categories" and _could_be_grades(cells[is_bare])
    is_fault = fits(words, _FAULT)
    others = words[~is_fault]
    is_word = fits(others, _WORDS) | ~fits(others, DRESSED) | fits(others, r"\d+[A-Z]+")
    numbers = pd.concat([cells[is_bare], others[~is_word]])
    is_switch = numbers.empty and others.str.lower().isin(BOOLEANS).all()
    is_text = kind == "categories" or (is_word.sum() > len(numbers) and not (kind or is_switch))
    is_text = is_text and _could_be_grades(numbers)
    if not (is_text or is_switch):
        is_fault |= fits(words, _WORDS)
    faults = words[is_fault]
    if len(faults):
        examples = ", ".join(map(repr, faults.str[:30].value_counts().index[:3]))
        values.notes.append(
            f"read {len(faults):,} status words in {cells.name!r} as gaps, such as {examples}"
        )
    return cells.mask(cells.index.isin(faults.index), ""), bool(is_text)


def _could_be_grades(numbers: pd.Series) -> bool:
    """Grades such as A, B and 304 have few numbers among them, and no fractions."""
    return numbers.nunique() <= _MOST_CODES and bool(fits(numbers, r"\d+").all())


def marks_in(cells: pd.Series, earlier: list[str]) -> pd.Series:
    """The different marks that a column holds, with those that it held in `earlier` files."""
    marks = {*_as_marks(cells.drop_duplicates()), *earlier} - set(GAPS)
    return pd.Series(sorted(marks), dtype=TEXT, name=cells.name)


def quality_stem(name: str, marks: pd.Series, names: list[str], could_be_input: bool) -> str | None:
    """For a quality column, its name without that word, such as "flow". For any other, None."""
    match = _QUALITY_NAME.search(name)
    if not match:
        is_verdict = fits(marks, "good").any() and fits(marks, f"{_GOOD}|{_BAD}").all()
        return "" if is_verdict else None
    stem = name[: match.start()]
    word = match["word"].lower()
    has_owner = not stem or any(
        other != name and name_key(other).startswith(name_key(stem)) for other in names
    )
    codes = _codes(marks)
    if codes is None or marks.empty:
        is_plainly_named = bool(stem) and word in ("quality", "qualität", "qual")
        has_verdicts = is_plainly_named or fits(marks, f"{_GOOD}|{_BAD}").any()
        is_measured = fits(marks, NUMBER).sum() > len(marks) / 2
        # A mode such as "normal" or "wash" is an input.
        is_mode = word in ("status", "state") and not fits(marks, f"good.*|ok|{_BAD}").any()
        return stem if has_verdicts and has_owner and not (is_measured or is_mode) else None
    if len(codes) > _MOST_CODES or not has_owner:
        return None
    is_opc = codes.isin([192]).any() or (codes >= _OPC_UA_UNCERTAIN).any()
    is_vague = word in ("status", "state") or (word in ("q", "flag") and not stem)
    return stem if is_opc or not (is_vague and could_be_input) else None


def is_bad(cells: pd.Series, marks: pd.Series, good: list[Any]) -> pd.Series:
    """Which cells of a quality column disown their value.

    `marks` are all that the column is known to hold, and `good` the user's list of the good ones.
    """
    bad = marks[_are_bad(marks, good)]
    return once_each(cells, lambda distinct: _as_marks(distinct).isin(bad))


def _as_marks(cells: pd.Series) -> pd.Series:
    return tidy(cells).str.normalize("NFKC").str.lower()


def _are_bad(marks: pd.Series, good: list[Any]) -> pd.Series:
    if good:
        return ~marks.isin([str(code).lower() for code in good])
    codes = _codes(marks)
    name = str(marks.name).lower()
    if codes is None:
        if fits(marks, "good.*|g").any():  # a historian's other words are all faults
            return ~fits(marks, f"{_GOOD}|g")
        if fits(marks, f"{_GOOD}|{_BAD}").any():
            return fits(marks, _BAD)
        return _unknown(marks)
    if codes.isin(_OPC_GOOD).any():
        return ~codes.isin(_OPC_GOOD)
    if (codes >= _OPC_UA_UNCERTAIN).any():
        return codes >= _OPC_UA_UNCERTAIN
    if re.search("(?:invalid|bad|questionable)$", name):
        return codes != 0
    if re.search("(?:valid|good)$", name):
        return codes == 0
    return _unknown(marks)


def _unknown(marks: pd.Series) -> pd.Series:
    """A mark that all values share says nothing against any. Several need the user's word."""
    if len(marks) > 1:
        raise ValueError(
            f"the quality column {marks.name!r} holds the codes {marks.tolist()}, which systems "
            "use in different ways; list those of good values in good_quality="
        )
    return pd.Series(False, marks.index)


def _codes(marks: pd.Series) -> pd.Series | None:
    """The cells as whole numbers, or None if they are words or measurements."""
    if marks.isin(BOOLEANS).all():
        return marks.map(BOOLEANS).astype(int)
    if not fits(marks, r"-?\d{1,10}|0x[0-9a-f]{1,8}").all():
        return None
    return marks.map(lambda code: int(code, 16 if "x" in code else 10)).astype("int64")
