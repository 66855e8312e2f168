"""The cheaper arithmetic that a CPU offers."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.dataclass import ChoiceEnum, FairseqDataclass
from torch import nn

from fairseq_procsumm.errors import InputError
from fairseq_procsumm.modules.autocast import cpu_has_bf16
from fairseq_procsumm.modules.int8 import cpu_has_int8, use_int8
from fairseq_procsumm.modules.low_rank import low_rank_layers

logger = logging.getLogger(__name__)

Switch: Any = ChoiceEnum(["auto", "always", "never"])


@dataclass
class CpuPrecisionConfig(FairseqDataclass):
    cpu_bf16: Switch = field(
        default="auto",
        metadata={"help": "train under bf16 autocast on a CPU; auto: if the processor has bf16"},
    )
    cpu_int8: bool = field(
        default=False,
        metadata={
            "help": "on an x86 CPU, multiply by frozen weights in 8-bit integers, and let BART "
            "generate from a shortlist of tokens, as `procsumm` does"
        },
    )


def suits_int8(device: str) -> bool:
    return torch.device(device).type == "cpu" and cpu_has_int8()


class CpuPrecision:
    def __init__(self, cfg: CpuPrecisionConfig) -> None:
        if cfg.cpu_int8 and not cpu_has_int8():
            raise InputError("--cpu-int8 needs an x86 processor with AVX2")
        if cfg.cpu_int8 and cfg.cpu_bf16 == "always":
            raise InputError("choose one of --cpu-int8 and --cpu-bf16 always")
        self._int8 = cfg.cpu_int8
        is_automatic = cfg.cpu_bf16 == "auto" and not self._int8
        self._bf16 = cpu_has_bf16() if is_automatic else cfg.cpu_bf16 == "always"
        self._has_begun = False

    def prepare(self, model: nn.Module) -> None:
        if self._int8:
            if next(model.parameters()).is_cuda or next(model.parameters()).dtype != torch.float32:
                raise InputError("--cpu-int8 needs --cpu, and no --fp16")
            use_int8(model, is_final=getattr(model, "is_final", False))

    def training_forward(self, model: nn.Module, criterion: Any) -> Callable[..., Any]:
        """`criterion`, at this precision. Only the forward pass belongs under autocast."""
        if not self._has_begun:
            self._begin(model)
        return torch.autocast("cpu", torch.bfloat16, enabled=self._bf16)(criterion.__call__)

    def _begin(self, model: nn.Module) -> None:
        self._has_begun = True
        if self._bf16:
            logger.info("training on a CPU uses bf16 autocast (--cpu-bf16)")
        if self._int8 and any(layer.weight.requires_grad for layer in low_rank_layers(model)):
            raise InputError("--cpu-int8 trains over a frozen base model: --fine-tune low_rank")
        self.prepare(model)
