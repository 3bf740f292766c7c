"""What the learner knows and doubts, as tables in the caller's names and times."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from driftbook.active.schema import Schema
from driftbook.checks import Floats
from driftbook.softsensor.inputs import Verdict
from driftbook.softsensor.model import Model
from driftbook.softsensor.record import Cells, Record

_TRIALS = 200  # the results at which each input's effect is tried
_TOGETHER = 0.8  # inputs whose squared correlation is above this move together
_LONG_STRETCH = 10  # steps; shorter dropouts are everyday, and are not listed

Finding = tuple[float, str, str]  # the time on the learner's clock, what, and why


def drivers(model: Model, schema: Schema | None) -> pd.DataFrame:
    """Each input's share in the variation of the estimate, and its dead time."""
    names = _names(schema)
    shares, dead_times = np.full((2, len(names)), math.nan)
    if model.scales is not None:
        owners = model.readings.encoder.owners
        effects = _shared_among_twins(model.input_effects(_TRIALS), model)
        shares = effects / (effects.sum() or 1.0)
        dead_times[owners] = model.scales.habits["dead_time"]
    table = pd.DataFrame({"share": shares, "dead_time": dead_times}, pd.Index(names, name="input"))
    if schema and schema.origin is not None:
        table["dead_time"] = pd.to_timedelta(dead_times * schema.unit, "ns").round("ms")
    return table.sort_values("share", ascending=False, kind="stable")


def _shared_among_twins(effects: Floats, model: Model) -> Floats:
    """Pool the effects of inputs that move together, since the data cannot tell them apart."""
    numeric = model.readings.encoder.numeric
    values = model.readings.tracker.values[-model.tuning.habit_rows :, : len(numeric)]
    offsets = np.nan_to_num(values - model.readings.scales.habits["centre"][: len(numeric)])
    offsets -= offsets.mean(axis=0)
    lengths = np.linalg.norm(offsets, axis=0)
    unit = np.divide(offsets, lengths, np.zeros_like(offsets), where=lengths > 0)
    together = (unit.T @ unit) ** 2 > _TOGETHER
    np.fill_diagonal(together, True)
    # Effects add as sizes and not as squares, or a pair would count for half of one input.
    pooled = together @ np.sqrt(effects[numeric])
    shared = effects.copy()
    shared[numeric] = pooled**2 / together.sum(axis=1)
    return shared


def members(model: Model, x: Cells, t: float) -> pd.DataFrame:
    means, weights = {}, np.empty(0)
    if model.scales is not None:
        reading, _ = model.readings.at(x, t)
        _, has_baseline = model.readings.baseline(reading)
        means, weights = model.member_means(reading, t), model.weights_if(has_baseline)
    columns = {"weight": weights, "estimate": list(means.values())}
    return pd.DataFrame(columns, pd.Index(means, name="member"))


def history(record: Record, schema: Schema | None) -> tuple[pd.DataFrame, pd.Series, list[Any]]:
    if schema is None:
        return pd.DataFrame(), pd.Series(dtype=float), []
    rows = dict(zip(record.times, record.inputs, strict=True))
    rows |= {sample.t: sample.x for sample in record.samples}
    times = sorted(rows)
    table = pd.DataFrame(
        [rows[t].tolist() for t in times], list(map(schema.caller_time, times)), _names(schema)
    )
    answered = [sample for sample in record.samples if sample.state == "answered"]
    drawn = [schema.caller_time(sample.t) for sample in answered]
    results = pd.Series([sample.y for sample in answered], drawn, dtype=float)
    return table, results, [schema.caller_time(t) for t in record.requests]


def findings(model: Model, schema: Schema | None) -> pd.DataFrame:
    found: list[tuple[Any, str, str]] = []
    if schema is not None:
        every = [*_about_results(model), *_about_inputs(model, schema), *_about_rows(model.record)]
        found = [(schema.caller_time(t), what, why) for t, what, why in sorted(every)]
    return pd.DataFrame(found, columns=["t", "what", "why"])


def _about_results(model: Model) -> Iterator[Finding]:
    for sample in model.outliers:
        expected = f", where {sample.score.mean:.4g} was expected," if sample.score else ""
        why = f"The result {sample.y:g}{expected} fits neither its inputs nor the other results."
        yield sample.t, "outlier", f"{why} It counts for little, unless later results agree."
    for sample, variance in model.jumps.items():
        why = f"From here on the results are shifted by about {math.sqrt(variance):.2g}."
        yield sample.t, "jump", f"{why} The estimate follows them."


def _about_inputs(model: Model, schema: Schema) -> Iterator[Finding]:
    if model.scales is None:
        return
    names, encoder = _names(schema), model.readings.encoder
    times, rows = model.record.row_table()
    verdicts = model.readings.track([]).verdicts
    long_enough = _LONG_STRETCH * model.scales.step
    for position, signal in enumerate(np.unique(encoder.owners, return_index=True)[1]):
        name, cells = names[position], rows[:, position]
        if rows.dtype == object and position not in encoder.categories:
            words = [row for row, cell in enumerate(cells) if isinstance(cell, str)]
            if words:
                why = f"{name!r} holds numbers, so {cells[words[0]]!r} counts as missing"
                yield times[words[0]], "words in input", f"{why}. Rows with words: {len(words)}."
        for verdict in Verdict.STUCK, Verdict.MISSING:
            edges = np.diff(verdicts[:, signal] == verdict, prepend=False, append=False)
            for first, end in np.flatnonzero(edges).reshape(-1, 2):
                if times[end - 1] - times[first] < long_enough:
                    continue
                until = schema.caller_time(times[end - 1])
                if verdict is Verdict.STUCK:
                    what, why = "stuck input", f"{name!r} stayed at {cells[first]:g} until {until}."
                else:
                    what, why = "missing input", f"{name!r} had no value until {until}."
                yield times[first], what, f"{why} The band was wider, and results count for less."


def _about_rows(record: Record) -> Iterator[Finding]:
    for rewind in record.rewinds:
        why = "The steps that followed were dated long before, so the clock was set back."
        yield rewind.first, "misdated rows", f"{why} Rows taken back: {rewind.rows}."


def _names(schema: Schema | None) -> list[Any]:
    if schema is None:
        return []
    return schema.names or list(range(schema.n_inputs))
