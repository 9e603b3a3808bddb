"""`/metrics`, for Prometheus."""

import os
from collections.abc import Iterator

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, generate_latest
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from prometheus_client.multiprocess import MultiProcessCollector

from bndrift.api.lanes import promptly
from bndrift.api.routing import new_router, service_of
from bndrift.service.context import Service
from bndrift.service.metrics import stored_metrics

router = new_router("", "service")

_BUCKETS = (0.005, 0.01, 0.025, 0.1, 0.25, 1, 5, 30, 120)


class RequestMetrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        self._requests = Counter(
            "bndrift_http_requests",
            "Requests answered.",
            ["method", "route", "status"],
            registry=self._registry,
        )
        self._seconds = Histogram(
            "bndrift_http_request_duration_seconds",
            "Time from a request's headers to the end of its answer.",
            ["method", "route"],
            registry=self._registry,
            buckets=_BUCKETS,
        )

    def record(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(seconds)

    def collect(self) -> Iterator[Metric]:
        """Workers count in files, from which any of them can answer for all."""
        shared = "PROMETHEUS_MULTIPROC_DIR" in os.environ
        yield from (MultiProcessCollector(None) if shared else self._registry).collect()  # type: ignore[no-untyped-call]


class _Scrape:
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        yield from stored_metrics(self._service)
        yield from self._service.part(RequestMetrics).collect()


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(request: Request) -> Response:
    """Alerts, monitors, deliveries and requests, in Prometheus's text format."""
    service = service_of(request)
    text = await promptly(service, lambda: generate_latest(_Scrape(service)))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
