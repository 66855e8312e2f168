"""Steps with known states, as a fairseq dataset for ProcGPT."""

import random
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch
from fairseq.data import FairseqDataset

from fairseq_procsumm.records import Procedure, Step
from fairseq_procsumm.tracking.network import PROMPT_TOKENS, TrackerNetwork
from fairseq_procsumm.tracking.state_lines import state_line, teaching_order

_TAUGHT_LINES = 6
_ANSWER_TOKENS = 128
_JOINED_SHARE = 0.2  # of samples read with the next step, since real steps have several sentences


class Lessons(FairseqDataset):
    can_reuse_epoch_itr_across_epochs = False  # each epoch is batched anew

    def __init__(
        self, procedures: Iterable[Procedure], network: TrackerNetwork, *, seed: int | None
    ) -> None:
        """Without a seed, the samples are the same in every epoch, and never joined."""
        self._pairs: list[tuple[Step, ...]] = [
            tuple(step for step in each.steps[place : place + 2] if step.states is not None)
            for each in procedures
            for place, first in enumerate(each.steps)
            if first.states is not None
        ]
        self._network, self._seed, self._epoch = network, seed, 1

    def __len__(self) -> int:
        return len(self._pairs)

    def __getitem__(self, index: int) -> tuple[int, list[int], list[int]]:
        draw = random.Random(f"{self._seed} {self._seed and self._epoch} {index}")
        is_joined = self._seed is not None and draw.random() < _JOINED_SHARE
        steps = self._pairs[index][: 1 + is_joined]
        prompt = self._network.prompt(" ".join(step.text for step in steps))
        lines = map(state_line, teaching_order(steps, draw)[:_TAUGHT_LINES])
        answer = [token for line in lines for token in self._network.encode(line)]
        return int(index), prompt, [*answer, self._network.end][:_ANSWER_TOKENS]

    def words(self) -> Iterator[int]:
        """The tokens of every answer that may be drawn."""
        for first, *_ in self._pairs:
            for state in teaching_order([first], random.Random(0)):
                yield from self._network.encode(state_line(state))

    def num_tokens(self, index: int) -> int:
        return PROMPT_TOKENS + _ANSWER_TOKENS

    def filter_indices_by_size(self, indices: np.ndarray, _: Any) -> tuple[np.ndarray, list[int]]:
        return indices, []

    def set_epoch(self, epoch: int) -> None:
        self._epoch = epoch

    def ordered_indices(self) -> np.ndarray:
        return np.random.default_rng([self._seed or 0, self._epoch]).permutation(len(self))

    def collater(self, samples: list[tuple[int, list[int], list[int]]]) -> dict[str, Any]:
        if not samples:
            return {}
        ids, prompts, answers = map(list, zip(*samples, strict=True))
        return {"id": torch.tensor(ids), "net_input": {"prompts": prompts, "answers": answers}}
