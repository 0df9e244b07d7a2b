"""A person's decisions: a word added, removed, or left to the model again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from unicodedata import category

from annotator.errors import ThemetagError
from annotator.metadata.limits import MAX_KEYWORD_LENGTH
from annotator.words.identity import WordIdentity
from annotator.words.matching import composed
from annotator.words.vocabulary import MAX_WORD_LENGTH
from indexer.catalog.pictures import Entry
from indexer.descriptions import Corrections, once_each, without
from indexer.models.versions import Models

MAX_WORDS = 1000


@dataclass(frozen=True, slots=True)
class Decision:
    """What a correction means for one picture."""

    made: Corrections
    withdrawn: tuple[str, ...]


def deciding(
    models: Models, add: Sequence[str], remove: Sequence[str], withdraw: Sequence[str]
) -> Callable[[Entry], Decision]:
    """Checks the words as they were typed, and gives the function that applies them to a picture."""
    version, identity = models.current(), models.identity()
    added = once_each(_allowed(word, identity) for word in checked(add, MAX_WORD_LENGTH))
    # A file's keyword may be longer than any that can be added here.
    removed, withdrawn = (checked(words, MAX_KEYWORD_LENGTH) for words in (remove, withdraw))
    if both := without(added, identity.other_than(added, removed)):
        raise ThemetagError(f"{both[0]!r} is both added and removed: choose one")
    known = models.words(version) if version and removed else ()
    in_model = cache(lambda: identity.among(map(identity.name, known)))

    @cache
    def otherwise(typed: str) -> tuple[str, ...]:
        return in_model().nearest(typed)[:1] or (typed,)

    def decided(entry: Entry) -> Decision:
        earlier = entry.corrections.added + entry.corrections.removed
        gone: tuple[str, ...] = ()
        if removed:
            tags = identity.among((*(tag.word for tag in entry.tags), *entry.people_labels.ancestors))
            gone = once_each(word for typed in removed for word in tags.nearest(typed) or otherwise(typed))
        made = Corrections(added, identity.other_than(gone, added))
        undone = [word for typed in withdrawn for word in identity.among(earlier).nearest(typed) or [typed]]
        # An earlier decision on the same word, in another spelling, gives way.
        words = made.added + made.removed
        replaced = without(earlier, identity.other_than(earlier, words) + words)
        return Decision(made, once_each((*undone, *replaced)))

    return decided


def checked(words: Sequence[str], longest: int) -> tuple[str, ...]:
    if len(words) > MAX_WORDS:
        raise ThemetagError(f"a correction can hold {MAX_WORDS:,} words at most, not {len(words):,}")
    spaced = [" ".join(word.split()) for word in words]
    # Before they are composed, which takes time in the square of a run of accents.
    for word in spaced:
        if not 0 < len(word) <= longest or any(category(letter) in ("Cc", "Cs") for letter in word):
            raise ThemetagError(f"{word[:60]!r} cannot be a tag: give 1 to {longest:,} characters of text")
    return once_each(map(composed, spaced))


def _allowed(word: str, identity: WordIdentity) -> str:
    if identity.is_banned(word):
        raise ThemetagError(
            f"{word!r} is banned in this library: `themetag words WORD --allow` lifts the ban"
        )
    if not identity.allows(word):
        raise ThemetagError(
            f"{word!r} is not in this library's closed vocabulary: add it to the list, "
            "and run `themetag learn --words FILE`"
        )
    return identity.name(word)
