"""Reads XMLBIF 0.3, as Weka, JavaBayes, SamIam, pgmpy and aGrUM write it, and the older 0.2."""

from collections.abc import Sequence
from functools import partial
from xml.etree.ElementTree import Element

from bndrift.arrays import Floats
from bndrift.errors import InvalidInput
from bndrift.limits import Limits
from bndrift.networks.builder import Builder, unsupported
from bndrift.networks.formats.scanner import listed_table
from bndrift.networks.formats.xml_tree import text_of, texts_of
from bndrift.networks.network import Network
from bndrift.variables import Variable


def read_xmlbif(root: Element, limits: Limits) -> Network:
    networks = root.findall("network")
    if len(networks) != 1:
        raise InvalidInput(f"the file must hold one <NETWORK>, but holds {len(networks)}")
    builder = Builder(limits)
    for element in networks[0]:
        if element.tag == "variable":
            builder.declare(_variable(element))
        elif element.tag in ("definition", "probability"):
            # Some writers mix the versions' tags, so both must speak for the old order.
            old = element.tag == "probability" and root.get("version") != "0.3"
            table = partial(_child_first_table if old else listed_table, _cells(element))
            builder.define(text_of(element, "for"), texts_of(element, "given"), table)
    return builder.build()


def _variable(element: Element) -> Variable:
    name = text_of(element, "name")
    for kind in (element.get("type", ""), text_of(element, "type")):
        if kind.strip().lower() not in ("", "nature", "chance", "discrete"):
            raise unsupported(name, kind)
    states = texts_of(element, "outcome") or texts_of(element, "value")
    return Variable(name=name, states=tuple(states), label=_label(element, name))


def _label(element: Element, name: str) -> str | None:
    for statement in texts_of(element, "property"):
        key, _, value = map(str.strip, statement.partition("="))
        if key in ("label", "description") and value not in ("", name):
            return value
    return None


def _cells(element: Element) -> str:
    return text_of(element, "table").replace(",", " ")


def _child_first_table(text: str, node: Variable, parents: Sequence[Variable]) -> Floats:
    return listed_table(text, node, parents).reshape(len(node.states), -1).T
