"""Reads texts to write headlines for: one a line, records, or a table."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from fairseq_procsumm.documents.tables import filled, read_table
from fairseq_procsumm.errors import located
from fairseq_procsumm.files import name_of, read_lines
from fairseq_procsumm.records import Article, holds_records, parse_json


def read_news(path: Path) -> Iterator[Article]:
    """Streams an article for each line, or each row of a table; an empty one for a blank."""
    lines, name = read_lines(path), name_of(path)
    if path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv")):
        yield from _rows(lines, name)
        return
    blanks, first = 0, next(lines, None)
    while first is not None and not first.strip():
        blanks, first = blanks + 1, next(lines, None)
        yield Article("")
    is_records = holds_records(path, [first or ""])
    for number, line in enumerate(() if first is None else chain([first], lines), blanks + 1):
        with located(f"{name}, line {number}"):
            article = (
                Article.from_json(parse_json(line))
                if is_records and line.strip()
                else Article(line)
            )
        yield article


def _rows(lines: Iterable[str], name: str) -> Iterator[Article]:
    with located(name):
        for number, row in read_table(lines):
            fields: dict = {"text": "", **filled(row)}
            with located(f"line {number}"):
                if cell := fields.get("entities"):
                    parts = (
                        parse_json(cell)
                        if cell.startswith('["')
                        else cell.replace("|", ";").split(";")
                    )
                    fields["entities"] = [part for part in parts if str(part).strip()]
                article = Article.from_json(fields)
            yield article
