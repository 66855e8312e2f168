"""What the datasets of both tasks share."""

import logging
import random
from collections.abc import Sequence
from typing import Any

import numpy as np
from fairseq.data import FairseqDataset
from torch import Tensor

from fairseq_procsumm.data.dictionary import TextDictionary
from fairseq_procsumm.data.prepared import NO_SUMMARY, Split

logger = logging.getLogger(__name__)


def warn_of_cuts(count: int, what: str, *, limit: int, flag: str) -> None:
    if count:
        logger.warning(f"{count:,} {what} are cut to {limit:,} tokens ({flag})")


class SplitDataset(FairseqDataset):
    """An item is only its index: `collater` reads and tokenizes a whole batch."""

    can_reuse_epoch_itr_across_epochs = False  # each epoch is batched anew

    def __init__(
        self, split: Split, dictionary: TextDictionary, sizes: np.ndarray, seed: int
    ) -> None:
        self.split = split
        self.dictionary = dictionary
        self.sizes = sizes
        self.is_training = split.name == "train"
        self._seed = seed
        self._epoch = 1

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: int) -> int:
        return int(index)

    def num_tokens(self, index: int) -> int:
        return int(self.sizes[index])

    size = num_tokens

    def set_epoch(self, epoch: int) -> None:
        self._epoch = epoch

    def filter_indices_by_size(self, indices: np.ndarray, _: Any) -> tuple[np.ndarray, list[int]]:
        return indices, []  # long input is cut, never skipped

    def shuffled(self, count: int) -> np.ndarray:
        if not self.is_training:
            return np.arange(count)
        return np.random.default_rng([self._seed, self._epoch]).permutation(count)

    def draw(self, index: int) -> random.Random:
        """Random numbers that a resumed run, and any loader worker, draws again."""
        return random.Random(f"{self._seed} {self._epoch} {index}")

    def references(self, summaries: Sequence[str | None]) -> Tensor | None:
        """Whole references, for fairseq to print and score against. No model reads them."""
        if all(summary is None for summary in summaries):
            return None
        return self.dictionary.lines(summary or "" for summary in summaries)

    def report_summaries(self, lengths: np.ndarray, *, limit: int) -> None:
        name = self.split.name
        cut = int((lengths > limit).sum())
        warn_of_cuts(
            cut, f"{name} summaries, in the loss,", limit=limit, flag="--max-summary-tokens"
        )
        missing = int((lengths == NO_SUMMARY).sum())
        if 0 < missing < len(lengths):
            logger.warning(
                f"{missing:,} {name} samples have no summary and add nothing to the loss"
            )
