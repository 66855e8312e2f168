"""Parses HTML, and reduces its elements to text or to an outline."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from fairseq_procsumm.documents.blocks import (
    MAX_NESTING,
    Block,
    Code,
    Heading,
    Paragraph,
    listing,
)
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.text import one_line

Element = Any  # lxml's

_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_BLOCKS = _HEADINGS | frozenset(
    "address article blockquote body dd details div dl dt figcaption figure footer form "
    "header hr li main nav ol p pre section summary table tbody td th thead tr ul".split()
)
_UNSEEN = frozenset("button head noscript script select style svg template textarea".split())
_CLUTTER_CLASSES = frozenset({"mw-editsection", "headerlink", "reference", "sr-only"})


def parse_html(source: str) -> Element | None:
    """None if it holds nothing."""
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    root = etree.fromstring(source.encode(), parser) if source.strip() else None
    depth = 0
    # The parser drops, without a word, what lies a little deeper than this limit.
    for event, _ in () if root is None else etree.iterwalk(root, events=("start", "end")):
        depth += 1 if event == "start" else -1
        if depth > MAX_NESTING:
            raise InputError(f"nested more than {MAX_NESTING} deep")
    return root


def text_of_markup(markup: str) -> str:
    root = parse_html(markup)
    return "" if root is None else text_of(root)


def text_of(element: Element) -> str:
    """A line for each block."""
    lines = "".join(_pieces(element)).split("\n")
    return "\n".join(filter(None, map(one_line, lines)))


def is_unseen(element: Element) -> bool:
    return element.tag in _UNSEEN or not _CLUTTER_CLASSES.isdisjoint(
        element.get("class", "").split()
    )


def _pieces(element: Element) -> Iterator[str]:
    if is_unseen(element):
        return
    if element.tag == "pre":
        yield from ("\n", *element.itertext(), "\n")
        return
    edge = "\n" if element.tag in _BLOCKS or element.tag == "br" else "`" * (element.tag == "code")
    yield edge + _flowed(element.text)
    for child in element:
        yield from _pieces(child)
        yield _flowed(child.tail)
    yield edge


def _flowed(text: str | None) -> str:
    return re.sub(r"\s+", " ", text or "")


def outline(parent: Element) -> Iterator[Block]:
    loose = [_flowed(parent.text)]  # text that no block of its own holds
    for child in parent:
        if child.tag in _BLOCKS or any(each.tag in _BLOCKS for each in child):
            yield from _paragraphs(loose)
            loose = []
            yield from () if is_unseen(child) else _blocks(child)
        else:
            loose += _pieces(child)
        loose.append(_flowed(child.tail))
    yield from _paragraphs(loose)


def _paragraphs(pieces: list[str]) -> Iterator[Block]:
    return map(Paragraph, filter(None, map(one_line, "".join(pieces).split("\n"))))


def _blocks(element: Element) -> Iterator[Block]:
    if element.tag in _HEADINGS:
        yield Heading(one_line(text_of(element)), level=int(element.tag[1]))
    elif element.tag == "pre":
        yield Code(text_of(element))
    elif element.tag in ("ol", "ul"):
        texts: list[str] = []
        for child in element:  # a list that stands between items belongs to the one above
            texts += [""] * (child.tag not in ("ol", "ul") or not texts)
            texts[-1] = f"{texts[-1]}\n{text_of(child)}".strip()
        linked = "".join(text_of(link) for link in element.iter("a"))
        is_links = len(linked) > 0.9 * len("".join(texts))
        first = element.get("start", "").strip()
        start = (
            None if element.tag == "ul" else int(first) if re.fullmatch(r"\d{1,9}", first) else 1
        )
        yield listing(list(map(Block, texts)), start=start, is_links=is_links)
    else:
        yield from outline(element)
