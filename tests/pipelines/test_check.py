"""`bndrift check`, on orders whose refunds rise on 11 March, and on real flights."""

import json

import numpy as np
import pandas as pd
import pytest

from bndrift.service.child import Children
from tests.shared_data import SHARED, needs_shared

CHANGE = "2024-03-11"


@pytest.fixture(autouse=True)
def _learn_in_this_process(monkeypatch):
    """A new process for each run would take longer than all these tests."""
    monkeypatch.setattr(Children, "run", lambda _, job: job())


@pytest.fixture
def orders(tmp_path):
    """The last week lacks its Sunday."""
    rng, dates = np.random.default_rng(0), pd.date_range("2024-01-01", "2024-03-30").repeat(100)
    refunded = rng.random(len(dates)) < np.where(dates < CHANGE, 0.05, 0.4)
    frame = pd.DataFrame(
        {
            "Order ID": range(len(dates)),
            "Date": dates,
            "Weekday": dates.day_name(),
            "Region": rng.choice(["Nord", "Süd"], len(dates)),
            "Amount": rng.gamma(2, 40, len(dates)).round(2),
            "Refund": np.where(refunded, "yes", "no"),
        }
    )
    frame.to_csv(tmp_path / "orders.csv", index=False)
    return frame


@pytest.fixture
def report(bndrift):
    def run(*arguments):
        ran = bndrift("check", *arguments, "--json")
        assert (ran.status, ran.errors) == (0, "")
        return json.loads(ran.output)

    return run


def found(report):
    return [(a["opened_at"][:10], a["node"]) for i in report["incidents"] for a in i["alerts"]]


def test_a_spreadsheets_export_reads_as_the_clean_file(bndrift, orders, tmp_path):
    german = orders.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y", index=False)
    (tmp_path / "export.csv").write_text(f"Bericht\n\n{german}", "cp1252", newline="\r\n")
    clean = bndrift("check", "orders.csv")
    assert f"1 incident:\n  {CHANGE}  Refund = yes rose" in clean.output
    assert "Left out, as ids, times, free text or empty: Order ID." in clean.output
    assert bndrift("check", "export.csv") == clean


def test_a_week_that_is_cut_short_is_no_incident(report, orders):
    weekly = report("orders.csv", "--period", "week", "--context", "region")
    assert found(weekly) == [(CHANGE, "Refund")]
    assert weekly["context"] == ["Weekday", "Region"]


def test_the_period_is_chosen_by_cases_and_not_by_rows(report, orders):
    orders.value_counts(["Date", "Region", "Refund"]).to_csv("grouped.csv")
    grouped = report("grouped.csv", "--count-column", "count")
    assert (grouped["period"], grouped["cases"]) == ("day", len(orders))
    assert found(grouped) == [(CHANGE, "Refund")]


def test_a_file_without_dates_is_held_against_a_reference(bndrift, orders):
    cases, before = orders[["Region", "Amount", "Refund"]], orders["Date"] < CHANGE
    cases[before][::2].to_parquet("normal.parquet", index=False)
    cases[before][1::2].to_csv("same.csv", index=False)
    cases[~before].to_csv("other.csv", index=False)
    options = "--reference", "normal.parquet", "--fail-on", "new"
    assert bndrift("check", "same.csv", *options).status == 0
    other = bndrift("check", "other.csv", *options)
    assert other.status == 3 and "Refund = yes rose" in other.output


def test_a_context_that_outgrows_its_states_blinds_no_child(bndrift, report, orders):
    fuel = 1 + orders.index // 400 / 4
    fee = fuel * np.random.default_rng(0).uniform(2, 2.2, len(orders))
    orders.assign(fuel=fuel, fee=np.where(orders["Date"] < CHANGE, fee, fee / 100)).to_csv("f.csv")
    learned = report("f.csv")
    assert (learned["outgrown"], learned["untested_batches"]) == (["fuel"], {})
    assert (CHANGE, "fee") in found(learned)


def test_the_report_names_what_it_could_not_test(bndrift, orders):
    orders.loc[orders["Date"] > "2024-03-28", "Amount"] = np.nan
    orders[~orders["Date"].between("2024-02-05", "2024-02-06")].to_csv("gaps.csv")
    output = bndrift("check", "gaps.csv").output
    assert "No usable cases, so not tested: Amount (2 days)" in output
    assert "No cases in 2 days: 2024-02-05, 2024-02-06." in output


@pytest.mark.parametrize("spelling", ["%F", "%d.%m.%Y", "%d/%m/%Y"])
def test_one_clean_day_passes_against_a_reference(report, orders, spelling):
    orders = orders.rename(columns={"Weekday": "Tag"})
    orders[orders["Date"] < "2024-03-05"].to_parquet("normal.parquet")
    orders[orders["Date"] == "2024-03-05"].to_csv("day.csv", date_format=spelling, index=False)
    day = report("day.csv", "--reference", "normal.parquet")
    assert (day["context"], day["incidents"]) == (["Tag"], [])
    assert day["first_batch_at"].startswith("2024-03-05") or "/" in spelling


def test_a_weekday_is_context_beside_a_reference_without_dates(report, orders):
    orders[:4200].drop(columns="Date").to_parquet("normal.parquet")
    orders[4200:4300].to_parquet("day.parquet")
    assert report("day.parquet", "--reference", "normal.parquet")["context"] == ["Weekday"]


def test_dashes_among_numbers_do_not_stop_learning(report, orders):
    orders["Amount"] = orders["Amount"].astype(str).mask(orders.index % 40 == 0, "-")
    orders.to_csv("dashes.csv", index=False)
    dashes = report("dashes.csv")
    kinds = {a["node"]: a["kind"] for i in dashes["incidents"] for a in i["alerts"]}
    assert kinds == {"Refund": "mechanism", "Amount": "unknown_values"}


def test_a_date_far_ahead_is_refused_with_its_column(bndrift, orders):
    orders.loc[0, "Date"] = pd.Timestamp("2099-01-01")
    orders.to_csv("ahead.csv", index=False)
    assert "column 'Date': 2099-01-01" in bndrift("check", "ahead.csv").errors


def test_runs_in_one_database_never_mix(bndrift, report, orders):
    first = report("orders.csv", "--database", "kept.db")
    second = report("orders.csv", "--database", "kept.db", "--period", "week")
    assert (first["monitor"], second["monitor"]) == ("orders", "orders-2")
    assert first["cases"] == second["cases"] == len(orders)
    taken = bndrift("check", "orders.csv", "--database", "kept.db", "--name", "orders")
    assert "already has" in taken.errors


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("births.csv", "several columns hold dates: 'Date', 'Born'"),
        ("orders.csv --false-alarm-rate 5", "--false-alarm-rate: Input should be less than 1"),
        ("orders.csv --name a/b", "--name: "),
        ("orders.csv --context colour", "'colour' is not among the watched columns"),
        ("orders.csv --warmup 90", "leaves none to test"),
        ("orders.csv --network chest-clinic", "none of the network's nodes"),
    ],
)
def test_an_error_is_one_line_that_names_the_cause(bndrift, orders, arguments, message):
    orders[:500].assign(Born=orders["Date"] - pd.Timedelta(days=9000)).to_csv("births.csv")
    ran = bndrift("check", *arguments.split())
    assert (ran.status, ran.output, len(ran.errors.splitlines())) == (1, "", 1)
    assert message in ran.errors


@needs_shared
def test_the_blizzard_is_the_largest_incident_of_the_flights(report):
    flights = report(SHARED / "data/flights.csv.gz", "--time-column", "date", "--period", "day")
    assert found(flights)[0] == ("2013-02-08", "cancelled")
