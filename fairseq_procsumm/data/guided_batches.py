"""Articles to the tensors of guided BART."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import regex
from torch import Tensor

from fairseq_procsumm.data.article_batches import HalfBatch, SourceBatch, TeacherBatch, source_batch
from fairseq_procsumm.data.article_rows import Entities
from fairseq_procsumm.data.guides import NO_ROW, GuideBatch, outermost, shortened
from fairseq_procsumm.data.tensors import padded
from fairseq_procsumm.data.tokenizers import BOS, EOS, PAD, UNK, Tokenizer
from fairseq_procsumm.records import MAX_ENTITY_CHARACTERS, Entity
from fairseq_procsumm.text import find_phrase, one_line

TURN = UNK  # no text has this piece
_WORD = regex.compile(r"\p{Sc}?\w(?:\S*[\w%])?")
_GUIDE_COUNTS = (0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4)
_PHRASE_WORDS = (1, 1, 1, 2, 2, 3)


@dataclass(frozen=True, kw_only=True)
class GuidedBatcher:
    """The encoder reads: <s> entity </s> entity </s> </s> text </s>."""

    tokenizer: Tokenizer
    max_source_tokens: int
    max_summary_tokens: int
    max_entity_tokens: int
    max_guides: int = max(_GUIDE_COUNTS)
    entity_first: bool = False  # the decoder writes: entity, end, TURN, beginning

    def sources(self, texts: Sequence[str]) -> SourceBatch:
        return source_batch(self.tokenizer, texts, limit=self.max_source_tokens)

    def guides(self, entities: Sequence[Entities]) -> GuideBatch:
        kept = list(map(outermost, entities))
        return GuideBatch(
            entity_rows=self._prompts(kept),
            anchors=[list(map(self._anchor, own)) for own in kept],
            spellings=[[entity.text for entity in own] for own in kept],
            lengths=[sum(len(self.tokenizer.encode(e.text)) for e in own) for own in kept],
        )

    def teacher(self, summaries: Sequence[str], entities: Sequence[Entities]) -> TeacherBatch:
        held = [
            outermost(
                e for e in own if find_phrase(one_line(e.text), one_line(summary)) is not None
            )
            for summary, own in zip(summaries, entities, strict=True)
        ]
        rows = [self._written(*pair) for pair in zip(map(one_line, summaries), held, strict=True)]
        nothing = padded([[PAD]] * len(rows))
        return TeacherBatch(
            entity_rows=self._prompts(held),
            left=HalfBatch(inputs=nothing, targets=nothing),
            right=HalfBatch(
                inputs=padded([[EOS, *row] for row in rows]),
                targets=padded([[*row, EOS] if row else [PAD] for row in rows]),
            ),
        )

    def drawn_entities(self, summary: str, entities: Entities, draw: random.Random) -> Entities:
        """For training: some of the summary's entities and other phrases, in any order."""
        words = list(_WORD.finditer(summary := one_line(summary)))
        names, drawn = draw.sample(entities, len(entities)), []
        taken: set[int] = set()
        for _ in range(min(draw.choice(_GUIDE_COUNTS), self.max_guides) if words else 0):
            if names and draw.random() < 0.5:
                text = one_line(names.pop().text)
            else:
                phrase = words[
                    (first := draw.randrange(len(words))) : first + draw.choice(_PHRASE_WORDS)
                ]
                text = summary[phrase[0].start() : phrase[-1].end()]
            start = find_phrase(text, summary)
            span = set() if start is None else set(range(start, start + len(text)))
            if 0 < len(span) <= MAX_ENTITY_CHARACTERS and not span & taken:
                drawn.append(Entity(text))
                taken |= span
        return tuple(drawn)

    def _written(self, summary: str, entities: Entities) -> list[int]:
        encode = self.tokenizer.encode
        if not (self.entity_first and entities):
            return encode(summary)[: self.max_summary_tokens]
        start = find_phrase(one_line(entities[0].text), summary) or 0
        return [*encode(summary[start:]), TURN, *encode(summary[:start])][: self.max_summary_tokens]

    def _anchor(self, entity: Entity) -> list[int]:
        return shortened(self.tokenizer.encode(entity.text), self.max_entity_tokens)

    def _prompts(self, entities: Sequence[Entities]) -> Tensor:
        rows = [[token for each in own for token in (*self._anchor(each), EOS)] for own in entities]
        return padded([[BOS, *row, EOS] for row in rows], fill=NO_ROW)
