"""Summarized procedures as an outline for the terminal, or as Markdown."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from fairseq_procsumm.documents.blocks import Spot
from fairseq_procsumm.documents.reading import Document
from fairseq_procsumm.records import Procedure, Step
from fairseq_procsumm.text import one_line, printable

_CODE_SPAN_OR_SYNTAX = re.compile(r"((?<!`)`[^`|]+`(?!`))|[\\`*_\[\]<>&~|#${}]")
_LINE_START_SYNTAX = re.compile(r"^(\d+(?=[.)])|(?=[-+=]))")


def mark(doubts: Sequence[str]) -> str:
    return f"[check: {'; '.join(doubts)}]" if doubts else ""


def outline(procedure: Procedure, *, by_step: bool, width: int | None = None) -> str:
    """width: wrap lines, with a hanging indent."""
    lines = [("", procedure.title)] if procedure.title else []
    digits, section = len(str(len(procedure.steps))), None
    holders: Sequence[Step | Procedure] = procedure.steps if by_step else [procedure]
    for number, holder in enumerate(holders, 1):
        if (own := holder.extra.get("section")) and own != section:
            lines.append(("", f"{(section := own)}:"))
        label = f"{number:{digits}}. " * by_step
        lines.append((label, f"{holder.summary} {mark(holder.doubts)}"))
        lines += [(" " * len(label) + "or: ", each) for each in holder.alternatives]
    return "".join(f"{_wrapped(label, printable(text), width)}\n" for label, text in lines)


def _wrapped(label: str, text: str, width: int | None) -> str:
    if not width:
        return label + text
    room = max(width - len(label), 20)
    parts = textwrap.wrap(text, room, break_long_words=False, break_on_hyphens=False)
    return label + ("\n" + " " * len(label)).join(parts)


def markdown(document: Document, procedures: Sequence[Procedure], *, by_step: bool) -> str:
    """A Markdown source gains bold summaries and nothing else. Other input becomes Markdown."""
    if document.markdown is None:
        return "\n".join("".join(_new_markdown(each, by_step)) for each in procedures)
    insertions: list[tuple[Spot | None, Step | Procedure]] = []
    for found, procedure in zip(document.found, procedures, strict=True):
        pairs = zip(found.heads, procedure.steps, strict=True)
        insertions += pairs if by_step else [(found.above, procedure)]
    pieces, done = [], 0
    placed = [(spot, holder) for spot, holder in insertions if spot is not None]
    for spot, holder in sorted(placed, key=lambda pair: pair[0]):
        pieces += [document.markdown[done : spot.offset], spot.before, _bold(holder), spot.after]
        done = spot.offset
    return "".join([*pieces, document.markdown[done:]])


def _new_markdown(procedure: Procedure, by_step: bool) -> Iterator[str]:
    if procedure.title:
        yield f"# {_escaped(procedure.title)}\n\n"
    if not by_step:
        yield f"{_bold(procedure)}\n\n"
    for number, step in enumerate(procedure.steps, 1):
        lines = [_escaped(line) for line in step.text.splitlines() if line.strip()]
        lead, indent = f"{_bold(step)} " * by_step, " " * len(f"{number}. ")
        yield f"{number}. {lead}" + f"\\\n{indent}".join(lines) + "\n"


def _bold(holder: Step | Procedure) -> str:
    """It ends as a sentence, by which a later run knows it for a summary."""
    summary = one_line(holder.summary or "").rstrip(":;, ")
    text = _escaped(f"{mark(holder.doubts)} {summary}")
    return f"**{text}{'' if text.endswith(('.', '!', '?')) else '.'}**"


def _escaped(text: str) -> str:
    safe = _CODE_SPAN_OR_SYNTAX.sub(lambda match: match[1] or "\\" + match[0], one_line(text))
    return _LINE_START_SYNTAX.sub(r"\1\\", safe)
