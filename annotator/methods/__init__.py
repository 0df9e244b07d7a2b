"""The tagging methods. Only their names are here, so that `--help` can list them without loading any."""

from typing import Literal

MethodName = Literal["fused", "multisc", "hierarchy"]
