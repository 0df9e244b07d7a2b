"""The nouns, verbs and adjectives of English text, in their dictionary forms.

A lexicon gives the readings that a word can have, and a few rules choose among them. Nothing is
cut off a word that the lexicon does not know. The word lists here are model-labelled.
"""

from collections.abc import Container, Iterator, Sequence
from functools import lru_cache

from lemminflect import getAllLemmas


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


_DETERMINERS = _listed("a an the this these those some any each every another my your his her its our their")
FUNCTION_WORDS = _DETERMINERS | _listed(
    """
    i me you he him she it we us they them that who whom whose which what when where why how there here
    myself himself herself itself ourselves themselves someone somebody something anyone anything everyone
    everything nobody nothing none all both either neither few fewer less least many more most much other
    others same several such own no not and or but nor so yet if as than then because although though unless
    whether while whilst whereas also just only even still too very well almost about above across after
    against along alongside amid amidst among amongst around at atop away before behind below beneath beside
    besides between beyond by despite down during except for from in inside into like near nearby next of off
    on onto out outside over past per since through throughout to together toward towards under underneath
    until up upon versus vs via with within without et al etc am is are was were be been being has have had
    having do does did doing done get gets got getting could may might must shall should will would cannot
    one two three four five six seven eight nine ten eleven twelve
    """
)
# The lexicon allows several lemmas, and pictures nearly always mean this one.
_LEMMAS = {"leaves": "leaf", "axes": "axis", "fell": "fall"} | {
    word: word
    for word in _listed(
        """
        shorts woods stairs pants trunks goggles glasses clothes awning building ceiling clearing clothing
        earring evening frosting icing lightning morning opening pudding railing scaffolding stocking wedding
        """
    )
}


@lru_cache(maxsize=100_000)
def _readings(word: str) -> dict[str, tuple[str, ...]]:
    return getAllLemmas(word)


def is_english(word: str) -> bool:
    return word in FUNCTION_WORDS or bool(_readings(word))


def english_words(tokens: Sequence[str], in_use: Container[str] = ()) -> Iterator[str]:
    """The content words of one sentence. Names, and words that the lexicon lacks, stay as typed.

    `in_use` holds the collection's tokens as typed. They tell that "datasets" has the singular "dataset",
    and that "Settings" in a heading is no name, as "Wales" is.
    """
    lowered = [token.lower().replace("’", "'").removesuffix("'s") for token in tokens]
    # Where Every Word Has One, a capital says nothing.
    capitals_mark_names = any(token.islower() for token in tokens)
    for at, (token, word) in enumerate(zip(tokens, lowered, strict=True)):
        if word.endswith("n't") or word.partition("'")[0] in FUNCTION_WORDS or _is_auxiliary_can(lowered, at):
            continue
        typed = token.removesuffix("'s").removesuffix("’s")
        if capitals_mark_names and at > 0 and token[0].isupper() and word not in in_use:
            yield typed
        elif not _readings(word):
            yield typed[:-1] if word.endswith("s") and word[:-1] in in_use else typed
        elif lemma := _lemma(lowered, at):
            yield lemma


def _lemma(words: Sequence[str], at: int) -> str | None:
    """None for an adverb."""
    word = words[at]
    if word in _LEMMAS:
        return _LEMMAS[word]
    nouns, adjectives, verbs = (_readings(word).get(kind, ()) for kind in ("NOUN", "ADJ", "VERB"))
    if word.endswith("ing") and verbs and not (nouns and _heads_a_noun_phrase(words, at)):
        return verbs[0]
    if word in nouns + adjectives:
        # The lexicon also has "jumps" as a noun of its own.
        return word[:-1] if word.endswith("s") and word[:-1] in verbs else word
    return next(iter(nouns + adjectives + verbs), None)


def _heads_a_noun_phrase(words: Sequence[str], at: int) -> bool:
    """As in "a painting of" and "an old painting", but not in "a man painting" or "a running dog"."""
    if at + 1 < len(words) and words[at + 1] not in FUNCTION_WORDS:
        return False
    before = words[max(0, at - 2) : at]
    if before and "ADJ" in _readings(before[-1]):
        before = before[:-1]
    return bool(before) and before[-1] in _DETERMINERS - {"another", "each"}


def _is_auxiliary_can(words: Sequence[str], at: int) -> bool:
    following = words[at + 1] if at + 1 < len(words) else ""
    return words[at] == "can" and following in _readings(following).get("VERB", ())
