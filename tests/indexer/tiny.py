"""A stand-in for the encoder's network, and pictures that it tells apart, for tests of the library."""

import os
import signal
from pathlib import Path

import numpy as np
from PIL import Image

import annotator.encoders
from annotator.arrays import unit
from annotator.errors import ThemetagError

LONG_AGO = 1_600_000_000
DEADLY_SIZE = (13, 13)
"""Encoding a picture of this size kills the process, as a decoder's segfault would."""


class TinyEncoder:
    """A picture's colours on a coarse grid."""

    side = 32
    reads_text = multilingual = False
    encoded = 0

    def __init__(self, name, progress=None):
        if name not in ("tiny", "finer"):
            raise ThemetagError(f"there is no encoder {name}")
        self.name, self.grid = name, 4 if name == "tiny" else 8
        self.dimensions = 3 * self.grid**2

    def prepare(self):
        pass

    def encode(self, pictures):
        if any(picture.size == DEADLY_SIZE for picture in pictures):
            os.kill(os.getpid(), signal.SIGKILL)
        TinyEncoder.encoded += len(pictures)
        grids = [
            np.asarray(picture.resize((self.grid, self.grid), Image.Resampling.BOX)) for picture in pictures
        ]
        return unit(np.reshape(grids, (len(pictures), -1)) - 127.5)


def install(setattr=setattr):
    setattr(annotator.encoders, "load_encoder", TinyEncoder)


def photo(subject, shot):
    """Shots of one subject share their coarse colours, and none of their detail."""
    colours = np.random.default_rng(list(subject.encode())).normal(0, 40, (4, 4, 3))
    own = np.random.default_rng([shot, *subject.encode()])
    coarse = np.kron(colours + own.normal(0, 16, (4, 4, 3)), np.ones((4, 4, 1)))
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
