import pytest
from sqlalchemy import create_engine, text

from tests.monitors.support import FALSE_ALARMS, HOUSE, Monitor, ok, refused


@pytest.fixture
def monitor(client):
    monitor = Monitor.create(client)
    for number, network in enumerate([HOUSE, FALSE_ALARMS, HOUSE, HOUSE], 1):
        monitor.send(network, number)
    return monitor


def test_pages_add_up_to_the_whole_in_either_order(client, monitor):
    for what in ("batches", "latent", "scores"):
        for order in ("asc", "desc"):
            items, url = [], f"{monitor.path}/{what}?limit=3&order={order}"
            while url:
                page = ok(client.get(url))
                items, url = items + page["items"], page["next"]
            assert items == monitor.items(what, order=order)
            times = [item["time"] for item in items]
            assert times == sorted(times, reverse=order == "desc")


def test_times_in_queries_may_be_spelt_as_dashboards_do(client, monitor):
    for since in ("2026-01-02", "1767312000000", "2026-01-02T01:00:00+01:00"):
        page = client.get(f"{monitor.path}/scores?node=Alarm&since={since}&until=2026-01-03")
        assert [point["status"] for point in ok(page)["items"]] == ["drift", "ok"]
    assert "'Fire'" in refused(client.get(f"{monitor.path}/scores?node=Fire"), 422)


def test_plain_sql_reads_what_the_api_gives(database_url, monitor):
    engine = create_engine(database_url.replace("postgresql:", "postgresql+psycopg:"))
    views = {
        "latent_history": (monitor.items("latent"), {"time"}),
        "node_scores": (monitor.items("scores"), {"time"}),
        "alerts": (monitor.alerts(), {"opened_at", "resolved_at", "updated_at"}),
    }
    with engine.connect() as connection:
        for view, (items, times) in views.items():
            rows = connection.execute(text(f"SELECT * FROM {view} WHERE monitor = 'house'"))
            columns = [name for name in rows.keys() if name in items[0].keys() - times]  # noqa: SIM118
            assert len(columns) >= 6
            stored = [tuple(row[name] for name in columns) for row in rows.mappings()]
            assert sorted(stored) == sorted(tuple(item[c] for c in columns) for item in items)
    engine.dispose()
