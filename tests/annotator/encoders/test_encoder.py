import numpy as np
import open_clip
import pytest
import torch
from PIL import Image
from torch.nn.functional import linear, scaled_dot_product_attention

from annotator.arrays import unit
from annotator.encoders import load_encoder
from annotator.encoders.networks import load_network
from annotator.encoders.sources import BUILT_IN, fetch
from annotator.errors import ThemetagError
from annotator.progress import silent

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
    seen, read = by_open_clip(f"local-dir:{fetch(BUILT_IN['clip'], silent)}", photos, TEXTS)
    for name, least in [("clip", 0.997), ("clip:float32", 0.99999)]:
        encoder = load_encoder(name)
        assert cosines(encoder.encode(photos), seen).min() > least
        assert cosines(encoder.encode_text(TEXTS), read).min() > least


def test_real_clip_gives_the_same_bits_alone_and_in_a_pass_with_others(data):
    photos = [Image.open(path).convert("RGB") for path in sorted((data / "photos").glob("*.jpg"))[:4]]
    photos += [Image.new("RGB", (9, 9), colour) for colour in ("black", "white")]
    encoder = load_encoder("clip")
    np.testing.assert_equal(encoder.submit(photos)(), list(map(encoder.encode_with_regions, photos)))


def test_real_clips_regions_are_the_last_two_blocks_attention_of_query_against_query(data):
    photo = Image.open(data / "photos" / "000000377575.jpg").resize((224, 224), Image.Resampling.BICUBIC)
    network, local = load_network(fetch(BUILT_IN["clip"], silent)), []
    visual = network.picture_tower.network

    def attend(block, inputs):
        block = getattr(block, "block", block)
        projected = linear(block.ln_1(inputs[0]), block.attn.in_proj_weight, block.attn.in_proj_bias)
        query, _, value = projected.view(50, 3, 12, 64).permute(1, 2, 0, 3)
        mixed = scaled_dot_product_attention(query, query, value)
        local.append(block.attn.out_proj(mixed.transpose(0, 1).flatten(1)))

    for block in visual.transformer.resblocks[-2:]:
        block.register_forward_pre_hook(attend)
    network.encode_image(np.array(photo)[None])
    with torch.inference_mode():
        expected = (visual.ln_post(sum(local))[1:] @ visual.proj).numpy()
    _, regions = load_encoder("clip").encode_with_regions(photo)
    assert regions.nbytes < 30_000 and cosines(regions.astype(np.float32), expected).min() > 0.99


def test_real_siglip2_is_close_to_transformers_at_full_precision(data):
    network, encoder = load_network(fetch(BUILT_IN["siglip2"], silent)), load_encoder("siglip2")
    photo = Image.open(data / "photos" / "000000377575.jpg").resize((224, 224), Image.Resampling.BICUBIC)
    read = network.encode_text(np.array([network.tokenize(text) for text in TEXTS]))
    head, patches = network.picture_tower.network.vision_model.head, []
    head.register_forward_pre_hook(lambda _, inputs: patches.append(inputs[0]))
    features, regions = encoder.encode_with_regions(photo)
    assert cosines(features[None], network.encode_image(np.array(photo)[None])).min() > 0.997
    with torch.inference_mode():
        top_right = head(patches[0].view(1, 14, 14, -1)[:, :3, -3:].flatten(1, 2)).numpy()
    assert regions.nbytes < 30_000 and cosines(regions[5:6].astype(np.float32), top_right).min() > 0.99
    assert cosines(encoder.encode_text(TEXTS), read).min() > 0.997
