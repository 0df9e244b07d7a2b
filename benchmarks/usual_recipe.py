"""The usual way to get CLIP features, as open_clip's README shows it: the yardstick for `benchmarks.ingest`.

python -m benchmarks.usual_recipe FOLDER_OR_PICTURE --out features.npy [--workers N] [--gpu]
"""

import argparse
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import open_clip
import pi_heif
import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset

NETWORK = "hf-hub:timm/vit_base_patch32_clip_224.openai"
BATCH = 32

pi_heif.register_heif_opener()


class Pictures(Dataset):
    def __init__(self, paths: Sequence[Path], preprocess: Callable[[Image.Image], torch.Tensor]) -> None:
        self.paths, self.preprocess = paths, preprocess

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, row: int) -> torch.Tensor:
        return self.preprocess(Image.open(self.paths[row]))


def load(on_gpu: bool) -> tuple[torch.nn.Module, Callable[[Image.Image], torch.Tensor]]:
    """On a GPU, in half precision."""
    options = {"device": "cuda", "precision": "pure_fp16"} if on_gpu else {}
    model, _, preprocess = open_clip.create_model_and_transforms(NETWORK, **options)
    return model.eval(), preprocess


def encode(model: torch.nn.Module, batches: Iterable[torch.Tensor]) -> np.ndarray:
    weights = next(model.visual.parameters())
    with torch.inference_mode():
        moved = (batch.to(weights.device, non_blocking=True).to(weights.dtype) for batch in batches)
        return torch.cat([model.encode_image(batch, normalize=True) for batch in moved]).float().cpu().numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--workers", type=int, default=0, help="processes that decode beside the network")
    parser.add_argument("--gpu", action="store_true")
    options = parser.parse_args()
    paths = sorted(options.pictures.iterdir()) if options.pictures.is_dir() else [options.pictures]
    model, preprocess = load(options.gpu)
    pictures = Pictures(paths, preprocess)
    batches = DataLoader(pictures, BATCH, num_workers=options.workers, pin_memory=options.gpu)
    np.save(options.out, encode(model, batches))


if __name__ == "__main__":
    main()
