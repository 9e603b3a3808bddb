"""Creating, describing, rolling back and deleting classifiers."""

from typing import Any

from pydantic import Field, TypeAdapter, model_validator
from sqlalchemy import Connection, Row

from bndrift.classifier_resources import ClassifierInfo, Profile, Training
from bndrift.errors import Conflict, InvalidInput, quoted
from bndrift.msl.classifier import DEFAULT_PERIOD, Classifier
from bndrift.service.classifier_versions import description_of, find_classifier, warm_up
from bndrift.service.context import Service
from bndrift.service.creation import refuse_other_content
from bndrift.service.options import Options, Text
from bndrift.store import classifiers
from bndrift.store.paging import Listing, NameWindow, TimeWindow
from bndrift.tables.spellings import folded

_INFO = TypeAdapter(ClassifierInfo)


class ClassifierOptions(Options):
    label: Text = Field(min_length=1)
    """The column to predict."""
    profile: Profile = "accurate"
    ignore: list[Text] = []
    """Columns that must not be features."""
    period: int = Field(default=DEFAULT_PERIOD, ge=1, le=100_000)
    """The paper's t: labelled rows wait until there are this many, and are then learned."""
    seed: int = Field(default=0, ge=0, lt=2**63)

    @model_validator(mode="after")
    def _check(self) -> "ClassifierOptions":
        if folded(self.label) in map(folded, self.ignore):
            raise ValueError(f"ignore: {quoted(self.label)} is the label")
        self.ignore = sorted(set(self.ignore))
        return self


def create(service: Service, name: str, options: ClassifierOptions) -> tuple[ClassifierInfo, bool]:
    """The classifier, and whether it is new."""
    given = options.model_dump()
    with service.database.writing() as connection:
        service.database.lock_name(connection, "classifier", name)
        if existing := classifiers.find(connection, name):
            other = [f"{key} differs" for key in given if given[key] != existing.options[key]]
            refuse_other_content("classifier", name, other, "Delete it, or use a new name")
        else:
            classifiers.add(connection, name, given)
        info = _info(connection, find_classifier(connection, name))
    warm_up(service, options.profile)
    return info, existing is None


def describe(service: Service, name: str) -> ClassifierInfo:
    with service.database.reading() as connection:
        return _info(connection, find_classifier(connection, name))


def page(service: Service, window: NameWindow) -> list[ClassifierInfo]:
    with service.database.reading() as connection:
        return [_info(connection, row) for row in classifiers.page(connection, window)]


def history(service: Service, name: str, window: TimeWindow) -> Listing[Training]:
    with service.database.reading() as connection:
        rows = classifiers.history(connection, find_classifier(connection, name).id, window)
    rows, following = window.cut(rows, "time")
    return [stored_training(row) for row in rows], following


def stored_training(row: Row[Any]) -> Training:
    return Training(version=row.version, time=row.time, undone=row.undone, **row.answer)


def roll_back(service: Service, name: str, version: int) -> ClassifierInfo:
    """Serve `version` again. Later versions stay for now, so a rollback can itself be undone."""
    with service.database.writing() as connection:
        row = find_classifier(connection, name, lock=True)
        kept = classifiers.kept_versions(connection, row.id)
        if version not in kept:
            raise InvalidInput(
                f"version: {version} is not kept; classifier {quoted(name)} has"
                f" {', '.join(map(str, kept)) or 'none yet'}"
            )
        _mark_batches(connection, row.id, row.version, version)
        classifiers.change(connection, row.id, version=version, revision=row.revision + 1)
        return _info(connection, find_classifier(connection, name))


def delete(service: Service, name: str, *, purge: bool) -> None:
    with service.database.writing() as connection:
        row = find_classifier(connection, name, lock=True)
        if row.batches and not purge:
            raise Conflict(
                f"classifier {quoted(name)} has {row.batches:,} batches of history;"
                " add purge=true to delete them with it"
            )
        classifiers.remove(connection, row.id)


def _mark_batches(connection: Connection, owner: int, leaving: int, reaching: int) -> None:
    """Walk back from both versions to the one they share, undoing and restoring on the way."""
    while leaving != reaching:
        if leaving > reaching:
            leaving = classifiers.set_undone(connection, owner, leaving, undone=True)
        else:
            reaching = classifiers.set_undone(connection, owner, reaching, undone=False)


def _info(connection: Connection, row: Row[Any]) -> ClassifierInfo:
    if row.version:
        description = classifiers.description(connection, row.id, row.version)
    else:
        description = description_of(Classifier.new(**row.options))
    versions = classifiers.kept_versions(connection, row.id)
    own = {"name": row.name, "version": row.version, "versions": versions, "batches": row.batches}
    return _INFO.validate_python({**own, **row.options, **description})
