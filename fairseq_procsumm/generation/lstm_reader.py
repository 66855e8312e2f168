"""The L/R LSTM's decoders, as the search drives them."""

import torch
from torch import Tensor

from fairseq_procsumm.data.tokenizers import PAD
from fairseq_procsumm.models.lr_lstm import EncodedArticles, LrLstm
from fairseq_procsumm.modules.recurrent import AttentiveDecoder, DecoderState


class LstmReader:
    def __init__(
        self, model: LrLstm, decoder: AttentiveDecoder, encoded: EncodedArticles, given: Tensor
    ) -> None:
        """given: (articles, hypotheses, positions), with PAD before; all PAD for no hypothesis."""
        self._model, self._decoder, self._sources = model, decoder, encoded.tokens
        self._attended, state = decoder.begin(encoded.memory, encoded.tokens.eq(PAD), encoded.start)
        self._state = DecoderState(*(part.repeat(1, given.size(1), 1) for part in state))
        self._articles = torch.arange(len(given), device=given.device)
        for tokens in given.unbind(-1):
            self._read(tokens)

    def logits(self) -> Tensor:
        features = self._decoder.features(self._latest.hidden, self._latest.context)
        return self._model.logits(features, self._latest.attention, self._sources[self._owners])

    def advance(self, articles: Tensor, parents: Tensor, tokens: Tensor) -> None:
        self._articles = self._articles[articles]
        self._state = DecoderState(*(part[articles[:, None], parents] for part in self._state))
        self._read(tokens)

    def _read(self, tokens: Tensor) -> None:
        self._open = tokens.ne(PAD).nonzero(as_tuple=True)
        self._owners = self._articles[self._open[0]]
        before = DecoderState(*(part[self._open] for part in self._state))
        embedded = self._model.embed(tokens[self._open])
        self._latest = self._decoder.shared_step(embedded, before, self._attended, self._owners)
        for whole, part in zip(self._state, self._latest, strict=True):
            whole[self._open] = part
