from datetime import UTC, date, datetime, timedelta, timezone

import pyarrow as pa
import pytest

from tests.tables.house import COLUMNS, cases, tally
from tests.tables.writers import arrow, delimited, parquet, workbook

TIMES = [datetime(2024, 1, 2, 0, 30), datetime(2024, 2, 1, 12, 5), datetime(2024, 2, 29, 23, 59)]
ROWS = cases(2, 3)
HEADER = [*COLUMNS, "when"]


def timed(times):
    return [[*row, time] for row, time in zip(ROWS, times, strict=False)]


def as_csv(times):
    return delimited(timed(times), header=HEADER).encode()


def starts(desk, body, period):
    """The times of the batches that a backfill makes, each of which must hold its one row."""
    monitor, query = desk.monitor(), {"time_column": "when", "period": period}
    answer = desk.client.post(f"{monitor}/backfill", content=body, params=query)
    assert answer.status_code == 201, answer.text
    batches = desk.client.get(f"{monitor}/batches").json()["items"]
    assert desk.stored(monitor, batches[0]["id"]) == tally(ROWS[:1])
    return [datetime.fromisoformat(batch["time"]).replace(tzinfo=None) for batch in batches]


HOURS = [time.replace(minute=0) for time in TIMES]
DAYS = [time.replace(hour=0) for time in HOURS]


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y"),
        *("%d-%b-%y", "%d%b%Y", "%B %d, %Y", "%A, %d %B %Y", "%Y年%m月%d日", " %Y-%m-%d "),
    ],
)
def test_dates_in_their_usual_spellings(desk, spelling):
    assert starts(desk, as_csv(time.strftime(spelling) for time in TIMES), "day") == DAYS


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S.%f000", "%Y%m%dT%H%M%SZ"),
        *("%Y-%m-%d %H:%M:%S UTC", "%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M:%S", "%Y%m%d%H%M%S"),
        *("%a, %d %b %Y %H:%M:%S GMT", "%Y-%m-%d %H:%M:%S+00"),
    ],
)
def test_times_in_their_usual_spellings(desk, spelling):
    assert starts(desk, as_csv(time.strftime(spelling) for time in TIMES), "hour") == HOURS


@pytest.mark.parametrize("spelling", ["%Y-%m-%dT%H:%M:%S%z", "%d %b %Y %H:%M %z"])
def test_a_zone_is_turned_into_utc(desk, spelling):
    zone = timezone(-timedelta(hours=3, minutes=30))
    local = [time.replace(tzinfo=UTC).astimezone(zone).strftime(spelling) for time in TIMES]
    assert starts(desk, as_csv(local), "hour") == HOURS


@pytest.mark.parametrize("per_second", [1, 1000, 10**9])
def test_epoch_times_in_any_unit(desk, per_second):
    numbers = [int(time.replace(tzinfo=UTC).timestamp()) * per_second for time in TIMES]
    assert starts(desk, as_csv(numbers), "hour") == HOURS


@pytest.mark.parametrize("mark", [".", ","])
def test_a_spreadsheets_day_numbers(desk, mark):
    numbers = [text.replace(".", mark) for text in ("45293", "45323.5", "45351.9583333")]
    assert starts(desk, as_csv(numbers), "hour") == HOURS


@pytest.mark.parametrize("kind", [pa.timestamp("ns"), pa.timestamp("s", "Asia/Tokyo")])
def test_typed_times(desk, kind):
    table = arrow(ROWS).append_column("when", pa.array(TIMES).cast(kind))
    assert starts(desk, parquet(table), "hour") == HOURS


def test_dates_of_parquet_and_of_a_workbook(desk):
    table = arrow(ROWS).append_column("when", pa.array([time.date() for time in TIMES]))
    assert starts(desk, parquet(table), "day") == DAYS
    mixed = [date(2024, 1, 2), TIMES[1], "29 Feb 2024"]
    assert starts(desk, workbook([HEADER, *timed(mixed)]), "day") == DAYS


def test_weeks_start_on_monday_and_months_on_the_first(desk):
    mondays = [datetime(2024, 1, 1), datetime(2024, 1, 29), datetime(2024, 2, 26)]
    assert starts(desk, as_csv(TIMES), "week") == mondays
    assert starts(desk, as_csv(TIMES), "month") == [datetime(2024, 1, 1), datetime(2024, 2, 1)]


@pytest.mark.parametrize(
    ("times", "words"),
    [
        (["01/02/2024", "03/02/2024"], "'01/02/2024' is ambiguous"),
        (["13/01/2024", "01/13/2024"], "Row 2 below the header, column 'when'"),
        (["2024-01-01", "2023-02-29"], "got '2023-02-29'"),
        (["2024-01-01", ""], "got nothing"),
        (["2024-01-01 10:00 CST"], "got '2024-01-01 10:00 CST'"),
        (["7"], "got '7'"),
    ],
)
def test_a_doubtful_time_is_refused(desk, times, words):
    query = {"time_column": "when", "period": "day"}
    assert words in desk.refusal(as_csv(times), route="backfill", **query)
