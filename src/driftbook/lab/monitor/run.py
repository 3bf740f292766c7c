"""One run of the monitor, from the exports to the files that it leaves."""

from typing import Any

import numpy as np

from driftbook.cache import write_whole
from driftbook.lab.exports import Exports, read_exports
from driftbook.lab.monitor import feed
from driftbook.lab.monitor.answer import LOG_HEADER, Answer, Remarks
from driftbook.lab.monitor.archive import Archive, open_archive
from driftbook.lab.monitor.clock import Clock
from driftbook.lab.monitor.files import ESTIMATES_HEADER, Addition, Files
from driftbook.lab.monitor.intake import take_in
from driftbook.lab.monitor.settings import update_settings
from driftbook.lab.monitor.turn import Moment, Outcome, take_turn
from driftbook.lab.monitor.upgrade import digest_of, read_state
from driftbook.tables.header import matches


def run_monitor(
    path: Any,
    lab: Any = None,
    *,
    state: Any,
    target: Any,
    log: Any = None,
    now: Any = None,
    target_rmse: Any = None,
    budget: Any = None,
    max_gap: Any = None,
    baseline: Any = None,
    bounds: Any = None,
    spec: Any = None,
    inputs: Any = None,
    running: Any = None,
    repeats: Any = None,
    lab_days: Any = None,
    lab_hours: Any = None,
    max_age: Any = None,
    max_wait: Any = None,
    **options: Any,
) -> Answer:
    """Add a plant's exports to its archive, and say whether to draw a sample now.

    The parameters are those of :doc:`/chapters/monitor`, and may be text as on a command line.
    These are remembered for later runs: `target_rmse`, `budget`, `max_gap`, `baseline`, `bounds`,
    `spec`, `inputs`, `running` and `repeats`. Give a new value to change one, or "off" to clear it.

    Bad input raises `ValueError` and leaves every file as it was. A run that is killed, or cannot
    write, is completed by the next.

    :doc:`/reference/archive` describes the files.

    Parameters
    ----------
    path, lab
        The sensors' export and the lab's. Without `lab`, the results are a column of `path`.
    state
        The learner's file, such as "purity.json". The other files are kept beside it.
    now
        The time of the run, by default from the machine's clock.
    max_age
        How old the newest row may be. By default three of its steps, and at least an hour.
    max_wait
        How long a request may go unanswered before an alarm. By default three days.
    options
        How to read the files, such as `time`, `timezone` and `missing`: see `read_exports`.

    Examples
    --------
    >>> import tempfile
    >>> from driftbook.plants import export_plant
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     sensors, lab = export_plant(folder, days=10)
    ...     answer = run_monitor(
    ...         sensors, lab, state=f"{folder}/purity.json", target="purity", budget=(8, "7D"),
    ...         now="2026-01-01 12:00",
    ...     )
    >>> answer.answer, answer.new_rows, answer.reason.partition(":")[0]
    ('NO ANSWER', 240, 'The sensor feed is stale')
    """
    if not path or not state:
        raise ValueError("give both path, the sensors' file, and state, such as purity.json")
    given = {
        "target_rmse": target_rmse,
        "budget": budget,
        "max_gap": max_gap,
        "baseline": baseline,
        "bounds": bounds,
        "spec": spec,
        "inputs": inputs,
        "running": running,
        "repeats": repeats,
    }
    files = Files.beside(state, log, [path, lab])
    files.make_folders()
    remarks = Remarks()
    with open_archive(files.archive) as archive:
        files.refuse_strangers()
        read_state(archive, files, now, remarks)
        _append_lines(archive, files)  # those of a run that was killed
        _require_target(archive, target, files)
        settings = update_settings(archive, given)
        exports = _read(archive, path, lab, target, settings, options, remarks)
        clock = _require_clock(archive, exports, options.get("timezone"))
        present = clock.now(now)
        if present is None:
            rows = np.union1d(archive.row_times(), exports.t)
            present = feed.present_on_a_count(rows if len(rows) else exports.lines.t.unique())
        opening = lab_days, lab_hours, options.get("timezone")
        moment = Moment.of(clock, present, opening, max_age, max_wait)

        tags_before = list(archive.tags())
        take_in(archive, exports, clock, moment.until, remarks, one_file=not lab)
        chosen = _choose_inputs(archive, exports, tags_before, settings, remarks)
        outcome = take_turn(archive, moment, settings, chosen, str(target), remarks)
        _publish(archive, files, outcome, clock)
    return outcome.answer


def _require_target(archive: Archive, target: Any, files: Files) -> None:
    known = archive.fact("target")
    if known is None:
        archive.set_fact("target", str(target))
    elif not matches(target, [known]):
        raise ValueError(f"{files.state} is for {known!r}; give {target!r} its own state")


def _require_clock(archive: Archive, exports: Exports, timezone: str | None) -> Clock:
    if exports.t.empty and exports.lines.empty:
        if archive.fact("clock") is None:
            raise ValueError("the exports have no rows, and there is no archive yet")
        return Clock(archive.fact("clock"), timezone or "UTC")
    clock = Clock.of(exports.t)
    known = archive.fact("clock") or clock.kind
    if known != clock.kind:
        raise ValueError(
            f"the archive has {known} and this export has {clock.kind}. Numbers and timestamps "
            "with and without a time zone cannot be mixed; keep time= and timezone= as they were"
        )
    archive.set_fact("clock", clock.kind)
    return clock


def _read(
    archive: Archive,
    path: Any,
    lab: Any,
    target: Any,
    settings: dict[str, Any],
    options: dict[str, Any],
    remarks: Remarks,
) -> Exports:
    """Read the exports with what earlier runs worked out about them, and remember what is new."""
    options = options | {
        name: settings[name] for name in ("inputs", "baseline", "running", "repeats")
    }
    exports = read_exports(path, lab, target=target, known=archive.fact("known"), **options)
    archive.set_fact("known", exports.known)
    archive.set_fact("held", exports.held)
    remarks.notes += [f"The reader: {note}" for note in exports.notes]
    return exports


def _choose_inputs(
    archive: Archive,
    exports: Exports,
    tags_before: list[str],
    settings: dict[str, Any],
    remarks: Remarks,
) -> list[str]:
    """The tags that the learner gets, sorted so that their order of arrival does not matter."""
    tags = list(archive.tags())
    if exports.t.empty:
        return archive.fact("inputs", sorted(tags))
    if settings["inputs"]:
        chosen = _spelled_as(tags, list(exports.x))
    else:
        chosen = set(tags) - _spelled_as(tags, list(exports.left_out))
    if tags_before and (new := sorted(chosen.difference(tags_before))):
        remarks.notes.append(f"New tags are inputs from now on: {new}. To choose, give inputs=.")
    archive.set_fact("inputs", sorted(chosen))
    return sorted(chosen)


def _spelled_as(tags: list[str], names: list[str]) -> set[str]:
    return {tags[place] for name in names for place in matches(name, tags)}


def _publish(archive: Archive, files: Files, outcome: Outcome, clock: Clock) -> None:
    """Commit the run together with the lines that it will append, and then write the files."""
    answer = outcome.answer
    is_our_state = files.state.exists() and digest_of(files.state) == archive.fact("state_digest")
    is_state_behind = archive.has_changed or archive.fact("unwritten") or not is_our_state
    additions = {}
    if answer.has_news or outcome.requested:
        additions["log"] = Addition.to(files.log, LOG_HEADER, answer.log_line(outcome.requested))
    if outcome.estimates is not None and len(outcome.estimates):
        table = outcome.estimates.set_axis([clock.time(t) for t in outcome.estimates.index])
        lines = table.to_csv(header=False, lineterminator="\n", float_format="%.8g")
        additions["estimates"] = Addition.to(files.estimates, ESTIMATES_HEADER, lines)
    if is_state_behind:
        archive.set_fact("unwritten", {"additions": additions})
    archive.commit()

    files.remove_drafts()
    _append_lines(archive, files)
    if is_state_behind:
        outcome.learner.save(files.state)
    write_whole(files.answer, answer.to_json().encode(), durable=True)
    archive.set_fact("state_digest", digest_of(files.state))
    archive.set_fact("unwritten", None)
    if answer.sample:
        archive.set_fact("unannounced", None)
    archive.commit()


def _append_lines(archive: Archive, files: Files) -> None:
    unwritten = archive.fact("unwritten") or {"additions": {}}
    for name, addition in unwritten["additions"].items():
        Addition(*addition).add_to(getattr(files, name))
