import shutil
from urllib.error import URLError

import numpy as np
import pytest
import torch
import torchvision
import transformers
from PIL import Image
from safetensors.torch import load_file, save_file

from annotator.arrays import unit
from annotator.encoders.converted import ConvertedTowers
from annotator.encoders.export import export
from annotator.encoders.networks import load_network
from annotator.encoders.sources import BUILT_IN, Traits, fetch
from annotator.encoders.targets import Target
from annotator.errors import ThemetagError
from annotator.progress import silent

LAYERS = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
VISION = {**LAYERS, "image_size": 32, "patch_size": 16}


def pixels_of(picture, side):
    return np.array(picture.convert("RGB").resize((side, side), Image.Resampling.BICUBIC))[None]


def save_with_processor(model, folder):
    processor = transformers.ViTImageProcessor(size={"height": 32, "width": 32})
    processor.save_pretrained(folder)
    model.eval().requires_grad_(False).save_pretrained(folder)
    return processor


@pytest.mark.parametrize("family", ["CLIP", "Siglip"])
def test_two_towers_saved_by_transformers_give_its_features(family, tmp_path, clip_tokenizer, pictures):
    text = {**LAYERS, "vocab_size": len(clip_tokenizer), "max_position_embeddings": 12}
    config = getattr(transformers, f"{family}Config")(text_config=text, vision_config=VISION)
    model = transformers.AutoModel.from_config(config)
    processor = save_with_processor(model, tmp_path)
    clip_tokenizer.save_pretrained(tmp_path)
    pixels = pixels_of(pictures[0], 32)
    tokens = clip_tokenizer(["a dog"], padding="max_length", max_length=12, return_tensors="pt").input_ids
    expected = model(input_ids=tokens, **processor(pixels[0], return_tensors="pt"))

    network = load_network(str(tmp_path))
    read = network.encode_text(np.array([network.tokenize("A Dog")]))
    np.testing.assert_allclose(unit(network.encode_image(pixels)), expected.image_embeds, atol=1e-5)
    np.testing.assert_allclose(unit(read), expected.text_embeds, atol=1e-5)


def test_classifier_gives_its_class_token_and_converts_exactly_at_full_precision(tmp_path, pictures):
    model = transformers.ViTForImageClassification(transformers.ViTConfig(**VISION))
    processor = save_with_processor(model, tmp_path)
    pixels = pixels_of(pictures[0], 32)
    expected = model.vit(**processor(pixels[0], return_tensors="pt")).last_hidden_state[:, 0]

    export(load_network(str(tmp_path)), Target.FLOAT32, tmp_path / "converted")
    towers = ConvertedTowers(tmp_path / "converted")
    assert towers.traits == Traits(32, 32, reads_text=False)
    np.testing.assert_allclose(towers.encode_image(pixels), expected, atol=1e-4)


def test_checkpoint_that_lacks_weights_is_refused_and_not_filled_at_random(tmp_path):
    save_with_processor(transformers.ViTModel(transformers.ViTConfig(**VISION)), tmp_path)
    weights = load_file(tmp_path / "model.safetensors")
    del weights["layernorm.weight"]
    save_file({key: value.clone() for key, value in weights.items()}, tmp_path / "model.safetensors")
    with pytest.raises(ThemetagError, match=r"weights are missing, such as layernorm\.weight"):
        load_network(str(tmp_path))


@pytest.mark.parametrize("name", ["open_clip_model.safetensors", "open_clip_config.json", "tokenizer.json"])
def test_damaged_folder_is_named(name, tiny_clip, tmp_path):
    folder = shutil.copytree(tiny_clip, tmp_path / "damaged")
    (folder / name).write_text("{")
    with pytest.raises(ThemetagError, match=r"Cannot load the encoder in .*damaged"):
        load_network(str(folder))


def test_alexnet_gives_fc7_of_the_weights_in_torchvisions_cache(tmp_path, monkeypatch, pictures):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    weights = torchvision.models.AlexNet_Weights.IMAGENET1K_V1
    model = torchvision.models.alexnet().eval().requires_grad_(False)
    checkpoint = tmp_path / "hub" / "checkpoints" / weights.url.rpartition("/")[2]
    checkpoint.parent.mkdir(parents=True)
    torch.save(model.state_dict(), checkpoint)
    pixels, fc7 = pixels_of(pictures[0], 224), []
    model.classifier[6].register_forward_pre_hook(lambda layer, inputs: fc7.append(inputs[0]))
    model(weights.transforms(resize_size=224)(Image.fromarray(pixels[0]))[None])

    network = load_network(fetch(BUILT_IN["alexnet"], silent))
    checkpoint.unlink()
    assert network.traits == BUILT_IN["alexnet"].traits
    np.testing.assert_allclose(network.encode_image(pixels), fc7[0], atol=1e-5)


def test_failed_download_of_alexnet_says_where_its_file_goes(tmp_path, monkeypatch):
    def offline(*arguments, **options):
        raise URLError("no route")

    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setattr(torch.hub, "download_url_to_file", offline)
    with pytest.raises(ThemetagError, match=r"no route.* put https://.*\.pth into .*checkpoints"):
        load_network("alexnet")


def test_fc7_gives_the_reference_features_and_has_its_stated_traits(data):
    name = "fc7"
    reference = np.load(data / "features" / f"corel5k-{name}.npz")
    network = load_network(fetch(BUILT_IN[name], silent))
    features = network.encode_image(pixels_of(Image.open(data / "corel5k" / reference["paths"][0]), 224))
    assert unit(features[0]) @ unit(reference["features"][0]) > 0.9999
    assert network.traits == BUILT_IN[name].traits
