"""Published weights, mapped into memory."""

import re
from pathlib import Path

from safetensors.torch import load_file
from torch import Tensor

_IN_A_LAYER = re.compile(r"\.\d+\.")


def mapped_weights(path: Path) -> dict[str, Tensor]:
    """The layers' matrices get a mapping of their own.

    A mapping lasts while any of its tensors does, so only thus does int8 free what it replaces.
    """
    matrices = {n: w for n, w in load_file(path).items() if w.dim() == 2 and _IN_A_LAYER.search(n)}
    return load_file(path) | matrices
