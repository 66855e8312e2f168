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
        state = DecoderState(*(part[self._open] for part in self._state))
        features = self._decoder.features(state.hidden, state.context)
        sources = self._sources[self._articles[self._open[0]]]
        return self._model.logits(features, state.attention, sources)

    def advance(self, articles: Tensor, parents: Tensor, tokens: Tensor) -> None:
        self._articles = self._articles[articles]
        self._state = DecoderState(*(part[articles[:, None], parents] for part in self._state))
        self._read(tokens)

    def _read(self, tokens: Tensor) -> None:
        self._open = tokens.ne(PAD).nonzero(as_tuple=True)
        state = DecoderState(*(part[self._open][:, None] for part in self._state))
        attended = self._attended.select(self._articles[self._open[0]])
        state = self._decoder.step(self._model.embed(tokens[self._open][:, None]), state, attended)
        for whole, part in zip(self._state, state, strict=True):
            whole[self._open] = part[:, 0]
