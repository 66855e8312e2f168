"""Which of a text's entities its headline is likely to name: a logistic regression."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import regex

from fairseq_procsumm.errors import InputError
from fairseq_procsumm.files import atomic_writer, read_lines
from fairseq_procsumm.records import Entity
from fairseq_procsumm.text import find_phrase, one_line

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parents[1] / "pretrained" / "entity-selector.json"

_TOKEN = regex.compile(r"'s\b|\w+|[,;:(]")


def features(text: str, entities: Sequence[Entity]) -> list[list[str]]:
    """Of each entity. Neither letter case nor tokenization changes them."""
    line = one_line(text).lower()
    described = []
    for rank, entity in enumerate(entities):
        name, kind = one_line(entity.text).lower(), entity.type
        start = find_phrase(name, line) or 0
        own, before, after = (
            _TOKEN.findall(part) for part in (name, line[:start], line[start + len(name) :])
        )
        previous, following = ["^", *before][-1], [*after, "$"][0]
        neighbours = [other.type for other in entities[rank + 1 : rank + 2]]
        described.append(
            [
                "always",
                f"type {kind} words {min(len(own), 4)}",
                f"rank {min(rank, 4)} of {min(len(entities), 5)}",
                f"type {kind} place {len(before).bit_length()}",
                f"left {len(after).bit_length()} commas {min(before.count(','), 2)}",
                f"type {kind} next {neighbours}",
                f"type {kind} after {previous}",
                f"type {kind} before {following}",
                f"name {' '.join(own)}",
                f"ends {own[-1:]}",
                *(f"soon {word}" for word in dict.fromkeys(after[:3])),
            ]
        )
    return described


@dataclass(frozen=True)
class EntitySelector:
    weights: dict[str, float]

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "EntitySelector":
        text = "\n".join(read_lines(path))
        try:
            stored = json.loads(text)
            if (version := stored["format_version"]) <= FORMAT_VERSION:
                return cls({name: float(weight) for name, weight in stored["weights"].items()})
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
            raise InputError(f"{path}: not an entity selector") from None
        raise InputError(f"{path}: it has format {version}; upgrade fairseq-procsumm")

    def save(self, path: Path) -> None:
        with atomic_writer(path) as file:
            json.dump({"format_version": FORMAT_VERSION, "weights": self.weights}, file, indent=0)

    def probabilities(self, text: str, entities: Sequence[Entity]) -> list[float]:
        sums = (sum(self.weights.get(f, 0.0) for f in own) for own in features(text, entities))
        return [(1 + math.tanh(logit / 2)) / 2 for logit in sums]

    def __call__(
        self, text: str, entities: Sequence[Entity], *, threshold: float
    ) -> tuple[Entity, ...]:
        """Those that reach `threshold`, likeliest first."""
        chances = dict(zip(entities, self.probabilities(text, entities), strict=True))
        likely = (entity for entity in entities if chances[entity] >= threshold)
        return tuple(sorted(likely, key=lambda entity: -chances[entity]))
