"""Summarizes a batch of procedures with fairseq's own search."""

from collections.abc import Iterator
from typing import Any

import torch
from fairseq.sequence_generator import EnsembleModel, SequenceGenerator
from torch import Tensor

from fairseq_procsumm.data.dictionary import TextDictionary
from fairseq_procsumm.data.procedure_batches import SourceBatch, SourceTexts
from fairseq_procsumm.data.tokenizers import EOS
from fairseq_procsumm.evaluation.doubts import CUT_OFF
from fairseq_procsumm.generation.choice import Choice, Chooser
from fairseq_procsumm.models.esgs_encoder import Selection
from fairseq_procsumm.models.memory_decoder import Memory

Hypotheses = list[dict[str, Any]]

# One procedure may be far larger than --batch-size; these bound the decoder's share of it.
_DECODE_ROWS = 64
_DECODE_TOKENS = 6144


class PreEncoded(EnsembleModel):
    """Hands fairseq's search the memories that `ProcedureGenerator` has already made."""

    def forward_encoder(self, net_input: dict[str, Any]) -> list[Memory]:
        return net_input["memories"]


def _selected_names(selection: Selection | None, names: list[str]) -> dict[int, str]:
    """The prior's likeliest entity, for each row that has any."""
    if selection is None:
        return {}
    rows = selection.candidates.row.tolist()
    return {rows[index]: names[index] for index in selection.prior.argsort(stable=True).tolist()}


class ProcedureGenerator:
    """Encodes whole procedures once, then decodes their rows a group at a time."""

    eos = EOS

    def __init__(
        self, search: SequenceGenerator, dictionary: TextDictionary, chooser: Chooser | None
    ) -> None:
        self._search, self._dictionary, self._chooser = search, dictionary, chooser

    @torch.no_grad()
    def generate(
        self, models: list[Any], sample: dict[str, Any], constraints: Tensor | None = None, **_: Any
    ) -> list[Hypotheses]:
        sources: SourceBatch = sample["net_input"]
        tokens, lengths = sources["src_tokens"], sources["src_lengths"]
        encodings = [model.encoder(tokens, sources["procedures"]) for model in models]
        entities = _selected_names(encodings[0].selection, sources["procedures"]["candidates"])
        found: dict[int, Hypotheses] = {}
        for group in self._groups(lengths.tolist()):
            rows = torch.tensor(group, device=tokens.device)
            ranked = self._searched(
                models,
                tokens[rows, : int(lengths[rows].max())],
                [each.memory.select(rows) for each in encodings],
                None if constraints is None else constraints[rows],
            )
            for row, hypotheses in zip(group, ranked, strict=True):
                found[row] = [each | {"entity": entities.get(row)} for each in hypotheses]
        if self._chooser is None:
            return [found[row] for row in range(len(tokens))]
        rows_left = ((found[row], int(length)) for row, length in enumerate(lengths))
        return [
            ranked
            for texts in sources["procedures"]["texts"]
            for ranked in self._checked(self._chooser, texts, [next(rows_left) for _ in texts.rows])
        ]

    def _searched(
        self, models: list[Any], tokens: Tensor, memories: list[Memory], constraints: Tensor | None
    ) -> list[Hypotheses]:
        search = self._search
        # Constraints, a language model and other models of an ensemble speak in whole tokens.
        is_alone = len(models) == 1 and constraints is None and search.lm_model is None
        shortlist = models[0].decoder.shortlist(tokens) if is_alone else None
        search.vocab_size = len(self._dictionary) if shortlist is None else shortlist.tokens.size(1)
        memories = [memory._replace(shortlist=shortlist) for memory in memories]
        sample = {"net_input": {"src_tokens": tokens, "memories": memories}}
        ranked = search.generate(models, sample, constraints=constraints)
        if shortlist is None:
            return ranked
        return [
            [each | {"tokens": own[each["tokens"]]} for each in hypotheses]
            for own, hypotheses in zip(shortlist.tokens, ranked, strict=True)
        ]

    def _checked(
        self, chooser: Chooser, texts: SourceTexts, rows: list[tuple[Hypotheses, int]]
    ) -> Iterator[Hypotheses]:
        """rows: each one's hypotheses and source length. Hypotheses gain "doubts"."""
        found = [
            [self._choice(each["tokens"], rank, length) for rank, each in enumerate(hypotheses)]
            for hypotheses, length in rows
        ]
        for ranked, (own, _) in zip(chooser(texts.title, texts.rows, found), rows, strict=True):
            yield [self._hypothesis(choice, own) for choice in ranked]

    def _choice(self, tokens: Tensor, rank: int, source_length: int) -> Choice:
        limit = min(self._length_limit(source_length), self._search.max_len - 1)
        return Choice(self._dictionary.string(tokens), (CUT_OFF,) * (len(tokens) > limit), rank)

    def _hypothesis(self, choice: Choice, found: Hypotheses) -> dict[str, Any]:
        hypothesis = {**found[choice.rank or 0], "doubts": choice.doubts}
        if self._dictionary.string(hypothesis["tokens"]) != choice.text:
            # The search did not write these tokens, so they have no score.
            tokens = self._dictionary.encode_line(choice.text).long()
            scores = torch.full(tokens.shape, torch.nan)
            hypothesis |= {
                "tokens": tokens,
                "score": scores[0].clone(),
                "positional_scores": scores,
            }
        return hypothesis

    def _length_limit(self, source_length: int) -> int:
        return int(self._search.max_len_a * source_length + self._search.max_len_b)

    def _groups(self, lengths: list[int]) -> Iterator[list[int]]:
        """fairseq takes --max-len-a from a batch's longest source, so equal limits go together."""
        group: list[int] = []
        for row in sorted(range(len(lengths)), key=lengths.__getitem__):
            if group and (
                len(group) == _DECODE_ROWS
                or (len(group) + 1) * lengths[row] > _DECODE_TOKENS
                or self._length_limit(lengths[row]) != self._length_limit(lengths[group[0]])
            ):
                yield group
                group = []
            group.append(row)
        yield group
