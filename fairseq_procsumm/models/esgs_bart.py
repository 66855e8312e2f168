"""ESGS: BART with a graph of entity states and an entity selector (Gao et al. 2022)."""

from typing import Any, NamedTuple

import torch
from fairseq.models import register_model
from torch import Tensor, nn

from fairseq_procsumm.data.dictionary import TextDictionary
from fairseq_procsumm.data.procedure_batches import ProcedureBatch, SourceBatch, TeacherBatch
from fairseq_procsumm.data.tokenizers import PAD, BartTokenizer
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.models.bart_config import load_configured_bart
from fairseq_procsumm.models.checkpointed import CheckpointedModel
from fairseq_procsumm.models.esgs_config import EsgsConfig, check_config
from fairseq_procsumm.models.esgs_encoder import EsgsEncoder, Selection
from fairseq_procsumm.models.memory_decoder import MemoryDecoder
from fairseq_procsumm.models.model_files import ModelFile
from fairseq_procsumm.modules.entity_selector import selected_entity
from fairseq_procsumm.names import STEP_VIEW


class Lesson(NamedTuple):
    """What the loss needs from one teacher-forced pass."""

    logits: Tensor  # (target tokens, vocabulary), in the row-major order of the targets
    selection: Selection | None
    bow_logits: Tensor | None  # (rows, vocabulary)


class BagOfWords(nn.Module):
    """Predicts a summary's tokens from its entity (Eq. 13), through the word embeddings."""

    def __init__(self, width: int, words: int, word_width: int) -> None:
        super().__init__()
        self.projection = nn.Linear(width, word_width, bias=False)
        self.bias = nn.Parameter(torch.zeros(words))
        nn.init.normal_(self.projection.weight, std=1e-3)

    def forward(self, entities: Tensor, embeddings: Tensor) -> Tensor:
        queries = self.projection(entities).to(embeddings.dtype)
        # For so few rows, converting the table to bf16 costs more than the product.
        with torch.autocast("cpu", enabled=False):
            return nn.functional.linear(queries, embeddings, self.bias)


@register_model("esgs_bart", dataclass=EsgsConfig)
class EsgsBart(CheckpointedModel):
    def __init__(self, cfg: EsgsConfig, dictionary: TextDictionary) -> None:
        check_config(cfg)
        if BartTokenizer.from_pretrained(cfg.bart).fingerprint != dictionary.tokenizer.fingerprint:
            raise InputError(f"the data has another tokenizer; prepare it with --bart {cfg.bart}")
        bart, base = load_configured_bart(cfg)
        view = str(cfg.view or STEP_VIEW)  # hydra passes an enum
        super().__init__({"model": "esgs_bart", "view": view, **base})
        self.cfg, self.view = cfg, view
        self.encoder = EsgsEncoder(bart.encoder, cfg)
        self.decoder = MemoryDecoder(bart.decoder, dictionary)
        self.bag_of_words = (
            None
            if self.encoder.is_plain or cfg.no_bow_loss
            else BagOfWords(cfg.graph_dim, *bart.decoder.embed_tokens.weight.shape)
        )

    @classmethod
    def build_model(cls, cfg: EsgsConfig, task: Any) -> "EsgsBart":
        return cls(cfg, task.dictionary)

    @classmethod
    def from_file(cls, file: ModelFile) -> "EsgsBart":
        model = cls(file.config, TextDictionary(BartTokenizer.from_pretrained(file.config.bart)))
        file.load_into(model)
        return model

    def forward(
        self,
        src_tokens: Tensor,
        src_lengths: Tensor,
        procedures: ProcedureBatch,
        prev_output_tokens: Tensor,
    ) -> tuple[Tensor, dict[str, Any]]:
        """The logits that generation would give: (rows, tokens, vocabulary)."""
        return self.decoder(prev_output_tokens, self.encoder(src_tokens, procedures).memory)

    def teach(self, sources: SourceBatch, teacher: TeacherBatch) -> Lesson:
        encoding = self.encoder(sources["src_tokens"], sources["procedures"], teacher["summaries"])
        previous, selection = teacher["prev_output_tokens"], encoding.selection
        features = self.decoder.teach(previous, encoding.memory)
        logits = self.decoder.logits(features[teacher["targets"][previous.ne(PAD)].ne(PAD)])
        if selection is None or self.bag_of_words is None:
            return Lesson(logits, selection, None)
        informed = selection.prior if selection.posterior is None else selection.posterior
        entities = selected_entity(informed, selection.candidates)
        bow_logits = self.bag_of_words(entities, self.decoder.bart.embed_tokens.weight)
        return Lesson(logits, selection, bow_logits)

    def get_normalized_probs(
        self, net_output: tuple, log_probs: bool, sample: Any = None
    ) -> Tensor:
        return self.decoder.get_normalized_probs(net_output, log_probs, sample)

    def max_decoder_positions(self) -> int:
        return self.decoder.max_positions()
