"""Writes a headline outwards from its guiding entity: left with LSTM-L, then right with LSTM-R."""

import logging
import re
from collections.abc import Iterator
from typing import Any, TypedDict

import torch
from torch import Tensor

from fairseq_procsumm.data.article_batches import GuideBatch, SourceBatch
from fairseq_procsumm.data.dictionary import TextDictionary
from fairseq_procsumm.data.tensors import padded
from fairseq_procsumm.data.tokenizers import BOS, EOS, PAD
from fairseq_procsumm.generation.half_search import Beams, Rules, search_half
from fairseq_procsumm.generation.options import SearchOptions
from fairseq_procsumm.models.lr_lstm import EncodedArticles, LrLstm
from fairseq_procsumm.modules.recurrent import Attended, AttentiveDecoder, DecoderState
from fairseq_procsumm.text import is_word_character

logger = logging.getLogger(__name__)

_GIVEN = 1.0  # marks the anchor among the scores, since no log-probability is positive
# A left half that ends like this touches the entity: "anti-Taliban", "(Oslo)".
_OPEN_END = re.compile(r"""(?:\w[-/]|[(\[“‘]|(?:^|\s)["'])$""")


class Hypothesis(TypedDict):
    """What fairseq's commands expect of a generator."""

    tokens: Tensor
    score: float
    positional_scores: Tensor
    alignment: None


class MiddleOutGenerator:
    eos = EOS

    def __init__(self, model: LrLstm, dictionary: TextDictionary, options: SearchOptions) -> None:
        self._model, self._dictionary, self._options = model, dictionary, options
        tokenizer = dictionary.tokenizer
        starts = [tokenizer.decode([piece])[:1] for piece in range(len(dictionary))]
        self._allowed = torch.ones(len(dictionary), dtype=torch.bool)
        self._allowed[tokenizer.reserved] = False
        self._begins_no_word = torch.tensor([not is_word_character(start) for start in starts])
        self._begins_with_space = torch.tensor([start == " " for start in starts])

    @torch.no_grad()
    def generate(self, models: Any, sample: dict[str, Any], **_: Any) -> list[list[Hypothesis]]:
        """Each article's hypotheses, best first by both decoders' scores."""
        sources: SourceBatch = sample["net_input"]
        guides: GuideBatch = sample["guides"]
        device, options = sources["src_tokens"].device, self._options
        encoded = self._model.encode(**sources, rows=guides["entity_rows"].to(device))

        has_entity = torch.tensor([text is not None for text in guides["spellings"]], device=device)
        given = torch.tensor(list(map(len, guides["anchors"])), device=device) * has_entity
        limit = (options.max_len_a * sources["src_lengths"].double() + options.max_len_b).long()
        if too_long := int((given > limit).sum()):
            logger.warning(
                f"{too_long:,} entities are longer than the length limit, and kept whole"
            )

        anchors = padded([anchor[::-1] for anchor in guides["anchors"]], left=True).to(device)
        scores = torch.full(anchors.shape, _GIVEN, device=device)[:, None]
        start = Beams(anchors[:, None], scores, torch.zeros_like(scores[..., 0]), given[:, None])
        allowed = self._allowed.to(device)
        anything = allowed.expand(len(anchors), -1)
        rules = Rules(
            end=BOS, allowed=allowed, allowed_first=anything, min_length=0, max_length=limit
        )
        lefts = self._search(self._model.left, start, encoded, rules)

        # The entity stays whole words. [MID] stands between words.
        first = torch.where(
            has_entity[:, None].cpu(), self._begins_no_word, self._begins_with_space
        )
        rules = Rules(  # lengths now count the start symbol too
            end=EOS,
            allowed=allowed,
            allowed_first=first.to(device),
            min_length=options.min_len + 1,
            max_length=limit + 1,
        )
        wholes = self._search(self._model.right, _turned_around(lefts), encoded, rules)
        return [
            list(self._hypotheses(beams, anchor, spelling))
            for beams, anchor, spelling in zip(
                wholes, guides["anchors"], guides["spellings"], strict=True
            )
        ]

    def _search(
        self, decoder: AttentiveDecoder, beams: Beams, encoded: EncodedArticles, rules: Rules
    ) -> list[Beams]:
        model = self._model

        def read(tokens: Tensor, state: DecoderState, attended: Attended) -> DecoderState:
            return decoder.step(model.embed(tokens), state, attended)

        def predict(state: DecoderState) -> Tensor:
            return model.logits(decoder.features(state.hidden, state.context))

        attended, state = decoder.begin(*encoded)
        state = DecoderState(*(part.repeat(1, beams.total.size(1), 1) for part in state))
        for tokens in beams.tokens.unbind(-1):
            parts = zip(state, read(tokens, state, attended), strict=True)
            waiting = tokens.eq(PAD)[..., None]
            state = DecoderState(*(torch.where(waiting, old, new) for old, new in parts))
        return search_half(
            beams, state, attended, read=read, predict=predict, rules=rules, options=self._options
        )

    def _hypotheses(
        self, beams: Beams, anchor: list[int], spelling: str | None
    ) -> Iterator[Hypothesis]:
        """Put the entity's own spelling where the decoders read its anchor."""
        rankings = beams.ranking(self._options).tolist()
        for tokens, scores, ranking in zip(beams.tokens, beams.scores, rankings, strict=True):
            if ranking == -torch.inf:
                continue
            ids, lprobs = tokens[tokens.ne(PAD)].tolist(), scores[tokens.ne(PAD)].tolist()
            start = lprobs.index(_GIVEN)
            end = start + len(anchor)
            entity = []
            if spelling is not None:
                touches = _OPEN_END.search(self._dictionary.tokenizer.decode(ids[1:start]))
                entity = self._dictionary.spell(spelling if touches else " " + spelling)
            yield Hypothesis(
                tokens=torch.tensor(ids[:start] + entity + ids[end:]),
                score=ranking,
                positional_scores=torch.tensor(lprobs[:start] + [0.0] * len(entity) + lprobs[end:]),
                alignment=None,
            )


def _turned_around(lefts: list[Beams]) -> Beams:
    """Finished left halves in reading order, padded on the left, as one batch for LSTM-R."""
    count = max(len(left.total) for left in lefts)
    width = max(left.tokens.size(-1) for left in lefts)

    def stacked(part: str, fill: float, *shape: int) -> Tensor:
        parts = [getattr(left, part) for left in lefts]
        whole = parts[0].new_full((len(parts), *shape), fill)
        for row, each in zip(whole, parts, strict=True):
            row[tuple(map(slice, each.shape))] = each
        return whole

    tokens = stacked("tokens", PAD, count, width).flip(-1)
    scores = stacked("scores", 0.0, count, width).flip(-1)
    order = tokens.ne(PAD).byte().argsort(dim=-1, stable=True)
    order = order[..., -int(tokens.ne(PAD).sum(-1).max()) :]
    return Beams(
        tokens.gather(-1, order),
        scores.gather(-1, order),
        total=stacked("total", -torch.inf, count),
        length=stacked("length", 1, count),
    )
