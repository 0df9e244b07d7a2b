"""The usual way to get CLIP features, as open_clip's README shows it: the yardstick for `benchmarks.ingest`.

python -m benchmarks.usual_recipe FOLDER_OR_PICTURE --out features.npy [--workers N]
"""

import argparse
from collections.abc import Callable, Sequence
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--workers", type=int, default=0, help="processes that decode beside the network")
    options = parser.parse_args()
    paths = sorted(options.pictures.iterdir()) if options.pictures.is_dir() else [options.pictures]
    model, _, preprocess = open_clip.create_model_and_transforms(NETWORK)
    model.eval()
    batches = DataLoader(Pictures(paths, preprocess), BATCH, num_workers=options.workers)
    with torch.inference_mode():
        features = torch.cat([model.encode_image(batch, normalize=True) for batch in batches])
    np.save(options.out, features.numpy())


if __name__ == "__main__":
    main()
