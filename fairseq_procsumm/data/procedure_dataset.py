"""A prepared split of procedures, as fairseq reads it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fairseq_procsumm.data.dictionary import TextDictionary
from fairseq_procsumm.data.prepared import NO_SUMMARY, Split
from fairseq_procsumm.data.procedure_batches import ProcedureBatcher
from fairseq_procsumm.data.split_dataset import SplitDataset, warn_of_cuts
from fairseq_procsumm.data.tensors import longs
from fairseq_procsumm.data.tokenizers import PAD
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.names import STEP_VIEW
from fairseq_procsumm.records import Procedure


def _warn_of_cuts(
    batcher: ProcedureBatcher,
    name: str,
    *,
    titles: np.ndarray,
    steps: np.ndarray,
    first: np.ndarray,
) -> None:
    """titles, steps: lengths in tokens; first: each procedure's first step."""
    limit = batcher.step_limit
    warn_of_cuts(int((steps > limit).sum()), f"{name} steps", limit=limit, flag="--max-step-tokens")
    cut = int((titles > batcher.title_limit).sum()) * batcher.with_title
    warn_of_cuts(cut, f"{name} titles", limit=batcher.title_limit, flag="BART's positions / 8")
    if batcher.view != STEP_VIEW:
        total = batcher.max_procedure_tokens
        cut = int((np.add.reduceat(np.minimum(steps, limit), first) > total).sum())
        warn_of_cuts(cut, f"{name} procedures", limit=total, flag="--max-procedure-tokens")


def warn_of_long_input(batcher: ProcedureBatcher, procedures: Sequence[Procedure]) -> None:
    """The same warnings, for procedures that were not prepared."""
    encode = batcher.tokenizer.encode
    counts = np.array([len(each.steps) for each in procedures])
    titles = np.array([len(encode(each.title or "")) for each in procedures])
    steps = np.array([len(encode(step.text)) for each in procedures for step in each.steps])
    _warn_of_cuts(batcher, "input", titles=titles, steps=steps, first=counts.cumsum() - counts)


class ProcedureDataset(SplitDataset):
    """A sample is a step or a procedure, by the view. A batch always holds whole procedures."""

    def __init__(
        self,
        split: Split,
        dictionary: TextDictionary,
        batcher: ProcedureBatcher,
        *,
        title_dropout: float,
        seed: int,
    ) -> None:
        steps, lengths, titles = map(split.column, ("steps", "step_text", "title"))
        first = np.cumsum(steps) - steps
        _warn_of_cuts(batcher, split.name, titles=titles, steps=lengths, first=first)
        sizes, extra = np.minimum(lengths, batcher.step_limit), titles + (titles > 0) + 2
        if batcher.view == STEP_VIEW:
            self._first_sample = np.append(first, len(lengths))
            sizes = sizes * (3 if batcher.with_neighbours else 1) + np.repeat(extra, steps)
        else:
            self._first_sample = np.arange(len(steps) + 1)
            sizes = np.minimum(np.add.reduceat(sizes, first), batcher.max_procedure_tokens) + extra
        super().__init__(split, dictionary, sizes, seed)
        self._batcher = batcher
        self._title_dropout = title_dropout if self.is_training else 0.0

        summaries = split.column("step_summary" if batcher.view == STEP_VIEW else "summary")
        if self.is_training and (summaries == NO_SUMMARY).all():
            holder = "step" if batcher.view == STEP_VIEW else "procedure"
            raise InputError(
                f"--view {batcher.view} learns from {holder} summaries; train has none"
            )
        self.report_summaries(summaries, limit=batcher.summary_limit)

    def ordered_indices(self) -> np.ndarray:
        # Tokens are packed, so training gains little from sorting and keeps random batches.
        order = self.shuffled(len(self.split))
        if not self.is_training:
            order = np.argsort(
                np.maximum.reduceat(self.sizes, self._first_sample[:-1]), kind="stable"
            )
        counts = np.diff(self._first_sample)[order]
        offsets = self._first_sample[order] - (np.cumsum(counts) - counts)
        return np.repeat(offsets, counts) + np.arange(len(self))

    def batch_by_size(
        self,
        indices: np.ndarray,
        max_tokens: int | None = None,
        max_sentences: int | None = None,
        required_batch_size_multiple: int = 1,
    ) -> list[np.ndarray]:
        """A procedure that is too large for any batch forms one of its own."""
        starts = np.flatnonzero(np.diff(self._procedure_of(indices), prepend=-1))
        ends = np.append(starts[1:], len(indices))
        tokens = np.append(0, np.cumsum(self.sizes[indices]))
        cuts = [0]
        for start, end in zip(starts[1:], ends[1:], strict=True):
            too_many = end - cuts[-1] > (max_sentences or np.inf)
            if too_many or tokens[end] - tokens[cuts[-1]] > (max_tokens or np.inf):
                cuts.append(start)
        return np.split(indices, cuts[1:])

    def collater(self, indices: list[int]) -> dict[str, Any]:
        if not indices:
            return {}
        numbers = dict.fromkeys(self._procedure_of(np.array(indices)).tolist())
        procedures = [self._procedure(number) for number in numbers]
        summaries = self._batcher.summaries(procedures)
        teacher = self._batcher.teacher(procedures)
        return {
            "id": longs(indices),
            "nsentences": len(indices),
            "ntokens": int(teacher["targets"].ne(PAD).sum()),
            "net_input": self._batcher.sources(procedures),
            "teacher": teacher,
            "target": self.references(summaries),
        }

    def _procedure_of(self, samples: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._first_sample, samples, side="right") - 1

    def _procedure(self, number: int) -> Procedure:
        procedure = Procedure.from_json(self.split[number]["record"])
        if procedure.title and self.draw(number).random() < self._title_dropout:
            return replace(procedure, title=None)
        return procedure
