"""The manual's links, command lines and sample files agree with the product."""

import json
import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from annotator.labels import read_labels
from annotator.words.vocabulary import Vocabulary
from indexer.settings import read_settings
from scripts.command_reference import reference
from tests.docs.pages import PAGES, ROOT, blocks, text_of
from tests.indexer import tiny
from themetag.cli import app


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def sample(page, language):
    return blocks(page, [language])[0][1]


def test_the_command_reference_is_the_commands_own_help():
    assert text_of("docs/commands.md") == reference()


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_command_lines_that_no_test_runs_have_a_real_command_and_real_options():
    commands = get_command(app).commands
    lines = re.findall(r"(?:`|^    )themetag ([a-z][^`\n]*)", "".join(map(text_of, PAGES)), re.MULTILINE)
    assert len(lines) > 10
    for line in lines:
        command, *words = shlex.split(line, comments=True)
        known = {option for parameter in commands[command].params for option in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= known, line


def test_the_sample_settings_file_is_read(tmp_path, monkeypatch):
    (tmp_path / "themetag.toml").write_text(sample("docs/settings.md", "toml"))
    monkeypatch.setattr("os.environ", {"HOME": str(tmp_path)})
    monkeypatch.chdir(tmp_path)
    settings = read_settings()
    assert settings.encoder == "siglip2" and settings.library.is_relative_to(Path.home())


def test_the_sample_word_list_is_read():
    vocabulary = Vocabulary.parse(sample("docs/vocabulary.md", ""), "the sample")
    assert {"harbour", "Smith, John", "sport"} <= set(vocabulary.words)
    assert vocabulary.find("sea gull") == "seagull"
    assert set(vocabulary.broader("seagull")) == {"bird", "animal"}


def test_the_sample_label_file_is_read(tmp_path):
    (tmp_path / "labels.csv").write_text(sample("docs/labels.md", "csv"), encoding="utf-8")
    for name in "ab":
        tiny.save(tmp_path / "images" / f"{name}.jpg", name)
    first, second = read_labels(tmp_path / "labels.csv").rows
    assert (first.keywords, first.ref) == (("dog", "beach", "Andersen, H.C."), "A-17")
    assert (second.keywords, second.ref) == (("båd",), "1998.12")


def test_the_sample_picture_has_the_fields_of_a_real_one(library, photos):
    library.add(tiny.save(photos / "a.jpg", "beach", keywords=["Skagen"]))
    real, shown = library.search()[0].to_json(), json.loads(sample("docs/api.md", "json"))
    assert shown.keys() == real.keys()
    assert shown["tags"][0] == real["tags"][0]
