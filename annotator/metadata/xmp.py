"""An XMP packet: reading its properties, and changing its keywords while all else stays."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from functools import reduce
from operator import or_
from pathlib import Path

from lxml import etree

from annotator.errors import ThemetagError
from annotator.metadata.baseline import Record
from annotator.metadata.keyword_trees import (
    MWG_KEYWORDS,
    acdsee_branches,
    acdsee_tree,
    fill_mwg,
    mwg_branches,
)
from annotator.metadata.keywords import Branch, Keywords, distinct, tidy
from annotator.metadata.limits import PastLimit, check_keywords

MAX_XMP_BYTES = 50_000_000

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0/",
    "mediapro": "http://ns.iview-multimedia.com/mediapro/1.0/",
    "expressionmedia": "http://ns.microsoft.com/expressionmedia/1.0/",
    "acdsee": "http://ns.acdsee.com/iptc/1.0/",
    "acdsee-rs": "http://ns.acdsee.com/regions/",
    "pdf": "http://ns.adobe.com/pdf/1.3/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xmpMM": "http://ns.adobe.com/xap/1.0/mm/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "MP": "http://ns.microsoft.com/photo/1.2/",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "mwg-kw": MWG_KEYWORDS,
    "themetag": "urn:themetag:xmp/1.0/",
}
_FLAT = "dc:subject"
_LEFTOVERS, _RECORD = "themetag:Leftovers", "themetag:Record"
_LISTS = {"dc:description": "rdf:Alt", "dc:title": "rdf:Alt", "dc:rights": "rdf:Alt", "dc:creator": "rdf:Seq"}
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_SEPARATORS = {
    "lr:hierarchicalSubject": "|",
    "digiKam:TagsList": "/",
    "MicrosoftPhoto:LastKeywordXMP": "/",
    "MicrosoftPhoto:LastKeywordIPTC": "/",
    "mediapro:CatalogSets": "|",
    "expressionmedia:CatalogSets": "|",
    "acdsee:keywords": "|",
}
_ACDSEE_TREE, _MWG_TREE = "acdsee:categories", "mwg-kw:Keywords"
# Fields that are made if absent, and their kind of list. The others are only kept in step.
_CONTAINERS = {_FLAT: "rdf:Bag", "lr:hierarchicalSubject": "rdf:Bag", "digiKam:TagsList": "rdf:Seq"}
_EMPTY = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="themetag">
 <rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}">
  <rdf:Description rdf:about="">
   </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>""".encode()


class DamagedXmp(ThemetagError):
    """The message gives the cause, without the path."""


class Xmp:
    def __init__(self, packet: bytes = _EMPTY) -> None:
        _check_size(len(packet))
        if b"\0" not in packet[:4]:
            # Some writers pad UTF-8 with zeros. In UTF-16 and UTF-32 they are parts of characters.
            packet = packet.rstrip(b"\0")
        # ExifTool writes this namespace without its last slash.
        packet = packet.replace(b"ns.microsoft.com/photo/1.0'", b"ns.microsoft.com/photo/1.0/'")
        # Unless `huge_tree`, libxml2 stops at a text of 10 MB, such as a mask or a depth map.
        parser = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True)
        try:
            root = etree.fromstring(packet, parser)
        except etree.XMLSyntaxError as error:
            raise DamagedXmp(f"not well-formed XML: {error.msg}") from error
        self._tree = root.getroottree()
        if self._tree.docinfo.doctype:
            raise DamagedXmp("it has a DOCTYPE, which XMP does not use")
        rdf = next(root.iter(_tag("rdf:RDF")), None)
        if rdf is None:
            raise DamagedXmp("XML, but not XMP")
        self._rdf = rdf

    @classmethod
    def read(cls, sidecar: Path) -> "Xmp":
        _check_size(sidecar.stat().st_size)
        packet = sidecar.read_bytes()
        return cls(packet if packet.strip() else _EMPTY)

    def to_bytes(self) -> bytes:
        return etree.tostring(self._tree, encoding="utf-8") + b"\n"

    def values(self, name: str) -> list[str]:
        """A property's texts, be it an attribute, an element or a list; the default language comes first."""
        return _values(self.descriptions(), name)

    def members(self, name: str, member: str, unless: tuple[str, Container[str]] | None = None) -> list[str]:
        """The texts of one member of the structures in a property, at any depth.

        `unless` names another member, and those values of it for which a structure is left out.
        """
        structures = (node for element in self._elements(name) for node in element.iter(etree.Element))
        return [
            text
            for node in structures
            if not (unless and any(value in unless[1] for value in _values([node], unless[0])))
            for text in _values([node], member)
        ]

    def keyword_fields(self) -> dict[str, Keywords]:
        """What each field that has keywords says by itself."""
        flat = self._words(_FLAT)
        leaves = set(flat)
        fields: dict[str, list[Branch]] = {}
        for name, separator in _SEPARATORS.items():
            # The fields repeat one another, and "Places|Bosnia/Herzegovina|Mostar" is clear in only one.
            known = {separator.join(branch): branch for earlier in fields.values() for branch in earlier}
            fields[name] = [known.get(text) or _branch(text, separator, leaves) for text in self._words(name)]
        fields[_ACDSEE_TREE] = [b for tree in self.values(_ACDSEE_TREE) for b in acdsee_branches(tree)]
        fields[_MWG_TREE] = [b for tree in self._elements(_MWG_TREE) for b in mwg_branches(tree)]
        check_keywords(leaves.union(*(branch for branches in fields.values() for branch in branches)))
        return ({_FLAT: Keywords(flat)} if flat else {}) | {
            name: Keywords(branches=tuple(dict.fromkeys(filter(None, branches))))
            for name, branches in fields.items()
            if any(branches)
        }

    def keywords(self) -> Keywords:
        return reduce(or_, self.keyword_fields().values(), Keywords())

    def leftovers(self) -> tuple[str, ...]:
        """Tags of the model from earlier exports, which the picture itself still holds without a mark."""
        return self._words(_LEFTOVERS)

    def repeated(self) -> tuple[str, ...]:
        """The flat keywords that are there more than once."""
        return tuple(word for word, count in Counter(map(tidy, self.values(_FLAT))).items() if count > 1)

    def record(self) -> Record | None:
        return next(map(Record.parse, self.values(_RECORD)), None)

    def is_ours(self) -> bool:
        """Whether an export made it, and no other program has saved it since."""
        return self._tree.getroot().get("{adobe:ns:meta/}xmptk") == "themetag"

    def set_record(self, record: Record) -> None:
        self.set_text(_RECORD, record.to_text())

    def set_text(self, name: str, text: str) -> None:
        self._remove(name)
        self._new_element(name).text = text

    def remove(self, tag: str) -> None:
        """`tag` is a qualified name, as lxml writes it."""
        for description in self.descriptions():
            description.attrib.pop(tag, None)
            for element in list(description.iterchildren(tag)):
                description.remove(element)

    def append(self, element: etree._Element) -> None:
        element.tail = "\n   "
        self._description().append(element)

    def set_leftovers(self, words: Sequence[str]) -> None:
        self.set_list(_LEFTOVERS, words)

    def set_keywords(self, keywords: Keywords) -> None:
        """Every field gets every keyword, because some programs read only the first field that they find."""
        filed = {word for branch in keywords.branches for word in branch}
        branches = [*((word,) for word in keywords.flat if word not in filed), *keywords.branches]
        fields = self.keyword_fields()
        self.set_list(_FLAT, keywords.words)
        for name, separator in _SEPARATORS.items():
            if name in _CONTAINERS or name in fields:
                self.set_list(name, distinct(separator.join(branch) for branch in branches))
        for name in (_ACDSEE_TREE, _MWG_TREE):
            if name in fields and set(fields[name].branches) != set(branches):
                self._remove(name)
                if branches and name == _ACDSEE_TREE:
                    self._new_element(name).text = acdsee_tree(branches)
                elif branches:
                    fill_mwg(self._new_element(name), branches)
        self.keywords()  # What is past a limit could not be read again.

    def _words(self, name: str) -> tuple[str, ...]:
        texts = dict.fromkeys(self.values(name))
        check_keywords(texts)
        return distinct(texts)

    def descriptions(self) -> list[etree._Element]:
        return list(self._rdf.iterchildren(_tag("rdf:Description")))

    def _elements(self, name: str) -> Iterator[etree._Element]:
        return (child for node in self.descriptions() for child in node.iterchildren(_tag(name)))

    def set_list(self, name: str, texts: Sequence[str]) -> None:
        if set(texts) == set(self._words(name)):
            return
        self._remove(name)
        if texts:
            self._add(name, texts)

    def _remove(self, name: str) -> None:
        self.remove(_tag(name))

    def _description(self) -> etree._Element:
        if not self.descriptions():
            etree.SubElement(self._rdf, _tag("rdf:Description"), {_tag("rdf:about"): ""})
        return self.descriptions()[0]

    def _new_element(self, name: str) -> etree._Element:
        prefix = name.partition(":")[0]
        element = etree.SubElement(self._description(), _tag(name), nsmap={prefix: NAMESPACES[prefix]})
        element.tail = "\n   "
        return element

    def _add(self, name: str, texts: Sequence[str]) -> None:
        element = self._new_element(name)
        kind = (_CONTAINERS | _LISTS).get(name, "rdf:Bag")
        container = etree.SubElement(element, _tag(kind))
        for text in texts:
            etree.SubElement(
                container, _tag("rdf:li"), {_LANGUAGE: "x-default"} if kind == "rdf:Alt" else {}
            ).text = text
        etree.indent(element, space=" ", level=3)


def _values(nodes: Sequence[etree._Element], name: str) -> list[str]:
    tag = _tag(name)
    texts = [node.get(tag, "") for node in nodes]
    for element in (child for node in nodes for child in node.iterchildren(tag)):
        items = element.findall("*/rdf:li", NAMESPACES) or [element]
        items.sort(key=lambda item: item.get(_LANGUAGE) != "x-default")
        texts += (etree.tostring(item, method="text", encoding=str, with_tail=False) for item in items)
    return [text for text in texts if text.strip()]


def _check_size(size: int) -> None:
    if size > MAX_XMP_BYTES:
        raise PastLimit(f"past the limit of {MAX_XMP_BYTES // 10**6} MB for XMP")


def _tag(name: str) -> str:
    prefix, _, local = name.partition(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


def _branch(text: str, separator: str, flat: Container[str]) -> Branch:
    """No program escapes its separator, so only the flat keywords tell that "AC/DC" is one word."""
    parts = text.split(separator)
    for start in range(len(parts) - 1):
        if (leaf := separator.join(parts[start:])) in flat:
            parts[start:] = [leaf]
            break
    return tuple(filter(None, map(tidy, parts)))
