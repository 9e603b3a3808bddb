import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime

import psycopg
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from benchmarks.serving import PostgreSQL, postgresql_programs
from bndrift.errors import Conflict
from bndrift.store.columns import metadata
from bndrift.store.database import Database, revisions
from tests.monitors.support import FALSE_ALARMS, HOUSE, Monitor, cases, ok, refused
from tests.operations.support import Channel, bearer, eventually, token_command

VALUES = {int: 1, float: 0.5, bool: True, str: "é", bytes: b"\0\1"}


def tables_of(connection):
    found = sa.MetaData()
    found.reflect(connection, only=lambda name, _: name != "alembic_version")
    return found.sorted_tables


def contents(connection):
    return {t.name: connection.execute(t.select()).mappings().all() for t in tables_of(connection)}


def fill(connection):
    """A row in each empty table. Every id is 1, which satisfies the foreign keys."""
    values = VALUES | {datetime: datetime(2026, 1, 1, tzinfo=UTC)}
    for table in tables_of(connection):
        if not connection.execute(table.select()).first():
            connection.execute(
                table.insert(), {c.name: values[c.type.python_type] for c in table.c}
            )


def test_a_filled_database_is_upgraded_through_every_migration(database_url):
    before = {}
    with closing(Database(database_url)) as database:
        for revision in revisions():
            database.migrate(revision)
            with database.writing() as connection:
                after = contents(connection)
                for table, (row,) in before.items():
                    assert row.items() <= after[table][0].items(), (revision, table)
                fill(connection)
                before = contents(connection)
        with database.writing() as connection:
            assert before.keys() == metadata.tables.keys()
            assert compare_metadata(MigrationContext.configure(connection), metadata) == []
            connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
        with pytest.raises(Conflict, match="newer release"):
            database.migrate()


def test_processes_that_start_together_migrate_once(database_url):
    script = (
        "import sys, alembic.command; from bndrift.store.database import Database;"
        "database = Database(sys.argv[1]); print(flush=True); input(); database.migrate()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    group = [subprocess.Popen([sys.executable, "-c", script, database_url], **pipes) for _ in "abc"]
    for process in group:
        process.stdout.readline()
    for process in group:
        process.stdin.write(b"\n")
    for process in group:
        process.communicate()
    assert [process.returncode for process in group] == [0, 0, 0]
    with closing(Database(database_url)) as database, database.reading() as connection:
        assert connection.exec_driver_sql("SELECT * FROM alembic_version").all() == [
            (revisions()[-1],)
        ]


def test_a_backup_of_a_running_service_restores_it(start, database_url, tmp_path, receiver):
    backup, url = tmp_path / "backup", sa.make_url(database_url)
    is_sqlite = url.get_backend_name() == "sqlite"
    with start() as client:
        monitor = Monitor.create(client)
        monitor.send(FALSE_ALARMS, 1)
        Channel(client, receiver.url)
        if is_sqlite:
            with closing(sqlite3.connect(url.database)) as connection:
                connection.execute("VACUUM INTO ?", [str(backup)])
        else:
            dump = [postgresql_programs() / "pg_dump", "--format=custom", f"--file={backup}"]
            subprocess.run([*dump, database_url], check=True)
        monitor.send(FALSE_ALARMS, 2)
        story = monitor.story()
        ok(client.delete(f"{monitor.path}?purge=true"))
    if is_sqlite:
        backup.replace(url.database)
    else:
        restore = [postgresql_programs() / "pg_restore", "--clean", "--single-transaction"]
        subprocess.run([*restore, f"--dbname={database_url}", backup], check=True)
    with start() as client:
        monitor = Monitor(client)
        monitor.send(FALSE_ALARMS, 2)
        assert monitor.story() == story
        assert ok(client.post("/v1/channels/team/test"))["state"] == "delivered"


class TestAnOutageOfPostgreSQL:
    @pytest.fixture
    def server(self, postgresql_server):
        with PostgreSQL(durable=False) as server:
            yield server

    @pytest.fixture
    def database_url(self, server):
        return server.url

    def test_it_gives_503_lets_nobody_in_and_passes(self, start, server, database_url):
        with start() as client:
            monitor = Monitor.create(client)
            token = bearer(token_command(database_url, "create", "ci", "--role", "write"))
            server.stop()
            with start() as started_meanwhile:
                for each in (client, started_meanwhile):
                    for path, headers in (("/healthz", {}), ("/docs", {}), ("/v1/alerts", token)):
                        answer = each.get(path, headers=headers)
                        assert "127.0.0.1" not in refused(answer, 503)
                        assert answer.headers["retry-after"]
                server.start()
                refused(started_meanwhile.get("/docs"), 401)
                ok(started_meanwhile.get("/v1/alerts", headers=token))
            client.headers.update(token)
            monitor.send(HOUSE, 1)

            self.set_read_only(database_url, "on")
            eventually(lambda: monitor.post(cases(), 2).status_code == 503)
            self.set_read_only(database_url, "off")
            eventually(lambda: monitor.post(cases(), 2).is_success)
            assert monitor.info()["batches"] == 2

    @staticmethod
    def set_read_only(url, value):
        """As a cloud provider does to a database whose disk is full."""
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
            connection.execute("SELECT pg_reload_conf()")
