"""The default encoder's features of the built-in texts, which come with the package.

Reading them would take longer than all the rest of a first run. After a change to the vocabulary, the scenes,
the prompts or the encoder, `python -m annotator.words.shipped_texts` writes the file again.
"""

import hashlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from annotator.arrays import Floats, unit
from annotator.encoders import load_encoder
from annotator.encoders.regions import LEVELS

FILE = Path(__file__).with_suffix(".npz")


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).hexdigest()


@cache
def shipped(revision: str) -> Mapping[str, Floats]:
    """By each text's digest. Empty for any other encoder."""
    with np.load(FILE) as stored:
        if stored["revision"] != revision:
            return {}
        features = unit(stored["centre"] + stored["levels"] * stored["steps"])
        return dict(zip(stored["digests"].astype(str).tolist(), features, strict=True))


def write() -> None:
    from annotator.words.text_embeddings import BEAUTY_PROMPTS, all_texts
    from annotator.words.vocabulary import built_in_vocabulary

    encoder, texts = load_encoder(), [*all_texts(built_in_vocabulary()), *BEAUTY_PROMPTS]
    features = encoder.encode_text(texts)
    # What all texts share is most of each, and would use up the eight bits.
    centre = features.mean(axis=0)
    steps = np.abs(features - centre).max(axis=1, keepdims=True) / LEVELS
    levels = np.rint((features - centre) / steps).astype(np.int8)
    digests = np.array([*map(digest, texts)], np.bytes_)
    np.savez(FILE, revision=encoder.revision, digests=digests, centre=centre, steps=steps, levels=levels)


if __name__ == "__main__":
    write()
