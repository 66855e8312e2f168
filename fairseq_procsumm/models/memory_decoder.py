"""BART's decoder as fairseq's generator drives it, over a memory of any vectors."""

from typing import Any, NamedTuple

import torch
from fairseq.models import FairseqIncrementalDecoder
from torch import Tensor

from fairseq_procsumm.data.dictionary import TextDictionary
from fairseq_procsumm.data.tokenizers import BOS, PAD
from fairseq_procsumm.modules.bart import BartDecoder, LayerCache
from fairseq_procsumm.modules.packing import Packing

EMPTY = -1


class Memory(NamedTuple):
    """What cross-attention sees. Its order does not matter, so vectors stay packed."""

    vectors: Tensor  # (vectors, width)
    slots: Tensor  # (rows, slots): indices into `vectors`, or EMPTY
    owners: Tensor  # (hypotheses,): the row of each

    @classmethod
    def of_tokens(cls, vectors: Tensor, present: Tensor) -> "Memory":
        slots = (present.flatten().cumsum(0) - 1).view_as(present).masked_fill(~present, EMPTY)
        return cls(vectors, slots, torch.arange(len(slots), device=slots.device))

    def appended(self, vectors: Tensor, row: Tensor) -> "Memory":
        """With each of `vectors` added to its `row`, which is sorted."""
        counts = torch.bincount(row, minlength=len(self.slots))
        added = Memory.of_tokens(vectors, Packing.from_lengths(counts).present).slots
        added = torch.where(added == EMPTY, EMPTY, added + len(self.vectors))
        joined = torch.cat([self.vectors, vectors.to(self.vectors.dtype)])
        return Memory(joined, torch.cat([self.slots, added], dim=1), self.owners)

    def select(self, hypotheses: Tensor) -> "Memory":
        return self._replace(owners=self.owners[hypotheses])


class MemoryDecoder(FairseqIncrementalDecoder):
    """BART starts every output with </s> <s>. The <s> is added here and is never predicted."""

    def __init__(self, bart: BartDecoder, dictionary: TextDictionary) -> None:
        super().__init__(dictionary)
        self.bart = bart
        # The model's vocabulary may be padded past the tokenizer's.
        self._words = len(dictionary)
        self._never = [i for i in dictionary.tokenizer.reserved if i != dictionary.eos()]

    def max_positions(self) -> int:
        return self.bart.shape.positions - 1

    def logits(self, features: Tensor) -> Tensor:
        return self.bart.logits(features)[..., : self._words]

    def teach(self, prev_output_tokens: Tensor, memory: Memory) -> Tensor:
        """Packed features: one for each token of `prev_output_tokens` that is not padding."""
        tokens = _with_start(prev_output_tokens)
        present = tokens.ne(PAD)
        features, _ = self.bart(tokens, present, self.begin(memory, memory.owners))
        return features[present.nonzero()[:, 1] > 0]

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: Memory,
        incremental_state: dict[str, Any] | None = None,
    ) -> tuple[Tensor, dict[str, Any]]:
        if incremental_state is None:
            logits = self.logits(self.teach(prev_output_tokens, encoder_out))
            return Packing(prev_output_tokens.ne(PAD)).pad(logits), {"attn": None}
        state, rows = incremental_state, encoder_out.owners.unique_consecutive()
        if not state:
            tokens, caches = _with_start(prev_output_tokens), self.begin(encoder_out, rows)
        else:
            tokens, caches = prev_output_tokens[:, -1:], state["caches"]
            if len(rows) < len(state["rows"]):  # fairseq has dropped finished rows
                kept = torch.isin(state["rows"], rows).nonzero()[:, 0]
                caches = [LayerCache(each.memory.select(kept), each.past) for each in caches]
        features, caches = self.bart(tokens, torch.ones_like(tokens, dtype=torch.bool), caches)
        state.update(caches=caches, rows=rows)
        last = features.view(*tokens.shape, -1)[:, -1]
        return self.logits(last)[:, None], {"attn": None, "never": self._never}

    def get_normalized_probs(
        self, net_output: tuple, log_probs: bool, sample: Any = None
    ) -> Tensor:
        logits, extra = net_output
        lprobs = logits.float().log_softmax(-1)
        if extra and "never" in extra:
            lprobs[..., extra["never"]] = -torch.inf
        return lprobs if log_probs else lprobs.exp()

    def reorder_incremental_state_scripting(self, state: dict[str, Any], order: Tensor) -> None:
        caches = state["caches"]
        state["caches"] = [LayerCache(each.memory, each.past.select(order)) for each in caches]

    def begin(self, memory: Memory, rows: Tensor) -> list[LayerCache]:
        slots = memory.slots[rows]
        slots = slots[:, slots.ne(EMPTY).any(0)]
        packing = Packing(slots.ne(EMPTY))
        return self.bart.begin(memory.vectors.index_select(0, packing.pack(slots)), packing)


def _with_start(tokens: Tensor) -> Tensor:
    return torch.cat([tokens[:, :1], torch.full_like(tokens[:, :1], BOS), tokens[:, 1:]], dim=1)
