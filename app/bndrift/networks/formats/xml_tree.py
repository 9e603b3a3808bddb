"""XML as a tree, in time and memory that the size of the file bounds."""

from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from bndrift.errors import InvalidInput, quoted
from bndrift.limits import Limits

_ELEMENTS_PER_NODE = 100
_MOST_ATTRIBUTE_DECLARATIONS = 100


def parse_xml(data: bytes, limits: Limits) -> Element:
    """The root element. Names of elements and attributes are in lower case, with no prefix."""
    try:
        return _Parser(limits).parse(data)
    except (expat.ExpatError, ValueError, LookupError) as error:  # The last two: an encoding.
        raise InvalidInput(f"the XML cannot be read: {error}") from error


def text_of(element: Element, tag: str) -> str:
    """The trimmed text of a child that may be absent, but not repeated."""
    found = texts_of(element, tag)
    if len(found) > 1:
        name = element.get("id") or element.findtext("for") or found[0]
        raise InvalidInput(f"<{tag}> is given twice for {quoted(name)}")
    return found[0] if found else ""


def texts_of(element: Element, tag: str) -> list[str]:
    return [(child.text or "").strip() for child in element.findall(tag)]


class _Parser:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._tree = TreeBuilder()
        self._elements = 0
        self._declarations = 0

    def parse(self, data: bytes) -> Element:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.specified_attributes = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = lambda tag: self._tree.end(_local(tag))
        parser.CharacterDataHandler = self._tree.data
        parser.EntityDeclHandler = self._refuse_entity
        parser.SkippedEntityHandler = self._refuse_entity
        parser.AttlistDeclHandler = self._count_declaration
        parser.Parse(data, True)
        return self._tree.close()

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._elements += 1
        if self._elements % _ELEMENTS_PER_NODE == 0:
            # Small networks carry layout too, so they get some room whatever the limit is.
            hundreds = self._elements // _ELEMENTS_PER_NODE - _ELEMENTS_PER_NODE
            self._limits.check("nodes", hundreds, "the number of XML elements, in hundreds,")
        self._tree.start(_local(tag), {_local(key): value for key, value in attributes.items()})

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise InvalidInput(f"the XML has its own entity {quoted(name)}, which is not allowed")

    def _count_declaration(self, *_: object) -> None:
        # Expat goes through the declared attributes again for every element.
        self._declarations += 1
        if self._declarations > _MOST_ATTRIBUTE_DECLARATIONS:
            raise InvalidInput("the DOCTYPE declares too many attributes; remove it")


def _local(name: str) -> str:
    return name.rpartition(":")[2].lower()
