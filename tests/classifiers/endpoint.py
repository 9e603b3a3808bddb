"""One classifier's routes, and the tables that the tests send to them."""

import numpy as np
import pytest

from benchmarks.classifiers.generators import LABEL, Cases

sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
"""For what does not depend on the database."""


class Endpoint:
    def __init__(self, client, name="model"):
        self.client, self.url = client, f"/v1/classifiers/{name}"

    def create(self, **options):
        checked(self.client.put(self.url, json={"label": LABEL, **options}), 201)
        return self

    def send(self, route, table, key=None, **query):
        """`table` is `Cases`, text, or a list of rows."""
        table = table.csv() if isinstance(table, Cases) else table
        body = {"json": table} if isinstance(table, list) else {"content": table}
        headers = {"Idempotency-Key": key} if key else {}
        return self.client.post(f"{self.url}/{route}", params=query, headers=headers, **body)

    def train(self, table, **options):
        return checked(self.send("train", table, **options), 201)

    def predict(self, table, **query):
        return checked(self.send("predict", table, **query), 200)

    def accuracy(self, cases):
        return np.mean(np.array(self.predict(cases)["predictions"]) == cases.labels.astype(str))

    def info(self):
        return checked(self.client.get(self.url), 200)

    def history(self):
        return checked(self.client.get(f"{self.url}/history"), 200)["items"]

    def roll_back(self, version):
        return self.client.post(f"{self.url}/rollback", json={"version": version})


def checked(response, status):
    assert response.status_code == status, response.text
    return response.json()


def refusal(response, status):
    return checked(response, status)["detail"]


def loans(rows=300, seed=0, *, flipped=False):
    """A number and a category that both matter, and a number that does not."""
    random = np.random.default_rng(seed)
    income, noise = random.normal(50, 10, rows).round(2), random.random(rows).round(3)
    home = random.choice(["own", "rent", "family"], rows)
    good = (income + 10 * (home == "own") > 53) ^ flipped
    return Cases({"income": income, "home": home, "noise": noise}, np.where(good, "good", "bad"))


def with_columns(cases, **columns):
    return Cases(cases.columns | {k: np.array(v) for k, v in columns.items()}, cases.labels)


def with_labels(cases, labels):
    return Cases(cases.columns, np.array(labels))
