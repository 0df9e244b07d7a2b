"""What other photo programs do to files, after their sources. They share no code with the product."""

import re
from io import BytesIO

from lxml import etree
from PIL import Image

from tests.indexer.tiny import settled

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
}
FLAT, LIGHTROOM, DIGIKAM = "dc:subject", "lr:hierarchicalSubject", "digiKam:TagsList"
FIELDS = {"Immich": [DIGIKAM], "darktable": [FLAT, LIGHTROOM], "digiKam": [FLAT, LIGHTROOM, DIGIKAM]}

_EMPTY = (
    f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}">'
    '<rdf:Description rdf:about=""/></rdf:RDF></x:xmpmeta>'
).encode()
_XMP_SEGMENT = b"http://ns.adobe.com/xap/1.0/\0"


def sidecar_of(picture):
    return picture.with_name(f"{picture.name}.xmp")


def entries(packet, field):
    return [item.text for item in etree.fromstring(packet).iterfind(f".//{field}/*/rdf:li", NAMESPACES)]


def in_sidecar(picture, field):
    return entries(sidecar_of(picture).read_bytes(), field) if sidecar_of(picture).exists() else []


def edited(packet, fields, add=(), delete=(), strip=False):
    """A field that is left empty goes, as ExifTool and Exiv2 have it. All else stays."""
    root = etree.fromstring(packet or _EMPTY)
    description = root.find(".//rdf:Description", NAMESPACES)
    for field in fields:
        had = [] if strip else entries(packet or _EMPTY, field)
        kept = [entry for entry in had if re.split("[|/]", entry)[-1] not in delete]
        for element in root.findall(f".//{field}", NAMESPACES):
            element.getparent().remove(element)
        if words := dict.fromkeys([*kept, *add]):
            bag = etree.SubElement(etree.SubElement(description, _tag(field)), _tag("rdf:Bag"))
            for word in words:
                etree.SubElement(bag, _tag("rdf:li")).text = word
    return etree.tostring(root)


def edit_sidecar(picture, fields, **changes):
    sidecar = sidecar_of(picture)
    sidecar.write_bytes(edited(sidecar.read_bytes() if sidecar.exists() else b"", fields, **changes))


def packet_in(picture):
    with Image.open(picture) as image:
        return image.info.get("xmp", b"")


def edit_picture(picture, **changes):
    """As Lightroom saves a JPEG's keywords. It knows nothing of the sidecar."""
    _embed(picture, edited(packet_in(picture), FIELDS["darktable"], **changes))


def star(picture):
    root = etree.fromstring(packet_in(picture) or _EMPTY)
    description = root.find(".//rdf:Description", NAMESPACES)
    description.set(_tag("xmp:Rating"), str(int(description.get(_tag("xmp:Rating"), "0")) + 1))
    _embed(picture, etree.tostring(root))


def crop(picture, share, degrees=0, keeps_metadata=True):
    with Image.open(picture) as image:
        metadata = {
            name: image.info[name] for name in ("xmp", "exif") if keeps_metadata and name in image.info
        }
        left, top = (side * (1 - share) / 2 for side in image.size)
        turned = image.rotate(degrees, Image.Resampling.BICUBIC)
        part = turned.resize(image.size, box=(left, top, image.width - left, image.height - top))
    part.save(saved := BytesIO(), "JPEG", quality=95, **metadata)
    picture.write_bytes(saved.getvalue())
    return settled(picture)


def _embed(picture, packet):
    """The pixels stay as they are."""
    jpeg = picture.read_bytes()
    if (start := jpeg.find(_XMP_SEGMENT)) > 0:
        jpeg = jpeg[: start - 4] + jpeg[start - 2 + int.from_bytes(jpeg[start - 2 : start]) :]
    segment = _XMP_SEGMENT + packet
    picture.write_bytes(jpeg[:2] + b"\xff\xe1" + (len(segment) + 2).to_bytes(2) + segment + jpeg[2:])
    settled(picture)


def _tag(name):
    prefix, local = name.split(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"
