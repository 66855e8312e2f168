"""The L/R LSTM's loss: alpha * left + (1 - alpha) * right (Zheng et al. 2020, Eq. 12)."""

from dataclasses import dataclass, field
from typing import Any

from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor, nn

from fairseq_procsumm.criterions.meters import log_average
from fairseq_procsumm.data.tokenizers import PAD
from fairseq_procsumm.errors import InputError


@dataclass
class WeightedLrConfig(FairseqDataclass):
    alpha: float = field(
        default=0.5, metadata={"help": "weight of LSTM-L's loss; LSTM-R's has 1 - alpha"}
    )
    label_smoothing: float = field(
        default=0.0, metadata={"help": "share of each target that is spread over the vocabulary"}
    )


@register_criterion("weighted_lr", dataclass=WeightedLrConfig)
class WeightedLr(FairseqCriterion):
    def __init__(self, task: Any, alpha: float, label_smoothing: float) -> None:
        super().__init__(task)
        if not 0 <= alpha <= 1:
            raise InputError(f"--alpha must be between 0 and 1, not {alpha}")
        self.alpha = alpha
        self.label_smoothing = label_smoothing

    def forward(
        self, model: nn.Module, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, float]]:
        logits = model(**sample["net_input"], teacher=sample["teacher"])
        log = {name: sample[name] for name in ("ntokens", "nsentences")}
        losses = {}
        for side, scores in zip(("left", "right"), logits, strict=True):
            targets = sample["teacher"][side]["targets"]
            losses[side] = nn.functional.cross_entropy(
                scores.float(),
                targets[targets.ne(PAD)],
                label_smoothing=self.label_smoothing,
                reduction="sum",
            )
            log |= {f"{side}_loss": losses[side].item(), f"{side}_tokens": len(scores)}
        loss = self.alpha * losses["left"] + (1 - self.alpha) * losses["right"]
        return loss, sample["ntokens"], log | {"loss": loss.item(), "sample_size": log["ntokens"]}

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        log_average(logging_outputs, "loss", per="sample_size")
        log_average(logging_outputs, "left_loss", per="left_tokens")
        log_average(logging_outputs, "right_loss", per="right_tokens")

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
