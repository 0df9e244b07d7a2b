"""The methods' names, apart from the methods, so that `--help` can list them without loading any."""

from typing import Literal

MethodName = Literal["fused", "multisc", "hierarchy"]
