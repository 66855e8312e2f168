"""What outputs hold: their guiding entities, names that are new, and things the source lacks."""

from collections.abc import Sequence
from pathlib import Path

from fairseq_procsumm.data.article_rows import ArticleRow, Entities
from fairseq_procsumm.data.prepared import PreparedFolder
from fairseq_procsumm.evaluation.measure import Measure
from fairseq_procsumm.evaluation.words import numbers
from fairseq_procsumm.names import HEADLINE_TASK
from fairseq_procsumm.records import Entity
from fairseq_procsumm.text import entity_key, find_phrase, one_line

Mentions = Sequence[Sequence[Entity]]  # those of each summary


def guiding_entities(row: ArticleRow, *, oracle: bool) -> Entities:
    """All that the record names; else the first that `prepare` found."""
    if row.article.entities is not None:
        return row.article.entities
    return ((row.summary_entities if oracle else row.text_entities) or ())[:1]


def guide_inclusion(outputs: Sequence[str], guides: Mentions) -> Measure:
    """The share of guided outputs that hold every guiding entity, as spelled, in whole words."""
    return Measure.ratio(
        (bool(own) and all(find_phrase(each.text, output) is not None for each in own), bool(own))
        for output, own in zip(outputs, guides, strict=True)
    )


def unsupported_numbers(outputs: Sequence[str], sources: Sequence[str]) -> Measure:
    pairs = zip(map(numbers, outputs), map(set, map(numbers, sources)), strict=True)
    return Measure.ratio((sum(n not in known for n in own), len(own)) for own, known in pairs)


def unsupported_entities(found: Mentions, sources: Sequence[str]) -> Measure:
    pairs = zip(found, (one_line(source).casefold() for source in sources), strict=True)
    return Measure.ratio(
        (sum(find_phrase(entity_key(each.text), source) is None for each in own), len(own))
        for own, source in pairs
    )


def entity_proportion(found: Mentions, wanted: Mentions) -> Measure:
    """Entities written, for every 100 in the references (Zheng et al. 2020, Figure 4)."""
    return Measure.ratio(zip(map(len, found), map(len, wanted), strict=True))


def novel_only(mentions: Mentions, seen: frozenset[str]) -> Mentions:
    return [[each for each in own if entity_key(each.text) not in seen] for own in mentions]


def training_entities(folder: Path) -> frozenset[str]:
    """Keys of the entities in a prepared folder's training summaries."""
    split = PreparedFolder(folder, task=HEADLINE_TASK).split("train")
    rows = (ArticleRow.from_json(split[index]) for index in range(len(split)))
    return frozenset(entity_key(entity.text) for row in rows for entity in row.reference_entities())
