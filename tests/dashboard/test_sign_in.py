"""The dashboard of a service that needs a token."""

import secrets

import httpx
import pytest
from playwright.sync_api import expect

from benchmarks.serving import serving
from tests.dashboard.support import visit, watch_weather

TOKEN = secrets.token_urlsafe(32)


@pytest.fixture(scope="module")
def url():
    headers = {"Authorization": f"Bearer {TOKEN}"}
    with serving(BNDRIFT_ADMIN_TOKEN=TOKEN) as url:
        with httpx.Client(base_url=url, headers=headers, trust_env=False) as http:
            watch_weather(http, "roads", [50, 250])
        yield url


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Sign in").click()


def test_an_alerts_link_leads_through_signing_in_to_the_alert(page, errors):
    visit(page, "/alerts/1")
    assert "roads" not in page.content()
    sign_in(page, "not the token")
    expect(page.get_by_text("did not accept that token")).to_be_visible()
    sign_in(page, TOKEN)
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.locator(".heading .badge")).to_contain_text("Acknowledged")

    page.reload()
    expect(page.locator("h1")).to_have_text("road changed")
    assert (page.evaluate("localStorage.length"), page.context.cookies()) == (0, [])
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("h1")).to_have_text("Sign in")
    assert page.evaluate("sessionStorage.length") == 0
    errors[:] = [error for error in errors if "401" not in error]


def test_staying_signed_in_reaches_other_tabs(page, errors):
    visit(page, "/monitors/roads")
    page.get_by_label("Stay signed in").check()
    sign_in(page, TOKEN)
    expect(page.locator("h1")).to_have_text("roads")
    other = page.context.new_page()
    visit(other, "/alerts/1")
    expect(other.locator("h1")).to_have_text("road changed")
    assert "401" in errors.pop()


def test_the_page_has_a_strict_policy_and_its_data_stays_closed(url):
    with httpx.Client(base_url=url, trust_env=False) as http:
        policy = http.get("/monitors/roads").headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        for path in ("trends", "incidents", "monitors/roads/score-series"):
            assert http.get(f"/v1/{path}").status_code == 401
