"""BART (Lewis et al. 2020) over packed tokens, so that no matrix product is spent on padding.

Parameter names are those of the published weights.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_procsumm.modules.attention import PaddedRows, Rows, SeparateRows
from fairseq_procsumm.modules.int8 import Int8Matrix
from fairseq_procsumm.modules.low_rank import LowRankLinear
from fairseq_procsumm.modules.packing import Packing

_POSITION_OFFSET = 2  # the published position table has two unused rows
_PASS_TOKENS = 8192  # padded tokens in one pass of the encoder
_CACHED_PASS_TOKENS = 640  # without padding, so few that activations stay in the CPU's cache


@dataclass(frozen=True, kw_only=True)
class StackShape:
    layers: int
    width: int
    heads: int
    ffn_width: int
    positions: int
    embed_scale: float
    dropout: float


class Attention(nn.Module):
    def __init__(self, shape: StackShape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.q_proj, self.k_proj, self.v_proj, self.out_proj = (
            LowRankLinear(shape.width, shape.width) for _ in range(4)
        )

    @property
    def separates_rows(self) -> bool:
        return self.q_proj.int8 is not None and not self.training

    def keys_values(self, packed: Tensor) -> tuple[Tensor, Tensor]:
        return self._split(self.k_proj(packed)), self._split(self.v_proj(packed))

    def rows(self, packed: Tensor, packing: Packing) -> Rows:
        kind = SeparateRows if self.separates_rows else PaddedRows
        return kind.of(*self.keys_values(packed), packing)

    def forward(self, packed: Tensor, packing: Packing, seen: Rows) -> Tensor:
        return self.out_proj(seen.attend(self._split(self.q_proj(packed)), packing))

    def _split(self, packed: Tensor) -> Tensor:
        return packed.unflatten(-1, (self.heads, -1))


class _Layer(nn.Module):
    def __init__(self, shape: StackShape) -> None:
        super().__init__()
        self.self_attn = Attention(shape)
        self.self_attn_layer_norm = nn.LayerNorm(shape.width)
        self.fc1 = LowRankLinear(shape.width, shape.ffn_width)
        self.fc2 = LowRankLinear(shape.ffn_width, shape.width)
        self.final_layer_norm = nn.LayerNorm(shape.width)
        self.dropout = nn.Dropout(shape.dropout)

    def feed_forward(self, packed: Tensor) -> Tensor:
        update = self.fc2(functional.gelu(self.fc1(packed)))
        return self.final_layer_norm(packed + self.dropout(update))


class EncoderLayer(_Layer):
    def forward(self, packed: Tensor, packing: Packing) -> Tensor:
        update = self.self_attn(packed, packing, self.self_attn.rows(packed, packing))
        return self.feed_forward(self.self_attn_layer_norm(packed + self.dropout(update)))


class DecoderLayer(_Layer):
    def __init__(self, shape: StackShape) -> None:
        super().__init__(shape)
        self.encoder_attn = Attention(shape)
        self.encoder_attn_layer_norm = nn.LayerNorm(shape.width)

    def forward(self, packed: Tensor, packing: Packing, own: Rows, memory: Rows) -> Tensor:
        update = self.self_attn(packed, packing, own)
        packed = self.self_attn_layer_norm(packed + self.dropout(update))
        update = self.encoder_attn(packed, packing, memory)
        packed = self.encoder_attn_layer_norm(packed + self.dropout(update))
        return self.feed_forward(packed)


class _Stack(nn.Module):
    def __init__(self, shape: StackShape, words: nn.Embedding) -> None:
        super().__init__()
        self.shape = shape
        self.embed_tokens = words
        self.embed_positions = empty_embedding(shape.positions + _POSITION_OFFSET, shape.width)
        self.layernorm_embedding = nn.LayerNorm(shape.width)
        self.dropout = nn.Dropout(shape.dropout)

    def embed(self, tokens: Tensor, positions: Tensor) -> Tensor:
        words = self.embed_tokens(tokens) * self.shape.embed_scale
        placed = words + self.embed_positions(positions + _POSITION_OFFSET)
        return self.dropout(self.layernorm_embedding(placed))


class BartEncoder(_Stack):
    def __init__(self, shape: StackShape, words: nn.Embedding) -> None:
        super().__init__(shape, words)
        self.layers: Any = nn.ModuleList(EncoderLayer(shape) for _ in range(shape.layers))

    def forward(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        """tokens: (tokens,), sequences end to end; lengths: (sequences,). Gives (tokens, width)."""
        groups = list(self._passes(lengths))
        pieces = tokens.split([int(group.sum()) for group in groups])
        return torch.cat([self._encode(*pair) for pair in zip(pieces, groups, strict=True)])

    def _passes(self, lengths: Tensor) -> Iterator[Tensor]:
        if not self.layers[0].self_attn.separates_rows:
            yield from lengths.split(max(1, _PASS_TOKENS // int(lengths.max())))
            return
        _, counts = (lengths.cumsum(0) // _CACHED_PASS_TOKENS).unique(return_counts=True)
        yield from lengths.split(counts.tolist())

    def _encode(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        packing = Packing.from_lengths(lengths)
        packed = self.embed(tokens, packing.positions())
        for layer in self.layers:
            packed = layer(packed, packing)
        return packed


class BartDecoder(_Stack):
    int8: Int8Matrix | None = None  # stands in for the output projection, in training

    def __init__(self, shape: StackShape, words: nn.Embedding) -> None:
        super().__init__(shape, words)
        self.layers: Any = nn.ModuleList(DecoderLayer(shape) for _ in range(shape.layers))
        self.logits_bias = nn.Parameter(torch.empty(words.num_embeddings))

    def begin(self, memory: Tensor, packing: Packing) -> list[Rows]:
        """memory: (vectors, width), packed with a row for each source."""
        return [layer.encoder_attn.rows(memory, packing) for layer in self.layers]

    def forward(self, tokens: Tensor, present: Tensor, memories: list[Rows]) -> Tensor:
        """Packed features of whole `tokens` (sources, positions)."""
        packing = Packing(present)
        packed = self.embed(packing.pack(tokens), packing.positions())
        for layer, memory in zip(self.layers, memories, strict=True):
            keys, values = layer.self_attn.keys_values(packed)
            own = PaddedRows.of(keys, values, packing).causal()
            packed = layer(packed, packing, own, memory)
        return packed

    def switch_to_int8(self, *, is_final: bool) -> None:
        # The gradient of logits is one spike and many tiny values, which would round to zero.
        if not is_final:  # a search has its shortlist
            self.int8 = self.int8 or Int8Matrix(self.embed_tokens.weight, exact_gradient=True)

    def logits(self, features: Tensor) -> Tensor:
        if self.int8 is not None:
            return self.int8(features, self.logits_bias)
        return functional.linear(features, self.embed_tokens.weight, self.logits_bias)


def empty_embedding(rows: int, width: int) -> nn.Embedding:
    """Skips the random start, which pretrained weights replace anyway."""
    return nn.Embedding.from_pretrained(torch.empty(rows, width), freeze=False)
