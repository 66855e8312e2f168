"""Guiding entities, as the search takes them."""

from collections.abc import Iterable
from typing import TypedDict

from torch import Tensor

from fairseq_procsumm.data.article_rows import Entities
from fairseq_procsumm.records import Entity
from fairseq_procsumm.text import find_phrase

NO_ROW = -1


class GuideBatch(TypedDict):
    """Each list has an item for each article."""

    entity_rows: Tensor  # (articles, rows) of the embedding that tells the model; NO_ROW pads
    anchors: list[list[list[int]]]  # what the decoders read in place of each entity, or of [MID]
    spellings: list[list[str]]  # the guaranteed entities, as given
    lengths: list[int]  # of those together, in pieces


def outermost(entities: Iterable[Entity]) -> Entities:
    """Without those that another one holds as whole words, and so brings along."""
    distinct = list({entity.text: entity for entity in entities}.values())
    return tuple(
        entity
        for entity in distinct
        if not any(
            other is not entity and find_phrase(entity.text, other.text) is not None
            for other in distinct
        )
    )


def shortened(pieces: list[int], limit: int) -> list[int]:
    """Both ends, which are what the words around an entity depend on."""
    kept_end = limit // 2
    return (
        pieces
        if len(pieces) <= limit
        else pieces[: limit - kept_end] + pieces[len(pieces) - kept_end :]
    )
