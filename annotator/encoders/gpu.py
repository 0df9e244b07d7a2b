"""The picture tower on an NVIDIA GPU, with ONNX Runtime's GPU build. The CPU is the fallback."""

import hashlib
import logging
import os
from socket import gethostname

from annotator.arrays import Floats, Ints
from annotator.cache import cache_folder
from annotator.encoders.converted import PICTURE_TOWER, converted_folder, open_session
from annotator.encoders.sources import CLASSIC, Source, first_line
from annotator.progress import Progress

CUDA = "CUDAExecutionProvider"

logger = logging.getLogger(__name__)


class GpuTower:
    """One process of a machine takes the GPU. Others stay on the CPU, so its memory holds one copy."""

    def __init__(self, source: Source, progress: Progress) -> None:
        import onnxruntime
        from filelock import FileLock

        self._session = None
        devices = os.environ.get("CUDA_VISIBLE_DEVICES", "all")
        if (
            source.place == CLASSIC
            or CUDA not in onnxruntime.get_available_providers()
            or devices in ("", "-1")
        ):
            return
        name = hashlib.sha256(f"{gethostname()} {devices}".encode()).hexdigest()[:12]
        self._claim = FileLock(cache_folder() / f"gpu-{name}.lock", blocking=False, thread_local=False)
        try:
            self._claim.acquire()
        except OSError:  # Another process has it, or the cache cannot be written.
            return
        try:
            onnxruntime.preload_dlls()
            self._session = open_session(converted_folder(source, False, progress) / PICTURE_TOWER, CUDA)
            # Where CUDA's libraries or driver are missing, ONNX Runtime goes on without it.
            if CUDA not in self._session.get_providers():
                raise RuntimeError("ONNX Runtime could not start CUDA")
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            self._give_up(error)

    def encode_image(self, pixels: Ints) -> Floats | None:
        """None if there is no GPU to use. A card that is too old, or full, fails only when it is run."""
        try:
            return session.run(None, {"input": pixels})[0] if (session := self._session) else None
        except Exception as error:
            self._give_up(error)
            return None

    def _give_up(self, error: Exception) -> None:
        self._session = None
        self._claim.release()
        logger.warning("The GPU cannot be used (%s), so pictures are encoded on the CPU", first_line(error))
