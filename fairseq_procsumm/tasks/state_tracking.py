"""Training of the state tracker, from records whose steps have states."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fairseq.tasks import FairseqTask, register_task
from omegaconf import II, MISSING

from fairseq_procsumm.errors import InputError
from fairseq_procsumm.models.procgpt import ProcGpt, ProcGptConfig
from fairseq_procsumm.records import Procedure, read_records
from fairseq_procsumm.tasks.cpu_precision import CpuPrecision, CpuPrecisionConfig
from fairseq_procsumm.tracking.lessons import Lessons


@dataclass
class StateTrackingConfig(CpuPrecisionConfig):
    data: str = field(default=MISSING, metadata={"help": "a folder of train.jsonl and valid.jsonl"})
    seed: int = II("common.seed")


@register_task("state_tracking", dataclass=StateTrackingConfig)
class StateTrackingTask(FairseqTask):
    """Learn how a step changes its entities."""

    source_dictionary = target_dictionary = None  # the model has GPT-2's tokenizer

    def __init__(self, cfg: StateTrackingConfig) -> None:
        super().__init__(cfg)
        self._precision = CpuPrecision(cfg)

    def build_model(self, cfg: ProcGptConfig, from_checkpoint: bool = False) -> ProcGpt:
        if from_checkpoint:
            raise InputError("run a tracker with `procsumm prepare --tracker`")
        if cfg._name != "procgpt":
            raise InputError(f"--task state_tracking takes procgpt models, not {cfg._name}")
        model = super().build_model(cfg, from_checkpoint)
        self._network = model.network
        self._network.words[sorted(set(self._lessons("train").words()))] = True
        return model

    def load_dataset(self, split: str, *args: Any, **kwargs: Any) -> None:
        self.datasets[split] = self._lessons(split)

    def train_step(
        self, sample: dict[str, Any], model: Any, criterion: Any, *args: Any, **kwargs: Any
    ) -> tuple:
        forward = self._precision.training_forward(model, criterion)
        return super().train_step(sample, model, forward, *args, **kwargs)

    def _lessons(self, split: str) -> Lessons:
        path = Path(self.cfg.data) / f"{split}.jsonl"
        seed = self.cfg.seed if split == "train" else None
        lessons = Lessons(read_records(path, Procedure), self._network, seed=seed)
        if not len(lessons):
            raise InputError(f'{path}: no step has "states"')
        return lessons
