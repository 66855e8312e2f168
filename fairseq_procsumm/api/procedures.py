"""Summaries of procedures, from Python."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, overload

from fairseq.dataclass.configs import GenerationConfig

from fairseq_procsumm.api.ranking import search_options, summary_fields
from fairseq_procsumm.data.procedure_dataset import warn_of_long_input
from fairseq_procsumm.data.tensors import moved_like
from fairseq_procsumm.devices import chosen_device
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.models.esgs_bart import EsgsBart
from fairseq_procsumm.models.model_files import ModelFile
from fairseq_procsumm.names import NO_TRACKER, STEP_VIEW
from fairseq_procsumm.pretrained import SUMMARIZERS, TRACKER
from fairseq_procsumm.records import Procedure, Step
from fairseq_procsumm.tasks.cpu_precision import suits_int8
from fairseq_procsumm.tasks.procedural_summarization import ProceduralTask
from fairseq_procsumm.tracking.states import StateFinder, TrackerOptions, step_batches

_BATCH_STEPS = 64

ProcedureLike = Procedure | Sequence[str]


class ProcedureSummarizer:
    def __init__(
        self, task: ProceduralTask, model: EsgsBart, search: GenerationConfig, finder: StateFinder
    ) -> None:
        self._task, self._model, self._finder, self._nbest = task, model, finder, search.nbest
        self._generator = task.build_generator([model], search)

    @classmethod
    def load(
        cls,
        model: str | PathLike[str] | None = None,
        *,
        view: str | None = None,
        beam: int = 4,
        nbest: int = 1,
        max_words: int | None = None,
        check: bool = True,
        device: str | None = None,
        bart: str | None = None,
        exact: bool = False,
        tracker: str | PathLike[str] = TRACKER,
        gpt2: str | None = None,
        max_states: int = TrackerOptions.max_states,
    ) -> "ProcedureSummarizer":
        """Takes the options of `procsumm summarize`. The default model is the shipped one."""
        if view not in (None, *SUMMARIZERS):
            raise InputError(f"the view is {' or '.join(SUMMARIZERS)}, not {view}")
        device = chosen_device(device)
        tracking = TrackerOptions(tracker=tracker, gpt2=gpt2, max_states=max_states, device=device)
        file = ModelFile.read(model or SUMMARIZERS[view or STEP_VIEW], bart=bart)
        if view not in (None, file.config.view):
            raise InputError(f"{model} was trained for --view {file.config.view}, not {view}")
        loaded = EsgsBart.from_file(file)
        loaded.prepare_for_inference_(None)
        if loaded.encoder.is_plain:
            tracking = replace(tracking, tracker=NO_TRACKER)
        task = ProceduralTask.around(
            loaded.to(device),
            check_summaries=check,
            max_words=max_words,
            cpu_int8=not exact and suits_int8(device),
        )
        search = search_options(beam=beam, nbest=nbest, **file.decoding)
        return cls(task, loaded, search, StateFinder(tracking))

    @property
    def view(self) -> str:
        return self._model.view

    @overload
    def __call__(self, procedures: ProcedureLike) -> Procedure: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, procedures: Iterable[ProcedureLike]) -> list[Procedure]: ...
    def __call__(self, procedures: Any) -> Procedure | list[Procedure]:
        """One procedure, as a record or the texts of its steps, or a list of those."""
        if isinstance(procedures, Procedure | str | dict):
            return next(self.stream([_as_procedure(procedures)]))
        items = list(procedures)
        if not items or any(isinstance(item, str | Step) for item in items):
            return next(self.stream([items]))
        return list(self.stream(items))

    def stream(self, procedures: Iterable[ProcedureLike]) -> Iterator[Procedure]:
        """Many, in order, a batch at a time."""
        for batch in step_batches(map(_as_procedure, procedures), _BATCH_STEPS):
            yield from self._summarize(self._finder(batch))

    def _summarize(self, procedures: list[Procedure]) -> list[Procedure]:
        task = self._task
        warn_of_long_input(task.batcher, procedures)
        sources = moved_like(task.batcher.sources(procedures), next(self._model.parameters()))
        ranked = task.inference_step(self._generator, [self._model], {"net_input": sources})
        results = map(self._fields, ranked)
        if self.view != STEP_VIEW:
            return [replace(each, **next(results)) for each in procedures]
        return [
            replace(each, steps=tuple(replace(step, **next(results)) for step in each.steps))
            for each in procedures
        ]

    def _fields(self, ranked: list[dict[str, Any]]) -> dict[str, Any]:
        string = self._task.dictionary.string
        texts = [(string(each["tokens"]), each.get("doubts", ())) for each in ranked]
        return summary_fields(texts, self._nbest) | {"selected_entity": ranked[0]["entity"]}


def _as_procedure(given: Any) -> Procedure:
    if isinstance(given, str):
        raise InputError("give a procedure as a list of steps, not as one string")
    if isinstance(given, Procedure):
        given = given.to_json()  # a record that was built by hand has not been checked
    elif not isinstance(given, dict):
        given = {"steps": [step.to_json() if isinstance(step, Step) else step for step in given]}
    return Procedure.from_json(given)
