"""A network, from and to files, data and pgmpy."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bndrift.client.data import Data, content_of, normalised
from bndrift.client.handle import Handle
from bndrift.client.listing import Listing
from bndrift.resources import LinkInfo, NetworkInfo, NodeTable


class Network(Handle[NetworkInfo]):
    _collection, _info = "networks", NetworkInfo

    def create(self, source: Any) -> NetworkInfo:
        """From a pgmpy model, or the path or bytes of a BIF, XMLBIF, NET or XDSL file."""
        with content_of(normalised(_bif(source) if _is_model(source) else source)) as content:
            return self._fetch(NetworkInfo, "PUT", content=content)

    def learn(
        self,
        data: Data,
        *,
        ignore: Sequence[str] = (),
        edges: Sequence[tuple[str, str] | str] = (),
        like: str | None = None,
        count_column: str | None = None,
    ) -> NetworkInfo:
        """Create it from cases. It keeps `edges`; with `like`, only the tables are fitted."""
        kept = [edge if isinstance(edge, str) else "->".join(edge) for edge in edges]
        query = {"ignore": ignore, "edge": kept, "like": like, "count_column": count_column}
        return self._post(NetworkInfo, "/learn", normalised(data), query=query)

    def table(self, node: str) -> NodeTable:
        return self._fetch(NodeTable, "GET", "/table", query={"node": node})

    def links(self) -> Listing[LinkInfo]:
        """The edges by strength, weakest first."""
        return self._list(LinkInfo, "/links", {})

    def query(
        self, targets: str | Sequence[str], evidence: Mapping[str, str | float] | None = None
    ) -> dict[str, dict[str, float]]:
        """The probabilities of each target's states."""
        nodes = [targets] if isinstance(targets, str) else list(targets)
        question = {"targets": nodes, "evidence": dict(evidence or {})}
        return self._fetch(dict, "POST", "/query", json=question)

    def sample(self, cases: int = 1000, *, seed: int = 0) -> bytes:
        """Simulated cases as CSV."""
        return b"".join(self.sample_chunks(cases, seed=seed))

    def sample_chunks(self, cases: int, *, seed: int = 0) -> Iterator[bytes]:
        """The same, piece by piece."""
        return self._transport.chunks(f"{self._path}/sample", {"cases": cases, "seed": seed})

    def to_bif(self) -> str:
        return self._text("/file")

    def to_pgmpy(self) -> Any:
        return model_of(self.to_bif())


def model_of(bif: str) -> Any:
    """A `DiscreteBayesianNetwork`, which keeps ranges and case counts for the way back."""
    from bndrift.limits import Limits
    from bndrift.networks.exchange import to_pgmpy
    from bndrift.networks.formats import read_network

    return to_pgmpy(read_network(bif.encode(), Limits()))


def _is_model(source: Any) -> bool:
    return hasattr(source, "edges")


def _bif(model: Any) -> bytes:
    from bndrift.networks.exchange import from_pgmpy
    from bndrift.networks.formats import write_bif

    return write_bif(from_pgmpy(model)).encode()
