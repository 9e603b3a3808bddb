"""Tables 2 to 5 of Alsuwat et al. (KDIR 2019), with the counts that give their figures."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.monitors.support import Monitor, ok

EDGES = json.loads(Path(__file__).with_name("alsuwat_2019_tables.json").read_text())
BATCHES = range(1, 16)


def send_counts(monitor, edge):
    return [ok(monitor.post(rows(edge, batch), batch, count_column="n"), 201) for batch in BATCHES]


def rows(edge, batch):
    parent, child = edge["parent"], edge["child"]
    return [
        {parent: cell["parent_state"], child: cell["child_state"], "n": cell["counts"][batch - 1]}
        for cell in edge["cells"]
    ]


def at_stable_rates(client, edge):
    parent, child, cells = edge["parent"], edge["child"], edge["cells"]
    no, yes = cells[0]["parent_state"], cells[-1]["parent_state"]
    stable = [batch - 1 for batch in BATCHES if batch not in edge["drifted_batches"]]
    counts = np.zeros((2, 2))
    for cell in cells:
        place = int(cell["parent_state"] == yes), int(cell["child_state"] == yes)
        counts[place] = np.take(cell["counts"], stable).sum()
    root, table = counts.sum(axis=1) / counts.sum(), counts / counts.sum(axis=1, keepdims=True)
    bif = f"""network edge {{ }}
        variable {parent} {{ type discrete [ 2 ] {{ {no}, {yes} }}; }}
        variable {child} {{ type discrete [ 2 ] {{ {no}, {yes} }}; }}
        probability ( {parent} ) {{ table {root[0]}, {root[1]}; }}
        probability ( {child} | {parent} ) {{
            ({no}) {table[0, 0]}, {table[0, 1]}; ({yes}) {table[1, 0]}, {table[1, 1]}; }}"""
    name = f"{parent}-{child}"
    ok(client.put(f"/v1/networks/{name}", content=bif), 201)
    return Monitor.create(client, name, name)


def assert_mu_and_psi(monitor, edge):
    points = monitor.items("latent", parent=edge["parent"], child=edge["child"])
    for cell in edge["cells"]:
        states = cell["parent_state"], cell["child_state"]
        mine = [p for p in points if (p["parent_state"], p["child_state"]) == states]
        assert [point["count"] for point in mine] == cell["counts"]
        assert [point["mu"] for point in mine] == pytest.approx(cell["mu"], abs=0.01)
        for batch, point, psi in zip(BATCHES, mine, cell["psi"], strict=True):
            tolerance = 0.035 * psi if batch in cell["psi_differs_at"] else 0.015
            assert point["psi"] == pytest.approx(psi, abs=tolerance)


def test_the_papers_figures_and_marked_drifts(client):
    missed, extra = [], []
    for edge in EDGES:
        monitor = at_stable_rates(client, edge)
        results = send_counts(monitor, edge)
        assert_mu_and_psi(monitor, edge)
        flagged = {b for b, r in zip(BATCHES, results, strict=True) if r["status"] == "drift"}
        missed += set(edge["drifted_batches"]) - flagged
        extra += flagged - set(edge["drifted_batches"])
    assert not missed
    assert len(extra) <= 1


@pytest.mark.parametrize("edges", ["weakest", [{"parent": "asia", "child": "tub"}]])
def test_chest_clinic_needs_only_the_two_columns_of_its_weakest_edge(client, edges):
    monitor = Monitor.create(client, "clinic", "chest-clinic", edges=edges)
    send_counts(monitor, EDGES[-1])
    assert_mu_and_psi(monitor, EDGES[-1])
    assert monitor.info()["families"] == [["asia"], ["asia", "tub"]]
