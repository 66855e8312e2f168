"""ProcGPT as fairseq trains it, with fairseq's `--criterion model`."""

from dataclasses import dataclass, field
from typing import Any

from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model

from fairseq_procsumm.errors import InputError
from fairseq_procsumm.hub import DISTILGPT2
from fairseq_procsumm.models.checkpointed import CheckpointedModel
from fairseq_procsumm.tracking.network import TrackerNetwork


@dataclass
class ProcGptConfig(FairseqDataclass):
    gpt2: str = field(default=DISTILGPT2, metadata={"help": "GPT-2's hub name or folder"})
    low_rank: int = field(default=16, metadata={"help": "rank of each linear layer's update"})


@register_model("procgpt", dataclass=ProcGptConfig)
class ProcGpt(CheckpointedModel):
    def __init__(self, cfg: ProcGptConfig) -> None:
        if cfg.low_rank < 1:
            raise InputError("--low-rank must be at least 1")
        network = TrackerNetwork(cfg.gpt2, low_rank=cfg.low_rank)
        super().__init__({"model": "procgpt", "base model": network.fingerprint})
        self.network = network

    @classmethod
    def build_model(cls, cfg: ProcGptConfig, task: Any) -> "ProcGpt":
        return cls(cfg)

    def forward(self, prompts: list[list[int]], answers: list[list[int]]) -> dict[str, Any]:
        loss = self.network.loss(prompts, answers)
        return {"losses": {"ce": loss}, "sample_size": sum(map(len, answers))}
