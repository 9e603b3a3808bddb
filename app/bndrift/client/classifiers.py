"""A hosted classifier."""

from typing import TypedDict, Unpack

from bndrift.classifier_resources import ClassifierInfo, Predictions, Profile, Training
from bndrift.client.data import Data, normalised
from bndrift.client.handle import Handle, random_key
from bndrift.client.listing import Listing, Window


class ClassifierOptions(TypedDict, total=False):
    profile: Profile
    ignore: list[str]
    period: int
    seed: int


class Classifier(Handle[ClassifierInfo]):
    _collection, _info = "classifiers", ClassifierInfo

    def create(self, label: str, **options: Unpack[ClassifierOptions]) -> ClassifierInfo:
        """A job can call this on every run."""
        return self._fetch(ClassifierInfo, "PUT", json={"label": label, **options})

    def train(
        self, data: Data, *, time_column: str | None = None, key: str | None = None
    ) -> Training:
        """Score a labelled batch and then learn it. With a used `key`, nothing is learned again."""
        request = {
            "query": {"time_column": time_column},
            "key": random_key() if key is None else key,
        }
        return self._post(Training, "/train", normalised(data), **request)

    def predict(self, data: Data, *, id_column: str | None = None) -> Predictions:
        return self._post(Predictions, "/predict", normalised(data), query={"id_column": id_column})

    def history(self, **window: Unpack[Window]) -> Listing[Training]:
        return self._list(Training, "/history", window)

    def rollback(self, version: int) -> ClassifierInfo:
        # A late retry could undo another job's training.
        target = {"version": version}
        return self._fetch(ClassifierInfo, "POST", "/rollback", json=target, repeatable=False)
