"""Summarizes a batch of procedures with fairseq's own search."""

from collections.abc import Iterator
from typing import Any

import torch
from fairseq.sequence_generator import EnsembleModel, SequenceGenerator
from torch import Tensor

from fairseq_procsumm.data.procedure_batches import SourceBatch
from fairseq_procsumm.data.tokenizers import EOS
from fairseq_procsumm.models.memory_decoder import Memory

# One procedure may be far larger than --batch-size; these bound the decoder's share of it.
_DECODE_ROWS = 64
_DECODE_TOKENS = 16_384


class PreEncoded(EnsembleModel):
    """Hands fairseq's search the memories that `ProcedureGenerator` has already made."""

    def forward_encoder(self, net_input: dict[str, Any]) -> list[Memory]:
        return net_input["memories"]


class ProcedureGenerator:
    """Encodes whole procedures once, then decodes their rows a group at a time."""

    eos = EOS

    def __init__(self, search: SequenceGenerator) -> None:
        self._search = search

    @torch.no_grad()
    def generate(
        self, models: list[Any], sample: dict[str, Any], constraints: Tensor | None = None, **_: Any
    ) -> list[list[dict[str, Any]]]:
        sources: SourceBatch = sample["net_input"]
        tokens, lengths = sources["src_tokens"], sources["src_lengths"]
        memories = [model.encoder(tokens, sources["procedures"]).memory for model in models]
        found: dict[int, list[dict[str, Any]]] = {}
        for group in self._groups(lengths.tolist()):
            rows = torch.tensor(group, device=tokens.device)
            net_input = {
                "src_tokens": tokens[rows, : int(lengths[rows].max())],
                "memories": [memory.select(rows) for memory in memories],
            }
            own = None if constraints is None else constraints[rows]
            ranked = self._search.generate(models, {"net_input": net_input}, constraints=own)
            found.update(zip(group, ranked, strict=True))
        return [found[row] for row in range(len(tokens))]

    def _groups(self, lengths: list[int]) -> Iterator[list[int]]:
        """fairseq takes --max-len-a from a batch's longest source, so equal limits go together."""
        slope, base = self._search.max_len_a, self._search.max_len_b
        group: list[int] = []
        for row in sorted(range(len(lengths)), key=lengths.__getitem__):
            if group and (
                len(group) == _DECODE_ROWS
                or (len(group) + 1) * lengths[row] > _DECODE_TOKENS
                or int(slope * lengths[row] + base) != int(slope * lengths[group[0]] + base)
            ):
                yield group
                group = []
            group.append(row)
        yield group
