"""Guided BART: pretrained BART that reads the guiding entities before the text."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import torch
from fairseq.dataclass import ChoiceEnum
from fairseq.models import register_model
from torch import Tensor

from fairseq_procsumm.data.article_batches import TeacherBatch
from fairseq_procsumm.data.dictionary import TextDictionary
from fairseq_procsumm.data.guided_batches import GuidedBatcher
from fairseq_procsumm.data.guides import NO_ROW
from fairseq_procsumm.data.tokenizers import PAD, BartTokenizer
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.models.bart_config import BartConfig, load_configured_bart
from fairseq_procsumm.models.checkpointed import CheckpointedModel
from fairseq_procsumm.models.lr_lstm import HalfLogits
from fairseq_procsumm.models.memory_decoder import Memory, MemoryDecoder

if TYPE_CHECKING:  # it imports this module's config
    from fairseq_procsumm.models.model_files import ModelFile

DecodingOrder: Any = ChoiceEnum(["left_to_right", "entity_first"])


@dataclass
class GuidedBartConfig(BartConfig):
    decoding_order: DecodingOrder = field(
        default="left_to_right",
        metadata={"help": "entity_first: from the first entity to the end, then the beginning"},
    )
    max_guides: int = field(
        default=4, metadata={"help": "the most phrases that guide a training sample; 0: plain BART"}
    )
    max_source_tokens: int = field(
        default=400, metadata={"help": "longer texts are cut, with a warning"}
    )
    max_summary_tokens: int = field(
        default=64, metadata={"help": "longer summaries are cut in the loss, with a warning"}
    )


@register_model("guided_bart", dataclass=GuidedBartConfig)
class GuidedBart(CheckpointedModel):
    def __init__(self, cfg: GuidedBartConfig) -> None:
        if min(cfg.max_source_tokens, cfg.max_summary_tokens) < 1:
            raise InputError("--max-source-tokens and --max-summary-tokens must be at least 1")
        bart, base = load_configured_bart(cfg)
        super().__init__({"model": "guided_bart", **base})
        self.cfg = cfg
        self.tokenizer = BartTokenizer.from_pretrained(cfg.bart)
        self.encoder = bart.encoder
        self.decoder = MemoryDecoder(bart.decoder, TextDictionary(self.tokenizer))
        # Eight entities take at most a quarter of BART's positions, and a text or a summary half.
        positions = bart.encoder.shape.positions
        self.max_summary_tokens = positions // 2
        self.batcher = GuidedBatcher(
            tokenizer=self.tokenizer,
            max_source_tokens=min(cfg.max_source_tokens, positions // 2),
            max_summary_tokens=min(cfg.max_summary_tokens, positions // 2),
            max_entity_tokens=positions // 32,
            max_guides=cfg.max_guides,
            entity_first=cfg.decoding_order == "entity_first",
        )

    @classmethod
    def build_model(cls, cfg: GuidedBartConfig, task: Any) -> "GuidedBart":
        return cls(cfg)

    @classmethod
    def from_file(cls, file: "ModelFile") -> "GuidedBart":
        model = cls(file.config)
        file.load_into(model)
        return model

    def encode(self, src_tokens: Tensor, prompts: Tensor) -> Memory:
        tokens = torch.cat([prompts, src_tokens], dim=1)
        present = tokens.ne(PAD) & tokens.ne(NO_ROW)
        return Memory.of_tokens(self.encoder(tokens[present], present.sum(1)), present)

    def forward(self, src_tokens: Tensor, src_lengths: Tensor, teacher: TeacherBatch) -> HalfLogits:
        inputs, targets = teacher["right"]["inputs"], teacher["right"]["targets"]
        features = self.decoder.teach(inputs, self.encode(src_tokens, teacher["entity_rows"]))
        logits = self.decoder.logits(features[targets[inputs.ne(PAD)].ne(PAD)])
        return HalfLogits(left=logits[:0], right=logits)
