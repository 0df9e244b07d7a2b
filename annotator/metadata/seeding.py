"""Starting a sidecar from its picture's own metadata.

With a sidecar, digiKam ignores the picture's XMP, and its caption, artist and copyright. So a sidecar that
an export makes holds copies of them. As long as nobody edits a copy, it follows the picture.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from hashlib import blake2s
from pathlib import Path

from lxml import etree
from PIL.ExifTags import Base

from annotator.errors import ThemetagError
from annotator.metadata.blocks import Blocks, iptc_fields, read_blocks
from annotator.metadata.boilerplate import is_boilerplate
from annotator.metadata.copies import legacy_text
from annotator.metadata.fields import in_exif, in_iptc
from annotator.metadata.keywords import Keywords, distinct
from annotator.metadata.xmp import NAMESPACES, Xmp
from annotator.pictures.opening import opened

_IPTC_CREATOR, _IPTC_COPYRIGHT = 80, 116
_RDF = f"{{{NAMESPACES['rdf']}}}"
# These describe the picture's bytes. A sidecar's orientation would override the file's.
_NOT_COPIED = (
    "{http://ns.google.com/photos/",
    "{http://ns.adobe.com/hdr-gain-map/",
    "{http://ns.adobe.com/xmp/note/",
    f"{{{NAMESPACES['themetag']}",
    f"{{{NAMESPACES['tiff']}}}Orientation",
    f"{{{NAMESPACES['xmp']}}}Thumbnails",
    f"{{{NAMESPACES['pdf']}}}Keywords",
    f"{{{NAMESPACES['photoshop']}}}DocumentAncestors",
)


def seed(xmp: Xmp, picture: Path, seeded: Mapping[str, str]) -> dict[str, str]:
    """Copy the picture's properties, but for those that somebody has set or deleted in the sidecar.

    `seeded` holds a digest of each earlier copy. Returns the same for the next time.
    """
    own = _own_properties(picture)
    there = {name: _digest(node) for name, node in _properties(xmp)}
    copies = {}
    for name in dict.fromkeys([*own, *seeded]):
        if there.get(name) != seeded.get(name):
            if name in seeded:
                copies[name] = seeded[name]
        elif name in own:
            copies[name] = _digest(own[name])
            if copies[name] != there.get(name):
                xmp.remove(name)
                xmp.append(deepcopy(own[name]))
        elif len(own) > 1:
            # A picture that has lost all its metadata was stripped, and the sidecar is what is left of it.
            xmp.remove(name)
    return copies


def unseed(xmp: Xmp, seeded: Mapping[str, str]) -> None:
    """Take out the copies that nobody has edited: the picture itself may know better by now."""
    for name, node in list(_properties(xmp)):
        if name in seeded and seeded[name] == _digest(node):
            xmp.remove(name)


def _own_properties(picture: Path) -> dict[str, etree._Element]:
    found: dict[str, etree._Element] = {}
    with suppress(ThemetagError), opened(picture) as file:
        blocks = read_blocks(file)
        for packet in blocks.xmp:
            with suppress(ThemetagError):
                xmp = Xmp(packet)
                xmp.set_keywords(Keywords())
                found = dict(_properties(xmp)) | found
        # Pillow reads a tag when it is asked for, and fails on a damaged one with errors of every kind.
        with suppress(Exception):
            found = dict(_properties(_from_older_fields(blocks))) | found
    return {name: node for name, node in found.items() if not name.startswith(_NOT_COPIED)}


def _from_older_fields(blocks: Blocks) -> Xmp:
    iptc = iptc_fields(blocks.iptc)
    in_fields = in_iptc(iptc), in_exif(blocks.exif)

    def texts(number: int, tag: int) -> tuple[str, ...]:
        return distinct(map(legacy_text, [*iptc.get(number, ()), blocks.exif.get(tag)]))[:1]

    captions = distinct(text for each in in_fields for text in each.captions)
    xmp = Xmp()
    xmp.set_list("dc:description", [c for c in captions if not is_boilerplate(c, in_fields[1].camera)][:1])
    xmp.set_list("dc:title", distinct(text for each in in_fields for text in each.titles)[:1])
    xmp.set_list("dc:creator", texts(_IPTC_CREATOR, Base.Artist))
    xmp.set_list("dc:rights", texts(_IPTC_COPYRIGHT, Base.Copyright))
    if (rating := blocks.exif.get(Base.Rating)) in range(1, 6):
        xmp.set_text("xmp:Rating", str(rating))
    return xmp


def _properties(xmp: Xmp) -> Iterator[tuple[str, etree._Element]]:
    """By qualified name, each as an element, however the packet writes it."""
    for description in xmp.descriptions():
        for name, text in description.attrib.items():
            if name.startswith("{") and not name.startswith(_RDF):
                namespace = etree.QName(name).namespace
                prefixes = {prefix: uri for prefix, uri in description.nsmap.items() if uri == namespace}
                node = etree.Element(name, nsmap=prefixes)
                node.text = text
                yield name, node
        yield from ((node.tag, node) for node in description.iterchildren(etree.Element))


def _digest(node: etree._Element) -> str:
    """Of the values alone, since each program that saves a sidecar lays it out in its own way."""
    attributes = (
        text for each in node.iter(etree.Element) for name, text in each.items() if not name.startswith(_RDF)
    )
    values = sorted(filter(None, map(str.strip, [*node.itertext(), *attributes])))
    return blake2s("\0".join(values).encode(), digest_size=4).hexdigest()
