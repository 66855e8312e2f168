"""A smaller output vocabulary for each source: BART's commonest tokens, and the source's own."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from fairseq_procsumm.data.tensors import padded
from fairseq_procsumm.data.tokenizers import PAD, Tokenizer
from fairseq_procsumm.modules.bart import BartDecoder
from fairseq_procsumm.modules.int8 import Int8Matrix
from fairseq_procsumm.modules.packing import Packing

COMMON_TOKENS = 10_240  # BART numbers its tokens by frequency
_STEM = 6  # characters, with the space: "Arrested" brings "arrests"


class Shortlist(NamedTuple):
    """The search sees columns in place of tokens. A common token is its own column."""

    common: Int8Matrix
    common_bias: Tensor
    tokens: Tensor  # (sources, columns); PAD fills
    own: Tensor  # (sources, own columns, width)
    own_bias: Tensor  # (sources, 1, own columns); -inf fills

    def select(self, sources: Tensor) -> "Shortlist":
        own = (part.index_select(0, sources) for part in (self.tokens, self.own, self.own_bias))
        return Shortlist(self.common, self.common_bias, *own)

    def logits(self, features: Tensor, packing: Packing) -> Tensor:
        """features: (hypotheses, width), packed with a row for each source."""
        own = packing.pack(torch.baddbmm(self.own_bias, packing.pad(features), self.own.mT))
        return torch.cat([self.common(features, self.common_bias), own], dim=-1)

    def tokens_of(self, columns: Tensor) -> Tensor:
        """columns: (sources, ...)."""
        return self.tokens.gather(1, columns.flatten(1)).view_as(columns)

    def columns_of(self, source: int, tokens: Iterable[int]) -> list[int]:
        first = len(self.common_bias)
        own = self.tokens[source, first:].tolist()
        return [token if token < first else first + own.index(token) for token in tokens]


class Shortlister:
    def __init__(self, decoder: BartDecoder, tokenizer: Tokenizer) -> None:
        self._words, self._bias = decoder.embed_tokens.weight, decoder.logits_bias
        self._tokenizer, self._count = tokenizer, min(COMMON_TOKENS, len(tokenizer.pieces))
        self._common = Int8Matrix(self._words[: self._count])
        self._families: dict[str, list[int]] = defaultdict(list)
        for token, piece in enumerate(tokenizer.pieces[self._count :], self._count):
            self._families[piece[:_STEM].lower()].append(token)

    def __call__(self, sources: Tensor) -> Shortlist:
        """sources: (sources, tokens), with PAD or negative numbers where there is none."""
        own = padded(
            [self._own([token for token in row if token > PAD]) for row in sources.tolist()]
        )
        common = torch.arange(self._count).expand(len(own), -1)
        bias = self._bias[own].masked_fill(own == PAD, -torch.inf)[:, None]
        tokens = torch.cat([common, own], dim=1)
        return Shortlist(self._common, self._bias[: self._count], tokens, self._words[own], bias)

    def _own(self, source: Sequence[int]) -> list[int]:
        """The source's tokens, its words in other letter cases, and their relatives."""
        tokenizer = self._tokenizer
        text = tokenizer.decode(source)
        tokens = {*source, *tokenizer.encode(text.lower()), *tokenizer.encode(text.title())}
        for stem in {tokenizer.pieces[token][:_STEM].lower() for token in tokens}:
            tokens.update(self._families.get(stem, ()))
        tokens.difference_update(tokenizer.reserved)
        return sorted(token for token in tokens if token >= self._count) or [PAD]
