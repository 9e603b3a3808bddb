"""Each limit against a real server, whose memory and processor time are capped."""

import gzip
import io
import json
import resource
import socket
import sys
import zipfile
from itertools import chain, repeat

import pyarrow as pa
import pytest

from benchmarks.reading import memory, own_service
from bndrift.limits import MEGABYTE
from tests.tables.house import COLUMNS, NETWORK, cases
from tests.tables.writers import delimited, parquet, stream, workbook

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's /proc and prlimit")

BODY_BYTES = 128 * MEGABYTE
BATCHES = "/monitors/m/batches"


@pytest.fixture(scope="module")
def capped():
    with own_service(BNDRIFT_MAX_BODY_BYTES=str(BODY_BYTES)) as (client, pid):
        client.put("/networks/house", content=NETWORK).raise_for_status()
        client.put("/monitors/m", json={"network": "house"}).raise_for_status()
        client.post(BATCHES, content=delimited(cases(0))).raise_for_status()
        resource.prlimit(pid, resource.RLIMIT_CPU, (60, 60))
        resource.prlimit(pid, resource.RLIMIT_AS, (memory(pid, "VmSize") + 2**32,) * 2)
        most = memory(pid, "VmRSS") + 300 * MEGABYTE
        yield client, lambda: memory(pid, "VmHWM") < most


def sheet_of(*rows):
    """A workbook whose sheet has these chunks of XML as its data."""
    file, sheet = io.BytesIO(), "xl/worksheets/sheet1.xml"
    with (
        zipfile.ZipFile(io.BytesIO(workbook([COLUMNS]))) as plain,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
    ):
        for name in set(plain.namelist()) - {sheet}:
            book.writestr(name, plain.read(name))
        before, after = plain.read(sheet).split(b"</sheetData>")
        with book.open(sheet, "w") as xml:
            xml.writelines([before, *rows, b"</sheetData>", after])
    return file.getvalue()


def long_texts():
    return pa.table({"city": pa.chunked_array([[" " * MEGABYTE]] * 130)})


def one_long_list():
    values = pa.repeat(pa.scalar(1, pa.int8()), 20_000_000)
    return pa.table({"city": ["x"], "tags": pa.ListArray.from_arrays([0, len(values)], values)})


def gzip_bomb():
    return gzip.compress(b"0" * MEGABYTE) * 10_000


def many_parents():
    nodes = "".join(f'node n{n} {{ states = ("a" "b"); }}' for n in range(30))
    nodes += "".join(f"potential (n{n}) {{ }}" for n in range(1, 30))
    return nodes + f"potential (n0 | {' '.join(f'n{n}' for n in range(1, 30))}) {{ }}"


CELL = b"<c><v>1</v></c>"
ZSTD = pa.ipc.IpcWriteOptions(compression="zstd")
TABLES = {
    "chunked": ("BODY_BYTES", lambda: repeat(b"0" * MEGABYTE, 129)),
    "gzip": ("BODY_BYTES", gzip_bomb),
    "parquet texts": (
        "BODY_BYTES",
        lambda: parquet(long_texts(), use_dictionary=False, compression="zstd"),
    ),
    "parquet lists": ("BODY_BYTES", lambda: parquet(one_long_list())),
    "arrow": ("BODY_BYTES", lambda: stream([long_texts()], options=ZSTD)),
    "arrow nulls": ("BODY_BYTES", lambda: stream([pa.table({"city": pa.nulls(10**9)})])),
    "xlsx": ("BODY_BYTES", lambda: sheet_of(*[b" " * MEGABYTE] * 129)),
    "far cell": (
        "EMPTY_CELLS",
        lambda: sheet_of(b'<row r="999999"><c r="XFD999999"><v>1</v></c></row>'),
    ),
    "far row": ("EMPTY_CELLS", lambda: sheet_of(b'<row r="999999">', CELL * 16_000, b"</row>")),
    "sparse json": ("EMPTY_CELLS", lambda: json.dumps([{n % 9999: 1} for n in range(99_999)])),
    "wide csv": ("COLUMNS", lambda: "city" + ",x" * 10**6),
    "wide json": ("COLUMNS", lambda: json.dumps([dict.fromkeys(range(10**5))])),
    "deep json": ("JSON_DEPTH", lambda: "[" * 10**6 + "]" * 10**6),
    "deep json row": ("JSON_DEPTH", lambda: '{"city":' * 10**5 + "1" + "}" * 10**5),
}
NETWORKS = {
    "gzip": ("NETWORK_BYTES", gzip_bomb),
    "nodes": ("NODES", lambda: "".join(f'node n{n} {{ states = ("a"); }}' for n in range(10**5))),
    "cells": ("TABLE_CELLS", many_parents),
}


@pytest.mark.parametrize(
    ("method", "url", "limit", "make"),
    [
        *(pytest.param("POST", BATCHES, *case, id=name) for name, case in TABLES.items()),
        *(pytest.param("PUT", "/networks/n", *case, id=name) for name, case in NETWORKS.items()),
    ],
)
def test_input_past_a_limit_is_refused_cheaply(capped, method, url, limit, make):
    client, stayed_small = capped
    answer = client.request(method, url, content=make())
    assert answer.status_code == 413, answer.text
    assert f"BNDRIFT_MAX_{limit} " in answer.json()["detail"]
    assert stayed_small()


def test_a_declared_size_past_the_limit_is_refused_before_the_body_comes(capped):
    url = capped[0].base_url
    head = f"POST /v1{BATCHES} HTTP/1.1\r\nHost: {url.host}:{url.port}\r\n"
    with socket.create_connection((url.host, url.port), timeout=30) as connection:
        connection.sendall(f"{head}Content-Length: {BODY_BYTES + 1}\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_formatting_far_from_the_table_takes_no_room(capped):
    body = sheet_of(b'<row r="1048576"><c r="XFD1048576" s="0"/></row>')
    assert capped[0].post(BATCHES, content=body).json()["cases"] == 0


def test_a_large_batch_is_counted_in_pieces(capped):
    client, stayed_small = capped
    header, rows = delimited(cases(1, 10_000)).encode().split(b"\n", 1)
    times = 120 * MEGABYTE // len(rows)
    answer = client.post(BATCHES, content=chain([header + b"\n"], repeat(rows, times)))
    assert answer.json()["cases"] == 10_000 * times
    assert stayed_small()
