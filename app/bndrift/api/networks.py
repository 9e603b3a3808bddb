"""Routes for networks."""

from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.responses import PlainTextResponse, StreamingResponse

from bndrift.api.answers import REPEAT, answer, created
from bndrift.api.bodies import TABLE_BODY, file_body, received
from bndrift.api.parameters import ByName, Name, Parameters, paged
from bndrift.api.routing import heavy, new_router, role, service_of
from bndrift.networks import inference
from bndrift.networks.formats import write_bif
from bndrift.networks.sampling import sample_csv
from bndrift.resources import LinkInfo, NetworkInfo, NodeTable, Page
from bndrift.service import networks
from bndrift.service.options import Options
from bndrift.tables.spellings import text_of

router = new_router("/v1/networks", "networks")


class Learning(Parameters):
    ignore: list[str] = []
    """Columns to leave out."""
    edge: list[str] = []
    """`parent->child`, kept in the result."""
    like: str | None = None
    """A network whose structure and ranges are kept, so that only the tables are fitted."""
    count_column: str | None = None


class Question(Options):
    targets: list[str]
    evidence: dict[str, str | int | float] = {}


@router.get("", response_model=Page[NetworkInfo])
def list_networks(request: Request, query: Annotated[ByName, Query()]) -> Response:
    return query.page(request, networks.page(service_of(request), query.window))


@router.put(
    "/{name}",
    status_code=201,
    response_model=NetworkInfo,
    responses=REPEAT,
    openapi_extra=file_body("A BIF, XMLBIF, NET or XDSL file, gzipped or not."),
)
async def put_network(request: Request, name: Name) -> Response:
    """Create a network from a file. A network never changes."""
    service = service_of(request)
    async with received(request, service, "network_bytes") as body:
        return created(await heavy(request, lambda: networks.upload(service, name, body)))


@router.post(
    "/{name}/learn",
    status_code=201,
    response_model=NetworkInfo,
    responses=REPEAT,
    openapi_extra=TABLE_BODY,
)
async def learn_network(
    request: Request, name: Name, query: Annotated[Learning, Query()]
) -> Response:
    """Create a network from a table of cases."""
    service, options = service_of(request), query.model_dump()
    async with received(request, service) as body:
        return created(await heavy(request, lambda: networks.learn(service, name, body, **options)))


@router.get("/{name}", response_model=NetworkInfo)
def get_network(request: Request, name: Name) -> Response:
    return answer(networks.describe(service_of(request), name))


@router.delete("/{name}", status_code=204)
async def delete_network(request: Request, name: Name, purge: bool = False) -> None:
    """Delete a network that no monitor uses. It has no history, so `purge` changes nothing."""
    await heavy(request, lambda: networks.delete(service_of(request), name))


@router.get("/{name}/table", response_model=NodeTable)
def get_table(request: Request, name: Name, node: str) -> Response:
    return answer(networks.table(networks.load(service_of(request), name), node))


@router.get("/{name}/file", response_class=PlainTextResponse)
async def get_file(request: Request, name: Name) -> str:
    """The network as BIF, with its labels, ranges and case counts in properties."""
    return await heavy(request, lambda: write_bif(networks.load(service_of(request), name)))


@router.get("/{name}/links", response_model=Page[LinkInfo])
async def list_links(
    request: Request,
    name: Name,
    limit: Annotated[int, Query(ge=1, le=100_000)] = 100,
    cursor: Annotated[int, Query(ge=0)] = 0,
) -> Response:
    """The edges by strength, weakest first."""
    links = await heavy(request, lambda: networks.links(service_of(request), name))
    end = cursor + limit
    return paged(request, links[cursor:end], str(end) if end < len(links) else None)


@router.post(
    "/{name}/query", response_model=dict[str, dict[str, float]], openapi_extra=role("read")
)
async def query_network(request: Request, name: Name, question: Question) -> Response:
    """The probabilities of each target's states, given the evidence."""

    def ask() -> dict[str, dict[str, float]]:
        network = networks.load(service_of(request), name)
        evidence = {node: text_of(value) for node, value in question.evidence.items()}
        return inference.query(network, question.targets, evidence)

    return answer(await heavy(request, ask))


@router.get(
    "/{name}/sample",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/csv": {}}}},
)
def sample_network(
    request: Request,
    name: Name,
    cases: Annotated[int, Query(ge=0)] = 1000,
    seed: Annotated[int, Query(ge=0)] = 0,
) -> Response:
    """Simulated cases as CSV. The same seed gives the same cases."""
    service = service_of(request)
    network = networks.load(service, name)
    service.limits.check("sample_values", cases * len(network.nodes), "cases times nodes")
    return StreamingResponse(sample_csv(network, cases, seed), media_type="text/csv")
