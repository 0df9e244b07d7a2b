"""Makes the fixtures of release 0.1.0 with that release's own code, and records what it says of them.

    git worktree add ../release d9e61a3
    eval "$(python3 scripts/servers.py start)"
    PYTHONPATH=../release:. python tests/released/make.py

It needs the right to make the folder /photos, which it removes again: that is the only path that the
fixtures hold. They stand for what users have stored, so a failing test is never mended by making them anew.
"""

import json
import os
import shutil
import tarfile
import tempfile
from pathlib import Path

import numpy as np
from opensearchpy import OpenSearch
from PIL import Image

import annotator.encoders
from tests.indexer import tiny
from tests.released.frozen import SUBJECTS, FrozenEncoder, noise

# Before any module imports it by name.
annotator.encoders.load_encoder = FrozenEncoder

from annotator.examples import Example  # noqa: E402
from annotator.sparse.coding import Coding  # noqa: E402
from annotator.training import train  # noqa: E402
from annotator.words.vocabulary import read_vocabulary  # noqa: E402
from tests.released import views  # noqa: E402
from themetag import Annotator, Library, __version__  # noqa: E402

OUT = Path(__file__).with_name("0.1.0")
PHOTOS = Path("/photos")
ALIAS = "released-library"
KEYWORDS = {"dog": ("dog", "grass"), "beach": ("beach", "sand"), "pizza": ("pizza", "blåbær 2.0")}
VOCABULARY = "dog = hound < animal\nhorse < animal\nbeach\nsand\ngrass\npizza < food\nRex\n"


def draw(subject, shot):
    """A subject such as "dog+beach" has the colours of both."""
    colours = np.mean([noise(part, 4, 4, 3) for part in subject.split("+")], axis=0)
    coarse = 70 * colours + 30 * noise(f"{subject} {shot}", 4, 4, 3)
    pixels = 127 + np.kron(coarse, np.ones((2, 2, 1))) + 25 * noise(f"{shot} {subject}", 8, 8, 1)
    return Image.fromarray(np.kron(pixels, np.ones((4, 4, 1))).astype(np.uint8))


def save(path, subject, shot, keywords=(), caption=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    draw(subject, shot).save(path, **({"xmp": tiny.xmp(keywords, caption)} if keywords else {}))
    return tiny.settled(path)


def make_models(stored):
    shots = [(subject, shot) for subject in (*KEYWORDS, "dog+beach") for shot in range(10)]

    def words(subject, shot):
        """Every third picture lacks its second word, so that scores are not all 0 or 1."""
        return tuple(w for part in subject.split("+") for w in KEYWORDS[part][: 2 if shot % 3 else 1])

    folder, models = PHOTOS / "training", stored / "models"
    paths = [save(folder / f"{s}{shot}.jpg", s, shot, words(s, shot)) for s, shot in shots]
    (listed := PHOTOS / "words.txt").write_text(VOCABULARY)
    for method in ("fused", "multisc", "hierarchy"):
        Annotator.train(folder, models / method, method=method, encoder="frozen")
    exact = Coding(lambda1=0.1, rho=0.02, exact=True)
    Annotator.train(folder, models / "multisc-exact", method="multisc", encoder="frozen", coding=exact)
    Annotator.train(folder, models / "closed-vocabulary", encoder="frozen-text", words=listed)

    encoder = FrozenEncoder("frozen-text")
    options = {"vocabulary": read_vocabulary(listed), "for_library": True}
    train([], encoder, **options).save(models / "zero-shot")
    features = encoder.encode([draw(*each) for each in shots])
    examples = [
        Example(str(p), row, words(*each)) for p, row, each in zip(paths, features, shots, strict=True)
    ]
    for shot, row in enumerate(encoder.encode([draw("dog", shot) for shot in (20, 21, 22)])):
        examples.append(Example(f"/photos/rex{shot}.jpg", row, ("Rex",), ("grass",), keyworded=False))
    train(examples, encoder, **options).save(models / "corrections")
    return {model.name: views.of_model(model, stored / "new") for model in sorted(models.iterdir())}


def make_library(stored, on_opensearch):
    """Corrections come both before and after the last training and the last rebuilding of the indexes."""
    root = PHOTOS / "2024"
    for subject in SUBJECTS:
        for shot in range(10 if subject in KEYWORDS else 4):
            keywords = KEYWORDS.get(subject, ()) if shot < 8 else ()
            caption = "A kite over the dunes" if (subject, shot) == ("beach", 0) else None
            save(root / subject.title() / f"{subject}{shot}.jpg", subject, shot, keywords, caption)
    shutil.copy2(root / "Dog/dog1.jpg", root / "Dog/dog1 copy.jpg")
    hierarchy = tiny.xmp(["Places|Skagen"]).replace(b"dc:subject", b"lr:hierarchicalSubject")
    lightroom = b'xmlns:lr="http://ns.adobe.com/lightroom/1.0/" xmlns:dc'
    (root / "Beach/beach1.jpg.xmp").write_bytes(hierarchy.replace(b"xmlns:dc", lightroom))
    (root / "broken.jpg").write_bytes(b"not a picture")
    tiny.settled(root / "broken.jpg")
    save(PHOTOS / "outside.jpg", "pizza", 30)
    (PHOTOS / "labels.csv").write_text("path,keywords\n2024/Pizza/pizza8.jpg,dinner\noutside.jpg,dinner\n")

    folder = stored / "library"
    with Library(folder, encoder="frozen-text") as library, Library(folder, **on_opensearch) as twin:
        library.add(root)
        library.correct(root / "Dog/dog8.jpg", add=["Rex"])
        library.correct(root / "Beach/beach2.jpg", remove=["sand"])
        library.learn(PHOTOS / "labels.csv")
        library.reindex()
        twin.reindex()

        library.correct(root / "Dog/dog9.jpg", add=["Rex"], remove=["grass"])
        library.correct(root / "Horse/horse3.jpg", add=["Blakken"])
        (forgotten,) = library.forget(root / "Dog/dog2.jpg")
        uploads = [save(stored / "uploads" / f"{s}.jpg", s, 40).read_bytes() for s in ("pizza", "horse")]
        upload = library.upload(uploads[0], "pizza.jpg", "A-17", {"seller": 42, "used": True}, wait=True)
        theme = library.show(root / "Beach/beach3.jpg").themes[0].id
        library.rename_theme(theme, "Sommer på Skagen")
        shutil.copytree(root, stored / "photos")
        (root / "Horse/horse3.jpg").unlink()
        library.add(root)
        twin.add(root)
        library.export("jsonl", stored / "backup.jsonl")

        queries = (*views.QUERIES, f"theme:{theme}")
        seen = {
            "forgotten": forgotten.id,
            "upload": upload.id,
            "named theme": theme,
            "pictures": views.of_pictures(library),
            "searches": views.of_searches(library, queries),
            "themes": views.of_themes(library),
            "thumbnails": views.of_thumbnails(library),
            "new pictures": views.of_new_pictures(library, stored / "new"),
        }
        assert all(seen["searches"].values())
        assert views.of_searches(twin, queries) == seen["searches"]
        return seen | {"queued": library.upload(uploads[1], "horse.jpg", "B-1").id}


def dump_index(client):
    client.indices.refresh(index=ALIAS)
    ((name, index),) = client.indices.get(index=ALIAS).items()
    settings = {key: index["settings"]["index"][key] for key in ("number_of_shards", "number_of_replicas")}
    hits = client.search(index=ALIAS, body={"size": 1000, "version": True})["hits"]["hits"]
    documents = [{key: hit[key] for key in ("_id", "_version", "_source")} for hit in hits]
    return {
        "alias": ALIAS,
        "name": name,
        "settings": settings,
        "mappings": index["mappings"],
        "documents": documents,
    }


def make_sidecars(stored, scratch):
    """One with marked tags, and one whose picture holds a flat copy of a tag that was dropped since."""
    folder = PHOTOS / "exported"
    marked, copied = save(folder / "marked.jpg", "beach", 50), save(folder / "copied.jpg", "dog", 50)
    with Library(scratch / "exporting", encoder="frozen-text") as library:
        library.add(folder)
        library.correct([marked, copied], add=["Skagen"])
        library.export("xmp")
        save(copied, "dog", 50, ["dog"])
        library.add(folder)
        (scratch / "words.txt").write_text("beach\nSkagen\n")
        library.learn(words=scratch / "words.txt")
        library.export("xmp")
    assert "themetag|beach" in (folder / "marked.jpg.xmp").read_text()
    assert "Leftovers" in (folder / "copied.jpg.xmp").read_text()
    shutil.copytree(folder, stored / "exported")


def pack(stored):
    def anonymous(member):
        return member.replace(uid=0, gid=0, uname="", gname="", mtime=int(member.mtime), deep=False)

    with tarfile.open(OUT / "stored.tar.xz", "w:xz", preset=9) as archive:
        for entry in sorted(stored.iterdir()):
            archive.add(entry, entry.name, filter=anonymous)


def main(scratch):
    os.environ.update(THEMETAG_CONFIG=os.devnull, THEMETAG_CACHE=str(scratch / "cache"))
    stored, url = scratch / "stored", os.environ["TEST_OPENSEARCH_URL"]
    for subject in (*SUBJECTS, "dog+beach"):
        save(stored / "new" / f"{subject}.png", subject, 99)
    client = OpenSearch(url)
    try:
        library = make_library(stored, {"opensearch_url": url, "opensearch_index": ALIAS})
        (stored / "opensearch.json").write_text(json.dumps(dump_index(client), indent=1))
    finally:
        client.indices.delete(index=f"{ALIAS}-*")
    models = make_models(stored)
    make_sidecars(stored, scratch)
    OUT.mkdir(exist_ok=True)
    pack(stored)
    for name, seen in (("library", library), ("models", models)):
        (OUT / f"{name}.json").write_text(json.dumps(seen, indent=1, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    assert __version__ == "0.1.0.dev0", "put a checkout of the release first in PYTHONPATH"
    PHOTOS.mkdir()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))
    finally:
        shutil.rmtree(PHOTOS)
