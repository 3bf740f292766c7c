"""The learner's settings as a command line gives them. The learner itself checks their values."""

from typing import Any

from driftbook.tables.options import listed, number_or_text, unquoted


def read_budget(budget: Any) -> tuple[Any, ...] | None:
    """(requests, window), or None if none is given.

    >>> read_budget("8, 7D"), read_budget("(8, '7D')"), read_budget(None)
    ((8, '7D'), (8, '7D'), None)
    """
    if isinstance(budget, str):
        budget = budget.strip("() ")
    return tuple(listed(budget)) or None


def read_limits(name: str, limits: Any) -> tuple[Any, Any] | None:
    """(low, high) for `bounds` or `spec`, with None for an open end, or None if none is given.

    >>> read_limits("spec", "None, 4.5"), read_limits("spec", "[0, ]"), read_limits("spec", "")
    ((None, 4.5), (0, None), None)
    """
    if limits is None or not str(limits).strip():
        return None
    ends = limits.strip("()[] ").split(",") if isinstance(limits, str) else limits
    if isinstance(ends, list | tuple) and len(ends) == 2:
        low, high = map(_end, ends)
        if not isinstance(low, str) and not isinstance(high, str):
            return low, high
    raise ValueError(
        f"{name} must be a low and a high end, like '0, 100' or 'None, 4.5'; got {limits!r}"
    )


def _end(end: Any) -> Any:
    end = unquoted(end)
    return None if str(end).lower() in ("", "none", "null") else number_or_text(end)
