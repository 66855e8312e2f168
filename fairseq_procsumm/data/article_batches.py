"""Articles to the tensors of the L/R LSTM."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

from torch import Tensor

from fairseq_procsumm.data.article_rows import Entities
from fairseq_procsumm.data.entity_table import EntityTable
from fairseq_procsumm.data.tensors import longs, padded
from fairseq_procsumm.data.tokenizers import BOS, EOS, MID, PAD, UNK, Tokenizer
from fairseq_procsumm.records import Entity
from fairseq_procsumm.text import find_phrase, one_line


class SourceBatch(TypedDict):
    src_tokens: Tensor  # (articles, tokens)
    src_lengths: Tensor


class GuideBatch(TypedDict):
    entity_rows: Tensor  # (articles, entities), rows of the entity table; -1 pads
    anchors: list[list[int]]  # what the decoders read in place of the guiding entity
    spellings: list[str | None]  # the guiding entity as given; None for [MID]


class HalfBatch(TypedDict):
    inputs: Tensor  # (articles, tokens)
    targets: Tensor  # the same shape; PAD where there is nothing to predict


class TeacherBatch(TypedDict):
    entity_rows: Tensor
    left: HalfBatch
    right: HalfBatch


@dataclass(frozen=True, kw_only=True)
class ArticleBatcher:
    tokenizer: Tokenizer
    entity_table: EntityTable
    max_source_tokens: int
    max_summary_tokens: int
    max_entities: int

    def sources(self, texts: Sequence[str]) -> SourceBatch:
        rows = [[*self.tokenizer.encode(text)[: self.max_source_tokens], EOS] for text in texts]
        return SourceBatch(src_tokens=padded(rows), src_lengths=longs([len(row) for row in rows]))

    def guides(self, entities: Sequence[Entities]) -> GuideBatch:
        first = [each[0] if each else None for each in entities]
        return GuideBatch(
            entity_rows=self._entity_rows(entities),
            anchors=[self._anchor(entity) for entity in first],
            spellings=[entity.text if entity else None for entity in first],
        )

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
        return padded(rows, fill=-1)

    def _anchor(self, entity: Entity | None) -> list[int]:
        if entity is None:
            return [MID]
        pieces = self.tokenizer.encode(entity.text)
        if UNK in pieces:
            return self.tokenizer.encode(self.entity_table.stand_in(entity).text)
        return pieces

    def _halves(self, summary: str, guide: Entity | None) -> tuple[list[int], list[int]]:
        if guide is None:  # [MID] goes between the two middle words
            words = summary.split()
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
