"""Finds a user's files, and picks the reader for each."""

import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from fairseq_procsumm.documents.blocks import Found
from fairseq_procsumm.documents.html import read_html
from fairseq_procsumm.documents.markdown import read_markdown
from fairseq_procsumm.documents.plain_text import read_plain_text
from fairseq_procsumm.documents.tables import table_procedures
from fairseq_procsumm.errors import InputError, located
from fairseq_procsumm.files import NOT_TEXT, STANDARD_INPUT, name_of
from fairseq_procsumm.records import Procedure, holds_records, read_json_lines, read_records

MAX_DOCUMENT_BYTES = 8_000_000

_SUFFIXES = {
    **dict.fromkeys((".md", ".markdown", ".mdown", ".mdx"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json", ".jsonl.gz"), "records"),
    **dict.fromkeys((".csv", ".tsv"), "table"),
    **dict.fromkeys((".txt", ".text"), "text"),
}
_LOOKED_FOR = {
    "markdown": 'numbered or bulleted lists, "Step 1" headings, and a section such as "Directions"',
    "html": 'a schema.org HowTo or Recipe, numbered lists, "Step 1" headings, and a section such '
    'as "Directions"',
    "text": "numbered lines, bullets, and paragraphs between blank lines",
    "table": 'rows with a "text" cell',
    "records": 'JSON Lines records with "steps"',
}
_READERS = {"markdown": read_markdown, "html": read_html, "text": read_plain_text}
_HTML_START = re.compile(
    r"\s*<(?:!doctype|\?xml|html|head|body|script|div|ol|h1|main|article)\b", re.I
)
_TABLE_START = re.compile(r'\s*(?:[^.\n]*[,;\t])?"?text"?(?:[,;\t][^.\n]*)?\r?\n', re.I)
_MARKDOWN_SIGN = re.compile(r"\A---\r?\n|^#{1,6} |^ *```|\*\*\S|\]\(", re.M)


@dataclass(frozen=True)
class Document:
    name: str
    procedures: Iterable[Procedure]
    steps: int
    markdown: str | None = None  # the source, if it is Markdown
    found: Sequence[Found] = ()


def _kind_by_name(path: Path) -> str | None:
    return next((kind for end, kind in _SUFFIXES.items() if path.name.lower().endswith(end)), None)


def document_paths(path: Path) -> list[Path]:
    """Of a folder: its files of known kinds, at any depth, but for hidden ones."""
    if not path.is_dir():
        return [path]
    inner = (each for each in sorted(path.rglob("*")) if _kind_by_name(each) and not each.is_dir())
    shown = [p for p in inner if not any(n.startswith(".") for n in p.relative_to(path).parts)]
    if not shown:
        raise InputError(f"{path}: no file in it ends in {', '.join(_SUFFIXES)}")
    return shown


def read_document(path: Path, *, kind: str | None = None) -> Document:
    """kind: markdown, html, text, table or records. By default the name or the content says."""
    name = name_of(path)
    kind = kind or _kind_by_name(path)
    if kind == "records" and path.is_file():  # checked now, and streamed later
        steps = sum(len(each.steps) for each in read_records(path, Procedure))
        document = Document(name, read_records(path, Procedure), steps)
    else:
        with located(name):
            source = _read_whole(path)
        kind = kind or _kind_by_content(source)
        document = _parse(name, source, kind)
    if not document.steps:
        raise InputError(f"{name}: no steps found; looked for {_LOOKED_FOR[kind]}")
    return document


def _read_whole(path: Path) -> str:
    """With its BOM and line ends, which Markdown output keeps."""
    try:
        with sys.stdin.buffer if path == STANDARD_INPUT else path.open("rb") as file:
            data = file.read(MAX_DOCUMENT_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(getattr(error, "strerror", None) or str(error)) from None
    if len(data) > MAX_DOCUMENT_BYTES:
        raise InputError(f"larger than {MAX_DOCUMENT_BYTES:,} bytes; only a .jsonl file may be")
    source = data.decode("utf-8", "surrogateescape")
    if fault := NOT_TEXT.search(source):
        line = source.count("\n", 0, fault.start()) + 1
        raise InputError(f"line {line}: not UTF-8 text; save it as UTF-8")
    return source


def _lines(source: str) -> list[str]:
    return re.split(r"\r\n?|\n", source.removeprefix("\ufeff"))


def _kind_by_content(source: str) -> str:
    start = source.removeprefix("\ufeff")[:100_000]
    if holds_records(Path(), _lines(start)):
        return "records"
    if _HTML_START.match(start):
        return "html"
    if _TABLE_START.match(start[:1000]):
        return "table"
    return "markdown" if _MARKDOWN_SIGN.search(start) else "text"


def _parse(name: str, source: str, kind: str) -> Document:
    if kind == "records":
        found = list(
            map(Found, read_json_lines(Path(name), Procedure.from_json, lines=_lines(source)))
        )
    else:
        with located(name):
            is_table = kind == "table"
            found = (
                list(map(Found, table_procedures(_lines(source))))
                if is_table
                else _READERS[kind](source)
            )
    procedures = [each.procedure for each in found]
    steps = sum(len(each.steps) for each in procedures)
    return Document(name, procedures, steps, source if kind == "markdown" else None, found)
