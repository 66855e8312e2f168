"""Greedy decoding of ProcGPT's lines, for a batch of prompts."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from fairseq_procsumm.tracking.network import PROMPT_TOKENS, TrackerNetwork
from fairseq_procsumm.tracking.state_lines import ENTITY_END

_LINE_TOKENS = 20  # a row whose line runs past this has lost its way, and is stopped
_GLUE = ": was -> the in on of a\n"  # tokens that may repeat freely

# Changes to the logits, chosen on OpenPI's validation split. Left to itself, a model this small
# writes "on the table -> on the table" in one line after another.
_COPY_BONUS = 2.0  # for opening a line with a token of the prompt
_END_PENALTY = 1.0
_NAME_PENALTY = 1.5  # for each earlier line with this entity, or this attribute
_STATE_PENALTY = 1.0  # for a word of any earlier state
_SAME_LINE_PENALTY = 3.0


class _Preferences:
    """What is added to each row's logits, by the part of the line that it is in."""

    def __init__(
        self, network: TrackerNetwork, prompts: Sequence[list[int]], tokens: Tensor
    ) -> None:
        def among(ids: list[int]) -> Tensor:
            return torch.isin(tokens, tokens.new_tensor(ids))

        self._is_word = ~among(network.encode(_GLUE))
        self._ends_entity = among(network.encode(ENTITY_END))
        in_prompt = torch.stack([among(prompt[1:-1]) & self._is_word for prompt in prompts])
        # Each is (rows, shortlist).
        self._entities = in_prompt * _COPY_BONUS - among([network.end]) * _END_PENALTY
        self._attributes, self._states, self._line = self._entities.new_zeros(3, *in_prompt.shape)
        self._in_entity, self._at_attribute = in_prompt.new_zeros(2, len(prompts))

    def __call__(self, rows: Tensor, is_first: Tensor) -> Tensor:
        starting, at_attribute = rows[is_first], self._at_attribute[rows]
        self._line[starting], self._in_entity[starting] = 0.0, True
        changes = self._states[rows] + self._line[rows]
        changes[is_first] += self._entities[starting]
        changes[at_attribute] += self._attributes[rows[at_attribute]]
        return changes

    def update(self, rows: Tensor, columns: Tensor) -> None:
        in_entity, at_attribute = self._in_entity[rows], self._at_attribute[rows]
        is_later_word = self._is_word[columns] & ~in_entity
        self._entities[rows, columns] -= _NAME_PENALTY * in_entity
        self._attributes[rows, columns] -= _NAME_PENALTY * at_attribute
        self._states[rows, columns] = -_STATE_PENALTY * (is_later_word & ~at_attribute)
        self._line[rows, columns] = -_SAME_LINE_PENALTY * is_later_word
        self._at_attribute[rows] = self._ends_entity[columns]
        self._in_entity[rows] = in_entity & ~self._ends_entity[columns]


@torch.inference_mode()
def write_answers(
    network: TrackerNetwork, prompts: Sequence[list[int]], *, lines: int
) -> list[list[int]]:
    """At most `lines` lines a prompt."""
    # Padding changes attention's last digits, and int8 rounding amplifies that. With the same
    # padding in every batch, a step's lines do not depend on its neighbours.
    features, packing, caches = network.read(prompts, width=PROMPT_TOKENS + 2)
    seen = packing.present
    features = features[seen.sum(1).cumsum(0) - 1]
    tokens, embeddings, bias = network.shortlist(prompts)
    preferences = _Preferences(network, prompts, tokens)
    rows = torch.arange(len(prompts), device=tokens.device)
    lines_done, length = torch.zeros_like(rows), torch.zeros_like(rows)  # length: of this line
    answers: list[list[int]] = [[] for _ in prompts]
    while True:
        columns = (features @ embeddings.T + bias[rows] + preferences(rows, length == 0)).argmax(1)
        preferences.update(rows, columns)
        chosen = tokens[columns]
        for row, token in zip(rows.tolist(), chosen.tolist(), strict=True):
            answers[row] += [token] * (token != network.end)
        lines_done += chosen == network.line_end
        length = (length + 1) * (chosen != network.line_end)
        going = (chosen != network.end) & (lines_done < lines) & (length < _LINE_TOKENS)
        if not going.any():
            return answers
        if not going.all():
            caches, kept = _without_ended(caches, going)
            rows, chosen, seen, lines_done, length = (
                each[kept] for each in (rows, chosen, seen, lines_done, length)
            )
        seen = nn.functional.pad(seen, (0, 1), value=True)
        if seen.size(1) > caches[0].size(3):
            for layer, cache in enumerate(caches):  # one at a time, so that each old one is freed
                caches[layer] = nn.functional.pad(cache, (0, 0, 0, 2 * _LINE_TOKENS))
        features = network.gpt2.step(chosen, caches, seen)


def _without_ended(caches: list[Tensor], going: Tensor) -> tuple[list[Tensor], Tensor]:
    """The last rows fill the gaps, so that the rest are not copied. Also gives the new order."""
    count = int(going.sum())
    gaps, fillers = (~going[:count]).nonzero()[:, 0], going[count:].nonzero()[:, 0] + count
    for cache in caches:
        cache[:, gaps] = cache[:, fillers]
    order = torch.arange(count, device=going.device).index_copy_(0, gaps, fillers)
    return [cache[:, :count] for cache in caches], order
