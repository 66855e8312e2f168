"""Summaries from Python, through the same task, model and generator as `fairseq-generate`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import torch
from fairseq.dataclass.configs import GenerationConfig

from fairseq_procsumm.data.procedure_dataset import warn_of_long_input
from fairseq_procsumm.data.tensors import moved_like
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.models.esgs_bart import EsgsBart
from fairseq_procsumm.models.model_files import ModelFile
from fairseq_procsumm.names import STEP_VIEW
from fairseq_procsumm.records import Procedure
from fairseq_procsumm.tasks.procedural_summarization import ProceduralTask

_BATCH_STEPS = 64


class ProcedureSummarizer:
    def __init__(self, model: EsgsBart, *, beam: int = 4) -> None:
        self._model, self._task = model, ProceduralTask.around(model)
        self._generator = self._task.build_generator([model], GenerationConfig(beam=beam))

    @classmethod
    def load(
        cls,
        model: str | PathLike[str],
        *,
        view: str | None = None,
        bart: str | None = None,
        beam: int = 4,
    ) -> "ProcedureSummarizer":
        """model: a checkpoint or an export; bart: where its base model is, if it has moved."""
        file = ModelFile.read(Path(model), bart=bart)
        if view not in (None, file.config.view):
            raise InputError(f"{model} was trained for --view {file.config.view}, not {view}")
        loaded = EsgsBart.from_file(file)
        loaded.prepare_for_inference_(None)
        return cls(loaded.to("cuda" if torch.cuda.is_available() else "cpu"), beam=beam)

    @property
    def view(self) -> str:
        return self._model.view

    def __call__(self, procedure: Procedure | Sequence[str]) -> Procedure:
        """A record, or the texts of its steps, with the summaries of this view filled in."""
        if isinstance(procedure, str):
            raise InputError("give a procedure as a list of steps, not as one string")
        if not isinstance(procedure, Procedure):
            procedure = Procedure.from_json({"steps": list(procedure)})
        return self._summarize([procedure])[0]

    def stream(self, procedures: Iterable[Procedure]) -> Iterator[Procedure]:
        """Many, in order, a batch at a time."""
        batch: list[Procedure] = []
        for procedure in procedures:
            batch.append(procedure)
            if sum(len(each.steps) for each in batch) >= _BATCH_STEPS:
                yield from self._summarize(batch)
                batch = []
        if batch:
            yield from self._summarize(batch)

    def _summarize(self, procedures: list[Procedure]) -> list[Procedure]:
        task = self._task
        warn_of_long_input(task.batcher, procedures)
        sources = moved_like(task.batcher.sources(procedures), next(self._model.parameters()))
        ranked = task.inference_step(self._generator, [self._model], {"net_input": sources})
        summaries = (task.dictionary.string(hypotheses[0]["tokens"]) for hypotheses in ranked)
        if self.view != STEP_VIEW:
            return [replace(each, summary=next(summaries)) for each in procedures]
        return [
            replace(each, steps=tuple(replace(s, summary=next(summaries)) for s in each.steps))
            for each in procedures
        ]
