"""What every chapter needs: a parameter check, one figure style, and computed prose."""

import ast
import io
import re
from html import escape
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from IPython import get_ipython
from IPython.display import display

from driftbook.study.parameters import like_default

STYLE = mpl.rc_params_from_file(Path(__file__).with_suffix(".mplstyle"), use_default_template=False)
COLOURS = STYLE["axes.prop_cycle"].by_key()["color"]
BLUE, ORANGE, GREEN, RED, PURPLE, BROWN, PINK, GREY, _, SKY = COLOURS
INK = "#333333"


def start() -> None:
    """Read the given parameters as their defaults' types, then set the book's figure style.

    Call it in the first code cell after the parameters cell. papermill only warns about a
    mistyped name, which is refused here, and passes `false` or a list as text.
    """
    shell = get_ipython()
    cells = shell.history_manager.input_hist_raw if shell else []
    for declared, injected in zip(cells, cells[1:], strict=False):
        if injected.startswith("# Parameters\n"):
            known: dict[str, Any] = {}
            exec(declared, {}, known)
            if unknown := [name for name in _assigned(injected) if name not in known]:
                raise ValueError(
                    f"unknown parameter {', '.join(unknown)}; this chapter takes {', '.join(known)}"
                )
            for name in _assigned(injected):
                shell.user_ns[name] = like_default(name, shell.user_ns[name], known[name])
    mpl.rcParams.update(STYLE)


def say(text: str) -> None:
    """Show Markdown prose. Use an f-string, so that its numbers come from the computation."""
    _display(text, {"text/markdown": text})


def verbatim(text: object) -> str:
    """A user's text as a code span, so that `say` and captions take none of it for markup."""
    line = " ".join(str(text).split())
    fence = "`" + max(re.findall("`+", line), default="")
    return f"{fence} {line} {fence}" if "`" in line else f"`{line or ' '}`"


def _markdown_table(table: pd.DataFrame) -> str:
    lines = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def show_table(
    table: pd.DataFrame, caption: str, formats: dict | None = None, *, markdown: bool = False
) -> None:
    """Show every row, with the index unless it is unnamed row numbers.

    Whole numbers stay whole and others get three digits, unless `formats` has a format spec such
    as ".1%" for the column. All text is shown as it is, or read as Markdown with `markdown`.
    """
    cells = table.astype(object)
    for place, name in enumerate(table.columns):
        cells.iloc[:, place] = [_cell(v, (formats or {}).get(name)) for v in cells.iloc[:, place]]
    index = any(table.index.names) or not pd.api.types.is_integer_dtype(table.index)
    if markdown:
        rows = cells.reset_index(names=[n or "" for n in cells.index.names]) if index else cells
        data = {"text/markdown": f"{caption}\n\n{_markdown_table(rows)}"}
    else:
        html = cells.to_html(index=index, border=0, classes="tex2jax_ignore mathjax_ignore")
        data = {"text/html": html.replace(">", f"><caption>{escape(caption)}</caption>", 1)}
    _display(f"{caption}\n{cells.to_string(index=index)}", data, role="table")


def show(caption: str, alt: str) -> None:
    """Show and close the current figure, with its caption and a description for screen readers."""
    import matplotlib.pyplot as plt  # slow, and not every chapter draws

    if get_ipython():
        picture = io.BytesIO()
        # plt.savefig would draw the whole figure once more afterwards.
        plt.gcf().savefig(picture, format="png", dpi=150, bbox_inches="tight")
        _display(
            alt, {"image/png": picture.getvalue()}, **{"image/png": {"alt": alt, "width": 700}}
        )
    else:
        plt.show()
    plt.close()
    _display(caption, {"text/markdown": caption}, role="caption")


def _display(plain: str, rich: dict[str, Any], **metadata: object) -> None:
    if get_ipython():
        display({"text/plain": plain, **rich}, metadata=metadata, raw=True)
    else:
        print(plain)


def _cell(value: Any, spec: str | None) -> str:
    if pd.isna(value) is True:
        return ""
    if not (pd.api.types.is_float(value) or pd.api.types.is_integer(value)):
        return str(value)
    if spec:
        return format(value, spec)
    looks_whole = abs(value) >= 99.95 or value % 1 == 0  # 99.95 rounds to three whole digits
    return format(value, ",.0f" if looks_whole else "#.3g")


def _assigned(source: str) -> list[str]:
    names = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name))
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]
