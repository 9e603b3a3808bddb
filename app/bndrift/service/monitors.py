"""Creating, describing, changing and deleting monitors."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from bndrift.drift.impact import updated_network
from bndrift.drift.incidents import Resolution
from bndrift.drift.layout import Layout
from bndrift.errors import Conflict, InvalidInput, quoted
from bndrift.networks.network import Network
from bndrift.resources import LatentNode, MonitorInfo, MonitorStatus, Untested
from bndrift.service import networks, plans, stale, standing
from bndrift.service.context import Service
from bndrift.service.creation import refuse_other_content
from bndrift.service.fold import editing, find_monitor, newest_batch
from bndrift.service.options import MonitorOptions
from bndrift.store import alerts, history, monitors
from bndrift.store import networks as stored_networks
from bndrift.store.columns import Record
from bndrift.store.paging import NameWindow
from bndrift.store.record import BEGINNING, Cursor


def create(service: Service, name: str, options: MonitorOptions) -> tuple[MonitorInfo, bool]:
    """The monitor, and whether it is new."""
    with service.database.reading() as connection:
        is_new = not _exists_as(connection, name, options)
    if is_new:
        network_id, layout = _compile(service, options)
        with service.database.writing() as connection:
            service.database.lock_name(connection, "monitor", name)
            if is_new := not _exists_as(connection, name, options):
                monitor_id = monitors.add(connection, name, options.model_dump())
                start = _start(connection, monitor_id, options, network_id, layout, BEGINNING.time)
                counters = {"batches": 0, "cases": 0, "last_arrival": service.now()}
                monitors.start_progress(connection, monitor_id, **start, **counters)
    return describe(service, name), is_new


def change(service: Service, name: str, changes: Mapping[str, Any]) -> MonitorInfo:
    with editing(service, name) as editor:
        options = MonitorOptions(**{**editor.monitor.options, **changes})
        options.check(networks.by_id(service, editor.connection, editor.plan.network_id))
        if options.differences(editor.monitor.options):
            monitors.set_options(editor.connection, editor.monitor.id, options.model_dump())
            stale.on_new_options(editor, options.model_dump())
            editor.record_event(standing.CHANGE_OPTIONS, options.model_dump())
    return describe(service, name)


def reset(service: Service, name: str, changes: Mapping[str, Any]) -> MonitorInfo:
    """Start a new layout. What came before stays, and can no longer be changed."""
    with service.database.reading() as connection:
        before = find_monitor(connection, name).options
    options = MonitorOptions(**{**before, **changes})
    network_id, layout = _compile(service, options)
    with editing(service, name) as editor:
        connection, monitor = editor.connection, editor.monitor
        if monitor.options != before:
            raise Conflict(f"monitor {quoted(name)} was changed during the reset; send it again")
        end = {"resolved_batch": monitor.last_batch, "resolved_at": monitor.last_batch_at}
        for alert in alerts.firing(connection, monitor.id):
            if alert.kind != "stale":
                editor.ledger.changes.update(alert, {"resolution": Resolution.ACCEPTED, **end})
        stale.on_new_options(editor, options.model_dump())
        monitors.set_options(connection, monitor.id, options.model_dump())
        start = _start(connection, monitor.id, options, network_id, layout, editor.head.time)
        monitors.set_progress(connection, monitor.id, **start)
    return describe(service, name)


def delete(service: Service, name: str, *, purge: bool) -> None:
    with editing(service, name) as editor:
        if editor.monitor.batches and not purge:
            raise Conflict(
                f"monitor {quoted(name)} has {editor.monitor.batches:,} batches of history;"
                " add purge=true to delete them with it"
            )
        editor.ledger.changes.withdraw_all()
        monitors.remove(editor.connection, editor.monitor.id)


def describe(service: Service, name: str) -> MonitorInfo:
    with service.database.reading() as connection:
        return _info(service, connection, find_monitor(connection, name))


def page(service: Service, window: NameWindow) -> list[MonitorInfo]:
    with service.database.reading() as connection:
        return [_info(service, connection, row) for row in monitors.page(connection, window)]


def normal_network(service: Service, name: str) -> Network:
    """The monitor's network, with its tables updated by the data that counts as normal now."""
    with service.database.reading() as connection:
        monitor = find_monitor(connection, name)
        plan = plans.load(service, connection, monitor.layout_id)
        end = Cursor(monitor.head_time, monitor.head_rank).next()
        normal = standing.rebuild(connection, monitor.id, plan, end).detector.normal()
        network = networks.by_id(service, connection, plan.network_id)
    return updated_network(network, plan.layout, normal)


def _exists_as(connection: Connection, name: str, options: MonitorOptions) -> bool:
    """Whether the name is used: by these options, as first put or as they now stand."""
    monitor = monitors.find(connection, name)
    if monitor and options.differences(monitor.options):
        fields = options.differences(monitors.first_options(connection, monitor.id))
        differences = [f"{field} differs" for field in fields]
        refuse_other_content(
            "monitor", name, differences, "update (PATCH) or reset it, or use a new name"
        )
    return monitor is not None


def _compile(service: Service, options: MonitorOptions) -> tuple[int, Layout]:
    """This may need inference, so it is done before taking any lock."""
    with service.database.reading() as connection:
        network_id = _network_id(connection, options)
        network = networks.by_id(service, connection, network_id)
    return network_id, options.compile(network)


def _network_id(connection: Connection, options: MonitorOptions, *, lock: bool = False) -> int:
    if not (row := stored_networks.find(connection, options.network, lock=lock)):
        raise InvalidInput(f"network: there is no network {quoted(options.network)}")
    return int(row.id)


def _start(
    connection: Connection,
    monitor_id: int,
    options: MonitorOptions,
    network_id: int,
    layout: Layout,
    at: datetime,
) -> dict[str, Any]:
    """Store a layout, and give the monitor's progress at its start."""
    if _network_id(connection, options, lock=True) != network_id:
        raise Conflict(f"network {quoted(options.network)} was replaced meanwhile; send this again")
    layout_id = monitors.add_layout(
        connection,
        [cell._asdict() for cell in plans.latent_cells(layout)],
        monitor_id=monitor_id,
        network_id=network_id,
        starts_at=at,
        options=options.model_dump(),
        definition=layout.pack(),
    )
    return {
        "layout_id": layout_id,
        "revision": 0,
        "head_time": at,
        "head_rank": 0,
        **newest_batch(),
    }


def _info(service: Service, connection: Connection, monitor: Record) -> MonitorInfo:
    plan = plans.load(service, connection, monitor.layout_id)
    network, edges = networks.by_id(service, connection, plan.network_id), plan.layout.edges
    cases = history.edge_cases(connection, monitor.last_batch) if monitor.last_batch else []
    return MonitorInfo(
        name=monitor.name,
        **monitor.options,
        status=status_of(connection, monitor),
        batches=monitor.batches,
        cases=int(monitor.cases),
        last_batch_at=monitor.last_batch_at,
        latent_nodes=[
            LatentNode(edge.parent, edge.child, {"alpha": edge.alpha, "beta": edge.beta}, so_far)
            for edge, so_far in zip(edges, cases or [0] * len(edges), strict=True)
        ],
        untested=list(_untested(network, plan.layout, monitor.options)),
        families=[
            list(dict.fromkeys(monitor.options["columns"].get(node, node) for node in f.columns))
            for f in plan.layout.families
        ],
    )


def status_of(connection: Connection, monitor: Record) -> MonitorStatus:
    kinds = {alert.kind for alert in alerts.firing(connection, monitor.id)}
    return "drift" if kinds - {"stale"} else "stale" if kinds else monitor.calm_status


def _untested(network: Network, layout: Layout, options: Mapping[str, Any]) -> Iterator[Untested]:
    hidden, context = set(options["hidden"]), set(options["context"])
    tested = {family.node for family in layout.families}
    suspects = {suspect for family in layout.families for suspect in family.suspects}
    for name in (node.name for node in network.nodes):
        if name in suspects:
            reason = "hidden; a change here shows at the tested nodes below it"
        elif name in hidden:
            reason = "hidden, with no tested node that a change here would show at"
        elif name in context:
            reason = "context; conditioned on, but it raises no alert"
        elif name not in tested:
            reason = "not an end of a monitored edge"
        else:
            continue
        yield Untested(name, None, None, reason)
    for parent, child in network.edges:
        if parent in hidden or child in hidden:
            yield Untested(None, parent, child, "an end is hidden, so it has no latent node")
