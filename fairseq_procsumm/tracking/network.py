"""ProcGPT's network: GPT-2 with low-rank weights, which writes from a shortlist of tokens."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import tokenizers
import torch
from torch import Tensor, nn

from fairseq_procsumm import hub
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.modules.gpt2 import Gpt2
from fairseq_procsumm.modules.low_rank import low_rank_layers
from fairseq_procsumm.modules.packing import Packing
from fairseq_procsumm.modules.pretrained_bart import fingerprint
from fairseq_procsumm.text import one_line
from fairseq_procsumm.tracking.state_lines import LINE_END

PROMPT_TOKENS = 40
_SENTENCE_END = re.compile(r"[.!?]")


class Shortlist(NamedTuple):
    tokens: Tensor  # (columns,), sorted
    embeddings: Tensor  # (columns, width)
    bias: Tensor  # (rows, columns): -inf for a token that only another row's prompt holds


class TrackerNetwork(nn.Module):
    """It writes tokens of the training answers or of its prompt: a tenth of GPT-2's vocabulary."""

    words: Tensor

    def __init__(self, gpt2: str, *, low_rank: int) -> None:
        super().__init__()
        self.gpt2 = Gpt2.from_pretrained(gpt2).requires_grad_(False)
        self.fingerprint = fingerprint(self.gpt2)
        for layer in low_rank_layers(self.gpt2):
            layer.add_low_rank(low_rank)
        self.register_buffer("words", torch.zeros(self.gpt2.wte.num_embeddings, dtype=torch.bool))
        self.tokenizer = tokenizers.Tokenizer.from_file(str(hub.model_file(gpt2, "tokenizer.json")))
        self.tokenizer.encode_special_tokens = True  # a user's "<|endoftext|>" is text
        end = self.tokenizer.token_to_id("<|endoftext|>")
        if end is None:
            raise InputError(f"{gpt2} does not have GPT-2's tokenizer")
        self.end = end
        (self.line_end,) = self.encode(LINE_END)

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False).ids

    def prompt(self, step: str) -> list[int]:
        """The step's opening, in whole sentences where one fits, as short as OpenPI's steps."""
        text = " " + one_line(step)[: 20 * PROMPT_TOKENS].lower()
        encoded = self.tokenizer.encode(text, add_special_tokens=False)
        tokens = encoded.ids
        if len(tokens) > PROMPT_TOKENS:
            pieces = encoded.tokens[:PROMPT_TOKENS]
            ends = [n for n, piece in enumerate(pieces, 1) if _SENTENCE_END.match(piece)]
            tokens = tokens[: ends[-1] if ends and ends[-1] > PROMPT_TOKENS // 4 else PROMPT_TOKENS]
        return [self.end, *tokens, self.line_end]

    def shortlist(self, prompts: Sequence[Sequence[int]]) -> Shortlist:
        allowed = self.words.repeat(len(prompts), 1)
        for row, prompt in zip(allowed, prompts, strict=True):
            row[list(prompt)] = True
        tokens = allowed.any(0).nonzero()[:, 0]
        embeddings = self.gpt2.wte(tokens)
        return Shortlist(tokens, embeddings, allowed[:, tokens].to(embeddings.dtype).log())

    def read(
        self, rows: Sequence[Sequence[int]], *, width: int | None = None
    ) -> tuple[Tensor, Packing, list[Tensor]]:
        """The packed features of each row's tokens, their layout, and GPT-2's caches."""
        device = self.words.device
        lengths = torch.tensor([len(row) for row in rows], device=device)
        packing = Packing.from_lengths(lengths, width=width)
        tokens = torch.tensor([token for row in rows for token in row], device=device)
        features, caches = self.gpt2(tokens, packing)
        return features, packing, caches

    def loss(self, prompts: Sequence[list[int]], answers: Sequence[list[int]]) -> Tensor:
        """Summed over the answers' tokens, but for those off the shortlist."""
        pairs = list(zip(prompts, answers, strict=True))
        features, packing, _ = self.read([prompt + answer[:-1] for prompt, answer in pairs])
        row, position = packing.present.nonzero().T
        answering = position >= row.new_tensor([len(prompt) - 1 for prompt in prompts])[row]
        shortlist = self.shortlist(prompts)
        logits = features[answering] @ shortlist.embeddings.T + shortlist.bias[row[answering]]
        targets = row.new_tensor([token for answer in answers for token in answer])
        columns = torch.searchsorted(shortlist.tokens, targets).clamp(max=logits.size(1) - 1)
        losses = nn.functional.cross_entropy(logits.float(), columns, reduction="none")
        return losses[(shortlist.tokens[columns] == targets) & losses.isfinite()].sum()
