"""Words as the keys of a `rank_features` field, where a key with a dot is accepted and never matches."""


def feature_name(word: str) -> str:
    """`urllib.parse.unquote` gives the word back."""
    return word.replace("%", "%25").replace(".", "%2E")
