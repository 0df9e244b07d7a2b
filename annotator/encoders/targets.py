"""The forms into which a network is converted, each for one device and precision."""

from enum import StrEnum

GPU_BATCH = 32
"""Every pass on a GPU has this many places, filled or not. With one shape, the same kernels run each time:
features do not depend on the batch, and the first pass shows whether the card has the memory."""


class Target(StrEnum):
    """Those for a GPU hold only the picture tower."""

    INT8 = "int8"
    FLOAT32 = "float32"
    GPU_FLOAT16 = "gpu-float16"
    GPU_FLOAT32 = "gpu-float32"

    @property
    def is_gpu(self) -> bool:
        return self in (Target.GPU_FLOAT16, Target.GPU_FLOAT32)

    @property
    def batch(self) -> int:
        """The pictures in one pass."""
        return GPU_BATCH if self.is_gpu else 1
