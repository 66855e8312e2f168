"""BART's decoder, a token at a time, for all the hypotheses of a search."""

import torch
from torch import Tensor

from fairseq_procsumm.data.tokenizers import PAD
from fairseq_procsumm.modules.attention import Past, Rows
from fairseq_procsumm.modules.bart import BartDecoder
from fairseq_procsumm.modules.packing import Packing
from fairseq_procsumm.modules.shortlist import Shortlist


class BartReader:
    """With a shortlist, the tokens that it takes and scores are that list's columns."""

    def __init__(
        self,
        decoder: BartDecoder,
        memories: list[Rows],
        start: Tensor,
        *,
        words: int,
        shortlist: Shortlist | None = None,
    ) -> None:
        """start: (sources, positions), read by each source's one first hypothesis."""
        self._decoder, self._memories, self._words = decoder, memories, words
        self._shortlist, self._pasts = shortlist, [Past() for _ in memories]
        sources, self._position = start.shape
        causal = start.new_ones(self._position, self._position, dtype=torch.bool).tril()
        mask = causal.expand(sources, -1, -1)
        positions = torch.arange(self._position, device=start.device).repeat(sources)
        self._features = self._read(start, positions, mask).view(*start.shape, -1)[:, -1]
        self._open, self._seen = Packing(mask[:, -1, :1]), mask[:, -1:]

    def logits(self) -> Tensor:
        """(open hypotheses, vocabulary)."""
        if self._shortlist is not None:
            return self._shortlist.logits(self._features, self._open)
        return self._decoder.logits(self._features)[:, : self._words]

    def advance(self, articles: Tensor, parents: Tensor, tokens: Tensor) -> None:
        """Keep these sources; hypothesis `parents[n]` goes on with `tokens[n]`. PAD ends it."""
        if len(articles) < len(self._seen):
            self._memories = [memory.select(articles) for memory in self._memories]
            self._shortlist = self._shortlist and self._shortlist.select(articles)
            for past in self._pasts:
                past.keep(articles)
        itself = torch.eye(tokens.size(1), dtype=torch.bool, device=tokens.device)
        ancestors = self._seen[articles[:, None], parents]
        self._seen = torch.cat([ancestors, itself.expand(len(tokens), -1, -1)], dim=-1)
        self._features = self._read(tokens, tokens.new_tensor([self._position]), self._seen)
        self._position += 1

    def _read(self, tokens: Tensor, positions: Tensor, mask: Tensor) -> Tensor:
        """tokens: (sources, new); mask: (sources, new, all), true for each one's ancestors."""
        self._open = packing = Packing(tokens.ne(PAD))
        if self._shortlist is not None:
            tokens = self._shortlist.tokens_of(tokens)
        packed = self._decoder.embed(packing.pack(tokens), positions)
        layers = zip(self._decoder.layers, self._pasts, self._memories, strict=True)
        for layer, past, memory in layers:
            keys, values = layer.self_attn.keys_values(packed)
            own = past.extended(keys, values, packing, mask[:, None])
            packed = layer(packed, packing, own, memory)
        return packed
