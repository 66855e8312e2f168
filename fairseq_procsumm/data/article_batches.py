"""Articles to the tensors of the L/R LSTM."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

from torch import Tensor

from fairseq_procsumm.data.article_rows import Entities
from fairseq_procsumm.data.entity_table import EntityTable
from fairseq_procsumm.data.guides import NO_ROW, GuideBatch, outermost
from fairseq_procsumm.data.tensors import longs, padded
from fairseq_procsumm.data.tokenizers import BOS, EOS, MID, PAD, UNK, Tokenizer
from fairseq_procsumm.records import Entity
from fairseq_procsumm.text import find_phrase, one_line


class SourceBatch(TypedDict):
    src_tokens: Tensor  # (articles, tokens)
    src_lengths: Tensor


class HalfBatch(TypedDict):
    inputs: Tensor  # (articles, tokens)
    targets: Tensor  # the same shape; PAD where there is nothing to predict


class TeacherBatch(TypedDict):
    entity_rows: Tensor
    left: HalfBatch
    right: HalfBatch


def source_batch(tokenizer: Tokenizer, texts: Sequence[str], *, limit: int) -> SourceBatch:
    rows = [[*tokenizer.encode(text)[:limit], EOS] for text in texts]
    return SourceBatch(src_tokens=padded(rows), src_lengths=longs([len(row) for row in rows]))


@dataclass(frozen=True, kw_only=True)
class ArticleBatcher:
    tokenizer: Tokenizer
    entity_table: EntityTable
    max_source_tokens: int
    max_summary_tokens: int
    max_entities: int
    all_entities: bool = False
    shuffle_entities: float = 0.0
    hide_entities: float = 0.0

    def sources(self, texts: Sequence[str]) -> SourceBatch:
        return source_batch(self.tokenizer, texts, limit=self.max_source_tokens)

    def guides(self, entities: Sequence[Entities]) -> GuideBatch:
        kept = [outermost(own) if self.all_entities else own[:1] for own in entities]
        anchors = [list(map(self._anchor, own)) for own in kept]
        return GuideBatch(
            entity_rows=self._entity_rows(entities),
            anchors=[own or [[MID]] for own in anchors],
            spellings=[[entity.text for entity in own] for own in kept],
            lengths=[sum(map(len, own)) for own in anchors],
        )

    def drawn_entities(self, summary: str, entities: Entities, draw: random.Random) -> Entities:
        """Sometimes in another order, so that the model can start from any (section 3.3)."""
        if self.hide_entities and draw.random() < self.hide_entities:
            return ()
        if len(entities) > 1 and draw.random() < self.shuffle_entities:
            return tuple(draw.sample(entities, len(entities)))
        return entities

    def teacher(self, summaries: Sequence[str], entities: Sequence[Entities]) -> TeacherBatch:
        """Split each summary at the first of its entities that it holds (Eq. 9 and 11)."""
        lefts, rights, held = [], [], []
        for summary, candidates in zip(map(one_line, summaries), entities, strict=True):
            present = tuple(
                entity
                for entity in candidates
                if find_phrase(one_line(entity.text), summary) is not None
            )
            guide = present[0] if present else None
            left, right = self._halves(summary, guide)
            anchor = self._anchor(guide)
            # Each is (what is given, what is to be predicted). LSTM-L reads backwards.
            lefts.append((anchor[::-1], [*left[::-1], BOS] if summary else []))
            rights.append(([BOS, *left, *anchor], [*right, EOS] if summary else []))
            held.append(present)
        return TeacherBatch(
            entity_rows=self._entity_rows(held), left=_half(lefts), right=_half(rights)
        )

    def _entity_rows(self, entities: Sequence[Entities]) -> Tensor:
        rows = [self.entity_table.rows(each[: self.max_entities]) for each in entities]
        return padded(rows, fill=NO_ROW)

    def _anchor(self, entity: Entity | None) -> list[int]:
        if entity is None:
            return [MID]
        pieces = self.tokenizer.encode(entity.text)
        if UNK in pieces:
            return self.tokenizer.encode(self.entity_table.stand_in(entity).text)
        return pieces

    def _halves(self, summary: str, guide: Entity | None) -> tuple[list[int], list[int]]:
        if guide is None:  # [MID] goes between the two middle words, or before the first
            words = [] if self.hide_entities else summary.split()
            start = end = len(" ".join(words[: len(words) // 2]))
            rest = summary[end:] if end or not summary else " " + summary
        else:
            name = one_line(guide.text)
            start = find_phrase(name, summary) or 0
            rest = summary[start + len(name) :]
        left, right = self.tokenizer.encode(summary[:start]), self.tokenizer.encode_raw(rest)
        # An over-long summary keeps the tokens nearest to the entity.
        room = self.max_summary_tokens
        kept_left = min(len(left), max(room // 2, room - len(right)))
        return left[len(left) - kept_left :], right[: room - kept_left]


def _half(rows: Sequence[tuple[list[int], list[int]]]) -> HalfBatch:
    return HalfBatch(
        inputs=padded([given + wanted[:-1] for given, wanted in rows]),
        targets=padded([[PAD] * (len(given) - 1) + (wanted or [PAD]) for given, wanted in rows]),
    )
