"""What people do in the dashboard, in Chromium, starting from an empty service."""

import re

import httpx
import pytest
from playwright.sync_api import expect

from benchmarks.browser import wait_until_drawn
from benchmarks.dashboard import fill, tree
from benchmarks.serving import serving
from tests.dashboard.support import (
    WEATHER,
    as_csv,
    card,
    day,
    downloaded_rows,
    visit,
    watch_weather,
    weather_counts,
)

MARKUP = "<img src=x onerror=alert(1)>"
FORMULA = "=1+1"


@pytest.fixture(scope="module")
def url():
    with serving() as url:
        yield url


@pytest.fixture(autouse=True)
def http(url):
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as http:
        yield http
        for kind in ("monitors", "classifiers"):
            for each in http.get(f"/v1/{kind}").json()["items"]:
                http.delete(f"/v1/{kind}/{each['name']}?purge=true").raise_for_status()


def file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def weather_cases(wet_when_clear=50):
    return [row[:2] for row in weather_counts(wet_when_clear) for _ in range(row[2])]


def create_monitor(page, name, rows, network=None):
    page.get_by_label(re.compile("^Table")).set_input_files(file(f"{name}.csv", as_csv(rows)))
    if network:
        page.get_by_label("Network").set_input_files(file("network.bif", network.encode()))
    page.get_by_role("button", name="Create the monitor").click()


def send_batch(page, rows):
    page.get_by_text("Send a batch", exact=True).click()
    page.get_by_label(re.compile("^Table")).set_input_files(file("batch.csv", as_csv(rows)))
    page.get_by_role("button", name="Send", exact=True).click()


def test_from_an_empty_service_to_an_accepted_alert(page, http):
    visit(page, "/")
    create_monitor(page, "roads", [("sky", "road"), *weather_cases()], WEATHER)
    expect(page.locator(".heading .badge")).to_contain_text("OK")
    send_batch(page, [("sky", "road"), *weather_cases(250)])
    expect(page.locator(".node.alerting text")).to_have_text("▲ road")

    page.get_by_role("link", name="Overview").click()
    card(page, "Firing alerts").get_by_role("link", name="road = wet rose").click()
    expect(card(page, "Before and after")).to_contain_text(re.compile("Before10.0%After50.0%"))
    (alert,) = http.get("/v1/alerts").json()["items"]
    assert page.url == alert["url"]

    for action, status in (("Acknowledge", "Acknowledged"), ("Accept", "Accepted")):
        page.get_by_label("Note").fill(f"{action} from the browser")
        page.get_by_role("button", name=action).click()
        expect(page.locator(".heading .badge")).to_contain_text(status)
    alert = http.get(f"/v1/alerts/{alert['id']}").json()
    assert (alert["resolution"], alert["notes"][1]["note"]) == (
        "accepted",
        "Accept from the browser",
    )

    page.get_by_role("button", name="Take back").click()
    expect(page.locator(".heading .badge")).to_contain_text("Acknowledged")


def test_names_stay_text_in_every_view_and_download(page):
    parent, child = f"{MARKUP} sky", "@road & <b>#?"

    def table(wet):
        states = {"wet": MARKUP, "clear": FORMULA}
        return [(parent, child), *([states.get(v, v) for v in row] for row in weather_cases(wet))]

    def shows_as_text(text):
        expect(page.locator("main")).to_contain_text(text)
        wait_until_drawn(page)
        assert page.locator("main img, main b, #tooltip img").count() == 0

    visit(page, "/")
    create_monitor(page, "odd", table(50))
    shows_as_text("There is no batch yet")
    send_batch(page, table(400))
    card(page, "Alerts").locator("li a").first.click()
    page.get_by_label("Note").fill(MARKUP)
    page.get_by_role("button", name="Accept").click()
    expect(page.locator(".notes")).to_contain_text(MARKUP)
    shows_as_text(child)

    card(page, "Latent nodes").get_by_role("link").click()
    shows_as_text("the posterior mean")
    page.locator(".multiples .surface").first.hover()
    shows_as_text(f"= {MARKUP}")
    edge_fields = {field for row in downloaded_rows(page) for field in row}

    page.locator(".node", has_text=child).click()
    shows_as_text("Baseline → now")
    card(page, "Scores").locator(".surface").hover(position={"x": 5, "y": 5})
    expect(page.locator("#tooltip")).to_contain_text(re.compile("<img|<b>"))
    shows_as_text(f"{child} = {MARKUP}")
    for fields in (edge_fields, {field for row in downloaded_rows(page) for field in row}):
        assert {MARKUP, f"'{child}"} <= fields
        assert not any(field.startswith(("=", "@")) for field in fields)
    assert f"'{FORMULA}" in edge_fields


def test_a_table_with_dates_becomes_a_history(page, http):
    cases = weather_cases()[::10]
    visit(page, "/new")
    create_monitor(
        page, "dated", [("day", "sky", "road")] + [(day(n), *c) for n in range(16) for c in cases]
    )
    expect(page.locator(".heading")).to_contain_text("16 batches")
    assert http.get("/v1/monitors/dated").json()["baseline"] == "data"


def test_a_network_can_give_only_its_structure(page):
    visit(page, "/new")
    page.get_by_label("Use only its structure").check()
    create_monitor(page, "roads", [("sky", "road"), *weather_cases(250)], WEATHER)
    expect(page.locator(".heading .badge")).to_contain_text("Warming up")


def test_a_refused_table_gives_its_reason_and_leaves_nothing(page, http, errors):
    visit(page, "/")
    create_monitor(page, "wrong", [("sky", "street"), ("clear", "dry")], WEATHER)
    expect(page.get_by_role("alert")).to_contain_text("road")
    assert "422" in errors.pop()
    assert [http.get(f"/v1/{kind}/wrong").status_code for kind in ("monitors", "networks")] == [
        404
    ] * 2


def test_views_refresh_themselves_but_keep_a_note_being_written(page, http):
    watch_weather(http, "roads", [50])
    page.clock.install()
    visit(page, "/")
    watch_weather(http, "roads", [250], first_day=1)
    page.clock.fast_forward(11_000)
    card(page, "Firing alerts").get_by_role("link", name="rose").click()

    page.get_by_label("Note").fill("Half a thought")
    watch_weather(http, "roads", [250], first_day=2)
    page.clock.fast_forward(11_000)
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.locator(".notes")).to_contain_text("Half a thought")


def test_an_outage_is_shown_over_the_last_view_until_it_ends(page, http, errors):
    watch_weather(http, "roads", [50])
    page.clock.install()
    visit(page, "/monitors/roads")
    page.context.set_offline(True)
    page.clock.fast_forward(11_000)
    expect(page.locator("#outage")).to_contain_text("cannot be reached")
    expect(page.locator("h1")).to_have_text("roads")
    assert "ERR_INTERNET_DISCONNECTED" in errors.pop()
    page.context.set_offline(False)
    page.clock.fast_forward(11_000)
    expect(page.locator("#outage")).to_be_hidden()


def test_views_with_little_or_odd_data_draw(page, http):
    watch_weather(http, "empty", [])
    watch_weather(http, "warming", [50], baseline="data")
    watch_weather(http, "gaps", [50, 50])
    http.post("/v1/monitors/gaps/batches", content="sky,road\n" + "fog,\n" * 500).raise_for_status()
    http.put("/v1/classifiers/untrained", json={"label": "road"}).raise_for_status()
    alerts = {a["kind"]: a["url"] for a in http.get("/v1/alerts").json()["items"]}
    for address, words in {
        "/monitors/empty?node=road": "no batch yet",
        "/monitors/empty?parent=sky&child=road": "no batch in this time range",
        "/monitors/warming?node=sky": "Warming up",
        "/monitors/warming?parent=sky&child=road": "Beta density",
        "/monitors/gaps?since=2020-01-01&until=2020-02-01": "No node was scored",
        alerts["missing"]: "road has missing values",
        alerts["unknown_values"]: "sky has unknown values",
        "/classifiers/untrained": "no training yet",
    }.items():
        visit(page, address)
        expect(page.locator("main")).to_contain_text(words)


def test_a_large_network_is_searched_and_drawn_by_neighbourhood(page, http):
    fill(http, "tree", tree(1000), batches=5)
    visit(page, "/monitors/tree")
    expect(page.locator(".node.alerting")).to_contain_text("n1")
    assert page.locator(".node").count() < 20

    page.get_by_label("Find a node").fill("N777")
    page.keyboard.press("Enter")
    expect(page.locator(".node[aria-current]")).to_have_text(re.compile("n777"))
    page.get_by_role("link", name="Whole").click()
    expect(page.locator(".node")).to_have_count(1000)
    expect(page.locator(".node[aria-current]")).to_be_in_viewport()


def test_it_works_under_a_proxys_prefix(page, http, url):
    def strip_prefix(route):
        path = route.request.url.removeprefix(url)
        assert path.startswith("/tools/drift/")
        route.fulfill(response=route.fetch(url=url + path.removeprefix("/tools/drift")))

    watch_weather(http, "roads", [50, 250])
    page.route("**/*", strip_prefix)
    visit(page, "/tools/drift/monitors/roads")
    page.get_by_role("link", name="Overview").click()
    page.get_by_role("link", name="rose").click()
    expect(page.locator("h1")).to_have_text("road changed")
    assert page.url.startswith(f"{url}/tools/drift/alerts/")
    page.unroute_all(behavior="wait")


def test_a_form_that_was_closed_does_not_stop_the_refresh(page, http):
    watch_weather(http, "roads", [50])
    page.clock.install()
    visit(page, "/monitors/roads")
    page.get_by_text("Dates").click()
    page.get_by_label("From (UTC)").fill("2024-01-01T00:00")
    page.keyboard.press("Escape")
    watch_weather(http, "roads", [250], first_day=1)
    page.clock.fast_forward(11_000)
    expect(page.locator(".heading .badge")).to_contain_text("Drift")


def test_a_phone_shows_the_way_to_answer_and_the_state_that_moved(page, http):
    def tickets(urgent):
        return as_csv([("kind", "n"), *((kind, 500) for kind in "abcdef"), ("urgent", urgent)])

    weighed = {"count_column": "n"}
    http.post("/v1/networks/tickets/learn", params=weighed, content=tickets(500)).raise_for_status()
    http.put("/v1/monitors/tickets", json={"network": "tickets"}).raise_for_status()
    http.post("/v1/monitors/tickets/batches", params=weighed, content=tickets(2000))
    page.set_viewport_size({"width": 360, "height": 740})
    visit(page, http.get("/v1/alerts").json()["items"][0]["url"])
    expect(page.get_by_role("button", name="Acknowledge")).to_be_in_viewport()
    page.get_by_role("link", name="Open the node").click()
    expect(page.get_by_role("columnheader", name="kind = ").first).to_have_text("kind = urgent")


def test_a_vast_history_opens_at_its_latest_part(page, http):
    def claim_a_million_batches(route):
        route.fulfill(json=route.fetch().json() | {"batches": 1_000_000})

    watch_weather(http, "roads", [50, 250] + [50] * 18)
    page.route("**/v1/monitors/roads", claim_a_million_batches)
    visit(page, "/monitors/roads")
    expect(
        page.get_by_role("navigation", name="Time range").locator("[aria-current]")
    ).to_have_text("7d")
    expect(card(page, "Alerts")).to_contain_text("None in this time range")
    page.get_by_role("link", name="All", exact=True).click()
    expect(card(page, "Alerts")).to_contain_text("road = wet rose")
    page.unroute_all(behavior="wait")
