"""Writes a headline that holds its guiding entities.

The L/R LSTM writes outwards from the first: left with LSTM-L, then right with LSTM-R. Guided BART
has no left half. Any other entity gets a slot, which the search must fill.
"""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any, TypedDict

import torch
from torch import Tensor

from fairseq_procsumm.data.article_batches import SourceBatch
from fairseq_procsumm.data.dictionary import TextDictionary
from fairseq_procsumm.data.guided_batches import TURN
from fairseq_procsumm.data.guides import GuideBatch
from fairseq_procsumm.data.tensors import padded
from fairseq_procsumm.data.tokenizers import BOS, EOS, PAD
from fairseq_procsumm.generation.half_search import Beams, Rules, search_half
from fairseq_procsumm.generation.lstm_reader import LstmReader
from fairseq_procsumm.generation.options import SearchOptions
from fairseq_procsumm.generation.slots import UNMARKED, Slots
from fairseq_procsumm.models.guided_bart import GuidedBart
from fairseq_procsumm.models.lr_lstm import LrLstm
from fairseq_procsumm.modules.shortlist import Shortlist
from fairseq_procsumm.text import is_word_character

logger = logging.getLogger(__name__)

ENTITY_DEBT = 2.0
# Text that ends like this touches the entity after it: "anti-Taliban", "(Oslo)".
_OPEN_END = re.compile(r"""(?:\w[-/]|[(\[“‘]|(?:^|\s)["'])$""")

Marked = tuple[int, int]  # a mark and a token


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
        pieces = self._tokenizer.piece_texts()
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
        model, limit = self._model, self._limits(sources, guides)
        if isinstance(model, GuidedBart):
            wholes = self._bart_headlines(model, sources, guides, limit)
        else:
            wholes = self._lstm_headlines(model, sources, guides, limit)
        return [
            list(self._hypotheses(*pair)) for pair in zip(wholes, guides["spellings"], strict=True)
        ]

    def _bart_headlines(
        self, model: GuidedBart, sources: SourceBatch, guides: GuideBatch, limit: Tensor
    ) -> list[Beams]:
        tokens, prompts = sources["src_tokens"], guides["entity_rows"].to(limit.device)
        shortlist = model.decoder.shortlist(torch.cat([prompts, tokens], dim=1))
        memory = model.encode(tokens, prompts)._replace(shortlist=shortlist)
        reader = model.decoder.reader(memory, memory.owners, torch.full_like(tokens[:, :1], EOS))
        anchors, limit = guides["anchors"], limit.clamp(max=model.max_summary_tokens)
        if shortlist is not None:
            anchors = [[shortlist.columns_of(n, a) for a in own] for n, own in enumerate(anchors)]
        turns = [model.batcher.entity_first and bool(own) for own in anchors]
        anchors = [[*own, *[[TURN]] * turn] for own, turn in zip(anchors, turns, strict=True)]
        rules = replace(
            self._last_rules(guides, anchors, limit + limit.new_tensor(turns), shortlist),
            opens_with_entity=limit.new_tensor(turns, dtype=torch.bool),
        )
        start = _beginning([[BOS]] * len(limit), mark=UNMARKED, device=limit.device)
        wholes = search_half(start, reader, rules, self._options)
        if shortlist is not None:
            pairs = zip(wholes, shortlist.tokens, strict=True)
            wholes = [beams._replace(tokens=own[beams.tokens]) for beams, own in pairs]
        return wholes

    def _lstm_headlines(
        self, model: LrLstm, sources: SourceBatch, guides: GuideBatch, limit: Tensor
    ) -> list[Beams]:
        encoded = model.encode(**sources, rows=guides["entity_rows"].to(limit.device))
        lefts = _turned_around(self._left_halves(model, encoded, guides, limit))
        given = lefts.tokens.masked_fill(lefts.total.isinf()[..., None], PAD)
        reader = LstmReader(model, model.right, encoded, given)
        rules = self._last_rules(guides, guides["anchors"], limit)
        return search_half(lefts, reader, rules, self._options)

    def _last_rules(
        self,
        guides: GuideBatch,
        anchors: list[list[list[int]]],
        limit: Tensor,
        shortlist: Shortlist | None = None,
    ) -> Rules:
        def forbidden(allowed: Tensor) -> Tensor:
            own = allowed if shortlist is None else allowed[shortlist.tokens]
            return _as_scores(own.to(limit.device)).expand(len(limit), -1)

        # An entity stays whole words. [MID] stands between words.
        has_entity = limit.new_tensor(list(map(bool, guides["spellings"])), dtype=torch.bool)
        after = forbidden(self._begins_no_word), forbidden(self._begins_with_space)
        return Rules(  # lengths count the start symbol too
            end=EOS,
            forbidden=forbidden(self._allowed),
            forbidden_after_entity=torch.where(has_entity[:, None], *after),
            min_length=self._options.min_len + 1,
            max_length=limit + 1,
            slots=Slots.of(anchors, limit.device),
            is_last_half=True,
            debt=self._debt,
        )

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
        forbidden = _as_scores(self._allowed.to(limit.device)).expand(len(limit), -1)
        rules = Rules(
            end=BOS,
            forbidden=forbidden,
            forbidden_after_entity=forbidden,
            min_length=0,
            max_length=limit,
            slots=Slots.of(anchors, limit.device),
            is_last_half=False,
            debt=self._debt,
        )
        reader = LstmReader(model, model.left, encoded, start.tokens)
        return search_half(start, reader, rules, self._options)

    def _hypotheses(self, beams: Beams, spellings: list[str]) -> Iterator[Hypothesis]:
        present = beams.tokens.ne(PAD)
        all_scores = beams.scores[present].cpu().split(present.sum(1).tolist())
        parts = (
            part.tolist() for part in (beams.marks, beams.tokens, beams.ranking(self._options))
        )
        for marks, tokens, ranking, scores in zip(*parts, all_scores, strict=True):
            if ranking > -torch.inf:
                written = [pair for pair in zip(marks, tokens, strict=True) if pair[1] != PAD]
                text = self._text(_in_reading_order(written[1:-1], len(spellings)), spellings)
                yield Hypothesis(
                    tokens=torch.tensor([BOS, *self._dictionary.spell(text), EOS]),
                    score=ranking,
                    positional_scores=scores,
                    alignment=None,
                )

    def _text(self, written: list[Marked], spellings: list[str]) -> str:
        """Each entity's own spelling, as whole words, where the decoders read its anchor."""
        text, follows_entity = "", False
        for mark, run in groupby(written, key=lambda pair: pair[0]):
            if mark == UNMARKED:
                part = self._tokenizer.decode([token for _, token in run])
                text += " " * (follows_entity and is_word_character(part[:1])) + part
            elif spellings:  # otherwise it is [MID]
                touches = not follows_entity and (text.endswith(" ") or _OPEN_END.search(text))
                text += " " * (not touches) + spellings[mark - 1]
            follows_entity = mark != UNMARKED
        return text


def _as_scores(allowed: Tensor) -> Tensor:
    return torch.where(allowed, 0.0, -torch.inf)


def _in_reading_order(written: list[Marked], entities: int) -> list[Marked]:
    """Where there is a turn, which has the slot after the entities', the beginning follows it."""
    if (turn := (entities + 1, TURN)) not in written:
        return written
    return written[written.index(turn) + 1 :] + written[: written.index(turn)]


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
