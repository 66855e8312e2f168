"""Reads the outputs, references or sources in a file: plain lines, records or a fairseq log."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fairseq_procsumm.data.article_rows import ArticleRow
from fairseq_procsumm.errors import InputError, located
from fairseq_procsumm.evaluation import generation_log
from fairseq_procsumm.evaluation.generation_log import REFERENCE, SOURCE
from fairseq_procsumm.files import read_lines
from fairseq_procsumm.names import GLOBAL_VIEW, STEP_VIEW
from fairseq_procsumm.records import (
    Article,
    Procedure,
    holds_records,
    parse_record,
    read_json_lines,
)

_ANY_VIEW = "any"


@dataclass(frozen=True)
class Item:
    """One sample's share of a file. `text` is None where a record has no summary."""

    text: str | None
    id: str | int | None = None
    more_references: tuple[str, ...] = ()
    row: ArticleRow | None = None


@dataclass(frozen=True)
class TextFile:
    path: Path
    by_view: dict[str, list[Item]] = field(repr=False)
    noun: str  # what an item is called in messages
    oracle: bool = False

    def items(self, view: str) -> list[Item]:
        return self.by_view.get(_ANY_VIEW) or self.by_view.get(view, [])

    @classmethod
    def read(cls, path: Path, kind: str) -> "TextFile":
        """kind: SOURCE, REFERENCE or HYPOTHESIS, the part of a record or a log that is wanted."""
        lines = list(read_lines(path))
        if holds_records(path, lines):
            rows = list(read_json_lines(path, _parse, lines=lines))
            with located(str(path)):
                return cls(path, _record_items(rows, kind), "summaries")
        if generation_log.is_log(lines):
            with located(str(path)):
                entries = generation_log.log_entries(lines, kind)
            items = [Item(entries[sample]) for sample in range(len(entries))]
            return cls(path, {_ANY_VIEW: items}, "ids", generation_log.is_oracle(lines))
        return cls(path, {_ANY_VIEW: [Item(line) for line in lines]}, "lines")


def _parse(value: Any) -> ArticleRow | Procedure:
    """A record, or a line of a prepared folder, which wraps one."""
    is_prepared = isinstance(value, dict) and isinstance(value.get("record"), dict)
    record = parse_record(value["record"] if is_prepared else value)
    if isinstance(record, Procedure):
        return record
    _references(record)
    return ArticleRow.from_json(value) if is_prepared else ArticleRow(record)


def _references(article: Article) -> tuple[str, ...]:
    listed = article.extra.get("references") or []
    if not isinstance(listed, list) or not all(isinstance(text, str) for text in listed):
        raise InputError('"references" must be a list of strings')
    return tuple(listed)


def _record_items(records: list[ArticleRow | Procedure], kind: str) -> dict[str, list[Item]]:
    by_view: dict[str, list[Item]] = {_ANY_VIEW: [], STEP_VIEW: [], GLOBAL_VIEW: []}
    for record in records:
        if isinstance(record, ArticleRow):
            by_view[_ANY_VIEW].append(_article_item(record, kind))
            continue
        whole = " ".join([record.title or "", *(step.text for step in record.steps)]).strip()
        by_view[GLOBAL_VIEW].append(Item(whole if kind == SOURCE else record.summary, record.id))
        by_view[STEP_VIEW] += [
            Item(step.text if kind == SOURCE else step.summary, record.id) for step in record.steps
        ]
    if by_view[_ANY_VIEW] and by_view[GLOBAL_VIEW]:
        raise InputError("it holds both articles and procedures")
    filled = {v: items for v, items in by_view.items() if any(i.text is not None for i in items)}
    if not filled:
        raise InputError('no record has a "summary"')
    return filled


def _article_item(row: ArticleRow, kind: str) -> Item:
    article = row.article
    if kind == SOURCE:
        return Item(article.text, article.id, row=row)
    if kind == REFERENCE and (listed := _references(article)):
        return Item(listed[0], article.id, listed[1:])
    return Item(article.summary, article.id)
