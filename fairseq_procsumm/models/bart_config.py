"""The options of every model that is built on BART."""

from dataclasses import dataclass, field
from typing import Any

from fairseq.dataclass import ChoiceEnum, FairseqDataclass

from fairseq_procsumm.errors import InputError
from fairseq_procsumm.hub import BART_BASE
from fairseq_procsumm.modules.pretrained_bart import PretrainedBart, load_bart

FineTuning: Any = ChoiceEnum(["low_rank", "full"])


@dataclass
class BartConfig(FairseqDataclass):
    bart: str = field(default=BART_BASE, metadata={"help": "BART's hub name or folder"})
    fine_tune: FineTuning = field(
        default="low_rank",
        metadata={"help": "train low-rank updates over a frozen BART, or all of BART"},
    )
    low_rank: int = field(default=16, metadata={"help": "rank of each linear layer's update"})
    dropout: float = field(
        default=0.0, metadata={"help": "dropout after BART's embeddings and sublayers"}
    )


def load_configured_bart(cfg: BartConfig) -> tuple[PretrainedBart, dict[str, str]]:
    """BART, and what a checkpoint's stamp must say of it."""
    if cfg.low_rank < 1:
        raise InputError("--low-rank must be at least 1")
    rank = cfg.low_rank if cfg.fine_tune == "low_rank" else None
    bart = load_bart(cfg.bart, low_rank=rank, dropout=cfg.dropout)
    return bart, {} if rank is None else {"base model": bart.fingerprint}
