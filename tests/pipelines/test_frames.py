"""Every kind of frame gives the stored counts that the same cases give as CSV."""

import io
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from bndrift.client import monitors
from bndrift.client.counting import engine, survey
from bndrift.errors import InvalidInput
from tests.pipelines import shop

LAZY = ["polars lazy", "duckdb", "spark"]
KINDS = ["records", "columns", "pandas", "polars", "arrow", "stream", "path", *LAZY]


@pytest.fixture
def monitor(api, name):
    api.network("shop").create(shop.NETWORK)
    monitor = api.monitor(name)
    monitor.create("shop", columns=shop.COLUMNS)
    return monitor


@pytest.fixture
def frame_of(request, tmp_path):
    def convert(kind, table):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.parquet"
        pq.write_table(table, path)
        return {
            "records": table.to_pylist,
            "columns": table.to_pydict,
            "pandas": table.to_pandas,
            "polars": lambda: pl.read_parquet(path),
            "arrow": lambda: table,
            "stream": table.to_reader,
            "path": lambda: path,
            "polars lazy": lambda: pl.scan_parquet(path),
            "duckdb": lambda: duckdb.read_parquet(str(path)),
            "spark": lambda: request.getfixturevalue("spark").read.parquet(str(path)),
        }[kind]()

    return convert


@pytest.fixture
def assert_as_csv(server, monitor, frame_of):
    def compare(kind, table, **options):
        csv = io.BytesIO()
        pyarrow.csv.write_csv(table, csv)
        raw = monitor.send(csv.getvalue(), **options)
        framed = monitor.send(frame_of(kind, table), **options)
        stored = [server.stored_counts(monitor.name, result.id) for result in (raw, framed)]
        assert stored[1] == stored[0]
        assert framed.ignored_columns == raw.ignored_columns
        assert framed.absent_columns == raw.absent_columns
        assert kind not in LAZY or server.requests[-1][1].endswith("/counts")
        return framed

    return compare


@pytest.fixture
def scans(monkeypatch):
    done, collect = [], survey.collected
    for module in engine, survey:
        monkeypatch.setattr(module, "collected", lambda frame: done.append(1) or collect(frame))
    return done


@pytest.mark.parametrize("kind", KINDS)
def test_untidy_cases_give_the_counts_of_their_csv(assert_as_csv, kind):
    table = shop.cases(3000)
    if kind in ("records", "columns"):  # Python has no 32-bit floats.
        table = table.set_column(3, "weight", table["weight"].cast("string").cast("float64"))
    result = assert_as_csv(kind, table)
    nodes = {node.node: node for node in result.nodes}
    assert 2990 < result.cases <= 3001
    assert result.ignored_columns == ["note"]
    assert set(nodes["weight"].unknown_values) == {"10.5", "-1", "inf"}
    assert set(nodes["price"].unknown_values) == {"-3", "cheap"}
    assert all(node.missing for node in result.nodes)


@pytest.mark.parametrize("kind", ["pandas", "polars", "arrow", "path"])
def test_large_data_is_counted_before_it_is_sent(assert_as_csv, server, monkeypatch, kind):
    monkeypatch.setattr(monitors, "_MOST_SENT_VALUES", 100)
    monkeypatch.setattr(monitors, "_MOST_SENT_FILE_BYTES", 100)
    assert_as_csv(kind, shop.cases(3000))
    assert server.requests[-1][1].endswith("/counts")


@pytest.mark.parametrize("kind", LAZY)
def test_other_types_with_a_count_column_and_a_vanished_column(assert_as_csv, monitor, kind):
    monitor.send(shop.cases(10))
    pools = {
        "member": (pa.int8(), [0, 1, 2, None]),
        "tier": (pa.int64(), [1, 2, 3, -7, 2**60]),
        "weight": (pa.decimal128(5, 2), [*map(Decimal, ["0.10", "2.00", "2.01", "11.00"]), None]),
        "price.eur": (pa.string(), ["0,5", "5,0", "1.000", "4,999", "1.234,5", "999", "-0,5"]),
        "paid": (pa.dictionary(pa.int32(), pa.string()), ["yes", "no", "T"]),
        "n": (pa.int64(), [0, 1, 5, 10**10]),
    }
    result = assert_as_csv(kind, shop.cases(500, pools), count_column="n")
    assert result.absent_columns == ["town"]
    assert result.cases > 10**11


@pytest.mark.parametrize("kind", LAZY)
def test_a_column_of_ids_is_counted_exactly_and_not_sent(server, monitor, frame_of, kind):
    rows = 30_000
    rare = [" Yes", "0.0", "ＮＯ", "N/A", "1e0", "1,0"]
    members = [*(f"id-{n}" if n % 2 else str(n + 2) for n in range(rows - 56)), *["x"] * 50, *rare]
    table = shop.cases(rows - 2).set_column(0, "Member ", pa.array(members))
    raw, counted = monitor.send(frame_of("path", table)), monitor.send(frame_of(kind, table))
    assert server.requests[-1][2] < 10_000
    stored = [server.stored_counts(monitor.name, result.id) for result in (raw, counted)]
    assert stored[1][:3] == stored[0][:3]
    assert counted.nodes[0].cases == 5
    assert counted.nodes[0].unknown_values["x"] == 50


@pytest.mark.parametrize("kind", ["polars lazy", "duckdb"])
def test_many_spellings_are_all_matched(assert_as_csv, kind):
    spellings = [" " * n + word for n in range(20) for word in ("Bern", "Basel", "Chur", "NA")]
    assert_as_csv(kind, shop.cases(2000, shop.UNTIDY | {"City": (pa.string(), spellings)}))


@pytest.mark.parametrize("kind", ["polars lazy", "duckdb"])
def test_a_frame_without_rows_is_a_batch_of_no_cases(assert_as_csv, kind):
    assert assert_as_csv(kind, shop.cases(0).slice(0, 0)).cases == 0


def test_scans_do_not_grow_with_the_nodes(api, name, monitor, frame_of, scans):
    api.monitor(f"{name}-clinic").create("chest-clinic")
    clean = pyarrow.csv.read_csv(io.BytesIO(api.network("chest-clinic").sample(500)))
    assert api.monitor(f"{name}-clinic").send(frame_of("duckdb", clean)).cases == 500
    assert len(scans) == 1
    monitor.send(frame_of("duckdb", shop.cases(500)))
    assert len(scans) == 1 + 4


def test_a_frame_repeats_and_replaces_a_batch_that_was_a_file(monitor, frame_of):
    table = shop.cases(200)
    first = monitor.send(frame_of("path", table), time="2024-01-01")
    assert monitor.send(frame_of("duckdb", table), time="2024-01-01").id == first.id
    fewer = frame_of("duckdb", table.slice(0, 50))
    with pytest.raises(InvalidInput, match="replace"):
        monitor.send(fewer, time="2024-01-01")
    assert monitor.send(fewer, time="2024-01-01", replace=True).id == first.id
    assert (monitor.info().batches, monitor.info().cases) == (1, 50)


@pytest.mark.parametrize(
    ("column", "values", "message"),
    [
        ("price.eur", ["1,000", "2,500"], "ambiguous"),
        ("paid", [[1], [2]], "lists or records"),
        ("n", [1, -1], "expected counts"),
        ("n", [1.0, 0.5], "expected counts"),
        ("n", ["1", None], "expected counts"),
    ],
)
@pytest.mark.parametrize("kind", ["polars lazy", "duckdb"])
def test_what_the_service_refuses_is_refused(monitor, frame_of, kind, column, values, message):
    table = pa.table(shop.cases(2).slice(0, 2).to_pydict() | {"n": [1, 1], column: values})
    with pytest.raises(InvalidInput, match=message):
        monitor.send(frame_of(kind, table), count_column="n")
    assert monitor.info().batches == 0


def test_a_stream_that_is_used_up_is_not_taken_for_an_empty_batch(monitor):
    table = shop.cases(100)
    batches = iter(table.to_batches())

    class Stream:
        def __arrow_c_stream__(self, requested_schema=None):
            return pa.RecordBatchReader.from_batches(table.schema, batches).__arrow_c_stream__()

    with pytest.raises(InvalidInput, match="used up"):
        monitor.send(duckdb.from_arrow(Stream()))


def test_two_nodes_may_read_one_column(assert_as_csv, monitor):
    monitor.update(columns=shop.COLUMNS | {"paid": "Member ", "member": "Member "})
    assert assert_as_csv("duckdb", shop.cases(300)).ignored_columns == ["paid", "note"]


def test_pandas_may_have_a_named_index_and_columns_of_mixed_types(house):
    calls = {name: [True, "False", None] for name in ("Alarm", "JohnCalls", "MaryCalls")}
    frame = pd.DataFrame({"Burglary": False, "Earthquake": 0, 7: object(), **calls})
    result = house.send(frame.set_index("Burglary"))
    assert (result.cases, result.ignored_columns) == (3, ["7"])
    assert [(node.missing, node.unknown) for node in result.nodes] == [(0, 0)] * 2 + [(1, 0)] * 3


def test_other_calls_take_the_rows_of_a_lazy_frame(house):
    days = duckdb.sql(
        "SELECT DATE '2024-01-01' + (range % 3)::INT AS day, false Burglary, false Earthquake,"
        " false Alarm, false JohnCalls, false MaryCalls FROM range(30)"
    )
    done = house.backfill(days, time_column="day", period="day")
    assert (done.batches, done.cases) == (3, 30)
