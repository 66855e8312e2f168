"""Lists of ids to padded tensors."""

from collections.abc import Sequence
from typing import TypeVar

import torch
from fairseq.utils import apply_to_sample
from torch import Tensor

from fairseq_procsumm.data.tokenizers import PAD

Batch = TypeVar("Batch")


def padded(rows: Sequence[Sequence[int]], *, fill: int = PAD, left: bool = False) -> Tensor:
    width = max(map(len, rows), default=0)
    gaps = ([fill] * (width - len(row)) for row in rows)
    full = [[*gap, *row] if left else [*row, *gap] for row, gap in zip(rows, gaps, strict=True)]
    return torch.tensor(full, dtype=torch.long).view(len(rows), width)


def longs(values: Sequence[int]) -> Tensor:
    return torch.tensor(values, dtype=torch.long)


def moved_like(batch: Batch, other: Tensor) -> Batch:
    return apply_to_sample(lambda tensor: tensor.to(other.device), batch)
