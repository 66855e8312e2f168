"""Prepares articles: learns the vocabulary, and finds the entities that records leave out."""

import logging
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from fairseq_procsumm.annotation.cache import AnnotationCache
from fairseq_procsumm.annotation.named_entities import AUTO, EntityFinder
from fairseq_procsumm.data.article_rows import ArticleRow
from fairseq_procsumm.data.entity_table import EntityTable
from fairseq_procsumm.data.prepared import NO_SUMMARY, Manifest, PreparedFolder, Row, write_split
from fairseq_procsumm.data.tokenizers import SentencePieceTokenizer, Tokenizer
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.names import HEADLINE_TASK
from fairseq_procsumm.preparation.sources import TRAIN, SplitSource, require_records
from fairseq_procsumm.preparation.staging import check_destination, staged, work_folder
from fairseq_procsumm.records import Article
from fairseq_procsumm.text import find_phrase, one_line

logger = logging.getLogger(__name__)

_CHUNK_RECORDS = 512  # the most work that a kill can lose
_VOCABULARY_SAMPLE = 500_000


@dataclass(frozen=True, kw_only=True)
class ArticleOptions:
    vocab_type: str = "bpe"
    vocab_size: int = 8_000
    entity_vocab_size: int = 30_000
    vocab_from: Path | None = None
    ner_model: str | None = None  # None: that of `vocab_from`, else by letter case
    cache: Path | None = None


def prepare_articles(
    sources: Sequence[SplitSource],
    destination: Path,
    options: ArticleOptions,
    *,
    overwrite: bool = False,
) -> Manifest:
    check_destination(destination, overwrite=overwrite)
    earlier = options.vocab_from and PreparedFolder(options.vocab_from, task=HEADLINE_TASK)
    # Every line is checked before the slow work starts.
    sample: list[Article] = []
    totals = {source.name: _check(source, sample) for source in sources}
    if earlier:
        tokenizer = earlier.tokenizer
    elif sample:
        texts = (text for article in sample for text in (article.text, article.summary or ""))
        tokenizer = SentencePieceTokenizer.train(
            texts, kind=options.vocab_type, max_size=options.vocab_size
        )
    else:
        raise InputError("without --train, name the model's prepared folder with --vocab-from")
    sample.clear()

    ner_model = options.ner_model or (earlier.manifest.ner_model if earlier else None) or AUTO
    cache_path = options.cache or work_folder(destination) / "annotations.sqlite"
    counts: Counter[tuple[str, str]] = Counter()
    with (
        staged(destination, overwrite=overwrite) as draft,
        closing(AnnotationCache(cache_path)) as cache,
    ):
        finder = EntityFinder(ner_model, cache)
        for source in sources:
            rows = _annotated(source, finder, total=totals[source.name])
            if source.name == TRAIN:
                rows = _counting_entities(rows, counts)
            write_split(draft, source.name, (_measured(row, tokenizer) for row in rows))
        if earlier:
            EntityTable.load(earlier.path).save(draft)
        else:
            EntityTable.from_counts(counts, max_size=options.entity_vocab_size).save(draft)
        (draft / tokenizer.file_name).write_bytes(tokenizer.serialized)
        manifest = Manifest(HEADLINE_TASK, tokenizer.file_name, totals, ner_model)
        manifest.write(draft)
    return manifest


def _check(source: SplitSource, sample: list[Article]) -> int:
    """Count the records, and keep an even sample of the training ones in `sample`."""
    draw = random.Random(0)
    count = 0
    for count, article in enumerate(source.records(Article), 1):
        if source.name != TRAIN:
            continue
        if len(sample) < _VOCABULARY_SAMPLE:
            sample.append(article)
        elif (slot := draw.randrange(count)) < _VOCABULARY_SAMPLE:
            sample[slot] = article
    return require_records(source, count)


def _annotated(source: SplitSource, finder: EntityFinder, *, total: int) -> Iterator[ArticleRow]:
    articles = source.records(Article, total=total)
    while chunk := list(islice(articles, _CHUNK_RECORDS)):
        unguided = [article for article in chunk if article.entities is None]
        in_summary = iter(finder([article.summary or "" for article in unguided]))
        # Training never uses the entities of the text, which is most of the words.
        in_text = iter(() if source.name == TRAIN else finder([a.text for a in unguided]))
        for article in chunk:
            if article.entities is None:
                yield ArticleRow(article, next(in_text, None), next(in_summary))
            else:
                yield ArticleRow(article)


def _counting_entities(
    rows: Iterator[ArticleRow], counts: Counter[tuple[str, str]]
) -> Iterator[ArticleRow]:
    absent = 0
    for row in rows:
        summary = one_line(row.article.summary or "")
        for entity in row.reference_entities():
            counts[entity.text, entity.type] += 1
            absent += find_phrase(one_line(entity.text), summary) is None
        yield row
    if absent:
        logger.warning(
            f"{absent:,} training entities are not in their summary, as whole words with the same "
            "letter case, and will guide nothing"
        )


def _measured(row: ArticleRow, tokenizer: Tokenizer) -> Row:
    text, summary = row.article.text, row.article.summary
    return row.to_json(), {
        "text": [len(tokenizer.encode(text))],
        "summary": [len(tokenizer.encode(summary)) if summary else NO_SUMMARY],
    }
