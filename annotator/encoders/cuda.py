"""A picture tower in a card's memory, run by ONNX Runtime's CUDA provider."""

import os
from collections.abc import Sequence
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import numpy as np

from annotator.arrays import Floats, Ints

PROVIDER = "CUDAExecutionProvider"
_FATAL = 4
"""ONNX Runtime would log each error that it raises."""


def visible_devices() -> str | None:
    """The cards that this process is to use. None if they are hidden, or the runtime is the CPU's build."""
    import onnxruntime

    devices = os.environ.get("CUDA_VISIBLE_DEVICES", "all")
    is_wanted = PROVIDER in onnxruntime.get_available_providers() and devices not in ("", "-1")
    return devices if is_wanted else None


class CudaTower:
    """Whatever is wrong with the card is raised as ONNX Runtime's errors, which share no narrow base."""

    def __init__(self, path: Path) -> None:
        import onnxruntime

        # It prints which libraries it lacks, and standard output may be somebody's JSON.
        with redirect_stdout(StringIO()) as lacking:
            onnxruntime.preload_dlls()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, _FATAL
        self._quiet = onnxruntime.RunOptions()
        self._quiet.log_severity_level = _FATAL
        self._session = onnxruntime.InferenceSession(
            path,
            options,
            # By default, each allocation doubles what is taken from the card.
            providers=[(PROVIDER, {"arena_extend_strategy": "kSameAsRequested"})],
            enable_fallback=False,
        )
        # Where CUDA's libraries or driver are missing, ONNX Runtime goes on without it.
        if PROVIDER not in self._session.get_providers():
            raise RuntimeError(lacking.getvalue() or "ONNX Runtime could not start CUDA")
        self._batch = np.zeros(self._session.get_inputs()[0].shape, np.uint8)

    def encode_images(self, pictures: Sequence[Ints]) -> Floats:
        """Up to a batch of (side, side, 3) bytes into (pictures, rows, dimensions). Not thread-safe."""
        np.stack(pictures, out=self._batch[: len(pictures)])
        (rows,) = self._session.run(None, {"input": self._batch}, self._quiet)
        rows = rows.reshape(len(self._batch), -1, rows.shape[-1])[: len(pictures)]
        if not np.isfinite(rows[:, 0]).all():
            raise ArithmeticError("it gave features that are not numbers")
        return rows
