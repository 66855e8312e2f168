"""Turns summed losses into fairseq's logged averages."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from fairseq import metrics


def log_average(
    outputs: Sequence[Mapping[str, Any]], name: str, *, per: str, scale: float = 1 / math.log(2)
) -> None:
    """Log the total of `name` over the total of `per`; in bits by default, as fairseq does.

    Only plain floats may reach a meter: anything else makes a checkpoint fail safe loading.
    """
    total, count = (float(sum(output.get(key, 0) for output in outputs)) for key in (name, per))
    metrics.log_scalar(name, scale * total / max(count, 1.0), count, round=3)
