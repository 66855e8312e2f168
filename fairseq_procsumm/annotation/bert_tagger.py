"""Runs a BERT token classifier, and joins its word tags into typed spans."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from transformers import AutoModelForTokenClassification

from fairseq_procsumm.annotation.pretrained import load_transformer
from fairseq_procsumm.modules.int8 import Int8Linear, cpu_has_int8

_BATCH_TOKENS = 1024
_WINDOW_TOKENS = 256
_WINDOW_OVERLAP = 32


class Span(NamedTuple):
    """Characters `start` to `end` of a text, with a word's BIO tag or an entity's type."""

    start: int
    end: int
    label: str


def join_tags(words: Iterable[Span]) -> list[Span]:
    """Entities from tagged words. An I- tag with nothing to continue starts an entity."""
    entities: list[Span] = []
    open_type = None
    for word in words:
        prefix, _, kind = word.label.rpartition("-")
        if word.label == "O":
            open_type = None
            continue
        # BERT splits at punctuation, so the words of "u.s." touch, whatever their tags say.
        if kind == open_type and (prefix != "B" or word.start == entities[-1].end):
            entities[-1] = entities[-1]._replace(end=word.end)
        else:
            entities.append(Span(word.start, word.end, kind))
        open_type = kind
    return entities


class BertTagger:
    def __init__(self, name: str, device: str | None = None) -> None:
        self._tokenizer, self._model = load_transformer(
            AutoModelForTokenClassification, name, device
        )
        if self._model.device.type == "cpu" and cpu_has_int8():
            for parent in list(self._model.base_model.modules()):
                for child, layer in parent.named_children():
                    if isinstance(layer, torch.nn.Linear):
                        setattr(parent, child, Int8Linear(layer))

    def __call__(self, texts: Sequence[str]) -> list[list[Span]]:
        """The entities of each text. A long text is read whole, in overlapping windows."""
        encoded = self._tokenizer(
            list(texts),
            truncation=True,
            max_length=_WINDOW_TOKENS,
            stride=_WINDOW_OVERLAP,
            return_overflowing_tokens=True,
        )
        labels = self._label(encoded["input_ids"])
        words: list[dict[int, Span]] = [{} for _ in texts]
        owners = encoded["overflow_to_sample_mapping"]
        for window, owner, tags in zip(encoded.encodings, owners, labels, strict=True):
            # The first half of an overlap had more context in the window before.
            skip = 1 + _WINDOW_OVERLAP // 2 if words[owner] else 0
            previous = window.word_ids[skip - 1] if skip else None
            tokens = list(zip(window.word_ids, window.offsets, tags, strict=True))
            for word, (start, end), tag in tokens[skip:]:
                if word is not None:  # a word takes the tag of its first piece
                    first = words[owner][word] if word == previous else Span(start, end, tag)
                    words[owner][word] = first._replace(end=end)
                previous = word
        return [join_tags(tagged.values()) for tagged in words]

    @torch.inference_mode()
    def _label(self, windows: list[list[int]]) -> list[list[str]]:
        names = self._model.config.id2label
        labels: list[list[str]] = [[] for _ in windows]
        waiting = sorted(range(len(windows)), key=lambda index: -len(windows[index]))
        while waiting:
            longest = len(windows[waiting[0]])
            batch = [
                index
                for index in waiting[: _BATCH_TOKENS // longest]
                if len(windows[index]) == longest  # padding would let neighbours change a tag
            ]
            del waiting[: len(batch)]
            tokens = torch.tensor([windows[index] for index in batch], device=self._model.device)
            best = self._model(tokens).logits.argmax(-1).tolist()
            for index, row in zip(batch, best, strict=True):
                labels[index] = [names[label] for label in row]
        return labels
