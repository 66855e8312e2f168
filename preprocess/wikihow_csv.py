"""Reads the methods in wikihowSep.csv (a row a step) or wikihowAll.csv (a row a method)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from fairseq_procsumm.documents.tables import read_table
from fairseq_procsumm.errors import InputError, located
from fairseq_procsumm.files import read_lines
from fairseq_procsumm.text import one_line

_COLUMNS = ("headline", "text", "title")

# wikihowAll.csv joins steps with bare commas. These are the commas that prose does not have.
_SUMMARY_JOINT = re.compile(r",(?=\n)|(?<=\n),|(?<=[.!?]),(?=[A-Z])")
_GLUED_COMMA = re.compile(r",(?![\s\d\"”'’)])")
_TEXT_JOINT = re.compile(
    r"(?:^|(?<=[\n,])|(?<=[a-z]{4}[.!?;])(?<!approx\.)(?<!tbsp\.)|(?<=[.!?];)),"
)


@dataclass(frozen=True)
class Method:
    """One list of steps. A title may have several, which the files number."""

    line: int
    title: str
    steps: list[tuple[str, str]]  # text and summary
    overview: str = ""
    part: str = ""
    fault: str | None = None  # why it cannot be used


def read_methods(path: Path) -> Iterator[Method]:
    for _, group in groupby(_rows(path), key=_method_of):
        rows = list(group)
        line, first = rows[0]
        title = one_line(first["title"])
        try:
            if "sectionlabel" in first:
                pairs = [(row["text"], row["headline"]) for _, row in rows]
            else:
                pairs = _split(first["text"], first["headline"])
            steps = [(_clean(text), _clean(summary)) for text, summary in pairs]
            if not title or not all(text and summary for text, summary in steps):
                raise InputError("a step's text, its summary or the title is empty")
        except InputError as error:
            yield Method(line, title, [], fault=str(error))
        else:
            overview, part = (first.get(name, "").strip() for name in ("overview", "sectionlabel"))
            yield Method(line, title, steps, overview, part)


def _method_of(numbered: tuple[int, dict[str, str]]) -> object:
    line, row = numbered
    return (one_line(row["title"]), row["sectionlabel"]) if "sectionlabel" in row else line


def _split(text: str, headline: str) -> list[tuple[str, str]]:
    texts, summaries = _TEXT_JOINT.split(text), _SUMMARY_JOINT.split(headline)
    if len(texts) != len(summaries) or any(map(_GLUED_COMMA.search, summaries)):
        raise InputError("the commas between its steps cannot be told from those inside them")
    return list(zip(texts, summaries, strict=True))


def _clean(text: str) -> str:
    """The files end a method's first step with a stray semicolon."""
    return re.sub(r"\s*\n\s*", "\n", text.strip().removesuffix(";").strip())


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    with located(str(path)):
        rows = read_table(read_lines(path), columns=_COLUMNS)
        yield from ((line, row) for line, row in rows if "".join(row.values()).strip())
