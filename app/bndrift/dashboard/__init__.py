"""The dashboard: one page without data, served at each view's address, and its static files."""

import re

STATIC = "/static"
VIEWS = ("/", "/new", "/alerts", "/alerts/{id}", "/monitors/{name}", "/classifiers/{name}")

_VIEW = re.compile("|".join(re.sub(r"\{\w+\}", "[^/]+", view) for view in VIEWS))


def is_page(path: str) -> bool:
    """Whether `path` is the page or one of its files, which hold no data and need no token."""
    return bool(_VIEW.fullmatch(path)) or path.startswith(f"{STATIC}/")
