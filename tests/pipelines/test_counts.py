"""`POST /counts` gives the result of the raw cases, on both databases."""

import gzip
import json

import pytest
from fastapi.testclient import TestClient
from hypothesis import given, settings
from hypothesis import strategies as st

from bndrift.limits import Limits
from tests.pipelines import shop

SHOP = "/v1/monitors/shop"
VALUES = {
    "member": ["yes", "no", " YES", True, 0, "maybe", "NA", None],
    "town": ["Bern", "basel", "Chur", 7, None],
    "tier": [1, "2", 3.0, "None", 4, None],
    "weight": [0, 0.1, "0.11", 2, 10, 10.5, -1, "heavy", None],
    "price.eur": ["0", 0.5, 5, "1,000.5", -3, "dear", "cheap", "n/a"],
    "paid": [True, False, None],
}
ROWS = [
    {column: values[(row * 7 + row // 5) % len(values)] for column, values in VALUES.items()}
    for row in range(200)
]
rows_of_shop = st.lists(
    st.fixed_dictionaries({name: st.sampled_from(values) for name, values in VALUES.items()}),
    min_size=1,
    max_size=25,
)


def open_shop(client):
    client.put("/v1/networks/shop", content=shop.NETWORK).raise_for_status()
    monitor = client.put(SHOP, json={"network": "shop", "columns": shop.COLUMNS})
    return monitor.json()["families"]


@pytest.fixture
def families(client):
    return open_shop(client)


def counts(rows, families):
    return {"cases": len(rows), "tables": shop.grouped(rows, families)}


def test_counts_give_the_result_and_history_of_the_raw_cases(client, families):
    client.put("/v1/monitors/raw", json={"network": "shop", "columns": shop.COLUMNS})
    without_paid = [{k: v for k, v in row.items() if k != "paid"} for row in ROWS]
    for day, rows in enumerate([ROWS, ROWS[:50], without_paid], 1):
        when = {"time": f"2024-01-0{day}"}
        raw = client.post("/v1/monitors/raw/batches", json=rows, params=when).json()
        counted = client.post(f"{SHOP}/counts", json=counts(rows, families), params=when)
        assert counted.status_code == 201
        ids = {field: counted.json()[field] for field in ("id", "opened", "resolved")}
        assert counted.json() == raw | ids
    assert raw["absent_columns"] == ["paid"]
    histories = [
        [{**item, "batch": 0} for item in client.get(f"{path}/latent?limit=999").json()["items"]]
        for path in (SHOP, "/v1/monitors/raw")
    ]
    assert histories[0] == histories[1] != []


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_any_cases_repeat_their_own_counts(client, families):
    @settings(max_examples=25)
    @given(rows_of_shop, st.booleans(), st.uuids())
    def check(rows, as_one_table, key):
        headers = {"Idempotency-Key": key.hex}
        body = counts(rows, [list(VALUES)] if as_one_table else families[::-1])
        first = client.post(f"{SHOP}/counts?replace=true", json=body, headers=headers)
        again = client.post(f"{SHOP}/batches", json=rows, headers=headers)
        assert (again.status_code, again.json()["id"]) == (200, first.json()["id"])

    check()


def test_counts_repeat_and_replace_as_batches_do(client, families):
    url, body = f"{SHOP}/counts?time=2024-01-01", counts(ROWS, families)
    assert client.post(url, json=body).status_code == 201
    assert client.post(url, content=gzip.compress(json.dumps(body).encode())).status_code == 200
    assert client.post(url, json=counts(ROWS[:9], families)).status_code == 422
    assert client.post(f"{url}&replace=true", json=counts(ROWS[:9], families)).status_code == 201
    assert [batch["cases"] for batch in client.get(f"{SHOP}/batches").json()["items"]] == [9]


@pytest.fixture
def send(server, api, name):
    """Posts a body to a fresh monitor of the shared server."""
    api.network("shop").create(shop.NETWORK)
    families = api.monitor(name).create("shop", columns=shop.COLUMNS).families
    http = TestClient(server.app, base_url=server.url)

    def post(change, rows=ROWS):
        body = counts(rows, families)
        change(body)
        return http.post(f"/v1/monitors/{name}/counts", json=body)

    return post


def test_a_renamed_node_also_answers_to_its_own_name(send):
    def rename(body):
        for table in body["tables"]:
            table["columns"] = [name.removesuffix(".eur") for name in table["columns"]]

    assert send(rename).json()["nodes"][4]["cases"] == send(len).json()["nodes"][4]["cases"] > 0


def test_the_commonest_unknown_values_are_named_wherever_they_stand(send):
    rows = [ROWS[0] | {"member": value} for value in [*map(str, range(2, 900)), *["late"] * 9]]
    member = send(len, rows).json()["nodes"][0]
    assert (member["unknown"], member["unknown_values"]["late"]) == (907, 9)


def test_no_tables_are_a_batch_of_no_cases(send):
    assert send(lambda body: body.update(cases=0, tables=[])).json()["status"] == "no_data"


def first_row(row):
    return lambda body: body["tables"][0]["rows"].insert(0, row)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda body: body["tables"][2]["rows"].pop(), "tables.2"),
        (lambda body: body.update(cases=201), "holds 200 cases, but `cases` is 201"),
        (lambda body: body["tables"].pop(), "no table has a column for 'paid'"),
        (lambda body: body["tables"].pop(3), "'tier', 'weight' together"),
        (lambda body: body.update(tables=[]), "none of the needed columns"),
        (lambda body: body["tables"][0].update(columns=["a", "a"]), "twice"),
        (lambda body: body.update(case=1), "case: not an option"),
        (lambda body: body.update(cases=-1), "cases"),
        (lambda body: body.update(coded_for="shop", absent_columns=["price"]), "from -2 to"),
        (lambda body: body.update(unknown_values={"paid": {"x": 1}}), "coded_for"),
        (first_row(["yes"]), "rows.0: expected 2 items"),
        *((first_row(["yes", count]), "expected a count") for count in (-1, 0.5, "1", None, 1e300)),
    ],
)
def test_bad_counts_are_refused_by_name(send, api, name, change, message):
    answer = send(change)
    assert (answer.status_code, api.monitor(name).info().batches) == (422, 0)
    assert message in answer.json()["detail"]


def test_counts_coded_for_another_network_are_refused(send):
    assert send(lambda body: body.update(coded_for="chest-clinic")).status_code == 409


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_bodies_that_are_too_large_or_not_json_are_refused(start):
    with start(limits=Limits(counts_bytes=1000)) as client:
        open_shop(client)
        bodies = [b"", b"[]", b"a,b\n", b'{"cases": NaN}', b" " * 1001, gzip.compress(b" " * 1001)]
        statuses = [client.post(f"{SHOP}/counts", content=body).status_code for body in bodies]
    assert statuses == [422, 422, 422, 422, 413, 413]
