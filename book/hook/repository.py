"""Where readers get the project. Its repository is known only when GitHub builds the book."""

import os

from book.hook import source_archive


def url() -> str | None:
    name = os.getenv("GITHUB_REPOSITORY")
    return name and f"{os.getenv('GITHUB_SERVER_URL', 'https://github.com')}/{name}"


def how_to_get() -> str:
    """The start page's first step. Sphinx cannot link to a file that is written after the pages."""
    text = (
        f'Download <a href="{source_archive.NAME}" download>{source_archive.NAME}</a>, the source '
        "that this site was built from. Unpack it, and open a terminal in the folder `driftbook`.\n"
    )
    if url():
        commands = f"git clone {url()} driftbook\ncd driftbook"
        text += f"\nOr clone [the repository]({url()}):\n\n```bash\n{commands}\n```\n"
    return text


def links(chapter: str) -> str:
    """A sentence with the chapter's source and its hosted notebook, at the commit being built."""
    if not url():
        return ""
    name = os.environ["GITHUB_REPOSITORY"]
    commit = os.getenv("GITHUB_SHA", "HEAD")
    hosted = f"https://mybinder.org/v2/gh/{name}/{commit}?labpath={chapter}.ipynb"
    source = f"{url()}/blob/{commit}/notebooks/{chapter}.py"
    return f"Or [run it on the public Binder service]({hosted}), or [read its source]({source})."
