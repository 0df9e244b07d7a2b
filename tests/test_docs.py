"""The manual agrees with the product."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from scripts.command_reference import reference
from themetag.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def name(page):
    return str(page.relative_to(ROOT))


def blocks(page, languages):
    return re.findall(rf"^```({languages})\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_command_reference_is_the_commands_own_help():
    assert (ROOT / "docs" / "commands.md").read_text() == reference()


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_every_command_line_has_a_real_command_and_real_options():
    commands = get_command(app).commands
    lines = [
        line for page in PAGES for line in re.findall(r"^ *themetag [a-z].*", page.read_text(), re.MULTILINE)
    ]
    lines = [line for line in lines if "--" in line and "`" not in line]
    assert len(lines) > 15
    for line in lines:
        _, command, *words = shlex.split(line.rstrip("\\"), comments=True)
        known = {option for parameter in commands[command].params for option in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= known, line


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/guides/*.md")), ids=name)
def test_a_guides_examples_run_in_order(page, data, tmp_path):
    rows = [line.split(",")[:2] for line in (data / "photos.csv").read_text().splitlines()[1:21]]
    (tmp_path / "photos").mkdir()
    shutil.copyfile(data / "photos" / "000000377575.jpg", tmp_path / "photos" / "dog.jpg")
    for path, _ in rows:
        shutil.copyfile(data / path, tmp_path / path)
    for file, some in (("labels.csv", [*rows[:15], ["photos/dog.jpg", "dog"]]), ("test.csv", rows[15:])):
        (tmp_path / file).write_text("\n".join(map(",".join, [("path", "keywords"), *some])))
    (tmp_path / "words.txt").write_text("dog\nperson\npizza\n")

    environment = os.environ | {"THEMETAG_LIBRARY": str(tmp_path / "library"), "PYTHONPATH": str(ROOT)}
    examples = blocks(page, "sh|python")
    assert examples
    for language, text in examples:
        runs = (
            [["-c", text]]
            if language == "python"
            else [["-m", *shlex.split(line)] for line in text.splitlines()]
        )
        for arguments in runs:
            done = subprocess.run(
                [sys.executable, *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{arguments}\n{done.stderr}"
