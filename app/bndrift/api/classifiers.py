"""Routes for classifiers."""

from functools import partial
from typing import Annotated

from fastapi import Query, Request, Response
from pydantic import Field

from bndrift.api.answers import REPEAT, answer, created
from bndrift.api.bodies import TABLE_BODY, received
from bndrift.api.lanes import for_classifier, predicting
from bndrift.api.parameters import ByName, IdempotencyKey, Name, OverTime
from bndrift.api.routing import heavy, new_router, role, service_of
from bndrift.classifier_resources import ClassifierInfo, Predictions, Training
from bndrift.resources import Page
from bndrift.service import classifiers, prediction, training
from bndrift.service.classifiers import ClassifierOptions
from bndrift.service.options import Options

router = new_router("/v1/classifiers", "classifiers")


class Rollback(Options):
    version: int = Field(ge=0, lt=2**62)
    """One of the classifier's `versions`."""


@router.get("", response_model=Page[ClassifierInfo])
def list_classifiers(request: Request, query: Annotated[ByName, Query()]) -> Response:
    return query.page(request, classifiers.page(service_of(request), query.window))


@router.put("/{name}", status_code=201, response_model=ClassifierInfo, responses=REPEAT)
async def put_classifier(request: Request, name: Name, options: ClassifierOptions) -> Response:
    """Create a classifier. A pipeline can send this on every run."""
    service = service_of(request)
    return created(await heavy(request, lambda: classifiers.create(service, name, options)))


@router.get("/{name}", response_model=ClassifierInfo)
def get_classifier(request: Request, name: Name) -> Response:
    return answer(classifiers.describe(service_of(request), name))


@router.delete("/{name}", status_code=204)
async def delete_classifier(request: Request, name: Name, purge: bool = False) -> None:
    await heavy(request, lambda: classifiers.delete(service_of(request), name, purge=purge))


@router.post(
    "/{name}/train",
    status_code=201,
    response_model=Training,
    responses=REPEAT,
    openapi_extra=TABLE_BODY,
)
async def train(
    request: Request,
    name: Name,
    time_column: str | None = None,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Score a labelled batch and then learn it, in row order or by `time_column`."""
    service = service_of(request)
    async with received(request, service) as body:
        work = partial(training.train, service, name, body, time_column, idempotency_key)
        return created(await for_classifier(service, name, work))


@router.post("/{name}/predict", response_model=Predictions, openapi_extra=TABLE_BODY | role("read"))
async def predict(request: Request, name: Name, id_column: str | None = None) -> Response:
    """Predict each row's label. The values of `id_column` come back as `ids`."""
    service = service_of(request)
    async with received(request, service) as body:
        return await predicting(
            service, lambda: answer(prediction.predict(service, name, body, id_column))
        )


@router.get("/{name}/history", response_model=Page[Training])
def list_trainings(request: Request, name: Name, query: Annotated[OverTime, Query()]) -> Response:
    """The answer that each training batch got."""
    return query.page(request, classifiers.history(service_of(request), name, query.window))


@router.post("/{name}/rollback", response_model=ClassifierInfo)
async def roll_back(request: Request, name: Name, target: Rollback) -> Response:
    """Serve an earlier version again, which undoes the training since."""
    service = service_of(request)
    return answer(
        await heavy(request, lambda: classifiers.roll_back(service, name, target.version))
    )
