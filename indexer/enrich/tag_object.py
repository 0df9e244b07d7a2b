"""The one object that a document gets, and its mapping. Needs no server library."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from annotator.annotation import SEARCHABLE, SHOWN, Annotation
from indexer.opensearch.features import feature_name

NAMESPACE = "themetag"

PROPERTIES: dict[str, dict[str, Any]] = {
    # Their index's default analyzer may stem, and the English one turns "skies" into "ski".
    "words": {"type": "text", "analyzer": "standard", "fields": {"keyword": {"type": "keyword"}}},
    "word_scores": {"type": "rank_features"},
    "theme_ids": {"type": "keyword"},
    "theme_weights": {"type": "rank_features"},
}

TagObject = dict[str, Any]


def tag_object(photos: Sequence[Annotation], threshold: float = SHOWN) -> TagObject:
    """A word has its best score in any of a document's photos, and a theme its mean weight in all."""
    words: dict[str, float] = defaultdict(float)
    themes: dict[str, float] = defaultdict(float)
    for photo in photos:
        for tag in photo.tags:
            words[tag.word] = max(words[tag.word], tag.score)
        for theme in photo.themes:
            themes[theme.id] += theme.weight / len(photos)
    words = {word: score for word, score in words.items() if score >= SEARCHABLE}
    return {
        "words": [word for word in _best_first(words) if words[word] >= threshold],
        "word_scores": _rank_features(words),
        "theme_ids": _best_first(themes),
        "theme_weights": _rank_features(themes),
    }


def _best_first(scores: dict[str, float]) -> list[str]:
    return sorted(scores, key=lambda name: (-scores[name], name))


def _rank_features(scores: dict[str, float]) -> dict[str, float]:
    """Values must be positive. Two places keep a slight change of the model from rewriting every document."""
    return {feature_name(name): max(0.01, round(float(scores[name]), 2)) for name in _best_first(scores)}
