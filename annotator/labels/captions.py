"""Words to learn from captions, chosen as in the first paper."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

import regex

from annotator.labels.english import english_words, is_english
from annotator.labels.languages import content_words
from annotator.metadata.keywords import tidy
from annotator.words.vocabulary import MAX_WORD_LENGTH

# Letters with their marks (Hindi's vowels are marks) and digits, joined by hyphens and apostrophes.
_TOKEN = regex.compile(r"\w+(?:[-'’]\w+)*")
_NOT_PROSE = regex.compile(r"https?://\S+|www\.\S+|</?\w[^<>]*>|^(?i:fig(?:ure)?\.?\s*\d+)")
_SENTENCE_END = regex.compile(r"[.!?:]\s")
_WORD = regex.compile(r"\p{L}.*[\p{L}\p{M}\d]|\p{Han}|\p{Hangul}")
# In scripts without spaces, a token this long is a clause.
_CLAUSE = regex.compile(r"(?:[\p{Han}\p{Hiragana}]\p{Katakana}*){5}|[\p{Thai}\p{Lao}\p{Khmer}]{13}")
_LONGEST_PHRASE = 3


def caption_words(
    captions: Sequence[Sequence[str]], known: Collection[str] | None = None
) -> list[tuple[str, ...]]:
    """For each picture, the words of its captions that are worth learning.

    These are lemmas of nouns, verbs and adjectives. Of several captions, more than one has to use a word.
    Words that few pictures have are cut; given `known`, just those words are kept, as they are spelled there.
    """
    pictures = _words_by_caption(captions)
    if known is None:
        spelling = _commonest_spellings(word for picture in pictures for words in picture for word in words)
    else:
        spelling = _known_spellings(frozenset(known))
    longest = 1 if known is None else _LONGEST_PHRASE
    agreed = [_agreed([_spelled(words, spelling, longest) for words in picture]) for picture in pictures]
    cut = 1 if known is not None else frequency_cut(sum(map(bool, agreed)))
    frequency = Counter(word for words in agreed for word in words)
    return [tuple(word for word in words if frequency[word] >= cut) for words in agreed]


def frequency_cut(pictures: int) -> int:
    """How many pictures need to have a word: 1 of 10, 8 of 1,000, 80 of 100,000."""
    return math.ceil(math.sqrt(pictures) / 4)


def _words_by_caption(captions: Sequence[Sequence[str]]) -> list[list[list[str]]]:
    split = [[_sentences(caption) for caption in picture if caption.strip()] for picture in captions]
    sentences = content_words([sentence for picture in split for caption in picture for sentence in caption])
    return [
        [
            [word for words in islice(sentences, len(caption)) for word in words if _is_word(word)]
            for caption in picture
        ]
        for picture in split
    ]


def _is_word(token: str) -> bool:
    return len(token) <= MAX_WORD_LENGTH and bool(_WORD.match(token))


def _sentences(caption: str) -> list[list[str]]:
    prose = _NOT_PROSE.sub(" ", tidy(caption))
    return [_TOKEN.findall(sentence) for sentence in _SENTENCE_END.split(prose)]


def _commonest_spellings(words: Iterable[str]) -> dict[str, str]:
    """One spelling for each word: "Paris", but "skateboarder" though it also starts sentences."""
    counts = Counter(words)
    single = (word for word in counts if not _CLAUSE.search(word))
    return {word.lower(): word for word in sorted(single, key=lambda word: (counts[word], word))}


@lru_cache(maxsize=2)
def _known_spellings(known: frozenset[str]) -> dict[str, str]:
    """Each word under the forms that a caption gives it: "dining tables" arrives as "dine table"."""
    spelling = {word.lower(): word for word in sorted(known)}
    for word in sorted(known):
        tokens = _TOKEN.findall(word.lower())
        lemmas = list(english_words(tokens))
        # "Dog 2" or "the office" is not meant by every dog and office.
        if len(lemmas) > 1 or len(tokens) == 1:
            spelling.setdefault(" ".join(lemmas), word)
        if not is_english(word.lower()):
            spelling.setdefault(word.lower() + ("es" if word.endswith("s") else "s"), word)
    return spelling


def _spelled(words: Sequence[str], spelling: dict[str, str], longest: int) -> list[str]:
    phrases = (phrase.lower() for phrase in _phrases(words, longest))
    return [spelling[phrase] for phrase in phrases if phrase in spelling]


def _phrases(words: Sequence[str], longest: int) -> Iterator[str]:
    for start in range(len(words)):
        for end in range(start + 1, min(start + longest, len(words)) + 1):
            yield " ".join(words[start:end])


def _agreed(by_caption: Sequence[Sequence[str]]) -> list[str]:
    """Two captions that share no word are a title and a text, or translations, and both count."""
    mentions = Counter(word for words in by_caption for word in dict.fromkeys(words))
    repeated = [word for word, count in mentions.items() if count > 1]
    return repeated if repeated or len(by_caption) > 2 else list(mentions)
