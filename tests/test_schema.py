"""No request that Schemathesis makes from the OpenAPI schema gives a 500.

For a longer run, set SCHEMA_EXAMPLES (per route) and SCHEMA_SEED.
"""

import os
from collections import Counter

import pytest
import requests
import schemathesis
from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from bndrift.notify import transport

EXAMPLES = int(os.environ.get("SCHEMA_EXAMPLES", 4))
SEED = int(os.environ.get("SCHEMA_SEED", 0))

NETWORK = """
node a { states = ("yes" "no"); } node b { states = ("yes" "no"); }
potential (a) { data = (0.5 0.5); } potential (b | a) { data = ((0.1 0.9) (0.9 0.1)); }
"""
TABLE = b"a,b,day\n" + b"yes,yes,2024-01-01\nno,no,2024-01-01\n" * 50
CHANNEL = {"kind": "webhook", "url": "http://receiver.invalid/"}
REACHED = {200, 201, 204, 409}

# Random names and tables are refused at the door, so each may be swapped for one that fits.
FITTING_QUERY = {
    "node": "b",
    "parent": "a",
    "child": "b",
    "parent_state": "yes",
    "monitor": "it",
    "time_column": "day",
    "id_column": "day",
    "like": "it",
    "edge": "a->b",
    "ignore": "day",
    "time": "2024-01-02",
    "since": "2023-01-01",
    "until": "2025-01-01",
    "count_column": None,
    "cursor": None,
    "cases": 10,
}
FITTING_FIELDS = {
    "put_monitor": {"network": "it"},
    "query_network": {"targets": ["b"]},
    "put_classifier": {"label": "b"},
    "put_channel": CHANNEL,
    "roll_back": {"version": 1},
    "send_counts": {"cases": 2, "tables": [{"columns": ["a", "b"], "rows": [["yes", "no", 2]]}]},
}


@pytest.fixture
def client(monkeypatch, start):
    """All messages leave through `send`, so no URL that is made up here is ever contacted."""
    monkeypatch.setattr(transport, "send", lambda post: transport.Reply(200))
    with start(limits={"sample_values": 100_000}) as client:
        client.put("/v1/networks/it", content=NETWORK).raise_for_status()
        yield client


def renew(client, kind):
    """Make the resource `it` of this kind afresh, and give the id that its routes take, if any."""
    if kind == "channels":
        client.delete("/v1/channels/it?purge=true")
        client.put("/v1/channels/it", json=CHANNEL).raise_for_status()
        return None
    if kind == "classifiers":
        client.delete("/v1/classifiers/it?purge=true")
        client.put("/v1/classifiers/it", json={"label": "b"}).raise_for_status()
        client.post("/v1/classifiers/it/train", content=TABLE).raise_for_status()
        return None
    client.delete("/v1/monitors/it?purge=true")
    client.put("/v1/monitors/it", json={"network": "it"}).raise_for_status()
    batch = client.post("/v1/monitors/it/batches?time=2023-06-01", content=TABLE).json()
    return batch["opened"][0] if kind == "alerts" else batch["id"]


def fitted(case, name, id_, fits):
    """The case as an HTTP request. `fits` says for each part whether to swap in a fitting one."""
    creates = case.method == "PUT" or case.path.endswith("/learn")
    known = {"name": "new" if creates else "it", "id": id_}
    case.path_parameters = {k: known[k] if fits() else v for k, v in case.path_parameters.items()}
    case.query = {k: FITTING_QUERY.get(k, v) if fits() else v for k, v in case.query.items()}
    if name == "learn_network":
        # Fitting alone spares each child the import of pgmpy.
        case.query.setdefault("like", "it")
    if isinstance(case.body, dict) and name in FITTING_FIELDS and fits():
        case.body = case.body | FITTING_FIELDS[name]
    elif case.media_type in ("application/octet-stream", "multipart/form-data") and fits():
        case.media_type = "application/octet-stream"
        case.body = NETWORK.encode() if name == "put_network" else TABLE
    return requests.Request(**case.as_transport_kwargs("http://127.0.0.1:8000")).prepare()


def statuses_of(client, operation, id_):
    statuses = Counter()
    name = operation.definition.raw["operationId"]

    def run(mode, examples):
        @seed(SEED)
        @settings(max_examples=examples, phases=[Phase.generate])
        @given(operation.as_strategy(mode), st.data())
        def ask(case, data):
            request = fitted(case, name, id_, lambda: data.draw(st.integers(0, 3)) < 3)
            headers = {key: value.encode("latin-1") for key, value in request.headers.items()}
            answer = client.request(case.method, request.url, headers=headers, content=request.body)
            assert answer.status_code < 500, (case.method, request.url, request.body, answer.text)
            statuses[answer.status_code] += 1

        ask()

    run(GenerationMode.POSITIVE, EXAMPLES)
    if operation.path_parameters or operation.query:
        run(GenerationMode.NEGATIVE, EXAMPLES // 2)
    return statuses


def test_no_route_gives_a_500(client):
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    operations = [result.ok() for result in schema.get_all_operations()]
    statuses, made = {}, {}
    for operation in operations:
        kind = operation.path.removeprefix("/v1").split("/")[1]
        if kind not in made:
            made = {kind: renew(client, kind)}
        statuses[operation.label] = statuses_of(client, operation, made[kind])
        if operation.method == "delete" or operation.path.endswith(("/reset", "/train")):
            made = {}
    print(sum(map(Counter.total, statuses.values())), "requests to", len(statuses), "routes")
    assert len(statuses) > 50
    # Each route must have got as far as its resource.
    assert [label for label, seen in statuses.items() if not seen.keys() & REACHED] == []
