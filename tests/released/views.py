"""What users see, as JSON. `make.py` records it with the release, and the tests compare it with today's."""

import hashlib
from pathlib import Path

from themetag import Annotator

QUERIES = (
    *("", "dog", "Dogs", "beach sand", "pizza OR horse", "-dog", "Rex", "Skagen", "Places", "kite"),
    *('"blåbær 2.0"', "folder:2024/Beach", "taken:2020-09", "ref:A-17", "seller:42", "used:true"),
)
TOLERANCE = 0.002
"""Scores differ a little between processors."""


def scores(tags):
    return {tag.word: round(tag.score, 5) for tag in tags}


def weights(themes):
    return {theme.id: theme.weight for theme in themes}


def of_picture(picture):
    """What people said or did, which no model changes."""
    return {
        "words": sorted(tag.word for tag in picture.tags if tag.source == "person"),
        "removed": sorted(picture.removed),
        "captions": list(picture.captions),
        "ref": picture.ref,
        "attributes": dict(picture.attributes),
    }


def of_pictures(library):
    return {
        picture.id: {
            **of_picture(picture),
            "path": picture.path,
            "size": [picture.width, picture.height],
            "taken": picture.taken.isoformat(timespec="seconds"),
            "model": scores(tag for tag in picture.tags if tag.source == "model"),
            "themes": weights(picture.themes),
        }
        for picture in library.pictures()
    }


def of_searches(library, queries):
    return {query: sorted(Path(hit.path).name for hit in library.pictures(query)) for query in queries}


def of_themes(library):
    return {theme.id: [theme.label, theme.size, theme.parent] for theme in library.themes()}


def of_thumbnails(library):
    return {p.id: hashlib.sha256(library.thumbnail(p.id)).hexdigest()[:12] for p in library.pictures()}


def of_new_pictures(library, folder):
    return {path.name: scores(library.tag(path).tags) for path in sorted(folder.iterdir())}


def of_model(model, folder):
    """The tags that are shown, and every word's score, also where one word is known to be true."""
    annotator = Annotator(model)
    seen = {}
    for path in sorted(folder.iterdir()):
        (shown,), (every,) = annotator.tag(path), annotator.tag(path, top=100)
        (informed,) = annotator.tag(path, top=100, given=["sand"])
        seen[path.name] = {
            # By score, since rounding decides the order of words that tie.
            "shown": {str(place): round(tag.score, 5) for place, tag in enumerate(shown.tags, start=1)},
            "scores": scores(every.tags),
            "given sand": scores(informed.tags),
            "themes": weights(shown.themes),
        }
    return seen


def differences(now, then, place=""):
    """A line for each value that is not as the release gave it."""
    if isinstance(now, dict) and isinstance(then, dict):
        keys = sorted({*now, *then})
        return [line for key in keys for line in differences(now.get(key), then.get(key), f"{place}/{key}")]
    close = isinstance(now, float) and isinstance(then, float) and abs(now - then) <= TOLERANCE
    return [] if close or now == then else [f"{place} is {now!r}, and was {then!r}"]


def uncorrected(seen, corrected):
    """Less the scores of corrected words, which spread in today's way, and so the places of shown tags."""
    if not isinstance(seen, dict):
        return seen
    return {
        key: uncorrected(value, corrected) for key, value in seen.items() if key not in (*corrected, "shown")
    }
