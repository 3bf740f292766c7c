"""Which of an export's tags become inputs."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd

from driftbook.lab import echoes
from driftbook.lab.layouts import Tag
from driftbook.lab.running import running_columns
from driftbook.lab.source import Source, align
from driftbook.tables.header import matches, position
from driftbook.tables.records import named_columns, tells_nothing

_REMARKS = "(?:remark|comment|note|annotation)s?"


def read_inputs(
    source: Source,
    tags: list[Tag],
    target: Any,
    inputs: Any,
    categories: Any,
    baseline: Any,
    running: Any,
    known: dict[str, Any],
) -> tuple[pd.Series, pd.DataFrame, list[str]]:
    """The rows' times, their inputs, and the inputs that the user named."""
    names = [tag.name for tag in tags]
    is_automatic = inputs in (None, "", [])
    named = named_columns(inputs, names)
    for name in running_columns(running, names):
        named.setdefault(position(name, names), name)
    if baseline not in (None, ""):
        named[position(baseline, names)] = str(baseline)
    if named.keys() & set(matches(target, names)):
        raise ValueError(f"the target {target!r} cannot also be an input")
    others = {at: name for at, name in enumerate(names) if at not in matches(target, names)}
    chosen = others | named if is_automatic else named
    if not chosen:
        raise ValueError("the sensors' file has no input column besides the time and the target")
    forced = {} if isinstance(categories, bool) else named_columns(categories, names)
    kinds = dict(known.get("kinds", {}))
    known["kinds"] = kinds

    used, columns, useless = [], [], []
    for at, name in chosen.items():
        position(names[at], names)  # refuses a name that stands twice
        tag = replace(tags[at], name=name)
        column = source.read(tag, kind=kinds.get(name), is_text=at in forced)
        is_text = column.dtype == "category"
        is_remark = is_text and re.fullmatch(_REMARKS, name, re.IGNORECASE)
        is_useless = is_remark or (tells_nothing(column) and not (is_text and name in kinds))
        if is_useless and at not in named:
            useless.append(name)
            if column.count():
                continue
            # Its times still make rows, so that a file of dead tags is not taken for an empty one.
        elif not is_text and column.count():
            kinds[name] = "numbers"
        elif column.nunique() > 1:  # a lone word may be the status of a dead tag
            kinds[name] = "categories"
        used.append(tag)
        columns.append(column)
    if not used:
        raise ValueError(f"the sensors' file has no input: {useless} hold only free text")
    t, x = align(used, columns)
    x = x.drop(columns=useless, errors="ignore")
    if useless:
        source.notes.append(f"left out {useless}, as empty or as free text")
    texts = list(x.select_dtypes("category"))
    if texts:
        source.notes.append(f"read {texts} as categories")
    return t, x, list(named.values())


def inputs_from_the_lab(
    t: pd.Series,
    x: pd.DataFrame,
    results: pd.DataFrame,
    named: list[str],
    known: dict[str, Any],
    notes: list[str],
) -> dict[str, str]:
    """Why each column that would flatter the estimate is left out."""
    reasons = dict(known.get("left_out", {}))
    for name in echoes.from_the_same_sample(t, x, results):
        reasons[name] = "comes from the same sample"
    for name in named:
        if name in reasons:
            notes.append(f"kept {name!r}, as you named it, though it {reasons.pop(name)}")
    for name in x:
        if echoes.copies_results(x[name], results):
            reasons[name] = "repeats the lab's results"
    notes += [f"left out {name!r}, which {why}" for name, why in reasons.items() if name in x]
    known["left_out"] = reasons
    return reasons
