"""BART's decoder as fairseq's generator drives it, over a memory of any vectors."""

from typing import Any, NamedTuple

import torch
from fairseq.models import FairseqIncrementalDecoder
from torch import Tensor

from fairseq_procsumm.data.dictionary import TextDictionary
from fairseq_procsumm.data.tokenizers import BOS, PAD
from fairseq_procsumm.modules.attention import Rows
from fairseq_procsumm.modules.bart import BartDecoder
from fairseq_procsumm.modules.bart_search import BartReader
from fairseq_procsumm.modules.packing import Packing
from fairseq_procsumm.modules.shortlist import Shortlist, Shortlister

EMPTY = -1


class Memory(NamedTuple):
    """What cross-attention sees. Its order does not matter, so vectors stay packed."""

    vectors: Tensor  # (vectors, width)
    slots: Tensor  # (rows, slots): indices into `vectors`, or EMPTY
    owners: Tensor  # (hypotheses,): the row of each
    shortlist: Shortlist | None = None  # for a search: a row for each distinct owner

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
        self._shortlister: Shortlister | None = None

    def max_positions(self) -> int:
        return self.bart.shape.positions - 1

    def logits(self, features: Tensor) -> Tensor:
        return self.bart.logits(features)[..., : self._words]

    def teach(self, prev_output_tokens: Tensor, memory: Memory) -> Tensor:
        """Packed features: one for each token of `prev_output_tokens` that is not padding."""
        tokens = _with_start(prev_output_tokens)
        present = tokens.ne(PAD)
        features = self.bart(tokens, present, self.begin(memory, memory.owners))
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
        state = incremental_state
        if not state:  # all hypotheses of a source are still the same
            rows = encoder_out.owners.unique_consecutive()
            state["beam"] = beam = len(encoder_out.owners) // len(rows)
            state["reader"] = self.reader(encoder_out, rows, prev_output_tokens[::beam])
            logits = state["reader"].logits().repeat_interleave(beam, dim=0)
        else:
            order, beam = state["order"].view(-1, state["beam"]), state["beam"]
            parents = order % beam * (prev_output_tokens.size(1) > 2)
            # fairseq wants a row even for a dead hypothesis, which may hold PAD.
            tokens = prev_output_tokens[:, -1].view_as(order)
            tokens = tokens.masked_fill(tokens == PAD, BOS)
            state["reader"].advance(order[:, 0] // beam, parents, tokens)
            logits = state["reader"].logits()
        # A shortlist has reserved tokens only among the common ones.
        common = len(encoder_out.shortlist.common_bias) if encoder_out.shortlist else self._words
        never = [token for token in self._never if token < common]
        return logits[:, None], {"attn": None, "never": never}

    def reader(self, memory: Memory, rows: Tensor, start: Tensor) -> BartReader:
        """start: (rows, 1), the </s> that every output follows."""
        return BartReader(
            self.bart,
            self.begin(memory, rows),
            _with_start(start),
            words=self._words,
            shortlist=memory.shortlist,
        )

    def shortlist(self, sources: Tensor) -> Shortlist | None:
        """For these rows of source tokens, once the decoder runs in int8."""
        if not self.bart.layers[0].self_attn.separates_rows:
            return None
        self._shortlister = self._shortlister or Shortlister(self.bart, self.dictionary.tokenizer)
        return self._shortlister(sources)

    def get_normalized_probs(
        self, net_output: tuple, log_probs: bool, sample: Any = None
    ) -> Tensor:
        logits, extra = net_output
        lprobs = logits.float().log_softmax(-1)
        if extra and "never" in extra:
            lprobs[..., extra["never"]] = -torch.inf
        return lprobs if log_probs else lprobs.exp()

    def reorder_incremental_state_scripting(self, state: dict[str, Any], order: Tensor) -> None:
        state["order"] = order

    def begin(self, memory: Memory, rows: Tensor) -> list[Rows]:
        slots = memory.slots[rows]
        slots = slots[:, slots.ne(EMPTY).any(0)]
        packing = Packing(slots.ne(EMPTY))
        return self.bart.begin(memory.vectors.index_select(0, packing.pack(slots)), packing)


def _with_start(tokens: Tensor) -> Tensor:
    return torch.cat([tokens[:, :1], torch.full_like(tokens[:, :1], BOS), tokens[:, 1:]], dim=1)
