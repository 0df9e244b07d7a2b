import os
import shutil
import subprocess
import sys

import pytest

from annotator.encoders import load_encoder
from annotator.encoders.converted import CONVERTING, converted_folder
from annotator.encoders.sources import fetch, find_source
from annotator.encoders.targets import Target
from annotator.errors import ThemetagError
from annotator.progress import silent


def folders_in(cache):
    return [path for path in (cache / "encoders").iterdir() if path.is_dir()]


def test_two_first_runs_at_once_convert_once(first_run):
    cache, reports = first_run
    assert reports == [(CONVERTING, 0, None), (CONVERTING, 1, 1)]
    assert len(folders_in(cache)) == 1


def test_revision_changes_when_a_name_is_converted_anew(encoder, first_run, empty_cache):
    shutil.copytree(first_run[0], empty_cache)
    before = encoder.revision
    assert load_encoder(encoder.name).revision == before
    os.utime(folders_in(empty_cache)[0] / "traits.json", (1, 1))
    assert load_encoder(encoder.name).revision != before


def test_whoever_can_read_a_tower_can_read_its_weights(first_run):
    (folder,) = folders_in(first_run[0])
    assert len({path.stat().st_mode for path in folder.iterdir()}) == 1


def test_later_run_loads_no_torch_and_no_download_client(encoder):
    script = f"""
import os, sys
from PIL import Image
from annotator.encoders import load_encoder
encoder = load_encoder({encoder.name!r})
assert "onnxruntime" not in sys.modules and os.environ["ORT_DISABLE_TELEMETRY"] == "1"
encoder.encode([Image.new("RGB", (9, 9))]), encoder.encode_text(["dog"])
print(*sys.modules)
"""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    del environment["ORT_DISABLE_TELEMETRY"]
    modules = set(subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).split())
    assert "onnxruntime" in modules
    assert not modules & {"torch", "transformers", "open_clip", "huggingface_hub", "onnx", "scipy"}


def test_default_encoder_is_built_with_no_torch_and_no_network(empty_cache, tmp_path):
    fetch(find_source("clip"), silent)
    (tmp_path / "sitecustomize.py").write_text(
        "import socket, sys\nsys.modules['torch'] = None\n"
        "socket.socket.connect = socket.getaddrinfo = sys.exit"
    )
    script = "from annotator.encoders import load_encoder; print(load_encoder().encode_text(['dog']).shape)"
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "(1, 512)\n"


@pytest.mark.parametrize(
    ("name", "module", "extra"), [("fc7", "torch", "torch"), ("classic", "skimage", "classic")]
)
def test_missing_extra_is_named_with_its_command(name, module, extra, empty_cache, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ThemetagError, match=rf"pip install '\.\[{extra}\]'"):
        load_encoder(name).prepare()


def test_damaged_cache_says_how_to_mend_it(encoder, first_run, empty_cache, pictures):
    shutil.copytree(first_run[0], empty_cache)
    (folder,) = folders_in(empty_cache)
    (folder / "picture.weights").write_bytes(b"cut short")
    with pytest.raises(ThemetagError, match="Delete its folder"):
        encoder.encode(pictures)


def test_changed_folder_is_converted_anew_and_a_failure_leaves_nothing(tiny_clip, first_run, empty_cache):
    shutil.copytree(first_run[0], empty_cache)
    before = folders_in(empty_cache)
    weights = tiny_clip / "open_clip_model.safetensors"
    hidden = weights.rename(weights.with_suffix(".bin"))
    try:
        with pytest.raises(ThemetagError, match=r"^The encoder in .* has no \.safetensors file"):
            converted_folder(find_source(str(tiny_clip)), Target.INT8, silent)
    finally:
        hidden.rename(weights)
    assert folders_in(empty_cache) == before


def test_what_a_killed_conversion_left_is_removed_by_the_next(tiny_clip, first_run, empty_cache, monkeypatch):
    (finished,) = folders_in(first_run[0])
    (empty_cache / "encoders" / f"{finished.name}.unfinished-1" / "encoder").mkdir(parents=True)
    killed = subprocess.CompletedProcess([], -9)
    monkeypatch.setattr(subprocess, "run", lambda *arguments, **options: killed)
    with pytest.raises(ThemetagError, match="signal 9, perhaps for lack of memory"):
        converted_folder(find_source(str(tiny_clip)), Target.INT8, silent)
    assert folders_in(empty_cache) == []


def test_cache_that_cannot_be_written_names_the_setting(empty_cache):
    empty_cache.write_text("a file where the folder should be")
    with pytest.raises(ThemetagError, match="set THEMETAG_CACHE"):
        load_encoder("clip").prepare()
