"""What both tasks share: the prepared folder, text in and out, and validation by ROUGE."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.dataclass.configs import GenerationConfig
from fairseq.tasks import FairseqTask
from omegaconf import II, MISSING

from fairseq_procsumm.criterions.meters import log_average
from fairseq_procsumm.data.dictionary import TextDictionary
from fairseq_procsumm.data.prepared import PreparedFolder
from fairseq_procsumm.data.typed_lines import TypedLines
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.evaluation.presets import ROUGE_NAMES


@dataclass
class SummarizationConfig(FairseqDataclass):
    data: str = field(default=MISSING, metadata={"help": "a folder made by `procsumm prepare`"})
    eval_rouge: bool = field(
        default=False,
        metadata={
            "help": "generate during validation and log rouge1, rouge2 and rougeL; "
            "implied when --best-checkpoint-metric is one of them"
        },
    )
    eval_rouge_beam: int = field(default=1, metadata={"help": "beam size for --eval-rouge"})
    eval_rouge_max_len: int = field(
        default=64, metadata={"help": "the most tokens that --eval-rouge generates"}
    )
    best_checkpoint_metric: str = II("checkpoint.best_checkpoint_metric")
    maximize_best_checkpoint_metric: bool = II("checkpoint.maximize_best_checkpoint_metric")
    seed: int = II("common.seed")


class SummarizationTask(FairseqTask):
    name: str

    def __init__(self, cfg: SummarizationConfig, dictionary: TextDictionary | None = None) -> None:
        """Given a dictionary, the task can generate without a prepared folder."""
        super().__init__(cfg)
        by_rouge = cfg.best_checkpoint_metric in ROUGE_NAMES
        if by_rouge and not cfg.maximize_best_checkpoint_metric:
            raise InputError("choosing by ROUGE needs --maximize-best-checkpoint-metric")
        self._eval_rouge = cfg.eval_rouge or by_rouge
        self._rouge_generator: Any = None
        self.dictionary = dictionary or TextDictionary(self.folder.tokenizer)

    @cached_property
    def folder(self) -> PreparedFolder:
        return PreparedFolder(Path(self.cfg.data), task=self.name)

    @property
    def source_dictionary(self) -> TextDictionary:
        return self.dictionary

    @property
    def target_dictionary(self) -> TextDictionary:
        return self.dictionary

    def require_arch(self, model_cfg: Any, *archs: str) -> None:
        if model_cfg._name not in archs:
            taken = " or ".join(archs)
            raise InputError(f"--task {self.name} takes {taken} models, not {model_cfg._name}")

    def build_tokenizer(self, args: Any) -> None:
        if args is not None:
            raise InputError(f"--task {self.name} tokenizes by itself; drop --tokenizer and --bpe")

    build_bpe = build_tokenizer

    def get_interactive_tokens_and_lengths(
        self, lines: list[str], encode_fn: Callable[[str], str]
    ) -> tuple[list[torch.Tensor], list[int]]:
        """Lines travel through `fairseq-interactive` as exact text; `typed_lines` reads them."""
        tokens = [self.dictionary.encode_line(line).long() for line in lines]
        return tokens, [len(line) for line in tokens]

    def build_dataset_for_inference(
        self, src_tokens: list[torch.Tensor], src_lengths: list[int], **kwargs: Any
    ) -> TypedLines:
        return TypedLines(src_tokens, kwargs.get("constraints"))

    def typed_lines(self, sample: dict[str, Any]) -> list[str]:
        return [self.dictionary.text(row) for row in sample["net_input"]["src_tokens"].tolist()]

    def valid_step(self, sample: dict[str, Any], model: Any, criterion: Any) -> tuple:
        loss, sample_size, log = super().valid_step(sample, model, criterion)
        if self._eval_rouge:
            log |= self._rouge_totals(sample, model)
        return loss, sample_size, log

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        if any("rouge_count" in output for output in logging_outputs):
            for name in ROUGE_NAMES:
                log_average(logging_outputs, name, per="rouge_count", scale=100.0)

    def _rouge_totals(self, sample: dict[str, Any], model: Any) -> dict[str, float]:
        from fairseq_procsumm.evaluation.rouge import Rouge  # slow to import

        totals = dict.fromkeys((*ROUGE_NAMES, "rouge_count"), 0.0)
        if sample["target"] is None:
            return totals
        if self._rouge_generator is None:
            options = GenerationConfig()
            options.beam, options.max_len_b = self.cfg.eval_rouge_beam, self.cfg.eval_rouge_max_len
            self._rouge_generator = self.build_generator([model], options)
        hypotheses = self.inference_step(self._rouge_generator, [model], sample)
        rouge = Rouge()
        for ranked, target in zip(hypotheses, sample["target"], strict=True):
            if reference := self.dictionary.string(target):
                scores = rouge(self.dictionary.string(ranked[0]["tokens"]), [reference])
                totals["rouge_count"] += 1
                for name, score in scores.items():
                    totals[name] += score
        return totals
