"""Short ways to drive a monitor over HTTP."""

import numpy as np

from bndrift.networks.bundled import bundled_networks
from bndrift.networks.sampling import sample_codes

HOUSE = bundled_networks()["burglary-earthquake"]
CLINIC = bundled_networks()["chest-clinic"]


def changed(network, node, row, probabilities):
    table = network[node].table.copy()
    table[row] = probabilities
    return network.with_tables({node: table})


FALSE_ALARMS = changed(HOUSE, "Alarm", 3, [0.12, 0.88])
SILENT_JOHN = changed(HOUSE, "JohnCalls", 1, [0.0, 1.0])


def cases(network=HOUSE, size=1000, seed=0):
    """Simulated cases, as a JSON object of columns."""
    codes = sample_codes(network, size, np.random.default_rng(seed))
    return {
        node.name: np.array(node.states)[column].tolist()
        for node, column in zip(network.nodes, codes, strict=True)
    }


def day(number):
    return str(np.datetime64("2026-01-01") + number - 1)


def ok(response, status=None):
    assert response.status_code == status if status else response.is_success, response.text
    return response.json() if response.content else None


def refused(response, status):
    """The `detail` of a problem."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    return ok(response, status)["detail"]


class Monitor:
    def __init__(self, client, name="house"):
        self.client, self.name, self.path = client, name, f"/v1/monitors/{name}"

    @classmethod
    def create(cls, client, name="house", network="burglary-earthquake", **options):
        ok(client.put(f"/v1/monitors/{name}", json={"network": network, **options}), 201)
        return cls(client, name)

    def post(self, table, on=None, key=None, **query):
        query |= {"time": day(on)} if on else {}
        headers = {"Idempotency-Key": key} if key else {}
        return self.client.post(f"{self.path}/batches", json=table, params=query, headers=headers)

    def send(self, network, on, size=1000, **query):
        return ok(self.post(cases(network, size, seed=on), on, **query))

    def info(self):
        return ok(self.client.get(self.path))

    def items(self, what, **query):
        page = self.client.get(f"{self.path}/{what}", params={"limit": 100_000, **query})
        return ok(page)["items"]

    def alerts(self, **query):
        query = {"monitor": self.name, "order": "asc", "limit": 1000, **query}
        return ok(self.client.get("/v1/alerts", params=query))["items"]

    def story(self):
        """The history and the standing alerts, with times in place of ids."""
        batches = [
            ok(self.client.get(f"{self.path}/batches/{b['id']}")) for b in self.items("batches")
        ]
        times = {batch["id"]: batch["time"] for batch in batches}
        alerts = [a for a in self.alerts() if a["resolution"] != "withdrawn"]
        names = {alert["id"]: (alert["node"], alert["kind"]) for alert in alerts}
        for batch in batches:
            batch["id"] = None
            for field in ("opened", "resolved"):
                batch[field] = sorted(names[alert] for alert in batch[field])
        for alert in alerts:
            alert.update(id=None, monitor=None, url=None, updated_at=None)
            for field in ("opened_batch", "onset_batch", "resolved_batch"):
                alert[field] = alert[field] and times[alert[field]]
        info = self.info()
        return {
            "batches": batches,
            "alerts": sorted(alerts, key=lambda a: (a["opened_at"], a["node"], a["kind"])),
            "latent": [{**point, "batch": None} for point in self.items("latent")],
            "monitor": {**info, "name": None},
        }
