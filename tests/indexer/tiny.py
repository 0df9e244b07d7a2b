"""A stand-in for the encoder's network, and pictures that it tells apart, for tests of the library."""

import os
import re
import signal
import sys
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

import annotator.encoders
from annotator.arrays import unit
from annotator.encoders.regions import Grid, as_bytes
from annotator.errors import ThemetagError

LONG_AGO = 1_600_000_000
DEADLY_SIZE = (13, 13)
"""Encoding a picture of this size kills the process, as a decoder's segfault would."""
FILLERS = set("a an the of in on at with and photo picture image there is scene it".split())  # noqa: SIM905
PROJECTIONS = np.random.default_rng(0).normal(size=(3, 48, 256))


class TinyEncoder:
    """A picture's colours on a coarse grid."""

    side = 32
    reads_text = multilingual = False
    grid = None
    encoded = 0

    def __init__(self, name, progress=None):
        if name not in ("tiny", "finer"):
            raise ThemetagError(f"there is no encoder {name}")
        self.name, self.cells = name, 4 if name == "tiny" else 8
        self.dimensions = 3 * self.cells**2

    @property
    def revision(self):
        return f"{self.name}-2"

    is_on_gpu, batch = False, 3

    def prepare(self):
        pass

    def encode(self, pictures):
        if any(picture.size == DEADLY_SIZE for picture in pictures):
            os.kill(os.getpid(), signal.SIGKILL)
        TinyEncoder.encoded += len(pictures)
        grids = [
            np.asarray(picture.resize((self.cells, self.cells), Image.Resampling.BOX)) for picture in pictures
        ]
        return unit(np.reshape(grids, (len(pictures), -1)) - 127.5)

    def encode_with_regions(self, picture):
        return self.encode([picture])[0], None

    def submit(self, pictures):
        return [self.encode_with_regions(picture) for picture in pictures].copy


class TextEncoder(TinyEncoder):
    """The encoder `tiny-text`. It reads a word as the colours that `photo` gives the subject of that name.

    So untrained, `photo("dog", shot)` is tagged dog, and found by "a sleepy dog". A subject is one word in
    lower case. Features of texts are cached on disk by the encoder's revision: change it with them.
    """

    reads_text = True

    def __init__(self, name, progress=None):
        super().__init__("tiny")
        self.name, self.dimensions = name, 256

    def encode(self, pictures):
        return spread(super().encode(pictures))

    def encode_text(self, texts):
        return unit(np.reshape([self._read(text) for text in texts], (len(texts), self.dimensions)))

    def _read(self, text):
        # In a gloss such as "dog, puppy, animal", the first name counts most.
        return sum(
            (1 if place == 0 else 0.2) * direction_of(word)
            for place, part in enumerate(text.lower().split(","))
            for word in [word for word in re.findall(r"\w+", part) if word not in FILLERS] or [part]
        )


class RegionEncoder(TextEncoder):
    """The encoder `tiny-regions`, whose regions are a picture's quarters."""

    side = 64
    grid = Grid(patches=2, window=1, windows=2)

    def encode_with_regions(self, picture):
        square = picture.resize((128, 128))
        quarters = [square.crop((x, y, x + 64, y + 64)) for y in (0, 64) for x in (0, 64)]
        rows = self.encode([picture, *quarters])
        return rows[0], as_bytes(rows[1:])


def load_encoder(name, progress=None):
    return {"tiny-text": TextEncoder, "tiny-regions": RegionEncoder}.get(name, TinyEncoder)(name, progress)


def install(setattr=setattr, load=load_encoder):
    """Replace the class that `load_encoder` makes, since modules import that function by name."""
    home = sys.modules[annotator.encoders.Encoder.__module__]
    setattr(home, "Encoder", load)
    setattr(annotator.encoders, "load_encoder", home.load_encoder)


@cache
def colours_of(subject):
    return np.random.default_rng(list(subject.encode(errors="replace"))).normal(0, 40, (4, 4, 3))


@cache
def direction_of(subject):
    return spread(colours_of(subject).reshape(1, -1))[0]


def spread(colours):
    """Random features whose cosines are about the cubes of the colours', so chance likenesses fade."""
    return unit(np.prod(colours @ PROJECTIONS, axis=0))


def photo(subject, shot):
    """Shots of one subject share their coarse colours, and none of their detail."""
    own = np.random.default_rng([shot, *subject.encode()])
    coarse = np.kron(colours_of(subject) + own.normal(0, 16, (4, 4, 3)), np.ones((4, 4, 1)))
    pixels = np.kron(127 + coarse + own.normal(0, 30, (16, 16, 1)), np.ones((4, 4, 1)))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def save(path, subject, shot=0, keywords=(), caption=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    photo(subject, shot).save(
        path, "JPEG", quality=95, xmp=xmp(keywords, caption) if keywords or caption else b""
    )
    return settled(path)


def settled(path):
    """Date a file back, as one that nobody is writing any more, each time to a later second."""
    settled.clock = getattr(settled, "clock", LONG_AGO) + 1
    os.utime(path, (settled.clock, settled.clock))
    return path


def fill(folder, subjects, shots):
    return [
        save(Path(folder) / f"{subject}{shot}.jpg", subject, shot)
        for subject in subjects
        for shot in range(shots)
    ]


def xmp(keywords, caption=None):
    subject = "".join(f"<rdf:li>{word}</rdf:li>" for word in keywords)
    text = (
        f'<dc:description><rdf:Alt><rdf:li xml:lang="x-default">{caption}</rdf:li></rdf:Alt></dc:description>'
    )
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/">'
        f"<dc:subject><rdf:Bag>{subject}</rdf:Bag></dc:subject>{text if caption else ''}"
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def yours(picture):
    return {tag.word for tag in picture.tags if tag.source == "person"}


def guessed(picture):
    return {tag.word for tag in picture.tags if tag.source == "model"}


def names(pictures):
    return sorted(Path(picture.path).name for picture in pictures)
