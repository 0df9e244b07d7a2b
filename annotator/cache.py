"""Where themetag keeps what it can make again."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """THEMETAG_CACHE, or the platform's user cache folder. It may not exist yet."""
    return Path(os.environ.get("THEMETAG_CACHE") or user_cache_path("themetag")).expanduser()
