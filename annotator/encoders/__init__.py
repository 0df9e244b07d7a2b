"""Pictures and texts into features. Importing this loads no network and no runtime."""

from annotator.encoders.encoder import Encoder, load_encoder
from annotator.encoders.sources import DEFAULT_ENCODER

__all__ = ["DEFAULT_ENCODER", "Encoder", "load_encoder"]
