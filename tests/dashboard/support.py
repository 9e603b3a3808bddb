"""What the dashboard's tests share."""

import csv
import io
from datetime import date, timedelta

from playwright.sync_api import expect

from benchmarks.browser import wait_until_drawn

# This only bounds the wait on a busy machine.
expect.set_options(timeout=30_000)

WEATHER = """network weather {}
variable sky { type discrete [2] { clear, grey }; }
variable road { type discrete [2] { dry, wet }; }
probability (sky) { table 0.5, 0.5; }
probability (road | sky) { (clear) 0.9, 0.1; (grey) 0.4, 0.6; }
"""


def day(number):
    return str(date(2024, 1, 1) + timedelta(days=number))


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def weather_counts(wet_when_clear=50):
    """1,000 cases, exactly as the network expects them by default."""
    clear = [("clear", "dry", 500 - wet_when_clear), ("clear", "wet", wet_when_clear)]
    return [*clear, ("grey", "dry", 200), ("grey", "wet", 300)]


def watch_weather(http, name, wet_by_day, first_day=0, **options):
    """Create a monitor, unless it exists, and send it a batch for each of some days."""
    http.put("/v1/networks/weather", content=WEATHER).raise_for_status()
    http.put(f"/v1/monitors/{name}", json={"network": "weather", **options}).raise_for_status()
    days = enumerate(wet_by_day, first_day)
    rows = [(day(number), *row) for number, wet in days for row in weather_counts(wet)]
    if rows:
        cutting = {"time_column": "day", "period": "day", "count_column": "n", "replace": True}
        body = as_csv([("day", "sky", "road", "n"), *rows])
        http.post(f"/v1/monitors/{name}/backfill", params=cutting, content=body).raise_for_status()


def visit(page, address):
    page.goto(address)
    wait_until_drawn(page)


def card(page, title):
    return page.locator("section.card", has=page.locator("h2", has_text=title))


def downloaded_rows(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))
