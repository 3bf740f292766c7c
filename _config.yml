title: driftbook
author: The driftbook contributors
copyright: "2027"
exclude_patterns: [chapters/downloads, chapters/*.md]  # pages only link to or include these

execute:
  execute_notebooks: "off"  # book/hook runs the chapters, through papermill
  stderr_output: remove-warn

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

latex:
  use_jupyterbook_latex: false

bibtex_bibfiles: [references.bib]

sphinx:
  local_extensions:
    book.hook.extension: .
  recursive_update: true
  config:
    # Listed in full to leave out sphinx_thebe, which puts a script error on every page.
    extensions:
      - myst_nb
      - jupyter_book
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx_togglebutton
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinxcontrib.bibtex
      - sphinx-mathjax-offline
      - book.hook.extension
    autodoc_member_order: bysource
    autodoc_preserve_defaults: true
    autodoc_typehints: none
    bibtex_reference_style: author_year
    default_role: code
    html_context: {default_mode: auto}
    html_copy_source: false
    html_domain_indices: false
    html_use_index: false
    html_theme_options:
      use_download_button: false  # it would offer the page, not the runnable notebook
    myst_heading_anchors: 3
    napoleon_use_param: false  # or a description of "a, b" is repeated under each
    napoleon_use_rtype: false
    nb_code_prompt_hide: Hide the code
    nb_code_prompt_show: Show the code
    numfig: false  # "Figure 2" always means the paper's
