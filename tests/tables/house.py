"""A small network with one node of each kind, cases for it, and what they must count as."""

import itertools
import random
from collections import Counter

NETWORK = """
node city { label = "Home town"; states = ("Zürich" "São Paulo" "Paris, TX" "say 'hi'"); }
node smoker { states = ("yes" "no"); }
node rooms { states = ("1" "2" "10"); }
node rent { states = ("(-inf, 420.5]" "(420.5, 1500]" "(1500, inf)"); }
potential (city) { }
potential (smoker | city) { }
potential (rooms | smoker) { }
potential (rent | rooms) { }
"""
COLUMNS = ["city", "smoker", "rooms", "rent"]
CITIES = ["Zürich", "São Paulo", "Paris, TX", "say 'hi'"]
RENTS = {
    -3.25: "(-inf, 420.5]",
    420.5: "(-inf, 420.5]",
    420.51: "(420.5, 1500]",
    1500.0: "(420.5, 1500]",
    100000.0: "(1500, inf)",
}


def cases(seed, size=40, gaps=0.15):
    """Rows of Python values, with None for a gap. None is all gaps, and the first has none."""
    rng = random.Random(seed)
    rows = [["Zürich", True, 1, 420.51]]
    while len(rows) < size:
        row = [rng.choice(values) for values in (CITIES, [True, False], [1, 2, 10], list(RENTS))]
        row = [None if rng.random() < gaps else value for value in row]
        if any(value is not None for value in row):
            rows.append(row)
    return rows


def states(row):
    city, smoker, rooms, rent = row
    return city, {True: "yes", False: "no"}.get(smoker), rooms and str(rooms), RENTS.get(rent)


def tally(rows):
    """What `Desk.tally` must give for these rows."""
    counts = Counter(cases=len(rows))
    for row in rows:
        named = list(zip(COLUMNS, states(row), strict=True))
        counts.update((node, "missing") for node, state in named if state is None)
        for (_, above), (child, below) in itertools.pairwise(named):
            if above and below:
                counts[child, above, below] += 1
    return counts


class Desk:
    """Sends each table to a monitor of its own."""

    def __init__(self, client):
        self.client, self._numbers = client, itertools.count()

    def monitor(self, network=NETWORK, **options):
        name = f"n{next(self._numbers)}"
        made = self.client.put(f"/v1/networks/{name}", content=network)
        assert made.status_code == 201, made.text
        made = self.client.put(f"/v1/monitors/{name}", json={"network": name, **options})
        assert made.status_code == 201, made.text
        return f"/v1/monitors/{name}"

    def result(self, body, monitor=None, **query):
        answer = self.client.post(
            f"{monitor or self.monitor()}/batches", content=body, params=query
        )
        assert answer.status_code == 201, answer.text
        return answer.json()

    def tally(self, body, monitor=None, **query):
        monitor = monitor or self.monitor()
        return self.stored(monitor, self.result(body, monitor, **query)["id"])

    def stored(self, monitor, batch):
        """A batch's cases, its gaps and unknown values by node, and each edge's cells."""
        result = self.client.get(f"{monitor}/batches/{batch}").json()
        counts = Counter(cases=result["cases"])
        for node, kind in itertools.product(result["nodes"], ["missing", "unknown"]):
            counts[node["node"], kind] = node[kind]
        cells = self.client.get(f"{monitor}/latent", params={"batch": batch, "limit": 1000})
        for cell in cells.json()["items"]:
            counts[cell["child"], cell["parent_state"], cell["child_state"]] = cell["count"]
        return +counts

    def refusal(self, body, monitor=None, route="batches", status=422, **query):
        monitor = monitor or self.monitor()
        before = self.client.get(monitor).json()["batches"]
        answer = self.client.post(f"{monitor}/{route}", content=body, params=query)
        assert answer.status_code == status, answer.text
        assert self.client.get(monitor).json()["batches"] == before
        return answer.json()["detail"]
