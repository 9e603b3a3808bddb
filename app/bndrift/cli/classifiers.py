"""`bndrift classifier`."""

import csv
import io
import re
from typing import Annotated

import typer

from bndrift.classifier_resources import ClassifierInfo, Predictions, Profile
from bndrift.cli.output import progress, say, say_fields, say_table, write_file
from bndrift.cli.remote import File, Ignore, Limit, Purge, Remote, content_key, given, group, read

app, command = group("Train classifiers that adapt to drift, and predict with them.")

_TRAINING = "version", "time", "cases", "unlabelled", "accuracy", "drift", "concept"
_FORMULA = re.compile(r"[=@\t\r]|[-+](?![0-9.]*(?:[eE][-+]?[0-9]+)?\Z)")


@command("list")
def list_classifiers(remote: Remote) -> None:
    """List the classifiers."""
    fields = "name", "label", "profile", "version", "cases", "concepts"
    remote.show(remote.client.classifiers(), lambda found: say_table(found, *fields))


@command("create")
def create(
    remote: Remote,
    name: str,
    label: Annotated[str, typer.Option(help="The column to predict.")],
    profile: Profile | None = None,
    ignore: Ignore = None,
    period: Annotated[int | None, typer.Option(help="Rows that are learned at a time.")] = None,
    seed: int | None = None,
) -> None:
    """Create a classifier. A job can run this every time."""
    options = given(profile=profile, ignore=ignore, period=period, seed=seed)
    remote.show(remote.client.classifier(name).create(label, **options), _tell)


@command("show")
def show(remote: Remote, name: str) -> None:
    """Show a classifier and its concepts."""
    remote.show(remote.client.classifier(name).info(), _tell)


@command("train")
def train(
    remote: Remote,
    name: str,
    file: File,
    time_column: Annotated[str | None, typer.Option(help="The column to order rows by.")] = None,
    key: Annotated[
        str | None, typer.Option(help="What a re-run is known by; else the content.")
    ] = None,
) -> None:
    """Score a labelled file, and then learn it."""
    data, classifier = read(file), remote.client.classifier(name)
    with progress(f"Training on {file}"):
        training = classifier.train(data, time_column=time_column, key=key or content_key(data))
    remote.show(training, lambda training: say_fields(training, *_TRAINING))


@command("predict")
def predict(
    remote: Remote,
    name: str,
    file: File,
    id_column: Annotated[str | None, typer.Option(help="A column to give back.")] = None,
) -> None:
    """Print each row's prediction and its probability as CSV."""
    with progress(f"Predicting {file}"):
        found = remote.client.classifier(name).predict(read(file), id_column=id_column)
    remote.show(found, _write_predictions)


@command("history")
def history(remote: Remote, name: str, limit: Limit = 50) -> None:
    """List the training batches."""
    found = remote.client.classifier(name).history(limit=limit, order="desc")
    remote.show(found, lambda found: say_table(found, *_TRAINING, "undone"))


@command("rollback")
def rollback(remote: Remote, name: str, version: int) -> None:
    """Undo the training since one of the last versions."""
    remote.show(remote.client.classifier(name).rollback(version), _tell)


@command("delete")
def delete(remote: Remote, name: str, purge: Purge = False) -> None:
    """Delete a classifier."""
    remote.client.classifier(name).delete(purge=purge)


def _tell(classifier: ClassifierInfo) -> None:
    say_fields(classifier, "name", "label", "profile", "version", "versions", "cases", "classes")
    for column in classifier.skipped_columns:
        say(f"Skipped {column.name}: {column.reason}")
    if classifier.hierarchy:
        say("", "Concepts")
        say_table(classifier.hierarchy, "id", "first_case", "cases", "returns", "error_rate")


def _write_predictions(found: Predictions) -> None:
    chances = (
        row[label] for row, label in zip(found.probabilities, found.predictions, strict=True)
    )
    columns = {} if found.ids is None else {"id": [_as_text(id or "") for id in found.ids]}
    columns["prediction"] = list(map(_as_text, found.predictions))
    columns["probability"] = [f"{chance:.6g}" for chance in chances]
    text = io.StringIO()
    csv.writer(text).writerows([list(columns), *zip(*columns.values(), strict=True)])
    write_file([text.getvalue().encode()])


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts as a formula does, unless it is a number."""
    return f"'{cell}" if _FORMULA.match(cell) else cell
