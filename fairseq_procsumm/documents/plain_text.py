"""Reads plain text: numbered, bulleted or in paragraphs, hard-wrapped or not."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from fairseq_procsumm.documents.blocks import Block, Code, Found, Heading, Paragraph, listing
from fairseq_procsumm.documents.steps import find_procedures, is_section_name
from fairseq_procsumm.text import TERMINAL_COLOUR, one_line, split_sentences

_MARKER = re.compile(
    r"(?:step\s*(\d{1,5})(?:\s*[.):–—-](?!\d)|$)"
    r"|\(?(\d{1,5})(?:[.)](?!\d)|:\s| [–—-] )|[-*•–]\s)\s*",
    re.IGNORECASE,
)
_RULE = re.compile(r"[=_*-]{3,}")
_SENTENCE_END = re.compile(r"[.!?][\"'”’)]*$")
_INLINE_NUMBER = re.compile(r"(?<=[.!?]) +(?=\d{1,2}[.)] )")
_TITLE_WORDS = 12
_NESTED_ITEMS = 20  # a larger number at the start of a line is wrapped text


@dataclass
class _Item:
    number: int | None
    indent: int
    lines: list[str]


def read_plain_text(source: str) -> list[Found]:
    return find_procedures(list(_blocks(source)), None, by_paragraph=True)


def split_steps(text: str) -> list[str]:
    """Of a text that holds nothing but steps: its lines or, if it has one, its sentences."""
    lines = _INLINE_NUMBER.sub("\n", text) if _MARKER.match(text) else text
    steps = [line.strip() for line in lines.split("\n") if line.strip()]
    steps = [line[marker.end() if (marker := _MARKER.match(line)) else 0 :] for line in steps]
    return split_sentences(steps[0]) if len(steps) == 1 else list(filter(None, steps))


def _blocks(source: str) -> Iterator[Block]:
    lines = re.split(
        r"\r\n?|\n", TERMINAL_COLOUR.sub("", source).removeprefix("\ufeff").expandtabs(4)
    )
    items: list[_Item] = []
    loose: list[str] = []
    is_first, after_gap = True, True

    def flush(*, at_end: bool = False) -> Iterator[Block]:
        nonlocal is_first
        if items:
            texts = [Block("\n".join(filter(None, map(one_line, each.lines)))) for each in items]
            yield listing(texts, start=items[0].number)
        if loose:
            yield from _paragraph(loose, is_first=is_first, is_whole=is_first and at_end)
        is_first &= not (items or loose)
        items.clear()
        loose.clear()

    while lines and not lines[-1].strip():
        lines.pop()
    for line in lines:
        text, indent = line.strip(), len(line) - len(line.lstrip())
        if not text or _RULE.fullmatch(text):
            yield from flush() if loose else ()
            after_gap = True
            continue
        marker = _MARKER.match(text)
        number = int(marker[1] or marker[2]) if marker and (marker[1] or marker[2]) else None
        previous = items[-1].lines[-1] if items else loose[-1] if loose else ""
        is_fresh = after_gap or previous.endswith(":") or _SENTENCE_END.search(previous) is not None
        if is_section_name(text):
            yield from flush()
            yield Paragraph(text)
        elif marker and _starts_item(number, indent, items, is_fresh=is_fresh):
            if not items or (number is None) != (items[-1].number is None):
                yield from flush()
            elif number == 1 and items[-1].number != 1:
                yield from flush()
                yield Paragraph("")  # another procedure starts
            items.append(_Item(number, indent, [text[marker.end() :]]))
        elif items and (not after_gap or indent > items[-1].indent or not items[-1].lines[0]):
            if after_gap or (marker and (number or 0) <= _NESTED_ITEMS):
                items[-1].lines.append("")
            items[-1].lines[-1] += f" {text}"
        else:
            yield from flush() if items else ()
            loose.append(line)
        after_gap = False
    yield from flush(at_end=True)


def _starts_item(number: int | None, indent: int, items: list[_Item], *, is_fresh: bool) -> bool:
    """A wrapped line may begin with a number too, and a nested list is part of its step."""
    if not items:
        return is_fresh or number in (None, 1)
    last = items[-1]
    if last.number is None:
        return number is not None or indent <= last.indent + 1
    if number is None or indent > last.indent + 1:
        return False
    return number in (1, last.number + 1) or (is_fresh and number >= last.number)


def _paragraph(lines: list[str], *, is_first: bool, is_whole: bool) -> Iterator[Block]:
    text = one_line(" ".join(lines))
    is_line = len(lines) == 1 and len(text.split()) <= _TITLE_WORDS
    if not is_first and all(line.startswith(("    ", "$ ")) for line in lines):
        yield Code("\n".join(line.strip() for line in lines))
    elif is_line and is_first and not is_whole and not _SENTENCE_END.search(text):
        yield Heading(text.rstrip(":"), level=1)
    elif all(_SENTENCE_END.search(line.strip()) for line in lines) and is_whole:
        yield from (Paragraph(one_line(line)) for line in lines)  # a step a line
    else:
        yield Paragraph(text)
