"""Each headline model's decoders, as the search drives them."""

import torch
from torch import Tensor

from fairseq_procsumm.data.tokenizers import BOS, EOS, PAD
from fairseq_procsumm.models.guided_bart import GuidedBart
from fairseq_procsumm.models.lr_lstm import EncodedArticles, LrLstm
from fairseq_procsumm.models.memory_decoder import Memory
from fairseq_procsumm.modules.bart import LayerCache
from fairseq_procsumm.modules.recurrent import AttentiveDecoder, DecoderState


class LstmReader:
    def __init__(
        self, model: LrLstm, decoder: AttentiveDecoder, encoded: EncodedArticles, given: Tensor
    ) -> None:
        """given: (articles, hypotheses, positions), with PAD before."""
        self._model, self._decoder, self._sources = model, decoder, encoded.tokens
        self._attended, state = decoder.begin(encoded.memory, encoded.tokens.eq(PAD), encoded.start)
        self._state = DecoderState(*(part.repeat(1, given.size(1), 1) for part in state))
        for tokens in given.unbind(-1):
            parts = zip(self._state, self._read(tokens, self._state), strict=True)
            waiting = tokens.eq(PAD)[..., None]
            self._state = DecoderState(*(torch.where(waiting, old, new) for old, new in parts))

    def logits(self) -> Tensor:
        state = self._state
        features = self._decoder.features(state.hidden, state.context)
        return self._model.logits(features, state.attention, self._sources[:, None])

    def advance(self, articles: Tensor, parents: Tensor, tokens: Tensor) -> None:
        if len(articles) < len(self._sources):
            self._attended, self._sources = self._attended.select(articles), self._sources[articles]
        state = DecoderState(*(part[articles[:, None], parents] for part in self._state))
        self._state = self._read(tokens, state)

    def _read(self, tokens: Tensor, state: DecoderState) -> DecoderState:
        return self._decoder.step(self._model.embed(tokens), state, self._attended)


class BartReader:
    def __init__(self, model: GuidedBart, memory: Memory) -> None:
        self._decoder = model.decoder
        self._caches = model.decoder.begin(memory, memory.owners)
        self._read(memory.owners.new_tensor([EOS, BOS]).expand(len(memory.owners), 1, 2))

    def logits(self) -> Tensor:
        return self._decoder.logits(self._features.flatten(0, 1)).unflatten(
            0, self._features.shape[:2]
        )

    def advance(self, articles: Tensor, parents: Tensor, tokens: Tensor) -> None:
        count, hypotheses = self._features.shape[:2]
        rows = (articles[:, None] * hypotheses + parents).flatten()
        self._caches = [
            LayerCache(
                memory.select(articles) if len(articles) < count else memory,
                past and past.select(rows),
            )
            for memory, past in self._caches
        ]
        self._read(tokens[..., None])

    def _read(self, tokens: Tensor) -> None:
        """tokens: (articles, hypotheses, positions)."""
        flat = tokens.flatten(0, 1)
        present = torch.ones_like(flat, dtype=torch.bool)
        features, self._caches = self._decoder.bart(flat, present, self._caches)
        self._features = features.view(*tokens.shape, -1)[:, :, -1]
