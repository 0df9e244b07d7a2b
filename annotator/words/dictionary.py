"""Tells ordinary English words from names, codes and mistakes."""


def is_english(word: str) -> bool:
    """Whether a dictionary has it in lower case. The first call takes a seventh of a second."""
    from lemminflect import getAllLemmas

    return bool(getAllLemmas(word.lower()))
