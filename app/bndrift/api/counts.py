"""The route for cases that were counted elsewhere."""

from functools import partial
from typing import Annotated, Any

from fastapi import Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from bndrift.api.answers import REPEAT, created
from bndrift.api.batches import Timed
from bndrift.api.bodies import parse_json, received
from bndrift.api.lanes import for_monitor
from bndrift.api.parameters import IdempotencyKey, Name
from bndrift.api.routing import new_router, service_of
from bndrift.limits import Limits
from bndrift.resources import Result
from bndrift.service import counted, ingest
from bndrift.service.count_tables import CountedBatch
from bndrift.unpacking import Body, part_of, size_of, unpacked

router = new_router("/v1/monitors/{name}", "batches")


def _request_body() -> dict[str, Any]:
    """The route reads its own body, which may be large or gzipped, so it states the schema too."""
    schema = CountedBatch.model_json_schema()
    schema["properties"]["tables"]["items"] = schema.pop("$defs")["CountTable"]
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


@router.post(
    "/counts",
    status_code=201,
    response_model=Result,
    responses=REPEAT,
    openapi_extra=_request_body(),
)
async def send_counts(
    request: Request,
    name: Name,
    query: Annotated[Timed, Query()],
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Test a batch that was counted elsewhere. The result is that of its raw cases."""
    service = service_of(request)

    def send(body: Body) -> Response:
        intake = counted.count_tables(service, name, _parsed(body, service.limits), query.time)
        return created(
            ingest.add_batch(
                service, name, intake, key=idempotency_key, replace=query.replace, part=query.part
            )
        )

    async with received(request, service, "counts_bytes") as body:
        return await for_monitor(service, name, partial(send, body))


def _parsed(body: Body, limits: Limits) -> CountedBatch:
    with unpacked(body, limits, "counts_bytes") as plain:
        text = part_of(plain, 0, size_of(plain))
    try:
        return CountedBatch.model_validate(parse_json(text))
    except ValidationError as error:
        errors = [{**each, "loc": ("body", *each["loc"])} for each in error.errors()]
        raise RequestValidationError(errors) from error
