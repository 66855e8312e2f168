"""Procedures to the tensors of ESGS."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypedDict

from torch import Tensor

from fairseq_procsumm.data.procedure_graph import GraphBatch, build_graph
from fairseq_procsumm.data.tensors import longs, padded
from fairseq_procsumm.data.tokenizers import BOS, EOS, PAD, Tokenizer
from fairseq_procsumm.names import STEP_VIEW
from fairseq_procsumm.records import Procedure
from fairseq_procsumm.text import entity_key, find_phrase

NOT_POOLED = -1

# A run of tokens, and the vector that it is pooled into.
Part = tuple[list[int], int]
# What the encoder reads in one go, without its <s>.
Passage = list[Part]
_END: Part = ([EOS], NOT_POOLED)


class TextBatch(TypedDict):
    """Passages end to end, and how to pool their tokens into `count` vectors."""

    tokens: Tensor  # (tokens,)
    lengths: Tensor  # (passages,)
    pooled_into: Tensor  # (tokens,)
    count: int


@dataclass(frozen=True)
class SourceTexts:
    """What one procedure's summaries are checked against."""

    title: str | None
    rows: tuple[str, ...]


class ProcedureBatch(TypedDict):
    texts: list[SourceTexts]
    steps: TextBatch  # the tokens of `src_tokens`; a vector for each step
    strings: TextBatch  # a vector for each distinct entity or state
    graph: GraphBatch
    candidates: list[str]  # the name of each candidate entity


class SourceBatch(TypedDict):
    src_tokens: Tensor  # (rows, tokens)
    src_lengths: Tensor
    procedures: ProcedureBatch


class TeacherBatch(TypedDict):
    prev_output_tokens: Tensor  # (rows, tokens)
    targets: Tensor  # the same shape; a row without a summary is all PAD
    summaries: TextBatch  # for the posterior
    named: Tensor  # (candidates,): whether the row's summary holds the entity


def even_limit(lengths: Sequence[int], *, total: int) -> int:
    """The largest limit on each length that keeps their sum within `total`; at least 1."""
    remaining = total
    for place, length in enumerate(sorted(lengths)):
        share = remaining // (len(lengths) - place)
        if length > share:
            return max(share, 1)
        remaining -= length
    return max(lengths)


@dataclass(frozen=True, kw_only=True)
class ProcedureBatcher:
    tokenizer: Tokenizer
    view: str
    positions: int  # the most tokens that the encoder reads in one go
    max_step_tokens: int
    max_procedure_tokens: int
    max_summary_tokens: int
    with_neighbours: bool
    pool_first: bool
    entity_window: int
    with_title: bool = True

    @property
    def title_limit(self) -> int:
        return self.positions // 8

    @property
    def step_limit(self) -> int:
        room = self.positions - self.title_limit - 2
        return min(self.max_step_tokens, room // (3 if self.with_neighbours else 1) - 1)

    @property
    def summary_limit(self) -> int:
        return min(self.max_summary_tokens, self.positions - 2)

    def sources(self, procedures: Sequence[Procedure]) -> SourceBatch:
        by_step = self.view == STEP_VIEW
        rows: list[list[Passage]] = []
        first = 0
        for procedure in procedures:
            title = self.tokenizer.encode((self.with_title and procedure.title) or "")
            title = title[: self.title_limit]
            head = [(title, NOT_POOLED), _END] if title else []
            steps = [self.tokenizer.encode(s.text)[: self.step_limit] for s in procedure.steps]
            rows += (self._step_rows if by_step else self._global_row)(head, steps, first)
            first += len(steps)
        tokens = [[token for passage in row for token in _tokens(passage)] for row in rows]
        graph, strings = build_graph(procedures, row_per_step=by_step, window=self.entity_window)
        return SourceBatch(
            src_tokens=padded(tokens),
            src_lengths=longs([len(row) for row in tokens]),
            procedures=ProcedureBatch(
                texts=[self._source_texts(procedure) for procedure in procedures],
                steps=self._texts([passage for row in rows for passage in row], count=first),
                strings=self._each(self.tokenizer.encode(s)[: self.positions - 2] for s in strings),
                graph=graph,
                candidates=[strings[index] for index in graph["candidates"][1].tolist()],
            ),
        )

    def summaries(self, procedures: Sequence[Procedure]) -> list[str | None]:
        if self.view == STEP_VIEW:
            return [step.summary for procedure in procedures for step in procedure.steps]
        return [procedure.summary for procedure in procedures]

    def teacher(self, procedures: Sequence[Procedure]) -> TeacherBatch:
        summaries = self.summaries(procedures)
        graph, strings = build_graph(procedures, row_per_step=self.view == STEP_VIEW, window=0)
        named = [
            find_phrase(entity_key(strings[string]), (summaries[row] or "").casefold()) is not None
            for row, string in graph["candidates"].T.tolist()
        ]
        rows = [self.tokenizer.encode(text or "")[: self.summary_limit] for text in summaries]
        return TeacherBatch(
            prev_output_tokens=padded([[EOS, *row] for row in rows]),
            targets=padded([[*row, EOS] if row else [PAD] for row in rows]),
            summaries=self._each(rows),
            named=longs(named).bool(),
        )

    def _source_texts(self, procedure: Procedure) -> SourceTexts:
        texts = tuple(step.text for step in procedure.steps)
        rows = texts if self.view == STEP_VIEW else ("\n".join(texts),)
        return SourceTexts(procedure.title if self.with_title else None, rows)

    def _step_rows(self, head: Passage, steps: list[list[int]], first: int) -> list[list[Passage]]:
        """<s> title </s> step </s>, and for BART+CTX then: previous </s> next </s>."""
        rows = []
        for place, step in enumerate(steps):
            passage = [*head, (step, first + place), _END]
            for other in (place - 1, place + 1) if self.with_neighbours else ():
                passage += [(steps[other] if 0 <= other < len(steps) else [], NOT_POOLED), _END]
            rows.append([passage])
        return rows

    def _global_row(self, head: Passage, steps: list[list[int]], first: int) -> list[list[Passage]]:
        """Whole steps, in as few passages as hold them. Past the limit, long steps lose most."""
        limit = even_limit([len(step) for step in steps], total=self.max_procedure_tokens)
        passages, used = [list(head)], len(_tokens(head))
        for number, step in enumerate((step[:limit] for step in steps), first):
            if used + len(step) + 1 > self.positions:
                passages.append([])
                used = 1
            passages[-1].append((step, number))
            used += len(step)
        return [[[*passage, _END] for passage in passages]]

    def _each(self, texts: Iterable[list[int]]) -> TextBatch:
        passages = [[(tokens, number), _END] for number, tokens in enumerate(texts)]
        return self._texts(passages, count=len(passages))

    def _texts(self, passages: Sequence[Passage], *, count: int) -> TextBatch:
        tokens = [_tokens(passage) for passage in passages]
        return TextBatch(
            tokens=longs([token for row in tokens for token in row]),
            lengths=longs([len(row) for row in tokens]),
            pooled_into=longs([into for passage in passages for into in self._pooling(passage)]),
            count=count,
        )

    def _pooling(self, passage: Passage) -> list[int]:
        if not self.pool_first:
            return [NOT_POOLED, *(into for tokens, into in passage for _ in tokens)]
        # <s> stands for the passage's first step (Eq. 2); later steps have their first token.
        pooling = [NOT_POOLED]
        for tokens, into in passage:
            start = len(pooling)
            pooling += [NOT_POOLED] * len(tokens)
            if into != NOT_POOLED:
                pooling[0 if pooling[0] == NOT_POOLED else start] = into
        return pooling


def _tokens(passage: Passage) -> list[int]:
    return [BOS, *(token for tokens, _ in passage for token in tokens)]
