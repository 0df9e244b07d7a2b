"""What a user should know about a model that was just trained."""

from collections.abc import Iterator, Sequence

from annotator.encoders import Encoder

LISTED = 8


def advise(encoder: Encoder, words: Sequence[str], outside: Sequence[str]) -> Iterator[str]:
    """`words` are the user's own; `outside` are keywords that a closed vocabulary left out."""
    if outside:
        listed = ", ".join(outside[:LISTED]) + (", ..." if len(outside) > LISTED else "")
        yield f"{len(outside)} keywords are not in the word list, and were not learned: {listed}"
    if words and encoder.reads_text and not encoder.multilingual and not _mostly_english(words):
        yield (
            f"Most of these words are not English, and the encoder {encoder.name} reads only English. "
            "They are learned from pictures all the same, but --encoder siglip2 also knows what they mean."
        )


def _mostly_english(words: Sequence[str]) -> bool:
    from annotator.labels.english import is_english

    # Codes and numbers are in no language.
    tokens = [token for word in words[:: len(words) // 500 + 1] for token in word.casefold().split()]
    tokens = [token for token in tokens if not any(map(str.isdigit, token))]
    return 2 * sum(map(is_english, tokens)) >= len(tokens)
