"""The demo, and the dashboard's views of its data."""

import re
import subprocess
from itertools import combinations

import httpx
import pytest
from playwright.sync_api import expect

from benchmarks.screenshot import DEMO, running_demo
from tests.dashboard.support import card, downloaded_rows, visit


@pytest.fixture(scope="module")
def demo():
    with running_demo() as demo:
        yield demo


@pytest.fixture(scope="module")
def url(demo):
    return demo.url


def items(url, path):
    return httpx.get(f"{url}/v1/{path}", trust_env=False).raise_for_status().json()["items"]


def test_the_demo_finds_the_papers_drifts_and_prints_them(demo):
    def drifts(monitor):
        batches = items(demo.url, f"monitors/{monitor}/batches")
        return {number: batch["drifted"] for number, batch in enumerate(batches, 1)}

    house, clinic = drifts("house"), drifts("clinic")
    assert [n for n in house if "Alarm" in house[n]] == [3, 4, 7, 12, *range(26, 31)]
    assert set(house[7]) == {"Alarm", "JohnCalls", "MaryCalls"}
    assert [clinic[n] for n in (1, 2, 4, 10, 11, 15)] == [
        [],
        ["tub"],
        ["asia"],
        ["tub"],
        ["tub"],
        [],
    ]
    assert all(alert["summary"] in demo.output for alert in items(demo.url, "alerts"))


def test_a_second_demo_on_the_same_port_says_what_to_do(url):
    second = subprocess.run(
        [*DEMO, "--port", url.rpartition(":")[2]], capture_output=True, text=True
    )
    assert (second.returncode, "--port" in second.stderr) == (1, True)


def test_the_network_marks_the_change_and_what_lies_below_it(page):
    visit(page, "/monitors/house")
    expect(page.locator(".node.alerting text")).to_have_text("▲ Alarm")
    expect(page.locator(".node.affected text")).to_have_text(["JohnCalls", "MaryCalls"])


def test_parents_lie_above_children_and_no_nodes_overlap(page):
    visit(page, "/monitors/clinic")
    boxes = {
        node.locator("text").text_content(): node.locator("rect").bounding_box()
        for node in page.locator(".node").all()
    }
    edges = [title.split(" → ") for title in page.locator(".edge title").all_text_contents()]
    assert (len(boxes), len(edges), page.locator(".edge[href]").count()) == (8, 8, 1)
    assert all(boxes[parent]["y"] < boxes[child]["y"] for parent, child in edges)
    for left, right in combinations(sorted(boxes.values(), key=lambda box: box["x"]), 2):
        assert left["y"] != right["y"] or left["x"] + left["width"] < right["x"]


def test_the_keyboard_reaches_a_node_its_edge_and_the_values_of_mu(page, url):
    visit(page, "/monitors/house")
    page.get_by_role("application", name="Scores by node").focus()
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#tooltip")).to_contain_text("Alarm: Drift")
    page.keyboard.press("Enter")
    expect(page.locator(".moved").first).to_contain_text(re.compile(r"0\.1\d*% → [56]\.\d% ▲"))

    page.get_by_role("link", name="from Burglary").press("Enter")
    page.get_by_role("application", name="μ of Burglary = False, Alarm = True").press("ArrowRight")
    points = items(url, "monitors/house/latent?parent=Burglary&child=Alarm&limit=1000")
    last = [p for p in points if (p["parent_state"], p["child_state"]) == ("False", "True")][-1]
    expect(page.locator("#tooltip")).to_contain_text(f"μ: {last['mu']:.4g}")
    header, *rows = downloaded_rows(page)
    assert [float(row[header.index("psi")]) for row in rows] == [p["psi"] for p in points]

    page.go_back()
    expect(page.get_by_text("Baseline → now")).to_be_visible()


def test_the_densities_are_those_of_the_alerts_mu(page, url):
    (alert,) = items(url, "alerts?state=firing")
    visit(page, alert["url"])
    edge = alert["edges"][0]
    page.get_by_role("link", name=f"{edge['parent']} → {edge['child']}").last.click()
    words = f"μ {edge['mu_before']:.4g} before and {edge['mu_after']:.4g} after"
    expect(page.get_by_role("img", name=words)).to_be_visible()


def test_a_time_range_is_picked_or_dragged_and_lives_in_the_address(page):
    alerts = card(page, "Alerts").locator("li")
    visit(page, "/monitors/house")
    page.get_by_role("link", name="7d").click()
    expect(alerts).to_have_count(1)
    page.get_by_role("link", name="All", exact=True).click()
    expect(page).to_have_url(re.compile("house$"))

    expect(alerts).not_to_have_count(1)
    surface = page.get_by_role("application", name="Scores by node")
    column = surface.bounding_box()["width"] / 30
    first, last = ({"x": (batch - 0.5) * column, "y": 5} for batch in (6, 8))
    surface.drag_to(surface, source_position=first, target_position=last)
    expect(page).to_have_url(re.compile("since=.*until="))
    page.reload()
    expect(alerts).to_have_count(3)
    expect(page.locator(".node.alerting")).to_have_count(3)


def test_an_onset_is_flagged_only_where_it_lies_in_the_range(page):
    for days, flags in (("7d", 1), ("1d", 0)):
        visit(page, f"/monitors/house?node=Alarm&last={days}")
        expect(page.locator(".chart .band")).to_be_visible()
        expect(page.locator(".chart .flag")).to_have_count(flags)


def test_the_classifier_shows_its_drifts_and_concepts(page, url):
    history = items(url, "classifiers/loans/history")
    drifts = sum(batch["drift"] for batch in history)
    assert drifts >= 2
    visit(page, "/")
    page.get_by_role("link", name="loans").click()
    expect(page.locator(".chart .flag")).to_have_count(drifts)
    expect(page.locator(".concept")).to_have_count(history[-1]["concepts"])


def test_every_view_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    house = [f"/monitors/house?{q}" for q in ("", "node=Alarm", "parent=Alarm&child=JohnCalls")]
    for address in ("/", "/new", "/alerts", "/alerts/1", "/classifiers/loans", *house):
        visit(page, address)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, address


def test_the_theme_follows_the_system_until_one_is_chosen(page):
    def brightness():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.search(r"\d+", colour)[0])

    page.emulate_media(color_scheme="dark")
    visit(page, "/alerts")
    assert brightness() < 50
    page.get_by_label("Switch between light and dark").click()
    visit(page, "/alerts")
    assert brightness() > 200


def test_an_unknown_monitor_is_named(page, errors):
    visit(page, "/monitors/shed")
    expect(page.get_by_role("alert")).to_contain_text("shed")
    assert "404" in errors.pop()


def test_the_api_reference_loads_nothing_from_another_host(page):
    page.goto("/docs")
    expect(page.get_by_text("/v1/trends")).to_be_visible()
