"""Sphinx configuration."""

import sklearn_setoe
from sklearn_setoe import datasets

project = "sklearn_setoe"
author = "the sklearn_setoe developers"
copyright = f"2027, {author}"
release = sklearn_setoe.__version__

extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "numpydoc",
    "sphinx_gallery.gen_gallery",
]
templates_path = ["_templates"]
exclude_patterns = ["_build", "_templates"]
toc_object_entries_show_parents = "hide"
autodoc_default_options = {
    "members": True,
    "inherited-members": "BaseEstimator",
    # scikit-learn's own methods, whose docstrings link into its manual.
    "exclude-members": "set_output,get_metadata_routing,set_fit_request,set_score_request,"
    "set_transform_request,set_split_request",
}
autodoc_typehints = "none"
numpydoc_show_class_members = False
sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "gallery",
    "within_subsection_order": "FileNameSortKey",
    "download_all_examples": False,
    "write_computation_times": False,
}
try:
    datasets.fetch_faces()
except OSError:  # that example has no simulated stand-in, so it is shown without its output
    sphinx_gallery_conf["filename_pattern"] = "/plot_(?!faces)"
html_theme = "pydata_sphinx_theme"
html_title = project
html_sidebars = {
    page: []
    for page in (
        "index",
        "install",
        "gallery/plot_a_first_study",
        "glossary",
        "benchmarks",
        "changelog",
    )
}
html_show_sourcelink = False
html_theme_options = {
    "header_links_before_dropdown": 8,
    "secondary_sidebar_items": {"generated/*": ["page-toc"], "benchmarks": ["page-toc"]},
}
