"""A person's decisions: a word added, removed, or left to the model again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from unicodedata import category

from annotator.errors import ThemetagError
from annotator.pictures.limits import MAX_KEYWORD_LENGTH
from annotator.words.matching import Matcher, composed
from annotator.words.vocabulary import MAX_WORD_LENGTH, Vocabulary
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
    version = models.current()
    vocabulary = models.vocabulary(version) if version else None
    added = once_each(_allowed(word, vocabulary) for word in _checked(add, MAX_WORD_LENGTH))
    # A file's keyword may be longer than any that can be added here.
    removed, withdrawn = (_checked(words, MAX_KEYWORD_LENGTH) for words in (remove, withdraw))
    if both := without(added, without(added, removed)):
        raise ThemetagError(f"{both[0]!r} is both added and removed: choose one")
    in_model = Matcher(
        models.words(version) if version and removed else (), vocabulary.names_of if vocabulary else None
    )
    known = [word for typed in removed for word in in_model.match(typed)]

    def decided(entry: Entry) -> Decision:
        earlier = entry.corrections
        gone = _meant(removed, [*(tag.word for tag in entry.tags), *known], vocabulary)
        undone = _meant(withdrawn, earlier.added + earlier.removed, vocabulary)
        return Decision(Corrections(added, without(gone, added)), undone)

    return decided


def _meant(typed: Sequence[str], words: Sequence[str], vocabulary: Vocabulary | None) -> tuple[str, ...]:
    """Matched as in a search, so that removing "cats" takes off the tag `cat`."""
    matcher = Matcher(words, vocabulary.names_of if vocabulary else None)
    return once_each(word for text in typed for word in matcher.match(text) or [text])


def _checked(words: Sequence[str], longest: int) -> tuple[str, ...]:
    if len(words) > MAX_WORDS:
        raise ThemetagError(f"a correction can hold {MAX_WORDS:,} words at most, not {len(words):,}")
    spaced = [" ".join(word.split()) for word in words]
    # Before they are composed, which takes time in the square of a run of accents.
    for word in spaced:
        if not 0 < len(word) <= longest or any(category(letter) in ("Cc", "Cs") for letter in word):
            raise ThemetagError(f"{word[:60]!r} cannot be a tag: give 1 to {longest:,} characters of text")
    return once_each(map(composed, spaced))


def _allowed(word: str, vocabulary: Vocabulary | None) -> str:
    if vocabulary is None:
        return word
    if (found := vocabulary.find(word)) is None:
        raise ThemetagError(
            f"{word!r} is not in this library's closed vocabulary: add it to the list, "
            "and run `themetag learn --words FILE`"
        )
    return found
