"""Published networks loaded into torch, whichever library they were saved with."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from annotator.arrays import Floats, Ints
from annotator.encoders.sources import ALEXNET, OPEN_CLIP_CONFIG, Traits, first_line
from annotator.encoders.tokenizer import read_tokenizer
from annotator.errors import ThemetagError

# No config says which languages a network reads, but the tokenizers differ plainly: English ones have
# 32,000 to 50,000 entries, multilingual ones 120,000 to 256,000.
MULTILINGUAL_TOKENS = 100_000
SAMPLE_TEXT = "a photo of a dog"


class Tower(nn.Module):
    """One side of a network: `run`, which uses the weights of `network`."""

    def __init__(self, network: nn.Module, run: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.network, self.run = network, run

    def forward(self, batch: Tensor) -> Tensor:
        return self.run(batch)


class PictureTower(Tower):
    """A tower that takes (n, side, side, 3) bytes, and scales them as its network was trained."""

    def __init__(
        self, network: nn.Module, run: Callable[[Tensor], Tensor], mean: Sequence[float], std: Sequence[float]
    ) -> None:
        super().__init__(network, run)
        self.mean = nn.Buffer(255 * torch.tensor(mean).view(-1, 1, 1))
        self.std = nn.Buffer(255 * torch.tensor(std).view(-1, 1, 1))

    def forward(self, batch: Tensor) -> Tensor:
        return self.run((batch.permute(0, 3, 1, 2).float() - self.mean) / self.std)


@dataclass(frozen=True)
class Network:
    """The towers in torch, at full precision: what is exported."""

    side: int
    picture_tower: PictureTower
    text_tower: Tower | None = None
    tokenizer: Tokenizer | None = None

    @cached_property
    def traits(self) -> Traits:
        dimensions = self.encode_image(
            torch.zeros(1, self.side, self.side, 3, dtype=torch.uint8).numpy()
        ).shape[1]
        tokens = self.tokenizer.get_vocab_size() if self.tokenizer else 0
        return Traits(dimensions, self.side, tokens > 0, tokens > MULTILINGUAL_TOKENS)

    def tokenize(self, text: str) -> list[int]:
        assert self.tokenizer is not None
        return self.tokenizer.encode(text).ids

    def encode_image(self, pixels: Ints) -> Floats:
        return self._run(self.picture_tower, pixels)

    def encode_text(self, tokens: Ints) -> Floats:
        assert self.text_tower is not None
        return self._run(self.text_tower, tokens)

    def _run(self, tower: Tower, batch: Ints) -> Floats:
        with torch.inference_mode():
            return tower(torch.tensor(batch)).numpy()


def load_network(place: str) -> Network:
    """Load torchvision's AlexNet, or a folder saved by open_clip, timm or transformers."""
    try:
        network = _alexnet() if place == ALEXNET else _from_folder(Path(place))
    except ThemetagError:
        raise
    except Exception as error:  # Three libraries read the user's files, and each fails in its own ways.
        raise ThemetagError(
            f"Cannot load the encoder in {place} ({first_line(error)}). "
            "It must be a picture model saved by open_clip, timm or transformers"
        ) from error
    for tower in filter(None, [network.picture_tower, network.text_tower]):
        tower.eval().requires_grad_(False)
    return network


def _from_folder(folder: Path) -> Network:
    if not any(folder.glob("*.safetensors")):
        raise ThemetagError(
            f"The encoder in {folder} has no .safetensors file. Save its weights as safetensors: "
            "other formats can run code when they are loaded"
        )
    if (folder / OPEN_CLIP_CONFIG).exists():
        return _from_open_clip(folder)
    if "architecture" in json.loads((folder / "config.json").read_bytes()):
        return _from_timm(folder)
    return _from_transformers(folder)


def _alexnet() -> Network:
    from torchvision.models import AlexNet_Weights, alexnet

    weights = AlexNet_Weights.IMAGENET1K_V1
    try:
        state = weights.get_state_dict(check_hash=True, weights_only=True)
    except OSError as error:
        raise ThemetagError(
            f"Could not download the encoder alexnet ({error}). Check the connection and run the command "
            f"again, or put {weights.url} into {Path(torch.hub.get_dir(), 'checkpoints')}"
        ) from error
    network = alexnet()
    network.load_state_dict(state)
    network.classifier = network.classifier[:-1]  # What remains ends with fc7 and its ReLU.
    recipe = weights.transforms()
    return Network(recipe.crop_size[0], PictureTower(network, network.forward, recipe.mean, recipe.std))


def _from_timm(folder: Path) -> Network:
    import timm

    # Without its classifier a network gives the layer before it.
    network = timm.create_model(f"local-dir:{folder}", pretrained=True, num_classes=0)
    recipe = timm.data.resolve_model_data_config(network)
    see = partial(_vgg_fc7, network) if isinstance(network, timm.models.VGG) else network.forward
    return Network(recipe["input_size"][-1], PictureTower(network, see, recipe["mean"], recipe["std"]))


def _vgg_fc7(network: nn.Module, pixels: Tensor) -> Tensor:
    """timm writes fc6 and fc7 as convolutions. As matrix products they are quantised, which saves 1 GB."""
    states = network.forward_features(pixels).flatten(1)
    for layer in [network.pre_logits.fc1, network.pre_logits.fc2]:
        states = torch.relu(states @ layer.weight.flatten(1).T + layer.bias)
    return states


def _from_open_clip(folder: Path) -> Network:
    import open_clip

    from annotator.encoders import clip_shortcuts

    network = open_clip.create_model(f"local-dir:{folder}", require_pretrained=True)
    recipe = open_clip.get_model_preprocess_cfg(network)
    clip_shortcuts.skip_unused_tokens(network.visual)
    pictures = PictureTower(network.visual, network.visual.forward, recipe["mean"], recipe["std"])
    causal = clip_shortcuts.is_causal(network)
    texts = Tower(network, clip_shortcuts.unpadded_reader(network) if causal else network.encode_text)
    expected = open_clip.get_tokenizer(f"local-dir:{folder}")([SAMPLE_TEXT])[0].tolist()
    tokenizer = read_tokenizer(folder, len(expected), pad_id=expected[-1])
    if tokenizer.encode(SAMPLE_TEXT).ids != expected:
        raise ValueError("its tokenizer.json does not agree with open_clip's tokenizer")
    if causal:
        tokenizer.no_padding()
    return Network(recipe["size"][0], pictures, texts, tokenizer)


def _from_transformers(folder: Path) -> Network:
    from transformers import AutoImageProcessor, AutoModel, AutoTokenizer

    recipe = AutoImageProcessor.from_pretrained(folder)
    size = recipe.crop_size if getattr(recipe, "do_center_crop", False) else recipe.size
    side = size.get("height") or size["shortest_edge"]
    network, loading = AutoModel.from_pretrained(
        folder, dtype=torch.float32, use_safetensors=True, output_loading_info=True
    )
    two_towers = hasattr(network, "get_text_features")
    # Missing weights are left random. A classifier's checkpoint lacks only the pooler, which we can spare.
    missing = sorted(loading["missing_keys"])
    if not all(key.startswith("pooler.") for key in missing):
        raise ValueError(f"weights are missing, such as {missing[0]}")

    def see(pixels: Tensor) -> Tensor:
        output = (network.get_image_features if two_towers else network)(pixel_values=pixels)
        return output.last_hidden_state[:, 0] if missing else output.pooler_output.flatten(1)

    pictures = PictureTower(network, see, recipe.image_mean, recipe.image_std)
    if not two_towers:
        return Network(side, pictures)
    texts = Tower(network, lambda tokens: network.get_text_features(input_ids=tokens).pooler_output)
    length = network.config.text_config.max_position_embeddings
    tokenizer = read_tokenizer(folder, length, pad_id=AutoTokenizer.from_pretrained(folder).pad_token_id)
    if network.config.model_type == "clip":  # It is causal, so padding only costs time.
        tokenizer.no_padding()
    return Network(side, pictures, texts, tokenizer)
