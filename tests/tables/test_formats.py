import gzip
import io
import json
import random

import psycopg
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bndrift.errors import InvalidInput, TooLarge
from bndrift.limits import Limits
from bndrift.tables import delimited as delimited_module
from bndrift.tables import json_tables, read_frame, source
from tests.tables.house import COLUMNS, cases, states, tally
from tests.tables.writers import WRITERS, arrow, delimited, parquet, records, stream, workbook

ROWS = cases(0)
CSV = delimited(ROWS, lineterminator="\n").encode()


@pytest.fixture
def tiny_pieces(monkeypatch):
    """Small tables then cross the boundaries that only very large ones meet."""
    monkeypatch.setattr(delimited_module, "_STRETCH", 100)
    monkeypatch.setattr(json_tables, "_STRETCH", 150)
    monkeypatch.setattr(source, "_BLOCK_CELLS", 0)
    monkeypatch.setattr(source, "_LEAST_BLOCK_ROWS", 3)


@pytest.mark.parametrize("writer", WRITERS)
def test_every_way_of_saving_gives_the_same_counts(desk, writer):
    assert desk.tally(WRITERS[writer](ROWS)) == tally(ROWS)


@pytest.mark.parametrize("writer", WRITERS)
def test_counting_in_pieces_changes_nothing(desk, writer, tiny_pieces):
    assert desk.tally(gzip.compress(WRITERS[writer](ROWS))) == tally(ROWS)


@pytest.mark.parametrize("writer", WRITERS)
def test_the_columns_are_found_without_a_network(writer, tiny_pieces):
    frame = read_frame(WRITERS[writer](ROWS), Limits())
    for place, name in enumerate(COLUMNS):
        codes, _ = frame.categories(name)
        wanted = [row[place] for row in ROWS]
        values = [value for value in dict.fromkeys(wanted) if value is not None]
        assert codes.tolist() == [-1 if v is None else values.index(v) for v in wanted]
    assert frame.numbers("rent")[0] == 420.51
    assert frame.texts("city")[0] == states(ROWS[0])[0]


@settings(max_examples=100)
@given(
    st.sampled_from(list(WRITERS)),
    st.integers(0, 10**6),
    st.integers(2, 150),
    st.sampled_from([0, 0.1, 0.7]),
    st.sampled_from([bytes, gzip.compress]),
)
def test_any_cases_count_the_same_however_they_are_saved(desk, writer, seed, size, gaps, pack):
    rows = cases(seed, size, gaps)
    assert desk.tally(pack(WRITERS[writer](rows))) == tally(rows)


@pytest.mark.parametrize("options", ["FORMAT csv", "FORMAT text", "FORMAT csv, ENCODING win1252"])
def test_what_postgresql_copies_out(desk, postgresql_server, options):
    with psycopg.connect(postgresql_server.url) as connection, connection.cursor() as cursor:
        cursor.execute("CREATE TEMP TABLE t (city text, smoker bool, rooms int, rent numeric(9,2))")
        cursor.executemany("INSERT INTO t VALUES (%s, %s, %s, %s)", ROWS)
        with cursor.copy(f"COPY t TO STDOUT ({options}, HEADER)") as copy:
            body = b"".join(map(bytes, copy))
    assert desk.tally(body) == tally(ROWS)


@pytest.mark.parametrize(
    "request_options",
    [
        {"content": CSV, "headers": {"content-type": "application/x-www-form-urlencoded"}},
        {"content": CSV, "headers": {"content-type": "application/json"}},
        {"content": gzip.compress(CSV), "headers": {"content-encoding": "gzip"}},
        {"content": io.BytesIO(CSV)},
        {"content": iter([CSV[:50], CSV[50:]])},
        {"files": {"file": ("cases.bin", WRITERS["xlsx"](ROWS))}},
        {"files": {"file": (None, CSV)}},
    ],
)
def test_the_bytes_decide_and_not_the_label(desk, request_options):
    monitor = desk.monitor()
    result = desk.client.post(f"{monitor}/batches", **request_options).json()
    assert desk.stored(monitor, result["id"]) == tally(ROWS)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["Malmö", "Tromsø", "€5", "naïve"]),
        ("cp1251", ["Москва", "Казань"]),
        ("cp1253", ["ναι", "όχι"]),
        ("cp932", ["東京", "大阪"]),
        ("gb18030", ["北京", "上海"]),
        ("cp1250", ["Łódź", "Kraków"]),
    ],
)
def test_the_code_page_can_be_set_and_unicode_still_reads(encoding, words, monkeypatch):
    monkeypatch.setenv("BNDRIFT_CODE_PAGE", encoding)
    text = "".join(f"{word},1\n" for word in ["town", *words * 10])
    for body in text.encode(encoding), text.encode(), text.encode("utf-32"):
        assert read_frame(body, Limits()).categories("town")[1] == words


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(desk, encoding):
    rows = [["say 'hi'", True, 1, 1500.0]] * 20_000 + ROWS
    assert desk.tally(delimited(rows).encode(encoding)) == tally(rows)


def test_quoted_line_breaks_and_quotes_stay_in_their_field(desk, tiny_pieces):
    notes = ['two\nlines, "quoted"\n', '5" pipe', "\\", "a,b,c,d,e\r\n" * 20]
    rows = [[*row, notes[place % 4]] for place, row in enumerate(ROWS)]
    assert desk.tally(delimited(rows, header=[*COLUMNS, "note"]).encode()) == tally(ROWS)


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns(desk):
    body = workbook([["Read me", "first"], ["a", "b"]], [COLUMNS, *ROWS])
    assert desk.tally(body) == tally(ROWS)
    assert list(read_frame(body, Limits()).columns) == COLUMNS


def test_stray_quotes_beside_backslashed_ones_stay_text():
    body = b'a,b\n"x\\"",5" pipe\n"y\\"",' + b"z" + b'\\"' * 50_000 + b"\n"
    frame = read_frame(body, Limits())
    assert (frame.texts("a"), frame.texts("b")[0]) == (['x"', 'y"'], '5" pipe')


AWKWARD = st.text('ab ,;:{}[]"\\\n\té', min_size=1, max_size=6).filter(str.strip)


@given(st.lists(st.tuples(AWKWARD, AWKWARD), min_size=1, max_size=12), st.integers(0, 3))
def test_any_text_comes_back_as_it_was_written(rows, form):
    objects = [{"a": a, "b": b} for a, b in rows]
    body = [
        delimited(rows, header="ab"),
        json.dumps(objects),
        "\n".join(json.dumps(row, ensure_ascii=False) for row in objects),
        json.dumps({key: [row[key] for row in objects] for key in "ab"}),
    ][form]
    frame = read_frame(body.encode(), Limits(), expected="ab")
    assert list(zip(frame.texts("a"), frame.texts("b"), strict=True)) == rows


@pytest.mark.parametrize("writer", WRITERS)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(writer):
    rng, body = random.Random(0), WRITERS[writer](ROWS[:4])
    for _ in range(20):
        at = rng.randrange(len(body))
        damaged = body[:at] + rng.choice([b"", b'"', b"\0", b"\xff", b"}", b"\n"]) + body[at + 1 :]
        try:
            assert read_frame(damaged, Limits()).rows <= 10
        except (InvalidInput, TooLarge) as error:
            assert str(error).encode()


def test_nested_columns_that_nothing_needs_are_ignored(desk):
    rows = [{"meta": {"tags": ["a", "}"], "n": 1}, **row} for row in records(ROWS)]
    for body in json.dumps(rows).encode(), parquet(pa.Table.from_pylist(rows)):
        assert desk.tally(body) == tally(ROWS)


def line_changed(number, line):
    lines = CSV.split(b"\n")
    lines[number - 1] = line
    return b"\n".join(lines)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (line_changed(30, b"x,yes,1"), "Line 30 has 3 fields"),
        (line_changed(30, b"x,yes,1,2,3"), "Line 30 has 5 fields"),
        (line_changed(2, b"x,yes,1,2,3"), "Line 2 has 5 fields"),
        (b"Title\n\n" + line_changed(30, b"x,yes"), "Line 32 has 2 fields"),
        (CSV + b"Bern,ye", "Line 42 has 2 fields"),
        (CSV + b'Bern,yes,1,"42', "Line 42 opens a quote"),
        (CSV + "Bern,yes,1,ü".encode()[:-1], "Line 42 is cut off"),
        (CSV.decode().encode("utf-16")[:-1], "Line 41 is cut off"),
        (CSV.partition(b"\n")[2], "lack its header"),
        (b"", "empty"),
        (b" \n\n", "empty"),
        (gzip.compress(CSV)[:-9], "cut off"),
        (WRITERS["indented json"](ROWS)[:-20], "cut off"),
        (WRITERS["pandas lines"](ROWS)[:-20], "line 40"),
        (WRITERS["parquet"](ROWS)[:-20], "cut off"),
        (WRITERS["feather"](ROWS)[:-20], "cut off"),
        (stream(arrow(ROWS).to_batches(10))[:-8], "cut off"),
        (WRITERS["xlsx"](ROWS)[:-20], "cut off"),
        (b'{"city": ["x"], "rooms": [1, 2]}', "'rooms' has 2 values"),
        (b'[{"city": "x", "city": "y"}]', "'city' is there twice"),
        (b'{"data": [{"city": "x"}]}', "under 'data'"),
        (b'[["x", "yes"]]', "not an object"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "an xls"),
        (bytes(range(256)) * 4, "not text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("in_pieces", [False, True])
def test_a_broken_file_is_refused_with_its_place(desk, body, words, in_pieces, request):
    if in_pieces:
        request.getfixturevalue("tiny_pieces")
    assert words in desk.refusal(body)
