import pytest

from benchmarks.browser import chromium, chromium_path


# Playwright keeps an event loop running, which must end before other folders' tests start one.
@pytest.fixture(scope="module")
def browser():
    if not chromium_path():
        pytest.skip("Chromium is not on the PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture
def errors():
    """What the console showed. A test that expects something there takes it out."""
    return []


@pytest.fixture
def page(browser, url, errors):
    """A page on which any console error, dialog or request to another host fails the test."""

    def check_host(request):
        if not request.url.startswith((f"{url}/", "data:", "blob:")):
            errors.append(f"a request for {request.url}")

    with browser.new_context(base_url=url, viewport={"width": 1280, "height": 900}) as context:
        page = context.new_page()
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("dialog", lambda dialog: (errors.append("a dialog"), dialog.dismiss()))
        page.on("request", check_host)
        yield page
    assert errors == []
