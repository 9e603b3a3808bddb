"""A headless Chromium, for the dashboard's tests, timings and screenshot."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager

from playwright.sync_api import Browser, Page, sync_playwright

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
_DRAWN = """() => document.querySelector("main[aria-busy=false] .view")
    && !document.querySelector(".chart:empty, .graph:not([width])")"""


def chromium_path() -> str | None:
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    return next(filter(None, found), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium_path(), args=[*_QUIET, "--disable-quic", "--disable-gpu"]
        )
        with closing(browser):
            yield browser


def wait_until_drawn(page: Page) -> None:
    page.wait_for_function(_DRAWN)
