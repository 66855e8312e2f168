"""The lines typed into `fairseq-interactive`."""

from typing import Any

import numpy as np
from fairseq.data import FairseqDataset
from torch import Tensor

from fairseq_procsumm.data.tensors import longs, padded


class TypedLines(FairseqDataset):
    def __init__(self, lines: list[Tensor], constraints: Tensor | None) -> None:
        self._lines, self._constraints = lines, constraints

    def __len__(self) -> int:
        return len(self._lines)

    def __getitem__(self, index: int) -> int:
        return int(index)

    def num_tokens(self, index: int) -> int:
        return len(self._lines[index])

    def filter_indices_by_size(self, indices: np.ndarray, _: Any) -> tuple[np.ndarray, list[int]]:
        return indices, []  # long input is cut, never skipped

    def collater(self, indices: list[int]) -> dict[str, Any]:
        lines = [self._lines[index].tolist() for index in indices]
        return {
            "id": longs(indices),
            "net_input": {"src_tokens": padded(lines), "src_lengths": longs(list(map(len, lines)))},
            "constraints": None if self._constraints is None else self._constraints[indices],
        }
