"""The loss of ESGS: cross-entropy, KL and bag of words (Gao et al. 2022, Eq. 16)."""

from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor, nn

from fairseq_procsumm.criterions.meters import log_average
from fairseq_procsumm.data.tokenizers import EOS, PAD
from fairseq_procsumm.models.esgs_bart import EsgsBart
from fairseq_procsumm.models.esgs_encoder import Selection
from fairseq_procsumm.modules.entity_selector import kl_divergence
from fairseq_procsumm.modules.segments import segment_sum


@dataclass
class CeKlBowConfig(FairseqDataclass):
    kl_weight: float = field(
        default=0.01, metadata={"help": "weight of the KL loss; the paper's is 1"}
    )
    bow_weight: float = field(
        default=0.001, metadata={"help": "weight of the bag-of-words loss; the paper's is 1"}
    )
    naming_weight: float = field(
        default=0.0,
        metadata={"help": "weight of a loss that asks the selector for an entity of the summary"},
    )
    kl_trains_posterior: bool = field(
        default=False,
        metadata={"help": "let the KL loss move the posterior too, and not only the prior"},
    )
    label_smoothing: float = field(
        default=0.0, metadata={"help": "share of each target that is spread over the vocabulary"}
    )


def _naming_loss(selection: Selection, named: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
    """-log of the probability of picking an entity that the summary names, where it names one."""
    row = selection.candidates.row[named]
    rows = row.unique()
    picks = [each for each in (selection.prior, selection.posterior) if each is not None]
    hits = segment_sum(torch.stack(picks, 1)[named], row, count=len(tokens))[rows]
    return -(hits.clamp(min=1e-12).log().mean(1) * tokens[rows]).sum(), tokens[rows].sum()


@register_criterion("ce_kl_bow", dataclass=CeKlBowConfig)
class CeKlBow(FairseqCriterion):
    """Each part is summed over target tokens, so the weights compare per-token means.

    A summary's KL counts once for each of its tokens. Without entities it has no KL or BOW.
    """

    def __init__(
        self,
        task: Any,
        kl_weight: float,
        bow_weight: float,
        naming_weight: float,
        kl_trains_posterior: bool,
        label_smoothing: float,
    ) -> None:
        super().__init__(task)
        self.weights = {"ce": 1.0, "kl": kl_weight, "bow": bow_weight, "naming": naming_weight}
        self.kl_trains_posterior = kl_trains_posterior
        self.label_smoothing = label_smoothing

    def forward(
        self, model: EsgsBart, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, float]]:
        lesson = model.teach(sample["net_input"], sample["teacher"])
        targets = sample["teacher"]["targets"]
        wanted = targets.ne(PAD)
        ce = nn.functional.cross_entropy(
            lesson.logits.float(),
            targets[wanted],
            label_smoothing=self.label_smoothing,
            reduction="sum",
        )
        parts = {"ce": (ce, wanted.sum())}  # each loss, and the tokens that it covers
        if (selection := lesson.selection) is not None:
            row, posterior = selection.candidates.row, selection.posterior
            covered = wanted & row.bincount(minlength=len(targets)).bool()[:, None]
            if posterior is not None:
                posterior = posterior if self.kl_trains_posterior else posterior.detach()
                by_row = kl_divergence(posterior, selection.prior, row, rows=len(targets))
                parts["kl"] = ((by_row * covered.sum(1)).sum(), covered.sum())
            if self.weights["naming"]:
                parts["naming"] = _naming_loss(selection, sample["teacher"]["named"], wanted.sum(1))
            if lesson.bow_logits is not None:
                words = covered & targets.ne(EOS)
                lprobs = lesson.bow_logits.float().log_softmax(-1).gather(1, targets)
                parts["bow"] = (-lprobs[words].sum(), words.sum())  # Eq. 14, as a log-likelihood

        loss = sum((self.weights[name] * part for name, (part, _) in parts.items()), 0 * ce)
        log = {name: sample[name] for name in ("ntokens", "nsentences")}
        for name, (part, tokens) in parts.items():
            log |= {f"{name}_loss": part.item(), f"{name}_tokens": int(tokens)}
        return loss, sample["ntokens"], log | {"loss": loss.item(), "sample_size": log["ntokens"]}

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        log_average(logging_outputs, "loss", per="sample_size")
        for name in ("ce", "kl", "bow", "naming"):
            if any(f"{name}_loss" in output for output in logging_outputs):
                log_average(logging_outputs, f"{name}_loss", per=f"{name}_tokens")

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
