"""Training a classifier on one batch.

A batch is fitted with no database lock held, and committed only if the classifier has not changed
meanwhile. The route queues a process's batches for each classifier, so only processes race. The
loser claims the next turn, so that quick batches cannot starve a slow one.
"""

import time
import uuid
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row

from bndrift.classifier_resources import Training
from bndrift.errors import InvalidInput, Unavailable, quoted
from bndrift.msl.classifier import Classifier, fingerprint
from bndrift.msl.coding import Batch
from bndrift.service import classifier_versions as versions
from bndrift.service.classifier_versions import Version, find_classifier
from bndrift.service.classifiers import stored_training
from bndrift.service.context import Service
from bndrift.store import classifiers
from bndrift.tables import Frame, read_frame
from bndrift.unpacking import Body

_PATIENCE_SECONDS = 120
_POLL_SECONDS = 0.01


class _Fitted(NamedTuple):
    version: Version | None
    """None if the batch had nothing to learn."""
    answer: dict[str, Any]
    fingerprint: str | None


def train(
    service: Service, name: str, body: Body, time_column: str | None, key: str | None
) -> tuple[Training, bool]:
    """The answer to a batch, and whether it is new."""
    trainer = _Trainer(service, name, key)
    try:
        return trainer.train(body, time_column)
    finally:
        trainer.give_up_claim()


class _Trainer:
    def __init__(self, service: Service, name: str, key: str | None) -> None:
        self._service, self._name, self._key = service, name, key
        self._token = uuid.uuid4().hex
        self._deadline = time.monotonic() + _PATIENCE_SECONDS
        self._holds_claim = False

    def train(self, body: Body, time_column: str | None) -> tuple[Training, bool]:
        while True:
            row, classifier = self._await_turn()
            began, coding = time.monotonic(), classifier.coding
            frame = read_frame(body, self._service.limits, expected=coding.expected_columns)
            batch = coding.read_labelled(frame, time_column)
            digest = fingerprint(batch) if self._key else None
            if earlier := self._earlier(row, digest):
                return earlier, False
            fitted = _fit(classifier, frame, batch, digest)
            if training := self._commit(row, fitted, time.monotonic() - began):
                return training, True

    def give_up_claim(self) -> None:
        """Needed where a second try ends without a commit, as when the batch is a repeat."""
        if self._holds_claim:
            with self._service.database.writing() as connection:
                classifiers.release(connection, self._token)

    def _await_turn(self) -> tuple[Row[Any], Classifier]:
        while True:
            row, classifier = versions.served(self._service, self._name)
            if not self._is_claimed(row):
                return row, classifier
            if time.monotonic() > self._deadline:
                raise Unavailable(f"classifier {quoted(self._name)} is busy with other batches")
            time.sleep(_POLL_SECONDS)

    def _is_claimed(self, row: Row[Any]) -> bool:
        return row.claimant not in (None, self._token) and row.claimed_until > time.time()

    def _earlier(self, row: Row[Any], digest: str | None) -> Training | None:
        if self._key is None:
            return None
        with self._service.database.reading() as connection:
            earlier = classifiers.training_by_key(connection, row.id, self._key)
            # A batch that another process has just added may be coded in another way.
            if not earlier or _has_moved(row, find_classifier(connection, self._name)):
                return None
        if earlier.fingerprint != digest:
            raise InvalidInput(
                f"the Idempotency-Key {quoted(self._key)} was used for other cases; use another"
                " key for a further batch, or roll the earlier one back"
            )
        return stored_training(earlier)

    def _commit(self, read: Row[Any], fitted: _Fitted, seconds: float) -> Training | None:
        """None if the race was lost. A claim runs out, since its process may die."""
        with self._service.database.writing() as connection:
            row = find_classifier(connection, self._name, lock=True)
            if self._is_claimed(row):
                return None
            if _has_moved(read, row):
                until = time.time() + 2 * seconds + 1
                classifiers.change(connection, row.id, claimant=self._token, claimed_until=until)
                self._holds_claim = True
                return None
            training = self._write(connection, row, fitted)
        self._holds_claim = False
        if fitted.version:
            versions.remember(self._service, row.id, training.version, fitted.version)
        return training

    def _write(self, connection: Connection, row: Row[Any], fitted: _Fitted) -> Training:
        number = versions.store(connection, row, fitted.version) if fitted.version else row.version
        training = Training(version=number, time=self._service.now(), **fitted.answer)
        classifiers.add_training(
            connection,
            row.id,
            time=training.time,
            version=number,
            parent=row.version,
            key=self._key,
            fingerprint=fitted.fingerprint,
            answer=fitted.answer,
        )
        counters = {"revision": row.revision + 1, "batches": row.batches + 1}
        classifiers.change(connection, row.id, version=number, claimant=None, **counters)
        return training


def _has_moved(before: Row[Any], now: Row[Any]) -> bool:
    return (before.id, before.revision) != (now.id, now.revision)


def _fit(classifier: Classifier, frame: Frame, batch: Batch, digest: str | None) -> _Fitted:
    trained, lesson = classifier.train(batch)
    answer = {
        "cases": frame.rows,
        "unlabelled": frame.rows - len(batch.rows),
        **lesson._asdict(),
        **versions.summary_of(trained),
        "absent_columns": trained.coding.absent_columns(frame) if batch.rows else [],
    }
    return _Fitted(Version.of(trained) if batch.rows else None, answer, digest)
