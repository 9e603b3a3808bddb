import json
import unicodedata

import pyarrow as pa
import pytest

from bndrift.limits import Limits
from bndrift.tables import read_frame
from tests.tables.house import COLUMNS, Desk, cases, tally
from tests.tables.writers import arrow, delimited, parquet, stream, workbook

ROWS = cases(1)
HEADER = b"city,smoker,rooms,rent\n"


def pair(states, extra=""):
    """XDSL of `x`, which has these states, and a child that shows which of them a row has."""
    listed = "".join(s if s.startswith("<") else f'<state id="{s}"/>' for s in states)
    return f"""<smile><nodes>
    <cpt id="x">{listed}<probabilities>{f"{1 / len(states)} " * len(states)}</probabilities></cpt>
    <cpt id="y"><state id="a"/><state id="b"/><parents>x</parents>
    <probabilities>{".5 " * 2 * len(states)}</probabilities></cpt></nodes>{extra}</smile>"""


def each(values, state):
    return dict.fromkeys(values, state)


GAPS = ["", " ", "null", "NULL", "NA", "N/A", "NaN", "None", "\\N", "?", "*"]


@pytest.mark.parametrize(
    ("states", "matches"),
    [
        (["low", "high"], each([" LOW ", "Low"], "low") | each(["0", "1", "lo"], "unknown")),
        (["low", "high"], each(GAPS, "missing")),
        (["a", "A"], {"a": "a", "A": "A", " a": "unknown"}),
        (["é", "e"], {unicodedata.normalize("NFD", "É"): "é", "ｅ": "e"}),
        (["2", "1"], each(["1.0", "01", "1e0", "1,0"], "1") | each(["0", "true"], "unknown")),
        (["1", "01"], {"01": "01", "1": "1", "1.0": "unknown"}),
        (["True", "False"], each(["t", "YES", "y", "1", "1.0"], "True") | {"n": "False"}),
        (["0", "1"], each(["false", "f", "no", "N"], "0") | {"TRUE": "1"}),
        (["yes", "no", "maybe"], {"YES": "yes", "true": "unknown"}),
        (["m", "f"], {"F": "f", "false": "unknown"}),
        (["None", "NA", "x"], {"None": "None", "none": "None", "NA": "NA", "null": "missing"}),
        (
            ['<state id="s0" label="Very low"/>', '<state id="s1" label="s0"/>'],
            {"very LOW": "s0", "s0": "s0", "s1": "s1"},
        ),
        (
            ["(0, 1.5]", "(1.5, 9]"],
            each(["0", "1.5", "1e-3", "(0, 1.5]"], "(0, 1.5]")
            | each(["1.51", "9"], "(1.5, 9]")
            | each(["-1", "9.1", "many"], "unknown")
            | {"NaN": "missing"},
        ),
    ],
)
def test_which_state_a_value_reaches(desk, states, matches):
    monitor = desk.monitor(pair(states))
    for value, state in matches.items():
        cell = ("x", state) if state in ("missing", "unknown") else ("y", state, "a")
        body = delimited([[value, "a"]], header=["x", "y"]).encode()
        assert desk.tally(body, monitor) == {"cases": 1, cell: 1}, value


def test_unknown_values_are_named_and_leave_the_other_tables_alone(client):
    body = HEADER + b"Bern,yes,1,3\n" * 30 + b"<b>\0,no,2,3\n"
    nodes = {node["node"]: node for node in Desk(client).result(body)["nodes"]}
    assert nodes["city"]["unknown_values"] == {"Bern": 30, "<b>\ufffd": 1}
    assert [nodes[name]["cases"] for name in COLUMNS] == [0, 0, 31, 31]


def test_only_the_commonest_unknown_values_are_named(desk):
    rows = [[f"town {number}", True, 1, 3] for number in [*range(2000), 1999, 1999]]
    city = desk.result(delimited(rows).encode())["nodes"][0]
    assert (city["unknown"], len(city["unknown_values"])) == (2002, 20)
    assert city["unknown_values"]["town 1999"] == 3


def test_columns_match_by_name_or_label_in_any_order(desk):
    header = [" RENT", "Rooms", "smoker", "home TOWN"]
    assert desk.tally(delimited([row[::-1] for row in ROWS], header=header).encode()) == tally(ROWS)


def test_an_exact_column_wins_and_the_others_are_listed(desk):
    body = delimited([["x", 7, *row] for row in ROWS], header=["City", "id", *COLUMNS]).encode()
    assert desk.result(body)["ignored_columns"] == ["City", "id"]
    assert desk.tally(body) == tally(ROWS)


def test_a_monitor_may_name_its_columns(desk):
    body = delimited(ROWS, header=["Ort", *COLUMNS[1:]]).encode()
    assert desk.tally(body, desk.monitor(columns={"city": "ort"})) == tally(ROWS)


def test_an_absent_column_is_refused_at_first_and_missing_later(desk):
    monitor = desk.monitor()
    body = delimited([row[:3] for row in ROWS], header=COLUMNS[:3]).encode()
    detail = desk.refusal(body, monitor)
    assert all(word in detail for word in ("rent", "hidden", "columns"))
    desk.result(delimited(ROWS).encode(), monitor)
    result = desk.result(body, monitor)
    assert result["absent_columns"] == ["rent"]
    assert result["nodes"][-1]["missing"] == result["cases"] > 0


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b"a,b\n1,2\n", "none of the needed columns"),
        (b"city,smoker,rooms,rent,rooms\nx,t,1,1,1\n", "'rooms' is there twice"),
        (b"city,smoker,Rooms,rent,ROOMS\nx,t,1,1,1\n", "twice"),
        (HEADER + b'x,t,1,"1,234"\n', "'1,234' is ambiguous"),
        (b"city;smoker;rooms;rent\nx;t;1;1.234\n", "'1.234' is ambiguous"),
        (parquet(arrow(ROWS[:1]).set_column(2, "rooms", pa.array([[1]]))), "'rooms': it holds"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_table_that_cannot_be_matched_says_why(desk, body, words):
    assert words in desk.refusal(body)


@pytest.mark.parametrize("other", ['"1,234.5"', '"2 000"', "1'600.25"])
def test_thousands_separators(desk, other):
    body = HEADER + f'Zürich,t,1,"1,600"\nZürich,t,1,0.5\nZürich,t,2,{other}\n'.encode()
    counts = desk.tally(body)
    assert (counts["rent", "1", "(1500, inf)"], counts["rent", "unknown"]) == (1, 0)


@pytest.mark.parametrize(
    ("text", "number"),
    [("($1,500.25)", -1500.25), ("43.5-", -43.5), ("−2,5 €", -2.5), ("12.5%", 0.125)],
)
def test_a_spreadsheets_number_formats(text, number):
    body = delimited([[text, "a"]], header=["x", "y"]).encode()
    assert read_frame(body, Limits()).numbers("x").tolist() == [number]


EMPTY = arrow(ROWS).slice(0, 0)
NO_ROWS = [HEADER, HEADER.strip(), b"[]", parquet(EMPTY), stream([EMPTY]), workbook([COLUMNS])]


@pytest.mark.parametrize("body", [*NO_ROWS, json.dumps(EMPTY.to_pydict())], ids=range(7))
def test_a_header_with_no_rows_is_a_batch_of_no_cases(desk, body):
    result = desk.result(body)
    assert (result["cases"], result["status"]) == (0, "no_data")


@pytest.mark.parametrize("form", ["csv", "json", "parquet", "xlsx"])
def test_a_row_is_no_case_only_if_all_its_fields_are_empty(desk, form):
    header = [*COLUMNS, "id"]
    rows = [[*ROWS[0], None], [None] * 5, [None] * 4 + ["7"], ["NA"] + [None] * 4, [None] * 5]
    objects = [dict(zip(header, row, strict=True)) for row in rows]
    body = {
        "csv": delimited(rows, header=header),
        "json": json.dumps([*objects, {}]),
        "parquet": parquet(pa.Table.from_pylist(objects)),
        "xlsx": workbook([header, *rows]),
    }[form]
    assert desk.tally(body) == tally([ROWS[0], [None] * 4, [None] * 4])


def test_a_counted_row_stands_for_that_many_cases(desk):
    counted = [[*row, place % 4] for place, row in enumerate(ROWS)]
    body = delimited(counted, header=[*COLUMNS, "N"]) + ",,,,\n"
    repeated = [row[:4] for row in counted for _ in range(row[4])]
    assert desk.tally(body, count_column="n") == tally(repeated)


@pytest.mark.parametrize("count", ["-1", "1.5", "", "many", "inf", "1e30"])
def test_a_count_is_a_whole_number_from_zero(desk, count):
    body = f"city,smoker,rooms,rent,n\nx,t,1,1,2\nx,t,1,1,{count}\n"
    assert "Row 2 below the header, column 'n'" in desk.refusal(body, count_column="n")


def saved(rows, form):
    if form == "xlsx":
        return workbook([COLUMNS, *rows])
    return delimited(rows, delimiter=form).encode()


@pytest.mark.parametrize("form", ["xlsx", ",", "\t"])
def test_a_point_is_doubted_beside_decimal_commas(desk, form):
    rows = [["Zürich", "yes", "1,0", "1.600"], ["Zürich", "no", "2,0", "900"]]
    assert "'1.600' is ambiguous" in desk.refusal(saved(rows, form))
    rows[1][3] = "900,5"
    assert desk.tally(saved(rows, form))["rent", "1", "(1500, inf)"] == 1


@pytest.mark.parametrize("form", ["xlsx", ",", ";"])
def test_a_row_of_totals_is_told_from_a_case_by_its_sum(desk, form):
    rows = [["Zürich", "yes", 1, 400.25], ["Zürich", "no", 10, 900]]
    totals = [["Grand Total", None, None, 1300.25], [None] * 4]
    assert "total of column 'rent'" in desk.refusal(saved(rows + totals, form))
    assert desk.result(saved([*rows, ["Total", "no", 2, 700]], form))["cases"] == 3


def test_an_unknown_value_has_one_name_in_any_unicode_form(desk):
    rows = [[unicodedata.normalize(form, "Genève"), True, 1, 3] for form in ("NFC", "NFD")]
    assert desk.result(delimited(rows).encode())["nodes"][0]["unknown_values"] == {"Genève": 2}
