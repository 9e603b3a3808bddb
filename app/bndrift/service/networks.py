"""Creating, reading and deleting networks."""

import itertools
from collections.abc import Sequence
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import Any

from sqlalchemy import Connection, Row

from bndrift.errors import Conflict, InvalidInput, NotFound, TooLarge, quoted
from bndrift.networks.bundled import bundled_networks
from bndrift.networks.formats import read_network
from bndrift.networks.links import link_strengths
from bndrift.networks.network import Network
from bndrift.networks.storage import differences, pack_network, unpack_network
from bndrift.resources import (
    EdgeInfo,
    LinkInfo,
    NetworkInfo,
    NodeInfo,
    NodeTable,
    SkippedColumn,
    TableRow,
)
from bndrift.service.cache import Cache
from bndrift.service.child import Children
from bndrift.service.context import Service
from bndrift.service.creation import refuse_other_content
from bndrift.store import networks
from bndrift.store.paging import NameWindow
from bndrift.unpacking import Body

_CACHED_CELLS = 10_000_000


def add_bundled(service: Service) -> None:
    for name, network in bundled_networks().items():
        _create(service, name, network, [])


def upload(service: Service, name: str, body: Body) -> tuple[NetworkInfo, bool]:
    """The network, and whether it is new."""
    return _create(service, name, read_network(body, service.limits), [])


def learn(
    service: Service,
    name: str,
    body: Body,
    *,
    ignore: Sequence[str],
    edge: Sequence[str],
    like: str | None,
    count_column: str | None,
) -> tuple[NetworkInfo, bool]:
    from bndrift.networks import learning

    options: dict[str, Any] = {
        "ignore": ignore,
        "edges": [_edge(text) for text in edge],
        "like": like and load(service, like),
        "count_column": count_column,
    }
    job = partial(learning.learn, body, service.limits, **options)
    try:
        learned = service.part(Children).run(job)
    except BrokenProcessPool as error:
        # Clients repeat a request after a 503, and this one would exhaust the memory each time.
        raise TooLarge(
            "learning was stopped, probably for lack of memory; send fewer rows or columns"
        ) from error
    skipped = [SkippedColumn(*column) for column in learned.skipped]
    return _create(service, name, learned.network, skipped)


def load(service: Service, name: str) -> Network:
    with service.database.reading() as connection:
        return by_id(service, connection, _find(connection, name).id)


def by_id(service: Service, connection: Connection, network_id: int) -> Network:
    return service.part(_cache).get(
        network_id, lambda: unpack_network(networks.definition(connection, network_id))
    )


def describe(service: Service, name: str) -> NetworkInfo:
    with service.database.reading() as connection:
        return _info(service, connection, _find(connection, name))


def page(service: Service, window: NameWindow) -> list[NetworkInfo]:
    with service.database.reading() as connection:
        return [_info(service, connection, row) for row in networks.page(connection, window)]


def table(network: Network, name: str) -> NodeTable:
    node = network[name]
    combinations = itertools.product(*(network[parent].states for parent in node.parents))
    rows = [
        TableRow(
            dict(zip(node.parents, states, strict=True)), dict(zip(node.states, row, strict=True))
        )
        for states, row in zip(combinations, node.table.tolist(), strict=True)
    ]
    return NodeTable(name, rows)


def links(service: Service, name: str) -> list[LinkInfo]:
    strengths = link_strengths(load(service, name))
    return [LinkInfo(link.parent, link.child, link.strength) for link in strengths]


def delete(service: Service, name: str) -> None:
    if name in bundled_networks():
        raise Conflict(f"network {quoted(name)} is bundled, and always present")
    with service.database.writing() as connection:
        network_id = _find(connection, name, lock=True).id
        if users := networks.users(connection, network_id):
            raise Conflict(f"network {quoted(name)} is used by monitor {quoted(users[0])}")
        networks.remove(connection, network_id)


def _cache() -> Cache[Network]:
    return Cache(
        _CACHED_CELLS, lambda network: sum(100 + node.table.size for node in network.nodes)
    )


def _create(
    service: Service, name: str, network: Network, skipped: Sequence[SkippedColumn]
) -> tuple[NetworkInfo, bool]:
    stored = pack_network(network)
    with service.database.writing() as connection:
        service.database.lock_name(connection, "network", name)
        if existing := networks.find(connection, name):
            other = differences(by_id(service, connection, existing.id), network)
            refuse_other_content("network", name, other, "A network never changes: use a new name")
        else:
            networks.add(connection, name, stored, skipped)
    return describe(service, name), not existing


def _find(connection: Connection, name: str, *, lock: bool = False) -> Row[Any]:
    if row := networks.find(connection, name, lock=lock):
        return row
    raise NotFound(f"there is no network {quoted(name)}")


def _edge(text: str) -> tuple[str, str]:
    parent, arrow, child = text.partition("->")
    if not arrow:
        raise InvalidInput(f"edge: write {quoted(text)} as parent->child")
    return parent.strip(), child.strip()


def _info(service: Service, connection: Connection, row: Row[Any]) -> NetworkInfo:
    network = by_id(service, connection, row.id)
    nodes = [
        NodeInfo(
            name=node.name,
            label=node.label,
            states=list(node.states),
            ranges=list(node.ranges) if node.ranges else None,
            parents=list(node.parents),
            state_labels=list(node.state_labels) if node.state_labels else None,
            right_closed=node.right_closed,
            other=node.other,
        )
        for node in network.nodes
    ]
    edges = [EdgeInfo(*edge) for edge in network.edges]
    return NetworkInfo(row.name, nodes, edges, [SkippedColumn(**c) for c in row.skipped_columns])
