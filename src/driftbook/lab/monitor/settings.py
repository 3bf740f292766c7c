"""The settings that hold from run to run, until another value or "off" is given."""

from typing import Any

from driftbook import DEAL
from driftbook.lab.monitor.archive import Archive
from driftbook.lab.settings import read_budget, read_limits
from driftbook.tables.header import matches

OF_THE_LEARNER = ("target_rmse", "budget", "max_gap", "baseline", "bounds", "spec")
OF_THE_RECORD = ("inputs", "running", "repeats")


def update_settings(archive: Archive, given: dict[str, Any]) -> dict[str, Any]:
    """The archive's settings with the `given` ones in their place. None keeps a setting."""
    settings = dict.fromkeys(OF_THE_LEARNER + OF_THE_RECORD) | archive.fact("settings", {})
    for name, value in given.items():
        if str(value).strip().lower() == "off":
            settings[name] = None
        elif value is not None and str(value).strip():
            settings[name] = _read(name, value)
    # The learner refuses bad values before any file is read, and gives plain ones back.
    settings |= settings_of(DEAL(**{name: settings[name] for name in OF_THE_LEARNER}))
    archive.set_fact("settings", settings)
    return settings


def settings_of(learner: DEAL) -> dict[str, Any]:
    return {name: getattr(learner, name) for name in OF_THE_LEARNER}


def new_learner(settings: dict[str, Any], inputs: list[str]) -> DEAL:
    given = {name: settings[name] for name in OF_THE_LEARNER}
    if given["baseline"] is not None:
        for place in matches(given["baseline"], inputs):
            given["baseline"] = inputs[place]
    return DEAL(**given)


def _read(name: str, value: Any) -> Any:
    """A value that may have come as text from a command line."""
    if name == "budget":
        return read_budget(value)
    if name in ("bounds", "spec"):
        return read_limits(name, value)
    if name == "inputs" and not isinstance(value, str):
        return [str(column) for column in value]
    return value
