"""A library's settings: from options, `THEMETAG_*` variables or `themetag.toml`, in that order."""

import os
import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from platformdirs import user_config_path, user_data_path

from annotator.errors import ThemetagError

FILE_NAME = "themetag.toml"


@dataclass(frozen=True, slots=True)
class Settings:
    library: Path
    """The library's folder."""
    encoder: str | None = None
    """The encoder that a new library starts with."""
    # URLs may hold passwords, which must not reach a log through repr().
    database_url: str | None = field(default=None, repr=False)
    store_url: str | None = field(default=None, repr=False)
    opensearch_url: str | None = field(default=None, repr=False)
    broker_url: str | None = field(default=None, repr=False)
    opensearch_index: str | None = None
    """The alias of the library's own index. By default it is named after the library's ID."""
    opensearch_ca_certs: str | None = None
    """A PEM file of the authorities to trust instead of the usual ones."""
    opensearch_aws_region: str | None = None
    """Sign requests for Amazon OpenSearch Service in this region."""
    token: str | None = field(default=None, repr=False)
    """What a client of `serve` must show. With `read_token` it may only look."""
    read_token: str | None = field(default=None, repr=False)

    @property
    def has_workers(self) -> bool:
        """Whether jobs are run by Celery workers, which may be on other machines."""
        return bool(self.broker_url)


def read_settings(**options: Any) -> Settings:
    """An option that is None, or a variable that is empty, counts as not given."""
    names = [setting.name for setting in fields(Settings)]
    variables = {name: os.environ.get(f"THEMETAG_{name.upper()}") for name in names}
    values: dict[str, Any] = {"library": user_data_path("themetag", appauthor=False)}
    for source in (_from_file(names), variables, options):
        values |= {name: value for name, value in source.items() if value not in (None, "")}
    return Settings(Path(values.pop("library")).expanduser().absolute(), **values)


def _from_file(names: list[str]) -> dict[str, Any]:
    if (path := _settings_file()) is None:
        return {}
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ThemetagError(f"{path} cannot be read as TOML settings: {error}") from error
    for name, value in values.items():
        if name not in names:
            raise ThemetagError(f"{path}: there is no setting {name!r}; there are {', '.join(names)}")
        if not isinstance(value, str):
            raise ThemetagError(f"{path}: the value of {name} must be text; put it in quotes")
    if values.get("library"):
        values["library"] = path.parent / Path(values["library"]).expanduser()
    return values


def _settings_file() -> Path | None:
    if named := os.environ.get("THEMETAG_CONFIG"):
        return Path(named)
    usual = (Path(FILE_NAME), user_config_path("themetag", appauthor=False) / FILE_NAME)
    return next((path for path in usual if path.is_file()), None)
