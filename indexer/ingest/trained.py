"""Taking in the training pictures of a model that `themetag train` made."""

import hashlib
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from annotator.encoders.parallel import in_parallel
from annotator.errors import UnreadablePicture
from annotator.examples import Example
from annotator.model.model import Model
from indexer.catalog import features, pictures
from indexer.catalog.database import Catalog
from indexer.catalog.pictures import Newcomer
from indexer.catalog.rows import batched
from indexer.descriptions import Description
from indexer.ingest.identity import hash_content


def folder_hash(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def take_examples(catalog: Catalog, model: Model) -> dict[int, Description]:
    """Each becomes a picture of the library that search leaves out. Returns their words by number."""
    descriptions: dict[int, Description] = {}
    for examples in batched(model.examples()):
        newcomers = list(in_parallel(_newcomer, examples))
        with catalog.writing() as connection:
            # Keeping the model's names for its pictures keeps its theme IDs.
            taken = {entry.key for entry in pictures.having(connection, "key", (e.key for e in examples))}
            newcomers = [replace(new, key=None) if new.key in taken else new for new in newcomers]
            owners = pictures.find_or_create(connection, newcomers)
            pairs = list(zip(newcomers, examples, strict=True))
            features.save(
                connection, model.encoder, {new.content_hash: example.features for new, example in pairs}
            )
        for new, example in pairs:
            said = Description(example.words, context=example.context)
            descriptions[owners[new.content_hash]] = (
                descriptions.get(owners[new.content_hash], Description()) | said
            )
    return descriptions


def _newcomer(example: Example) -> Newcomer:
    try:
        content_hash = hash_content(Path(example.key))
    except UnreadablePicture:
        # The model was trained elsewhere, and its features are all that there is of the picture.
        content_hash = hashlib.sha256(example.features.tobytes()).hexdigest()
    return Newcomer(content_hash, example.key, datetime.now(), key=example.key)
