"""Turning the caller's inputs and times into the plain floats that models work on."""

import hashlib
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from driftbook.checks import Floats, floats, unmasked
from driftbook.times import TIMESTAMPS, read_span

SECOND = 1e9
DAY = 86_400 * SECOND
CODE = 4


@dataclass(frozen=True)
class Schema:
    """The shape of a stream, fixed by its first step.

    Numeric times pass through unchanged. Timestamps become `unit`s since the first one. A learner
    that takes messy inputs gets NaN where one is missing, and each text input as `CODE` numbers.
    """

    n_inputs: int
    names: list[Any] | None
    origin: int | None  # nanoseconds since 1970; None on a numeric clock
    zoned: bool
    unit: float  # nanoseconds
    text: list[int] | None = None  # the inputs that are categories; None unless messy

    @classmethod
    def of(cls, x: Any, t: Any, unit: float, *, messy: bool, rows: bool = False) -> "Schema":
        """The shape of one step x, or of `rows` of them, that starts at time t."""
        named = isinstance(x, pd.DataFrame) if rows else _is_named(x)
        names = list(x.keys()) if named else None
        if not (rows and names):
            cells = unmasked([x[name] for name in names] if names else x)
            x = cells.reshape(len(cells) if rows else 1, -1)
        if x.shape[1] == 0 or names == []:
            raise ValueError("x has no inputs")
        text = None
        if messy:
            text = [i for i, (_, column) in enumerate(pd.DataFrame(x).items()) if _is_text(column)]
        if not isinstance(t, TIMESTAMPS):
            return cls(x.shape[1], names, None, False, unit, text)
        stamp = pd.Timestamp(t)
        return cls(x.shape[1], names, stamp.value, stamp.tzinfo is not None, unit, text)

    @property
    def width(self) -> int:
        """How many numbers a step's inputs become."""
        return self.n_inputs + (CODE - 1) * len(self.text or ())

    @classmethod
    def restore(cls, fields: dict[str, Any]) -> "Schema":
        """Undo `asdict` and JSON, which turns a name that is a tuple into a list."""
        names = fields["names"] and [
            tuple(n) if isinstance(n, list) else n for n in fields["names"]
        ]
        return replace(cls(**fields), names=names)

    def inputs(self, x: Any) -> Floats:
        """One step's inputs, shape (width,)."""
        if _is_named(x):
            x = [x[name] for name in self._order(list(x.keys()))]
        cells = np.array(x, dtype=object).ravel() if self.text else floats("x", x).ravel()
        self._require_width(cells.size)
        if self.text:
            numbers = floats("x", np.delete(cells, self.text))
            cells = np.concatenate([numbers, *(_code(cells[i]) for i in self.text)])
        if not math.isfinite(sum(cells.tolist())):
            self._require_usable(cells)
        return cells

    def input_rows(self, x: Any) -> Floats:
        """Many steps' inputs, shape (rows, width)."""
        if isinstance(x, pd.DataFrame):
            x = x[self._order(list(x.columns))]
        if self.text:
            x = pd.DataFrame(x)
            self._require_width(x.shape[1])
            numbers = floats("x", x.iloc[:, np.delete(np.arange(self.n_inputs), self.text)])
            values = np.hstack([numbers, *(_codes(x.iloc[:, i]) for i in self.text)])
        else:
            values = floats("x", x)
            if values.ndim > 2:
                raise ValueError(f"x must have one row per step, got shape {values.shape}")
            values = values.reshape(len(values), -1)
            self._require_width(values.shape[1])
        self._require_usable(values)
        return values

    def time(self, t: Any) -> float:
        """One time on the learner's clock."""
        if isinstance(t, TIMESTAMPS):
            stamp = pd.Timestamp(t)
            if stamp is pd.NaT:
                raise ValueError("t is NaT, a missing time")
            return (stamp.value - self._origin_for(stamp.tzinfo)) / self.unit
        try:
            number = float(t)
        except (TypeError, ValueError):
            raise ValueError(f"t must be a number or a timestamp, got {t!r}") from None
        self._require_numeric_clock()
        if not math.isfinite(number):
            raise ValueError(f"t is NaN or infinite: {t!r}")
        return number

    def times(self, t: pd.Index) -> Floats:
        """Many times on the learner's clock, shape (rows,)."""
        if isinstance(t, pd.DatetimeIndex):
            return (t.as_unit("ns").asi8 - self._origin_for(t.tz)) / self.unit
        self._require_numeric_clock()
        return floats("t", t)

    def caller_time(self, t: float) -> Any:
        """A time on the learner's clock as the caller would give it; zoned ones are in UTC."""
        if self.origin is None:
            return t
        elapsed = round(t * self.unit)
        # A float cannot tell nanoseconds apart for long, and real clocks stop at microseconds.
        if round(elapsed, -3) / self.unit == t:
            elapsed = round(elapsed, -3)
        return pd.Timestamp(self.origin + elapsed, tz="UTC" if self.zoned else None)

    def span(self, name: str, span: Any) -> float:
        """A length of time on the learner's clock."""
        length = read_span(name, span, timestamps=self.origin is not None)
        return length if self.origin is None else length.value / self.unit

    def _order(self, given: list[Any]) -> list[Any]:
        if self.names is None or given == self.names:
            return given
        if set(given) != set(self.names):
            raise ValueError(f"x has inputs {given}, but this learner knows {self.names}")
        return self.names

    def _require_width(self, width: int) -> None:
        if width != self.n_inputs:
            raise ValueError(f"x has {width} inputs, but this learner knows {self.n_inputs}")

    def _require_usable(self, values: Floats) -> None:
        bad = ~np.isfinite(values) if self.text is None else np.isinf(values)
        if bad.any():
            *row, column = np.argwhere(bad)[0]
            names = self.names or range(self.n_inputs)
            name = [name for i, name in enumerate(names) if i not in (self.text or ())][column]
            where = f" at row {row[0]}" if row else ""
            raise ValueError(f"x is NaN or infinite{where} in input {name!r}")

    def _require_numeric_clock(self) -> None:
        if self.origin is not None:
            raise ValueError("t is a number, but this learner's times are timestamps")

    def _origin_for(self, zone: Any) -> int:
        if self.origin is None:
            raise ValueError("t is a timestamp, but this learner's times are numbers")
        if (zone is not None) != self.zoned:
            raise ValueError("t mixes timestamps with and without a time zone")
        return self.origin


def _is_named(x: Any) -> bool:
    return hasattr(x, "keys") and not isinstance(x, pd.DataFrame)


def _is_text(column: pd.Series) -> bool:
    """Whether a column holds categories. A stray word among numbers is an error instead."""
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind in "biufcmM":
        return isinstance(column.dtype, pd.CategoricalDtype)
    values = pd.Series([value for value in column.dropna().unique() if isinstance(value, str)])
    return 2 * pd.to_numeric(values, errors="coerce").isna().sum() > column.nunique()


def _code(word: Any) -> Floats:
    """A point in [0, 1)^CODE from a word's digest: about equally far from every other word's."""
    if pd.isna(word) or not (name := str(word).strip().casefold()):
        return np.full(CODE, np.nan)
    return np.frombuffer(hashlib.sha256(name.encode()).digest(), "<u4")[:CODE] / 2**32


def _codes(column: pd.Series) -> Floats:
    positions, words = pd.factorize(column)  # a missing value has position −1
    return np.array([_code(word) for word in [*words, None]])[positions]
