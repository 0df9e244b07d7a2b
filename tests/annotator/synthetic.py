"""Features with known subjects, for testing the methods with no pixels."""

import numpy as np

from annotator.arrays import unit
from annotator.examples import Example

DIMENSIONS = 64
SUBJECTS = ("beach", "dog", "forest", "kitchen", "snow", "street", "boat", "cake")


class Mute:
    """What training needs to know of an encoder that reads no text."""

    name, dimensions = "mute", DIMENSIONS
    reads_text = multilingual = False


def direction(word):
    return unit(np.random.default_rng(list(word.encode())).normal(size=DIMENSIONS))


def shot(*subjects, seed=0, noise=0.6):
    """Like real features, all share one strong direction."""
    grain = unit(np.random.default_rng([seed, *"".join(subjects).encode()]).normal(size=DIMENSIONS))
    return unit(1.5 * direction("any picture") + sum(map(direction, subjects)) + noise * grain)


def collection(count, seed=0, subjects=SUBJECTS, noise=0.6):
    """Keyworded pictures of one or two subjects."""
    random = np.random.default_rng(seed)
    for i in range(count):
        words = tuple(map(str, random.choice(subjects, random.integers(1, 3), replace=False)))
        yield Example(f"{seed}-{i}", shot(*words, seed=1000 * seed + i + 1, noise=noise), words)


def untagged(examples):
    return [Example(example.key, example.features) for example in examples]


def scores(model, features, **options):
    scored = model.score(features, **options)
    return dict(zip(scored.words, scored.probabilities.tolist(), strict=True))


def shown(model, features, **options):
    return {tag.word for tag in model.annotate(features, **options).tags if tag.score >= 0.5}
