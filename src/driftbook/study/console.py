"""Getting a chapter's answer to the terminal. papermill shows nothing of what a cell prints."""

import sys
from contextlib import suppress
from pathlib import Path

import psutil


def tell(text: object) -> None:
    """Print in the notebook, and also on the console of the papermill command that runs it.

    Characters that the console lacks are written as escapes. If papermill writes the notebook
    itself to standard output, the text goes to standard error.
    """
    is_in_kernel = hasattr(sys.stdout, "pub_thread")
    console = sys.stdout
    if is_in_kernel:
        print(text, flush=True)
        console = sys.__stderr__ if _notebook_goes_to_stdout() else sys.__stdout__
    if console is not None:
        encoding = console.encoding or "utf-8"
        printable = str(text).encode(encoding, "backslashreplace").decode(encoding)
        if is_in_kernel:  # papermill's progress bar leaves its line unfinished
            printable = "\n" + printable
        print(printable, file=console, flush=True)


def _notebook_goes_to_stdout() -> bool:
    """Whether a papermill command without an output file, such as `papermill - -`, runs us."""
    arguments = _papermill_arguments()
    if arguments is None:
        return False
    from click import Context  # slow, and only needed under the command
    from papermill.cli import papermill

    given, _, _ = papermill.make_parser(Context(papermill)).parse_args(arguments)
    output = given["output_path"]
    return not isinstance(output, str) or output == "-"


def _papermill_arguments() -> list[str] | None:
    """The kernel learns nothing from papermill but its parameters, so ask the operating system."""
    for process in psutil.Process().parents()[:2]:  # on Windows a launcher stands between
        with suppress(psutil.Error):  # another user's process
            words = process.cmdline()
            programs = [Path(word).stem for word in words[:3]]  # it may follow "python -m"
            if "papermill" in programs:
                return words[programs.index("papermill") + 1 :]
    return None
