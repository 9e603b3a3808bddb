"""Network files. The format is told from the bytes."""

import re

from bndrift.errors import InvalidInput, quoted
from bndrift.limits import Limits
from bndrift.networks.formats import bif, net
from bndrift.networks.formats.bif_writer import write_bif
from bndrift.networks.formats.xdsl import read_xdsl
from bndrift.networks.formats.xml_tree import parse_xml
from bndrift.networks.formats.xmlbif import read_xmlbif
from bndrift.networks.network import Network
from bndrift.tables.encoding import as_utf8
from bndrift.unpacking import Body, part_of, size_of, unpacked

__all__ = ["read_network", "write_bif"]

# Byte order marks, and the zero bytes of UTF-16, may come before the first tag.
_XML_START = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*+<")
_FORMATS = "BIF, XMLBIF, NET or XDSL"


def read_network(body: Body, limits: Limits) -> Network:
    """Read a BIF, XMLBIF, NET or XDSL file, gzipped or not."""
    with unpacked(body, limits, "network_bytes") as plain:
        data = _whole(plain)
    return (_read_xml if _XML_START.match(data) else _read_text)(data, limits)


def _whole(body: Body) -> bytes:
    return part_of(body, 0, size_of(body))


def _read_xml(data: bytes, limits: Limits) -> Network:
    root = parse_xml(data.lstrip(), limits)
    if root.tag == "bif":
        return read_xmlbif(root, limits)
    if root.tag == "smile":
        return read_xdsl(root, limits)
    raise InvalidInput(f"this is not a {_FORMATS} file: its root element is {quoted(root.tag)}")


def _read_text(data: bytes, limits: Limits) -> Network:
    try:
        with as_utf8(data, limits.code_page) as recoded:
            text = _whole(recoded).decode()
    except InvalidInput as error:
        raise InvalidInput(
            f"this is not a {_FORMATS} file, or not text; save it as UTF-8"
        ) from error
    if bif.START.match(text):
        return bif.read_bif(text, limits)
    if net.START.match(text):
        return net.read_net(text, limits)
    if not text.strip():
        raise InvalidInput("the network file is empty")
    raise InvalidInput(f"this is not a {_FORMATS} file: it starts with {quoted(text[:40])}")
