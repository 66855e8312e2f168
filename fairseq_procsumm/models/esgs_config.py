"""The options of `esgs_bart`. They are stored with a checkpoint, and apply when it generates."""

from dataclasses import dataclass, field
from typing import Any, Optional

from fairseq.dataclass import ChoiceEnum
from omegaconf import II

from fairseq_procsumm.errors import InputError
from fairseq_procsumm.models.bart_config import BartConfig

Pooling: Any = ChoiceEnum(["mean", "first"])


@dataclass
class EsgsConfig(BartConfig):
    init_model: Optional[str] = field(
        default=None,
        metadata={
            "help": "start from this export, checkpoint or shipped model, with its architecture"
        },
    )

    graph_dim: int = field(default=256, metadata={"help": "width of the graph and the selector"})
    graph_heads: int = field(default=8, metadata={"help": "heads of the graph and the selector"})
    graph_layers: int = field(default=1, metadata={"help": "rounds of message passing"})
    entity_window: int = field(
        default=8, metadata={"help": "link a step to this many mentions of an entity on each side"}
    )
    node_pooling: Pooling = field(
        default="mean",
        metadata={"help": "a text's vector: the mean of its tokens, or as in the paper its first"},
    )
    train_string_encoder: bool = field(
        default=False,
        metadata={"help": "also backpropagate into BART through entities, states and the summary"},
    )
    add_to_tokens: bool = field(
        default=False,
        metadata={"help": "also add the graph's and the entity's vectors to the steps' tokens"},
    )

    no_state_attention: bool = field(
        default=False, metadata={"help": "ESGS-MsgPass: score entity edges without their states"}
    )
    no_kl_loss: bool = field(
        default=False, metadata={"help": "ESGS-KLLoss: no posterior; the prior always selects"}
    )
    no_bow_loss: bool = field(
        default=False, metadata={"help": "ESGS-BOWLoss: no bag-of-words loss"}
    )
    no_entity_path: bool = field(
        default=False, metadata={"help": "ESGS-Entity: no step-entity-step metapath"}
    )
    no_step_path: bool = field(default=False, metadata={"help": "ESGS-Proc: no step-step metapath"})
    plain_bart: bool = field(
        default=False, metadata={"help": "the BART baseline: no graph and no selector"}
    )
    bart_ctx: bool = field(
        default=False,
        metadata={"help": "the BART+CTX baseline: plain BART that also reads both adjacent steps"},
    )

    no_title: bool = field(default=False, metadata={"help": "never read a procedure's title"})
    max_step_tokens: int = field(
        default=512, metadata={"help": "longer steps are cut, with a warning"}
    )
    max_procedure_tokens: int = field(
        default=8192,
        metadata={"help": "past this, global view cuts the longest steps evenly, with a warning"},
    )
    max_summary_tokens: int = field(
        default=200, metadata={"help": "longer summaries are cut in the loss, with a warning"}
    )
    view: Optional[str] = II("task.view")


# The options that trained weights depend on.
ARCHITECTURE = (
    *("fine_tune", "low_rank", "graph_dim", "graph_heads", "graph_layers", "node_pooling"),
    *("no_state_attention", "no_kl_loss", "no_bow_loss", "no_entity_path", "no_step_path"),
    *("plain_bart", "bart_ctx", "add_to_tokens"),
)


def check_config(cfg: EsgsConfig) -> None:
    sizes = ("graph_dim", "graph_heads", "graph_layers", "entity_window")
    for name in (*sizes, "max_step_tokens", "max_procedure_tokens", "max_summary_tokens"):
        if getattr(cfg, name) < 1:
            raise InputError(f"--{name.replace('_', '-')} must be at least 1")
    if cfg.graph_dim % cfg.graph_heads:
        raise InputError("--graph-dim must be a multiple of --graph-heads")
    if cfg.no_entity_path and cfg.no_step_path:
        raise InputError("--no-entity-path with --no-step-path leaves no graph; use --plain-bart")
    if cfg.add_to_tokens and cfg.node_pooling == "first":
        raise InputError("--add-to-tokens needs --node-pooling mean")
    if cfg.bart_ctx and cfg.view == "global":
        raise InputError("--bart-ctx is for --view step; global view already reads every step")
