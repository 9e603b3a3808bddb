"""Predicting with the version that is served. It takes no lock, so it never waits for training."""

from bndrift.classifier_resources import Predictions
from bndrift.errors import TooLarge
from bndrift.service.classifier_versions import served
from bndrift.service.context import Service
from bndrift.tables import Frame, read_frame
from bndrift.tables.names import need_column
from bndrift.unpacking import Body

MOST_PROBABILITIES = 10_000_000


def predict(service: Service, name: str, body: Body, id_column: str | None) -> Predictions:
    row, classifier = served(service, name)
    classifier.check_ready()
    coding, classes = classifier.coding, classifier.coding.classes.values
    frame = read_frame(body, service.limits, expected=coding.expected_columns[1:])
    if frame.rows * len(classes) > MOST_PROBABILITIES:
        raise TooLarge(
            f"{frame.rows:,} rows of {len(classes):,} classes are past the limit of"
            f" {MOST_PROBABILITIES:,} probabilities in one answer; send the table in parts"
        )
    ids = None if id_column is None else _ids(frame, id_column)
    forecast = classifier.predict(coding.read(frame))
    return Predictions(
        version=row.version,
        ids=ids,
        predictions=[classes[code] for code in forecast.labels.tolist()],
        probabilities=[
            dict(zip(classes, case, strict=True)) for case in forecast.probabilities.T.tolist()
        ],
        concepts=forecast.concepts.tolist(),
        absent_columns=coding.absent_columns(frame),
    )


def _ids(frame: Frame, column: str) -> list[str | None]:
    if not frame.rows:
        return []
    return frame.texts(frame.columns[need_column(frame.columns, column, "id_column")])
