"""Options as a command line delivers them, which is mostly as text."""

import math
import re
from contextlib import suppress
from typing import Any

from driftbook.tables.values import BOOLEANS

_FLAGS = BOOLEANS | {"1": 1.0, "0": 0.0}


def flag(name: str, value: Any) -> bool:
    """True or False, however it is spelled."""
    if (word := str(value).strip().lower()) not in _FLAGS:
        raise ValueError(f"{name} must be true or false, got {value!r}")
    return bool(_FLAGS[word])


def number_or_text(value: Any) -> Any:
    """A number if the text is one."""
    if not isinstance(value, str):
        return value
    for kind in (int, float):
        with suppress(ValueError):
            return kind(value) if math.isfinite(kind(value)) else value
    return value


def listed(value: Any) -> list[Any]:
    """A list, from one value or from text with commas.

    >>> listed("[-200, Bad]"), listed("20, 7D"), listed(None)
    ([-200, 'Bad'], [20, '7D'], [])
    """
    return [number_or_text(unquoted(part)) for part in split_list(value)]


def split_list(value: Any) -> list[Any]:
    """The items of a list, or of text such as "a, b" or "[a, 'b, c']" with their quotes."""
    if isinstance(value, str):
        inner = re.sub(r"^\[((?:[^][]|\[[^][]*\])*)\]$", r"\1", value.strip())
        value = re.findall(r"""\s*(?:'[^']*'|"[^"]*")\s*(?=,|$)|[^,]+""", inner)
    items = value if isinstance(value, list | tuple) else [value]
    return [item for item in items if item is not None and str(item).strip()]


def unquoted(part: Any) -> Any:
    return re.sub(r"""^(['"])(.*)\1$""", r"\2", part.strip()) if isinstance(part, str) else part
