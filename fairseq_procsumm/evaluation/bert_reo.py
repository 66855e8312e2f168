"""BERT-REO: relevance, extraness and omission (Zheng et al. 2020, Eq. 13 to 18)."""

from collections.abc import Sequence

import numpy as np
import torch
from tqdm import tqdm
from transformers import AutoModel

from fairseq_procsumm.annotation.pretrained import load_transformer
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.evaluation.measure import Measure
from fairseq_procsumm.evaluation.words import normalized, sentences

_NAMES = ("relevance", "extraness", "omission")
_BATCH_SENTENCES = 32


def reo(candidate: np.ndarray, reference: np.ndarray) -> tuple[float, float, float]:
    """As printed, Eq. 16 and 18 are the lengths of the projections, not of the perpendiculars."""
    overlap, norm = abs(float(candidate @ reference)), np.linalg.norm
    distance = float(norm(candidate - reference))
    return distance, overlap / float(norm(reference)), overlap / float(norm(candidate))


class BertReo:
    """A sentence's vector is the last layer's [CLS]; a summary's is its sentences' mean."""

    def __init__(self, model: str) -> None:
        self._tokenizer, self._model = load_transformer(AutoModel, model)
        self._vectors: dict[str, np.ndarray] = {}

    def __call__(
        self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]
    ) -> dict[str, Measure]:
        """Each is averaged over a summary's references, then over summaries."""
        wanted = [[text for text in own if text.strip()] or [""] for own in references]
        self._encode([*hypotheses, *(text for own in wanted for text in own)])
        rows = [
            np.mean([reo(self._vector(hypothesis), self._vector(text)) for text in own], axis=0)
            for hypothesis, own in zip(hypotheses, wanted, strict=True)
        ]
        return {name: Measure.mean(row[i] for row in rows) for i, name in enumerate(_NAMES)}

    def _vector(self, text: str) -> np.ndarray:
        return np.mean([self._vectors[sentence] for sentence in _sentences(text)], axis=0)

    @torch.inference_mode()
    def _encode(self, texts: Sequence[str]) -> None:
        distinct = dict.fromkeys(sentence for text in texts for sentence in _sentences(text))
        waiting = sorted((each for each in distinct if each not in self._vectors), key=len)
        limit = self._model.config.max_position_embeddings
        for start in tqdm(range(0, len(waiting), _BATCH_SENTENCES), desc="BERT-REO", disable=None):
            batch = waiting[start : start + _BATCH_SENTENCES]
            inputs = self._tokenizer(batch, padding=True, return_tensors="pt")
            if inputs["input_ids"].size(1) > limit:
                raise InputError(f"a sentence is longer than BERT-REO's {limit:,} tokens")
            states = self._model(**inputs.to(self._model.device)).last_hidden_state
            self._vectors.update(zip(batch, states[:, 0].cpu().double().numpy(), strict=True))


def _sentences(text: str) -> list[str]:
    return sentences(normalized(text)) or [""]
