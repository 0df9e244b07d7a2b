import pytest

from annotator.errors import ThemetagError
from indexer.library import Library
from indexer.settings import read_settings


@pytest.fixture
def settings_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("CONFIG", "LIBRARY", "ENCODER", "STORE_URL", "BROKER_URL"):
        monkeypatch.delenv(f"THEMETAG_{name}", raising=False)
    return tmp_path / "themetag.toml"


def test_options_go_before_variables_and_those_before_the_file(settings_file, tmp_path, monkeypatch):
    settings_file.write_text('library = "here"\nencoder = "file"\nstore_url = "file"\nbroker_url = "file"')
    for name, value in {"ENCODER": "variable", "STORE_URL": "variable", "BROKER_URL": ""}.items():
        monkeypatch.setenv(f"THEMETAG_{name}", value)
    settings = read_settings(encoder="option", library=None)
    assert (settings.encoder, settings.store_url, settings.broker_url) == ("option", "variable", "file")
    assert settings.library == tmp_path / "here"


@pytest.mark.parametrize(
    ("text", "message"),
    [("libary = 'a'", "no setting 'libary'"), ("library = 7", "quotes"), ("library =", "TOML")],
)
def test_a_mistake_in_the_file_is_named(settings_file, text, message):
    settings_file.write_text(text)
    with pytest.raises(ThemetagError, match=message):
        read_settings()


def test_a_password_reaches_no_message(settings_file, tmp_path):
    url = "nosuchdatabase://me:hunter2@localhost/pictures"
    with pytest.raises(ThemetagError, match="THEMETAG_DATABASE_URL") as refusal:
        Library(tmp_path, database_url=url)
    assert "hunter2" not in f"{refusal.value} {read_settings(database_url=url)}"
