"""Pictures and texts into features. Importing this loads no network and no runtime."""

import os

from annotator.encoders.encoder import Encoder, load_encoder
from annotator.encoders.sources import DEFAULT_ENCODER

__all__ = ["DEFAULT_ENCODER", "Encoder", "load_encoder"]

# ONNX Runtime reports its use to Microsoft unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
