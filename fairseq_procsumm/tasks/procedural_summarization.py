"""Summaries of procedures: one for each step, or one for the whole."""

from dataclasses import dataclass, field, replace
from typing import Any, Optional

from fairseq.dataclass import ChoiceEnum
from fairseq.tasks import register_task
from torch import Tensor

from fairseq_procsumm.aligned import procedure_fields
from fairseq_procsumm.data.dictionary import TextDictionary
from fairseq_procsumm.data.procedure_batches import ProcedureBatcher, SourceBatch
from fairseq_procsumm.data.procedure_dataset import ProcedureDataset, warn_of_long_input
from fairseq_procsumm.data.tensors import moved_like
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.generation.choice import Chooser
from fairseq_procsumm.generation.options import check_search_options, refuse_options
from fairseq_procsumm.generation.procedures import PreEncoded, ProcedureGenerator
from fairseq_procsumm.models.esgs_bart import EsgsBart
from fairseq_procsumm.models.esgs_config import EsgsConfig
from fairseq_procsumm.models.starting_point import adopt_starting_point
from fairseq_procsumm.names import GLOBAL_VIEW, PROCEDURE_TASK, STEP_VIEW
from fairseq_procsumm.records import Procedure, Step
from fairseq_procsumm.tasks.cpu_precision import CpuPrecision, CpuPrecisionConfig
from fairseq_procsumm.tasks.summarization import SummarizationConfig, SummarizationTask

View: Any = ChoiceEnum([STEP_VIEW, GLOBAL_VIEW])

# The first reads the reference; fairseq's search ignores the others, or needs what ESGS lacks.
_UNSUPPORTED = (
    "prefix_size",
    "match_source_len",
    "print_alignment",
    "print_step",
    "replace_unk",
    "retain_dropout",
    "retain_iter_history",
)


@dataclass
class ProceduralConfig(CpuPrecisionConfig, SummarizationConfig):
    view: Optional[View] = field(
        default=None,
        metadata={
            "help": "summarize each step (the default in training) or the whole procedure; "
            "a checkpoint remembers its view"
        },
    )
    title_dropout: float = field(
        default=0.25, metadata={"help": "how often training hides a procedure's title"}
    )
    train_step_tokens: Optional[int] = field(
        default=None, metadata={"help": "to save time, cut steps this short in training only"}
    )
    check_summaries: bool = field(
        default=False,
        metadata={
            "help": "as `procsumm summarize` does, prefer summaries that the source bears out"
        },
    )
    max_words: Optional[int] = field(
        default=None, metadata={"help": "the longest summary; implies --check-summaries"}
    )


@register_task(PROCEDURE_TASK, dataclass=ProceduralConfig)
class ProceduralTask(SummarizationTask):
    """Summarize a procedure, step by step or as a whole."""

    name = PROCEDURE_TASK

    def __init__(self, cfg: ProceduralConfig, dictionary: TextDictionary | None = None) -> None:
        super().__init__(cfg, dictionary)
        self._precision = CpuPrecision(cfg)
        self._batchers: list[ProcedureBatcher] = []

    @classmethod
    def around(cls, model: EsgsBart, **options: Any) -> "ProceduralTask":
        """For generating with a model that is already loaded."""
        task = cls(ProceduralConfig(**options), model.decoder.dictionary)
        task._add_batcher(model)
        return task

    @property
    def batcher(self) -> ProcedureBatcher:
        """Made by `build_model`, which fairseq's commands call before they load data."""
        return self._batchers[-1]

    def build_model(self, cfg: EsgsConfig, from_checkpoint: bool = False) -> EsgsBart:
        self.require_arch(cfg, "esgs_bart")
        start = None if from_checkpoint or not cfg.init_model else adopt_starting_point(cfg)
        model = super().build_model(cfg, from_checkpoint)
        if start is not None:
            model.load_state_dict(start)
        if self.cfg.view is not None and str(self.cfg.view) != model.view:
            raise InputError(f"the model was trained for --view {model.view}, not {self.cfg.view}")
        self._add_batcher(model)
        return model

    def _add_batcher(self, model: EsgsBart) -> None:
        self._batchers.append(
            ProcedureBatcher(
                tokenizer=self.dictionary.tokenizer,
                view=model.view,
                positions=model.encoder.bart.shape.positions,
                max_step_tokens=model.cfg.max_step_tokens,
                max_procedure_tokens=model.cfg.max_procedure_tokens,
                max_summary_tokens=model.cfg.max_summary_tokens,
                with_neighbours=model.cfg.bart_ctx,
                pool_first=model.cfg.node_pooling == "first",
                entity_window=model.cfg.entity_window,
                with_title=not model.cfg.no_title,
            )
        )

    def load_dataset(self, split: str, *args: Any, **kwargs: Any) -> None:
        batcher, limit = self.batcher, self.cfg.train_step_tokens
        if split == "train" and limit is not None:
            if limit < 1:
                raise InputError("--train-step-tokens must be at least 1")
            batcher = replace(batcher, max_step_tokens=min(limit, batcher.max_step_tokens))
        self.datasets[split] = ProcedureDataset(
            self.folder.split(split),
            self.dictionary,
            batcher,
            title_dropout=self.cfg.title_dropout,
            seed=self.cfg.seed,
        )

    def train_step(
        self, sample: dict[str, Any], model: Any, criterion: Any, *args: Any, **kwargs: Any
    ) -> tuple:
        forward = self._precision.training_forward(model, criterion)
        return super().train_step(sample, model, forward, *args, **kwargs)

    def build_generator(self, models: list[EsgsBart], args: Any, **kwargs: Any) -> Any:
        refuse_options(args, _UNSUPPORTED, by="esgs_bart")
        check_search_options(args)
        if any(batcher != self.batcher for batcher in self._batchers[-len(models) :]):
            raise InputError("the models of an ensemble must share their view and input options")
        for model in models:
            self._precision.prepare(model)
        if args.score_reference:
            return super().build_generator(models, args)
        search = super().build_generator(PreEncoded(models), args, **kwargs)
        return ProcedureGenerator(search, self.dictionary, self._chooser(args))

    def _chooser(self, args: Any) -> Chooser | None:
        if not self.cfg.check_summaries and self.cfg.max_words is None:
            return None
        refuse_options(args, ["constraints"], by="--check-summaries")
        if self.cfg.max_words is not None and self.cfg.max_words < 1:
            raise InputError("--max-words must be at least 1")
        return Chooser(self.batcher.view == STEP_VIEW, self.cfg.max_words)

    def inference_step(
        self,
        generator: Any,
        models: list[EsgsBart],
        sample: dict[str, Any],
        prefix_tokens: Tensor | None = None,
        constraints: Tensor | None = None,
    ) -> list[list[dict[str, Any]]]:
        sources = sample["net_input"]
        if "procedures" not in sources:
            sources = moved_like(
                self._typed_sources(self.typed_lines(sample)), sources["src_tokens"]
            )
        if isinstance(generator, ProcedureGenerator):
            return generator.generate(models, {"net_input": sources}, constraints=constraints)
        if sample.get("target") is None:
            raise InputError("--score-reference needs references")
        teacher = sample["teacher"]
        net_input = {**sources, "prev_output_tokens": teacher["prev_output_tokens"]}
        return generator.generate(models, {"net_input": net_input, "target": teacher["targets"]})

    def _typed_sources(self, lines: list[str]) -> SourceBatch:
        """A line is one step in step view, and tab-separated steps in global view."""
        procedures = [
            Procedure.from_json(procedure_fields(line))
            if line and self.batcher.view == GLOBAL_VIEW
            else Procedure((Step(line),))
            for line in lines
        ]
        warn_of_long_input(self.batcher, procedures)
        return self.batcher.sources(procedures)
