"""The Sphinx extension that runs notebooks/*.py and turns the results into book/chapters."""

import gc
import sys
from pathlib import Path

from sphinx.errors import ConfigError
from sphinx.util.logging import getLogger

from book.hook import repository, search, source_archive
from book.hook.execute import WORKERS, ChapterError, execute_changed
from book.hook.pages import write_pages


def setup(app):
    # Sphinx makes millions of objects that live to the end, and would search them for garbage.
    gc.freeze()
    gc.set_threshold(50_000)
    app.connect("config-inited", _build_chapters)
    app.connect("builder-inited", _share_pages_among_workers)
    app.connect("doctree-read", search.collect)
    app.connect("doctree-resolved", search.join_words)
    app.connect("html-page-context", search.add_script)
    app.connect("build-finished", source_archive.write)
    app.add_js_file(None, body=Path(__file__).with_name("drawer.js").read_text("utf-8"))
    return {"parallel_read_safe": True}


def _share_pages_among_workers(app):
    """Do what Sphinx's option --jobs does, which jupyter-book does not pass on."""
    # These two do not declare that they are safe, but they do nothing while pages are read.
    for name in ("sphinx_multitoc_numbering", "sphinx-mathjax-offline"):
        if name in app.extensions:
            app.extensions[name].parallel_read_safe = True
    is_safe = all(extension.parallel_read_safe for extension in app.extensions.values())
    if is_safe and sys.platform == "linux":  # the workers are forks
        app.parallel = WORKERS


def _build_chapters(app, config):
    try:
        execute_changed(report=getLogger(__name__).info)
    except ChapterError as error:
        raise ConfigError(str(error)) from None
    write_pages()
    if url := repository.url():
        config.html_theme_options |= {
            "repository_url": url,
            "repository_provider": "github",
            "use_repository_button": True,
        }
