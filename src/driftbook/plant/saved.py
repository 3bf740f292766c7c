"""The default learner as JSON values, and back."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from driftbook.active.saving import State
from driftbook.active.schema import Schema
from driftbook.plant.features import Scales
from driftbook.plant.pace import Clocks


def dump(learner: Any) -> State:
    state = {"learner": "default", "schema": None, **learner._settings}
    state |= {"warned": learner._warned, "memo": learner.memo}
    if learner.schema:
        bank, trail = learner._bank, learner._trail
        state |= {"schema": asdict(learner.schema), "pace": asdict(learner._clocks)}
        state |= {"trail": trail.rows, "filters": trail.state, "scales": bank.scales}
        state["bank"] = bank.theta, bank.declared, bank.seen, bank.fitted
        for name, records in {"labels": bank.labels, "requests": learner._requests}.items():
            state[name] = {field: records[field] for field in records.dtype.names}
    return state


def restore(make: Any, state: State) -> Any:
    learner = make(state["target_rmse"], state["budget"], max_gap=state.get("max_gap"))
    learner.memo = state.get("memo", {})
    if state["schema"]:
        schema = Schema.restore(state["schema"])
        learner._begin(replace(schema, text=schema.text or []))
        (_restore_first if state["version"] == 1 else _restore)(learner, state)
    return learner


def _restore(learner: Any, state: State) -> None:
    bank, trail = learner._bank, learner._trail
    bank.labels, requests = (
        np.zeros(len(state[k]["t"]), bank.labels.dtype) for k in ("labels", "requests")
    )
    for records, columns in ((bank.labels, state["labels"]), (requests, state["requests"])):
        for field in columns if len(records) else ():
            records[field] = np.array(columns[field], float)
    learner._hold(requests)
    learner._clocks, learner._warned = Clocks(**state["pace"]), state["warned"]
    trail.rows = [(t, np.array(x, float)) for t, x in state["trail"]]
    trail.state = np.array(state["filters"], float)
    theta, bank.declared, bank.seen, bank.fitted = state["bank"]
    bank.theta = np.array(theta)
    centre, spread, *others = state["scales"]
    bank.scales = Scales(np.array(centre), np.array(spread), *others)
    bank.condition()


def _restore_first(learner: Any, state: State) -> None:
    """Version 1 kept no filters, so its samples are replayed as if they were the only rows."""
    samples = [(t, x, y) for t, y, *x in state["model"]["rows"]]
    samples += [(t, x, None) for t, x, *_ in state["requests"]]
    bank, trail, requests = learner._bank, learner._trail, [learner._requests]
    bank.declared = state["model"]["declared"]
    for t, x, y in sorted(samples, key=lambda sample: sample[0]):
        trail.add(learner._state_at(np.array(x), t), t)
        learner._clocks.note(record := bank.record(t, trail.state), bank.labels["t"])
        if y is None:
            requests.append(record)
        elif bank.add(record, y):
            learner._refit()
    learner._hold(np.concatenate(requests))
    learner._clocks.spent = state["spent"] or learner._pending[-1:]
    learner._warned = state["reach"]["warned"]
    learner._refit()
