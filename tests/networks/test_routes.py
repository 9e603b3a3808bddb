import gzip

import pytest

from tests.networks.test_formats import BIF, NET, XDSL, XMLBIF

URL = "/v1/networks/pump"
CLINIC = "/v1/networks/chest-clinic"


def test_a_network_is_stored_once_whatever_its_format(start):
    with start() as client:
        made = client.put(URL, content=BIF)
    assert made.status_code == 201
    assert made.json()["edges"] == [{"parent": "Größe", "child": "Leak"}]
    with start() as client:
        assert client.get(URL).json() == made.json()
        for body in NET.encode("cp1252"), gzip.compress(XMLBIF.encode()), XDSL:
            assert client.put(URL, content=body).status_code == 200
        exported = client.get(f"{URL}/file").content
        assert client.put(URL, files={"file": exported}).status_code == 200
        other = client.put(URL, content=BIF.replace("0.4, 0.6", "0.5, 0.5"))
        assert (other.status_code, "Leak" in other.json()["detail"]) == (409, True)
        names = [item["name"] for item in client.get("/v1/networks").json()["items"]]
        assert names == ["burglary-earthquake", "chest-clinic", "pump"]


def test_tables_links_and_queries(client):
    client.put(URL, content=BIF)
    assert client.get(f"{URL}/table", params={"node": "Leak"}).json()["rows"] == [
        {"parents": {"Größe": "low"}, "probabilities": {"yes": 0.1, "no": 0.9}},
        {"parents": {"Größe": "high"}, "probabilities": {"yes": 0.4, "no": 0.6}},
    ]
    answer = client.post(f"{URL}/query", json={"targets": ["Größe"], "evidence": {"Leak": "yes"}})
    assert answer.json()["Größe"] == pytest.approx({"low": 1 / 13, "high": 12 / 13})
    first = client.get(f"{CLINIC}/links", params={"limit": 5}).json()
    links = first["items"] + client.get(first["next"]).json()["items"]
    assert (len(links), links[0]["parent"], links[0]["child"]) == (8, "asia", "tub")
    assert links == sorted(links, key=lambda link: link["strength"])


def test_a_sample_is_seeded_and_is_a_batch(client):
    samples = [client.get(f"{CLINIC}/sample?cases=500&seed={seed}").content for seed in (1, 1, 2)]
    assert samples[0] == samples[1] != samples[2]
    client.put("/v1/monitors/m", json={"network": "chest-clinic"})
    result = client.post("/v1/monitors/m/batches", content=samples[0]).json()
    assert (result["cases"], result["status"]) == (500, "ok")


def test_a_network_is_deleted_only_when_nothing_uses_it(client):
    client.put(URL, content=BIF)
    client.put("/v1/monitors/m", json={"network": "pump"})
    assert [client.delete(url).status_code for url in (URL, CLINIC)] == [409, 409]
    client.delete("/v1/monitors/m")
    assert [client.delete(URL).status_code for _ in range(2)] == [204, 404]
    assert client.put(URL, content=BIF.replace("low", "small")).status_code == 201
    assert client.get(URL).json()["nodes"][0]["states"] == ["small", "high"]


def test_bad_requests_name_their_cause_and_store_nothing(client):
    answers = [
        (client.put(URL, content=BIF.replace("0.75", "0.5")), 422, "Größe"),
        (client.put(URL, content="a,b\n1,2\n"), 422, "not a BIF"),
        (client.put(URL, files={"network": b"x"}), 422, "`file`"),
        (client.post(f"{URL}/learn?edge=a", content="a,b\nx,y\n"), 422, "parent->child"),
        (client.post(f"{URL}/learn", content="a,b\nx,y\nz\nx,y\n"), 422, "Line 3"),
        (client.post(f"{URL}/learn?like=none", content="a,b\nx,y\n"), 404, "'none'"),
        (client.get(f"{CLINIC}/table?node=liver"), 422, "'liver'"),
        (client.post(f"{CLINIC}/query", json={"targets": ["liver"]}), 422, "'liver'"),
        (client.get(f"{CLINIC}/sample?cases={10**12}"), 413, "BNDRIFT_MAX_SAMPLE_VALUES"),
        (client.get(URL), 404, "'pump'"),
    ]
    for answer, status, words in answers:
        assert (answer.status_code, words in answer.json()["detail"]) == (status, True), answer.text
