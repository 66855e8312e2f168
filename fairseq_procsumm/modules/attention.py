"""What BART's attention looks at: padded rows, rows one by one, or a search's past."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from fairseq_procsumm.modules.packing import Packing

# Queries, keys and values arrive packed, as (tokens, heads, head width).


def _by_head(packed: Tensor, packing: Packing) -> Tensor:
    """(rows, heads, positions, head width)."""
    return packing.pad(packed.flatten(1)).unflatten(-1, packed.shape[1:]).transpose(1, 2)


class PaddedRows(NamedTuple):
    keys: Tensor
    values: Tensor
    mask: Tensor | None  # true where a key may be seen
    is_causal: bool = False

    @classmethod
    def of(cls, keys: Tensor, values: Tensor, packing: Packing) -> "PaddedRows":
        return cls(_by_head(keys, packing), _by_head(values, packing), packing.key_mask)

    def causal(self) -> "PaddedRows":
        return self._replace(mask=None, is_causal=True)  # which hides padding on the right too

    def select(self, rows: Tensor) -> "PaddedRows":
        mask = None if self.mask is None else self.mask[rows]
        return PaddedRows(self.keys.index_select(0, rows), self.values.index_select(0, rows), mask)

    def attend(self, queries: Tensor, packing: Packing) -> Tensor:
        mixed = scaled_dot_product_attention(
            _by_head(queries, packing), self.keys, self.values, self.mask, is_causal=self.is_causal
        )
        return packing.pack(mixed.transpose(1, 2).flatten(2))


class SeparateRows(NamedTuple):
    """Padding changes attention's last digits, and int8 rounding amplifies that.

    Without it, a row's result is the same to the bit in any batch.
    """

    rows: list[tuple[Tensor, Tensor]]

    @classmethod
    def of(cls, keys: Tensor, values: Tensor, packing: Packing) -> "SeparateRows":
        return cls(list(zip(_split(keys, packing), _split(values, packing), strict=True)))

    def select(self, rows: Tensor) -> "SeparateRows":
        return SeparateRows([self.rows[row] for row in rows.tolist()])

    def attend(self, queries: Tensor, packing: Packing) -> Tensor:
        pairs = zip(_split(queries, packing), self.rows, strict=True)
        mixed = [scaled_dot_product_attention(own, *row).transpose(1, 2) for own, row in pairs]
        return torch.cat(mixed, dim=1)[0].flatten(1)


def _split(packed: Tensor, packing: Packing) -> tuple[Tensor, ...]:
    return packed.transpose(0, 1)[None].split(packing.lengths, dim=2)


class Past:
    """One layer's keys and values of every token that any hypothesis of a source has read.

    A mask says which belong to which hypothesis, so reordering the beam copies nothing.
    """

    def __init__(self) -> None:
        self._store: Tensor | None = None  # (2, sources, heads, capacity, head width)
        self._used = 0

    def extended(self, keys: Tensor, values: Tensor, packing: Packing, mask: Tensor) -> PaddedRows:
        """packing has a row for each source; mask: (sources, 1, new tokens, all tokens)."""
        new = torch.stack([_by_head(keys, packing), _by_head(values, packing)])
        start, end = self._used, self._used + new.size(3)
        if self._store is None or end > self._store.size(3):
            old, self._store = self._store, new.new_empty(*new.shape[:3], 2 * end + 32, new.size(4))
            if old is not None:
                self._store[:, :, :, :start] = old[:, :, :, :start]
        self._store[:, :, :, start:end], self._used = new, end
        return PaddedRows(self._store[0, :, :, :end], self._store[1, :, :, :end], mask)

    def keep(self, sources: Tensor) -> None:
        assert self._store is not None
        used = self._store[:, :, :, : self._used]
        used[:, : len(sources)] = used.index_select(1, sources)
        self._store = self._store[:, : len(sources)]


Rows = PaddedRows | SeparateRows
