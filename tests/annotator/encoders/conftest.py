"""Tiny networks with random weights, saved as their libraries publish them, so that nothing is downloaded."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from annotator.encoders import load_encoder


@pytest.fixture(scope="package")
def pictures():
    """Smooth, unlike one another, and of several shapes."""
    random = np.random.default_rng(0)
    return [
        Image.fromarray(random.integers(0, 256, (3, 4, 3), np.uint8)).resize(size, Image.Resampling.BICUBIC)
        for size in [(120, 80), (64, 64), (30, 200), (300, 200)]
    ]


@pytest.fixture(scope="package")
def clip_tokenizer():
    from open_clip import SimpleTokenizer
    from transformers import CLIPTokenizer

    original = SimpleTokenizer()
    marks = {"<start_of_text>": "<|startoftext|>", "<end_of_text>": "<|endoftext|>"}
    vocabulary = {marks.get(token, token): number for token, number in original.encoder.items()}
    return CLIPTokenizer(vocab=vocabulary, merges=list(original.bpe_ranks))


@pytest.fixture(scope="package")
def tiny_clip(tmp_path_factory, clip_tokenizer):
    import open_clip
    import torch
    from safetensors.torch import save_model

    folder = tmp_path_factory.mktemp("tiny-clip")
    shape = {
        "embed_dim": 32,
        "vision_cfg": {"image_size": 64, "patch_size": 16, "width": 64, "layers": 2},
        "text_cfg": {"context_length": 16, "width": 64, "heads": 2, "layers": 1},
    }
    torch.manual_seed(0)
    save_model(open_clip.CLIP(**shape), folder / "open_clip_model.safetensors")
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": shape}))
    clip_tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="package")
def first_run(tmp_path_factory, tiny_clip):
    """A cache into which two encoders converted `tiny_clip` at once, and the progress that they reported."""
    cache, reports = tmp_path_factory.mktemp("cache"), []
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor() as pool:
        patch.setenv("THEMETAG_CACHE", str(cache))
        encoders = [load_encoder(str(tiny_clip), lambda *report: reports.append(report)) for _ in range(2)]
        list(pool.map(lambda encoder: encoder.prepare(), encoders))
    return cache, reports


@pytest.fixture
def encoder(first_run, tiny_clip, monkeypatch):
    monkeypatch.setenv("THEMETAG_CACHE", str(first_run[0]))
    return load_encoder(str(tiny_clip))


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("THEMETAG_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"
