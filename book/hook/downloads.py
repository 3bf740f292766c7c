"""Notebooks to take away: Jupyter does not know the book's markup for citations and equations."""

import re
from functools import cache
from pathlib import Path

import nbformat
from pybtex.database import parse_file

from book.hook.execute import ROOT, read, sources


def download(source: Path) -> str:
    notebook = read(source)
    prose = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    labels = [label for cell in prose for label in re.findall(r"\$\$ \((.+)\)", cell.source)]
    numbers = {label: number for number, label in enumerate(labels, 1)}
    rules = {
        r"\{cite:([pt])\}`(.+?)`": lambda m: _citation(m[2], in_brackets=m[1] == "p"),
        r"\$\$ \((.+)\)": lambda m: f"\\tag{{{numbers[m[1]]}}}\n$$",
        r"\{eq\}`(.+?)`": lambda m: f"({numbers.get(m[1], m[1])})",
        r"\[\]\(((?:.*?/)?(\w+)\.\w+)\)": lambda m: f"[{m[2]}]({m[1]})",
        r"\]\(\.\./": "](book/",
    }
    for cell in prose:
        for pattern, replacement in rules.items():
            cell.source = re.sub(pattern, replacement, cell.source)
    return nbformat.writes(notebook, ensure_ascii=True)  # a shell's pipe may not be UTF-8


def rerun_command(name: str, options: str) -> str:
    """Runs a chapter into a file whose name differs from the downloaded notebook's."""
    return f"python -m book.notebook {name} |\n  papermill - {name}-rerun.ipynb{options}"


def write_to_root() -> None:
    """For a hosted copy of the repository: chapters read stored results from its root."""
    for source in sources():
        (ROOT / f"{source.stem}.ipynb").write_text(download(source), encoding="utf-8")


@cache
def _citation(keys: str, in_brackets: bool) -> str:
    entries = parse_file(ROOT / "book/references.bib").entries
    links = []
    for entry in (entries[key.strip()] for key in keys.split(",")):
        first, *others = entry.persons["author"]
        name = first.rich_last_names[0].render_as("text") + (" et al." if others else "")
        text = f"{name} {entry.fields['year']}"
        doi = entry.fields.get("doi")
        links.append(f"[{text}](https://doi.org/{doi})" if doi else text)
    return f"({'; '.join(links)})" if in_brackets else "; ".join(links)
