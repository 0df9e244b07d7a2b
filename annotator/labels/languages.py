"""Telling the language of captions by their little words, so that English rules touch only English."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import stop_words

from annotator.labels.english import FUNCTION_WORDS, english_words, is_english

_ENGLISH = "english"
# One word is no evidence: "Ben" and "Ana" are little words somewhere.
_LEAD_TO_SWITCH = 2


def content_words(sentences: Sequence[Sequence[str]]) -> Iterator[list[str]]:
    """For each sentence, English lemmas, or another language's words as typed but for its stop words.

    A sentence is in the language of the whole collection unless its own words say otherwise.
    """
    every_token = [token for tokens in sentences for token in tokens]
    overall, in_use = _votes(every_token), set(every_token)
    # Terse English has few little words, and one name would outvote them. Capitals may be German nouns.
    overall[_ENGLISH] += sum(
        is_english(token) and token not in FUNCTION_WORDS for token in every_token if token.islower()
    )
    usual = max([_ENGLISH, *overall], key=overall.__getitem__)
    for tokens in sentences:
        votes = _votes(tokens)
        best = max([usual, *votes], key=lambda language: (votes[language], overall[language]))
        language = best if votes[best] >= votes[usual] + _LEAD_TO_SWITCH else usual
        if language == _ENGLISH:
            yield list(english_words(tokens, in_use))
        else:
            yield [word for word in map(_unelided, tokens) if word.lower() not in _stop_words(language)]


def _votes(tokens: Sequence[str]) -> Counter[str]:
    votes = Counter[str]()
    for word, count in Counter(map(str.lower, tokens)).items():
        for language in _telling_words().get(word, ()):
            votes[language] += count
    return votes


@cache
def _stop_words(language: str) -> frozenset[str]:
    return frozenset(stop_words.get_stop_words(language))


@cache
def _telling_words() -> dict[str, list[str]]:
    """The languages that each word speaks for. "dog" is a Danish stop word, and speaks for none."""
    languages = defaultdict(list, {word: [_ENGLISH] for word in FUNCTION_WORDS})
    for language in sorted(set(stop_words.AVAILABLE_LANGUAGES) - {_ENGLISH}):
        for word in _stop_words(language):
            if word in FUNCTION_WORDS or (len(word) > 1 and not is_english(word)):
                languages[word].append(language)
    return languages


def _unelided(token: str) -> str:
    """l'église, dell'acqua; but not İstanbul'da."""
    article, apostrophe, rest = token.replace("’", "'").partition("'")
    elided = article.lower() in ("l", "d", "qu", "un") or article.lower().endswith("ll")
    return rest if apostrophe and elided else token
