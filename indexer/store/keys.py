"""The names under which the store keeps things."""

from uuid import uuid4

_BORROWED = "uploads/borrowed/"


def thumbnail_key(content_hash: str) -> str:
    return f"thumbnails/{content_hash[:2]}/{content_hash}.jpg"


def model_key(name: str) -> str:
    return f"models/{name}"


def new_upload_key() -> str:
    name = uuid4().hex
    return f"uploads/{name[:2]}/{name}"


def borrowed_key(name: str) -> str:
    """For a picture that somebody else keeps. Its bytes are deleted once they have been read."""
    return f"{_BORROWED}{name}"


def is_borrowed(key: str | None) -> bool:
    return key is not None and key.startswith(_BORROWED)
