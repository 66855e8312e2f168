"""Finds a text's named entities, and ranks them as Zheng et al. 2020 do (section 3.2)."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from fairseq_procsumm.annotation.cache import AnnotationCache
from fairseq_procsumm.records import MAX_ENTITIES, MAX_ENTITY_CHARACTERS, Entity
from fairseq_procsumm.text import entity_key, is_word_character, one_line

AUTO = "auto"
NONE = "none"
CASED_MODEL = "dslim/bert-base-NER"
UNCASED_MODEL = "dslim/bert-base-NER-uncased"

_MASKED_WORD = re.compile(r"\bUNK\b|<unk>")
_INNER_FULL_STOP = re.compile(r"\. [a-z,.'-]")


def model_for(text: str) -> str:
    """The cased model finds almost nothing in lower-cased text."""
    words = _MASKED_WORD.sub("", text)
    return UNCASED_MODEL if words == words.lower() else CASED_MODEL


def most_frequent_first(mentions: Iterable[Entity]) -> tuple[Entity, ...]:
    """Distinct entities, as first spelled. Ties keep the order of the text."""
    counts: Counter[str] = Counter()
    first: dict[str, Entity] = {}
    for mention in mentions:
        key = entity_key(mention.text)
        counts[key] += 1
        first.setdefault(key, mention)
    return tuple(first[key] for key, _ in counts.most_common(MAX_ENTITIES))


def mention_at(text: str, start: int, end: int, kind: str) -> Entity | None:
    """The entity of a tagged span, as whole words, or None if it is no name."""
    while start < end and not is_word_character(text[start]):
        start += 1
    while start < end and not is_word_character(text[end - 1]):
        end -= 1
    name = text[start:end]
    # An abbreviation keeps its full stop: "u.s." anywhere, "corp." inside a sentence.
    dotted = "." in name.rpartition(" ")[2][-2:] and text[end : end + 1] == "."
    if dotted or _INNER_FULL_STOP.match(text, end):
        name += "."
    has_letter = any(character.isalpha() for character in name)
    masked = _MASKED_WORD.search(text[max(start - 1, 0) : end + 1])
    if not has_letter or masked or len(name) > MAX_ENTITY_CHARACTERS:
        return None
    return Entity(name, kind.upper())


class EntityFinder:
    """`model` is a hub name, a folder, "auto" (by each text's letter case) or "none"."""

    def __init__(
        self, model: str = AUTO, cache: AnnotationCache | None = None, *, device: str | None = None
    ) -> None:
        self._model = model
        self._cache, self._device = cache, device
        self._taggers: dict[str, Callable[[list[str]], list[Any]]] = {}

    def __call__(self, texts: Sequence[str]) -> list[tuple[Entity, ...]]:
        return [most_frequent_first(found) for found in self.mentions(texts)]

    def mentions(self, texts: Sequence[str]) -> list[list[Entity]]:
        """Every mention in each text, in order."""
        if self._model == NONE:
            return [[] for _ in texts]
        lines = [one_line(text) for text in texts]
        by_model: dict[str, list[str]] = {}
        for line in filter(None, lines):
            name = model_for(line) if self._model == AUTO else self._model
            by_model.setdefault(name, []).append(line)
        spans: dict[str, Any] = {"": []}
        for name, group in by_model.items():
            tag = partial(self._tag, name)
            found = self._cache.fetch(name, group, tag) if self._cache else tag(group)
            spans.update(zip(group, found, strict=True))
        return [
            [mention for span in spans[line] if (mention := mention_at(line, *span))]
            for line in lines
        ]

    def _tag(self, name: str, texts: list[str]) -> list[Any]:
        if name not in self._taggers:
            # Imported late: records that name their entities need no transformers.
            from fairseq_procsumm.annotation.bert_tagger import BertTagger

            self._taggers[name] = BertTagger(name, self._device)
        return self._taggers[name](texts)
