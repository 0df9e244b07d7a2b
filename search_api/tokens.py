"""The tokens that a server asks for, if it asks for any."""

import os
import secrets
from pathlib import Path

from indexer.settings import Settings
from search_api.access import Tokens, is_loopback

FILE_NAME = "token"


def tokens_for(settings: Settings, host: str) -> Tokens | None:
    if is_loopback(host) and not (settings.token or settings.read_token):
        return None
    return Tokens(settings.token or _own_token(settings.library / FILE_NAME), settings.read_token)


def _own_token(path: Path) -> str:
    """It is kept, so that a restart signs nobody out."""
    with open(path, "a+", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.seek(0)
        if not (token := file.read().strip()):
            token = secrets.token_urlsafe(24)
            print(token, file=file)
    return token
