"""Writes a headline that holds its guiding entities.

The L/R LSTM writes outwards from the first: left with LSTM-L, then right with LSTM-R. Guided BART
has no left half. Any other entity gets a slot, which the search must fill.
"""

import logging
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any, TypedDict

import torch
from torch import Tensor

from fairseq_procsumm.data.article_batches import SourceBatch
from fairseq_procsumm.data.dictionary import TextDictionary
from fairseq_procsumm.data.guides import GuideBatch
from fairseq_procsumm.data.tensors import padded
from fairseq_procsumm.data.tokenizers import BOS, EOS, PAD
from fairseq_procsumm.generation.half_search import Beams, Reader, Rules, search_half
from fairseq_procsumm.generation.options import SearchOptions
from fairseq_procsumm.generation.readers import BartReader, LstmReader
from fairseq_procsumm.generation.slots import UNMARKED, Slots
from fairseq_procsumm.models.guided_bart import GuidedBart
from fairseq_procsumm.models.lr_lstm import LrLstm
from fairseq_procsumm.text import is_word_character

logger = logging.getLogger(__name__)

ENTITY_DEBT = 2.0
# Text that ends like this touches the entity after it: "anti-Taliban", "(Oslo)".
_OPEN_END = re.compile(r"""(?:\w[-/]|[(\[“‘]|(?:^|\s)["'])$""")


class Hypothesis(TypedDict):
    """What fairseq's commands expect of a generator."""

    tokens: Tensor
    score: float
    positional_scores: Tensor
    alignment: None


class MiddleOutGenerator:
    eos = EOS

    def __init__(
        self,
        model: LrLstm | GuidedBart,
        dictionary: TextDictionary,
        options: SearchOptions,
        *,
        entity_debt: float = ENTITY_DEBT,
    ) -> None:
        """dictionary: the one that fairseq prints with. Guided BART has a tokenizer of its own."""
        self._model, self._dictionary, self._options = model, dictionary, options
        self._debt = entity_debt
        self._tokenizer = model.tokenizer if isinstance(model, GuidedBart) else dictionary.tokenizer
        pieces = [self._tokenizer.decode([piece]) for piece in range(len(self._tokenizer.pieces))]
        # A piece that is only part of a character decodes as U+FFFD.
        self._allowed = torch.tensor([p.isprintable() and "\ufffd" not in p for p in pieces])
        self._allowed[self._tokenizer.reserved] = False
        self._begins_no_word = torch.tensor([not is_word_character(p[:1]) for p in pieces])
        self._begins_with_space = torch.tensor([piece.startswith(" ") for piece in pieces])

    @torch.no_grad()
    def generate(self, models: Any, sample: dict[str, Any], **_: Any) -> list[list[Hypothesis]]:
        """Each article's hypotheses, best first."""
        sources: SourceBatch = sample["net_input"]
        guides: GuideBatch = sample["guides"]
        model, options, device = self._model, self._options, sources["src_tokens"].device
        limit, rows = self._limits(sources, guides), guides["entity_rows"].to(device)
        reader: Reader
        if isinstance(model, GuidedBart):
            beams = _beginning([[BOS]] * len(limit), mark=UNMARKED, device=device)
            reader = BartReader(model, model.encode(sources["src_tokens"], rows))
            limit = limit.clamp(max=model.max_summary_tokens)
        else:
            encoded = model.encode(**sources, rows=rows)
            beams = _turned_around(self._left_halves(model, encoded, guides, limit))
            reader = LstmReader(model, model.right, encoded, beams.tokens)

        # An entity stays whole words. [MID] stands between words.
        has_entity = torch.tensor(list(map(bool, guides["spellings"])))[:, None]
        after = torch.where(has_entity, self._begins_no_word, self._begins_with_space)
        rules = Rules(  # lengths count the start symbol too
            end=EOS,
            allowed=self._allowed.to(device),
            allowed_after_entity=after.to(device),
            min_length=options.min_len + 1,
            max_length=limit + 1,
            slots=Slots.of(guides["anchors"], device),
            is_last_half=True,
            debt=self._debt,
        )
        wholes = search_half(beams, reader, rules, options)
        return [
            list(self._hypotheses(*pair)) for pair in zip(wholes, guides["spellings"], strict=True)
        ]

    def _limits(self, sources: SourceBatch, guides: GuideBatch) -> Tensor:
        """The most tokens that the decoders may read. They read a long entity in part."""
        options, lengths = self._options, sources["src_lengths"]
        limit = (options.max_len_a * lengths.double() + options.max_len_b).long()
        needed = lengths.new_tensor(guides["lengths"])
        if too_long := int((needed > limit).sum()):
            logger.warning(
                f"{too_long:,} headlines pass the length limit, since their entities are kept whole"
            )
        read = lengths.new_tensor([sum(map(len, own)) for own in guides["anchors"]])
        return limit - (needed - read).clamp(min=0)

    def _left_halves(
        self, model: LrLstm, encoded: Any, guides: GuideBatch, limit: Tensor
    ) -> list[Beams]:
        anchors = [[anchor[::-1] for anchor in own] for own in guides["anchors"]]
        start = _beginning([own[0] for own in anchors], mark=1, device=limit.device)
        has_entity = limit.new_tensor(list(map(bool, guides["spellings"])))
        start = start._replace(length=start.length * has_entity[:, None])  # [MID] is no word
        allowed = self._allowed.to(limit.device)
        rules = Rules(
            end=BOS,
            allowed=allowed,
            allowed_after_entity=allowed.expand(len(limit), -1),
            min_length=0,
            max_length=limit,
            slots=Slots.of(anchors, limit.device),
            is_last_half=False,
            debt=self._debt,
        )
        reader = LstmReader(model, model.left, encoded, start.tokens)
        return search_half(start, reader, rules, self._options)

    def _hypotheses(self, beams: Beams, spellings: list[str]) -> Iterator[Hypothesis]:
        rankings = beams.ranking(self._options).tolist()
        for tokens, scores, marks, ranking in zip(*beams[:3], rankings, strict=True):
            if ranking > -torch.inf:
                present = tokens.ne(PAD)
                text = self._text(
                    tokens[present][1:-1].tolist(), marks[present][1:-1].tolist(), spellings
                )
                yield Hypothesis(
                    tokens=torch.tensor([BOS, *self._dictionary.spell(text), EOS]),
                    score=ranking,
                    positional_scores=scores[present].cpu(),
                    alignment=None,
                )

    def _text(self, tokens: list[int], marks: list[int], spellings: list[str]) -> str:
        """Each entity's own spelling, as whole words, where the decoders read its anchor."""
        text, follows_entity = "", False
        for mark, run in groupby(zip(marks, tokens, strict=True), key=lambda pair: pair[0]):
            if mark == UNMARKED:
                part = self._tokenizer.decode([token for _, token in run])
                text += " " * (follows_entity and is_word_character(part[:1])) + part
            elif spellings:  # otherwise it is [MID]
                touches = not follows_entity and (text.endswith(" ") or _OPEN_END.search(text))
                text += " " * (not touches) + spellings[mark - 1]
            follows_entity = mark != UNMARKED
        return text


def _beginning(rows: list[list[int]], *, mark: int, device: torch.device) -> Beams:
    tokens = padded(rows, left=True).to(device)[:, None]
    scores, present = torch.zeros(tokens.shape, device=device), tokens.ne(PAD)
    return Beams(tokens, scores, present * mark, scores[..., 0], present.sum(-1))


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
    order = tokens.ne(PAD).byte().argsort(dim=-1, stable=True)
    order = order[..., -int(tokens.ne(PAD).sum(-1).max()) :]
    return Beams(
        tokens.gather(-1, order),
        stacked("scores", 0.0, count, width).flip(-1).gather(-1, order),
        stacked("marks", UNMARKED, count, width).flip(-1).gather(-1, order),
        total=stacked("total", -torch.inf, count),
        length=stacked("length", 1, count),
    )
