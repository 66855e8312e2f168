"""BART (Lewis et al. 2020) over packed tokens, so that no matrix product is spent on padding.

Parameter names are those of the published weights.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_procsumm.modules.int8 import Int8Matrix
from fairseq_procsumm.modules.low_rank import LowRankLinear
from fairseq_procsumm.modules.packing import Packing

_POSITION_OFFSET = 2  # the published position table has two unused rows
_PASS_TOKENS = 8192  # padded tokens in one pass of the encoder


@dataclass(frozen=True, kw_only=True)
class StackShape:
    layers: int
    width: int
    heads: int
    ffn_width: int
    positions: int
    embed_scale: float
    dropout: float


class KeysValues(NamedTuple):
    keys: Tensor  # (rows, heads, positions, head width)
    values: Tensor
    mask: Tensor | None  # true where a key may be seen

    def select(self, rows: Tensor) -> "KeysValues":
        mask = None if self.mask is None else self.mask[rows]
        return KeysValues(self.keys.index_select(0, rows), self.values.index_select(0, rows), mask)

    def extended(self, later: "KeysValues") -> "KeysValues":
        keys = torch.cat([self.keys, later.keys], dim=2)
        return KeysValues(keys, torch.cat([self.values, later.values], dim=2), None)


class Attention(nn.Module):
    def __init__(self, shape: StackShape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.q_proj, self.k_proj, self.v_proj, self.out_proj = (
            LowRankLinear(shape.width, shape.width) for _ in range(4)
        )

    def keys_values(self, packed: Tensor, packing: Packing) -> KeysValues:
        keys, values = (self.split(part(packed), packing) for part in (self.k_proj, self.v_proj))
        return KeysValues(keys, values, packing.key_mask)

    def forward(
        self, packed: Tensor, packing: Packing, seen: KeysValues, *, causal: bool = False
    ) -> Tensor:
        queries = self.split(self.q_proj(packed), packing)
        # Padding is on the right, so a causal mask hides it too.
        mixed = functional.scaled_dot_product_attention(
            queries, seen.keys, seen.values, None if causal else seen.mask, is_causal=causal
        )
        return self.out_proj(packing.pack(mixed.transpose(1, 2).flatten(2)))

    def split(self, packed: Tensor, packing: Packing) -> Tensor:
        return packing.pad(packed).unflatten(-1, (self.heads, -1)).transpose(1, 2)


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
        update = self.self_attn(packed, packing, self.self_attn.keys_values(packed, packing))
        return self.feed_forward(self.self_attn_layer_norm(packed + self.dropout(update)))


class LayerCache(NamedTuple):
    memory: KeysValues  # a row for each source, shared by its hypotheses
    past: KeysValues | None  # a row for each hypothesis


class DecoderLayer(_Layer):
    def __init__(self, shape: StackShape) -> None:
        super().__init__(shape)
        self.encoder_attn = Attention(shape)
        self.encoder_attn_layer_norm = nn.LayerNorm(shape.width)

    def forward(
        self, packed: Tensor, packing: Packing, by_source: Packing, cache: LayerCache
    ) -> tuple[Tensor, LayerCache]:
        own = self.self_attn.keys_values(packed, packing)
        past = own if cache.past is None else cache.past.extended(own)
        update = self.self_attn(packed, packing, past, causal=cache.past is None)
        packed = self.self_attn_layer_norm(packed + self.dropout(update))
        update = self.encoder_attn(packed, by_source, cache.memory)
        packed = self.encoder_attn_layer_norm(packed + self.dropout(update))
        return self.feed_forward(packed), LayerCache(cache.memory, past)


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
        self.layers = nn.ModuleList(EncoderLayer(shape) for _ in range(shape.layers))

    def forward(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        """tokens: (tokens,), sequences end to end; lengths: (sequences,). Gives (tokens, width)."""
        groups = lengths.split(max(1, _PASS_TOKENS // int(lengths.max())))
        pieces = tokens.split([int(group.sum()) for group in groups])
        return torch.cat([self._encode(*pair) for pair in zip(pieces, groups, strict=True)])

    def _encode(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        packing = Packing.from_lengths(lengths)
        packed = self.embed(tokens, packing.positions())
        for layer in self.layers:
            packed = layer(packed, packing)
        return packed


class BartDecoder(_Stack):
    int8: Int8Matrix | None = None  # stands in for the output projection

    def __init__(self, shape: StackShape, words: nn.Embedding) -> None:
        super().__init__(shape, words)
        self.layers = nn.ModuleList(DecoderLayer(shape) for _ in range(shape.layers))
        self.logits_bias = nn.Parameter(torch.empty(words.num_embeddings))

    def begin(self, memory: Tensor, packing: Packing) -> list[LayerCache]:
        """memory: (vectors, width), packed with a row for each source."""
        layers = cast(Iterable[DecoderLayer], self.layers)
        return [LayerCache(each.encoder_attn.keys_values(memory, packing), None) for each in layers]

    def forward(
        self, tokens: Tensor, present: Tensor, caches: list[LayerCache]
    ) -> tuple[Tensor, list[LayerCache]]:
        """Packed features of `tokens` (hypotheses, positions); one position once there is a past.

        Each source has equally many hypotheses, next to each other.
        """
        packing = Packing(present)
        by_source = Packing(present.reshape(len(caches[0].memory.keys), -1))
        start = 0 if caches[0].past is None else caches[0].past.keys.size(2)
        packed = self.embed(packing.pack(tokens), packing.positions() + start)
        updated = []
        for layer, cache in zip(self.layers, caches, strict=True):
            packed, cache = layer(packed, packing, by_source, cache)
            updated.append(cache)
        return packed, updated

    def int8_matrix(self) -> Int8Matrix:
        # The gradient of logits is one spike and many tiny values, which would round to zero.
        return Int8Matrix(self.embed_tokens.weight, exact_gradient=True)

    def logits(self, features: Tensor) -> Tensor:
        if self.int8 is not None:
            return self.int8(features, self.logits_bias)
        return functional.linear(features, self.embed_tokens.weight, self.logits_bias)


def empty_embedding(rows: int, width: int) -> nn.Embedding:
    """Skips the random start, which pretrained weights replace anyway."""
    return nn.Embedding.from_pretrained(torch.empty(rows, width), freeze=False)
