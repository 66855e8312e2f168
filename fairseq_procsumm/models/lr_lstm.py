"""The L/R LSTM: two decoders that write outwards from an entity (Zheng et al. 2020)."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model
from torch import Tensor, nn

from fairseq_procsumm.data.article_batches import HalfBatch, TeacherBatch
from fairseq_procsumm.data.tokenizers import PAD
from fairseq_procsumm.models.checkpointed import CheckpointedModel
from fairseq_procsumm.modules.int8 import Int8Matrix
from fairseq_procsumm.modules.recurrent import AttentiveDecoder, BiLstm


@dataclass
class LrLstmConfig(FairseqDataclass):
    embed_dim: int = field(
        default=128, metadata={"help": "width of the word embeddings, shared by every part"}
    )
    encoder_hidden_dim: int = field(
        default=256, metadata={"help": "width of each direction of the article encoder"}
    )
    entity_dim: int = field(
        default=64, metadata={"help": "width of entity embeddings and of each direction over them"}
    )
    decoder_hidden_dim: int = field(default=256, metadata={"help": "width of LSTM-L and LSTM-R"})
    attention_dim: int = field(default=128, metadata={"help": "width of the additive attention"})
    dropout: float = field(default=0.2, metadata={"help": "dropout probability"})
    copy_source: bool = field(
        default=False, metadata={"help": "mix in the attended source tokens (See et al. 2017)"}
    )
    hide_entities: float = field(
        default=0.0,
        metadata={
            "help": "how often training gives a summary no entity. Above 0, a headline "
            "without one is written from its start and not from its middle"
        },
    )
    max_entities: int = field(
        default=3, metadata={"help": "how many entities the entity encoder reads"}
    )
    max_source_tokens: int = field(
        default=200, metadata={"help": "longer texts are cut, with a warning"}
    )
    max_summary_tokens: int = field(
        default=64, metadata={"help": "longer summaries are cut in the loss, with a warning"}
    )


class EncodedArticles(NamedTuple):
    memory: Tensor  # (articles, tokens, width)
    tokens: Tensor  # (articles, tokens)
    start: Tensor  # (articles, width): article and entity features, for both decoders


class HalfLogits(NamedTuple):
    """Each is (predicted tokens, vocabulary), in the row-major order of the targets."""

    left: Tensor
    right: Tensor


@register_model("lr_lstm", dataclass=LrLstmConfig)
class LrLstm(CheckpointedModel):
    int8: Int8Matrix | None = None  # stands in for the output projection

    def __init__(self, cfg: LrLstmConfig, *, words: int, entities: int, vocabulary: str) -> None:
        super().__init__({"model": "lr_lstm", "vocabulary": vocabulary})
        self.cfg = cfg
        self.words = nn.Embedding(words, cfg.embed_dim)
        self.entities = nn.Embedding(entities, cfg.entity_dim)
        nn.init.normal_(self.words.weight, std=cfg.embed_dim**-0.5)
        nn.init.normal_(self.entities.weight, std=0.1)
        self.output_bias = nn.Parameter(torch.zeros(words))
        self.article_encoder = BiLstm(cfg.embed_dim, cfg.encoder_hidden_dim)
        self.entity_encoder = BiLstm(cfg.entity_dim, cfg.entity_dim)
        self.left, self.right = (
            AttentiveDecoder(
                embed_dim=cfg.embed_dim,
                hidden_dim=cfg.decoder_hidden_dim,
                memory_dim=2 * cfg.encoder_hidden_dim,
                start_dim=2 * (cfg.encoder_hidden_dim + cfg.entity_dim),
                attention_dim=cfg.attention_dim,
                dropout=cfg.dropout,
            )
            for _ in range(2)
        )
        self.dropout = nn.Dropout(cfg.dropout)
        self.copy_gate = nn.Linear(cfg.embed_dim, 1) if cfg.copy_source else None

    @classmethod
    def build_model(cls, cfg: LrLstmConfig, task: Any) -> "LrLstm":
        tokenizer, table = task.dictionary.tokenizer, task.entity_table
        vocabulary = f"{tokenizer.fingerprint}-{table.fingerprint}"
        return cls(cfg, words=len(tokenizer.pieces), entities=len(table), vocabulary=vocabulary)

    def switch_to_int8(self, *, is_final: bool) -> None:
        if is_final:  # none of its weights is frozen in training
            self.int8 = self.int8 or Int8Matrix(self.words.weight, is_final=True)

    def embed(self, tokens: Tensor) -> Tensor:
        # The rows are small for the tied output layer's sake; inputs need unit scale.
        return self.dropout(self.words(tokens) * self.words.embedding_dim**0.5)

    def logits(self, features: Tensor, attention: Tensor, src_tokens: Tensor) -> Tensor:
        """attention: (..., tokens), over `src_tokens`."""
        if self.int8 is None:
            logits = nn.functional.linear(features, self.words.weight, self.output_bias)
        else:
            logits = self.int8(features, self.output_bias)
        if self.copy_gate is None:
            return logits
        copying = self.copy_gate(features).float().sigmoid()
        written = (1 - copying) * logits.float().softmax(-1)
        mixed = written.scatter_add(-1, src_tokens.expand_as(attention), copying * attention)
        return (mixed + 1e-12).log()

    def encode(self, src_tokens: Tensor, src_lengths: Tensor, rows: Tensor) -> EncodedArticles:
        memory, article = self.article_encoder(self.embed(src_tokens), src_lengths)
        embedded = self.dropout(self.entities(rows.clamp(min=0)))
        _, entities = self.entity_encoder(embedded, rows.ge(0).sum(1))
        start = self.dropout(torch.cat([article, entities], dim=-1))
        return EncodedArticles(memory, src_tokens, start)

    def forward(self, src_tokens: Tensor, src_lengths: Tensor, teacher: TeacherBatch) -> HalfLogits:
        encoded = self.encode(src_tokens, src_lengths, teacher["entity_rows"])

        def logits(decoder: AttentiveDecoder, half: HalfBatch) -> Tensor:
            attended, state = decoder.begin(encoded.memory, src_tokens.eq(PAD), encoded.start)
            wanted = half["targets"].ne(PAD)
            features, attention = decoder.teach(self.embed(half["inputs"]), wanted, state, attended)
            return self.logits(features, attention, src_tokens[wanted.nonzero()[:, 0]])

        return HalfLogits(logits(self.left, teacher["left"]), logits(self.right, teacher["right"]))
