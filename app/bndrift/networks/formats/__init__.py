"""Network files. The format is told from the bytes."""

import gzip
import re

from charset_normalizer import from_bytes

from bndrift.errors import InvalidInput, quoted
from bndrift.limits import Limits
from bndrift.networks.formats import bif, net
from bndrift.networks.formats.bif_writer import write_bif
from bndrift.networks.formats.xdsl import read_xdsl
from bndrift.networks.formats.xml_tree import parse_xml
from bndrift.networks.formats.xmlbif import read_xmlbif
from bndrift.networks.network import Network

__all__ = ["read_network", "write_bif"]

# Byte order marks, and the zero bytes of UTF-16, may come before the first tag.
_XML_START = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*+<")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_FORMATS = "BIF, XMLBIF, NET or XDSL"


def read_network(body: bytes, limits: Limits) -> Network:
    """Read a BIF, XMLBIF, NET or XDSL file, gzipped or not."""
    data = gzip.decompress(body) if body[:2] == b"\x1f\x8b" else body
    return (_read_xml if _XML_START.match(data) else _read_text)(data, limits)


def _read_xml(data: bytes, limits: Limits) -> Network:
    root = parse_xml(data.lstrip(), limits)
    if root.tag == "bif":
        return read_xmlbif(root, limits)
    if root.tag == "smile":
        return read_xdsl(root, limits)
    raise InvalidInput(f"this is not a {_FORMATS} file: its root element is {quoted(root.tag)}")


def _read_text(data: bytes, limits: Limits) -> Network:
    decoded = from_bytes(data, cp_isolation=_ENCODINGS, threshold=10).best()
    if decoded is None:
        raise InvalidInput(f"this is not a {_FORMATS} file in UTF-8, UTF-16 or Windows-1252")
    text = str(decoded)
    if bif.START.match(text):
        return bif.read_bif(text, limits)
    if net.START.match(text):
        return net.read_net(text, limits)
    if not text.strip():
        raise InvalidInput("the network file is empty")
    raise InvalidInput(f"this is not a {_FORMATS} file: it starts with {quoted(text[:40])}")
