"""ONNX Runtime's CPU build stands in for its GPU build: the choices are tested, and CUDA is not."""

from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest

from annotator.encoders import gpu, load_encoder


@pytest.fixture
def gpu_build(encoder, first_run, monkeypatch):
    (folder,) = (path for path in (first_run[0] / "encoders").iterdir() if path.is_dir())
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [gpu.CUDA, "CPUExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    monkeypatch.setattr(gpu, "converted_folder", lambda *arguments: folder)


def card(monkeypatch, run):
    session = SimpleNamespace(get_providers=lambda: [gpu.CUDA], run=run)
    monkeypatch.setattr(gpu, "open_session", lambda path, provider: session)


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_cuda_that_does_not_start_leaves_the_cpu_and_says_so(gpu_build, encoder, pictures, caplog):
    assert encoder.encode(pictures).shape == (4, 32)
    assert "encoded on the CPU" in caplog.text


def test_card_that_fails_when_run_loses_no_picture(gpu_build, encoder, pictures, monkeypatch, caplog):
    def full(*arguments):
        raise RuntimeError("CUDA failure 2: out of memory\n at some line")

    card(monkeypatch, full)
    first = encoder.encode(pictures[:1])
    np.testing.assert_array_equal(encoder.encode(pictures)[:1], first)
    assert caplog.messages == [
        "The GPU cannot be used (CUDA failure 2: out of memory), so pictures are encoded on the CPU"
    ]


def test_only_the_first_worker_of_a_machine_takes_the_gpu(gpu_build, encoder, pictures, monkeypatch):
    card(monkeypatch, lambda *arguments: [np.eye(1, 32)])
    first, second = load_encoder(encoder.name), load_encoder(encoder.name)
    assert first.encode(pictures[:1])[0, 0] == 1
    assert second.encode(pictures[:1])[0, 0] < 1
