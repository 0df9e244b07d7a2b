"""Pictures on an NVIDIA GPU: in batches, and through one copy of a network for the whole machine."""

import hashlib
import logging
import re
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from socket import gethostname

from filelock import FileLock, Timeout

from annotator.arrays import Floats, Ints
from annotator.cache import cache_folder
from annotator.encoders.batching import Batcher
from annotator.encoders.cuda import CudaTower
from annotator.encoders.sharing import HAS_SOCKETS, RemoteTower, Server
from annotator.encoders.sources import first_line
from annotator.encoders.targets import GPU_BATCH

HANDOVER_SECONDS = 10.0
"""A process takes the lock a moment before it answers, and keeps it while it ends."""
_RETRY_SECONDS = 0.05
_NOT_SHARED = "another process holds it, and cannot share it"
_CAUSE = re.compile(r"CU[A-Z]+ failure \d+: [^;]*[^; ]|Failed to allocate memory")
"""ONNX Runtime puts it among several hundred characters of C++ signatures."""

logger = logging.getLogger(__name__)


class GpuTower:
    """The first process to need the tower at `path` loads it, and the others send their pictures there.

    When the holder ends, the next one takes its place. After any other failure, one warning gives the cause,
    and every future raises GpuUnusable.
    """

    def __init__(self, path: Path, devices: str) -> None:
        self._path = path
        name = hashlib.sha256(f"{gethostname()} {devices} {path}".encode()).hexdigest()[:12]
        self._address = cache_folder() / f"gpu-{name}"
        self._batcher = Batcher(self._run, GPU_BATCH)
        self._tower: CudaTower | RemoteTower | None = None
        self._held = ExitStack()
        self.is_usable = True

    def submit(self, pictures: Sequence[Ints]) -> Future[list[Floats]]:
        """Each (side, side, 3) of bytes into rows of features: the whole picture's, and then any regions'."""
        return self._batcher.submit(pictures)

    def _run(self, pictures: list[Ints]) -> Sequence[Floats]:
        if self.is_usable:
            try:
                return list(self._encode(pictures))
            except Exception as error:  # ONNX Runtime's errors share no narrower base.
                self.is_usable, self._tower = False, None
                self._held.close()
                warn_unusable(error)
        raise GpuUnusable

    def _encode(self, pictures: list[Ints]) -> Floats:
        for _ in range(round(HANDOVER_SECONDS / _RETRY_SECONDS)):
            with suppress(ConnectionError):
                self._tower = self._tower or self._open()
                return self._tower.encode_images(pictures)
            self._tower = None
            time.sleep(_RETRY_SECONDS)
        raise RuntimeError(_NOT_SHARED)

    def _open(self) -> CudaTower | RemoteTower:
        lock = FileLock(f"{self._address}.lock", blocking=False, thread_local=False)
        try:
            self._held.enter_context(lock)
        except Timeout:
            if HAS_SOCKETS:
                return RemoteTower(self._address)
            raise RuntimeError(_NOT_SHARED) from None
        if HAS_SOCKETS:
            with suppress(
                OSError
            ):  # The cache's file system has no sockets, or its path is too long for one.
                self._held.enter_context(closing(Server(self._address, self.submit)))
        return CudaTower(self._path)


class GpuUnusable(Exception):
    """The picture is to be encoded on the CPU."""


def warn_unusable(error: Exception) -> None:
    line = first_line(error)
    cause = found[0] if (found := _CAUSE.search(line)) else line
    logger.warning("The GPU cannot be used (%s), so pictures are encoded on the CPU", cause)
