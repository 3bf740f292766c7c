"""Running chapters through papermill, three at a time, skipping those that have not changed."""

import csv
import json
import math
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from importlib import metadata
from pathlib import Path

import joblib
import jupytext
import nbformat
from joblib import cpu_count
from papermill import PapermillExecutionError, execute_notebook

from driftbook.cache import code_version
from driftbook.sources import digest

if sys.platform == "linux":
    from book.hook.kernels import ForkingManager as KernelManager
else:  # forking after our imports is unsafe on macOS, and Windows has no fork server to import
    from jupyter_client import AsyncKernelManager as KernelManager

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "_build"
EXECUTED = BUILD / "executed"
TIMINGS = ROOT / "benchmarks/results/timings.csv"
# One more than a small machine has cores: a kernel mostly waits while it starts and stops.
WORKERS = 3
# Two kernels that need the same Numba code at once both compile it. So the build opens with
# chapters that each need only one part: the default learner, the DEAL paper's, or DDG-DA's.
OPENERS = ("off_spec", "claims", "ddgda_baselines", "ddgda_table")
CORES = cpu_count()


class ChapterError(Exception):
    """A chapter failed; the message has the end of its log."""


def sources() -> list[Path]:
    return sorted((ROOT / "notebooks").glob("*.py"))


def executed(source: Path) -> Path:
    return EXECUTED / f"{source.stem}.ipynb"


def read(source: Path) -> nbformat.NotebookNode:
    """The runnable notebook. Cell ids are random by default, which would look like a change."""
    notebook = jupytext.read(source)
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
    return notebook


def set_environment(cache: Path) -> None:
    """From now on the kernel `python3` is this Python, on one thread, in the root."""
    kernel = BUILD / "jupyter/kernels/python3/kernel.json"
    kernel.parent.mkdir(parents=True, exist_ok=True)
    launch = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    launch += ["--log-level=CRITICAL"]  # a chapter's own errors and warnings are in its outputs
    launch += ["--HistoryAccessor.hist_file=:memory:"]  # two kernels would contend for the file
    launch += [f"--IPKernelApp.exec_lines=__import__('os').chdir({str(ROOT)!r})"]
    kernel.write_text(
        json.dumps({"argv": launch, "display_name": "Python 3", "language": "python"})
    )
    os.environ.update(
        dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
        DRIFTBOOK_CACHE=str(cache),
        JUPYTER_PATH=str(BUILD / "jupyter"),
        LOKY_MAX_CPU_COUNT=str(max(CORES // WORKERS, 1)),  # a sweep's share of the cores
        MPLBACKEND="module://matplotlib_inline.backend_inline",
        PYTHONPATH=os.pathsep.join(filter(None, [os.getenv("PYTHONPATH"), str(ROOT)])),
        PYTHONUTF8="1",
        TQDM_DELAY="1e9",  # no progress bars; a caller's disable= would override TQDM_DISABLE
    )


def papermill(source: Path, output: Path, **parameters: object) -> None:
    try:
        execute_notebook(
            read(source),
            output,
            parameters,
            progress_bar=False,
            request_save_on_cell_execute=False,
            kernel_manager_class=KernelManager,
        )
    except (PapermillExecutionError, RuntimeError) as error:  # the latter if the kernel dies
        raise ChapterError(str(error)[-5000:]) from None


def running_order(chapters: list[Path]) -> list[Path]:
    """The openers, then the longest by the stored benchmark, so that workers finish together."""
    with open(TIMINGS, encoding="utf-8") as file:
        seconds = {row["door"]: float(row["seconds"]) for row in csv.DictReader(file)}

    openers = [source for name in OPENERS for source in chapters if source.stem == name]
    others = [source for source in chapters if source not in openers]
    others.sort(key=lambda source: -seconds.get(f"chapter: {source.stem}", math.inf))
    return openers + others


def for_each(chapters: list[Path], job: Callable[[Path], str | None], report=print) -> None:
    """Do `job` for every chapter, and then raise one error for all that failed."""

    def timed(source: Path) -> str:
        began = time.perf_counter()
        remark = job(source) or "done"
        return f"{remark} in {time.perf_counter() - began:.0f} s"

    failures = []
    pool = ThreadPoolExecutor(WORKERS)
    try:
        jobs = {pool.submit(timed, source): source for source in running_order(chapters)}
        for done in as_completed(jobs):
            name = jobs[done].relative_to(ROOT)
            try:
                report(f"{name}: {done.result()}")
            except ChapterError as error:
                report(f"{name}: FAILED")
                failures.append(f"{name} failed:\n{error}")
    finally:
        pool.shutdown(cancel_futures=True)  # Ctrl-C must not start the remaining chapters
    if failures:
        raise ChapterError("\n".join(failures))


def execute_changed(chapters: list[Path] | None = None, report=print) -> None:
    """Bring _build/executed up to date. Beside each notebook is the key that it was run under."""
    EXECUTED.mkdir(parents=True, exist_ok=True)
    set_environment(BUILD / "cache")
    shared = _shared_key()
    keys = {source: _key(source, shared) for source in chapters or sources()}

    def stamp(source: Path) -> Path:
        return executed(source).with_suffix(".key")

    def is_current(source: Path) -> bool:
        files_exist = executed(source).exists() and stamp(source).exists()
        return files_exist and stamp(source).read_text() == keys[source]

    def execute(source: Path) -> None:
        stamp(source).unlink(missing_ok=True)
        papermill(source, executed(source))
        stamp(source).write_text(keys[source])

    for_each([source for source in keys if not is_current(source)], execute, report)


def _shared_key() -> str:
    """The helper package with its data, and the version of everything installed."""
    versions = sorted({f"{each.name}=={each.version}" for each in metadata.distributions()})
    return code_version() + sys.version + str(versions)


def _key(source: Path, shared: str) -> str:
    inputs = [source]
    if "benchmarks" in source.read_text(encoding="utf-8"):
        inputs.append(ROOT / "benchmarks")
    return digest(*inputs) + joblib.hash(shared)
