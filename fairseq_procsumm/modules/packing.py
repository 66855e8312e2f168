"""Moves between packed tokens, which matrix products want, and the rows that attention wants."""

from functools import cached_property

import torch
from torch import Tensor


class Packing:
    def __init__(self, present: Tensor) -> None:
        """present: (rows, positions), true where there is a token."""
        self.present = present
        self._slots = None if present.all() else present.flatten().nonzero()[:, 0]

    @classmethod
    def from_lengths(cls, lengths: Tensor, *, width: int | None = None) -> "Packing":
        positions = torch.arange(width or int(lengths.max()), device=lengths.device)
        return cls(positions < lengths[:, None])

    @property
    def key_mask(self) -> Tensor | None:
        return None if self._slots is None else self.present[:, None, None]

    @cached_property
    def lengths(self) -> list[int]:
        return self.present.sum(1).tolist()

    def positions(self) -> Tensor:
        return self.present.nonzero()[:, 1]

    def pad(self, packed: Tensor) -> Tensor:
        """(tokens, width) to (rows, positions, width)."""
        if self._slots is not None:
            empty = packed.new_zeros(self.present.numel(), packed.size(-1))
            packed = empty.index_copy_(0, self._slots, packed)
        return packed.view(*self.present.shape, -1)

    def pack(self, rows: Tensor) -> Tensor:
        """(rows, positions, ...) to (tokens, ...)."""
        flat = rows.flatten(0, 1)
        return flat if self._slots is None else flat.index_select(0, self._slots)
