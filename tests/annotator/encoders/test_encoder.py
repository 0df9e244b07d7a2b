import numpy as np
import open_clip
import pytest
import torch
from PIL import Image

from annotator.arrays import unit
from annotator.encoders import load_encoder, networks
from annotator.errors import ThemetagError

TEXTS = ["dog", "A Photo of a CAT.", "", "smørrebrød på 東京 🐕", "two dogs on a beach " * 30, "cat"]


def cosines(first, second):
    return (unit(first) * unit(second)).sum(axis=1)


def by_open_clip(name, pictures, texts):
    model, _, preprocess = open_clip.create_model_and_transforms(name, image_resize_mode="squash")
    with torch.inference_mode():
        seen = model.eval().encode_image(torch.stack([preprocess(picture) for picture in pictures]))
        read = model.encode_text(open_clip.get_tokenizer(name)(texts))
    return seen.numpy(), read.numpy()


def test_converted_encoder_agrees_with_open_clip(encoder, tiny_clip, pictures):
    seen, read = by_open_clip(f"local-dir:{tiny_clip}", pictures, TEXTS)
    assert cosines(encoder.encode(pictures), seen).min() > 0.999
    assert cosines(encoder.encode_text(TEXTS), read).min() > 0.999
    assert cosines(seen[1:], seen[:-1]).max() < 0.99


def test_gpu_path_agrees_with_open_clip_when_given_the_cpu(tiny_clip, pictures, empty_cache, monkeypatch):
    load_network = networks.load_network
    monkeypatch.setattr("annotator.encoders.encoder.has_gpu", lambda: True)
    monkeypatch.setattr(networks, "load_network", lambda place, device: load_network(place, "cpu"))
    encoder = load_encoder(str(tiny_clip))
    seen, read = by_open_clip(f"local-dir:{tiny_clip}", pictures, TEXTS)
    np.testing.assert_allclose(encoder.encode(pictures), unit(seen), atol=1e-5)
    np.testing.assert_allclose(encoder.encode_text(TEXTS), unit(read), atol=1e-5)
    assert not empty_cache.exists()


def test_folders_traits_are_read_from_its_network(encoder):
    assert (encoder.dimensions, encoder.side, encoder.reads_text, encoder.multilingual) == (
        32,
        64,
        True,
        False,
    )


def test_features_are_unit_rows_of_float32(encoder, pictures):
    for features in [encoder.encode(pictures), encoder.encode_text(["dog", "lone \udcff surrogate"])]:
        assert features.dtype == np.float32
        np.testing.assert_allclose(np.linalg.norm(features, axis=1), 1, atol=1e-6)


def test_nothing_encodes_to_no_rows(encoder):
    assert encoder.encode([]).shape == encoder.encode_text([]).shape == (0, 32)


def test_pictures_features_do_not_depend_on_its_batch(encoder, pictures):
    alone = [encoder.encode([picture])[0] for picture in pictures]
    np.testing.assert_array_equal(encoder.encode(pictures), alone)


def test_many_texts_keep_their_order_and_do_not_depend_on_their_batch(encoder):
    texts = [f"picture number {number}" for number in range(150, 0, -1)]
    alone = np.concatenate([encoder.encode_text([text]) for text in texts])
    assert cosines(encoder.encode_text(texts), alone).min() > 0.9999


def test_edge_of_a_wide_picture_is_seen(encoder):
    plain = Image.new("RGB", (400, 100), "grey")
    marked = plain.copy()
    marked.paste("red", (0, 0, 100, 100))
    first, second = encoder.encode([plain, marked])
    assert first @ second < 0.99


def test_built_in_encoder_answers_questions_without_loading(empty_cache):
    encoder = load_encoder("siglip2:float32")
    assert (encoder.name, encoder.dimensions, encoder.multilingual) == ("siglip2:float32", 768, True)
    assert not empty_cache.exists()


def test_encoder_without_a_text_side_says_which_have_one():
    with pytest.raises(ThemetagError, match="fc7 reads no text: use clip"):
        load_encoder("fc7").encode_text(["dog"])


def test_relative_folder_gets_a_name_that_works_from_anywhere(tiny_clip, monkeypatch):
    monkeypatch.chdir(tiny_clip.parent)
    assert load_encoder(f"{tiny_clip.name}:float32").name == f"{tiny_clip.resolve()}:float32"


def test_real_clip_is_close_to_open_clip_at_full_precision(data):
    photos = [Image.open(path).convert("RGB") for path in sorted((data / "photos").glob("*.jpg"))[:6]]
    seen, read = by_open_clip("hf-hub:timm/vit_base_patch32_clip_224.openai", photos, TEXTS)
    encoder = load_encoder("clip")
    assert cosines(encoder.encode(photos), seen).min() > 0.997
    assert cosines(encoder.encode_text(TEXTS), read).min() > 0.997
